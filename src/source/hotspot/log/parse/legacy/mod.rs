//! The format of JDK 8 and earlier: `0.525: [GC (Allocation Failure) [ParNew: ...], 0.01 secs]`.
//!
//! Records nest, span lines, and are cut into by other threads, so brackets are matched. A program
//! can write brackets too, so only one that is the JVM's outlives its line, and then only the
//! `, N secs]` that the JVM would write closes it.

mod concurrent;
mod header;
mod record;

use std::mem;
use std::time::Duration;

use super::draft::{self, Headline};
use super::journal::Journal;
use super::phases::Timer;
use super::remset::Summaries;
use super::scan::{self, Scanner};
use super::stamp::Stamps;
use super::{Format, Gc, Position, names, stops};
use crate::event::{Event, Stops};
use concurrent::{G1Cycle, Shenandoah};
use header::Header;
use record::{Record, closing_duration};

const DEPTH_MAX: usize = 16;

/// An open bracket.
#[derive(Clone, Copy, PartialEq)]
enum Bracket {
    Record,
    /// A young collection inside a remark.
    InnerRecord,
    Generation {
        is_young: bool,
    },
    Timer(Timer),
    /// Something of the JVM's that can span lines, and of no interest.
    Aside,
    /// Anything else, which is forgotten at the end of its line.
    Passing,
}

#[derive(Default)]
pub struct Legacy {
    brackets: Vec<Bracket>,
    /// How many of `brackets` were opened on earlier lines.
    carried: usize,
    record: Option<Box<Record>>,
    /// A pause whose details or times follow its closing bracket.
    closed: Option<Box<Record>>,
    /// A record that was still open when the next began, with its brackets.
    suspended: Option<(Box<Record>, Vec<Bracket>)>,
    /// CMS's own thread can get a whole pause into the log before the one before it has ended there.
    overtaker: Option<Box<Record>>,
    header: Header,
    stamps: Stamps,
    summaries: Summaries,
    g1_cycle: G1Cycle,
    shenandoah: Shenandoah,
    /// Processor times have followed a record.
    has_times: bool,
    /// The current line has held something of this format.
    is_ours: bool,
}

impl Legacy {
    /// Returns whether the line is one of this format.
    #[inline]
    pub fn line(&mut self, line: &[u8], journal: &mut Journal) -> bool {
        self.lone_row(line, journal).is_some() || self.any_line(line, journal)
    }

    #[inline(never)]
    fn any_line(&mut self, line: &[u8], journal: &mut Journal) -> bool {
        self.is_ours = false;
        self.match_brackets(line, journal);
        if self.closed.as_ref().is_some_and(|record| !record.goes_on_below(self.has_times, journal))
        {
            self.settle(journal);
        }
        self.brackets.retain(|bracket| *bracket != Bracket::Passing);
        self.carried = self.brackets.len();
        if self.is_ours {
            journal.facts.format = Some(Format::Legacy);
            self.summaries.begin(line);
            // A concurrent thread's bracket can share a line with the end of a safepoint.
            if line.ends_with(b" seconds") {
                self.stop(line, journal);
            }
            return true;
        }
        let is_aside = journal.facts.format != Some(Format::Unified)
            && (self.summaries.begin(line)
                || self.summaries.line(line, None, journal)
                || self.stop(line, journal).is_some()
                || self.header.read_aside(line, journal));
        is_aside || self.header_line(line, journal)
    }

    /// Most lines of G1's are one indented row of details, which needs no matching of brackets.
    fn lone_row(&mut self, line: &[u8], journal: &mut Journal) -> Option<()> {
        let record = self.closed.as_mut().filter(|_| line.starts_with(b"   "))?;
        let mut row = *Scanner(line).spaces();
        let indent = line.len() - row.0.len();
        let inside = row.expect("[")?.0.strip_suffix(b"]")?;
        // Another thread may have cut into it.
        memchr::memchr(b'[', inside).is_none().then_some(())?;
        record.g1_row(&mut journal.titles, indent, inside)
    }

    fn header_line(&mut self, line: &[u8], journal: &mut Journal) -> bool {
        let proves_log = if Header::begins(line) {
            self.interrupt(journal);
            self.header.read_version(line, journal);
            Some(true)
        } else {
            Header::read_flags(line, journal)
        };
        if proves_log == Some(true) {
            journal.facts.format = Some(Format::Legacy);
        }
        proves_log.is_some()
    }

    fn stop(&mut self, line: &[u8], journal: &mut Journal) -> Option<()> {
        let (before, message) = line.split_at(scan::find(line, stops::TOTAL_TIME)?);
        let stops = Stops { end: self.stamps.time(before), ..stops::read(message)? };
        self.settle(journal);
        journal.facts.safepoint_format = Some(Format::Legacy);
        journal.emit(None, Event::Stops(stops));
        Some(())
    }

    /// The start of the pause whose record is open once `unfinished`, a part of a line, is read too.
    pub fn pause_in_progress(&self, unfinished: &[u8]) -> Option<Duration> {
        let open = self.record.as_ref().filter(|_| self.overtaker.is_none());
        let mut ahead = Self {
            brackets: if open.is_some() { self.brackets.clone() } else { Vec::new() },
            carried: open.map_or(0, |_| self.carried),
            record: open.map(|record| Box::new(Record::new(record.headline))),
            stamps: self.stamps,
            ..Self::default()
        };
        ahead.shenandoah.pause_start = self.shenandoah.pause_start;
        ahead.match_brackets(unfinished, &mut Journal::default());
        ahead.record.map_or(ahead.shenandoah.pause_start, |record| record.headline.start)
    }

    /// Lets go of a pause that has closed, whether or not its details have come.
    pub fn settle(&mut self, journal: &mut Journal) {
        let Some(closed) = self.closed.take() else { return };
        let is_overtaken =
            |(open, _): &mut (Box<Record>, _)| closed.is_of_cms_cycle() && !open.is_of_cms_cycle();
        if let Some(suspended) = self.suspended.take_if(is_overtaken) {
            self.resume(suspended);
            self.overtaker = Some(closed);
            return;
        }
        if self.suspended.take().is_some() {
            journal.gap();
        }
        self.emit(closed, journal);
        if let Some(overtaker) = self.overtaker.take() {
            self.emit(overtaker, journal);
        }
    }

    fn resume(&mut self, (record, brackets): (Box<Record>, Vec<Bracket>)) {
        (self.record, self.carried, self.brackets) = (Some(record), brackets.len(), brackets);
    }

    /// Gives up on a record that another has cut into.
    fn abandon_suspended(&mut self, journal: &mut Journal) {
        if let Some(overtaker) = self.overtaker.take() {
            self.record = None;
            journal.gap();
            self.emit(overtaker, journal);
        } else if self.suspended.take().is_some() {
            journal.gap();
        }
    }

    /// The lines that follow do not continue those before.
    pub fn interrupt(&mut self, journal: &mut Journal) {
        self.settle(journal);
        self.abandon_suspended(journal);
        (self.brackets, self.carried, self.record) = Default::default();
        self.shenandoah.pause_start = None;
        self.summaries.abandon();
    }

    /// Some of the log is missing here, or another JVM's follows.
    pub fn forget_cycles(&mut self) {
        (self.g1_cycle, self.shenandoah) = Default::default();
    }

    fn match_brackets(&mut self, line: &[u8], journal: &mut Journal) {
        let mut brackets = memchr::memchr2_iter(b'[', b']', line).peekable();
        let mut start = 0;
        while let Some(at) = brackets.next() {
            let before = &line[start..at];
            self.text(before);
            start = at + 1;
            if line[at] == b']' {
                self.close(before);
                continue;
            }
            let inside = &line[start..brackets.peek().copied().unwrap_or(line.len())];
            // A program may well label its own lines so, and the JVM never does.
            let is_label = line[at..].starts_with(b"[GC]");
            let bracket = if is_label { None } else { self.open(line, before, inside, journal) };
            self.is_ours |= bracket.is_some();
            if self.brackets.len() < DEPTH_MAX {
                self.brackets.push(bracket.unwrap_or(Bracket::Passing));
            }
        }
        self.text(&line[start..]);
    }

    fn text(&mut self, text: &[u8]) {
        match (self.brackets.last(), &mut self.record) {
            (Some(Bracket::Record), Some(record)) => record.own_text(text),
            (Some(&Bracket::Generation { is_young }), Some(record)) => {
                record.generation_text(is_young, text)
            }
            _ => {}
        }
    }

    /// `inside` runs to the next bracket. Gives `None` for one that is not the JVM's, and
    /// [`Bracket::Passing`] for one that has been read in full.
    fn open(
        &mut self,
        line: &[u8],
        before: &[u8],
        inside: &[u8],
        journal: &mut Journal,
    ) -> Option<Bracket> {
        if let Some(times) = inside.strip_prefix(b"Times: ") {
            let cpu = draft::cpu_times(times, ["user=", " sys=", ", real="]);
            self.has_times |= cpu.is_some();
            if let Some(record) = &mut self.closed {
                record.details.cpu = cpu;
            }
            self.settle(journal);
            return times.starts_with(b"user=").then_some(Bracket::Passing);
        }
        if let Some(text) = inside.strip_prefix(b"GC concurrent-") {
            journal.collector_is(Gc::G1);
            concurrent::phase(text, self.stamps.time(before), journal);
            return Some(Bracket::Passing);
        }
        if let Some(text) = inside.strip_prefix(b"CMS-concurrent-") {
            // The times that come next are this phase's.
            self.settle(journal);
            journal.collector_is(Gc::Cms);
            concurrent::phase(text, self.stamps.time(before), journal);
            return Some(Bracket::Passing);
        }
        if let Some(record) = Record::open(inside, || Stamps::end_of(before)) {
            return Some(self.open_record(record, line, before, journal));
        }
        if inside.starts_with(b"G1Ergonomics")
            || self.shenandoah.bracket(before, inside, &mut self.stamps, journal).is_some()
        {
            return Some(Bracket::Passing);
        }
        if let Some(record) = &mut self.record {
            return open_inside(record, before, inside);
        }
        let indent = before.len() - before.trim_ascii_end().len();
        self.closed.as_mut()?.g1_row(&mut journal.titles, indent, inside).map(|()| Bracket::Passing)
    }

    fn open_record(
        &mut self,
        mut record: Box<Record>,
        line: &[u8],
        before: &[u8],
        journal: &mut Journal,
    ) -> Bracket {
        self.settle(journal);
        self.summaries.abandon();
        let may_be_inside = record.is_cms_remark() || record.headline.cause.is_none();
        if may_be_inside
            && self.brackets == [Bracket::Record]
            && self.record.as_ref().is_some_and(|outer| outer.is_cms_remark())
        {
            return Bracket::InnerRecord;
        }
        self.abandon_suspended(journal);
        journal.written(line);
        journal.facts.has_start_lines = true;
        let (start, dating) = self.stamps.dated_time(before);
        record.headline = Headline { start, dating, ..record.headline };
        journal.facts.first_position.get_or_insert(Position { time: start, id: None });
        if let Some(open) = self.record.replace(record) {
            self.brackets.retain(|bracket| *bracket != Bracket::Passing);
            self.suspended = Some((open, mem::take(&mut self.brackets)));
        }
        self.brackets.clear();
        self.carried = 0;
        Bracket::Record
    }

    fn close(&mut self, text: &[u8]) {
        let duration = closing_duration(text);
        if duration.is_none() && self.brackets.len() <= self.carried {
            return;
        }
        let bracket = self.brackets.pop();
        self.carried = self.carried.min(self.brackets.len());
        let Some(record) = self.record.as_mut() else { return };
        self.is_ours |= duration.is_some();
        match (bracket, duration) {
            (Some(Bracket::Timer(timer)), Some(time)) => record.details.phases.timer(timer, time),
            (Some(Bracket::InnerRecord), Some(time)) => {
                record.details.phases.young_collection(time)
            }
            (Some(Bracket::Record), Some(duration)) => {
                record.headline.duration = duration;
                self.closed = self.record.take();
            }
            // It was a program's bracket after all.
            (Some(Bracket::Record), None) => match self.suspended.take() {
                Some(suspended) => self.resume(suspended),
                None => self.record = None,
            },
            _ => {}
        }
    }

    fn emit(&mut self, mut record: Box<Record>, journal: &mut Journal) {
        journal.facts.tells_mode_failures |= record.details.young.is_some();
        record.conclude(journal);
        let Record { headline, details, .. } = *record;
        journal.pause(None, headline, details);
        self.g1_cycle.paused(&headline, journal);
    }
}

/// Opens a bracket inside `record`. Any other output can follow its name with nothing between them.
fn open_inside(record: &mut Record, before: &[u8], inside: &[u8]) -> Option<Bracket> {
    if record.cms_marking(inside) || record.class_metadata(inside) {
        return Some(Bracket::Passing);
    }
    let is_garbled_phase = inside.starts_with(b"CMS-");
    if let Some((generation, _)) = names::generation(inside).filter(|_| !is_garbled_phase) {
        record.collects(generation);
        return Some(Bracket::Generation { is_young: generation.is_young });
    }
    let is_name = |byte: &&u8| byte.is_ascii_alphabetic() || b" -&".contains(byte);
    let title = inside[..inside.iter().take_while(is_name).count()].trim_ascii_end();
    if let Some(timer) = Timer::titled(title) {
        return Some(Bracket::Timer(timer));
    }
    let is_dump = title.starts_with(b"Class Histogram") || title.starts_with(b"Heap Dump");
    (is_dump || Stamps::end_of(before)).then_some(Bracket::Aside)
}
