//! What HotSpot's perfdata and its logs have in common.

use super::knobs;
use crate::event::{Event, HeapLimit, LiveDataFrom, Traits, Tuning};

/// CMS weighs promotion samples by `CMSExpAvgFactor`, where the others use 10%.
const CMS_PROMOTION_WEIGHT: u32 = 50;

/// The `cause` label of a collection that somebody asked for, which tells nothing about load.
pub fn request_label(cause: &[u8]) -> Option<&'static str> {
    Some(match cause {
        b"System.gc()" | b"System" => "system_gc",
        b"Diagnostic Command" => "diagnostic_command",
        b"Heap Inspection Initiated GC" => "heap_inspection",
        b"Heap Dump Initiated GC" => "heap_dump",
        b"JvmtiEnv ForceGarbageCollection" => "jvmti",
        _ => return None,
    })
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Gc {
    Serial,
    Parallel,
    Cms,
    G1,
    Z,
    Shenandoah,
    Epsilon,
}

impl Gc {
    pub const ALL: [Self; 7] = [
        Self::Serial,
        Self::Parallel,
        Self::Cms,
        Self::G1,
        Self::Z,
        Self::Shenandoah,
        Self::Epsilon,
    ];

    /// The value of the `collector` label.
    pub const fn label(self) -> &'static str {
        match self {
            Self::Serial => "serial",
            Self::Parallel => "parallel",
            Self::Cms => "cms",
            Self::G1 => "g1",
            Self::Z => "zgc",
            Self::Shenandoah => "shenandoah",
            Self::Epsilon => "epsilon",
        }
    }

    /// What follows from the choice of collector alone.
    pub fn declarations(self) -> impl Iterator<Item = Event> {
        let weight = Tuning { promotion_weight: Some(CMS_PROMOTION_WEIGHT), ..Tuning::default() };
        let tuning = (self == Self::Cms).then_some(Event::Tuning(weight));
        [Event::Traits(self.traits())].into_iter().chain(tuning)
    }

    pub const fn traits(self) -> Traits {
        use {HeapLimit::*, LiveDataFrom::*};
        let (live_data, heap_limit, full_is_routine, knobs) = match self {
            Self::Serial => (Pauses, OldAndEden, true, knobs::SERIAL),
            Self::Parallel => (Pauses, OldAndEden, true, knobs::PARALLEL),
            Self::Cms => (Pauses, OldAndEden, false, knobs::CMS),
            Self::G1 => (Pauses, Old, false, knobs::G1),
            Self::Z | Self::Shenandoah => (Cycles, Old, false, knobs::CONCURRENT),
            Self::Epsilon => (Pauses, Old, true, knobs::ANY),
        };
        // CMS works its default out from `MinHeapFreeRatio` and `CMSTriggerRatio`.
        let marking_start_percent = match self {
            Self::Cms => Some(92),
            Self::G1 => Some(45),
            _ => None,
        };
        Traits { live_data, heap_limit, full_is_routine, marking_start_percent, knobs }
    }

    pub fn from_label(label: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|collector| collector.label() == label)
    }
}
