//! The runtimes on this host, as the collector writes them and as a scrape reads them.
//!
//! A snapshot shares each runtime with the collector, which copies one only if it must change it
//! while a reader still holds it. The lock is never held across a read of a runtime.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use smol_str::format_smolstr;

use super::applications::{Application, Applications};
use super::inquest::PostMortems;
use crate::collector::Runtime;
use crate::event::{Identity, Name};
use crate::problem::Problem;

/// Never reused, so that a new runtime inherits nothing from the last one with its pid.
pub type RuntimeId = u64;

/// How long a runtime waits to see whether another with its pid has in fact just exited.
const SUCCESSION: Duration = Duration::from_secs(3);

#[derive(Clone, Default)]
pub struct Fleet(Arc<Mutex<State>>);

#[derive(Default)]
struct State {
    members: BTreeMap<RuntimeId, Member>,
    /// Who was last given each `pid` label as it is.
    holders: HashMap<Name, RuntimeId>,
    /// By the finder that reported them.
    problems: BTreeMap<u64, Vec<Problem>>,
    applications: Applications,
    post_mortems: PostMortems,
    ready: bool,
}

struct Member {
    runtime: Arc<Runtime>,
    visible_from: Instant,
    label: Label,
    is_excluded: bool,
}

/// A `pid` label is given once, or one runtime's counters would go on as another's.
#[derive(Clone, Copy, PartialEq)]
enum Label {
    /// Another runtime may have its pid, and it waits until this time for that one to exit.
    Undecided(Instant),
    Plain,
    Suffixed,
}

impl State {
    fn give_labels(&mut self, now: Instant) {
        let waiting = self.members.iter().filter_map(|(&id, member)| match member.label {
            Label::Undecided(until) => Some((id, member.runtime.identity.pid.clone(), until)),
            _ => None,
        });
        for (id, pid, until) in Vec::from_iter(waiting) {
            let holder = self.holders.get(&pid).and_then(|holder| self.members.get(holder));
            let label = if holder.is_none_or(|holder| holder.runtime.exited.is_some()) {
                self.holders.insert(pid, id);
                Label::Plain
            } else if now >= until {
                Label::Suffixed
            } else {
                continue;
            };
            self.members.entry(id).and_modify(|member| member.label = label);
        }
    }
}

impl Member {
    fn is_exported(&self, now: Instant) -> bool {
        self.visible_from <= now && !self.is_excluded && !matches!(self.label, Label::Undecided(_))
    }
}

/// The exported runtimes at one moment.
#[derive(Clone, Debug, Default)]
pub struct Snapshot {
    /// No two have the same `pid` label.
    pub runtimes: Vec<Arc<Runtime>>,
    /// What is wrong with the host, as opposed to one runtime.
    pub problems: Vec<Problem>,
    /// Those that have a runtime, or a recent exit.
    pub applications: Vec<Arc<Application>>,
    /// The runtimes that have lately ended abnormally, exported or not. The latest comes first.
    pub post_mortems: Vec<Arc<Runtime>>,
}

impl Snapshot {
    /// The runtime with this `pid` label, or else the latest that died with it.
    pub fn find(&self, pid: &str) -> Option<&Arc<Runtime>> {
        self.runtimes.iter().chain(&self.post_mortems).find(|runtime| runtime.identity.pid == pid)
    }
}

impl Fleet {
    pub fn snapshot(&self) -> Snapshot {
        let now = Instant::now();
        let mut state = self.0.lock();
        state.give_labels(now);
        let visible = state.members.iter().filter(|(_, member)| member.is_exported(now));
        let runtimes =
            visible.map(|(&id, member)| (id, member.label, Arc::clone(&member.runtime))).collect();
        let problems = state.problems.values().flatten().cloned().collect();
        let (applications, post_mortems) =
            (state.applications.exported(), state.post_mortems.all());
        drop(state);
        Snapshot { runtimes: with_unique_pids(runtimes), problems, applications, post_mortems }
    }

    /// Whether the runtimes that were running at start-up have been read.
    pub fn is_ready(&self) -> bool {
        self.0.lock().ready
    }

    pub fn set_ready(&self) {
        self.0.lock().ready = true;
    }

    pub fn set_problems(&self, finder: u64, problems: Vec<Problem>) {
        self.0.lock().problems.insert(finder, problems);
    }

    pub fn insert(&self, id: RuntimeId, runtime: Runtime, visible_from: Instant) {
        let mut state = self.0.lock();
        // Those that are found at start-up cannot be each other's successors.
        let label = Label::Undecided(
            Instant::now() + if state.ready { SUCCESSION } else { Duration::ZERO },
        );
        state.members.insert(
            id,
            Member { runtime: Arc::new(runtime), visible_from, label, is_excluded: false },
        );
    }

    pub(super) fn set_excluded(&self, id: RuntimeId, is_excluded: bool) {
        self.0.lock().members.entry(id).and_modify(|member| member.is_excluded = is_excluded);
    }

    pub fn update(&self, id: RuntimeId, change: impl FnOnce(&mut Runtime)) {
        if let Some(member) = self.0.lock().members.get_mut(&id) {
            change(Arc::make_mut(&mut member.runtime));
        }
    }

    pub(super) fn get(&self, id: RuntimeId) -> Option<Arc<Runtime>> {
        self.0.lock().members.get(&id).map(|member| Arc::clone(&member.runtime))
    }

    pub(super) fn application_of(&self, identity: &Identity, linger: Duration) -> Arc<Application> {
        self.0.lock().applications.enrol(identity, linger)
    }

    pub(super) fn application_count(&self) -> usize {
        self.0.lock().applications.count()
    }

    pub(super) fn add_post_mortem(&self, runtime: Arc<Runtime>) {
        self.0.lock().post_mortems.add(runtime);
    }

    pub(super) fn forget_the_past(&self) {
        let mut state = self.0.lock();
        state.post_mortems.prune();
        state.applications.prune();
    }

    pub fn remove(&self, id: RuntimeId) {
        let mut state = self.0.lock();
        if let Some(Member { runtime, .. }) = state.members.remove(&id)
            && state.holders.get(&runtime.identity.pid) == Some(&id)
        {
            state.holders.remove(&runtime.identity.pid);
        }
    }
}

/// Two series with the same labels would spoil the scrape for everyone. An exited runtime gives
/// way to the next one with its pid; of two that run, the one found later takes a suffix.
fn with_unique_pids(mut runtimes: Vec<(RuntimeId, Label, Arc<Runtime>)>) -> Vec<Arc<Runtime>> {
    runtimes.sort_by_key(|(id, _, runtime)| (runtime.exited.map(Reverse), *id));
    let mut taken = HashSet::with_capacity(runtimes.len());
    let mut unique = Vec::with_capacity(runtimes.len());
    for (id, label, mut runtime) in runtimes {
        if label == Label::Suffixed {
            let pid = format_smolstr!("{}~{id}", runtime.identity.pid);
            Arc::make_mut(&mut runtime).identity.pid = pid;
        }
        if taken.insert(runtime.identity.pid.clone()) {
            unique.push(runtime);
        }
    }
    unique
}

#[cfg(test)]
mod tests {
    use super::*;

    fn fleet(members: &[(&str, &str)]) -> Fleet {
        let fleet = Fleet::default();
        for (id, &(application, pid)) in (0..).zip(members) {
            let identity =
                Identity { application: application.into(), pid: pid.into(), ..Default::default() };
            fleet.insert(id, Runtime::new(identity, Arc::default()), Instant::now());
        }
        fleet
    }

    fn names(snapshot: &Snapshot) -> Vec<(&str, &str)> {
        let identities = snapshot.runtimes.iter().map(|runtime| &runtime.identity);
        identities.map(|identity| (identity.application.as_str(), identity.pid.as_str())).collect()
    }

    #[test]
    fn an_exited_runtime_gives_way_to_the_next_with_its_pid() {
        let fleet = fleet(&[("old", "7"), ("new", "7")]);
        fleet.update(0, |runtime| runtime.exited = Some(Instant::now()));
        assert_eq!(names(&fleet.snapshot()), [("new", "7")]);
    }

    #[test]
    fn two_running_claimants_of_a_pid_keep_their_labels() {
        let fleet = fleet(&[("shop", "7"), ("shop", "7")]);
        assert_eq!(names(&fleet.snapshot()), [("shop", "7"), ("shop", "7~1")]);
        fleet.update(0, |runtime| runtime.exited = Some(Instant::now()));
        assert_eq!(names(&fleet.snapshot()), [("shop", "7~1"), ("shop", "7")]);
        fleet.remove(0);
        assert_eq!(names(&fleet.snapshot()), [("shop", "7~1")], "it must not inherit the series");
    }

    #[test]
    fn a_snapshot_does_not_change_under_its_reader() {
        let fleet = fleet(&[("before", "7")]);
        let snapshot = fleet.snapshot();
        fleet.update(0, |runtime| runtime.identity.application = "after".into());
        assert_eq!(names(&snapshot), [("before", "7")]);
        assert_eq!(names(&fleet.snapshot()), [("after", "7")]);
    }

    #[test]
    fn a_young_runtime_is_not_in_a_snapshot() {
        let fleet = Fleet::default();
        let runtime = Runtime::new(Identity::default(), Arc::default());
        fleet.insert(0, runtime, Instant::now() + Duration::from_secs(3600));
        assert!(fleet.snapshot().runtimes.is_empty());
    }
}
