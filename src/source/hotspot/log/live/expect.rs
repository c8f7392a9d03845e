//! What a JVM's logs can be relied on to report.

use crate::event::Kind::{self, Cycle, Full, Young};
use crate::event::step::{self, concurrent};
use crate::event::{Expectation, Incident, Name};
use crate::source::hotspot::log::parse::{self, Facts, Format, Gc};

/// `counts` tells the kinds of pause that the log has to count.
pub fn expectations(collector: Gc, log: &Facts, counts: impl Fn(Kind) -> bool) -> Vec<Expectation> {
    let is_unified = log.format == Some(Format::Unified);
    let mut all = Vec::new();
    for (kind, name) in parse::usual_steps(collector)
        .filter(|&(_, usual)| is_unified || usual != step::PREPARE_MIXED)
    {
        all.extend(counts(kind).then_some(Expectation::Pauses(kind)));
        all.push(Expectation::Step(kind, Name::new_static(name)));
    }
    let has_young = !matches!(collector, Gc::Z | Gc::Shenandoah | Gc::Epsilon);
    let (is_g1, is_cms) = (collector == Gc::G1, collector == Gc::Cms);
    let has_phases = log.most_phases > 0;
    let cycle = if is_cms { concurrent::SWEEP } else { concurrent::CYCLE };
    let conditional = [
        (
            has_young && log.has_details && counts(Young),
            Expectation::Promotion { estimated: is_g1 },
        ),
        (is_g1 && has_phases, Expectation::Phases(Young)),
        (is_g1 && log.has_workers, Expectation::Phases(Cycle)),
        (
            is_unified && has_young && (has_phases || log.has_details && !is_g1),
            Expectation::Phases(Full),
        ),
        (is_g1 || is_cms || !has_young, Expectation::Concurrent(Name::new_static(cycle))),
        (is_g1, Expectation::Incident(Incident::EvacuationFailure)),
        (is_g1, Expectation::Incident(Incident::HumongousAllocation)),
        (has_young && !is_g1 && log.has_details, Expectation::Incident(Incident::PromotionFailure)),
        (is_cms && log.tells_mode_failures, Expectation::Incident(Incident::ConcurrentModeFailure)),
        (
            is_cms && log.tells_mode_failures,
            Expectation::Incident(Incident::ConcurrentModeInterrupted),
        ),
        (collector == Gc::Z, Expectation::Incident(Incident::AllocationStall)),
    ];
    all.extend(
        conditional.into_iter().filter_map(|(applies, expected)| applies.then_some(expected)),
    );
    all
}
