//! Passes on each event once, however many of a JVM's logs have it.
//!
//! The logs can differ in decorators and in tags, and each can lose lines, so none is chosen to
//! speak for the rest. They do print the same number and the same duration for the same thing.

use std::collections::VecDeque;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::mem;

use super::follower::Numbered;
use crate::event::Event;

const REMEMBERED_MAX: usize = 1024;

/// What one read of one log gave.
pub struct Batch {
    pub log: u32,
    /// The log has just been found, or was behind.
    pub is_late: bool,
    pub events: Vec<Numbered>,
}

#[derive(Default)]
pub struct Echoes {
    /// Oldest first.
    remembered: VecDeque<Heard>,
    /// The latest collection of which something has been forgotten.
    forgotten: Option<Heard>,
}

#[derive(Clone, Copy)]
struct Heard {
    fingerprint: u64,
    id: Option<u32>,
    log: u32,
}

impl Echoes {
    /// What is new in the batches, in order of time. Of two that have an event, the first speaks.
    pub fn merge(&mut self, batches: Vec<Batch>) -> impl Iterator<Item = Event> + use<> {
        let needs_sorting = batches.len() > 1;
        let mut timed = Vec::new();
        for Batch { log, is_late, events } in batches {
            // An event without a time stays behind the one before it.
            let mut time = None;
            for (id, event) in events {
                if !self.is_echo(log, is_late, id, &event) {
                    time = event.end().max(time);
                    timed.push((time, event));
                }
            }
        }
        if needs_sorting {
            timed.sort_by_key(|&(time, _)| time);
        }
        timed.into_iter().map(|(_, event)| event)
    }

    /// Whether another log than `log` has told this already. One that `is_late` may be telling what
    /// has been forgotten, and is then not believed.
    fn is_echo(&mut self, log: u32, is_late: bool, id: Option<u32>, event: &Event) -> bool {
        let Some(fingerprint) = fingerprint(id, event) else { return false };
        let is_stale =
            is_late && self.forgotten.is_some_and(|seen| seen.log != log && id <= seen.id);
        if is_stale
            || self.remembered.iter().any(|seen| seen.log != log && seen.fingerprint == fingerprint)
        {
            return true;
        }
        if self.remembered.len() == REMEMBERED_MAX {
            let oldest = self.remembered.pop_front();
            self.forgotten = self.forgotten.into_iter().chain(oldest).max_by_key(|seen| seen.id);
        }
        self.remembered.push_back(Heard { fingerprint, id, log });
        false
    }
}

/// `None` for an event that does no harm twice.
fn fingerprint(id: Option<u32>, event: &Event) -> Option<u64> {
    let mut hasher = DefaultHasher::new();
    (id, mem::discriminant(event)).hash(&mut hasher);
    match event {
        Event::Pause(pause) => (&pause.step, pause.duration).hash(&mut hasher),
        // A cycle's duration may be measured from stamps, which differ between logs.
        Event::Concurrent(phase) => phase.name.hash(&mut hasher),
        Event::Incident { kind, duration } => (kind, duration).hash(&mut hasher),
        Event::Stops(stops) => (stops.stopped, stops.reaching).hash(&mut hasher),
        Event::RememberedSet(set) => {
            (set.concurrent_cards, set.coarsenings, set.size_bytes, set.occupied_cards)
                .hash(&mut hasher);
        }
        _ => return None,
    }
    Some(hasher.finish())
}
