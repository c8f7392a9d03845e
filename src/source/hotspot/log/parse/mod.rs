//! Turns the bytes of a GC log into events: unified logs (JDK 9 and later) and legacy ones (JDK 8).
//!
//! The parser is pure and streaming. For any input it does not panic, holds a bounded amount of
//! memory, and gives the same entries however the bytes are split between calls. Every name in an
//! event comes from a table here, so no text of the log gets past it.
//!
//! ```
//! use tenured::event::{Event, Kind};
//!
//! let log = b"[0.5s][info][gc] GC(7) Pause Full (System.gc()) 32M->1M(80M) 40.685ms";
//! let events = tenured::source::hotspot::log::parse::events(log);
//! assert!(matches!(&events[..], [.., Event::Pause(pause)] if pause.kind == Kind::Full));
//! ```

mod draft;
mod flags;
mod journal;
mod legacy;
mod lines;
mod names;
mod phases;
mod remset;
mod runs;
mod scan;
mod setup;
mod stamp;
mod stops;
mod unified;

use std::time::Duration;

use crate::event::{Event, Name};
pub use crate::source::hotspot::Gc;
use journal::Journal;
use legacy::Legacy;
use lines::Lines;
pub use names::usual_steps;
pub use phases::coarse_phase;
pub use stamp::Dating;
use unified::Unified;

pub use crate::event::EPOCH_TIMES_FROM;

/// All the events of a log that is already in memory.
pub fn events(log: &[u8]) -> Vec<Event> {
    let mut parser = Parser::default();
    parser.feed(log);
    parser.finish();
    parser.drain().filter_map(Entry::into_event).collect()
}

#[derive(Clone, Debug, PartialEq)]
#[allow(clippy::large_enum_variant, reason = "nearly all entries are events")]
pub enum Entry {
    /// `id` is the JVM's number for the collection, which is the same in each of its logs.
    Event { id: Option<u32>, event: Event },
    /// What follows is from another run of the JVM, whose clock and numbers start again.
    Restart,
    /// Comes before the first pause of a run that has dates, and again once its clocks have drifted
    /// a second apart.
    Dated(Dating),
}

impl Entry {
    pub fn into_event(self) -> Option<Event> {
        match self {
            Self::Event { event, .. } => Some(event),
            Self::Restart | Self::Dated(_) => None,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    Unified,
    Legacy,
}

/// Where a line stands in its run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Position {
    pub time: Option<Duration>,
    pub id: Option<u32>,
}

/// What a log has shown so far, of its JVM and of itself.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Facts {
    /// `None` until a line about garbage collection has been seen.
    pub format: Option<Format>,
    /// The format of its safepoint lines, which a log of no collections can have too.
    pub safepoint_format: Option<Format>,
    /// Of the first line about a collection.
    pub first_position: Option<Position>,
    /// The end of the latest pause, and the highest number by then.
    pub last_position: Option<Position>,
    /// Whether its pauses go back and forth between several JVMs, or are out of order.
    pub is_interleaved: bool,
    pub collector: Option<Gc>,
    /// Rebuilt from its numbers, such as `17.0.15` or `1.8.0_472`.
    pub version: Option<Name>,
    /// Collections that have begun since the latest pause. It climbs in a log without pauses.
    pub collections_without_pause: u32,
    pub has_pauses: bool,
    /// Whether a pause shows in it before it has ended.
    pub has_start_lines: bool,
    pub has_young_pauses: bool,
    /// Whether a cycle of ZGC has ended, which cannot happen without pauses.
    pub has_zgc_cycle: bool,
    /// The most phases that one pause has had, which ranks logs by their detail.
    pub most_phases: usize,
    /// Whether any phase has had its workers' times.
    pub has_workers: bool,
    /// Whether it tells the sizes of the generations, and what went wrong in a pause.
    pub has_details: bool,
    /// Whether a concurrent mode failure would be logged.
    pub tells_mode_failures: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct LineCounts {
    /// Lines that are not blank.
    pub lines: u64,
    /// Lines that the JVM's logging did not write, or that are cut or garbled.
    pub unknown_lines: u64,
    /// Lines that the JVM says it dropped under `-Xlog:async`.
    pub dropped_lines: u64,
}

/// Feed it bytes, then drain its entries. Pauses have [`crate::event::View::Whole`].
#[derive(Default)]
pub struct Parser {
    lines: Lines,
    grammar: Grammar,
}

#[derive(Default)]
struct Grammar {
    unified: Unified,
    legacy: Legacy,
    journal: Journal,
}

impl Parser {
    pub fn feed(&mut self, bytes: &[u8]) {
        self.lines.feed(
            bytes,
            #[inline(always)]
            |line| self.grammar.line(line),
        );
    }

    /// The writer has gone quiet, so a pause that was only waiting for more detail is let go.
    pub fn settle(&mut self) {
        let Grammar { unified, legacy, journal } = &mut self.grammar;
        unified.settle(journal);
        legacy.settle(journal);
    }

    /// The log ends here, perhaps without a newline.
    pub fn finish(&mut self) {
        self.feed(b"\n");
        self.grammar.forget_unfinished();
    }

    /// Some bytes are missing here.
    pub fn skip(&mut self) {
        self.lines = Lines::default();
        self.grammar.forget_unfinished();
        self.grammar.journal.gap();
    }

    /// One file of a rotated log ends here, and what follows may or may not be the next.
    pub fn next_file(&mut self) {
        self.feed(b"\n");
        self.grammar.journal.next_file();
    }

    /// What follows is known to be from another run.
    pub fn next_run(&mut self) {
        self.finish();
        self.grammar.journal.start_of_run();
    }

    /// The start of a pause that has begun in the log and has not ended there.
    pub fn pause_in_progress(&self) -> Option<Duration> {
        match self.facts().format {
            Some(Format::Unified) => self.grammar.unified.pause_in_progress(),
            _ => self.grammar.legacy.pause_in_progress(self.lines.unfinished()),
        }
    }

    pub fn drain(&mut self) -> impl Iterator<Item = Entry> {
        self.grammar.journal.drain()
    }

    pub fn facts(&self) -> &Facts {
        &self.grammar.journal.facts
    }

    pub fn tally(&self) -> LineCounts {
        self.grammar.journal.tally
    }
}

impl Grammar {
    #[inline(always)]
    fn line(&mut self, line: &[u8]) {
        let Self { unified, legacy, journal } = self;
        journal.tally.lines += 1;
        // Either grammar is slow to refuse a line, so the one that has been right goes first.
        let is_known = match journal.facts.format {
            Some(Format::Legacy) => legacy.line(line, journal) || unified.line(line, journal),
            _ => unified.line(line, journal) || legacy.line(line, journal),
        };
        journal.tally.unknown_lines += u64::from(!is_known && !unified::is_decorated(line));
    }

    fn forget_unfinished(&mut self) {
        self.unified.interrupt(&mut self.journal);
        self.legacy.interrupt(&mut self.journal);
        self.legacy.forget_cycles();
    }
}
