//! The committed dashboards. `panels` runs their queries.

use std::process::Command;

use serde_json::Value;
use tenured_testkit::{Prometheus, need, succeed, tool};

use crate::rules::assert_names_only_real_series;
use crate::sped_up::sped_up;
use crate::{files_in, items, parse, repository, some_items};

pub fn dashboards() -> Vec<Value> {
    files_in("dashboards/json").iter().map(|path| parse(path)).collect()
}

pub fn panels(dashboard: &Value) -> impl Iterator<Item = &Value> {
    some_items(&dashboard["panels"]).filter(|panel| panel["type"] != "row")
}

/// The PromQL behind each panel, annotation and variable.
pub fn queries() -> Vec<String> {
    let mut queries = Vec::new();
    for dashboard in dashboards() {
        let targets = panels(&dashboard).flat_map(|panel| some_items(&panel["targets"]));
        for target in targets.chain(items(&dashboard["annotations"]["list"])) {
            queries.push(target["expr"].as_str().unwrap().to_owned());
        }
        for variable in
            items(&dashboard["templating"]["list"]).filter(|variable| variable["type"] == "query")
        {
            let call = variable["query"].as_str().unwrap().strip_prefix("label_values(").unwrap();
            let (series, label) = call.trim_end_matches(')').rsplit_once(", ").unwrap();
            queries.push(format!("count by ({label}) ({series})"));
        }
    }
    queries
}

/// What has been chosen at the top of a dashboard.
#[derive(Clone, Copy)]
pub struct Variables<'a> {
    pub job: &'a str,
    pub application: &'a str,
    pub namespace: &'a str,
}

impl Default for Variables<'_> {
    fn default() -> Self {
        Self { job: ".*tenured.*", application: "", namespace: ".*" }
    }
}

impl Variables<'_> {
    /// Fills them in as Grafana would, for a Prometheus on which a minute lasts a second.
    pub fn fill(&self, text: &str) -> String {
        let values = [
            ("$__rate_interval", "20s"),
            ("$__range", "5m"),
            ("$job", self.job),
            ("$instance", ".+"),
            ("$kind", ".+"),
            ("$namespace", self.namespace),
            ("$application", self.application),
        ];
        values.iter().fold(sped_up(text), |text, (name, value)| text.replace(name, value))
    }

    /// Whether a query gives a number or a histogram.
    pub fn has_data(&self, prometheus: &Prometheus, query: &str) -> bool {
        let number = |series: &Value| series["value"][1].as_str()?.parse::<f64>().ok();
        let is_data = |series: &Value| {
            number(series).is_some_and(f64::is_finite) || series["histogram"].is_array()
        };
        prometheus.query(&self.fill(query)).iter().any(is_data)
    }
}

#[test]
fn committed_json_is_what_the_generator_writes() {
    // The interpreter beside mypy is the one that has the project's Python packages.
    let python = need!(tool("mypy")).with_file_name("python3");
    succeed(
        Command::new(python).arg("-B").arg(repository("dashboards/generate.py")).arg("--check"),
    );
}

#[test]
fn every_panel_has_a_unit_and_a_description_and_uses_only_declared_variables() {
    let variable = regex_lite::Regex::new(r"\$\{?([a-z]+)").unwrap();
    for dashboard in dashboards() {
        let declared = Vec::from_iter(
            items(&dashboard["templating"]["list"]).map(|variable| &variable["name"]),
        );
        for panel in panels(&dashboard) {
            let title = &panel["title"];
            for text in [&panel["description"], &panel["fieldConfig"]["defaults"]["unit"]] {
                assert!(text.as_str().is_some_and(|text| !text.is_empty()), "{title}");
            }
            assert_eq!(panel["datasource"]["uid"], "${datasource}", "{title}");
            for used in variable.captures_iter(&panel.to_string()) {
                assert!(declared.iter().any(|name| **name == used[1]), "{title} uses {}", &used[0]);
            }
        }
    }
}

#[test]
fn queries_read_only_series_that_the_daemon_exports_or_the_rules_record() {
    assert_names_only_real_series(&queries().join(" "));
}

#[test]
fn links_and_switches_are_not_hidden_in_a_menu() {
    for dashboard in dashboards() {
        assert!(!dashboard.to_string().contains("inControlsMenu"), "{}", dashboard["title"]);
    }
}
