//! One file of a log, and how far it has been read.

use std::fs::{File, Metadata};
use std::io;
use std::os::unix::fs::{FileExt, MetadataExt};
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use rustix::fs::{SeekFrom, seek};

/// Enough to span a stamp or a collection's number, so that no other stretch of a log is the same.
const ANCHOR_LEN: usize = 256;

/// An engine makes its new file this soon after it has removed the old one.
const REPLACED_WITHIN: Duration = Duration::from_millis(100);

/// Device and inode.
pub type FileId = (u64, u64);

pub struct Part {
    file: File,
    pub id: FileId,
    /// When the file was created, if its file system tells.
    pub born: Option<SystemTime>,
    /// Its length and the time of its latest write, as last seen.
    pub len: u64,
    pub modified: SystemTime,
    pub offset: u64,
    /// The bytes just before `offset`. A file that was truncated and has grown back lacks them.
    anchor: Vec<u8>,
}

pub enum Read<'a> {
    Bytes(&'a [u8]),
    /// With these, all that the file was known to hold has been read.
    Last(&'a [u8]),
    End,
    Truncated,
}

impl Part {
    pub fn new(file: File) -> Option<Self> {
        let metadata = file.metadata().ok().filter(Metadata::is_file)?;
        Some(Self {
            file,
            id: (metadata.dev(), metadata.ino()),
            born: metadata.created().ok(),
            len: metadata.len(),
            modified: metadata.modified().ok()?,
            offset: 0,
            anchor: Vec::new(),
        })
    }

    /// Looks at the file again, and returns whether it has changed or has bytes unread.
    pub fn refresh(&mut self) -> bool {
        let known = (self.len, self.modified);
        if let Ok(metadata) = self.file.metadata() {
            (self.len, self.modified) =
                (metadata.len(), metadata.modified().unwrap_or(self.modified));
        }
        known != (self.len, self.modified) || self.offset != self.len
    }

    /// Moves to the first data at or after `offset`. JDK 8 does not append, so a file that is
    /// truncated under it grows back with a hole as long as the file was.
    pub fn seek(&mut self, offset: u64) {
        self.offset = seek(&self.file, SeekFrom::Data(offset)).unwrap_or(offset);
        self.anchor.clear();
    }

    /// Up to `limit` bytes from `offset` on, without moving.
    pub fn peek(&self, offset: u64, limit: usize) -> Vec<u8> {
        let mut bytes =
            vec![0; limit.min(self.len.saturating_sub(offset).try_into().unwrap_or(limit))];
        let len = self.file.read_at(&mut bytes, offset).unwrap_or(0);
        bytes.truncate(len);
        bytes
    }

    /// `buffer` must be longer than an anchor.
    pub fn read<'a>(&mut self, buffer: &'a mut [u8]) -> io::Result<Read<'a>> {
        if self.anchor.is_empty() {
            self.seek(self.offset);
        }
        let len = self.file.read_at(buffer, self.offset - self.anchor.len() as u64)?;
        let Some(new) = buffer[..len].strip_prefix(&*self.anchor) else {
            return Ok(Read::Truncated);
        };
        if new.is_empty() {
            self.refresh();
            return Ok(if self.len < self.offset { Read::Truncated } else { Read::End });
        }
        self.offset += new.len() as u64;
        buffer[len.saturating_sub(ANCHOR_LEN)..len].clone_into(&mut self.anchor);
        let is_last = self.offset == self.len && len < buffer.len();
        Ok(if is_last { Read::Last(new) } else { Read::Bytes(new) })
    }

    /// As of the last look at its length.
    pub fn unread(&self) -> u64 {
        self.len.saturating_sub(self.offset)
    }

    /// Whether this file was made as `old` was removed, so that no other came between them.
    pub fn replaced(&self, old: &Self) -> bool {
        let removed = old.file.metadata().ok().and_then(|old| {
            let changed = Duration::new(old.ctime().try_into().ok()?, old.ctime_nsec() as u32);
            UNIX_EPOCH.checked_add(changed + REPLACED_WITHIN)
        });
        self.born.is_some() && self.born <= removed
    }

    /// Takes over `original`'s place, if this is a copy of what has been read of it.
    pub fn resume_copy_of(mut self, original: &Self) -> Option<Self> {
        let Self { offset, anchor, id, .. } = original;
        let is_copy = self.id != *id
            && !anchor.is_empty()
            && self.peek(offset - anchor.len() as u64, anchor.len()) == *anchor;
        (self.offset, self.anchor) = (*offset, anchor.clone());
        is_copy.then_some(self)
    }
}
