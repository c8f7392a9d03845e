//! A bound on the next sample that learns how wide it has to be.
//!
//! Pauses have long tails, so no fixed number of deviations holds equally often for every runtime.
//! Each miss widens the padding and each hit narrows it a little, in the proportion that makes
//! misses settle at their intended share, whatever the distribution.

use super::PaddedAverage;

/// Under 5%, which leaves room for the misses it takes to learn.
const MISS_SHARE: f64 = 0.03;
/// How far a miss widens the padding.
const STEP: f64 = 0.5;
const FIRST_PADDING: f64 = 6.0;
const PADDING_RANGE: (f64, f64) = (2.0, 100.0);
/// A run of near-equal samples says less about the next than their deviation suggests.
const DEVIATION_MIN_SHARE: f64 = 0.05;
const SAMPLES_MIN: u32 = 5;

#[derive(Clone, Copy, Debug)]
pub struct Ceiling {
    samples: PaddedAverage,
    padding: f64,
}

impl Ceiling {
    pub fn new(weight: u32) -> Self {
        Self { samples: PaddedAverage::new(weight, 0.0), padding: FIRST_PADDING }
    }

    pub fn add(&mut self, sample: f64) {
        if let Some((_, bound)) = self.get() {
            let error = f64::from(sample > bound) - MISS_SHARE;
            self.padding =
                (self.padding * (STEP * error).exp()).clamp(PADDING_RANGE.0, PADDING_RANGE.1);
        }
        self.samples.add(sample);
    }

    /// The average and the bound, once there are a few samples.
    pub fn get(&self) -> Option<(f64, f64)> {
        let average = self.samples.average().filter(|_| self.samples.samples() >= SAMPLES_MIN)?;
        let deviation = self.samples.deviation()?.max(DEVIATION_MIN_SHARE * average);
        Some((average, average + self.padding * deviation))
    }
}
