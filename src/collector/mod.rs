//! Drives the sources and owns the state.
//!
//! Reads happen on the scheduler's thread, because they can block. The collector task watches over
//! that thread from the async runtime, and so keeps going whatever a runtime does.

mod announce;
mod applications;
mod descriptors;
mod fingerprint;
mod fleet;
pub mod history;
mod inquest;
mod memory;
mod readiness;
mod runtime;
mod scan;
mod scheduler;
mod seats;
#[cfg(test)]
mod tests;
mod watch;

use std::collections::BTreeSet;
use std::io;
use std::num::NonZeroUsize;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use tokio::sync::Notify;
use tokio::time::{sleep, timeout};
use tracing::warn;

use crate::host::kernel::Kernel;
use crate::naming::Rules;
use crate::own::OWN;
use crate::policy;
use crate::problem::{INTERNAL_ERROR, Reason, Severity};
use crate::source::Finder;
use announce::Announcer;
pub use applications::{Application, ApplicationKey};
use descriptors::DescriptorBudget;
pub use fleet::{Fleet, RuntimeId, Snapshot};
use memory::Trimmer;
use readiness::Readiness;
pub use runtime::Runtime;
use scan::Scan;
use scheduler::{PATIENCE, Scheduler};
use seats::Seats;

pub static REASONS: &[&Reason] =
    &[&READ_STALLED, &USER_LIMIT, &HOST_LIMIT, &descriptors::LIMIT, &INTERNAL_ERROR];

static READ_STALLED: Reason = Reason {
    label: "read_stalled",
    severity: Severity::Unreadable,
    meaning: "A read of this runtime has not returned.",
    fix: "Look for a hung file system under its /tmp or its GC log.",
};
static USER_LIMIT: Reason = Reason {
    label: "user_runtime_limit",
    severity: Severity::Partial,
    meaning: "One user has more runtimes than the limit, and the latest are not watched.",
    fix: "Raise `collector.max_runtimes_per_user`.",
};
static HOST_LIMIT: Reason = Reason {
    label: "host_runtime_limit",
    severity: Severity::Partial,
    meaning: "The host has more runtimes than the limit, and the latest are not watched.",
    fix: "Raise `collector.max_runtimes`.",
};

/// A read that takes this long is reported. A shorter one may only have been short of CPU.
const STALL_LIMIT: Duration = Duration::from_secs(2);
/// Stands where a finder's id would, for the problems that are the collector's own.
const OWN_PROBLEMS: u64 = u64::MAX;
/// How often the collector task looks for a read that hangs. Waking is all that this costs.
const TICK: Duration = Duration::from_millis(512);
/// The same while there are no runtimes.
const IDLE_TICK: Duration = Duration::from_secs(4);

/// The `[collector]` section of the configuration.
#[derive(Clone, Debug, serde::Serialize, serde::Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    #[serde(with = "humantime_serde")]
    pub scan_interval: Duration,
    #[serde(with = "humantime_serde")]
    pub sample_interval: Duration,
    #[serde(with = "humantime_serde")]
    pub min_age: Duration,
    #[serde(with = "humantime_serde")]
    pub linger: Duration,
    pub max_runtimes_per_user: NonZeroUsize,
    pub max_runtimes: NonZeroUsize,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            scan_interval: Duration::from_secs(3),
            sample_interval: Duration::from_secs(5),
            min_age: Duration::from_secs(5),
            linger: Duration::from_secs(60),
            max_runtimes_per_user: const { NonZeroUsize::new(2_500).unwrap() },
            max_runtimes: const { NonZeroUsize::new(10_000).unwrap() },
        }
    }
}

impl Settings {
    pub fn check(&self) -> anyhow::Result<()> {
        let (least, most) = (Duration::from_millis(10), Duration::from_secs(24 * 3600));
        anyhow::ensure!(
            (least..=most).contains(&self.scan_interval),
            "`collector.scan_interval`: expected a duration from 10ms to 24h"
        );
        anyhow::ensure!(
            (least..=most).contains(&self.sample_interval),
            "`collector.sample_interval`: expected a duration from 10ms to 24h"
        );
        anyhow::ensure!(self.min_age <= most, "`collector.min_age`: expected at most 24h");
        anyhow::ensure!(self.linger <= most, "`collector.linger`: expected at most 24h");
        Ok(())
    }
}

/// What a reload of the configuration replaces.
struct Setup {
    settings: Settings,
    policy: Arc<policy::Settings>,
    /// `None` while they are the rules that sources have applied.
    rules: Option<Rules>,
}

/// What every job shares.
struct Context {
    setup: Mutex<Arc<Setup>>,
    fleet: Fleet,
    kernel: Arc<Kernel>,
    scheduler: Scheduler,
    seats: Seats,
    descriptors: DescriptorBudget,
    /// The pids of processes whose runtime has ended, and whose own end is awaited.
    ending: Mutex<BTreeSet<u32>>,
    readiness: Readiness,
    /// Wakes the collector task, since a runtime's very first read can hang.
    newcomer: Notify,
}

impl Context {
    fn setup(&self) -> Arc<Setup> {
        Arc::clone(&self.setup.lock())
    }
}

/// Collects until it is dropped.
pub struct Collector {
    context: Arc<Context>,
    stalled: BTreeSet<RuntimeId>,
    announcer: Announcer,
}

impl Collector {
    pub fn start(
        settings: &Settings,
        policy: &policy::Settings,
        finders: Vec<Box<dyn Finder>>,
    ) -> io::Result<Self> {
        memory::keep_heap_small();
        let fleet = Fleet::default();
        let context = Arc::new(Context {
            setup: Mutex::new(Arc::new(Setup {
                settings: settings.clone(),
                policy: Arc::new(policy.clone()),
                rules: None,
            })),
            descriptors: DescriptorBudget::default(),
            readiness: Readiness::new(fleet.clone()),
            fleet,
            kernel: Kernel::new(settings.sample_interval),
            scheduler: Scheduler::new(),
            seats: Seats::new(settings.max_runtimes_per_user.get(), settings.max_runtimes.get()),
            ending: Mutex::default(),
            newcomer: Notify::new(),
        });
        for finder in finders {
            context.scheduler.add(|id| Scan::new(id, Arc::clone(&context), finder));
        }
        context.scheduler.start()?;
        Ok(Self { context, stalled: BTreeSet::new(), announcer: Announcer::default() })
    }

    pub fn fleet(&self) -> Fleet {
        self.context.fleet.clone()
    }

    /// Returns the way to give it a new configuration, which each runtime takes at its next poll.
    pub fn reconfigurer(&self) -> impl Fn(&Settings, &policy::Settings, &Rules) + use<> {
        let context = Arc::clone(&self.context);
        move |settings, policy, rules| {
            let (policy, rules) = (Arc::new(policy.clone()), Some(rules.clone()));
            *context.setup.lock() = Arc::new(Setup { settings: settings.clone(), policy, rules });
        }
    }

    /// The collector task. `heartbeat` is called every few seconds for as long as it runs.
    pub async fn run(mut self, mut heartbeat: impl FnMut()) {
        let (mut of_runtimes, mut of_applications) = (Trimmer::default(), Trimmer::default());
        loop {
            self.supervise();
            heartbeat();
            let runtimes = self.context.seats.taken();
            of_runtimes.observe(runtimes);
            // What is remembered of exits lies scattered in the pages that their runtimes had.
            of_applications.observe(self.context.fleet.application_count());
            if !self.context.fleet.is_ready() {
                sleep(PATIENCE).await;
            } else if runtimes > 0 {
                sleep(TICK).await;
            } else {
                _ = timeout(IDLE_TICK, self.context.newcomer.notified()).await;
            }
        }
    }

    /// Moves on from a read that hangs, and keeps the `read_stalled` problems true.
    pub fn supervise(&mut self) {
        let Context { scheduler, fleet, readiness, descriptors, .. } = &*self.context;
        let shortage = Vec::from_iter(descriptors.problem());
        self.announcer.announce(&shortage, None);
        fleet.set_problems(OWN_PROBLEMS, shortage);
        if let Err(error) = scheduler.relieve() {
            warn!(%error, "a read hangs, and no thread could be started for the others");
        }
        let stalled = BTreeSet::from_iter(scheduler.stuck_for(STALL_LIMIT));
        for &id in stalled.difference(&self.stalled) {
            readiness.release(id);
            let problem = READ_STALLED.because("a read has not returned for 2 s");
            let mut known = None;
            fleet.update(id, |runtime| {
                runtime.problems.push(problem.clone());
                runtime.pause_in_progress = None;
                known = Some((runtime.identity.application.clone(), runtime.identity.pid.clone()));
            });
            let (application, pid) = known.as_ref().map(|(a, p)| (a.as_str(), p.as_str())).unzip();
            OWN.errors.with_label_values(&[READ_STALLED.label]).inc();
            warn!(application, pid, reason = READ_STALLED.label, fix = problem.fix(), "{problem}");
        }
        for &id in self.stalled.difference(&stalled) {
            fleet.update(id, |runtime| {
                runtime.problems.retain(|problem| problem.reason != &READ_STALLED)
            });
        }
        self.stalled = stalled;
    }
}

impl Drop for Collector {
    fn drop(&mut self) {
        self.context.scheduler.stop();
    }
}
