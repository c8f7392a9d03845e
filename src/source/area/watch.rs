//! Follows one running publisher: how often to read it, the pause it is in, and whether it lives.
//!
//! The lock is always probed before the read that is taken as the last, so that a publisher cannot
//! add a record between that read and its death.

use std::fs::File;
use std::os::fd::AsFd;
use std::time::{Duration, Instant};

use tenured_publish::area::is_alive;
use tenured_publish::format::head::BETWEEN_PAUSES;
use tenured_publish::{Limit, Timestamp};

use super::PUBLISHER_LIMIT;
use super::decode::Fault;
use super::identity::shares_our_clock;
use super::pace::{self, Pace};
use super::reader::Reader;
use crate::event::Report;
use crate::problem::Problem;

/// A publisher that has shown no sign of life for this long has its lock probed.
pub const PROBE_INTERVAL: Duration = Duration::from_secs(1);
/// Enough to drain the largest segment, so that a dead one that still changes cannot hold on.
const MOST_READS_AFTER_DEATH: u32 = 512;

/// A probe that fails tells nothing, and nothing is swept on a guess.
pub fn is_dead(segment: &File) -> bool {
    matches!(is_alive(segment.as_fd()), Ok(false))
}

pub struct OpenSegment {
    file: File,
    reader: Reader,
    pace: Pace,
    last_read: Instant,
    last_alive: Instant,
    /// How many reads have been made since it was found dead.
    reads_after_death: Option<u32>,
    /// The start of the pause that was running at the last read, and when we first saw it.
    running_pause: Option<(u64, Instant)>,
    problems: Vec<Problem>,
}

impl OpenSegment {
    pub fn new(file: File, reader: Reader, is_dead: bool) -> Self {
        let now = Instant::now();
        Self {
            file,
            reader,
            pace: Pace::new(),
            last_read: now,
            last_alive: now,
            reads_after_death: is_dead.then_some(0),
            running_pause: None,
            problems: Vec::new(),
        }
    }

    /// Says how soon to poll again, or `None` once the publisher is dead and drained.
    pub fn poll(&mut self, report: &mut Report) -> Option<Duration> {
        let now = Instant::now();
        let elapsed = now - std::mem::replace(&mut self.last_read, now);
        let outcome = self.reader.read(&self.file, report);
        report.pause_in_progress = match outcome {
            Ok(_) => self.pause_in_progress(now),
            // Left as it was, the age would stand as a pause that never ends.
            Err(_) => self.running_pause.take().map(|_| Duration::ZERO),
        };
        self.report_problems(outcome.as_ref().err(), report);
        let progress = outcome.unwrap_or_default();
        if progress.filled > 0.0 {
            self.last_alive = now;
        } else if self.reads_after_death.is_none() && now - self.last_alive >= PROBE_INTERVAL {
            self.last_alive = now;
            if is_dead(&self.file) {
                // It may have written its last records since that read.
                self.reads_after_death = Some(0);
                return self.poll(report);
            }
        }

        let interval = self.pace.next(progress.filled, elapsed);
        let Some(reads) = &mut self.reads_after_death else {
            return Some(if progress.is_behind { pace::FASTEST } else { interval });
        };
        *reads += 1;
        (progress.is_behind && *reads < MOST_READS_AFTER_DEATH).then_some(pace::FASTEST)
    }

    /// `None` for a publisher that has so far told of its pauses only after they ended.
    fn pause_in_progress(&mut self, now: Instant) -> Option<Duration> {
        let Reader { header, status, .. } = &self.reader;
        let starts = || status.heads.iter().map(|head| head.pause_start);
        let Some(start) = starts().filter(|&start| start > BETWEEN_PAUSES).min() else {
            self.running_pause = None;
            return starts().any(|start| start == BETWEEN_PAUSES).then_some(Duration::ZERO);
        };
        let known = self.running_pause.filter(|&(known, _)| known == start);
        let (_, first_seen) = *self.running_pause.insert(known.unwrap_or((start, now)));
        Some(match shares_our_clock(header) {
            true => Timestamp::from_nanos(start.max(header.clock_anchor)).elapsed(),
            false => now - first_seen,
        })
    }

    fn report_problems(&mut self, fault: Option<&Fault>, report: &mut Report) {
        let limits = Limit::in_mask(self.reader.status.refused);
        let limits = limits.map(|limit| PUBLISHER_LIMIT.because(limit));
        let problems: Vec<_> =
            fault.map(|fault| fault.of("its segment")).into_iter().chain(limits).collect();
        if problems != self.problems {
            report.problems = Some(problems.clone());
            self.problems = problems;
        }
    }
}
