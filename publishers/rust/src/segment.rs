//! What all of a publisher's handles share.
//!
//! Every write starts from [`Segment::words`] or a [`Word`], which give `None` after a failed
//! set-up and in a forked child. The locks are for set-up alone and are taken only behind that
//! check, because a child may inherit them held.

use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicU64, AtomicUsize};
use std::sync::{Arc, Mutex, PoisonError};

use crate::format::{Geometry, entry, put_text, status};
use crate::mapping::{Mapping, Word};
use crate::ring::Ring;
use crate::{Error, Limit};

/// An entry's index plus one, or 0 for a name that could not be declared.
pub type Id = u16;

pub struct Segment {
    mapping: Option<Arc<Mapping>>,
    failure: Option<Error>,
    pub geometry: Geometry,
    declaring: Mutex<()>,
    /// The file has a copy, which is never read back.
    declared: AtomicUsize,
    free_rings: Mutex<Vec<Ring>>,
}

impl Segment {
    pub fn new(mapping: Result<Mapping, Error>, geometry: Geometry) -> Self {
        Self {
            failure: mapping.as_ref().err().cloned(),
            mapping: mapping.ok().map(Arc::new),
            geometry,
            declaring: Mutex::new(()),
            declared: AtomicUsize::new(0),
            free_rings: Mutex::new((0..geometry.rings).rev().map(Ring::new).collect()),
        }
    }

    #[inline]
    pub fn words(&self) -> Option<&[AtomicU64]> {
        self.mapping.as_ref()?.words()
    }

    /// How many entries the table has.
    #[inline]
    pub fn declared(&self) -> usize {
        self.declared.load(Acquire)
    }

    pub fn error(&self) -> Option<Error> {
        let Some(words) = self.words() else { return self.failure.clone().or(Some(Error::Forked)) };
        Limit::in_mask(words[status::REFUSED_OFFSET].load(Relaxed)).next().map(Error::Limit)
    }

    /// Inlined and unable to panic, so that a hot path that may come here needs no stack frame.
    #[inline]
    pub fn refuse(&self, limit: Limit) {
        if let Some(refused) = self.words().and_then(|words| words.get(status::REFUSED_OFFSET)) {
            refused.fetch_or(1 << limit as u32, Relaxed);
        }
    }

    /// Adds an entry to the table, or finds the same one there. Counters are never shared.
    pub fn declare(&self, class: u64, detail: u64, parent: Id, name: &str) -> Id {
        let Some(words) = self.words() else { return 0 };
        if name.is_empty() || name.len() > entry::MAX_NAME_BYTES || name.contains('\0') {
            self.refuse(Limit::Name);
            return 0;
        }
        let mut wanted = [0; entry::LEN];
        wanted[0] =
            entry::CLASS.put(class) | entry::DETAIL.put(detail) | entry::PARENT.put(parent.into());
        put_text(&mut wanted[entry::NAME_OFFSET..], name);

        let _declaring = self.declaring.lock();
        let declared = self.declared();
        let entry = |index| words[self.geometry.entry_offset(index)..].iter().zip(wanted);
        let is_same =
            |&index: &usize| entry(index).all(|(word, value)| word.load(Relaxed) == value);
        if let Some(index) = (0..declared).find(is_same).filter(|_| class != entry::COUNTER) {
            return index as Id + 1;
        }
        if declared == self.geometry.table_entries {
            self.refuse(Limit::Names);
            return 0;
        }
        entry(declared).for_each(|(word, value)| word.store(value, Relaxed));
        let unset = if class == entry::COUNTER { 0 } else { f64::NAN.to_bits() };
        words[self.geometry.value_offset(declared)].store(unset, Relaxed);
        // Pairs with the reader, which reads this count before it reads the entries.
        words[status::DECLARED_OFFSET].store(declared as u64 + 1, Release);
        self.declared.store(declared + 1, Release);
        declared as Id + 1
    }

    /// Declares an entry, and returns its value.
    pub fn declare_value(&self, class: u64, detail: u64, name: &str) -> Word {
        let index = usize::from(self.declare(class, detail, 0, name)).checked_sub(1);
        let word = || Word::at(self.mapping.as_ref()?, self.geometry.value_offset(index?));
        word().unwrap_or_else(Word::nowhere)
    }

    pub fn take_ring(&self) -> Option<Ring> {
        self.words()?;
        let ring = self.free_rings.lock().unwrap_or_else(PoisonError::into_inner).pop();
        if ring.is_none() {
            self.refuse(Limit::Writers);
        }
        ring
    }

    pub fn return_ring(&self, ring: Ring) {
        if self.words().is_some() {
            self.free_rings.lock().unwrap_or_else(PoisonError::into_inner).push(ring);
        }
    }
}
