//! The unified format of JDK 9 and later: `[0.303s][info][gc] GC(2) Pause Young ...`.
//!
//! Any decorator can be switched off, so lines are told apart by their messages and never by their
//! tags. A pause's details come first, and are kept until the line with its duration.

mod cycles;
mod header;
mod label;
mod nesting;
mod sentence;
mod zgc_table;

use std::mem;
use std::time::Duration;

use super::draft::{self, Details, Headline};
use super::journal::Journal;
use super::lines::openings;
use super::phases::Timer;
use super::remset::{self, Summaries};
use super::scan::{Change, Scanner};
use super::stamp::Decorators;
use super::{Format, Gc, Position, names, stops};
use crate::event::{Event, Incident, RememberedSet, Stops, Tuning};
pub use cycles::{Cycles, Place};
use label::Label;
use nesting::{Ended, Nesting};
pub use sentence::Sentence;

#[derive(Default)]
pub struct Unified {
    details: Details,
    /// The collection that `details` are of.
    details_id: Option<u32>,
    /// Some of that collection's lines were lost.
    details_are_torn: bool,
    nesting: Nesting,
    cycles: Cycles,
    summaries: Summaries,
    mutator_cards: Option<u64>,
    /// The number and the start of the outermost pause that has started and not ended.
    in_progress: Option<(u32, Duration)>,
    pause_workers: Option<u32>,
    /// Where the last line had its `GC(`, which is where the next will, as decorators are padded.
    id_at: usize,
    /// Of `details_id`.
    label: Label,
}

impl Unified {
    /// Returns whether the line is a sound one of this format.
    #[inline(always)]
    pub fn line(&mut self, line: &[u8], journal: &mut Journal) -> bool {
        // Most lines of a detailed log are further rows of the pause that is being read.
        if let Some(id) = self.details_id
            && let Some(row @ [b' ', ..]) =
                line.get(self.id_at..).and_then(|rest| self.label.strip(rest))
            && journal.facts.format == Some(Format::Unified)
            && !journal.is_new_id(id)
        {
            self.indented(id, row, journal);
            return true;
        }
        self.any_line(line, journal)
    }

    #[inline(never)]
    fn any_line(&mut self, line: &[u8], journal: &mut Journal) -> bool {
        let Some((decorators, id, message)) = self.split_at_id(line) else {
            return self.line_without_id(line, journal);
        };
        journal.facts.format = Some(Format::Unified);
        journal
            .facts
            .first_position
            .get_or_insert_with(|| Position { time: decorators.time(), id: Some(id) });
        if journal.is_new_id(id) {
            // Only a concurrent cycle can begin between a pause and its times.
            if !message.starts_with(b"Concurrent ") {
                self.nesting.stop_waiting(journal);
            }
            journal.saw_id(id);
        }
        let (generation, message) = match message {
            [generation @ (b'y' | b'Y' | b'O'), b':', b' ', rest @ ..] => (Some(*generation), rest),
            _ => (None, message),
        };
        let is_young = matches!(generation, Some(b'y' | b'Y'));
        // Reading the time is the dearest part of a line, and most lines do not need it.
        let place = || Place { id: Some(id), time: decorators.time(), is_young };

        if message.starts_with(b" ") {
            self.indented(id, message, journal);
        } else if let Some(text) = message.strip_prefix(b"Pause ") {
            return self.pause(id, line, decorators, place(), &Sentence::parse(text), journal);
        } else if message.starts_with(b"User=") {
            let cpu = draft::cpu_times(message, ["User=", "s Sys=", "s Real="]);
            self.nesting.times(id, cpu, journal);
        } else if let Some(cells) = message.strip_prefix(b"Allocated:") {
            self.cycles.zgc_table.allocated_row(cells, generation == Some(b'O'));
        } else if self.labelled(id, message, journal).is_none() {
            self.unlabelled(id, message, place, journal);
        }
        true
    }

    pub fn pause_in_progress(&self) -> Option<Duration> {
        self.in_progress.map(|(_, start)| start)
    }

    pub fn settle(&mut self, journal: &mut Journal) {
        self.nesting.settle(journal);
        self.cycles.settle(journal);
    }

    /// The lines that follow do not continue those before.
    pub fn interrupt(&mut self, journal: &mut Journal) {
        self.nesting.release(journal);
        self.cycles.settle(journal);
        *self = Self::default();
    }

    #[inline]
    fn details(&mut self, id: u32) -> &mut Details {
        if self.details_id != Some(id) {
            self.begin_details(id);
        }
        &mut self.details
    }

    #[cold]
    fn begin_details(&mut self, id: u32) {
        (self.details_id, self.details_are_torn) = (Some(id), false);
        (self.details, self.label) = (Details::default(), Label::of(id));
    }

    fn pause(
        &mut self,
        id: u32,
        line: &[u8],
        decorators: Decorators,
        place: Place,
        sentence: &Sentence,
        journal: &mut Journal,
    ) -> bool {
        self.summaries.abandon();
        let mut headline = Headline::titled(sentence.title);
        let Some(duration) = sentence.duration else {
            if sentence.is_bare {
                journal.facts.has_start_lines = true;
                let incidents = mem::take(&mut self.details.incidents);
                self.begin_details(id);
                if self.nesting.started(id, headline.kind, journal) {
                    self.details.incidents = incidents;
                } else if !line.ends_with(b"(CMS Final Remark)") {
                    self.in_progress = place.time.map(|start| (id, start));
                }
            }
            return sentence.is_bare;
        };
        self.in_progress.take_if(|&mut (outer, _)| outer >= id);
        self.nesting.stop_waiting(journal);
        journal.written(line);
        let mut details = mem::take(self.details(id));
        if mem::take(&mut self.details_are_torn) {
            details = Details { incidents: details.incidents, ..Details::default() };
        }
        headline.qualify(sentence.qualifiers, &mut details);
        headline.start = place.time.map(|end| end.saturating_sub(duration));
        (headline.duration, headline.heap) = (duration, sentence.heap);
        headline.dating = decorators.dating(place.time);
        self.cycles.pause(place, &mut headline, journal);
        self.nesting.ended(Ended { id, headline, details }, journal);
        true
    }

    #[inline(always)]
    fn indented(&mut self, id: u32, message: &[u8], journal: &mut Journal) {
        if self.summaries.is_open() {
            self.summaries.line(message, Some(id), journal);
        } else if !journal.is(Gc::Z) {
            self.details(id).phases.row(&mut journal.titles, message);
        } else {
            header::zgc_capacity(message, journal);
            self.cycles.zgc_table.indented_row(message);
        }
    }

    /// Takes a `Label: value` line. Gives `None` if the label is not one of these.
    fn labelled(&mut self, id: u32, message: &[u8], journal: &mut Journal) -> Option<()> {
        let colon = memchr::memchr(b':', message)?;
        let (label, mut value) =
            (&message[..colon], Scanner(message[colon + 1..].trim_ascii_start()));
        let mut reading = |set| journal.emit(Some(id), Event::RememberedSet(set));
        match label {
            b"Eden regions" => self.details(id).regions.eden = regions(value),
            b"Survivor regions" => self.details(id).regions.survivor = regions(value),
            b"Old regions" => self.details(id).regions.old = regions(value),
            b"Humongous regions" => self.details(id).regions.humongous = regions(value),
            b"Archive regions" => self.details(id).regions.archive = regions(value),
            b"Old PLAB allocation" => {
                self.details(id).copied_to_old = Scanner::after(value.0, ", used: ")?.size()
            }
            b"Old other allocation" => {
                let direct = Scanner::after(value.0, ", direct allocated: ")?.size()?;
                let copied = self.details(id).copied_to_old.as_mut()?;
                *copied = copied.saturating_add(direct);
            }
            b"Mutator refinement" => self.mutator_cards = remset::refined_cards(value.0),
            b"Concurrent refinement" | b"Refinement" => reading(RememberedSet {
                concurrent_cards: remset::refined_cards(value.0),
                mutator_cards: self.mutator_cards.take(),
                ..RememberedSet::default()
            }),
            b"Coarsening (recent)" => {
                reading(RememberedSet {
                    coarsenings: remset::coarsenings(value.0),
                    ..RememberedSet::default()
                });
            }
            b"Metaspace" => journal.metaspace_is(draft::committed_metaspace(value.0)),
            b"Max Capacity" => journal.heap_max_is(value.size()?, None),
            b"Concurrent active time" => journal.facts.tells_mode_failures = true,
            b"Old" if journal.is(Gc::Cms) => {
                self.cycles.cms_old_generation(value.change()?, journal)
            }
            _ => {
                let (generation, _) =
                    names::generation(label).filter(|(_, rest)| rest.is_empty())?;
                let change = Some(value.change()?);
                // Since JDK 9 each young generation has one collector.
                journal.collector_is(generation.collector);
                let details = self.details(id);
                *(if generation.is_young { &mut details.young } else { &mut details.old }) = change;
            }
        }
        Some(())
    }

    fn unlabelled(
        &mut self,
        id: u32,
        message: &[u8],
        place: impl Fn() -> Place,
        journal: &mut Journal,
    ) {
        let incident = match message {
            b"To-space exhausted" => Incident::EvacuationFailure,
            b"Promotion failed" => Incident::PromotionFailure,
            b"Concurrent mode failure" => Incident::ConcurrentModeFailure,
            b"Concurrent mode interrupted" => Incident::ConcurrentModeInterrupted,
            _ => return self.sentence(id, message, place, journal),
        };
        self.details(id).note(incident);
    }

    fn sentence(
        &mut self,
        id: u32,
        message: &[u8],
        place: impl Fn() -> Place,
        journal: &mut Journal,
    ) {
        if let Some(text) = message.strip_prefix(b"Concurrent ") {
            let sentence = Sentence::parse(text);
            // CMS gives the times of its phases under the number of their pauses.
            if sentence.duration.is_some() || journal.is(Gc::Cms) {
                self.nesting.stop_waiting(journal);
            }
            return self.cycles.phase(place(), &sentence, journal);
        }
        if let Some(workers) = header::pause_workers(message) {
            if self.pause_workers.replace(workers) != Some(workers) {
                journal.tune(Tuning { parallel_threads: Some(workers), ..Tuning::default() });
            }
            return;
        }
        if let Some(text) =
            message.strip_prefix(b"Using ").filter(|text| text.ends_with(b" for marking"))
        {
            self.cycles.marking_workers = Scanner(text).count();
        }
        if let Some(stall) = header::stall(message) {
            return journal.emit(None, stall);
        }
        if self.summaries.begin(message) {
            return;
        }
        let sentence = Sentence::parse(message);
        if let b"Garbage Collection" | b"Major Collection" | b"Minor Collection" = sentence.title {
            self.cycles.zgc_collection(place(), &sentence, journal);
        } else if let Some(time) = sentence.duration
            && let Some(timer) = Timer::titled(sentence.title)
        {
            self.details(id).phases.timer(timer, time);
        }
    }

    fn line_without_id(&mut self, line: &[u8], journal: &mut Journal) -> bool {
        if let Some(count) = header::dropped(line) {
            journal.tally.dropped_lines = journal.tally.dropped_lines.saturating_add(count);
            (self.details_are_torn, self.in_progress) = (true, None);
            self.nesting.stop_waiting(journal);
            self.summaries.abandon();
            journal.gap();
            return true;
        }
        // A message can be empty, and then nothing follows the decorators.
        for message in openings(line).chain([&[][..]]) {
            let decorators = Decorators(&line[..line.len() - message.len()]);
            if let Some(stops) = stops::read(message)
                && (journal.facts.format == Some(Format::Unified) || decorators.are_the_jvms())
            {
                self.nesting.stop_waiting(journal);
                journal.facts.safepoint_format = Some(Format::Unified);
                journal.emit(None, Event::Stops(Stops { end: decorators.time(), ..stops }));
                return true;
            }
            if self.notice(message, journal) || decorators.have_gc_tag() {
                journal.facts.format = Some(Format::Unified);
                return true;
            }
        }
        false
    }

    /// Returns whether `message` is one that only a collector writes.
    fn notice(&mut self, message: &[u8], journal: &mut Journal) -> bool {
        if let Some(collector) = header::collector(message) {
            self.begin_run(journal);
            journal.facts.collector.take_if(|known| *known != collector);
            journal.collector_is(collector);
        } else if let Some(version) = header::version(message) {
            self.begin_run(journal);
            journal.version_is(version);
        } else if let Some(stall) = header::stall(message) {
            journal.emit(None, stall);
        } else if journal.facts.format != Some(Format::Unified) {
            // These precede `Using G1` on JDK 11, and are too plain to prove a GC log.
            let is_of_heap = message.starts_with(b"Heap ") || message.starts_with(b"Minimum heap ");
            _ = is_of_heap.then(|| header::setting(message, journal));
            return false;
        } else if message.starts_with(b"Heap region size: ") {
            self.begin_run(journal);
            header::setting(message, journal);
        } else if message == b"Promotion failed" {
            // A worker thread writes this on JDK 11, and does not know the collection's number.
            self.details.note(Incident::PromotionFailure);
        } else if let Some(text) =
            message.strip_prefix(b"Trigger: ").or(message.strip_prefix(b"Trigger ("))
        {
            self.cycles.trigger(text);
        } else {
            return header::setting(message, journal).is_some();
        }
        true
    }

    /// Splits a line around its `GC(12) `, wherever a prefix or a program's own output has put that.
    fn split_at_id<'a>(&mut self, line: &'a [u8]) -> Option<(Decorators<'a>, u32, &'a [u8])> {
        let split = split_at(line, self.id_at).or_else(|| {
            memchr::memchr_iter(b'(', line)
                .find_map(|at| split_at(line, at.checked_sub("GC".len())?))
        })?;
        self.id_at = split.0.0.len();
        Some(split)
    }

    fn begin_run(&mut self, journal: &mut Journal) {
        self.interrupt(journal);
        journal.start_of_run();
    }
}

/// Whether the JVM's logging wrote `line`, under whatever tags.
pub fn is_decorated(line: &[u8]) -> bool {
    let mut messages = openings(line).chain([&[][..]]);
    messages.any(|message| Decorators(&line[..line.len() - message.len()]).are_the_jvms())
}

#[inline(always)]
fn split_at(line: &[u8], at: usize) -> Option<(Decorators<'_>, u32, &[u8])> {
    let (decorators, rest) = line.split_at_checked(at)?;
    let mut rest = Scanner(rest);
    let id = rest.expect("GC(")?.count()?;
    (rest.expect(")")?.eat(" ") || rest.is_done()).then_some((Decorators(decorators), id, rest.0))
}

/// `7->0(37)`, where the last is the number wanted for next time.
fn regions(mut text: Scanner) -> Option<Change> {
    let (before, after) = (text.integer()?, text.expect("->")?.integer()?);
    let capacity = text.expect("(").and_then(Scanner::integer);
    Some(Change { before, after, capacity_before: None, capacity })
}
