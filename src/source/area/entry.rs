//! One name in the area, and the safe ways to open and remove it.

use std::ffi::{CStr, CString};
use std::fmt;
use std::fs::File;
use std::os::fd::OwnedFd;
use std::os::unix::fs::MetadataExt;
use std::sync::Arc;
use std::time::{Duration, UNIX_EPOCH};

use rustix::fs::{AtFlags, FileType, Mode, OFlags, StatxFlags, openat, statx, unlinkat};
use rustix::io::Errno;
use tenured_publish::area::{DRAFT_SUFFIX, SEGMENT_SUFFIX, SETTLING_TIME};

use super::UNSWEPT;
use super::decode::Fault;
use super::reader::Reader;
use crate::problem::Problem;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sort {
    Segment,
    /// A segment whose set-up is under way.
    Draft,
    /// One whose set-up should have ended long ago.
    StaleDraft,
    Misnamed,
    NotAFile,
}

#[derive(Clone, Debug)]
pub struct Entry {
    dir: Arc<OwnedFd>,
    pub name: CString,
    pub owner: u32,
    pub sort: Sort,
    inode: u64,
}

impl Entry {
    /// Never blocks, even where a user has mounted something on the name.
    pub fn look_up(dir: &Arc<OwnedFd>, name: &CStr) -> rustix::io::Result<Self> {
        let flags = AtFlags::SYMLINK_NOFOLLOW | AtFlags::STATX_DONT_SYNC | AtFlags::NO_AUTOMOUNT;
        let stat = statx(dir, name, flags, StatxFlags::BASIC_STATS)?;
        let ends_with = |suffix: &str| name.to_bytes().ends_with(suffix.as_bytes());
        let settled = Duration::from_secs(stat.stx_mtime.tv_sec.max(0) as u64) + SETTLING_TIME;
        let sort = match FileType::from_raw_mode(stat.stx_mode.into()) {
            FileType::RegularFile if ends_with(SEGMENT_SUFFIX) => Sort::Segment,
            FileType::RegularFile if ends_with(DRAFT_SUFFIX) => match UNIX_EPOCH.elapsed() {
                Ok(now) if now > settled => Sort::StaleDraft,
                _ => Sort::Draft,
            },
            FileType::RegularFile => Sort::Misnamed,
            _ => Sort::NotAFile,
        };
        let (owner, inode) = (stat.stx_uid, stat.stx_ino);
        Ok(Self { dir: Arc::clone(dir), name: name.to_owned(), owner, sort, inode })
    }

    /// Whether the name still leads to the same file.
    pub fn is_there(&self) -> bool {
        Self::look_up(&self.dir, &self.name).is_ok_and(|now| now.inode == self.inode)
    }

    /// `None` if the name has gone, or now leads to something else.
    pub fn open(&self) -> Result<Option<File>, Fault> {
        // Each flag is for something that may have taken the file's place since it was looked up.
        let flags = OFlags::NOFOLLOW | OFlags::NONBLOCK | OFlags::NOCTTY;
        let flags = flags | OFlags::RDONLY | OFlags::CLOEXEC;
        let file = match openat(&self.dir, &self.name, flags, Mode::empty()) {
            Ok(file) => File::from(file),
            Err(_) if !self.is_there() => return Ok(None),
            Err(error) => return Err(Fault::Io(error.into())),
        };
        let metadata = file.metadata()?;
        let is_same = (metadata.ino(), metadata.uid()) == (self.inode, self.owner);
        Ok((is_same && metadata.is_file()).then_some(file))
    }

    pub fn remove(&self) -> Result<(), Problem> {
        match self.is_there().then(|| unlinkat(&self.dir, &self.name, AtFlags::empty())) {
            None | Some(Ok(()) | Err(Errno::NOENT)) => Ok(()),
            Some(Err(error)) => Err(UNSWEPT.because(format_args!("cannot remove {self}: {error}"))),
        }
    }
}

/// Gives the name only if it is such as publishers make, since any other is a user's own text.
impl fmt::Display for Entry {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let stem = self.name.to_str().ok().and_then(|name| name.strip_suffix(SEGMENT_SUFFIX));
        match stem
            .filter(|stem| stem.len() == 16 && stem.bytes().all(|byte| byte.is_ascii_hexdigit()))
        {
            Some(stem) => write!(f, "the area's {stem}{SEGMENT_SUFFIX} (uid {})", self.owner),
            None => write!(f, "the area's file with inode {} (uid {})", self.inode, self.owner),
        }
    }
}

/// Checks an open file as a whole, and its header.
pub fn reader_of(file: &File) -> Result<Reader, Fault> {
    const BLOCK_BYTES: u64 = 512;
    let metadata = file.metadata()?;
    if !metadata.is_file() {
        return Err(Fault::NotAFile);
    }
    let reader = Reader::open(file, metadata.len())?;
    let is_sparse = metadata.blocks().saturating_mul(BLOCK_BYTES) < metadata.len();
    if is_sparse { Err(Fault::Sparse) } else { Ok(reader) }
}
