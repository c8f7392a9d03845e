//! A phase that should be small takes much of the pauses.

use std::time::Duration;

use super::Severity::Info;
use super::advice::with;
use super::{Evidence, Finding, Rule, Topic};
use crate::event::Knob;
use crate::units::{percent, seconds};

/// A phase is worth a word from this share of its kind's pauses, and this time in each.
const NOTABLE_SHARE: f64 = 0.25;
const NOTABLE_SECONDS: f64 = 0.005;
const PAUSES_MIN: u64 = 5;

/// Phases that should be small, and what it means when they are not.
const MEANINGS: [(&str, &str); 9] = [
    (
        "worker_wait",
        "Workers started late or lost their processors: look for a CPU limit, or too many GC \
         threads",
    ),
    (
        "termination",
        "Workers sat idle while one finished: look for long linked structures, or a CPU limit",
    ),
    (
        "reference_processing",
        "Look for many soft, weak or final references, or process them in parallel",
    ),
    ("ext_root_scanning", "Look for many threads, deep stacks or many class loaders"),
    (
        "scan_heap_roots",
        "Many old objects point at the regions being collected: look for large old arrays or maps \
         that are often written",
    ),
    ("update_rs", "Refinement is not keeping up with the program's writes to old objects"),
    ("merge_heap_roots", "The remembered sets are large, or refinement is not keeping up"),
    ("code_root_scanning", "Much compiled code points at the regions being collected"),
    (
        "root_region_wait",
        "Young pauses came so close together that they waited for marking to start: give the young \
         generation more room",
    ),
];

pub static SLOW_PHASE: Rule = Rule {
    name: "slow_phase",
    topic: Topic::Pause,
    holds_when: "A phase that is normally small, such as reference processing or root scanning, \
        has taken a quarter of one kind of pause and 5 ms of each, since watching began. \
        It is info.",
    runbook: "The finding says what makes that phase long. It is worth acting on only if the \
        pauses are too long.",
    lingers: Duration::from_secs(120),
    judge,
    lacks,
};

/// What to do about a long phase, if it is one that should be small.
pub fn advice(phase: &str, evidence: &Evidence) -> Option<String> {
    let (_, meaning) = MEANINGS.iter().find(|(name, _)| *name == phase)?;
    let knob = evidence.spell(Knob::ParallelReferences).filter(|_| phase == "reference_processing");
    Some(format!("{meaning}{}.", with(knob)))
}

fn judge(evidence: &Evidence) -> Option<Finding> {
    if evidence.lately.pauses().longest() < NOTABLE_SECONDS {
        return None;
    }
    let known = evidence
        .model
        .breakdown
        .iter()
        .filter_map(|(kind, breakdown)| Some((kind, breakdown.phases.as_ref()?)));
    let notable =
        known.filter(|(_, phases)| phases.pauses >= PAUSES_MIN).flat_map(|(kind, phases)| {
            let (pauses, total) = (
                phases.pauses as f64,
                phases.main().map(|(_, stats)| stats.time.seconds).sum::<f64>(),
            );
            let times = phases.main().map(move |(name, stats)| {
                (kind, name, stats.time.seconds / total, stats.time.seconds / pauses)
            });
            times.filter(|&(_, name, share, mean)| {
                mean >= NOTABLE_SECONDS
                    && evidence.grade(share, &[(Info, NOTABLE_SHARE)]).is_some()
                    && MEANINGS.iter().any(|(known, _)| *known == name)
            })
        });
    let (kind, name, share, mean) = notable.max_by(|a, b| a.3.total_cmp(&b.3))?;
    let text = format!(
        "{name} is {} of {} pauses, or {} of each.",
        percent(share),
        kind.label(),
        seconds(mean)
    );
    Some(
        Finding::new(Info, text, advice(name, evidence)?)
            .with("phase_ratio", share)
            .with("phase_seconds", mean),
    )
}

fn lacks(evidence: &Evidence) -> Option<&'static str> {
    let has_phases =
        evidence.model.breakdown.iter().any(|(_, breakdown)| breakdown.phases.is_some());
    (!has_phases)
        .then_some("The phases of its pauses are not known. A JVM's come from a detailed GC log.")
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::diagnose::stage::{CONCURRENT, Stage, seconds as time, young};
    use crate::event::{Pause, Phase};

    #[test]
    fn only_a_phase_that_should_be_small_and_takes_real_time_is_told() {
        for (name, length, expected) in [
            ("reference_processing", 0.04, Some(Info)),
            ("reference_processing", 0.001, None),
            ("object_copy", 0.04, None),
        ] {
            let phases =
                vec![Phase { name: name.into(), time: time(length / 2.0), ..Phase::default() }];
            let pause = Pause { phases, ..young(length) };
            assert_eq!(
                Stage::new(CONCURRENT).repeat(20, 5.0, pause).severity("slow_phase"),
                expected,
                "{name}"
            );
        }
    }
}
