use super::*;
use crate::event::Basis::{self, Period, RunningTotal};
use crate::event::RememberedSet;

fn cards(basis: Basis, count: u64) -> Event {
    Event::RememberedSet(RememberedSet {
        basis,
        concurrent_cards: Some(count),
        ..Default::default()
    })
}

#[test]
fn either_basis_becomes_a_counter_that_never_steps_back() {
    for (readings, expected) in [
        ([(Period, 10), (Period, 0), (Period, 5)], 15.0),
        ([(RunningTotal, 10), (RunningTotal, 10), (RunningTotal, 15)], 15.0),
        ([(RunningTotal, 10), (RunningTotal, 2), (RunningTotal, 5)], 13.0),
        // A JVM that reports periods repeats them all in one total as it exits.
        ([(Period, 10), (Period, 5), (RunningTotal, 15)], 15.0),
    ] {
        let model = after(readings.map(|(basis, count)| cards(basis, count)));
        assert_eq!(model.remembered_set.concurrent_cards.get(), Some(expected), "{readings:?}");
        assert_eq!(model.remembered_set.coarsenings.get(), None);
    }
}

#[test]
fn a_running_total_in_the_backlog_is_the_baseline() {
    let mut model = new_model();
    model.warm(&cards(RunningTotal, 1000));
    record(&mut model, [cards(RunningTotal, 1007)]);
    assert_eq!(model.remembered_set.concurrent_cards.get(), Some(7.0));
}

#[test]
fn the_mutators_share_is_weighted_by_work_and_ignores_idle_periods() {
    let model = after([(1, 0), (0, 0), (9, 90)].map(|(mutator, refinement)| {
        Event::RememberedSet(RememberedSet {
            mutator_buffers: Some(mutator),
            refinement_buffers: Some(refinement),
            ..RememberedSet::default()
        })
    }));
    assert_is(model.remembered_set.mutator_share(), 0.1);
}
