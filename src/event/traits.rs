//! What a source declares of its collector, so that nothing downstream has to guess it.

/// The default describes a plain generational collector, of which nothing more is known.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Traits {
    pub live_data: LiveDataFrom,
    pub heap_limit: HeapLimit,
    /// False for a collector that stops for a full collection only when its concurrent work fails.
    pub full_is_routine: bool,
    /// The percentage for [`Knob::MarkingStart`] that holds while it is not set.
    pub marking_start_percent: Option<u8>,
    /// How this runtime spells each knob that it has. `{}` stands for the value.
    pub knobs: &'static [(Knob, &'static str)],
}

impl Traits {
    pub const PLAIN: Self = Self {
        live_data: LiveDataFrom::Pauses,
        heap_limit: HeapLimit::Old,
        full_is_routine: true,
        marking_start_percent: None,
        knobs: &[],
    };

    pub fn spelling(&self, knob: Knob) -> Option<&'static str> {
        self.knobs.iter().find(|(known, _)| *known == knob).map(|&(_, spelling)| spelling)
    }
}

impl Default for Traits {
    fn default() -> Self {
        Self::PLAIN
    }
}

/// What tells how much is live. A full pause always does.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LiveDataFrom {
    /// Old occupancy at the pauses that follow marking, as in G1 and CMS.
    Pauses,
    /// The heap at the end of each concurrent `cycle`, as in ZGC. Its pauses all come before the
    /// garbage is freed.
    Cycles,
    /// The heap after each `cycle` pause, which stands for a whole cycle, as in Go.
    CyclePauses,
}

/// How much live data the heap can hold.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum HeapLimit {
    /// The old generation's maximum, or the heap's where there is one generation.
    Old,
    /// What the old generation cannot hold stays in eden, as in Serial, Parallel and CMS.
    OldAndEden,
    /// The runtime can give up once the old generation could not take all of the young one, as V8 does.
    OldLessYoung,
}

/// Something that advice can tell an operator to change or to run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Knob {
    /// In MiB, as are the next four.
    HeapMax,
    YoungSize,
    RegionSize,
    /// The size of class metadata that first sets off a collection.
    MetaspaceThreshold,
    MetaspaceMax,
    /// In milliseconds.
    PauseGoal,
    PauseThreads,
    ConcurrentThreads,
    /// The percentage of old occupancy at which marking starts.
    MarkingStart,
    /// Makes the collections that the program asks for concurrent.
    ConcurrentRequests,
    IgnoreRequests,
    /// Makes long loops look for a safepoint.
    LoopPolls,
    /// Names the threads that are slow to stop.
    SlowThreadLog,
    ParallelReferences,
    /// The largest heap whose pointers are compressed.
    CompressedHeap,
    /// A command that shows what fills the heap.
    HeapCensus,
    /// A command that shows what allocates.
    AllocationCensus,
    /// The percentage by which the heap may outgrow its live data between cycles.
    HeapGrowth,
    /// How many processors the runtime takes itself to have.
    Processors,
    /// A command that shows what fills metaspace.
    ClassCensus,
}
