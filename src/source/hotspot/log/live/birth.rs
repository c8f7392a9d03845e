//! When a JVM's process began, which tells its own log from an earlier run's in the same file.

use std::time::{Duration, Instant, SystemTime, UNIX_EPOCH};

use rustix::time::{ClockId, clock_gettime};

use crate::source::hotspot::log::parse::EPOCH_TIMES_FROM;

/// Far more than stamps are rounded by, and than a read takes.
const SLACK: Duration = Duration::from_secs(2);

/// The JVM's uptime is never more than its process's age. It is less after a wrapper's `exec`.
#[derive(Clone, Copy)]
pub struct Birth {
    /// By the wall clock as it was set when watching began.
    pub time: SystemTime,
    watched: Instant,
    /// The process's age when watching began.
    pub age_when_watched: Duration,
    /// It started after the daemon, so its pauses count from its very first.
    pub is_newborn: bool,
}

impl Birth {
    pub fn aged(age: Duration, is_newborn: bool) -> Self {
        let (time, watched) = (SystemTime::now() - age, Instant::now());
        Self { time, watched, age_when_watched: age, is_newborn }
    }

    /// From when its pauses count.
    pub fn counts_from(&self) -> SystemTime {
        self.time + if self.is_newborn { Duration::ZERO } else { self.age_when_watched }
    }

    pub fn age(&self) -> Duration {
        self.age_when_watched + self.watched.elapsed()
    }

    /// What to take from a recent time in a log to make it an uptime. `None` if it is in this
    /// process's future by every clock.
    pub fn origin_of(&self, time: Duration) -> Option<Duration> {
        let age = self.age();
        let fits = |origin: &Duration| {
            time.checked_sub(*origin).is_some_and(|uptime| uptime <= age + SLACK)
        };
        if time >= EPOCH_TIMES_FROM {
            // The wall clock may have been stepped, before this line or after it. The reading that
            // makes the line more recent is the one that it was written by.
            let then = self.time.duration_since(UNIX_EPOCH).ok()?;
            let now = UNIX_EPOCH.elapsed().ok()?.saturating_sub(age);
            let stepped = Some(now).filter(|now| now.abs_diff(then) > SLACK);
            return stepped.into_iter().chain([then]).filter(fits).min();
        }
        // The `timenanos` decorator.
        let monotonic = Duration::try_from(clock_gettime(ClockId::Monotonic)).ok()?;
        [Duration::ZERO, monotonic.saturating_sub(age)].into_iter().find(fits)
    }
}
