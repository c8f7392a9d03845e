//! A JVM that has been calm is read seldom, and still loses nothing when it wakes.

use std::thread::sleep;
use std::time::{Duration, Instant};

use tenured_testkit::{Jdk, Jvm, Sandbox, assert_close, need, wait_until};

use crate::oracle;

#[test]
fn a_burst_after_a_calm_spell_is_counted_and_explained_and_the_exit_is_seen() {
    let (jdk, sandbox) = (need!(Jdk::find(17)), need!(Sandbox::new()));
    // It has no other runtime to poll, since it sees only the sandbox.
    let daemon = sandbox.daemon(env!("CARGO_BIN_EXE_tenured")).start();
    let (dir, began) = (tempfile::tempdir().unwrap(), Instant::now());
    let mut java = sandbox.command(jdk.tool("java"));
    // With a counter file, it would delete those of the JVMs that it cannot see.
    java.args(["-XX:+PerfDisableSharedMem", "-XX:+UseG1GC", "-Xmx96m", "-Xmn8m"]);
    java.arg(format!("-Xlog:gc*:{}/gc.log", dir.path().display()));
    let mut jvm = Jvm::start(java.arg("-cp").arg(jdk.puppet_classes()).arg("Puppet"));
    let (_, pid) = jvm.process.inner_pids();
    daemon.wait_for(pid, "its log is followed", |own| own.value("gc_log_gaps_total").is_some());

    wait_until("it is polled under four times a second", || {
        let polls = || daemon.scrape().number("polls_total");
        let before = polls();
        sleep(Duration::from_secs(3));
        // No JVM is calm sooner than that, but a stalled machine also makes few polls.
        (polls() - before < 12.0 && began.elapsed() > Duration::from_secs(30)).then_some(())
    });
    jvm.run("allocate 200 1");
    jvm.run("gc");

    let pauses = oracle::pauses(&oracle::read_all(dir.path(), "gc.log"));
    let (all, counts) =
        (Some(pauses.len() as f64), ["gc_pause_seconds_count", "gc_step_pauses_total"]);
    assert!(pauses.len() > 20, "{pauses:?}");
    let scrape = daemon.wait_for(pid, "both have counted them", |own| {
        counts.iter().all(|count| own.value(count) >= all)
    });
    assert_eq!(counts.map(|count| scrape.value(count)), [all; 2], "{scrape}");
    assert_close("their time", scrape.number("gc_step_seconds_total"), pauses.iter().sum(), 1e-6);
    assert_eq!(scrape.value("runtime_problem"), None, "{scrape}");

    let errors = || daemon.scrape().value("errors_total");
    let errors_before = errors();
    jvm.exit();
    wait_until("its exit is seen", || {
        (daemon.scrape_with("state", "running").value("runtimes") == Some(0.0)).then_some(())
    });
    assert_eq!(errors(), errors_before, "its exit was taken for damage to its counters");
}
