//! Measures live data: what is left once the old generation has been collected.
//!
//! A full pause tells it at once. A concurrent cycle frees its garbage later, in a sweep or in
//! mixed pauses that perfdata cannot tell from young ones. But G1 and CMS both stop twice a cycle,
//! so the stretch from one cycle pause to the next but one holds a whole cycle wherever it begins,
//! and the lowest old occupancy in it is the measure. The next cycle can be hours away, so the
//! stretch also ends once that lowest has stood for some time.

use std::time::Duration;

use crate::event::step::{self, concurrent};
use crate::event::{ConcurrentPhase, Kind, Pause, Sizes};

const PAUSES_PER_CYCLE: u8 = 2;
/// More young pauses than G1 takes over its mixed ones.
const SETTLED_AFTER_PAUSES: u8 = 10;
/// An old generation this full leaves what else is live in the young one.
const SPILLS_AT: f64 = 0.9;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct LiveData {
    pub at: Duration,
    pub bytes: u64,
}

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct LiveMeter {
    cycle_pauses: u8,
    lowest: Option<LiveData>,
    /// Young pauses since the latest cycle pause or new lowest.
    settling: u8,
    /// ZGC and Shenandoah have none. Their pauses all come before the garbage is freed.
    has_young_pauses: bool,
}

impl LiveMeter {
    pub fn add_pause(&mut self, pause: &Pause, end: Duration, heap: &Sizes) -> Option<LiveData> {
        if pause.kind == Kind::Full {
            self.interrupt();
            return Some(LiveData { at: end, bytes: occupancy(&pause.after, heap)? });
        }
        self.has_young_pauses |= pause.kind == Kind::Young;

        let mut measured = None;
        if self.has_young_pauses && is_marking_pause(pause) {
            if self.cycle_pauses == PAUSES_PER_CYCLE {
                measured = self.end_cycle();
            }
            (self.cycle_pauses, self.settling) = (self.cycle_pauses + 1, 0);
        }
        let old_used = [pause.before.old_used, pause.after.old_used].into_iter().flatten().min();
        if let Some(bytes) = old_used.filter(|_| self.cycle_pauses > 0)
            && self.lowest.is_none_or(|lowest| bytes <= lowest.bytes)
        {
            (self.lowest, self.settling) = (Some(LiveData { at: end, bytes }), 0);
        } else if pause.kind == Kind::Young && self.cycle_pauses == PAUSES_PER_CYCLE {
            self.settling += 1;
            if self.settling == SETTLED_AFTER_PAUSES {
                measured = self.end_cycle();
            }
        }
        measured
    }

    /// What live data cannot exceed after this pause.
    pub fn bound(&self, pause: &Pause, heap: &Sizes) -> Option<u64> {
        (self.has_young_pauses || pause.kind == Kind::Full)
            .then(|| occupancy(&pause.after, heap))?
    }

    pub fn add_concurrent(&self, phase: &ConcurrentPhase) -> Option<LiveData> {
        let at = phase.end()?;
        let bytes = phase.after.heap_used?;
        (phase.name == concurrent::CYCLE && !self.has_young_pauses)
            .then_some(LiveData { at, bytes })
    }

    pub fn interrupt(&mut self) {
        self.end_cycle();
    }

    fn end_cycle(&mut self) -> Option<LiveData> {
        self.cycle_pauses = 0;
        self.lowest.take()
    }
}

/// Not an incremental collector's steps, of which a cycle has any number.
fn is_marking_pause(pause: &Pause) -> bool {
    let step = pause.step.as_deref();
    pause.kind == Kind::Cycle
        && matches!(step, None | Some(step::INITIAL_MARK | step::REMARK | step::CLEANUP))
}

/// Prefers old occupancy, since a poll finds eden already filling again.
fn occupancy(after: &Sizes, heap: &Sizes) -> Option<u64> {
    let limit = heap.old_max.or(heap.old_capacity);
    let fits = |&used: &u64| limit.is_none_or(|limit| (used as f64) < SPILLS_AT * limit as f64);
    after.old_used.filter(fits).or(after.heap_used).or(after.old_used)
}
