//! A log as a log store or a terminal has left it. What `analyze` does to undo that must not depend
//! on where its reads end.

use std::io::Write;
use std::process::{Command, Stdio};

use serde_json::json;
use tenured::analyze::input::shape::{self, Filter, csv, json, wrapped};

use super::log::SHORT_LOGS;
use super::{Target, halves};

const MAX_LEN: usize = 256;

pub const CSV: Target =
    Target { name: "csv", max_len: MAX_LEN, seeds: tables, run: |input| undo(csv::detect, input) };
pub const JSON: Target = Target {
    name: "json",
    max_len: MAX_LEN,
    seeds: records,
    run: |input| undo(json::detect, input),
};
pub const WRAPPED: Target = Target {
    name: "wrapped",
    max_len: MAX_LEN,
    seeds: folded,
    run: |input| undo(wrapped::detect, input),
};

/// The whole way in for one file, which also undoes compression and a backward order of lines.
pub const PACKED: Target = Target { name: "packed", max_len: MAX_LEN, seeds: packed, run: unpack };

/// Returns how many bytes came out, or 0 if the file was refused.
fn unpack(input: &[u8]) -> usize {
    let mut len = 0;
    shape::read(input, &mut |text| len += text.trim_ascii().len()).map_or(0, |()| len)
}

/// Returns how many bytes the filter passed on.
fn undo<F: Filter + Clone>(detect: fn(&[u8]) -> Option<F>, input: &[u8]) -> usize {
    let Some(mut filter) = detect(input) else { return 0 };
    let (whole, mut pieced) = (filter.clone().apply(input), Vec::new());
    for piece in halves(input).into_iter().chain([&b"\n"[..]]) {
        filter.feed(piece, &mut pieced);
    }
    assert_eq!(pieced, whole);
    whole.len()
}

/// Each short log after a heading, with its lines rewritten.
fn rewritten(heading: &str, rewrite: impl Fn(&str) -> String) -> [Vec<u8>; 2] {
    SHORT_LOGS.map(|lines| (heading.to_owned() + &lines.map(&rewrite).concat()).into_bytes())
}

fn tables() -> Vec<Vec<u8>> {
    [
        rewritten("host,line\n", |line| format!("a,\"{line}\"\n")),
        rewritten("line;host\r\n", |line| format!("\"{line}\";\"a\"\"b\"\r\n")),
        rewritten("", |line| format!("\"7\"\t\"{line}\"\n")),
    ]
    .concat()
}

fn records() -> Vec<Vec<u8>> {
    [
        rewritten("", |line| format!("{}\n", json!({ "MESSAGE": line, "unit": "a" }))),
        rewritten("[", |line| {
            format!("{{\"a\": {{\"b\": \"{}\\n\"}}}},", line.replace('>', r"\u003e"))
        }),
    ]
    .concat()
}

fn folded() -> Vec<Vec<u8>> {
    let fold = |line: &str, at: usize| format!("{}\n{}\n", &line[..at], line[at..].trim_start());
    // The parser needs no help with JDK 8's lines that are cut within a word.
    let [cut, _] = rewritten("", |line| fold(line, 44));
    let between_words = rewritten("", |line| fold(line, line[..56].rfind(' ').unwrap()));
    between_words.into_iter().chain([cut]).collect()
}

fn packed() -> Vec<Vec<u8>> {
    let backwards = ["0.9", "0.4", "0.1"].map(|time| SHORT_LOGS[1][0].replacen("0.1", time, 1));
    let backwards = backwards.join("\n").into_bytes();
    let pack = |program| {
        let mut command = Command::new(program);
        let mut packer =
            command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().expect(program);
        packer.stdin.take().unwrap().write_all(&backwards).unwrap();
        packer.wait_with_output().unwrap().stdout
    };
    ["gzip", "xz", "zstd", "bzip2", "cat"].map(pack).into()
}
