//! Go programs in trouble, and a healthy one beside them.

use serde_json::Value;
use tenured_testkit::{Daemon, Sandbox, go_puppet, need};

use crate::go::PIE;
use crate::rig::{Puppet, TENURED};

fn start(sandbox: &Sandbox, orders: &[&str]) -> Option<Puppet> {
    let mut puppet = Puppet::start(sandbox.command(go_puppet("1.26", PIE)?).env("GOMAXPROCS", "1"));
    orders.iter().for_each(|order| _ = puppet.ask(order));
    Some(puppet)
}

#[track_caller]
fn finding(daemon: &Daemon, puppet: &Puppet, rule: &str) -> Value {
    daemon.wait_for(puppet.pid, &format!("{rule} holds"), |series| {
        series.with("rule", rule).value("finding").is_some()
    });
    let detail = daemon.detail(puppet.pid);
    let mut findings = detail["diagnosis"].as_array().unwrap().iter();
    findings.find(|finding| finding["rule"] == rule).unwrap().clone()
}

#[test]
fn a_spiral_and_a_leak_are_found_and_a_healthy_program_is_not() {
    let sandbox = need!(Sandbox::new());
    let daemon = sandbox.daemon(TENURED).start();
    let squeezed = need!(start(&sandbox, &["keep 40000", "limit 46000", "work 1000"]));
    let leaking = need!(start(&sandbox, &["limit 200000", "percent 25", "work 100 20"]));
    let healthy = need!(start(&sandbox, &["keep 4000", "limit 200000", "work 100"]));

    let spiral = finding(&daemon, &squeezed, "gc_cpu_high");
    assert!(spiral["advice"].as_str().unwrap().contains("`GOMEMLIMIT="), "{spiral}");
    assert_eq!(spiral["evidence"]["limit_bytes"], 46_000.0 * 1024.0);
    assert!(spiral["evidence"]["live_bytes"].as_f64() >= Some(40_000.0 * 1024.0), "{spiral}");
    drop(squeezed);

    let leak = finding(&daemon, &leaking, "heap_growing");
    assert!(leak["evidence"]["exhaustion_seconds"].as_f64() > Some(0.0), "{leak}");

    let series = daemon.wait_for(healthy.pid, "its share is known", |series| {
        series.value("gc_cpu_ratio").is_some()
    });
    assert!(series.number("gc_cpu_ratio") > 0.0);
    assert_eq!(series.label_values("finding", "rule"), [""; 0]);
    let besides_buckets = series.samples.iter().filter(|sample| !sample.name.ends_with("_bucket"));
    assert!(besides_buckets.count() <= 60, "{series}");
}
