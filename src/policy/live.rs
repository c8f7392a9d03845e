//! Measures live data: what is left once the old generation has been collected.
//!
//! A full pause tells it at once. A concurrent cycle frees its garbage later, in a sweep or in
//! mixed pauses that perfdata cannot tell from young ones. But G1 and CMS both stop twice a cycle,
//! so the stretch from one cycle pause to the next but one holds a whole cycle wherever it begins,
//! and the lowest old occupancy in it is the measure.

use std::time::Duration;

use crate::event::step::{self, concurrent};
use crate::event::{ConcurrentPhase, Kind, Pause, Sizes};

const PAUSES_PER_CYCLE: u8 = 2;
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
    /// ZGC and Shenandoah have none. Their pauses all come before the garbage is freed.
    has_young_pauses: bool,
}

impl LiveMeter {
    pub fn add_pause(&mut self, pause: &Pause, end: Duration, heap: &Sizes) -> Option<LiveData> {
        if pause.kind == Kind::Full {
            self.interrupt();
            return Some(LiveData { at: end, bytes: left_by_full_collection(&pause.after, heap)? });
        }
        self.has_young_pauses |= pause.kind == Kind::Young;

        let mut measured = None;
        if self.has_young_pauses && is_marking_pause(pause) {
            if self.cycle_pauses == PAUSES_PER_CYCLE {
                measured = self.lowest;
                self.interrupt();
            }
            self.cycle_pauses += 1;
        }
        let occupancy = [pause.before.old_used, pause.after.old_used].into_iter().flatten().min();
        if let Some(bytes) = occupancy.filter(|_| self.cycle_pauses > 0)
            && self.lowest.is_none_or(|lowest| bytes <= lowest.bytes)
        {
            self.lowest = Some(LiveData { at: end, bytes });
        }
        measured
    }

    pub fn add_concurrent(&self, phase: &ConcurrentPhase) -> Option<LiveData> {
        let at = phase.start?.checked_add(phase.duration)?;
        let bytes = phase.after.heap_used?;
        (phase.name == concurrent::CYCLE && !self.has_young_pauses)
            .then_some(LiveData { at, bytes })
    }

    pub fn interrupt(&mut self) {
        (self.cycle_pauses, self.lowest) = (0, None);
    }
}

/// Not an incremental collector's steps, of which a cycle has any number.
fn is_marking_pause(pause: &Pause) -> bool {
    let step = pause.step.as_deref();
    pause.kind == Kind::Cycle
        && matches!(step, None | Some(step::INITIAL_MARK | step::REMARK | step::CLEANUP))
}

/// Prefers old occupancy, since a poll finds eden already filling again.
fn left_by_full_collection(after: &Sizes, heap: &Sizes) -> Option<u64> {
    let limit = heap.old_max.or(heap.old_capacity);
    let fits = |&used: &u64| limit.is_none_or(|limit| (used as f64) < SPILLS_AT * limit as f64);
    after.old_used.filter(fits).or(after.heap_used).or(after.old_used)
}
