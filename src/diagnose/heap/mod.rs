//! Live data keeps rising, or has filled the heap.

#[cfg(test)]
mod tests;

use std::time::Duration;

use super::Severity::{Critical, Info, Warning};
use super::advice::{moment, period, sentences, with};
use super::{Evidence, Finding, Held, Rule, Topic};
use crate::event::Knob;
use crate::policy::{FullHeap, Growth, Leftover, Model};
use crate::units::{bytes, count, percent};

const HOUR: f64 = 3600.0;
const DAY: f64 = 24.0 * HOUR;
/// A cache that is being loaded looks like a leak until it stops. So once a rise is found, it must
/// go on for the first share of its length to be reported, and for the second to be critical.
const TOLD_AFTER: f64 = 0.1;
const URGENT_AFTER: f64 = 0.25;
/// However slow the rise, neither wait is longer than this many seconds.
const PROVED_AFTER: f64 = 300.0;
/// A climb that is far from the limit is a warning only after this long, so that a daily swing is not.
const LASTING_CLIMB: f64 = 12.0 * HOUR;
/// A full heap is an emergency from this share of its limit, or of the time spent stopped.
const PACKED: f64 = 0.97;
const THRASHING: f64 = 0.10;
/// A rise was no leak if live data then fell by `UNDONE` of the rise. Nor was it if live data added
/// less than `ADDED_MIN` of the rise, in `LEVEL_FOR` of the time that the rise took.
const UNDONE: f64 = 0.5;
const ADDED_MIN: f64 = 0.2;
const LEVEL_FOR: f64 = 0.5;

pub static HEAP_GROWING: Rule = Rule {
    name: "heap_growing",
    topic: Topic::Forecast,
    holds_when: "Live data, which is what old collections leave, has kept rising. It is critical \
        if that has filled the heap or will within an hour, and a warning if within a \
        day or after 12 hours of rising. Otherwise it is info. [Forecasts](forecasts.md) \
        says what counts as a rise.",
    runbook: "Take two class histograms or heap dumps some time apart, and see what grew. A \
        larger heap or a restart only buys time. If the program is loading a cache, \
        check that the cache will fit.",
    lingers: Duration::from_secs(120),
    judge: judge_growing,
    lacks,
};

pub static HEAP_FULL: Rule = Rule {
    name: "heap_full",
    topic: Topic::Headroom,
    holds_when: "Three old collections in a row left 90% of the heap or of its old generation in \
        use, or one full collection left 95%. If the heap's limit is not known, the heap counts \
        as full when it no longer grows. The finding is critical if any one of these holds: 97% is \
        in use, pauses take a tenth of the time, a rise of live data has filled the heap, or the \
        heap ran out in the last 10 minutes.",
    runbook: "If `heap_growing` holds too, it is a leak. Otherwise the heap is too small for \
        this program, and needs two to three times its live data.",
    lingers: Duration::from_secs(60),
    judge: judge_full,
    lacks,
};

fn judge_growing(evidence: &Evidence) -> Option<Finding> {
    let Evidence { model, now, .. } = *evidence;
    let growth = model.growth(now)?;
    let ascent = growth.ascent;
    let (severity, outcome, left) = match model.full_heap(now) {
        Some(full) => {
            (Critical, format!("That filled the heap at {}.", moment(full.first.at)), None)
        }
        None => {
            let left = time_left(model, &growth, now);
            let outcome = match left {
                Some(left) => format!("At that rate it fills the heap in {}.", period(left)),
                None => "The heap's limit is not known.".to_owned(),
            };
            (urgency(evidence, &growth, left)?, outcome, left)
        }
    };
    let (unit, unit_seconds) = match ascent.span() {
        ..HOUR => ("a minute", 60.0),
        ..DAY => ("an hour", HOUR),
        _ => ("a day", DAY),
    };
    let text = format!(
        "Live data grew from {} to {} in {}, by {} {unit}. {outcome}",
        bytes(ascent.from.1),
        bytes(ascent.to.1),
        period(ascent.span()),
        bytes(ascent.slope() * unit_seconds),
    );
    let advice = format!(
        "Find what grows: compare what the heap holds at two times{}. A larger heap only delays \
         the end.",
        with(evidence.spell(Knob::HeapCensus))
    );
    Some(
        Finding::new(severity, text, advice)
            .with("live_bytes", ascent.to.1)
            .with("from_bytes", ascent.from.1)
            .with("window_seconds", ascent.span())
            .with("growth_bytes_per_second", ascent.slope())
            .with("exhaustion_seconds", left),
    )
}

fn time_left(model: &Model, growth: &Growth, now: Duration) -> Option<f64> {
    let forecast = growth.nears_limit.then(|| model.heap_exhaustion(now)).flatten();
    let by_line =
        || Some(((model.live_limit()? - growth.ascent.to.1) / growth.ascent.slope()).max(0.0));
    forecast.map(|forecast| forecast.expected).or_else(by_line)
}

fn urgency(evidence: &Evidence, growth: &Growth, left: Option<f64>) -> Option<super::Severity> {
    let (span, stood) =
        (growth.ascent.span(), growth.confirmed_at.abs_diff(growth.found_at).as_secs_f64());
    let has_stood = |share: f64| stood >= PROVED_AFTER.min(share * span);
    // A climb that is far from the limit is not extended that far.
    let nearness = left.filter(|_| growth.nears_limit).map_or(0.0, f64::recip);
    Some(match evidence.grade(nearness, &[(Critical, HOUR.recip()), (Warning, DAY.recip())]) {
        _ if !has_stood(TOLD_AFTER) => return None,
        Some(Critical) if has_stood(URGENT_AFTER) => Critical,
        Some(_) => Warning,
        None if span >= LASTING_CLIMB && stood >= TOLD_AFTER * LASTING_CLIMB => Warning,
        None => Info,
    })
}

/// Whether the rest of a run has shown one of its findings to be mistaken: live data that grew,
/// and then levelled off or fell without ever filling the heap, was no leak.
pub fn was_mistaken(held: &Held, rules_held: &[&Rule], in_the_end: &Evidence) -> bool {
    let number = |name| {
        held.finding.evidence.iter().find(|(known, _)| *known == name).map(|&(_, value)| value)
    };
    let has_stopped = || {
        let (from, to) = (number("from_bytes")?, number("live_bytes")?);
        let added = (in_the_end.model.live_data()?.bytes as f64 - to) / (to - from);
        let since = in_the_end.now.abs_diff(held.confirmed).as_secs_f64();
        Some(added < -UNDONE || added < ADDED_MIN && since > LEVEL_FOR * number("window_seconds")?)
    };
    let has_filled = rules_held.iter().any(|rule| std::ptr::eq(*rule, &HEAP_FULL));
    std::ptr::eq(held.rule, &HEAP_GROWING) && !has_filled && has_stopped() == Some(true)
}

fn judge_full(evidence: &Evidence) -> Option<Finding> {
    let Evidence { model, now, lately, .. } = *evidence;
    let &FullHeap { first, latest, collections, collapse, .. } = model.full_heap(now)?;
    let Leftover { used, limit, .. } = latest;
    let is_leak = model.growth(now).is_some();
    let is_packed = !latest.is_old_only && latest.share() >= PACKED;
    let is_thrashing = evidence
        .grade(lately.stopped_share(None).unwrap_or(0.0), &[(Critical, THRASHING)])
        .is_some();
    let severity =
        if is_packed || is_thrashing || is_leak || collapse.is_some() { Critical } else { Warning };
    let text = sentences([
        Some(format!(
            "The heap has been full since {}: {} freed almost nothing. The latest left {} in {} of \
             {}, which is {}.",
            moment(first.at),
            count(collections, "old collection"),
            bytes(used as f64),
            if latest.is_old_only { "an old generation" } else { "a heap" },
            bytes(limit as f64),
            percent(latest.share().min(1.0)),
        )),
        collapse.map(|left| {
            format!(
                "It ran out at {}: only {} was still in use after that, as when an out-of-memory \
                 error has ended the work.",
                moment(latest.at),
                bytes(left.bytes as f64)
            )
        }),
    ]);
    let advice = match is_leak {
        true => format!(
            "Fix the leak: see `heap_growing`. To buy time, restart it and {}.",
            evidence.more_heap()
        ),
        false => format!("Keep less data, or {}.", evidence.more_heap()),
    };
    Some(
        Finding::new(severity, text, advice)
            .with("collections", collections as f64)
            .with("live_bytes", used as f64)
            .with("limit_bytes", limit as f64)
            .with("full_at_seconds", first.at.as_secs_f64())
            .with("ran_out_at_seconds", collapse.map(|_| latest.at.as_secs_f64())),
    )
}

fn lacks(evidence: &Evidence) -> Option<&'static str> {
    let reason = "No old collection has shown how much data is live. Some collectors show it only \
        in a GC log.";
    let has_sizes = evidence.model.heap.sizes.heap_used.is_some();
    evidence.model.live_data().is_none().then_some(if has_sizes {
        reason
    } else {
        "The size of its heap is not known."
    })
}
