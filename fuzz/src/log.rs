//! A few lines of a GC log, which must parse the same whole and in pieces.

use std::collections::HashSet;

use tenured::event::Report;
use tenured::source::hotspot::log::parse::{Entry, Parser};

use super::{Target, count_pauses, halves};

const MAX_LEN: usize = 512;

pub const TARGET: Target =
    Target { name: "log", max_len: MAX_LEN, seeds, run: |input| count_pauses(decode, input) };

pub fn decode(input: &[u8], hear: &mut dyn FnMut(Report)) {
    let entries = parse(&[input]);
    assert_eq!(parse(&halves(input)), entries);
    let events = entries.into_iter().filter_map(Entry::into_event).collect();
    hear(Report { events, ..Report::default() });
}

fn parse(pieces: &[&[u8]]) -> Vec<Entry> {
    let mut parser = Parser::default();
    for piece in pieces {
        parser.feed(piece);
        parser.pause_in_progress();
    }
    parser.finish();
    assert_eq!(parser.pause_in_progress(), None);
    parser.drain().collect()
}

/// The recorded logs and the odd cases, in short runs of whole lines. Of the runs that differ only
/// in their numbers, one is enough.
fn seeds() -> Vec<Vec<u8>> {
    let folders = ["tests/fixtures/gclog", "tests/fixtures/gclog/cases"];
    let mut seeds: Vec<Vec<u8>> = Vec::new();
    for log in folders.into_iter().flat_map(|folder| super::files(folder, "log")) {
        for line in log.split_inclusive(|&byte| byte == b'\n') {
            match seeds.last_mut().filter(|seed| seed.len() + line.len() <= MAX_LEN) {
                Some(seed) => seed.extend_from_slice(line),
                None => seeds.push(line[..line.len().min(MAX_LEN)].to_vec()),
            }
        }
    }
    let mut seen = HashSet::<Vec<u8>>::new();
    seeds
        .retain(|seed| seen.insert(seed.iter().copied().filter(u8::is_ascii_alphabetic).collect()));
    seeds
}

/// Two pauses in each of HotSpot's formats, for the targets that undo what was done to a log.
pub const SHORT_LOGS: [[&str; 2]; 2] = [
    [
        "[0.1s][info][gc] GC(0) Pause Young (Allocation Failure) 8M->1M(30M) 2.5ms",
        "[0.4s][info][gc] GC(1) Pause Full (System.gc()) 5M->1M(30M) 7,1ms",
    ],
    [
        "0.1: [GC (Allocation Failure)  8192K->1024K(30720K), 0.0025 secs]",
        "0.4: [Full GC (System.gc())  5120K->1024K(30720K), 0.0071 secs]",
    ],
];
