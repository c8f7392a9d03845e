use std::collections::HashSet;

use super::*;
use crate::event::{Phase, Spread};

fn millis(millis: u64) -> Duration {
    Duration::from_millis(millis)
}

fn pause(view: View, start: u64, duration: u64) -> Pause {
    let (start, duration) = (Some(millis(start)), millis(duration));
    Pause { kind: Kind::Young, view, start, duration, ..Pause::default() }
}

fn with_phases(pause: Pause, main: usize, finer: usize) -> Pause {
    let phase = |number: usize| Phase {
        name: format!("phase {number}").into(),
        within: (number >= main).then(|| "phase 0".into()),
        time: pause.duration / 50,
        ..Phase::default()
    };
    Pause { phases: (0..main + finer).map(phase).collect(), ..pause }
}

/// Watched from time 0.
fn history(pauses: impl IntoIterator<Item = Pause>) -> History {
    let (mut history, model) = (History::default(), Model::new(Arc::default()));
    history.record(Event::Gap(View::Whole), &model, Duration::ZERO);
    for pause in pauses {
        history.record(Event::Pause(pause), &model, Duration::from_secs(1000));
    }
    history
}

fn rows(record: &Record) -> usize {
    record.phases.as_ref().map_or(0, |phases| phases.rows().count())
}

#[test]
fn a_finer_phase_is_kept_only_if_some_worker_spent_time_in_it() {
    let mut pause = with_phases(pause(View::Whole, 0, 100), 1, 3);
    pause.phases.iter_mut().for_each(|phase| phase.time = Duration::from_micros(400));
    pause.phases[2].workers = Some(Spread { min: 0.0, max: 0.004, sum: 0.004, count: 10 });
    let history = history([pause]);
    let phases = history.pauses().flat_map(|pause| &pause.phases).flat_map(|phases| phases.rows());
    assert_eq!(Vec::from_iter(phases.map(|row| row.name.as_str())), ["phase 0", "phase 2"]);
}

#[test]
fn the_longest_and_the_latest_pauses_keep_their_phases_within_the_budget() {
    let length = |number| if number == 920 { 900 } else { 10 };
    let pauses = (1..=1000)
        .map(|number| with_phases(pause(View::Whole, number * 1000, length(number)), 12, 30));
    let history = history(pauses);
    let by_id = |id| history.pauses().find(|pause| pause.id == id).unwrap();

    assert_eq!(history.pauses().count(), PAUSES_KEPT);
    assert!(history.pauses().map(rows).sum::<usize>() <= phases::BUDGET);
    assert_eq!([920, 1000].map(by_id).map(rows), [42, 42]);
    assert!(history.pauses().filter(|pause| rows(pause) >= 12).count() >= 40);
}

#[test]
fn a_full_history_is_small_and_shares_its_labels() {
    let whole =
        |start| Pause { cause: Some("allocation_failure".into()), ..pause(View::Whole, start, 1) };
    let history = history((0..1000).map(whole));
    assert!(history.recent.pauses.capacity() * size_of::<Record>() <= 9 << 10);
    let copies = history.pauses().map(|pause| pause.labels.as_ref().map(Arc::as_ptr));
    assert_eq!(copies.collect::<HashSet<_>>().len(), 1);
}

#[test]
fn the_rate_holds_whether_or_not_the_buffer_spans_the_window() {
    for (interval, count) in [(10, 5000), (1000, 50), (30_000, 40)] {
        let history =
            history((0..count).map(|number| pause(View::Whole, number * interval + 1, 1)));
        let rate = history.pause_rate(millis(count * interval)).unwrap();
        let expected = 1000.0 / interval as f64;
        assert!((rate / expected - 1.0).abs() < 0.02, "{rate} for {expected}");
    }
    let history = history([pause(View::Whole, 100, 1)]);
    assert_eq!(history.pause_rate(millis(200)), None);
    assert_eq!(format!("{:?}", history.pause_rate(Duration::from_secs(3600))), "Some(0.0)");
}
