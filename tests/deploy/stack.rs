//! Prometheus and Alertmanager on the shipped configuration, with a minute lasting a second.

use std::fs;
use std::net::TcpListener;
use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::Arc;

use axum::routing::post;
use axum::{Json, Router};
use parking_lot::Mutex;
use regex_lite::Regex;
use serde_json::{Value, json};
use tempfile::TempDir;
use tenured_testkit::{Child, Prometheus, tool};
use tokio::sync::oneshot;

use crate::sped_up::sped_up;
use crate::{items, read};

pub struct Stack {
    pub prometheus: Prometheus,
    pub webhook: Webhook,
    _alertmanager: Child,
    _dir: TempDir,
}

impl Stack {
    /// Scrapes the daemon at `target`, keeping only the applications that match a pattern.
    pub fn start(target: &str, applications: &str) -> Option<Self> {
        let (prometheus, alertmanager) = (tool("prometheus")?, tool("prometheus-alertmanager")?);
        let dir = TempDir::new().unwrap();
        let webhook = Webhook::start();
        let mut alertmanager = start_alertmanager(&alertmanager, dir.path(), &webhook.url);

        let rules = dir.path().join("rules.yml");
        fs::write(&rules, sped_up(&read("deploy/prometheus/rules.yml"))).unwrap();
        let config = read("deploy/prometheus/prometheus.yml")
            .replace("alertmanager:9093", &format!("127.0.0.1:{}", alertmanager.wait_for_port()))
            .replace("tenured:10074", target);
        let mut config: Value = serde_norway::from_str(&config).unwrap();
        config["global"]["scrape_interval"] = json!("500ms");
        config["rule_files"] = json!([rules]);
        config["scrape_configs"][0]["metric_relabel_configs"] = json!([
            {"action": "keep", "source_labels": ["application"], "regex": format!("|{applications}")}
        ]);
        let prometheus = Prometheus::start(&prometheus, &config.to_string());
        Some(Self { prometheus, webhook, _alertmanager: alertmanager, _dir: dir })
    }
}

fn start_alertmanager(program: &Path, dir: &Path, webhook: &str) -> Child {
    let example = Regex::new("# webhook_configs: .*").unwrap();
    let config = sped_up(&read("deploy/alertmanager/alertmanager.yml"));
    let config = example.replace_all(&config, format!("webhook_configs: [{{url: '{webhook}'}}]"));
    fs::write(dir.join("alertmanager.yml"), &*config).unwrap();
    let mut command = Command::new(program);
    command.args(["--config.file=alertmanager.yml", "--storage.path=data"]);
    command.args(["--web.listen-address=127.0.0.1:0", "--cluster.listen-address="]);
    Child::spawn(command.current_dir(dir).stderr(Stdio::null()))
}

pub struct Webhook {
    url: String,
    notifications: Arc<Mutex<Vec<Value>>>,
    _stop_when_dropped: oneshot::Sender<()>,
}

impl Webhook {
    fn start() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        listener.set_nonblocking(true).unwrap();
        let url = format!("http://{}/", listener.local_addr().unwrap());
        let notifications = Arc::new(Mutex::new(Vec::new()));
        let received = Arc::clone(&notifications);
        let receive = async move |Json(body): Json<Value>| received.lock().push(body);
        let (stop, stopped) = oneshot::channel();
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
        std::thread::spawn(move || {
            runtime.block_on(async {
                let listener = tokio::net::TcpListener::from_std(listener).unwrap();
                let server = axum::serve(listener, Router::new().route("/", post(receive)));
                server.with_graceful_shutdown(async { stopped.await.unwrap_or(()) }).await.unwrap();
            });
        });
        Self { url, notifications, _stop_when_dropped: stop }
    }

    /// The alerts about an application that have come so far, each with its receiver's name.
    pub fn alerts(&self, application: &str) -> Vec<(Value, Value)> {
        let notifications = self.notifications.lock();
        let about = notifications
            .iter()
            .filter(|notification| notification["groupLabels"]["application"] == application);
        about
            .flat_map(|notification| {
                items(&notification["alerts"])
                    .map(|alert| (notification["receiver"].clone(), alert.clone()))
            })
            .collect()
    }
}
