//! Concurrent phases, and the cycles that they and their pauses make up.
//!
//! G1 and generational ZGC log a cycle's duration. For the other ZGC and for Shenandoah it is
//! measured from the stamps.

use std::time::Duration;

use super::sentence::Sentence;
use super::zgc_table::ZgcTable;
use crate::event::step::{self, concurrent};
use crate::event::{ConcurrentPhase, Event, Sizes};
use crate::source::hotspot::log::parse::Gc;
use crate::source::hotspot::log::parse::draft::Headline;
use crate::source::hotspot::log::parse::journal::Journal;
use crate::source::hotspot::log::parse::names::{self, Cause};
use crate::source::hotspot::log::parse::scan::{self, Change, Scanner};

/// Where a line stands in its log.
#[derive(Clone, Copy)]
pub struct Place {
    pub id: Option<u32>,
    pub time: Option<Duration>,
    /// ZGC marked the line as the young generation's.
    pub is_young: bool,
}

#[derive(Clone, Copy, Default)]
struct Cycle {
    id: Option<u32>,
    start: Option<Duration>,
    cause: Option<Cause>,
    is_young: bool,
    /// Across Shenandoah's cleanups so far.
    heap: Option<Change>,
    allocated: Option<u64>,
    /// Shenandoah's next cleanup is the cycle's last.
    is_ending: bool,
    /// When its latest cleanup ended.
    cleaned: Option<Duration>,
}

#[derive(Default)]
pub struct Cycles {
    main: Option<Cycle>,
    /// ZGC runs minor collections during a major one.
    minor: Option<Cycle>,
    /// Why Shenandoah began its latest collection.
    trigger: Option<Cause>,
    /// CMS's last phase, which waits for the line with the sizes that it left.
    reset: Option<(Option<u32>, ConcurrentPhase)>,
    /// G1's latest `Using 1 workers of 1 for marking`.
    pub marking_workers: Option<u32>,
    pub zgc_table: ZgcTable,
}

impl Cycles {
    /// Notes a pause's part in its cycle, and gives it the cycle's cause if it has none.
    pub fn pause(&mut self, place: Place, headline: &mut Headline, journal: &mut Journal) {
        self.settle(journal);
        let mut own =
            [self.main, self.minor].into_iter().flatten().filter(|cycle| cycle.id == place.id);
        let trigger = self.trigger.filter(|_| journal.is_or_may_be(Gc::Shenandoah));
        headline.cause = headline.cause.or(own.next().and_then(|cycle| cycle.cause)).or(trigger);
        match (headline.step, &mut self.main) {
            (Some(names::FINAL_UPDATE_REFS), Some(cycle)) => cycle.is_ending = true,
            (Some(names::FINAL_ROOTS), _) => self.end_shenandoah_cycle(place, journal),
            (Some(names::DEGENERATED | step::COMPACTING), main) => *main = None,
            // The line that starts a cycle may be cut off, or under a tag that the log lacks.
            (Some(names::INIT_MARK | names::MARK_START), main)
                if !place.is_young && main.is_none_or(|cycle| cycle.id != place.id) =>
            {
                *main = Some(Cycle { id: place.id, start: headline.start, ..Cycle::default() });
            }
            _ => {}
        }
    }

    /// Takes what follows `Concurrent`.
    pub fn phase(&mut self, place: Place, sentence: &Sentence, journal: &mut Journal) {
        let Some(duration) = sentence.duration else {
            if sentence.title == b"Sweep" {
                journal.sweep_begins();
            }
            return;
        };
        match sentence.title {
            // Since JDK 28, Shenandoah sums its cycle up in one line.
            b"GC" => {
                let is_young = sentence.has_qualifier("Young");
                let cycle = Cycle { is_young, heap: sentence.heap, ..Cycle::default() };
                self.main = None;
                return end(cycle, place, Some(duration), journal);
            }
            b"reset" => self.end_short_cycle(journal),
            b"Final Roots" => return self.end_shenandoah_cycle(place, journal),
            b"Mark From Roots" | b"Scan Root Regions" => journal.collector_is(Gc::G1),
            // G1's only wraps its marking from roots, its preclean and, since JDK 17, its remark.
            b"Mark" if journal.is(Gc::G1) => return,
            _ => {}
        }
        let is_young = place.is_young || sentence.has_qualifier("Young");
        let Some(name) = names::concurrent_phase(sentence.title, is_young) else { return };
        let mut phase = journal.concurrent(name, place.time, duration, sentence.heap);
        phase.workers = self.marking_workers.filter(|_| name == concurrent::MARK);
        if sentence.title == b"Reset" && journal.facts.has_details {
            self.settle(journal);
            self.reset = Some((place.id, phase));
            return;
        }
        let start = phase.start;
        journal.emit(place.id, Event::Concurrent(phase));

        // Only Shenandoah writes its phases in lower case.
        match (sentence.title, &mut self.main) {
            (b"reset", main) => {
                *main = Some(Cycle { id: place.id, start, is_young, ..Cycle::default() })
            }
            (b"cleanup", Some(cycle)) => {
                let first = cycle.heap;
                cycle.heap = sentence
                    .heap
                    .map(|last| Change { before: first.unwrap_or(last).before, ..last });
                cycle.cleaned = place.time;
                if cycle.is_ending {
                    self.end_shenandoah_cycle(place, journal);
                }
            }
            _ => {}
        }
    }

    fn end_shenandoah_cycle(&mut self, place: Place, journal: &mut Journal) {
        if let Some(cycle) =
            self.main.take().filter(|cycle| cycle.id == place.id && cycle.heap.is_some())
        {
            end(cycle, place, None, journal);
        }
    }

    /// Up to JDK 16, nothing marks the end of a cycle of Shenandoah that had nothing to evacuate.
    fn end_short_cycle(&mut self, journal: &mut Journal) {
        if let Some(Cycle { id, cleaned: time, is_young, .. }) = self.main {
            self.end_shenandoah_cycle(Place { id, time, is_young }, journal);
        }
    }

    /// Takes ZGC's `Garbage`, `Major` or `Minor Collection`, which both starts and ends a cycle.
    pub fn zgc_collection(&mut self, place: Place, sentence: &Sentence, journal: &mut Journal) {
        journal.collector_is(Gc::Z);
        let is_young = sentence.title.starts_with(b"Minor");
        let slot = if is_young { &mut self.minor } else { &mut self.main };
        let begun = slot.take().filter(|cycle| cycle.id == place.id);
        let cycle = Cycle { id: place.id, is_young, ..Cycle::default() };
        if sentence.is_bare {
            let cause = { sentence.qualifiers }
                .qualifier()
                .map(|qualifier| names::cause(qualifier).unwrap_or(names::OTHER_CAUSE));
            *slot = Some(Cycle { start: place.time, cause, ..cycle });
        } else if sentence.heap.is_some() {
            journal.facts.has_zgc_cycle = true;
            if let Some((size, percent)) = sentence.share_before() {
                journal.heap_share_is(size, percent);
            }
            let allocated = self.zgc_table.take_allocated();
            let cycle = Cycle { heap: sentence.heap, allocated, ..begun.unwrap_or(cycle) };
            end(cycle, place, sentence.duration, journal);
        }
    }

    /// Takes CMS's `Old: 25421K->34462K(43712K)`, the last line of a cycle.
    pub fn cms_old_generation(&mut self, old: Change, journal: &mut Journal) {
        if let Some((_, reset)) = &mut self.reset {
            reset.after = journal.resized(old);
        }
        self.settle(journal);
    }

    pub fn settle(&mut self, journal: &mut Journal) {
        if let Some((id, reset)) = self.reset.take() {
            journal.emit(id, Event::Concurrent(reset));
        }
    }

    /// Takes what follows Shenandoah's `Trigger`.
    pub fn trigger(&mut self, text: &[u8]) {
        let requested = Scanner::after(text, "GC request ").and_then(|mut rest| rest.parenthesis());
        self.trigger = Some(match requested {
            Some(cause) => names::cause(cause).unwrap_or(names::OTHER_CAUSE),
            None if scan::contains(text, "Allocation Failure") => names::ALLOCATION_FAILURE,
            None if scan::contains(text, "guaranteed interval") => names::PERIODIC,
            None => names::HEURISTICS,
        });
    }
}

fn end(cycle: Cycle, place: Place, duration: Option<Duration>, journal: &mut Journal) {
    let measured = place.time.zip(cycle.start).map(|(end, start)| end.saturating_sub(start));
    let name = if cycle.is_young { names::YOUNG_CYCLE } else { concurrent::CYCLE };
    if let Some(duration) = duration.or(measured) {
        let mut phase = journal.concurrent(name, place.time, duration, cycle.heap);
        phase.allocated = cycle.allocated;
        journal.emit(place.id, Event::Concurrent(phase));
    }
    // These collectors' pauses tell no sizes.
    if let Some(Change { after, capacity, .. }) = cycle.heap {
        let sizes = Sizes { heap_used: Some(after), heap_capacity: capacity, ..Sizes::default() };
        journal.emit(place.id, Event::Heap(sizes));
    }
}
