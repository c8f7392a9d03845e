//! Real JVMs, the daemon, Prometheus, Alertmanager and a webhook, from end to end.

use std::path::Path;
use std::process::Command;

use serde_json::Value;
use tenured_testkit::{Daemon, Jdk, Jvm, daemon, need, wait_until};

use crate::stack::Stack;

const G1: &str = "-XX:+UseG1GC -Xms128m -Xmx128m -Xmn16m -XX:+AlwaysPreTouch \
    -XX:ParallelGCThreads=1 -Xlog:gc*,gc+phases=debug:file=gc.log";

/// Other work on the machine would lengthen a JVM's pauses for real, so where that is permitted it
/// runs at the lowest real-time priority. None of these JVMs takes over a tenth of a core.
fn undisturbed(program: &Path) -> Command {
    let probe = Command::new("chrt").args(["--rr", "1", "true"]).output();
    if !probe.is_ok_and(|output| output.status.success()) {
        return Command::new(program);
    }
    let mut chrt = Command::new("chrt");
    chrt.args(["--rr", "1"]).arg(program);
    chrt
}

/// Collects about 10 times a second until it is dropped.
fn serve(jdk: &Jdk, application: &str, percent_surviving: f64, option: &str) -> Jvm {
    let mut java = undisturbed(&jdk.tool("java"));
    java.env("TENURED_APPLICATION", application).args(["-XX:TieredStopAtLevel=1", option]);
    java.args(G1.split(' ')).arg("-cp").arg(jdk.puppet_classes()).arg("Puppet");
    let mut jvm = Jvm::start(&mut java);
    jvm.run(&format!("retain {}", percent_surviving / 2.0));
    jvm.begin(&format!("allocate 1e9 {percent_surviving} 150"));
    jvm
}

fn start_daemon(address: &str) -> Daemon {
    daemon!().env("TENURED_WEB_LISTEN_ADDRESS", address).start()
}

/// One test, because the rules take most of a minute to gather the history that it needs.
///
/// Only a short stretch is held to be free of pages. The benchmark measures false ones.
#[test]
fn a_deploy_that_lengthens_pauses_pages_with_its_cause_and_a_daemon_restart_does_not() {
    let jdk = need!(Jdk::find(17));
    // For the servers, whose scrapes have half a second. It fails harmlessly without root.
    let _ = rustix::process::setpriority_process(None, -10);
    let application = format!("checkout-{}", std::process::id());
    // No other test listens on this address, so the port stays free while the daemon is down.
    let daemon = start_daemon("127.0.0.75:0");
    let address = daemon.address().to_owned();
    let stack = need!(Stack::start(&address, &application));
    let regressions = || {
        let is_regression = |(_, alert): &(Value, Value)| {
            alert["labels"]["alertname"] == "TenuredPauseRegression"
                && alert["labels"]["kind"] == "young"
        };
        stack.webhook.alerts(&application).into_iter().filter(is_regression)
    };
    let wait_for = |query: &str| wait_until(query, || stack.prometheus.query(query).pop());

    let old_version = serve(&jdk, &application, 0.5, "-XX:MaxGCPauseMillis=200");
    wait_for("application:tenured_gc_pause_ratio:to_baseline{kind='young'}");
    drop(daemon);
    let _daemon = start_daemon(&address);
    // The counters have started again, and the rules have judged several minutes of them since.
    wait_for("resets(tenured_gc_pauses_total{kind='young'}[1m] offset 4s) > 0");
    assert_eq!(regressions().next(), None);

    drop(old_version);
    let _new_version = serve(&jdk, &application, 60.0, "-XX:MaxGCPauseMillis=1");
    let (receiver, alert) = wait_until("the webhook is told", || regressions().next());
    assert_eq!(receiver, "pager", "pauses that grew by 1 ms miss a goal of 1 ms");
    let description = alert["annotations"]["description"].as_str().unwrap();
    println!("{description}");
    for part in [
        &format!("pause of {application} went from "),
        "The phase that grew most is object_copy,",
        "Most of the added time went to ",
        "It began with a restart or a deploy.",
        "Settings changed: fingerprint from ",
    ] {
        assert!(description.contains(part), "{description}");
    }
}
