//! Tells when a runtime has been quiet for long enough to be polled at leisure.
//!
//! Most of what watching costs goes on polls that find nothing. But a slow poll sees the start of a
//! burst only as a total, and one burst is often followed by another.

use std::time::Duration;

/// A burst is remembered for as long as the runtime had been watched by then, within these limits.
/// So the flurry with which most programs start is soon forgotten.
const MEMORY_MIN: Duration = Duration::from_secs(30);
const MEMORY_MAX: Duration = Duration::from_secs(600);

pub struct Calm {
    watched_for: Duration,
    /// How long it will have been watched by the time that it counts as calm.
    calm_from: Duration,
}

impl Calm {
    pub fn new() -> Self {
        Self { watched_for: Duration::ZERO, calm_from: MEMORY_MIN }
    }

    pub fn pass(&mut self, time: Duration) {
        self.watched_for = self.watched_for.saturating_add(time);
    }

    pub fn disturb(&mut self) {
        let memory = self.watched_for.clamp(MEMORY_MIN, MEMORY_MAX);
        self.calm_from = self.watched_for.saturating_add(memory);
    }

    pub fn holds(&self) -> bool {
        self.watched_for >= self.calm_from
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn seconds_until_calm(calm: &mut Calm) -> usize {
        let mut seconds = 0;
        while !calm.holds() {
            calm.pass(Duration::from_secs(1));
            seconds += 1;
        }
        seconds
    }

    #[test]
    fn a_burst_is_remembered_for_longer_in_a_runtime_that_has_been_watched_for_longer() {
        assert_eq!(seconds_until_calm(&mut Calm::new()), 30);
        for (burst_at, remembered_for) in [(2, 30), (200, 200), (86_400, 600)] {
            let mut calm = Calm::new();
            calm.pass(Duration::from_secs(burst_at));
            calm.disturb();
            assert_eq!(seconds_until_calm(&mut calm), remembered_for);
        }
    }
}
