//! The work that goes into remembered sets, and their size.
//!
//! Invariant: no total ever falls, whatever is reported and on whichever basis.

use super::{Origin, Settings};
use crate::event::{Basis, RememberedSet};
use crate::stats::Average;

#[derive(Clone, Debug)]
pub struct Refinement {
    pub concurrent_cards: Total,
    pub mutator_cards: Total,
    pub refinement_buffers: Total,
    pub mutator_buffers: Total,
    pub coarsenings: Total,
    pub refinement_cpu_seconds: Total,
    pub sampling_cpu_seconds: Total,
    pub size_bytes: Option<u64>,
    pub occupied_cards: Option<u64>,
    /// Work per reading, in buffers or else in cards.
    mutator_work: Average,
    all_work: Average,
}

/// A count since watching began, made from running totals or from reports of a period.
#[derive(Clone, Copy, Debug, Default)]
pub struct Total {
    value: Option<f64>,
    /// The latest running total. `None` after a report of a period, which it may or may not cover.
    baseline: Option<f64>,
}

impl Total {
    /// `None` if it has never been reported.
    pub fn get(&self) -> Option<f64> {
        self.value
    }

    /// Returns how much is new.
    fn add(&mut self, reading: Option<f64>, basis: Basis, origin: Origin) -> Option<f64> {
        let reading = reading?;
        let baseline = if self.value.is_none() { Some(0.0) } else { self.baseline };
        let new = match basis {
            Basis::Period => reading,
            // A total that falls has been reset, at some unknown value. We count on from here.
            Basis::RunningTotal => (reading - baseline.unwrap_or(reading)).max(0.0),
        };
        self.baseline = (basis == Basis::RunningTotal).then_some(reading);
        *self.value.get_or_insert(0.0) += if origin.is_live() { new } else { 0.0 };
        Some(new)
    }
}

impl Refinement {
    pub(super) fn new(settings: &Settings) -> Self {
        Self {
            concurrent_cards: Total::default(),
            mutator_cards: Total::default(),
            refinement_buffers: Total::default(),
            mutator_buffers: Total::default(),
            coarsenings: Total::default(),
            refinement_cpu_seconds: Total::default(),
            sampling_cpu_seconds: Total::default(),
            size_bytes: None,
            occupied_cards: None,
            mutator_work: Average::new(settings.time_weight),
            all_work: Average::new(settings.time_weight),
        }
    }

    /// The share of recent refinement that the program's own threads had to do.
    pub fn mutator_share(&self) -> Option<f64> {
        Some(self.mutator_work.get()? / self.all_work.get()?)
    }

    pub(super) fn add(&mut self, set: &RememberedSet, origin: Origin) {
        let count = |total: &mut Total, reading: Option<u64>| {
            total.add(reading.map(|count| count as f64), set.basis, origin)
        };
        let cards = count(&mut self.mutator_cards, set.mutator_cards)
            .zip(count(&mut self.concurrent_cards, set.concurrent_cards));
        let buffers = count(&mut self.mutator_buffers, set.mutator_buffers)
            .zip(count(&mut self.refinement_buffers, set.refinement_buffers));
        count(&mut self.coarsenings, set.coarsenings);
        for (total, cpu) in [
            (&mut self.refinement_cpu_seconds, set.refinement_cpu),
            (&mut self.sampling_cpu_seconds, set.sampling_cpu),
        ] {
            total.add(cpu.map(|cpu| cpu.as_secs_f64()), set.basis, origin);
        }
        self.size_bytes = set.size_bytes.or(self.size_bytes);
        self.occupied_cards = set.occupied_cards.or(self.occupied_cards);

        if let Some((mutator, others)) = buffers.or(cards).filter(|work| *work != (0.0, 0.0)) {
            self.mutator_work.add(mutator);
            self.all_work.add(mutator + others);
        }
    }
}
