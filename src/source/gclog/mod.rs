//! HotSpot's GC logs.

pub mod parse;

use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::path::PathBuf;
use std::time::Duration;

use super::{Report, hsperf};
use crate::event::Name;
use crate::metric::Metric;
use crate::problem::{Problem, Reason};

/// The metrics of this source's readings.
pub static METRICS: &[&Metric] = &[];
pub static REASONS: &[&Reason] = &[];

/// The files that a JVM is writing, any of which may be a GC log.
pub trait OpenFiles {
    /// The regular files that it has open for writing. Bounded in cost, however many descriptors
    /// it has.
    fn list(&mut self) -> Result<Vec<OpenFile>, Problem>;

    /// Opens one for reading, if its descriptor still leads to the same file.
    fn open(&self, file: &OpenFile) -> Result<File, Problem>;

    /// The directory that it is in, where rotation leaves its earlier parts.
    fn directory(&self, _file: &OpenFile) -> Result<Box<dyn Directory>, Problem> {
        static UNSUPPORTED: Reason =
            Reason { label: "", severity: crate::problem::Severity::Advice, meaning: "", fix: "" };
        Err(UNSUPPORTED.because("the directory cannot be opened"))
    }

    /// Opens the file `name` in the same directory, such as one rotated away between two polls.
    fn open_beside(&self, file: &OpenFile, name: &OsStr) -> Result<File, Problem>;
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

/// All the GC logs of one live JVM.
pub struct Logs {}

impl Logs {
    /// A `newborn` JVM started after the daemon, so its pauses count from its very first.
    pub fn new(_pid: u32, _newborn: bool) -> Self {
        Self {}
    }

    /// Adds to the report's events and backlog, and says when to poll again. `perfdata` is `None`
    /// for a JVM that has none. Called after each poll of perfdata, so it paces its own reads.
    pub fn poll(
        &mut self,
        _files: &mut dyn OpenFiles,
        _perfdata: Option<&hsperf::Facts>,
        _report: &mut Report,
    ) -> Duration {
        Duration::from_secs(1)
    }

    /// Reads what is left, once the JVM has exited.
    pub fn finish(&mut self, _perfdata: Option<&hsperf::Facts>, _report: &mut Report) {}

    pub fn is_reading(&self) -> bool {
        false
    }

    /// What is wrong at present, with the exact option and `jcmd` line as the fix.
    pub fn problems(&self) -> Vec<Problem> {
        Vec::new()
    }

    /// The JVM's version, where a log has told it.
    pub fn version(&self) -> Option<Name> {
        None
    }

    /// Named as in [`hsperf::Facts::collector`].
    pub fn collector(&self) -> Option<Name> {
        None
    }
}
