//! Runs a log's events through the policy, and keeps the little that only a report needs.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use super::axis::Axis;
use super::clock::Clock;
use super::heap_use::HeapUse;
use super::timeline::Timeline;
use super::verdicts::Verdicts;
use crate::event::{ConcurrentPhase, Event, Kind, Name, Pause, View, step};
use crate::policy::{Model, Settings};
use crate::report::document::{Bands, Course};
use crate::source::hotspot::log::parse::Entry;
use crate::stats::Distribution;

const LONGEST_KEPT: usize = 10;

pub struct Replay {
    /// The last run that has ended and had pauses.
    pub last: Run,
    /// Of all the runs together, once a second has begun.
    all_runs: Option<Model>,
    pub axis: Axis,
    pub verdicts: Verdicts,
    /// The runs that have pauses.
    pub runs: u32,
    pub gaps: u64,
    pub steps: BTreeMap<(Kind, Option<Name>), Group>,
    /// Longest first.
    pub longest: Vec<Ranked>,
    pub timeline: Timeline,
    pub heap: HeapUse,
    /// Only for an HTML report.
    pub charts: Option<(Course, Bands)>,
    clock: Clock,
    run: Run,
    settings: Arc<Settings>,
}

/// One run by itself, on the log's own clock.
pub struct Run {
    pub model: Model,
    pub now: Duration,
    first: Option<Duration>,
    has_pauses: bool,
}

/// The pauses of one step.
#[derive(Default)]
pub struct Group {
    pub durations: Distribution,
    /// Exact, where the model's sums are in floating point.
    pub total: Duration,
    pub squared_seconds: f64,
    pub explicit: u64,
}

/// A pause with the time that the log gave it, and its place on the axis.
pub struct Ranked {
    pub pause: Pause,
    pub clock: Clock,
    pub at: Option<Duration>,
}

impl Replay {
    pub fn new(settings: Arc<Settings>, with_charts: bool) -> Self {
        Self {
            last: Run::new(&settings),
            all_runs: None,
            axis: Axis::default(),
            verdicts: Verdicts::default(),
            runs: 0,
            gaps: 0,
            steps: BTreeMap::new(),
            longest: Vec::new(),
            timeline: Timeline::default(),
            heap: HeapUse::default(),
            charts: with_charts.then(Default::default),
            clock: Clock::default(),
            run: Run::new(&settings),
            settings,
        }
    }

    pub fn take(&mut self, entry: &Entry) {
        if matches!(entry, Entry::Restart) {
            let all_runs = self.all_runs.get_or_insert_with(|| self.run.model.clone());
            all_runs.record(&Event::Gap(View::Whole), self.run.now);
            self.end_run();
        }
        self.clock.follow(entry);
        let Entry::Event { event, .. } = entry else { return };
        self.run.take(event);
        match event {
            Event::Pause(pause) => self.take_pause(pause),
            Event::Concurrent(phase) => self.take_concurrent(phase),
            Event::Gap(_) => {
                self.gaps += 1;
                self.axis.add_gap();
                self.interrupt();
            }
            _ => {}
        }
        self.all_runs.iter_mut().for_each(|model| model.record(event, self.run.now));
        self.verdicts.review_if_due(&self.run.model, self.run.now);
        self.take_live_data(matches!(event, Event::Pause(Pause { kind: Kind::Full, .. })));
    }

    pub fn end_run(&mut self) {
        let run = std::mem::replace(&mut self.run, Run::new(&self.settings));
        self.verdicts.end_run(self.clock.run, &run.model, run.now);
        self.interrupt();
        if run.has_pauses {
            let middle = run.now - (run.now - run.first.unwrap_or(run.now)) / 2;
            self.heap.end_run(self.clock.run, middle, &run.model.heap.sizes);
            (self.last, self.runs) = (run, self.runs.saturating_add(1));
        }
    }

    /// Of all the runs together. Its counts and sums hold, but not what depends on a clock.
    pub fn totals(&self) -> &Model {
        self.all_runs.as_ref().unwrap_or(&self.last.model)
    }

    fn interrupt(&mut self) {
        self.heap.interrupt();
        self.charts.iter_mut().for_each(|(course, _)| course.interrupt());
    }

    fn take_pause(&mut self, pause: &Pause) {
        let at = pause.start.map(|start| self.axis.place(self.clock, start, pause.duration));
        self.rank(pause, at);
        self.verdicts.note_pause(pause);

        let group = self.steps.entry((pause.kind, pause.step.clone())).or_default();
        group.durations.add(pause.duration, 1);
        group.total = group.total.saturating_add(pause.duration);
        group.squared_seconds += pause.duration.as_secs_f64().powi(2);
        group.explicit += u64::from(pause.explicit);
        let allocated = self.heap.add_pause(pause);
        self.charts.iter_mut().for_each(|(_, bands)| bands.add(pause.kind, pause.duration));

        let Some(at) = at else { return };
        let left = pause.after.heap_used.filter(|_| pause.kind != Kind::Cycle);
        self.axis.add_pause(at, pause.duration);
        self.timeline.add(at, pause.duration, left);
        self.charts.iter_mut().for_each(|(course, _)| course.add_pause(at, pause, allocated));
    }

    fn take_concurrent(&mut self, phase: &ConcurrentPhase) {
        let at = phase.start.map(|start| self.axis.place(self.clock, start, phase.duration));
        if !phase.name.ends_with(step::concurrent::CYCLE) {
            return;
        }
        self.heap.add_cycle(phase);
        let Some(at) = at else { return };
        self.timeline.add(at, Duration::ZERO, phase.after.heap_used);
        if let Some((course, _)) = self.charts.as_mut().filter(|_| phase.after.heap_used.is_some())
        {
            course.add_collection(at.saturating_add(phase.duration), &phase.before, &phase.after);
        }
    }

    fn take_live_data(&mut self, is_exact: bool) {
        if let Some(live) = self.run.model.live_data()
            && self.heap.add_live_data(live, is_exact)
            && let Some((course, _)) = &mut self.charts
            && let Some(piece) = self.axis.piece(self.clock.run, live.at)
        {
            course.add_live_data(piece.at(live.at), live.bytes);
        }
    }

    fn rank(&mut self, pause: &Pause, at: Option<Duration>) {
        let place = self.longest.partition_point(|longer| longer.pause.duration >= pause.duration);
        if place < LONGEST_KEPT {
            self.longest.insert(place, Ranked { pause: pause.clone(), clock: self.clock, at });
            self.longest.truncate(LONGEST_KEPT);
        }
    }
}

impl Run {
    fn new(settings: &Arc<Settings>) -> Self {
        let model = Model::new(Arc::clone(settings));
        Self { model, first: None, now: Duration::ZERO, has_pauses: false }
    }

    fn take(&mut self, event: &Event) {
        let end = event.end();
        self.first = self.first.or(end);
        self.now = self.now.max(end.unwrap_or_default());
        self.has_pauses |= matches!(event, Event::Pause(_));
        self.model.record(event, self.now);
    }
}
