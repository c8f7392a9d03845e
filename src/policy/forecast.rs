//! When the old generation will run out. `docs/forecasts.md` has the
//! reasoning and the scores.

use std::time::Duration;

use crate::event::{Kind, Pause};
use crate::stats::{Average, PaddedAverage};

/// Percent weights of a new sample: the expected rate looks far back, the cautious one reacts.
const STEADY_WEIGHT: u32 = 5;
const RECENT_WEIGHT: u32 = 25;
const RATE_PADDING: f64 = 3.0;
const RATE_SAMPLES_MIN: u32 = 5;
/// With no young collection for this many usual intervals, the rate no longer describes the load.
const STALE_AFTER_INTERVALS: f64 = 20.0;
/// An interval that adds less than this share of the average has had no growth to speak of.
const NEGLIGIBLE: f64 = 0.1;
/// The averages remember a load at start-up for long. So growth counts as going on only if it came
/// in this many of the last 16 intervals, and in one of the last 6.
const GROWING_INTERVALS_MIN: u32 = 4;
const LATEST_INTERVALS: u16 = 0b11_1111;

/// Both in seconds.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Estimate {
    pub expected: f64,
    /// Meant to hold 95 times in 100: a longer pause, or an earlier end.
    pub cautious: f64,
}

/// How fast the old generation fills between its collections.
#[derive(Clone, Debug)]
pub(super) struct OldGrowth {
    bytes: Average,
    seconds: Average,
    recent_rate: PaddedAverage,
    /// The end of the latest pause that told old occupancy, and that occupancy.
    latest: Option<(Duration, u64)>,
    /// Growth is sampled from one young collection to the next.
    sampled_at: Option<Duration>,
    unsampled: f64,
    /// A bit for each interval that had growth, the latest lowest.
    growing: u16,
}

impl Default for OldGrowth {
    fn default() -> Self {
        Self {
            bytes: Average::new(STEADY_WEIGHT),
            seconds: Average::new(STEADY_WEIGHT),
            recent_rate: PaddedAverage::new(RECENT_WEIGHT, RATE_PADDING),
            latest: None,
            sampled_at: None,
            unsampled: 0.0,
            growing: 0,
        }
    }
}

impl OldGrowth {
    pub fn add(&mut self, pause: &Pause, end: Duration) {
        let Some(used) = pause.after.old_used else {
            // Growth will show at the next pause, unless this one hid it by freeing as much.
            if pause.kind == Kind::Full {
                self.interrupt();
            }
            return;
        };
        match self.latest.replace((end, used)) {
            Some((_, before)) if before <= used && pause.kind != Kind::Full => {
                self.unsampled += (used - before) as f64;
            }
            _ => {
                (self.sampled_at, self.unsampled) = (Some(end), 0.0);
                return;
            }
        }
        if pause.kind == Kind::Young {
            let bytes = std::mem::take(&mut self.unsampled);
            let since = self.sampled_at.replace(end).filter(|&since| since < end);
            let Some(seconds) = since.map(|since| (end - since).as_secs_f64()) else { return };
            self.bytes.add(bytes);
            self.growing =
                self.growing << 1 | u16::from(bytes > NEGLIGIBLE * self.bytes.get().unwrap_or(0.0));
            self.seconds.add(seconds);
            self.recent_rate.add(bytes / seconds);
        }
    }

    pub fn interrupt(&mut self) {
        self.latest = None;
    }

    /// `room` is the old headroom less the padded promotion.
    pub fn time_to_fill(&self, room: f64, now: Duration) -> Option<Estimate> {
        let interval = self.seconds.get().filter(|_| self.seconds.samples() >= RATE_SAMPLES_MIN)?;
        let elapsed = now.saturating_sub(self.sampled_at?).as_secs_f64();
        let bytes = self.bytes.get().filter(|&bytes| bytes >= 1.0)?;
        let is_growing = self.growing & LATEST_INTERVALS != 0
            && self.growing.count_ones() >= GROWING_INTERVALS_MIN;
        if !is_growing || elapsed > STALE_AFTER_INTERVALS * interval {
            return None;
        }
        let rate = bytes / interval;
        let left = |rate: f64| (room / rate - elapsed).max(0.0);
        Some(Estimate {
            expected: left(rate),
            cautious: left(rate.max(self.recent_rate.padded()?)),
        })
    }
}
