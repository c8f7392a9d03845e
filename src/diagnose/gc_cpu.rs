//! A concurrent collector that takes too much of the processors, though its pauses stay short.

use std::time::Duration;

use super::Severity::{Critical, Warning};
use super::advice::{period, sentences, such_as, with};
use super::{Evidence, Finding, Rule, Topic};
use crate::event::Knob;
use crate::units::{bytes, percent};

/// Go and G1 both give marking a quarter of the processors, so this share means that it never stops.
const ALWAYS_MARKING: f64 = 0.25;
/// Against a soft limit the cost rises without bound as live data grows, so it is told earlier.
const SQUEEZED: f64 = 0.15;
/// The share of the heap's goal that live data takes when a soft limit has left it little room.
const CROWDED: f64 = 2.0 / 3.0;
/// Programs collect without a break while they load their data.
const BEYOND_START_UP: Duration = Duration::from_secs(45);
/// The cost falls in step with the room that the heap has to grow. Advice aims for this share.
const COMFORTABLE: f64 = 0.10;

pub static GC_CPU_HIGH: Rule = Rule {
    name: "gc_cpu_high",
    topic: Topic::Cost,
    holds_when: "Concurrent collection and assists took a quarter of the runtime's processors over \
        the last minute, which is a warning. When live data takes two thirds of the heap that a \
        soft limit such as GOMEMLIMIT allows, the finding is a warning from 15% and critical from \
        25%. Only Go, and G1 from JDK 25, report this CPU time.",
    runbook: "Cycles come less often when the heap has more room between them, so raise GOGC, \
        the soft limit or the heap's size, or allocate less. At a soft limit the program does not \
        fail: it only gets slower. If `heap_growing` holds too, a higher limit only buys time.",
    lingers: Duration::from_secs(60),
    judge,
    lacks: |_| None,
};

fn judge(evidence: &Evidence) -> Option<Finding> {
    let model = evidence.model;
    let (effort, share) = (model.exertion.latest?, model.cpu_share(evidence.now)?);
    let live = model.live_data().map(|live| live.bytes as f64);
    let limit = model.heap.sizes.heap_max.map(|limit| limit as f64);
    let goal = effort.goal_under_limit.map(|goal| goal as f64);
    let squeeze = live.zip(limit).zip(goal).filter(|&((live, _), goal)| live >= CROWDED * goal);
    let severity = match squeeze {
        Some(_) => {
            evidence.grade(share.collector, &[(Critical, ALWAYS_MARKING), (Warning, SQUEEZED)])?
        }
        None if share.span < BEYOND_START_UP => return None,
        None => evidence.grade(share.collector, &[(Warning, ALWAYS_MARKING)])?,
    };

    let text = sentences([
        Some(format!(
            "Collection took {} of the program's processors in the last {}.",
            percent(share.collector),
            period(share.span.as_secs_f64()),
        )),
        share.assists.filter(|&assists| assists >= 0.01).map(|assists| {
            format!("Assists, which hold up whatever allocates, took {}.", percent(assists))
        }),
        squeeze.map(|((live, limit), goal)| {
            format!(
                "With {} live, its soft limit of {} leaves only {} to allocate between cycles.",
                bytes(live),
                bytes(limit),
                bytes((goal - live).max(0.0)),
            )
        }),
    ]);
    let remedy = match effort.growth_percent.filter(|_| goal.is_none()) {
        Some(growth) => {
            let times = (share.collector / COMFORTABLE).ceil() as u64;
            let larger = evidence.suggest(Knob::HeapGrowth, u64::from(growth).max(50) * times);
            format!("let the heap grow further between cycles{}", such_as(larger))
        }
        None => evidence.more_heap(),
    };
    let advice = match squeeze {
        Some(_) if evidence.memory_limit().is_some() => format!("Keep less data, or {remedy}."),
        Some(_) => format!("Keep less data, or {remedy}, if its memory limit has room for that."),
        None => format!(
            "If there is memory to spare, {remedy}. Otherwise find what allocates most{}.",
            with(evidence.spell(Knob::AllocationCensus)),
        ),
    };
    Some(
        Finding::new(severity, text, advice)
            .with("cpu_ratio", share.collector)
            .with("assist_ratio", share.assists)
            .with("window_seconds", share.span.as_secs_f64())
            .with("live_bytes", squeeze.and(live))
            .with("limit_bytes", squeeze.and(limit)),
    )
}

#[cfg(test)]
mod tests {
    use super::super::Severity;
    use super::*;
    use crate::event::{Effort, Event, Kind, LiveDataFrom, Pause, Sizes, Traits, Tuning};
    use crate::policy::Model;

    const MIB: u64 = 1 << 20;

    /// After `seconds` at this share of four processors, with 90 MiB live under a soft limit.
    fn after(seconds: u64, share: f64, limit_mib: Option<u64>) -> Option<Finding> {
        let mut model = Model::new(Default::default());
        let knobs = &[(Knob::HeapGrowth, "growth={}"), (Knob::HeapMax, "limit={}")];
        let traits = Traits { live_data: LiveDataFrom::CyclePauses, knobs, ..Traits::PLAIN };
        model.record(&Event::Traits(traits), Duration::ZERO);
        let tuning = Tuning { processors: Some(4), ..Tuning::default() };
        model.record(&Event::Tuning(tuning), Duration::ZERO);
        let limit = limit_mib.map(|mib| mib * MIB);
        for at in (0..=seconds).map(Duration::from_secs) {
            let after = Sizes { heap_used: Some(90 * MIB), heap_max: limit, ..Sizes::default() };
            let pause = Pause { kind: Kind::Cycle, start: Some(at), after, ..Pause::default() };
            let (cpu, growth_percent) = (at.mul_f64(4.0 * share), Some(100));
            let effort = Effort { at, cpu, assists: None, growth_percent, goal_under_limit: limit };
            model.record(&Event::Pause(pause), at);
            model.record(&Event::Effort(effort), at);
        }
        judge(&Evidence::new(&model, Duration::from_secs(seconds)))
    }

    fn severity(finding: Option<Finding>) -> Option<Severity> {
        finding.map(|finding| finding.severity)
    }

    #[test]
    fn a_collector_that_never_rests_is_given_more_room() {
        let Finding { severity, text, advice, .. } = after(120, 0.32, None).unwrap();
        assert_eq!(severity, Warning);
        assert_eq!(text, "Collection took 32.0% of the program's processors in the last 60 s.");
        assert!(advice.contains("`growth=400`"), "{advice}");
    }

    #[test]
    fn the_spiral_at_a_soft_limit_is_told_early_and_is_critical() {
        assert_eq!(severity(after(15, 0.18, Some(100))), Some(Warning));
        let Finding { severity, text, advice, .. } = after(15, 0.45, Some(100)).unwrap();
        assert_eq!(severity, Critical);
        assert!(text.contains("limit of 100 MiB leaves only 10"), "{text}");
        assert!(advice.contains("`limit=192`") && !advice.contains("growth"), "{advice}");
    }

    #[test]
    fn a_busy_start_a_modest_share_and_a_quiet_full_heap_are_left_alone() {
        assert_eq!(after(30, 0.45, None), None);
        assert_eq!(after(600, 0.18, None), None);
        assert_eq!(after(600, 0.18, Some(170)), None);
        assert_eq!(after(600, 0.02, Some(100)), None);
    }
}
