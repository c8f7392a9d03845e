//! The JSON under `/api/v1`, which the status page and `top` both show. `docs/api.md` defines it.
//!
//! Units are in the names, and an unknown value is `null`. Within `v1`, fields are only added.

mod detail;
pub mod document;
mod finding;
mod order;
mod process;
mod sizing;
mod summary;

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

pub use crate::diagnose::Topic;
use crate::event::{Kind, Name};
use crate::policy::Blame;
use crate::problem::Severity;
pub use finding::{Finding, Unjudged};
pub use process::{CrashLoop, Exit, Process, Split};
pub use sizing::{LivePeak, Sizing, Usage};

/// `/api/v1/runtimes`
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Listing {
    pub daemon_version: Name,
    /// What is wrong with the host.
    pub problems: Vec<Problem>,
    /// The worst first.
    pub runtimes: Vec<Summary>,
    #[serde(default)]
    pub crash_loops: Vec<CrashLoop>,
    /// The runtimes that have ended abnormally within the hour, the latest first.
    #[serde(default)]
    pub post_mortems: Vec<Summary>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Summary {
    pub application: Name,
    pub pid: Name,
    pub runtime: Name,
    pub version: Option<Name>,
    pub collector: Option<Name>,
    pub user: Option<Name>,
    pub container_id: Option<Name>,
    pub pod_uid: Option<Name>,
    pub pod_namespace: Option<Name>,
    pub pod_name: Option<Name>,
    pub container_name: Option<Name>,
    pub unit: Option<Name>,
    pub labels: BTreeMap<Name, Name>,
    pub sources: Vec<Name>,
    pub status: Status,
    /// The worst first.
    #[serde(default)]
    pub diagnosis: Vec<Finding>,
    pub concerns: Vec<Concern>,
    pub problems: Vec<Problem>,
    pub uptime_seconds: f64,
    pub heap_used_bytes: Option<u64>,
    pub heap_capacity_bytes: Option<u64>,
    pub heap_max_bytes: Option<u64>,
    pub pauses_per_second: Option<f32>,
    pub pause_p99_seconds: Option<f32>,
    pub pause_max_seconds: Option<f32>,
    pub pause_goal_seconds: Option<f32>,
    pub pause_in_progress_seconds: Option<f32>,
    pub cost_ratio: Option<f32>,
    pub gc_cpu_ratio: Option<f32>,
    pub old_headroom_bytes: Option<u64>,
    pub promotion_headroom_ratio: Option<f32>,
    /// Whether it reports promotion to an old generation.
    #[serde(default)]
    pub promotes: bool,
    pub promotion_estimated: bool,
    pub old_full: Option<Forecast>,
    pub heap_exhaustion: Option<Forecast>,
    /// A sentence, for a living runtime that has no such forecast.
    pub why_no_heap_exhaustion: Option<Name>,
    pub memory_exhaustion: Option<Forecast>,
    pub process: Option<Process>,
    pub exit: Option<Exit>,
}

/// From the worst to the least pressing.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    Critical,
    Warning,
    Unreadable,
    #[default]
    Ok,
    Exited,
}

impl Status {
    pub const fn label(self) -> &'static str {
        match self {
            Self::Critical => "critical",
            Self::Warning => "warning",
            Self::Unreadable => "unreadable",
            Self::Ok => "ok",
            Self::Exited => "exited",
        }
    }
}

/// A reason for a status of `critical` or `warning`.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Concern {
    pub status: Status,
    pub about: Topic,
    pub text: String,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Problem {
    pub reason: Name,
    pub severity: Severity,
    pub detail: String,
    pub fix: String,
}

impl Problem {
    /// As opposed to advice on how more could be known.
    pub fn limits_numbers(&self) -> bool {
        self.severity != Severity::Advice
    }
}

/// How long from now.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Forecast {
    pub expected_seconds: f32,
    pub cautious_seconds: f32,
}

/// `/api/v1/runtimes/{pid}`. Times ending in `_at` are on the clock of `uptime_seconds`.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Detail {
    #[serde(flatten)]
    pub summary: Summary,
    #[serde(default)]
    pub unjudged: Vec<Unjudged>,
    pub start_time_seconds: Option<f64>,
    /// The known ones that were set.
    #[serde(default)]
    pub settings: BTreeMap<Name, Name>,
    pub settings_fingerprint: Option<Name>,
    pub kinds: Vec<KindSummary>,
    /// Oldest first.
    pub pauses: Vec<Pause>,
    /// Oldest first.
    pub heap: Vec<HeapSample>,
    /// With a pause's `id`, this names the pause for good.
    #[serde(default)]
    pub watch_id: String,
    /// The longest of each stretch before `pauses`, oldest first.
    #[serde(default)]
    pub earlier_pauses: Vec<Pause>,
    /// The last hour, oldest first.
    #[serde(default)]
    pub timeline: Vec<Stretch>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Stretch {
    pub from_at: f64,
    pub to_at: f64,
    /// Only the kinds that it had.
    pub pause_counts: BTreeMap<Kind, u32>,
    pub pause_seconds: BTreeMap<Kind, f32>,
    pub heap_low_bytes: Option<f32>,
    pub heap_high_bytes: Option<f32>,
    pub old_low_bytes: Option<f32>,
    pub promoted_bytes: Option<f32>,
    pub live_bytes: Option<f32>,
    pub resident_bytes: Option<f32>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct KindSummary {
    pub kind: Kind,
    pub count: u64,
    pub total_seconds: f64,
    pub avg_seconds: Option<f32>,
    pub padded_avg_seconds: Option<f32>,
    pub p50_seconds: Option<f32>,
    pub p99_seconds: Option<f32>,
    pub max_seconds: Option<f32>,
    pub interval_avg_seconds: Option<f32>,
    pub cost_ratio: Option<f32>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Pause {
    pub id: u64,
    pub kind: Kind,
    pub step: Option<Name>,
    pub cause: Option<Name>,
    pub started_at: f64,
    pub start_estimated: bool,
    pub duration_seconds: f32,
    pub duration_estimated: bool,
    pub count: u32,
    pub avg_seconds: Option<f32>,
    pub padded_avg_seconds: Option<f32>,
    pub heap_before_bytes: Option<f32>,
    pub heap_after_bytes: Option<f32>,
    pub promoted_bytes: Option<f32>,
    pub promotion_avg_bytes: Option<f32>,
    pub promotion_padded_avg_bytes: Option<f32>,
    pub old_headroom_bytes: Option<f32>,
    pub split: Option<Split>,
    pub major_faults: Option<u32>,
    /// Set for a pause that was much longer than usual.
    pub long_because: Option<Blame>,
    /// Each phase is followed by those within it.
    pub phases: Vec<Phase>,
    /// A sentence, when there are none.
    pub why_no_phases: Option<Name>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Phase {
    pub name: Name,
    /// 0 for a main phase. Those sum to the pause.
    pub depth: u8,
    pub seconds: f32,
    pub workers: Option<Workers>,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Workers {
    pub count: u32,
    pub min_seconds: f32,
    pub mean_seconds: f32,
    pub max_seconds: f32,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct HeapSample {
    pub sampled_at: f64,
    pub used_bytes: f32,
    pub old_used_bytes: Option<f32>,
}

fn narrow(value: Option<f64>) -> Option<f32> {
    value.map(|value| value as f32)
}
