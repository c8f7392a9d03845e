//! Reports on GC logs offline, with the parser and the policy that the daemon uses.
//!
//! ```text
//! input ──> window ──> replay (policy, rules) ──> summary ──> comparison, gate ──> text | JSON | HTML
//! ```

mod analysis;
mod axis;
mod changes;
mod clock;
mod comparison;
mod gate;
mod heap_use;
pub mod input;
mod measure;
mod notes;
mod replay;
mod subject;
mod summary;
mod text;
mod timeline;
mod verdicts;
mod window;

use std::path::PathBuf;
use std::sync::Arc;

use anyhow::ensure;

use crate::policy::Settings;
use crate::report::document::Subject;
use crate::source::hotspot::log::parse::Entry;
pub use analysis::Analysis;
pub use gate::{Criteria, Limit};
pub use input::is_stdin;
pub use measure::Measure;
use replay::Replay;
pub use summary::Summary;
use window::Sieve;
pub use window::{Moment, Window};

pub struct Options<'a> {
    pub settings: &'a Settings,
    pub window: Window,
    /// Whether to keep what an HTML report draws.
    pub with_charts: bool,
}

/// A log that has been read.
pub struct Log {
    pub summary: Summary,
    subject: Option<Subject>,
}

/// Reads the parts of a log, in whatever order they are given. `-` is standard input.
pub fn analyze(paths: &[PathBuf], options: &Options) -> anyhow::Result<Log> {
    let settings = Arc::new(Settings { phase_detail: true, ..options.settings.clone() });
    let mut replay = Replay::new(settings, options.with_charts);
    let (mut sieve, mut take) = (Sieve::new(options.window), |entry: &Entry| replay.take(entry));
    let log = input::read(paths, |entry| sieve.pass(entry, &mut take))?;
    sieve.release(&mut take);
    replay.end_run();

    ensure!(replay.runs > 0, "no pause is in the part that was chosen: {}", sieve.why_empty());
    let summary = Summary::new(&replay, &log.facts, log.tally);
    Ok(Log { subject: subject::of(paths, &summary, replay), summary })
}
