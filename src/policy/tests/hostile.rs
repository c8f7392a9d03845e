//! Whatever a runtime says, its page stays sound and its model stays small.

use std::collections::{HashMap, HashSet};

use fastrand::Rng;
use tenured_testkit::Scrape;

use super::*;
use crate::collector::{Runtime, Snapshot};
use crate::diagnose::{Diagnosis, Evidence, Held};
use crate::event::*;
use crate::event::{CpuTimes, HeapLimit, Identity, LiveDataFrom, Stops, Traits};
use crate::export::{self, Exporter};
use crate::metric::Group;

const MEANINGFUL: [&str; 16] = [
    "",
    "other",
    "concurrent_start",
    "prepare_mixed",
    "mixed",
    "initial_mark",
    "remark",
    "cleanup",
    "compacting",
    "non_compacting",
    "mark",
    "sweep",
    "reset",
    "cycle",
    "undo",
    "periodic",
];

/// Mixes plausible values, which reach deep into the model, with extreme ones.
struct Hostile {
    random: Rng,
    clock: Duration,
}

impl Hostile {
    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.random.usize(..choices.len())]
    }

    fn maybe<T>(&mut self, make: fn(&mut Self) -> T) -> Option<T> {
        (self.random.u8(..5) > 0).then(|| make(self))
    }

    fn number(&mut self) -> u64 {
        let plausible = self.random.u64(..1 << 30);
        self.pick(&[0, 1, u64::MAX, plausible, plausible, plausible])
    }

    fn small(&mut self) -> u32 {
        self.number() as u32
    }

    fn duration(&mut self) -> Duration {
        let plausible = Duration::from_micros(self.random.u64(..50_000));
        if self.random.u8(..8) > 0 {
            return plausible;
        }
        self.pick(&[Duration::ZERO, Duration::from_nanos(1), Duration::MAX / 2, Duration::MAX])
    }

    fn time(&mut self) -> Duration {
        self.clock += ms(self.random.u64(..100));
        if self.random.u8(..16) > 0 { self.clock } else { self.duration() }
    }

    fn name(&mut self) -> Name {
        match self.random.u8(..8) {
            0 => "x".repeat(self.random.usize(60..70)).into(),
            1 | 2 => self.random.u32(..).to_string().into(),
            _ => self.pick(&MEANINGFUL).into(),
        }
    }

    fn spread(&mut self) -> Spread {
        if self.random.bool() {
            return Spread { min: 0.001, max: 0.004, sum: 0.005, count: 2 };
        }
        let values = [0.0, -1.0, 5e-324, 0.002, 0.5, 3.0, 1e30, f64::MAX, f64::INFINITY, f64::NAN];
        let [min, max, sum] = [(); 3].map(|()| self.pick(&values));
        Spread { min, max, sum, count: self.small() }
    }

    fn sizes(&mut self) -> Sizes {
        let mut size = || self.maybe(Self::number);
        Sizes {
            heap_used: size(),
            heap_capacity: size(),
            heap_max: size(),
            young_used: size(),
            young_capacity: size(),
            old_used: size(),
            old_capacity: size(),
            old_max: size(),
        }
    }

    fn phase(&mut self) -> Phase {
        Phase {
            name: self.name(),
            within: self.random.bool().then(|| self.name()),
            time: self.duration(),
            workers: self.maybe(Self::spread),
            items: vec![WorkItem { name: self.name(), spread: self.spread() }],
        }
    }

    fn pause(&mut self) -> Pause {
        let promoted = Promoted::Bytes(self.number());
        Pause {
            kind: self.pick(&Kind::ALL),
            view: self.pick(&[View::Whole, View::Whole, View::Timing, View::Detail, View::Record]),
            step: self.maybe(Self::name),
            cause: self.maybe(Self::name),
            explicit: self.random.u8(..8) == 0,
            start: self.maybe(Self::time),
            duration: self.duration(),
            before: self.sizes(),
            after: self.sizes(),
            promoted: self.pick(&[Promoted::NotReported, Promoted::Ambiguous, promoted]),
            survived: self.maybe(Self::number),
            humongous_bytes: self.maybe(Self::number),
            cpu: self.maybe(|hostile| CpuTimes {
                user: hostile.duration(),
                system: hostile.duration(),
                real: hostile.duration(),
            }),
            phases: (0..self.random.u8(..6)).map(|_| self.phase()).collect(),
            ..Pause::default()
        }
    }

    fn event(&mut self) -> Event {
        match self.random.u8(..28) {
            0 => Event::Unseen {
                kind: self.pick(&Kind::ALL),
                view: View::Whole,
                count: self.number(),
                total: self.duration(),
            },
            1..=4 => Event::Concurrent(ConcurrentPhase {
                name: self.name(),
                start: self.maybe(Self::time),
                duration: self.duration(),
                workers: self.maybe(Self::small),
                before: self.sizes(),
                after: self.sizes(),
                allocated: None,
            }),
            5 => Event::RememberedSet(RememberedSet {
                basis: self.pick(&[Basis::Period, Basis::RunningTotal]),
                concurrent_cards: self.maybe(Self::number),
                mutator_cards: self.maybe(Self::number),
                refinement_cpu: self.maybe(Self::duration),
                ..RememberedSet::default()
            }),
            6 => Event::Incident {
                kind: Incident::AllocationStall,
                duration: self.maybe(Self::duration),
            },
            7 => Event::Heap(self.sizes()),
            8 => Event::Tuning(Tuning {
                processors: self.maybe(Self::small),
                concurrent_threads: self.maybe(Self::small),
                pause_goal: self.maybe(Self::duration),
                promotion_weight: self.maybe(Self::small),
                parallel_threads: self.maybe(Self::small),
                region_bytes: self.maybe(Self::number),
                metaspace_max: self.maybe(Self::number),
            }),
            9 => Event::Expect(Expectation::Step(self.pick(&Kind::ALL), self.name())),
            10 => Event::Gap(self.pick(&[View::Timing, View::Detail])),
            11 => Event::Stops(Stops {
                count: self.number(),
                end: self.maybe(Self::time),
                stopped: self.duration(),
                reaching: self.maybe(Self::duration),
            }),
            12 => Event::Traits(Traits {
                live_data: self.pick(&[
                    LiveDataFrom::Pauses,
                    LiveDataFrom::Cycles,
                    LiveDataFrom::CyclePauses,
                ]),
                heap_limit: self.pick(&[
                    HeapLimit::Old,
                    HeapLimit::OldAndEden,
                    HeapLimit::OldLessYoung,
                ]),
                full_is_routine: self.random.bool(),
                ..Traits::PLAIN
            }),
            13 => Event::LargeObject { bytes: self.number() },
            14 => Event::Metaspace { committed: self.number() },
            _ => Event::Pause(self.pause()),
        }
    }

    fn feed(&mut self, model: &mut Model, events: usize) {
        for _ in 0..events {
            match self.random.u8(..8) {
                0 => model.warm(&self.event()),
                _ => model.record(&self.event(), self.time()),
            }
        }
    }
}

fn scrape(model: &Model) -> Scrape {
    let runtime = Runtime::new(Identity::default(), Arc::default());
    let mut snapshot = Snapshot { runtimes: vec![Arc::new(runtime)], ..Snapshot::default() };
    Arc::make_mut(&mut snapshot.runtimes[0]).model = model.clone();
    let mut page = Vec::new();
    let everything = export::Settings { enable: vec![Group::PhaseDetail], ..Default::default() };
    Exporter::new(&everything).write_runtimes(&snapshot, &mut page).unwrap();
    Scrape::parse(std::str::from_utf8(&page).unwrap())
}

#[test]
fn no_series_is_negative_or_repeated_and_no_counter_falls() {
    for seed in 0..12 {
        let (mut hostile, mut model) =
            (Hostile { random: Rng::with_seed(seed), clock: ms(0) }, new_model());
        let mut counters = HashMap::new();
        for events in [3, 30, 300] {
            hostile.feed(&mut model, events);
            let mut seen = HashSet::new();
            for sample in scrape(&model).samples {
                let series = format!("{} {:?}", sample.name, sample.labels);
                assert!(
                    sample.value >= 0.0 || sample.name.contains("slope"),
                    "{series} is {}",
                    sample.value
                );
                assert!(seen.insert(series.clone()), "{series} is repeated");
                if ["_total", "_bucket", "_count", "_sum"]
                    .iter()
                    .any(|end| sample.name.ends_with(end))
                {
                    let before = counters.insert(series.clone(), sample.value);
                    assert!(before <= Some(sample.value), "{series} fell");
                }
            }
        }
    }
}

/// The exporter drops what is not finite, so this looks at the model itself.
#[test]
fn nothing_becomes_infinite_or_nan() {
    for seed in 0..100 {
        let (mut hostile, mut model) =
            (Hostile { random: Rng::with_seed(seed), clock: ms(0) }, new_model());
        let mut diagnosis = Diagnosis::default();
        for _ in 0..60 {
            hostile.feed(&mut model, 5);
            let now = hostile.time();
            diagnosis.review(Evidence::new(&model, now));
            for Held { finding, .. } in diagnosis.held() {
                let words = [&*finding.text, &*finding.advice].join(" ");
                assert!(!words.contains("NaN") && !words.contains("inf"), "seed {seed}: {words}");
            }
            let ratios = [
                model.stopped_share(None, now),
                model.mutator_cost(),
                model.major_cost(),
                model.remembered_set.mutator_share(),
            ];
            assert!(ratios.iter().flatten().all(|ratio| (0.0..=1.0).contains(ratio)), "{ratios:?}");
            let estimates = [
                model.old_exhaustion(now),
                model.heap_exhaustion(now),
                model.next_pause(Kind::Young),
            ];
            let amounts = estimates
                .into_iter()
                .flatten()
                .flat_map(|estimate| [estimate.expected, estimate.cautious]);
            for amount in
                amounts.chain(model.promotion_headroom_ratio(now)).chain(model.marking_threshold())
            {
                assert!(amount.is_finite() && amount >= 0.0, "seed {seed} gave {amount}");
            }
        }
        let state = format!("{model:?}");
        assert!(!state.contains("NaN") && !state.contains("inf"), "seed {seed}");
    }
}

#[test]
fn endless_names_stop_at_the_stated_limits() {
    let mut model = new_model();
    Hostile { random: Rng::with_seed(1), clock: ms(0) }.feed(&mut model, 10_000);
    let young = model.breakdown.get(Kind::Young).unwrap();
    let phases = young.phases.as_ref().unwrap();
    let kept = [
        young.steps.iter().count(),
        young.causes.iter().count(),
        phases.main().count(),
        model.concurrent_phases.iter().count(),
    ];
    assert_eq!(kept, [12, 16, 20, 24].map(|named| named + 1));
    assert_eq!(phases.finer().count(), 96);
    assert_eq!(phases.main().map(|(_, phase)| phase.items.iter().count()).max(), Some(12 + 1));
    assert!(young.steps.iter().all(|(name, _)| (1..=64).contains(&name.len())));
}
