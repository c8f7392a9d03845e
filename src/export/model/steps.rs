//! Pauses by step and by cause, and the phases that run beside the program.

use super::family;
use crate::collector::Runtime;
use crate::export::{Family, Series};
use crate::policy::Tally;

pub static FAMILIES: &[Family] = &[
    family! {
        Counter, Steps, "gc_step_pauses_total", ["kind", "step"],
        "Pauses by their finer name, where a source tells it.",
        |runtime, series| by_step(runtime, series, |step| Some(step.count as f64))
    },
    family! {
        Counter, Steps, "gc_step_seconds_total", ["kind", "step"],
        "Time in pauses, by step.",
        |runtime, series| by_step(runtime, series, |step| Some(step.seconds))
    },
    family! {
        Gauge, Steps, "gc_step_avg_seconds", ["kind", "step"],
        "Decaying average of a step's pauses, without those that the program asked for.",
        |runtime, series| by_step(runtime, series, |step| step.average.get())
    },
    family! {
        Counter, Steps, "gc_cause_pauses_total", ["kind", "cause"],
        "Pauses by what set them off.",
        |runtime, series| {
            for (kind, breakdown) in runtime.model.breakdown.iter() {
                for (cause, tally) in breakdown.causes.iter() {
                    series.put(&[kind.label(), cause], tally.count as f64);
                }
            }
        }
    },
    family! {
        Counter, Concurrent, "gc_concurrent_phases_total", ["phase"],
        "Concurrent phases that have ended.",
        |runtime, series| by_concurrent_phase(runtime, series, |phase| phase.count as f64)
    },
    family! {
        Counter, Concurrent, "gc_concurrent_phase_seconds_total", ["phase"],
        "Wall time of concurrent phases. `cycle`, `young_cycle` and `undo` span others, so leave them out of a sum.",
        |runtime, series| by_concurrent_phase(runtime, series, |phase| phase.seconds)
    },
];

fn by_step(runtime: &Runtime, series: &mut Series, read: fn(&Tally) -> Option<f64>) {
    for (kind, breakdown) in runtime.model.breakdown.iter() {
        for (step, tally) in breakdown.steps.iter() {
            series.put(&[kind.label(), step], read(tally));
        }
    }
}

fn by_concurrent_phase(runtime: &Runtime, series: &mut Series, read: fn(&Tally) -> f64) {
    for (phase, tally) in runtime.model.concurrent_phases.iter() {
        series.put(&[phase], read(tally));
    }
}
