//! What must hold of every scrape, whatever has happened.

use std::collections::HashSet;

use tenured_testkit::{Daemon, Scrape, wait_until};

/// Slopes, Parallel GC's decision codes and a publisher's own gauges.
const SIGNED: [&str; 3] = ["_slope_", "_decision", "tenured_policy_"];

/// The series and value of each line. Far cheaper than a [`Scrape`], for pages of some megabytes.
pub fn samples(page: &str) -> impl Iterator<Item = (&str, f64)> {
    page.split_terminator('\n').filter(|line| !line.starts_with('#')).map(|line| {
        let (series, value) = line.rsplit_once(' ').unwrap();
        (series, value.parse().unwrap())
    })
}

/// Panics if a series is repeated, infinite, NaN or negative.
pub fn check(page: &str) {
    let mut seen = HashSet::new();
    for (series, value) in samples(page) {
        let is_signed =
            || SIGNED.iter().any(|word| series.split('{').next().unwrap().contains(word));
        assert!(value.is_finite() && (value >= 0.0 || is_signed()), "{series} is {value}");
        assert!(seen.insert(series), "{series} is repeated");
    }
}

/// The page of a daemon that has met no bug of its own, once it has been checked.
pub fn sound(daemon: &Daemon) -> String {
    let page = daemon.get("/metrics");
    check(&page);
    let has_not_panicked = page.contains("tenured_errors_total{reason=\"internal_error\"} 0\n");
    assert!(has_not_panicked, "the daemon panicked: {}", daemon.log());
    page
}

/// Waits until the application's histogram holds exactly `pauses`, and returns its series.
#[track_caller]
pub fn counts(daemon: &Daemon, application: &str, pauses: u64) -> Scrape {
    let what = format!("{application} has {pauses} pauses");
    let series = daemon.wait_with("application", application, &what, |series| {
        sound(daemon);
        series.value("gc_pause_seconds_count") >= Some(pauses as f64)
    });
    assert_eq!(series.value("gc_pause_seconds_count"), Some(pauses as f64), "{application}");
    series
}

/// The count of an application's exits is meant to outlast its runtimes, by up to an hour.
pub fn outlasts_its_runtime(series: &str) -> bool {
    series.starts_with("tenured_runtime_exits_total{")
}

/// Waits until the application's runtimes have no series left.
pub fn forgets(daemon: &Daemon, application: &str) {
    let label = format!("application=\"{application}\"");
    let is_left = |series: &str| series.contains(&label) && !outlasts_its_runtime(series);
    wait_until("its series are gone", || (!sound(daemon).lines().any(is_left)).then_some(()));
}
