//! Finds the collector's records in one .NET process, and polls them.

use std::time::{Duration, Instant};

use super::current::{self, Current};
use super::ledger::Ledger;
use super::records::{self, Records, SPACES};
use crate::event::{Counters, Event, Expectation, Kind, Report, Sizes};
use crate::host::{AddressSpace, Excerpt};
use crate::metric::Reading;
use crate::source::inspect::{Fault, Pace, Reader, Target};
use crate::source::spaces::SPACE_USED;

/// One record of each kind is kept, so it is polled about as often as a JVM's counters are.
const PACE: Pace = Pace::between(Duration::from_millis(8), Duration::from_millis(256));
/// The plan can be found only just after a blocking collection.
const PLAN_SEARCHES: u8 = 20;

pub struct DotnetReader {
    /// Where the library that holds the collector is loaded.
    library: u64,
    records: Option<u64>,
    plan: Option<u64>,
    plan_searches: u8,
    /// What the last poll read, and how far that is accounted for. `None` before the first.
    previous: Option<Records>,
    ledger: Option<Ledger>,
    /// The blocking collection that is running, and when it was first seen to be.
    running: Option<(u64, Instant)>,
    pace: Pace,
}

impl DotnetReader {
    pub fn new(library: u64) -> Self {
        Self {
            library,
            records: None,
            plan: None,
            plan_searches: 0,
            previous: None,
            ledger: None,
            running: None,
            pace: PACE,
        }
    }

    fn locate(&mut self, target: &Target) -> Result<u64, Fault> {
        if let Some(address) = self.records {
            return Ok(address);
        }
        let globals = Excerpt::take(target.memory, &target.memory.globals_of(self.library)?)?;
        let unused = |words: &[u64]| Records::prove_unused(words, target.birth.monotonic);
        let found = globals.find(records::LEN, Records::prove);
        let found = found.or_else(|| globals.find(records::LEN, unused));
        let (address, _) = found.ok_or(Fault::Unproven(".NET's collections were not found"))?;
        Ok(*self.records.insert(address))
    }

    fn read_plan(
        &mut self,
        memory: &dyn AddressSpace,
        address: u64,
        records: &Records,
    ) -> Result<Option<Current>, Fault> {
        if let Some(plan) = self.plan {
            return Ok(Current::decode(&memory.words(plan, current::LEN)?));
        }
        let latest =
            [&records.young, &records.full].into_iter().max_by_key(|record| record.index());
        let is_news = self.previous.as_ref() != Some(records);
        let Some(latest) = latest.filter(|latest| latest.index() > 0 && is_news) else {
            return Ok(None);
        };
        if self.plan_searches == PLAN_SEARCHES {
            return Ok(None);
        }
        self.plan_searches += 1;
        let nearby = address.saturating_sub(current::REACH)..address;
        let found = Excerpt::take(memory, &[nearby])?
            .find(current::LEN, |words| Current::prove(words, latest));
        self.plan = found.map(|(address, _)| address);
        Ok(found.map(|(_, plan)| plan))
    }

    /// Counted from the poll that first saw it, so it is short by less than one poll.
    fn pause_in_progress(&mut self, plan: Current, records: &Records) -> Duration {
        if plan.is_concurrent || plan.index <= records.latest_index() {
            return Duration::ZERO;
        }
        let same = self.running.filter(|&(index, _)| index == plan.index);
        self.running.insert(same.unwrap_or((plan.index, Instant::now()))).1.elapsed()
    }
}

impl Reader for DotnetReader {
    fn poll(&mut self, target: &Target, report: &mut Report) -> Result<Duration, Fault> {
        const TORN: Fault = Fault::Unproven(".NET's records of collections do not add up");
        let (memory, address) = (target.memory, self.locate(target)?);
        let read = || Records::decode(&memory.words(address, records::LEN)?).ok_or(TORN);
        let records = read()?;
        let plan = self.read_plan(memory, address, &records)?;
        report.pause_in_progress = plan.map(|plan| self.pause_in_progress(plan, &records));

        let is_as_before = self.previous.as_ref() == Some(&records);
        let mut ledger = self.ledger.clone().unwrap_or_default();
        if !is_as_before {
            self.previous = Some(records.clone());
            // Two collections can end alike, so a record that stays the same is believed next time.
            if read()? != records || ledger.is_half_written(&records) {
                return Err(TORN);
            }
        }
        let count_before = ledger.count();
        let pauses = ledger.advance(&records, plan).ok_or(TORN)?;
        if self.ledger.is_none() {
            let kinds = [Kind::Young, Kind::Cycle, Kind::Full].map(Expectation::Pauses);
            let promotion = Expectation::Promotion { estimated: false };
            report.events.extend(kinds.into_iter().chain([promotion]).map(Event::Expect));
        }
        if self.ledger.as_ref().is_none_or(|before| before.lifetime() != ledger.lifetime()) {
            let (heap_max, old_max) = (records.limit, records.limit);
            report.events.push(Event::Heap(Sizes { heap_max, old_max, ..Sizes::default() }));
            report.counters = Some(counters(&ledger));
        }
        let is_counted = target.newborn || self.ledger.is_some();
        if is_counted { &mut report.events } else { &mut report.backlog }.extend(pauses);
        let new = ledger.count() - count_before;
        self.ledger = Some(ledger);
        Ok(self.pace.next(new as f64))
    }

    fn start_over(&mut self) {
        *self = Self::new(self.library);
    }
}

fn counters(ledger: &Ledger) -> Counters {
    let spaces =
        ledger.latest().into_iter().flat_map(|latest| SPACES.into_iter().zip(latest.used_after()));
    let reading = |(space, bytes): (&str, u64)| Reading {
        metric: &SPACE_USED,
        label: Some(space.into()),
        value: bytes as f64,
    };
    Counters {
        lifetime: ledger.lifetime(),
        readings: spaces.map(reading).collect(),
        ..Counters::default()
    }
}
