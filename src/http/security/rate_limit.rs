//! A token bucket, kept as the time at which it will be full again.

use std::time::{Duration, Instant};

use anyhow::ensure;
use parking_lot::Mutex;

use super::file::RateConfig;

pub struct RateLimit {
    interval: Duration,
    burst: u32,
    full_at: Mutex<Instant>,
}

impl RateLimit {
    /// `None` for an interval of zero, which switches the limit off.
    pub fn new(&RateConfig { interval, burst }: &RateConfig) -> anyhow::Result<Option<Self>> {
        if interval.is_zero() {
            return Ok(None);
        }
        ensure!(interval <= Duration::from_secs(24 * 3600), "interval must be at most 24h");
        ensure!(burst > 0, "burst must be at least 1, or every request would be refused");
        Ok(Some(Self { interval, burst, full_at: Mutex::new(Instant::now()) }))
    }

    pub fn allows(&self, now: Instant) -> bool {
        let mut full_at = self.full_at.lock();
        let later = now.max(*full_at) + self.interval;
        let allowed = later - now <= self.interval * self.burst;
        if allowed {
            *full_at = later;
        }
        allowed
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_burst_is_allowed_and_then_one_request_an_interval() {
        let config = RateConfig { interval: Duration::from_secs(10), burst: 3 };
        let limit = RateLimit::new(&config).unwrap().unwrap();
        let start = Instant::now();
        let allowed_at =
            |second| (0..9).filter(|_| limit.allows(start + Duration::from_secs(second))).count();
        assert_eq!([0, 9, 10, 30, 3600].map(allowed_at), [3, 0, 1, 2, 3]);
    }
}
