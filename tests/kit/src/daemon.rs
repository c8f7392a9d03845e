//! The real daemon, on a free loopback port and with an area of its own.

use std::ffi::OsStr;
use std::fmt::Display;
use std::fs::{self, File};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value;
use tempfile::TempDir;

use crate::{Child, JVMS_ONLY, Scrape, get, succeed, try_until, wait_until};

/// A [`DaemonBuilder`] for the binary that Cargo built for this test.
#[macro_export]
macro_rules! daemon {
    () => {
        $crate::DaemonBuilder::new(std::process::Command::new(env!("CARGO_BIN_EXE_tenured")))
    };
}

/// A daemon that exports runtimes at once and looks for them often, unless told otherwise.
pub struct DaemonBuilder {
    command: Command,
    dir: TempDir,
    area: PathBuf,
}

impl DaemonBuilder {
    /// `command` ends in the daemon's path, and may start with a wrapper that execs it.
    pub fn new(mut command: Command) -> Self {
        let dir = TempDir::new().unwrap();
        fs::set_permissions(&dir, fs::Permissions::from_mode(0o777)).unwrap();
        command.envs(JVMS_ONLY).env("TENURED_COLLECTOR_MIN_AGE", "0s");
        command.env("TENURED_COLLECTOR_SCAN_INTERVAL", "300ms");
        command.env("TENURED_WEB_LISTEN_ADDRESS", "127.0.0.1:0");
        Self { command, area: dir.path().join("area"), dir }
    }

    /// Goes back to the daemon's own minimum age and scan interval.
    pub fn with_default_timing(mut self) -> Self {
        self.command.env_remove("TENURED_COLLECTOR_MIN_AGE");
        self.command.env_remove("TENURED_COLLECTOR_SCAN_INTERVAL");
        self
    }

    /// Gives it a configuration file with this content.
    pub fn config(mut self, toml: &str) -> Self {
        let path = self.dir.path().join("tenured.toml");
        fs::write(&path, toml).unwrap();
        self.command.env("TENURED_CONFIG_FILE", path);
        self
    }

    /// Uses an area that outlives this daemon.
    pub fn area(self, dir: &Path) -> Self {
        Self { area: dir.to_owned(), ..self }
    }

    /// Adds an argument.
    pub fn arg(mut self, argument: impl AsRef<OsStr>) -> Self {
        self.command.arg(argument);
        self
    }

    /// Sets a variable.
    pub fn env(mut self, name: &str, value: impl AsRef<OsStr>) -> Self {
        self.command.env(name, value);
        self
    }

    /// Returns once it listens, for a daemon that a plain request cannot reach.
    pub fn spawn(mut self) -> Daemon {
        let log = File::create(self.dir.path().join("log")).unwrap();
        self.command.env("TENURED_AREA_DIR", &self.area).env("TENURED_LOG_FORMAT", "json");
        let process = Child::spawn(self.command.stderr(log));
        let mut daemon = Daemon { process, url: String::new(), area: self.area, dir: self.dir };
        daemon.url = wait_until("the daemon listens", || {
            assert!(daemon.process.try_wait().unwrap().is_none(), "it exited: {}", daemon.log());
            daemon.log().lines().find_map(|line| {
                let line: Value = serde_json::from_str(line).ok()?;
                Some(line["url"].as_str()?.to_owned())
            })
        });
        daemon
    }

    /// Returns once it has read the runtimes that were there before it.
    pub fn start(self) -> Daemon {
        let daemon = self.spawn();
        let ready = format!("{}/-/ready", daemon.url);
        wait_until("the daemon is ready", || get(&ready).filter(|(status, _)| *status == 200));
        daemon
    }
}

/// A running daemon. It sees every JVM on the machine, so look only at your own.
pub struct Daemon {
    /// The process.
    pub process: Child,
    /// Such as `http://127.0.0.1:40123`.
    pub url: String,
    /// The directory of its area.
    pub area: PathBuf,
    dir: TempDir,
}

impl Daemon {
    /// Such as `127.0.0.1:40123`.
    pub fn address(&self) -> &str {
        self.url.split_once("://").unwrap().1
    }

    /// Its log so far, as JSON lines.
    pub fn log(&self) -> String {
        fs::read_to_string(self.dir.path().join("log")).unwrap()
    }

    /// The body of a route that must answer with 200.
    #[track_caller]
    pub fn get(&self, path: &str) -> String {
        match get(&format!("{}{path}", self.url)) {
            Some((200, body)) => body,
            other => panic!("{path} gave {other:?}\n{}", self.log()),
        }
    }

    /// The same, for a route that answers with JSON.
    #[track_caller]
    pub fn json(&self, path: &str) -> Value {
        serde_json::from_str(&self.get(path)).unwrap()
    }

    /// What the API lists of all runtimes.
    #[track_caller]
    pub fn listing(&self) -> Value {
        self.json("/api/v1/runtimes")
    }

    /// What the API tells of one runtime.
    #[track_caller]
    pub fn detail(&self, pid: impl Display) -> Value {
        self.json(&format!("/api/v1/runtimes/{pid}"))
    }

    /// Asserts that `promtool` finds nothing wrong with `/metrics`.
    #[track_caller]
    pub fn assert_passes(&self, promtool: &Path) {
        let page = self.dir.path().join("metrics");
        fs::write(&page, self.get("/metrics")).unwrap();
        succeed(Command::new(promtool).args(["check", "metrics"]).stdin(File::open(page).unwrap()));
    }

    /// All of `/metrics`.
    pub fn scrape(&self) -> Scrape {
        Scrape::parse(&self.get("/metrics"))
    }

    /// The series that have this label value.
    pub fn scrape_with(&self, label: &str, value: impl Display) -> Scrape {
        let value = value.to_string();
        let page = self.get("/metrics");
        // Parsing is the slow part, and most lines are about other tests' runtimes.
        let hint = value.split(['"', '\\', '\n']).next().unwrap_or_default();
        let lines: Vec<_> = page.split('\n').filter(|line| line.contains(hint)).collect();
        Scrape::parse(&lines.join("\n")).with(label, &value)
    }

    /// Scrapes until the series of the runtime `pid` meet `condition`, and returns them.
    #[track_caller]
    pub fn wait_for(
        &self,
        pid: impl Display,
        what: &str,
        condition: impl Fn(&Scrape) -> bool,
    ) -> Scrape {
        self.wait_with("pid", pid, what, condition)
    }

    /// Like [`Self::wait_for`], for the series that have any label value.
    #[track_caller]
    pub fn wait_with(
        &self,
        label: &str,
        value: impl Display,
        what: &str,
        condition: impl Fn(&Scrape) -> bool,
    ) -> Scrape {
        try_until(|| Some(self.scrape_with(label, &value)).filter(&condition)).unwrap_or_else(
            || {
                let last = self.scrape_with(label, &value);
                let (log, quoted) = (self.log(), format!(r#""{value}""#));
                let is_relevant =
                    |line: &&str| line.contains(&quoted) || !line.contains(r#""pid""#);
                let log: String = log.split_inclusive('\n').filter(is_relevant).collect();
                panic!("gave up waiting until {what}; {label} {value} has:\n{last}\n{log}")
            },
        )
    }

    /// Waits until the runtime `pid` is exported.
    #[track_caller]
    pub fn watches(&self, pid: impl Display) -> Scrape {
        self.wait_for(pid, "it is exported", |scrape| scrape.value("runtime_info").is_some())
    }
}
