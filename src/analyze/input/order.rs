//! Puts the parts of a log in the order in which they were written.
//!
//! Names do not give that order, because rotation wraps round. Times of writing do not, once files
//! have been copied. Content does not, when a restart has set the clock and the numbers back. So
//! parts whose content joins up make a chain, and the other two clues only order the chains.

use std::collections::HashMap;

use anyhow::Context;
use jiff::{SignedDuration, Timestamp};

use super::parts::Part;
use super::survey::{RotatedName, Survey};
use crate::source::hotspot::log::parse::Position;

/// A part can start in a concurrent cycle whose number is older, or after numbers without a pause.
const NUMBERS_BACK_MAX: u32 = 16;
const NUMBERS_ON_MAX: u32 = 3;
/// How far two parts of one run may disagree on when it started.
const DRIFT_MAX: SignedDuration = SignedDuration::from_mins(1);

/// What is known to lie between a part and the one before it.
#[derive(Clone, Copy)]
pub enum Seam {
    /// Nothing. The parser goes by the content.
    Unknown,
    Gap,
    NewRun,
}

struct Placed {
    part: Part,
    name: RotatedName,
    first: Position,
    last: Position,
    dates: Option<(Timestamp, Timestamp)>,
    /// The highest number in its rotated set.
    top: Option<u32>,
}

/// Parts that follow one another. It is never empty.
struct Chain(Vec<Placed>);

pub fn oldest_first(parts: Vec<Part>) -> anyhow::Result<Vec<(Seam, Part)>> {
    if parts.len() == 1 {
        return Ok(parts.into_iter().map(|part| (Seam::Unknown, part)).collect());
    }
    let (without_collections, placed) = survey(parts)?;
    let mut ordered =
        Vec::from_iter(without_collections.into_iter().map(|part| (Seam::Unknown, part)));
    let placed = Vec::from_iter(in_order(chains(placed)).into_iter().flat_map(|chain| chain.0));
    let seams = placed.windows(2).map(|pair| pair[0].seam_before(&pair[1]));
    let seams = Vec::from_iter([Seam::Unknown].into_iter().chain(seams));
    ordered.extend(seams.into_iter().zip(placed.into_iter().map(|placed| placed.part)));
    Ok(ordered)
}

/// Leaves out copies, and what was found beside the log and is no part of it.
fn survey(parts: Vec<Part>) -> anyhow::Result<(Vec<Part>, Vec<Placed>)> {
    let (mut without_collections, mut placed) = (Vec::new(), Vec::<Placed>::new());
    let (mut originals, mut tops) = (HashMap::new(), HashMap::new());
    for part in parts {
        let Survey { name, is_gc_log, ends, dates, fingerprint } =
            Survey::of(&part).with_context(|| format!("cannot read {}", part.name))?;
        let Some((first, last)) = ends else {
            without_collections.extend((is_gc_log || part.is_named).then_some(part));
            continue;
        };
        let original = *originals.entry(fingerprint).or_insert(placed.len());
        if placed.get(original).is_none_or(|original| !original.name.matches(&name)) {
            let top = tops.entry(name.stem.clone()).or_insert(None);
            *top = name.number.max(*top);
            placed.push(Placed { part, name, first, last, dates, top: None });
        }
    }
    placed.iter_mut().for_each(|placed| placed.top = tops[&placed.name.stem]);
    Ok((without_collections, placed))
}

fn chains(mut parts: Vec<Placed>) -> Vec<Chain> {
    parts.sort_by_key(|placed| {
        (placed.first, placed.part.modified, placed.name.number.unwrap_or(u32::MAX))
    });
    let mut chains: Vec<Chain> = Vec::new();
    for part in parts {
        let fitting = chains.iter_mut().rev().filter(|chain| chain.last().joins(&part));
        match fitting.max_by_key(|chain| (chain.last().is_named_before(&part), chain.last().last)) {
            Some(chain) => chain.0.push(part),
            None => chains.push(Chain(vec![part])),
        }
    }
    // A JVM that starts takes the place in the ring after the last of the JVM before it.
    while let Some((earlier, later)) =
        (0..chains.len()).filter(|&later| chains[later].starts_run()).find_map(|later| {
            let precedes = |chain: &Chain| {
                !chain.starts_run() && chain.last().is_one_below(chains[later].first())
            };
            Some((chains.iter().position(precedes)?, later))
        })
    {
        let mut run = std::mem::take(&mut chains[later].0);
        chains[earlier].0.append(&mut run);
        chains.remove(later);
    }
    chains
}

/// A chain is of a later run if its JVM started after the chains before it had been written.
/// Otherwise nothing says that they are different runs, and their content orders them.
fn in_order(mut chains: Vec<Chain>) -> Vec<Chain> {
    let are_dated = chains.iter().all(|chain| chain.last().dates.is_some());
    let life = |chain: &Chain| {
        let Placed { part, last, dates, .. } = chain.last();
        let by_file = || Some((part.modified?.checked_sub(last.time?).ok()?, part.modified?));
        if are_dated { *dates } else { by_file() }
    };
    chains.sort_by_key(|chain| life(chain).map(|(_, ended)| ended));
    let (mut era, mut ended_before) = (0, None);
    let mut keyed = Vec::new();
    for chain in chains {
        let (started, ended) = life(&chain).unzip();
        era += usize::from(started >= ended_before && started.is_some());
        ended_before = ended;
        let position = (!chain.starts_run()).then_some(chain.first().first);
        let is_newest = !are_dated && chain.last().is_live() && !chain.last().name.is_current;
        keyed.push(((is_newest, era, position), chain));
    }
    keyed.sort_by_key(|(key, _)| *key);
    keyed.into_iter().map(|(_, chain)| chain).collect()
}

impl Chain {
    fn first(&self) -> &Placed {
        &self.0[0]
    }

    fn last(&self) -> &Placed {
        &self.0[self.0.len() - 1]
    }

    fn starts_run(&self) -> bool {
        self.first().first.id == Some(0)
    }
}

impl Placed {
    /// Whether its JVM was writing to it last, so that nothing of that run can follow.
    fn is_live(&self) -> bool {
        self.name.is_current || self.name.number.is_none() && self.top.is_some()
    }

    fn is_one_below(&self, next: &Self) -> bool {
        self.name.stem == next.name.stem
            && self.name.number.is_some_and(|number| Some(number + 1) == next.name.number)
    }

    /// The JVM counts up and wraps round to 0. logrotate counts down.
    fn is_named_before(&self, next: &Self) -> bool {
        let wraps = self.name.number == self.top && next.name.number == Some(0);
        self.is_one_below(next)
            || next.is_one_below(self)
            || self.name.stem == next.name.stem && (wraps || next.name.number.is_none())
    }

    fn may_precede(&self, next: &Self) -> bool {
        let starts =
            self.dates.zip(next.dates).map(|(ours, theirs)| ours.0.duration_until(theirs.0));
        !self.is_live()
            && self.first.time <= next.first.time
            && self.last.time <= next.last.time
            && starts.is_none_or(|apart| apart.abs() <= DRIFT_MAX)
    }

    /// JDK 8 does not number its collections, so there the names have to show that none is missing.
    fn joins(&self, next: &Self) -> bool {
        self.may_precede(next)
            && match self.last.id.zip(next.first.id) {
                Some((last, first)) => {
                    last.saturating_sub(first) <= NUMBERS_BACK_MAX
                        && first.saturating_sub(last) <= NUMBERS_ON_MAX
                }
                None => self.is_named_before(next),
            }
    }

    fn seam_before(&self, next: &Self) -> Seam {
        let is_same_set = self.name.stem == next.name.stem && self.top.is_some();
        if self.is_live() {
            Seam::NewRun
        } else if is_same_set
            && next.first.id.is_none()
            && self.may_precede(next)
            && !self.joins(next)
        {
            Seam::Gap
        } else {
            Seam::Unknown
        }
    }
}
