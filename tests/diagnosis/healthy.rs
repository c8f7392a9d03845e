//! A healthy JVM gets no warning, and its cost is its log's.

use serde_json::Value;
use tenured_testkit::{assert_close, daemon, need};

use crate::{analysis, oracle, staged, view_when};

/// These are right to hold when the machine that runs the tests is overloaded.
const ABOUT_THE_HOST: [&str; 3] = ["cpu_starved", "cpu_throttled", "host_stall"];

fn warnings(report: &Value) -> Vec<&Value> {
    let findings = report["diagnosis"].as_array().unwrap().iter();
    findings
        .filter(|finding| {
            finding["severity"] != "info"
                && !ABOUT_THE_HOST.iter().any(|rule| finding["rule"] == *rule)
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
        let what = format!("{name} on {version}");
        assert_eq!(warnings(&view), Vec::<&Value>::new(), "{what}");
        assert_eq!(warnings(&analysis(&jvm.dir().join("gc.log"))), Vec::<&Value>::new(), "{what}");

        let uptime = view["uptime_seconds"].as_f64().unwrap();
        let (cost, in_log) = (
            view["cost_ratio"].as_f64().unwrap(),
            logged()[..recorded(&view)].iter().sum::<f64>() / uptime,
        );
        let scrape = daemon.watches(jvm.pid());
        let stopped = ["safepoint_seconds_total", "safepoint_sync_seconds_total"]
            .map(|name| scrape.number(name))
            .iter()
            .sum::<f64>()
            / uptime;
        if stopped - in_log < 0.015 {
            assert_close(&what, cost, in_log, 0.2);
        } else {
            assert!(
                (0.8 * in_log..1.2 * stopped).contains(&cost),
                "{what}: {cost}, with other stops"
            );
        }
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
