//! Turns successive copies of the records into pauses, each counted once.
//!
//! The runtime numbers its collections and keeps one total of their pauses, so what fell between
//! two polls is known exactly in number and time. It was young unless an old record has changed
//! since, and then its kind is unknown.
//!
//! Invariant: the lifetime counts add up to the latest index, and the times to the runtime's total,
//! both without a background collection that is still running.

use std::time::Duration;

use super::current::Current;
use super::records::{OLDEST, Record, Records, SPACES};
use crate::event::{Event, Kind, Lifetime, Name, Pause, Promoted, Sizes, View, step};

const FIRST_OLD_SPACE: usize = OLDEST as usize;

#[derive(Clone, Debug)]
pub struct Ledger {
    /// The latest finished collection in the young, the full and the two background records.
    finished: [Record; 4],
    /// In the order of [`Kind::ALL`].
    totals: [Lifetime; 4],
    /// The end of a background collection that was taken for finished when it was first seen.
    /// The next collection's estimate takes it in.
    surplus: Duration,
    latest_end: Duration,
}

impl Default for Ledger {
    fn default() -> Self {
        Self {
            finished: Default::default(),
            totals: Kind::ALL.map(|kind| Lifetime { kind, count: 0, time: Duration::ZERO }),
            surplus: Duration::ZERO,
            latest_end: Duration::ZERO,
        }
    }
}

impl Ledger {
    pub fn lifetime(&self) -> Vec<Lifetime> {
        let is_shown = |total: &Lifetime| total.kind != Kind::Unknown || total.count > 0;
        let mut totals = self.totals;
        totals[Kind::Cycle as usize].time += self.surplus;
        totals.into_iter().filter(is_shown).collect()
    }

    pub fn count(&self) -> u64 {
        self.totals.iter().map(|total| total.count).sum()
    }

    fn time(&self) -> Duration {
        self.totals.iter().map(|total| total.time).sum()
    }

    pub fn latest(&self) -> Option<&Record> {
        self.finished.iter().max_by_key(|record| record.index()).filter(|latest| latest.index() > 0)
    }

    /// Whether a blocking record has a new index, but still has the sizes of the collection before.
    pub fn is_half_written(&self, records: &Records) -> bool {
        let mut pairs = [&records.young, &records.full].into_iter().zip(&self.finished);
        pairs.any(|(now, before)| now.index() != before.index() && now.ends_as(before))
    }

    /// The events since the last call, or `None` if `records` do not follow from the ones before.
    pub fn advance(&mut self, records: &Records, current: Option<Current>) -> Option<Vec<Event>> {
        let [first, second] = &records.background;
        let (mut new, mut running) = (Vec::new(), None);
        let kinds = [Kind::Young, Kind::Full, Kind::Cycle, Kind::Cycle];
        for (slot, now) in [&records.young, &records.full, first, second].into_iter().enumerate() {
            let before = self.finished[slot];
            if now.index().checked_sub(before.index())? == 0 {
                continue;
            }
            let has_ended = now.is_finished() && !now.ends_as(&before);
            if kinds[slot] != Kind::Cycle || has_ended || now.has_new_totals(&before) {
                new.push((slot, kinds[slot], now));
            } else if now.index() > records.full.index() {
                // Otherwise it was planned, and then done as a blocking collection instead.
                running = Some((now, before));
            }
        }
        new.sort_by_key(|(.., record)| record.index());

        let collections = records.latest_index().checked_sub(running.is_some().into())?;
        let unseen = collections.checked_sub(self.count())?.checked_sub(new.len() as u64)?;
        let seen_time = new.iter().flat_map(|(.., record)| record.pauses()).sum();
        let rest = records.total_pause.checked_sub(self.time())?.checked_sub(seen_time)?;
        if unseen > 0 && rest.is_zero() {
            return None;
        }
        // A running collection's pauses are in the total as soon as they end.
        let rest = rest.saturating_sub(running.map_or(Duration::ZERO, pauses_so_far));

        let mut events = Vec::new();
        // A record is believed if the total bears it out, or cannot because of other collections.
        let is_borne_out = rest.is_zero() || unseen > 0 || running.is_some();
        let (unseen, rest) = match is_borne_out {
            true => (unseen, rest),
            false => (new.len() as u64, rest + seen_time),
        };
        self.surplus = if unseen == 0 && running.is_none() { rest } else { Duration::ZERO };
        if unseen > 0 {
            let has_old = new.iter().any(|&(_, kind, _)| kind != Kind::Young);
            let kind = if has_old || running.is_some() { Kind::Unknown } else { Kind::Young };
            events.push(Event::Unseen { kind, count: unseen, total: rest, view: View::Whole });
            self.add(kind, unseen, rest);
        }

        // Only the latest end is kept. The others are put just before it, which is within a poll.
        let mut end = records.latest_end.saturating_sub(seen_time).max(self.latest_end);
        for (slot, kind, record) in new {
            self.finished[slot] = *record;
            if !is_borne_out {
                continue;
            }
            let plan = current.filter(|plan| plan.index == record.index());
            for mut pause in pauses(kind, record) {
                pause.explicit = plan.is_some_and(|plan| plan.is_explicit());
                pause.cause = plan.and_then(|plan| plan.cause()).map(Name::new_static);
                pause.start = Some(end);
                end += pause.duration;
                events.push(Event::Pause(pause));
            }
            self.add(kind, 1, record.pauses().into_iter().sum());
            self.latest_end = end;
        }
        Some(events)
    }

    fn add(&mut self, kind: Kind, count: u64, time: Duration) {
        let total = &mut self.totals[kind as usize];
        (total.count, total.time) = (total.count + count, total.time + time);
    }
}

/// The time that a running background collection has paused for. Its record keeps the second pause
/// of the collection before it, until its own second pause replaces that.
fn pauses_so_far((now, before): (&Record, Record)) -> Duration {
    let [first, second] = now.pauses();
    first + if second == before.pauses()[1] { Duration::ZERO } else { second }
}

fn pauses(kind: Kind, record: &Record) -> Vec<Pause> {
    let (before, after) = (sizes(record.used_before()), sizes(record.used_after()));
    let after = Sizes { heap_capacity: Some(record.committed()), ..after };
    let [duration, second] = record.pauses();
    let pause = |step: &str| Pause { kind, step: Some(step.into()), duration, ..Pause::default() };
    match kind {
        Kind::Cycle => vec![
            Pause { before, ..pause(step::INITIAL_MARK) },
            Pause { duration: second, after, ..pause(step::REMARK) },
        ],
        Kind::Full if record.is_compacted() => {
            vec![Pause { before, after, ..pause(step::COMPACTING) }]
        }
        Kind::Full => vec![Pause { before, after, ..pause(step::NON_COMPACTING) }],
        _ => {
            let [old_before, old_after] =
                [record.used_before(), record.used_after()].map(|used| used[FIRST_OLD_SPACE]);
            // Generation 2 shrinks while a background collection sweeps it.
            let promoted = old_after.checked_sub(old_before);
            vec![Pause {
                before,
                after,
                promoted: promoted.map_or(Promoted::Ambiguous, Promoted::Bytes),
                survived: promoted.map(|bytes| record.survived().saturating_sub(bytes)),
                ..pause(SPACES[usize::from(record.generation())])
            }]
        }
    }
}

/// Large and pinned objects are collected only with generation 2, so they count as old.
fn sizes(used: [u64; 5]) -> Sizes {
    let (young, old) = used.split_at(FIRST_OLD_SPACE);
    Sizes {
        heap_used: Some(used.iter().sum()),
        young_used: Some(young.iter().sum()),
        old_used: Some(old.iter().sum()),
        ..Sizes::default()
    }
}
