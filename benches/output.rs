//! What it costs to follow a JVM's GC log in a container's log, among 10 MB/s of other output.
//!
//! It needs root, to stage the container. The daemon watches every runtime on the host, so its
//! cost without the flood is given too.

use std::process::{Command, Stdio};
use std::thread;
use std::time::{Duration, Instant};

use tenured_testkit::{ContainerLog, Daemon, Jdk, Jvm, Node, cpu_seconds};

const BYTES_A_SECOND: usize = 10_000_000;
const WRITES_A_SECOND: u32 = 100;
const SECONDS: u32 = 20;

/// A line of text, a line of JSON, and a stack trace, as applications write them.
const CHATTER: &str = r#"2026-01-31 09:00:00.123  INFO 1 --- [nio-8080-exec-7] c.a.shop.CheckoutController : order 48151623 placed in 12 ms
{"@timestamp":"2026-01-31T09:00:00.123Z","level":"INFO","logger":"com.acme.shop.Till","message":"GET /basket 200","trace_id":"4bf92f3577b34da6a3ce929d0e0e4736"}
java.lang.IllegalStateException: card declined
	at com.acme.shop.Till.ring(Till.java:77)
	at org.springframework.web.servlet.FrameworkServlet.service(FrameworkServlet.java:885)
"#;

fn main() {
    let jdk = Jdk::find(21).expect("JDK 21 is installed");
    println!("log     no flood  10 MB/s  pauses  explained  shed");
    for engine in ["cri", "docker"] {
        let mut java = Command::new("bash");
        java.args(["-c", r#"exec "$@" > >(tee /dev/stderr)"#, "bash"]).arg(jdk.tool("java"));
        java.args(["-XX:+UseG1GC", "-Xmx64m", "-Xmn8m", "-Xlog:gc*,gc+phases=debug", "-cp"]);
        let mut jvm =
            Jvm::start(java.arg(jdk.puppet_classes()).arg("Puppet").stderr(Stdio::piped()));
        let node = Node::default();
        let log = match engine {
            "cri" => node.run_in_pod(jvm.pid(), "prod", "shop-0", "app"),
            _ => node.run_in_docker(jvm.pid()),
        };
        log.drain(jvm.process.stderr.take().unwrap());
        let daemon = node.daemon(env!("CARGO_BIN_EXE_tenured")).with_default_timing().start();
        daemon.watches(jvm.pid());

        let [quiet, flooded] = [0, BYTES_A_SECOND].map(|rate| {
            thread::scope(|scope| {
                scope.spawn(|| jvm.run(&format!("allocate {} 1 8", 8 * SECONDS)));
                share_of_a_core(&daemon, || flood(&log, rate))
            })
        });
        // A calm JVM's last pause can take three slow reads of its log.
        thread::sleep(Duration::from_secs(6));
        let series = daemon.watches(jvm.pid());
        let is_pause = |line: &&str| line.contains(" Pause ") && line.ends_with("ms");
        println!(
            "{engine:7} {:7.2}% {:7.2}%  {:6}  {:9}  {}",
            100.0 * quiet,
            100.0 * flooded,
            jvm.output().lines().filter(is_pause).count(),
            series.value("gc_step_pauses_total").unwrap_or_default(),
            series.with("reason", "gc_log_flooded").value("runtime_problem").is_some(),
        );
    }
}

/// `rate` counts the application's bytes, to which the engine adds its own.
fn flood(log: &ContainerLog, rate: usize) {
    let text = CHATTER.repeat((rate / WRITES_A_SECOND as usize).div_ceil(CHATTER.len()));
    let (began, records) = (Instant::now(), log.wrap("stderr", &text));
    for write in 1..=SECONDS * WRITES_A_SECOND {
        log.append(&records);
        let due = began + Duration::from_secs(write.into()) / WRITES_A_SECOND;
        thread::sleep(due.saturating_duration_since(Instant::now()));
    }
    let late = began.elapsed().as_secs_f64() / f64::from(SECONDS);
    assert!(late < 1.05, "this machine wrote the flood {late:.2} times too slowly");
}

fn share_of_a_core(daemon: &Daemon, work: impl FnOnce()) -> f64 {
    let pid = daemon.process.id();
    let (began, before) = (Instant::now(), cpu_seconds(pid));
    work();
    (cpu_seconds(pid) - before) / began.elapsed().as_secs_f64()
}
