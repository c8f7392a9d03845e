//! The names that a publisher has declared.

use tenured_publish::Unit;
use tenured_publish::format::{WORD, entry};

use super::{KINDS, Words, by_code, text};
use crate::event::{Expectation, Kind, Name};

#[derive(Clone, Debug, PartialEq)]
pub enum Entry {
    Counter(Unit),
    Gauge(Unit),
    SpaceUsed,
    SpaceCapacity,
    SpaceMax,
    Step(Kind),
    Cause,
    MainPhase(Kind),
    FinerPhase { within: Name },
    WorkItem { phase: u64 },
    ConcurrentPhase,
}

/// By index. An entry that we do not understand is `None`, so that later versions can add classes.
#[derive(Clone, Debug, Default)]
pub struct Table(Vec<Option<(Name, Entry)>>);

impl Table {
    /// How many entries have been read.
    pub fn count(&self) -> usize {
        self.0.len()
    }

    /// Adds the whole entries in `bytes`, and returns what they lead us to expect.
    pub fn extend(&mut self, bytes: &[u8]) -> Vec<Expectation> {
        let known = self.count();
        for bytes in bytes.chunks_exact(entry::LEN * WORD) {
            self.0.push(self.decode(bytes));
        }
        let expectations = self.0[known..].iter().flatten().map(|(name, entry)| match *entry {
            Entry::Step(kind) => Some(Expectation::Step(kind, name.clone())),
            Entry::MainPhase(kind) => Some(Expectation::Phases(kind)),
            Entry::ConcurrentPhase => Some(Expectation::Concurrent(name.clone())),
            _ => None,
        });
        expectations.flatten().collect()
    }

    pub fn get(&self, id: u64) -> Option<&(Name, Entry)> {
        self.0.get(usize::try_from(id).ok()?.checked_sub(1)?)?.as_ref()
    }

    /// Each entry that has a word in `values`, with that word.
    pub fn with<'a>(&'a self, values: &[u64]) -> impl Iterator<Item = (&'a Name, &'a Entry, u64)> {
        let entries = self.0.iter().zip(values);
        entries
            .filter_map(|(entry, &value)| entry.as_ref().map(|(name, entry)| (name, entry, value)))
    }

    fn decode(&self, bytes: &[u8]) -> Option<(Name, Entry)> {
        let [tag] = Words::array(bytes, 0)?;
        let (detail, parent) = (entry::DETAIL.get(tag), entry::PARENT.get(tag));
        let entry = match entry::CLASS.get(tag) {
            entry::COUNTER => Entry::Counter(by_code(&Unit::ALL, detail)?),
            entry::GAUGE => Entry::Gauge(by_code(&Unit::ALL, detail)?),
            entry::SPACE_USED => Entry::SpaceUsed,
            entry::SPACE_CAPACITY => Entry::SpaceCapacity,
            entry::SPACE_MAX => Entry::SpaceMax,
            entry::STEP => Entry::Step(by_code(&KINDS, detail)?),
            entry::CAUSE => Entry::Cause,
            entry::PHASE if parent == 0 => Entry::MainPhase(by_code(&KINDS, detail)?),
            entry::PHASE => Entry::FinerPhase { within: self.get(parent)?.0.clone() },
            entry::WORK_ITEM => Entry::WorkItem { phase: parent },
            entry::CONCURRENT_PHASE => Entry::ConcurrentPhase,
            _ => return None,
        };
        Some((text(bytes.get(entry::NAME_OFFSET * WORD..)?)?, entry))
    }
}
