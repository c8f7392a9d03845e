//! The chart and the plain manifests on a real API server, on loopback. It has no kubelet and no
//! controllers, so it validates, admits and authorizes, but runs no pod.

use std::fs::{self, File};
use std::net::TcpListener;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::{Value, json};
use tempfile::TempDir;
use tenured_testkit::{Child, installed, need, succeed, tool, wait_until};

use crate::chart::{CHART, EVERYTHING};
use crate::repository;

const ENFORCE: &str = "pod-security.kubernetes.io/enforce";

struct Cluster {
    _servers: [Child; 2],
    kubectl: PathBuf,
    dir: TempDir,
}

impl Cluster {
    fn start() -> Option<Self> {
        let find = |name| installed(&format!("kubernetes/bin/{name}"));
        let (etcd, server, kubectl) = (find("etcd")?, find("kube-apiserver")?, find("kubectl")?);
        let dir = TempDir::new().unwrap();
        succeed(Command::new(tool("openssl")?).args(["genrsa", "-out", "key"]).current_dir(&dir));
        let token = format!("{:x}", fastrand::u128(..));
        fs::write(dir.path().join("tokens"), format!("{token},admin,1,system:masters")).unwrap();

        // Neither server can be told to pick a port itself.
        let listeners = [(); 3].map(|()| TcpListener::bind("127.0.0.1:0").unwrap());
        let [clients, peers, api] = listeners.map(|listener| listener.local_addr().unwrap().port());
        let spawn = |program: PathBuf, arguments: String| {
            let log = File::create(dir.path().join(program.file_name().unwrap())).unwrap();
            let mut command = Command::new(program);
            Child::spawn(command.args(arguments.split(' ')).current_dir(&dir).stderr(log))
        };
        let store = format!("http://127.0.0.1:{clients}");
        let etcd_arguments = format!(
            "--unsafe-no-fsync --listen-client-urls={store} --advertise-client-urls={store} \
             --listen-peer-urls=http://127.0.0.1:{peers}"
        );
        let server_arguments = format!(
            "--etcd-servers={store} --bind-address=127.0.0.1 --advertise-address=127.0.0.1 \
             --secure-port={api} --endpoint-reconciler-type=none --cert-dir=. \
             --token-auth-file=tokens --authorization-mode=RBAC \
             --disable-admission-plugins=ServiceAccount --service-account-issuer=tenured \
             --service-account-key-file=key --service-account-signing-key-file=key"
        );
        let servers = [spawn(etcd, etcd_arguments), spawn(server, server_arguments)];

        let server = json!({"server": format!("https://127.0.0.1:{api}"), "certificate-authority": "apiserver.crt"});
        let config = json!({
            "clusters": [{"name": "test", "cluster": server}],
            "users": [{"name": "admin", "user": {"token": token}}],
            "contexts": [{"name": "test", "context": {"cluster": "test", "user": "admin"}}],
            "current-context": "test",
        });
        fs::write(dir.path().join("kubeconfig"), config.to_string()).unwrap();
        let cluster = Self { _servers: servers, kubectl, dir };
        wait_until("the API server is ready", || cluster.kubectl("get --raw=/readyz").ok());
        Some(cluster)
    }

    /// A client that knows of no other cluster or proxy, run from the repository's root.
    fn client(&self, program: &Path) -> Command {
        let mut command = Command::new(program);
        command.env_clear().env("HOME", self.dir.path()).current_dir(repository(""));
        command.env("KUBECONFIG", self.dir.path().join("kubeconfig"));
        command
    }

    fn kubectl(&self, arguments: &str) -> Result<String, String> {
        let output = self.client(&self.kubectl).args(arguments.split(' ')).output().unwrap();
        let printed = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
        if output.status.success() { Ok(printed) } else { Err(printed) }
    }

    fn create(&self, object: &Value) -> Result<String, String> {
        let path = self.dir.path().join("object.json");
        fs::write(&path, object.to_string()).unwrap();
        self.kubectl(&format!("create --filename={}", path.display()))
    }

    fn add_namespace(&self, name: &str, pod_security: &str) {
        let metadata = json!({"name": name, "labels": {ENFORCE: pod_security}});
        self.create(&json!({"apiVersion": "v1", "kind": "Namespace", "metadata": metadata}))
            .unwrap();
    }

    /// Stands in for one of the Prometheus operator's CRDs, and takes any fields.
    fn add_operator_kind(&self, kind: &str) {
        let (group, plural) = ("monitoring.coreos.com", format!("{}s", kind.to_lowercase()));
        let schema = json!({"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": true}});
        let definition = json!({
            "apiVersion": "apiextensions.k8s.io/v1",
            "kind": "CustomResourceDefinition",
            "metadata": {"name": format!("{plural}.{group}")},
            "spec": {
                "group": group,
                "scope": "Namespaced",
                "names": {"kind": kind, "plural": plural},
                "versions": [{"name": "v1", "served": true, "storage": true, "schema": schema}],
            },
        });
        self.create(&definition).unwrap();
        wait_until("the kind is served", || self.kubectl(&format!("get {plural}")).ok());
    }

    /// Creates the pod that the DaemonSet's controller would, and returns its priority.
    fn admit_daemon(&self, namespace: &str) -> Result<String, String> {
        let get = format!("get daemonset --namespace={namespace} --output=json");
        let sets: Value = serde_json::from_str(&self.kubectl(&get)?).unwrap();
        let metadata = json!({"name": "daemon", "namespace": namespace});
        let spec = &sets["items"][0]["spec"]["template"]["spec"];
        self.create(
            &json!({"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": spec}),
        )?;
        self.kubectl(&format!("get pod daemon -n {namespace} -o jsonpath={{.spec.priority}}"))
    }

    fn prometheus_may_list_pods(&self, namespace: &str) -> bool {
        let account = "system:serviceaccount:monitoring:prometheus-k8s";
        self.kubectl(&format!("auth can-i list pods -n {namespace} --as={account}")).is_ok()
    }
}

/// One test, because the server is slow to start.
#[test]
#[ignore = "slow: cargo xtask check-packages"]
fn api_server_accepts_the_chart_and_the_manifests() {
    let (helm, cluster) = (need!(tool("helm")), need!(Cluster::start()));
    let install = ["upgrade", "--install", "--namespace=gc", "gc", CHART];

    // With no CRDs.
    cluster.kubectl("apply --kustomize=deploy/kubernetes/daemon").unwrap();
    assert_eq!(cluster.admit_daemon("tenured").unwrap(), "1000000");
    cluster.add_namespace("gc", "baseline");
    succeed(cluster.client(&helm).args(install));
    assert!(cluster.admit_daemon("gc").unwrap_err().contains("violates PodSecurity"));
    cluster.kubectl(&format!("label --overwrite namespace gc {ENFORCE}=privileged")).unwrap();
    assert_eq!(cluster.admit_daemon("gc").unwrap(), "1000000");
    assert!(!cluster.prometheus_may_list_pods("gc"));

    cluster.add_operator_kind("PodMonitor");
    cluster.add_operator_kind("PrometheusRule");
    cluster.add_namespace("billing", "baseline");
    cluster.kubectl("apply --kustomize=deploy/kubernetes").unwrap();
    succeed(cluster.client(&helm).args(install).arg(EVERYTHING));
    // Helm lets an unknown field pass, and kubectl does not.
    let manifest = cluster.dir.path().join("manifest.yaml");
    fs::write(
        &manifest,
        succeed(cluster.client(&helm).args(["get", "manifest", "-n", "gc", "gc"])),
    )
    .unwrap();
    let strictly = "apply --server-side --force-conflicts --dry-run=server --validate=strict";
    cluster.kubectl(&format!("{strictly} --filename={}", manifest.display())).unwrap();
    for namespace in ["tenured", "gc"] {
        cluster.kubectl(&format!("get podmonitor,prometheusrule -n {namespace}")).unwrap();
        wait_until("the role holds", || cluster.prometheus_may_list_pods(namespace).then_some(()));
    }
    cluster.kubectl("get persistentvolumeclaim tenured-area -n billing").unwrap();

    cluster.add_namespace("shop", "baseline");
    cluster.kubectl("apply --filename=deploy/kubernetes/publisher.example.yaml").unwrap();
}
