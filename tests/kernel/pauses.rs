//! Pauses that something outside the collector made long. Other work on the machine only adds to
//! `cpu_wait`, so nothing here asks for that to be small.

use std::time::Duration;

use serde_json::Value;
use tenured_testkit::{Cgroup, Daemon, Hog, Jdk, Jvm, assert_close, need, wait_until};

use crate::{finding, quick_daemon};

const HEAP: &str = "-Xms128m -Xmx128m -Xmn64m -XX:SurvivorRatio=2 -XX:ParallelGCThreads=2";

fn collecting(daemon: &Daemon, jdk: &Jdk, options: &str) -> Jvm {
    let mut jvm = jdk.patient("collecting", &format!("{HEAP} {options}"));
    daemon.watches(jvm.pid());
    jvm.run("survivors 300000");
    jvm
}

fn part(daemon: &Daemon, jvm: &Jvm, name: &str) -> Option<f64> {
    daemon.scrape_with("pid", jvm.pid()).with("part", name).value("gc_pause_part_seconds_total")
}

#[test]
fn the_parts_add_up_to_the_jvm_s_own_times_and_cpu_is_that_of_its_threads() {
    let daemon = quick_daemon().start();
    let mut jvm = collecting(&daemon, &need!(Jdk::find(25)), "-XX:+UseSerialGC");
    // Pauses that a late poll finds together have no parts.
    daemon.wait_for(jvm.pid(), "nearly all of its pauses were seen singly", |scrape| {
        let estimated = scrape.value("gc_pauses_estimated_total").unwrap_or(0.0);
        scrape.value("gc_collections_total") > Some(10.0 * (estimated + 1.0))
    });
    jvm.run("survivors 0");

    let pauses = daemon.detail(jvm.pid())["pauses"].as_array().unwrap().clone();
    let split = Vec::from_iter(pauses.iter().filter(|pause| pause["split"].is_object()));
    assert!(2 * split.len() > pauses.len(), "{pauses:?}");
    for pause in split {
        let parts = pause["split"].as_object().unwrap().iter();
        let within = parts.filter(|(name, _)| *name != "safepoint_seconds");
        let within: f64 = within.filter_map(|(_, seconds)| Value::as_f64(seconds)).sum();
        assert_close("the parts", within, pause["duration_seconds"].as_f64().unwrap(), 0.001);
    }
    // JDK 25 keeps the CPU time of the thread that does Serial's collections.
    let scrape = daemon.scrape_with("pid", jvm.pid());
    let ours = scrape.with("part", "cpu").number("gc_pause_part_seconds_total");
    let theirs = scrape.with("threads", "vm").number("gc_thread_cpu_seconds_total");
    assert_close("CPU time", ours, theirs, 0.25);
}

#[test]
fn a_quota_is_named_with_the_threads_that_would_fit_it() {
    let (cgroup, daemon) = (need!(Cgroup::new("cpu")), quick_daemon().start());
    let jvm = collecting(&daemon, &need!(Jdk::find(21)), "-XX:+UseG1GC");
    cgroup.add(&jvm);
    assert_eq!(wait_until("it has paused", || part(&daemon, &jvm, "throttled")), 0.0);
    assert_eq!(finding(&daemon, &jvm, "cpu_throttled"), None);

    cgroup.limit(Some(5));
    // A throttled pause can raise the finding before the next sample has the quota.
    let found = wait_until("the finding has the quota", || {
        let has_quota = |found: &Value| found["evidence"]["cpu_limit_cores"].is_number();
        finding(&daemon, &jvm, "cpu_throttled").filter(has_quota)
    });
    assert_eq!(found["evidence"]["cpu_limit_cores"], 0.05);
    assert!(found["advice"].as_str().unwrap().contains("-XX:ParallelGCThreads=1"));
    assert_eq!(daemon.scrape_with("pid", jvm.pid()).value("cpu_limit_cores"), Some(0.05));
    cgroup.limit(None);
}

#[test]
fn a_busy_host_is_named_and_is_no_quota() {
    let daemon = quick_daemon().start();
    let jvm = collecting(&daemon, &need!(Jdk::find(11)), "-XX:+UseParallelGC");
    // In short bursts, so that a failure does not hold the machine for long.
    wait_until("it is starved, and has waited for longer than is unexplained", || {
        let _hog = Hog::start(4, Duration::from_secs(1));
        std::thread::sleep(Duration::from_secs(1));
        let [waited, other] = ["cpu_wait", "other"].map(|name| part(&daemon, &jvm, name));
        finding(&daemon, &jvm, "cpu_starved").filter(|_| waited > other)
    });
    assert_eq!(finding(&daemon, &jvm, "cpu_throttled"), None);
}

#[test]
fn collectors_whose_workers_run_between_pauses_get_no_split() {
    let daemon = quick_daemon().start();
    let jvm = collecting(&daemon, &need!(Jdk::find(21)), "-XX:+UseZGC");
    daemon.wait_for(jvm.pid(), "it has paused", |scrape| {
        scrape.value("gc_collections_total") > Some(3.0)
    });
    assert_eq!(part(&daemon, &jvm, "cpu"), None);
}
