//! Trouble for a JVM to be in: an illness of its own, a cgroup that limits it, or a busy host.

use std::fs;
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU32, Ordering};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use crate::{Jdk, Jvm, missing};

const PATIENT: &str = include_str!("../java/Patient.java");

impl Jdk {
    /// Starts `java/Patient.java` under this application name. `options` are parted by spaces.
    pub fn patient(&self, application: &str, options: &str) -> Jvm {
        let mut java = Command::new(self.tool("java"));
        java.env("TENURED_APPLICATION", application).args(options.split(' ')).stderr(Stdio::null());
        Jvm::start(java.arg("-cp").arg(self.compile("Patient", PATIENT)).arg("Patient"))
    }
}

/// A new cgroup beneath the one that we run in. Drop it after the processes that it holds.
pub struct Cgroup(PathBuf);

impl Cgroup {
    /// In the hierarchy of `cpu` or `freezer`. Skips the test where that cannot be had.
    pub fn new(controller: &str) -> Option<Self> {
        static MADE: AtomicU32 = AtomicU32::new(0);
        let membership = fs::read_to_string("/proc/self/cgroup").unwrap();
        let ours = |wanted: &str| {
            let mut lines =
                membership.lines().filter_map(|line| line.split_once(':')?.1.split_once(':'));
            let (_, path) = lines.find(|(names, _)| names.split(',').any(|name| name == wanted))?;
            Some(PathBuf::from(format!("/sys/fs/cgroup/{wanted}{path}")))
        };
        let name =
            format!("tenured-{}-{}", std::process::id(), MADE.fetch_add(1, Ordering::Relaxed));
        let dir = ours(controller).or_else(|| ours("")).map(|parent| parent.join(name));
        let group = dir.filter(|dir| fs::create_dir(dir).is_ok()).map(Self);
        let has_files = |group: &Self| {
            controller != "cpu" || group.has("cpu.max") || group.has("cpu.cfs_quota_us")
        };
        group.filter(has_files).or_else(|| missing(&format!("a {controller} cgroup of its own")))
    }

    /// Moves one of our own processes into it.
    pub fn add(&self, jvm: &Jvm) {
        self.write("cgroup.procs", &jvm.pid().to_string());
    }

    /// Sets its quota, in milliseconds of every 100, or takes that away.
    pub fn limit(&self, millis: Option<u32>) {
        let quota = millis.map(|millis| (millis * 1000).to_string());
        match self.has("cpu.max") {
            true => self.write("cpu.max", quota.as_deref().unwrap_or("max")),
            false => self.write("cpu.cfs_quota_us", quota.as_deref().unwrap_or("-1")),
        }
    }

    /// Freezes it until the result is dropped.
    pub fn freeze(&self) -> Frozen<'_> {
        self.set_frozen(true);
        Frozen(self)
    }

    fn set_frozen(&self, frozen: bool) {
        match self.has("cgroup.freeze") {
            true => self.write("cgroup.freeze", if frozen { "1" } else { "0" }),
            false => self.write("freezer.state", if frozen { "FROZEN" } else { "THAWED" }),
        }
    }

    fn has(&self, file: &str) -> bool {
        self.0.join(file).exists()
    }

    fn write(&self, file: &str, text: &str) {
        fs::write(self.0.join(file), text).unwrap();
    }
}

impl Drop for Cgroup {
    fn drop(&mut self) {
        let removal = fs::remove_dir(&self.0);
        assert!(removal.is_ok() || thread::panicking(), "{:?} is left: {removal:?}", self.0);
    }
}

/// Thaws a cgroup when dropped.
pub struct Frozen<'a>(&'a Cgroup);

impl Drop for Frozen<'_> {
    fn drop(&mut self) {
        self.0.set_frozen(false);
    }
}

/// Threads that keep every processor busy.
pub struct Hog {
    is_done: Arc<AtomicBool>,
    threads: Vec<JoinHandle<()>>,
}

impl Hog {
    /// Runs this many threads for each processor, until it is dropped or the time is up.
    pub fn start(per_processor: usize, at_most: Duration) -> Self {
        let (is_done, began) = (Arc::new(AtomicBool::new(false)), Instant::now());
        let spin = |_| {
            let is_done = Arc::clone(&is_done);
            thread::spawn(
                move || while !is_done.load(Ordering::Relaxed) && began.elapsed() < at_most {},
            )
        };
        let count = per_processor * thread::available_parallelism().unwrap().get();
        Self { threads: (0..count).map(spin).collect(), is_done }
    }
}

impl Drop for Hog {
    fn drop(&mut self) {
        self.is_done.store(true, Ordering::Relaxed);
        self.threads.drain(..).for_each(|thread| thread.join().unwrap());
    }
}
