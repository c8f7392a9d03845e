//! Reads a file that a process names, only if that process's user could have read it.
//!
//! Such a file is often root's, and reached through links, as in a Kubernetes ConfigMap. The daemon
//! may read anything, so it walks the path itself and checks each step's permissions as the kernel
//! would for that user. Links are followed as text, inside the process's own root.

use std::ffi::{OsStr, OsString};
use std::fs::{File, Metadata};
use std::io::Read;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use rustix::fs::{OFlags, readlinkat};

use super::files::reopen;
use super::process::{Process, open_at};

/// Names and links together, which also ends a loop of links.
const MAX_STEPS: usize = 256;
const MAX_PATH_LEN: usize = 4096;
const READ: u32 = 0o4;
const SEARCH: u32 = 0o1;

struct User {
    uid: u32,
    groups: Vec<u32>,
}

/// The content of a regular file of at most `max_len` bytes, and when the file last changed.
pub fn read_as(process: &Process, path: &Path, max_len: u64) -> Option<(Vec<u8>, SystemTime)> {
    let user = User::of(process)?;
    let handle = user.find_in(process, path)?;
    let metadata = handle.metadata().ok()?;
    if !(metadata.is_file() && metadata.len() <= max_len && user.may(READ, &metadata)) {
        return None;
    }
    // Files under /proc guard themselves by more than their mode, and have a length of 0.
    let mut bytes = Vec::new();
    reopen(&handle).ok()?.take(metadata.len()).read_to_end(&mut bytes).ok()?;
    let changed = Duration::new(metadata.ctime().try_into().ok()?, metadata.ctime_nsec() as u32);
    Some((bytes, UNIX_EPOCH.checked_add(changed)?))
}

/// The length of a file that the process's user could find.
pub fn len_as(process: &Process, path: &Path) -> Option<u64> {
    Some(User::of(process)?.find_in(process, path)?.metadata().ok()?.len())
}

impl User {
    fn of(process: &Process) -> Option<Self> {
        let status = process.text("status").ok()?;
        let ids = |name| {
            let line = status.lines().find_map(|line| line.strip_prefix(name));
            line.unwrap_or_default().split_whitespace().filter_map(|id| id.parse().ok())
        };
        let effective = ids("Gid:").nth(1);
        Some(Self { uid: process.uid(), groups: ids("Groups:").chain(effective).collect() })
    }

    fn may(&self, right: u32, file: &Metadata) -> bool {
        let shift = match (file.uid() == self.uid, self.groups.contains(&file.gid())) {
            (true, _) => 6,
            (_, true) => 3,
            _ => 0,
        };
        self.uid == 0 || file.mode() >> shift & right != 0
    }

    fn find_in(&self, process: &Process, path: &Path) -> Option<File> {
        let place = |link| open_at(process.dir(), link, OFlags::PATH).ok().map(File::from);
        self.find(&place("root")?, place("cwd")?, path)
    }

    /// Pins the file at `path` without opening it. `here` is where a relative path starts.
    fn find(&self, root: &File, mut here: File, path: &Path) -> Option<File> {
        let id = |metadata: &Metadata| (metadata.dev(), metadata.ino());
        let root_id = id(&root.metadata().ok()?);
        let mut ahead = steps(path).filter(|_| path.as_os_str().len() <= MAX_PATH_LEN)?;
        for _ in 0..MAX_STEPS {
            let Some(name) = ahead.pop() else { return Some(here) };
            let directory = here.metadata().ok()?;
            if name == "/" || name == ".." && id(&directory) == root_id {
                here = root.try_clone().ok()?;
                continue;
            }
            let next = open_at(&here, &name, OFlags::PATH | OFlags::NOFOLLOW).ok();
            let next = File::from(next.filter(|_| self.may(SEARCH, &directory))?);
            if next.metadata().ok()?.is_symlink() {
                let target = readlinkat(&next, "", Vec::new()).ok()?;
                ahead.extend(steps(OsStr::from_bytes(target.as_bytes()).as_ref())?);
            } else {
                here = next;
            }
        }
        None
    }
}

/// The names in a path, the last first.
fn steps(path: &Path) -> Option<Vec<OsString>> {
    let names: Vec<_> = path.iter().rev().take(MAX_STEPS + 1).map(OsStr::to_owned).collect();
    (names.len() <= MAX_STEPS).then_some(names)
}

#[cfg(test)]
mod tests {
    use std::fs::{self, Permissions};
    use std::os::unix::fs::{PermissionsExt, symlink};

    use rustix::fs::{CWD, FileType, Mode, mknodat};

    use super::*;

    #[test]
    fn a_path_leads_only_where_it_would_lead_the_user() {
        let root = tempfile::tempdir().unwrap();
        let at = |name: &str| root.path().join(name);
        let set_mode = |name, mode| fs::set_permissions(at(name), Permissions::from_mode(mode));
        for (dir, mode) in [("", 0o755), ("etc", 0o755), ("private", 0o700), ("team", 0o750)] {
            fs::create_dir_all(at(dir)).unwrap();
            fs::write(at(dir).join("options"), "").unwrap();
            set_mode(dir, mode).unwrap();
        }
        symlink("/etc/options", at("etc/absolute")).unwrap();
        symlink("../../../etc", at("etc/up")).unwrap();
        symlink("../private/options", at("etc/hidden")).unwrap();
        symlink("loop", at("etc/loop")).unwrap();

        let inode = |name: &str| Some(fs::metadata(at(name)).unwrap().ino());
        let find = |groups: &[u32], path: &str| {
            let stranger = User { uid: 54321, groups: groups.to_vec() };
            let (root, cwd) = (File::open(at("")).unwrap(), File::open(at("etc")).unwrap());
            stranger.find(&root, cwd, path.as_ref()).map(|file| file.metadata().unwrap().ino())
        };
        for path in ["options", "./options", "/etc/options", "absolute", "up/options"] {
            assert_eq!(find(&[], path), inode("etc/options"), "{path}");
        }
        for path in ["/private/options", "hidden", "loop", "/team/options", "/etc/passwd"] {
            assert_eq!(find(&[], path), None, "{path}");
        }
        let team = fs::metadata(at("team")).unwrap().gid();
        assert_eq!(find(&[team], "/team/options"), inode("team/options"));

        set_mode("etc/options", 0o640).unwrap();
        let file = fs::metadata(at("etc/options")).unwrap();
        assert!(!User { uid: 54321, groups: vec![] }.may(READ, &file));
        assert!(User { uid: 54321, groups: vec![team] }.may(READ, &file));
    }

    #[test]
    fn only_a_small_regular_file_is_read() {
        let dir = tempfile::tempdir().unwrap();
        fs::write(dir.path().join("options"), "-Xmx1g").unwrap();
        mknodat(CWD, dir.path().join("fifo"), FileType::Fifo, Mode::RUSR, 0).unwrap();
        let own = Process::open(std::process::id()).unwrap();
        let read =
            |name, max_len| read_as(&own, &dir.path().join(name), max_len).map(|found| found.0);
        assert_eq!(read("options", 6), Some(b"-Xmx1g".to_vec()));
        assert_eq!([read("options", 5), read("fifo", 6), read("", 1 << 20)], [None, None, None]);
    }
}
