//! The results that take more than one part of the model. `now` is the runtime's clock.

use std::time::Duration;

use super::growth::Room;
use super::{Estimate, FullHeap, Growth, Lately, LiveData, Model, Occasion, Shift};
use crate::event::{Kind, LiveDataFrom, Sizes};
use crate::stats::{NoRise, Percentiles};

/// How far back the share of time stopped looks.
pub const COST_WINDOW: Duration = Duration::from_secs(300);
/// Stops that are no pauses count once they take this share of the time. Below it they are mostly
/// the host's scheduling, and would only keep the cost from agreeing with the GC log.
const OTHER_STOPS_MIN: f64 = 0.02;
/// How long after a collector has run short of room its headroom counts as none.
const SHORT_FOR: Duration = Duration::from_secs(60);

impl Model {
    /// Over the window, and over every kind.
    pub fn pause_percentiles(&self, now: Duration) -> Option<Percentiles> {
        Percentiles::of(self.pauses.iter().flat_map(|(_, pauses)| pauses.window.slices(now)))
    }

    /// The runtime's own goal, or else the configured one.
    pub fn pause_goal(&self) -> Option<Duration> {
        self.tuning.pause_goal.or(self.settings.pause_goal)
    }

    /// How many padded promotions the old generation can still take. Below 1, the next young
    /// collection may not fit. Free bytes are no room for a collector that has just failed to use them.
    pub fn promotion_headroom_ratio(&self, now: Duration) -> Option<f64> {
        if self.troubles.ran_short_at.is_some_and(|at| now.abs_diff(at) < SHORT_FOR) {
            return self.heap.old_headroom().map(|_| 0.0);
        }
        let padded = self.promotion.promoted.padded().filter(|&bytes| bytes >= 1.0)?;
        Some(self.heap.old_headroom()? as f64 / padded)
    }

    /// The share of time that is left to the program, by HotSpot's reckoning.
    pub fn mutator_cost(&self) -> Option<f64> {
        let costs = [self.cost_of(Kind::Young), self.major_cost(), self.cost_of(Kind::Unknown)];
        Some(1.0 - total_cost(costs)?)
    }

    /// The share of the last minutes that the program was stopped. `running` is the age of a pause
    /// that has not ended.
    pub fn stopped_share(&self, running: Option<Duration>, now: Duration) -> Option<f64> {
        self.pauses.iter().next()?;
        self.troubles.recent.over(COST_WINDOW, now).stopped_share(running)
    }

    /// The share of time that old collections take. Where no source tells their steps, that is the
    /// cost of their pauses.
    pub fn major_cost(&self) -> Option<f64> {
        self.major
            .cost
            .get()
            .or_else(|| total_cost([Kind::Cycle, Kind::Full].map(|kind| self.cost_of(kind))))
    }

    /// `None` without a pause goal.
    pub fn young_should_shrink(&self) -> Option<bool> {
        self.sizing.young_should_shrink(self.pause_goal()?)
    }

    /// The old occupancy, in bytes, at which marking must start so as to finish in time.
    pub fn marking_threshold(&self) -> Option<f64> {
        self.marking.threshold(&self.heap.sizes)
    }

    pub fn live_data(&self) -> Option<LiveData> {
        self.live_growth.latest
    }

    pub fn next_pause(&self, kind: Kind) -> Option<Estimate> {
        let (expected, cautious) = self.pauses.get(kind)?.next.get()?;
        Some(Estimate { expected, cautious })
    }

    /// Until the old generation cannot take a promotion, if nothing is collected from it first.
    pub fn old_exhaustion(&self, now: Duration) -> Option<Estimate> {
        #[cfg(test)]
        assert_ne!(now, super::tests::FATAL_UPTIME, "a test asked for a panic");
        // This countdown passes for routine, which the end of a full heap is not.
        if self.full_heap(now).is_some() {
            return None;
        }
        let room = self.heap.old_headroom()? as f64 - self.promotion.promoted.padded()?;
        self.old_growth.time_to_fill(room, now)
    }

    /// Until live data fills the heap. One that is full already has no countdown.
    pub fn heap_exhaustion(&self, now: Duration) -> Option<Estimate> {
        self.explained_heap_exhaustion(now).ok()
    }

    /// The same, or a sentence that says why there is no forecast.
    pub fn explained_heap_exhaustion(&self, now: Duration) -> Result<Estimate, &'static str> {
        if self.full_heap(now).is_some() {
            return Err("The heap is full already.");
        }
        let room = self.room().ok_or("The heap's limit is not known.")?;
        self.live_growth.time_to_fill(room, now).map_err(|failed| match failed {
            NoRise::Unmeasured => "No old collection has measured the live data.",
            NoRise::TooBrief => "Live data has been measured for too short a time.",
            NoRise::Level => "Live data is not rising.",
            NoRise::FarFromLimit => "Live data has risen too little, for the room that is left.",
            NoRise::Ended => "Live data rose, but has since fallen or gone unmeasured.",
            NoRise::Uneven => "Live data rose in a step, and not steadily.",
            NoRise::Slackening => "Live data is rising ever more slowly, as a cache does.",
            NoRise::SeenBefore => "Live data is rising, but has been about this high before.",
        })
    }

    /// The heap, if old collections no longer make room in it.
    pub fn full_heap(&self, now: Duration) -> Option<&FullHeap> {
        self.fullness.get(now)
    }

    /// The rise of live data that is going on, or that has filled the heap.
    pub fn growth(&self, now: Duration) -> Option<Growth> {
        let is_current =
            |growth: &Growth| now.as_secs_f64() - growth.ascent.to.0 <= growth.ascent.span();
        self.live_growth.growth.filter(|growth| self.full_heap(now).is_some() || is_current(growth))
    }

    /// The most live data that the heap can hold, in bytes.
    pub fn live_limit(&self) -> Option<f64> {
        self.room().map(|room| room.limit)
    }

    /// How this collector's usual pauses have become lastingly longer, if they have.
    pub fn pause_shift(&self) -> Option<Shift> {
        self.pause_level.shift(
            self.breakdown.get(self.usual_kind()).and_then(|breakdown| breakdown.phases.as_ref()),
        )
    }

    /// The kind of pause that is this collector's ordinary work.
    pub fn usual_kind(&self) -> Kind {
        if self.traits.live_data == LiveDataFrom::Pauses { Kind::Young } else { Kind::Cycle }
    }

    pub(super) fn room(&self) -> Option<Room> {
        let heap_max = self.heap.sizes.heap_max.or_else(|| self.live_data_under_cgroup());
        Room::of(
            &Sizes { heap_max, ..self.heap.sizes },
            self.traits.heap_limit,
            self.promotion.survived.average().unwrap_or(0.0),
        )
    }

    /// The share of time in one kind of pause, as of the latest pause. For young pauses it is
    /// HotSpot's average. The others come in clusters, within which a pause's share of its interval
    /// says nothing, so theirs is over the last minutes.
    pub fn cost_of(&self, kind: Kind) -> Option<f64> {
        let average = self.pauses.get(kind)?.cost.get();
        if kind == Kind::Young {
            return average;
        }
        self.troubles
            .recent
            .over(COST_WINDOW, self.troubles.paused_at)
            .share_of(Occasion::pause(kind))
    }
}

impl Lately {
    /// In seconds: the time stopped for anything but pauses, if that matters.
    pub fn other_stops(&self) -> f64 {
        let others = self[Occasion::Stop].seconds() - self.pauses().seconds();
        if others >= OTHER_STOPS_MIN * self.span { others } else { 0.0 }
    }

    pub fn stopped_share(&self, running: Option<Duration>) -> Option<f64> {
        self.share(
            self.pauses().seconds()
                + self.other_stops()
                + running.unwrap_or_default().as_secs_f64(),
        )
    }
}

/// The sum of the costs that are known, which cannot be more than all of the time.
fn total_cost(costs: impl IntoIterator<Item = Option<f64>>) -> Option<f64> {
    costs.into_iter().flatten().reduce(|sum, cost| sum + cost).map(|sum| sum.min(1.0))
}
