//! A collector that works beside the program is short of room, or is about to be.

use std::time::Duration;

use super::Severity::{Critical, Info, Warning};
use super::advice::{period, sentences};
use super::{Evidence, Finding, Rule, Topic};
use crate::event::Knob;
use crate::policy::Occasion;
use crate::units::{bytes, count, seconds};

/// One failure can be a burst. This many in ten minutes are a habit.
const REPEATED: u32 = 3;
/// Threads together waited for this share of the time, or for this long.
const STALLED_SHARE: f64 = 0.01;
const STALLED_SECONDS: f64 = 1.0;
/// The old generation should have room for this many padded promotions.
const PROMOTIONS_OF_ROOM: f64 = 2.0;
/// The first promotions are of all that the program loaded as it started.
const PROMOTIONS_SEEN_MIN: u32 = 10;
/// With more of the heap live than this, no earlier start can help.
const MOSTLY_LIVE: f64 = 0.6;

pub static COLLECTOR_BEHIND: Rule = Rule {
    name: "collector_behind",
    topic: Topic::Headroom,
    holds_when: "In the last 10 minutes a concurrent collector ran out of room. One fall back to \
        a full collection is a warning, and three are critical. Three evacuation or \
        promotion failures, or allocation stalls for 1 s or 1% of the time, are a warning, and \
        fewer are info.",
    runbook: "If `heap_full` or `heap_growing` holds too, start there. Otherwise the program \
        allocates faster than the collector frees: give it more heap or more concurrent \
        threads, or start marking earlier. From JDK 9 on, G1 soon replaces the start that it was \
        given with one of its own, unless it also has `-XX:-G1UseAdaptiveIHOP`.",
    lingers: Duration::from_secs(120),
    judge,
    lacks: |_| None,
};

pub static PROMOTION_AT_RISK: Rule = Rule {
    name: "promotion_at_risk",
    topic: Topic::Headroom,
    holds_when: "The old generation has room for fewer than two padded promotions, in a collector \
        whose full collections are not routine. It is a warning.",
    runbook: "The next young collections may fail and set off a full one. Give the program \
        more heap, or start marking earlier.",
    lingers: Duration::from_secs(120),
    judge: judge_promotion,
    lacks: |_| None,
};

fn judge(evidence: &Evidence) -> Option<Finding> {
    let lately = &evidence.lately;
    let fallbacks = lately[Occasion::Fallback].and(lately[Occasion::HumongousFull]);
    let (failures, stalls) = (lately[Occasion::NoRoom], lately[Occasion::AllocationStall]);
    let stalled = f64::max(
        lately.share(stalls.seconds()).unwrap_or(0.0) / STALLED_SHARE,
        stalls.seconds() / STALLED_SECONDS,
    );
    let severity = match (fallbacks.count, failures.count, stalls.count) {
        (0, 0, 0) => return None,
        (REPEATED.., ..) => Critical,
        (1.., ..) | (_, REPEATED.., _) => Warning,
        _ => evidence.grade(stalled, &[(Warning, 1.0)]).unwrap_or(Info),
    };
    let what = [
        (fallbacks.count > 0).then(|| {
            format!(
                "fell back to {} ({} in all)",
                count(fallbacks.count.into(), "full collection"),
                seconds(fallbacks.seconds())
            )
        }),
        (failures.count > 0).then(|| {
            format!("ran out of room for survivors in {}", count(failures.count.into(), "pause"))
        }),
        (stalls.count > 0).then(|| {
            format!(
                "made threads wait for memory {} ({} in all, which no pause shows)",
                count(stalls.count.into(), "time"),
                seconds(stalls.seconds())
            )
        }),
    ];
    let text = format!(
        "In {} the collector {}.",
        period(lately.span),
        Vec::from_iter(what.into_iter().flatten()).join(", and ")
    );
    Some(
        Finding::new(severity, text, make_room(evidence))
            .with("shortages", f64::from(fallbacks.and(failures).and(stalls).count))
            .with("full_collections", f64::from(fallbacks.count))
            .with("failures", f64::from(failures.count))
            .with("stalls", f64::from(stalls.count))
            .with("stall_seconds", stalls.seconds())
            .with("window_seconds", lately.span),
    )
}

fn judge_promotion(evidence: &Evidence) -> Option<Finding> {
    let model = evidence.model;
    let promoted = &model.promotion.promoted;
    if model.traits.full_is_routine || promoted.samples() < PROMOTIONS_SEEN_MIN {
        return None;
    }
    let (room, padded) = (model.heap.old_headroom()? as f64, promoted.padded()?);
    let severity = evidence.grade(padded / room, &[(Warning, PROMOTIONS_OF_ROOM.recip())])?;
    let text = format!(
        "The old generation has {} left, and a young collection may promote {}.",
        bytes(room),
        bytes(padded)
    );
    Some(
        Finding::new(severity, text, make_room(evidence))
            .with("promotion_padded_bytes", padded)
            .with("headroom_bytes", room),
    )
}

fn make_room(evidence: &Evidence) -> String {
    let (model, sizes) = (evidence.model, &evidence.model.heap.sizes);
    let limit = sizes.old_max.or(sizes.heap_max).or(sizes.heap_capacity);
    let live = evidence.needed_bytes().zip(limit).map(|(live, limit)| live as f64 / limit as f64);
    if live >= Some(MOSTLY_LIVE) {
        return format!("Most of the heap is live, so keep less data or {}.", evidence.more_heap());
    }
    let threads = model
        .tuning
        .concurrent_threads
        .map(|threads| threads.saturating_mul(2))
        .filter(|&wanted| Some(wanted) <= model.tuning.processors);
    sentences([
        Some(format!("Allocate less, or {}.", evidence.more_heap())),
        earlier_start(evidence, live)
            .and_then(|percent| evidence.suggest(Knob::MarkingStart, percent))
            .map(|flag| format!("Marking can start earlier, such as {flag}.")),
        threads
            .and_then(|threads| evidence.suggest(Knob::ConcurrentThreads, threads))
            .map(|flag| format!("More threads would finish marking sooner, such as {flag}.")),
    ])
}

/// The occupancy, in percent, at which marking should start, if that is earlier than it does now.
/// `live` is the share of the heap that live data takes.
fn earlier_start(evidence: &Evidence, live: Option<f64>) -> Option<f64> {
    // Marking that starts below the live data would never rest, so it is 15 points above, in fives.
    let start = live.map_or(35.0, |live| ((100.0 * live + 15.0) / 5.0).round().max(6.0) * 5.0);
    let set = evidence.present(Knob::MarkingStart).and_then(|percent| percent.parse().ok());
    let present = set.or(evidence.model.traits.marking_start_percent)?;
    (start < f64::from(present)).then_some(start)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::diagnose::stage::{COMPACTING, CONCURRENT, Stage, because, full, mib, young};
    use crate::event::{Event, Incident, Pause, Promoted, Setting, Sizes, Traits};

    #[test]
    fn only_a_full_collection_for_want_of_room_is_a_fallback() {
        let roomy = Sizes { heap_used: mib(100.0), heap_capacity: mib(1000.0), ..Sizes::default() };
        for (traits, pause, expected) in [
            (CONCURRENT, full(0.1, 300.0), Some(Critical)),
            (COMPACTING, full(0.1, 300.0), None),
            (CONCURRENT, because("metadata_threshold", full(0.1, 300.0)), None),
            (CONCURRENT, Pause { explicit: true, ..full(0.1, 300.0) }, None),
            (CONCURRENT, Pause { before: roomy, ..full(0.1, 50.0) }, None),
        ] {
            assert_eq!(
                Stage::new(traits).repeat(3, 60.0, pause.clone()).severity("collector_behind"),
                expected,
                "{pause:?}"
            );
        }
    }

    #[test]
    fn an_earlier_start_of_marking_is_never_a_later_one() {
        let knobs = &[(Knob::MarkingStart, "-XX:Start={}")];
        let traits = Traits { marking_start_percent: Some(45), knobs, ..CONCURRENT };
        for (live, set, expected) in [
            (200.0, None, Some("`-XX:Start=35`")),
            (500.0, None, None),
            (500.0, Some("80"), Some("`-XX:Start=65` (it is 80 now)")),
            (200.0, Some("30"), None),
        ] {
            let mut stage = Stage::new(traits).with_limit(1000.0);
            let setting = set.map(|value| Setting { name: "Start", value: value.into() });
            stage.event(Event::Settings(setting.into_iter().collect()));
            stage.play(60.0, [full(0.1, live)]);
            let advice = &stage.finding("collector_behind").unwrap().advice;
            let suggested = advice.split_once("earlier, such as ");
            assert_eq!(suggested.map(|(_, flag)| flag.trim_end_matches('.')), expected, "{advice}");
        }
    }

    #[test]
    fn the_advice_stays_the_same_when_the_program_runs_out_and_lets_go_of_its_data() {
        let mut stage = Stage::new(CONCURRENT).with_limit(1000.0);
        let advice = |stage: &Stage| stage.finding("collector_behind").unwrap().advice.clone();
        let alive = advice(stage.repeat(5, 2.0, full(0.1, 990.0)));
        assert!(alive.contains("Most of the heap is live") && alive.contains("2048"), "{alive}");
        assert_eq!(advice(stage.play(2.0, [full(0.01, 5.0)]).wait(5.0)), alive);
    }

    fn promoting(old_used: f64) -> Pause {
        let after = Sizes { old_used: mib(old_used), old_max: mib(1000.0), ..Sizes::default() };
        Pause { after, promoted: Promoted::Bytes(10 << 20), ..young(0.01) }
    }

    #[test]
    fn free_bytes_are_no_headroom_for_a_collector_that_failed_to_use_them() {
        let mut stage = Stage::new(CONCURRENT);
        stage.repeat(20, 1.0, promoting(915.0));
        assert_eq!(stage.model.promotion_headroom_ratio(stage.now).map(f64::round), Some(9.0));
        for _ in 0..3 {
            stage
                .event(Event::Incident { kind: Incident::EvacuationFailure, duration: None })
                .play(1.0, [promoting(915.0)]);
        }
        assert_eq!(stage.model.promotion_headroom_ratio(stage.now), Some(0.0));
        assert_eq!(stage.held(), [("collector_behind", Warning)]);
    }

    #[test]
    fn a_nearly_full_old_generation_is_a_risk_only_where_full_collections_are_not_routine() {
        assert_eq!(
            Stage::new(CONCURRENT).repeat(20, 1.0, promoting(992.0)).held(),
            [("promotion_at_risk", Warning)]
        );
        assert_eq!(Stage::new(COMPACTING).repeat(20, 1.0, promoting(992.0)).raised, []);
    }
}
