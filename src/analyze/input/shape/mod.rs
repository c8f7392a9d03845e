//! Undoes what log stores and terminals do to a log's lines.
//!
//! Each change is looked for in the start of the text, and is undone only if the parser then makes
//! at least as much of that start. So a clean log is never harmed, and no field has to be known by
//! its name.

pub mod csv;
pub mod json;
mod reversed;
pub mod wrapped;

use std::io::{self, Read};

use encoding_rs_io::DecodeReaderBytes;

use super::compression;
use super::spool::Spool;
use crate::event::Event;
use crate::source::hotspot::log::parse::{Entry, Parser, Position};

const SAMPLE_LEN: u64 = 256 << 10;
/// Small enough that the events of one chunk stay in the processor's cache.
const CHUNK_LEN: usize = 64 << 10;
/// The rest of a longer field or line is dropped. No JVM writes one.
const TEXT_MAX: usize = 64 << 10;

/// Rewrites a stream, in bounded memory.
pub trait Filter {
    fn feed(&mut self, bytes: &[u8], out: &mut Vec<u8>);

    fn apply(mut self, sample: &[u8]) -> Vec<u8>
    where
        Self: Sized,
    {
        let mut out = Vec::new();
        self.feed(sample, &mut out);
        self.feed(b"\n", &mut out);
        out
    }
}

/// Hands `take` the log in `bytes` as its JVM wrote it.
pub fn read(bytes: impl Read, take: &mut dyn FnMut(&[u8])) -> io::Result<()> {
    let mut text = DecodeReaderBytes::new(compression::undo(bytes)?.1);
    let mut head = Vec::new();
    text.by_ref().take(SAMPLE_LEN).read_to_end(&mut head)?;

    let mut plan = Plan { sample: head.clone(), filters: Vec::new() };
    if !plan.try_filter(json::detect) {
        plan.try_filter(csv::detect);
    }
    let mut backwards = reversed::detect(&plan.sample).then(Spool::default);
    if backwards.is_none() {
        plan.try_filter(wrapped::detect);
    }
    let Plan { sample, mut filters } = plan;
    drop(sample);

    for_each_chunk(head.chain(text).chain(&b"\n"[..]), |chunk| {
        let filtered = filters.iter_mut().fold(chunk, |text, (filter, out)| {
            out.clear();
            filter.feed(text, out);
            out
        });
        match &mut backwards {
            Some(spool) => spool.append(filtered)?,
            None => take(filtered),
        }
        Ok(())
    })?;
    backwards.map_or(Ok(()), |mut spool| reversed::read(spool.since(0)?, take))
}

pub fn for_each_chunk(
    mut bytes: impl Read,
    mut take: impl FnMut(&[u8]) -> io::Result<()>,
) -> io::Result<()> {
    let mut chunk = vec![0; CHUNK_LEN];
    while let len @ 1.. = bytes.read(&mut chunk)? {
        take(&chunk[..len])?;
    }
    Ok(())
}

struct Plan {
    /// As the filters so far leave it.
    sample: Vec<u8>,
    /// Each with a buffer for its output.
    filters: Vec<(Box<dyn Filter>, Vec<u8>)>,
}

impl Plan {
    fn try_filter<F: Filter + Clone + 'static>(&mut self, detect: fn(&[u8]) -> Option<F>) -> bool {
        let Some(filter) = detect(&self.sample) else { return false };
        self.sample = filter.clone().apply(&self.sample);
        self.filters.push((Box::new(filter), Vec::new()));
        true
    }
}

/// How much the parser makes of some text. More is better.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Worth {
    is_gc_log: bool,
    pauses: usize,
    /// The times, sizes and phases that those pauses have.
    details: usize,
}

impl Worth {
    fn of(text: &[u8]) -> Self {
        Self::with_unknown_lines(text).0
    }

    fn with_unknown_lines(text: &[u8]) -> (Self, u64) {
        let mut parser = Parser::default();
        let (mut pauses, mut details) = (0, 0);
        for chunk in text.chunks(CHUNK_LEN).map(Some).chain([None]) {
            match chunk {
                Some(chunk) => parser.feed(chunk),
                None => parser.finish(),
            }
            for entry in parser.drain() {
                let Entry::Event { event: Event::Pause(pause), .. } = entry else { continue };
                let known =
                    [pause.start.is_some(), pause.after.heap_used.is_some(), pause.cpu.is_some()];
                pauses += 1;
                details +=
                    known.into_iter().filter(|&is_known| is_known).count() + pause.phases.len();
            }
        }
        let is_gc_log = parser.facts().format.is_some();
        (Self { is_gc_log, pauses, details }, parser.tally().unknown_lines)
    }
}

/// Where `line` stands in its run, if it is about a collection.
fn position(line: &[u8]) -> Option<Position> {
    memchr::memmem::find(line, b"GC").or_else(|| memchr::memmem::find(line, b"[Pause"))?;
    let mut parser = Parser::default();
    parser.feed(line);
    parser.finish();
    parser.facts().first_position
}

fn lines(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    let mut start = 0;
    memchr::memchr_iter(b'\n', text).chain([text.len()]).map(move |end| {
        let line = &text[std::mem::replace(&mut start, end + 1)..end];
        line.strip_suffix(b"\r").unwrap_or(line)
    })
}
