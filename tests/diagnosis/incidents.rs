//! Each incident is staged on a real JVM, and the API, the metric and `analyze` must all name it.

use std::{fs, thread};

use serde_json::Value;
use tenured_testkit::{Daemon, Jvm, daemon, need, wait_until};

use crate::{finding, staged, try_analysis, view_when};

/// A JDK, its options, the incident, the rules that must hold, and those that must not.
type Case = (u32, &'static str, &'static str, &'static str, &'static str);

/// Most of these JVMs mostly sleep, so they run side by side.
fn stage_all(cases: &[Case]) {
    let daemon = daemon!().start();
    thread::scope(|scope| {
        for &(version, options, incident, expected, wrong) in cases {
            let daemon = &daemon;
            let stage = move || {
                let jvm = need!(staged(version, options, incident));
                for report in agree(daemon, &jvm, expected) {
                    let mistaken = wrong.split_whitespace().find_map(|rule| finding(&report, rule));
                    assert_eq!(mistaken, None);
                }
            };
            thread::Builder::new()
                .name(format!("{incident} on {version} {options}"))
                .spawn_scoped(scope, stage)
                .unwrap();
        }
    });
}

/// Returns the API's view and the analysis of the log, once each has all the rules.
fn agree(daemon: &Daemon, jvm: &Jvm, rules: &str) -> [Value; 2] {
    let has_all = |report: &Value| rules.split(' ').all(|rule| finding(report, rule).is_some());
    let view = view_when(daemon, jvm, &format!("the API has {rules}"), has_all);
    daemon.wait_for(jvm.pid(), "the metric has the rules", |scrape| {
        rules.split(' ').all(|rule| scrape.with("rule", rule).value("finding") == Some(1.0))
    });
    let log = jvm.dir().join("gc.log");
    [view, wait_until(&format!("its log has {rules}"), || try_analysis(&log).ok().filter(has_all))]
}

#[test]
fn trouble_with_memory_is_named() {
    const LEAK: &str = "heap_growing heap_full";
    stage_all(&[
        (
            21,
            "-Xmx48m -XX:+UseG1GC",
            "leak 130",
            "heap_growing heap_full collector_behind",
            "metaspace",
        ),
        (25, "-Xmx48m -XX:+UseSerialGC", "leak 130", LEAK, "collector_behind promotion_at_risk"),
        (8, "-Xmx48m -XX:+UseParallelGC", "leak 130", LEAK, "collector_behind promotion_at_risk"),
        (17, "-Xmx48m -XX:+UseZGC", "leak 110", LEAK, "metaspace"),
        (
            17,
            "-Xmx64m -XX:+UseParallelGC",
            "thrash 47",
            "heap_full",
            "heap_growing collector_behind",
        ),
        (
            11,
            "-Xmx64m -XX:+UseConcMarkSweepGC",
            "thrash 50",
            "heap_full collector_behind",
            "heap_growing",
        ),
        (
            21,
            "-XX:MaxMetaspaceSize=16m -Xmx64m -XX:+UseG1GC",
            "metaspace 40",
            "metaspace",
            "collector_behind heap_full",
        ),
        (
            8,
            "-XX:MaxMetaspaceSize=16m -Xmx64m -XX:+UseConcMarkSweepGC",
            "metaspace 40",
            "metaspace",
            "collector_behind heap_full",
        ),
        (
            21,
            "-Xmx128m -Xms128m -XX:+UseG1GC",
            "humongous 6",
            "humongous",
            "heap_growing heap_full",
        ),
        (8, "-Xmx128m -Xms128m -XX:+UseG1GC", "humongous 6", "humongous", "heap_growing heap_full"),
    ]);
}

#[test]
fn collections_that_the_program_asks_for_are_named() {
    const RULES: &str = "explicit_gc stopped_too_much";
    stage_all(&[
        (21, "-Xmx96m -XX:+UseParallelGC", "explicit 300000", RULES, "collector_behind"),
        (11, "-Xmx96m -XX:+UseG1GC", "explicit 300000", RULES, "collector_behind"),
    ]);
}

#[test]
fn threads_that_hold_the_collector_up_are_named() {
    stage_all(&[(
        11,
        "-Xmx64m -XX:+UseParallelGC",
        "safepoint 1000000",
        "slow_safepoint",
        "heap_full",
    )]);
    stage_all(&[(
        8,
        "-Xmx64m -XX:+UseSerialGC",
        "safepoint 1000000",
        "slow_safepoint",
        "heap_full",
    )]);
    stage_all(&[(
        25,
        "-Xms1g -Xmx1g -Xmn16m -XX:+UseG1GC",
        "pinned 0",
        "pinned_regions",
        "collector_behind",
    )]);
}

#[test]
fn pauses_that_grow_past_their_goal_are_named() {
    let daemon = daemon!().start();
    let options = ["-XX:+UseG1GC", "-XX:+UseParallelGC -XX:-UseAdaptiveSizePolicy"]
        .map(|collector| format!("{collector} -Xms256m -Xmx256m -Xmn12m -XX:MaxGCPauseMillis=2"));
    let jvms = options.map(|options| staged(8, &options, "grow 400000"));
    let jvms = need!(jvms.into_iter().collect::<Option<Vec<_>>>());
    for jvm in &jvms {
        view_when(&daemon, jvm, "it has a usual level", |view| {
            view["uptime_seconds"].as_f64() > Some(18.0)
                && view["pauses"].as_array().unwrap().len() >= 36
        });
        fs::write(jvm.dir().join("grow"), "").unwrap();
    }
    for jvm in &jvms {
        agree(&daemon, jvm, "pauses_grew over_goal");
    }
}

#[test]
fn a_collector_that_falls_back_is_behind_from_perfdata_alone() {
    let daemon = daemon!().start();
    let jvm = need!(staged(21, "-Xmx64m -XX:+UseG1GC -Xlog:disable", "thrash 56"));
    view_when(&daemon, &jvm, "it is named, and its headroom knows it", |view| {
        finding(view, "collector_behind").is_some() && view["promotion_headroom_ratio"] == 0.0
    });
}

#[test]
fn a_cheap_request_is_info_from_perfdata_alone() {
    let daemon = daemon!().start();
    // Perfdata keeps a cause only until the next collection, which a large eden puts off.
    let jvm = need!(staged(21, "-Xms96m -Xmx96m -Xmn64m -XX:+UseG1GC -Xlog:disable", "timer 20"));
    let view =
        view_when(&daemon, &jvm, "it is named", |view| finding(view, "explicit_gc").is_some());
    assert_eq!(finding(&view, "explicit_gc").unwrap()["severity"], "info");
    assert_eq!(finding(&view, "collector_behind"), None);
}
