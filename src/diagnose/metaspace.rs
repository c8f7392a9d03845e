//! Class metadata sets off collections, or nears its limit.

use std::time::Duration;

use super::Severity::{Critical, Info, Warning};
use super::advice::{period, sentences, such_as, with};
use super::{Evidence, Finding, Rule, Topic};
use crate::event::Knob;
use crate::policy::Occasion;
use crate::units::{bytes, count, percent, seconds};

/// The committed size as a share of the limit. The used size would mislead: class loaders waste much
/// of what they are given, so a JVM can run out with a fifth of its metaspace in use.
const LEVELS: [(super::Severity, f64); 2] = [(Critical, 0.97), (Warning, 0.85)];
/// A large program passes its threshold up to this many times as it starts, since it rises each time.
const WHILE_STARTING: u32 = 6;
const LONG_SECONDS: f64 = 1.0;

pub static METASPACE: Rule = Rule {
    name: "metaspace",
    topic: Topic::Headroom,
    holds_when: "Class metadata has committed 85% of its limit (warning) or 97% (critical), or \
        has run out (critical). Or it set off full collections in the last 10 minutes: \
        that is info while they are few and short, as at start-up, and otherwise a \
        warning. The permanent generation of JDK 7 counts too.",
    runbook: "Metadata that keeps growing is a leak of class loaders, as from redeploying or \
        from generated classes. If it has levelled off, raise its limit, and raise the \
        threshold of its first collection to that level.",
    lingers: Duration::from_secs(120),
    judge,
    lacks: |_| None,
};

fn judge(evidence: &Evidence) -> Option<Finding> {
    let Evidence { model, lately, .. } = evidence;
    let (committed, max) = (
        model.metaspace_committed.map(|size| size as f64),
        model.tuning.metaspace_max.filter(|&max| max > 0).map(|max| max as f64),
    );
    let share = committed.zip(max).map(|(committed, max)| committed / max);
    let (full, last_resorts) =
        (lately[Occasion::MetadataFull], lately[Occasion::MetadataLastResort].count);
    let pauses = lately[Occasion::Metadata].count.max(full.count);

    let has_run_out = last_resorts > 0;
    let by_size = share
        .and_then(|share| evidence.grade(share, &LEVELS))
        .into_iter()
        .chain(has_run_out.then_some(Critical))
        .min();
    let is_costly = full.count > WHILE_STARTING || full.longest() >= LONG_SECONDS;
    let by_pauses = (full.count > 0 || pauses > WHILE_STARTING).then_some(if is_costly {
        Warning
    } else {
        Info
    });
    let severity = by_size.into_iter().chain(by_pauses).min()?;

    let text = sentences([
        by_pauses.map(|_| match full.count {
            0 => format!(
                "Class metadata set off {} in {}.",
                count(pauses.into(), "collection"),
                period(lately.span)
            ),
            _ => format!(
                "Class metadata set off {} in {}, which took {}.",
                count(full.count.into(), "full collection"),
                period(lately.span),
                seconds(full.seconds())
            ),
        }),
        committed.map(|committed| match max {
            Some(max) => format!(
                "Metaspace has committed {} of its limit of {}, which is {}.",
                bytes(committed),
                bytes(max),
                percent(committed / max)
            ),
            None => format!("Metaspace has committed {}.", bytes(committed)),
        }),
        has_run_out.then(|| "It has run out of room, or all but.".to_owned()),
    ]);
    let twice = |knob, size: Option<f64>| {
        such_as(size.and_then(|size| evidence.suggest_size(knob, 2.0 * size)))
    };
    let advice = match by_size {
        Some(_) => format!(
            "Look for class loaders that are never released{}. If there are none, raise the \
             limit{}.",
            with(evidence.spell(Knob::ClassCensus)),
            twice(Knob::MetaspaceMax, max.or(committed))
        ),
        None => format!(
            "More heap will not help. Start it with room for its classes{}.",
            twice(Knob::MetaspaceThreshold, committed.or(Some(64e6)))
        ),
    };
    Some(
        Finding::new(severity, text, advice)
            .with("full_collections", f64::from(full.count))
            .with("pause_seconds", full.seconds())
            .with("committed_bytes", committed)
            .with("limit_bytes", max),
    )
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::diagnose::stage::{CONCURRENT, Stage, because, full, mib};
    use crate::event::{Event, Tuning};

    #[test]
    fn its_collections_are_info_at_start_up_and_never_a_fallback() {
        let mut stage = Stage::new(CONCURRENT);
        let pause = because("metadata_threshold", full(0.05, 20.0));
        assert_eq!(stage.repeat(4, 3.0, pause.clone()).held(), [("metaspace", Info)]);
        assert_eq!(stage.repeat(4, 30.0, pause).held(), [("metaspace", Warning)]);
    }

    #[test]
    fn its_limit_is_judged_by_what_is_committed() {
        let mut stage = Stage::new(CONCURRENT);
        stage.event(Event::Tuning(Tuning { metaspace_max: mib(32.0), ..Tuning::default() }));
        for (committed, expected) in [(20.0, None), (28.0, Some(Warning)), (32.0, Some(Critical))] {
            stage.event(Event::Metaspace { committed: mib(committed).unwrap() });
            assert_eq!(stage.wait(1.0).severity("metaspace"), expected);
        }
    }
}
