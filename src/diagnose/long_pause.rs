//! Pauses that are too long: one by any standard, or many by the runtime's own goal.

use std::time::Duration;

use super::Severity::{Critical, Warning};
use super::advice::{period, sentences, such_as};
use super::lost_time::hindrance;
use super::{Evidence, Finding, Rule, Topic};
use crate::event::{Kind, Knob};
use crate::policy::{Notable, Occasion};
use crate::units::{count, percent, seconds};

/// Most timeouts and health checks give up between these two.
const LONG_SECONDS: f64 = 1.0;
const VERY_LONG_SECONDS: f64 = 10.0;
/// Whoever chose a collector whose full collections are routine has accepted pauses of seconds.
const LONG_ROUTINE_SECONDS: f64 = 5.0;
/// A goal is soft, and a collector that keeps to it still misses now and then.
const MISSES_MIN: u32 = 4;
const MISSED_SHARE: f64 = 0.05;

pub static LONG_PAUSE: Rule = Rule {
    name: "long_pause",
    topic: Topic::Pause,
    holds_when: "A pause that is running, or that ended in the last 10 minutes, has lasted 1 s \
        (warning) or 10 s (critical). For a routine full collection, or a running pause that may \
        be one, the warning starts at 5 s. Neither level starts below twice the pause goal.",
    runbook: "If a finding about the host holds too, the collector was not at fault. A full \
        collection takes time in step with live data, so a large heap needs a concurrent \
        collector. If the pause never ends, look for a process that is swapping or \
        stopped.",
    lingers: Duration::ZERO,
    judge,
    lacks: |_| None,
};

pub static OVER_GOAL: Rule =
    Rule {
        name: "over_goal",
        topic: Topic::Pause,
        holds_when: "At least 4 pauses in the last 10 minutes, and 5% of all, were longer than the \
        runtime's pause goal. Full collections do not count, since no goal covers them.",
        runbook: "See which phase takes the time. Copying grows with the data that survives, and \
        scanning with the references from old objects. If the goal is tighter than the \
        program needs, raise it.",
        lingers: Duration::from_secs(120),
        judge: judge_goal,
        lacks: |evidence| {
            evidence.model.pause_goal().is_none().then_some(
                "No pause goal is known. `policy.pause_goal` in the configuration sets one.",
            )
        },
    };

fn judge(evidence: &Evidence) -> Option<Finding> {
    let goal = evidence.model.pause_goal().unwrap_or_default().as_secs_f64();
    let grade = |length: Duration, long: f64| {
        evidence.grade(
            length.as_secs_f64(),
            &[(Critical, VERY_LONG_SECONDS.max(2.0 * goal)), (Warning, long.max(2.0 * goal))],
        )
    };
    let long = |is_routine| if is_routine { LONG_ROUTINE_SECONDS } else { LONG_SECONDS };
    // The kind of a running pause is not known, so it may be a routine one.
    let running = evidence.pause_in_progress.and_then(|age| {
        Some(still_running(grade(age, long(evidence.model.traits.full_is_routine))?, age))
    });
    let troubles = &evidence.model.troubles;
    let longest =
        [&troubles.longest, &troubles.longest_routine].map(|longest| longest.get(evidence.now));
    let ended = longest.into_iter().flatten().filter_map(|pause| {
        Some(ended(grade(pause.duration, long(pause.is_routine))?, pause, evidence))
    });
    running.into_iter().chain(ended).min_by_key(|finding| finding.severity)
}

fn still_running(severity: super::Severity, age: Duration) -> Finding {
    let age = age.as_secs_f64();
    let text = format!("The program has been stopped for {}, and still is.", seconds(age));
    let advice = "Take it out of service if requests are waiting. If it has no CPU use, look for \
        swapping or a frozen host.";
    Finding::new(severity, text, advice).with("pause_seconds", age).with("running", 1.0)
}

fn ended(severity: super::Severity, pause: &Notable, evidence: &Evidence) -> Finding {
    let length = pause.duration.as_secs_f64();
    let phase = pause.longest_phase.as_ref().filter(|(_, time)| *time > pause.duration / 2);
    let text = format!(
        "One {} pause{} took {}{}.",
        pause.kind.label(),
        pause.cause.as_ref().map(|cause| format!(" ({cause})")).unwrap_or_default(),
        seconds(length),
        phase
            .map(|(name, time)| format!(", {} of it in {name}", seconds(time.as_secs_f64())))
            .unwrap_or_default(),
    );
    let advice = match (hindrance(evidence, pause), pause.kind) {
        (Some(rule), _) => {
            format!("The collector spent most of it waiting for the host: see `{rule}`.")
        }
        (_, Kind::Full) if pause.is_routine => "A full collection takes time in step with live \
            data. Keep less data, or change to a concurrent collector."
            .to_owned(),
        (_, Kind::Full) => "This collector is meant to do without full collections. See the \
            finding that says what set it off."
            .to_owned(),
        _ => shorten(evidence),
    };
    Finding::new(severity, text, advice)
        .with("pause_seconds", length)
        .with("ended_at_seconds", pause.end.as_secs_f64())
}

fn judge_goal(evidence: &Evidence) -> Option<Finding> {
    let (goal, lately) = (evidence.model.pause_goal()?.as_secs_f64(), &evidence.lately);
    let missed = Some(lately[Occasion::OverGoal]).filter(|missed| missed.count >= MISSES_MIN)?;
    let share = (f64::from(missed.count) / f64::from(lately.pauses().count)).min(1.0);
    let severity = evidence.grade(share, &[(Warning, MISSED_SHARE)])?;
    let text = format!(
        "{} in {}, or {} of all, took longer than the goal of {}. The longest took {}.",
        count(missed.count.into(), "pause"),
        period(lately.span),
        percent(share),
        seconds(goal),
        seconds(missed.longest()),
    );
    let usual_miss = (1e3 * missed.seconds() / f64::from(missed.count)).ceil();
    let raise = evidence
        .suggest(Knob::PauseGoal, usual_miss)
        .map(|goal| format!("If such pauses do no harm, say so with {goal}."));
    Some(
        Finding::new(severity, text, sentences([Some(shorten(evidence)), raise]))
            .with("missed", f64::from(missed.count))
            .with("goal_seconds", goal)
            .with("missed_ratio", share)
            .with("longest_seconds", missed.longest()),
    )
}

fn shorten(evidence: &Evidence) -> String {
    let young = evidence.model.heap.sizes.young_capacity.map(|size| size as f64 / 2.0);
    format!(
        "Such a pause grows with the data that survives it. Have the program hold less at a time, \
         or collect a smaller young generation{}.",
        such_as(young.and_then(|size| evidence.suggest_size(Knob::YoungSize, size)))
    )
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::diagnose::stage::{COMPACTING, CONCURRENT, Stage, full, seconds as time, young};
    use crate::event::{Event, Pause, Split, Tuning};

    #[test]
    fn a_pause_is_long_by_what_its_collector_promises() {
        for (traits, pause, expected) in [
            (COMPACTING, full(332.0, 100.0), Some(Critical)),
            (COMPACTING, full(3.0, 100.0), None),
            (CONCURRENT, full(3.0, 100.0), Some(Warning)),
            (COMPACTING, young(1.5), Some(Warning)),
            (COMPACTING, young(0.9), None),
        ] {
            let mut stage = Stage::new(traits);
            assert_eq!(
                stage.play(3600.0, [pause.clone()]).severity("long_pause"),
                expected,
                "{pause:?}"
            );
            assert_eq!(stage.wait(601.0).severity("long_pause"), None);
        }
    }

    #[test]
    fn a_pause_that_the_host_made_long_points_at_the_rule_that_says_how() {
        let split = Some(Split { cpu: 0.1, throttled: Some(1.9), ..Split::default() });
        let mut stage = Stage::new(CONCURRENT);
        stage.play(3600.0, [Pause { split, ..young(2.0) }]);
        let split = Some(Split { cpu: 0.01, ..Split::default() });
        stage.repeat(200, 1.0, Pause { split, ..young(0.01) });
        assert!(stage.finding("long_pause").unwrap().advice.contains("see `cpu_throttled`"));
        assert_eq!(stage.severity("cpu_throttled"), Some(Warning));
    }

    #[test]
    fn a_routine_full_collection_is_silent_while_it_runs_and_hides_no_other_pause() {
        let mut stage = Stage::new(COMPACTING);
        stage.running = Some(time(3.0));
        stage.wait(3600.0).running = None;
        assert_eq!(stage.play(1.0, [full(4.0, 100.0)]).times_raised("long_pause"), 0);
        assert_eq!(stage.play(60.0, [young(2.0)]).severity("long_pause"), Some(Warning));
    }

    #[test]
    fn a_pause_that_is_running_is_judged_by_its_age() {
        let mut stage = Stage::new(CONCURRENT);
        for (age, expected) in [(0.5, None), (2.0, Some(Warning)), (22.0, Some(Critical))] {
            stage.running = Some(time(age));
            assert_eq!(stage.wait(age).severity("long_pause"), expected);
        }
    }

    #[test]
    fn a_goal_is_missed_by_a_habit_and_not_by_one_pause() {
        let mut stage = Stage::new(CONCURRENT);
        stage.event(Event::Tuning(Tuning { pause_goal: Some(time(0.2)), ..Tuning::default() }));
        assert_eq!(
            stage.repeat(50, 10.0, young(0.1)).play(10.0, [young(0.6)]).severity("over_goal"),
            None
        );
        assert_eq!(stage.repeat(4, 10.0, young(0.3)).severity("over_goal"), Some(Warning));
    }
}
