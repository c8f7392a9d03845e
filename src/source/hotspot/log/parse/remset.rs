//! G1's summaries of its remembered sets, and its reports on refinement.

use std::time::Duration;

use super::journal::Journal;
use super::scan::{self, MILLISECOND, SECOND, Scanner};
use crate::event::{Basis, Event, RememberedSet};

/// Reads summaries, which run for some thirty lines and are worded alike in every format.
#[derive(Default)]
pub struct Summaries {
    open: Option<RememberedSet>,
    /// What the next line's bare numbers are.
    next_row: Option<Row>,
    has_periods: bool,
}

#[derive(Clone, Copy)]
enum Row {
    Refinement,
    Sampling { unit: u64 },
}

impl Summaries {
    /// Whether `line` ends in a summary's heading, in which case one is now open.
    pub fn begin(&mut self, line: &[u8]) -> bool {
        let Some(heading) = line.strip_suffix(b" RS summary") else { return false };
        let is_period = !heading.ends_with(b"Cumulative");
        self.has_periods |= is_period;
        let basis = if is_period { Basis::Period } else { Basis::RunningTotal };
        (self.open, self.next_row) = (Some(RememberedSet { basis, ..Default::default() }), None);
        true
    }

    pub fn is_open(&self) -> bool {
        self.open.is_some()
    }

    pub fn abandon(&mut self) {
        self.open = None;
    }

    /// Returns whether `line` has a figure of the open summary. The last one completes a reading.
    pub fn line(&mut self, line: &[u8], id: Option<u32>, journal: &mut Journal) -> bool {
        let Some(set) = &mut self.open else { return false };
        let after = |phrase| Scanner::after(line, phrase);
        let before = |text: &[u8]| Scanner::last_number(text.trim_ascii_end()).integer();
        let before_share = || before(&line[..memchr::memrchr(b'(', line)?]);

        if let Some(rest) = line.strip_suffix(b" occupied cards represented.") {
            set.occupied_cards = before(rest);
            // The totals at exit would repeat the periods.
            if set.basis == Basis::Period || !self.has_periods {
                journal.emit(id, Event::RememberedSet(*set));
            }
            self.open = None;
        } else if line.ends_with(b" by concurrent RS threads.") {
            set.refinement_buffers = before_share();
        } else if line.ends_with(b" by mutator threads.") {
            set.mutator_buffers = before_share();
        } else if let Some(rest) = line.strip_suffix(b" coarsenings.") {
            set.coarsenings = before(rest);
        } else if line.ends_with(b"sampling threads times (s)") {
            self.next_row = Some(Row::Sampling { unit: SECOND });
        } else if line.ends_with(b"Sampling task time (ms)") {
            self.next_row = Some(Row::Sampling { unit: MILLISECOND });
        } else if line.ends_with(b" threads times (s)") {
            self.next_row = Some(Row::Refinement);
        } else if let Some(mut rest) = after("Total per region rem sets sizes = ") {
            set.size_bytes = rest.attempt(Scanner::size).or_else(|| rest.integer());
        } else if let Some(mut rest) =
            after("Processed ").filter(|rest| scan::contains(rest.0, " cards"))
        {
            set.concurrent_cards = rest.integer();
        } else {
            let (time, unit) = match self.next_row {
                Some(Row::Refinement) => (&mut set.refinement_cpu, SECOND),
                Some(Row::Sampling { unit }) => (&mut set.sampling_cpu, unit),
                None => return false,
            };
            *time = sum_of_times(line, unit);
            return self.next_row.take_if(|_| time.is_some()).is_some();
        }
        true
    }
}

/// Adds up the numbers that end a line, one for each thread.
fn sum_of_times(line: &[u8], unit: u64) -> Option<Duration> {
    let words = line.rsplit(|&byte| byte == b' ').filter(|word| !word.is_empty());
    let times = words.map_while(|word| {
        let mut word = Scanner(word);
        word.decimal_or_zero().filter(|_| word.is_done())?.duration(unit)
    });
    times.reduce(Duration::saturating_add)
}

/// The cards in `0.00ms, refined: 7, precleaned: 0`, or since JDK 26 in `yield: 0.00ms refined: 7`.
pub fn refined_cards(text: &[u8]) -> Option<u64> {
    Scanner::after(text, " refined: ")?.integer()
}

/// Every move to a coarser container in `Inline->AoC 692 (0) AoC->Howl 428 (0) ...`. The numbers in
/// parentheses are races that were lost.
pub fn coarsenings(text: &[u8]) -> Option<u64> {
    let words = text.split(|&byte| byte == b' ');
    words.filter_map(|word| Scanner(word).integer()).reduce(u64::saturating_add)
}
