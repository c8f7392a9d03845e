//! .NET 8, through young, full and background collections.

use std::time::Duration;

use tenured::source::dotnet::DotnetReader;

use super::{BORN_NS, Story};

const WORDS: usize = 1024;
const PLAN: usize = 400;
const YOUNG: usize = 512;
const FULL: usize = YOUNG + 31;
const BACKGROUND: usize = FULL + 31;
const LATEST_END: usize = YOUNG - 3;
const TOTAL: usize = YOUNG - 2;
const LIMITS: usize = YOUNG + 125;

const START: u64 = BORN_NS / 1000 + 40_000;
const MEMORY: u64 = 8 << 30;

pub fn story() -> Story {
    let start = vec![
        (LIMITS, MEMORY / 100),
        (LIMITS + 1, MEMORY / 100),
        (LIMITS + 4, MEMORY),
        (YOUNG - 1, START),
    ];
    let (mut chapters, mut pauses, mut total) = (vec![start], Vec::new(), 0);
    for index in 1..=60 {
        let (record, generation) = match index % 6 {
            3 => (FULL, 2),
            5 => (BACKGROUND + 31 * (index as usize / 6 % 2), 2),
            other => (YOUNG, other % 2),
        };
        let is_background = u64::from(record >= BACKGROUND);
        let (first, old) = (500 + 2 * index, (1 << 20) + 1000 * index);
        let mut writes =
            vec![(PLAN, index), (PLAN + 1, generation), (PLAN + 8, 1), (record, index)];
        if record == FULL {
            // It was planned as a background collection.
            writes.insert(0, (BACKGROUND + 31 * (index as usize / 6 % 2), index));
        }
        writes.extend([(record + 1, 64 << 20), (record + 2, 5000)]);
        for (word, pause) in (5..).zip([first, first + 1]).take(1 + is_background as usize) {
            total += pause;
            pauses.push(Duration::from_micros(pause));
            writes.extend([(record + word, pause), (TOTAL, total)]);
        }
        writes.insert(3, (LATEST_END, START + 100_000 * index));
        writes.extend([
            (record + 7, index),
            (record + 16, old - 1000),
            (record + 18, old),
            (record + 28, old),
            (record + 30, generation << 32 | is_background << 48),
        ]);
        chapters.push(writes);
    }
    Story { words: WORDS, chapters, pauses, reader: || Box::new(DotnetReader::new(0)) }
}
