//! The area's directory as a boot or a clean-up may leave it: repaired, or else reported.

use std::os::fd::OwnedFd;
use std::path::Path;

use rustix::fs::{Dir, Mode, Stat, fchmod};
use tenured_publish::area::{DRAFT_SUFFIX, SEGMENT_SUFFIX};
use tracing::info;

use super::{CLOSED, UNUSABLE};
use crate::problem::Problem;

/// How a container engine makes a mount point that is missing, as the area is after each boot.
const MOUNT_POINT_MODE: u32 = 0o755;
const OPEN_TO_ALL: u32 = 0o1777;

pub fn repair(dir: &OwnedFd, stat: &Stat, path: &Path) -> Result<(), Problem> {
    let path = path.display();
    // Opening by name reaches a deleted directory only if that is mounted there.
    if stat.st_nlink == 0 {
        let problem = UNUSABLE.because(format!("the directory mounted on {path} was deleted"));
        return Err(problem.with_fix("Restart the daemon's container, which mounts the area anew."));
    }
    if is_left_by_a_container_engine(dir, stat) {
        fchmod(dir, Mode::from_raw_mode(OPEN_TO_ALL))
            .map_err(|error| CLOSED.because(format!("cannot give {path} mode 1777: {error}")))?;
        info!(%path, "gave the area mode 1777, so that every user can publish");
    }
    Ok(())
}

/// Such an area is root's, so root's publishers may have come before the daemon. Any other mode,
/// or a directory with anything else in it, is taken to be what the operator wants.
fn is_left_by_a_container_engine(dir: &OwnedFd, stat: &Stat) -> bool {
    let is_expected = |name: &[u8]| {
        let is_published =
            [SEGMENT_SUFFIX, DRAFT_SUFFIX].iter().any(|suffix| name.ends_with(suffix.as_bytes()));
        matches!(name, b"." | b"..") || is_published && stat.st_uid == 0
    };
    stat.st_mode & 0o7777 == MOUNT_POINT_MODE
        && Dir::read_from(dir).is_ok_and(|mut entries| {
            entries.all(|entry| entry.is_ok_and(|entry| is_expected(entry.file_name().to_bytes())))
        })
}
