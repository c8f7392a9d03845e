//! The process as the kernel sees it, and where the time of its pauses went.

use super::{family, float};
use crate::collector::Runtime;
use crate::event::Vitals;
use crate::export::{Family, Series};

pub static FAMILIES: &[Family] = &[
    family! {
        Counter, Pauses, "gc_pause_part_seconds_total", ["part"],
        "Where the time of pauses, and of reaching their safepoints, went: `cpu`, `cpu_wait`, \
         `throttled`, `safepoint` or `other`.",
        |runtime, series| {
            let Some(totals) = runtime.model.splits.totals else { return };
            series.put(&["cpu"], totals.cpu);
            series.put(&["cpu_wait"], totals.cpu_wait);
            series.put(&["throttled"], totals.throttled);
            series.put(&["safepoint"], totals.safepoint);
            series.put(&["other"], totals.other);
        }
    },
    family! {
        Gauge, Process, "process_resident_bytes", [],
        "The process's memory that is in RAM, mapped files included.",
        |runtime, series| put(runtime, series, |vitals| Some(vitals.resident as f64))
    },
    family! {
        Gauge, Process, "process_swap_bytes", [],
        "The process's memory that is in swap.",
        |runtime, series| put(runtime, series, |vitals| float(vitals.swap))
    },
    family! {
        Counter, Process, "process_cpu_seconds_total", [],
        "CPU time of the process since it started, in user and system mode.",
        |runtime, series| put(runtime, series, |vitals| Some(vitals.cpu_time.as_secs_f64()))
    },
    family! {
        Gauge, Process, "memory_limit_bytes", [],
        "The tightest memory limit on the process's cgroup and its parents.",
        |runtime, series| put(runtime, series, |vitals| float(vitals.limits.memory_bytes))
    },
    family! {
        Gauge, Process, "memory_working_set_bytes", [],
        "Memory less inactive file cache, of the cgroup that sets the limit or else of the \
         process's own.",
        |runtime, series| put(runtime, series, |vitals| Some(vitals.group_memory?.working_set as f64))
    },
    family! {
        Gauge, Process, "cpu_limit_cores", [],
        "The tightest CPU quota on the process's cgroup and its parents.",
        |runtime, series| put(runtime, series, |vitals| vitals.limits.cpu_cores)
    },
    family! {
        Gauge, Forecasts, "forecast_memory_limit_seconds", ["bound"],
        "Time until the cgroup reaches its memory limit. No series unless its memory has been \
         rising steadily.",
        |runtime, series| {
            super::forecasts::put(series, runtime.model.footprint.time_to_limit(runtime.uptime()));
        }
    },
];

fn put(runtime: &Runtime, series: &mut Series, read: fn(Vitals) -> Option<f64>) {
    series.put(&[], runtime.model.footprint.latest.and_then(read));
}
