//! The report as one HTML file, of a log or of a live runtime.
//!
//! This is its data, which `js/report/model.js` describes to the code that draws it. Times named
//! `at`, `from` and `to` are seconds on the report's own axis, on which the runs lie end to end.

mod bands;
mod course;
mod html;
mod live;
mod series;

use std::time::Duration;

use serde::Serialize;

use super::{Sizing, Unjudged};
use crate::diagnose::Severity;
use crate::event::{Kind, Name, Pause, step};
use crate::policy::{Model, Tally};
use crate::units::{bytes, seconds};
pub use bands::{Band, Bands};
pub use course::{Course, Load};
pub use series::Series;

#[derive(Serialize)]
pub struct Document {
    version: &'static str,
    pub subject: Subject,
    pub comparison: Option<Comparison>,
    pub gate: Option<Gate>,
}

/// One log, or one runtime.
#[derive(Serialize)]
pub struct Subject {
    pub name: String,
    pub description: String,
    /// Empty if no time is known.
    pub runs: Vec<Run>,
    /// The worst first, and one for each rule.
    pub findings: Vec<Finding>,
    pub notes: Vec<String>,
    pub unjudged: Vec<Unjudged>,
    pub figures: Figures,
    pub kinds: Vec<KindRow>,
    pub concurrent_phases: Vec<Share>,
    pub sizing: Option<Sizing>,
    pub distribution: Vec<Band>,
    pub longest: Vec<LongPause>,
    pub settings: Vec<(Name, String)>,
    pub series: Series,
}

/// A part of the axis on one clock. A run has several where the wall clock was set.
#[derive(Serialize)]
pub struct Run {
    pub number: u32,
    pub from: f64,
    pub to: f64,
    /// These two are the clock's readings at `from`. The date is in seconds since the epoch.
    pub uptime: Option<f64>,
    pub date: Option<f64>,
    /// In seconds. Without it, dates are shown in the reader's zone.
    pub utc_offset: Option<i32>,
}

#[derive(Serialize)]
pub struct Finding {
    pub rule: Name,
    pub severity: Severity,
    pub text: String,
    pub advice: String,
    /// The one that the text is about comes first.
    pub stretches: Vec<[f64; 2]>,
}

#[derive(Serialize)]
pub struct Figures {
    pub pauses: Lengths,
    pub elapsed_seconds: Option<f64>,
    pub cost_ratio: Option<f64>,
    pub allocation_bytes_per_second: Option<f64>,
    pub promotion_bytes_per_second: Option<f64>,
    pub live_bytes: Option<u64>,
    pub heap_max_bytes: Option<u64>,
}

#[derive(Serialize)]
pub struct Lengths {
    pub count: u64,
    pub seconds: f64,
    pub p50_seconds: Option<f64>,
    pub p90_seconds: Option<f64>,
    pub p99_seconds: Option<f64>,
    pub max_seconds: Option<f64>,
}

#[derive(Serialize)]
pub struct KindRow {
    kind: Kind,
    durations: Lengths,
    causes: Vec<Share>,
    phases: Vec<Share>,
}

/// What one cause or phase took.
#[derive(Serialize)]
pub struct Share {
    name: Name,
    count: u64,
    seconds: f64,
    max_seconds: f64,
}

#[derive(Serialize)]
pub struct LongPause {
    at: Option<f64>,
    seconds: f64,
    kind: Kind,
    step: Option<Name>,
    cause: Option<Name>,
    heap_before_bytes: Option<u64>,
    heap_after_bytes: Option<u64>,
    phases: Vec<(Name, f64)>,
}

#[derive(Serialize)]
pub struct Comparison {
    pub baseline: Subject,
    pub explanations: Vec<String>,
    pub tables: Vec<ChangeTable>,
}

#[derive(Serialize)]
pub struct ChangeTable {
    pub title: String,
    pub rows: Vec<ChangeRow>,
}

#[derive(Serialize)]
pub struct ChangeRow {
    pub label: String,
    pub baseline: String,
    pub new: String,
    pub change: String,
    /// `None` where the noise is not known.
    pub verdict: Option<Direction>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Direction {
    Worse,
    Better,
    Noise,
}

#[derive(Serialize)]
pub struct Gate {
    pub passed: bool,
    pub lines: Vec<String>,
}

impl From<Subject> for Document {
    fn from(subject: Subject) -> Self {
        Self { version: env!("CARGO_PKG_VERSION"), subject, comparison: None, gate: None }
    }
}

impl KindRow {
    pub fn new(kind: Kind, durations: Lengths, model: &Model) -> Self {
        let breakdown = model.breakdown.get(kind);
        let causes = breakdown.into_iter().flat_map(|breakdown| breakdown.causes.iter());
        let causes = Share::ranked(causes.map(|(name, tally)| (name.as_str(), tally.count, tally)));
        // A phase's mean is over every pause with phases, so that the means add up.
        let phases = (breakdown.and_then(|breakdown| breakdown.phases.as_ref()).into_iter())
            .flat_map(|all| all.main().map(|(name, stats)| (name, all.pauses, &stats.time)));
        Self { kind, durations, causes, phases: Share::ranked(phases) }
    }
}

impl Share {
    /// Takes names with their counts and times, and puts the longest in total first.
    fn ranked<'a>(tallies: impl Iterator<Item = (&'a str, u64, &'a Tally)>) -> Vec<Self> {
        let shares = tallies.filter(|&(_, count, _)| count > 0).map(|(name, count, tally)| Self {
            name: name.into(),
            count,
            seconds: tally.seconds,
            max_seconds: tally.longest,
        });
        let mut shares: Vec<_> = shares.collect();
        shares.sort_by(|a, b| b.seconds.total_cmp(&a.seconds));
        shares
    }
}

pub fn concurrent_phases(model: &Model) -> Vec<Share> {
    Share::ranked(
        model.concurrent_phases.iter().map(|(name, tally)| (name.as_str(), tally.count, tally)),
    )
}

impl LongPause {
    pub fn new(at: Option<Duration>, pause: &Pause) -> Self {
        Self {
            at: at.map(|at| at.as_secs_f64()),
            seconds: pause.duration.as_secs_f64(),
            kind: pause.kind,
            step: pause.step.clone(),
            cause: pause.cause.clone(),
            heap_before_bytes: pause.before.heap_used,
            heap_after_bytes: pause.after.heap_used,
            phases: main_phases(pause),
        }
    }
}

/// A pause's main phases in seconds, the longest first. The time that none claims is `other`.
pub fn main_phases(pause: &Pause) -> Vec<(Name, f64)> {
    let main = pause.phases.iter().filter(|phase| phase.within.is_none());
    let unclaimed =
        main.clone().fold(pause.duration, |left, phase| left.saturating_sub(phase.time));
    let mut phases: Vec<_> =
        main.map(|phase| (phase.name.clone(), phase.time.as_secs_f64())).collect();
    if !phases.is_empty() {
        phases.push((Name::new_static(step::phase::OTHER), unclaimed.as_secs_f64()));
    }
    phases.sort_by(|a, b| b.1.total_cmp(&a.1));
    phases
}

/// How the runtime is set up: what the model knows, then the flags that its source vouches for.
pub fn settings(model: &Model) -> Vec<(Name, String)> {
    let size = |size: Option<u64>| size.map(|size| bytes(size as f64));
    let number = |number: Option<u32>| number.map(|number| number.to_string());
    let tuning = &model.tuning;
    let known = [
        ("Heap limit", size(model.heap.sizes.heap_max)),
        ("Region size", size(tuning.region_bytes)),
        ("Metaspace limit", size(tuning.metaspace_max)),
        ("Pause goal", model.pause_goal().map(|goal| seconds(goal.as_secs_f64()))),
        ("Processors", number(tuning.processors)),
        ("Threads in a pause", number(tuning.parallel_threads)),
        ("Concurrent threads", number(tuning.concurrent_threads)),
    ];
    let flags = model.known_settings.iter().map(|flag| (flag.name, Some(flag.value.to_string())));
    let all = known.into_iter().chain(flags);
    all.filter_map(|(name, value)| Some((Name::new_static(name), value?))).collect()
}
