//! The columns of the table of runtimes, on the screen and in a pipe.

use std::cmp::Ordering;

use super::format;
use crate::report::{Forecast, Summary, Topic};
use crate::units::known;

pub struct Column {
    pub title: &'static str,
    pub is_number: bool,
    /// On a narrow screen, the highest number goes first.
    pub priority: u8,
    pub topic: Option<Topic>,
    pub applies: fn(&Summary) -> bool,
    pub text: fn(&Summary) -> String,
    /// The worst first, and unknown values last.
    pub order: fn(&Summary, &Summary) -> Ordering,
}

const NUMBER: Column = Column {
    title: "",
    is_number: true,
    priority: 0,
    topic: None,
    applies: |_| true,
    text: |_| String::new(),
    order: |_, _| Ordering::Equal,
};

/// The first is the order in which the daemon lists them.
pub const COLUMNS: &[Column] = &[
    Column {
        title: "STATUS",
        is_number: false,
        priority: 3,
        text: |runtime| runtime.status.label().to_owned(),
        ..NUMBER
    },
    Column {
        title: "APPLICATION",
        is_number: false,
        text: |runtime| runtime.application.to_string(),
        order: |a, b| a.application.cmp(&b.application),
        ..NUMBER
    },
    Column {
        title: "PID",
        priority: 4,
        text: |runtime| runtime.pid.to_string(),
        order: |a, b| (a.pid.len(), &a.pid).cmp(&(b.pid.len(), &b.pid)),
        ..NUMBER
    },
    Column {
        title: "COLLECTOR",
        is_number: false,
        priority: 9,
        text: |runtime| known(runtime.collector.as_deref(), str::to_owned),
        order: |a, b| {
            (a.collector.is_none(), &a.collector).cmp(&(b.collector.is_none(), &b.collector))
        },
        ..NUMBER
    },
    Column {
        title: "HEAP",
        priority: 5,
        text: |runtime| known(runtime.heap_used_bytes, format::whole_bytes),
        order: |a, b| b.heap_used_bytes.cmp(&a.heap_used_bytes),
        ..NUMBER
    },
    Column {
        title: "LIMIT",
        priority: 10,
        text: |runtime| known(runtime.heap_max_bytes, format::whole_bytes),
        order: |a, b| b.heap_max_bytes.cmp(&a.heap_max_bytes),
        ..NUMBER
    },
    Column {
        title: "PAUSES",
        priority: 6,
        text: |runtime| known(runtime.pauses_per_second, format::per_minute),
        order: |a, b| highest(a.pauses_per_second, b.pauses_per_second),
        ..NUMBER
    },
    Column {
        title: "P99",
        priority: 1,
        topic: Some(Topic::Pause),
        text: |runtime| known(runtime.pause_p99_seconds, format::duration),
        order: |a, b| highest(a.pause_p99_seconds, b.pause_p99_seconds),
        ..NUMBER
    },
    Column {
        title: "COST",
        priority: 2,
        topic: Some(Topic::Cost),
        text: |runtime| known(runtime.cost_ratio, format::percent),
        order: |a, b| highest(a.cost_ratio, b.cost_ratio),
        ..NUMBER
    },
    Column {
        title: "HEADROOM",
        priority: 8,
        topic: Some(Topic::Headroom),
        applies: |runtime| runtime.promotes || runtime.promotion_headroom_ratio.is_some(),
        text: |runtime| known(runtime.promotion_headroom_ratio, format::times),
        order: |a, b| lowest(a.promotion_headroom_ratio, b.promotion_headroom_ratio),
        ..NUMBER
    },
    Column {
        title: "FORECAST",
        priority: 7,
        topic: Some(Topic::Forecast),
        text: |runtime| {
            known(forecast(runtime), |(what, seconds)| format!("{what}:{}", format::span(seconds)))
        },
        order: |a, b| lowest(time_left(a), time_left(b)),
        ..NUMBER
    },
];

/// What runs out first, and in how many seconds. A full old generation only sets off a collection.
fn forecast(runtime: &Summary) -> Option<(&'static str, f32)> {
    let named = |what, forecast: Option<Forecast>| Some((what, forecast?.expected_seconds));
    let fatal =
        [named("heap", runtime.heap_exhaustion), named("memory", runtime.memory_exhaustion)];
    fatal
        .into_iter()
        .flatten()
        .min_by(|a, b| a.1.total_cmp(&b.1))
        .or(named("old", runtime.old_full))
}

fn time_left(runtime: &Summary) -> Option<f32> {
    forecast(runtime).map(|(_, seconds)| seconds)
}

fn highest(a: Option<f32>, b: Option<f32>) -> Ordering {
    b.unwrap_or(f32::MIN).total_cmp(&a.unwrap_or(f32::MIN))
}

fn lowest(a: Option<f32>, b: Option<f32>) -> Ordering {
    a.unwrap_or(f32::MAX).total_cmp(&b.unwrap_or(f32::MAX))
}
