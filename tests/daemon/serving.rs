//! What Prometheus makes of the daemon, and how it starts and stops.

use std::os::unix::net::UnixDatagram;
use std::process::Command;

use rustix::process::Signal;
use tenured_testkit::{Jdk, Prometheus, assert_golden, daemon, need, tool, wait_until};

#[test]
fn the_metric_reference_is_the_golden_one() {
    assert_golden("docs/metrics.md", &tenured::export::reference());
}

#[test]
fn promtool_finds_nothing_wrong_with_any_metric() {
    let promtool = need!(tool("promtool"));
    let jdk = need!(Jdk::find(25));
    let every_group = "metrics.enable = ['phase_detail', 'parallel_policy']";
    let daemon = daemon!().config(every_group).arg("demo").start();
    let jvms = ["-XX:+UseParallelGC", "-XX:+UseG1GC"].map(|collector| {
        let mut jvm = jdk.puppet([collector, "-Xmx64m", "-Xlog:gc*,gc+phases=debug:gc.log"]);
        ["retain 24", "allocate 300 20", "gc"].into_iter().for_each(|command| jvm.run(command));
        jvm
    });
    daemon.wait_for(jvms[0].pid(), "it has a policy", |scrape| {
        scrape.value("parallel_policy_bytes").is_some()
    });
    daemon.wait_for(jvms[1].pid(), "it has phases", |scrape| {
        scrape.value("gc_phase_seconds_total") > Some(0.0)
    });
    daemon.wait_with("application", "demo", "it pauses", |scrape| {
        scrape.value("gc_pause_seconds_count") > Some(0.0)
    });

    daemon.assert_passes(&promtool);
}

#[test]
fn prometheus_scrapes_it_and_sees_the_first_full_collection() {
    let program = need!(tool("prometheus"));
    let jdk = need!(Jdk::find(17));
    let daemon = daemon!().start();
    let mut jvm = jdk.puppet(["-XX:+UseSerialGC", "-Xmx32m"]);
    let target = daemon.address();
    let job = format!(
        "{{job_name: tenured, scrape_interval: 1s, static_configs: [targets: ['{target}']]}}"
    );
    let prometheus = Prometheus::start(&program, &format!("scrape_configs: [{job}]"));
    let answer = |query: &str| prometheus.query(query).first().map(|row| row["value"][1].clone());

    let full = format!("tenured_gc_pause_seconds_count{{pid='{}', kind='full'}}", jvm.pid());
    assert_eq!(wait_until("it has been scraped", || answer(&full)), "0");
    jvm.run("gc");
    wait_until("increase() sees it", || answer(&format!("increase({full}[10m]) >= 1")));
    assert_eq!(
        answer("tenured_build_info * on(job) (process_resident_memory_bytes > bool 0)").unwrap(),
        "1"
    );
}

#[test]
fn a_group_can_be_switched_off() {
    let daemon = daemon!().config("metrics.disable = ['averages']").arg("demo").start();
    let paused =
        |scrape: &tenured_testkit::Scrape| scrape.value("gc_pause_seconds_count") > Some(1.0);
    let scrape = daemon.wait_with("application", "demo", "it pauses", paused);
    assert_eq!(scrape.label_values("runtime_info", "runtime"), ["simulated"]);
    assert_eq!(scrape.value("gc_pause_avg_seconds"), None);
}

#[test]
fn a_taken_port_is_said_to_be_taken() {
    let first = daemon!().start();
    let address = first.address();
    let mut second = Command::new(env!("CARGO_BIN_EXE_tenured"));
    second
        .envs(tenured_testkit::JVMS_ONLY)
        .args(["--web.listen-address", address, "--area.dir"])
        .arg(&first.area);
    let output = second.output().unwrap();
    let message = String::from_utf8_lossy(&output.stderr);
    assert!(!output.status.success());
    assert!(message.contains(address) && message.contains("in use"), "{message}");
}

#[test]
fn it_tells_systemd_that_it_is_ready_and_alive_and_stops_cleanly() {
    let dir = tempfile::tempdir().unwrap();
    let socket = dir.path().join("notify");
    let systemd = UnixDatagram::bind(&socket).unwrap();
    systemd.set_nonblocking(true).unwrap();
    let hear = |expected: &str| {
        wait_until(expected, || {
            let mut message = [0; 64];
            systemd.recv(&mut message).ok().filter(|_| message.starts_with(expected.as_bytes()))
        })
    };
    let mut daemon = daemon!().env("NOTIFY_SOCKET", &socket).start();
    hear("READY=1");
    hear("WATCHDOG=1");
    daemon.process.signal(Signal::TERM);
    hear("STOPPING=1");
    assert!(daemon.process.wait().unwrap().success(), "{}", daemon.log());
}

#[test]
fn it_raises_its_own_open_file_limit() {
    let mut limited = Command::new("sh");
    limited.args(["-c", r#"ulimit -Sn 256 && exec "$0""#, env!("CARGO_BIN_EXE_tenured")]);
    let scrape = tenured_testkit::DaemonBuilder::new(limited).start().scrape();
    let hard_limit = rustix::process::getrlimit(rustix::process::Resource::Nofile).maximum;
    assert_eq!(scrape.value("process_max_fds"), hard_limit.map(|limit| limit as f64));
}
