//! The `[policy]` section of the configuration. Weights and paddings default to HotSpot's.

use std::sync::Arc;
use std::time::Duration;

use anyhow::ensure;
use serde::{Deserialize, Serialize};

const DEFAULT_BUCKETS: [f64; 26] = [
    0.0001, 0.00025, 0.0005, 0.001, 0.0015, 0.002, 0.003, 0.005, 0.007, 0.01, 0.015, 0.02, 0.03,
    0.05, 0.07, 0.1, 0.15, 0.2, 0.3, 0.5, 0.7, 1.0, 2.0, 5.0, 10.0, 30.0,
];
const BUCKETS_MAX: usize = 64;
const PADDING_MAX: f64 = 100.0;

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    /// Percent that a new sample weighs in averages of times and costs.
    pub time_weight: u32,
    /// Percent that a new sample weighs in averages of survived and live bytes.
    pub size_weight: u32,
    /// The same for promoted bytes. Unset, it is the collector's own, or else `size_weight`.
    pub promotion_weight: Option<u32>,
    /// Deviations that are added to each padded average.
    pub pause_padding: f64,
    pub promotion_padding: f64,
    pub survivor_padding: f64,
    /// Upper bounds of the pause histogram, in seconds.
    pub pause_buckets: Arc<[f64]>,
    /// How far back percentiles look.
    #[serde(with = "humantime_serde")]
    pub window: Duration,
    /// For runtimes that state no goal of their own.
    #[serde(with = "humantime_serde")]
    pub pause_goal: Option<Duration>,
    /// Whether finer phases and work items are kept. It follows the `phase_detail` metric group.
    #[serde(skip)]
    pub phase_detail: bool,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            time_weight: 25,
            size_weight: 10,
            promotion_weight: None,
            pause_padding: 1.0,
            promotion_padding: 3.0,
            survivor_padding: 3.0,
            pause_buckets: DEFAULT_BUCKETS.into(),
            window: Duration::from_secs(300),
            pause_goal: None,
            phase_detail: true,
        }
    }
}

impl Settings {
    /// An error names the key and what was expected.
    pub fn check(&self) -> anyhow::Result<()> {
        for (key, weight) in [
            ("time_weight", self.time_weight),
            ("size_weight", self.size_weight),
            ("promotion_weight", self.promotion_weight.unwrap_or(1)),
        ] {
            let valid = (1..=100).contains(&weight);
            ensure!(valid, "policy.{key} is {weight}; expected a percentage from 1 to 100");
        }
        for (key, padding) in [
            ("pause_padding", self.pause_padding),
            ("promotion_padding", self.promotion_padding),
            ("survivor_padding", self.survivor_padding),
        ] {
            let valid = (0.0..=PADDING_MAX).contains(&padding);
            ensure!(valid, "policy.{key} is {padding}; expected a number from 0 to {PADDING_MAX}");
        }
        let buckets = &self.pause_buckets;
        ensure!(
            (1..=BUCKETS_MAX).contains(&buckets.len())
                && buckets.iter().all(|bound| bound.is_finite() && *bound > 0.0)
                && buckets.is_sorted_by(|lower, upper| lower < upper),
            "policy.pause_buckets: expected 1 to {BUCKETS_MAX} finite numbers of seconds, above 0 \
             and each larger than the last, such as [0.001, 0.01, 0.1]"
        );
        ensure!(
            self.window >= Duration::from_secs(1),
            "policy.window is {}; expected 1s or more",
            humantime::format_duration(self.window)
        );
        ensure!(
            self.pause_goal != Some(Duration::ZERO),
            "policy.pause_goal is 0; expected a duration such as \"200ms\", or no such key"
        );
        Ok(())
    }
}
