//! Our place in one ring, and the exact account of what we missed.
//!
//! The writer may overwrite a slot while we copy it, so we check the copy and never the original.
//! Invariant: since watching began, records delivered plus records lost equals records published,
//! and pauses delivered plus pauses unseen equals the ring's own totals, kind by kind.

use std::ops::Range;
use std::time::Duration;

use tenured_publish::format::{WORD, record};

use super::decode::{Fault, KINDS, Record, Total, Totals};
use crate::event::{Event, View};

pub const SLOT_BYTES: usize = record::SLOT_LEN * WORD;
const MAX_RECORD_SLOTS: u64 = (record::MAX_LEN / record::SLOT_LEN) as u64;

/// Events from several rings, each with the time by which they are put in order.
#[derive(Default)]
pub struct Timeline {
    pub backlog: Vec<(u64, Event)>,
    pub live: Vec<(u64, Event)>,
}

pub struct Cursor {
    /// Records that start below this position are from before watching began.
    watched_from: u64,
    /// The next position at which a record may start.
    scanned: u64,
    /// The end of the last whole record.
    confirmed: u64,
    /// What the last whole record said. Unknown at first in a ring that was already in use.
    last: Option<Checkpoint>,
    lost: u64,
}

#[derive(Clone, Copy, Default)]
struct Checkpoint {
    next_sequence: u64,
    totals: Totals,
    /// The latest of the times so far, so that sorting by time keeps one ring's order.
    time: u64,
}

/// Slots to copy. The copy goes on past `starts`, so that the last record in it is not cut.
pub struct Window {
    pub copy: Range<u64>,
    starts: Range<u64>,
}

impl Cursor {
    /// Watches from position `watched_from`, after a look at up to `backlog` slots before it.
    pub fn new(watched_from: u64, backlog: u64) -> Self {
        let scanned = watched_from.saturating_sub(backlog);
        let last = (watched_from == 0).then(Checkpoint::default);
        Self { watched_from, scanned, confirmed: 0, last, lost: 0 }
    }

    pub fn lost(&self) -> u64 {
        self.lost
    }

    pub fn totals(&self) -> Option<Totals> {
        self.last.map(|last| last.totals)
    }

    pub fn is_behind(&self, head: u64) -> bool {
        self.scanned < head
    }

    /// What to read next of a ring of `capacity` slots whose writer is at `head`.
    pub fn window(&mut self, head: u64, capacity: u64, most: u64) -> Result<Option<Window>, Fault> {
        if head < self.scanned {
            // A head never goes back, so this one or the last was garbled.
            self.scanned = self.confirmed;
            self.watched_from = self.watched_from.min(head);
        }
        if head <= self.scanned {
            // The newest record is overwritten only by a writer whose head has moved on.
            return if head == self.confirmed { Ok(None) } else { Err(Fault::GarbledRing) };
        }
        let start = self.scanned.max(head.saturating_sub(capacity));
        let end = head.min(start.saturating_add(most));
        let copy = start..head.min(end.saturating_add(MAX_RECORD_SLOTS));
        Ok(Some(Window { copy, starts: start..end }))
    }

    /// Takes in the copy of a window. `decode` gives the event of each whole record.
    pub fn drain(
        &mut self,
        window: &Window,
        copy: &[u8],
        timeline: &mut Timeline,
        mut decode: impl FnMut(&Record) -> Result<Option<Event>, Fault>,
    ) -> Result<(), Fault> {
        self.scanned = window.starts.start;
        while window.starts.contains(&self.scanned) {
            let offset = (self.scanned - window.copy.start) as usize * SLOT_BYTES;
            let expected = self.last.map_or(0, |last| last.next_sequence);
            match Record::decode(copy.get(offset..).unwrap_or_default(), self.scanned) {
                Some(record) if record.sequence >= expected => {
                    self.deliver(&record, decode(&record)?, timeline);
                    self.scanned = self.scanned.saturating_add(record.slots as u64);
                    self.confirmed = self.scanned;
                }
                _ => self.scanned += 1,
            }
        }
        Ok(())
    }

    fn deliver(&mut self, record: &Record, event: Option<Event>, timeline: &mut Timeline) {
        let is_live = self.scanned >= self.watched_from;
        let events = if is_live { &mut timeline.live } else { &mut timeline.backlog };
        let time = self.last.map_or(record.time, |last| last.time.max(record.time));
        if let Some(last) = self.last {
            if record.sequence > last.next_sequence {
                events.push((time, Event::Gap(View::Whole)));
                self.lost += if is_live { record.sequence - last.next_sequence } else { 0 };
            }
            events.extend(
                unseen(last.totals, record.totals, event.as_ref()).map(|lost| (time, lost)),
            );
        }
        events.extend(event.map(|event| (time, event)));
        let next_sequence = record.sequence.saturating_add(1);
        self.last = Some(Checkpoint { next_sequence, totals: record.totals, time });
    }
}

/// The pauses by which a ring's totals have grown, other than `seen`.
fn unseen(before: Totals, after: Totals, seen: Option<&Event>) -> impl Iterator<Item = Event> {
    (0..KINDS.len()).filter_map(move |index| {
        let (kind, before, after) = (KINDS[index], before[index], after[index]);
        let seen = match seen {
            Some(Event::Pause(pause)) if pause.kind == kind => {
                Total { count: 1, nanos: pause.duration.as_nanos() as u64 }
            }
            _ => Total::default(),
        };
        let count = after.count.saturating_sub(before.count).saturating_sub(seen.count);
        let nanos = after.nanos.saturating_sub(before.nanos).saturating_sub(seen.nanos);
        (count > 0).then(|| Event::Unseen {
            kind,
            view: View::Whole,
            count,
            total: Duration::from_nanos(nanos),
        })
    })
}
