//! The way in for finished logs: paths in, the parser's entries out, oldest first.
//!
//! ```text
//! parts (folders, archives) ──> order ──> compression ──> shape (records, wrapping) ──> parser
//! ```
//!
//! Whatever is handed over gives the clean log's entries, or an error that names the cause.

mod compression;
mod order;
mod parts;
mod refusal;
pub mod shape;
mod spool;
mod survey;

use std::path::{Path, PathBuf};

use anyhow::Context;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use crate::source::hotspot::log::parse::{Entry, Facts, LineCounts, Parser};
use order::Seam;

/// Less than this is read before a bar could be seen.
const PROGRESS_FROM: u64 = 16 << 20;
/// The events of this much text are still in the processor's nearest cache when they are taken.
const PIECE_LEN: usize = 8 << 10;

/// What a whole log has shown.
pub struct Log {
    pub facts: Facts,
    pub tally: LineCounts,
}

/// Hands `take` the entries of the log that `paths` hold. `-` is standard input. Some errors show
/// only at the end, and then what `take` was given is not to be used.
pub fn read(paths: &[PathBuf], mut take: impl FnMut(Entry)) -> anyhow::Result<Log> {
    read_in_pieces(paths, PIECE_LEN, |entry, _| take(entry))
}

/// The same, with what the log has shown by each entry or a little after it.
pub fn read_with_facts(paths: &[PathBuf], take: impl FnMut(Entry, &Facts)) -> anyhow::Result<Log> {
    read_in_pieces(paths, usize::MAX, take)
}

fn read_in_pieces(
    paths: &[PathBuf],
    piece_len: usize,
    mut take: impl FnMut(Entry, &Facts),
) -> anyhow::Result<Log> {
    let parts = order::oldest_first(parts::gather(paths)?)?;
    let progress = progress_bar(parts.iter().map(|(_, part)| part.len()).sum());
    let mut parser = Parser::default();
    let mut drain = |parser: &mut Parser| {
        let facts = parser.facts().clone();
        parser.drain().for_each(|entry| take(entry, &facts));
    };
    for (seam, part) in &parts {
        match seam {
            Seam::Unknown => parser.next_file(),
            Seam::Gap => parser.skip(),
            Seam::NewRun => parser.next_run(),
        }
        let mut feed = |text: &[u8]| {
            for piece in text.chunks(piece_len) {
                parser.feed(piece);
                drain(&mut parser);
            }
        };
        let read = part.open().and_then(|bytes| shape::read(progress.wrap_read(bytes), &mut feed));
        read.with_context(|| format!("cannot read {}", part.name))?;
        feed(b"\n");
    }
    parser.finish();
    drain(&mut parser);

    let log = Log { facts: parser.facts().clone(), tally: parser.tally() };
    refusal::check(&log, &describe(paths))?;
    Ok(log)
}

/// The files, for a message.
pub fn describe(paths: &[PathBuf]) -> String {
    match paths {
        [path] => name(path),
        _ => format!("the set of {} files", paths.len()),
    }
}

fn name(path: &Path) -> String {
    if is_stdin(path) { "standard input".to_owned() } else { format!("{path:?}") }
}

pub fn is_stdin(path: &Path) -> bool {
    path.as_os_str() == "-"
}

/// It draws only on a terminal.
fn progress_bar(total: Option<u64>) -> ProgressBar {
    let (bar, template) = match total {
        Some(..PROGRESS_FROM) => return ProgressBar::hidden(),
        Some(len) => (ProgressBar::new(len), "{wide_bar} {bytes} of {total_bytes}, {eta} left"),
        None => (ProgressBar::no_length(), "{spinner} {bytes} read"),
    };
    let style = ProgressStyle::with_template(template).expect("the template is sound");
    bar.with_style(style).with_finish(ProgressFinish::AndClear)
}
