//! Where the time of pauses went, and which part made a long one long.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::ByKind;
use crate::event::{Pause, Split};

const STOPS_KEPT: usize = 64;
const RECENT: Duration = Duration::from_secs(600);
/// The longest recent stop is kept beyond its turn if it took this many seconds.
const MEMORABLE: f32 = 0.5;
/// A stop is long at this many times the usual one of its kind, and this many seconds more.
const LONG_RATIO: f32 = 1.5;
const LONG_EXCESS: f32 = 0.001;
const STOPS_BEFORE_JUDGING: u32 = 3;
/// The weight of a new stop in the usual one. A long stop counts for little, but a lasting change
/// must become usual in the end.
const WEIGHT: f32 = 0.05;
const WEIGHT_IF_LONG: f32 = 0.002;

/// The part of a long stop that grew most.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Blame {
    OwnWork,
    CpuWait,
    Throttled,
    Safepoint,
    Paging,
    Unexplained,
}

/// A pause together with the time to safepoint before it.
#[derive(Clone, Copy, Debug)]
pub struct Stop {
    pub split: Split,
    /// `None` unless it was long.
    pub blame: Option<Blame>,
}

#[derive(Clone, Debug)]
struct Kept {
    stop: Arc<Stop>,
    start: Option<Duration>,
    seen: Duration,
}

/// In seconds.
#[derive(Clone, Copy, Debug, Default)]
pub struct PartTotals {
    pub cpu: f64,
    pub cpu_wait: f64,
    pub throttled: Option<f64>,
    pub safepoint: f64,
    pub other: f64,
}

#[derive(Clone, Debug, Default)]
pub struct Splits {
    /// `None` until a pause has come with its split.
    pub totals: Option<PartTotals>,
    stops: VecDeque<Kept>,
    usual: ByKind<Usual>,
}

impl Splits {
    /// Those of the last ten minutes that are still held, oldest first.
    pub fn recent(&self, now: Duration) -> impl Iterator<Item = &Stop> + Clone {
        let recent = self.stops.iter().filter(move |kept| now.saturating_sub(kept.seen) <= RECENT);
        recent.map(|kept| &*kept.stop)
    }

    /// The stop of a recent pause, given any report of that pause that has its start.
    pub fn of(&self, pause: &Pause) -> Option<&Arc<Stop>> {
        let start = pause.start?;
        self.stops.iter().rfind(|kept| kept.start == Some(start)).map(|kept| &kept.stop)
    }

    /// The longest recent stop that began between these times.
    pub fn longest_between(&self, from: Duration, until: Duration) -> Option<&Stop> {
        let within = |kept: &&Kept| kept.start.is_some_and(|start| (from..until).contains(&start));
        let stops = self.stops.iter().filter(within).map(|kept| &*kept.stop);
        stops.max_by(|a, b| a.split.total().total_cmp(&b.split.total()))
    }

    pub(super) fn add(&mut self, pause: &Pause, now: Duration) {
        let Some(split) = pause.split else { return };
        let totals = self.totals.get_or_insert_default();
        totals.cpu += f64::from(split.cpu);
        totals.cpu_wait += f64::from(split.cpu_wait);
        if let Some(throttled) = split.throttled {
            *totals.throttled.get_or_insert(0.0) += f64::from(throttled);
        }
        totals.safepoint += f64::from(split.safepoint);
        totals.other += f64::from(split.other);

        let usual = self.usual.row(pause.kind, Usual::default);
        let blame = usual.blame(&split);
        usual.add(&split, if blame.is_some() { WEIGHT_IF_LONG } else { WEIGHT });
        if self.stops.len() == STOPS_KEPT {
            let length = |kept: &Kept| kept.stop.split.total();
            let oldest = self.stops.front().filter(|kept| now.saturating_sub(kept.seen) <= RECENT);
            let is_spared = oldest.map(length).is_some_and(|oldest| {
                oldest >= MEMORABLE && self.stops.iter().all(|kept| length(kept) <= oldest)
            });
            self.stops.remove(is_spared.into());
        }
        let stop = Arc::new(Stop { split, blame });
        self.stops.push_back(Kept { stop, start: pause.start, seen: now });
    }
}

#[derive(Clone, Copy, Debug, Default)]
struct Usual {
    cpu: f32,
    waiting: f32,
    safepoint: f32,
    other: f32,
    count: u32,
}

fn waiting(split: &Split) -> f32 {
    split.cpu_wait + split.throttled.unwrap_or(0.0)
}

impl Usual {
    fn add(&mut self, split: &Split, weight: f32) {
        self.count = self.count.saturating_add(1);
        let is_first = self.count <= STOPS_BEFORE_JUDGING;
        let weight = if is_first { 1.0 / self.count as f32 } else { weight };
        self.cpu += weight * (split.cpu - self.cpu);
        self.waiting += weight * (waiting(split) - self.waiting);
        self.safepoint += weight * (split.safepoint - self.safepoint);
        self.other += weight * (split.other - self.other);
    }

    fn blame(&self, split: &Split) -> Option<Blame> {
        let pause = self.cpu + self.waiting + self.other;
        let stop = pause + self.safepoint;
        let is_long = split.total() > (LONG_RATIO * stop).max(stop + LONG_EXCESS);
        if !is_long || self.count < STOPS_BEFORE_JUDGING {
            return None;
        }
        // More work brings more waiting with it, on a host that is no busier than before.
        let growth = (split.cpu / self.cpu.max(f32::EPSILON)).max(1.0);
        let is_throttled = split.throttled.is_some_and(|throttled| throttled > split.cpu_wait);
        let has_faults = split.major_faults.is_some_and(|faults| faults > 0);
        let excesses = [
            (Blame::OwnWork, pause * (growth - 1.0)),
            (Blame::Safepoint, split.safepoint - self.safepoint),
            (
                if is_throttled { Blame::Throttled } else { Blame::CpuWait },
                waiting(split) - self.waiting * growth,
            ),
            (
                if has_faults { Blame::Paging } else { Blame::Unexplained },
                split.other - self.other * growth,
            ),
        ];
        excesses.into_iter().max_by(|a, b| a.1.total_cmp(&b.1)).map(|(blame, _)| blame)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Parts in milliseconds, in the order of `Split`'s fields.
    fn blame_after(usual: [f32; 5], count: usize, long: [f32; 5], faults: u32) -> Option<Blame> {
        let mut splits = Splits::default();
        let mut add = |millis: [f32; 5]| {
            let [cpu, cpu_wait, throttled, safepoint, other] = millis.map(|part| part / 1e3);
            let (throttled, major_faults) = (Some(throttled), Some(faults));
            let split = Some(Split { cpu, cpu_wait, throttled, safepoint, other, major_faults });
            let pause = Pause { split, start: Some(Duration::ZERO), ..Pause::default() };
            splits.add(&pause, Duration::ZERO);
            splits.of(&pause).unwrap().blame
        };
        (0..count).for_each(|_| _ = add(usual));
        add(long)
    }

    const QUIET: [f32; 5] = [6.5, 0.1, 0.0, 0.0, 0.0];

    #[test]
    fn a_long_pause_is_blamed_on_the_part_that_grew() {
        let blame = |long, faults| blame_after(QUIET, 20, long, faults);
        assert_eq!(blame([7.0, 1.0, 0.0, 0.5, 0.0], 0), None);
        assert_eq!(blame([6.1, 3.8, 56.7, 0.0, 0.0], 0), Some(Blame::Throttled));
        assert_eq!(blame([6.5, 7.2, 0.0, 0.0, 0.0], 0), Some(Blame::CpuWait));
        assert_eq!(blame([25.6, 0.1, 0.0, 0.0, 0.0], 0), Some(Blame::OwnWork));
        assert_eq!(blame([6.0, 0.8, 0.0, 18.2, 0.0], 0), Some(Blame::Safepoint));
        assert_eq!(blame([13.8, 0.4, 0.0, 0.0, 9.3], 11), Some(Blame::Paging));
        assert_eq!(blame([6.5, 0.4, 0.0, 0.0, 90.0], 0), Some(Blame::Unexplained));
    }

    #[test]
    fn more_work_on_a_host_that_was_always_busy_is_not_the_host_s_fault() {
        let blame = blame_after([5.0, 10.0, 0.0, 0.0, 0.0], 20, [20.0, 42.0, 0.0, 0.0, 0.0], 0);
        assert_eq!(blame, Some(Blame::OwnWork));
    }

    #[test]
    fn the_first_pauses_are_not_judged() {
        assert_eq!(blame_after(QUIET, 1, [90.0, 0.0, 0.0, 0.0, 0.0], 0), None);
    }
}
