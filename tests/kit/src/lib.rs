//! Starts real daemons, JVMs and servers for tenured's tests and benchmarks.
//!
//! Everything listens on loopback, and is ended when its handle is dropped.

mod child;
mod daemon;
mod jvm;
mod node;
mod program;
mod prometheus;
mod sandbox;
mod scrape;
mod toolchains;
mod tools;
mod trouble;

use std::thread;
use std::time::{Duration, Instant};

pub use child::{Child, cpu_seconds, stop, succeed};
pub use daemon::{Daemon, DaemonBuilder};
pub use jvm::{Jdk, Jvm};
pub use node::{ContainerLog, Node};
pub use program::Program;
pub use prometheus::{Prometheus, port_of};
pub use sandbox::{JVMS_ONLY, Sandbox};
pub use scrape::{Sample, Scrape};
pub use toolchains::{dotnet, dotnet_puppet, go_puppet, installed};
pub use tools::{corpus, missing, root, tool, tools_dir};
pub use trouble::{Cgroup, Frozen, Hog};

/// Long enough for a badly overloaded machine. Only a failing test waits it out.
const DEADLINE: Duration = Duration::from_secs(120);

/// Tries `condition` until it gives a value.
#[track_caller]
pub fn wait_until<T>(what: &str, condition: impl FnMut() -> Option<T>) -> T {
    try_until(condition).unwrap_or_else(|| panic!("gave up waiting until {what}"))
}

fn try_until<T>(mut condition: impl FnMut() -> Option<T>) -> Option<T> {
    let began = Instant::now();
    while began.elapsed() < DEADLINE {
        if let Some(value) = condition() {
            return Some(value);
        }
        let backoff = began.elapsed() / 8;
        thread::sleep(backoff.clamp(Duration::from_millis(10), Duration::from_millis(500)));
    }
    None
}

/// The status and body of a response, or `None` when nothing answers.
pub fn get(url: &str) -> Option<(u16, String)> {
    let request = ureq::get(url).config().proxy(None).http_status_as_error(false);
    let mut response = request.timeout_global(Some(DEADLINE)).build().call().ok()?;
    let body = response.body_mut().with_config().limit(u64::MAX).read_to_string().ok()?;
    Some((response.status().as_u16(), body))
}

/// The middle value, or halfway between the two in the middle. There must be at least one.
pub fn median(values: impl IntoIterator<Item = f64>) -> f64 {
    let mut sorted = Vec::from_iter(values);
    sorted.sort_by(f64::total_cmp);
    sorted[(sorted.len() - 1) / 2].midpoint(sorted[sorted.len() / 2])
}

/// Asserts that `actual` is within `tolerance` of `expected`, as a share of `expected`.
#[track_caller]
pub fn assert_close(what: &str, actual: f64, expected: f64, tolerance: f64) {
    let error = (actual - expected).abs();
    assert!(
        error <= tolerance * expected.abs(),
        "{what}: {actual} is {:.3}% from the expected {expected}",
        100.0 * error / expected.abs()
    );
}

/// Asserts that a generated file, named from the repository's root, holds `expected`. Under
/// `cargo xtask bless` it is written instead.
#[track_caller]
pub fn assert_golden(path: &str, expected: &str) {
    let file = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").join(path);
    if std::env::var_os("TENURED_BLESS").is_some() {
        return std::fs::write(file, expected).unwrap();
    }
    let found = std::fs::read_to_string(file).unwrap_or_default();
    let difference = found.lines().zip(expected.lines()).find(|(found, new)| found != new);
    assert!(found == expected, "{path} is stale; run `cargo xtask bless`. {difference:#?}");
}
