//! The Helm chart, as far as Helm can check it without a server. `cluster` installs it.

use std::path::Path;
use std::process::Command;

use serde_json::Value;
use tempfile::TempDir;
use tenured::config::Config;
use tenured_testkit::{need, succeed, tool};

use crate::manifests::{self, of_kind};
use crate::{files_in, objects, parse, repository, some_items};

pub const CHART: &str = "deploy/helm/tenured";

/// Turns on every switch that is off by default.
pub const EVERYTHING: &str = "--set=podMonitor.enabled=true,podMonitor.nativeHistograms=true,\
    podMonitor.labels.release=metrics,rules.enabled=true,dashboards.enabled=true,\
    discoveryRole.enabled=true,area.publisherNamespaces={billing},config=jvm.read_memory = false";

/// The objects that a chart makes, or why Helm refuses to.
fn render(helm: &Path, chart: &Path, values: &str) -> Result<Vec<Value>, String> {
    let mut command = Command::new(helm);
    command.args(["template", "--namespace=tenured", "tenured"]).arg(chart);
    let output =
        command.args([values].into_iter().filter(|values| !values.is_empty())).output().unwrap();
    let [printed, complaint] = [output.stdout, output.stderr].map(String::from_utf8);
    if output.status.success() { Ok(objects(&printed.unwrap())) } else { Err(complaint.unwrap()) }
}

fn pod(objects: &[Value]) -> &Value {
    &of_kind(objects, "DaemonSet")["spec"]["template"]
}

#[test]
fn packaged_chart_passes_lint_and_holds_the_shipped_rules_and_dashboards() {
    let (helm, dir) = (need!(tool("helm")), TempDir::new().unwrap());
    succeed(Command::new(&helm).args(["lint", "--strict", EVERYTHING]).arg(repository(CHART)));
    succeed(Command::new(&helm).arg("package").arg(repository(CHART)).current_dir(&dir));
    let package = dir.path().join(concat!("tenured-", env!("CARGO_PKG_VERSION"), ".tgz"));
    let objects = render(&helm, &package, EVERYTHING).unwrap();

    let rules = parse(&repository("deploy/prometheus/rules.yml"));
    assert!(of_kind(&objects, "PrometheusRule")["spec"] == rules);
    for path in files_in("dashboards/json") {
        let key = format!("tenured-{}", path.file_name().unwrap().display());
        let map = objects.iter().find(|object| object["data"][&key].is_string()).expect(&key);
        let dashboard: Value = serde_json::from_str(map["data"][&key].as_str().unwrap()).unwrap();
        assert!(dashboard == parse(&path), "{key}");
        assert_eq!(map["metadata"]["labels"]["grafana_dashboard"], "1");
    }
    let selector = of_kind(&objects, "PodMonitor")["spec"]["selector"]["matchLabels"].as_object();
    for (label, value) in selector.unwrap() {
        assert_eq!(&pod(&objects)["metadata"]["labels"][label], value);
    }
}

#[test]
fn default_chart_needs_no_crd_and_runs_the_pod_of_the_plain_manifests_with_the_lean_preset() {
    let chart = render(&need!(tool("helm")), &repository(CHART), "").unwrap();
    let kinds = Vec::from_iter(chart.iter().map(|object| &object["kind"]));
    assert_eq!(kinds, ["PriorityClass", "DaemonSet"]);

    let mut spec = pod(&chart)["spec"].clone();
    let container = spec["containers"][0].as_object_mut().unwrap();
    assert_eq!(container.remove("imagePullPolicy").unwrap(), "IfNotPresent");
    let preset = container["env"].as_array_mut().unwrap().remove(0);
    assert_eq!([&preset["name"], &preset["value"]], ["TENURED_METRICS_PRESET", "lean"]);
    assert_eq!(spec, pod(&need!(manifests::built()))["spec"]);
}

#[test]
fn the_rules_two_settings_are_values() {
    let values = r#"--set-json=rules={"enabled":true,"docsUrl":"https://wiki.test/gc/","harmfulPauseSeconds":0.05}"#;
    let chart = render(&need!(tool("helm")), &repository(CHART), values).unwrap();
    let settings = &of_kind(&chart, "PrometheusRule")["spec"]["groups"][0]["rules"];
    assert_eq!(settings[0]["labels"]["url"], "https://wiki.test/gc");
    assert_eq!(settings[1]["expr"], "vector(0.05)");
}

#[test]
fn mistaken_values_are_refused_by_name() {
    let helm = need!(tool("helm"));
    for (values, named) in [
        ("--set=podmonitor.enabled=true", "podmonitor"),
        ("--set=preset=small", "preset"),
        ("--set=area.enabled=false,area.publisherNamespaces={shop}", "needs area.enabled"),
    ] {
        let complaint = render(&helm, &repository(CHART), values).unwrap_err();
        assert!(complaint.contains(named), "{values}: {complaint}");
    }
}

/// The daemon ignores a variable that it does not know, so a misspelt one would go unnoticed.
#[test]
fn daemon_knows_each_variable_that_the_chart_sets() {
    let chart = render(&need!(tool("helm")), &repository(CHART), "").unwrap();
    let settings = |config: Config| serde_json::to_value(config).unwrap();
    for variable in some_items(&pod(&chart)["spec"]["containers"][0]["env"]) {
        let value = variable["value"].as_str().map(str::to_owned);
        let config = Config::load(None, |name| value.clone().filter(|_| variable["name"] == name));
        assert!(settings(config.unwrap()) != settings(Config::default()), "{variable}");
    }
}
