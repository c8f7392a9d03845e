//! `tenured analyze`, as a user runs it.

use std::fs;
use std::io::Write;
use std::process::{Command, Stdio};

use flate2::write::GzEncoder;
use regex_lite::{Captures, Regex};
use serde_json::Value;
use tempfile::TempDir;
use tenured_testkit::assert_close;

use crate::{fixtures, oracle};

pub struct Outcome {
    pub status: i32,
    pub output: String,
    pub error: String,
}

/// Runs it in a directory that has `files`. The one named `-` is its standard input.
pub fn analyze(files: &[(&str, &[u8])], arguments: &str) -> Outcome {
    let dir = TempDir::new().unwrap();
    files.iter().for_each(|(name, bytes)| fs::write(dir.path().join(name), bytes).unwrap());
    let input = fs::File::open(dir.path().join("-")).map_or(Stdio::null(), Stdio::from);
    let mut command = Command::new(env!("CARGO_BIN_EXE_tenured"));
    let ran = command
        .arg("analyze")
        .args(arguments.split(' '))
        .current_dir(&dir)
        .stdin(input)
        .output()
        .unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    Outcome {
        status: ran.status.code().unwrap(),
        output: text(ran.stdout),
        error: text(ran.stderr),
    }
}

pub fn json(files: &[(&str, &[u8])], arguments: &str) -> Value {
    let outcome = analyze(files, &format!("--json {arguments}"));
    serde_json::from_str(&outcome.output).unwrap_or_else(|_| panic!("{}", outcome.error))
}

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

#[test]
fn the_json_has_the_logs_count_and_total_and_its_phases_sum_to_its_pauses() {
    for name in ["jdk17-g1.log", "jdk8-g1-workers.log", "jdk25-g1-workers.log", "jdk25-zgc.log"] {
        let log = fixtures::read(name);
        let (report, expected) = (json(&[("log", log.as_bytes())], "log"), oracle::pauses(&log));
        assert_eq!(report["pause_count"], expected.len(), "{name}");
        assert_close(name, report["pause_seconds"].as_f64().unwrap(), expected.iter().sum(), 1e-9);
        let kinds = report["kinds"].as_array().unwrap().iter();
        let is_split = |kind: &&Value| kind["phase_pause_count"].as_u64().unwrap() == kind["count"];
        let split = Vec::from_iter(kinds.filter(is_split));
        assert!(!split.is_empty() || name.contains("zgc"), "no kind has phases in {name}");
        for kind in split {
            let phases = kind["phases"]
                .as_array()
                .unwrap()
                .iter()
                .map(|phase| phase["seconds"].as_f64().unwrap());
            assert_close(name, phases.sum(), kind["seconds"].as_f64().unwrap(), 1e-6);
        }
    }
}

#[test]
fn every_log_has_a_report_with_its_count_and_no_nonsense() {
    for (name, log) in fixtures::all() {
        let Outcome { status, output, error } = analyze(&[("log", log.as_bytes())], "log");
        assert_eq!((status, &*error), (0, ""), "{name}");
        assert!(
            output.contains(&format!("\n{} pauses took ", fixtures::pauses(&log).len())),
            "{output}"
        );
        assert!(!Regex::new(r"NaN|\binf\b").unwrap().is_match(&output), "{output}");
    }
}

#[test]
fn gzip_utf_16_standard_input_and_a_rotated_set_give_the_same_report() {
    let log = fixtures::read("jdk17-g1.log");
    let plain = json(&[("log", log.as_bytes())], "log");
    let utf_16: Vec<_> =
        format!("\u{feff}{log}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert_eq!(json(&[("log", &utf_16)], "log"), plain);
    assert_eq!(json(&[("log.gz", &gzip(log.as_bytes()))], "log.gz"), plain);
    assert_eq!(json(&[("-", &gzip(log.as_bytes()))], "-"), plain);

    // The ring has wrapped, the cuts fall inside pauses, and the copies were made in name order.
    let lines: Vec<_> = log.split_inclusive('\n').collect();
    let parts: Vec<_> =
        lines.chunks(lines.len().div_ceil(4)).map(|part| part.concat().into_bytes()).collect();
    let set: [(&str, &[u8]); 4] = [
        ("gc.log", &parts[3]),
        ("gc.log.0", &parts[2]),
        ("gc.log.1.gz", &gzip(&parts[0])),
        ("gc.log.2", &parts[1]),
    ];
    assert_eq!(json(&set, "gc.log gc.log.0 gc.log.1.gz gc.log.2 gc.log"), plain);
}

#[test]
fn a_file_without_pauses_gets_a_message_and_no_report() {
    let zgc = b"[0.2s][info][gc] GC(0) Garbage Collection (Warmup) 12M(19%)->28M(44%)\n";
    let zipped = gzip(fixtures::read("jdk17-g1.log").as_bytes());
    for (content, message) in [
        (&b"Started in 2.1 s\n[main] ready\n"[..], "\"log\" has no GC content"),
        (b"", "is empty"),
        (zgc, "gc+phases"),
        (&zipped[..zipped.len() / 2], "cannot read \"log\""),
    ] {
        let Outcome { status, output, error } = analyze(&[("log", content)], "log");
        assert!(status == 2 && output.is_empty() && error.contains(message), "{status}: {error}");
    }
    assert!(analyze(&[], "absent").error.contains("cannot read \"absent\": No such file"));
}

/// Adds `millis` to the copying in each young pause.
fn with_slower_copying(log: &str, millis: f64) -> String {
    let mut log = log.to_owned();
    for (pattern, times) in [
        (r"(Pause Young .*M\) )([\d.]+)", 1.0),
        (r"(   Evacuate Collection Set: )([\d.]+)", 1.0),
        (r"(Object Copy.*Sum: +)([\d.]+)", 2.0),
    ] {
        let slower = |found: &Captures| {
            format!("{}{:.3}", &found[1], found[2].parse::<f64>().unwrap() + times * millis)
        };
        log = Regex::new(pattern).unwrap().replace_all(&log, slower).into_owned();
    }
    log
}

#[test]
fn a_regression_is_blamed_on_its_phase_and_fails_only_above_the_ratio() {
    let old = fixtures::read("jdk21-g1-workers.log");
    let new = with_slower_copying(&old, 500.0);
    let files: [(&str, &[u8]); 2] = [("old", old.as_bytes()), ("new", new.as_bytes())];
    let ratio = oracle::pauses(&new).iter().sum::<f64>() / oracle::pauses(&old).iter().sum::<f64>();

    let report = analyze(&files, "--baseline old new");
    assert!(
        report.status == 0 && report.output.contains("mostly in object_copy (+500 ms)"),
        "{}",
        report.output
    );
    let status = |arguments: String| analyze(&files, &arguments).status;
    assert_eq!(status(format!("--baseline old new --fail-above {}", ratio * 0.99)), 1);
    assert_eq!(status(format!("--baseline old new --fail-above {}", ratio * 1.01)), 0);
    assert_eq!(status("--baseline new old --fail-above 1 --fail-on mean,p99,max".into()), 0);
    assert_eq!(status("--baseline old new --fail-above 0.2".into()), 2);

    let report = json(&files, "--baseline old new --fail-above 1.5");
    assert_eq!(report["pause_count"], report["baseline"]["pause_count"]);
    assert_close("the ratio", report["regressions"][0]["ratio"].as_f64().unwrap(), ratio, 1e-9);
}

#[test]
fn a_longer_log_of_the_same_pauses_is_no_regression() {
    let log = fixtures::read("jdk17-g1.log");
    let longer = log.repeat(3);
    let files: [(&str, &[u8]); 2] = [("old", log.as_bytes()), ("new", longer.as_bytes())];
    let outcome = analyze(&files, "--baseline old new --fail-above 1.01 --fail-on mean,max,cost");
    assert!(outcome.status == 0 && outcome.output.contains("3 runs"), "{}", outcome.output);
}

#[test]
fn logs_of_different_levels_are_compared_at_the_coarser_one() {
    let rich = fixtures::read("jdk21-g1-workers.log");
    let thin: String = rich.split_inclusive('\n').filter(|line| line.contains("][info")).collect();
    let report =
        json(&[("rich", rich.as_bytes()), ("thin", thin.as_bytes())], "--baseline thin rich");
    let phases = report["changes"][1]["phases"].as_array().unwrap();
    assert_eq!(phases.len(), 5, "{phases:?}");
    for phase in phases {
        let change =
            phase["new_seconds"].as_f64().unwrap() - phase["baseline_seconds"].as_f64().unwrap();
        assert!(change.abs() < 1e-4, "{phase}");
    }
}
