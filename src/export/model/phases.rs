//! The phases of pauses, and their workers.

use super::family;
use crate::collector::Runtime;
use crate::event::{Kind, Spread};
use crate::export::{Family, Series};
use crate::policy::{PhaseStats, Phases};

pub static FAMILIES: &[Family] = &[
    family! {
        Counter, Phases, "gc_phase_pauses_total", ["kind"],
        "Pauses whose phases were known: the denominator for phase time per pause.",
        |runtime, series| {
            phases(runtime).for_each(|(kind, phases)| series.put(&[kind.label()], phases.pauses as f64))
        }
    },
    family! {
        Counter, Phases, "gc_phase_seconds_total", ["kind", "phase"],
        "Time in the main phases, which with `other` sum to the pause time. A parallel phase \
         counts its workers' mean.",
        |runtime, series| by_main_phase(runtime, series, |phase| Some(phase.time.seconds))
    },
    family! {
        Counter, Phases, "gc_phase_slowest_worker_seconds_total", ["kind", "phase"],
        "Time of the slowest worker in each parallel main phase. Over the phase's time, it gives \
         the imbalance.",
        |runtime, series| by_main_phase(runtime, series, |phase| Some(phase.workers?.max_total))
    },
    family! {
        Gauge, Phases, "gc_phase_avg_seconds", ["kind", "phase"],
        "Decaying average of a main phase's time, over the pauses that had it.",
        |runtime, series| by_main_phase(runtime, series, |phase| phase.time.average.get())
    },
    family! {
        Counter, PhaseDetail, "gc_subphase_seconds_total", ["kind", "within", "phase"],
        "Time in a finer phase, which is part of the phase `within`.",
        |runtime, series| by_finer_phase(runtime, series, |phase| Some(phase.time.seconds))
    },
    family! {
        Gauge, PhaseDetail, "gc_subphase_avg_seconds", ["kind", "within", "phase"],
        "Decaying average of a finer phase's time, over the pauses that had it.",
        |runtime, series| by_finer_phase(runtime, series, |phase| phase.time.average.get())
    },
    family! {
        Gauge, PhaseDetail, "gc_phase_worker_seconds", ["kind", "within", "phase", "statistic"],
        "The `min`, `avg`, `max`, `spread` and `sum` of the workers' times, in the latest pause \
         that had the phase. A main phase has no `within`.",
        |runtime, series| {
            for ([kind, within, phase], stats) in every_phase(runtime) {
                for (name, value) in stats.workers.iter().flat_map(|workers| statistics(workers.latest)) {
                    series.put(&[kind, within, phase, name], value);
                }
            }
        }
    },
    family! {
        Counter, PhaseDetail, "gc_phase_all_workers_seconds_total", ["kind", "within", "phase"],
        "Time in a parallel phase, summed over its workers.",
        |runtime, series| by_any_phase(runtime, series, |phase| Some(phase.workers?.sum_total))
    },
    family! {
        Gauge, PhaseDetail, "gc_phase_workers", ["kind", "within", "phase"],
        "Workers that really ran the phase, in the latest pause that had it.",
        |runtime, series| by_any_phase(runtime, series, |phase| Some(phase.workers?.latest.count.into()))
    },
    family! {
        Gauge, PhaseDetail, "gc_phase_imbalance_ratio", ["kind", "within", "phase"],
        "The slowest worker's time over the average, in the latest pause that had the phase.",
        |runtime, series| by_any_phase(runtime, series, |phase| phase.workers?.latest_imbalance())
    },
    family! {
        Gauge, PhaseDetail, "gc_phase_worker_items", ["kind", "within", "phase", "item", "statistic"],
        "The same statistics of the work items that each worker handled, such as cards scanned.",
        |runtime, series| {
            for ([kind, within, phase], stats) in every_phase(runtime) {
                for (item, workers) in stats.items.iter() {
                    for (name, value) in statistics(workers.latest) {
                        series.put(&[kind, within, phase, item, name], value);
                    }
                }
            }
        }
    },
    family! {
        Counter, PhaseDetail, "gc_phase_items_total", ["kind", "within", "phase", "item"],
        "Work items that a phase's workers handled.",
        |runtime, series| {
            for ([kind, within, phase], stats) in every_phase(runtime) {
                for (item, workers) in stats.items.iter() {
                    series.put(&[kind, within, phase, item], workers.sum_total);
                }
            }
        }
    },
];

type Read = fn(&PhaseStats) -> Option<f64>;

fn phases(runtime: &Runtime) -> impl Iterator<Item = (Kind, &Phases)> {
    runtime
        .model
        .breakdown
        .iter()
        .filter_map(|(kind, breakdown)| Some((kind, breakdown.phases.as_ref()?)))
}

/// With the labels `kind`, `within` and `phase`.
fn every_phase(runtime: &Runtime) -> impl Iterator<Item = ([&str; 3], &PhaseStats)> {
    phases(runtime).flat_map(|(kind, phases)| {
        let all = phases.main().map(|(name, stats)| ("", name, stats)).chain(phases.finer());
        all.map(move |(within, name, stats)| ([kind.label(), within, name], stats))
    })
}

fn by_main_phase(runtime: &Runtime, series: &mut Series, read: Read) {
    for (kind, phases) in phases(runtime) {
        phases.main().for_each(|(name, stats)| series.put(&[kind.label(), name], read(stats)));
    }
}

fn by_finer_phase(runtime: &Runtime, series: &mut Series, read: Read) {
    let finer = every_phase(runtime).filter(|([_, within, _], _)| !within.is_empty());
    finer.for_each(|(labels, stats)| series.put(&labels, read(stats)));
}

fn by_any_phase(runtime: &Runtime, series: &mut Series, read: Read) {
    every_phase(runtime).for_each(|(labels, stats)| series.put(&labels, read(stats)));
}

fn statistics(spread: Spread) -> [(&'static str, f64); 5] {
    [
        ("min", spread.min),
        ("avg", spread.mean()),
        ("max", spread.max),
        ("spread", spread.max - spread.min),
        ("sum", spread.sum),
    ]
}
