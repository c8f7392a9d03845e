//! A JVM's perfdata: looked for until it is found, and then watched.

use std::fs::File;
use std::time::{Duration, Instant};

use rustix::fs::{FsWord, fstatfs};

use super::find::{self, Examined, Perfdata};
use super::reasons::{NEVER_STARTED, NOT_HOTSPOT, PERFDATA_ON_DISK};
use crate::event::Report;
use crate::host::Process;
use crate::problem::Problem;
use crate::source::hotspot::perfdata::{Facts, Watcher};

/// A search reads the JVM's memory map, so the wait doubles after each failure.
const FIRST_RETRY: Duration = Duration::from_millis(250);
const LAST_RETRY: Duration = Duration::from_secs(600);
const START_UP_LIMIT: Duration = Duration::from_secs(300);
const AFTER_FAILURE: Duration = Duration::from_secs(1);

pub struct PerfdataLink {
    read_memory: bool,
    is_hotspot: bool,
    is_on_disk: bool,
    /// With the name of its source.
    watcher: Option<(Watcher, &'static str)>,
    searched: Instant,
    retry_after: Duration,
    problem: Option<Problem>,
    failed_last_time: bool,
}

impl PerfdataLink {
    pub fn new(found: Examined, read_memory: bool, from_birth: bool) -> Self {
        let mut link = Self {
            read_memory,
            is_hotspot: !matches!(found, Examined::OpenJ9),
            is_on_disk: false,
            watcher: None,
            searched: Instant::now(),
            retry_after: Duration::ZERO,
            problem: None,
            failed_last_time: false,
        };
        link.take(found, from_birth);
        link
    }

    /// Says when to poll again. With `from_birth`, pauses count from the JVM's very first.
    pub fn poll(&mut self, process: &Process, from_birth: bool, report: &mut Report) -> Duration {
        if self.watcher.is_none() && self.searched.elapsed() >= self.retry_after {
            self.take(find::examine(process, self.read_memory), from_birth);
        }
        let Some((watcher, _)) = &mut self.watcher else { return self.retry_after };
        let outcome = watcher.poll(report);
        let started = watcher.facts().is_some();
        let failed_before = std::mem::replace(&mut self.failed_last_time, outcome.is_err());
        match outcome {
            Ok(within) => {
                let late = !started && self.searched.elapsed() > START_UP_LIMIT;
                let late_start = || NEVER_STARTED.because("it has been starting for 5 minutes");
                self.problem = late.then(late_start).or_else(|| watcher.problem());
                if late { AFTER_FAILURE } else { within }
            }
            Err(problem) => {
                // An exiting JVM takes its memory with it, and that is no problem to report.
                self.problem = Some(problem).filter(|_| failed_before || !started);
                AFTER_FAILURE
            }
        }
    }

    fn take(&mut self, found: Examined, from_birth: bool) {
        match found {
            // A JVM that has lost its mappings is exiting.
            Examined::NoJvm | Examined::Unknown(_) => {}
            Examined::OpenJ9 => self.problem = Some(NOT_HOTSPOT.because("it is OpenJ9")),
            Examined::HotSpot(Ok(Perfdata { region, source })) => {
                self.is_on_disk = is_on_disk(&region.file);
                self.watcher = Some((Watcher::new(region, from_birth), source));
            }
            Examined::HotSpot(Err(problem)) => self.problem = Some(problem),
        }
        self.searched = Instant::now();
        self.retry_after = (self.retry_after * 2).clamp(FIRST_RETRY, LAST_RETRY);
    }

    pub fn finish(&mut self, report: &mut Report) {
        if let Some((watcher, _)) = &mut self.watcher {
            watcher.finish(report);
        }
    }

    pub fn is_calm(&self) -> bool {
        self.watcher.as_ref().is_some_and(|(watcher, _)| watcher.is_calm())
    }

    pub fn last_sign_of_life(&self) -> Option<Instant> {
        self.watcher.as_ref()?.0.last_sign_of_life()
    }

    pub fn is_hotspot(&self) -> bool {
        self.is_hotspot
    }

    pub fn facts(&self) -> Option<&Facts> {
        self.watcher.as_ref()?.0.facts()
    }

    /// `perfdata` or `memory`, once either has been read.
    pub fn source(&self) -> Option<&'static str> {
        self.facts().and(self.watcher.as_ref()).map(|(_, source)| *source)
    }

    pub fn hint(&self) -> Option<Problem> {
        let detail = "its counter file is on a disk, so a write to it can hold up a pause";
        self.is_on_disk.then(|| PERFDATA_ON_DISK.because(detail))
    }

    pub fn problem(&self) -> Option<&Problem> {
        self.problem.as_ref()
    }
}

/// Counters in a JVM's memory are read through a file of `/proc`.
fn is_on_disk(file: &File) -> bool {
    let in_memory = [libc::TMPFS_MAGIC, libc::PROC_SUPER_MAGIC].map(|magic| magic as FsWord);
    fstatfs(file).is_ok_and(|found| !in_memory.contains(&found.f_type))
}
