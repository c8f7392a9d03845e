//! Follows the GC logs of a live JVM.
//!
//! ```text
//! open files ──probe──> follower (tail ──> unwrap ──> parser) ──echoes──> role ──> report
//!          └───────────────── followed ─────────────────────┘
//! ```
//!
//! A kind of pause that perfdata counts is only explained from here, so whatever happens to a log,
//! it is counted once. An idle log costs one `fstat` a poll.

pub mod advice;
mod birth;
mod console;
mod decoder;
mod echoes;
mod expect;
mod family;
mod followed;
mod follower;
mod gate;
mod part;
mod past;
mod probe;
mod ration;
mod role;
mod tail;
#[cfg(test)]
mod tests;
mod unwrap;
mod uptimes;
mod writers;

use std::time::Duration;

use super::parse::Format;
use super::{DROPPED_LINES, GAPS, UNKNOWN_LINES};
use crate::event::{Counters, Event, Name, Report};
use crate::host::OpenFiles;
use crate::metric::Reading;
use crate::problem::Problem;
use crate::source::hotspot::{Gc, perfdata};
use birth::Birth;
pub use console::Console;
use echoes::Echoes;
pub use expect::expectations;
use followed::{Followed, Harvest};
use follower::Follower;
use role::Role;
pub use unwrap::Unwrapper;
pub use writers::Writers;

/// All the GC logs of one live JVM.
pub struct Logs {
    pid: u32,
    followed: Followed,
    echoes: Echoes,
    role: Role,
    gaps: u64,
    has_told_of_a_pause_in_progress: bool,
}

impl Logs {
    /// A `newborn` JVM started after the daemon, so its pauses count from its very first.
    pub fn new(pid: u32, age: Duration, newborn: bool, writers: Writers) -> Self {
        Self {
            pid,
            followed: Followed::new(pid, Birth::aged(age, newborn), writers),
            echoes: Echoes::default(),
            role: Role::default(),
            gaps: 0,
            has_told_of_a_pause_in_progress: false,
        }
    }

    /// Says where the JVM's options send its log, before the first poll.
    pub fn expect(&mut self, has_loggc_file: bool, console: Option<Console>) {
        self.followed.expect(has_loggc_file, console);
    }

    /// A calm JVM's logs are read less often, unless they alone can tell of a pause in progress.
    pub fn set_calm(&mut self, is_calm: bool) {
        self.followed.set_at_leisure(is_calm && self.role.perfdata_times_pauses());
    }

    /// Adds to the report, and says when to poll again. `perfdata` is `None` for a JVM that has
    /// none. Called after each poll of perfdata, so it paces its own reads.
    pub fn poll(
        &mut self,
        files: &mut dyn OpenFiles,
        perfdata: Option<&perfdata::Facts>,
        report: &mut Report,
    ) -> Duration {
        self.role.meet(perfdata);
        let harvest = self.followed.poll(files);
        self.pass_on(harvest, report);
        self.followed.time_to_next_read()
    }

    /// Reads what is left, once the JVM has exited.
    pub fn finish(&mut self, perfdata: Option<&perfdata::Facts>, report: &mut Report) {
        self.role.meet(perfdata);
        let harvest = self.followed.finish();
        self.pass_on(Some(harvest), report);
    }

    pub fn is_reading(&self) -> bool {
        self.followed.heard().next().is_some()
    }

    /// Whether the first look for logs is done, and those that it found have been read to the end.
    pub fn has_settled(&self) -> bool {
        self.followed.has_settled
    }

    /// What is wrong at present, with the exact option and `jcmd` line as the fix.
    pub fn problems(&self) -> Vec<Problem> {
        if let Some(flood) = self.followed.flood() {
            return vec![flood];
        }
        if !self.followed.has_settled || self.followed.awaits_first_line() {
            return Vec::new();
        }
        let logs: Vec<_> = self.followed.heard().map(Follower::facts).collect();
        let subject = advice::Subject {
            pid: self.pid,
            collector: self.known_collector(),
            is_jdk_8: self.role.is_jdk_8()
                || logs.iter().any(|log| log.format == Some(Format::Legacy)),
            uncounted: self.role.uncounted(),
        };
        subject.problem(&logs, self.followed.obstacle().as_ref()).into_iter().collect()
    }

    /// The JVM's version, where a log has told it.
    pub fn version(&self) -> Option<Name> {
        self.followed.version.clone()
    }

    /// Named as in [`perfdata::Facts::collector`].
    pub fn collector(&self) -> Option<Name> {
        self.followed.collector.map(|collector| Name::new_static(collector.label()))
    }

    fn known_collector(&self) -> Option<Gc> {
        self.role.collector().or(self.followed.collector)
    }

    fn pass_on(&mut self, harvest: Option<Harvest>, report: &mut Report) {
        self.tell_of_pause_in_progress(report);
        let has_read = harvest.is_some();
        if let Some(Harvest { backlog, batches }) = harvest {
            report.backlog.extend(backlog.into_iter().filter_map(|event| self.role.adapt(event)));
            if let Some((collector, log)) = self.known_collector().zip(self.followed.richest()) {
                report.events.extend(self.role.announce(collector, log));
            }
            for event in self.echoes.merge(batches) {
                self.gaps += u64::from(matches!(event, Event::Gap(_)));
                report.events.extend(self.role.adapt(event));
            }
        }
        self.count(has_read, report);
    }

    /// Any one log can lose the line that ends a pause, so a pause runs only while all say so.
    fn tell_of_pause_in_progress(&mut self, report: &mut Report) {
        if self.role.perfdata_times_pauses() {
            return;
        }
        let age = self.followed.heard().filter_map(Follower::pause_in_progress).min();
        // The last age must not stand when no log can tell any more.
        report.pause_in_progress =
            age.or(self.has_told_of_a_pause_in_progress.then_some(Duration::ZERO));
        self.has_told_of_a_pause_in_progress = age.is_some();
    }

    /// Counters replace all earlier ones, so beside perfdata these go only where its own go.
    fn count(&self, has_read: bool, report: &mut Report) {
        let Some(lines) = self.followed.line_counts else { return };
        if !self.role.has_perfdata() && has_read {
            report.counters.get_or_insert_with(Counters::default);
        }
        let Some(counters) = &mut report.counters else { return };
        let values = [
            (&UNKNOWN_LINES, lines.unknown_lines),
            (&DROPPED_LINES, lines.dropped_lines),
            (&GAPS, self.gaps),
        ];
        counters.readings.extend(values.map(|(metric, value)| Reading {
            metric,
            label: None,
            value: value as f64,
        }));
    }
}
