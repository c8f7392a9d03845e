//! Turns the start and the end of each collection into a pause, in this process or a fork of it.

use std::time::{Duration, Instant};

use tenured_publish::{Builder, Counter, Error, Gauge, Kind, Publisher, Step, Unit, Writer};

const GENERATIONS: usize = 3;
pub const OLDEST: usize = GENERATIONS - 1;

/// 8,192 pauses. A program that only allocates collects some 20,000 times a second, and the daemon
/// reads a quiet runtime four times a second.
const RING_BYTES: usize = 1 << 20;

/// Asking CPython for its [`Triggers`] is much of our cost, and a collection of generation 0 only
/// adds one to a count. So after those it is asked this rarely: never, at the default thresholds.
const MOST_UNASKED: u32 = 16;

/// How often a set-up that failed is tried again. A thread for that would make the program unsafe to fork.
const AREA_CHECK_INTERVAL: Duration = Duration::from_secs(10);

/// What `gc.get_count()` and `gc.get_threshold()` return.
#[derive(Clone, Copy, Default)]
pub struct Triggers {
    pub counts: [i64; GENERATIONS],
    pub thresholds: [i64; GENERATIONS],
}

impl Triggers {
    /// CPython never says who asked for a collection, but it starts no full one before it is due.
    fn allow_a_full_collection(&self) -> bool {
        self.counts[OLDEST] > self.thresholds[OLDEST] && self.counts[0] >= self.thresholds[0]
    }
}

/// What a callback is told when a collection has ended.
pub struct Outcome {
    pub generation: usize,
    pub collected: u64,
    pub uncollectable: u64,
}

#[derive(Clone, Copy, PartialEq)]
enum Collector {
    Generational,
    /// In CPython 3.14.0 to 3.14.4. What it calls generation 1 is an increment: the young objects and
    /// a part of the old ones. It starts nothing else by itself.
    Incremental,
}

impl Collector {
    fn name(self) -> &'static str {
        match self {
            Self::Generational => "generational",
            Self::Incremental => "incremental",
        }
    }

    fn kind(self, generation: usize) -> Kind {
        match (generation, self) {
            (OLDEST.., _) => Kind::Full,
            (1, Self::Incremental) => Kind::Cycle,
            _ => Kind::Young,
        }
    }
}

/// One interpreter's collector.
pub struct Recorder {
    builder: Builder,
    collector: Collector,
    handles: Handles,
    triggers: Triggers,
    /// Collections since `triggers` came from CPython.
    unasked: u32,
    next_area_check: Instant,
}

struct Handles {
    publisher: Publisher,
    /// Tells a failed set-up, which is not tried again in each collection, from a fork.
    was_publishing: bool,
    writer: Writer,
    steps: [Step; GENERATIONS],
    counts: [Gauge; GENERATIONS],
    thresholds: [Gauge; GENERATIONS],
    collected: Counter,
    uncollectable: Counter,
}

impl Handles {
    fn declare(publisher: Publisher, collector: Collector) -> Self {
        let step = |generation| {
            publisher.step(collector.kind(generation), &format!("generation_{generation}"))
        };
        let gauges = |what| {
            std::array::from_fn(|n| publisher.gauge(&format!("generation_{n}_{what}"), Unit::Count))
        };
        Self {
            was_publishing: publisher.is_publishing(),
            writer: publisher.writer(),
            steps: std::array::from_fn(step),
            counts: gauges("count"),
            thresholds: gauges("threshold"),
            collected: publisher.counter("collected_objects", Unit::Count),
            uncollectable: publisher.counter("uncollectable_objects", Unit::Count),
            publisher,
        }
    }
}

impl Recorder {
    pub fn open(application: &str, version: &str, is_incremental: bool) -> Self {
        let collector =
            if is_incremental { Collector::Incremental } else { Collector::Generational };
        let builder = Publisher::builder("cpython")
            .application(application)
            .version(version)
            .collector(collector.name())
            .kinds(&[0, 1, OLDEST].map(|generation| collector.kind(generation)))
            .ring_bytes(RING_BYTES);
        Self {
            handles: Handles::declare(builder.open(), collector),
            builder,
            collector,
            triggers: Triggers::default(),
            unasked: 0,
            next_area_check: Instant::now() + AREA_CHECK_INTERVAL,
        }
    }

    pub fn error(&self) -> Option<Error> {
        self.handles.publisher.error()
    }

    /// Gives a segment to a forked child, after a failed set-up, or in place of a deleted one.
    pub fn reopen(&mut self) {
        match self.error() {
            Some(Error::Forked) => self.switch_to(self.builder.open()),
            _ => self.replace_if_needed(),
        }
    }

    fn replace_if_needed(&mut self) {
        if let Some(publisher) = self.handles.publisher.replacement() {
            self.switch_to(publisher);
        }
    }

    fn switch_to(&mut self, publisher: Publisher) {
        self.handles = Handles::declare(publisher, self.collector);
        self.set_triggers(self.triggers);
    }

    /// `triggers` are given for a full collection.
    pub fn begin(&mut self, generation: usize, triggers: Option<Triggers>) {
        // A server that forks in C, as uWSGI does, runs none of Python's fork hooks.
        if self.handles.was_publishing && !self.handles.publisher.is_publishing() {
            self.reopen();
        }
        let mut pause = self.handles.writer.begin(self.collector.kind(generation));
        let is_due = |triggers: Triggers| {
            self.collector == Collector::Generational && triggers.allow_a_full_collection()
        };
        if triggers.is_some_and(|triggers| !is_due(triggers)) {
            pause.explicit();
        }
        pause.park();
    }

    /// Once the pause is over, it may try a failed set-up again. After one that worked, there is
    /// no system call here.
    pub fn end(&mut self, outcome: &Outcome) {
        self.commit(outcome);
        if !self.handles.publisher.is_publishing() && Instant::now() >= self.next_area_check {
            self.next_area_check = Instant::now() + AREA_CHECK_INTERVAL;
            self.replace_if_needed();
        }
    }

    /// Ignores a collection whose start it missed, as when a finalizer starts the publishing.
    fn commit(&mut self, outcome: &Outcome) {
        let Handles { writer, steps, collected, uncollectable, .. } = &mut self.handles;
        let Some(mut pause) = writer.resume() else { return };
        pause.step(steps.get(outcome.generation).copied().unwrap_or_default());
        pause.commit();
        collected.add(outcome.collected);
        uncollectable.add(outcome.uncollectable);
    }

    /// Works out the counts after a collection. False if CPython must be asked instead.
    pub fn infer_triggers(&mut self, generation: usize) -> bool {
        if generation > 0
            || self.collector == Collector::Incremental
            || self.unasked == MOST_UNASKED
        {
            return false;
        }
        self.unasked += 1;
        self.triggers.counts[1] += 1;
        self.handles.counts[0].set(0.0);
        self.handles.counts[1].set(self.triggers.counts[1] as f64);
        true
    }

    pub fn set_triggers(&mut self, triggers: Triggers) {
        (self.triggers, self.unasked) = (triggers, 0);
        let counts = self.handles.counts.iter().zip(triggers.counts);
        let thresholds = self.handles.thresholds.iter().zip(triggers.thresholds);
        counts.chain(thresholds).for_each(|(gauge, value)| gauge.set(value as f64));
    }
}
