//! How soon to read a segment again: long before its fullest ring can be lapped, and no sooner.

use std::time::Duration;

use crate::source::calm::Calm;

pub const FASTEST: Duration = Duration::from_millis(1);
/// These two are powers of two, which the collector does not round.
const SLOWEST: Duration = Duration::from_millis(256);
const WHILE_CALM: Duration = Duration::from_millis(1024);
/// The first read tells no rate, so the second comes soon.
const FIRST: Duration = Duration::from_millis(16);
/// The share of a ring to let fill between reads. The rest is for bursts and for being woken late.
const TARGET_FILL: f64 = 1.0 / 8.0;
/// The interval falls at once but rises by this factor, as a burst is often followed by another.
const RELAXATION: f64 = 1.25;

pub struct Pace {
    interval: Duration,
    calm: Calm,
}

impl Pace {
    pub fn new() -> Self {
        Self { interval: FIRST, calm: Calm::new() }
    }

    /// `filled` is the share of a ring that was written in the time `elapsed`.
    pub fn next(&mut self, filled: f64, elapsed: Duration) -> Duration {
        let to_target = Duration::try_from_secs_f64(elapsed.as_secs_f64() * TARGET_FILL / filled);
        let to_target = to_target.unwrap_or(WHILE_CALM);
        self.calm.pass(elapsed);
        if to_target < WHILE_CALM {
            self.calm.disturb();
        }
        let slowest = if self.calm.holds() { WHILE_CALM } else { SLOWEST };
        self.interval = to_target.min(self.interval.mul_f64(RELAXATION)).clamp(FASTEST, slowest);
        self.interval
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The share of a default ring found filled at each read, over ten seconds of bare pauses.
    fn fills(pace: &mut Pace, pauses_per_second: f64) -> Vec<f64> {
        let (mut now, mut fills) = (Duration::ZERO, Vec::new());
        while now.as_secs() < 10 {
            let interval = pace.interval;
            let filled = pauses_per_second * interval.as_secs_f64() / 2048.0;
            pace.next(filled, interval);
            now += interval;
            fills.push(filled);
        }
        fills
    }

    #[test]
    fn one_read_adapts_to_a_flood_and_quiet_brings_back_four_reads_a_second() {
        let mut pace = Pace::new();
        fills(&mut pace, 1.0);
        assert_eq!(fills(&mut pace, 1.0).len(), 40);

        let flood = fills(&mut pace, 10_000.0);
        assert!(flood[0] > 1.0 && flood[1..].iter().all(|&filled| filled < 0.13), "{flood:?}");
        assert!(flood.len() < 400);

        assert!(fills(&mut pace, 0.0).len() < 50);
    }

    #[test]
    fn a_calm_publisher_is_read_once_a_second_until_it_has_a_burst() {
        let mut pace = Pace::new();
        let mut reads_at_the_end = |spells, pauses_per_second| {
            (0..spells).fold(0, |_, _| fills(&mut pace, pauses_per_second).len())
        };
        assert_eq!(reads_at_the_end(60, 100.0), 10);
        reads_at_the_end(1, 500.0);
        assert_eq!(reads_at_the_end(50, 1.0), 40);
        assert_eq!(reads_at_the_end(10, 1.0), 10);
    }
}
