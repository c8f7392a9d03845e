//! What the kernel tells of real processes: why pauses were long, how big they are, how they ended.

mod exits;
mod pauses;
mod process;

use serde_json::Value;
use tenured_testkit::{Daemon, DaemonBuilder, Jvm, daemon, wait_until};

fn quick_daemon() -> DaemonBuilder {
    daemon!().env("TENURED_COLLECTOR_SAMPLE_INTERVAL", "100ms")
}

/// A name that no other test run's application has.
fn unique(name: &str) -> String {
    format!("{name}-{}", std::process::id())
}

/// The items of an array that have this value in this field.
fn having<'a>(items: &'a Value, field: &str, value: &str) -> Vec<&'a Value> {
    items.as_array().unwrap().iter().filter(|item| item[field] == value).collect()
}

fn finding(daemon: &Daemon, jvm: &Jvm, rule: &str) -> Option<Value> {
    having(&daemon.detail(jvm.pid())["diagnosis"], "rule", rule).pop().cloned()
}

fn wait_for_finding(daemon: &Daemon, jvm: &Jvm, rule: &str) -> Value {
    let found = wait_until(&format!("{rule} holds"), || finding(daemon, jvm, rule));
    println!("{found:#}");
    found
}
