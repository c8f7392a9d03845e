//! Divides a stop among running, waiting, being throttled and the rest. Pure; all in seconds.
//!
//! The accounts are of whole polls and of several threads at once, so they can add up to more than
//! the pause. The pause is therefore filled from the surest account to the least sure.

use super::threads::Work;
use crate::event::Split;

/// `throttled` is the cgroup's, summed over its processors.
pub fn split(pause: f64, to_safepoint: f64, work: &Work, throttled: Option<f64>) -> Split {
    let busiest =
        work.workers.iter().map(|worker| worker.running + worker.waiting).fold(0.0, f64::max);
    // Workers share out their work, so the wait of one is made up by the others. The pause lasts
    // as long as their mean, counting only those that took part.
    let active =
        work.workers.iter().filter(|worker| worker.running + worker.waiting > busiest / 10.0);
    let (count, running) =
        active.fold((0.0, 0.0), |(n, sum), worker| (n + 1.0, sum + worker.running));
    let workers_running = running / f64::max(count, 1.0);

    let cpu = pause.min(work.leader.running + workers_running);
    let waiting = (pause - cpu).min(work.leader.waiting + busiest - workers_running);
    // The kernel counts throttling as waiting, and it holds up the way to a safepoint too.
    let held = throttled.unwrap_or(0.0);
    let held_in_pause = held.min(waiting);
    let held_before = (held - held_in_pause).min(to_safepoint);
    Split {
        cpu: cpu as f32,
        cpu_wait: (waiting - held_in_pause) as f32,
        throttled: throttled.map(|_| (held_in_pause + held_before) as f32),
        safepoint: (to_safepoint - held_before) as f32,
        other: (pause - cpu - waiting) as f32,
        major_faults: None,
    }
}

/// The share of a split that falls to one of several pauses in one poll.
pub fn share_of(whole: Split, share: f32) -> Split {
    Split {
        cpu: whole.cpu * share,
        cpu_wait: whole.cpu_wait * share,
        throttled: whole.throttled.map(|seconds| seconds * share),
        safepoint: whole.safepoint * share,
        other: whole.other * share,
        major_faults: whole.major_faults.map(|faults| (faults as f32 * share).round() as u32),
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::super::threads::Busy;
    use super::*;

    fn work(threads: &[(f64, f64)]) -> Work {
        let mut threads = threads.iter().map(|&(running, waiting)| Busy { running, waiting });
        Work { leader: threads.next().unwrap(), workers: threads.collect() }
    }

    fn parts(split: Split) -> [f32; 5] {
        [split.cpu, split.cpu_wait, split.throttled.unwrap(), split.safepoint, split.other]
    }

    #[test]
    fn each_cause_lands_in_its_own_part() {
        let serial = |pause, to_safepoint, leader, throttled| {
            parts(split(pause, to_safepoint, &work(&[leader]), Some(throttled)))
        };
        assert_eq!(serial(13.0, 0.0, (6.0, 7.0), 0.0), [6.0, 7.0, 0.0, 0.0, 0.0]);
        assert_eq!(serial(66.0, 0.0, (6.0, 60.0), 117.0), [6.0, 0.0, 60.0, 0.0, 0.0]);
        assert_eq!(serial(6.0, 18.0, (6.0, 1.0), 0.0), [6.0, 0.0, 0.0, 18.0, 0.0]);
        assert_eq!(serial(6.0, 59.0, (6.0, 50.0), 55.0), [6.0, 0.0, 55.0, 4.0, 0.0]);
        assert_eq!(serial(24.0, 0.0, (14.0, 0.0), 0.0), [14.0, 0.0, 0.0, 0.0, 10.0]);
    }

    #[test]
    fn workers_that_took_no_part_do_not_dilute_the_others() {
        let threads = work(&[(1.0, 0.0), (10.0, 2.0), (6.0, 6.0), (0.0, 0.0), (0.1, 0.0)]);
        assert_eq!(parts(split(13.0, 0.0, &threads, Some(0.0))), [9.0, 4.0, 0.0, 0.0, 0.0]);
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn the_parts_add_up_to_the_stop_whatever_the_accounts_say(
            [pause, to_safepoint, throttled] in [0.0..1.0, 0.0..1.0, 0.0..3.0],
            threads in prop::collection::vec((0.0..1.0, 0.0..1.0), 1..6),
        ) {
            let split = split(pause, to_safepoint, &work(&threads), Some(throttled));
            prop_assert!(parts(split).iter().all(|&part| part >= 0.0), "{split:?}");
            prop_assert!((f64::from(split.total()) - pause - to_safepoint).abs() < 1e-6);
        }
    }
}
