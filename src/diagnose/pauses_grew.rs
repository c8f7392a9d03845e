//! Pauses became lastingly longer within one run. Across restarts, Prometheus compares.

use std::time::Duration;

use super::Severity::{Info, Warning};
use super::advice::{moment, sentences};
use super::lost_time::usual_hindrance;
use super::{Evidence, Finding, Rule, Topic};
use crate::policy::Shift;
use crate::units::seconds;

/// Less than this is lost in the noise of any host.
const GAIN_SECONDS_MIN: f64 = 0.002;
/// Where there is no goal, pauses begin to show in response times at about this length.
const HURTS_SECONDS: f64 = 0.1;
const USUAL_ADVICE: &str = "Most often more data survives each collection. Look at what changed \
    then: the load, a cache or queue, or the CPU that it gets.";

pub static PAUSES_GREW: Rule = Rule {
    name: "pauses_grew",
    topic: Topic::Pause,
    holds_when: "The collector's usual pauses have been 1.5 times as long as before, and 2 ms \
        longer, for 15 minutes. In a run's first hour, a quarter of the time that came before \
        the rise is enough. The finding is a warning once the pauses last 100 ms or the pause \
        goal, and otherwise info.",
    runbook: "Compare the time with the load and with changes to the host. If the load \
        explains it, more data survives each collection. If a finding about the CPU \
        holds too, start there.",
    lingers: Duration::from_secs(120),
    judge,
    lacks: |_| None,
};

fn judge(evidence: &Evidence) -> Option<Finding> {
    let Shift { since, before, after, phase } = evidence
        .model
        .pause_shift()
        .filter(|shift| shift.after - shift.before >= GAIN_SECONDS_MIN)?;
    let hurts = evidence
        .model
        .pause_goal()
        .map_or(HURTS_SECONDS, |goal| goal.as_secs_f64().min(HURTS_SECONDS));
    let severity = evidence.grade(after, &[(Warning, hurts)]).unwrap_or(Info);
    let text = sentences([
        Some(format!(
            "Its {} pauses went from about {} to {} at {}, and have stayed so.",
            evidence.model.usual_kind().label(),
            seconds(before),
            seconds(after),
            moment(since),
        )),
        phase.as_ref().map(|(name, gain)| {
            format!("The phase that gained the most is {name}, with {}.", seconds(*gain))
        }),
    ]);
    let of_phase = phase.as_ref().and_then(|(name, _)| super::phases::advice(name, evidence));
    let of_host = usual_hindrance(evidence)
        .map(|rule| format!("The collector is waiting for a processor: see `{rule}`."));
    let advice = of_host.or(of_phase).unwrap_or_else(|| USUAL_ADVICE.to_owned());
    Some(
        Finding::new(severity, text, advice)
            .with("after_seconds", after)
            .with("before_seconds", before)
            .with("began_at_seconds", since.as_secs_f64())
            .with("phase_gain_seconds", phase.map(|(_, gain)| gain)),
    )
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::diagnose::stage::{COMPACTING, Stage, seconds as time, young};
    use crate::event::{Pause, Phase};

    fn copying(length: f64) -> Pause {
        let phase = |name: &str, length| Phase {
            name: name.into(),
            time: time(length),
            ..Phase::default()
        };
        Pause {
            phases: vec![phase("roots", 0.03), phase("object_copy", length - 0.03)],
            ..young(length)
        }
    }

    #[test]
    fn a_lasting_rise_is_told_with_its_time_and_phase_until_it_ends() {
        let mut stage = Stage::new(COMPACTING);
        stage.repeat(601, 30.0, copying(0.04)).repeat(60, 30.0, copying(0.12));
        let Finding { severity, text, .. } = stage.finding("pauses_grew").unwrap();
        assert_eq!(*severity, Warning);
        assert!(
            text.contains("about 40.0 ms to 1")
                && text.contains("5.0")
                && text.contains("object_copy"),
            "{text}"
        );
        assert_eq!(stage.repeat(30, 30.0, copying(0.04)).held(), []);
    }

    #[test]
    fn an_outlier_two_humps_and_a_burst_are_no_rise() {
        let mut stage = Stage::new(COMPACTING);
        stage.repeat(600, 30.0, young(0.01)).play(30.0, [young(0.6)]).repeat(
            100,
            30.0,
            young(0.01),
        );
        stage.repeat(300, 1.0, young(0.05)).repeat(100, 30.0, young(0.01));
        assert_eq!(stage.raised, []);
        let mut random = fastrand::Rng::with_seed(3);
        let humps = (0..5000).map(|_| young(if random.u8(..20) == 0 { 0.5 } else { 0.02 }));
        assert_eq!(Stage::new(COMPACTING).play(30.0, humps).times_raised("pauses_grew"), 0);
    }
}
