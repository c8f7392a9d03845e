//! Pauses by kind, their decaying averages, and incidents.

use super::family;
use crate::collector::Runtime;
use crate::event::Incident;
use crate::export::{Family, Series};
use crate::policy::Pauses;

const PERCENTILES: [(&str, f64); 4] = [("50", 50.0), ("90", 90.0), ("99", 99.0), ("100", 100.0)];

pub static FAMILIES: &[Family] = &[
    family! {
        Histogram, Pauses, "gc_pause_seconds", ["kind"],
        "Pauses since watching began.",
        histograms
    },
    family! {
        Counter, Pauses, "gc_pauses_total", ["kind"],
        "The count of the pause histogram, whether that is scraped as a classic or a native one.",
        |runtime, series| by_kind(runtime, series, |pauses| Some(pauses.histogram.count() as f64))
    },
    family! {
        Counter, Pauses, "gc_paused_seconds_total", ["kind"],
        "The sum of the pause histogram, whether that is scraped as a classic or a native one.",
        |runtime, series| by_kind(runtime, series, |pauses| Some(pauses.histogram.sum()))
    },
    family! {
        Counter, Pauses, "gc_pause_logarithms_total", ["kind"],
        "Sum of the natural logarithms of those pauses, each in microseconds. With their count it \
         gives the geometric mean, which one slow pause hardly moves.",
        |runtime, series| by_kind(runtime, series, |pauses| Some(pauses.logarithms))
    },
    family! {
        Counter, Pauses, "gc_pauses_estimated_total", ["kind"],
        "Pauses in the histogram whose own duration was not seen, and which count at their mean.",
        |runtime, series| by_kind(runtime, series, |kind| Some(kind.estimated as f64))
    },
    family! {
        Gauge, Pauses, "gc_pause_window_seconds", ["kind", "percentile"],
        "Pause percentiles over the last 5 minutes or so. No series for a kind that had no pause.",
        percentiles
    },
    family! {
        Gauge, Pauses, "gc_pause_goal_seconds", [],
        "The longest pause that the runtime aims for, or else the configured goal.",
        |runtime, series| series.put(&[], runtime.model.pause_goal().map(|goal| goal.as_secs_f64()))
    },
    family! {
        Counter, Pauses, "gc_incidents_total", ["incident"],
        "Evacuation, promotion and concurrent mode failures, interrupted cycles, pauses set off by \
         a humongous allocation, and allocation stalls.",
        |runtime, series| {
            runtime.model.incidents.iter().for_each(|incident| series.put(&[incident.label()], incident.count as f64))
        }
    },
    family! {
        Counter, Pauses, "gc_allocation_stall_seconds_total", [],
        "Time that threads waited for the collector to free memory, summed over threads.",
        |runtime, series| {
            series.put(&[], runtime.model.incidents.get(Incident::AllocationStall).map(|stalls| stalls.seconds))
        }
    },
    family! {
        Gauge, Averages, "gc_pause_avg_seconds", ["kind"],
        "Decaying average of pauses, without those that the program asked for.",
        |runtime, series| by_kind(runtime, series, |kind| kind.duration.average())
    },
    family! {
        Gauge, Averages, "gc_pause_padded_avg_seconds", ["kind"],
        "The average pause plus its padding of mean deviations, by default one.",
        |runtime, series| by_kind(runtime, series, |kind| kind.duration.padded())
    },
    family! {
        Gauge, Averages, "gc_interval_avg_seconds", ["kind"],
        "Decaying average of the time from the end of one pause to the end of the next of its kind.",
        |runtime, series| by_kind(runtime, series, |kind| kind.interval.get())
    },
    family! {
        Gauge, Averages, "gc_cost_ratio", ["kind"],
        "The share of time in pauses: a decaying average for young ones, and over the last 5 minutes \
         for the others. It moves only at a pause.",
        |runtime, series| {
            for (kind, _) in runtime.model.pauses.iter() {
                series.put(&[kind.label()], runtime.model.cost_of(kind));
            }
        }
    },
    family! {
        Gauge, Concurrent, "gc_cpu_ratio", [],
        "The share of the runtime's processors that concurrent collection and assists took in the \
         last minute (Go, and G1 from JDK 25).",
        |runtime, series| {
            series.put(&[], runtime.model.cpu_share(runtime.uptime()).map(|share| share.collector));
        }
    },
    family! {
        Gauge, Averages, "gc_mutator_cost_ratio", [],
        "The share of time left to the program: 1 less the young and major costs.",
        |runtime, series| series.put(&[], runtime.model.mutator_cost())
    },
];

fn by_kind(runtime: &Runtime, series: &mut Series, read: fn(&Pauses) -> Option<f64>) {
    for (kind, pauses) in runtime.model.pauses.iter() {
        series.put(&[kind.label()], read(pauses));
    }
}

fn histograms(runtime: &Runtime, series: &mut Series) {
    for (kind, Pauses { histogram, .. }) in runtime.model.pauses.iter() {
        series.put_histogram(&[kind.label()], histogram);
    }
}

fn percentiles(runtime: &Runtime, series: &mut Series) {
    let now = runtime.uptime();
    for (kind, pauses) in runtime.model.pauses.iter() {
        let Some(percentiles) = pauses.window.percentiles(now) else { continue };
        for (label, percent) in PERCENTILES {
            series.put(&[kind.label(), label], percentiles.at(percent));
        }
    }
}
