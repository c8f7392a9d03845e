//! Finds the statistics of one CPython process's main interpreter, and polls them.

use std::ops::Range;
use std::time::{Duration, Instant};

use super::ledger::Ledger;
use super::offsets::{self, Collector, Version};
use super::statistics;
use crate::event::{Event, Expectation, Kind, Name, Report};
use crate::host::{AddressSpace, Excerpt};
use crate::source::inspect::{Fault, Pace, Reader, Target};

/// A busy program collects thousands of times a second, and no pace would see each of those.
const PACE: Pace = Pace::between(Duration::from_millis(32), Duration::from_millis(512));

/// Where `_PyRuntime` is.
#[derive(Clone)]
pub enum Home {
    Section(Range<u64>),
    /// Among the globals of the library that is loaded here.
    Library(u64),
}

pub struct CpythonReader {
    home: Home,
    version: Option<Version>,
    collector: Option<Collector>,
    /// The sequence number that the ledger is up to date with. `None` before the first poll.
    known: Option<(u32, Ledger)>,
    /// When the running collection was first seen. A new sequence number clears it.
    running_since: Option<Instant>,
    pace: Pace,
}

impl CpythonReader {
    pub fn new(home: Home) -> Self {
        Self { home, version: None, collector: None, known: None, running_since: None, pace: PACE }
    }

    fn locate(&mut self, memory: &dyn AddressSpace) -> Result<Collector, Fault> {
        if let Some(collector) = self.collector {
            return Ok(collector);
        }
        let globals = match &self.home {
            Home::Section(section) => vec![section.clone()],
            Home::Library(start) => memory.globals_of(*start)?,
        };
        let found = Excerpt::take(memory, &globals)?.find(2, Version::of);
        let (runtime, version) =
            found.ok_or(Fault::Unproven("CPython's offsets were not found"))?;
        self.version = Some(version);
        let collector = Collector::find(memory, runtime, &memory.words(runtime, offsets::LEN)?)?;
        Ok(*self.collector.insert(collector))
    }
}

impl Reader for CpythonReader {
    fn poll(&mut self, target: &Target, report: &mut Report) -> Result<Duration, Fault> {
        const TORN: Fault = Fault::Unproven("CPython's statistics do not add up");
        let memory = target.memory;
        let Collector { address, depths } = self.locate(memory)?;
        let state = memory.words(address, 2)?;
        let (statistics, is_collecting) = (state[0], state[1] as u32 != 0);
        if statistics == 0 {
            return Err(Fault::Unproven("CPython's interpreter has not started, or has ended"));
        }
        let last_word = statistics.wrapping_add(8 * (depths.len() as u64 - 1));
        let sequence = memory.words(last_word, 1)?[0] as u32;

        let mut filled = 0.0;
        if self.known.is_none_or(|(known, _)| known != sequence) {
            let words = memory.words(statistics, depths.len())?;
            let is_steady = sequence.is_multiple_of(2) && words[words.len() - 1] as u32 == sequence;
            let rings = statistics::decode(&words, depths).filter(|_| is_steady).ok_or(TORN)?;
            let earlier = self.known.map(|(_, ledger)| ledger);
            let mut ledger = earlier.unwrap_or_default();
            let pauses = ledger.advance(&rings, target.birth.monotonic).ok_or(TORN)?;
            if earlier.is_none() {
                let kinds = [Kind::Young, Kind::Full].map(Expectation::Pauses);
                report.events.extend(kinds.map(Event::Expect));
            }
            let is_counted = target.newborn || earlier.is_some();
            if is_counted { &mut report.events } else { &mut report.backlog }.extend(pauses);
            report.counters = Some(ledger.counters());

            let new = ledger.counts()[0] - earlier.unwrap_or_default().counts()[0];
            filled = new as f64 / depths.0[0] as f64;
            (self.known, self.running_since) = (Some((sequence, ledger)), None);
        }
        self.running_since = is_collecting.then(|| self.running_since.unwrap_or_else(Instant::now));
        report.pause_in_progress =
            Some(self.running_since.map_or(Duration::ZERO, |at| at.elapsed()));
        Ok(self.pace.next(filled))
    }

    fn version(&self) -> Option<Name> {
        self.version.map(Version::name)
    }

    fn start_over(&mut self) {
        *self = Self { version: self.version, ..Self::new(self.home.clone()) };
    }
}
