//! Where both grammars write: it finishes their pauses, and keeps what is known of the JVM.

use std::time::Duration;

use super::draft::{Details, Headline, Spaces};
use super::flags::FlagsLine;
use super::phases::Titles;
use super::runs::{Mark, Run, Strands};
use super::scan::{Change, Scanner};
use super::setup::{self, HeaderOptions};
use super::{Entry, Facts, Gc, LineCounts, Position, names};
use crate::event::step::{self, concurrent};
use crate::event::{ConcurrentPhase, Event, Incident, Kind, Name, Pause, Sizes, Tuning, View};

#[derive(Default)]
pub struct Journal {
    pub facts: Facts,
    pub tally: LineCounts,
    pub titles: Titles,
    /// CMS was told not to compact.
    pub avoids_compaction: bool,
    /// As a header gave it.
    pub region_size: Option<u64>,
    /// Until the run's first pause, when they are passed on.
    header_options: Option<Box<HeaderOptions>>,
    entries: Vec<Entry>,
    run: Run,
    strands: Strands,
    /// As the latest pause left them.
    sizes: Sizes,
    sweep_began_with: Option<Sizes>,
    collector_is_guessed: bool,
    has_permanent_generation: bool,
    /// The percentage that the heap's maximum was worked out from, if it was not stated.
    heap_max_from_percent: Option<u64>,
    /// Flags that have come since the latest pause, which may turn out to be another run's.
    fresh_flags: Option<FlagsLine>,
    /// What was last passed on of these two.
    told_region_size: Option<u64>,
    told_metaspace: Option<u64>,
}

impl Journal {
    pub fn drain(&mut self) -> impl Iterator<Item = Entry> {
        self.entries.drain(..)
    }

    pub fn emit(&mut self, id: Option<u32>, event: Event) {
        self.entries.push(Entry::Event { id, event });
    }

    pub fn gap(&mut self) {
        self.run.lost_lines();
        (self.told_region_size, self.told_metaspace) = (None, None);
        self.emit(None, Event::Gap(View::Whole));
    }

    pub fn next_file(&mut self) {
        self.run.next_file();
    }

    /// A JVM says that it is starting. If the log has pauses already, they were another's.
    pub fn start_of_run(&mut self) {
        self.strands.cut();
        self.restart();
    }

    fn restart(&mut self) {
        if self.run.has_paused() {
            self.entries.push(Entry::Restart);
            (self.run, self.sizes, self.region_size, self.facts.collector) = Default::default();
            (self.told_region_size, self.told_metaspace) = (None, None);
            self.has_permanent_generation = false;
            if let Some(flags) = self.fresh_flags.take() {
                flags.apply(self);
            }
        }
    }

    /// Takes a line of a pause, for the prefix that may say who wrote it.
    pub fn written(&mut self, line: &[u8]) {
        if self.strands.written(line) {
            self.restart();
        }
    }

    pub fn is_new_id(&self, id: u32) -> bool {
        self.run.highest_id() < Some(id)
    }

    pub fn saw_id(&mut self, id: u32) {
        let Some(are_some_missing) = self.run.numbered(id) else { return };
        if are_some_missing {
            self.emit(None, Event::Gap(View::Whole));
        }
        self.facts.collections_without_pause =
            self.facts.collections_without_pause.saturating_add(1);
    }

    /// A line of flags says more than the header that may follow it.
    pub fn header_says(&mut self, label: &[u8], value: &[u8]) {
        if !self.run.has_paused() && self.fresh_flags.is_none() {
            self.header_options.get_or_insert_default().note(label, value);
        }
    }

    pub fn flags_are(&mut self, flags: FlagsLine) {
        flags.apply(self);
        self.fresh_flags = Some(flags);
    }

    /// Takes the first word on the collector, from a header or from a line that only one writes.
    pub fn collector_is(&mut self, collector: Gc) {
        if self.facts.collector.is_none() || self.collector_is_guessed {
            self.collector_is_guessed = false;
            if self.facts.collector.replace(collector) != Some(collector) {
                collector.declarations().for_each(|event| self.emit(None, event));
                self.has_permanent_generation = false;
            }
        }
    }

    fn collector_seems(&mut self, collector: Gc) {
        if self.facts.collector.is_none() {
            self.collector_is(collector);
            self.collector_is_guessed = true;
        }
    }

    pub fn is(&self, collector: Gc) -> bool {
        self.facts.collector == Some(collector)
    }

    pub fn is_or_may_be(&self, collector: Gc) -> bool {
        self.facts.collector.is_none_or(|known| known == collector)
    }

    /// Keeps only the numbers that `text` starts with.
    pub fn version_is(&mut self, text: Scanner) {
        const LEN_MAX: usize = 16;
        let is_version = |byte: &&u8| byte.is_ascii_digit() || b"._".contains(byte);
        let digits = text.0.iter().take(LEN_MAX).take_while(is_version);
        self.facts.version = Some(digits.map(|&byte| char::from(byte)).collect())
            .filter(|text: &Name| !text.is_empty());
    }

    /// ZGC gives sizes as percentages of the heap's maximum too. From half on, they tell it to 1%.
    pub fn heap_share_is(&mut self, size: u64, percent: u64) {
        const GRANULE: u64 = 2 << 20;
        let is_better = self.heap_max_from_percent.is_some_and(|best| percent > best);
        if (50..=100).contains(&percent) && (self.sizes.heap_max.is_none() || is_better) {
            let granules =
                (size / percent).saturating_mul(100).saturating_add(GRANULE / 2) / GRANULE;
            self.heap_max_is(granules * GRANULE, None);
            self.heap_max_from_percent = Some(percent);
        }
    }

    pub fn heap_max_is(&mut self, heap_max: u64, old_max: Option<u64>) {
        self.heap_max_from_percent = None;
        (self.sizes.heap_max, self.sizes.old_max) =
            (Some(heap_max), old_max.or(self.sizes.old_max));
    }

    pub fn heap_max(&self) -> Option<u64> {
        self.sizes.heap_max
    }

    pub fn metaspace(&self) -> Option<u64> {
        self.told_metaspace
    }

    pub fn metaspace_is(&mut self, committed: Option<u64>) {
        if let Some(committed) = committed.filter(|_| committed != self.told_metaspace) {
            self.told_metaspace = Some(committed);
            self.emit(None, Event::Metaspace { committed });
        }
    }

    pub fn tune(&mut self, tuning: Tuning) {
        self.emit(None, Event::Tuning(tuning));
    }

    pub fn incident(&mut self, id: Option<u32>, kind: Incident) {
        self.emit(id, Event::Incident { kind, duration: None });
    }

    pub fn pause(&mut self, id: Option<u32>, mut headline: Headline, details: Details) {
        if headline.kind == Kind::Unknown && (self.is(Gc::Z) || self.is(Gc::Shenandoah)) {
            headline.kind = Kind::Cycle;
        }
        let is_first = self.place(id, &headline);
        match (headline.collector, details.likely_collector) {
            (Some(collector), _) => self.collector_is(collector),
            (None, Some(collector)) => self.collector_seems(collector),
            (None, None) => {}
        }
        self.declare(is_first, details.has_permanent_generation);

        let spaces = Spaces::new(headline.heap, &details, self.region_size);
        let region_bytes = self.region_size.or(spaces.region_size).filter(|_| self.is(Gc::G1));
        if region_bytes.is_some() && region_bytes != self.told_region_size {
            self.told_region_size = region_bytes;
            self.tune(Tuning { region_bytes, ..Tuning::default() });
        }
        let (before, after) = self.measure(&spaces);
        let promoted = spaces.promoted(&headline, &details);
        let humongous = (headline.cause == Some(names::HUMONGOUS_ALLOCATION))
            .then_some(Incident::HumongousAllocation);
        for &incident in details.incidents.iter().chain(&humongous) {
            self.incident(id, incident);
        }
        let is_copy = headline.kind == Kind::Young && details.incidents.is_empty();
        let phases = details.phases.finish(headline.kind);

        self.facts.collections_without_pause = 0;
        self.facts.has_pauses = true;
        self.facts.has_young_pauses |= headline.kind == Kind::Young;
        self.facts.most_phases = self.facts.most_phases.max(phases.len());
        self.facts.has_workers =
            self.facts.has_workers || phases.iter().any(|phase| phase.workers.is_some());
        self.facts.has_details |= spaces.young.is_some();
        let pause = Pause {
            kind: headline.kind,
            view: View::Whole,
            step: headline.step.map(Name::new_static),
            cause: headline.cause.map(|cause| Name::new_static(cause.name)),
            explicit: headline.cause.is_some_and(|cause| cause.explicit),
            start: headline.start,
            duration: headline.duration,
            before,
            after,
            promoted,
            survived: after.young_used.filter(|_| is_copy),
            phases,
            humongous_bytes: spaces.humongous.map(|humongous| humongous.before),
            cpu: details.cpu,
            split: None,
        };
        if headline.step == Some(step::INITIAL_MARK) {
            self.collector_is(Gc::Cms);
        }
        self.emit(id, Event::Pause(pause));
    }

    /// Says what the collector's own declarations leave out.
    fn declare(&mut self, is_first_pause: bool, has_permanent_generation: bool) {
        let is_older = has_permanent_generation && !self.has_permanent_generation;
        self.has_permanent_generation |= is_older;
        if is_older || is_first_pause && self.facts.collector.is_none() {
            self.emit(None, Event::Traits(setup::traits(self.facts.collector, is_older)));
        }
        if let Some(settings) = self.header_options.take().and_then(|options| options.settings()) {
            self.emit(None, settings);
        }
    }

    /// Begins a new run if the pause cannot be this one's, and dates the run. Returns whether the
    /// pause is its run's first.
    fn place(&mut self, id: Option<u32>, headline: &Headline) -> bool {
        let opens = id.filter(|_| names::opens_collection(headline.kind, headline.step));
        let mark = Mark { end: headline.end(), opens };
        if !self.run.admits(mark, headline.dating) {
            self.restart();
            id.and_then(|id| self.run.numbered(id));
        }
        let is_first = !self.run.has_paused();
        self.run.paused(mark);
        self.strands.paused(mark, headline.kind == Kind::Young);
        self.facts.is_interleaved = self.strands.are_interleaved();
        self.facts.last_position = Some(Position { time: mark.end, id: self.run.highest_id() });
        self.fresh_flags = None;
        if let Some(dating) = headline.dating.filter(|&dating| self.run.dated(dating)) {
            self.entries.push(Entry::Dated(dating));
        }
        is_first
    }

    fn measure(&mut self, spaces: &Spaces) -> (Sizes, Sizes) {
        let (mut before, mut after) = spaces.sizes(&self.sizes);
        after.old_max = self.old_max(&after);
        before.old_max = after.old_max;
        self.sizes = Sizes { old_used: after.old_used.or(self.sizes.old_used), ..after };
        (before, after)
    }

    /// No log states the old generation's limit. In G1 it is the heap's. Elsewhere it has been
    /// reached once the whole heap is committed, the survivor space that capacities omit included.
    fn old_max(&self, now: &Sizes) -> Option<u64> {
        if self.is(Gc::G1) {
            return now.heap_max;
        }
        let reached = || {
            let committed = now.heap_capacity?.saturating_add(now.young_capacity? / 6);
            now.old_capacity.filter(|_| Some(committed) >= now.heap_max && now.heap_max.is_some())
        };
        now.old_max.max(reached())
    }

    /// A concurrent phase that has just ended. `heap` is given where it frees memory.
    pub fn concurrent(
        &mut self,
        name: &'static str,
        end: Option<Duration>,
        duration: Duration,
        heap: Option<Change>,
    ) -> ConcurrentPhase {
        let (mut before, after) = match heap {
            Some(_) => Spaces::new(heap, &Details::default(), None).sizes(&self.sizes),
            None => Default::default(),
        };
        if name == concurrent::SWEEP {
            before = self.sweep_began_with.take().unwrap_or_default();
        }
        let start = end.map(|end| end.saturating_sub(duration));
        ConcurrentPhase {
            name: Name::new_static(name),
            start,
            duration,
            workers: None,
            before,
            after,
            allocated: None,
        }
    }

    /// CMS is about to sweep the old generation, which is as the latest pause left it.
    pub fn sweep_begins(&mut self) {
        let Sizes { old_used, old_capacity, old_max, .. } = self.sizes;
        self.sweep_began_with = Some(Sizes { old_used, old_capacity, old_max, ..Sizes::default() });
    }

    /// The sizes that a CMS cycle has left, given its old generation.
    pub fn resized(&mut self, old: Change) -> Sizes {
        self.measure(&Spaces::of_old(old)).1
    }
}
