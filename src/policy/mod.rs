//! A runtime's statistics, computed from its events alone. Sees no clock, file or tokio.
//!
//! Any value in an event may be hostile. Whatever comes in, nothing here panics, the memory kept
//! is bounded, and every result is finite and, slopes aside, not negative. Results are `None`
//! until there is evidence for them. `docs/estimators.md` has the definitions.

mod answers;
mod breakdown;
mod effort;
mod exhaustion;
mod footprint;
mod forecast;
mod fullness;
mod growth;
mod heap;
mod humongous;
mod incidents;
mod level;
mod live;
mod major;
mod marking;
mod occasion;
mod pauses;
mod phases;
mod promotion;
mod recent;
mod remembered_set;
mod settings;
mod sizing;
mod slopes;
mod splits;
mod table;
mod troubles;

use std::sync::Arc;
use std::time::Duration;

pub use answers::COST_WINDOW;
pub use breakdown::{Breakdown, Tally};
pub use effort::{CpuShare, Exertion};
pub use exhaustion::Exhaustion;
pub use footprint::{Footprint, OffHeapGrowth};
pub use forecast::Estimate;
pub use fullness::{FullHeap, Leftover};
pub use growth::Growth;
pub use heap::Heap;
pub use humongous::HumongousSize;
pub use incidents::{IncidentCount, Incidents};
pub use level::Shift;
pub use live::LiveData;
pub use major::{FullCollections, Major};
pub use marking::Marking;
pub use occasion::Occasion;
pub use pauses::Pauses;
pub use phases::{PhaseStats, Phases, Workers};
pub use promotion::{Promotion, PromotionTotals};
pub use recent::{Lately, MEMORY, Occurrences};
pub use remembered_set::{Refinement, Total};
pub use settings::Settings;
pub use sizing::{MarkingPause, Sizing};
pub use slopes::Slopes;
pub use splits::{Blame, PartTotals, Splits, Stop};
pub use table::{ByKind, Table};
pub use troubles::{Notable, Troubles};

use crate::event::{
    ConcurrentPhase, Event, Expectation, Kind, LiveDataFrom, Name, Pause, Setting, Traits, Tuning,
    View, step,
};
use forecast::OldGrowth;
use fullness::Fullness;
use growth::LiveGrowth;
use level::PauseLevel;
use marking::Reset;

const CONCURRENT_PHASES_MAX: usize = 24;

/// Everything that is known about one runtime's collector. Its public fields are for reading.
#[derive(Clone, Debug)]
pub struct Model {
    pub pauses: ByKind<Pauses>,
    pub breakdown: ByKind<Breakdown>,
    pub concurrent_phases: Table<Tally, CONCURRENT_PHASES_MAX>,
    pub incidents: Incidents,
    pub exertion: Exertion,
    pub promotion: Promotion,
    pub heap: Heap,
    pub remembered_set: Refinement,
    pub marking: Marking,
    pub major: Major,
    pub sizing: Sizing,
    pub splits: Splits,
    pub footprint: Footprint,
    pub exhaustion: Exhaustion,
    /// Of young and full pauses.
    pub slopes: ByKind<Slopes>,
    /// What the latest old collection left free, against which those are fitted.
    old_free: Option<u64>,
    old_growth: OldGrowth,
    live_growth: LiveGrowth,
    fullness: Fullness,
    pause_level: PauseLevel,
    pub troubles: Troubles,
    pub humongous: HumongousSize,
    pub metaspace_committed: Option<u64>,
    pub traits: Traits,
    pub tuning: Tuning,
    pub known_settings: Arc<[Setting]>,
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
            exertion: Exertion::default(),
            promotion: Promotion::new(&settings),
            heap: Heap::default(),
            remembered_set: Refinement::new(&settings),
            marking: Marking::default(),
            major: Major::new(&settings),
            sizing: Sizing::new(&settings),
            splits: Splits::default(),
            footprint: Footprint::default(),
            exhaustion: Exhaustion::default(),
            slopes: ByKind::default(),
            old_free: None,
            old_growth: OldGrowth::default(),
            live_growth: LiveGrowth::default(),
            fullness: Fullness::default(),
            pause_level: PauseLevel::default(),
            troubles: Troubles::default(),
            humongous: HumongousSize::default(),
            metaspace_committed: None,
            traits: Traits::default(),
            tuning: Tuning::default(),
            known_settings: Arc::default(),
            settings,
        }
    }

    /// The pause goal and `phase_detail` apply at once. Averages and buckets that exist keep their form.
    pub fn reconfigure(&mut self, settings: Arc<Settings>) {
        self.settings = settings;
    }

    /// Takes in an event that happened while we watched. `now` is the runtime's clock.
    pub fn record(&mut self, event: &Event, now: Duration) {
        self.follow_process(event, now);
        self.take(event, Origin::Live { now });
    }

    /// Takes in an event from before watching began: it moves averages, and never a counter.
    pub fn warm(&mut self, event: &Event) {
        self.take(event, Origin::Backlog);
    }

    /// Feeds the parts that describe the process, which know nothing of a backlog.
    fn follow_process(&mut self, event: &Event, now: Duration) {
        let heap = &self.heap.sizes;
        match event {
            Event::Pause(pause) if pause.view.counts() => {
                self.splits.add(pause, now);
                self.exhaustion.add(pause, heap);
                self.footprint.note_heap(heap, pause.kind != Kind::Cycle);
            }
            Event::Unseen { kind, view, .. } if view.counts() => {
                self.exhaustion.add_untimed(*kind, heap);
            }
            Event::Heap(sizes) => self.footprint.note_heap(sizes, false),
            Event::Vitals(vitals) => self.footprint.add(vitals, heap, now),
            _ => {}
        }
    }

    fn take(&mut self, event: &Event, origin: Origin) {
        self.note_troubles(event, origin);
        match event {
            Event::Pause(pause) => self.take_pause(pause, origin),
            Event::Unseen { view, .. } if !view.counts() => {}
            Event::Unseen { kind, count, total, .. } => {
                self.pauses_of(*kind).add_unseen(*count, *total, origin);
                if *kind == Kind::Young {
                    self.promotion.skip(*count, origin);
                }
            }
            Event::Concurrent(phase) => self.take_concurrent(phase, origin),
            Event::RememberedSet(reading) => self.remembered_set.add(reading, origin),
            Event::Incident { kind, duration } => self.incidents.add(*kind, *duration, origin),
            Event::Heap(sizes) => self.heap.update(sizes, origin),
            Event::Effort(effort) => self.exertion.add(*effort),
            Event::Metaspace { committed } => self.metaspace_committed = Some(*committed),
            Event::LargeObject { bytes } => self.humongous.add_allocation(*bytes),
            Event::Stops(_) | Event::Vitals(_) => {}
            Event::Traits(traits) => self.traits = *traits,
            Event::Settings(settings) => self.known_settings = settings.as_slice().into(),
            Event::Tuning(tuning) => self.tune(tuning),
            Event::Expect(expectation) => self.expect(expectation),
            Event::Gap(view) => self.interrupt(*view, origin),
        }
    }

    fn take_pause(&mut self, pause: &Pause, origin: Origin) {
        if pause.view.counts() {
            self.count_pause(pause, origin);
        }
        if let (View::Record, Origin::Live { now }) = (pause.view, origin) {
            self.pauses_of(pause.kind).window.raise_max(pause.duration, now);
        }
        // A backlog is never joined, and its log tells the most.
        let is_record =
            if origin.is_live() { pause.view.is_record() } else { pause.view.explains() };
        if let Some(end) = pause.end().filter(|_| is_record) {
            self.weigh_heap(end, |model, is_filling| {
                model.fullness.add_record(pause, end, &model.heap.sizes, &model.traits, is_filling);
            });
        }
        if pause.view.explains() {
            pause.humongous_bytes.into_iter().for_each(|bytes| self.humongous.add_held(bytes));
            self.breakdown.row(pause.kind, Breakdown::default).add(pause, origin, &self.settings);
            self.marking.add(pause, origin);
            self.major.add_pause(pause, &self.tuning);
            self.sizing.add_pause(pause, &self.heap.sizes);
        }
    }

    fn count_pause(&mut self, pause: &Pause, origin: Origin) {
        self.pauses_of(pause.kind).add(pause, origin);
        self.promotion.add(pause, origin);
        if matches!(pause.kind, Kind::Young | Kind::Full) && !pause.explicit {
            let young = pause.before.young_capacity.or(self.heap.sizes.young_capacity);
            let slopes = self.slopes.row(pause.kind, Slopes::default);
            slopes.add(pause.duration.as_secs_f64(), young, self.old_free);
        }
        self.heap.add_pause(pause, origin);

        let Some(end) = pause.end() else { return };
        self.old_growth.add(pause, end);
        if let Some(live) =
            self.live_growth.add_pause(pause, end, &self.heap.sizes, self.traits.live_data)
        {
            self.old_free =
                self.heap.sizes.old_capacity.map(|capacity| capacity.saturating_sub(live.bytes));
            if pause.kind != Kind::Full {
                self.weigh_cycle(live);
            }
        }
        if pause.kind == self.usual_kind() && origin.is_live() && !pause.explicit {
            let phases =
                self.breakdown.get(pause.kind).and_then(|breakdown| breakdown.phases.as_ref());
            self.pause_level.add(pause.duration, end, phases);
        }
    }

    fn weigh_cycle(&mut self, live: LiveData) {
        self.weigh_heap(live.at, |model, is_filling| {
            model.fullness.add_cycle(live, &model.heap.sizes, &model.traits, is_filling);
        });
    }

    /// Has `add` tell whether the heap is full, and keeps the rise of live data up to date. Once
    /// the heap is full, the rise that filled it stands.
    fn weigh_heap(&mut self, now: Duration, add: impl FnOnce(&mut Self, bool)) {
        let was_full = self.fullness.get(now).is_some();
        if !was_full && self.live_growth.is_look_due(now) {
            self.live_growth.look(self.room().map(|room| room.limit), &self.heap.sizes, now);
        }
        add(self, self.live_growth.is_filling(self.room(), &self.heap.sizes) == Some(true));
        if !was_full && self.fullness.get(now).is_some() && self.live_growth.growth.is_none() {
            let limit = self.live_data().map(|live| live.bytes as f64);
            self.live_growth.look(limit, &self.heap.sizes, now);
        }
    }

    fn take_concurrent(&mut self, phase: &ConcurrentPhase, origin: Origin) {
        self.concurrent_phase(&phase.name).add(phase.duration.as_secs_f64(), false, origin);
        if phase.name == step::concurrent::UNDO {
            self.marking.reset(Reset::Undone, origin);
        }
        let ends_cycle = self.major.add_concurrent(phase, &self.tuning);
        self.sizing.add_concurrent(phase, ends_cycle, &self.heap.sizes);
        self.heap.add_concurrent(phase, origin);
        if self.traits.live_data == LiveDataFrom::Cycles
            && let Some(live) = self.live_growth.add_concurrent(phase)
        {
            self.weigh_cycle(live);
        }
    }

    fn tune(&mut self, new: &Tuning) {
        let old = self.tuning;
        self.tuning = Tuning {
            processors: new.processors.or(old.processors),
            concurrent_threads: new.concurrent_threads.or(old.concurrent_threads),
            pause_goal: new.pause_goal.or(old.pause_goal),
            promotion_weight: new.promotion_weight.or(old.promotion_weight),
            parallel_threads: new.parallel_threads.or(old.parallel_threads),
            region_bytes: new.region_bytes.or(old.region_bytes),
            metaspace_max: new.metaspace_max.or(old.metaspace_max),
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
            Expectation::Step(kind, name) => {
                self.breakdown.row(*kind, Breakdown::default).expect_step(name, &self.settings);
                if name == step::CONCURRENT_START {
                    self.marking.expect();
                }
            }
            Expectation::Concurrent(name) => _ = self.concurrent_phase(name),
            Expectation::Incident(kind) => _ = self.incidents.expect(*kind),
            Expectation::Promotion { estimated } => self.promotion.expect(*estimated),
        }
    }

    fn interrupt(&mut self, view: View, origin: Origin) {
        if view.counts() {
            self.pauses.values_mut().for_each(Pauses::interrupt);
            self.old_growth.interrupt();
            self.live_growth.interrupt();
        }
        if view.explains() {
            self.marking.interrupt(origin);
            self.major.interrupt();
            self.sizing.interrupt();
        }
    }

    fn pauses_of(&mut self, kind: Kind) -> &mut Pauses {
        self.pauses.row(kind, || Pauses::new(&self.settings))
    }

    fn concurrent_phase(&mut self, name: &Name) -> &mut Tally {
        self.concurrent_phases.row_or_other(name, || Tally::new(&self.settings))
    }
}

#[cfg(test)]
mod tests;
