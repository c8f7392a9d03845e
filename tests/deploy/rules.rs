//! The rules, by promtool's unit tests.

use std::process::Command;

use serde_json::Value;
use tenured_testkit::{need, tool};

use crate::{files_in, items, parse, read, repository, run};

const TESTS: &str = "deploy/prometheus/tests";

pub fn rules() -> Vec<Value> {
    let file = parse(&repository("deploy/prometheus/rules.yml"));
    items(&file["groups"]).flat_map(|group| items(&group["rules"])).cloned().collect()
}

#[test]
fn promtool_accepts_the_configuration_and_passes_the_rule_tests() {
    let promtool = need!(tool("promtool"));
    let config = repository("deploy/prometheus/prometheus.yml");
    run(Command::new(&promtool).args(["check", "config", "--lint-fatal"]).arg(config));
    run(Command::new(&promtool).args(["test", "rules"]).args(files_in(TESTS)));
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
        assert!(matches!(alert["labels"]["severity"].as_str(), Some("warning" | "critical")));
        assert!(annotations["summary"].is_string() && annotations["description"].is_string());
        assert_eq!(annotations["runbook"], format!("docs/alerts.md#{}", name.to_lowercase()));
        assert!(manual.contains(&format!("\n### {name}\n")), "{name} has no runbook");
        for fires in [true, false] {
            let fits =
                |it: &&Value| it["alertname"] == name && it["exp_alerts"].is_array() == fires;
            assert!(cases.iter().any(fits), "{name} has no case where fires = {fires}");
        }
    }
}

/// The unit tests make up their input, and so cannot notice that a metric was renamed.
#[test]
fn rules_read_only_metrics_that_the_daemon_exports() {
    let reference = tenured::export::reference();
    let metric = regex_lite::Regex::new(r"(?:^|[^:])tenured_(\w+?)(?:_sum|_count|_bucket)?\b");
    let expressions = String::from_iter(rules().iter().map(|rule| rule["expr"].to_string()));
    let names =
        Vec::from_iter(metric.unwrap().captures_iter(&expressions).map(|it| it[1].to_owned()));
    assert!(names.iter().any(|name| name == "gc_pause_seconds"));
    for name in names {
        assert!(reference.contains(&format!("{name}`")), "tenured_{name} is not exported");
    }
}
