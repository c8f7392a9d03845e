use super::*;
use crate::event::Tuning;
use crate::event::step::{
    CLEANUP, COMPACTING, CONCURRENT_START, MIXED, NORMAL, PREPARE_MIXED, REMARK,
};

fn four_processors() -> Event {
    Event::Tuning(Tuning { processors: Some(4), concurrent_threads: Some(2), ..Tuning::default() })
}

/// 200 ms beside the program, and 20 ms of pauses after the concurrent start.
fn g1_cycle(at: u64) -> [Event; 5] {
    [
        Event::Pause(step(Kind::Young, CONCURRENT_START, at, 30)),
        Event::Concurrent(concurrent("mark", at + 30, 100)),
        Event::Pause(step(Kind::Cycle, REMARK, at + 130, 15)),
        Event::Pause(step(Kind::Cycle, CLEANUP, at + 200, 5)),
        Event::Concurrent(concurrent("cycle", at + 30, 220)),
    ]
}

#[test]
fn a_g1_cycle_costs_its_own_pauses_and_its_share_of_the_processors() {
    let model = after([four_processors()].into_iter().chain(g1_cycle(0)).chain(g1_cycle(1000)));
    assert_is(model.major.stopped.get(), 0.02);
    assert_is(model.major.concurrent.get(), 0.2);
    assert_is(model.major.concurrent_interval.get(), 1.0);
    assert_is(model.major.concurrent_cost.get(), 0.1);
    assert_is(model.major_cost(), 0.12);
}

#[test]
fn without_a_processor_count_concurrent_work_has_no_cost() {
    let model = after(g1_cycle(0).into_iter().chain(g1_cycle(1000)));
    assert_eq!(model.major.concurrent_cost.get(), None);
    assert_is(model.major_cost(), 0.02);
}

#[test]
fn a_cycle_that_was_joined_midway_gives_no_sample() {
    let model = after(g1_cycle(0).into_iter().skip(3));
    assert_eq!((model.major.stopped.get(), model.major.concurrent.get()), (None, None));
}

#[test]
fn a_full_collection_takes_on_the_cycle_it_cut_short_once() {
    let mut model = after([four_processors()].into_iter().chain(g1_cycle(0)));
    record(&mut model, g1_cycle(750).into_iter().take(3));
    record(
        &mut model,
        [
            Event::Pause(step(Kind::Full, COMPACTING, 950, 300)),
            Event::Concurrent(concurrent("cycle", 780, 480)),
        ],
    );
    assert_is(model.major.compacting.work.get(), 0.3 + 0.015 + 0.05);
    assert_is(model.major.compacting.interval.get(), 1.0);
    assert_is(model.major_cost(), 0.365);
    assert_eq!(model.major.concurrent.samples(), 1);
}

#[test]
fn g1_has_settled_only_after_its_mixed_pauses() {
    let mut model = after(g1_cycle(0));
    record(
        &mut model,
        [
            (PREPARE_MIXED, 60, 62),
            (MIXED, 62, 40),
            (MIXED, 40, 30),
            (NORMAL, 30, 33),
            (NORMAL, 33, 36),
        ]
        .map(|(name, before, after)| {
            Event::Pause(Pause {
                before: old(before),
                after: old(after),
                ..step(Kind::Young, name, 500, 10)
            })
        }),
    );
    assert_is(model.sizing.live.get(), (30 * MIB) as f64);
}

#[test]
fn shrinking_is_advised_only_against_a_goal() {
    let mut model = after(g1_cycle(0));
    assert_eq!(model.young_should_shrink(), None);
    for (goal, advised) in [(29, true), (31, false)] {
        record(
            &mut model,
            [Event::Tuning(Tuning { pause_goal: Some(ms(goal)), ..Tuning::default() })],
        );
        assert_eq!(model.young_should_shrink(), Some(advised));
    }
}

#[test]
fn a_young_pause_has_a_slope_once_the_young_generation_has_been_resized() {
    let young = |capacity, millis| {
        let before = Sizes { young_capacity: Some(capacity * MIB), ..Sizes::default() };
        Event::Pause(Pause { before, ..pause(Kind::Young, 0, millis) })
    };
    let mut model = after([young(10, 4), young(10, 6)]);
    assert_eq!(model.slopes.get(Kind::Young).unwrap().young(), None);
    record(&mut model, [young(20, 9)]);
    assert_is(model.slopes.get(Kind::Young).unwrap().young(), 0.0004 / MIB as f64);
}
