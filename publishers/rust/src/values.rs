//! The plain values that a collector reports. An enum's numbers are its codes in the format.

use std::time::Duration;

use rustix::time::{ClockId, clock_gettime};

use crate::format::status;

/// The coarse class of a pause, which is the `kind` label of its metrics.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// A collection of the young generation.
    Young = 0,
    /// A short stop that belongs to a concurrent or incremental cycle.
    Cycle = 1,
    /// A collection of the whole heap.
    Full = 2,
}

impl Kind {
    /// In the order of their codes.
    pub const ALL: [Self; 3] = [Self::Young, Self::Cycle, Self::Full];
}

/// What a counter or gauge measures, which decides the metric that carries it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unit {
    /// A count or any other plain number: `tenured_policy_value`.
    Count = 0,
    /// `tenured_policy_bytes`.
    Bytes = 1,
    /// `tenured_policy_seconds`.
    Seconds = 2,
    /// Exported in seconds. Counters are whole numbers, so this is the unit for one of time.
    Nanoseconds = 3,
    /// A share, where 1 is all: `tenured_policy_ratio`.
    Ratio = 4,
}

impl Unit {
    /// In the order of their codes.
    pub const ALL: [Self; 5] =
        [Self::Count, Self::Bytes, Self::Seconds, Self::Nanoseconds, Self::Ratio];
}

/// Something that went wrong, or nearly did.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Incident {
    /// There was no room to copy a live object to.
    EvacuationFailure = 0,
    /// The old generation could not take a promotion.
    PromotionFailure = 1,
    /// The heap filled before a concurrent cycle could finish.
    ConcurrentModeFailure = 2,
    /// A requested collection cut a concurrent cycle short.
    ConcurrentModeInterrupted = 3,
    /// A very large allocation set off a pause.
    HumongousAllocation = 4,
    /// A thread waited for the collector to free memory.
    AllocationStall = 5,
}

impl Incident {
    /// In the order of their codes.
    pub const ALL: [Self; 6] = [
        Self::EvacuationFailure,
        Self::PromotionFailure,
        Self::ConcurrentModeFailure,
        Self::ConcurrentModeInterrupted,
        Self::HumongousAllocation,
        Self::AllocationStall,
    ];
}

/// How a collector knows the bytes that it promotes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Promotion {
    /// It counts them.
    Exact = 1,
    /// It infers them from the old generation's growth, and can be off.
    Estimated = 2,
}

/// A reading of `CLOCK_MONOTONIC`, which is also the clock of `std::time::Instant`, Python's
/// `time.monotonic_ns` and Node's `process.hrtime`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Timestamp(u64);

impl Timestamp {
    /// Reads the clock, through the vDSO.
    #[inline]
    pub fn now() -> Self {
        let now = clock_gettime(ClockId::Monotonic);
        Self(now.tv_sec as u64 * 1_000_000_000 + now.tv_nsec as u64)
    }

    /// Takes a reading that was made elsewhere.
    pub const fn from_nanos(nanos: u64) -> Self {
        Self(nanos)
    }

    /// The clock's own number.
    pub const fn as_nanos(self) -> u64 {
        self.0
    }

    /// The time from then until now.
    #[inline]
    pub fn elapsed(self) -> Duration {
        Duration::from_nanos(Self::now().0.saturating_sub(self.0))
    }
}

#[inline]
pub(crate) fn nanos(duration: Duration) -> u64 {
    u64::try_from(duration.as_nanos()).unwrap_or(u64::MAX)
}

/// Heap sizes in bytes. Leave out what you do not know; a heap with one generation has only `heap_*`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Sizes {
    /// In objects, live or not yet collected.
    pub heap_used: Option<u64>,
    /// What the heap holds without growing.
    pub heap_capacity: Option<u64>,
    /// What the heap may grow to.
    pub heap_max: Option<u64>,
    /// The young generation's part of `heap_used`.
    pub young_used: Option<u64>,
    /// The young generation's part of `heap_capacity`.
    pub young_capacity: Option<u64>,
    /// The old generation's part of `heap_used`.
    pub old_used: Option<u64>,
    /// The old generation's part of `heap_capacity`.
    pub old_capacity: Option<u64>,
    /// What the old generation may grow to.
    pub old_max: Option<u64>,
}

impl Sizes {
    pub(crate) fn fields(self) -> [Option<u64>; status::HEAP_LEN] {
        [
            self.heap_used,
            self.heap_capacity,
            self.heap_max,
            self.young_used,
            self.young_capacity,
            self.old_used,
            self.old_capacity,
            self.old_max,
        ]
    }
}

/// Collector work that ran beside the program.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Concurrent {
    /// When it began.
    pub start: Timestamp,
    /// Its wall time.
    pub duration: Duration,
    /// How many threads did the work.
    pub workers: Option<u32>,
    /// The heap as it began.
    pub before: Sizes,
    /// The heap as it ended.
    pub after: Sizes,
}

impl Concurrent {
    /// Work that began at `start` and has just ended.
    pub fn since(start: Timestamp) -> Self {
        Self { start, duration: start.elapsed(), ..Self::default() }
    }
}

/// A reading of the remembered sets and of the threads that refine them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct RememberedSet {
    /// The counts and times are since the runtime started, and not since the previous reading.
    /// Prefer this, since it stays right when a record is lost.
    pub running_totals: bool,
    /// Cards that refinement threads refined.
    pub concurrent_cards: Option<u64>,
    /// Cards that the program's own threads refined.
    pub mutator_cards: Option<u64>,
    /// Buffers that refinement threads handled.
    pub refinement_buffers: Option<u64>,
    /// Buffers that the program's own threads handled.
    pub mutator_buffers: Option<u64>,
    /// Times that a set fell back to a coarser form.
    pub coarsenings: Option<u64>,
    /// CPU time of the refinement threads.
    pub refinement_cpu: Option<Duration>,
    /// CPU time of the sampling thread.
    pub sampling_cpu: Option<Duration>,
    /// The memory that the sets take now.
    pub size_bytes: Option<u64>,
    /// The cards that they hold now.
    pub occupied_cards: Option<u64>,
}

impl RememberedSet {
    pub(crate) fn fields(self) -> [Option<u64>; 9] {
        [
            self.concurrent_cards,
            self.mutator_cards,
            self.refinement_buffers,
            self.mutator_buffers,
            self.coarsenings,
            self.refinement_cpu.map(nanos),
            self.sampling_cpu.map(nanos),
            self.size_bytes,
            self.occupied_cards,
        ]
    }
}

/// How the collector is set up, as far as the daemon's estimates depend on it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Tuning {
    /// The processors that the program may use.
    pub processors: Option<u32>,
    /// The threads that do concurrent work.
    pub concurrent_threads: Option<u32>,
    /// The longest pause that the collector aims for.
    pub pause_goal: Option<Duration>,
    /// The collector's own weight, in percent, for a new promotion sample.
    pub promotion_weight: Option<u32>,
}

impl Tuning {
    pub(crate) fn fields(self) -> [Option<u64>; status::TUNING_LEN] {
        [
            self.processors.map(u64::from),
            self.concurrent_threads.map(u64::from),
            self.pause_goal.map(nanos),
            self.promotion_weight.map(u64::from),
        ]
    }
}
