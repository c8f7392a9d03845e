//! Finds the programs that tests need, and says so loudly when one is missing.

use std::env;
use std::io::{self, Write};
use std::path::PathBuf;
use std::process::Command;

use rustix::fs::Mode;

/// Unwraps an `Option` from [`tool`] or `Jdk::find`, or ends the test as skipped.
#[macro_export]
macro_rules! need {
    ($found:expr) => {
        match $found {
            Some(found) => found,
            None => return,
        }
    };
}

/// Where `cargo xtask check` installs what the system's packages lack.
pub fn tools_dir() -> PathBuf {
    env::var_os("TENURED_TOOLS_DIR")
        .map_or_else(|| env::home_dir().unwrap_or_default().join(".cache/tenured"), PathBuf::from)
}

/// Looks for a program on `PATH`, then among the tools that the project installs.
pub fn tool(name: &str) -> Option<PathBuf> {
    let path = env::var_os("PATH").unwrap_or_default();
    let ours = ["tools/bin", "venv/bin"].map(|dir| tools_dir().join(dir));
    let mut candidates = env::split_paths(&path).chain(ours).map(|dir| dir.join(name));
    candidates.find(|candidate| candidate.is_file()).or_else(|| missing(name))
}

/// For `need!`: that this test may change user and make namespaces.
pub fn root() -> Option<()> {
    // Other users must be able to read the files that the test goes on to make.
    rustix::process::umask(Mode::WGRP | Mode::WOTH);
    tool("setpriv")?;
    let mut probe = Command::new(tool("unshare")?);
    let output = probe.args(["--pid", "--fork", "--mount-proc", "true"]).output().unwrap();
    let is_root = output.status.success() && rustix::process::geteuid().is_root();
    is_root.then_some(()).or_else(|| missing("root"))
}

/// For `need!`: the folder of other people's files that `variable` names. Those files are not in
/// the repository, so even CI may do without them.
pub fn corpus(variable: &str) -> Option<PathBuf> {
    let folder = env::var_os(variable).filter(|folder| !folder.is_empty());
    folder.map(PathBuf::from).or_else(|| skip(&format!("{variable} names no folder")))
}

/// Reports that the running test is skipped for want of `what`. Under `CI=true` it fails instead.
pub fn missing<T>(what: &str) -> Option<T> {
    assert!(env::var("CI").as_deref() != Ok("true"), "{what} is missing, and CI=true");
    skip(&format!("{what} is missing"))
}

fn skip<T>(why: &str) -> Option<T> {
    let thread = std::thread::current();
    // Not `eprintln!`, which the harness swallows for a test that passes.
    let _ = writeln!(io::stderr(), "SKIPPED {}: {why}", thread.name().unwrap_or("a test"));
    None
}
