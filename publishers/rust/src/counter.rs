//! Numbers that the daemon reads as they stand.

use std::sync::atomic::Ordering::Relaxed;

use crate::mapping::Word;

/// A total that only grows.
///
/// It has one owner, which saves the cost of an atomic addition. Give each thread its own: the
/// daemon adds up the counters that share a name and unit.
pub struct Counter(pub(crate) Word);

impl Counter {
    /// False if its name was refused, or set-up had failed.
    pub fn is_declared(&self) -> bool {
        self.0.is_somewhere()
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
        if let Some(word) = self.0.get() {
            word.store(word.load(Relaxed).wrapping_add(amount), Relaxed);
        }
    }

    #[doc(hidden)]
    #[inline]
    pub fn set_unguarded(&self, total: u64) {
        if let Some(word) = self.0.get() {
            word.store(total, Relaxed);
        }
    }
}

/// A number that goes up and down. It has no series until it is set.
#[derive(Clone)]
pub struct Gauge(pub(crate) Word);

impl Gauge {
    /// False if its name was refused, or set-up had failed.
    pub fn is_declared(&self) -> bool {
        self.0.is_somewhere()
    }

    /// Replaces the value. NaN means unknown.
    #[inline]
    pub fn set(&self, value: f64) {
        if let Some(word) = self.0.get() {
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
