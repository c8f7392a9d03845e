//! The process's memory beyond its heap, the time until its cgroup's limit, and whether it runs.
//!
//! A heap becomes resident only as it is first used, which looks like a leak for as long as it
//! lasts. So the part of the heap that has been touched is taken off before a rise is looked for.

use std::time::Duration;

use super::Estimate;
use crate::event::{Sizes, Vitals};
use crate::stats::{Rise, Trend};

/// Loading classes and compiling take memory at a steady rate for this long. Until then a rise is
/// believed only once it has passed this share of the limit.
const WARM_UP: Duration = Duration::from_secs(300);
const BELIEVED_IN_WARM_UP: f64 = 0.8;
/// Memory beyond the heap must gain this much, and more than the whole heap could account for.
const GAIN_MIN_BYTES: f64 = (256 << 20) as f64;
/// How long the share of throttled periods remembers, in seconds.
const THROTTLING_MEMORY: f64 = 60.0;

#[derive(Clone, Debug, Default)]
pub struct Footprint {
    pub latest: Option<Vitals>,
    /// For how long the samples have shown it frozen.
    pub frozen_for: Option<Duration>,
    /// The share of the last minute or so in which its CPU quota ran out.
    pub throttled_share: Option<f64>,
    pub off_heap_growth: Option<OffHeapGrowth>,
    sampled: Duration,
    touched: Touched,
    off_heap: Level,
    charged: Level,
    /// As of the latest sample.
    until_limit: Option<Estimate>,
}

/// A steady rise of the process's own memory beyond its heap.
#[derive(Clone, Copy, Debug)]
pub struct OffHeapGrowth {
    pub bytes: f64,
    pub gained_bytes: f64,
    pub bytes_per_second: f64,
}

impl Footprint {
    /// Until the cgroup reaches its memory limit.
    pub fn time_to_limit(&self, now: Duration) -> Option<Estimate> {
        let elapsed = now.saturating_sub(self.sampled).as_secs_f64();
        let left = |seconds: f64| (seconds - elapsed).max(0.0);
        self.until_limit
            .map(|time| Estimate { expected: left(time.expected), cautious: left(time.cautious) })
    }

    /// The least that the cgroup would hold if the heap grew to its maximum.
    pub fn with_full_heap(&self, heap: &Sizes) -> Option<u64> {
        let held = self.latest?.group_memory?.unreclaimable;
        Some(held.saturating_sub(heap.heap_capacity?).saturating_add(heap.heap_max?))
    }

    pub(super) fn note_heap(&mut self, heap: &Sizes, is_collection: bool) {
        self.touched.add(heap, is_collection);
    }

    pub(super) fn add(&mut self, vitals: &Vitals, heap: &Sizes, now: Duration) {
        let elapsed = now.saturating_sub(std::mem::replace(&mut self.sampled, now));
        let before = self.latest.replace(*vitals);
        // A process that is stopped and continued all the time, to slow it, is not frozen.
        let has_run = before.is_none_or(|before| before.cpu_time != vitals.cpu_time);
        let earlier = self.frozen_for.filter(|_| !has_run).map(|time| time + elapsed);
        self.frozen_for = vitals.frozen.map(|_| earlier.unwrap_or_default());

        let throttled = vitals.out_of_quota.zip(before.and_then(|before| before.out_of_quota));
        self.throttled_share = throttled.filter(|_| !elapsed.is_zero()).map(|(total, before)| {
            let share = total.saturating_sub(before).div_duration_f64(elapsed).min(1.0);
            let kept = (-elapsed.as_secs_f64() / THROTTLING_MEMORY).exp();
            share + kept * (self.throttled_share.unwrap_or(share) - share)
        });

        self.touched.add(heap, false);
        self.off_heap_growth = self.follow_off_heap(vitals, heap, now.as_secs_f64());
        self.until_limit = self.follow_cgroup(vitals, heap, now);
    }

    fn follow_off_heap(
        &mut self,
        vitals: &Vitals,
        heap: &Sizes,
        now: f64,
    ) -> Option<OffHeapGrowth> {
        let (capacity, own) = (heap.heap_capacity?, vitals.anonymous? + vitals.swap.unwrap_or(0));
        let bytes = own.saturating_sub(self.touched.bytes(heap)) as f64;
        let gained_bytes = self.off_heap.add(now, bytes);
        if gained_bytes < GAIN_MIN_BYTES.max(capacity as f64) {
            return None;
        }
        // There may be no limit to reach, so it is asked whether the level is about to double.
        let rise = self.off_heap.rise_towards(2.0 * bytes, bytes, now)?;
        Some(OffHeapGrowth { bytes, gained_bytes, bytes_per_second: rise.slope() })
    }

    fn follow_cgroup(&mut self, vitals: &Vitals, heap: &Sizes, now: Duration) -> Option<Estimate> {
        let (limit, held) = (vitals.limits.memory_bytes?, vitals.group_memory?.unreclaimable);
        // A heap that has no maximum, or one that does not fit, can reach the limit by itself.
        let heap_fits = self.with_full_heap(heap).is_some_and(|bytes| bytes <= limit);
        let harmless = if heap_fits { self.touched.bytes(heap).min(held) } else { 0 };
        let [level, ceiling] = [held, limit].map(|bytes| bytes.saturating_sub(harmless) as f64);
        self.charged.add(now.as_secs_f64(), level);
        if now < WARM_UP && (held as f64) < BELIEVED_IN_WARM_UP * limit as f64 {
            return None;
        }
        let rise = self.charged.rise_towards(ceiling, level, now.as_secs_f64())?;
        Some(Estimate { expected: rise.time_to(ceiling), cautious: rise.earliest_time_to(ceiling) })
    }
}

/// The most that each part of the heap has held.
#[derive(Clone, Copy, Debug, Default)]
struct Touched {
    whole: u64,
    young: u64,
    old: u64,
}

impl Touched {
    fn add(&mut self, heap: &Sizes, is_collection: bool) {
        let young = if is_collection { heap.young_capacity } else { heap.young_used };
        self.whole = self.whole.max(heap.heap_used.unwrap_or(0));
        self.young = self.young.max(young.unwrap_or(0));
        self.old = self.old.max(heap.old_used.unwrap_or(0));
    }

    /// What the runtime has given back is no longer resident.
    fn bytes(&self, heap: &Sizes) -> u64 {
        self.whole.max(self.young.saturating_add(self.old)).min(heap.heap_capacity.unwrap_or(0))
    }
}

#[derive(Clone, Debug, Default)]
struct Level {
    trend: Trend,
    lowest: Option<f64>,
}

impl Level {
    /// Returns how far it is above its lowest.
    fn add(&mut self, time: f64, bytes: f64) -> f64 {
        self.trend.add(time, bytes);
        self.trend.confirm(time, bytes);
        bytes - *self.lowest.insert(self.lowest.map_or(bytes, |lowest| lowest.min(bytes)))
    }

    /// The search for a rise is costly, and most levels have not gained nearly enough to have one.
    fn rise_towards(&self, limit: f64, level: f64, now: f64) -> Option<Rise> {
        let has_gained = 2.0 * (level - self.lowest?) > limit - level;
        has_gained.then(|| self.trend.rise_towards(limit, now).ok())?
    }
}
