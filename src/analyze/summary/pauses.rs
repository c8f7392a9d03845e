//! The part of a summary that is about pauses and their phases.

use std::time::Duration;

use serde::Serialize;

use super::Estimate;
use crate::analyze::replay::{Group, Ranked, Replay};
use crate::event::{Kind, Name};
use crate::policy::{Breakdown, PhaseStats, Phases, Tally, Workers};
use crate::report::document::main_phases;
use crate::stats::Percentiles;

/// Percentiles are good to two significant digits. The rest is exact.
#[derive(Clone, Copy, Default, Serialize)]
pub struct Durations {
    pub count: u64,
    /// Of those, the ones that someone asked for.
    pub explicit_count: u64,
    pub seconds: f64,
    pub mean_seconds: f64,
    pub deviation_seconds: f64,
    pub p50_seconds: f64,
    pub p90_seconds: f64,
    pub p99_seconds: f64,
    pub max_seconds: f64,
}

#[derive(Serialize)]
pub struct KindSummary {
    pub kind: Kind,
    #[serde(flatten)]
    pub durations: Durations,
    pub cost_ratio: Option<f64>,
    /// The daemon's decaying averages, as they stood at the end of the log.
    pub avg_seconds: Option<f64>,
    pub padded_avg_seconds: Option<f64>,
    pub interval_avg_seconds: Option<f64>,
    pub next_pause: Option<Estimate>,
    pub steps: Vec<StepSummary>,
    pub causes: Vec<Count>,
    /// Pauses whose phases are known. The main phases sum to their time.
    pub phase_pause_count: u64,
    pub phases: Vec<PhaseSummary>,
    pub finer_phases: Vec<PhaseSummary>,
}

#[derive(Serialize)]
pub struct StepSummary {
    pub step: Name,
    #[serde(flatten)]
    pub durations: Durations,
}

/// How often something happened.
#[derive(Serialize)]
pub struct Count {
    pub name: Name,
    pub count: u64,
    pub seconds: Option<f64>,
    pub max_seconds: Option<f64>,
}

#[derive(Serialize)]
pub struct PhaseSummary {
    pub phase: Name,
    pub within: Option<Name>,
    pub seconds: f64,
    /// Of the time of the pauses whose phases are known.
    pub share: f64,
    /// Over those same pauses, whether or not each had this phase.
    pub mean_seconds: f64,
    pub max_seconds: f64,
    pub workers: Option<WorkerSummary>,
    pub items: Vec<ItemSummary>,
}

#[derive(Serialize)]
pub struct ItemSummary {
    pub item: Name,
    #[serde(flatten)]
    pub workers: WorkerSummary,
}

/// The columns of G1's report, each averaged over the pauses that had the row.
#[derive(Clone, Copy, Serialize)]
pub struct WorkerSummary {
    pub min: f64,
    pub avg: f64,
    pub max: f64,
    pub diff: f64,
    pub sum: f64,
    pub workers: f64,
    /// The slowest worker over the average one.
    pub imbalance: Option<f64>,
}

#[derive(Serialize)]
pub struct LongPause {
    pub seconds: f64,
    pub run: u32,
    pub uptime_seconds: Option<f64>,
    pub date: Option<String>,
    /// For a person: the date in the log's own zone, or else the uptime.
    #[serde(skip)]
    pub began: Option<String>,
    pub kind: Kind,
    pub step: Option<Name>,
    pub cause: Option<Name>,
    pub heap_before_bytes: Option<u64>,
    pub heap_after_bytes: Option<u64>,
    pub longest_phase: Option<Name>,
    pub longest_phase_seconds: Option<f64>,
}

impl Durations {
    pub(super) fn of<'a>(groups: impl Iterator<Item = &'a Group> + Clone) -> Self {
        let Some(percentiles) = Percentiles::of(groups.clone().map(|group| &group.durations))
        else {
            return Self::default();
        };
        let total =
            groups.clone().map(|group| group.total).fold(Duration::ZERO, Duration::saturating_add);
        // One division rounds once, so the sum prints as the decimal that it is.
        let seconds = total.as_nanos() as f64 / 1e9;
        let (count, squares) = (
            percentiles.count() as f64,
            groups.clone().map(|group| group.squared_seconds).sum::<f64>(),
        );
        let variance = (squares - seconds.powi(2) / count) / (count - 1.0).max(1.0);
        Self {
            count: percentiles.count(),
            explicit_count: groups.map(|group| group.explicit).sum(),
            seconds,
            mean_seconds: seconds / count,
            deviation_seconds: variance.max(0.0).sqrt(),
            p50_seconds: percentiles.at(50.0),
            p90_seconds: percentiles.at(90.0),
            p99_seconds: percentiles.at(99.0),
            max_seconds: percentiles.at(100.0),
        }
    }
}

impl KindSummary {
    pub(super) fn new(
        kind: Kind,
        breakdown: &Breakdown,
        replay: &Replay,
        elapsed: Option<f64>,
    ) -> Self {
        let groups = replay.steps.iter().filter(|((its_kind, _), _)| *its_kind == kind);
        let durations = Durations::of(groups.clone().map(|(_, group)| group));
        let steps = groups.filter_map(|((_, step), group)| {
            Some(StepSummary { step: step.clone()?, durations: Durations::of([group].into_iter()) })
        });
        let mut steps: Vec<_> = steps.collect();
        steps.sort_by(|a, b| b.durations.seconds.total_cmp(&a.durations.seconds));
        let (phases, finer_phases) =
            breakdown.phases.as_ref().map(PhaseSummary::all).unwrap_or_default();
        let averages = replay.last.model.pauses.get(kind);
        Self {
            kind,
            durations,
            cost_ratio: elapsed.map(|elapsed| (durations.seconds / elapsed).min(1.0)),
            avg_seconds: averages.and_then(|pauses| pauses.duration.average()),
            padded_avg_seconds: averages.and_then(|pauses| pauses.duration.padded()),
            interval_avg_seconds: averages.and_then(|pauses| pauses.interval.get()),
            next_pause: replay.last.model.next_pause(kind).map(Estimate::from),
            steps,
            causes: Count::all(breakdown.causes.iter()),
            phase_pause_count: breakdown.phases.as_ref().map_or(0, |phases| phases.pauses),
            phases,
            finer_phases,
        }
    }

    pub fn phase(&self, name: &str) -> Option<&PhaseSummary> {
        self.phases.iter().find(|row| row.phase == name)
    }
}

impl Count {
    /// The longest in total first.
    pub(super) fn all<'a>(tallies: impl Iterator<Item = (&'a Name, &'a Tally)>) -> Vec<Self> {
        let mut tallies: Vec<_> = tallies.collect();
        tallies.sort_by(|(_, a), (_, b)| b.seconds.total_cmp(&a.seconds));
        let count = |(name, tally): (&Name, &Tally)| Self {
            name: name.clone(),
            count: tally.count,
            seconds: Some(tally.seconds),
            max_seconds: Some(tally.longest),
        };
        tallies.into_iter().map(count).collect()
    }
}

impl PhaseSummary {
    /// The main phases and the finer ones, each by share.
    fn all(phases: &Phases) -> (Vec<Self>, Vec<Self>) {
        let total: f64 = phases.main().map(|(_, stats)| stats.time.seconds).sum();
        let summarize = |within: Option<&str>, name: &str, stats: &PhaseStats| Self {
            phase: name.into(),
            within: within.map(Name::from),
            seconds: stats.time.seconds,
            share: if total > 0.0 { stats.time.seconds / total } else { 0.0 },
            mean_seconds: stats.time.seconds / phases.pauses.max(1) as f64,
            max_seconds: stats.time.longest,
            workers: stats.workers.as_ref().map(WorkerSummary::new),
            items: stats
                .items
                .iter()
                .map(|(item, workers)| ItemSummary {
                    item: item.clone(),
                    workers: WorkerSummary::new(workers),
                })
                .collect(),
        };
        let mut main: Vec<_> =
            phases.main().map(|(name, stats)| summarize(None, name, stats)).collect();
        let mut finer: Vec<_> = phases
            .finer()
            .map(|(within, name, stats)| summarize(Some(within), name, stats))
            .collect();
        for list in [&mut main, &mut finer] {
            list.sort_by(|a, b| b.seconds.total_cmp(&a.seconds));
        }
        (main, finer)
    }
}

impl WorkerSummary {
    fn new(workers: &Workers) -> Self {
        let mean = |total: f64| total / workers.pauses.max(1) as f64;
        Self {
            min: mean(workers.min_total),
            avg: mean(workers.mean_total),
            max: mean(workers.max_total),
            diff: mean(workers.max_total - workers.min_total),
            sum: mean(workers.sum_total),
            workers: mean(workers.count_total as f64),
            imbalance: workers.imbalance(),
        }
    }
}

impl LongPause {
    pub(super) fn new(Ranked { pause, clock, .. }: &Ranked) -> Self {
        let (longest_phase, longest_phase_seconds) = main_phases(pause).into_iter().next().unzip();
        Self {
            seconds: pause.duration.as_secs_f64(),
            run: clock.run,
            uptime_seconds: pause
                .start
                .and_then(|start| clock.uptime(start))
                .map(|time| time.as_secs_f64()),
            date: pause.start.and_then(|start| clock.utc(start)),
            began: pause.start.map(|start| clock.stamp(start)),
            kind: pause.kind,
            step: pause.step.clone(),
            cause: pause.cause.clone(),
            heap_before_bytes: pause.before.heap_used,
            heap_after_bytes: pause.after.heap_used,
            longest_phase,
            longest_phase_seconds,
        }
    }
}
