//! A runtime's latest pauses and heap sizes, and a thinned hour before them, for the status page
//! and `top`.
//!
//! It is bounded whatever comes in. The latest take 10 KiB, and a few times that with phases.
//! Times are seconds on the runtime's clock. Other values keep seven digits, which is plenty to
//! look at; the exact ones are in the metrics.

mod phases;
#[cfg(test)]
mod tests;
mod timeline;

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use crate::event::{Event, Kind, Name, Pause, Promoted, Sizes, View};
use crate::policy::{Model, Stop};
pub use phases::{PackedPhases, PhaseRow};
pub use timeline::Stretch;
use timeline::Timeline;

pub const PAUSES_KEPT: usize = 100;
const HEAP_SAMPLES_KEPT: usize = 120;

/// The least time between heap samples, unless a pause comes between them.
const HEAP_SAMPLE_INTERVAL: f64 = 2.0;

const RATE_WINDOW: f64 = 300.0;

/// A copy shares everything until one of the two changes.
#[derive(Clone, Debug)]
pub struct History {
    recent: Arc<Recent>,
    timeline: Arc<Timeline>,
    /// Tells these pauses' ids from those of an earlier daemon, or of another process with this pid.
    pub began: SystemTime,
}

impl Default for History {
    fn default() -> Self {
        Self { recent: Arc::default(), timeline: Arc::default(), began: SystemTime::now() }
    }
}

#[derive(Clone, Debug, Default)]
struct Recent {
    pauses: VecDeque<Record>,
    heap: VecDeque<HeapSample>,
    /// `pauses` holds every pause from this time on.
    complete_from: Option<f64>,
}

/// One pause, or several that are known only by their total.
#[derive(Clone, Debug)]
pub struct Record {
    /// Counts up from 1.
    pub id: u64,
    pub kind: Kind,
    /// When it started; or, unless `is_placed`, a time before which it did not.
    pub start: f64,
    pub is_placed: bool,
    /// For several, their mean.
    pub duration: f32,
    pub count: u32,
    pub is_estimated: bool,
    pub heap_before: Maybe,
    pub heap_after: Maybe,
    pub promoted: Maybe,
    /// What the model made of it: the averages of its kind, and those of promotion.
    pub average: Maybe,
    pub padded_average: Maybe,
    pub promotion_average: Maybe,
    pub promotion_padded_average: Maybe,
    pub old_headroom: Maybe,
    pub labels: Option<Arc<Labels>>,
    pub phases: Option<Arc<PackedPhases>>,
    /// Where its time went.
    pub stop: Option<Arc<Stop>>,
    pub has_given_up_phases: bool,
    /// It was counted by a source that leaves the rest to a log, and no log has described it.
    pub awaits_detail: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Labels {
    pub step: Option<Name>,
    pub cause: Option<Name>,
}

#[derive(Clone, Copy, Debug)]
pub struct HeapSample {
    pub at: f64,
    pub used: Maybe,
    pub old_used: Maybe,
}

/// An `Option<f32>` in half the room.
#[derive(Clone, Copy, Debug)]
pub struct Maybe(f32);

impl Default for Maybe {
    fn default() -> Self {
        Self(f32::NAN)
    }
}

impl Maybe {
    fn of(value: Option<f64>) -> Self {
        Self(value.map_or(f32::NAN, |value| value as f32))
    }

    fn bytes(value: Option<u64>) -> Self {
        Self::of(value.map(|bytes| bytes as f64))
    }

    /// Some collectors say 0 until their first collection.
    fn heap(sizes: &Sizes) -> Self {
        Self::bytes(sizes.heap_used.filter(|&used| used > 0))
    }

    fn min(self, other: Self) -> Self {
        Self(self.0.min(other.0))
    }

    fn max(self, other: Self) -> Self {
        Self(self.0.max(other.0))
    }

    fn plus(self, other: Self) -> Self {
        Self(self.0 + other.0).or(self).or(other)
    }

    fn or(self, other: Self) -> Self {
        if self.get().is_some() { self } else { other }
    }

    pub fn get(self) -> Option<f32> {
        self.0.is_finite().then_some(self.0)
    }
}

impl History {
    /// `model` has already taken in `event`.
    pub fn record(&mut self, event: Event, model: &Model, now: Duration) {
        let now = now.as_secs_f64();
        if self.recent.complete_from.is_none() {
            self.change().complete_from = Some(now);
        }
        self.outline(&event, model, now);
        match event {
            Event::Pause(pause) if pause.view.is_record() => {
                self.push(self.recent.next(&pause, model, now))
            }
            Event::Unseen { kind, view, count: count @ 1.., total } if view.is_record() => {
                let mean = Duration::try_from_secs_f64(total.as_secs_f64() / count as f64);
                let pause = Pause { kind, duration: mean.unwrap_or(total), ..Pause::default() };
                let count = count.try_into().unwrap_or(u32::MAX);
                let record = self.recent.next(&pause, model, now);
                self.push(Record { count, is_estimated: true, ..record });
            }
            Event::Heap(sizes)
                if sizes.heap_used > Some(0) && self.recent.wants_heap_sample(now) =>
            {
                self.change().sample_heap(&sizes, now);
            }
            Event::Vitals(vitals) => self.note_resident(vitals.resident, now),
            _ => {}
        }
    }

    /// Takes in the size of the whole process.
    fn note_resident(&mut self, bytes: u64, now: f64) {
        let stretch = Arc::make_mut(&mut self.timeline).advance(now, now);
        stretch.resident = stretch.resident.max(Maybe::bytes(Some(bytes)));
    }

    /// The longest of each stretch, among those before [`Self::pauses`]. Oldest first.
    pub fn earlier_pauses(&self) -> impl Iterator<Item = &Record> {
        self.timeline().filter_map(|stretch| stretch.longest.as_deref())
    }

    /// The last hour, oldest first.
    pub fn timeline(&self) -> impl Iterator<Item = &Stretch> {
        self.timeline.stretches()
    }

    /// The latest, oldest first.
    pub fn pauses(&self) -> impl DoubleEndedIterator<Item = &Record> {
        self.recent.pauses.iter()
    }

    /// Oldest first.
    pub fn heap(&self) -> impl Iterator<Item = &HeapSample> {
        self.recent.heap.iter()
    }

    /// Pauses a second over the last five minutes, or as much of them as is held.
    pub fn pause_rate(&self, now: Duration) -> Option<f64> {
        let now = now.as_secs_f64();
        let from = self.recent.complete_from?.max(now - RATE_WINDOW);
        let recent = self.pauses().filter(|pause| pause.start >= from);
        // Not `sum`, which makes -0 of nothing.
        let count = recent.fold(0.0, |count, pause| count + f64::from(pause.count));
        // One pause just after watching began says nothing about a rate.
        let is_evidence = now - from >= 5.0 || (count >= 10.0 && now > from);
        is_evidence.then(|| count / (now - from))
    }

    fn change(&mut self) -> &mut Recent {
        Arc::make_mut(&mut self.recent)
    }

    fn outline(&mut self, event: &Event, model: &Model, now: f64) {
        let sizes = match event {
            Event::Pause(pause) => &[&pause.before, &pause.after][..],
            Event::Concurrent(phase) => &[&phase.before, &phase.after],
            Event::Heap(sizes) => &[sizes],
            Event::Unseen { .. } => &[],
            _ => return,
        };
        let timeline = Arc::make_mut(&mut self.timeline);
        // A stretch opens with its first pause, which is known only once it has ended.
        let stretch = timeline.advance(start_of(event).unwrap_or(now).min(now), now);
        sizes.iter().for_each(|sizes| stretch.note_sizes(sizes));
        if let Some(live) = model.live_data() {
            timeline.note_live(live);
        }
    }

    fn push(&mut self, record: Record) {
        let timeline = Arc::make_mut(&mut self.timeline);
        timeline.count(&record);
        if let Some(dropped) = Arc::make_mut(&mut self.recent).push(record) {
            timeline.offer(dropped);
        }
    }
}

impl Recent {
    fn next(&self, pause: &Pause, model: &Model, now: f64) -> Record {
        let latest = self.pauses.back();
        let earliest = latest.map(Record::end).or(self.complete_from).unwrap_or(now);
        let duration = model.pauses.get(pause.kind).map(|pauses| &pauses.duration);
        let promoted = match pause.promoted {
            Promoted::Bytes(bytes) => Some(bytes),
            Promoted::NotReported | Promoted::Ambiguous => None,
        };
        Record {
            id: latest.map_or(1, |latest| latest.id + 1),
            kind: pause.kind,
            start: pause.start.map_or(earliest, |start| start.as_secs_f64()),
            is_placed: pause.start.is_some(),
            duration: pause.duration.as_secs_f32(),
            count: 1,
            is_estimated: false,
            heap_before: Maybe::bytes(pause.before.heap_used),
            heap_after: Maybe::bytes(pause.after.heap_used),
            promoted: Maybe::bytes(promoted),
            average: Maybe::of(duration.and_then(|duration| duration.average())),
            padded_average: Maybe::of(duration.and_then(|duration| duration.padded())),
            promotion_average: Maybe::of(model.promotion.promoted.average()),
            promotion_padded_average: Maybe::of(model.promotion.promoted.padded()),
            old_headroom: Maybe::bytes(model.heap.old_headroom()),
            labels: self.labels(pause),
            phases: self.phases(pause),
            stop: model.splits.of(pause).cloned(),
            has_given_up_phases: false,
            awaits_detail: pause.view == View::Record && pause.step.is_none(),
        }
    }

    /// Returns the oldest pause if it had to go.
    fn push(&mut self, record: Record) -> Option<Record> {
        // The first pause can show that our guess at the runtime's clock was ahead of it.
        self.complete_from = self.complete_from.map(|from| from.min(record.start));
        let has_phases = record.phases.is_some();
        let dropped = push_bounded(&mut self.pauses, record, PAUSES_KEPT);
        self.complete_from = dropped.as_ref().map(Record::end).or(self.complete_from);
        if has_phases {
            phases::keep_within_budget(&mut self.pauses);
        }
        dropped
    }

    /// Shares an earlier pause's copy if there is one, as there nearly always is.
    fn labels(&self, pause: &Pause) -> Option<Arc<Labels>> {
        pause.step.as_ref().or(pause.cause.as_ref())?;
        let labels = Labels { step: pause.step.clone(), cause: pause.cause.clone() };
        let mut known = self.pauses.iter().rev().filter_map(|record| record.labels.as_ref());
        Some(known.find(|known| ***known == labels).cloned().unwrap_or_else(|| labels.into()))
    }

    fn phases(&self, pause: &Pause) -> Option<Arc<PackedPhases>> {
        let known = self.pauses.iter().rev().filter_map(|record| record.phases.as_deref());
        PackedPhases::new(pause, known).map(Arc::new)
    }

    fn wants_heap_sample(&self, now: f64) -> bool {
        self.heap.back().is_none_or(|last| {
            let paused_since = self.pauses.back().is_some_and(|pause| pause.start > last.at);
            paused_since || (now - last.at).abs() >= HEAP_SAMPLE_INTERVAL
        })
    }

    fn sample_heap(&mut self, sizes: &Sizes, at: f64) {
        let [used, old_used] = [sizes.heap_used, sizes.old_used].map(Maybe::bytes);
        push_bounded(&mut self.heap, HeapSample { at, used, old_used }, HEAP_SAMPLES_KEPT);
    }
}

impl Record {
    fn end(&self) -> f64 {
        self.start + f64::from(self.duration)
    }

    fn give_up_phases(&mut self) {
        self.has_given_up_phases |= self.phases.take().is_some();
    }
}

fn start_of(event: &Event) -> Option<f64> {
    let Event::Pause(pause) = event else { return None };
    pause.start.map(|start| start.as_secs_f64())
}

/// Returns the oldest item if it had to go. Grows in small steps, and never past `limit`.
fn push_bounded<T>(queue: &mut VecDeque<T>, item: T, limit: usize) -> Option<T> {
    let dropped = if queue.len() == limit { queue.pop_front() } else { None };
    if queue.len() == queue.capacity() {
        queue.reserve_exact((limit - queue.len()).min(4 + queue.len() / 2));
    }
    queue.push_back(item);
    dropped
}
