//! Turns a record into the event that it tells of.

use std::array;
use std::time::Duration;

use tenured_publish::format::{body, record};

use super::{Entry, INCIDENTS, KINDS, Record, Table, Words, by_code, sizes};
use crate::event::{
    Basis, ConcurrentPhase, Event, Pause, Phase, Promoted, RememberedSet, Sizes, Spread, View,
    WorkItem,
};

/// `None` for a record that is malformed or of a type that we do not know. An id that names the
/// wrong sort of thing is left out. Times are counted from `clock_anchor`.
pub fn event(record: &Record, table: &Table, clock_anchor: u64) -> Option<Event> {
    let mut words = Words::new(record.body);
    let tag = words.next()?;
    let subject = body::SUBJECT.get(tag);
    let fields = Fields::take(&mut words)?;
    let duration = fields.time(body::DURATION_FIELD);
    let end = record.time.checked_sub(clock_anchor).map(Duration::from_nanos);
    let start = end.zip(duration).and_then(|(end, duration)| end.checked_sub(duration));
    let name = |id, is_wanted: fn(&Entry) -> bool| {
        table.get(id).filter(|(_, entry)| is_wanted(entry)).map(|(name, _)| name.clone())
    };

    Some(match record.record_type {
        record::PAUSE => Event::Pause(Pause {
            kind: by_code(&KINDS, subject)?,
            view: View::Whole,
            step: name(body::STEP.get(tag), |entry| matches!(entry, Entry::Step(_))),
            cause: name(body::CAUSE.get(tag), |entry| *entry == Entry::Cause),
            explicit: body::EXPLICIT.get(tag) == 1,
            start,
            duration: duration?,
            before: fields.sizes(body::BEFORE_FIELDS),
            after: fields.sizes(body::AFTER_FIELDS),
            promoted: match body::PROMOTION_AMBIGUOUS.get(tag) {
                0 => fields.0[body::PROMOTED_FIELD].map_or(Promoted::NotReported, Promoted::Bytes),
                _ => Promoted::Ambiguous,
            },
            survived: fields.0[body::SURVIVED_FIELD],
            phases: phases(words, table),
            ..Pause::default()
        }),
        record::CONCURRENT => Event::Concurrent(ConcurrentPhase {
            name: name(subject, |entry| *entry == Entry::ConcurrentPhase)?,
            start,
            duration: duration?,
            workers: fields.0[body::WORKERS_FIELD].and_then(|count| count.try_into().ok()),
            before: fields.sizes(body::BEFORE_FIELDS),
            after: fields.sizes(body::AFTER_FIELDS),
            allocated: None,
        }),
        record::REMEMBERED_SET => Event::RememberedSet(RememberedSet {
            basis: by_code(&[Basis::Period, Basis::RunningTotal], subject)?,
            concurrent_cards: fields.0[0],
            mutator_cards: fields.0[1],
            refinement_buffers: fields.0[2],
            mutator_buffers: fields.0[3],
            coarsenings: fields.0[4],
            refinement_cpu: fields.time(5),
            sampling_cpu: fields.time(6),
            size_bytes: fields.0[7],
            occupied_cards: fields.0[8],
        }),
        record::INCIDENT => Event::Incident { kind: by_code(&INCIDENTS, subject)?, duration },
        _ => return None,
    })
}

struct Fields([Option<u64>; body::FIELDS]);

impl Fields {
    /// Takes a mask and its fields, passing over any that a later version has added.
    fn take(words: &mut Words) -> Option<Self> {
        let (mut mask, mut fields) = (words.next()?, [None; body::FIELDS]);
        while mask != 0 {
            let value = words.next()?;
            if let Some(field) = fields.get_mut(mask.trailing_zeros() as usize) {
                *field = Some(value);
            }
            mask &= mask - 1;
        }
        Some(Self(fields))
    }

    fn time(&self, field: usize) -> Option<Duration> {
        self.0[field].map(Duration::from_nanos)
    }

    fn sizes(&self, first: usize) -> Sizes {
        sizes(array::from_fn(|offset| self.0[first + offset]))
    }
}

/// A phase as far as the measures so far tell of it.
struct Measured {
    id: u64,
    wall: Option<Duration>,
    phase: Phase,
}

fn phases(mut words: Words, table: &Table) -> Vec<Phase> {
    let mut next_measure = || Some([words.next()?, words.next()?, words.next()?, words.next()?]);
    let mut measured: Vec<Measured> = Vec::new();
    while let Some([tag, min, max, sum]) = next_measure() {
        let (id, count) = (body::MEASURE_ID.get(tag), body::MEASURE_WORKERS.get(tag) as u32);
        let spread = |per_unit: f64| {
            let [min, max, sum] = [min, max, sum].map(|value| value as f64 / per_unit);
            (count > 0).then_some(Spread { min, max, sum, count })
        };
        if let Some((name, Entry::WorkItem { phase })) = table.get(id) {
            if let Some((spread, known)) =
                spread(1.0).zip(find_or_add(&mut measured, *phase, table))
            {
                known.phase.items.push(WorkItem { name: name.clone(), spread });
            }
        } else if let Some(known) = find_or_add(&mut measured, id, table) {
            match spread(1e9) {
                None => known.wall = Some(Duration::from_nanos(sum)),
                // As when workers ran the phase, were taken in, and then ran it again.
                Some(later) => {
                    let earlier = known.phase.workers;
                    known.phase.workers =
                        Some(earlier.map_or(later, |earlier| both(earlier, later)));
                    let mean = Duration::from_nanos(sum / u64::from(count));
                    known.phase.time = known.phase.time.saturating_add(mean);
                }
            }
        }
    }
    let finish =
        |known: Measured| Phase { time: known.wall.unwrap_or(known.phase.time), ..known.phase };
    measured.into_iter().map(finish).collect()
}

fn find_or_add<'a>(all: &'a mut Vec<Measured>, id: u64, table: &Table) -> Option<&'a mut Measured> {
    if let Some(index) = all.iter().rposition(|known| known.id == id) {
        return all.get_mut(index);
    }
    let (name, within) = match table.get(id)? {
        (name, Entry::MainPhase(_)) => (name.clone(), None),
        (name, Entry::FinerPhase { within }) => (name.clone(), Some(within.clone())),
        _ => return None,
    };
    all.push(Measured { id, wall: None, phase: Phase { name, within, ..Phase::default() } });
    all.last_mut()
}

/// Two rounds of one phase, one after the other. Its workers are taken to be the same, and the
/// quickest and slowest of each round to add up, since each round waits for its slowest.
fn both(first: Spread, second: Spread) -> Spread {
    Spread {
        min: first.min + second.min,
        max: first.max + second.max,
        sum: first.sum + second.sum,
        count: first.count.max(second.count),
    }
}
