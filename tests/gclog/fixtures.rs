//! The logs in `tests/fixtures/gclog`.

use std::fs;
use std::path::{Path, PathBuf};

use tenured::event::{Event, Pause};
use tenured::source::hotspot::log::parse::{self, Entry, Facts, Parser};

/// The JDKs that have a `jdkN-g1-workers.log`.
pub const WORKER_LOGS: [u32; 7] = [8, 11, 17, 21, 25, 26, 27];

pub fn path(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/gclog").join(name)
}

pub fn read(name: &str) -> String {
    fs::read_to_string(path(name)).unwrap()
}

/// Each one's name and text.
pub fn all() -> Vec<(String, String)> {
    let names = fs::read_dir(path(""))
        .unwrap()
        .map(|entry| entry.unwrap().file_name().into_string().unwrap());
    let mut logs: Vec<_> = names
        .filter(|name| name.ends_with(".log"))
        .map(|name| (name.clone(), read(&name)))
        .collect();
    assert!(!logs.is_empty());
    logs.sort();
    logs
}

pub fn entries(log: &str) -> (Vec<Entry>, Facts) {
    let mut parser = Parser::default();
    parser.feed(log.as_bytes());
    parser.finish();
    (parser.drain().collect(), parser.facts().clone())
}

/// The log with `change` made to each line, which it gets with its number.
pub fn map_lines(log: &str, change: impl Fn(usize, &str) -> String) -> String {
    log.lines().enumerate().map(|(number, line)| change(number, line) + "\n").collect()
}

pub fn events(log: &str) -> Vec<Event> {
    parse::events(log.as_bytes())
}

pub fn pauses(log: &str) -> Vec<Pause> {
    let pause = |event| if let Event::Pause(pause) = event { Some(pause) } else { None };
    events(log).into_iter().filter_map(pause).collect()
}
