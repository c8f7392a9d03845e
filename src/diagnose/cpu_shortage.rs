//! Pauses that are long because the collector's threads were kept from the processors.

use std::time::Duration;

use super::Severity::Info;
use super::lost_time::Loss;
use super::{Evidence, Finding, Rule, Topic};
use crate::event::Knob;
use crate::units::{digits, percent, seconds};

/// Where pauses have no split: the share of periods that are throttled, and the p99 pause.
const THROTTLED_SHARE: f64 = 0.25;
const NOTABLE_PAUSE_SECONDS: f64 = 0.020;

pub static CPU_THROTTLED: Rule = Rule {
    name: "cpu_throttled",
    topic: Topic::Pause,
    holds_when: "A cgroup's CPU quota took over a third of the time in recent pauses, and at least \
        half of some of them. Three such pauses are info if each lasted 20 ms, and a warning if \
        each lasted 100 ms. One such pause is info if it lost 0.5 s, a warning if it lost 1 s, \
        and critical if it lost 10 s. Where pauses have no [split](kernel.md), the finding is \
        info when the quota runs out in a quarter of the scheduler's periods and the p99 pause \
        is at least 20 ms.",
    runbook: "Raise or remove the CPU limit, or give the collector no more threads than the limit \
        has cores. All of its threads draw on one quota, and the program stays stopped until the \
        next period.",
    lingers: Duration::from_secs(60),
    judge: throttled,
    lacks: |evidence| {
        let reason = "The kernel's accounts are known only for a running process that can be seen.";
        evidence.model.footprint.latest.is_none().then_some(reason)
    },
};

pub static CPU_STARVED: Rule = Rule {
    name: "cpu_starved",
    topic: Topic::Pause,
    holds_when: "Waiting for a processor took a third of the time in recent pauses. The levels are \
        those of `cpu_throttled`.",
    runbook: "Find what else runs on the host's processors. Move that work, or give this process a \
        larger share: a higher CPU request in Kubernetes, or `CPUWeight=` under systemd.",
    lingers: Duration::from_secs(60),
    judge: starved,
    lacks: |evidence| {
        let reason = "No pause has come with the scheduler's accounts, which need a running JVM \
            with Serial, Parallel, CMS or G1.";
        evidence.model.splits.totals.is_none().then_some(reason)
    },
};

fn throttled(evidence: &Evidence) -> Option<Finding> {
    let model = evidence.model;
    let cores = model.footprint.latest.and_then(|vitals| vitals.limits.cpu_cores);
    let limit = cores
        .map_or("a CPU limit".to_owned(), |cores| format!("its limit of {} cores", digits(cores)));
    let threads = model.tuning.parallel_threads;
    let advice = || {
        let fitting = cores.map(|cores| cores.ceil() as u32);
        let fewer = threads.zip(fitting).filter(|(threads, fitting)| threads > fitting);
        let fewer = fewer.and_then(|(_, fitting)| evidence.suggest(Knob::PauseThreads, fitting));
        match (threads, fewer) {
            (Some(threads), Some(fewer)) => format!(
                "Its {threads} collector threads use up the quota together. Raise the CPU limit \
                 to {threads} cores or remove it, or use fewer threads with {fewer}."
            ),
            _ if cores.is_some_and(|cores| cores < 1.0) => {
                "Raise the CPU limit to at least one core, or remove it.".to_owned()
            }
            _ => "Raise the CPU limit or remove it: the program's own threads use up the quota."
                .to_owned(),
        }
    };
    let finding = if model.splits.totals.is_some() {
        let loss = Loss::of(evidence, |split| split.throttled.unwrap_or(0.0))?;
        loss.finding(&format!("held back by {limit}"), advice())
    } else {
        let share = model.footprint.throttled_share?;
        evidence.grade(share, &[(Info, THROTTLED_SHARE)])?;
        let p99 = model.pause_percentiles(evidence.now)?.at(99.0);
        let severity = evidence.grade(p99, &[(Info, NOTABLE_PAUSE_SECONDS)])?;
        let text = format!(
            "The process ran into {limit} in {} of the scheduler's periods. \
             That is likely to be part of its p99 pause of {}.",
            percent(share),
            seconds(p99),
        );
        Finding::new(severity, text, advice())
            .with("throttled_ratio", share)
            .with("p99_seconds", p99)
    };
    Some(finding.with("cpu_limit_cores", cores).with("gc_threads", threads.map(f64::from)))
}

fn starved(evidence: &Evidence) -> Option<Finding> {
    let loss = Loss::of(evidence, |split| split.cpu_wait)?;
    let tuning = &evidence.model.tuning;
    let excess = tuning.parallel_threads.zip(tuning.processors).filter(|(ours, has)| ours > has);
    let fewer = excess.and_then(|(threads, processors)| {
        let flag = evidence.suggest(Knob::PauseThreads, processors)?;
        Some(format!("Its {threads} collector threads wait for each other, so set {flag}. "))
    });
    let advice = fewer.unwrap_or_default() + CPU_STARVED.runbook;
    let finding = loss.finding("waiting for a processor that other work held", advice);
    Some(finding.with("gc_threads", tuning.parallel_threads.map(f64::from)))
}

#[cfg(test)]
mod tests {
    use std::iter::repeat_n;

    use super::super::Severity::{self, Warning};
    use super::super::lost_time::after_splits;
    use super::*;
    use crate::event::{Event, Limits, Pause, Traits, Tuning, Vitals};

    const HEALTHY: [f32; 5] = [6.0, 0.2, 0.0, 0.1, 0.0];

    /// After 30 healthy pauses and then these: throttled, and starved.
    fn verdicts(parts: [f32; 5], count: usize) -> [Option<Severity>; 2] {
        let model = after_splits(repeat_n(HEALTHY, 30).chain(repeat_n(parts, count)));
        [throttled, starved]
            .map(|judge| Some(judge(&Evidence::new(&model, Duration::ZERO))?.severity))
    }

    #[test]
    fn each_shortage_is_named_once_it_does_harm() {
        assert_eq!(verdicts([16.0, 95.0, 0.0, 0.0, 0.0], 3), [None, Some(Warning)]);
        assert_eq!(verdicts([16.0, 4.0, 91.0, 0.0, 0.0], 3), [Some(Warning), None]);
        assert_eq!(verdicts([16.0, 1500.0, 0.0, 0.0, 0.0], 1), [None, Some(Warning)]);
        assert_eq!(verdicts([6.0, 30.0, 0.0, 0.0, 0.0], 20), [None, Some(Info)]);
    }

    #[test]
    fn short_pauses_on_a_busy_host_one_hiccup_and_real_work_are_left_alone() {
        assert_eq!(verdicts([2.0, 12.0, 0.0, 0.0, 0.0], 34), [None; 2]);
        assert_eq!(verdicts([6.0, 400.0, 0.0, 0.0, 0.0], 1), [None; 2]);
        assert_eq!(verdicts([400.0, 150.0, 100.0, 0.0, 0.0], 34), [None; 2]);
    }

    fn limited(cores: f64, out_of_quota_seconds: u64) -> Event {
        let limits = Limits { cpu_cores: Some(cores), memory_bytes: None };
        let out_of_quota = Some(Duration::from_secs(out_of_quota_seconds));
        Event::Vitals(Vitals { limits, out_of_quota, ..Vitals::default() })
    }

    #[test]
    fn the_advice_fits_the_threads_to_the_quota() {
        let mut model = after_splits([[16.0, 4.0, 91.0, 0.0, 0.0]; 3]);
        let traits = Traits { knobs: &[(Knob::PauseThreads, "-threads {}")], ..Traits::PLAIN };
        let tuning = Tuning { parallel_threads: Some(8), ..Tuning::default() };
        for event in [Event::Traits(traits), Event::Tuning(tuning), limited(1.5, 0)] {
            model.record(&event, Duration::ZERO);
        }
        let Finding { text, advice, .. } =
            throttled(&Evidence::new(&model, Duration::ZERO)).unwrap();
        assert!(text.contains("82.0% was spent held back by its limit of 1.50 cores"), "{text}");
        assert!(advice.contains("to 8 cores") && advice.contains("`-threads 2`"), "{advice}");
    }

    #[test]
    fn without_a_split_the_cgroup_s_throttling_is_only_information() {
        let verdict = |pause_millis, throttled_seconds| {
            let (mut model, now) = (after_splits([]), Duration::from_secs(10));
            let pause = Pause { duration: Duration::from_millis(pause_millis), ..Pause::default() };
            model.record(&limited(0.5, 0), Duration::ZERO);
            model.record(&Event::Pause(pause), now);
            model.record(&limited(0.5, throttled_seconds), now);
            throttled(&Evidence::new(&model, now)).map(|finding| finding.severity)
        };
        assert_eq!([verdict(90, 6), verdict(1, 6), verdict(90, 1)], [Some(Info), None, None]);
    }
}
