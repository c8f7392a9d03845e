//! HotSpot's perfdata counters.

use std::fs::File;
use std::time::{Duration, SystemTime};

use super::Report;
use crate::event::{Kind, Name};
use crate::metric::Metric;
use crate::problem::{Problem, Reason};

/// The metrics of this source's readings.
pub static METRICS: &[&Metric] = &[];
pub static REASONS: &[&Reason] = &[];

/// Where a JVM's counters can be read: its perfdata file, or a range of `/proc/PID/mem`.
pub struct Region {
    pub file: File,
    pub offset: u64,
    pub len: u64,
}

/// What a JVM says of itself, once it has started.
#[derive(Clone, Debug, Default)]
pub struct Facts {
    /// Such as `17.0.15`.
    pub version: Option<Name>,
    /// Such as 17.
    pub feature_release: Option<u32>,
    /// `serial`, `parallel`, `cms`, `g1`, `zgc`, `shenandoah` or `epsilon`.
    pub collector: Option<Name>,
    pub started: Option<SystemTime>,
    /// The main class or jar, then the program's arguments. Secret.
    pub command: String,
    /// The JVM's options from every origin, joined by spaces. Secret.
    pub options: String,
    /// The kinds of pause that perfdata counts. A log may only explain these.
    pub counted: Vec<Kind>,
    /// The kinds of pause that this collector has and that only a log can count.
    pub uncounted: Vec<Kind>,
}

/// One counter, as the JVM wrote it.
pub struct RawCounter {
    pub name: String,
    /// A number, or a string, which may be secret.
    pub value: Result<i64, String>,
    pub unit: &'static str,
}

impl Region {
    pub fn dump(&self) -> Result<Vec<RawCounter>, Problem> {
        Ok(Vec::new())
    }
}

/// Turns successive reads of one JVM's counters into events.
pub struct Watcher {
    _region: Region,
}

impl Watcher {
    /// A `newborn` JVM started after the daemon, so its pauses count from its very first.
    pub fn new(region: Region, _newborn: bool) -> Self {
        Self { _region: region }
    }

    /// `None` until a poll has found the JVM started. No events are reported before that.
    pub fn facts(&self) -> Option<&Facts> {
        None
    }

    /// Fills in the report's events, counters and pause in progress, and says when to poll again.
    /// After an error it may be polled again, and goes on from the last good read.
    pub fn poll(&mut self, _report: &mut Report) -> Result<Duration, Problem> {
        Ok(Duration::from_secs(1))
    }

    /// The last poll, once the JVM has exited.
    pub fn finish(&mut self, _report: &mut Report) {}
}
