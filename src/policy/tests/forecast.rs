//! Shapes that the recorded runs are too short for: these last for days.

use std::f64::consts::TAU;

use tenured_testkit::assert_close;

use super::*;
use crate::event::{HeapLimit, LiveDataFrom, Promoted, Traits};

const HOUR: u64 = 3_600_000;

/// Live MiB at each hour.
type Shape = fn(f64) -> f64;

fn heap_of_1000() -> Model {
    let max = Some(1000 * MIB);
    after([Event::Heap(Sizes { heap_max: max, old_max: max, ..Sizes::default() })])
}

/// Collects every 5 minutes, leaving `live(hours)` and up to 20 MiB of floating garbage. Returns
/// the hours at which there was a forecast, and the hours that each gave.
fn forecasts(hours: u64, live: Shape) -> Vec<(f64, f64)> {
    forecasts_of(heap_of_1000(), hours, live)
}

fn forecasts_of(mut model: Model, hours: u64, live: Shape) -> Vec<(f64, f64)> {
    let mut random = fastrand::Rng::with_seed(1);
    let forecast = |at: u64| {
        let hour = at as f64 / HOUR as f64;
        let after = old(live(hour) as u64 + random.u64(..20));
        record(&mut model, [Event::Pause(Pause { after, ..pause(Kind::Full, at, 100) })]);
        let estimate = model.heap_exhaustion(ms(at + 100))?;
        assert!(estimate.cautious <= estimate.expected);
        Some((hour, estimate.expected / 3600.0))
    };
    (0..hours * HOUR).step_by(300_000).filter_map(forecast).collect()
}

#[test]
fn a_healthy_heap_has_no_forecast() {
    let shapes: [(_, Shape); 6] = [
        ("flat", |_| 500.0),
        ("flat and nearly full", |_| 900.0),
        ("a step", |hour| if hour < 20.0 { 200.0 } else { 880.0 }),
        ("a burst each day", |hour| if hour % 24.0 > 23.0 { 800.0 } else { 300.0 }),
        ("a daily swing", |hour| 400.0 + 100.0 * (hour / 24.0 * TAU).sin()),
        ("a cache that fills", |hour| 650.0 - 450.0 * (-hour / 4.0).exp()),
    ];
    for (name, live) in shapes {
        assert_eq!(forecasts(100, live), [], "{name}");
    }
}

#[test]
fn a_heap_without_a_forecast_says_why() {
    let shapes: [(u64, Shape, &str); 6] = [
        (0, |_| 500.0, "No old collection"),
        (10, |hour| 500.0 - hour, "not rising"),
        (10, |hour| 100.0 + 5.0 * hour, "too little"),
        (30, |hour| if hour < 20.0 { 200.0 } else { 800.0 }, "in a step"),
        (8, |hour| 800.0 - 700.0 * (-hour / 4.0).exp(), "ever more slowly"),
        (40, |hour| if hour < 20.0 { 800.0 } else { 30.0 * (hour - 16.0) }, "this high before"),
    ];
    for (hours, live, reason) in shapes {
        let mut model = heap_of_1000();
        for at in (0..hours * HOUR).step_by(300_000) {
            let after = old(live(at as f64 / HOUR as f64) as u64);
            record(&mut model, [Event::Pause(Pause { after, ..pause(Kind::Full, at, 100) })]);
        }
        let why = model.explained_heap_exhaustion(ms(hours * HOUR)).unwrap_err();
        assert!(why.contains(reason), "{why:?} lacks {reason:?}");
    }
}

#[test]
fn a_rise_is_not_believed_at_once_or_for_ever() {
    let mut model = heap_of_1000();
    let leak = |model: &mut Model, minute: u64| {
        let pause = Pause { after: old(100 + minute), ..pause(Kind::Full, minute * 60_000, 100) };
        record(model, [Event::Pause(pause)]);
    };
    leak(&mut model, 0);
    let why = model.explained_heap_exhaustion(ms(1000)).unwrap_err();
    assert!(why.contains("too short a time"), "{why}");
    (1..=600).for_each(|minute| leak(&mut model, minute));
    assert!(model.explained_heap_exhaustion(ms(10 * HOUR + 100)).is_ok());
    let why = model.explained_heap_exhaustion(ms(30 * HOUR)).unwrap_err();
    assert!(why.contains("gone unmeasured"), "{why}");
}

#[test]
fn what_comes_every_day_is_known_by_the_second() {
    let shapes: [(_, Shape); 3] = [
        ("a wide swing", |hour| 450.0 - 200.0 * (hour / 24.0 * TAU).cos()),
        ("a nightly job", |hour| {
            if hour % 24.0 < 23.3 { 200.0 } else { 200.0 + 700.0 * (hour % 24.0 - 23.3) }
        }),
        ("a nearly full day", |hour| 250.0 + 420.0 * (hour % 24.0 - 6.0).clamp(0.0, 1.5)),
    ];
    for (name, live) in shapes {
        let forecasts = forecasts(200, live);
        assert!(forecasts.iter().all(|&(hour, _)| hour <= 24.0), "{name}: {forecasts:?}");
    }
}

#[test]
fn a_leak_of_one_hour_is_seen_after_a_quiet_month() {
    let forecasts = forecasts(721, |hour| 200.0 + 780.0 * (hour - 720.0).max(0.0));
    assert!(forecasts.len() >= 5, "too few to page on: {forecasts:?}");
    forecasts
        .into_iter()
        .for_each(|(hour, left)| assert_close("the course", hour + left - 720.0, 1.0, 0.1));
}

#[test]
fn the_young_generation_is_room_only_where_live_data_spills_into_it() {
    for (heap_limit, end) in [(HeapLimit::Old, 490.0), (HeapLimit::OldAndEden, 588.0)] {
        let sizes =
            Sizes { heap_max: Some(600 * MIB), old_max: Some(500 * MIB), ..Sizes::default() };
        let traits = Traits { heap_limit, ..Traits::PLAIN };
        let model = after([Event::Heap(sizes), Event::Traits(traits)]);
        let &(hour, left) = forecasts_of(model, 40, |hour| 10.0 * hour).last().unwrap();
        assert_close("the end", 10.0 * (hour + left), end, 0.02);
    }
}

#[test]
fn the_cautious_end_leaves_room_to_promote_a_young_generation_that_takes_no_spill() {
    let [heap_max, old_max, young_capacity] = [176, 128, 32].map(|mib| Some(mib * MIB));
    let traits = Traits { heap_limit: HeapLimit::OldLessYoung, ..Traits::PLAIN };
    let sizes = Sizes { heap_max, old_max, young_capacity, ..Sizes::default() };
    let mut model = after([Event::Traits(traits), Event::Heap(sizes)]);
    for mib in 1..=100 {
        record(
            &mut model,
            [Event::Pause(Pause { after: old(mib), ..pause(Kind::Full, mib * 1000, 0) })],
        );
    }
    let estimate = model.heap_exhaustion(ms(100_000)).unwrap();
    assert_close("the expected end", estimate.expected, 0.98 * 128.0 - 100.0, 1e-6);
    assert_eq!(estimate.cautious, 0.0);
}

#[test]
fn a_leak_is_forecast_through_the_second_half_of_its_course() {
    // The collector gives up at 980 MiB, which this reaches at 100 hours.
    let late: Vec<_> = forecasts(95, |hour| 200.0 + 7.8 * hour)
        .into_iter()
        .filter(|&(hour, _)| hour >= 50.0)
        .collect();
    assert_eq!(late.len(), 45 * 12);
    late.into_iter().for_each(|(hour, left)| assert_close("the end", hour + left, 100.0, 0.08));
}

#[test]
fn a_leak_that_begins_after_days_is_not_diluted_by_them() {
    let forecasts = forecasts(103, |hour| 200.0 + 195.0 * (hour - 100.0).max(0.0));
    let &(hour, left) = forecasts.last().unwrap();
    assert_close("the time left", left, 104.0 - hour, 0.2);
}

#[test]
fn a_forecast_ends_when_the_rise_does() {
    let forecasts = forecasts(100, |hour| 200.0 + 50.0 * hour.min(10.0));
    let &(last, _) = forecasts.last().unwrap();
    assert!((10.0..13.0).contains(&last), "it was still there at {last}");
}

/// Promotes 10 MiB every 10 s for 50 pauses, with one concurrent cycle after the 35th.
fn after_a_cycle_that_frees(mib: u64) -> Model {
    let mut model = heap_of_1000();
    for n in 1..=50 {
        let after = old(100 + 10 * n - if n > 35 { mib } else { 0 });
        let at = |kind, late| Event::Pause(Pause { after, ..pause(kind, n * 10_000 + late, 0) });
        record(&mut model, [at(Kind::Young, 0)]);
        if n == 35 {
            record(&mut model, [at(Kind::Cycle, 1), at(Kind::Cycle, 2)]);
        }
    }
    model
}

#[test]
fn one_collection_that_frees_nothing_shows_that_the_rise_before_it_was_live() {
    // From 600 MiB to 980, at 1 MiB a second.
    let leaking = after_a_cycle_that_frees(0);
    assert_close("the end", leaking.heap_exhaustion(ms(500_000)).unwrap().expected, 380.0, 0.001);
    assert_eq!(leaking.heap_exhaustion(ms(700_000)), None, "the program has gone idle");
    assert_eq!(after_a_cycle_that_frees(250).heap_exhaustion(ms(500_000)), None);
}

#[test]
fn bursts_bring_the_end_forward_and_do_not_hide_the_leak() {
    // The floor reaches 980 MiB at 100 hours, and the bursts, which come every 5, at 85.
    let leak: Shape = |hour| 200.0 + 7.8 * hour + if hour % 5.0 < 0.5 { 120.0 } else { 0.0 };
    let late: Vec<_> = forecasts(75, leak).into_iter().filter(|&(hour, _)| hour >= 50.0).collect();
    assert_eq!(late.len(), 25 * 12);
    late.into_iter().for_each(|(hour, left)| assert_close("the end", hour + left, 85.0, 0.05));
}

#[test]
fn live_data_is_the_trough_of_a_cycle_whose_steps_are_not_known() {
    let young = |used| Pause { after: old(used), ..pause(Kind::Young, 0, 1) };
    let cycle = |used| Pause { after: old(used), ..pause(Kind::Cycle, 0, 1) };
    let round = || [cycle(80), young(85), cycle(85), young(60), young(31), young(50), young(70)];
    for joined_at in 0..3 {
        let model = after_pauses(round().into_iter().skip(joined_at).chain(round()).chain(round()));
        assert_eq!(model.live_data().map(|live| live.bytes), Some(31 * MIB));
    }
}

#[test]
fn a_slow_sweep_is_waited_for_and_its_trough_is_known_before_the_next_cycle() {
    let at = |kind, second: u64, used| {
        Event::Pause(Pause { after: old(used), ..pause(kind, second * 1000, 0) })
    };
    let mut model =
        after([at(Kind::Young, 1, 740), at(Kind::Cycle, 2, 750), at(Kind::Cycle, 22, 760)]);
    for second in 23..90 {
        record(&mut model, [at(Kind::Young, second, if second < 50 { 740 } else { 150 } + second)]);
        let expected = (second >= 62).then_some(200 * MIB);
        assert_eq!(model.live_data().map(|live| live.bytes), expected, "at {second} s");
    }
}

#[test]
fn pauses_that_come_before_the_garbage_is_freed_measure_nothing() {
    let mut model =
        after([Event::Traits(Traits { live_data: LiveDataFrom::Cycles, ..Traits::PLAIN })]);
    let pauses = (1..50).map(|n| Pause { after: old(n), ..pause(Kind::Cycle, n, 1) });
    record(&mut model, pauses.map(Event::Pause));
    assert_eq!(model.live_data(), None);
}

#[test]
fn the_old_generation_fills_at_its_rate_less_room_for_one_promotion() {
    let mut model = heap_of_1000();
    for second in 1..=10 {
        assert_eq!(model.old_exhaustion(ms(second * 1000)).is_some(), second > 6);
        let (after, promoted) = (old(10 * second), Promoted::Bytes(10 * MIB));
        record(
            &mut model,
            [Event::Pause(Pause { after, promoted, ..pause(Kind::Young, second * 1000, 0) })],
        );
    }
    assert_is(model.old_exhaustion(ms(10_000)).map(|time| time.expected), 89.0);
    assert_is(model.old_exhaustion(ms(12_000)).map(|time| time.expected), 87.0);
    assert_eq!(model.old_exhaustion(ms(60_000)), None, "the load has stopped");
    assert_eq!(model.heap_exhaustion(ms(10_000)), None, "it may all be garbage");
}

#[test]
fn a_full_heap_has_no_routine_countdown_either() {
    let mut model = heap_of_1000();
    for second in 1..=10 {
        let (after, promoted) = (old(890 + 10 * second), Promoted::Bytes(10 * MIB));
        let young = Pause { after, promoted, ..pause(Kind::Young, second * 1000, 0) };
        record(&mut model, [Event::Pause(young)]);
    }
    assert!(model.old_exhaustion(ms(10_000)).is_some());
    let in_vain = |second: u64| Pause { after: old(990), ..pause(Kind::Full, second * 1000, 500) };
    record(&mut model, (11..=16).map(in_vain).map(Event::Pause));
    assert!(model.full_heap(ms(17_000)).is_some());
    assert_eq!(model.old_exhaustion(ms(17_000)), None);
}

#[test]
fn an_old_generation_that_was_loaded_once_has_no_forecast() {
    let mut model = heap_of_1000();
    for second in 1..=200 {
        let after = old(25 * second.min(4) + u64::from(second > 18));
        record(&mut model, [Event::Pause(Pause { after, ..pause(Kind::Young, second * 1000, 1) })]);
        assert_eq!(model.old_exhaustion(ms(second * 1000 + 1)), None, "{second}");
    }
}
