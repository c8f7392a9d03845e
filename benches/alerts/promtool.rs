//! Runs the shipped rules over simulated applications, and reads back when the alert fired.
//!
//! promtool can only test, so this expects no alert at any minute and reads the failures.

use std::fs;
use std::process::Command;

use anyhow::{Context, ensure};
use regex_lite::Regex;
use serde_json::{Value, json};

use crate::application::{Application, Totals};

const RULES: &str = include_str!("../../deploy/prometheus/rules.yml");
const GROUP: &str = "tenured-pause-regression";
const FIRING: &str = r#"count by (application) (ALERTS{alertname="TenuredPauseRegression"})"#;
/// Applications to a run of promtool, which holds all their samples in memory.
const BATCH_LEN: usize = 250;

/// Whether the alert was firing, minute by minute.
pub type Timeline = Vec<bool>;

pub fn firing(applications: &[Application], minutes: usize) -> anyhow::Result<Vec<Timeline>> {
    let mut timelines = Vec::new();
    for batch in applications.chunks(BATCH_LEN) {
        timelines.extend(read_failures(&run(batch, minutes)?, batch.len(), minutes)?);
    }
    Ok(timelines)
}

fn run(applications: &[Application], minutes: usize) -> anyhow::Result<String> {
    let mut rules: Value = serde_norway::from_str(RULES)?;
    let groups = rules["groups"].as_array_mut().context("the rules have no groups")?;
    groups.retain(|group| group["name"] == GROUP);
    // Descriptions run queries of their own, which cost time and decide nothing.
    for rule in groups[0]["rules"].as_array_mut().into_iter().flatten() {
        rule.as_object_mut().and_then(|rule| rule.remove("annotations"));
    }

    let series = Vec::from_iter(applications.iter().enumerate().flat_map(input_series));
    let check = |minute| json!({"expr": FIRING, "eval_time": format!("{minute}m")});
    let checks = Vec::from_iter((0..minutes).map(check));
    let test = json!({
        "rule_files": ["rules.json"],
        "evaluation_interval": "1m",
        "tests": [{"interval": "1m", "input_series": series, "promql_expr_test": checks}],
    });

    let dir = tempfile::tempdir()?;
    fs::write(dir.path().join("rules.json"), rules.to_string())?;
    fs::write(dir.path().join("test.json"), test.to_string())?;
    let mut promtool = Command::new("promtool");
    // Trades some memory for a tenth of the time.
    promtool.env("GOGC", "400");
    let output = promtool.args(["test", "rules", "test.json"]).current_dir(&dir).output();
    let output = output.context("cannot run promtool")?;
    let report = String::from_utf8(output.stderr)?;
    ensure!(output.status.success() || report.contains("got:"), "promtool failed: {report}");
    ensure!(!report.contains("err:"), "promtool failed: {report}");
    Ok(report)
}

fn input_series((index, application): (usize, &Application)) -> Vec<Value> {
    let mut all = Vec::new();
    for (pid, process) in application.processes.iter().enumerate() {
        let mut add = |name: &str, kind: &str, value: &dyn Fn(&Totals) -> String| {
            let labels = format!(r#"job="j",instance="{index}",application="{index}",pid="{pid}""#);
            let values = Vec::from_iter(process.scrapes.iter().map(value)).join(" ");
            all.push(json!({
                "series": format!("tenured_{name}{{{labels}{kind}}}"),
                "values": format!("{}{values} stale", "_ ".repeat(process.started)),
            }));
        };
        let young = r#",kind="young""#;
        add("gc_pause_seconds_count", young, &|totals| totals.pauses.to_string());
        add("gc_pause_seconds_sum", young, &|totals| format!("{:.6}", totals.seconds));
        add("runtime_start_time_seconds", "", &|_| (process.started * 60).to_string());
    }
    all
}

fn read_failures(report: &str, count: usize, minutes: usize) -> anyhow::Result<Vec<Timeline>> {
    let failure = Regex::new(r"time: (\w+),\s+exp: nil\s+got: (.*)")?;
    let mut timelines = vec![vec![false; minutes]; count];
    let mut understood = 0;
    for (_, [time, samples]) in failure.captures_iter(report).map(|it| it.extract()) {
        let minute = humantime::parse_duration(time)?.as_secs() as usize / 60;
        for application in samples.split('"').skip(1).step_by(2) {
            timelines[application.parse::<usize>()?][minute] = true;
        }
        understood += 1;
    }
    ensure!(understood == report.matches("got:").count(), "promtool's format changed: {report}");
    Ok(timelines)
}
