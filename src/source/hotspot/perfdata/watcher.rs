//! Polls one JVM's perfdata.

use std::cell::RefCell;
use std::time::{Duration, Instant};

use super::directory::Directory;
use super::facts::Facts;
use super::layout::{Image, LayoutError, Long};
use super::pace::{FASTEST, Pace};
use super::readings::{Readings, concurrent_effort};
use super::region::{ReadError, Region};
use super::safepoints::Safepoints;
use super::sample::{Sample, SamplePlaces};
use super::tracker::Tracker;
use super::{CORRUPT, OVERFLOW};
use crate::event::{Counters, Event, Expectation, Kind, Name, Report};
use crate::metric::Reading;
use crate::problem::Problem;
use crate::source::hotspot::Gc;
use crate::source::spaces::{ALLOCATED, SPACE_CAPACITY, SPACE_MAX, SPACE_USED};

const WHILE_STARTING: Duration = Duration::from_millis(64);
/// How long a JVM may take to fill in its new file, or to add the counters that name it.
const START_PATIENCE: Duration = Duration::from_secs(5);
/// How long to wait for the sizes that follow a pause, before reporting it without them.
const SETTLE_PATIENCE: Duration = Duration::from_millis(250);
/// How stale the counters may get while there are no pauses.
const REFRESH: Duration = Duration::from_secs(1);
const REFRESH_WHILE_CALM: Duration = Duration::from_secs(2);
/// A safepoint that is no collection counts as a pause in progress from this age on.
const LONG_STOP: Duration = Duration::from_secs(1);
/// JVMs use under 20 KiB. A sparse file that claims more is not to pin our memory between polls.
const MOST_KEPT_BYTES: usize = 64 << 10;

thread_local! {
    /// Serves every JVM in turn, and so stays in the processor's cache.
    static BUFFER: RefCell<Vec<u8>> = const { RefCell::new(Vec::new()) };
}

/// Turns successive reads of one JVM's counters into events.
pub struct Watcher {
    region: Region,
    /// How many bytes the last read took.
    len: usize,
    newborn: bool,
    starting_since: Instant,
    /// `None` while the JVM is starting.
    jvm: Option<StartedJvm>,
}

struct StartedJvm {
    facts: Facts,
    /// Where its start time is, and the value, which another JVM in the same file would change.
    birth: Option<(Long, Option<i64>)>,
    overflow: usize,
    probe: SamplePlaces,
    readings: Readings,
    tracker: Tracker,
    safepoints: Safepoints,
    /// False where the sizes change only at pauses, and a log may have told of a fall since.
    has_current_sizes: bool,
    pace: Pace,
    /// The latest time that the JVM's clock is known to have reached, and when.
    clock: (Duration, Instant),
    /// The latest time in the counters, and when it was first seen.
    last_stamp: Option<(Duration, Instant)>,
    refreshed: Option<Instant>,
    unsettled_since: Option<Instant>,
}

impl Watcher {
    /// A `newborn` JVM started after the daemon, so its pauses count from its very first.
    pub fn new(region: Region, newborn: bool) -> Self {
        Self { region, len: 0, newborn, starting_since: Instant::now(), jvm: None }
    }

    /// `None` until a poll has found the JVM started. No events are reported before that.
    pub fn facts(&self) -> Option<&Facts> {
        self.jvm.as_ref().map(|jvm| &jvm.facts)
    }

    /// What is missing although polls succeed.
    pub fn problem(&self) -> Option<Problem> {
        let overflow = self.jvm.as_ref()?.overflow;
        (overflow > 0)
            .then(|| OVERFLOW.because(format!("{overflow} bytes of counters are missing")))
    }

    /// Fills in the report's events, counters and pause in progress, and says when to poll again.
    /// After an error it may be polled again, and goes on from the last good read.
    pub fn poll(&mut self, report: &mut Report) -> Result<Duration, Problem> {
        self.read(report, SETTLE_PATIENCE)
    }

    pub fn is_calm(&self) -> bool {
        self.jvm.as_ref().is_some_and(|jvm| jvm.pace.calm.holds())
    }

    /// When the counters were last seen to move, which only a running JVM makes them do.
    pub fn last_sign_of_life(&self) -> Option<Instant> {
        self.jvm.as_ref()?.last_stamp.map(|(_, seen)| seen)
    }

    /// The last poll, once the JVM has exited.
    pub fn finish(&mut self, report: &mut Report) {
        if let Some(jvm) = &mut self.jvm {
            jvm.refreshed = None;
        }
        // Its memory is gone with it, so only a file can still be read.
        let _ = self.read(report, Duration::ZERO);
    }

    fn read(&mut self, report: &mut Report, patience: Duration) -> Result<Duration, Problem> {
        BUFFER.with_borrow_mut(|buffer| {
            buffer.resize(self.len, 0);
            let outcome = self.read_into(buffer, report, patience);
            if buffer.capacity() > MOST_KEPT_BYTES {
                *buffer = Vec::new();
            }
            self.len = buffer.len();
            outcome
        })
    }

    fn read_into(
        &mut self,
        buffer: &mut Vec<u8>,
        report: &mut Report,
        patience: Duration,
    ) -> Result<Duration, Problem> {
        let may_be_starting = self.jvm.is_none() && self.starting_since.elapsed() < START_PATIENCE;
        let mut image = match self.region.read(buffer) {
            Err(ReadError::Layout(LayoutError::Blank)) if may_be_starting => {
                return Ok(WHILE_STARTING);
            }
            other => other?,
        };
        let jvm = match &mut self.jvm {
            Some(jvm) => jvm,
            None if !image.prologue.accessible => {
                // Touching a large heap can take minutes, and patience is for what follows that.
                self.starting_since = Instant::now();
                return Ok(WHILE_STARTING);
            }
            None => match StartedJvm::meet(image, may_be_starting, self.newborn, report)? {
                Some(jvm) => self.jvm.insert(jvm),
                None => return Ok(WHILE_STARTING),
            },
        };

        let mut sample = jvm.sample(&image)?;
        let mut is_whole = true;
        if jvm.tracker.has_news(&sample) {
            // The kernel copies in no promised order, so believe only what two copies agree on.
            image = self.region.read(buffer)?;
            let first = std::mem::replace(&mut sample, jvm.sample(&image)?);
            let is_storing_sizes = !sample.is_quiet() && sample.running_since().is_none();
            is_whole = !is_storing_sizes && first.agrees_with(&sample);
        }
        if !is_whole && jvm.unsettled_since.get_or_insert_with(Instant::now).elapsed() < patience {
            return Ok(FASTEST);
        }
        jvm.unsettled_since = None;
        Ok(jvm.report(&image, &sample, report))
    }
}

impl StartedJvm {
    /// `None` while it is still starting.
    fn meet(
        image: Image,
        may_be_starting: bool,
        newborn: bool,
        report: &mut Report,
    ) -> Result<Option<Self>, Problem> {
        let directory = Directory::of(image).map_err(ReadError::from)?;
        let overflow = image.prologue.overflow;
        // A JVM declares itself accessible before it stores its start time and, on JDK 25, before
        // it adds the counters that name it.
        let birth =
            directory.long("sun.rt.createVmBeginTime").map(|place| (place, image.long(place)));
        let birth = birth.filter(|&(_, millis)| millis != Some(0));
        let is_named = (birth.is_some() && directory.has("sun.rt.javaCommand")) || overflow > 0;
        if may_be_starting && !(is_named && directory.complete) {
            return Ok(None);
        }

        let gc = Gc::detect(&directory);
        let facts = Facts::read(&directory, gc);
        // Of a collector that we do not know, as of Epsilon, only the heap can be read.
        let model = gc.unwrap_or(Gc::Epsilon);
        let kinds = model.timed_kinds(&directory);
        let mut jvm = Self {
            birth,
            overflow,
            probe: SamplePlaces::locate(&directory, model),
            readings: Readings::locate(&directory, gc, facts.feature_release, &facts.options),
            tracker: Tracker::new(model, kinds),
            safepoints: Safepoints::new(facts.feature_release),
            has_current_sizes: model != Gc::Z,
            pace: Pace::new(),
            clock: (Duration::ZERO, Instant::now()),
            last_stamp: None,
            refreshed: None,
            unsettled_since: None,
            facts,
        };
        let sample = jvm.sample(&image)?;

        let unknown = kinds.contains(&Some(Kind::Unknown)).then_some(Kind::Unknown);
        let pauses = jvm.facts.counted.iter().copied().chain(unknown).map(Expectation::Pauses);
        let estimated = matches!(model, Gc::G1 | Gc::Cms);
        let promotion = model.scavenges().then_some(Expectation::Promotion { estimated });
        report.backlog.extend(model.declarations());
        report.events.extend(pauses.chain(promotion).map(Event::Expect));
        if !newborn {
            jvm.safepoints.skip_to(sample.safepoints.unwrap_or_default());
            report.backlog.extend(jvm.tracker.skip_to(&sample));
        }
        Ok(Some(jvm))
    }

    fn sample(&self, image: &Image) -> Result<Sample, Problem> {
        if self.birth.is_some_and(|(place, birth)| image.long(place) != birth) {
            return Err(CORRUPT.because("the perfdata has been overwritten"));
        }
        let sample = self.probe.sample(image).filter(|sample| self.tracker.admits(sample));
        sample.ok_or_else(|| CORRUPT.because("the perfdata's pause counters make no sense"))
    }

    fn report(&mut self, image: &Image, sample: &Sample, report: &mut Report) -> Duration {
        let instant = Instant::now();
        let reached = sample.latest().max(self.probe.heartbeat(image).unwrap_or_default());
        let now = reached.max(self.clock.0 + (instant - self.clock.1));
        self.clock = (now, instant);
        if self.last_stamp.is_none_or(|(stamp, _)| stamp != reached) {
            self.last_stamp = Some((reached, instant));
        }
        let stops = sample.safepoints.and_then(|totals| self.safepoints.advance(totals, now));
        if !self.facts.counted.is_empty() {
            let age =
                sample.running_since().map(|entry| (now - entry).max(Duration::from_micros(1)));
            report.pause_in_progress = Some(
                self.safepoints
                    .running_for(now)
                    .filter(|&age| age >= LONG_STOP)
                    .max(age)
                    .unwrap_or_default(),
            );
        }

        report.pausing = self.probe.pausing(image);
        let pauses = self.tracker.advance(sample, &mut report.events);
        // Large objects pass for promoted if they come between the last poll and a pause.
        if matches!(report.events.last(), Some(Event::LargeObject { .. })) {
            self.pace.calm.disturb();
        }
        report.events.extend(stops.map(Event::Stops));
        let refresh = if self.pace.calm.holds() { REFRESH_WHILE_CALM } else { REFRESH };
        // In a pause, the spaces can hold half-collected values.
        let is_due = self.refreshed.is_none_or(|at| instant - at >= refresh && sample.is_quiet());
        if pauses > 0 || is_due {
            let is_first = self.refreshed.replace(instant).is_none();
            report
                .events
                .extend(sample.metaspace_committed.map(|committed| Event::Metaspace { committed }));
            let counters = report.counters.insert(self.counters(image, sample));
            report.events.extend(concurrent_effort(&counters.readings, now).map(Event::Effort));
            if sample.is_quiet() && (self.has_current_sizes || is_first || pauses > 0) {
                report.events.push(Event::Heap(sample.sizes));
            }
        }
        self.pace.next(now, pauses, sample.latest())
    }

    fn counters(&self, image: &Image, sample: &Sample) -> Counters {
        let [young, full, _] = sample.timers.map(|timer| timer.finished() > 0);
        let mut readings = self.readings.read(image, self.probe.nanos_per_tick, young, full);
        let mut add = |metric, label: Option<&'static str>, value: Option<u64>| {
            let label = label.map(Name::new_static);
            readings.extend(value.map(|value| Reading { metric, label, value: value as f64 }));
        };
        for space in self.probe.heap.spaces(image) {
            add(&SPACE_USED, Some(space.name), space.used);
            add(&SPACE_CAPACITY, Some(space.name), space.capacity);
            add(&SPACE_MAX, Some(space.name), space.max);
        }
        add(&ALLOCATED, None, self.tracker.allocated());
        Counters { lifetime: self.tracker.lifetime(), readings, ..Counters::default() }
    }
}
