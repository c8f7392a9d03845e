//! A runtime that takes itself to have far more processors than its CPU quota pays for.

use std::time::Duration;

use super::Severity::{Info, Warning};
use super::advice::{sentences, with};
use super::{Evidence, Finding, Rule, Topic};
use crate::event::Knob;
use crate::units::{digits, percent};

/// Far more is twice as many, and at least this many more: Go itself never goes below two.
const TIMES: f64 = 2.0;
const SURPLUS_MIN: f64 = 2.0;
/// It does harm once the quota runs out in this share of the scheduler's periods.
const THROTTLED: f64 = 0.10;

pub static PROCESSORS_OVER_QUOTA: Rule = Rule {
    name: "processors_over_quota",
    topic: Topic::Pause,
    holds_when: "The runtime uses at least twice as many processors as its cgroup's CPU quota has \
        cores, and at least two more. It is info, and a warning while the quota runs out in \
        a tenth of the scheduler's periods.",
    runbook: "A collection runs on all of those processors at once, and uses up a period's quota \
        in a moment. The whole program then waits for the next period. Set GOMAXPROCS to the quota, \
        which Go does by itself for modules that ask for 1.25 or later.",
    lingers: Duration::from_secs(60),
    judge,
    lacks: |_| None,
};

fn judge(evidence: &Evidence) -> Option<Finding> {
    let (footprint, processors) = (&evidence.model.footprint, evidence.model.tuning.processors?);
    let cores = footprint.latest?.limits.cpu_cores?;
    let (used, fitting) = (f64::from(processors), cores.ceil());
    if used < f64::max(TIMES * fitting, fitting + SURPLUS_MIN) {
        return None;
    }
    // Other runtimes are only assumed to have the processors that they had when they were found.
    let setting = evidence.suggest(Knob::Processors, fitting)?;
    let throttled = footprint.throttled_share.filter(|&share| share > 0.0);
    let severity = evidence.grade(throttled.unwrap_or(0.0), &[(Warning, THROTTLED)]);
    let text = sentences([
        Some(format!(
            "The runtime spreads its work over {processors} processors, but its quota is {} cores.",
            digits(cores)
        )),
        throttled.map(|share| {
            format!("The quota ran out in {} of the scheduler's periods.", percent(share))
        }),
    ]);
    let advice =
        format!("Fit the runtime to its quota{}, or raise the quota.", with(Some(setting)));
    Some(
        Finding::new(severity.unwrap_or(Info), text, advice)
            .with("processors", used)
            .with("cpu_limit_cores", cores)
            .with("throttled_ratio", footprint.throttled_share),
    )
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::event::{Event, Limits, Traits, Tuning, Vitals};
    use crate::policy::Model;

    /// After ten seconds, in some of which the quota ran out.
    fn verdict(processors: u32, cpu_cores: Option<f64>, throttled: u64) -> Option<Finding> {
        let (mut model, now) = (Model::new(Default::default()), Duration::from_secs(10));
        let vitals = |seconds| {
            let limits = Limits { cpu_cores, memory_bytes: None };
            let out_of_quota = Some(Duration::from_secs(seconds));
            Event::Vitals(Vitals { limits, out_of_quota, ..Vitals::default() })
        };
        let traits = Traits { knobs: &[(Knob::Processors, "procs={}")], ..Traits::PLAIN };
        let tuning = Tuning { processors: Some(processors), ..Tuning::default() };
        for event in [Event::Traits(traits), Event::Tuning(tuning), vitals(0)] {
            model.record(&event, Duration::ZERO);
        }
        model.record(&vitals(throttled), now);
        judge(&Evidence::new(&model, now))
    }

    #[test]
    fn far_too_many_processors_are_a_warning_once_they_are_throttled() {
        assert_eq!(verdict(64, Some(1.5), 0).unwrap().severity, Info);
        let Finding { severity, advice, .. } = verdict(64, Some(1.5), 4).unwrap();
        assert_eq!(severity, Warning);
        assert!(advice.contains("`procs=2`"), "{advice}");
    }

    #[test]
    fn a_few_more_than_the_quota_or_no_quota_is_left_alone() {
        assert_eq!(verdict(2, Some(0.25), 9), None);
        assert_eq!(verdict(6, Some(4.0), 9), None);
        assert_eq!(verdict(64, None, 0), None);
    }
}
