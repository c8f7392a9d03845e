//! Runtimes that publish to the shared-memory area.

use std::path::PathBuf;

use super::{Finder, Intake};
use crate::metric::Metric;
use crate::problem::{Problem, Reason};

/// The metrics of this source's readings.
pub static METRICS: &[&Metric] = &[];
pub static REASONS: &[&Reason] = &[];

pub struct AreaFinder;

impl AreaFinder {
    pub fn new(_dir: PathBuf) -> Self {
        Self
    }

    /// Neither creates nor sweeps the area, so that it can run beside a daemon.
    pub fn read_only(_dir: PathBuf) -> Self {
        Self
    }
}

impl Finder for AreaFinder {
    fn scan(&mut self, _intake: &mut dyn Intake) -> Vec<Problem> {
        Vec::new()
    }
}
