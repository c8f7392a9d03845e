//! Go 1.26, through more cycles than its ring holds.

use std::time::Duration;

use tenured::source::go::{GoReader, Layout};

use super::{BORN_NS, BORN_UNIX_NS, Story};

const WORDS: usize = 1536;
const PACER: usize = 8;
const WORK_END: usize = 80;
const RING: usize = 128;
const SCHEDULER: usize = 700;
const COLLECTOR_STOPS: usize = SCHEDULER + 168 + 2 * 162;

const MIB: u64 = 1 << 20;
const ROOTS: u64 = 50_000;
const PROCESSORS: u64 = 4;

pub fn story() -> Story {
    let start = vec![
        (PACER, 100),
        (PACER + 1, i64::MAX as u64),
        (PACER + 2, 4 * MIB),
        (PACER + 18, ROOTS),
        (PACER + 34, 8 * MIB),
        (PACER + 39, 12 * MIB),
        (PACER + 9, 4 * MIB),
        (SCHEDULER, BORN_NS),
    ];
    let (mut chapters, mut pauses, mut total) = (vec![start], Vec::new(), 0);
    for cycle in 1..=300 {
        let (pause, age, marked) = (40_000 + 7 * cycle, cycle * 50_000_000, 3 * MIB + cycle);
        let (slot, cpu) = ((cycle as usize - 1) % 256, cycle * 1_000_000);
        total += pause;
        pauses.push(Duration::from_nanos(pause));
        chapters.push(vec![
            (WORK_END - 5, cycle),
            (WORK_END - 4, PROCESSORS),
            (WORK_END + 3, 2 * marked),
            (WORK_END + 4, marked),
            (PACER + 19, marked),
            (PACER + 9, 2 * marked + ROOTS),
            (WORK_END, BORN_NS + age),
            (RING, BORN_UNIX_NS + age),
            (RING + 516, BORN_NS + age),
            (RING + 2 + slot, pause),
            (RING + 258 + slot, BORN_UNIX_NS + age),
            (RING + 1, total),
            (WORK_END + 6, cpu),
            (WORK_END + 9, cpu),
            (WORK_END + 15, PROCESSORS * age),
            (RING + 514, cycle),
            (COLLECTOR_STOPS + 36, 2 * cycle),
        ]);
    }
    let reader = || {
        let everything = 0..8 * WORDS as u64;
        Box::new(GoReader::new(Layout::of(26).unwrap(), vec![everything])) as _
    };
    Story { words: WORDS, chapters, pauses, reader }
}
