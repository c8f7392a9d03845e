//! How long G1's marking takes, and how full the heap may be when it starts.
//!
//! Marking time runs from the end of a concurrent-start pause to the start of the first mixed one,
//! less the pauses in between: it is the time that the program has to fill the old generation.

use std::time::Duration;

use super::Origin;
use crate::event::{Kind, Pause, Promoted, Sizes, step};
use crate::stats::Sequence;

// G1's own constants and defaults.
const ALPHA: f64 = 0.05;
const SAMPLES_FOR_THRESHOLD: u32 = 3;
const RESERVE: f64 = 0.10;
const WASTE: f64 = 0.05;
const SHORTEST: Duration = Duration::from_micros(1);

#[derive(Clone, Debug)]
pub struct Marking {
    /// In seconds.
    pub latest: Option<f64>,
    pub seconds: Sequence,
    /// Bytes added to the old generation, per second that the program ran.
    pub old_allocation_rate: Sequence,
    /// By [`Reset`]. `None` for a collector that has no such marking.
    resets: Option<[u64; Reset::ALL.len()]>,
    timing: Option<Timing>,
    previous_young: Option<PreviousYoung>,
    young_bytes: Option<u64>,
}

/// Why marking that was being timed gave no result.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reset {
    FullCollection,
    /// It found nothing worth a mixed collection.
    NoMixed,
    /// The program asked for a new cycle before the mixed collections began.
    Explicit,
    Undone,
    LostEvents,
    OutOfOrder,
}

impl Reset {
    const ALL: [(Self, &str); 6] = [
        (Self::FullCollection, "full_collection"),
        (Self::NoMixed, "no_mixed"),
        (Self::Explicit, "explicit"),
        (Self::Undone, "undone"),
        (Self::LostEvents, "lost_events"),
        (Self::OutOfOrder, "out_of_order"),
    ];
}

#[derive(Clone, Copy, Debug)]
struct Timing {
    since: Duration,
    paused: Duration,
    latest_start: Duration,
    /// Remark has been seen, so another concurrent start would be in order.
    is_marked: bool,
}

#[derive(Clone, Copy, Debug)]
struct PreviousYoung {
    end: Duration,
    old_used: Option<u64>,
}

impl Default for Marking {
    fn default() -> Self {
        Self {
            latest: None,
            seconds: Sequence::new(ALPHA),
            old_allocation_rate: Sequence::new(ALPHA),
            resets: None,
            timing: None,
            previous_young: None,
            young_bytes: None,
        }
    }
}

impl Marking {
    /// Each reason's label and count.
    pub fn resets(&self) -> impl Iterator<Item = (&'static str, u64)> {
        let counts = self.resets.into_iter();
        counts.flat_map(|counts| Reset::ALL.map(|(reset, label)| (label, counts[reset as usize])))
    }

    /// The old occupancy, in bytes, at which marking must start so as to finish in time.
    pub fn threshold(&self, heap: &Sizes) -> Option<f64> {
        if self.seconds.samples().min(self.old_allocation_rate.samples()) < SAMPLES_FOR_THRESHOLD {
            return None;
        }
        let during = self.seconds.prediction()? * self.old_allocation_rate.prediction()?;
        let young = heap.young_capacity.or(self.young_bytes)?;
        Some(threshold(heap.heap_capacity?, heap.heap_max?, during, young))
    }

    pub(super) fn expect(&mut self) {
        self.resets.get_or_insert_default();
    }

    pub(super) fn add(&mut self, pause: &Pause, origin: Origin) {
        self.sample_allocation(pause);
        let (Some(start), Some(end)) = (pause.start, pause.end()) else {
            return self.reset(Reset::LostEvents, origin);
        };
        if self.timing.is_some_and(|timing| start < timing.latest_start) {
            self.reset(Reset::OutOfOrder, origin);
        }
        match (pause.kind, pause.step.as_deref()) {
            (Kind::Full, _) => self.reset(Reset::FullCollection, origin),
            (_, Some(step::CONCURRENT_START)) => self.start(pause, start, end, origin),
            (_, Some(step::MIXED)) => self.finish(start, origin),
            (_, step) => {
                let Some(timing) = &mut self.timing else { return };
                timing.paused = timing.paused.saturating_add(pause.duration);
                timing.latest_start = start;
                timing.is_marked |= matches!(step, Some(step::REMARK | step::CLEANUP));
            }
        }
    }

    pub(super) fn interrupt(&mut self, origin: Origin) {
        self.previous_young = None;
        self.reset(Reset::LostEvents, origin);
    }

    pub(super) fn reset(&mut self, reason: Reset, origin: Origin) {
        if self.timing.take().is_some() {
            self.resets.get_or_insert_default()[reason as usize] += origin.count();
        }
    }

    fn start(&mut self, pause: &Pause, start: Duration, end: Duration, origin: Origin) {
        self.expect();
        let reason = match self.timing.is_some_and(|timing| timing.is_marked) {
            false => Reset::OutOfOrder,
            true if pause.explicit => Reset::Explicit,
            true => Reset::NoMixed,
        };
        self.reset(reason, origin);
        // An idle runtime may not reach a mixed collection for hours, which says nothing of marking.
        if pause.cause.as_deref() != Some(step::cause::PERIODIC) {
            let paused = Duration::ZERO;
            self.timing =
                Some(Timing { since: end, paused, latest_start: start, is_marked: false });
        }
    }

    fn finish(&mut self, start: Duration, origin: Origin) {
        let Some(timing) = self.timing else { return };
        let Some(marking) = start.checked_sub(timing.since.saturating_add(timing.paused)) else {
            return self.reset(Reset::OutOfOrder, origin);
        };
        self.timing = None;
        if marking > SHORTEST {
            self.latest = Some(marking.as_secs_f64());
            self.seconds.add(marking.as_secs_f64());
        }
    }

    fn sample_allocation(&mut self, pause: &Pause) {
        if pause.kind == Kind::Cycle {
            return;
        }
        let this = pause.end().map(|end| PreviousYoung { end, old_used: pause.after.old_used });
        let previous = std::mem::replace(&mut self.previous_young, this);
        if pause.kind != Kind::Young || pause.step.as_deref() == Some(step::MIXED) {
            return;
        }
        self.young_bytes = pause.before.young_used.or(self.young_bytes);

        let Some((previous, start)) = previous.zip(pause.start) else { return };
        let growth = |from: Option<u64>, to: Option<u64>| Some(to?.saturating_sub(from?) as f64);
        let promoted = match pause.promoted {
            Promoted::Bytes(bytes) => Some(bytes as f64),
            _ => growth(pause.before.old_used, pause.after.old_used),
        };
        let direct = growth(previous.old_used, pause.before.old_used).unwrap_or(0.0);
        let running = start.saturating_sub(previous.end);
        if let Some(promoted) = promoted.filter(|_| running > SHORTEST) {
            self.old_allocation_rate.add((promoted + direct) / running.as_secs_f64());
        }
    }
}

/// G1's adaptive initiating occupancy, from the bytes that it expects to go old while it marks.
pub(super) fn threshold(capacity: u64, max: u64, during_marking: f64, young: u64) -> f64 {
    let target = f64::min(max as f64 * (1.0 - RESERVE - WASTE), capacity as f64 * (1.0 - WASTE));
    (target.trunc() - during_marking.trunc() - young as f64).max(0.0)
}
