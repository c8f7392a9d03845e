//! Appends records to one ring, overwriting the oldest.
//!
//! The writer never waits for the reader. The reader's copy may be torn in any way, and each
//! record's position and checksum let it tell.

use std::iter::successors;
use std::sync::atomic::Ordering::{Relaxed, Release};

use crate::Kind;
use crate::format::{Checksum, body, head, record};
use crate::segment::Segment;

/// The time of a phase, or one value from each of several workers, as the format has it.
pub type Measure = [u64; body::MEASURE_LEN];

pub struct Record<'a> {
    pub record_type: u64,
    /// When what it tells of ended.
    pub time: u64,
    pub tag: u64,
    pub fields: &'a Fields,
    pub measures: &'a [Measure],
}

/// The values of a record that are known. Most are not, and those cost nothing.
#[derive(Default)]
pub struct Fields {
    mask: u64,
    values: [u64; body::FIELDS],
}

impl Fields {
    pub fn of(values: &[Option<u64>]) -> Self {
        let mut fields = Self::default();
        fields.set(0, values);
        fields
    }

    /// Replaces those from `first` on.
    #[inline]
    pub fn set(&mut self, first: usize, values: &[Option<u64>]) {
        for (field, value) in (first..).zip(values) {
            self.mask = self.mask & !(1 << field) | u64::from(value.is_some()) << field;
            self.values[field] = value.unwrap_or(0);
        }
    }

    fn known(&self) -> impl Iterator<Item = &u64> {
        let masks = successors(Some(self.mask), |mask| Some(mask & mask.checked_sub(1)?));
        masks.map_while(|mask| self.values.get(mask.trailing_zeros() as usize))
    }
}

/// The right to write one ring, and how far it has got. Nothing here is read back from the
/// segment, so a damaged file cannot mislead the writer.
pub struct Ring {
    index: usize,
    position: u64,
    sequence: u64,
    totals: [u64; record::TOTALS_LEN],
    is_pausing: bool,
}

impl Ring {
    pub fn new(index: usize) -> Self {
        Self { index, position: 0, sequence: 0, totals: [0; _], is_pausing: false }
    }

    /// Adds a pause to the totals that every later record carries.
    pub fn count(&mut self, kind: Kind, nanos: u64) {
        let [count, time] = &mut self.totals.as_chunks_mut().0[kind as usize];
        *count += 1;
        *time = time.saturating_add(nanos);
    }

    pub fn begin_pause(&mut self, segment: &Segment, start: u64) {
        self.is_pausing = true;
        self.set_pause_start(segment, start);
    }

    pub fn end_pause(&mut self, segment: &Segment) {
        if std::mem::take(&mut self.is_pausing) {
            self.set_pause_start(segment, head::BETWEEN_PAUSES);
        }
    }

    fn set_pause_start(&self, segment: &Segment, start: u64) {
        if let Some(words) = segment.words() {
            let head = segment.geometry.head_offset(self.index);
            words[head + head::PAUSE_START_OFFSET].store(start, Relaxed);
        }
    }

    pub fn append(&mut self, segment: &Segment, record: &Record) {
        let Some(words) = segment.words() else { return };
        let geometry = segment.geometry;
        let ring = &words[geometry.ring_offset(self.index)..][..geometry.ring_len()];
        let Some(wrap) = ring.len().checked_sub(1) else { return };

        let (mask, measures) = (record.fields.mask, record.measures.as_flattened());
        let len = record::BODY_OFFSET + 2 + mask.count_ones() as usize + measures.len();
        let shape = record::TYPE.put(record.record_type)
            | record::LEN.put(len as u64)
            | record::DECLARED.put(segment.declared() as u64);

        let first = (self.position as usize).wrapping_mul(record::SLOT_LEN) & wrap;
        let (mut at, mut checksum) = (first, Checksum::EMPTY);
        let mut put = |&word: &u64| {
            at += 1;
            ring[at & wrap].store(word, Relaxed);
            checksum = checksum.then(word);
        };
        [self.position, self.sequence, shape, record.time].iter().for_each(&mut put);
        self.totals.iter().for_each(&mut put);
        [record.tag, mask].iter().for_each(&mut put);
        record.fields.known().for_each(&mut put);
        measures.iter().for_each(&mut put);
        ring[first].store(checksum.0, Relaxed);

        self.position += len.div_ceil(record::SLOT_LEN) as u64;
        self.sequence += 1;
        // Pairs with the reader, which reads the head before it reads the slots below it.
        words[geometry.head_offset(self.index) + head::POSITION_OFFSET]
            .store(self.position, Release);
    }
}
