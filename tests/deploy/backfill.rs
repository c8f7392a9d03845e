//! `tenured backfill`, on logs that are small enough to work out on paper.

use std::collections::HashSet;
use std::fs::{self, File};
use std::process::{Command, Output};
use std::time::{Duration, UNIX_EPOCH};

use tempfile::TempDir;
use tenured_testkit::{need, succeed, tool};

/// 2026-03-01T08:00:00Z.
const EIGHT: u64 = 1_772_352_000;
const YOUNG: &str = "Pause Young (Normal) (G1 Evacuation Pause) 64M->8M(256M)";
const YOUNG_COUNT: &str = r#"tenured_gc_pauses_total{application="backfill",pid="1",kind="young"}"#;
const STARTED: &str = r#"tenured_runtime_start_time_seconds{application="backfill",pid="1"}"#;

/// Three pauses, of 10, 100 and 1,000 ms, each after its decorators.
fn log([first, second, third]: [&str; 3]) -> String {
    format!(
        "{first}[info][gc] GC(0) {YOUNG} 10.000ms\n\
         {second}[info][gc] GC(1) {YOUNG} 100.000ms\n\
         {third}[info][gc] GC(2) {YOUNG} 1000.000ms\n"
    )
}

fn with_uptimes() -> String {
    log(["[70.000s]", "[100.000s]", "[200.000s]"])
}

/// The file was last written 30 s after ten o'clock.
fn command(log: &str, arguments: &[&str]) -> Output {
    let dir = TempDir::new().unwrap();
    let path = dir.path().join("gc.log");
    fs::write(&path, log).unwrap();
    let written = UNIX_EPOCH + Duration::from_secs(EIGHT + 7230);
    File::open(&path).unwrap().set_modified(written).unwrap();
    let mut tenured = Command::new(env!("CARGO_BIN_EXE_tenured"));
    tenured.arg("backfill").args(arguments).arg(path).output().unwrap()
}

fn backfill(log: &str, arguments: &[&str]) -> String {
    let output = command(log, arguments);
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

/// The seconds after eight o'clock, and the value then.
fn samples(text: &str, series: &str) -> Vec<(u64, f64)> {
    let rests = text.lines().filter_map(|line| line.strip_prefix(series)?.trim().split_once(' '));
    rests
        .map(|(value, time)| (time.parse::<u64>().unwrap() - EIGHT, value.parse().unwrap()))
        .collect()
}

#[test]
fn each_step_has_the_pauses_that_had_ended_by_then() {
    let with_both = log([
        "[2026-03-01T09:01:10.000+0100][70.000s]",
        "[2026-03-01T09:01:40.000+0100][100.000s]",
        "[2026-03-01T09:03:20.000+0100][200.000s]",
    ]);
    let text = backfill(&with_both, &[]);
    assert_eq!(samples(&text, YOUNG_COUNT), [(60, 0.0), (120, 2.0), (180, 2.0), (240, 3.0)]);
    assert_eq!(samples(&text, STARTED)[0].1, EIGHT as f64);
    assert_eq!(samples(&text, &YOUNG_COUNT.replace("young", "full"))[0], (60, 0.0));
    let last = |name| samples(&text, &YOUNG_COUNT.replace("gc_pauses_total", name))[3].1;
    assert!((last("gc_paused_seconds_total") - 1.11).abs() < 1e-9);
    let geometric_mean_micros = (last("gc_pause_logarithms_total") / 3.0).exp();
    assert!((geometric_mean_micros - 100_000.0).abs() < 1e-3);

    assert_eq!(backfill(&with_uptimes(), &["--start", "2026-03-01T08:00Z"]), text);
    let every_100 = backfill(&with_both, &["--step", "100s"]);
    assert_eq!(samples(&every_100, YOUNG_COUNT), [(0, 0.0), (100, 2.0), (200, 3.0)]);
}

#[test]
fn a_log_with_only_dates_starts_at_its_first_pause() {
    let dates = ["01:10", "01:40", "03:20"].map(|time| format!("[2026-03-01T08:{time}.000+0000]"));
    let text = backfill(&log(dates.each_ref().map(String::as_str)), &[]);
    assert_eq!(samples(&text, YOUNG_COUNT), [(120, 2.0), (180, 2.0), (240, 3.0)]);
    assert!((samples(&text, STARTED)[0].1 - EIGHT as f64 - 70.0).abs() < 0.02);
}

#[test]
fn runs_without_dates_follow_each_other_and_end_at_the_last_write() {
    let output = command(&with_uptimes().repeat(2), &[]);
    assert!(String::from_utf8(output.stderr).unwrap().contains("end at 2026-03-01T10:00:00Z"));
    let text = String::from_utf8(output.stdout).unwrap();
    for (pid, started) in [("\"1\"", 7200 - 480), ("\"2\"", 7200 - 240)] {
        let of_run = |series: &str| samples(&text, &series.replace("\"1\"", pid));
        assert_eq!(of_run(YOUNG_COUNT).last(), Some(&(started + 240, 3.0)));
        assert_eq!(of_run(STARTED)[0], (started + 60, (EIGHT + started) as f64));
    }
}

#[test]
fn a_note_that_cannot_be_written_does_not_cost_the_samples() {
    let dir = TempDir::new().unwrap();
    let path = dir.path().join("gc.log");
    fs::write(&path, with_uptimes()).unwrap();
    let mut tenured = Command::new(env!("CARGO_BIN_EXE_tenured"));
    let full = File::create("/dev/full").unwrap();
    let output = tenured.arg("backfill").arg(path).stderr(full).output().unwrap();
    assert!(output.status.success() && output.stdout.ends_with(b"# EOF\n"));
}

#[test]
fn nothing_is_made_up_where_the_log_has_a_hole_or_a_wild_time() {
    let start = ["--start", "2026-03-01T08:00Z"];
    let holed = log(["[70.000s]", "[100.000s]", "[3590.000s]"]).replace("GC(2)", "GC(900)");
    let times =
        |text: &str| Vec::from_iter(samples(text, YOUNG_COUNT).iter().map(|&(time, _)| time));
    assert_eq!(times(&backfill(&holed, &start)), [60, 120, 3600]);

    let three_years_on = log(["[70.000s]", "[100.000s]", "[99999999.000s]"]);
    let hourly = backfill(&three_years_on, &[start[0], start[1], "--step", "1h"]);
    assert_eq!(times(&hourly).len(), 1 + 24 + 1);
}

#[test]
fn a_long_pause_shows_while_it_runs_and_as_a_finding() {
    let stuck = with_uptimes().replace("1000.000ms", "65000.000ms");
    let text = backfill(&stuck, &["--start", "2026-03-01T08:00Z"]);
    let age = samples(&text, &STARTED.replace("runtime_start_time", "gc_pause_in_progress"));
    assert_eq!(age, [(60, 0.0), (120, 0.0), (180, 45.0), (240, 0.0)]);
    let finding =
        r#"tenured_finding{application="backfill",pid="1",rule="long_pause",severity="critical"}"#;
    assert_eq!(samples(&text, finding)[0], (180, 1.0));
}

#[test]
fn the_output_is_in_openmetrics_order_and_both_promtools_import_every_sample() {
    // Long enough for series to fill several blocks of the spool.
    let long = log(["[70.000s]", "[100.000s]", "[1200.000s]"]).repeat(2);
    let text = backfill(&long, &["--step=2s", "--application", "a \"b\"\\\n", "--label=job=x y"]);
    assert!(text.ends_with("\n# EOF\n"));
    let (mut families, mut family, mut count) = (HashSet::new(), "", 0);
    for line in text.lines() {
        if let Some(heading) = line.strip_prefix("# TYPE ") {
            family = heading.split(' ').next().unwrap();
            assert!(families.insert(family), "{family} comes twice");
        } else if !line.starts_with('#') {
            let suffix = line.split('{').next().unwrap().strip_prefix(family);
            assert!(
                matches!(suffix, Some("" | "_total" | "_bucket" | "_sum" | "_count")),
                "{line}"
            );
            count += 1;
        }
    }

    for promtool in ["promtool", "promtool3"] {
        let (promtool, dir) = (need!(tool(promtool)), TempDir::new().unwrap());
        fs::write(dir.path().join("gc.om"), &text).unwrap();
        let import = ["tsdb", "create-blocks-from", "openmetrics", "gc.om", "data"];
        let blocks = succeed(Command::new(promtool).args(import).current_dir(&dir));
        let rows =
            blocks.lines().filter_map(|row| row.split_whitespace().nth(4)?.parse::<usize>().ok());
        assert_eq!(rows.sum::<usize>(), count, "{blocks}");
    }
}

#[test]
fn what_cannot_work_is_refused_with_its_cause() {
    let untimed = "[GC (Allocation Failure)  65536K->8192K(262144K), 0.0100000 secs]\n";
    for (log, arguments, cause) in [
        (untimed, &[][..], "has no times"),
        ("hello\n", &[], "no GC content"),
        (&with_uptimes(), &["--step=0s"], "from 1s to 1h"),
        (&with_uptimes(), &["--start=2026-03-01"], "with its zone"),
        (&with_uptimes(), &["--label=kind=x"], "sets the label `kind`"),
        (&with_uptimes(), &["--label=a=1", "--label=a=2"], "given twice"),
    ] {
        let output = command(log, arguments);
        let message = String::from_utf8(output.stderr).unwrap();
        assert!(message.contains(cause), "{message}");
        assert_eq!((output.status.code(), output.stdout.len()), (Some(2), 0));
    }
}
