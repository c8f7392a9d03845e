//! Works out who a publisher is from what its header claims.

use std::sync::LazyLock;
use std::time::SystemTime;

use smol_str::format_smolstr;
use tenured_publish::Timestamp;

use super::decode::Header;
use crate::event::Identity;
use crate::host::process::{ProcStatus, Process, namespace, pids};

static OUR_PID_NAMESPACE: LazyLock<Option<u64>> = LazyLock::new(|| namespace("self", "pid"));
/// 0 on a kernel that has no time namespaces, as in a header.
static OUR_TIME_NAMESPACE: LazyLock<u64> = LazyLock::new(|| namespace("self", "time").unwrap_or(0));

/// A moment on both of the clocks that a header has.
#[derive(Clone, Copy, Debug)]
pub struct Moment {
    monotonic: Timestamp,
    wall: SystemTime,
}

impl Moment {
    pub fn now() -> Self {
        Self { monotonic: Timestamp::now(), wall: SystemTime::now() }
    }

    /// The wall clock can be stepped, so it serves only across time namespaces.
    pub fn precedes(self, header: &Header) -> bool {
        match shares_our_clock(header) {
            true => self.monotonic.as_nanos() <= header.clock_anchor,
            false => self.wall <= header.opened,
        }
    }
}

pub fn shares_our_clock(header: &Header) -> bool {
    header.time_namespace == *OUR_TIME_NAMESPACE
}

pub fn shares_our_pids(header: &Header) -> bool {
    Some(header.pid_namespace) == *OUR_PID_NAMESPACE
}

/// The pid, as we see it, of the process that a header names. `owner` owns the segment, and is
/// believed only about its own processes, unless it is root, whose process may since have given
/// that up.
pub fn find_process(header: &Header, owner: u32) -> Option<u32> {
    let is_publisher = |&pid: &u32| {
        Process::open(pid).is_ok_and(|process| {
            let ProcStatus { inner_pid, uid, .. } = process.status();
            u64::from(inner_pid) == header.pid && [0, uid].contains(&owner)
        })
    };
    if shares_our_pids(header) {
        return u32::try_from(header.pid).ok().filter(is_publisher);
    }
    // A new segment is most likely a new process's.
    pids().ok()?.into_iter().rfind(|pid| may_be_in_namespace(*pid, header) && is_publisher(pid))
}

/// Seeing another user's namespaces takes a privilege. The start time does not, and is nearly as telling.
fn may_be_in_namespace(pid: u32, header: &Header) -> bool {
    let started = || Process::open(pid).ok()?.start_ticks();
    match namespace(pid, "pid") {
        Some(namespace) => namespace == header.pid_namespace,
        None => started() == Some(header.start_ticks),
    }
}

/// Where `pid` is not known, the label is the header's pid with its namespace. Every part of it
/// comes from the header or the process, so it is the same after the daemon restarts.
pub fn identity(header: &Header, pid: Option<u32>) -> Identity {
    let process = match pid {
        Some(pid) => format_smolstr!("{pid}"),
        None => format_smolstr!("{}@{}", header.pid, header.pid_namespace),
    };
    let runtime = header.runtime.clone().unwrap_or_else(|| "unknown".into());
    Identity {
        application: header.application.clone().unwrap_or_else(|| runtime.clone()),
        pid: match &header.instance {
            Some(instance) => format_smolstr!("{process}/{instance}"),
            None => process,
        },
        runtime,
        version: header.version.clone(),
        collector: header.collector.clone(),
        started: Some(header.opened),
        sources: vec!["area"],
        ..Identity::default()
    }
}
