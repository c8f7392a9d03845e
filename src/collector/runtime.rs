//! Everything the daemon knows about one runtime.

use std::sync::Arc;
use std::time::{Duration, Instant};

use super::Application;
use super::history::History;
use crate::diagnose::{self, Diagnosis, Evidence};
use crate::event::{Counters, Event, Exit, Identity, Kind, Report};
use crate::policy::{self, Model};
use crate::problem::{Problem, Severity};

/// How often the rules are asked, on the runtime's clock, while something is or may be wrong.
const REVIEW_INTERVAL: Duration = Duration::from_secs(1);
const ROUTINE_REVIEW_INTERVAL: Duration = Duration::from_secs(4);
const NOTABLE_PAUSE: Duration = Duration::from_millis(20);

#[derive(Clone, Debug)]
pub struct Runtime {
    pub identity: Identity,
    pub model: Model,
    pub diagnosis: Diagnosis,
    pub history: History,
    pub counters: Counters,
    pub pause_in_progress: Option<Duration>,
    pub problems: Vec<Problem>,
    pub exited: Option<Instant>,
    /// Known a moment after `exited`, and never for a publisher whose process lives on.
    pub exit: Option<Exit>,
    /// `None` in a replay.
    pub application: Option<Arc<Application>>,
    clock: Clock,
    reviewed: Option<Duration>,
    /// The next review is not to wait as long as a routine one.
    is_suspect: bool,
}

/// A reading of the runtime's clock beside one of ours. Each new pause sets it again, so neither
/// a time namespace nor a stepped wall clock can keep it wrong.
#[derive(Clone, Copy, Debug)]
struct Clock {
    theirs: Duration,
    /// `None` in a replay, where time moves only when it is told to.
    ours: Option<Instant>,
}

impl Runtime {
    pub fn new(identity: Identity, settings: Arc<policy::Settings>) -> Self {
        let uptime = identity.started.and_then(|started| started.elapsed().ok());
        Self {
            identity,
            model: Model::new(settings),
            diagnosis: Diagnosis::default(),
            reviewed: None,
            is_suspect: false,
            history: History::default(),
            counters: Counters::default(),
            pause_in_progress: None,
            problems: Vec::new(),
            exited: None,
            exit: None,
            application: None,
            clock: Clock { theirs: uptime.unwrap_or_default(), ours: Some(Instant::now()) },
        }
    }

    /// The time now on the runtime's clock, to within a poll.
    pub fn uptime(&self) -> Duration {
        self.clock
            .theirs
            .saturating_add(self.clock.ours.map_or(Duration::ZERO, |ours| ours.elapsed()))
    }

    /// Stops its clock at `uptime`, for a replay. The next [`Self::absorb`] judges it as of then.
    pub fn replay_at(&mut self, uptime: Duration) {
        self.clock = Clock { theirs: uptime, ours: None };
    }

    pub fn evidence(&self) -> Evidence<'_> {
        Evidence {
            pause_in_progress: self.pause_in_progress,
            crash_loop: self.application.as_ref().and_then(|application| application.crash_loop()),
            ..Evidence::new(&self.model, self.uptime())
        }
    }

    /// Takes in a poll's results, leaving `report` empty.
    pub fn absorb(&mut self, report: &mut Report) {
        if let Some(identity) = report.identity.take() {
            self.identity = identity;
        }
        if let Some(counters) = report.counters.take() {
            self.counters = counters;
        }
        if let Some(problems) = report.problems.take() {
            // A source that cannot read its runtime can no longer tell when a pause ends.
            if problems.iter().any(|problem| problem.reason.severity == Severity::Unreadable) {
                self.pause_in_progress = None;
            }
            self.problems = problems;
        }
        self.pause_in_progress = report.pause_in_progress.take().or(self.pause_in_progress);

        for event in report.backlog.drain(..) {
            self.model.warm(&event);
        }
        if let Some(theirs) = report.events.iter().filter_map(counted_pause_end).next_back() {
            self.clock = Clock { theirs, ours: self.clock.ours.map(|_| Instant::now()) };
        }
        let now = self.uptime();
        for event in report.events.drain(..) {
            self.is_suspect |= is_notable(&event);
            self.model.record(&event, now);
            self.history.record(event, &self.model, now);
        }
        self.is_suspect |= self.pause_in_progress >= Some(NOTABLE_PAUSE);
        let is_routine = !self.is_suspect && self.clock.ours.is_some();
        let interval = if is_routine { ROUTINE_REVIEW_INTERVAL } else { REVIEW_INTERVAL };
        if self.reviewed.is_none_or(|reviewed| now.abs_diff(reviewed) >= interval) {
            self.review();
        }
    }

    /// Asks the rules.
    pub fn review(&mut self) {
        let mut diagnosis = std::mem::take(&mut self.diagnosis);
        diagnosis.review(self.evidence());
        let worst = diagnosis.held().first().map(|held| held.finding.severity);
        self.is_suspect = worst.is_some_and(|severity| severity != diagnose::Severity::Info);
        (self.diagnosis, self.reviewed) = (diagnosis, Some(self.uptime()));
    }
}

fn is_notable(event: &Event) -> bool {
    match event {
        Event::Pause(pause) => pause.kind == Kind::Full || pause.duration >= NOTABLE_PAUSE,
        Event::Stops(stops) => stops.stopped >= NOTABLE_PAUSE,
        Event::Vitals(vitals) => vitals.frozen.is_some(),
        Event::Unseen { .. } | Event::Incident { .. } => true,
        _ => false,
    }
}

fn counted_pause_end(event: &Event) -> Option<Duration> {
    match event {
        Event::Pause(pause) if pause.view.counts() => pause.end(),
        _ => None,
    }
}
