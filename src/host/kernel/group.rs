//! Reads one cgroup, for all the processes in it. Each caller says how old a reading may be.
//!
//! No descriptor is kept. The files are those of the kernel's `cgroup-v2.rst` and `cgroup-v1/`.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::Mutex;

use super::hierarchy::{Place, Places, Version};
use super::{keyed, text};
use crate::event::{GroupMemory, Limits};

/// One reading serves the runtimes that are polled in one wake-up.
pub const SAME_WAKE_UP: Duration = Duration::from_millis(2);
/// Version 1 writes "no limit" as the largest signed number, rounded down to a page.
const UNLIMITED_BYTES: u64 = 1 << 62;

pub struct Group {
    places: Places,
    /// Files with an `oom_kill` count, the nearest first. A container's cgroup can vanish with it.
    oom_counters: [Option<PathBuf>; 2],
    rules: Cached<Arc<Rules>>,
    memory: Cached<Option<GroupMemory>>,
    throttling: Cached<Option<Throttling>>,
    is_frozen: Cached<bool>,
    oom_kills: Cached<OomKills>,
}

/// The limits on a cgroup and its parents.
#[derive(Default)]
pub struct Rules {
    /// The tightest, and the cgroup that sets it.
    memory: Option<(u64, PathBuf)>,
    quotas: Vec<Quota>,
}

struct Quota {
    cores: f64,
    period: Duration,
    stat: PathBuf,
}

/// Totals over every level that has a quota.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Throttling {
    /// How long threads were held back, summed over the processors.
    pub held: Duration,
    /// The total length of the periods in which that happened.
    pub periods: Duration,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct OomKills([Option<u64>; 2]);

impl OomKills {
    /// By the nearest counter that could be read both times.
    pub fn rose_since(self, earlier: Self) -> bool {
        let mut pairs = self.0.into_iter().zip(earlier.0);
        pairs.find_map(|(now, earlier)| Some(now? > earlier?)).unwrap_or(false)
    }
}

impl Rules {
    pub fn limits(&self) -> Limits {
        Limits {
            memory_bytes: self.memory.as_ref().map(|(bytes, _)| *bytes),
            cpu_cores: self.quotas.iter().map(|quota| quota.cores).reduce(f64::min),
        }
    }
}

impl Group {
    pub fn new(places: Places, proc: &Path) -> Self {
        let memory = places.memory.as_ref().filter(|place| !place.is_root);
        let own = memory.map(|place| match place.version {
            Version::V1 => place.dir.join("memory.oom_control"),
            Version::V2 => place.dir.join("memory.events"),
        });
        // In version 1 a kill is not counted in the parents, so the host's count stands in.
        let parent = memory.filter(|place| place.version == Version::V2).and_then(|place| {
            place.levels().skip(1).map(|dir| dir.join("memory.events")).find(|file| file.exists())
        });
        Self {
            oom_counters: [own, parent.or_else(|| Some(proc.join("vmstat")))],
            places,
            rules: Cached::default(),
            memory: Cached::default(),
            throttling: Cached::default(),
            is_frozen: Cached::default(),
            oom_kills: Cached::default(),
        }
    }

    pub fn rules(&self, max_age: Duration) -> Arc<Rules> {
        self.rules.get(max_age, || {
            let memory = self.places.memory.as_ref().and_then(memory_limit);
            let quotas = self.places.cpu.as_ref().map(quotas).unwrap_or_default();
            Arc::new(Rules { memory, quotas })
        })
    }

    pub fn memory(&self, rules: &Rules, max_age: Duration) -> Option<GroupMemory> {
        let place = self.places.memory.as_ref().filter(|place| !place.is_root)?;
        let dir = rules.memory.as_ref().map_or(&place.dir, |(_, dir)| dir);
        self.memory.get(max_age, || memory_use(dir, place.version))
    }

    /// Zero where there is no quota, and `None` where that cannot be told.
    pub fn throttling(&self, rules: &Rules, max_age: Duration) -> Option<Throttling> {
        let version = self.places.cpu.as_ref()?.version;
        if rules.quotas.is_empty() {
            return Some(Throttling::default());
        }
        self.throttling.get(max_age, || {
            rules.quotas.iter().try_fold(Throttling::default(), |sum, quota| {
                let stat = text(&quota.stat)?;
                let held = match version {
                    Version::V1 => Duration::from_nanos(keyed(&stat, "throttled_time")?),
                    Version::V2 => Duration::from_micros(keyed(&stat, "throttled_usec")?),
                };
                let periods = quota.period * u32::try_from(keyed(&stat, "nr_throttled")?).ok()?;
                Some(Throttling { held: sum.held + held, periods: sum.periods + periods })
            })
        })
    }

    /// Both versions show a parent's freeze in its children.
    pub fn is_frozen(&self, max_age: Duration) -> bool {
        let Some(place) = self.places.freezer.as_ref().filter(|place| !place.is_root) else {
            return false;
        };
        self.is_frozen.get(max_age, || match place.version {
            Version::V1 => {
                text(place.dir.join("freezer.state")).is_some_and(|state| state == "FROZEN\n")
            }
            Version::V2 => {
                text(place.dir.join("cgroup.events")).and_then(|events| keyed(&events, "frozen"))
                    == Some(1)
            }
        })
    }

    pub fn oom_kills(&self, max_age: Duration) -> OomKills {
        let count = |file: &Option<PathBuf>| keyed(&text(file.as_ref()?)?, "oom_kill");
        self.oom_kills.get(max_age, || OomKills(self.oom_counters.each_ref().map(count)))
    }
}

/// Of two equal limits the parent's is met first, since the parent holds more.
fn memory_limit(place: &Place) -> Option<(u64, PathBuf)> {
    let file = match place.version {
        Version::V1 => "memory.limit_in_bytes",
        Version::V2 => "memory.max",
    };
    let limits = place.levels().filter_map(|dir| Some((number(dir, file)?, dir)));
    let (bytes, dir) = limits.filter(|(bytes, _)| (1..UNLIMITED_BYTES).contains(bytes)).min()?;
    Some((bytes, dir.to_owned()))
}

/// No quota is written as `max` or `-1`.
fn quotas(place: &Place) -> Vec<Quota> {
    let quota = |dir: &Path| {
        let (quota, period) = match place.version {
            Version::V1 => (number(dir, "cpu.cfs_quota_us")?, number(dir, "cpu.cfs_period_us")?),
            Version::V2 => {
                let both = text(dir.join("cpu.max"))?;
                let (quota, period) = both.trim_end().split_once(' ')?;
                (quota.parse().ok()?, period.parse().ok()?)
            }
        };
        (period > 0).then(|| Quota {
            cores: quota as f64 / period as f64,
            period: Duration::from_micros(period),
            stat: dir.join("cpu.stat"),
        })
    };
    place.levels().filter_map(quota).collect()
}

fn memory_use(dir: &Path, version: Version) -> Option<GroupMemory> {
    let (used, inactive, active) = match version {
        Version::V1 => ("memory.usage_in_bytes", "total_inactive_file", "total_active_file"),
        Version::V2 => ("memory.current", "inactive_file", "active_file"),
    };
    let (used, stat) = (number(dir, used)?, text(dir.join("memory.stat"))?);
    let working_set = used.saturating_sub(keyed(&stat, inactive)?);
    let cache = keyed(&stat, active)? + keyed(&stat, "slab_reclaimable").unwrap_or(0);
    Some(GroupMemory { working_set, unreclaimable: working_set.saturating_sub(cache) })
}

fn number(dir: &Path, file: &str) -> Option<u64> {
    text(dir.join(file))?.trim_end().parse().ok()
}

/// The lock is not held while reading, so a read that hangs holds up no other runtime.
struct Cached<T>(Mutex<Option<(Instant, T)>>);

impl<T> Default for Cached<T> {
    fn default() -> Self {
        Self(Mutex::new(None))
    }
}

impl<T: Clone> Cached<T> {
    fn get(&self, max_age: Duration, read: impl FnOnce() -> T) -> T {
        let known = self.0.lock().clone().filter(|(read_at, _)| read_at.elapsed() < max_age);
        known.map(|(_, value)| value).unwrap_or_else(|| {
            let value = read();
            *self.0.lock() = Some((Instant::now(), value.clone()));
            value
        })
    }
}
