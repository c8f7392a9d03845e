//! Where the time of one kind of pause goes, and how evenly its workers share it.
//!
//! Invariant: the totals of the main phases, with `other`, sum to the time of the pauses counted.

use super::breakdown::Tally;
use super::table::Table;
use super::{Origin, Settings};
use crate::event::step::phase::OTHER;
use crate::event::{Pause, Phase, Spread};

const MAIN_PHASES_MAX: usize = 20;
const PARENTS_MAX: usize = 24;
const FINER_PHASES_MAX: usize = 96;
const WORK_ITEMS_MAX: usize = 12;
/// No real time or count comes near, and no sum of such values can overflow.
const VALUE_MAX: f64 = 1e30;

#[derive(Clone, Debug)]
pub struct Phases {
    /// Pauses whose phases were known.
    pub pauses: u64,
    main: Table<PhaseStats, MAIN_PHASES_MAX>,
    other: PhaseStats,
    /// By the phase they are part of, then by name. `FINER_PHASES_MAX` in all.
    finer: Table<Table<PhaseStats, FINER_PHASES_MAX>, PARENTS_MAX>,
    finer_count: usize,
}

#[derive(Clone, Debug)]
pub struct PhaseStats {
    /// Its share of the pause: wall time, or the workers' mean.
    pub time: Tally,
    /// In seconds. `None` for a phase that has only ever been serial.
    pub workers: Option<Workers>,
    pub items: Table<Workers, WORK_ITEMS_MAX>,
}

/// A value that each worker has, such as its time in a phase, over the workers that really ran.
#[derive(Clone, Copy, Debug, Default)]
pub struct Workers {
    /// In the latest pause that had it.
    pub latest: Spread,
    /// Pauses that had it since watching began. The totals are over those.
    pub pauses: u64,
    pub min_total: f64,
    pub mean_total: f64,
    pub max_total: f64,
    pub sum_total: f64,
    pub count_total: u64,
}

impl Workers {
    /// The slowest worker over the average one, since watching began: 1 is perfectly even.
    pub fn imbalance(&self) -> Option<f64> {
        imbalance(self.max_total, self.mean_total)
    }

    pub fn latest_imbalance(&self) -> Option<f64> {
        imbalance(self.latest.max, self.latest.mean())
    }

    fn add(&mut self, spread: Spread, origin: Origin) {
        self.latest = spread;
        if origin.is_live() {
            self.pauses += 1;
            self.min_total += spread.min;
            self.mean_total += spread.mean();
            self.max_total += spread.max;
            self.sum_total += spread.sum;
            self.count_total = self.count_total.saturating_add(spread.count.into());
        }
    }
}

/// A log rounds each figure by itself, so a maximum can come out a little under the mean.
fn imbalance(max: f64, mean: f64) -> Option<f64> {
    Some(max / mean).filter(|ratio| ratio.is_finite()).map(|ratio| ratio.max(1.0))
}

fn is_sound(spread: &Spread) -> bool {
    let in_range = |value| (0.0..=VALUE_MAX).contains(value);
    spread.count > 0
        && spread.min <= spread.max
        && [spread.min, spread.max, spread.sum].iter().all(in_range)
}

impl PhaseStats {
    fn new(settings: &Settings) -> Self {
        Self { time: Tally::new(settings), workers: None, items: Table::default() }
    }

    #[inline(always)]
    fn add_workers(&mut self, phase: &Phase, origin: Origin, settings: &Settings) {
        if let Some(spread) = phase.workers.filter(is_sound) {
            self.workers.get_or_insert_default().add(spread, origin);
        }
        for item in
            phase.items.iter().filter(|item| settings.phase_detail && is_sound(&item.spread))
        {
            if let Some(workers) = self.items.row(&item.name, Workers::default) {
                workers.add(item.spread, origin);
            }
        }
    }
}

impl Phases {
    pub(super) fn new(settings: &Settings) -> Self {
        let other = PhaseStats::new(settings);
        Self { pauses: 0, main: Table::default(), other, finer: Table::default(), finer_count: 0 }
    }

    /// The phases that do not overlap, ending with `other`.
    pub fn main(&self) -> impl Iterator<Item = (&str, &PhaseStats)> {
        let named = self.main.iter().map(|(name, stats)| (name.as_str(), stats));
        named.chain([(OTHER, &self.other)])
    }

    /// The phases that are part of another: that one's name, and their own.
    pub fn finer(&self) -> impl Iterator<Item = (&str, &str, &PhaseStats)> {
        self.finer.iter().flat_map(|(within, parts)| {
            parts.iter().map(move |(name, stats)| (within.as_str(), name.as_str(), stats))
        })
    }

    pub(super) fn add(&mut self, pause: &Pause, origin: Origin, settings: &Settings) {
        self.pauses += origin.count();
        let seconds = pause.duration.as_secs_f64();
        let main =
            || pause.phases.iter().filter(|phase| phase.within.is_none() && phase.name != OTHER);
        // Rounding in a log, or a publisher's overlapping timers, can claim more than there was.
        let claimed: f64 = main().map(|phase| phase.time.as_secs_f64()).sum();
        let scale = if claimed > seconds { seconds / claimed } else { 1.0 };

        let mut unclaimed = seconds;
        for phase in main() {
            let Some(stats) = self.main.row(&phase.name, || PhaseStats::new(settings)) else {
                continue;
            };
            let share = phase.time.as_secs_f64() * scale;
            stats.time.add(share, pause.explicit, origin);
            stats.add_workers(phase, origin, settings);
            unclaimed -= share;
        }
        self.other.time.add(unclaimed.max(0.0), pause.explicit, origin);

        if settings.phase_detail {
            self.add_finer(pause, origin, settings);
        }
    }

    fn add_finer(&mut self, pause: &Pause, origin: Origin, settings: &Settings) {
        // The parts of one phase mostly come together, and then share one search for it.
        let are_siblings = |one: &Phase, next: &Phase| match (&one.within, &next.within) {
            (Some(one), Some(next)) => std::ptr::eq(one.as_str(), next.as_str()),
            (one, next) => one.is_none() && next.is_none(),
        };
        for siblings in pause.phases.chunk_by(are_siblings) {
            let Some(within) = &siblings[0].within else { continue };
            let Some(parts) = self.finer.row(within, Table::default) else { continue };
            for phase in siblings {
                if self.finer_count >= FINER_PHASES_MAX && parts.get(&phase.name).is_none() {
                    continue;
                }
                let new = || {
                    self.finer_count += 1;
                    PhaseStats::new(settings)
                };
                if let Some(stats) = parts.row(&phase.name, new) {
                    stats.time.add(phase.time.as_secs_f64(), pause.explicit, origin);
                    stats.add_workers(phase, origin, settings);
                }
            }
        }
    }
}
