//! Objects too large for a region set off collections.

use std::time::Duration;

use super::Severity::{Info, Warning};
use super::advice::{period, sentences};
use super::{Evidence, Finding, Rule, Topic};
use crate::event::Knob;
use crate::policy::Occasion;
use crate::units::{bytes, count, percent};

/// Any program allocates a few, and one that is due for a collection anyway loses nothing by them.
const PAUSES_MIN: u32 = 3;
const SHARE_MIN: f64 = 0.25;
const COSTLY_SHARE: f64 = 0.02;
/// The largest region that every JDK takes, and the fewest regions that leave a collector any choice.
const REGION_MAX: u64 = 32 << 20;
const REGIONS_MIN: u64 = 16;

pub static HUMONGOUS: Rule = Rule {
    name: "humongous",
    topic: Topic::Cost,
    holds_when: "Objects of half a region or more set off a quarter of the young pauses in the \
        last 10 minutes, and at least 3, or a full collection. It is a warning if that \
        led to a failure or a full collection or took 2% of the time, and otherwise \
        info.",
    runbook: "Use regions more than twice the size of those objects, which makes them \
        ordinary. Or have the program reuse its large arrays, or split them.",
    lingers: Duration::from_secs(120),
    judge,
    lacks: |_| None,
};

fn judge(evidence: &Evidence) -> Option<Finding> {
    let Evidence { model, lately, .. } = evidence;
    let (pauses, full) = (lately[Occasion::Humongous], lately[Occasion::HumongousFull].count);
    // The count of pauses includes the full ones.
    let young = pauses.count.saturating_sub(full);
    let share = f64::from(young) / f64::from(lately[Occasion::YoungPause].count.max(young).max(1));
    if full == 0
        && (pauses.count < PAUSES_MIN || evidence.grade(share, &[(Info, SHARE_MIN)]).is_none())
    {
        return None;
    }
    let has_failed =
        full > 0 || lately[Occasion::NoRoom].count > 0 || lately[Occasion::Fallback].count > 0;
    let cost = lately.share_of(Occasion::Humongous).unwrap_or(0.0);
    let severity = if has_failed {
        Warning
    } else {
        evidence.grade(cost, &[(Warning, COSTLY_SHARE)]).unwrap_or(Info)
    };

    let region = model.tuning.region_bytes;
    let object = model.humongous.at_most(region.unwrap_or(0));
    let of_young = match young {
        0 => String::new(),
        _ => format!(", or {} of the young ones", percent(share)),
    };
    let text = sentences([
        Some(format!(
            "Humongous objects set off {} in {}{of_young}.",
            count(pauses.count.into(), "pause"),
            period(lately.span),
        )),
        (full > 0).then(|| format!("They forced {}.", count(full.into(), "full collection"))),
        region.map(|region| format!("Regions are {}.", bytes(region as f64))),
        object.map(|object| format!("The objects seem to be of {} at most.", bytes(object as f64))),
    ]);
    let largest = model
        .heap
        .sizes
        .heap_max
        .map_or(REGION_MAX, |heap| REGION_MAX.min(1 << (heap / REGIONS_MIN).max(1).ilog2()));
    let wanted = object
        .map(|object| object.saturating_mul(2).saturating_add(1))
        .or(region.map(|region| region.saturating_mul(4)));
    let wanted = wanted
        .map(|size| size.min(largest).next_power_of_two())
        .filter(|&size| Some(size) > region);
    let advice = sentences([
        wanted.and_then(|size| evidence.suggest(Knob::RegionSize, (size >> 20).max(1))).map(
            |flag| format!("Try {flag}: an object of less than half a region is an ordinary one."),
        ),
        Some("Large arrays can also be reused or split.".to_owned()),
    ]);
    Some(
        Finding::new(severity, text, advice)
            .with("pauses", f64::from(pauses.count))
            .with("pause_ratio", share)
            .with("region_bytes", region.map(|size| size as f64))
            .with("object_bytes", object.map(|size| size as f64)),
    )
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::diagnose::stage::{CONCURRENT, Stage, because, full, mib, young};
    use crate::event::{Event, Pause, Tuning};

    #[test]
    fn the_advice_is_a_region_more_than_twice_the_objects_size() {
        let mut stage = Stage::new(CONCURRENT).with_limit(4096.0);
        stage.event(Event::Tuning(Tuning { region_bytes: mib(1.0), ..Tuning::default() }));
        let holding = |held| Pause {
            humongous_bytes: mib(held),
            ..because("g1_humongous_allocation", young(0.005))
        };
        stage.play(5.0, [14.0, 42.0, 112.0, 105.0].map(holding));
        let Finding { severity, text, advice, .. } = stage.finding("humongous").unwrap();
        assert_eq!(*severity, Info);
        assert!(text.contains("Regions are 1.00 MiB") && text.contains("7.00 MiB"), "{text}");
        assert!(advice.contains("`-XX:G1HeapRegionSize=16m`"), "{advice}");
    }

    #[test]
    fn a_full_collection_is_no_share_of_the_young_pauses() {
        let mut stage = Stage::new(CONCURRENT);
        stage.play(5.0, [young(0.005), because("g1_humongous_allocation", full(0.1, 300.0))]);
        let text = &stage.finding("humongous").unwrap().text;
        assert!(text.contains("forced 1 full collection") && !text.contains('%'), "{text}");
    }

    #[test]
    fn a_few_among_many_ordinary_pauses_are_routine() {
        let mut stage = Stage::new(CONCURRENT);
        for _ in 0..10 {
            stage
                .repeat(20, 2.0, young(0.005))
                .play(2.0, [because("g1_humongous_allocation", young(0.005))]);
        }
        assert_eq!(stage.raised, []);
    }
}
