//! The phases of recent pauses, packed small, and the rule for which pauses keep theirs.

use std::collections::VecDeque;
use std::sync::Arc;

use super::{PAUSES_KEPT, Record};
use crate::event::{Name, Pause, Phase, Spread};

/// Rows for all of a runtime's pauses together.
pub const BUDGET: usize = 800;
const MAIN_MAX: usize = 20;
const FINER_MAX: usize = 60;

/// This many of the latest pauses, and of the longest, keep every phase.
const SPARED: usize = 4;
const _: () = assert!(2 * SPARED * (MAIN_MAX + FINER_MAX) <= BUDGET);

/// A finer phase in which no worker spent this share of the pause is not kept. G1 logs dozens.
const NEGLIGIBLE: f64 = 0.005;

/// One pause's phases.
#[derive(Clone, Debug)]
pub struct PackedPhases {
    main: Table,
    finer: Option<Table>,
}

#[derive(Clone, Debug)]
struct Table {
    /// Each phase's name and what it is within. Most pauses share these with an earlier one.
    names: Arc<[(Name, Option<Name>)]>,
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

impl PackedPhases {
    /// `None` when there are none.
    pub(super) fn new<'a>(
        pause: &Pause,
        known: impl Iterator<Item = &'a Self> + Clone,
    ) -> Option<Self> {
        let least = NEGLIGIBLE * pause.duration.as_secs_f64();
        let matters = |phase: &&Phase| {
            phase.workers.map_or(phase.time.as_secs_f64(), |workers| workers.max) >= least
        };
        let main = pause.phases.iter().filter(|phase| phase.within.is_none());
        let finer = pause.phases.iter().filter(|phase| phase.within.is_some()).filter(matters);
        Some(Self {
            main: Table::new(main.take(MAIN_MAX), known.clone().map(|phases| &phases.main))?,
            finer: Table::new(
                finer.take(FINER_MAX),
                known.filter_map(|phases| phases.finer.as_ref()),
            ),
        })
    }

    /// The main ones first.
    pub fn rows(&self) -> impl Iterator<Item = PhaseRow<'_>> {
        self.main.rows().chain(self.finer.iter().flat_map(Table::rows))
    }

    /// What they take in memory, with their share of the names.
    pub(super) fn bytes(&self) -> usize {
        let table = |table: &Table| {
            size_of_val(&*table.times)
                + size_of_val(&*table.names) / Arc::strong_count(&table.names)
        };
        size_of::<Self>() + table(&self.main) + self.finer.as_ref().map_or(0, table)
    }

    fn len(&self) -> usize {
        self.main.times.len() + self.finer.as_ref().map_or(0, |finer| finer.times.len())
    }
}

impl Table {
    fn new<'a, 'b>(
        phases: impl Iterator<Item = &'a Phase> + Clone,
        mut known: impl Iterator<Item = &'b Self>,
    ) -> Option<Self> {
        phases.clone().next()?;
        let names = phases.clone().map(|phase| (&phase.name, &phase.within));
        let same = known.find(|table| {
            table.names.iter().map(|(name, within)| (name, within)).eq(names.clone())
        });
        let names = match same {
            Some(same) => same.names.clone(),
            None => names.map(|(name, within)| (name.clone(), within.clone())).collect(),
        };
        Some(Self { names, times: phases.map(Times::of).collect() })
    }

    fn rows(&self) -> impl Iterator<Item = PhaseRow<'_>> {
        self.names.iter().zip(&self.times).map(|((name, within), times)| {
            let [min, max, sum] = [times.min, times.max, times.sum].map(f64::from);
            let is_spread = times.workers > 0 && (min + max + sum).is_finite();
            let workers = is_spread.then_some(Spread { min, max, sum, count: times.workers });
            PhaseRow { name, within: within.as_ref(), seconds: times.time, workers }
        })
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
    let rows = |record: &Record| record.phases.as_ref().map_or(0, |phases| phases.len());
    let mut total: usize = pauses.iter().map(rows).sum();
    if total <= BUDGET {
        return;
    }
    let mut by_length = Vec::with_capacity(PAUSES_KEPT);
    by_length.extend(
        pauses.iter().filter(|pause| rows(pause) > 0).map(|pause| (pause.duration, pause.id)),
    );
    let (longest, ..) = by_length.select_nth_unstable_by(SPARED, |a, b| b.0.total_cmp(&a.0));

    let old = pauses.len().saturating_sub(SPARED);
    for drop_all in [false, true] {
        for record in pauses.range_mut(..old) {
            if total <= BUDGET {
                return;
            }
            if let Some(phases) = &record.phases
                && (drop_all || phases.finer.is_some())
                && longest.iter().all(|(_, id)| *id != record.id)
            {
                total -= rows(record);
                let main = phases.main.clone();
                match drop_all {
                    true => record.give_up_phases(),
                    false => record.phases = Some(Arc::new(PackedPhases { main, finer: None })),
                }
                total += rows(record);
            }
        }
    }
}
