//! The rules, by promtool's unit tests, on Prometheus 2 and 3.

mod cadence;

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;
use std::process::Command;

use serde_json::{Value, json};
use tenured::diagnose::RULES;
use tenured::metric::{PREFIX, Shape};
use tenured_testkit::{need, succeed, tool};

use crate::{files_in, items, parse, read, repository};
use cadence::Cadence;

const FILE: &str = "deploy/prometheus/rules.yml";
const TESTS: &str = "deploy/prometheus/tests";

pub fn rules() -> Vec<Value> {
    let file = parse(&repository(FILE));
    items(&file["groups"]).flat_map(|group| items(&group["rules"])).cloned().collect()
}

fn passes_as_written(promtool: &Path) {
    let config = repository("deploy/prometheus/prometheus.yml");
    succeed(Command::new(promtool).args(["check", "config", "--lint-fatal"]).arg(config));
    succeed(Command::new(promtool).args(["test", "rules"]).args(files_in(TESTS)));
}

/// Descriptions are left out, because their numbers and times move a little with the scrapes.
fn passes_without_descriptions(promtool: &Path, tests: impl Iterator<Item = Value>) {
    let dir = tempfile::tempdir().unwrap();
    let write = |name: String, mut content: Value| {
        remove_everywhere(&mut content, &["annotations", "exp_annotations"]);
        fs::write(dir.path().join(&name), content.to_string()).unwrap();
        name
    };
    let rules = write("rules.json".into(), parse(&repository(FILE)));
    let files = tests.enumerate().map(|(number, mut test)| {
        test["rule_files"] = json!([rules]);
        write(format!("{number}.json"), test)
    });
    succeed(Command::new(promtool).args(["test", "rules"]).args(files).current_dir(&dir));
}

fn remove_everywhere(value: &mut Value, keys: &[&str]) {
    match value {
        Value::Object(fields) => {
            fields.retain(|key, _| !keys.contains(&key.as_str()));
            fields.values_mut().for_each(|field| remove_everywhere(field, keys));
        }
        Value::Array(items) => items.iter_mut().for_each(|item| remove_everywhere(item, keys)),
        _ => {}
    }
}

fn passes_at(promtool: &Path, cadence: Cadence) {
    println!("{}, {cadence:?}", promtool.display());
    let files = files_in(TESTS).into_iter().map(|path| parse(&path));
    // A file with an evaluation interval of its own has recorded series as its input.
    let scraped = files.filter(|file| file["evaluation_interval"].is_null());
    passes_without_descriptions(promtool, scraped.map(|file| cadence.resample(file)));
}

#[test]
fn the_rule_tests_pass_on_prometheus_2() {
    passes_as_written(&need!(tool("promtool")));
}

#[test]
fn the_rule_tests_pass_on_prometheus_3() {
    passes_as_written(&need!(tool("promtool3")));
}

#[test]
fn the_rule_tests_pass_when_scrapes_fall_between_evaluations() {
    passes_at(&need!(tool("promtool3")), Cadence { every_seconds: 60, early_by_seconds: 30 });
}

#[test]
#[ignore = "a matrix: cargo test --test deploy every_cadence -- --ignored"]
fn the_rule_tests_pass_at_every_cadence_on_both_versions() {
    for promtool in ["promtool", "promtool3"] {
        for (every_seconds, early_by_seconds) in [(15, 0), (15, 5), (60, 15), (60, 30), (60, 45)] {
            passes_at(&need!(tool(promtool)), Cadence { every_seconds, early_by_seconds });
        }
    }
}

#[test]
fn every_finding_reaches_one_alert_unless_it_is_only_information() {
    let names = RULES.iter().map(|rule| rule.name).chain(["of_a_newer_daemon"]);
    let (mut input, mut expected) = (Vec::new(), Vec::new());
    for (name, severity) in
        names.flat_map(|name| ["info", "warning", "critical"].map(|severity| (name, severity)))
    {
        let application = format!(r#"application="{name} {severity}""#);
        let labels = format!(r#"{application}, pid="1", rule="{name}", severity="{severity}""#);
        input.push(json!({"series": format!("tenured_finding{{{labels}}}"), "values": "1 1"}));
        if severity != "info" {
            expected.push(json!({"labels": format!("{{{application}}}"), "value": 1}));
        }
    }
    let firing = "count by (application) (ALERTS{alertstate='firing'})";
    let check = json!({"expr": firing, "eval_time": "1m", "exp_samples": expected});
    let test = json!({"interval": "1m", "input_series": input, "promql_expr_test": [check]});
    passes_without_descriptions(&need!(tool("promtool")), [json!({"tests": [test]})].into_iter());
}

#[test]
fn every_alert_is_described_and_has_a_runbook_a_firing_case_and_a_quiet_case() {
    let files = Vec::from_iter(files_in(TESTS).iter().map(|path| parse(path)));
    let tests = files.iter().flat_map(|file| items(&file["tests"]));
    let cases = Vec::from_iter(tests.flat_map(|test| items(&test["alert_rule_test"])));
    let manual = read("docs/alerts.md");

    let alerts = Vec::from_iter(rules().into_iter().filter(|rule| rule["alert"].is_string()));
    assert_eq!(alerts.len(), manual.matches("\n### Tenured").count());
    for alert in alerts {
        let (name, annotations) = (alert["alert"].as_str().unwrap(), &alert["annotations"]);
        assert!(annotations["summary"].is_string() && annotations["description"].is_string());
        let entry = match name {
            "TenuredFinding" => "diagnosis.md#{{ $labels.rule }}".to_owned(),
            _ => format!("alerts.md#{}", name.to_lowercase()),
        };
        assert_eq!(annotations["runbook"], format!("docs/{entry}"));
        assert!(annotations["runbook_url"].as_str().unwrap().ends_with(&entry), "{name}");
        assert!(manual.contains(&format!("\n### {name}\n")), "{name} has no runbook");
        for fires in [true, false] {
            let fits =
                |case: &&Value| case["alertname"] == name && case["exp_alerts"].is_array() == fires;
            assert!(cases.iter().any(fits), "{name} has no case where fires = {fires}");
        }
    }
}

/// Asserts that each series of ours that `text` names is exported or recorded, by that very name.
#[track_caller]
pub fn assert_names_only_real_series(text: &str) {
    let (reference, rules) = (tenured::export::reference(), rules());
    let is_real = |name: &str| {
        let mut histograms =
            tenured::export::metrics().filter(|metric| metric.shape == Shape::Histogram);
        reference.contains(&format!("\n| `{name}` |"))
            || histograms.any(|metric| name == format!("{PREFIX}{}_bucket", metric.name))
            || rules.iter().any(|rule| rule["record"] == name)
    };
    assert_eq!(["tenured_info", "tenured_runtime_info_bucket"].map(is_real), [false; 2]);

    let series = regex_lite::Regex::new(r"[\w:]*tenured[_:][\w:]+").unwrap();
    let mut names = BTreeSet::from_iter(series.find_iter(text).map(|found| found.as_str()));
    assert!(names.contains("tenured_gc_pauses_total"), "{names:?}");
    names.retain(|name| !is_real(name));
    assert_eq!(names, BTreeSet::new());
}

/// The unit tests make up their input, and so cannot notice that a metric was renamed.
#[test]
fn rules_read_only_series_that_the_daemon_exports_or_that_they_record() {
    let text = |rule: &Value| format!("{} {} ", rule["expr"], rule["annotations"]);
    assert_names_only_real_series(&String::from_iter(rules().iter().map(text)).replace("\\n", " "));
}
