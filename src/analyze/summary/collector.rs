//! The part of a summary that is the policy's view of the collector, at the end of the log.

use std::collections::BTreeMap;
use std::time::Duration;

use serde::Serialize;

use crate::analyze::replay::Replay;
use crate::policy::{self, FullCollections, Model, Refinement};

/// Totals and peaks are of every run, and the rest is of the last.
#[derive(Serialize)]
pub struct Memory {
    pub heap_max_bytes: Option<u64>,
    pub heap_capacity_bytes: Option<u64>,
    pub heap_peak_bytes: Option<u64>,
    pub live_bytes: Option<u64>,
    pub live_peak_bytes: Option<u64>,
    pub allocated_bytes: Option<u64>,
    pub allocation_bytes_per_second: Option<f64>,
    pub promoted_bytes: Option<u64>,
    pub promotion_samples: Option<u64>,
    pub promotion_samples_skipped: Option<u64>,
    pub promotion_mean_bytes: Option<f64>,
    pub promotion_avg_bytes: Option<f64>,
    pub promotion_padded_avg_bytes: Option<f64>,
    pub survived_avg_bytes: Option<f64>,
    pub old_headroom_bytes: Option<u64>,
    /// The most that came between two pauses, which is how far a total can be off.
    #[serde(skip)]
    pub largest_allocation_bytes: u64,
    #[serde(skip)]
    pub largest_survival_bytes: u64,
}

#[derive(Serialize)]
pub struct Marking {
    pub cycles_timed: u32,
    pub latest_seconds: Option<f64>,
    pub predicted_seconds: Option<f64>,
    pub old_allocation_bytes_per_second: Option<f64>,
    pub threshold_bytes: Option<f64>,
    /// Cycles that gave no time, by reason.
    pub resets: BTreeMap<&'static str, u64>,
}

/// Decaying averages.
#[derive(Serialize)]
pub struct OldCollections {
    pub cycle_pauses: Cost,
    pub concurrent: Cost,
    pub compacting: Cost,
    pub non_compacting: Cost,
    pub major_cost_ratio: Option<f64>,
    pub mutator_cost_ratio: Option<f64>,
    pub free_at_sweep_start_bytes: Option<f64>,
    pub free_after_resizing_bytes: Option<f64>,
    pub young_should_shrink: Option<bool>,
    pub slopes: Vec<Slope>,
}

#[derive(Serialize)]
pub struct Cost {
    pub seconds: Option<f64>,
    pub interval_seconds: Option<f64>,
    pub cost_ratio: Option<f64>,
}

/// How a kind or step of pause goes with the young generation's size and the old one's free space.
#[derive(Serialize)]
pub struct Slope {
    pub pause: &'static str,
    pub young_seconds_per_byte: Option<f64>,
    pub old_seconds_per_byte: Option<f64>,
}

#[derive(Serialize)]
pub struct RememberedSets {
    pub refinement_cards: Option<f64>,
    pub mutator_cards: Option<f64>,
    pub refinement_buffers: Option<f64>,
    pub mutator_buffers: Option<f64>,
    pub mutator_ratio: Option<f64>,
    pub coarsenings: Option<f64>,
    pub refinement_cpu_seconds: Option<f64>,
    pub sampling_cpu_seconds: Option<f64>,
    pub size_bytes: Option<u64>,
    pub occupied_cards: Option<u64>,
}

#[derive(Serialize)]
pub struct Forecast {
    pub old_full: Option<Estimate>,
    pub heap_exhaustion: Option<Estimate>,
    pub why_no_heap_exhaustion: Option<&'static str>,
}

#[derive(Clone, Copy, Serialize)]
pub struct Estimate {
    pub expected_seconds: f64,
    pub cautious_seconds: f64,
}

impl Memory {
    pub(super) fn new(replay: &Replay, elapsed: Option<f64>) -> Self {
        let Model { heap, promotion, .. } = &replay.last.model;
        let totals = replay.totals().promotion.totals.as_ref();
        let sampled = totals.filter(|totals| totals.samples > 0);
        Self {
            heap_max_bytes: heap.sizes.heap_max,
            heap_capacity_bytes: heap.sizes.heap_capacity,
            heap_peak_bytes: replay.heap.peak,
            live_bytes: replay.last.model.live_data().map(|live| live.bytes),
            live_peak_bytes: replay.heap.live_peak,
            allocated_bytes: replay.heap.allocated,
            allocation_bytes_per_second: replay
                .heap
                .allocated
                .zip(elapsed)
                .map(|(bytes, time)| bytes as f64 / time),
            promoted_bytes: sampled.map(|totals| totals.bytes),
            promotion_samples: totals.map(|totals| totals.samples),
            promotion_samples_skipped: totals.map(|totals| totals.skipped),
            promotion_mean_bytes: sampled.map(|totals| totals.bytes as f64 / totals.samples as f64),
            promotion_avg_bytes: promotion.promoted.average(),
            promotion_padded_avg_bytes: promotion.promoted.padded(),
            survived_avg_bytes: promotion.survived.average(),
            old_headroom_bytes: heap.old_headroom(),
            largest_allocation_bytes: replay.heap.largest_allocation,
            largest_survival_bytes: replay.heap.largest_survival,
        }
    }
}

impl Marking {
    pub(super) fn new(model: &Model) -> Self {
        let marking = &model.marking;
        Self {
            cycles_timed: marking.seconds.samples(),
            latest_seconds: marking.latest,
            predicted_seconds: marking.seconds.prediction(),
            old_allocation_bytes_per_second: marking.old_allocation_rate.average(),
            threshold_bytes: model.marking_threshold(),
            resets: marking.resets().filter(|&(_, count)| count > 0).collect(),
        }
    }
}

impl OldCollections {
    pub(super) fn new(model: &Model) -> Self {
        let Model { major, sizing, .. } = model;
        let interval_seconds = major.concurrent_interval.get();
        let full = |full: &FullCollections| Cost {
            seconds: full.work.get(),
            interval_seconds: full.interval.get(),
            cost_ratio: full.cost.get(),
        };
        let of_kinds = model.slopes.iter().map(|(kind, slopes)| (kind.label(), slopes));
        let of_steps = sizing.marking_pauses.iter().map(|pause| (pause.step, &pause.slopes));
        let slopes = of_kinds.chain(of_steps).map(|(pause, slopes)| Slope {
            pause,
            young_seconds_per_byte: slopes.young(),
            old_seconds_per_byte: slopes.old(),
        });
        Self {
            cycle_pauses: Cost {
                seconds: major.stopped.get(),
                interval_seconds,
                cost_ratio: major.stopped_cost.get(),
            },
            concurrent: Cost {
                seconds: major.concurrent.get(),
                interval_seconds,
                cost_ratio: major.concurrent_cost.get(),
            },
            compacting: full(&major.compacting),
            non_compacting: full(&major.non_compacting),
            major_cost_ratio: model.major_cost(),
            mutator_cost_ratio: model.mutator_cost(),
            free_at_sweep_start_bytes: sizing.free_at_sweep_start.get(),
            free_after_resizing_bytes: sizing.free_after_resizing.get(),
            young_should_shrink: model.young_should_shrink(),
            slopes: slopes
                .filter(|cost| cost.young_seconds_per_byte.or(cost.old_seconds_per_byte).is_some())
                .collect(),
        }
    }
}

impl RememberedSets {
    pub(super) fn new(sets: &Refinement) -> Self {
        Self {
            refinement_cards: sets.concurrent_cards.get(),
            mutator_cards: sets.mutator_cards.get(),
            refinement_buffers: sets.refinement_buffers.get(),
            mutator_buffers: sets.mutator_buffers.get(),
            mutator_ratio: sets.mutator_share(),
            coarsenings: sets.coarsenings.get(),
            refinement_cpu_seconds: sets.refinement_cpu_seconds.get(),
            sampling_cpu_seconds: sets.sampling_cpu_seconds.get(),
            size_bytes: sets.size_bytes,
            occupied_cards: sets.occupied_cards,
        }
    }
}

impl Forecast {
    pub(super) fn new(model: &Model, now: Duration) -> Self {
        let heap_exhaustion = model.explained_heap_exhaustion(now);
        Self {
            old_full: model.old_exhaustion(now).map(Estimate::from),
            heap_exhaustion: heap_exhaustion.ok().map(Estimate::from),
            why_no_heap_exhaustion: heap_exhaustion.err(),
        }
    }
}

impl From<policy::Estimate> for Estimate {
    fn from(estimate: policy::Estimate) -> Self {
        Self { expected_seconds: estimate.expected, cautious_seconds: estimate.cautious }
    }
}
