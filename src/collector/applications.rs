//! What outlives a process: how the runs of each application have ended.

use std::collections::{BTreeMap, VecDeque};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use parking_lot::Mutex;

use crate::diagnose::{CrashLoop, Run};
use crate::event::{ExitReason, Identity, Name};

/// How long a post-mortem, and the counts of an application that has one, are kept.
pub const REMEMBERED_FOR: Duration = Duration::from_secs(3600);
/// The most applications that are kept without a runtime.
const IDLE_MAX: usize = 500;
const RUNS_KEPT: usize = 32;

/// Tells one process from all others: its pid, and when it started.
pub type ProcessKey = (u32, u64);

/// Runtimes belong together when all of this is the same.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct ApplicationKey {
    pub name: Name,
    pub pod_namespace: Option<Name>,
    /// Those that the operator's rules add.
    pub labels: Vec<(Name, Name)>,
}

/// Shared by its runtimes, and by every snapshot.
#[derive(Debug)]
pub struct Application {
    pub key: ApplicationKey,
    /// The zero of its runs' clock.
    origin: Instant,
    linger: Duration,
    /// A short command that succeeds is never exported.
    exported_since: OnceLock<Instant>,
    was_scraped: AtomicBool,
    exits: Mutex<Exits>,
}

#[derive(Debug, Default)]
struct Exits {
    counts: [u64; ExitReason::ALL.len()],
    runs: VecDeque<(Option<ProcessKey>, Run)>,
}

impl Application {
    pub(super) fn export(&self) {
        self.exported_since.get_or_init(Instant::now);
    }

    /// Returns false for a process that has been counted, as one with several runtimes would be.
    pub(super) fn add_exit(
        &self,
        process: Option<ProcessKey>,
        (ended, lasted): (Instant, Duration),
        reason: ExitReason,
    ) -> bool {
        let mut exits = self.exits.lock();
        if process.is_some() && exits.runs.iter().any(|(known, _)| *known == process) {
            return false;
        }
        if reason.is_abnormal() {
            self.export();
        }
        exits.counts[reason as usize] += u64::from(self.exported_since.get().is_some());
        if exits.runs.len() == RUNS_KEPT {
            exits.runs.pop_front();
        }
        exits.runs.push_back((process, Run { ended: ended - self.origin, lasted, reason }));
        true
    }

    /// The counts for a scrape. `increase()` cannot see the step from no series to 1, so the first
    /// scrape of a new application gets zeros, unless no scrape came for as long as series linger.
    pub fn scrape_exits(&self) -> impl Iterator<Item = (ExitReason, u64)> + use<> {
        let is_new = self.exported_since.get().is_none_or(|since| since.elapsed() < self.linger);
        let is_first = !self.was_scraped.swap(true, Ordering::Relaxed);
        let counts = if is_first && is_new { Default::default() } else { self.exits.lock().counts };
        ExitReason::ALL.into_iter().zip(counts)
    }

    pub fn crash_loop(&self) -> Option<CrashLoop> {
        CrashLoop::among(self.exits.lock().runs.iter().map(|&(_, run)| run), self.origin.elapsed())
    }

    /// How long it is kept once it has no runtime.
    fn kept_until(&self) -> Instant {
        let until = |(_, run): &(_, Run)| match run.reason.is_abnormal() {
            true => run.ended + REMEMBERED_FOR,
            false => run.ended + self.linger,
        };
        self.origin + self.exits.lock().runs.iter().map(until).max().unwrap_or_default()
    }
}

#[derive(Default)]
pub struct Applications(BTreeMap<ApplicationKey, Arc<Application>>);

impl Applications {
    pub fn enrol(&mut self, identity: &Identity, linger: Duration) -> Arc<Application> {
        let key = ApplicationKey {
            name: identity.application.clone(),
            pod_namespace: identity.pod_namespace.clone(),
            labels: identity.labels.clone(),
        };
        let new = |key: &ApplicationKey| Application {
            key: key.clone(),
            origin: Instant::now(),
            linger,
            exported_since: OnceLock::new(),
            was_scraped: AtomicBool::new(false),
            exits: Mutex::default(),
        };
        Arc::clone(self.0.entry(key).or_insert_with_key(|key| Arc::new(new(key))))
    }

    pub fn count(&self) -> usize {
        self.0.len()
    }

    pub fn exported(&self) -> Vec<Arc<Application>> {
        self.0
            .values()
            .filter(|application| application.exported_since.get().is_some())
            .cloned()
            .collect()
    }

    /// Forgets those that have no runtime and nothing recent to tell.
    pub fn prune(&mut self) {
        let is_idle = |application: &Arc<Application>| Arc::strong_count(application) == 1;
        let idle = self.0.values().filter(|application| is_idle(application));
        let mut ends = Vec::from_iter(idle.map(|application| application.kept_until()));
        ends.sort_unstable_by(|a, b| b.cmp(a));
        let cut = ends.get(IDLE_MAX).into_iter().copied().fold(Instant::now(), Instant::max);
        self.0.retain(|_, application| !is_idle(application) || application.kept_until() > cut);
    }
}

#[cfg(test)]
mod tests {
    use super::ExitReason::*;
    use super::*;

    fn enrol(all: &mut Applications, name: impl ToString, linger: Duration) -> Arc<Application> {
        all.enrol(&Identity { application: name.to_string().into(), ..Identity::default() }, linger)
    }

    fn end(application: &Application, pid: u32, reason: ExitReason) -> bool {
        application.add_exit(Some((pid, 0)), (Instant::now(), Duration::ZERO), reason)
    }

    fn counted(application: &Application) -> Vec<(ExitReason, u64)> {
        application.scrape_exits().filter(|&(_, count)| count > 0).collect()
    }

    #[test]
    fn the_first_death_comes_after_a_zero_and_a_process_counts_once() {
        let application = enrol(&mut Applications::default(), "shop", REMEMBERED_FOR);
        assert_eq!([7, 7].map(|pid| end(&application, pid, HeapFull)), [true, false]);
        assert_eq!(counted(&application), []);
        assert_eq!(counted(&application), [(HeapFull, 1)]);
    }

    #[test]
    fn short_commands_that_succeed_make_no_series() {
        let mut all = Applications::default();
        end(&enrol(&mut all, "javac", REMEMBERED_FOR), 1, Clean);
        assert!(all.exported().is_empty());
    }

    #[test]
    fn applications_that_come_and_go_are_bounded_and_a_running_one_stays() {
        let mut all = Applications::default();
        let _running = enrol(&mut all, "running", Duration::ZERO);
        end(&enrol(&mut all, "finished", Duration::ZERO), 1, Clean);
        all.prune();
        assert_eq!(all.0.len(), 1);
        for job in 0..3 * IDLE_MAX {
            end(&enrol(&mut all, job, Duration::ZERO), 1, Error);
        }
        all.prune();
        assert!((IDLE_MAX / 2..=IDLE_MAX + 1).contains(&all.0.len()), "{}", all.0.len());
        assert!(all.0.keys().any(|key| key.name == "running"));
    }
}
