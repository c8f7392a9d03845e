//! The files that a process is writing, as the follower of its logs needs to see them.

use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::path::PathBuf;

use crate::problem::Problem;

/// The files that a process is writing, any of which may be a GC log.
pub trait OpenFiles {
    /// The regular files that it has open for writing. Bounded in cost, however many descriptors
    /// it has.
    fn list(&mut self) -> Result<Vec<OpenFile>, Problem>;

    /// Opens one for reading, if its descriptor still leads to the same file.
    fn open(&self, file: &OpenFile) -> Result<File, Problem>;

    /// Whether the process is still writing it.
    fn is_open(&self, file: &OpenFile) -> bool {
        self.open(file).is_ok()
    }

    /// The directory that it is in, where rotation leaves its earlier parts.
    fn directory(&self, file: &OpenFile) -> Result<Box<dyn Directory>, Problem>;
}

/// A directory that a process logs to. It stays readable after the process has exited.
pub trait Directory: Send {
    /// The names in it that start with `prefix`. Bounded in cost, however many it has.
    fn names(&self, prefix: &OsStr) -> Vec<OsString>;

    /// Opens one for reading, if it is a regular file of the process's user.
    fn open(&self, name: &OsStr) -> Option<File>;
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct OpenFile {
    pub descriptor: i32,
    /// As the process sees it.
    pub path: PathBuf,
    /// Device and inode.
    pub id: (u64, u64),
    /// For a container's log, which an engine writes on the process's behalf and at a path of ours.
    pub envelope: Option<Envelope>,
}

/// The records in which an engine wraps each line.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Envelope {
    Cri,
    Docker,
}

impl OpenFile {
    pub fn is_console(&self) -> bool {
        matches!(self.descriptor, 1 | 2)
    }
}
