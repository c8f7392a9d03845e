//! How a pause's length goes with the size of each generation.

use crate::stats::LinearFit;

/// A size that has strayed by less than this share would give a slope made of noise.
const VARIATION_MIN: f64 = 1e-3;

/// In seconds per byte, over every sample so far. `None` until the size has varied.
#[derive(Clone, Copy, Debug, Default)]
pub struct Slopes {
    young: LinearFit,
    old: LinearFit,
}

impl Slopes {
    /// Against the young generation's capacity.
    pub fn young(&self) -> Option<f64> {
        slope(&self.young)
    }

    /// Against the old generation's free space after an old collection.
    pub fn old(&self) -> Option<f64> {
        slope(&self.old)
    }

    pub(super) fn add(&mut self, seconds: f64, young_capacity: Option<u64>, old_free: Option<u64>) {
        for (fit, bytes) in [(&mut self.young, young_capacity), (&mut self.old, old_free)] {
            if let Some(bytes) = bytes {
                fit.add(bytes as f64, seconds);
            }
        }
    }
}

fn slope(fit: &LinearFit) -> Option<f64> {
    fit.slope().filter(|_| fit.x_varies_by(VARIATION_MIN))
}
