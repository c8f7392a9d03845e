//! The few counters that tell of pauses, as one poll found them.

use std::time::Duration;

use super::directory::Directory;
use super::heap::Heap;
use super::layout::{Image, Long, Text};
use super::safepoints::SafepointTotals;
use crate::event::step::cause;
use crate::event::{PauseThreads, Pausing, Sizes};
use crate::source::hotspot::{Gc, request_label};

/// Parallel's workers have the second name before JDK 17.
static PAUSE_THREADS: PauseThreads =
    PauseThreads { leader: "VM Thread", worker_prefixes: &["GC Thread#", "ParGC Thread#"] };

/// One of the JVM's pause timers, `sun.gc.collector.N`.
///
/// A pause stores `invocations`, then `entry`; does its work; and stores `exit`, then `time`. A
/// read can fall between any two of those.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Timer {
    pub invocations: u64,
    pub time: Duration,
    pub entry: Duration,
    pub exit: Duration,
}

impl Timer {
    pub fn is_running(&self) -> bool {
        self.entry > self.exit
    }

    pub fn finished(&self) -> u64 {
        self.invocations.saturating_sub(self.is_running().into())
    }
}

/// Why the JVM collects, as far as it changes what we report.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cause {
    /// With its label, as has the next.
    Requested(&'static str),
    /// One that is no want of room in the heap.
    Special(&'static str),
    CmsCycle,
    Other,
}

impl Cause {
    fn parse(text: &[u8]) -> Option<Self> {
        match text {
            b"No GC" | b"" => None,
            b"CMS Initial Mark" | b"CMS Final Remark" => Some(Self::CmsCycle),
            b"Metadata GC Threshold" => Some(Self::Special(cause::METADATA_THRESHOLD)),
            b"Metadata GC Clear Soft References" | b"Last ditch collection" => {
                Some(Self::Special(cause::METADATA_LAST_RESORT))
            }
            b"G1 Humongous Allocation" => Some(Self::Special(cause::HUMONGOUS_ALLOCATION)),
            b"G1 Periodic Collection" => Some(Self::Special(cause::PERIODIC)),
            b"GCLocker Initiated GC" => Some(Self::Special(cause::GC_LOCKER)),
            b"CodeCache GC Threshold" | b"CodeCache GC Aggressive" => {
                Some(Self::Special(cause::CODE_CACHE))
            }
            _ => Some(request_label(text).map_or(Self::Other, Self::Requested)),
        }
    }

    pub fn label(self) -> Option<&'static str> {
        match self {
            Self::Requested(label) | Self::Special(label) => Some(label),
            Self::CmsCycle | Self::Other => None,
        }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Sample {
    /// All zeros for one that the collector lacks.
    pub timers: [Timer; 3],
    /// Set from before a scavenging collector's pause until its sizes have been stored.
    pub cause: Option<Cause>,
    pub last_cause: Option<Cause>,
    pub sizes: Sizes,
    /// Bytes in the survivor spaces.
    pub survivors: Option<u64>,
    /// What Parallel's policy says the latest young pause promoted, and what survived it.
    pub scavenged: Option<(u64, u64)>,
    /// Bytes of thread-local buffers handed out between the last two collections.
    pub allocated: Option<u64>,
    pub metaspace_committed: Option<u64>,
    pub safepoints: Option<SafepointTotals>,
}

impl Sample {
    /// No collection is under way, so the sizes are whole.
    pub fn is_quiet(&self) -> bool {
        self.cause.is_none() && self.running_since().is_none()
    }

    /// Whether both tell of the same pauses. Eden may fill in between.
    pub fn agrees_with(&self, other: &Self) -> bool {
        let essence = |read: &Self| {
            (read.timers, read.cause, read.last_cause, read.scavenged, read.survivors)
        };
        essence(self) == essence(other) && self.sizes.old_used == other.sizes.old_used
    }

    /// When the pause that is running began.
    pub fn running_since(&self) -> Option<Duration> {
        self.timers.iter().filter(|timer| timer.is_running()).map(|timer| timer.entry).min()
    }

    /// The latest time that it mentions.
    pub fn latest(&self) -> Duration {
        self.timers.iter().map(|timer| timer.entry.max(timer.exit)).max().unwrap_or_default()
    }
}

/// Where a sample's counters are.
pub struct SamplePlaces {
    timers: [Option<[Long; 4]>; 3],
    cause: Option<Text>,
    last_cause: Option<Text>,
    scavenged: Option<(Long, Long)>,
    allocated_words: Option<Long>,
    metaspace: Option<Long>,
    safepoints: [Option<Long>; 3],
    heartbeat: Option<Long>,
    time_to_safepoint: Option<Long>,
    pub heap: Heap,
    pub nanos_per_tick: u64,
}

impl SamplePlaces {
    pub fn locate(directory: &Directory, gc: Gc) -> Self {
        let kinds = gc.timed_kinds(directory);
        let timer = |n: usize| {
            let long = |name| directory.long(&format!("sun.gc.collector.{n}.{name}"));
            kinds[n]?;
            Some([
                long("invocations")?,
                long("time")?,
                long("lastEntryTime")?,
                long("lastExitTime")?,
            ])
        };
        let frequency = directory.amount("sun.os.hrt.frequency");
        let policy = |name| directory.long(&format!("sun.gc.policy.{name}"));
        Self {
            timers: [0, 1, 2].map(timer),
            cause: directory.text("sun.gc.cause").filter(|_| gc.scavenges()),
            last_cause: directory.text("sun.gc.lastCause").filter(|_| gc.scavenges()),
            scavenged: policy("promoted").zip(policy("survived")).filter(|_| gc == Gc::Parallel),
            allocated_words: directory.long("sun.gc.tlab.alloc").filter(|_| gc.scavenges()),
            metaspace: directory.long("sun.gc.metaspace.capacity"),
            safepoints: ["safepoints", "safepointTime", "safepointSyncTime"]
                .map(|name| directory.long(&format!("sun.rt.{name}"))),
            heartbeat: directory.long("sun.os.hrt.ticks"),
            time_to_safepoint: directory
                .long("sun.rt.safepointSyncTime")
                .filter(|_| gc.scavenges()),
            heap: Heap::locate(directory, gc),
            nanos_per_tick: frequency
                .and_then(|hertz| 1_000_000_000u64.checked_div(hertz))
                .unwrap_or(1),
        }
    }

    /// `None` when a timer holds what no JVM writes.
    pub fn sample(&self, image: &Image) -> Option<Sample> {
        let mut timers = [Timer::default(); 3];
        for (timer, places) in timers.iter_mut().zip(self.timers) {
            if let Some([invocations, time, entry, exit]) = places {
                *timer = Timer {
                    invocations: image.amount(invocations)?,
                    time: self.ticks(image, time)?,
                    entry: self.ticks(image, entry)?,
                    exit: self.ticks(image, exit)?,
                };
            }
        }
        let cause = |place: Option<Text>| Cause::parse(image.text(place?));
        let pair = |(promoted, survived)| image.amount(promoted).zip(image.amount(survived));
        Some(Sample {
            timers,
            cause: cause(self.cause),
            last_cause: cause(self.last_cause),
            sizes: self.heap.sizes(image),
            survivors: self.heap.survivors(image),
            // Both stay 0 under -XX:-UseAdaptiveSizePolicy.
            scavenged: self.scavenged.and_then(pair).filter(|&pair| pair != (0, 0)),
            metaspace_committed: self
                .metaspace
                .and_then(|place| image.amount(place))
                .filter(|&bytes| bytes > 0),
            safepoints: self.safepoints(image),
            // In words, although the JVM tags it as bytes.
            allocated: self.allocated_words.and_then(|words| image.amount(words)?.checked_mul(8)),
        })
    }

    /// The JVM's clock as of its last sampling, before JDK 25.
    pub fn heartbeat(&self, image: &Image) -> Option<Duration> {
        self.ticks(image, self.heartbeat?)
    }

    fn safepoints(&self, image: &Image) -> Option<SafepointTotals> {
        let [begun, stopped, reaching] = self.safepoints;
        Some(SafepointTotals {
            begun: image.amount(begun?)?,
            stopped: self.ticks(image, stopped?)?,
            reaching: self.ticks(image, reaching?)?,
        })
    }

    /// `None` for ZGC and Shenandoah, whose workers also run between pauses.
    pub fn pausing(&self, image: &Image) -> Option<Pausing> {
        let time_to_safepoint = self.ticks(image, self.time_to_safepoint?)?;
        Some(Pausing { threads: &PAUSE_THREADS, time_to_safepoint })
    }

    fn ticks(&self, image: &Image, place: Long) -> Option<Duration> {
        image.amount(place)?.checked_mul(self.nanos_per_tick).map(Duration::from_nanos)
    }
}
