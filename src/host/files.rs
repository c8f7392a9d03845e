//! Opens files that a local user chose, without lending that user the daemon's privileges.
//!
//! A file is first pinned with `O_PATH`, which opens nothing: no FIFO blocks and no driver runs.
//! It is opened for reading, through that pin, only once it is known to be a regular file of the
//! expected user.

use std::ffi::OsStr;
use std::fs::File;
use std::io;
use std::os::fd::{AsFd, AsRawFd, BorrowedFd};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::{Component, Path, PathBuf};

use rustix::fs::{CWD, OFlags, readlinkat};
use rustix::io::Errno;

use super::process::{Process, open_at};
use super::reasons::{FILE_REFUSED, cannot_read};
use crate::problem::Problem;

/// A file that has been found but not opened.
pub struct Pin {
    handle: File,
    /// For messages, such as "its perfdata file".
    what: &'static str,
}

impl Pin {
    /// Walks down from `root` one name at a time, following no symbolic link and never going up.
    pub fn beneath(root: impl AsFd, path: &Path, what: &'static str) -> Result<Self, Problem> {
        let refusal = || FILE_REFUSED.because(format!("the path to {what} has a link in it"));
        let mut handle =
            root.as_fd().try_clone_to_owned().map_err(|error| cannot_read(what, error))?;
        for component in path.components().filter(|&part| part != Component::RootDir) {
            let Component::Normal(name) = component else { return Err(refusal()) };
            handle = open_at(&handle, name, OFlags::PATH | OFlags::NOFOLLOW).map_err(|error| {
                if error == Errno::NOTDIR { refusal() } else { cannot_read(what, error) }
            })?;
        }
        Ok(Self { handle: handle.into(), what })
    }

    /// `path` is as the process sees it.
    pub fn inside(process: &Process, path: &Path, what: &'static str) -> Result<Self, Problem> {
        Self::beneath(Self::through(process, "root", what)?, path, what)
    }

    /// Follows one of the kernel's own links under `/proc/PID`.
    pub fn through(process: &Process, link: &str, what: &'static str) -> Result<Self, Problem> {
        let handle = open_at(process.dir(), link, OFlags::PATH);
        Ok(Self { handle: handle.map_err(|error| cannot_read(what, error))?.into(), what })
    }

    pub fn metadata(&self) -> Result<std::fs::Metadata, Problem> {
        self.handle.metadata().map_err(|error| cannot_read(self.what, error))
    }

    pub fn open(self, owner: u32) -> Result<File, Problem> {
        let (metadata, what) = (self.metadata()?, self.what);
        if !metadata.is_file() {
            return Err(FILE_REFUSED.because(format!("{what} is not a regular file")));
        }
        if metadata.uid() != owner {
            let found = metadata.uid();
            return Err(FILE_REFUSED.because(format!("{what} belongs to uid {found}, not {owner}")));
        }
        reopen(&self.handle).map_err(|error| cannot_read(what, error))
    }
}

impl AsFd for Pin {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.handle.as_fd()
    }
}

/// Opens a file that the operator named, unless it is a FIFO, a device or the like.
pub fn open_regular(path: &Path) -> io::Result<File> {
    let handle = File::from(open_at(CWD, path, OFlags::PATH)?);
    if !handle.metadata()?.is_file() {
        return Err(io::Error::other("it is not a regular file"));
    }
    reopen(&handle)
}

pub(super) fn reopen(handle: &File) -> io::Result<File> {
    // Without `NONBLOCK`, a lease on the file would hold the call for 45 s.
    let path = format!("/proc/self/fd/{}", handle.as_raw_fd());
    Ok(open_at(CWD, path, OFlags::RDONLY | OFlags::NONBLOCK)?.into())
}

pub fn read_link(process: &Process, link: &str) -> Option<PathBuf> {
    let target = readlinkat(process.dir(), link, Vec::new()).ok()?;
    Some(OsStr::from_bytes(target.as_bytes()).into())
}

/// A path from `/proc`, without the kernel's note that the file has been removed.
pub fn undeleted(path: &[u8]) -> &Path {
    Path::new(OsStr::from_bytes(path.strip_suffix(b" (deleted)").unwrap_or(path)))
}

/// Turns a path from `/proc` into the process's own, which is shorter under `chroot`.
pub fn as_seen_by(process: &Process, path: &Path) -> PathBuf {
    let inner = read_link(process, "root").and_then(|root| path.strip_prefix(root).ok());
    Path::new("/").join(inner.unwrap_or(path))
}

#[cfg(test)]
mod tests {
    use std::fs;
    use std::os::unix::fs::symlink;

    use rustix::fs::{FileType, Mode, mknodat};

    use super::*;

    #[test]
    fn only_a_plain_file_of_the_right_user_is_opened() {
        let root = tempfile::tempdir().unwrap();
        let at = |name| root.path().join(name);
        fs::create_dir(at("dir")).unwrap();
        fs::write(at("dir/file"), "").unwrap();
        symlink("file", at("dir/link")).unwrap();
        symlink("dir", at("linked")).unwrap();
        mknodat(CWD, at("fifo"), FileType::Fifo, Mode::RUSR, 0).unwrap();

        let me = rustix::process::geteuid().as_raw();
        let refusal = |path: &str, owner| {
            let root = File::open(&root).unwrap();
            let opened = Pin::beneath(root, path.as_ref(), "it").and_then(|pin| pin.open(owner));
            opened.err().map(|problem| problem.reason.label)
        };
        assert_eq!(refusal("/dir/file", me), None);
        assert_eq!(refusal("/dir/file", me + 1), Some("file_refused"));
        for path in ["/dir/link", "/linked/file", "/dir/../dir/file", "/fifo", "/dir"] {
            assert_eq!(refusal(path, me), Some("file_refused"), "{path}");
        }
    }
}
