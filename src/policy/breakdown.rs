//! One kind of pause, by step, by cause and by phase.

use super::phases::Phases;
use super::table::Table;
use super::{Origin, Settings};
use crate::event::{Name, Pause};
use crate::stats::Average;

const STEPS_MAX: usize = 12;
const CAUSES_MAX: usize = 16;

#[derive(Clone, Debug, Default)]
pub struct Breakdown {
    pub steps: Table<Tally, STEPS_MAX>,
    pub causes: Table<Tally, CAUSES_MAX>,
    /// `None` until the source has said, or shown, that it knows this kind's phases.
    pub phases: Option<Phases>,
}

/// How often something happened since watching began, and how long it took, in seconds.
#[derive(Clone, Copy, Debug)]
pub struct Tally {
    pub count: u64,
    pub seconds: f64,
    pub longest: f64,
    /// Decaying, and without the pauses that the program asked for.
    pub average: Average,
}

impl Tally {
    pub(super) fn new(settings: &Settings) -> Self {
        Self { count: 0, seconds: 0.0, longest: 0.0, average: Average::new(settings.time_weight) }
    }

    pub(super) fn add(&mut self, seconds: f64, explicit: bool, origin: Origin) {
        if origin.is_live() {
            self.count += 1;
            self.seconds += seconds;
            self.longest = self.longest.max(seconds);
        }
        if !explicit {
            self.average.add(seconds);
        }
    }
}

impl Breakdown {
    pub(super) fn expect_step(&mut self, step: &Name, settings: &Settings) -> &mut Tally {
        self.steps.row_or_other(step, || Tally::new(settings))
    }

    pub(super) fn expect_phases(&mut self, settings: &Settings) -> &mut Phases {
        self.phases.get_or_insert_with(|| Phases::new(settings))
    }

    pub(super) fn add(&mut self, pause: &Pause, origin: Origin, settings: &Settings) {
        let seconds = pause.duration.as_secs_f64();
        if let Some(step) = &pause.step {
            self.expect_step(step, settings).add(seconds, pause.explicit, origin);
        }
        if let Some(cause) = &pause.cause {
            let tally = self.causes.row_or_other(cause, || Tally::new(settings));
            tally.add(seconds, pause.explicit, origin);
        }
        if !pause.phases.is_empty() {
            self.expect_phases(settings).add(pause, origin, settings);
        }
    }
}
