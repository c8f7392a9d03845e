//! The file, the environment and the flags, and what each mistake is told.

use std::fs;
use std::path::Path;
use std::process::Command;

use serde_json::{Value, json};
use tenured::config::{self, Config};
use tenured_testkit::daemon;

const SAMPLE: &str = include_str!("../../deploy/tenured.toml");

fn load(file: impl AsRef<[u8]>, environment: &[(&str, &str)]) -> anyhow::Result<Value> {
    let dir = tempfile::tempdir()?;
    let path = dir.path().join("tenured.toml");
    fs::write(&path, file)?;
    let variable = |name: &str| {
        environment.iter().find(|(set, _)| *set == name).map(|(_, value)| value.to_string())
    };
    Ok(json!(Config::load(Some(&path), variable)?))
}

/// The sample marks a default with `#`, an example with `##`, and prose with `# `.
fn uncommented(marks: &[&str]) -> String {
    let line = |line: &'static str| {
        let rest = line.trim_start_matches('#');
        let is_prose = rest.starts_with(' ') && !rest.starts_with("  ");
        if marks.contains(&&line[..line.len() - rest.len()]) && !is_prose { rest } else { line }
    };
    SAMPLE.split_inclusive('\n').map(line).collect()
}

#[test]
fn the_sample_shows_every_key_with_its_true_default() {
    let defaults = json!(Config::default());
    assert_eq!(load(SAMPLE, &[]).unwrap(), defaults);
    assert_eq!(load(uncommented(&["#"]), &[]).unwrap(), defaults);

    let everything = uncommented(&["#", "##"]);
    assert_ne!(load(&everything, &[]).unwrap(), defaults);
    for (key, _) in config::keys() {
        let shown = format!("\n{} = ", key.split_once('.').unwrap().1);
        assert!(everything.contains(&shown), "the sample lacks {key}");
    }
}

#[test]
fn a_file_saved_on_windows_gives_the_same_result() {
    let clean = "[log]\nlevel = \"warn\"\n[collector]\nmin_age = \"9s\"\n";
    let marked = format!("\u{feff}{}", clean.replace('\n', "\r\n"));
    let utf16: Vec<u8> = marked.encode_utf16().flat_map(u16::to_le_bytes).collect();
    for saved in [marked.as_bytes(), &utf16, clean.trim_end().as_bytes()] {
        let config = load(saved, &[]).unwrap();
        assert_eq!(
            (&config["log"]["level"], &config["collector"]["min_age"]),
            (&json!("warn"), &json!("9s"))
        );
    }
}

#[test]
fn the_environment_beats_the_file_and_other_variables_are_left_alone() {
    let environment = [
        ("TENURED_LOG_LEVEL", "debug"),
        ("TENURED_METRICS_DISABLE", "jvm, age_table"),
        ("TENURED_POLICY_PAUSE_BUCKETS", "0.1,1"),
        ("TENURED_APPLICATION", "shop"),
        ("TENURED_WEB_PORT", "tcp://127.0.0.1:10074"),
    ];
    let config = load("log = { level = 'warn', format = 'json' }", &environment).unwrap();
    assert_eq!(config["log"], json!({ "level": "debug", "format": "json" }));
    assert_eq!(config["metrics"]["disable"], json!(["jvm", "age_table"]));
    assert_eq!(config["policy"]["pause_buckets"], json!([0.1, 1.0]));

    let error = load("", &[("TENURED_COLLECTOR_LINGER", "soon")]).unwrap_err();
    assert!(format!("{error:#}").contains("$TENURED_COLLECTOR_LINGER"), "{error:#}");
}

#[test]
fn a_flag_beats_the_environment() {
    let dir = tempfile::tempdir().unwrap();
    let area = dir.path().join("by-flag");
    let daemon = daemon!().arg("--area.dir").arg(&area).start();
    assert!(area.is_dir() && !daemon.area.exists());
}

fn refusal(arguments: &[&str], file: &Path) -> String {
    let mut tenured = Command::new(env!("CARGO_BIN_EXE_tenured"));
    let output = tenured.args(arguments).arg(file).output().unwrap();
    assert!(!output.status.success(), "{output:?}");
    let message = String::from_utf8(output.stderr).unwrap();
    assert!(message.contains(file.to_str().unwrap()), "{message}");
    message
}

#[test]
fn a_mistake_names_the_file_the_key_and_what_was_expected() {
    let dir = tempfile::tempdir().unwrap();
    let file = dir.path().join("tenured.toml");
    for (content, words) in [
        ("[log]\nlevel = 'loud'", &["log.level", "loud", "debug"][..]),
        ("[collector]\nminage = '5s'", &["minage", "min_age"]),
        ("[colector]\nmin_age = '5s'", &["colector", "collector"]),
        ("[collector]\nmin_age = 5", &["collector.min_age", "duration"]),
        ("[collector]\nscan_interval = '0s'", &["collector.scan_interval", "10ms"]),
        ("[collector]\nmax_runtimes = 0", &["collector.max_runtimes", "nonzero"]),
        ("[collector]\nmax_runtimes = 2.5", &["collector.max_runtimes", "2.5"]),
        ("[policy]\ntime_weight = 150", &["policy.time_weight", "100"]),
        ("[policy]\ntime_weight = 0.25", &["policy.time_weight", "0.25"]),
        ("[metrics]\ndisable = ['jwm']", &["metrics.disable", "jwm", "age_table"]),
        ("[web]\nlisten_address = 'nowhere'", &["listen", "nowhere", "HOST:PORT"]),
        ("[log]\nlevel = warn", &["line 2"]),
        (&"# padding\n".repeat(200_000), &["1 MiB"]),
    ] {
        fs::write(&file, content).unwrap();
        for arguments in ["check-config", "--config.file"] {
            let message = refusal(&[arguments], &file);
            assert!(words.iter().all(|word| message.contains(word)), "{words:?}: {message}");
        }
    }
    assert!(refusal(&["check-config"], &dir.path().join("absent")).contains("No such file"));
}

#[test]
fn output_to_a_closed_pipe_is_no_failure() {
    for command in [&["completions", "bash"][..], &["man"], &["check-config"]] {
        let (_, closed) = std::io::pipe().unwrap();
        let mut tenured = Command::new(env!("CARGO_BIN_EXE_tenured"));
        assert!(tenured.args(command).stdout(closed).status().unwrap().success(), "{command:?}");
    }
}
