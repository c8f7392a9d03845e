//! The phases of recent pauses, packed small, and the rule for which pauses keep theirs.

use std::collections::VecDeque;
use std::sync::Arc;

use super::{PAUSES_KEPT, Record};
use crate::event::{Name, Phase, Spread};

/// Rows for all of a runtime's pauses together.
pub const BUDGET: usize = 800;
const MAIN_MAX: usize = 20;
const FINER_MAX: usize = 60;

/// This many of the latest pauses, and of the longest, keep every phase.
const SPARED: usize = 4;
const _: () = assert!(2 * SPARED * (MAIN_MAX + FINER_MAX) <= BUDGET);

/// One pause's phases, the main ones first.
#[derive(Clone, Debug)]
pub struct Phases {
    /// Each phase's name and what it is within. Most pauses share these with an earlier one.
    names: Arc<[(Name, Option<Name>)]>,
    /// Shorter than `names` once the finer phases have been dropped.
    times: Box<[Times]>,
}

#[derive(Clone, Copy, Debug)]
struct Times {
    time: f32,
    min: f32,
    max: f32,
    sum: f32,
    /// 0 for a serial phase.
    workers: u32,
}

pub struct PhaseRow<'a> {
    pub name: &'a Name,
    pub within: Option<&'a Name>,
    pub seconds: f32,
    pub workers: Option<Spread>,
}

impl Phases {
    /// `None` when there are none.
    pub(super) fn new<'a>(
        phases: &[Phase],
        mut known: impl Iterator<Item = &'a Self>,
    ) -> Option<Self> {
        phases.first()?;
        let main = phases.iter().filter(|phase| phase.within.is_none()).take(MAIN_MAX);
        let finer = phases.iter().filter(|phase| phase.within.is_some()).take(FINER_MAX);
        let kept = main.chain(finer);
        let same = known.find(|known| {
            let theirs = known.names.iter().map(|(name, within)| (name, within));
            theirs.eq(kept.clone().map(|phase| (&phase.name, &phase.within)))
        });
        let names = match same {
            Some(same) => same.names.clone(),
            None => kept.clone().map(|phase| (phase.name.clone(), phase.within.clone())).collect(),
        };
        Some(Self { names, times: kept.map(Times::of).collect() })
    }

    pub fn rows(&self) -> impl Iterator<Item = PhaseRow<'_>> {
        self.names.iter().zip(&self.times).map(|((name, within), times)| {
            let [min, max, sum] = [times.min, times.max, times.sum].map(f64::from);
            let is_spread = times.workers > 0 && (min + max + sum).is_finite();
            let workers = is_spread.then_some(Spread { min, max, sum, count: times.workers });
            PhaseRow { name, within: within.as_ref(), seconds: times.time, workers }
        })
    }

    fn has_finer(&self) -> bool {
        self.names[self.times.len() - 1].1.is_some()
    }

    fn main_only(&self) -> Option<Self> {
        let main = self.rows().take_while(|row| row.within.is_none()).count();
        (main > 0).then(|| Self { names: self.names.clone(), times: self.times[..main].into() })
    }
}

impl Times {
    fn of(phase: &Phase) -> Self {
        let Spread { min, max, sum, count } = phase.workers.unwrap_or_default();
        let [min, max, sum] = [min, max, sum].map(|seconds| seconds as f32);
        Self { time: phase.time.as_secs_f32(), min, max, sum, workers: count }
    }
}

/// Old, ordinary pauses give up their finer phases, and then, if that is not enough, all of them.
pub(super) fn keep_within_budget(pauses: &mut VecDeque<Record>) {
    let rows = |record: &Record| record.phases.as_ref().map_or(0, |phases| phases.times.len());
    let mut total: usize = pauses.iter().map(rows).sum();
    if total <= BUDGET {
        return;
    }
    let mut by_length = Vec::with_capacity(PAUSES_KEPT);
    by_length.extend(pauses.iter().filter(|it| rows(it) > 0).map(|it| (it.duration, it.id)));
    let (longest, ..) = by_length.select_nth_unstable_by(SPARED, |a, b| b.0.total_cmp(&a.0));

    let old = pauses.len().saturating_sub(SPARED);
    for drop_all in [false, true] {
        for record in pauses.range_mut(..old) {
            if total <= BUDGET {
                return;
            }
            if let Some(phases) = &record.phases
                && (drop_all || phases.has_finer())
                && longest.iter().all(|(_, id)| *id != record.id)
            {
                total -= rows(record);
                record.phases = if drop_all { None } else { phases.main_only().map(Arc::new) };
                total += rows(record);
            }
        }
    }
}
