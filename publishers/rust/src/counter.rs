//! Numbers that the daemon reads as they stand.

use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use crate::segment::Segment;

/// The value word of one table entry.
#[derive(Clone)]
pub(crate) struct Cell {
    segment: Arc<Segment>,
    /// Out of range for an entry that could not be declared.
    offset: usize,
}

impl Cell {
    pub fn declare(segment: &Arc<Segment>, class: u64, detail: u64, name: &str) -> Self {
        let index = usize::from(segment.declare(class, detail, 0, name)).checked_sub(1);
        let offset = index.map_or(usize::MAX, |index| segment.geometry.value_offset(index));
        Self { segment: Arc::clone(segment), offset }
    }

    fn is_declared(&self) -> bool {
        self.offset != usize::MAX
    }

    #[inline]
    fn word(&self) -> Option<&AtomicU64> {
        self.segment.words()?.get(self.offset)
    }
}

/// A total that only grows.
///
/// It has one owner, which saves the cost of an atomic addition. Give each thread its own: the
/// daemon adds up the counters that share a name and unit.
pub struct Counter(pub(crate) Cell);

impl Counter {
    /// False if its name was refused, or set-up had failed.
    pub fn is_declared(&self) -> bool {
        self.0.is_declared()
    }

    /// Adds to the total.
    #[inline]
    pub fn add(&mut self, amount: u64) {
        self.add_unguarded(amount);
    }

    /// Copies a total that the collector keeps itself.
    #[inline]
    pub fn set(&mut self, total: u64) {
        self.set_unguarded(total);
    }

    /// For a binding that cannot prove that it has one caller. Two at once can lose an addition.
    #[doc(hidden)]
    #[inline]
    pub fn add_unguarded(&self, amount: u64) {
        if let Some(word) = self.0.word() {
            word.store(word.load(Relaxed).wrapping_add(amount), Relaxed);
        }
    }

    #[doc(hidden)]
    #[inline]
    pub fn set_unguarded(&self, total: u64) {
        if let Some(word) = self.0.word() {
            word.store(total, Relaxed);
        }
    }
}

/// A number that goes up and down. It has no series until it is set.
#[derive(Clone)]
pub struct Gauge(pub(crate) Cell);

impl Gauge {
    /// False if its name was refused, or set-up had failed.
    pub fn is_declared(&self) -> bool {
        self.0.is_declared()
    }

    /// Replaces the value. NaN means unknown.
    #[inline]
    pub fn set(&self, value: f64) {
        if let Some(word) = self.0.word() {
            word.store(value.to_bits(), Relaxed);
        }
    }
}

/// The sizes of one part of the heap, in bytes.
#[derive(Clone)]
pub struct Space(pub(crate) [Gauge; 3]);

impl Space {
    /// False if its name was refused, or set-up had failed.
    pub fn is_declared(&self) -> bool {
        self.0.iter().all(Gauge::is_declared)
    }

    /// Replaces its sizes: in use, available without growing, and the most it may grow to.
    pub fn set(&self, used: u64, capacity: Option<u64>, max: Option<u64>) {
        for (gauge, bytes) in self.0.iter().zip([Some(used), capacity, max]) {
            gauge.set(bytes.map_or(f64::NAN, |bytes| bytes as f64));
        }
    }
}
