//! Threads take long to stop, and all the others wait for them.

use std::time::Duration;

use super::Severity::{Critical, Warning};
use super::advice::{period, sentences};
use super::{Evidence, Finding, Rule, Topic};
use crate::event::Knob;
use crate::policy::Occasion;
use crate::units::{percent, seconds};

const LONGEST_LEVELS: [(super::Severity, f64); 2] = [(Critical, 10.0), (Warning, 1.0)];
const SHARE_LEVELS: [(super::Severity, f64); 2] = [(Critical, 0.25), (Warning, 0.05)];
/// Many short waits are a busy host's doing, and not one thread's.
const SLOW_SECONDS: f64 = 0.2;
const SPAN_MIN: f64 = 10.0;

pub static SLOW_SAFEPOINT: Rule = Rule {
    name: "slow_safepoint",
    topic: Topic::Pause,
    holds_when: "In the last 10 minutes, the wait for threads to stop took 1 s at once or 5% of \
        the time (warning), or 10 s at once or 25% (critical). No pause time shows that \
        wait.",
    runbook: "The usual cause is a long counted loop, which compiled code runs without looking \
        for a safepoint. Others are copies of huge arrays, page faults on mapped files, \
        and too little CPU.",
    lingers: Duration::from_secs(120),
    judge,
    lacks,
};

fn judge(evidence: &Evidence) -> Option<Finding> {
    let lately = &evidence.lately;
    let waits = Some(lately[Occasion::Reaching]).filter(|waits| waits.longest() >= SLOW_SECONDS)?;
    let share = (waits.seconds() / lately.span.max(SPAN_MIN)).min(1.0);
    let severity =
        [evidence.grade(waits.longest(), &LONGEST_LEVELS), evidence.grade(share, &SHARE_LEVELS)]
            .into_iter()
            .flatten()
            .min()?;
    let text = format!(
        "The program waited {} in {} for its threads to stop, which is {} of the time. The longest \
         wait was {}.",
        seconds(waits.seconds()),
        period(lately.span),
        percent(share),
        seconds(waits.longest()),
    );
    let advice = sentences([
        Some("Look for a long counted loop, or a copy of a huge array.".to_owned()),
        evidence.spell(Knob::LoopPolls).map(|flag| format!("{flag} lets such loops stop.")),
        evidence.spell(Knob::SlowThreadLog).map(|flag| format!("{flag} names the thread.")),
    ]);
    Some(
        Finding::new(severity, text, advice)
            .with("wait_seconds", waits.seconds())
            .with("wait_ratio", share)
            .with("longest_seconds", waits.longest()),
    )
}

fn lacks(evidence: &Evidence) -> Option<&'static str> {
    let Evidence { model, lately, .. } = evidence;
    let is_untimed = lately.pauses().count > 0 && lately[Occasion::Reaching].count == 0;
    (is_untimed && model.traits.spelling(Knob::SlowThreadLog).is_some()).then_some(
        "The time that threads take to stop is not known. A log has it with \
            `-Xlog:safepoint`, or on JDK 8 with `-XX:+PrintGCApplicationStoppedTime`.",
    )
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::diagnose::stage::{COMPACTING, Stage, seconds as time};
    use crate::event::{Event, Stops};

    #[test]
    fn one_long_wait_or_a_habit_of_them_is_slow_and_a_busy_hosts_short_ones_are_not() {
        for (times, wait, expected) in
            [(1, 38.0, Some(Critical)), (1, 0.3, None), (60, 0.3, Some(Warning)), (60, 0.1, None)]
        {
            let mut stage = Stage::new(COMPACTING);
            for _ in 0..times {
                let stops =
                    Stops { count: 1, end: None, stopped: time(wait), reaching: Some(time(wait)) };
                stage.wait(120.0 / f64::from(times)).event(Event::Stops(stops));
            }
            assert_eq!(stage.wait(0.0).severity("slow_safepoint"), expected, "{times} of {wait}");
        }
    }
}
