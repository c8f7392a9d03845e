//! Publishers in other processes, against the real reader and the real daemon.

mod boots;
mod c;
mod files;
mod identity;
mod lapping;
mod lives;
mod puppet;

use std::process::Command;

use tenured_testkit::{Daemon, DaemonBuilder, Scrape, root, wait_until};

/// Waits until the daemon has exactly these problems with its area.
fn wait_for_problems(daemon: &Daemon, expected: &[&str]) {
    let what = format!("the area's problems are {expected:?}");
    wait_until(&what, || (area_problems(&daemon.scrape()) == expected).then_some(()));
}

fn area_problems(scrape: &Scrape) -> Vec<String> {
    let raised = scrape.named("daemon_problem").filter(|sample| sample.value == 1.0);
    let mut reasons: Vec<_> = raised.map(|sample| sample.labels["reason"].clone()).collect();
    reasons.retain(|reason| reason.starts_with("area_") || reason.starts_with("segment_"));
    reasons.sort();
    reasons
}

/// A daemon that spends no time on the machine's JVMs.
fn daemon() -> DaemonBuilder {
    tenured_testkit::daemon!().env("TENURED_JVM_ENABLED", "false")
}

/// The same, run as `nobody`.
fn unprivileged_daemon() -> Option<DaemonBuilder> {
    root()?;
    let mut command = Command::new("setpriv");
    command.args(["--reuid=65534", "--regid=65534", "--clear-groups"]);
    command.arg(env!("CARGO_BIN_EXE_tenured"));
    Some(DaemonBuilder::new(command).env("TENURED_JVM_ENABLED", "false"))
}

fn files_in(dir: &std::path::Path) -> Vec<std::path::PathBuf> {
    std::fs::read_dir(dir).unwrap().map(|entry| entry.unwrap().path()).collect()
}
