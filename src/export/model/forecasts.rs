//! The next pause, and the time until the old generation and the heap run out.

use super::{family, float};
use crate::export::{Family, Series};
use crate::policy::Estimate;

pub static FAMILIES: &[Family] = &[
    family! {
        Gauge, Forecasts, "forecast_pause_seconds", ["kind", "bound"],
        "The next pause: `expected`, and a `cautious` length that it should seldom exceed.",
        |runtime, series| {
            for (kind, _) in runtime.model.pauses.iter() {
                for (bound, seconds) in bounds(runtime.model.next_pause(kind)) {
                    series.put(&[kind.label(), bound], seconds);
                }
            }
        }
    },
    family! {
        Gauge, Forecasts, "forecast_old_full_seconds", ["bound"],
        "Time until the old generation cannot take a promotion, if nothing is collected from it \
         first. Reaching 0 is routine for Serial and Parallel.",
        |runtime, series| put(series, runtime.model.old_exhaustion(runtime.uptime()))
    },
    family! {
        Gauge, Forecasts, "forecast_heap_exhaustion_seconds", ["bound"],
        "Time until live data fills the heap. No series unless it has been rising steadily.",
        |runtime, series| put(series, runtime.model.heap_exhaustion(runtime.uptime()))
    },
    family! {
        Gauge, Forecasts, "old_live_bytes", [],
        "Live data, as measured after the latest old collection.",
        |runtime, series| series.put(&[], float(runtime.model.live_data().map(|live| live.bytes)))
    },
];

fn bounds(estimate: Option<Estimate>) -> impl Iterator<Item = (&'static str, f64)> {
    estimate.into_iter().flat_map(|time| [("expected", time.expected), ("cautious", time.cautious)])
}

pub(super) fn put(series: &mut Series, estimate: Option<Estimate>) {
    bounds(estimate).for_each(|(bound, seconds)| series.put(&[bound], seconds));
}
