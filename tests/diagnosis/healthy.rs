//! A healthy JVM gets no warning, and its cost is its log's.

use serde_json::Value;
use tenured_testkit::{daemon, need};

use crate::{analysis, oracle, staged, view_when};

/// These are right to hold when the machine that runs the tests is overloaded.
const ABOUT_THE_HOST: [&str; 3] = ["cpu_starved", "cpu_throttled", "host_stall"];
/// So are these, once such a machine has held a JVM still for `STALL_SECONDS`, by its own counters.
const ABOUT_A_STALL: [&str; 3] = ["long_pause", "slow_safepoint", "stopped_too_much"];
const STALL_SECONDS: f64 = 0.5;

fn warnings(report: &Value, stopped_seconds: f64) -> Vec<&Value> {
    let is_excused = |rule| {
        ABOUT_THE_HOST.contains(&rule)
            || (stopped_seconds > STALL_SECONDS && ABOUT_A_STALL.contains(&rule))
    };
    let findings = report["diagnosis"].as_array().unwrap().iter();
    findings
        .filter(|finding| {
            finding["severity"] != "info" && !is_excused(finding["rule"].as_str().unwrap())
        })
        .collect()
}

fn recorded(view: &Value) -> usize {
    view["pauses"]
        .as_array()
        .unwrap()
        .iter()
        .map(|pause| pause["count"].as_u64().unwrap() as usize)
        .sum()
}

fn check(version: u32, collectors: &[&str]) {
    let daemon = daemon!().start();
    let jvms = collectors.iter().map(|name| {
        let options = format!("-Xmx128m -XX:TieredStopAtLevel=1 -XX:+Use{name}GC");
        Some((name, staged(version, &options, "steady 5000")?))
    });
    for (name, jvm) in need!(jvms.collect::<Option<Vec<_>>>()) {
        // Between two collections, so that the log and the daemon tell of the same pauses.
        let logged = || oracle::pauses(&jvm.read("gc.log"));
        let view = view_when(&daemon, &jvm, "the daemon has all that is in the log", |view| {
            let count = recorded(view);
            view["uptime_seconds"].as_f64() > Some(11.0) && count >= 3 && count == logged().len()
        });
        let (what, analysis) =
            (format!("{name} on {version}"), analysis(&jvm.dir().join("gc.log")));
        let scrape = daemon.watches(jvm.pid());
        let stopped = scrape.number("safepoint_seconds_total")
            + scrape.number("safepoint_sync_seconds_total");
        for report in [&view, &analysis] {
            assert_eq!(warnings(report, stopped), Vec::<&Value>::new(), "{what}");
        }

        let uptime = view["uptime_seconds"].as_f64().unwrap();
        let cost = view["cost_ratio"].as_f64().unwrap() * uptime;
        let in_log: f64 = logged()[..recorded(&view)].iter().sum();
        let most = match (stopped - in_log) / uptime < 0.015 {
            // A pause lasts as long as the longer of perfdata's timer and the log's says.
            true => in_log.max(scrape.value("gc_collection_seconds_total").unwrap_or(0.0)),
            false => stopped,
        };
        assert!(
            (0.8 * in_log..=1.2 * most).contains(&cost),
            "{what}: it cost {cost} s, and should be from {in_log} to {most}"
        );
    }
}

#[test]
fn on_jdk_8() {
    check(8, &["Serial", "Parallel", "ConcMarkSweep", "G1"]);
}

#[test]
fn on_jdk_11() {
    check(11, &["Serial", "Parallel", "ConcMarkSweep", "G1", "Z"]);
}

#[test]
fn on_jdk_17() {
    check(17, &["Serial", "Parallel", "G1", "Z", "Shenandoah"]);
}

#[test]
fn on_jdk_21() {
    check(21, &["Serial", "Parallel", "G1", "Z", "Shenandoah"]);
}

#[test]
fn on_jdk_25() {
    check(25, &["Serial", "Parallel", "G1", "Z", "Shenandoah"]);
}
