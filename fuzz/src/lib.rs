//! What each fuzz target does with an input. `cargo xtask fuzz` runs the targets under libFuzzer,
//! and `tests/sturdiness` runs them on their seeds.

#![allow(missing_docs, reason = "documented where a name does not say it all")]

mod container;
mod elf;
mod launch;
mod log;
pub mod memory;
mod page;
mod perfdata;
mod proc;
mod script;
mod segment;
mod shape;

use std::fs;
use std::path::{Path, PathBuf};

use tenured::event::{Event, Report};

pub struct Target {
    pub name: &'static str,
    /// The longest input to try. Short inputs run fast, and a mutation of one is seldom wasted.
    pub max_len: usize,
    pub seeds: fn() -> Vec<Vec<u8>>,
    /// Panics on a finding. Returns how much the decoder understood, such as a count of pauses.
    pub run: fn(&[u8]) -> usize,
}

pub const TARGETS: [Target; 17] = [
    container::TARGET,
    proc::MAPS,
    proc::CGROUP,
    elf::TARGET,
    launch::TARGET,
    memory::GO,
    memory::DOTNET,
    memory::CPYTHON,
    segment::TARGET,
    perfdata::LAYOUT,
    perfdata::COUNTERS,
    shape::CSV,
    shape::JSON,
    shape::WRAPPED,
    shape::PACKED,
    log::TARGET,
    page::TARGET,
];

/// Turns an input into the reports that a source would make.
type Decoder = fn(&[u8], &mut dyn FnMut(Report));

/// Panics on a reading that is infinite or NaN.
fn count_pauses(decode: Decoder, input: &[u8]) -> usize {
    let mut pauses = 0;
    decode(input, &mut |report| {
        for reading in report.counters.iter().flat_map(|counters| &counters.readings) {
            assert!(reading.value.is_finite(), "{reading:?}");
        }
        let events = report.backlog.iter().chain(&report.events);
        pauses += events.filter(|event| matches!(event, Event::Pause(_))).count();
    });
    pauses
}

/// The input in two pieces, as two reads of a file might give it.
fn halves(input: &[u8]) -> [&[u8]; 2] {
    input.split_at(input.len() / 2).into()
}

/// The content of each file with this extension in a folder of the repository.
fn files(folder: &str, extension: &str) -> Vec<Vec<u8>> {
    let listing = fs::read_dir(repository().join(folder)).unwrap();
    let mut paths: Vec<_> = listing.map(|entry| entry.unwrap().path()).collect();
    paths.retain(|path| path.extension().is_some_and(|found| found == extension));
    paths.sort();
    assert!(!paths.is_empty(), "{folder} has no .{extension} file");
    paths.iter().map(|path| fs::read(path).unwrap()).collect()
}

fn repository() -> PathBuf {
    let mut above = Path::new(env!("CARGO_MANIFEST_DIR")).ancestors();
    above.find(|dir| dir.join("tests/fixtures").is_dir()).unwrap().to_owned()
}
