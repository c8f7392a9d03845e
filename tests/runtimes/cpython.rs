//! CPython 3.15. The expected values are from `gc.get_stats()`.

use std::path::PathBuf;

use tenured_testkit::{Sandbox, Scrape, assert_close, installed, need};

use crate::rig::{Answer, Puppet, TENURED, counted, python, while_stopped};

pub fn newest() -> Option<PathBuf> {
    installed("python3.15/bin/python3")
}

fn sum(own: &Answer, name: &str, generations: &[u8]) -> f64 {
    generations.iter().map(|generation| own[&format!("{name}_{generation}")]).sum()
}

fn assert_agrees(series: &Scrape, own: &Answer) {
    for (kind, generations) in [("young", &[0, 1][..]), ("full", &[2])] {
        let series = series.with("kind", kind);
        for count in ["gc_pause_seconds_count", "gc_collections_total"] {
            assert_eq!(series.number(count), sum(own, "collections", generations), "{kind}");
        }
        for total in ["gc_pause_seconds_sum", "gc_collection_seconds_total"] {
            assert_close(total, series.number(total), sum(own, "duration", generations), 1e-4);
        }
    }
    let collected = series.with("name", "collected_objects").number("policy_value_total");
    assert_eq!(collected, sum(own, "collected", &[0, 1, 2]));
}

#[test]
fn cpython_is_read_as_it_reports() {
    let (interpreter, sandbox) = (need!(newest()), need!(Sandbox::new()));
    let daemon = sandbox.daemon(TENURED).start();
    let mut puppet = Puppet::start(&mut python(&sandbox, &interpreter));
    let mut agreed = |order: &str, is_watched: bool| {
        let own = match is_watched {
            true => puppet.ask(order),
            false => while_stopped(daemon.process.inner_pids().0, || puppet.ask(order)),
        };
        let series = counted(&daemon, puppet.pid, sum(&own, "collections", &[0, 1, 2]));
        assert_agrees(&series, &own);
        series
    };
    let at_start = agreed("report", true);
    let labels = ["application", "runtime", "version"].map(|label| at_start.info(label));
    assert_eq!(labels, ["puppet", "cpython", "3.15.1"]);

    let estimated = |series: &Scrape| series.number("gc_pauses_estimated_total");
    for order in ["gc 0", "gc 1", "gc 2"] {
        assert_eq!(estimated(&agreed(order, true)), estimated(&at_start));
    }
    assert!(estimated(&agreed("churn 200000", false)) > estimated(&at_start));
    agreed("churn 1000000", true);

    puppet.tell("stall 600");
    daemon.wait_for(puppet.pid, "its pause is seen while it lasts", |series| {
        series.value("gc_pause_in_progress_seconds") > Some(0.1)
    });
}

#[test]
fn a_forked_child_counts_none_of_its_parents_pauses() {
    let (interpreter, sandbox) = (need!(newest()), need!(Sandbox::new()));
    let daemon = sandbox.daemon(TENURED).start();
    let mut puppet = Puppet::start(&mut python(&sandbox, &interpreter));
    puppet.ask("gc 2");
    let child = puppet.ask("fork")["pid"] as u32;
    counted(&daemon, child, 0.0);
    puppet.ask("gc 2");
    counted(&daemon, child, 1.0);
}
