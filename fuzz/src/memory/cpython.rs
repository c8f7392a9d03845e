//! CPython 3.15, through collections of each generation.

use std::time::Duration;

use tenured::source::cpython::{CpythonReader, Home};

use super::{BORN_NS, Story};

const WORDS: usize = 640;
const RUNTIME: usize = 8;
const INTERPRETER: usize = 200;
const COLLECTOR: usize = INTERPRETER + 50;
const STATISTICS: usize = 400;
const SEQUENCE: usize = STATISTICS + 139;
/// For each generation, where its ring starts and how many records that has.
const RINGS: [(usize, usize); 3] = [(0, 11), (89, 3), (114, 3)];

pub fn story() -> Story {
    let start = vec![
        (RUNTIME, u64::from_le_bytes(*b"xdebugpy")),
        (RUNTIME + 1, 0x030f_01f0),
        (RUNTIME + 5, 8 * 120),
        (RUNTIME + 8, 8),
        (RUNTIME + 11, 8 * (COLLECTOR - INTERPRETER) as u64),
        (RUNTIME + 94, 200),
        (RUNTIME + 95, 112),
        (RUNTIME + 97, 1120),
        (RUNTIME + 98, 104),
        (RUNTIME + 120, 8 * INTERPRETER as u64),
        (COLLECTOR + 13, 8 * STATISTICS as u64),
    ];
    let (mut chapters, mut pauses) = (vec![start], Vec::new());
    let (mut counts, mut totals) = ([0; 3], [0.0_f64; 3]);
    for number in 1..=120_u64 {
        let generation = [4, 12].iter().filter(|&&every| number.is_multiple_of(every)).count();
        let (pause, began) = (90_000 + 5000 * number, BORN_NS + 10_000_000 * number);
        counts[generation] += 1;
        totals[generation] += pause as f64 / 1e9;
        pauses.push(Duration::from_nanos(pause));
        let (ring, depth) = RINGS[generation];
        let record = STATISTICS + ring + 8 * (counts[generation] % depth);
        chapters.push(vec![
            (COLLECTOR + 14, 1),
            (SEQUENCE, 2 * number - 1),
            (record, began),
            (record + 2, counts[generation] as u64),
            (record + 3, 10 * counts[generation] as u64),
            (record + 6, totals[generation].to_bits()),
            (record + 1, began + pause),
            (SEQUENCE, 2 * number),
            (COLLECTOR + 14, 0),
        ]);
    }
    Story {
        words: WORDS,
        chapters,
        pauses,
        reader: || Box::new(CpythonReader::new(Home::Library(0))),
    }
}
