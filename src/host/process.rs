//! One process, held by its directory in `/proc` so that a reused pid can never stand in for it.

use std::fmt::Display;
use std::fs::{self, File};
use std::io::{self, ErrorKind, Read};
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::os::unix::fs::MetadataExt;
use std::time::{Duration, SystemTime};

use rustix::fs::{AtFlags, Dir, Mode, OFlags, openat, statat};
use rustix::io::Errno;
use rustix::path::Arg;
use rustix::time::{ClockId, clock_gettime};

use super::ExecutableId;

/// The most that is read of a command line, an environment or any other text about a process.
const MAX_TEXT_LEN: u64 = 2 << 20;
/// Kubernetes gives a pod a handful of variables for each service in its namespace.
pub const MAX_WORDS: usize = 50_000;
/// HotSpot starts its own threads first, so there is no need to look far for them.
const MAX_THREADS_NAMED: usize = 256;
/// In `/proc/PID/stat`, counted from 1.
const FLAGS_FIELD: usize = 9;
const START_TIME_FIELD: usize = 22;

#[derive(Debug)]
pub struct Process {
    dir: OwnedFd,
    status: ProcStatus,
}

/// From `/proc/ID/status`, which anyone may read and which waits for no lock of the process's.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ProcStatus {
    /// For a thread, the pid of its process.
    pub pid: u32,
    /// The pid in its own namespace.
    pub inner_pid: u32,
    /// Effective.
    pub uid: u32,
    /// The size of its program and libraries. Loading a JVM changes it.
    pub code_kib: u64,
}

impl ProcStatus {
    pub fn read(dir: impl AsFd, path: impl Arg) -> io::Result<Self> {
        Self::parse(&read_text(dir, path)?).ok_or_else(|| ErrorKind::InvalidData.into())
    }

    fn parse(text: &str) -> Option<Self> {
        let field = |name| {
            let line = text.lines().find_map(|line| line.strip_prefix(name));
            line.unwrap_or_default().split_whitespace().map_while(|word| word.parse::<u32>().ok())
        };
        let pid = field("Tgid:").next()?;
        Some(Self {
            pid,
            inner_pid: field("NStgid:").last().unwrap_or(pid),
            uid: field("Uid:").nth(1)?,
            code_kib: field("VmExe:").chain(field("VmLib:")).map(u64::from).sum(),
        })
    }
}

impl Process {
    /// Never blocks.
    pub fn open(pid: u32) -> io::Result<Self> {
        let dir = open_at(rustix::fs::CWD, format!("/proc/{pid}"), OFlags::PATH)?;
        Ok(Self { status: ProcStatus::read(&dir, "status")?, dir })
    }

    pub fn pid(&self) -> u32 {
        self.status.pid
    }

    /// Its user when it was found. A process cannot gain us another's files by changing that.
    pub fn uid(&self) -> u32 {
        self.status.uid
    }

    pub fn status(&self) -> ProcStatus {
        self.status
    }

    pub fn dir(&self) -> BorrowedFd<'_> {
        self.dir.as_fd()
    }

    pub fn parent(&self) -> Option<Self> {
        let status = self.text("status").ok()?;
        let pid = status.lines().find_map(|line| line.strip_prefix("PPid:"))?;
        Self::open(pid.trim().parse().ok()?).ok()
    }

    /// False once it is gone, or is a zombie, which has no executable.
    pub fn is_running(&self) -> bool {
        self.has_threads() || ExecutableId::of(&self.dir, c"exe").is_ok()
    }

    /// False once it is gone or down to one thread, as it is after an exec. One system call.
    pub fn has_threads(&self) -> bool {
        match count_threads(&self.dir, c"task") {
            Ok(threads) => threads > 1,
            Err(error) => ![Errno::NOENT, Errno::SRCH].contains(&error),
        }
    }

    pub fn open_file(&self, name: &str) -> io::Result<File> {
        Ok(open_at(&self.dir, name, OFlags::RDONLY)?.into())
    }

    pub fn text(&self, name: &str) -> io::Result<String> {
        read_text(&self.dir, name)
    }

    /// The strings of `cmdline` or `environ`, or none if it cannot be read. Secret.
    pub fn strings(&self, name: &str) -> Vec<String> {
        let text = self.text(name).unwrap_or_default();
        text.split_terminator('\0').take(MAX_WORDS).map(str::to_owned).collect()
    }

    /// The name of its program, as `ps` shows it.
    pub fn program(&self) -> String {
        self.text("comm").unwrap_or_default().trim_end_matches('\n').to_owned()
    }

    pub fn has_thread_named(&self, name: &str) -> bool {
        let tasks = open_at(&self.dir, "task", OFlags::DIRECTORY).and_then(Dir::new);
        tasks.into_iter().flatten().take(MAX_THREADS_NAMED).flatten().any(|task| {
            let comm = self.text(&format!("task/{}/comm", task.file_name().to_string_lossy()));
            comm.is_ok_and(|comm| comm.trim_end() == name)
        })
    }

    pub fn started(&self) -> Option<SystemTime> {
        SystemTime::now().checked_sub(self.age()?)
    }

    /// When it started, in clock ticks since the boot.
    pub fn start_ticks(&self) -> Option<u64> {
        self.stat_field(START_TIME_FIELD)
    }

    pub fn age(&self) -> Option<Duration> {
        let ticks = self.start_ticks()?;
        let after_boot = Duration::from_millis(ticks * 1000 / procfs::ticks_per_second());
        let uptime = Duration::try_from(clock_gettime(ClockId::Boottime)).ok()?;
        Some(uptime.saturating_sub(after_boot))
    }

    /// Whether it still runs the program of the process that forked it.
    pub fn is_fork(&self) -> Option<bool> {
        Some(self.stat_field(FLAGS_FIELD)? & libc::PF_FORKNOEXEC as u64 != 0)
    }

    fn stat_field(&self, number: usize) -> Option<u64> {
        // The second field is the program's name, with any bytes in it.
        let stat = self.text("stat").ok()?;
        stat.rsplit_once(')')?.1.split_whitespace().nth(number - 3)?.parse().ok()
    }
}

/// Every process that the daemon can see, lowest pid first.
pub fn pids() -> io::Result<Vec<u32>> {
    let names = fs::read_dir("/proc")?.flatten().map(|entry| entry.file_name());
    let mut pids = Vec::from_iter(names.filter_map(|name| name.to_str()?.parse().ok()));
    pids.sort_unstable();
    Ok(pids)
}

/// The inode of one kind of namespace, such as `pid`. `process` is a pid or `self`.
pub fn namespace(process: impl Display, kind: &str) -> Option<u64> {
    fs::metadata(format!("/proc/{process}/ns/{kind}")).ok().map(|namespace| namespace.ino())
}

/// A `task` directory has a link for each thread, beside the two that every directory has.
pub fn count_threads(dir: impl AsFd, task: impl Arg) -> rustix::io::Result<usize> {
    Ok((statat(dir, task, AtFlags::empty())?.st_nlink as usize).saturating_sub(2))
}

pub fn open_at(dir: impl AsFd, path: impl Arg, flags: OFlags) -> rustix::io::Result<OwnedFd> {
    openat(dir, path, flags | OFlags::CLOEXEC, Mode::empty())
}

pub fn read_text(dir: impl AsFd, path: impl Arg) -> io::Result<String> {
    let mut bytes = Vec::with_capacity(4096);
    File::from(open_at(dir, path, OFlags::RDONLY)?).take(MAX_TEXT_LEN).read_to_end(&mut bytes)?;
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}

/// The name of a user in the daemon's `/etc/passwd`.
pub fn user_name(uid: u32) -> Option<String> {
    let passwd = read_text(rustix::fs::CWD, "/etc/passwd").ok()?;
    passwd.lines().find_map(|line| {
        let mut fields = line.split(':');
        let name = fields.next()?;
        (fields.nth(1)?.parse() == Ok(uid)).then(|| name.to_owned())
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_status_of_a_thread_in_a_container_names_its_process() {
        let text = "Name:\tUid:\\n0 0\nTgid:\t4100\nPid:\t4107\nUid:\t1000\t1001\t1001\t1001\n\
                    NStgid:\t4100\t30\t1\nNSpid:\t4107\t37\t8\nVmExe:\t 4 kB\nVmLib:\t 17000 kB\n";
        let expected = ProcStatus { pid: 4100, inner_pid: 1, uid: 1001, code_kib: 17004 };
        assert_eq!(ProcStatus::parse(text), Some(expected));
    }
}
