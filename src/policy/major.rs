//! What it costs to collect the old generation, by concurrent cycles and by full collections.
//!
//! This is the model of CMS's adaptive size policy. An old collection ends with a sweep, with a
//! whole `cycle`, or with a full pause, which takes on the work of any cycle that it cut short.
//! Its interval runs from the end of the old collection before it, of whichever sort.

use std::time::Duration;

use super::Settings;
use crate::event::step::{self, concurrent};
use crate::event::{ConcurrentPhase, Kind, Pause, Tuning};
use crate::stats::Average;

/// Times are in seconds, and costs are shares of an interval.
#[derive(Clone, Debug)]
pub struct Major {
    /// A cycle's pauses together.
    pub stopped: Average,
    pub stopped_cost: Average,
    /// The wall time of a cycle's concurrent work.
    pub concurrent: Average,
    pub concurrent_interval: Average,
    /// Scaled by the share of the processors that the work took.
    pub concurrent_cost: Average,
    pub compacting: FullCollections,
    pub non_compacting: FullCollections,
    /// One average over cycles and both sorts of full collection.
    pub cost: Average,
    work: Work,
    last_end: Option<Duration>,
}

#[derive(Clone, Copy, Debug)]
pub struct FullCollections {
    /// The pause, with the pauses and the scaled concurrent time of the cycle that it cut short.
    pub work: Average,
    pub interval: Average,
    pub cost: Average,
}

/// What has gone into the old collection that is under way.
#[derive(Clone, Copy, Debug, Default)]
struct Work {
    stopped: f64,
    concurrent: f64,
    /// Concurrent time multiplied by its threads, as far as there are processors for them.
    thread_seconds: f64,
    /// We saw it begin, so nothing is missing from the sums.
    is_whole: bool,
    explicit: bool,
}

impl Work {
    /// The concurrent time for which it would have taken all the processors.
    fn scaled(&self, tuning: &Tuning) -> Option<f64> {
        Some(self.thread_seconds / f64::from(tuning.processors?.max(1)))
    }

    fn add_concurrent(&mut self, seconds: f64, threads: Option<u32>, tuning: &Tuning) {
        let threads = threads.unwrap_or(1).min(tuning.processors.unwrap_or(1)).max(1);
        self.concurrent += seconds;
        self.thread_seconds += seconds * f64::from(threads);
    }
}

impl Major {
    pub(super) fn new(settings: &Settings) -> Self {
        let average = Average::new(settings.time_weight);
        let full = FullCollections { work: average, interval: average, cost: average };
        Self {
            stopped: average,
            stopped_cost: average,
            concurrent: average,
            concurrent_interval: average,
            concurrent_cost: average,
            compacting: full,
            non_compacting: full,
            cost: average,
            work: Work::default(),
            last_end: None,
        }
    }

    pub(super) fn add_pause(&mut self, pause: &Pause, tuning: &Tuning) {
        let step = pause.step.as_deref();
        if matches!(step, Some(step::INITIAL_MARK | step::CONCURRENT_START)) {
            self.work = Work { is_whole: true, explicit: pause.explicit, ..Work::default() };
        }
        match pause.kind {
            Kind::Cycle => self.work.stopped += pause.duration.as_secs_f64(),
            Kind::Full => self.end_full(pause, tuning),
            // G1's concurrent start is a young pause, and is paid for as one.
            Kind::Young | Kind::Unknown => {}
        }
    }

    /// Returns whether the phase ended a cycle.
    pub(super) fn add_concurrent(&mut self, phase: &ConcurrentPhase, tuning: &Tuning) -> bool {
        let seconds = phase.duration.as_secs_f64();
        let end = phase.end();
        let marking_threads = phase.workers.or(tuning.concurrent_threads);
        match phase.name.as_str() {
            concurrent::RESET => return false,
            concurrent::UNDO => {
                self.work = Work { is_whole: true, ..Work::default() };
                return false;
            }
            // A sweep or a full collection has already ended the cycle that this was part of.
            _ if self.is_leftover(phase) => return false,
            concurrent::CYCLE => {
                // Its phases may nest, or be missing from a thin log. Its own length is sure.
                (self.work.concurrent, self.work.thread_seconds) = (0.0, 0.0);
                let beside = (seconds - self.work.stopped).max(0.0);
                self.work.add_concurrent(beside, marking_threads, tuning);
            }
            concurrent::SWEEP => self.work.add_concurrent(seconds, phase.workers, tuning),
            name => {
                let threads =
                    if name == concurrent::MARK { marking_threads } else { phase.workers };
                self.work.add_concurrent(seconds, threads, tuning);
                return false;
            }
        }
        self.end_cycle(end, tuning);
        true
    }

    pub(super) fn interrupt(&mut self) {
        (self.work, self.last_end) = (Work::default(), None);
    }

    fn is_leftover(&self, phase: &ConcurrentPhase) -> bool {
        let is_idle = self.work.stopped == 0.0 && self.work.concurrent == 0.0;
        let overlaps = phase.start.zip(self.last_end).is_some_and(|(start, end)| start < end);
        is_idle && overlaps
    }

    /// Returns the collection's work, and its interval if it can be used as a sample.
    fn end_collection(&mut self, end: Option<Duration>) -> (Work, Option<f64>) {
        let work = std::mem::replace(&mut self.work, Work { is_whole: true, ..Work::default() });
        let previous = std::mem::replace(&mut self.last_end, end);
        let interval = end.zip(previous).and_then(|(end, previous)| end.checked_sub(previous));
        (
            work,
            interval.filter(|interval| !interval.is_zero()).map(|interval| interval.as_secs_f64()),
        )
    }

    fn end_cycle(&mut self, end: Option<Duration>, tuning: &Tuning) {
        let (work, interval) = self.end_collection(end);
        if work.explicit || !work.is_whole {
            return;
        }
        // A log that leaves out the pauses does not make them free.
        let stopped = Some(work.stopped).filter(|&seconds| seconds > 0.0);
        self.stopped.extend(stopped);
        self.concurrent.add(work.concurrent);

        let Some(interval) = interval else { return };
        let cost = |seconds: f64| (seconds / interval).min(1.0);
        let scaled = work.scaled(tuning);
        self.concurrent_interval.add(interval);
        self.stopped_cost.extend(stopped.map(cost));
        self.concurrent_cost.extend(scaled.map(cost));
        self.cost.add(cost(work.stopped + scaled.unwrap_or(0.0)));
    }

    fn end_full(&mut self, pause: &Pause, tuning: &Tuning) {
        let (work, interval) = self.end_collection(pause.end());
        if pause.explicit {
            return;
        }
        let seconds =
            pause.duration.as_secs_f64() + work.stopped + work.scaled(tuning).unwrap_or(0.0);
        let cost = interval.map(|interval| (seconds / interval).min(1.0));
        self.cost.extend(cost);
        let sort = match pause.step.as_deref() {
            Some(step::COMPACTING) => &mut self.compacting,
            Some(step::NON_COMPACTING) => &mut self.non_compacting,
            _ => return,
        };
        sort.work.add(seconds);
        sort.interval.extend(interval);
        sort.cost.extend(cost);
    }
}
