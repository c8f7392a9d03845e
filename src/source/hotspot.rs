//! What HotSpot's perfdata and its logs have in common.

use crate::event::Tuning;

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
pub enum Collector {
    Serial,
    Parallel,
    Cms,
    G1,
    Z,
    Shenandoah,
    Epsilon,
}

impl Collector {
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
    pub fn tuning(self) -> Tuning {
        Tuning {
            promotion_weight: (self == Self::Cms).then_some(CMS_PROMOTION_WEIGHT),
            spills_into_young: matches!(self, Self::Serial | Self::Parallel | Self::Cms),
            ..Tuning::default()
        }
    }

    pub fn from_label(label: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|collector| collector.label() == label)
    }
}
