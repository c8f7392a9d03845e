//! How a pause's length goes with the size of each generation.

use crate::stats::LinearFit;

/// A size that has strayed by less than this share would give a slope made of noise.
const VARIATION_MIN: f64 = 1e-3;

#[derive(Clone, Copy, Debug, Default)]
pub struct Slopes {
    /// Against the young generation's capacity.
    pub young: SizeFit,
    /// Against the old generation's free space after an old collection.
    pub old: SizeFit,
}

/// Pauses against a size, over every sample so far.
#[derive(Clone, Copy, Debug, Default)]
pub struct SizeFit(LinearFit);

impl SizeFit {
    /// In seconds per byte. `None` until the size has varied.
    pub fn slope(&self) -> Option<f64> {
        self.0.slope().filter(|_| self.0.x_varies_by(VARIATION_MIN))
    }
}

impl Slopes {
    pub fn young(&self) -> Option<f64> {
        self.young.slope()
    }

    pub fn old(&self) -> Option<f64> {
        self.old.slope()
    }

    pub(super) fn add(&mut self, seconds: f64, young_capacity: Option<u64>, old_free: Option<u64>) {
        for (fit, bytes) in [(&mut self.young, young_capacity), (&mut self.old, old_free)] {
            if let Some(bytes) = bytes {
                fit.0.add(bytes as f64, seconds);
            }
        }
    }
}
