//! A runtime's statistics, computed from its events alone. Sees no clock, file or tokio.
//!
//! Any value in an event may be hostile. Whatever comes in, nothing here panics, the memory kept
//! is bounded, and every result is finite and, slopes aside, not negative. Results are `None`
//! until there is evidence for them. `docs/estimators.md` has the definitions.

mod breakdown;
mod heap;
mod incidents;
mod pauses;
mod phases;
mod promotion;
mod settings;
mod table;

use std::sync::Arc;
use std::time::Duration;

pub use breakdown::{Breakdown, Tally};
pub use heap::Heap;
pub use incidents::{IncidentCount, Incidents};
pub use pauses::Pauses;
pub use phases::{PhaseStats, Phases, Workers};
pub use promotion::{Promotion, PromotionTotals};
pub use settings::Settings;
pub use table::{ByKind, Table};

use crate::event::{Event, Expectation, Kind, Name, Pause, Tuning, View};

const CONCURRENT_PHASES_MAX: usize = 24;

/// Everything that is known about one runtime's collector. Its public fields are for reading.
#[derive(Clone, Debug)]
pub struct Model {
    pub pauses: ByKind<Pauses>,
    pub breakdown: ByKind<Breakdown>,
    pub concurrent_phases: Table<Tally, CONCURRENT_PHASES_MAX>,
    pub incidents: Incidents,
    pub promotion: Promotion,
    pub heap: Heap,
    tuning: Tuning,
    settings: Arc<Settings>,
}

/// Whether an event happened while we watched.
#[derive(Clone, Copy, Debug)]
enum Origin {
    Live { now: Duration },
    Backlog,
}

impl Origin {
    fn is_live(self) -> bool {
        matches!(self, Self::Live { .. })
    }

    /// What the event adds to a count.
    fn count(self) -> u64 {
        self.is_live().into()
    }
}

impl Model {
    pub fn new(settings: Arc<Settings>) -> Self {
        Self {
            pauses: ByKind::default(),
            breakdown: ByKind::default(),
            concurrent_phases: Table::default(),
            incidents: Incidents::default(),
            promotion: Promotion::new(&settings),
            heap: Heap::default(),
            tuning: Tuning::default(),
            settings,
        }
    }

    /// Takes in an event that happened while we watched. `now` is the runtime's clock.
    pub fn record(&mut self, event: &Event, now: Duration) {
        self.take(event, Origin::Live { now });
    }

    /// Takes in an event from before watching began: it moves averages, and never a counter.
    pub fn warm(&mut self, event: &Event) {
        self.take(event, Origin::Backlog);
    }

    /// The runtime's own goal, or else the configured one.
    pub fn pause_goal(&self) -> Option<Duration> {
        self.tuning.pause_goal.or(self.settings.pause_goal)
    }

    /// How many padded promotions the old generation can still take. Below 1, the next young
    /// collection may not fit.
    pub fn promotion_headroom_ratio(&self) -> Option<f64> {
        let padded = self.promotion.promoted.padded().filter(|&bytes| bytes >= 1.0)?;
        Some(self.heap.old_headroom()? as f64 / padded)
    }

    /// The share of time that is left to the program, by HotSpot's reckoning.
    pub fn mutator_cost(&self) -> Option<f64> {
        total_cost(self.pauses.iter().map(|(_, pauses)| pauses.cost.get())).map(|cost| 1.0 - cost)
    }

    /// The share of time in pauses, with each kind's cost faded once it has stopped coming.
    pub fn pause_cost(&self, now: Duration) -> Option<f64> {
        total_cost(self.pauses.iter().map(|(_, pauses)| pauses.faded_cost(now)))
    }

    fn take(&mut self, event: &Event, origin: Origin) {
        match event {
            Event::Pause(pause) => self.take_pause(pause, origin),
            Event::Unseen { kind, count, total } => {
                self.pauses_of(*kind).add_unseen(*count, *total, origin);
            }
            Event::Concurrent(phase) => {
                self.concurrent_phase(&phase.name).add(phase.duration.as_secs_f64(), false, origin);
            }
            Event::RememberedSet(_) => {}
            Event::Incident { kind, duration } => self.incidents.add(*kind, *duration, origin),
            Event::Heap(sizes) => self.heap.update(sizes, origin),
            Event::Tuning(tuning) => self.tune(tuning),
            Event::Expect(expectation) => self.expect(expectation),
            Event::Gap(view) => self.interrupt(*view),
        }
    }

    fn take_pause(&mut self, pause: &Pause, origin: Origin) {
        if pause.view.counts() {
            self.pauses_of(pause.kind).add(pause, origin);
            self.promotion.add(pause, origin);
            self.heap.update(&pause.after, origin);
        }
        if pause.view.explains() {
            self.breakdown.row(pause.kind, Breakdown::default).add(pause, origin, &self.settings);
        }
    }

    fn tune(&mut self, new: &Tuning) {
        let old = self.tuning;
        self.tuning = Tuning {
            processors: new.processors.or(old.processors),
            concurrent_threads: new.concurrent_threads.or(old.concurrent_threads),
            pause_goal: new.pause_goal.or(old.pause_goal),
            promotion_weight: new.promotion_weight.or(old.promotion_weight),
        };
        if let Some(weight) = self.settings.promotion_weight.or(new.promotion_weight) {
            self.promotion.promoted.set_weight(weight);
        }
    }

    fn expect(&mut self, expectation: &Expectation) {
        match expectation {
            Expectation::Pauses(kind) => _ = self.pauses_of(*kind),
            Expectation::Phases(kind) => {
                self.breakdown.row(*kind, Breakdown::default).expect_phases(&self.settings);
            }
            Expectation::Step(kind, step) => {
                self.breakdown.row(*kind, Breakdown::default).expect_step(step, &self.settings);
            }
            Expectation::Concurrent(name) => _ = self.concurrent_phase(name),
            Expectation::Incident(kind) => _ = self.incidents.expect(*kind),
            Expectation::Promotion { estimated } => self.promotion.expect(*estimated),
        }
    }

    fn interrupt(&mut self, view: View) {
        if view.counts() {
            self.pauses.values_mut().for_each(Pauses::interrupt);
        }
    }

    fn pauses_of(&mut self, kind: Kind) -> &mut Pauses {
        self.pauses.row(kind, || Pauses::new(&self.settings))
    }

    fn concurrent_phase(&mut self, name: &Name) -> &mut Tally {
        self.concurrent_phases.row_or_other(name, || Tally::new(&self.settings))
    }
}

/// The sum of the costs that are known, which cannot be more than all of the time.
fn total_cost(costs: impl IntoIterator<Item = Option<f64>>) -> Option<f64> {
    costs.into_iter().flatten().reduce(|sum, cost| sum + cost).map(|sum| sum.min(1.0))
}
