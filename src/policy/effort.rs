//! How much processor time a collector has taken beside the program, over the last minute.

use std::collections::VecDeque;
use std::time::Duration;

use crate::event::Effort;

const WINDOW: Duration = Duration::from_secs(60);
const SPACING: Duration = Duration::from_secs(5);
/// Over less, one cycle more or fewer decides the result.
const SHORTEST_SPAN: Duration = Duration::from_secs(10);

#[derive(Clone, Debug, Default)]
pub struct Exertion {
    /// Readings from the start of the window on, oldest first.
    earlier: VecDeque<Effort>,
    pub latest: Option<Effort>,
}

/// Shares of all the processors that the runtime may use.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct CpuShare {
    pub collector: f64,
    /// The part that the program's own threads were made to do.
    pub assists: Option<f64>,
    pub span: Duration,
}

impl Exertion {
    pub(super) fn add(&mut self, effort: Effort) {
        if self.latest.is_some_and(|latest| effort.cpu < latest.cpu) {
            self.earlier.clear();
        }
        if self.earlier.back().is_none_or(|last| effort.at.saturating_sub(last.at) >= SPACING) {
            self.earlier.push_back(effort);
        }
        while self.earlier.get(1).is_some_and(|next| effort.at.saturating_sub(next.at) >= WINDOW) {
            self.earlier.pop_front();
        }
        self.latest = Some(effort);
    }

    pub(super) fn share(&self, now: Duration, processors: u32) -> Option<CpuShare> {
        let latest = self.latest.as_ref()?;
        let readings = self.earlier.iter().chain([latest]);
        let before_window = readings.rev().find(|reading| now.saturating_sub(reading.at) >= WINDOW);
        let first = before_window.or(self.earlier.front())?;
        // A total stands still between cycles, so after a lull all of its growth is recent.
        let span = now.max(latest.at).saturating_sub(first.at).min(WINDOW + SPACING);
        let available = span.as_secs_f64() * f64::from(processors.max(1));
        let share = |from: Duration, to: Duration| {
            (to.saturating_sub(from).as_secs_f64() / available).min(1.0)
        };
        (span >= SHORTEST_SPAN).then(|| CpuShare {
            collector: share(first.cpu, latest.cpu),
            assists: first.assists.zip(latest.assists).map(|(from, to)| share(from, to)),
            span,
        })
    }
}

impl super::Model {
    /// `now` is the runtime's clock.
    pub fn cpu_share(&self, now: Duration) -> Option<CpuShare> {
        self.exertion.share(now, self.tuning.processors?)
    }

    /// A heap with no limit of its own outgrows its live data by a set percentage between cycles,
    /// so the process is killed well before live data alone would reach its cgroup's limit.
    pub(super) fn live_data_under_cgroup(&self) -> Option<u64> {
        let growth = u64::from(self.exertion.latest?.growth_percent?);
        Some(self.footprint.latest?.limits.memory_bytes? / (100 + growth) * 100)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::event::{Event, Limits, Vitals};
    use crate::policy::Model;

    /// The share of two processors at `now`, where one is collecting throughout the `busy` seconds.
    fn share(busy: impl Iterator<Item = u64>, now: u64) -> Option<f64> {
        let mut exertion = Exertion::default();
        for (cpu, at) in (1..).zip(busy) {
            let [at, cpu] = [at, cpu].map(Duration::from_secs);
            exertion.add(Effort { at, cpu, ..Effort::default() });
        }
        assert!(exertion.earlier.len() <= 14);
        exertion.share(Duration::from_secs(now), 2).map(|share| share.collector)
    }

    #[test]
    fn the_share_is_of_the_last_minute_and_falls_when_collections_stop() {
        assert_eq!(share(0..=5, 5), None);
        assert_eq!(share(0..=20, 20), Some(0.5));
        assert_eq!(share(0..=600, 600), Some(0.5));
        assert_eq!(share(0..=600, 630), Some(0.25));
        assert_eq!(share(0..=600, 661), Some(0.0));
    }

    #[test]
    fn a_heap_that_doubles_between_cycles_has_half_of_its_cgroup_for_live_data() {
        let mut model = Model::new(Default::default());
        let limits = Limits { memory_bytes: Some(1_000_000), cpu_cores: None };
        model.record(&Event::Vitals(Vitals { limits, ..Vitals::default() }), Duration::ZERO);
        assert_eq!(model.live_limit(), None);
        let effort = Effort { growth_percent: Some(100), ..Effort::default() };
        model.record(&Event::Effort(effort), Duration::ZERO);
        assert!((480_000.0..=500_000.0).contains(&model.live_limit().unwrap()));
    }

    #[test]
    fn a_lull_before_a_burst_does_not_dilute_it() {
        assert_eq!(share([0].into_iter().chain(3000..3013), 3013), Some(0.1));
    }
}
