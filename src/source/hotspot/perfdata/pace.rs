//! How soon to poll a JVM again: often enough to see each pause singly, and no more.

use std::time::Duration;

use crate::source::calm::Calm;

/// Beyond 250 polls a second, waking costs more than single pauses are worth.
pub const FASTEST: Duration = Duration::from_millis(4);
/// A JVM that wakes into 20 pauses a second still has them seen singly, or nearly.
const SLOWEST: Duration = Duration::from_millis(128);
/// A calm JVM has lately had no two pauses as close together as this.
const WHILE_CALM: Duration = Duration::from_millis(512);
/// Promotion needs a quiet sample on either side of each pause.
const POLLS_PER_GAP: u32 = 3;

/// Works on the JVM's clock.
pub struct Pace {
    /// The time between pauses. It falls at once, and rises slowly.
    gap: Duration,
    last_pause: Duration,
    last_poll: Option<Duration>,
    pub calm: Calm,
}

impl Pace {
    pub fn new() -> Self {
        let gap = SLOWEST * POLLS_PER_GAP;
        Self { gap, last_pause: Duration::ZERO, last_poll: None, calm: Calm::new() }
    }

    /// `pauses` have ended since the last call, the latest of them at `latest`.
    pub fn next(&mut self, now: Duration, pauses: u64, latest: Duration) -> Duration {
        let last_poll = self.last_poll.replace(now);
        self.calm.pass(now.saturating_sub(last_poll.unwrap_or(now)));
        if pauses > 0 {
            // After a quiet spell, several pauses must all have come since the last poll.
            let since = self.last_pause.max(last_poll.filter(|_| pauses > 1).unwrap_or_default());
            let gap = latest.saturating_sub(since) / pauses.try_into().unwrap_or(u32::MAX);
            if gap < WHILE_CALM {
                self.calm.disturb();
            }
            self.gap = gap.min(self.gap * 3 / 2).clamp(FASTEST, WHILE_CALM * POLLS_PER_GAP);
            self.last_pause = latest;
        }
        let quiet_for = now.saturating_sub(self.last_pause);
        let slowest = if self.calm.holds() { WHILE_CALM } else { SLOWEST };
        (self.gap.max(quiet_for) / POLLS_PER_GAP).clamp(FASTEST, slowest)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Polls a JVM that pauses every `gap_ms` from 10 s to 20 s.
    fn polls(gap_ms: usize) -> Vec<(Duration, u64)> {
        polls_of(&Vec::from_iter((10_000..20_000).step_by(gap_ms)))
    }

    /// Takes when each pause ends, in milliseconds. Returns each poll's time and finds.
    fn polls_of(pauses: &[u64]) -> Vec<(Duration, u64)> {
        let (mut pace, mut now, mut seen, mut polls) = (Pace::new(), Duration::ZERO, 0, Vec::new());
        while now.as_secs() < 1000 {
            let ended = pauses.partition_point(|&pause| pause <= now.as_millis() as u64);
            let latest = Duration::from_millis(pauses[..ended].last().copied().unwrap_or(0));
            let found = (ended - std::mem::replace(&mut seen, ended)) as u64;
            polls.push((now, found));
            now += pace.next(now, found, latest);
        }
        polls
    }

    #[test]
    fn after_the_first_pauses_each_is_seen_alone() {
        for gap_ms in [10, 50, 300, 2000] {
            let crowded = polls(gap_ms).into_iter().filter(|&(_, found)| found > 1).count();
            assert!(crowded <= 2, "{crowded} polls found several pauses {gap_ms} ms apart");
        }
    }

    #[test]
    fn it_slows_down_again_when_the_pauses_stop() {
        let idle = polls(10).into_iter().filter(|(at, _)| at.as_secs() == 21).count();
        assert!(idle <= 8, "{idle} polls in an idle second");
    }

    #[test]
    fn a_calm_jvm_is_polled_twice_a_second_and_only_the_first_of_its_bursts_is_lumped() {
        let burst = |start: u64| (start..start + 1000).step_by(100);
        let pauses = Vec::from_iter([700_000, 760_000, 900_000].into_iter().flat_map(burst));
        let polls = polls_of(&pauses);
        assert_eq!(polls.iter().filter(|(at, _)| (100..164).contains(&at.as_secs())).count(), 125);
        // Two pauses in one poll are both known exactly.
        assert!(polls.iter().all(|(at, found)| *found <= 2 || at.as_secs() == 700));
    }
}
