//! The decaying sequence from which G1 makes its predictions.

/// Fewer samples than this get a margin that does not rely on their variance.
const SAMPLES_FOR_VARIANCE: u32 = 5;
/// Standard deviations that a prediction adds.
const SIGMA: f64 = 0.5;

/// A decaying average and variance, by the formula of JDK 17 and later.
#[derive(Clone, Copy, Debug)]
pub struct Sequence {
    /// The weight of a new sample, from 0 to 1.
    alpha: f64,
    average: f64,
    variance: f64,
    samples: u32,
}

impl Sequence {
    pub const fn new(alpha: f64) -> Self {
        Self { alpha, average: 0.0, variance: 0.0, samples: 0 }
    }

    pub fn add(&mut self, sample: f64) {
        if self.samples == 0 {
            self.average = sample;
        }
        let error = sample - self.average;
        self.average += self.alpha * error;
        self.variance = (1.0 - self.alpha) * (self.variance + self.alpha * error * error);
        self.samples = self.samples.saturating_add(1);
    }

    pub fn samples(&self) -> u32 {
        self.samples
    }

    pub fn average(&self) -> Option<f64> {
        (self.samples > 0).then_some(self.average)
    }

    /// The average with a margin, which is wide at first: one sample predicts twice its value.
    pub fn prediction(&self) -> Option<f64> {
        let missing = f64::from(SAMPLES_FOR_VARIANCE.saturating_sub(self.samples));
        let deviation = self.variance.sqrt().max(self.average * missing / 2.0);
        Some(self.average()? + SIGMA * deviation)
    }
}
