use super::*;
use crate::event::{Expectation, Incident, Promoted, Tuning, View};

fn promoting(promoted: Promoted) -> Event {
    Event::Pause(Pause { promoted, ..pause(Kind::Young, 0, 1) })
}

#[test]
fn intervals_and_costs_run_between_pauses_of_one_kind() {
    let model = after_pauses([
        pause(Kind::Young, 0, 10),
        pause(Kind::Full, 20, 30),
        pause(Kind::Young, 100, 10),
        pause(Kind::Young, 280, 30),
        pause(Kind::Full, 950, 100),
    ]);
    let young = model.pauses.get(Kind::Young).unwrap();
    assert_is(young.interval.get(), (0.1 + 0.2) / 2.0);
    assert_is(young.cost.get(), (0.1 + 0.15) / 2.0);
    assert_is(model.major_cost(), 0.1);
    assert_is(model.mutator_cost(), 1.0 - 0.125 - 0.1);
}

#[test]
fn a_requested_pause_is_counted_but_not_averaged() {
    let requested = Pause { explicit: true, ..pause(Kind::Full, 100, 500) };
    let model = after_pauses([pause(Kind::Full, 0, 10), requested, pause(Kind::Full, 690, 10)]);
    let full = model.pauses.get(Kind::Full).unwrap();
    assert_eq!(full.histogram.count(), 3);
    assert_is(full.duration.average(), 0.01);
    assert_is(full.interval.get(), 0.1);
}

#[test]
fn unseen_pauses_keep_the_count_the_sum_and_the_cost_right() {
    let model = after([
        Event::Pause(pause(Kind::Young, 0, 10)),
        Event::Unseen { kind: Kind::Young, view: View::Whole, count: 3, total: ms(70) },
        Event::Pause(pause(Kind::Young, 400, 10)),
    ]);
    let young = model.pauses.get(Kind::Young).unwrap();
    assert_eq!((young.histogram.count(), young.estimated), (5, 3));
    assert_is(young.histogram.sum(), 0.09);
    assert_is(young.interval.get(), 0.1);
    assert_is(young.cost.get(), 0.2);
}

#[test]
fn nothing_is_measured_across_a_gap() {
    let young = |start| Event::Pause(pause(Kind::Young, start, 10));
    let interval = |view| {
        let model = after([young(0), Event::Gap(view), young(5000)]);
        model.pauses.get(Kind::Young).unwrap().interval.get()
    };
    assert_eq!(interval(View::Timing), None);
    assert_is(interval(View::Detail), 5.0);
}

#[test]
fn pauses_that_come_in_a_cluster_cost_their_share_of_wall_time() {
    let model = after_pauses([pause(Kind::Cycle, 49_700, 100), pause(Kind::Cycle, 49_850, 150)]);
    let is = |share: Option<f64>, expected| {
        tenured_testkit::assert_close("it", share.unwrap(), expected, 1e-6)
    };
    is(model.cost_of(Kind::Cycle), 0.005);
    is(model.stopped_share(None, ms(100_000)), 0.0025);
    is(model.stopped_share(Some(ms(9750)), ms(100_000)), 0.1);
    is(model.stopped_share(None, ms(400_000)), 0.0);
}

#[test]
fn a_pause_seen_from_two_sides_counts_once_on_each() {
    let whole = Pause { promoted: Promoted::Bytes(7), ..step(Kind::Young, "mixed", 0, 10) };
    let model =
        after_pauses([View::Timing, View::Detail].map(|view| Pause { view, ..whole.clone() }));
    assert_eq!(model.pauses.get(Kind::Young).unwrap().histogram.count(), 1);
    assert_eq!(model.breakdown.get(Kind::Young).unwrap().steps.get("mixed").unwrap().count, 1);
    assert_eq!(model.promotion.totals.unwrap().bytes, 7);
}

#[test]
fn a_backlog_moves_averages_and_no_counter() {
    let mut model = after([Event::Heap(old(50))]);
    let earlier =
        Pause { promoted: Promoted::Bytes(7), after: old(5), ..step(Kind::Young, "mixed", 0, 10) };
    model.warm(&Event::Pause(earlier));
    model.warm(&Event::Unseen { kind: Kind::Young, view: View::Whole, count: 2, total: ms(20) });
    model.warm(&Event::Incident { kind: Incident::EvacuationFailure, duration: None });
    model.warm(&Event::Concurrent(concurrent("mark", 20, 5)));

    let young = model.pauses.get(Kind::Young).unwrap();
    assert_is(young.duration.average(), 0.01);
    assert_is(model.promotion.promoted.average(), 7.0);
    assert!(young.window.percentiles(ms(10)).is_none());
    let counters = [
        young.histogram.count(),
        young.estimated,
        model.promotion.totals.unwrap().bytes,
        model.breakdown.get(Kind::Young).unwrap().steps.get("mixed").unwrap().count,
        model.incidents.get(Incident::EvacuationFailure).unwrap().count,
        model.concurrent_phases.get("mark").unwrap().count,
    ];
    assert_eq!(counters, [0; 6]);
    assert_eq!(model.heap.sizes, old(50));
}

#[test]
fn an_expected_counter_starts_at_zero_and_its_average_stays_unknown() {
    let model = after(
        [Expectation::Pauses(Kind::Full), Expectation::Promotion { estimated: true }]
            .map(Event::Expect),
    );
    let full = model.pauses.get(Kind::Full).unwrap();
    assert_eq!((full.histogram.count(), full.duration.average()), (0, None));
    assert_eq!(model.promotion.totals.map(|totals| totals.bytes), Some(0));
    assert!(model.pauses.get(Kind::Young).is_none());
}

#[test]
fn headroom_is_counted_in_padded_promotions_and_an_ambiguous_one_is_skipped() {
    let heap = Sizes {
        old_used: Some(1000),
        old_capacity: Some(2000),
        old_max: Some(10_000),
        ..Sizes::default()
    };
    let mut model = after([Event::Heap(heap), promoting(Promoted::Bytes(0))]);
    assert_eq!(model.promotion_headroom_ratio(ms(0)), None);

    model = after([Event::Heap(heap)]);
    record(
        &mut model,
        [Promoted::Bytes(1000), Promoted::Ambiguous, Promoted::Bytes(2000)].map(promoting),
    );
    assert_is(model.promotion_headroom_ratio(ms(0)), 9000.0 / 2250.0);
    record(
        &mut model,
        [Event::Unseen { kind: Kind::Young, view: View::Whole, count: 3, total: ms(3) }],
    );
    assert_eq!(model.promotion.totals.unwrap().skipped, 4);
}

#[test]
fn the_configured_promotion_weight_beats_the_collectors_own() {
    for (promotion_weight, expected) in [(None, 50.0), (Some(40), 40.0)] {
        let mut model = Model::new(Arc::new(Settings { promotion_weight, ..Settings::default() }));
        record(
            &mut model,
            [Event::Tuning(Tuning { promotion_weight: Some(50), ..Tuning::default() })],
        );
        record(&mut model, [0, 0, 0, 0, 100].map(Promoted::Bytes).map(promoting));
        assert_is(model.promotion.promoted.average(), expected);
    }
}

#[test]
fn a_bad_setting_is_refused_by_its_key() {
    let default = Settings::default;
    assert!(default().check().is_ok());
    for (key, settings) in [
        ("time_weight", Settings { time_weight: 0, ..default() }),
        ("promotion_weight", Settings { promotion_weight: Some(101), ..default() }),
        ("pause_padding", Settings { pause_padding: f64::NAN, ..default() }),
        ("pause_buckets", Settings { pause_buckets: [].into(), ..default() }),
        ("pause_buckets", Settings { pause_buckets: [0.1, 0.1].into(), ..default() }),
        ("pause_buckets", Settings { pause_buckets: [0.1, f64::INFINITY].into(), ..default() }),
        ("window", Settings { window: ms(10), ..default() }),
        ("pause_goal", Settings { pause_goal: Some(ms(0)), ..default() }),
    ] {
        let message = settings.check().unwrap_err().to_string();
        assert!(
            message.starts_with(&format!("policy.{key}")) && message.contains("expected"),
            "{message}"
        );
    }
}
