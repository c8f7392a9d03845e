//! Too much of the time is spent stopped, whatever for.

use std::time::Duration;

use super::Severity::{Critical, Warning};
use super::advice::{period, sentences, such_as};
use super::{Evidence, Finding, Rule, Topic};
use crate::event::Knob;
use crate::policy::{COST_WINDOW, Lately, Occasion};
use crate::units::{count, percent};

/// G1 aims for 8%, and grows its heap above that.
const LEVELS: [(super::Severity, f64); 2] = [(Critical, 0.25), (Warning, 0.10)];
/// A share that is measured over a minute or less counts half, because a start-up or a burst is
/// over by then.
const BRIEF: Duration = Duration::from_secs(60);
const SPAN_MIN: f64 = 10.0;

pub static STOPPED_TOO_MUCH: Rule = Rule {
    name: "stopped_too_much",
    topic: Topic::Cost,
    holds_when: "The program was stopped for 10% of the last 5 minutes (warning) or 25% \
        (critical), or for twice that share of the last minute. Pauses count whatever \
        set them off, and so do other safepoints.",
    runbook: "Look at the other findings first, since one of them usually names the cause. \
        Otherwise the program allocates too fast for its heap: give it more heap, or \
        find what allocates with a profiler.",
    lingers: Duration::from_secs(60),
    judge,
    lacks,
};

fn judge(evidence: &Evidence) -> Option<Finding> {
    let Evidence { model, now, pause_in_progress, lately, .. } = *evidence;
    // Spares nearly every runtime the sums below.
    let at_most = lately.pauses().seconds()
        + lately[Occasion::Stop].seconds()
        + pause_in_progress.unwrap_or_default().as_secs_f64();
    evidence.grade(at_most / lately.span.min(BRIEF.as_secs_f64()), &LEVELS)?;

    let weighed = [COST_WINDOW, BRIEF].map(|length| {
        let window = model.troubles.recent.over(length, now);
        let share = window.stopped_share(pause_in_progress).filter(|_| window.span >= SPAN_MIN)?;
        let is_brief = length == BRIEF || window.span < BRIEF.as_secs_f64();
        Some((if is_brief { share / 2.0 } else { share }, share, window))
    });
    let (weight, share, window) =
        weighed.into_iter().flatten().max_by(|a, b| a.0.total_cmp(&b.0))?;
    let severity = evidence.grade(weight, &LEVELS)?;
    let (mostly, advice) = explain(evidence, &window);
    let text = format!(
        "The program was stopped for {} of {}, {mostly}.",
        percent(share),
        period(window.span)
    );
    Some(
        Finding::new(severity, text, advice)
            .with("stopped_ratio", share)
            .with("window_seconds", window.span)
            .with("pause_seconds", window.pauses().seconds())
            .with("other_stop_seconds", window.other_stops()),
    )
}

/// What took most of the time, and what to do about that.
fn explain(evidence: &Evidence, window: &Lately) -> (String, String) {
    let pauses = window.pauses();
    let most = |occasion: Occasion| window[occasion].seconds() > pauses.seconds() / 2.0;
    let number = |occasion: Occasion, noun| count(window[occasion].count.into(), noun);
    if evidence
        .pause_in_progress
        .is_some_and(|age| age.as_secs_f64() > pauses.seconds() + window.other_stops())
    {
        ("mostly in a pause that has not ended".into(), "See `long_pause`.".into())
    } else if window.other_stops() > pauses.seconds() {
        let advice = "See `slow_safepoint` if it holds. Otherwise look for what keeps stopping the \
            program: thread dumps, a profiler, or deoptimisation.";
        ("mostly outside its collections".into(), advice.into())
    } else if most(Occasion::Requested) {
        (
            format!("mostly in {} that it asked for", number(Occasion::Requested, "pause")),
            "Remove the requests: see `explicit_gc`.".into(),
        )
    } else if most(Occasion::FullPause) {
        (
            format!("mostly in {}", number(Occasion::FullPause, "full collection")),
            format!("Keep less data, or {}.", evidence.more_heap()),
        )
    } else {
        let young = evidence
            .model
            .heap
            .sizes
            .young_capacity
            .and_then(|size| evidence.suggest_size(Knob::YoungSize, 2.0 * size as f64));
        let advice = sentences([
            Some(format!("Allocate less, or {}.", evidence.more_heap())),
            young.map(|young| {
                format!(
                    "A larger young generation is collected less often{}.",
                    such_as(Some(young))
                )
            }),
        ]);
        (format!("in {}", count(pauses.count.into(), "pause")), advice)
    }
}

fn lacks(evidence: &Evidence) -> Option<&'static str> {
    if evidence.model.pauses.iter().next().is_none() {
        return Some("Its pauses are not known.");
    }
    (evidence.lately.span < SPAN_MIN)
        .then_some("Less than 10 s of it have been seen, which is too little to judge.")
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::diagnose::stage::{COMPACTING, Stage, seconds, young};
    use crate::event::{Event, Expectation, Kind, Stops, View};

    #[test]
    fn a_share_that_hovers_at_the_threshold_is_raised_once_and_ends_when_it_falls() {
        let mut stage = Stage::new(COMPACTING);
        for length in [0.11, 0.09].repeat(5) {
            stage.repeat(300, 1.0, young(length));
        }
        assert_eq!(stage.raised, [("stopped_too_much", Warning)]);
        assert_eq!(stage.repeat(400, 1.0, young(0.01)).held(), []);
    }

    #[test]
    fn a_busy_start_and_three_pauses_are_too_little_to_judge() {
        assert_eq!(Stage::new(COMPACTING).repeat(3, 0.1, young(0.1)).raised, []);
        assert_eq!(
            Stage::new(COMPACTING)
                .repeat(20, 1.0, young(0.15))
                .repeat(100, 1.0, young(0.01))
                .raised,
            []
        );
    }

    #[test]
    fn a_lifetimes_totals_from_a_runtime_that_is_met_late_are_not_recent() {
        let (mut stage, kind) = (Stage::new(COMPACTING), Kind::Young);
        stage.wait(3600.0).event(Event::Expect(Expectation::Pauses(kind)));
        stage.event(Event::Unseen { kind, view: View::Whole, count: 3600, total: seconds(36.0) });
        assert_eq!(stage.repeat(100, 1.0, young(0.01)).raised, []);
    }

    #[test]
    fn stops_that_are_no_collections_count() {
        let mut stage = Stage::new(COMPACTING);
        for _ in 0..100 {
            let stops = Stops { count: 10, stopped: seconds(0.45), ..Stops::default() };
            stage.repeat(1, 1.0, young(0.001)).event(Event::Stops(stops));
        }
        assert_eq!(stage.held(), [("stopped_too_much", Critical)]);
        assert!(
            stage.finding("stopped_too_much").unwrap().text.contains("outside its collections")
        );
    }
}
