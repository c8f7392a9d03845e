//! An application that keeps dying. This is judged on its runs, of which none need still be alive.

use std::time::Duration;

use super::Severity::Critical;
use super::{Finding, Rule, Topic};
use crate::event::ExitReason;
use crate::units::seconds;

const DEATHS: usize = 3;
const LOOKS_BACK: Duration = Duration::from_secs(30 * 60);
/// Kubernetes waits up to five minutes before a restart.
const HOLDS_FOR: Duration = Duration::from_secs(10 * 60);
/// An exit is noticed up to a poll late, and the next run may have started by then.
const NOTICED_WITHIN: Duration = Duration::from_secs(3);

pub static CRASH_LOOP: Rule = Rule {
    name: "crash_loop",
    topic: Topic::Forecast,
    holds_when: "Three runs of an application have ended abnormally within 30 minutes, each having \
        started after the one before it died, and most runs in that time ended so. It is critical, \
        and holds until 10 minutes after the latest death. Its series has no `pid`.",
    runbook: "Open the post-mortem on the status page. It has the reason for each exit, and the \
        last findings, heap sizes and pauses. If the deaths began with a deploy, roll it back.",
    lingers: Duration::ZERO,
    judge: |evidence| Some(evidence.crash_loop?.finding()),
    lacks: |_| None,
};

/// One run that has ended. All runs that are compared are on one clock.
#[derive(Clone, Copy, Debug)]
pub struct Run {
    pub ended: Duration,
    pub lasted: Duration,
    pub reason: ExitReason,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct CrashLoop {
    deaths: usize,
    /// From the first of them until now.
    within: Duration,
    mean_life: Duration,
    latest_reason: ExitReason,
}

impl CrashLoop {
    /// `runs` are in the order in which they ended.
    pub fn among(runs: impl Iterator<Item = Run>, now: Duration) -> Option<Self> {
        let recent = runs.filter(|run| now.saturating_sub(run.ended) <= LOOKS_BACK);
        let (mut chain, mut margin) = (Vec::<Run>::new(), 0);
        for run in recent.filter(|run| run.reason != ExitReason::Unknown) {
            margin += if run.reason.is_abnormal() { 1 } else { -1 };
            // Replicas that a deploy kills one by one had all been running together.
            let is_restart = chain.last().is_none_or(|previous| {
                let gap = run.ended.saturating_sub(previous.ended);
                run.lasted <= gap + NOTICED_WITHIN.min(gap)
            });
            if run.reason.is_abnormal() && is_restart {
                chain.push(run);
            }
        }
        let (first, latest) = (chain.first()?, chain.last()?);
        let is_fresh = now.saturating_sub(latest.ended) <= HOLDS_FOR;
        (chain.len() >= DEATHS && margin > 0 && is_fresh).then(|| Self {
            deaths: chain.len(),
            within: now.saturating_sub(first.ended),
            // The first had been running for any length of time before the trouble began.
            mean_life: chain[1..].iter().map(|run| run.lasted / (chain.len() as u32 - 1)).sum(),
            latest_reason: latest.reason,
        })
    }

    pub fn finding(&self) -> Finding {
        let (how, advice) = match self.latest_reason {
            ExitReason::HeapFull => (
                "ran out of heap",
                "Raise the heap's maximum, or find what fills the heap from a dump taken as it \
                 dies.",
            ),
            ExitReason::MetaspaceFull => (
                "ran out of metaspace",
                "Raise the limit on metaspace, or find the class loaders that are never released.",
            ),
            ExitReason::OomKilled => (
                "was killed by the kernel for lack of memory",
                "Raise the memory limit, or lower the heap's maximum to leave room for the rest.",
            ),
            ExitReason::Killed => (
                "was killed with SIGKILL",
                "Find what kills it. A failing liveness probe or a watchdog is the usual cause.",
            ),
            _ => (
                "ended with an error",
                "Read the end of its own log. Its last collections show no shortage of memory.",
            ),
        };
        let (within, life) = (self.within.as_secs_f64(), self.mean_life.as_secs_f64());
        let text = format!(
            "The application has died {} times in {}, about {} after each restart. \
             The latest run {how}.",
            self.deaths,
            seconds(within),
            seconds(life),
        );
        Finding::new(Critical, text, advice)
            .with("deaths", self.deaths as f64)
            .with("window_seconds", within)
            .with("mean_life_seconds", life)
    }
}

#[cfg(test)]
mod tests {
    use super::ExitReason::*;
    use super::*;

    /// Each run has its start, its end and its reason.
    fn deaths(runs: &[(u64, u64, ExitReason)], now: u64) -> Option<usize> {
        let secs = Duration::from_secs;
        let run = |&(from, to, reason)| Run { ended: secs(to), lasted: secs(to - from), reason };
        CrashLoop::among(runs.iter().map(run), secs(now)).map(|found| found.deaths)
    }

    #[test]
    fn it_holds_from_the_third_death_until_the_application_has_stayed_up() {
        let runs = [(0, 90_000, HeapFull), (90_001, 90_080, HeapFull), (90_079, 90_170, Error)];
        assert_eq!(deaths(&runs[..2], 90_100), None);
        assert_eq!(
            [90_171, 90_700, 90_800].map(|now| deaths(&runs, now)),
            [Some(3), Some(3), None]
        );
    }

    #[test]
    fn it_holds_through_the_longest_back_off() {
        let runs: Vec<_> = (0..12).map(|n| (n * 302, n * 302 + 2, Error)).collect();
        assert_eq!(deaths(&runs, 12 * 302), Some(5));
    }

    #[test]
    fn replicas_that_all_keep_dying_are_one_loop() {
        let runs: Vec<_> = (0..9).map(|n| (n * 20, n * 20 + 58, OomKilled)).collect();
        assert_eq!(deaths(&runs, 220), Some(3));
    }

    #[test]
    fn a_rolling_deploy_is_none_even_if_it_must_kill() {
        for reason in [Clean, Killed] {
            let replicas: Vec<_> = (0..8).map(|n| (n, 5_000 + n * 30, reason)).collect();
            assert_eq!(deaths(&replicas, 5_300), None);
        }
        assert_eq!(deaths(&[(0, 2, Killed), (0, 2, Killed), (0, 2, Killed)], 3), None);
    }

    #[test]
    fn jobs_are_none_unless_most_of_them_fail() {
        let jobs = |reason: fn(u64) -> ExitReason| {
            deaths(&Vec::from_iter((0..20).map(|n| (n * 10, n * 10 + 4, reason(n)))), 200)
        };
        assert_eq!([jobs(|_| Clean), jobs(|_| Unknown)], [None; 2]);
        assert_eq!(jobs(|n| if n % 4 == 0 { Error } else { Clean }), None);
        assert_eq!(jobs(|n| if n % 4 == 0 { Clean } else { Error }), Some(15));
    }
}
