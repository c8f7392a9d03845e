//! Unified lines that belong to no collection: the JVM's description of itself, and stalls.

use crate::event::{Event, Incident, Tuning};
use crate::source::hotspot::log::parse::Gc;
use crate::source::hotspot::log::parse::draft;
use crate::source::hotspot::log::parse::journal::Journal;
use crate::source::hotspot::log::parse::scan::{Scanner, look_up};

const COLLECTORS: &[(&str, Gc)] = &[
    ("G1", Gc::G1),
    ("Serial", Gc::Serial),
    ("Parallel", Gc::Parallel),
    ("Concurrent Mark Sweep", Gc::Cms),
    ("The Z Garbage Collector", Gc::Z),
    ("Shenandoah", Gc::Shenandoah),
    ("Epsilon", Gc::Epsilon),
];

/// The collector in `Using G1`, which every log of the `gc` tag starts with.
pub fn collector(message: &[u8]) -> Option<Gc> {
    look_up(COLLECTORS, message.strip_prefix(b"Using ")?)
}

/// The version in `Version: 17.0.15+6 (release)`. A program's own banner lacks the last word.
pub fn version(message: &[u8]) -> Option<Scanner<'_>> {
    let is_build = message.ends_with(b" (release)") || message.ends_with(b"debug)");
    message.strip_prefix(b"Version: ").filter(|_| is_build).map(Scanner)
}

/// Takes in a setting, or gives `None` if `message` is not one.
pub fn setting(message: &[u8], journal: &mut Journal) -> Option<()> {
    if message.starts_with(b"Minimum heap ") {
        journal.heap_max_is(Scanner::after(message, "Maximum heap ")?.integer()?, None);
        return Some(());
    }
    let colon = memchr::memchr(b':', message)?;
    let mut value = Scanner(message[colon + 1..].trim_ascii_start());
    journal.header_says(&message[..colon], value.0);
    let threads =
        |count: u32| Tuning { concurrent_threads: Some(count.max(1)), ..Tuning::default() };
    match &message[..colon] {
        b"Heap Max Capacity" | b"Max Capacity" => journal.heap_max_is(value.size()?, None),
        b"Heap address" => {
            let mut size = Scanner::after(value.0, ", size: ")?;
            let megabytes = size.integer().filter(|_| size.eat(" MB"))?;
            journal.heap_max_is(megabytes.checked_mul(1 << 20)?, None);
        }
        b"Heap Region Size" | b"Heap region size" => journal.region_size = Some(value.size()?),
        b"CPUs" => {
            let available = Scanner::after(value.0, " total, ")?.count()?;
            journal.tune(Tuning { processors: Some(available), ..Tuning::default() });
        }
        b"Concurrent Workers" | b"ConcGCThreads" => journal.tune(threads(value.count()?)),
        b"Parallel Workers" | b"ParallelGCThreads" => {
            journal.tune(Tuning { parallel_threads: Some(value.count()?), ..Tuning::default() });
        }
        b"Workers" => {
            let parallel_threads = value.count();
            let concurrent = value.expect(" parallel, ")?.count()?;
            journal.tune(Tuning { parallel_threads, ..threads(concurrent) });
        }
        b"Initialize Shenandoah heap" => {
            journal.heap_max_is(Scanner::after(value.0, " min, ")?.size()?, None);
        }
        b"Metaspace" => journal.metaspace_is(Some(draft::committed_metaspace(value.0)?)),
        _ => return None,
    }
    Some(())
}

/// Takes the row of a cycle's table in which JDK 11's ZGC states its maximum, as it does nowhere else.
pub fn zgc_capacity(message: &[u8], journal: &mut Journal) {
    let mut row = Scanner(message);
    let size = row.expect(" Capacity:").and_then(|row| row.spaces().size());
    if let Some(size) = size.filter(|_| row.eat(" (100%)")) {
        journal.heap_max_is(journal.heap_max().unwrap_or(size), None);
    }
}

/// The second count in `Using 2 workers of 8 for evacuation`, which a log without a header has too.
pub fn pause_workers(message: &[u8]) -> Option<u32> {
    let counts = message.strip_prefix(b"Using ")?.strip_suffix(b" for evacuation")?;
    Scanner::after(counts, " workers of ")?.count()
}

/// ZGC's `Allocation Stall (THREAD) 19.005ms`. A thread's name may hold anything.
pub fn stall(message: &[u8]) -> Option<Event> {
    let rest = message.strip_prefix(b"Allocation Stall (")?;
    let duration = Scanner(&rest[memchr::memrchr(b')', rest)? + 1..]).spaces().duration()?;
    Some(Event::Incident { kind: Incident::AllocationStall, duration: Some(duration) })
}

/// The count in `169 messages dropped due to async logging`.
pub fn dropped(message: &[u8]) -> Option<u64> {
    Scanner::last_number(message.strip_suffix(b" messages dropped due to async logging")?).integer()
}
