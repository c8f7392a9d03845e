//! How a pause's length goes with the size of each generation.

use crate::stats::LinearFit;

/// Both fit seconds against bytes, over every sample so far.
#[derive(Clone, Copy, Debug, Default)]
pub struct Slopes {
    /// Against the young generation's capacity.
    pub young: LinearFit,
    /// Against the old generation's free space after an old collection.
    pub old: LinearFit,
}

impl Slopes {
    pub(super) fn add(&mut self, seconds: f64, young_capacity: Option<u64>, old_free: Option<u64>) {
        for (fit, bytes) in [(&mut self.young, young_capacity), (&mut self.old, old_free)] {
            if let Some(bytes) = bytes {
                fit.add(bytes as f64, seconds);
            }
        }
    }
}
