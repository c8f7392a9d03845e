//! Ways in which a runtime wastes its processors or its memory, and that do no harm beyond that.

use std::time::Duration;

use super::Severity::Info;
use super::advice::{period, such_as};
use super::{Evidence, Finding, Rule, Topic};
use crate::event::Knob;
use crate::policy::Occasion;
use crate::units::{bytes, seconds};

/// A log's CPU times come in steps of 10 ms, whose rounding evens out over this many seconds.
const TOTAL_SECONDS_MIN: f64 = 2.0;
/// Shorter pauses are mostly starting and stopping the workers.
const MEAN_PAUSE_SECONDS_MIN: f64 = 0.02;
const WORKERS_MIN: u32 = 4;
/// The pauses' CPU time divided by their length. Below this range, the host is to blame.
const NO_GAIN: std::ops::Range<f64> = 0.5..1.2;
/// Pointers of 32 bits reach the first of these sizes. A heap with wider ones needs about half as
/// much again to hold the same objects.
const JUST_TOO_LARGE: std::ops::Range<u64> = 32 << 30..48 << 30;

pub static SYSTEM_TIME: Rule = Rule {
    name: "system_time",
    topic: Topic::Pause,
    holds_when: "In the last 10 minutes, pauses spent more CPU time in the kernel than in the \
        collector, and 2 s or more. It is info.",
    runbook: "The kernel is finding pages for the heap. Look for swapping, and for transparent \
        huge pages with `defrag` set to `always`. Touching the heap at start-up moves \
        that work out of the pauses.",
    lingers: Duration::from_secs(120),
    judge: judge_system,
    lacks: |_| None,
};

pub static IDLE_WORKERS: Rule = Rule {
    name: "idle_workers",
    topic: Topic::Pause,
    holds_when: "With 4 or more workers, the pauses of the last 10 minutes used about as much CPU \
        time as one worker would have. The rule needs pauses that average 20 ms and add up to \
        2 s. The finding is info.",
    runbook: "Either the workers have only one processor between them, or the heap holds one \
        long linked structure that a single worker must follow.",
    lingers: Duration::from_secs(120),
    judge: judge_workers,
    lacks: |_| None,
};

pub static WIDE_POINTERS: Rule = Rule {
    name: "wide_pointers",
    topic: Topic::Headroom,
    holds_when: "The heap's maximum is from 32 to 48 GiB, in a collector that compresses its \
        pointers below 32 GiB. It is info.",
    runbook: "Such a heap holds fewer objects than one of 31 GiB. Go down to that, or up to 48 \
        GiB or more.",
    lingers: Duration::from_secs(0),
    judge: judge_pointers,
    lacks: |_| None,
};

fn judge_system(evidence: &Evidence) -> Option<Finding> {
    let lately = &evidence.lately;
    let system = Some(lately[Occasion::SystemTime].seconds())
        .filter(|&system| system >= TOTAL_SECONDS_MIN)?;
    let user = lately[Occasion::UserTime].seconds();
    let severity = evidence.grade(system / user, &[(Info, 1.0)])?;
    let text = format!(
        "In {}, pauses spent {} in the kernel and {} in the collector.",
        period(lately.span),
        seconds(system),
        seconds(user)
    );
    Some(
        Finding::new(severity, text, SYSTEM_TIME.runbook)
            .with("system_seconds", system)
            .with("user_seconds", user),
    )
}

fn judge_workers(evidence: &Evidence) -> Option<Finding> {
    let lately = &evidence.lately;
    let workers =
        evidence.model.tuning.parallel_threads.filter(|&workers| workers >= WORKERS_MIN)?;
    let real = lately[Occasion::RealTime];
    let gain = (lately[Occasion::UserTime].seconds() + lately[Occasion::SystemTime].seconds())
        / real.seconds();
    let is_timed =
        real.seconds() >= TOTAL_SECONDS_MIN.max(MEAN_PAUSE_SECONDS_MIN * f64::from(real.count));
    // Some collectors do these on one thread by design.
    let is_young = lately[Occasion::YoungPause].seconds() >= 0.9 * lately.pauses().seconds();
    (is_timed && is_young && NO_GAIN.contains(&gain)).then(|| {
        let text = format!(
            "Its {workers} workers together kept {gain:.1} processors busy in its pauses, so they \
             gain nothing over one."
        );
        let advice = format!(
            "If it may use only one or two processors, use as many workers{}. Otherwise look for a \
             long linked list.",
            such_as(evidence.suggest(Knob::PauseThreads, 2))
        );
        Finding::new(Info, text, advice)
            .with("workers", f64::from(workers))
            .with("parallelism", gain)
    })
}

fn judge_pointers(evidence: &Evidence) -> Option<Finding> {
    let max = evidence.model.heap.sizes.heap_max.filter(|max| JUST_TOO_LARGE.contains(max))? as f64;
    let smaller = evidence.spell(Knob::CompressedHeap)?;
    let text = format!("A heap of {} is just too large for compressed pointers.", bytes(max));
    Some(
        Finding::new(Info, text, format!("{smaller} holds more objects in less memory."))
            .with("heap_max_bytes", max),
    )
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::diagnose::stage::{CONCURRENT, Stage, timed, young};
    use crate::event::{Event, Tuning};

    #[test]
    fn cpu_times_are_judged_in_total() {
        for (user, system, expected) in
            [(0.35, 0.01, None), (0.1, 0.0, Some("idle_workers")), (0.15, 0.2, Some("system_time"))]
        {
            let mut stage = Stage::new(CONCURRENT);
            stage.event(Event::Tuning(Tuning { parallel_threads: Some(4), ..Tuning::default() }));
            stage.repeat(40, 10.0, timed(user, system, young(0.1)));
            assert_eq!(stage.raised, Vec::from_iter(expected.map(|rule| (rule, Info))));
        }
    }

    #[test]
    fn only_a_heap_just_past_32_gib_is_too_wide() {
        for (gib, expected) in [(31.0, None), (32.0, Some(Info)), (64.0, None)] {
            assert_eq!(
                Stage::new(CONCURRENT).with_limit(gib * 1024.0).wait(1.0).severity("wide_pointers"),
                expected
            );
        }
    }
}
