//! Keeps one runtime's series within `metrics.max_series_per_runtime`.
//!
//! Series are admitted in the page's order. Those that no rule or dashboard queries may take only
//! half of the limit, so that a flood of them cannot crowd out the rest.

use super::family::{Sample, Value};
use crate::metric::{Group, Metric};

pub(super) static DROPPED: Metric = Metric::gauge(
    Group::Runtime,
    "runtime_series_dropped",
    "Series left out of this scrape because of `metrics.max_series_per_runtime`. No series if none.",
);

#[derive(Clone)]
pub(super) struct Allowance {
    left: usize,
    left_for_unqueried: usize,
    pub dropped: usize,
}

impl Allowance {
    pub fn new(limit: usize) -> Self {
        // One is kept for `DROPPED`.
        Self { left: limit.saturating_sub(1), left_for_unqueried: limit / 2, dropped: 0 }
    }

    pub fn admits(&mut self, sample: &Sample, is_queried: bool) -> bool {
        const INFINITY_SUM_AND_COUNT: usize = 3;
        // A scraper may keep the classic buckets, whichever format it asked for.
        let series = match sample.value {
            Value::Number(_) => 1,
            Value::Histogram(buckets) => buckets.bounds().len() + INFINITY_SUM_AND_COUNT,
        };
        let unqueried = if is_queried { 0 } else { series };
        let fits = series <= self.left && unqueried <= self.left_for_unqueried;
        if fits {
            self.left -= series;
            self.left_for_unqueried -= unqueried;
        } else {
            self.dropped += series;
        }
        fits
    }
}
