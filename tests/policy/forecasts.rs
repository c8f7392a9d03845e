//! What the forecast benchmark's recorded runs must keep showing.

#[path = "../../benches/forecast/run.rs"]
mod run;

use run::Run;

#[test]
fn exhaustion_is_forecast_under_a_leaking_sawtooth_and_never_under_a_healthy_one() {
    let runs = Run::set("tuning", "sawtooth");
    assert_eq!(runs.len(), 30);
    for run in runs {
        let share = run.share_with_forecast();
        let is_right = if run.exhausted { share > 0.1 } else { share == 0.0 };
        assert!(
            is_right,
            "{} on {} had a forecast for {share} of its time",
            run.shape, run.collector
        );
    }
}
