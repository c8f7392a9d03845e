//! One JVM, from its discovery to its exit.
//!
//! Nothing is reported until the JVM has either described itself or proved unreadable. So it is
//! named once, and its logs know from the start which pauses its counters account for.

use std::time::{Duration, Instant};

use super::Gc;
use super::allocation::Allocation;
use super::find::Examined;
use super::join::Joiner;
use super::launch::{Flags, Launch, Outlets};
use super::link::PerfdataLink;
use super::reasons::{LOG_ONLY, NEVER_STARTED, NOT_HOTSPOT};
use crate::event::{Event, Identity, Report, Tuning};
use crate::host::reasons::PERMISSION_DENIED;
use crate::host::{self, Claim, Descriptors, Suspect};
use crate::naming::{Namer, Naming};
use crate::problem::{Problem, Reason};
use crate::source::hotspot::log::{Console, Logs, Writers};
use crate::source::{Polled, Source};

/// After this long without a sign of life, the kernel is asked whether it has exited.
const SILENCE_MAX: Duration = Duration::from_millis(900);
/// How often it is checked for news of its identity and problems.
const REVIEW_INTERVAL: Duration = Duration::from_millis(900);
const REVIEW_WHILE_CALM: Duration = Duration::from_secs(8);
const LONGEST_SLEEP: Duration = Duration::from_millis(2048);

pub struct Jvm {
    claim: Claim,
    namer: Namer,
    newborn: bool,
    descriptors: Descriptors,
    counters: PerfdataLink,
    logs: Logs,
    joiner: Joiner,
    /// False once it is known to write no log of its pauses.
    expects_details: bool,
    allocation: Allocation,
    naming: Option<Naming>,
    flags: Flags,
    found_running: Option<Instant>,
    reviewed: Option<Instant>,
    /// As last reported.
    identity: Identity,
}

/// A change in this is reported without waiting for a review.
#[derive(PartialEq)]
struct Standing {
    is_reading: bool,
    has_settled: bool,
    counters_problem: Option<&'static Reason>,
}

impl Jvm {
    pub fn new(
        suspect: Suspect,
        found: Examined,
        namer: Namer,
        writers: Writers,
        read_memory: bool,
    ) -> Self {
        let Suspect { process, newborn, claim, .. } = suspect;
        Self {
            claim,
            namer,
            newborn,
            logs: Logs::new(process.pid(), process.age().unwrap_or_default(), newborn, writers),
            descriptors: Descriptors::new(process),
            counters: PerfdataLink::new(found, read_memory, newborn),
            joiner: Joiner::default(),
            expects_details: true,
            allocation: Allocation::default(),
            naming: None,
            flags: Flags::default(),
            found_running: None,
            reviewed: None,
            identity: Identity::default(),
        }
    }

    /// Polls a process that has not been reported yet.
    fn meet(&mut self, report: &mut Report) -> Polled {
        let process = self.descriptors.process();
        let within = self.counters.poll(process, self.newborn, report);
        let facts = self.counters.facts();
        if facts.is_none() && self.counters.problem().is_none() && process.has_threads() {
            return Polled::AgainWithin(within.min(LONGEST_SLEEP));
        }
        let launch = Launch::read(process, facts);
        let naming = launch.name(&self.namer, process);
        // What was read of a process that exited meanwhile may be a wrong name.
        if !process.has_threads() {
            return Polled::Ignored;
        }
        if naming.is_none() {
            self.claim.dismiss();
            return Polled::Ignored;
        }
        let processors = host::processors(process);
        report.backlog.insert(0, Event::Tuning(Tuning { processors, ..Tuning::default() }));
        (self.naming, self.flags) = (naming, launch.flags());
        let Outlets { has_loggc_file, console } = launch.outlets();
        let reach =
            |console| Console::reach(console, &mut self.descriptors, &self.namer.containers);
        self.logs.expect(has_loggc_file, console.map(reach));
        self.identify(report);
        // Its logs wait for the next poll, so that one on a hung file system has a name to blame.
        Polled::AgainWithin(Duration::ZERO)
    }

    fn follow(&mut self, report: &mut Report) -> Polled {
        let now = Instant::now();
        if !self.seems_alive(now) && self.has_exited(now) {
            return self.finish(report);
        }

        let before = self.standing();
        // Counters that turn up late must not count again what a log has counted.
        let from_birth = self.newborn && !before.is_reading;
        let mut within = self.counters.poll(self.descriptors.process(), from_birth, report);
        let is_calm = self.counters.is_calm();
        if self.may_have_logs() {
            let facts = self.counters.facts();
            self.logs.set_calm(is_calm);
            within = within.min(self.logs.poll(&mut self.descriptors, facts, report));
        }
        let interval = if is_calm { REVIEW_WHILE_CALM } else { REVIEW_INTERVAL };
        if self.reviewed.is_none_or(|at| now - at >= interval) || self.standing() != before {
            // A JVM that has exited cannot be read, and that is no problem to report.
            if self.found_running != Some(now) && self.has_exited(now) {
                return self.finish(report);
            }
            self.identify(report);
            report.problems = Some(self.problems().collect());
            self.expects_details = self.logs.is_reading() || self.logs.problems().is_empty();
            self.reviewed = Some(now);
        }
        Polled::AgainWithin(within.min(LONGEST_SLEEP))
    }

    fn finish(&mut self, report: &mut Report) -> Polled {
        self.counters.finish(report);
        self.logs.finish(self.counters.facts(), report);
        Polled::Exited
    }

    /// Whether there is no need to ask the kernel.
    fn seems_alive(&self, now: Instant) -> bool {
        let is_within = |time: Option<Instant>, limit| time.is_some_and(|at| now - at < limit);
        let alive = self.found_running.max(self.counters.last_sign_of_life());
        // Another process could go on writing to the counters of one that has exited.
        is_within(alive, SILENCE_MAX) && is_within(self.found_running, REVIEW_WHILE_CALM)
    }

    fn has_exited(&mut self, now: Instant) -> bool {
        self.found_running = Some(now);
        !self.descriptors.process().has_threads()
    }

    fn standing(&self) -> Standing {
        Standing {
            is_reading: self.logs.is_reading(),
            has_settled: self.logs.has_settled(),
            counters_problem: self.counters.problem().map(|problem| problem.reason),
        }
    }

    fn may_have_logs(&self) -> bool {
        self.counters.is_hotspot() && !self.has_problem(&NEVER_STARTED)
    }

    fn has_problem(&self, reason: &Reason) -> bool {
        self.counters.problem().is_some_and(|problem| problem.reason == reason)
    }

    /// Reports its identity, if that has changed.
    fn identify(&mut self, report: &mut Report) {
        let Some(naming) = &self.naming else { return };
        let facts = self.counters.facts();
        let log = self.logs.is_reading().then_some("gclog");
        let identity = Identity {
            runtime: if self.counters.is_hotspot() { "hotspot" } else { "openj9" }.into(),
            version: facts.and_then(|facts| facts.version.clone()).or_else(|| self.logs.version()),
            collector: facts
                .and_then(|facts| facts.collector.clone())
                .or_else(|| self.logs.collector()),
            started: facts.and_then(|facts| facts.started).or(naming.identity.started),
            sources: self.counters.source().into_iter().chain(log).collect(),
            ..naming.identity.clone()
        };
        if identity != self.identity {
            // What the flags mean depends on the collector, which a log may be the first to tell.
            let collector = identity.collector.as_deref().and_then(Gc::from_label);
            report.backlog.extend(self.flags.declarations(collector));
            report.identity = Some(identity.clone());
            self.identity = identity;
        }
    }

    fn problems(&self) -> impl Iterator<Item = Problem> {
        let mut of_logs = self.logs.problems();
        let of_counters = self.counters.problem().map(|problem| {
            if self.logs.is_reading() && self.counters.facts().is_none() {
                return LOG_ONLY.because(problem).with_fix(problem.fix());
            }
            // Advice about a log would not help with either of these.
            if [&NOT_HOTSPOT, &PERMISSION_DENIED].contains(&problem.reason) {
                of_logs.clear();
            }
            problem.clone()
        });
        let of_name = self.naming.as_ref().and_then(|naming| naming.problem.clone());
        of_counters.into_iter().chain(of_logs).chain(of_name).chain(self.counters.hint())
    }
}

impl Source for Jvm {
    fn has_settled(&self) -> bool {
        self.reviewed.is_some() && (self.logs.has_settled() || !self.may_have_logs())
    }

    fn poll(&mut self, report: &mut Report) -> Polled {
        let polled = if self.naming.is_none() { self.meet(report) } else { self.follow(report) };
        self.allocation.amend(report);
        let expects_details = self.expects_details && polled != Polled::Exited;
        self.joiner.join(&mut report.events, expects_details, Instant::now());
        polled
    }
}
