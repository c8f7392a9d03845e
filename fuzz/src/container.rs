//! The records of a container's log, which must give the same lines whole and in pieces.

use serde_json::json;
use tenured::host::Envelope;
use tenured::source::hotspot::log::Unwrapper;

use super::log::SHORT_LOGS;
use super::{Target, halves};

pub const TARGET: Target = Target { name: "container", max_len: 640, seeds, run };

const TIME: &str = "2026-01-31T09:00:00.1Z";

fn run(input: &[u8]) -> usize {
    let envelope = if input.starts_with(b"{") { Envelope::Docker } else { Envelope::Cri };
    let lines = unwrap(envelope, &[input]);
    assert_eq!(unwrap(envelope, &halves(input)), lines);
    lines.len()
}

fn unwrap(envelope: Envelope, pieces: &[&[u8]]) -> Vec<Vec<u8>> {
    let (mut unwrapper, mut lines) = (Unwrapper::new(envelope), Vec::new());
    for piece in pieces {
        unwrapper.feed(piece, |line| lines.push(line.to_vec()));
    }
    lines
}

/// A whole line, and one that is split around a line of the application's.
fn seeds() -> Vec<Vec<u8>> {
    let cri = |(stream, text): (&str, &str)| match text.strip_suffix('\n') {
        Some(line) => format!("{TIME} {stream} F {line}\n"),
        None => format!("{TIME} {stream} P {text}\n"),
    };
    let docker = |(stream, text): (&str, &str)| {
        format!("{{\"log\":{},\"stream\":\"{stream}\",\"time\":\"{TIME}\"}}\n", json!(text))
    };
    let wrap = |lines: [&str; 2]| {
        let [first, second] = lines.map(|line| format!("{line}\n"));
        let (head, tail) = second.split_at(20);
        let records =
            [("stdout", &*first), ("stdout", head), ("stderr", "\tsold\n"), ("stdout", tail)];
        [records.map(cri), records.map(docker)].map(|records| records.concat().into_bytes())
    };
    SHORT_LOGS.into_iter().flat_map(wrap).collect()
}
