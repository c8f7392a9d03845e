//! The JSON API, against numbers that the test published and against a JVM's own log.

use std::collections::BTreeSet;

use serde_json::{Value, json};
use tenured_testkit::{Daemon, Jdk, Jvm, assert_close, daemon, get, need, wait_until};

use crate::runtimes::{MIB, Runtime};
use crate::secluded;

fn detail_when(daemon: &Daemon, pid: &str, condition: impl Fn(&Value) -> bool) -> Value {
    wait_until("the API has caught up", || Some(daemon.detail(pid)).filter(&condition))
}

fn pauses(detail: &Value) -> &[Value] {
    detail["pauses"].as_array().unwrap()
}

fn number(value: &Value) -> f64 {
    value.as_f64().unwrap_or_else(|| panic!("{value} is not a number"))
}

fn keys<'a>(value: &'a Value, found: &mut BTreeSet<&'a str>) {
    value.as_array().into_iter().flatten().for_each(|item| keys(item, found));
    for (key, value) in value.as_object().into_iter().flatten() {
        found.insert(key);
        keys(value, found);
    }
}

#[test]
fn a_runtime_is_described_as_it_published_itself_in_fields_that_are_all_documented() {
    let daemon = secluded().start();
    let mut shop = Runtime::start(&daemon, "shop");
    let idle = daemon.detail(&shop.pid);
    for unknown in ["pause_p99_seconds", "cost_ratio", "heap_used_bytes", "heap_exhaustion"] {
        assert_eq!(idle.get(unknown), Some(&Value::Null), "{unknown}");
    }
    assert_eq!(idle["why_no_heap_exhaustion"], "The heap's limit is not known.");

    shop.pause(8, "copy");
    shop.pause(40, "copy");
    let detail = detail_when(&daemon, &shop.pid, |detail| pauses(detail).len() == 2);
    let last = &pauses(&detail)[1];
    for (what, value, expected) in [
        ("heap", &detail["heap_used_bytes"], (100 * MIB) as f64),
        ("headroom", &detail["old_headroom_bytes"], (200 * MIB) as f64),
        ("promotions that fit", &detail["promotion_headroom_ratio"], 100.0),
        ("max", &detail["pause_max_seconds"], 0.04),
        ("duration", &last["duration_seconds"], 0.04),
        ("heap before", &last["heap_before_bytes"], (300 * MIB) as f64),
        ("promoted", &last["promoted_bytes"], (2 * MIB) as f64),
    ] {
        assert_close(what, number(value), expected, 1e-6);
    }
    let workers =
        json!({"count": 2, "min_seconds": 0.01, "mean_seconds": 0.02, "max_seconds": 0.03});
    let phases = json!([
        {"name": "copy", "depth": 0, "seconds": 0.02, "workers": workers},
        {"name": "other", "depth": 0, "seconds": 0.02, "workers": null},
    ]);
    assert_eq!(last["phases"], phases);

    let (listing, mut fields) = (daemon.listing(), BTreeSet::new());
    keys(&listing, &mut fields);
    keys(&detail, &mut fields);
    fields.retain(|field| !include_str!("../../docs/api.md").contains(&format!("`{field}`")));
    assert!(fields.is_empty(), "docs/api.md lacks {fields:?}");

    assert_eq!(get(&format!("{}/api/v1/runtimes/0", daemon.url)).unwrap().0, 404);
}

#[test]
fn the_worst_comes_first_and_an_exited_runtime_last() {
    let daemon = secluded().start();
    let [gone, _calm, mut stuck] =
        ["a-gone", "calm", "stuck"].map(|name| Runtime::start(&daemon, name));
    let gone_pid = gone.pid.clone();
    drop(gone);
    stuck.hang();
    detail_when(&daemon, &gone_pid, |detail| detail["status"] == "exited");
    detail_when(&daemon, &stuck.pid, |detail| detail["status"] == "critical");

    let listing = daemon.listing();
    let runtimes = listing["runtimes"].as_array().unwrap();
    assert_eq!(
        Vec::from_iter(runtimes.iter().map(|runtime| &runtime["application"])),
        ["stuck", "calm", "a-gone"]
    );
    // On a slow machine it has by now been stopped for long enough to have a cost too.
    assert!(
        runtimes[0]["concerns"]
            .as_array()
            .unwrap()
            .iter()
            .any(|concern| concern["about"] == "pause")
    );
}

#[test]
fn each_pause_of_a_jvm_is_joined_to_its_own_lines_in_the_log() {
    let jdk = need!(Jdk::find(17));
    let daemon = daemon!().start();
    let mut jvm = jdk.puppet(["-XX:+UseG1GC", "-Xmx64m", "-Xmn8m", "-Xlog:gc*:file=gc.log"]);
    let pid = jvm.pid().to_string();
    daemon.watches(&pid);
    detail_when(&daemon, &pid, |detail| {
        detail["sources"].as_array().unwrap().contains(&json!("gclog"))
    });

    // One collection at a time, so that perfdata shows each singly however slow the machine is.
    let logged = |jvm: &Jvm| -> Vec<f64> {
        let log = jvm.read("gc.log");
        let rows = log.lines().filter(|line| line.contains("  Evacuate Collection Set:"));
        rows.map(|row| row.rsplit(' ').next().unwrap().trim_end_matches("ms").parse().unwrap())
            .collect()
    };
    let before = logged(&jvm).len();
    let mut detail = Value::Null;
    for count in 1..=4 {
        while logged(&jvm).len() < before + count {
            jvm.run("allocate 1 20");
        }
        let is_explained = |pause: &Value| pause["step"].is_string();
        detail = detail_when(&daemon, &pid, |detail| {
            pauses(detail).len() == count && pauses(detail).iter().all(is_explained)
        });
    }
    for (pause, millis) in pauses(&detail).iter().zip(&logged(&jvm)[before..]) {
        let phases = pause["phases"].as_array().unwrap();
        let evacuate =
            phases.iter().find(|phase| phase["name"] == "evacuate").expect("it evacuated");
        assert_close("evacuation", number(&evacuate["seconds"]) * 1e3, *millis, 1e-5);
    }
}
