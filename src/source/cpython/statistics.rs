//! The statistics that CPython 3.15 keeps of its latest collections.
//!
//! ```text
//! +------------------+-------+-----------------+-------+-----------------+-------+----------+
//! | generation 0: 11 | index | generation 1: 3 | index | generation 2: 3 | index | sequence |
//! +------------------+-------+-----------------+-------+-----------------+-------+----------+
//! ```
//!
//! A free-threaded build keeps one record of each generation. A record is eight words: its start and
//! end in monotonic nanoseconds, then the generation's running totals of collections, of objects
//! collected, uncollectable and examined, and of seconds, and last the size of the heap in objects.
//! The sequence is odd while a record is being written.

use std::time::Duration;

pub const GENERATIONS: usize = 3;
const RECORD_LEN: usize = 8;

/// How many records each generation keeps.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Depths(pub [usize; GENERATIONS]);

impl Depths {
    /// By the size in bytes that the interpreter declares for its statistics.
    pub fn of_size(size: u64) -> Option<Self> {
        [Self([11, 3, 3]), Self([1, 1, 1])]
            .into_iter()
            .find(|depths| 8 * depths.len() as u64 == size)
    }

    /// In words.
    pub fn len(self) -> usize {
        self.0.iter().map(|depth| depth * RECORD_LEN + 1).sum::<usize>() + 1
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Record {
    pub start: Duration,
    pub duration: Duration,
    pub collections: u64,
    pub collected: u64,
    pub uncollectable: u64,
    pub total: Duration,
}

impl Record {
    fn decode(words: &[u64; RECORD_LEN]) -> Option<Self> {
        let &[start, end, collections, collected, uncollectable, _, seconds, _] = words;
        Some(Self {
            start: Duration::from_nanos(start),
            duration: Duration::from_nanos(end.checked_sub(start)?),
            collections: Some(collections).filter(|&count| count <= i64::MAX as u64 / 2)?,
            collected,
            uncollectable,
            total: Duration::try_from_secs_f64(f64::from_bits(seconds))
                .ok()
                .filter(|total| total.as_secs() < u32::MAX.into())?,
        })
    }

    /// Whether this is the next collection after `earlier`, and its length is what the total grew by.
    pub fn follows(&self, earlier: &Self) -> bool {
        // The total is a float, which rounds more coarsely as it grows.
        let tolerance = Duration::from_micros(1);
        self.collections == earlier.collections + 1
            && self.total.abs_diff(earlier.total + self.duration) <= tolerance
    }
}

/// The records of each generation, oldest first, if they all follow from one another.
pub fn decode(words: &[u64], depths: Depths) -> Option<[Vec<Record>; GENERATIONS]> {
    let mut rest = words;
    let generations = depths.0.map(|depth| {
        let (ring, later) = rest.split_at(depth * RECORD_LEN);
        rest = &later[1..];
        let mut records =
            ring.as_chunks().0.iter().map(Record::decode).collect::<Option<Vec<_>>>()?;
        records.retain(|record| record.collections > 0);
        records.sort_by_key(|record| record.collections);
        let is_whole = records
            .first()
            .is_none_or(|oldest| records.len() == depth || oldest.follows(&Record::default()));
        (is_whole && records.windows(2).all(|pair| pair[1].follows(&pair[0]))).then_some(records)
    });
    let [first, second, third] = generations;
    Some([first?, second?, third?])
}
