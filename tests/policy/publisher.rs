//! A publisher feeds the whole model through the area.

use std::time::Duration;

use proptest::prelude::*;
use proptest::test_runner::{RngSeed, TestRunner};
use tenured_publish::{
    Concurrent, Kind, Publisher, RememberedSet, Sizes, Timestamp, Tuning, Writer,
};
use tenured_testkit::{Daemon, Scrape, assert_close};

use crate::oracle::{self, Record, Setup, What};
use crate::{daemon_with_detail, value};

const MIB: f64 = 1024.0 * 1024.0;

/// A publisher whose clock the test sets.
struct Scripted {
    application: String,
    publisher: Publisher,
    writer: Writer,
    origin: Timestamp,
}

impl Scripted {
    fn open(daemon: &Daemon, application: &str) -> Self {
        let builder = Publisher::builder("scripted").application(application).instance(application);
        let publisher = builder.area_dir(&daemon.area).open();
        assert!(publisher.error().is_none(), "{:?}", publisher.error());
        Self {
            application: application.to_owned(),
            writer: publisher.writer(),
            publisher,
            origin: Timestamp::now(),
        }
    }

    fn at(&self, seconds: f64) -> Timestamp {
        Timestamp::from_nanos(self.origin.as_nanos() + (seconds * 1e9).round() as u64)
    }

    fn step(
        &mut self,
        kind: Kind,
        name: &str,
        start: f64,
        seconds: f64,
    ) -> tenured_publish::Pause<'_> {
        let (step, start) = (self.publisher.step(kind, name), self.at(start));
        let mut pause = self.writer.past(kind, start, Duration::from_secs_f64(seconds));
        pause.step(step);
        pause
    }

    fn wait_for(&self, daemon: &Daemon, name: &str, expected: f64) -> Scrape {
        daemon.wait_with("application", &self.application, name, |scrape| {
            scrape.value(name) == Some(expected)
        })
    }
}

/// Six cycles of a mark-sweep collector whose generations grow. The third and the fifth are cut
/// short, one by each sort of full collection.
fn cycles() -> Vec<Record> {
    let (mut records, mut clock) = (Vec::new(), 0.0);
    let mut random = fastrand::Rng::with_seed(4);
    let (mut used, mut capacity) = (10.0, 100.0);
    for cycle in 0..6 {
        let ending = match cycle {
            2 => &[What::Compacting][..],
            4 => &[What::Remark, What::NonCompacting],
            _ => &[What::Preclean, What::Remark, What::Sweep, What::Reset],
        };
        for &what in [What::Young, What::InitialMark, What::Young, What::Mark].iter().chain(ending)
        {
            let (before, seconds) = (used, f64::from(random.u32(1..40)) / 1e3);
            match what {
                What::Young => used += f64::from(random.u32(5..20)),
                What::Reset | What::Compacting | What::NonCompacting => {
                    (used, capacity) = (f64::from(random.u32(10..15)), capacity + 8.0);
                }
                _ => {}
            }
            clock += seconds + f64::from(random.u32(20..200)) / 1e3;
            let has_sizes = !matches!(what, What::Mark | What::Preclean | What::Sweep);
            let old = has_sizes.then(|| [before, used, capacity].map(|mib| mib * MIB));
            records.push(Record {
                what,
                end: clock,
                seconds,
                old,
                young_capacity: Some(f64::from(8 + cycle) * MIB),
            });
        }
    }
    records
}

fn publish(scripted: &mut Scripted, records: &[Record]) {
    let sizes = |record: &Record, column: usize| Sizes {
        old_used: record.old.map(|old| old[column] as u64),
        old_capacity: record.old.map(|old| old[2] as u64),
        young_capacity: record.young_capacity.map(|bytes| bytes as u64),
        ..Sizes::default()
    };
    for (n, record) in records.iter().enumerate() {
        let (start, mut before, mut after) =
            (record.end - record.seconds, sizes(record, 0), sizes(record, 1));
        let (kind, name) = match record.what {
            What::Young => (Some(Kind::Young), "normal"),
            What::InitialMark => (Some(Kind::Cycle), "initial_mark"),
            What::Remark => (Some(Kind::Cycle), "remark"),
            What::Compacting | What::Requested => (Some(Kind::Full), "compacting"),
            What::NonCompacting => (Some(Kind::Full), "non_compacting"),
            What::Mark => (None, "mark"),
            What::Preclean => (None, "preclean"),
            What::Reset => (None, "reset"),
            What::SweepStart | What::Sweep => {
                before = sizes(&records[n - 1], 1);
                after = Sizes { old_used: sizes(&records[n + 1], 1).old_used, ..before };
                (None, "sweep")
            }
        };
        if let Some(kind) = kind {
            let mut pause = scripted.step(kind, name, start, record.seconds);
            if kind == Kind::Young {
                pause.promoted(after.old_used.unwrap() - before.old_used.unwrap());
            }
            pause.before(before).after(after);
            pause.commit();
        } else {
            let (start, duration) = (scripted.at(start), Duration::from_secs_f64(record.seconds));
            let work = Concurrent { start, duration, before, after, workers: None };
            scripted.writer.concurrent(scripted.publisher.concurrent_phase(name), work);
        }
    }
}

#[test]
fn every_row_of_the_concurrent_collectors_policy_is_fed() {
    let daemon = daemon_with_detail();
    let mut scripted = Scripted::open(&daemon, "mark-sweep");
    scripted.publisher.set_tuning(Tuning {
        processors: Some(8),
        concurrent_threads: Some(3),
        pause_goal: Some(Duration::from_millis(5)),
        promotion_weight: Some(50),
    });
    scripted.wait_for(&daemon, "gc_pause_goal_seconds", 0.005);
    let records = cycles();
    publish(&mut scripted, &records);
    let scrape = scripted.wait_for(&daemon, "gc_concurrent_phases_total", 18.0);

    let mut expected = oracle::expected(&records, &Setup { processors: 8.0, marking_threads: 3.0 });
    expected.insert("gc_young_shrink_advised".into(), 1.0);
    assert_eq!(expected.len(), 36, "{expected:#?}");
    for (selector, expected) in expected {
        assert_close(&selector, value(&scrape, &selector), expected, 1e-6);
    }
}

#[test]
fn marking_and_remembered_sets_are_fed() {
    let daemon = daemon_with_detail();
    let mut scripted = Scripted::open(&daemon, "regions");
    scripted.step(Kind::Young, "concurrent_start", 1.0, 0.01).commit();
    scripted.step(Kind::Cycle, "remark", 1.2, 0.04).commit();
    scripted.step(Kind::Young, "mixed", 1.5, 0.01).commit();
    for (mutator, refinement) in [(1, 9), (5, 15)] {
        scripted.writer.remembered_set(RememberedSet {
            running_totals: true,
            mutator_buffers: Some(mutator),
            refinement_buffers: Some(refinement),
            sampling_cpu: Some(Duration::from_millis(mutator)),
            refinement_cpu: Some(Duration::from_millis(refinement)),
            ..RememberedSet::default()
        });
    }
    let scrape = scripted.wait_for(&daemon, "remset_buffers_total", 20.0);
    assert_close("marking", value(&scrape, "gc_marking_seconds"), 0.45, 1e-6);
    assert_close(
        "sampling",
        value(&scrape, "remset_cpu_seconds_total thread=sampling"),
        0.005,
        1e-9,
    );
    assert_close(
        "refining",
        value(&scrape, "remset_cpu_seconds_total thread=refinement"),
        0.015,
        1e-9,
    );
    assert_close("the mutator's share", value(&scrape, "remset_mutator_ratio"), 0.25, 1e-9);
}

#[test]
fn unused_worker_slots_never_change_a_statistic() {
    let daemon = daemon_with_detail();
    let scripted = std::cell::RefCell::new((Scripted::open(&daemon, "workers"), 0.0));
    let config = ProptestConfig {
        cases: 12,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        max_shrink_iters: 0,
        ..Default::default()
    };
    let slots = prop::collection::vec(prop::option::of(prop_oneof![Just(0), 1..5000u64]), 1..40);
    let some_ran = slots.prop_filter("a worker ran", |slots| slots.iter().any(Option::is_some));

    let outcome = TestRunner::new(config).run(&some_ran, |slots| {
        let (scripted, pauses) = &mut *scripted.borrow_mut();
        let (phase, workers) = (
            scripted.publisher.phase(Kind::Young, "copy"),
            scripted.publisher.workers(slots.len()),
        );
        for (number, micros) in slots.iter().enumerate() {
            micros.inspect(|&micros| {
                workers.worker(number).record(phase, Duration::from_micros(micros))
            });
        }
        *pauses += 1.0;
        let mut pause = scripted.step(Kind::Young, "normal", *pauses, 0.01);
        pause.workers(&workers);
        pause.commit();

        let scrape =
            scripted.wait_for(&daemon, "gc_phase_pauses_total", *pauses).with("phase", "copy");
        let ran: Vec<_> = slots.iter().flatten().map(|&micros| micros as f64 / 1e6).collect();
        let (min, max) =
            (ran.iter().copied().fold(1.0, f64::min), ran.iter().copied().fold(0.0, f64::max));
        let (sum, count) = (ran.iter().sum::<f64>(), ran.len() as f64);
        for (statistic, expected) in
            [("min", min), ("avg", sum / count), ("max", max), ("spread", max - min), ("sum", sum)]
        {
            assert_close(
                statistic,
                value(&scrape, &format!("gc_phase_worker_seconds statistic={statistic}")),
                expected,
                1e-9,
            );
        }
        prop_assert_eq!(value(&scrape, "gc_phase_workers"), count);
        Ok(())
    });
    outcome.unwrap();
}
