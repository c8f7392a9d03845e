//! The Python and Node.js packages: built, installed outside the checkout, and run against the daemon.

mod install;
mod node;
mod program;
mod python;

use std::path::{Path, PathBuf};

use tenured_testkit::{Daemon, Scrape};

/// One of the programs beside these tests.
fn fixture(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/languages/programs").join(name)
}

/// The sum of a metric's series that have this label value, or NaN, which equals nothing.
fn total(scrape: &Scrape, metric: &str, label: &str, value: &str) -> f64 {
    scrape.with(label, value).value(metric).unwrap_or(f64::NAN)
}

fn pauses(scrape: &Scrape, kind: &str) -> f64 {
    total(scrape, "gc_pause_seconds_count", "kind", kind)
}

fn collections(scrape: &Scrape, kind: &str) -> f64 {
    total(scrape, "gc_collections_total", "kind", kind)
}

/// The last word on a runtime. One that has exited keeps its totals, and loses its own gauges.
fn after_exit(daemon: &Daemon, pid: impl std::fmt::Display) -> Scrape {
    daemon.wait_for(pid, "it is seen to have exited", |scrape| {
        // The one gauge that a runtime has from its very first scrape.
        scrape.value("runtime_info").is_some()
            && scrape.value("runtime_start_time_seconds").is_none()
    })
}
