//! Real deaths, their post-mortems, and crash loops.

use rustix::process::Signal;
use serde_json::{Value, json};
use tenured_testkit::{Daemon, Jdk, Jvm, Scrape, missing, need, wait_until};

use crate::{having, quick_daemon, unique};

const SMALL: &str = "-Xmx32m -XX:MaxMetaspaceSize=16m -XX:TieredStopAtLevel=1";

enum End {
    Command(&'static str),
    Signal(Signal),
}
use End::Command;

fn counted(scrape: &Scrape) -> Vec<(String, f64)> {
    let exits = scrape.named("runtime_exits_total").filter(|series| series.value > 0.0);
    exits.map(|series| (series.labels["reason"].clone(), series.value)).collect()
}

fn wait_for_exit(daemon: &Daemon, application: &str) -> Scrape {
    daemon.wait_with("application", application, "its exit counts", |scrape| {
        !counted(scrape).is_empty()
    })
}

/// Starts a JVM, and waits until its application's counts have been served at zero.
fn admit(daemon: &Daemon, jdk: &Jdk, application: &str, collector: &str) -> Jvm {
    let jvm = jdk.patient(application, &format!("-XX:+Use{collector}GC {SMALL}"));
    let has_zeros = |scrape: &Scrape| scrape.value("runtime_exits_total") == Some(0.0);
    daemon.wait_with("application", application, "it has no exits", has_zeros);
    jvm
}

/// The dead are not reaped, so that any kernel has their status.
fn assert_reasons(cases: Vec<(u32, &str, End, &str)>) {
    let daemon = quick_daemon().start();
    let mut dying = Vec::new();
    for (version, collector, end, reason) in cases {
        let application = unique(&format!("{reason}-{collector}-{version}-{}", dying.len()));
        let mut jvm = admit(&daemon, &need!(Jdk::find(version)), &application, collector);
        match end {
            End::Command(command) => jvm.begin(command),
            End::Signal(signal) => jvm.process.signal(signal),
        }
        dying.push((jvm, application, reason));
    }
    for (jvm, application, reason) in dying {
        let scrape = wait_for_exit(&daemon, &application);
        assert_eq!(counted(&scrape), [(reason.to_owned(), 1.0)], "{application}");
        assert!(
            scrape.named("runtime_exits_total").all(|sample| !sample.labels.contains_key("pid"))
        );
        assert_eq!(daemon.detail(jvm.pid())["exit"]["reason"], reason);
    }
}

#[test]
fn each_way_to_end_gets_its_reason() {
    assert_reasons(vec![
        (17, "G1", Command("heap"), "heap_full"),
        (21, "Serial", Command("metaspace"), "metaspace_full"),
        (17, "Serial", End::Signal(Signal::KILL), "killed"),
        (17, "Serial", End::Signal(Signal::TERM), "clean"),
        (17, "Serial", Command("exit 0"), "clean"),
        (17, "Serial", Command("exit 1"), "error"),
    ]);
}

#[test]
#[ignore = "starts 32 JVMs"]
fn every_collector_s_shortages_are_told_apart() {
    let collectors = |version| match version {
        8 | 11 => &["Serial", "Parallel", "ConcMarkSweep", "G1"][..],
        _ => &["Parallel", "G1", "Z", "Shenandoah"],
    };
    for version in [8, 11, 21, 25] {
        let cases = collectors(version).iter().flat_map(|&collector| {
            [("heap", "heap_full"), ("metaspace", "metaspace_full")]
                .map(|(command, reason)| (version, collector, Command(command), reason))
        });
        assert_reasons(cases.collect());
    }
}

fn kernel_keeps_the_status() -> Option<()> {
    let version = procfs::KernelVersion::current().unwrap();
    (version >= procfs::KernelVersion::new(6, 15, 0))
        .then_some(())
        .or_else(|| missing("Linux 6.15"))
}

#[test]
fn a_post_mortem_outlives_the_process_and_its_series() {
    need!(kernel_keeps_the_status());
    let daemon = quick_daemon().env("TENURED_COLLECTOR_LINGER", "0s").start();
    let application = unique("leaking");
    let mut jvm = admit(&daemon, &need!(Jdk::find(17)), &application, "Serial");
    jvm.begin("heap");
    assert_eq!(jvm.process.wait().unwrap().code(), Some(1));
    wait_for_exit(&daemon, &application);
    daemon.wait_for(jvm.pid(), "its series are gone", |scrape| scrape.samples.is_empty());

    let post_mortem = wait_until("it is listed", || {
        having(&daemon.listing()["post_mortems"], "application", &application).pop().cloned()
    });
    let exit = &post_mortem["exit"];
    assert_eq!([&exit["reason"], &exit["code"]], [&json!("heap_full"), &json!(1)]);
    assert!(post_mortem["heap_used_bytes"].as_u64() > Some(28 << 20), "{post_mortem}");
    assert!(!having(&daemon.detail(jvm.pid())["pauses"], "kind", "full").is_empty());
}

#[test]
fn runtimes_that_die_before_they_are_exported_make_a_crash_loop_and_jobs_do_not() {
    let jdk = need!(Jdk::find(17));
    let daemon = quick_daemon().env("TENURED_COLLECTOR_MIN_AGE", "1h");
    let daemon = daemon.env("TENURED_LOG_LEVEL", "debug").start();
    let [looping, job] = ["looping", "job"].map(unique);
    let loops = |application: &str| -> Vec<Value> {
        let listing = daemon.listing();
        having(&listing["crash_loops"], "application", application).into_iter().cloned().collect()
    };
    for deaths in 1..=3 {
        assert_eq!(loops(&looping), [] as [Value; 0]);
        let _zombies = [(&job, "exit 0"), (&looping, "exit 1")].map(|(application, command)| {
            let mut jvm = jdk.patient(application, SMALL);
            let pid = format!(r#""pid":"{}""#, jvm.pid());
            wait_until("it is tracked", || daemon.log().contains(&pid).then_some(()));
            jvm.begin(command);
            jvm
        });
        daemon.wait_with("application", &looping, "it has died again", |scrape| {
            scrape.value("runtime_exits_total") == Some(deaths.into())
        });
    }

    let scrape = daemon.scrape_with("application", &looping);
    assert_eq!(scrape.label_values("finding", "rule"), ["crash_loop"]);
    assert_eq!(scrape.label_values("finding", "severity"), ["critical"]);
    assert!(scrape.samples.iter().all(|series| !series.labels.contains_key("pid")));
    assert_eq!(loops(&looping)[0]["finding"]["evidence"]["deaths"], 3.0);
    assert!(loops(&job).is_empty() && daemon.scrape_with("application", &job).samples.is_empty());
}

#[test]
fn a_publisher_that_closes_is_no_exit_while_its_process_lives() {
    let (daemon, application) = (quick_daemon().start(), unique("closing"));
    let builder = tenured_publish::Publisher::builder("test").application(&application);
    let publisher = builder.area_dir(&daemon.area).open();
    let own = |scrape: &Scrape| scrape.value("process_resident_bytes").is_some();
    daemon.wait_with("application", &application, "its process is sampled", own);
    drop(publisher);
    daemon.wait_with("application", &application, "it has closed", |scrape| !own(scrape));
    // Another's exit shows that the daemon has had the time to count this one.
    let other = unique("leaving");
    let mut jvm = admit(&daemon, &need!(Jdk::find(17)), &other, "Serial");
    jvm.begin("exit 0");
    wait_for_exit(&daemon, &other);
    let scrape = daemon.scrape_with("application", &application);
    assert_eq!(scrape.value("runtime_exits_total"), Some(0.0));
}
