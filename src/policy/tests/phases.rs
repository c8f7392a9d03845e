use super::*;
use crate::event::{Phase, Spread, WorkItem};
use crate::policy::Phases;

fn serial(name: &str, millis: u64) -> Phase {
    Phase { name: name.into(), time: ms(millis), ..Phase::default() }
}

fn parallel(name: &str, millis: &[u64]) -> Phase {
    let seconds = || millis.iter().map(|&time| time as f64 / 1e3);
    let (min, max) = (seconds().fold(f64::MAX, f64::min), seconds().fold(0.0, f64::max));
    let spread = Spread { min, max, sum: seconds().sum(), count: millis.len() as u32 };
    Phase { time: Duration::from_secs_f64(spread.mean()), workers: Some(spread), ..serial(name, 0) }
}

fn phases_of<const N: usize>(pauses: [(u64, Vec<Phase>); N]) -> Phases {
    let model = after_pauses(
        pauses.map(|(millis, phases)| Pause { phases, ..pause(Kind::Young, 0, millis) }),
    );
    model.breakdown.get(Kind::Young).unwrap().phases.clone().unwrap()
}

fn micros(phases: &Phases) -> Vec<(&str, u64)> {
    phases.main().map(|(name, phase)| (name, (phase.time.seconds * 1e6).round() as u64)).collect()
}

#[test]
fn other_is_what_no_main_phase_claims() {
    let finer = Phase { within: Some("copy".into()), ..serial("steal", 3) };
    let phases = phases_of([
        (10, vec![serial("roots", 1), parallel("copy", &[2, 10]), finer]),
        (99, vec![]),
    ]);
    assert_eq!(micros(&phases), [("roots", 1000), ("copy", 6000), ("other", 3000)]);
    assert_eq!(phases.pauses, 1);
    let finer: Vec<_> =
        phases.finer().map(|(within, name, phase)| (within, name, phase.time.seconds)).collect();
    assert_eq!(finer, [("copy", "steal", 0.003)]);
}

#[test]
fn phases_that_claim_too_much_are_scaled_to_the_pause() {
    let phases =
        phases_of([(10, vec![serial("mark", 15), serial("sweep", 5), serial("other", 7)])]);
    assert_eq!(micros(&phases), [("mark", 7500), ("sweep", 2500), ("other", 0)]);
}

#[test]
fn phases_past_the_limit_count_as_other() {
    let phases = phases_of([(100, (0..50).map(|n| serial(&format!("phase{n}"), 2)).collect())]);
    assert_eq!(micros(&phases).len(), 21);
    assert_eq!(micros(&phases).last(), Some(&("other", 60_000)));
}

#[test]
fn worker_statistics_follow_a_changing_number_of_workers() {
    let cards = WorkItem {
        name: "cards".into(),
        spread: Spread { min: 0.0, max: 9.0, sum: 12.0, count: 4 },
    };
    let phases = phases_of([
        (20, vec![Phase { items: vec![cards], ..parallel("scan", &[0, 2, 2, 12]) }]),
        (20, vec![parallel("scan", &[4, 8])]),
    ]);
    let (_, scan) = phases.main().next().unwrap();
    let workers = scan.workers.unwrap();
    assert_eq!((workers.latest.count, workers.count_total), (2, 6));
    assert_is(workers.latest_imbalance(), 8.0 / 6.0);
    assert_is(workers.imbalance(), (12.0 + 8.0) / (4.0 + 6.0));
    assert_is(workers.sum_total, 0.028);
    assert_is(scan.time.average.get(), 0.005);
    assert_is(scan.items.get("cards").unwrap().sum_total, 12.0);
}

#[test]
fn a_phase_that_took_no_time_has_no_imbalance() {
    let phases = phases_of([(5, vec![parallel("scan", &[0, 0])])]);
    assert_eq!(phases.main().next().unwrap().1.workers.unwrap().imbalance(), None);
}
