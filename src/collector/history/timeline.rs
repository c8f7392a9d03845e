//! The last hour, in stretches that grow wider as they age, each with its longest pause.
//!
//! Stretches touch one another, and every pause is counted in exactly one. Whatever comes in, all
//! of it fits in [`MOST_BYTES`].

use std::collections::VecDeque;
use std::sync::Arc;

use super::{Maybe, Record, push_bounded};
use crate::event::{Kind, Sizes};
use crate::policy::LiveData;

const MOST_BYTES: usize = 32 << 10;

const SPAN: f64 = 3600.0;
/// The width of a new stretch, in seconds.
const GRAIN: f64 = 2.0;
const STRETCHES: usize = 96;
/// How far, in seconds, our reading of the runtime's clock can be off while nothing is amiss.
const CLOCK_SLACK: f64 = 60.0;

/// What is left for the kept pauses' labels and phases, less a margin for the allocator.
const DETAIL_BYTES: usize =
    MOST_BYTES - (3 << 10) - STRETCHES * (size_of::<Stretch>() + size_of::<Record>());
const _: () = assert!(DETAIL_BYTES >= 8 << 10, "the longest pauses need room for their phases");

#[derive(Clone, Debug, Default)]
pub struct Timeline {
    /// Oldest first.
    stretches: VecDeque<Stretch>,
}

#[derive(Clone, Debug, Default)]
pub struct Stretch {
    pub from: f64,
    pub to: f64,
    /// By [`Kind`].
    pub totals: [Total; Kind::ALL.len()],
    pub heap_low: Maybe,
    pub heap_high: Maybe,
    pub old_low: Maybe,
    pub promoted: Maybe,
    /// The latest measure.
    pub live: Maybe,
    /// The highest.
    pub resident: Maybe,
    /// The longest of its pauses that are no longer among the latest.
    pub longest: Option<Box<Record>>,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Total {
    pub count: u32,
    pub seconds: f32,
}

impl Timeline {
    /// Oldest first.
    pub fn stretches(&self) -> impl Iterator<Item = &Stretch> {
        self.stretches.iter()
    }

    /// Makes the stretches reach `time`, which is no later than `now`, and returns the one that
    /// holds it.
    pub fn advance(&mut self, time: f64, now: f64) -> &mut Stretch {
        // Our first guess at the runtime's clock can be far ahead of it.
        if self.stretches.back().is_some_and(|last| now < last.from - CLOCK_SLACK) {
            self.stretches.clear();
        }
        match self.stretches.back_mut() {
            None => self.open(time, time),
            // The silence gets a stretch of its own, so that nothing is dated to the middle of it.
            Some(&mut Stretch { to, .. }) if time - to > 2.0 * GRAIN => {
                self.open(to.next_up(), time);
                self.open(time, time);
            }
            Some(last) if time - last.from >= GRAIN && time > last.to => self.open(time, time),
            Some(last) => last.to = last.to.max(time),
        }
        let place = self.place_of(time);
        &mut self.stretches[place]
    }

    pub fn count(&mut self, pause: &Record) {
        let Some(stretch) = self.holding(pause.start) else { return };
        let seconds = pause.duration * pause.count as f32;
        stretch.totals[pause.kind as usize].add(Total { count: pause.count, seconds });
        stretch.promoted = stretch.promoted.plus(pause.promoted);
    }

    pub fn note_live(&mut self, live: LiveData) {
        if let Some(stretch) = self.holding(live.at.as_secs_f64()) {
            stretch.live = Maybe::bytes(Some(live.bytes));
        }
    }

    /// Takes a pause that the latest ones have pushed out.
    pub fn offer(&mut self, pause: Record) {
        let Some(stretch) = self.holding(pause.start) else { return };
        if stretch.longest.as_ref().is_none_or(|kept| pause.duration > kept.duration) {
            stretch.longest = Some(Box::new(pause));
            self.shed_phases();
        }
    }

    /// The first stretch also takes what came just before it.
    fn holding(&mut self, time: f64) -> Option<&mut Stretch> {
        let place = self.place_of(time);
        self.stretches.get_mut(place).filter(|stretch| time >= stretch.from - CLOCK_SLACK)
    }

    fn place_of(&self, time: f64) -> usize {
        self.stretches.partition_point(|stretch| stretch.from <= time).saturating_sub(1)
    }

    fn open(&mut self, from: f64, to: f64) {
        if let Some(last) = self.stretches.back_mut() {
            last.to = from;
        }
        while self.stretches.front().is_some_and(|first| first.to < to - SPAN) {
            self.stretches.pop_front();
        }
        if self.stretches.len() == STRETCHES {
            self.merge_a_pair(to);
        }
        push_bounded(&mut self.stretches, Stretch { from, to, ..Stretch::default() }, STRETCHES);
    }

    /// Keeps a stretch's width near the square root of its age: about 20 s after five minutes, and
    /// a minute or so after an hour.
    fn merge_a_pair(&mut self, now: f64) {
        let blur = |first: &usize| {
            let (from, to) = (self.stretches[*first].from, self.stretches[first + 1].to);
            (to - from).powi(2) / (now - from).max(GRAIN)
        };
        let first = (0..self.stretches.len() - 1).min_by(|a, b| blur(a).total_cmp(&blur(b)));
        if let Some(first) = first
            && let Some(later) = self.stretches.remove(first + 1)
        {
            self.stretches[first].absorb(later);
        }
    }

    /// The least telling pauses give up their phases until the rest fit. A pause that is longer
    /// than every later one is the maximum of some window that ends now, so those go last.
    fn shed_phases(&mut self) {
        let kept = self.stretches.iter().filter_map(|stretch| stretch.longest.as_deref());
        let mut bytes: usize = kept.map(detail_bytes).sum();
        if bytes <= DETAIL_BYTES {
            return;
        }
        let mut longest_since = 0.0_f32;
        let kept =
            self.stretches.iter_mut().rev().filter_map(|stretch| stretch.longest.as_deref_mut());
        let mut ranked: Vec<_> = kept
            .map(|pause| {
                longest_since = longest_since.max(pause.duration);
                (pause.duration == longest_since, pause)
            })
            .collect();
        ranked.sort_by(|(a_leads, a), (b_leads, b)| {
            a_leads.cmp(b_leads).then(a.duration.total_cmp(&b.duration))
        });
        for (_, pause) in ranked {
            if bytes > DETAIL_BYTES {
                bytes -= pause.phases.as_ref().map_or(0, |phases| phases.bytes()).min(bytes);
                pause.give_up_phases();
            }
        }
    }
}

/// Labels are counted as if no other pause shared them.
fn detail_bytes(pause: &Record) -> usize {
    fn shared<T>(value: &Option<Arc<T>>) -> usize {
        value.as_ref().map_or(0, |_| size_of::<([usize; 2], T)>())
    }
    shared(&pause.labels)
        + shared(&pause.stop)
        + pause.phases.as_ref().map_or(0, |phases| phases.bytes())
}

impl Stretch {
    pub fn note_sizes(&mut self, sizes: &Sizes) {
        let used = Maybe::heap(sizes);
        (self.heap_low, self.heap_high) = (self.heap_low.min(used), self.heap_high.max(used));
        self.old_low = self.old_low.min(Maybe::bytes(sizes.old_used));
    }

    fn absorb(&mut self, later: Self) {
        self.to = later.to;
        self.totals.iter_mut().zip(later.totals).for_each(|(total, more)| total.add(more));
        self.heap_low = self.heap_low.min(later.heap_low);
        self.heap_high = self.heap_high.max(later.heap_high);
        self.old_low = self.old_low.min(later.old_low);
        self.promoted = self.promoted.plus(later.promoted);
        self.live = later.live.or(self.live);
        self.resident = self.resident.max(later.resident);
        let both = self.longest.take().into_iter().chain(later.longest);
        self.longest = both.max_by(|a, b| a.duration.total_cmp(&b.duration));
    }
}

impl Total {
    fn add(&mut self, more: Self) {
        self.count = self.count.saturating_add(more.count);
        self.seconds += more.seconds;
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::super::History;
    use super::*;
    use crate::event::{Event, Pause, Phase};
    use crate::policy::Model;

    const MIB: u64 = 1 << 20;

    /// Watches a pause at each of `starts`, in a heap that leaks 1 MiB a second.
    fn watch(starts: impl Iterator<Item = f64>, mut shape: impl FnMut(f64) -> Pause) -> History {
        let (mut history, model) = (History::default(), Model::new(Arc::default()));
        for at in starts {
            let used =
                |more| Sizes { heap_used: Some((at as u64 + more) * MIB), ..Sizes::default() };
            let start = Duration::from_secs_f64(at);
            let pause = Pause { start: Some(start), before: used(50), after: used(1), ..shape(at) };
            let end = start + pause.duration;
            history.record(Event::Pause(pause), &model, end);
        }
        history
    }

    fn every(interval: f64, until: f64) -> impl Iterator<Item = f64> {
        (0..(until / interval) as u32).map(move |number| f64::from(number) * interval)
    }

    fn young(millis: u64, phases: impl Iterator<Item = usize>) -> Pause {
        let duration = Duration::from_millis(millis);
        let phase = |number: usize| Phase {
            name: format!("phase {number}").into(),
            within: (number >= 12).then(|| "phase 0".into()),
            time: duration / 50,
            ..Phase::default()
        };
        Pause {
            kind: Kind::Young,
            duration,
            phases: phases.map(phase).collect(),
            ..Pause::default()
        }
    }

    #[test]
    fn it_spans_the_last_hour_and_counts_each_pause_once_at_any_pace() {
        for interval in [0.25, 3.0, 70.0, 1000.0] {
            let history = watch(every(interval, 9000.0), |_| young(10, 0..0));
            let stretches: Vec<_> = history.timeline().collect();
            let (first, last) = (stretches[0], stretches[stretches.len() - 1]);
            assert!(last.to - first.from >= SPAN, "every {interval} s: from {}", first.from);
            assert!(stretches.windows(2).all(|pair| pair[0].to == pair[1].from));

            let counted: u32 =
                stretches.iter().map(|stretch| stretch.totals[Kind::Young as usize].count).sum();
            let expected = every(interval, 9000.0).filter(|at| *at >= first.from).count();
            assert_eq!(counted as usize, expected, "every {interval} s");
        }
    }

    #[test]
    fn a_leak_shows_over_the_hour_and_finely_in_the_last_minutes() {
        let history = watch(every(0.25, 5000.0), |_| young(10, 0..0));
        for stretch in history.timeline() {
            let mebibytes = |size: Maybe| f64::from(size.get().unwrap()) / MIB as f64;
            assert!((mebibytes(stretch.heap_low) - (stretch.from + 1.0)).abs() <= 1.0);
            assert!((mebibytes(stretch.heap_high) - (stretch.to + 50.0)).abs() <= 1.5);
            let widest = if stretch.from > 4700.0 { 35.0 } else { 130.0 };
            assert!(stretch.to - stretch.from <= widest, "{} to {}", stretch.from, stretch.to);
        }
    }

    #[test]
    fn the_longest_of_the_hour_and_of_the_last_minutes_stay_whole() {
        let mut random = fastrand::Rng::with_seed(3);
        let history = watch(every(0.5, 3600.0), |at| match at {
            100.0 => young(993, 0..42),
            3400.0 => young(80, 0..42),
            2000.0..3000.0 => young(random.u64(100..300), 0..42),
            _ => young(random.u64(10..30), 0..42),
        });
        for (start, seconds) in [(100.0, 0.993), (3400.0, 0.08)] {
            let pause = history.earlier_pauses().find(|pause| pause.start == start).unwrap();
            assert_eq!(pause.duration, seconds);
            assert_eq!(pause.phases.as_ref().map(|phases| phases.rows().count()), Some(42));
        }
        assert!(history.earlier_pauses().any(|pause| pause.has_given_up_phases));
    }

    /// No two pauses share their labels or the names of their phases, which is the worst case.
    #[test]
    fn the_allocator_finds_it_within_its_limit() {
        let (mut random, mut timeline) = (fastrand::Rng::with_seed(4), None);
        let held = allocation_counter::measure(|| {
            let history = watch(every(2.0, 4000.0), |at| Pause {
                cause: Some(at.to_string().into()),
                ..young(
                    random.u64(10..900),
                    (0..12).chain((0..60).map(|phase| phase + at as usize + 12)),
                )
            });
            timeline = Some(Timeline::clone(&history.timeline));
        });
        println!("{} bytes in {} blocks", held.bytes_current, held.count_current);
        assert_eq!(timeline.unwrap().stretches.len(), STRETCHES);
        assert!((held.bytes_current + 16 * held.count_current) as usize <= MOST_BYTES);
    }

    #[test]
    fn a_clock_that_was_guessed_far_ahead_starts_it_afresh() {
        let starts = [90_000.0].into_iter().chain(every(1.0, 20.0));
        let history = watch(starts, |_| young(10, 0..0));
        assert_eq!(history.timeline().map(|stretch| stretch.from as u32).max(), Some(18));
    }
}
