//! What every source says about a runtime. Nothing downstream knows which source said it.
//!
//! Times are on the runtime's own clock, counted from its start, and are only ever compared
//! within one runtime. `None` means unknown, never zero.

mod pause;
mod process;
mod report;
pub mod step;
mod traits;

use std::time::Duration;

pub use crate::text::Name;
pub use pause::{CpuTimes, Kind, Pause, Phase, Promoted, Spread, View, WorkItem};
pub use process::{
    Ending, Exit, ExitReason, Freeze, GroupMemory, Limits, PauseThreads, Pausing, Split, Vitals,
};
pub use report::{Counters, Identity, Lifetime, Report, Unruled};
pub use traits::{HeapLimit, Knob, LiveDataFrom, Traits};

/// Times from here on count from the Unix epoch, as in a log that has dates and no uptimes.
pub const EPOCH_TIMES_FROM: Duration = Duration::from_secs(1_000_000_000);

#[derive(Clone, Debug, PartialEq)]
#[allow(clippy::large_enum_variant, reason = "most events are pauses")]
pub enum Event {
    Pause(Pause),
    /// Pauses that are known only by their number and total time.
    Unseen {
        kind: Kind,
        view: View,
        count: u64,
        total: Duration,
    },
    Concurrent(ConcurrentPhase),
    RememberedSet(RememberedSet),
    /// `duration` is given for allocation stalls.
    Incident {
        kind: Incident,
        duration: Option<Duration>,
    },
    /// The heap as it is now, between pauses. Sizes left out keep their last value.
    Heap(Sizes),
    /// Class metadata, in bytes that are committed.
    Metaspace {
        committed: u64,
    },
    /// An object, or a few, too large for the young generation went straight to the old one.
    LargeObject {
        bytes: u64,
    },
    Stops(Stops),
    /// Added by the collector, for any source.
    Vitals(Vitals),
    Effort(Effort),
    Traits(Traits),
    Tuning(Tuning),
    /// Replaces the earlier ones.
    Settings(Vec<Setting>),
    Expect(Expectation),
    /// Events of this view were lost here, so nothing may be measured across this point.
    Gap(View),
}

impl Event {
    /// When a pause, a stop or a concurrent phase ended, on the runtime's clock.
    pub fn end(&self) -> Option<Duration> {
        match self {
            Self::Pause(pause) => pause.end(),
            Self::Concurrent(phase) => phase.end(),
            Self::Stops(stops) => stops.end,
            _ => None,
        }
    }
}

/// Heap sizes in bytes. A heap with one generation reports only `heap_*`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Sizes {
    pub heap_used: Option<u64>,
    pub heap_capacity: Option<u64>,
    pub heap_max: Option<u64>,
    pub young_used: Option<u64>,
    pub young_capacity: Option<u64>,
    pub old_used: Option<u64>,
    pub old_capacity: Option<u64>,
    pub old_max: Option<u64>,
}

impl Sizes {
    /// The sizes in `top`, and those in `bottom` where it has none.
    pub fn overlay(top: &Self, bottom: &Self) -> Self {
        Self {
            heap_used: top.heap_used.or(bottom.heap_used),
            heap_capacity: top.heap_capacity.or(bottom.heap_capacity),
            heap_max: top.heap_max.or(bottom.heap_max),
            young_used: top.young_used.or(bottom.young_used),
            young_capacity: top.young_capacity.or(bottom.young_capacity),
            old_used: top.old_used.or(bottom.old_used),
            old_capacity: top.old_capacity.or(bottom.old_capacity),
            old_max: top.old_max.or(bottom.old_max),
        }
    }
}

/// Collector work that ran beside the program, reported when it ends.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct ConcurrentPhase {
    /// One of the names in [`step::concurrent`] wherever the work is the same.
    pub name: Name,
    pub start: Option<Duration>,
    pub duration: Duration,
    /// How many threads did the work.
    pub workers: Option<u32>,
    pub before: Sizes,
    pub after: Sizes,
    /// Of a whole cycle: the bytes allocated since the previous one ended, where the collector tells.
    pub allocated: Option<u64>,
}

impl ConcurrentPhase {
    /// Whether it is a whole cycle, of the heap or of its young generation.
    pub fn is_cycle(&self) -> bool {
        self.name.ends_with(step::concurrent::CYCLE)
    }

    pub fn end(&self) -> Option<Duration> {
        self.start?.checked_add(self.duration)
    }
}

/// Times that the program was stopped for any reason, its pauses included.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Stops {
    pub count: u64,
    /// When the last of them ended, where that is known.
    pub end: Option<Duration>,
    pub stopped: Duration,
    /// The part of that time spent waiting for threads to stop, where it is known.
    pub reaching: Option<Duration>,
}

/// What collection has taken of the processors since the runtime started, and how it is paced.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Effort {
    /// The moment up to which the totals run.
    pub at: Duration,
    pub cpu: Duration,
    /// The part of it that the program's own threads were made to do.
    pub assists: Option<Duration>,
    /// The percentage by which the heap may outgrow its live data between cycles.
    pub growth_percent: Option<u32>,
    /// The size at which a cycle must end, while a soft limit holds that down.
    pub goal_under_limit: Option<u64>,
}

/// A reading of the remembered sets and of the threads that refine them.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct RememberedSet {
    /// How to take the counts and times. Sizes are always the present state.
    pub basis: Basis,
    pub concurrent_cards: Option<u64>,
    pub mutator_cards: Option<u64>,
    pub refinement_buffers: Option<u64>,
    pub mutator_buffers: Option<u64>,
    pub coarsenings: Option<u64>,
    pub refinement_cpu: Option<Duration>,
    pub sampling_cpu: Option<Duration>,
    pub size_bytes: Option<u64>,
    pub occupied_cards: Option<u64>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Basis {
    /// Since the previous reading.
    #[default]
    Period,
    /// Since the runtime started.
    RunningTotal,
}

/// Something that went wrong, or nearly did, in a collector.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Incident {
    /// The collector had no room to copy into.
    EvacuationFailure,
    /// It had room, but native code held objects in place.
    PinnedRegions,
    PromotionFailure,
    ConcurrentModeFailure,
    ConcurrentModeInterrupted,
    /// A pause that a humongous allocation set off.
    HumongousAllocation,
    AllocationStall,
}

/// How the runtime is set up, as far as the policy depends on it. Fields left out keep their
/// last value.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Tuning {
    pub processors: Option<u32>,
    pub concurrent_threads: Option<u32>,
    pub pause_goal: Option<Duration>,
    /// The collector's own weight, in percent, for a new promotion sample.
    pub promotion_weight: Option<u32>,
    /// The threads that work in a pause.
    pub parallel_threads: Option<u32>,
    /// An object of half a region or more is humongous.
    pub region_bytes: Option<u64>,
    pub metaspace_max: Option<u64>,
}

/// One of the runtime's known flags. The source has checked the value, so it is no secret.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Setting {
    pub name: &'static str,
    pub value: Name,
}

/// Something the source can report. Its counters start at 0 now, because `increase()` cannot see
/// the step from no series to the first full collection. Repeating one is harmless.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Expectation {
    Pauses(Kind),
    Phases(Kind),
    Step(Kind, Name),
    Concurrent(Name),
    Incident(Incident),
    /// `estimated` where promotion is inferred from old occupancy and can be off.
    Promotion {
        estimated: bool,
    },
}
