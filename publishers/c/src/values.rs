//! Constants and plain structures. The numbers are those of the format, so they never change.

use std::time::Duration;

use tenured_publish::{RememberedSet, Sizes, Tuning};

/// The kind of a collection of the young generation.
pub const TENURED_YOUNG: u32 = 0;
/// The kind of a short stop that belongs to a concurrent or incremental cycle.
pub const TENURED_CYCLE: u32 = 1;
/// The kind of a collection of the whole heap.
pub const TENURED_FULL: u32 = 2;

/// A count, or any other plain number.
pub const TENURED_UNIT_COUNT: u32 = 0;
/// Bytes.
pub const TENURED_UNIT_BYTES: u32 = 1;
/// Seconds.
pub const TENURED_UNIT_SECONDS: u32 = 2;
/// Nanoseconds, which are exported as seconds.
pub const TENURED_UNIT_NANOSECONDS: u32 = 3;
/// A share, where 1 is all.
pub const TENURED_UNIT_RATIO: u32 = 4;

/// An incident: there was no room to copy a live object to.
pub const TENURED_EVACUATION_FAILURE: u32 = 0;
/// An incident: the old generation could not take a promotion.
pub const TENURED_PROMOTION_FAILURE: u32 = 1;
/// An incident: the heap filled before a concurrent cycle could finish.
pub const TENURED_CONCURRENT_MODE_FAILURE: u32 = 2;
/// An incident: a requested collection cut a concurrent cycle short.
pub const TENURED_CONCURRENT_MODE_INTERRUPTED: u32 = 3;
/// An incident: a very large allocation set off a pause.
pub const TENURED_HUMONGOUS_ALLOCATION: u32 = 4;
/// An incident: a thread waited for the collector to free memory.
pub const TENURED_ALLOCATION_STALL: u32 = 5;

/// Pauses do not report promoted bytes.
pub const TENURED_PROMOTION_NONE: u32 = 0;
/// The collector counts the bytes that it promotes.
pub const TENURED_PROMOTION_EXACT: u32 = 1;
/// The collector infers them from the old generation's growth.
pub const TENURED_PROMOTION_ESTIMATED: u32 = 2;

/// A number that may be unknown, as it is when left zero. `TENURED_KNOWN(n)` makes one.
#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct tenured_optional {
    /// Whether there is a value.
    pub known: bool,
    /// The value.
    pub value: u64,
}

impl tenured_optional {
    pub(crate) fn get(self) -> Option<u64> {
        self.known.then_some(self.value)
    }

    pub(crate) fn time(self) -> Option<Duration> {
        self.get().map(Duration::from_nanos)
    }

    pub(crate) fn small(self) -> Option<u32> {
        self.get()?.try_into().ok()
    }
}

/// Heap sizes in bytes. A heap with one generation has only `heap_*`.
#[repr(C)]
pub struct tenured_sizes {
    /// In objects, live or not yet collected.
    pub heap_used: tenured_optional,
    /// What the heap holds without growing.
    pub heap_capacity: tenured_optional,
    /// What the heap may grow to.
    pub heap_max: tenured_optional,
    /// The young generation's part of `heap_used`.
    pub young_used: tenured_optional,
    /// The young generation's part of `heap_capacity`.
    pub young_capacity: tenured_optional,
    /// The old generation's part of `heap_used`.
    pub old_used: tenured_optional,
    /// The old generation's part of `heap_capacity`.
    pub old_capacity: tenured_optional,
    /// What the old generation may grow to.
    pub old_max: tenured_optional,
}

impl From<&tenured_sizes> for Sizes {
    fn from(sizes: &tenured_sizes) -> Self {
        Self {
            heap_used: sizes.heap_used.get(),
            heap_capacity: sizes.heap_capacity.get(),
            heap_max: sizes.heap_max.get(),
            young_used: sizes.young_used.get(),
            young_capacity: sizes.young_capacity.get(),
            old_used: sizes.old_used.get(),
            old_capacity: sizes.old_capacity.get(),
            old_max: sizes.old_max.get(),
        }
    }
}

/// How the collector is set up, as far as the daemon's estimates depend on it.
#[repr(C)]
pub struct tenured_tuning {
    /// The processors that the program may use.
    pub processors: tenured_optional,
    /// The threads that do concurrent work.
    pub concurrent_threads: tenured_optional,
    /// The longest pause that the collector aims for.
    pub pause_goal_ns: tenured_optional,
    /// The collector's own weight, in percent, for a new promotion sample.
    pub promotion_weight: tenured_optional,
}

impl From<&tenured_tuning> for Tuning {
    fn from(tuning: &tenured_tuning) -> Self {
        Self {
            processors: tuning.processors.small(),
            concurrent_threads: tuning.concurrent_threads.small(),
            pause_goal: tuning.pause_goal_ns.time(),
            promotion_weight: tuning.promotion_weight.small(),
        }
    }
}

/// A reading of the remembered sets and of the threads that refine them.
#[repr(C)]
pub struct tenured_remembered_set {
    /// The counts and times are since the runtime started, and not since the previous reading.
    pub running_totals: bool,
    /// Cards that refinement threads refined.
    pub concurrent_cards: tenured_optional,
    /// Cards that the program's own threads refined.
    pub mutator_cards: tenured_optional,
    /// Buffers that refinement threads handled.
    pub refinement_buffers: tenured_optional,
    /// Buffers that the program's own threads handled.
    pub mutator_buffers: tenured_optional,
    /// Times that a set fell back to a coarser form.
    pub coarsenings: tenured_optional,
    /// CPU time of the refinement threads.
    pub refinement_cpu_ns: tenured_optional,
    /// CPU time of the sampling thread.
    pub sampling_cpu_ns: tenured_optional,
    /// The memory that the sets take now.
    pub size_bytes: tenured_optional,
    /// The cards that they hold now.
    pub occupied_cards: tenured_optional,
}

impl From<&tenured_remembered_set> for RememberedSet {
    fn from(reading: &tenured_remembered_set) -> Self {
        Self {
            running_totals: reading.running_totals,
            concurrent_cards: reading.concurrent_cards.get(),
            mutator_cards: reading.mutator_cards.get(),
            refinement_buffers: reading.refinement_buffers.get(),
            mutator_buffers: reading.mutator_buffers.get(),
            coarsenings: reading.coarsenings.get(),
            refinement_cpu: reading.refinement_cpu_ns.time(),
            sampling_cpu: reading.sampling_cpu_ns.time(),
            size_bytes: reading.size_bytes.get(),
            occupied_cards: reading.occupied_cards.get(),
        }
    }
}

/// Collector work that ran beside the program.
#[repr(C)]
pub struct tenured_concurrent {
    /// When it began.
    pub start_ns: u64,
    /// Its wall time.
    pub duration_ns: u64,
    /// How many threads did the work.
    pub workers: tenured_optional,
    /// The heap as it began.
    pub before: tenured_sizes,
    /// The heap as it ended.
    pub after: tenured_sizes,
}
