use super::*;
use crate::event::View;
use crate::event::step::{CLEANUP, CONCURRENT_START, MIXED, NORMAL, PREPARE_MIXED, REMARK};
use crate::policy::marking::threshold;

fn young(name: &str, start: u64) -> Event {
    Event::Pause(step(Kind::Young, name, start, 10))
}

fn cycle(name: &str, start: u64) -> Event {
    Event::Pause(step(Kind::Cycle, name, start, 5))
}

fn resets(model: &Model) -> Vec<(&'static str, u64)> {
    model.marking.resets().filter(|&(_, count)| count > 0).collect()
}

#[test]
fn marking_runs_to_the_first_mixed_pause_less_the_pauses_between() {
    let model = after([
        young(NORMAL, 0),
        young(CONCURRENT_START, 100),
        young(NORMAL, 200),
        cycle(REMARK, 250),
        cycle(CLEANUP, 270),
        young(PREPARE_MIXED, 300),
        young(MIXED, 400),
        young(MIXED, 500),
    ]);
    assert_is(model.marking.latest, 0.4 - 0.11 - 0.03);
    assert_is(model.marking.seconds.prediction(), 2.0 * 0.26);
    assert_eq!(resets(&model), []);
}

#[test]
fn a_reset_is_counted_and_leaves_no_result() {
    for (reason, event) in [
        ("full_collection", Event::Pause(pause(Kind::Full, 200, 50))),
        ("undone", Event::Concurrent(concurrent("undo", 110, 1))),
        ("lost_events", Event::Gap(View::Detail)),
        ("lost_events", Event::Pause(Pause { start: None, ..pause(Kind::Young, 0, 10) })),
        ("out_of_order", young(NORMAL, 50)),
        ("out_of_order", Event::Pause(pause(Kind::Young, 200, 9000))),
    ] {
        let model = after([young(CONCURRENT_START, 100), event, young(MIXED, 400)]);
        assert_eq!((model.marking.latest, resets(&model)), (None, vec![(reason, 1)]));
    }
}

#[test]
fn a_new_concurrent_start_is_timed_afresh() {
    for (reason, between, explicit) in [
        ("no_mixed", cycle(CLEANUP, 200), false),
        ("explicit", cycle(CLEANUP, 200), true),
        ("out_of_order", young(NORMAL, 200), false),
    ] {
        let again =
            Event::Pause(Pause { explicit, ..step(Kind::Young, CONCURRENT_START, 300, 10) });
        let model = after([young(CONCURRENT_START, 100), between, again, young(MIXED, 400)]);
        assert_is(model.marking.latest, 0.09);
        assert_eq!(resets(&model), [(reason, 1)]);
    }
}

#[test]
fn a_periodic_cycle_is_not_timed() {
    let periodic =
        Pause { cause: Some("periodic".into()), ..step(Kind::Young, CONCURRENT_START, 0, 10) };
    let model = after([Event::Pause(periodic), cycle(REMARK, 50), young(MIXED, 9000)]);
    assert_eq!((model.marking.latest, resets(&model)), (None, vec![]));
}

#[test]
fn the_threshold_is_the_one_that_g1_logged_for_these_predictions() {
    assert_eq!(threshold(67108864, 67108864, 0.05505 * 185028.20, 8388608), 48643741.0);
    assert_eq!(threshold(100, 1000, 10.0, 5), 80.0);
    assert_eq!(threshold(100, 100, 1e9, 5), 0.0);
}

#[test]
fn the_threshold_waits_for_three_markings_and_mixed_pauses_are_no_allocation() {
    let sizes = Sizes {
        heap_capacity: Some(100 * MIB),
        heap_max: Some(100 * MIB),
        young_capacity: Some(10 * MIB),
        ..Sizes::default()
    };
    let mut model = after([Event::Heap(sizes)]);
    for round in 0..3 {
        assert_eq!(model.marking_threshold(), None);
        // The program runs for 1 s between pauses: 1 MiB goes straight to old, and 2 are promoted.
        let pauses = [(NORMAL, 21, 23), (CONCURRENT_START, 24, 26), (MIXED, 27, 20)];
        record(
            &mut model,
            (3 * round..).zip(pauses).map(|(n, (name, before, after))| {
                Event::Pause(Pause {
                    before: old(before),
                    after: old(after),
                    ..step(Kind::Young, name, n * 1010, 10)
                })
            }),
        );
    }
    assert_is(model.marking.old_allocation_rate.average(), 3.0 * MIB as f64);
    // Three samples of 1 s predict 1.5 s. Five equal rates predict that rate.
    let expected = (85.0 - 1.5 * 3.0 - 10.0) * MIB as f64;
    assert!((model.marking_threshold().unwrap() - expected).abs() <= 2.0);
}
