//! HotSpot's GC logs: the only source that says which phase of a pause took the time.
//!
//! [`parse`] is pure, and serves `tenured analyze` too. [`Logs`] follows a live JVM's files.

mod live;
pub mod parse;

use crate::metric::{Group, Metric};
use crate::problem::Reason;
pub use live::{Console, Logs, Unwrapper, Writers, advice, expectations};

/// The metrics of this source's readings.
pub static METRICS: &[&Metric] = &[&UNKNOWN_LINES, &DROPPED_LINES, &GAPS];
pub static REASONS: &[&Reason] = &[
    &advice::NEEDED,
    &advice::ABSENT,
    &advice::THIN,
    &advice::UNREADABLE,
    &advice::SHARED,
    &advice::FLOODED,
];

static UNKNOWN_LINES: Metric = Metric::counter(
    Group::Runtime,
    "gc_log_unknown_lines_total",
    "Lines of the JVM's GC logs that were skipped as foreign or garbled.",
);
static DROPPED_LINES: Metric = Metric::counter(
    Group::Runtime,
    "gc_log_dropped_lines_total",
    "Lines that the JVM says it dropped from its GC logs, under asynchronous logging.",
);
static GAPS: Metric = Metric::counter(
    Group::Runtime,
    "gc_log_gaps_total",
    "Places where part of a GC log may be missing: dropped, or rotated away before it was read.",
);
