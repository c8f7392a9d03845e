//! A histogram in both forms that Prometheus takes: with fixed bounds, and exponential.

use std::sync::Arc;

use super::Exponential;

#[derive(Clone, Debug)]
pub struct Buckets {
    /// Inclusive upper bounds, rising.
    bounds: Arc<[f64]>,
    counts: Box<[u64]>,
    exponential: Exponential,
    count: u64,
    sum: f64,
}

impl Buckets {
    pub fn new(bounds: Arc<[f64]>) -> Self {
        let counts = vec![0; bounds.len()].into();
        Self { bounds, counts, exponential: Exponential::default(), count: 0, sum: 0.0 }
    }

    pub fn add(&mut self, value: f64, times: u64) {
        // Stopping the total at its limit keeps every bucket, and their sum, below it too.
        let times = times.min(u64::MAX - self.count);
        let index = self.bounds.partition_point(|&bound| bound < value);
        if let Some(count) = self.counts.get_mut(index) {
            *count += times;
        }
        self.exponential.add(value, times);
        self.count += times;
        self.sum += value * times as f64;
    }

    pub fn bounds(&self) -> &[f64] {
        &self.bounds
    }

    pub fn count(&self) -> u64 {
        self.count
    }

    pub fn sum(&self) -> f64 {
        self.sum
    }

    pub fn exponential(&self) -> &Exponential {
        &self.exponential
    }

    /// Each bound, with the number of values at or below it.
    pub fn cumulative(&self) -> impl Iterator<Item = (f64, u64)> {
        self.bounds.iter().zip(&self.counts).scan(0, |so_far, (&bound, count)| {
            *so_far += count;
            Some((bound, *so_far))
        })
    }
}
