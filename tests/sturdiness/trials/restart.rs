//! The daemon is killed and restarted under a real Prometheus, whose minutes last a second.
//!
//! Two runtimes rest after an eventful past, so any rise in their counters is a burst, and one that
//! would set off an alert. A third pauses all along.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;
use std::thread::sleep;
use std::time::{Duration, UNIX_EPOCH};

use serde_json::{Value, json};
use tenured_testkit::{Daemon, Jdk, Prometheus, daemon, wait_until};

use super::actor::Actor;
use super::page;
use super::steady::Steady;

#[path = "../../deploy/sped_up.rs"]
mod sped_up;

const RULES: &str = include_str!("../../../deploy/prometheus/rules.yml");
/// Counters of work that even an idle JVM does.
const RESTLESS: [&str; 5] = ["safepoint", "jit", "class", "thread", "cpu"];

pub fn run(jdk: &Jdk, prometheus: &Path, warm_up: Duration, kills: u32) {
    let dir = tempfile::tempdir().unwrap();
    let start = |address: &str| {
        daemon!().area(&dir.path().join("area")).env("TENURED_WEB_LISTEN_ADDRESS", address)
    };
    // No other test listens on this address, so the port stays free while the daemon is down.
    let mut daemon = start("127.0.0.74:0").start();
    let address = daemon.url.trim_start_matches("http://").to_owned();

    let mut resting = Steady::start(&daemon, jdk);
    resting.publisher.order("young 300");
    resting.publisher.order("full 30");
    ["allocate 64 2", "gc", "gc", "gc", "gc"].iter().for_each(|command| resting.jvm.run(command));
    resting.is_all_counted(&daemon);
    let mut busy = Actor::spawn(&daemon.area, "busy");
    let before = busy.order("young 300");
    page::counts(&daemon, "busy", before);
    busy.order("every 20");

    let prometheus = watch(prometheus, dir.path(), &address);
    is_scraped(&prometheus);
    sleep(warm_up);
    for kill in 0..kills {
        drop(daemon);
        // Prometheus notices only the longer outages.
        sleep(Duration::from_millis([0, 1500][kill as usize % 2]));
        daemon = start(&address).spawn();
        is_scraped(&prometheus);
        page::sound(&daemon);
    }

    let counters = has_no_burst(&prometheus, &daemon);
    let published = busy.order("every 0") - before;
    for counter in ["tenured_gc_pause_seconds_count", "tenured_gc_collections_total"] {
        let rise = rise(&prometheus, &format!("{counter}{{application='busy',kind='young'}}"));
        assert!(0.0 < rise && rise <= published as f64, "{counter} rose by {rise} of {published}");
        println!("{counter} rose by {rise} in {published} pauses");
    }
    // A busy machine can keep the daemon down for five seconds, or starve the JVM: those are true.
    // So are the resting publisher's failures: by the daemon's clock, which is not sped up, they
    // are recent. A burst would turn that alert into the one about full collections.
    let true_ones =
        "TenuredDown|TenuredCpuStarved|TenuredHostStall|TenuredRepeatedEvacuationFailures";
    let alerts =
        prometheus.query(&format!("ALERTS{{alertstate='firing',alertname!~'{true_ones}'}}[1h]"));
    assert!(alerts.is_empty(), "false alerts: {alerts:#?}");
    println!("{kills} kills: no burst in {counters} counters, and no false alert");

    wait_until("real full collections set off the alert that a burst would have", || {
        resting.publisher.order("full 3");
        prometheus.query("ALERTS{alertname='TenuredRepeatedFullCollections'}").pop()
    });
}

fn watch(program: &Path, dir: &Path, address: &str) -> Prometheus {
    let rules = dir.join("rules.yml");
    fs::write(&rules, sped_up::sped_up(RULES)).unwrap();
    let config = json!({
        "global": {"scrape_interval": "500ms"},
        "rule_files": [rules],
        "scrape_configs": [{
            "job_name": "tenured",
            "static_configs": [{"targets": [address]}],
            // A true problem, but one of the trial's making.
            "metric_relabel_configs": [
                {"action": "drop", "source_labels": ["reason"], "regex": "own_pid_namespace"}
            ],
        }],
    });
    Prometheus::start(program, &config.to_string())
}

/// Waits for enough new scrapes that the rules have had a rate to work on.
fn is_scraped(prometheus: &Prometheus) {
    let since = UNIX_EPOCH.elapsed().unwrap().as_secs_f64();
    let scrapes = "tenured_gc_pause_seconds_count{application='steady-jvm',kind='full'}[1h]";
    wait_until("Prometheus has scraped it", || {
        let series = prometheus.query(scrapes).pop()?;
        let fresh = points(&series).filter(|&(time, _)| time > since);
        (fresh.count() >= 4).then_some(())
    });
}

/// Returns how many counters were looked at.
fn has_no_burst(prometheus: &Prometheus, daemon: &Daemon) -> usize {
    let names =
        daemon.scrape().samples.into_iter().filter(|sample| sample.labels.contains_key("pid"));
    let mut names: BTreeSet<_> = names.map(|sample| sample.name).collect();
    names.retain(|name| {
        ["_total", "_count", "_sum", "_bucket"].iter().any(|end| name.ends_with(end))
    });
    for name in &names {
        let history = format!("tenured_{name}{{application=~'steady-.*'}}[1h]");
        let is_restless = RESTLESS.iter().any(|part| name.contains(part));
        let function = if is_restless { "resets" } else { "rate" };
        let bursts = prometheus.query(&format!("{function}({history}) > 0"));
        assert!(bursts.is_empty(), "{function}({history}) is {bursts:#?}");
    }
    names.len()
}

/// What `increase()` makes of one series, before it extrapolates.
fn rise(prometheus: &Prometheus, selector: &str) -> f64 {
    let series = prometheus.query(&format!("{selector}[1h]"));
    assert_eq!(series.len(), 1, "its labels changed: {series:?}");
    let values: Vec<_> = points(&series[0]).map(|(_, value)| value).collect();
    values.array_windows().map(|&[was, is]| if is < was { is } else { is - was }).sum()
}

fn points(series: &Value) -> impl Iterator<Item = (f64, f64)> {
    let points = series["values"].as_array().unwrap().iter();
    points.map(|point| (point[0].as_f64().unwrap(), point[1].as_str().unwrap().parse().unwrap()))
}
