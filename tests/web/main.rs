//! The server, the API, the status page and `top`, each through a real client.

mod aim;
mod api;
mod browser;
mod collectors;
mod incident;
mod legibility;
mod navigation;
mod page;
mod pki;
mod report;
mod runtimes;
mod server;
mod terminal;
mod tls;
mod top;

use std::process::{Command, Output};

use tenured_testkit::{DaemonBuilder, daemon};

/// A daemon that sees only what the test publishes to its area.
fn secluded() -> DaemonBuilder {
    daemon!().env("TENURED_JVM_ENABLED", "false")
}

fn tenured() -> Command {
    Command::new(env!("CARGO_BIN_EXE_tenured"))
}

/// Both of its streams.
fn said(output: &Output) -> String {
    String::from_utf8_lossy(&[&output.stdout[..], &output.stderr].concat()).into_owned()
}

#[track_caller]
fn assert_has(text: &str, expected: &str) {
    assert!(text.contains(expected), "{expected:?} is not in:\n{text}");
}
