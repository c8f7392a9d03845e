//! A JVM's perfdata: looked for until it is found, and then watched.

use std::time::{Duration, Instant};

use crate::discover::{self, Finding, NEVER_STARTED, Process};
use crate::problem::Problem;
use crate::source::Report;
use crate::source::hsperf::{Facts, Watcher};

/// A search reads the JVM's memory map, so the wait doubles after each failure.
const FIRST_RETRY: Duration = Duration::from_millis(250);
const LAST_RETRY: Duration = Duration::from_secs(600);
const START_UP_LIMIT: Duration = Duration::from_secs(300);
const AFTER_FAILURE: Duration = Duration::from_secs(1);

pub struct Counters {
    read_memory: bool,
    /// `None` until the process could be examined.
    is_jvm: Option<bool>,
    /// With the name of its source.
    watcher: Option<(Watcher, &'static str)>,
    searched: Instant,
    retry_after: Duration,
    problem: Option<Problem>,
    failed_last_time: bool,
}

impl Counters {
    pub fn new(read_memory: bool) -> Self {
        Self {
            read_memory,
            is_jvm: None,
            watcher: None,
            searched: Instant::now(),
            retry_after: Duration::ZERO,
            problem: None,
            failed_last_time: false,
        }
    }

    /// Says when to poll again. With `from_birth`, pauses count from the JVM's very first.
    pub fn poll(&mut self, process: &Process, from_birth: bool, report: &mut Report) -> Duration {
        if self.watcher.is_none() && self.searched.elapsed() >= self.retry_after {
            self.search(process, from_birth);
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

    fn search(&mut self, process: &Process, from_birth: bool) {
        match discover::examine(process, self.read_memory) {
            // A JVM that has lost its mappings is exiting.
            Finding::NoJvm => _ = self.is_jvm.get_or_insert(false),
            Finding::Unknown(_) => {}
            Finding::Jvm(found) => {
                self.is_jvm = Some(true);
                match found {
                    Ok(it) => self.watcher = Some((Watcher::new(it.region, from_birth), it.source)),
                    Err(problem) => self.problem = Some(problem),
                }
            }
        }
        self.searched = Instant::now();
        self.retry_after = (self.retry_after * 2).clamp(FIRST_RETRY, LAST_RETRY);
    }

    pub fn finish(&mut self, report: &mut Report) {
        if let Some((watcher, _)) = &mut self.watcher {
            watcher.finish(report);
        }
    }

    pub fn is_jvm(&self) -> Option<bool> {
        self.is_jvm
    }

    pub fn facts(&self) -> Option<&Facts> {
        self.watcher.as_ref()?.0.facts()
    }

    /// `perfdata` or `memory`, once either has been read.
    pub fn source(&self) -> Option<&'static str> {
        self.facts().and(self.watcher.as_ref()).map(|(_, source)| *source)
    }

    pub fn problem(&self) -> Option<&Problem> {
        self.problem.as_ref()
    }
}
