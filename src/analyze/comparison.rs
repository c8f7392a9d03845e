//! How the pauses of one log differ from a baseline's, and which phases account for it.
//!
//! Times are per pause or per second, so the two logs need not be equally long.

use std::collections::BTreeMap;

use serde::Serialize;

use super::measure::Measure;
use super::summary::{Durations, KindSummary, Summary};
use crate::event::{Kind, Name};
use crate::report::document::Direction;
use crate::source::hotspot::log::parse;

/// Two means differ beyond the noise from this many standard errors of their difference.
const STANDARD_ERRORS: f64 = 2.0;

#[derive(Serialize)]
pub struct Comparison {
    pub baseline: Summary,
    /// All pauses together, then each kind.
    pub changes: Vec<GroupChange>,
    /// The measures of work that both logs tell.
    pub work_changes: Vec<WorkChange>,
}

#[derive(Serialize)]
pub struct WorkChange {
    pub measure: Measure,
    #[serde(flatten)]
    pub change: Change,
}

#[derive(Serialize)]
pub struct GroupChange {
    /// `None` for all pauses together.
    pub kind: Option<Kind>,
    pub count: Change,
    pub mean_seconds: Change,
    pub p50_seconds: Change,
    pub p99_seconds: Change,
    pub max_seconds: Change,
    pub cost_ratio: Change,
    /// Each phase's mean per pause, the largest change first. Empty unless both logs have phases.
    pub phases: Vec<PhaseChange>,
}

#[derive(Clone, Copy, Serialize)]
pub struct Change {
    pub baseline: Option<f64>,
    pub new: Option<f64>,
    pub ratio: Option<f64>,
    /// Whether two runs of the same program could differ this much. `None` if that is not known.
    pub within_noise: Option<bool>,
}

#[derive(Serialize)]
pub struct PhaseChange {
    pub phase: Name,
    pub baseline_seconds: f64,
    pub new_seconds: f64,
}

/// The pauses of one log that are being compared, and their cost.
type Side = Option<(Durations, Option<f64>)>;

impl Comparison {
    pub fn new(baseline: Summary, new: &Summary) -> Self {
        let whole = |log: &Summary| Some((log.pauses, log.cost_ratio));
        let mut changes = vec![GroupChange::new(None, whole(&baseline), whole(new))];
        for kind in Kind::ALL {
            let [old, new] =
                [&baseline, new].map(|log| log.kinds.iter().find(|summary| summary.kind == kind));
            if old.or(new).is_some() {
                let side =
                    |kind: Option<&KindSummary>| kind.map(|kind| (kind.durations, kind.cost_ratio));
                let phases =
                    old.zip(new).map(|(old, new)| PhaseChange::all(old, new)).unwrap_or_default();
                changes.push(GroupChange {
                    phases,
                    ..GroupChange::new(Some(kind), side(old), side(new))
                });
            }
        }
        let work = Measure::WORK.into_iter().filter_map(|measure| {
            let change = Change::new([Some(measure.of(&baseline)?), Some(measure.of(new)?)]);
            Some(WorkChange { measure, change: change.with_noise(measure.noise(&baseline, new)) })
        });
        Self { work_changes: work.collect(), baseline, changes }
    }

    pub fn work(&self, measure: Measure) -> Option<Change> {
        self.work_changes.iter().find(|work| work.measure == measure).map(|work| work.change)
    }

    /// Whether the collector is known to have been given the same to do in both logs.
    pub fn is_work_same(&self) -> bool {
        self.work(Measure::Allocation).is_some()
            && (Measure::STABLE.into_iter().filter_map(|measure| self.work(measure)))
                .all(|change| change.within_noise == Some(true))
    }
}

impl GroupChange {
    fn new(kind: Option<Kind>, baseline: Side, new: Side) -> Self {
        let of = |figure: fn(Durations) -> f64| {
            Change::new([baseline, new].map(|side| side.map(|(pauses, _)| figure(pauses))))
        };
        let variance_of_mean = |side: Side| {
            let (pauses, _) = side.filter(|(pauses, _)| pauses.count > 1)?;
            Some(pauses.deviation_seconds.powi(2) / pauses.count as f64)
        };
        let variances = variance_of_mean(baseline).zip(variance_of_mean(new));
        let noise = variances.map(|(baseline, new)| STANDARD_ERRORS * (baseline + new).sqrt());
        Self {
            kind,
            count: Change::new(
                [baseline, new]
                    .map(|side| Some(side.map_or(0.0, |(pauses, _)| pauses.count as f64))),
            ),
            mean_seconds: of(|pauses| pauses.mean_seconds).with_noise(noise),
            p50_seconds: of(|pauses| pauses.p50_seconds),
            p99_seconds: of(|pauses| pauses.p99_seconds),
            max_seconds: of(|pauses| pauses.max_seconds),
            cost_ratio: Change::new([baseline, new].map(|side| side.and_then(|(_, cost)| cost))),
            phases: Vec::new(),
        }
    }

    /// `None` for a measure of work, which is not kept by kind.
    pub fn change(&self, measure: Measure) -> Option<Change> {
        match measure {
            Measure::Mean => Some(self.mean_seconds),
            Measure::P99 => Some(self.p99_seconds),
            Measure::Max => Some(self.max_seconds),
            Measure::Cost => Some(self.cost_ratio),
            _ => None,
        }
    }

    pub fn name(&self) -> &'static str {
        self.kind.map_or("all", Kind::label)
    }
}

impl Change {
    pub fn new([baseline, new]: [Option<f64>; 2]) -> Self {
        let ratio = baseline
            .zip(new)
            .map(|(baseline, new)| new / baseline)
            .filter(|ratio| ratio.is_finite());
        Self { baseline, new, ratio, within_noise: None }
    }

    fn with_noise(self, noise: Option<f64>) -> Self {
        let difference = self.baseline.zip(self.new).map(|(baseline, new)| (new - baseline).abs());
        Self { within_noise: difference.zip(noise).map(|(size, noise)| size <= noise), ..self }
    }

    /// `None` if nothing changed, or if the noise is not known.
    pub fn direction(&self) -> Option<Direction> {
        self.within_noise.filter(|_| self.new != self.baseline).map(|is_noise| match is_noise {
            true => Direction::Noise,
            false if self.new > self.baseline => Direction::Worse,
            false => Direction::Better,
        })
    }
}

impl PhaseChange {
    pub fn growth(&self) -> f64 {
        self.new_seconds - self.baseline_seconds
    }

    fn all(baseline: &KindSummary, new: &KindSummary) -> Vec<Self> {
        if baseline.phases.is_empty() || new.phases.is_empty() {
            return Vec::new();
        }
        // Logs of different levels are compared at the coarser one.
        let has_workers =
            |kind: &KindSummary| kind.phases.iter().any(|phase| phase.workers.is_some());
        let is_uneven = has_workers(baseline) != has_workers(new);
        let mut means = BTreeMap::<&str, [f64; 2]>::new();
        for (side, kind) in [baseline, new].into_iter().enumerate() {
            for phase in &kind.phases {
                let name = if is_uneven { parse::coarse_phase(&phase.phase) } else { &phase.phase };
                means.entry(name).or_default()[side] += phase.mean_seconds;
            }
        }
        let change = |(name, [baseline_seconds, new_seconds]): (&str, [f64; 2])| Self {
            phase: name.into(),
            baseline_seconds,
            new_seconds,
        };
        let mut changes: Vec<_> = means.into_iter().map(change).collect();
        changes.sort_by(|a, b| b.growth().abs().total_cmp(&a.growth().abs()));
        changes
    }
}
