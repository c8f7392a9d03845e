//! Everything the daemon knows about one runtime.

pub mod history;

use std::sync::Arc;
use std::time::{Duration, Instant};

use crate::event::Event;
use crate::policy::{self, Model};
use crate::problem::Problem;
use crate::source::{Counters, Identity, Report};
use history::History;

#[derive(Clone, Debug)]
pub struct Runtime {
    pub identity: Identity,
    pub model: Model,
    pub history: History,
    pub counters: Counters,
    pub pause_in_progress: Option<Duration>,
    pub problems: Vec<Problem>,
    pub exited: Option<Instant>,
    clock: Clock,
}

/// A reading of the runtime's clock beside one of ours. Each new pause sets it again, so neither
/// a time namespace nor a stepped wall clock can keep it wrong.
#[derive(Clone, Copy, Debug)]
struct Clock {
    theirs: Duration,
    ours: Instant,
}

impl Runtime {
    pub fn new(identity: Identity, settings: Arc<policy::Settings>) -> Self {
        let uptime = identity.started.and_then(|started| started.elapsed().ok());
        Self {
            identity,
            model: Model::new(settings),
            history: History::default(),
            counters: Counters::default(),
            pause_in_progress: None,
            problems: Vec::new(),
            exited: None,
            clock: Clock { theirs: uptime.unwrap_or_default(), ours: Instant::now() },
        }
    }

    /// The time now on the runtime's clock, to within a poll.
    pub fn uptime(&self) -> Duration {
        self.clock.theirs.saturating_add(self.clock.ours.elapsed())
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
            self.problems = problems;
        }
        self.pause_in_progress = report.pause_in_progress.take().or(self.pause_in_progress);

        for event in report.backlog.drain(..) {
            self.model.warm(&event);
        }
        if let Some(theirs) = report.events.iter().filter_map(counted_pause_end).next_back() {
            self.clock = Clock { theirs, ours: Instant::now() };
        }
        let now = self.uptime();
        for event in report.events.drain(..) {
            self.model.record(&event, now);
            self.history.record(event, &self.model, now);
        }
    }
}

fn counted_pause_end(event: &Event) -> Option<Duration> {
    match event {
        Event::Pause(pause) if pause.view.counts() => pause.end(),
        _ => None,
    }
}
