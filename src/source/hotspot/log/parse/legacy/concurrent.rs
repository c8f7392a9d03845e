//! The legacy brackets that tell of concurrent cycles: G1's, CMS's and Shenandoah's.

use std::time::Duration;

use super::record::closing_duration;
use crate::event::Event;
use crate::event::step::{self, concurrent};
use crate::source::hotspot::log::parse::draft::{Details, Headline};
use crate::source::hotspot::log::parse::journal::Journal;
use crate::source::hotspot::log::parse::scan::{self, SECOND, Scanner};
use crate::source::hotspot::log::parse::stamp::Stamps;
use crate::source::hotspot::log::parse::unified::{Cycles, Place, Sentence};
use crate::source::hotspot::log::parse::{Format, Gc, Position, names};

/// Takes G1's `mark-end, 0.024 secs` or CMS's `mark: 0.011/0.012 secs`, stamped at their ends.
pub fn phase(text: &[u8], end: Option<Duration>, journal: &mut Journal) -> Option<()> {
    if text == b"sweep-start" {
        journal.sweep_begins();
    }
    let (title, duration) = match Scanner::after(text, "/") {
        Some(mut wall) => (&text[..memchr::memchr(b':', text)?], wall.decimal()?.duration(SECOND)?),
        None => (&text[..scan::find(text, "-end, ")?], closing_duration(text)?),
    };
    let phase = journal.concurrent(names::concurrent_phase(title, false)?, end, duration, None);
    journal.emit(None, Event::Concurrent(phase));
    Some(())
}

/// G1 does not log its cycle as a whole, so it is measured between its pauses.
#[derive(Default)]
pub struct G1Cycle {
    start: Option<Duration>,
}

impl G1Cycle {
    pub fn paused(&mut self, headline: &Headline, journal: &mut Journal) {
        let end = headline.end();
        match headline.step {
            Some(step::CONCURRENT_START) => self.start = end,
            Some(step::COMPACTING) => self.start = None,
            Some(step::CLEANUP) => {
                if let Some((start, ended)) = self.start.take().zip(end) {
                    let duration = ended.saturating_sub(start);
                    let cycle = journal.concurrent(concurrent::CYCLE, end, duration, None);
                    journal.emit(None, Event::Concurrent(cycle));
                }
            }
            _ => {}
        }
    }
}

/// Shenandoah's JDK 8 builds write a unified log's sentences, in brackets.
#[derive(Default)]
pub struct Shenandoah {
    cycles: Cycles,
    /// The stamp of a `[Pause Full, start]` whose end has not come.
    pub pause_start: Option<Duration>,
    /// Where starts have lines of their own, the line with the duration is stamped at the end.
    has_start_lines: bool,
}

impl Shenandoah {
    /// Gives `None` if the bracket that holds `inside` is not Shenandoah's.
    pub fn bracket(
        &mut self,
        before: &[u8],
        inside: &[u8],
        stamps: &mut Stamps,
        journal: &mut Journal,
    ) -> Option<()> {
        let pause = inside.strip_prefix(b"Pause ");
        let text = pause.or_else(|| inside.strip_prefix(b"Concurrent "))?;
        let started = text.strip_suffix(b", start");
        let sentence = Sentence::parse(started.unwrap_or(text));
        let headline = pause.map(|_| Headline::titled(sentence.title));
        let is_ours = match headline {
            // No other collector of these JDKs calls anything a pause.
            Some(headline) => {
                headline.collector == Some(Gc::Shenandoah) || sentence.title == b"Full"
            }
            None => journal.is(Gc::Shenandoah) && journal.facts.format == Some(Format::Legacy),
        };
        if !is_ours {
            return None;
        }
        let (stamp, dating) = stamps.dated_time(before);
        if started.is_some() {
            journal.facts.has_start_lines = true;
            (self.has_start_lines, self.pause_start) = (true, stamp.filter(|_| pause.is_some()));
            return Some(());
        }
        let duration = sentence.duration?;
        let start = stamp.map(|stamp| match self.has_start_lines {
            true => stamp.saturating_sub(duration),
            false => stamp,
        });
        let time = start.map(|start| start.saturating_add(duration));
        let place = Place { id: None, time, is_young: false };
        let Some(headline) = headline else {
            self.cycles.phase(place, &sentence, journal);
            return Some(());
        };
        let (heap, collector) = (sentence.heap, Some(Gc::Shenandoah));
        let mut headline = Headline { start, duration, heap, collector, dating, ..headline };
        journal.facts.first_position.get_or_insert(Position { time: start, id: None });
        self.pause_start = None;
        self.cycles.pause(place, &mut headline, journal);
        journal.pause(None, headline, Details::default());
        Some(())
    }
}
