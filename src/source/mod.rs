//! Sources turn what a runtime leaves lying about into events.
//!
//! The collector calls finders and sources on threads that may block, one call at a time each. A
//! call that hangs or panics costs that runtime alone, so anything that touches a file or process
//! of a user's choosing belongs in [`Source::poll`] and not in [`Finder::scan`].

pub mod area;
pub mod gclog;
pub mod hotspot;
pub mod hsperf;
pub mod jvm;
pub mod spaces;

use std::time::{Duration, SystemTime};

use crate::event::{Event, Kind, Name};
use crate::metric::Reading;
use crate::problem::Problem;

/// Looks for runtimes of one sort.
pub trait Finder: Send {
    /// Called once, before the first scan. Ringing `bell` brings the next scan forward.
    fn take_bell(&mut self, _bell: Bell) {}

    /// Offers whatever is new since the last scan, and returns what is wrong with the host.
    fn scan(&mut self, intake: &mut dyn Intake) -> Vec<Problem>;
}

pub type Bell = Box<dyn Fn() + Send>;

/// Where a [`Finder`] hands in its finds.
pub trait Intake {
    /// Returns false when the user `owner`, or the host, is at its limit of runtimes. The finder
    /// offers that one again in a later scan.
    fn offer(&mut self, owner: u32, source: Box<dyn Source>) -> bool;
}

/// Reads one runtime.
pub trait Source: Send {
    /// Adds what happened since the last poll to `report`, which arrives empty. The work done in
    /// one call is bounded; a source with more to do asks to be polled again soon.
    fn poll(&mut self, report: &mut Report) -> Status;
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Status {
    /// Poll again within this time. The collector rounds it down, to batch its wake-ups.
    PollWithin(Duration),
    /// The runtime has exited, and this report holds its last events.
    Exited,
    /// This is not a runtime to export after all. Anything reported so far is forgotten.
    Ignored,
}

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
    /// Everything that is wrong at present.
    pub problems: Option<Vec<Problem>>,
}

/// Who a runtime is. Strings may hold anything that a local user chose, at a bounded length.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Identity {
    pub application: Name,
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
    pub unit: Option<Name>,
    /// Added by the operator's rules to each of its series.
    pub labels: Vec<(Name, Name)>,
    /// How it is being read: `area`, `perfdata`, `memory`, `gclog`.
    pub sources: Vec<&'static str>,
}

/// What the runtime itself has counted.
#[derive(Clone, Debug, Default)]
pub struct Counters {
    /// At most one entry for a kind.
    pub lifetime: Vec<Lifetime>,
    /// At most one entry for a metric and label.
    pub readings: Vec<Reading>,
}

/// All the pauses of one kind since the runtime started.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Lifetime {
    pub kind: Kind,
    pub count: u64,
    pub time: Duration,
}
