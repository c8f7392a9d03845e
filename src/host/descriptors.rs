//! The files that a JVM has open for writing, found at a bounded cost.
//!
//! A JVM may have 100,000 sockets. Each listing looks at its lowest descriptors, where logs
//! usually are, at those that held a file last time, and at the next stretch of the rest.

use std::collections::BTreeSet;
use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::mem::MaybeUninit;
use std::os::fd::OwnedFd;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::os::unix::fs::MetadataExt;

use rustix::fs::{AtFlags, Dir, FileType, Mode, OFlags, RawDir, SeekFrom, seek, statat};

use super::files::{Pin, as_seen_by, read_link, undeleted};
use super::output::ContainerLog;
use super::process::{Process, open_at};
use super::reasons::{READ_FAILED, cannot_read};
use crate::host::{Directory, OpenFile, OpenFiles};
use crate::problem::Problem;

/// How many of the lowest descriptors are looked at every time.
const LOWEST: usize = 64;
/// How many of the others are.
const STRETCH: usize = 1024;
const MAX_FILES: usize = 256;
const MAX_DIRECTORY_ENTRIES: usize = 10_000;

pub struct Descriptors {
    process: Process,
    container_log: Option<ContainerLog>,
    with_files: Vec<i32>,
    /// Where in the `fd` directory the next stretch begins, or 0 for just after the lowest.
    cursor: u64,
}

impl Descriptors {
    pub fn new(process: Process) -> Self {
        Self { process, container_log: None, with_files: Vec::new(), cursor: 0 }
    }

    pub fn process(&self) -> &Process {
        &self.process
    }

    /// Lists this too, in place of the pipe that leads to it.
    pub fn add_container_log(&mut self, log: ContainerLog) {
        self.container_log = Some(log);
    }

    fn container_log(&self, file: &OpenFile) -> Option<&ContainerLog> {
        self.container_log.as_ref().filter(|_| file.envelope.is_some())
    }

    fn due(&mut self, dir: &OwnedFd) -> rustix::io::Result<BTreeSet<i32>> {
        let mut due = BTreeSet::from_iter(self.with_files.iter().copied());
        if let Some(after_lowest) = read_numbers(dir, 0, LOWEST, &mut due)? {
            let from = self.cursor.max(after_lowest);
            self.cursor = read_numbers(dir, from, STRETCH, &mut due)?.unwrap_or(0);
        }
        Ok(due)
    }

    fn written_file(&self, descriptor: i32) -> Option<OpenFile> {
        let (dir, link) = (self.process.dir(), format!("fd/{descriptor}"));
        // The link's own mode says how the file was opened. HotSpot opens a log for writing only,
        // which sets it apart from sockets and data files. Its standard output can be either way.
        let mode = Mode::from_raw_mode(statat(dir, &link, AtFlags::SYMLINK_NOFOLLOW).ok()?.st_mode);
        if !mode.contains(Mode::WUSR) || (mode.contains(Mode::RUSR) && descriptor > 2) {
            return None;
        }
        let path = read_link(&self.process, &link).filter(|path| path.is_absolute())?;
        let stat = statat(dir, &link, AtFlags::empty()).ok()?;
        FileType::from_raw_mode(stat.st_mode).is_file().then(|| OpenFile {
            descriptor,
            path: as_seen_by(&self.process, undeleted(path.as_os_str().as_bytes())),
            id: (stat.st_dev, stat.st_ino),
            envelope: None,
        })
    }
}

/// Adds up to `limit` descriptors to `numbers`, and returns where the rest begin, if there may be any.
fn read_numbers(
    dir: &OwnedFd,
    from: u64,
    limit: usize,
    numbers: &mut BTreeSet<i32>,
) -> rustix::io::Result<Option<u64>> {
    seek(dir, SeekFrom::Start(from))?;
    let mut buffer = [MaybeUninit::uninit(); 2048];
    let (mut entries, mut next) = (RawDir::new(dir, &mut buffer), from);
    for _ in 0..limit {
        let Some(entry) = entries.next().transpose()? else { return Ok(None) };
        numbers.extend(entry.file_name().to_str().ok().and_then(|name| name.parse::<i32>().ok()));
        next = entry.next_entry_cookie();
    }
    Ok(Some(next))
}

impl OpenFiles for Descriptors {
    fn list(&mut self) -> Result<Vec<OpenFile>, Problem> {
        let due = open_at(self.process.dir(), "fd", OFlags::DIRECTORY)
            .and_then(|dir| self.due(&dir))
            .map_err(|error| cannot_read("its open files", error))?;
        let files = due.into_iter().filter_map(|descriptor| self.written_file(descriptor));
        let mut files: Vec<_> = files.take(MAX_FILES).collect();
        self.with_files = files.iter().map(|file| file.descriptor).collect();
        files.extend(self.container_log.as_ref().and_then(ContainerLog::listed));
        Ok(files)
    }

    fn open(&self, file: &OpenFile) -> Result<File, Problem> {
        if let Some(log) = self.container_log(file) {
            return log.open(file);
        }
        let pin = Pin::through(&self.process, &format!("fd/{}", file.descriptor), "its log")?;
        let metadata = pin.metadata()?;
        if (metadata.dev(), metadata.ino()) != file.id {
            return Err(READ_FAILED.because("its log was closed while it was being opened"));
        }
        pin.open(self.process.uid())
    }

    fn is_open(&self, file: &OpenFile) -> bool {
        if let Some(log) = self.container_log(file) {
            return log.open(file).is_ok();
        }
        let found = statat(self.process.dir(), format!("fd/{}", file.descriptor), AtFlags::empty());
        found.is_ok_and(|stat| (stat.st_dev, stat.st_ino) == file.id)
    }

    fn directory(&self, file: &OpenFile) -> Result<Box<dyn Directory>, Problem> {
        if let Some(log) = self.container_log(file) {
            return log.directory();
        }
        let path = file.path.parent().unwrap_or(&file.path);
        let pin = Pin::inside(&self.process, path, "its rotated log")?;
        Ok(Box::new(LogDirectory { pin, owner: self.process.uid() }))
    }
}

pub(super) struct LogDirectory {
    pub pin: Pin,
    pub owner: u32,
}

impl Directory for LogDirectory {
    fn names(&self, prefix: &OsStr) -> Vec<OsString> {
        let entries = open_at(&self.pin, ".", OFlags::DIRECTORY).and_then(Dir::new);
        let entries = entries.into_iter().flatten().take(MAX_DIRECTORY_ENTRIES).flatten();
        let names = entries.map(|entry| OsString::from_vec(entry.file_name().to_bytes().into()));
        names.filter(|name| name.as_bytes().starts_with(prefix.as_bytes())).collect()
    }

    fn open(&self, name: &OsStr) -> Option<File> {
        Pin::beneath(&self.pin, name.as_ref(), "its rotated log").ok()?.open(self.owner).ok()
    }
}

#[cfg(test)]
mod tests {
    use std::io::Read;
    use std::os::fd::AsRawFd;

    use super::*;

    fn own() -> Descriptors {
        Descriptors::new(Process::open(std::process::id()).unwrap())
    }

    #[test]
    fn a_log_is_listed_and_read_but_a_data_file_is_not() {
        let dir = tempfile::tempdir().unwrap();
        let at = |name| dir.path().canonicalize().unwrap().join(name);
        let log = File::create(at("gc.log")).unwrap();
        let _data = File::create_new(at("data")).unwrap();
        std::fs::write(at("gc.log.0"), "older").unwrap();

        let mut descriptors = own();
        let mut files = descriptors.list().unwrap();
        files.retain(|file| file.path.starts_with(at("")));
        let [file] = &files[..] else { panic!("{files:?}") };
        assert_eq!((file.descriptor, &file.path), (log.as_raw_fd(), &at("gc.log")));
        assert!(descriptors.open(file).is_ok() && descriptors.is_open(file));

        let mut text = String::new();
        let directory = descriptors.directory(file).unwrap();
        assert_eq!(directory.names("gc.log.".as_ref()), ["gc.log.0"]);
        directory.open("gc.log.0".as_ref()).unwrap().read_to_string(&mut text).unwrap();
        assert_eq!(text, "older");

        drop(log);
        assert!(descriptors.open(file).is_err() && !descriptors.is_open(file));
    }
}
