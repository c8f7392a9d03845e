//! HotSpot's GC logs: the only source that says which phase of a pause took the time.
//!
//! [`parse`] is pure, and serves `tenured analyze` too. [`Logs`] follows a live JVM's files.

mod live;
pub mod parse;

use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::path::PathBuf;

use crate::metric::{Group, Metric};
use crate::problem::{Problem, Reason};
pub use live::Logs;
pub use live::advice;

/// The metrics of this source's readings.
pub static METRICS: &[&Metric] = &[&UNKNOWN_LINES, &DROPPED_LINES, &GAPS];
pub static REASONS: &[&Reason] = &[&advice::NEEDED, &advice::ABSENT, &advice::THIN];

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

/// The files that a JVM is writing, any of which may be a GC log.
pub trait OpenFiles {
    /// The regular files that it has open for writing. Bounded in cost, however many descriptors
    /// it has.
    fn list(&mut self) -> Result<Vec<OpenFile>, Problem>;

    /// Opens one for reading, if its descriptor still leads to the same file.
    fn open(&self, file: &OpenFile) -> Result<File, Problem>;

    /// The directory that it is in, where rotation leaves its earlier parts.
    fn directory(&self, file: &OpenFile) -> Result<Box<dyn Directory>, Problem>;
}

/// A directory that a JVM logs to. It stays readable after the JVM has exited.
pub trait Directory: Send {
    /// The names in it that start with `prefix`. Bounded in cost, however many it has.
    fn names(&self, prefix: &OsStr) -> Vec<OsString>;

    /// Opens one for reading, if it is a regular file of the JVM's user.
    fn open(&self, name: &OsStr) -> Option<File>;
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct OpenFile {
    pub descriptor: i32,
    /// As the JVM sees it.
    pub path: PathBuf,
    /// Device and inode.
    pub id: (u64, u64),
}
