//! Dates in `analyze`'s output, the part that `--since` and `--until` choose, and gaps.

use serde_json::{Value, json};
use tenured_testkit::assert_close;

use crate::analyze::{self, analyze};

/// A JVM that started at 23:59:00 in a zone two hours ahead of UTC. It stops for 100 ms every 10 s,
/// beginning at 10 s, but for 6 s at 70 s, and humongous objects set off the pause at 30 s.
fn log(decorate: fn(f64) -> String, ids: impl Iterator<Item = u32>) -> String {
    let line = |id: u32| {
        let start = f64::from(10 * (id + 1));
        let millis = if start == 70.0 { 6000.0 } else { 100.0 };
        let cause = if start == 30.0 { "G1 Humongous Allocation" } else { "G1 Evacuation Pause" };
        let stamp = decorate(start + millis / 1e3);
        format!(
            "{stamp}[info][gc] GC({id}) Pause Young (Normal) ({cause}) 60M->10M(99M) {millis:.3}ms\n"
        )
    };
    ids.map(line).collect()
}

fn uptime(seconds: f64) -> String {
    format!("[{seconds:.3}s]")
}

fn date(seconds: f64) -> String {
    match seconds - 60.0 {
        ..0.0 => format!("[2026-03-01T23:59:{seconds:06.3}+0200]"),
        past => format!("[2026-03-02T00:00:{past:06.3}+0200]"),
    }
}

fn both(seconds: f64) -> String {
    date(seconds) + &uptime(seconds)
}

fn report(log: &str, options: &str) -> Value {
    analyze::json(&[("log", log.as_bytes())], format!("log {options}").trim())
}

#[test]
fn a_log_with_dates_has_them_in_text_and_json_beside_its_uptimes() {
    for (decorate, uptime) in [(both as fn(f64) -> String, json!(70.0)), (date, Value::Null)] {
        let log = log(decorate, 0..10);
        let report = report(&log, "");
        assert_eq!(report["first_date"], "2026-03-01T21:59:10.000Z");
        assert_eq!(report["last_date"], "2026-03-01T22:00:40.100Z");
        assert_eq!(report["longest"][0]["date"], "2026-03-01T22:00:10.000Z");
        assert_eq!(report["longest"][0]["uptime_seconds"], uptime);
        let mut findings = report["diagnosis"].as_array().unwrap().iter();
        let long = findings.find(|finding| finding["rule"] == "long_pause").unwrap();
        assert_eq!(long["stretches"][0]["from_date"], "2026-03-01T22:00:10.000Z");

        let text = analyze(&[("log", log.as_bytes())], "log").output;
        assert!(text.contains("2026-03-02T00:00:10.000+02:00"), "{text}");
    }
    assert_eq!(report(&log(uptime, 0..10), "")["first_date"], Value::Null);
}

#[test]
fn a_part_is_chosen_by_uptime_or_by_date_in_any_zone() {
    let log = log(both, 0..10);
    for (options, count, has_humongous) in [
        ("--since 30 --until 1m", 4, true),
        ("--since 30.5s --until 1m", 3, false),
        ("--until 25s", 2, false),
        ("--since 2026-03-02", 5, false),
        ("--since 2026-03-01T23:59:25 --until 2026-03-01T22:00:05Z", 4, true),
        ("--since 2026-03-02T00:00:05+0200 --until 85s", 2, false),
    ] {
        let report = report(&log, options);
        assert_eq!(report["pause_count"], count, "{options}");
        assert_eq!(report["incidents"][0]["count"] == 1, has_humongous, "{options}");
    }
    assert_close(
        "the cost",
        report(&log, "--until 25s")["cost_ratio"].as_f64().unwrap(),
        0.2 / 10.1,
        1e-9,
    );
    assert_eq!(report(&log, "--until 1m")["diagnosis"].to_string().find("long_pause"), None);
}

#[test]
fn an_uptime_applies_to_each_run_and_a_date_picks_one() {
    let log = log(both, 0..10) + &log(both, 0..5).replace("-03-", "-04-");
    let runs_and_pauses = |options| {
        let report = report(&log, options);
        json!([report["runs"], report["pause_count"], report["longest"][0]["run"]])
    };
    assert_eq!(runs_and_pauses("--since 35s"), json!([2, 9, 1]));
    assert_eq!(runs_and_pauses("--since 2026-03-20"), json!([1, 5, 2]));
}

#[test]
fn a_part_that_cannot_be_found_gets_the_reason() {
    for (log, options, reason) in [
        (log(uptime, 0..10), "--since 2026-03-01", "the log has no dates"),
        (log(date, 0..10), "--since 30s", "the log has no uptimes"),
        (log(|_| String::new(), 0..10), "--since 30s", "the log has no times"),
        (log(uptime, 0..10), "--since 1h", "goes from 10.000 s to 100.000 s"),
        (log(both, 0..10), "--since 23:59", "expected an uptime"),
    ] {
        let outcome = analyze(&[("log", log.as_bytes())], &format!("log {options}"));
        assert!(outcome.status == 2 && outcome.error.contains(reason), "{}", outcome.error);
    }
}

#[test]
fn a_missing_part_does_not_water_down_the_share_of_time() {
    let cost = |log: String| report(&log, "")["cost_ratio"].as_f64().unwrap();
    let (whole, holed) = (log(uptime, 10..30), log(uptime, (10..20).chain(500..510)));
    assert_close("the cost", cost(holed), cost(whole), 1e-6);
}

#[test]
fn three_pauses_in_a_row_are_too_little_to_judge() {
    let report = report(&log(|seconds| uptime(seconds / 100.0), 0..3), "");
    assert_eq!(report["cost_ratio"], Value::Null);
    assert!(report["notes"][0].as_str().unwrap().contains("too little to judge"));
}

#[test]
fn the_heap_and_its_sizing_come_from_one_run() {
    let run = |limit: u32, live: u32| {
        let full = |id| {
            format!(
                "[{}.0s][info][gc] GC({id}) Pause Full (System.gc()) {limit}M->{live}M({limit}M) 5.000ms\n",
                id + 1
            )
        };
        let header = format!(
            "[0.001s][info][gc] Using G1\n[0.002s][info][gc,init] Heap Max Capacity: {limit}M\n"
        );
        header + &(0..5).map(full).collect::<String>()
    };
    let mebibytes = |log: String| {
        let report = report(&log, "");
        let sizes = [
            "/memory/live_bytes",
            "/memory/heap_max_bytes",
            "/sizing/live_peak_bytes",
            "/sizing/suggested_min_bytes",
        ];
        sizes.map(|pointer| report.pointer(pointer).unwrap().as_u64().unwrap() >> 20)
    };
    assert_eq!(mebibytes(run(40, 32) + &run(20, 16)), [16, 20, 16, 48]);
    // A restart that has not filled its heap yet must not shrink the suggestion.
    assert_eq!(mebibytes(run(40, 32) + &run(40, 1)), [1, 40, 32, 96]);
}
