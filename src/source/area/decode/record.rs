//! Tells a whole record from one that was torn, overwritten or never there.

use std::array;

use tenured_publish::format::{Checksum, WORD, record};

use super::{KINDS, Words};

/// Pauses of one kind.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Total {
    pub count: u64,
    pub nanos: u64,
}

/// In the order of [`KINDS`].
pub type Totals = [Total; KINDS.len()];

#[derive(Clone, Copy, Debug)]
pub struct Record<'a> {
    pub sequence: u64,
    pub record_type: u64,
    /// How many slots it takes: at least one.
    pub slots: usize,
    /// How many entries of the table its ids may refer to.
    pub declared: u64,
    pub time: u64,
    /// All of its ring's pauses, up to and including this record.
    pub totals: Totals,
    pub body: &'a [u8],
}

impl<'a> Record<'a> {
    /// The record at the start of `bytes`, if it is whole and was written at `position`.
    pub fn decode(bytes: &'a [u8], position: u64) -> Option<Self> {
        let words: [u64; record::BODY_OFFSET] = Words::array(bytes, 0)?;
        let shape = words[record::SHAPE_OFFSET];
        let len = record::LEN.get(shape) as usize;
        if words[record::POSITION_OFFSET] != position || len > record::MAX_LEN {
            return None;
        }
        let bytes = bytes.get(..len * WORD)?;
        let body = bytes.get(record::BODY_OFFSET * WORD..)?;
        let checksum = Checksum::of(Words::new(bytes).skip(record::CHECKSUM_OFFSET + 1));
        let totals = &words[record::TOTALS_OFFSET..];
        (words[record::CHECKSUM_OFFSET] == checksum).then(|| Self {
            sequence: words[record::SEQUENCE_OFFSET],
            record_type: record::TYPE.get(shape),
            slots: len.div_ceil(record::SLOT_LEN),
            declared: record::DECLARED.get(shape),
            time: words[record::TIME_OFFSET],
            totals: array::from_fn(|kind| Total {
                count: totals[2 * kind],
                nanos: totals[2 * kind + 1],
            }),
            body,
        })
    }
}
