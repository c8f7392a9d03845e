//! A real Prometheus on a free loopback port.

use std::fs::{self, File};
use std::path::Path;
use std::process::Command;

use procfs::net::TcpState;
use procfs::process::{FDTarget, Process};
use serde_json::Value;
use tempfile::TempDir;

use crate::{Child, get, wait_until};

/// A running server.
pub struct Prometheus {
    /// Such as `http://127.0.0.1:40123`.
    pub url: String,
    _process: Child,
    _dir: TempDir,
}

impl Prometheus {
    /// Starts `program` with this `prometheus.yml`, and waits until it is ready.
    pub fn start(program: &Path, config: &str) -> Self {
        Self::start_with(program, config, &[])
    }

    /// The same, with more flags. The program is the tool `prometheus`, or `prometheus3`.
    pub fn start_with(program: &Path, config: &str, flags: &[&str]) -> Self {
        let dir = TempDir::new().unwrap();
        fs::write(dir.path().join("prometheus.yml"), config).unwrap();
        let mut command = Command::new(program);
        command.current_dir(&dir).stderr(File::create(dir.path().join("log")).unwrap());
        command.args(["--config.file=prometheus.yml", "--storage.tsdb.path=data"]).args(flags);
        let mut process = Child::spawn(command.arg("--web.listen-address=127.0.0.1:0"));
        let url = format!("http://127.0.0.1:{}", process.wait_for_port());
        let ready = format!("{url}/-/ready");
        wait_until("Prometheus is ready", || get(&ready).filter(|(status, _)| *status == 200));
        Self { url, _process: process, _dir: dir }
    }

    /// The `result` array of an instant query. Panics if the query is refused.
    pub fn query(&self, expression: &str) -> Vec<Value> {
        let request = ureq::post(format!("{}/api/v1/query", self.url)).config().proxy(None);
        let request = request.http_status_as_error(false).build();
        let body = request.send_form([("query", expression)]).unwrap().body_mut().read_to_string();
        let answer: Value = serde_json::from_str(&body.unwrap()).unwrap();
        assert_eq!(answer["status"], "success", "{expression}: {answer}");
        answer["data"]["result"].as_array().cloned().unwrap_or_default()
    }
}

impl Child {
    /// Waits until it listens on a TCP port, so that a server can be given port 0 and no other
    /// process can take the port in between.
    pub fn wait_for_port(&mut self) -> u16 {
        wait_until("the server listens", || {
            assert!(self.try_wait().unwrap().is_none(), "the server exited");
            listening_port(self.id())
        })
    }
}

/// Like [`Child::wait_for_port`], for a process that is not the test's own child.
pub fn port_of(pid: u32) -> u16 {
    wait_until("the server listens", || listening_port(pid))
}

fn listening_port(pid: u32) -> Option<u16> {
    let open_in =
        |process: &Process| Some(Vec::from_iter(process.fd().ok()?.flatten().map(|fd| fd.target)));
    let process = Process::new(pid as i32).ok()?;
    // Until its `exec` has finished, it holds the test's own listeners too.
    let (its, inherited) = (open_in(&process)?, open_in(&Process::myself().ok()?)?);
    let listener = process.tcp().ok()?.into_iter().find(|socket| {
        let is_it = |target: &FDTarget| matches!(target, FDTarget::Socket(n) if *n == socket.inode);
        socket.state == TcpState::Listen && its.iter().any(is_it) && !inherited.iter().any(is_it)
    })?;
    Some(listener.local_address.port())
}
