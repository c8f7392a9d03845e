//! Gathers the phases of one pause, and arranges them so that the main ones do not overlap.
//!
//! A pause has all its main phases or none: with some missing, their time would pass for `other`.

mod parents;
mod table;
mod titles;

use std::time::Duration;

use super::scan::Scanner;
use crate::event::{Kind, Name, Phase, Spread, WorkItem};
use parents::Parents;
pub use table::coarse_phase;
use table::{EVACUATE, MARK, POST_EVACUATE, PRE_EVACUATE, Role, Row, RowSet};
use titles::Title;
pub use titles::Titles;

/// Far more than any JDK prints. These stop a log without pause lines from piling up rows.
const PHASES_MAX: usize = 160;
/// Room for all of a usual report, so that it is never moved.
const PHASES_USUAL: usize = 48;
const TIMERS_USUAL: usize = 4;
const ITEMS_MAX: usize = 16;
const ITEMS_USUAL: usize = 4;

/// A phase that is timed by a line or bracket of its own, and not in G1's report.
#[derive(Clone, Copy, PartialEq)]
pub struct Timer(&'static str);

impl Timer {
    pub fn titled(title: &[u8]) -> Option<Self> {
        table::timer(title).map(Self)
    }
}

#[derive(Default)]
pub struct PhaseRows {
    found: Vec<Phase>,
    rows: usize,
    parents: Parents,
    /// The rows of the table that may be in `found`, so that a new one needs no search.
    maybe_found: RowSet,
    /// JDK 8 gives the number of workers once, above their rows.
    workers: Option<u32>,
    /// G1's report has had its first row, and its last.
    report_began: bool,
    report_ended: bool,
}

impl PhaseRows {
    pub fn timer(&mut self, Timer(name): Timer, time: Duration) {
        self.add(name, time);
    }

    /// CMS can run a young collection at the start of a remark.
    pub fn young_collection(&mut self, time: Duration) {
        self.add(table::YOUNG_COLLECTION, time);
    }

    /// Takes a row of G1's report, with its indentation.
    #[inline(always)]
    pub fn row(&mut self, titles: &mut Titles, text: &[u8]) {
        if let Some((title, values)) = titles.read(self.rows, text) {
            self.take(title, values);
        }
    }

    /// Takes the inside of one of JDK 8's brackets. Gives `None` unless it is a title and figures.
    pub fn bracket(&mut self, titles: &mut Titles, indent: usize, text: &[u8]) -> Option<()> {
        let (title, values) = titles.read(self.rows, text)?;
        let has_figures = matches!(values.0, [b'0'..=b'9', ..] | [b'M', b'i', b'n', b':', ..]);
        (title.is_capitalized && has_figures).then(|| self.take(title.indented(indent), values))
    }

    #[inline(always)]
    fn take(&mut self, title: Title, values: Scanner) {
        self.rows = self.rows.saturating_add(1);
        self.parents.close(title.indent);
        let place = match title.row {
            Some(&Row { name, role: Role::Item, .. }) if !title.is_time => {
                return self.item(name, values);
            }
            Some(Row { role: Role::Item, .. }) | None => None,
            Some(row) => self.timed_row(row, values),
        };
        self.report_began |= title.begins_report;
        self.report_ended |= title.ends_report;
        self.parents.open(title.indent, place);
    }

    fn item(&mut self, name: &'static str, values: Scanner) {
        let Some(parent) = self.parents.innermost() else { return };
        let items = &mut self.found[parent].items;
        if let Some(spread) = values.spread(self.workers).filter(|_| items.len() < ITEMS_MAX) {
            push_with(items, ITEMS_USUAL, || WorkItem { name: Name::new_static(name), spread });
        }
    }

    /// Gives the place of the row's phase.
    fn timed_row(&mut self, row: &Row, mut values: Scanner) -> Option<usize> {
        let (time, workers) = if let Some(time) = values.attempt(Scanner::duration) {
            self.workers =
                values.expect(", GC Workers: ").and_then(Scanner::count).or(self.workers);
            (time, None)
        } else {
            let Spread { min, max, sum, count } = values.spread(self.workers)?;
            let seconds = Spread { min: min / 1e3, max: max / 1e3, sum: sum / 1e3, count };
            (Duration::from_nanos((seconds.mean() * 1e9 + 0.5) as u64), Some(seconds))
        };
        let within = if let Role::Part(within) = row.role { Some(within) } else { None };
        let place = if self.maybe_found.insert(row) { None } else { self.place(row.name, within) };
        self.add_at(place, (row.name, within), time, workers)
    }

    /// Adds to a main phase that has no workers.
    fn add(&mut self, name: &'static str, time: Duration) {
        self.maybe_found = RowSet::ALL;
        self.add_at(self.main(name), (name, None), time, None);
    }

    #[inline(always)]
    fn add_at(
        &mut self,
        place: Option<usize>,
        (name, within): (&'static str, Option<&'static str>),
        time: Duration,
        workers: Option<Spread>,
    ) -> Option<usize> {
        if let Some(place) = place {
            self.found[place].time = self.found[place].time.saturating_add(time);
            return Some(place);
        }
        let place = Some(self.found.len()).filter(|&len| len < PHASES_MAX)?;
        let room = if self.rows > 0 { PHASES_USUAL } else { TIMERS_USUAL };
        push_with(&mut self.found, room, || {
            let (name, within) = (Name::new_static(name), within.map(Name::new_static));
            Phase { name, within, time, workers, items: Vec::new() }
        });
        Some(place)
    }

    fn place(&self, name: &str, within: Option<&str>) -> Option<usize> {
        let is_it = |phase: &Phase| phase.name == name && phase.within.as_deref() == within;
        self.found.iter().position(is_it)
    }

    fn main(&self, name: &str) -> Option<usize> {
        self.found.iter().position(|phase| phase.within.is_none() && phase.name == name)
    }

    fn time(&self, main: &str) -> Option<Duration> {
        self.main(main).map(|place| self.found[place].time)
    }

    fn total(&self, counts: impl Fn(&Phase) -> bool) -> Duration {
        let times = self.found.iter().filter(|phase| counts(phase)).map(|phase| phase.time);
        times.fold(Duration::ZERO, Duration::saturating_add)
    }

    pub fn finish(mut self, kind: Kind) -> Vec<Phase> {
        let is_whole = match kind {
            Kind::Young if self.report_began && self.report_ended => {
                self.untangle_report();
                true
            }
            Kind::Young => self.time(table::SCAVENGE).is_some(),
            Kind::Full => {
                self.found.retain(|phase| phase.within.is_none());
                for phase in &mut self.found {
                    if !table::OF_FULL_COLLECTION.contains(&phase.name.as_str()) {
                        phase.within = Some(Name::new_static(MARK));
                    }
                }
                self.time(MARK).is_some()
            }
            Kind::Cycle | Kind::Unknown => self
                .found
                .iter()
                .any(|phase| phase.within.is_none() && phase.name != table::YOUNG_COLLECTION),
        };
        if is_whole { self.found } else { Vec::new() }
    }

    /// G1 reports wall times that contain one another. What is left of each after its main phases
    /// are taken out stays a phase, so that the pause's `other` is G1's own.
    fn untangle_report(&mut self) {
        // The JDKs that count the wait as a part of the preparation print it below that row.
        let wait = self
            .main(table::ROOT_REGION_WAIT)
            .filter(|&place| Some(place) > self.main(PRE_EVACUATE))
            .map_or(Duration::ZERO, |place| self.found[place].time);
        self.keep_remainder(PRE_EVACUATE, wait);

        let weak = [table::REFERENCE_PROCESSING, table::WEAK_PROCESSING];
        self.keep_remainder(
            POST_EVACUATE,
            self.total(|phase| phase.within.is_none() && weak.contains(&phase.name.as_str())),
        );

        let is_workers = |phase: &Phase| phase.within.is_none() && phase.workers.is_some();
        if let Some(place) = self.main(EVACUATE).filter(|_| self.found.iter().any(is_workers)) {
            self.keep_remainder(EVACUATE, self.total(is_workers));
            self.found[place].name = Name::new_static(table::WORKER_WAIT);
        }
    }

    /// JDK 8 has no row for what comes before and after evacuation, so there the parts add up.
    fn keep_remainder(&mut self, main: &'static str, claimed: Duration) {
        match self.main(main) {
            Some(place) => self.found[place].time = self.found[place].time.saturating_sub(claimed),
            None => self.add(main, self.total(|part| part.within.as_deref() == Some(main))),
        }
    }
}

/// Makes the value in its place, where `push` would make it aside and copy it. The first value
/// brings `room` for the others.
#[inline(always)]
fn push_with<T>(list: &mut Vec<T>, room: usize, make: impl FnOnce() -> T) {
    if list.capacity() == 0 {
        *list = Vec::with_capacity(room);
    }
    list.extend(std::iter::once_with(make));
}
