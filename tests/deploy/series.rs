//! How many series a runtime gets, under the presets and the limit.

use tempfile::TempDir;
use tenured_publish::{Kind, Publisher, Unit};
use tenured_testkit::{Scrape, daemon};

const GAUGES: usize = 500;

/// The series that a daemon with this configuration gives a publisher of many gauges.
fn scrape(config: &str) -> Scrape {
    let area = TempDir::new().unwrap();
    let publisher = Publisher::builder("myvm").application("wide").area_dir(area.path()).open();
    (0..GAUGES).for_each(|number| publisher.gauge(&format!("g{number}"), Unit::Count).set(1.0));
    // A daemon that was already running could read the gauges half declared.
    let builder = daemon!().env("TENURED_JVM_ENABLED", "false").area(area.path());
    let daemon = builder.config(config).start();
    daemon.wait_with("application", "wide", "it is exported", |scrape| {
        scrape.value("runtime_info").is_some()
    });
    publisher.writer().begin(Kind::Young).commit();
    daemon.wait_with("application", "wide", "its pause is counted", |scrape| {
        scrape.value("gc_pauses_total") == Some(1.0)
    })
}

#[test]
fn past_the_limit_the_series_that_nothing_queries_are_dropped_and_counted() {
    let whole = scrape("");
    assert_eq!(whole.named("policy_value").count(), GAUGES);
    assert_eq!(whole.value("runtime_series_dropped"), None);

    let limited = scrape("metrics.max_series_per_runtime = 400");
    assert!(limited.samples.len() <= 400, "{limited}");
    let missing_gauges = GAUGES - limited.named("policy_value").count();
    assert!(limited.value("runtime_series_dropped") >= Some(missing_gauges as f64), "{limited}");
    assert_eq!(limited.named("gc_pause_seconds_bucket").count(), 3 * 27);
}

#[test]
fn lean_leaves_out_what_nothing_queries_unless_its_group_is_enabled() {
    let lean = scrape("metrics.preset = 'lean'");
    assert_eq!(lean.value("policy_value"), None);
    assert_eq!(lean.label_values("gc_pause_window_seconds", "percentile"), ["100"]);

    let more = scrape("[metrics]\npreset = 'lean'\nenable = ['publisher']\ndisable = ['averages']");
    assert_eq!(more.named("policy_value").count(), GAUGES);
    assert!(
        lean.value("gc_pause_avg_seconds").is_some()
            && more.value("gc_pause_avg_seconds").is_none()
    );
}
