//! The committed dashboards. `live` runs their queries.

use std::process::Command;

use serde_json::Value;
use tenured_testkit::{Prometheus, need, tool};

use crate::{files_in, items, parse, repository, run};

fn dashboards() -> Vec<Value> {
    files_in("dashboards/json").iter().map(|path| parse(path)).collect()
}

fn panels(dashboard: &Value) -> impl Iterator<Item = &Value> {
    items(&dashboard["panels"]).filter(|panel| panel["type"] != "row")
}

/// The PromQL behind each panel, annotation and variable.
pub fn queries() -> Vec<String> {
    let mut queries = Vec::new();
    for dashboard in dashboards() {
        let targets = panels(&dashboard).flat_map(|panel| items(&panel["targets"]));
        for target in targets.chain(items(&dashboard["annotations"]["list"])) {
            queries.push(target["expr"].as_str().unwrap().to_owned());
        }
        for variable in items(&dashboard["templating"]["list"]).filter(|it| it["type"] == "query") {
            let call = variable["query"].as_str().unwrap().strip_prefix("label_values(").unwrap();
            let (series, label) = call.trim_end_matches(')').rsplit_once(", ").unwrap();
            queries.push(format!("count by ({label}) ({series})"));
        }
    }
    queries
}

/// Whether a query gives a number, with its variables filled in as Grafana would.
pub fn has_data(prometheus: &Prometheus, query: &str, application: &str) -> bool {
    let variables = [
        ("$__rate_interval", "20s"),
        ("$__range", "5m"),
        ("$job", ".*tenured.*"),
        ("$instance", ".+"),
        ("$kind", ".+"),
        ("$application", application),
    ];
    let query =
        variables.iter().fold(query.to_owned(), |it, (name, value)| it.replace(name, value));
    let number = |series: &Value| series["value"][1].as_str()?.parse::<f64>().ok();
    prometheus.query(&query).iter().filter_map(number).any(f64::is_finite)
}

#[test]
fn committed_json_is_what_the_generator_writes() {
    // The interpreter beside mypy is the one that has the project's Python packages.
    let python = need!(tool("mypy")).with_file_name("python3");
    run(Command::new(python).arg("-B").arg(repository("dashboards/generate.py")).arg("--check"));
}

#[test]
fn every_panel_has_a_unit_and_a_description_and_uses_only_declared_variables() {
    let variable = regex_lite::Regex::new(r"\$\{?([a-z]+)").unwrap();
    for dashboard in dashboards() {
        let declared =
            Vec::from_iter(items(&dashboard["templating"]["list"]).map(|it| &it["name"]));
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
