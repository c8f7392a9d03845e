//! The JVM's flags, from JDK 8's header or from `-XX:+PrintCommandLineFlags` on any JDK.

use super::journal::Journal;
use super::scan;
use crate::source::hotspot::launch::Flags;

/// A line with every flag that is not at its default, those that the JVM chose itself included.
pub struct FlagsLine {
    flags: Flags,
    has_details: bool,
    avoids_compaction: bool,
}

impl FlagsLine {
    pub fn parse(line: &[u8]) -> Self {
        Self {
            flags: Flags::among(String::from_utf8_lossy(line).split_whitespace(), true),
            has_details: scan::contains(line, "-XX:+PrintGCDetails"),
            avoids_compaction: scan::contains(line, "-XX:-UseCMSCompactAtFullCollection"),
        }
    }

    pub fn apply(&self, journal: &mut Journal) {
        let Self { flags, has_details, avoids_compaction } = self;
        journal.avoids_compaction = *avoids_compaction;
        if let Some(collector) = flags.collector() {
            journal.collector_is(collector);
        }
        if let Some(heap_max) = flags.bytes("MaxHeapSize") {
            let old_max = flags.bytes("MaxNewSize").and_then(|young| heap_max.checked_sub(young));
            journal.heap_max_is(heap_max, old_max);
        }
        let is_jdk_8 =
            journal.facts.version.as_ref().is_some_and(|version| version.starts_with("1.8"));
        let region_size = flags.bytes("G1HeapRegionSize").filter(|size| size.is_power_of_two());
        let is_chosen = is_jdk_8 && flags.bytes("G1HeapRegionSize").is_none();
        journal.region_size = if is_chosen { jdk_8_region_size(flags) } else { region_size };
        journal.facts.has_details |= has_details;
        journal.facts.tells_mode_failures |= has_details;
        flags.declarations(None).into_iter().for_each(|event| journal.emit(None, event));
    }
}

/// JDK 8 does not log its choice: the power of two that cuts the mean heap into 2,048 or more.
fn jdk_8_region_size(flags: &Flags) -> Option<u64> {
    let mean = flags.bytes("InitialHeapSize")?.midpoint(flags.bytes("MaxHeapSize")?);
    Some(1 << (mean / 2048).clamp(1 << 20, 32 << 20).ilog2())
}
