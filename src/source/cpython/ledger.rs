//! Turns successive copies of the statistics into pauses, each counted once.
//!
//! Invariant: for each generation, the pauses reported, seen or not, add up to the growth of
//! CPython's own count and total.

use std::time::Duration;

use super::statistics::{GENERATIONS, Record};
use crate::event::{Counters, Event, Kind, Lifetime, Pause, View};
use crate::metric::Reading;
use crate::source::area::VALUE_TOTAL;

/// As the publisher has them, so that a program's series are the same with it and without it.
const KINDS: [Kind; GENERATIONS] = [Kind::Young, Kind::Young, Kind::Full];
const STEPS: [&str; GENERATIONS] = ["generation_0", "generation_1", "generation_2"];

/// The latest record of each generation that has been reported.
#[derive(Clone, Copy, Debug, Default)]
pub struct Ledger([Record; GENERATIONS]);

impl Ledger {
    pub fn counts(&self) -> [u64; GENERATIONS] {
        self.0.map(|latest| latest.collections)
    }

    /// The events since the last call, or `None` if `rings` do not follow from the ones before.
    /// `born` is when the process started, on the records' clock.
    pub fn advance(&mut self, rings: &[Vec<Record>], born: Duration) -> Option<Vec<Event>> {
        let (mut unseen, mut pauses) = (Vec::new(), Vec::new());
        for (generation, (known, ring)) in self.0.iter_mut().zip(rings).enumerate() {
            let (kind, latest) = (KINDS[generation], ring.last().copied().unwrap_or_default());
            latest.collections.checked_sub(known.collections)?;
            let new =
                &ring[ring.partition_point(|record| record.collections <= known.collections)..];
            if let Some(oldest) = new.first().filter(|oldest| !oldest.follows(known)) {
                let count =
                    Some(oldest.collections - known.collections - 1).filter(|&count| count > 0)?;
                let total = oldest.total.checked_sub(known.total + oldest.duration)?;
                unseen.push(Event::Unseen { kind, count, total, view: View::Whole });
            }
            pauses.extend(new.iter().map(|record| Pause {
                kind,
                step: Some(STEPS[generation].into()),
                start: Some(record.start.saturating_sub(born)),
                duration: record.duration,
                ..Pause::default()
            }));
            *known = latest;
        }
        pauses.sort_by_key(|pause| pause.start);
        Some(unseen.into_iter().chain(pauses.into_iter().map(Event::Pause)).collect())
    }

    pub fn counters(&self) -> Counters {
        let lifetime = |kind| {
            let records = self.0.iter().zip(KINDS).filter(|&(_, its)| its == kind);
            let count = records.clone().map(|(record, _)| record.collections).sum();
            Lifetime { kind, count, time: records.map(|(record, _)| record.total).sum() }
        };
        let objects = |name: &str, count: fn(&Record) -> u64| Reading {
            metric: &VALUE_TOTAL,
            label: Some(name.into()),
            value: self.0.iter().map(|record| count(record) as f64).sum(),
        };
        Counters {
            lifetime: vec![lifetime(Kind::Young), lifetime(Kind::Full)],
            readings: vec![
                objects("collected_objects", |record| record.collected),
                objects("uncollectable_objects", |record| record.uncollectable),
            ],
            ..Counters::default()
        }
    }
}
