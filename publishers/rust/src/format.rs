//! The layout of a segment, shared by this writer and the daemon's reader. Publishers need none of it.
//!
//! `docs/area-format.md` is the specification. A segment is an array of 64-bit words in the host's
//! byte order, so every `_OFFSET` and `_LEN` here counts words, and every read of one is aligned.
//!
//! ```text
//! +--------+--------+------------+--------+-------+--------+--------+- -
//! | header | status | ring heads | values | table | ring 0 | ring 1 |
//! +--------+--------+------------+--------+-------+--------+--------+- -
//! |<------- one read tells all that is new ------>|
//! ```

#![allow(missing_docs, reason = "each module's diagram documents its constants")]

use std::ops::RangeInclusive;

/// Bytes in a word.
pub const WORD: usize = size_of::<u64>();
pub const MAGIC: u64 = u64::from_ne_bytes(*b"TENURED\0");
pub const VERSION: u64 = 1;

/// Written once, before the segment gets its name.
/// ```text
/// 0       1         2          3       4            5           6         7
/// | magic | version | checksum | rings | ring slots | table len | wall ns | clock ns |
/// 8     9        10            11        12             13 16            32
/// | pid | pid ns | start ticks | time ns | expectations |  | application | runtime |
/// 40        48          56         64
/// | version | collector | instance |
/// ```
pub mod header {
    use std::ops::Range;

    pub const MAGIC_OFFSET: usize = 0;
    pub const VERSION_OFFSET: usize = MAGIC_OFFSET + 1;
    /// Covers the rest of the header.
    pub const CHECKSUM_OFFSET: usize = VERSION_OFFSET + 1;
    pub const RINGS_OFFSET: usize = CHECKSUM_OFFSET + 1;
    pub const RING_SLOTS_OFFSET: usize = RINGS_OFFSET + 1;
    pub const TABLE_ENTRIES_OFFSET: usize = RING_SLOTS_OFFSET + 1;
    pub const WALL_ANCHOR_OFFSET: usize = TABLE_ENTRIES_OFFSET + 1;
    pub const CLOCK_ANCHOR_OFFSET: usize = WALL_ANCHOR_OFFSET + 1;
    pub const PID_OFFSET: usize = CLOCK_ANCHOR_OFFSET + 1;
    pub const PID_NAMESPACE_OFFSET: usize = PID_OFFSET + 1;
    pub const START_TICKS_OFFSET: usize = PID_NAMESPACE_OFFSET + 1;
    pub const TIME_NAMESPACE_OFFSET: usize = START_TICKS_OFFSET + 1;
    pub const EXPECTATIONS_OFFSET: usize = TIME_NAMESPACE_OFFSET + 1;
    pub const APPLICATION: Range<usize> = 16..32;
    pub const RUNTIME: Range<usize> = APPLICATION.end..APPLICATION.end + 8;
    pub const RUNTIME_VERSION: Range<usize> = RUNTIME.end..RUNTIME.end + 8;
    pub const COLLECTOR: Range<usize> = RUNTIME_VERSION.end..RUNTIME_VERSION.end + 8;
    pub const INSTANCE: Range<usize> = COLLECTOR.end..COLLECTOR.end + 8;
    pub const LEN: usize = INSTANCE.end;
    const _: () = assert!(EXPECTATIONS_OFFSET == 12 && LEN == 64, "needs a new format version");

    /// Bit n stands for the kind whose code is n, and likewise for incidents.
    pub const EXPECTED_KINDS: super::Bits = super::Bits(0, 8);
    pub const EXPECTED_PROMOTION: super::Bits = super::Bits(8, 8);
    pub const EXPECTED_INCIDENTS: super::Bits = super::Bits(16, 16);
}

/// The present state. Tuning and heap words hold their value plus one, so that 0 is unknown.
/// ```text
/// 64         65        66       70 71          72           80
/// | declared | refused | tuning |  | heap time | heap sizes |
/// ```
pub mod status {
    pub const DECLARED_OFFSET: usize = super::header::LEN;
    /// Bit n is set once the limit whose code is n has been passed.
    pub const REFUSED_OFFSET: usize = DECLARED_OFFSET + 1;
    pub const TUNING_OFFSET: usize = REFUSED_OFFSET + 1;
    pub const TUNING_LEN: usize = 4;
    pub const HEAP_TIME_OFFSET: usize = TUNING_OFFSET + TUNING_LEN + 1;
    pub const HEAP_OFFSET: usize = HEAP_TIME_OFFSET + 1;
    pub const HEAP_LEN: usize = 8;
    pub const END: usize = HEAP_OFFSET + HEAP_LEN;
    const _: () = assert!(END == 80, "needs a new format version");
}

/// One cache line for each ring.
/// ```text
/// 0               1                            2        8
/// | slots written | start of the pause running | unused |
/// ```
pub mod head {
    pub const POSITION_OFFSET: usize = 0;
    pub const PAUSE_START_OFFSET: usize = POSITION_OFFSET + 1;
    pub const LEN: usize = 8;

    /// In place of a start. 0 is left for a writer that has never told of a pause as it began.
    pub const BETWEEN_PAUSES: u64 = 1;
}

/// One entry of the append-only table. Its id is its index plus one, so that 0 names nothing.
/// ```text
/// 0                       1                         8
/// | class, detail, parent | name, padded with zeros |
/// ```
pub mod entry {
    use super::Bits;

    pub const CLASS: Bits = Bits(0, 8);
    /// The unit of a counter or gauge, or the kind of a step or main phase.
    pub const DETAIL: Bits = Bits(8, 8);
    /// The id of the phase that a finer phase or a work item belongs to.
    pub const PARENT: Bits = Bits(16, 16);
    pub const NAME_OFFSET: usize = 1;
    pub const LEN: usize = 8;
    pub const MAX_NAME_BYTES: usize = (LEN - NAME_OFFSET) * super::WORD;

    pub const COUNTER: u64 = 1;
    pub const GAUGE: u64 = 2;
    pub const SPACE_USED: u64 = 3;
    pub const SPACE_CAPACITY: u64 = 4;
    pub const SPACE_MAX: u64 = 5;
    pub const STEP: u64 = 6;
    pub const CAUSE: u64 = 7;
    pub const PHASE: u64 = 8;
    pub const WORK_ITEM: u64 = 9;
    pub const CONCURRENT_PHASE: u64 = 10;
}

/// A record starts on a slot and takes as many as it needs, wrapping round the ring.
/// ```text
/// 0          1          2          3                     4      5        11
/// | checksum | position | sequence | type, len, declared | time | totals | body - -
///            |<---------------- covered by the checksum ----------------------- - -
/// ```
pub mod record {
    use super::Bits;

    pub const SLOT_LEN: usize = 8;
    pub const CHECKSUM_OFFSET: usize = 0;
    pub const POSITION_OFFSET: usize = CHECKSUM_OFFSET + 1;
    pub const SEQUENCE_OFFSET: usize = POSITION_OFFSET + 1;
    pub const SHAPE_OFFSET: usize = SEQUENCE_OFFSET + 1;
    pub const TIME_OFFSET: usize = SHAPE_OFFSET + 1;
    /// The count and nanoseconds of this ring's pauses so far, for each kind in turn.
    pub const TOTALS_OFFSET: usize = TIME_OFFSET + 1;
    pub const TOTALS_LEN: usize = 6;
    pub const BODY_OFFSET: usize = TOTALS_OFFSET + TOTALS_LEN;
    pub const MAX_LEN: usize = 1024;
    const _: () = assert!(BODY_OFFSET == 11, "needs a new format version");

    pub const TYPE: Bits = Bits(0, 16);
    pub const LEN: Bits = Bits(16, 16);
    /// How many entries the table had, which a reader needs to resolve this record's ids.
    pub const DECLARED: Bits = Bits(32, 16);

    pub const PAUSE: u64 = 1;
    pub const CONCURRENT: u64 = 2;
    pub const REMEMBERED_SET: u64 = 3;
    pub const INCIDENT: u64 = 4;
}

/// Every body is a tag, a mask, and one word for each field whose bit is set in the mask. A pause
/// goes on with its measures.
/// ```text
/// | tag | mask | fields - - | measure | measure | - -
///                           | id, workers | min | max | sum |
/// ```
pub mod body {
    use super::Bits;

    /// A pause's kind, a concurrent phase's id, an incident, or 1 for running totals.
    pub const SUBJECT: Bits = Bits(0, 16);
    pub const STEP: Bits = Bits(16, 16);
    pub const CAUSE: Bits = Bits(32, 16);
    pub const EXPLICIT: Bits = Bits(48, 1);
    pub const PROMOTION_AMBIGUOUS: Bits = Bits(49, 1);

    // The fields of pauses, concurrent phases and incidents.
    pub const DURATION_FIELD: usize = 0;
    pub const BEFORE_FIELDS: usize = DURATION_FIELD + 1;
    pub const AFTER_FIELDS: usize = BEFORE_FIELDS + super::status::HEAP_LEN;
    pub const PROMOTED_FIELD: usize = AFTER_FIELDS + super::status::HEAP_LEN;
    pub const SURVIVED_FIELD: usize = PROMOTED_FIELD + 1;
    pub const WORKERS_FIELD: usize = SURVIVED_FIELD + 1;
    pub const FIELDS: usize = WORKERS_FIELD + 1;

    pub const MEASURE_ID: Bits = Bits(0, 16);
    /// 0 for a phase's wall time, which is then in `sum`.
    pub const MEASURE_WORKERS: Bits = Bits(16, 32);
    pub const MEASURE_LEN: usize = 4;
    pub const MAX_MEASURES: usize = 240;
    const _: () = assert!(
        super::record::BODY_OFFSET + 2 + FIELDS + MAX_MEASURES * MEASURE_LEN
            <= super::record::MAX_LEN
    );
}

/// Part of a word: its lowest bit, and how many bits.
#[derive(Clone, Copy, Debug)]
pub struct Bits(u32, u32);

impl Bits {
    pub const fn get(self, word: u64) -> u64 {
        (word >> self.0) & ((1 << self.1) - 1)
    }

    pub const fn put(self, value: u64) -> u64 {
        (value & ((1 << self.1) - 1)) << self.0
    }
}

/// A running checksum. Each step is a bijection, so no single changed word can go unnoticed and
/// a run of zeros never sums to zero.
#[derive(Clone, Copy, Debug)]
pub struct Checksum(pub u64);

impl Checksum {
    const MULTIPLIER: u64 = 0x9e37_79b9_7f4a_7c15;
    pub const EMPTY: Self = Self(Self::MULTIPLIER);

    #[inline]
    pub const fn then(self, word: u64) -> Self {
        Self((self.0 ^ word).wrapping_mul(Self::MULTIPLIER).rotate_left(29))
    }

    pub fn of(words: impl IntoIterator<Item = u64>) -> u64 {
        words.into_iter().fold(Self::EMPTY, Self::then).0
    }
}

/// The sizes that place everything after the status.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Geometry {
    pub rings: usize,
    /// A power of two.
    pub ring_slots: usize,
    pub table_entries: usize,
}

impl Geometry {
    pub const RINGS: RangeInclusive<usize> = 1..=16;
    /// From 16 KiB, so that a record being written never reaches the one before it, to 4 MiB.
    pub const RING_SLOTS: RangeInclusive<usize> = 2 * record::MAX_LEN / record::SLOT_LEN..=1 << 16;
    pub const MAX_TABLE_ENTRIES: usize = 512;

    /// The offsets of a geometry that is not valid may overflow.
    pub fn is_valid(self) -> bool {
        Self::RINGS.contains(&self.rings)
            && Self::RING_SLOTS.contains(&self.ring_slots)
            && self.ring_slots.is_power_of_two()
            && self.table_entries <= Self::MAX_TABLE_ENTRIES
            && self.table_entries.is_multiple_of(record::SLOT_LEN)
    }

    pub const fn head_offset(self, ring: usize) -> usize {
        status::END + ring * head::LEN
    }

    pub const fn value_offset(self, index: usize) -> usize {
        self.head_offset(self.rings) + index
    }

    pub const fn entry_offset(self, index: usize) -> usize {
        self.value_offset(self.table_entries) + index * entry::LEN
    }

    pub const fn ring_len(self) -> usize {
        self.ring_slots * record::SLOT_LEN
    }

    pub const fn ring_offset(self, ring: usize) -> usize {
        self.entry_offset(self.table_entries) + ring * self.ring_len()
    }

    pub const fn file_bytes(self) -> usize {
        self.ring_offset(self.rings) * WORD
    }
}

/// Fills `words` with as many whole characters of `text` as fit, and then zeros.
pub(crate) fn put_text(words: &mut [u64], text: &str) {
    let text = &text.as_bytes()[..text.floor_char_boundary(size_of_val(words))];
    for (word, chunk) in words.iter_mut().zip(text.chunks(WORD)) {
        let mut bytes = [0; WORD];
        bytes[..chunk.len()].copy_from_slice(chunk);
        *word = u64::from_ne_bytes(bytes);
    }
}
