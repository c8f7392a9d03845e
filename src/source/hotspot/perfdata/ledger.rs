//! Works out, from two looks at one timer, the pauses that ended in between.
//!
//! Invariant: the pauses reported add up to the timer's own count and time, however many fell
//! between two looks and wherever in a pause a look fell.

use std::time::Duration;

use super::sample::Timer;

/// What has been reported of one timer.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Ledger {
    pub count: u64,
    pub time: Duration,
    /// When the last of those pauses ended.
    exit: Duration,
}

/// The pauses that ended since the last look.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Ended {
    /// How many came before `latest`, and their total. One alone is thus known exactly.
    pub earlier: (u64, Duration),
    /// Its start and duration. Lost when several ended and the next has begun.
    pub latest: Option<(Duration, Duration)>,
}

impl Ended {
    pub fn count(&self) -> u64 {
        self.earlier.0 + u64::from(self.latest.is_some())
    }
}

impl Ledger {
    /// Takes everything that `timer` has finished as reported.
    pub fn starting_at(timer: &Timer) -> Self {
        let unbooked = timer.time < timer.exit.saturating_sub(timer.entry);
        if unbooked {
            return Self::default();
        }
        Self { count: timer.finished(), time: timer.time, exit: timer.exit }
    }

    /// Whether `timer` could have come from the JVM that this ledger follows.
    pub fn admits(&self, timer: &Timer) -> bool {
        // The timer starts a moment before the entry is stamped, and stops a moment after the exit.
        const SLACK: Duration = Duration::from_secs(60);
        timer.invocations >= self.count
            && timer.time >= self.time
            && timer.time <= timer.exit + SLACK
            && u128::from(timer.invocations) <= timer.entry.as_micros() + 1
    }

    /// `None` when nothing has ended, or the JVM has not finished booking it.
    pub fn ended(&self, timer: &Timer) -> Option<Ended> {
        let count = timer.finished().checked_sub(self.count).filter(|&count| count > 0)?;
        let total = timer.time.checked_sub(self.time)?;
        let stamped = timer.exit.checked_sub(timer.entry);
        if timer.exit == self.exit || stamped.is_some_and(|stamped| total < stamped) {
            return None;
        }
        let duration = if count == 1 { Some(total) } else { stamped };
        Some(match duration {
            Some(duration) => Ended {
                earlier: (count - 1, total - duration),
                latest: Some((timer.exit.saturating_sub(duration), duration)),
            },
            None => Ended { earlier: (count, total), latest: None },
        })
    }

    /// Notes that what [`Self::ended`] gave for `timer` has been reported.
    pub fn settle(&mut self, timer: &Timer) {
        *self = Self { count: timer.finished(), time: timer.time, exit: timer.exit };
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    /// The timer after each single store of a JVM that makes pauses of these lengths.
    fn stores(pauses_us: &[u64]) -> Vec<Timer> {
        let (mut timer, mut stores) = (Timer::default(), Vec::new());
        for &pause in pauses_us {
            let steps: [&dyn Fn(&mut Timer); 4] = [
                &|timer| timer.invocations += 1,
                &|timer| timer.entry = timer.exit + Duration::from_millis(5),
                &|timer| timer.exit = timer.entry + Duration::from_micros(pause),
                &|timer| timer.time += Duration::from_micros(pause),
            ];
            for step in steps {
                step(&mut timer);
                stores.push(timer);
            }
        }
        stores
    }

    fn follow<'a>(looks: impl IntoIterator<Item = &'a Timer>) -> Vec<Ended> {
        let mut ledger = Ledger::default();
        let mut look = |timer| {
            assert!(ledger.admits(timer));
            ledger.ended(timer).inspect(|_| ledger.settle(timer))
        };
        looks.into_iter().filter_map(&mut look).collect()
    }

    fn micros(ended: &Ended) -> (u64, u128, Option<u128>) {
        (
            ended.earlier.0,
            ended.earlier.1.as_micros(),
            ended.latest.map(|latest| latest.1.as_micros()),
        )
    }

    #[test]
    fn a_look_after_every_store_gives_each_pause_once() {
        let seen: Vec<_> = follow(&stores(&[300, 20, 7000])).iter().map(micros).collect();
        assert_eq!(seen, [(0, 0, Some(300)), (0, 0, Some(20)), (0, 0, Some(7000))]);
    }

    #[test]
    fn two_pauses_between_looks_are_both_known() {
        assert_eq!(micros(&follow(stores(&[300, 20]).last())[0]), (1, 300, Some(20)));
    }

    #[test]
    fn a_pause_is_known_while_the_next_one_runs() {
        let ended = follow([&stores(&[300, 20])[5]]);
        assert_eq!(ended[0].latest, Some((Duration::from_millis(5), Duration::from_micros(300))));
    }

    #[test]
    fn a_timer_that_steps_back_or_outruns_the_clock_is_not_admitted() {
        let stores = stores(&[300, 20]);
        let (first, last) = (stores[3], stores[7]);
        assert!(!Ledger::starting_at(&last).admits(&first));
        assert!(!Ledger::default().admits(&Timer { time: Duration::from_secs(3600), ..last }));
        assert!(!Ledger::default().admits(&Timer { invocations: 1 << 40, ..last }));
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn count_and_total_are_right_wherever_the_looks_fall(
            pauses in prop::collection::vec(1..50_000u64, 1..30),
            looks in prop::collection::vec(prop::bool::weighted(0.2), 120),
        ) {
            // Time that a look missed is booked with the next pause, so end on one seen whole.
            let pauses = [&pauses[..], &[100]].concat();
            let stores = stores(&pauses);
            let chosen = stores[..stores.len() - 4].iter().zip(looks).filter(|(_, look)| *look);
            let ended = follow(chosen.map(|(timer, _)| timer).chain(stores.last()));

            let time = |ended: &Ended| ended.earlier.1 + ended.latest.unwrap_or_default().1;
            let total: Duration = ended.iter().map(time).sum();
            prop_assert_eq!(ended.iter().map(Ended::count).sum::<u64>(), pauses.len() as u64);
            prop_assert_eq!(total, Duration::from_micros(pauses.iter().sum()));
        }
    }
}
