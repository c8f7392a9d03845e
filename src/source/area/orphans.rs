//! Publishers whose segments were deleted before the daemon started, as logind does at a logout.
//!
//! Nothing can open such a segment again, so all that is left is to say that a runtime is missing.
//! Its lock still shows in `/proc/locks`, and its name in its publisher's memory map. Either read
//! can wait on other processes, so the search has a thread of its own, which ends with the last orphan.

use std::collections::HashSet;
use std::os::unix::fs::{DirEntryExt, MetadataExt};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::{fs, io, thread};

use parking_lot::Mutex;
use procfs::{LockKind, LockType};
use rustix::fs::makedev;
use tenured_publish::area::SEGMENT_SUFFIX;
use tracing::debug;

use super::DELETED;
use super::watch::PROBE_INTERVAL;
use crate::host::maps;
use crate::host::process::{Process, pids};
use crate::problem::Problem;

#[derive(Clone, Copy)]
struct Orphan {
    pid: u32,
    inode: u64,
}

#[derive(Default)]
pub struct Orphans(Arc<Mutex<Vec<Orphan>>>);

impl Orphans {
    pub fn search(area: PathBuf) -> Self {
        let orphans = Arc::<Mutex<_>>::default();
        let found = Arc::clone(&orphans);
        let follow = move || -> io::Result<()> {
            let mut left = find(&area)?;
            while !left.is_empty() && Arc::strong_count(&found) > 1 {
                *found.lock() = left.clone();
                thread::sleep(5 * PROBE_INTERVAL);
                let locked = locked_elsewhere(&area).unwrap_or_default();
                left.retain(|orphan| locked.contains(&orphan.inode));
            }
            found.lock().clear();
            Ok(())
        };
        let complain = |error| debug!(%error, "cannot look for deleted segments");
        let thread = thread::Builder::new().name("orphans".to_owned());
        _ = thread.spawn(move || follow().map_err(complain)).map_err(complain);
        Self(orphans)
    }

    pub fn problems(&self) -> Vec<Problem> {
        let describe = |orphan: &Orphan| {
            DELETED
                .because(format!("process {} publishes in a deleted segment, unread", orphan.pid))
        };
        self.0.lock().iter().map(describe).collect()
    }
}

fn find(area: &Path) -> io::Result<Vec<Orphan>> {
    let (inodes, mut orphans) = (locked_elsewhere(area)?, Vec::new());
    // On most hosts this saves reading any memory map.
    if inodes.is_empty() {
        return Ok(orphans);
    }
    for pid in pids()? {
        let Ok(process) = Process::open(pid) else { continue };
        let Ok(map) = maps::open(&process) else { continue };
        // It fails if the process has just ended.
        _ = maps::for_each(map, |maps::Mapping { path, inode, .. }| {
            if inodes.contains(&inode)
                && path.parent() == Some(area)
                && path.to_string_lossy().ends_with(SEGMENT_SUFFIX)
            {
                orphans.push(Orphan { pid, inode });
            }
        });
    }
    Ok(orphans)
}

/// The files on the area's file system that are locked as a live segment is, but are not in the area.
fn locked_elsewhere(area: &Path) -> io::Result<HashSet<u64>> {
    let device = fs::metadata(area)?.dev();
    let like_a_segment = procfs::locks().map_err(io::Error::other)?.into_iter().filter(|lock| {
        matches!((&lock.lock_type, &lock.kind), (LockType::ODF, LockKind::Write))
            && makedev(lock.devmaj, lock.devmin) == device
    });
    let locked = HashSet::from_iter(like_a_segment.map(|lock| lock.inode));
    let listed = HashSet::from_iter(fs::read_dir(area)?.flatten().map(|entry| entry.ino()));
    Ok(&locked - &listed)
}
