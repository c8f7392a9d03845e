//! The files that rotation makes of one log.
//!
//! A unified log `F` is renamed to `F.0`, `F.1` and so on, and JDK 8's `F.N.current` to `F.N`. Both
//! wrap round, so the numbers form a ring. Times of writing order it only roughly, since several
//! files can fill within one tick of the file system's clock.
//!
//! An engine's files form a row. The kubelet renames `F` to `F.DATE-TIME`, and Docker renames it to
//! `F.1` and each older file to the next number. Both may compress older files, which are not read.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use super::part::{FileId, Part};
use super::writers::Others;
use crate::host::{Directory, Envelope, OpenFile};

/// No more of a log's files than this are opened at a rotation.
const MEMBERS_MAX: usize = 128;

pub struct Family {
    /// The path that the JVM was told to log to.
    base: PathBuf,
    directory: Option<Box<dyn Directory>>,
    envelope: Option<Envelope>,
    others: Others,
}

/// The files that came after a given one, oldest first.
#[derive(Default)]
pub struct Sequel {
    pub parts: Vec<Part>,
    /// The given file is still in the ring, so none after it has been overwritten.
    pub is_whole: bool,
}

impl Family {
    pub fn new(file: &OpenFile, directory: Option<Box<dyn Directory>>, others: Others) -> Self {
        Self { base: base_of(&file.path), directory, envelope: file.envelope, others }
    }

    pub fn is_an_engine_s(&self) -> bool {
        self.envelope.is_some()
    }

    pub fn includes(&self, path: &Path) -> bool {
        base_of(path) == self.base
    }

    fn names(&self, prefix: Option<&OsStr>) -> Vec<OsString> {
        self.directory
            .as_ref()
            .zip(prefix)
            .map(|(dir, prefix)| dir.names(prefix))
            .unwrap_or_default()
    }

    /// Two JVMs that are given one path rename each other's files, and each goes on with its own.
    fn open(&self, name: &OsStr) -> Option<Part> {
        Part::new(self.directory.as_ref()?.open(name)?)
            .filter(|part| !self.others.write_to(part.id))
    }

    /// The file that the JVM wrote last.
    pub fn current(&self) -> Option<Part> {
        let names = self.names(self.base.file_name());
        let current = names.iter().filter(|name| self.includes(&self.base.with_file_name(name)));
        current
            .take(MEMBERS_MAX)
            .filter_map(|name| self.open(name))
            .max_by_key(|part| part.modified)
    }

    /// The rotated files after `after` and before `until`, of those written at or after `since`.
    pub fn between(&self, after: Option<FileId>, since: SystemTime, until: FileId) -> Sequel {
        let Some(base) = self.base.file_name() else { return Sequel::default() };
        let number = |name: &OsStr| {
            let suffix = name.as_bytes().strip_prefix(base.as_bytes())?.strip_prefix(b".")?;
            let number = str::from_utf8(suffix).ok()?.replace('-', "").parse::<i64>().ok()?;
            Some(if self.envelope == Some(Envelope::Docker) { -number } else { number })
        };
        let mut names: Vec<_> = self
            .names(Some(base))
            .into_iter()
            .filter_map(|name| Some((number(&name)?, name)))
            .collect();
        names.sort_unstable();
        let recent = names
            .iter()
            .filter_map(|(_, name)| self.open(name))
            .filter(|part| part.modified >= since);
        let mut ring: Vec<_> = recent.take(MEMBERS_MAX).collect();

        let given = ring.iter().position(|part| Some(part.id) == after);
        let oldest = ring
            .windows(2)
            .position(|pair| pair[1].modified < pair[0].modified)
            .map(|older| older + 1);
        if self.is_an_engine_s() {
            ring.drain(..given.unwrap_or(0));
        } else {
            ring.rotate_left(given.or(oldest).unwrap_or(0));
        }
        let parts =
            ring.into_iter().skip(given.is_some().into()).take_while(|part| part.id != until);
        Sequel { parts: parts.collect(), is_whole: given.is_some() }
    }

    /// What is left of `truncated`, in a copy such as `logrotate` makes before it truncates.
    pub fn copy_of(&self, truncated: &Part) -> Option<Part> {
        let names = self.names(self.base.file_stem());
        let copies = names
            .iter()
            .take(MEMBERS_MAX)
            .filter_map(|name| self.open(name)?.resume_copy_of(truncated));
        copies.max_by_key(|copy| copy.len)
    }
}

fn base_of(path: &Path) -> PathBuf {
    match path.extension() {
        Some(extension) if extension == "current" => path.with_extension("").with_extension(""),
        _ => path.to_owned(),
    }
}
