//! What one poll of a runtime found.

use std::sync::Arc;
use std::time::{Duration, SystemTime};

use super::{Event, Kind, Name, Pausing};
use crate::metric::{HistogramReading, Reading};
use crate::problem::Problem;

/// The result of one poll. A field left `None` keeps its last value, so a failed read changes
/// nothing.
#[derive(Debug, Default)]
pub struct Report {
    /// Must come no later than the first events or problems.
    pub identity: Option<Identity>,
    /// From before watching began. These only warm the averages, and precede `events`.
    pub backlog: Vec<Event>,
    pub events: Vec<Event>,
    pub counters: Option<Counters>,
    /// The age of the pause running now, or zero. Never set by a source that cannot tell.
    pub pause_in_progress: Option<Duration>,
    /// Set in every poll by a source whose pauses can be split by the kernel's accounts.
    pub pausing: Option<Pausing>,
    /// Everything that is wrong at present.
    pub problems: Option<Vec<Problem>>,
}

impl Report {
    /// Whether it tells of more than the pause in progress.
    pub fn has_news(&self) -> bool {
        let Self {
            identity,
            backlog,
            events,
            counters,
            problems,
            pause_in_progress: _,
            pausing: _,
        } = self;
        identity.is_some()
            || counters.is_some()
            || problems.is_some()
            || backlog.len() + events.len() > 0
    }
}

/// Who a runtime is. Strings may hold anything that a local user chose, at a bounded length.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Identity {
    pub application: Name,
    /// Where unrelated programs may have that name too, a number that tells them apart.
    pub generic_program: Option<u64>,
    /// The `pid` label: the pid as the daemon sees it, with a suffix where that is not unique.
    pub pid: Name,
    /// Such as `hotspot` or `cpython`.
    pub runtime: Name,
    pub version: Option<Name>,
    pub collector: Option<Name>,
    /// When it started, which is about the zero of its events' times.
    pub started: Option<SystemTime>,
    pub user: Option<Name>,
    pub container_id: Option<Name>,
    pub pod_uid: Option<Name>,
    pub pod_namespace: Option<Name>,
    pub pod_name: Option<Name>,
    pub container_name: Option<Name>,
    pub unit: Option<Name>,
    /// Added by the operator's rules to each of its series.
    pub labels: Vec<(Name, Name)>,
    /// How it is being read: `area`, `perfdata`, `memory`, `gclog`.
    pub sources: Vec<&'static str>,
    /// Kept so that a reloaded configuration can name it again.
    pub unruled: Option<Arc<Unruled>>,
}

/// What the operator's rules can match, beyond the rest of a runtime's identity. It is never shown.
#[derive(Debug, Default, PartialEq)]
pub struct Unruled {
    /// The name that the runtime has without rules.
    pub application: Name,
    pub generic_program: Option<u64>,
    pub main_class: Option<String>,
    pub jar: Option<String>,
    pub uid: u32,
    pub cgroup: String,
}

impl Identity {
    /// `None` where the label stands for a process in another namespace that could not be found.
    pub fn process_id(&self) -> Option<u32> {
        self.pid.split('/').next()?.parse().ok()
    }
}

/// What the runtime itself has counted.
#[derive(Clone, Debug, Default)]
pub struct Counters {
    /// At most one entry for a kind.
    pub lifetime: Vec<Lifetime>,
    /// At most one entry for a metric and label.
    pub readings: Vec<Reading>,
    pub histograms: Vec<HistogramReading>,
}

/// All the pauses of one kind since the runtime started.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Lifetime {
    pub kind: Kind,
    pub count: u64,
    pub time: Duration,
}
