//! Runs steps, and keeps account of those that failed or could not be run.

use std::env;
use std::path::PathBuf;
use std::process::Command;

use anyhow::ensure;

/// Where tools that the system's packages lack are installed. The tests look there too.
pub fn tools_dir() -> PathBuf {
    env::var_os("TENURED_TOOLS_DIR")
        .map_or_else(|| env::home_dir().unwrap_or_default().join(".cache/tenured"), PathBuf::from)
}

fn search_path() -> Vec<PathBuf> {
    let ours = ["tools/bin", "venv/bin"].map(|dir| tools_dir().join(dir));
    ours.into_iter().chain(env::split_paths(&env::var_os("PATH").unwrap_or_default())).collect()
}

pub fn has(program: &str) -> bool {
    search_path().iter().any(|dir| dir.join(program).is_file())
}

/// A command line for `sh`, which also finds the tools that we installed.
pub fn sh(line: &str) -> Command {
    let mut command = Command::new("sh");
    command.args(["-c", line]).env("TOOLS", tools_dir());
    command.env("PATH", env::join_paths(search_path()).unwrap_or_default());
    // `cargo run` describes this package in the environment. A build script that watches those
    // variables would otherwise be run again each time one goes from xtask to plain cargo.
    for (name, _) in env::vars_os() {
        if ["CARGO_PKG_", "CARGO_MANIFEST_"]
            .iter()
            .any(|prefix| name.to_string_lossy().starts_with(prefix))
        {
            command.env_remove(name);
        }
    }
    command
}

pub fn succeeds(line: &str) -> bool {
    sh(line).output().is_ok_and(|output| output.status.success())
}

#[derive(Default)]
#[must_use]
pub struct Steps {
    failed: Vec<String>,
    skipped: Vec<String>,
}

impl Steps {
    /// Runs `line`, or skips it if `program` is missing.
    pub fn run(&mut self, program: &str, line: &str) {
        if !has(program) {
            return self.skip(format!("{line} (no {program})"));
        }
        eprintln!("$ {line}");
        if !sh(line).status().is_ok_and(|status| status.success()) {
            self.failed.push(line.to_owned());
        }
    }

    pub fn skip(&mut self, what: String) {
        self.skipped.push(what);
    }

    /// For steps that are only tried: what needs their result says so itself.
    pub fn forgive(mut self) -> Self {
        self.skipped.append(&mut self.failed);
        self
    }

    pub fn and(mut self, mut others: Self) -> Self {
        self.failed.append(&mut others.failed);
        self.skipped.append(&mut others.skipped);
        self
    }

    pub fn finish(self) -> anyhow::Result<()> {
        self.skipped.iter().for_each(|what| eprintln!("SKIPPED: {what}"));
        self.failed.iter().for_each(|what| eprintln!("FAILED: {what}"));
        ensure!(self.failed.is_empty(), "{} of the steps failed", self.failed.len());
        let is_ci = env::var("CI").as_deref() == Ok("true");
        ensure!(self.skipped.is_empty() || !is_ci, "nothing may be skipped under CI=true");
        Ok(())
    }
}
