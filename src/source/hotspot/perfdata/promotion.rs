//! What the latest young pause promoted, or that perfdata cannot tell.

use super::sample::{Cause, Sample};
use crate::event::Promoted;
use crate::source::hotspot::Gc;

/// G1 spreads a cycle's old regions over at most this many pauses (`G1MixedGCCountTarget`).
const MOST_MIXED_PAUSES: u8 = 8;

pub struct PromotionReader {
    gc: Gc,
    /// Parallel's figures for the young pause before.
    last_scavenged: Option<(u64, u64)>,
    mixed: MixedGuard,
}

impl PromotionReader {
    /// `sees_cycles` is false for G1 on JDK 8, which counts no remark or cleanup.
    pub fn new(gc: Gc, sees_cycles: bool) -> Self {
        Self { gc, last_scavenged: None, mixed: MixedGuard { sees_cycles, ..Default::default() } }
    }

    pub fn note_cycle_pause(&mut self) {
        self.mixed.suspect(1);
    }

    /// `before` is the last quiet sample, if only this pause has run since; `now` follows it.
    pub fn read(&mut self, before: Option<&Sample>, now: &Sample, full_followed: bool) -> Promoted {
        let previous = std::mem::replace(&mut self.last_scavenged, now.scavenged);
        if let Some((promoted, _)) = now.scavenged {
            let requested = matches!(now.cause.or(now.last_cause), Some(Cause::Requested(_)));
            // A promotion failure leaves the old figures standing, and a full collection follows.
            let failed = full_followed && !requested && previous == now.scavenged;
            let overwritten = now.timers[0].is_running();
            return if failed || overwritten {
                Promoted::Ambiguous
            } else {
                Promoted::Bytes(promoted)
            };
        }
        let occupancy = before.and_then(|before| before.sizes.old_used.zip(now.sizes.old_used));
        let growth = occupancy.map(|(before, after)| after.checked_sub(before));
        let growth = if self.gc == Gc::G1 { self.mixed.screen(growth) } else { growth.flatten() };
        growth.map_or(Promoted::Ambiguous, Promoted::Bytes)
    }
}

/// Keeps G1's mixed pauses out of the samples.
///
/// A mixed pause frees old regions while it promotes, so its growth is too low, and no counter
/// marks it. But they come in one run, from the second young pause after a cleanup. That run is
/// taken to last until growth is back at its usual level.
#[derive(Default)]
struct MixedGuard {
    sees_cycles: bool,
    /// Young-only pauses that are still to come before the run.
    grace: u8,
    /// The most pauses that the run can still have.
    suspect: u8,
    usual_growth: Option<u64>,
}

impl MixedGuard {
    fn suspect(&mut self, grace: u8) {
        (self.grace, self.suspect) = (grace, MOST_MIXED_PAUSES);
    }

    /// `growth` is `None` when it was not seen, and `Some(None)` when it was negative.
    fn screen(&mut self, growth: Option<Option<u64>>) -> Option<u64> {
        if self.grace > 0 {
            self.grace -= 1;
        } else if self.suspect > 0 {
            // The pause that ends the run is left out too, or only high samples would follow one.
            let recovered = growth.flatten().zip(self.usual_growth).is_some_and(|(a, b)| a >= b);
            self.suspect = if recovered { 0 } else { self.suspect - 1 };
            return None;
        } else if growth == Some(None) && !self.sees_cycles {
            // The run begins with the emptiest regions, so it shows as a fall.
            self.suspect(0);
        }
        let growth = growth.flatten()?;
        self.usual_growth =
            Some(self.usual_growth.map_or(growth, |usual| usual - usual / 4 + growth / 4));
        Some(growth)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn screen(guard: &mut MixedGuard, growths: &[i64]) -> Vec<Option<u64>> {
        growths.iter().map(|&growth| guard.screen(Some(growth.try_into().ok()))).collect()
    }

    #[test]
    fn the_pauses_after_a_cleanup_are_skipped_until_growth_recovers() {
        let mut guard = MixedGuard { sees_cycles: true, ..Default::default() };
        assert_eq!(screen(&mut guard, &[100, 100]), [Some(100), Some(100)]);
        guard.suspect(1);
        let screened = screen(&mut guard, &[100, -900, 30, 101, 98]);
        assert_eq!(screened, [Some(100), None, None, None, Some(98)]);
    }

    #[test]
    fn a_lasting_fall_in_promotion_is_believed_after_the_longest_run() {
        let mut guard = MixedGuard { usual_growth: Some(100), ..Default::default() };
        guard.suspect(0);
        let screened = screen(&mut guard, &[10; 9]);
        assert_eq!(screened.iter().position(Option::is_some), Some(8));
    }

    #[test]
    fn a_fall_starts_a_run_only_where_cleanups_cannot_be_seen() {
        for (sees_cycles, after_the_fall) in [(true, Some(30)), (false, None)] {
            let mut guard = MixedGuard { sees_cycles, ..Default::default() };
            assert_eq!(screen(&mut guard, &[100, -900, 30]), [Some(100), None, after_the_fall]);
        }
    }
}
