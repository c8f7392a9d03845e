//! Compose and Kubernetes, as far as their own tools can check them without a server.

use std::process::Command;

use serde_json::Value;
use tenured_testkit::{need, succeed, tool};

use crate::{items, objects, parse, read, repository, some_items};

/// The plain manifests, as kustomize builds them.
pub fn built() -> Option<Vec<Value>> {
    let mut kustomize = Command::new(tool("kustomize")?);
    Some(objects(&succeed(kustomize.arg("build").arg(repository("deploy/kubernetes")))))
}

#[track_caller]
pub fn of_kind<'a>(objects: &'a [Value], kind: &str) -> &'a Value {
    objects.iter().find(|object| object["kind"] == kind).expect(kind)
}

/// Two fields that are both missing must not pass for equal.
#[track_caller]
fn assert_same(one: &Value, other: &Value) {
    assert!(!one.is_null() && one == other, "{one} and {other}");
}

#[test]
fn kustomize_builds_a_daemon_set_that_is_monitored_with_the_shipped_rules() {
    let built = need!(built());
    let spec = |kind| &of_kind(&built, kind)["spec"];

    let rules = parse(&repository("deploy/prometheus/rules.yml"));
    assert!(*spec("PrometheusRule") == rules, "run deploy/kubernetes/wrap-rules.sh");
    let (pod, monitor) = (&spec("DaemonSet")["template"], spec("PodMonitor"));
    let container = &pod["spec"]["containers"][0];
    assert_same(&monitor["selector"]["matchLabels"], &pod["metadata"]["labels"]);
    assert_same(&monitor["podMetricsEndpoints"][0]["port"], &container["ports"][0]["name"]);
    assert_eq!(container["image"], concat!("tenured:", env!("CARGO_PKG_VERSION")));

    let publisher = objects(&read("deploy/kubernetes/publisher.example.yaml"));
    let area = of_kind(&publisher, "PersistentVolume");
    assert_same(&area["spec"]["hostPath"], &pod["spec"]["volumes"][0]["hostPath"]);
}

#[test]
fn compose_accepts_the_stack_and_each_file_that_it_mounts_exists() {
    let mut compose = Command::new(need!(tool("docker-compose")));
    compose.args(["--profile=demo", "--file"]).arg(repository("deploy/compose.yaml"));
    let stack: Value =
        serde_json::from_str(&succeed(compose.args(["config", "--format=json"]))).unwrap();

    let services = stack["services"].as_object().unwrap();
    let all =
        |key| Value::from_iter(services.values().flat_map(|service| items(&service[key])).cloned());
    for mount in some_items(&all("volumes")) {
        let source = mount["source"].as_str().unwrap();
        let is_ours = mount["type"] == "bind" && source != "/dev/shm/tenured";
        assert!(!is_ours || repository(source).exists(), "{source} is missing");
    }
    for port in some_items(&all("ports")) {
        assert_eq!(port["host_ip"], "127.0.0.1");
    }
    let prometheus = read("deploy/prometheus/prometheus.yml");
    for name in ["tenured", "alertmanager"] {
        let address = format!("{name}:{}", services[name]["ports"][0]["target"]);
        assert!(prometheus.contains(&address), "Prometheus does not know {address}");
    }
}
