//! Native code holds objects in place, and the collector has to work round it.

use std::time::Duration;

use super::Severity::{Info, Warning};
use super::advice::period;
use super::{Evidence, Finding, Rule, Topic};
use crate::policy::Occasion;
use crate::units::{count, percent};

const PAUSES_MIN: u32 = 3;
const LOCKED_SHARE_MIN: f64 = 0.2;
const ADVICE: &str = "More heap will not help. Find the native code that holds arrays, as compression and \
    cryptography libraries do, and give it direct buffers or smaller pieces.";

pub static PINNED_REGIONS: Rule = Rule {
    name: "pinned_regions",
    topic: Topic::Pause,
    holds_when: "In 3 or more pauses of the last 10 minutes, regions could not be evacuated \
        because native code held objects in them. It is info, or a warning if the \
        collector also ran out of room.",
    runbook: "The heap is not short of room, so a larger one does not help. Pinned young \
        regions become old ones, which brings marking forward. Give the native code \
        direct buffers, or smaller pieces to work on.",
    lingers: Duration::from_secs(120),
    judge,
    lacks: |_| None,
};

pub static GC_LOCKER: Rule = Rule {
    name: "gc_locker",
    topic: Topic::Pause,
    holds_when: "A fifth of the pauses in the last 10 minutes, and at least 3, had to wait for \
        native code to let go of the heap. It is info.",
    runbook: "Threads that allocate stall during that wait, and no pause time shows it. Give \
        the native code direct buffers, or move to G1 on JDK 22 or later, which does not \
        wait.",
    lingers: Duration::from_secs(120),
    judge: judge_locker,
    lacks: |_| None,
};

fn judge(evidence: &Evidence) -> Option<Finding> {
    let lately = &evidence.lately;
    let pinned = Some(lately[Occasion::Pinned].count).filter(|&pauses| pauses >= PAUSES_MIN)?;
    let severity = if lately[Occasion::Fallback].count > 0 { Warning } else { Info };
    let text = format!(
        "In {} within {}, regions could not be evacuated because native code had pinned objects in \
         them.",
        count(pinned.into(), "pause"),
        period(lately.span)
    );
    Some(Finding::new(severity, text, ADVICE).with("pauses", f64::from(pinned)))
}

fn judge_locker(evidence: &Evidence) -> Option<Finding> {
    let lately = &evidence.lately;
    let locked = Some(lately[Occasion::GcLocker].count).filter(|&pauses| pauses >= PAUSES_MIN)?;
    let share = (f64::from(locked) / f64::from(lately.pauses().count)).min(1.0);
    let severity = evidence.grade(share, &[(Info, LOCKED_SHARE_MIN)])?;
    let text = format!(
        "{} in {}, or {} of all, had to wait for native code to let go of the heap.",
        count(locked.into(), "collection"),
        period(lately.span),
        percent(share)
    );
    Some(
        Finding::new(severity, text, ADVICE)
            .with("pauses", f64::from(locked))
            .with("pause_ratio", share),
    )
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::diagnose::stage::{CONCURRENT, Stage, because, young};
    use crate::event::{Event, Incident};

    #[test]
    fn pinned_regions_are_no_want_of_room() {
        let mut stage = Stage::new(CONCURRENT);
        for _ in 0..5 {
            stage
                .event(Event::Incident { kind: Incident::PinnedRegions, duration: None })
                .play(1.0, [young(0.002)]);
        }
        assert_eq!(stage.raised, [("pinned_regions", Info)]);
    }

    #[test]
    fn the_locker_is_told_when_it_holds_up_many_collections() {
        let (mut stage, locked) = (Stage::new(CONCURRENT), because("gc_locker", young(0.002)));
        assert_eq!(stage.repeat(100, 1.0, young(0.002)).repeat(5, 1.0, locked.clone()).raised, []);
        assert_eq!(stage.repeat(30, 1.0, locked).held(), [("gc_locker", Info)]);
    }
}
