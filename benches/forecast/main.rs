//! Scores the forecasts on recorded runs of real JVMs, beside a straight line.
//!
//! `cargo bench --bench forecast` scores the set that nothing was tuned on. To work on the
//! forecasts, look only at `cargo bench --bench forecast -- tuning`.

mod line;
mod run;

use std::time::Duration;

use comfy_table::Table;
use comfy_table::presets::ASCII_MARKDOWN;
use line::{Line, WINDOWS};
use run::Run;
use tenured::event::{Event, Kind};
use tenured::policy::{Estimate, Model};
use tenured_testkit::median;

/// The shares of a run at which its end is forecast.
const CHECKPOINTS: [f64; 3] = [0.5, 0.75, 0.9];

fn main() {
    let set =
        if std::env::args().any(|argument| argument == "tuning") { "tuning" } else { "scoring" };
    let (leaking, healthy): (Vec<_>, Vec<_>) =
        Run::set(set, "").into_iter().partition(|run| run.exhausted);
    println!(
        "The {set} set: {} runs that ran out of heap, {} others.\n",
        leaking.len(),
        healthy.len()
    );
    println!(
        "Median error in the time left. No forecast counts as 100%.\n\n{}\n",
        errors(&leaking)
    );
    println!("False forecasts.\n\n{}\n", false_forecasts(&healthy));
    println!("Cautious bounds.\n\n{}", bounds(&leaking, &healthy));
}

fn errors(runs: &[Run]) -> Table {
    let mut table =
        new_table(["Runs", "Forecast", "At 1/2", "At 3/4", "At 9/10", "All", "Missing"]);
    for shapes in [
        &["steady-leak"][..],
        &["sawtooth-leak"],
        &["bursts-leak"],
        &["sawtooth-leak", "bursts-leak"],
        &["step-leak"],
    ] {
        let runs: Vec<_> = runs.iter().filter(|run| shapes.contains(&run.shape.as_str())).collect();
        let lines = WINDOWS.map(|window| {
            (
                format!("line over {window} s"),
                Errors::of(&runs, |run, now| Line::new(run).forecast(window, now)),
            )
        });
        let line = lines.into_iter().min_by(|a, b| a.1.overall().total_cmp(&b.1.overall()));
        for (name, errors) in [("tenured".to_owned(), Errors::of_model(&runs)), line.unwrap()] {
            let medians = errors
                .0
                .iter()
                .map(|at_checkpoint| median_error(at_checkpoint.iter()))
                .chain([errors.overall()]);
            let missing = errors.0.iter().flatten().filter(|error| error.is_none()).count();
            let missing = format!("{missing} of {}", CHECKPOINTS.len() * runs.len());
            table.add_row(
                [shapes.join(", "), name].into_iter().chain(medians.map(percent)).chain([missing]),
            );
        }
    }
    table
}

/// By checkpoint and run, as a share of the time that was really left.
struct Errors([Vec<Option<f64>>; CHECKPOINTS.len()]);

impl Errors {
    fn of(runs: &[&Run], forecast: impl Fn(&Run, f64) -> Option<f64>) -> Self {
        Self(CHECKPOINTS.map(|share| {
            let error = |run: &&Run| {
                let (now, left) = (share * run.seconds(), (1.0 - share) * run.seconds());
                Some((forecast(run, now)? - left).abs() / left)
            };
            runs.iter().map(error).collect()
        }))
    }

    fn of_model(runs: &[&Run]) -> Self {
        Self::of(runs, |run, now| {
            let model = run.replay(now, |_, _, _| {});
            Some(model.heap_exhaustion(Duration::from_secs_f64(now))?.expected)
        })
    }

    fn overall(&self) -> f64 {
        median_error(self.0.iter().flatten())
    }
}

/// The line always gives a time if it rises at all, so it is held only to ends that it puts within
/// the length of the run. It gets whichever window serves it best on each shape.
fn false_forecasts(runs: &[Run]) -> Table {
    let mut table = new_table([
        "Shape",
        "Runs",
        "With a forecast",
        "Of the time",
        "Line: runs",
        "Line: time",
        "Ours were on",
    ]);
    for shape in ["steady", "sawtooth", "bursts", "step", "warmup"] {
        let runs: Vec<_> = runs.iter().filter(|run| run.shape == shape).collect();
        let ours: Vec<_> = runs.iter().map(|run| run.share_with_forecast()).collect();
        let lines =
            WINDOWS.map(|window| Vec::from_iter(runs.iter().map(|run| line_share(run, window))));
        let line = lines.into_iter().min_by(|a, b| mean(a).total_cmp(&mean(b))).unwrap();
        let [ours_cells, line_cells] = [&ours, &line].map(|shares| {
            [
                shares.iter().filter(|&&share| share > 0.0).count().to_string(),
                format!("{:.1}%", 100.0 * mean(shares)),
            ]
        });
        let culprits = runs.iter().zip(&ours).filter(|(_, share)| **share > 0.0);
        let culprits = Vec::from_iter(culprits.map(|(run, _)| run.collector.as_str())).join(", ");
        table.add_row(
            [[shape.to_owned(), runs.len().to_string()], ours_cells, line_cells]
                .concat()
                .into_iter()
                .chain([culprits]),
        );
    }
    table
}

fn line_share(run: &Run, window: f64) -> f64 {
    let (line, seconds) = (Line::new(run), run.seconds());
    let alarming =
        |&now: &u32| line.forecast(window, now.into()).is_some_and(|left| left < seconds);
    (0..seconds as u32).filter(alarming).count() as f64 / seconds
}

/// A cautious bound, what then happened, and whether the bound held.
struct Outcome {
    estimate: Estimate,
    actual: f64,
    held: bool,
}

fn bounds(leaking: &[Run], healthy: &[Run]) -> Table {
    let all = || leaking.iter().chain(healthy);
    // The others collect the old generation before it fills, so nothing shows when it would have.
    let fills_old =
        |run: &&Run| ["Serial", "Parallel"].iter().any(|name| run.collector.starts_with(name));
    let mut table = new_table([
        "Forecast",
        "Cases",
        "Held",
        "Median of cautious / actual",
        "Median error of expected",
    ]);
    for (name, outcomes) in [
        ("next pause", Vec::from_iter(all().flat_map(next_pauses))),
        ("old full", Vec::from_iter(all().filter(fills_old).flat_map(full_collections))),
        ("heap exhaustion", Vec::from_iter(leaking.iter().flat_map(exhaustions))),
    ] {
        let held =
            outcomes.iter().filter(|outcome| outcome.held).count() as f64 / outcomes.len() as f64;
        let median_of = |value: fn(&Outcome) -> f64| median(outcomes.iter().map(value));
        table.add_row([
            name.to_owned(),
            outcomes.len().to_string(),
            format!("{:.1}%", 100.0 * held),
            format!("{:.2}", median_of(|outcome| outcome.estimate.cautious / outcome.actual)),
            percent(median_of(|outcome| (outcome.estimate.expected / outcome.actual - 1.0).abs())),
        ]);
    }
    table
}

fn next_pauses(run: &Run) -> Vec<Outcome> {
    let mut outcomes = Vec::new();
    run.replay(f64::MAX, |model, _, event| {
        let Event::Pause(pause) = event else { return };
        let actual = pause.duration.as_secs_f64();
        let estimate = model.next_pause(pause.kind).filter(|_| actual > 0.0);
        outcomes.extend(estimate.map(|estimate| Outcome {
            estimate,
            actual,
            held: actual <= estimate.cautious,
        }));
    });
    outcomes
}

fn full_collections(run: &Run) -> Vec<Outcome> {
    let is_full = |event: &Event| matches!(event, Event::Pause(pause) if pause.kind == Kind::Full);
    let next_full = |now| {
        run.events.iter().find(|(end, event)| *end > now && is_full(event)).map(|&(end, _)| end)
    };
    each_second(run, Model::old_exhaustion, next_full)
}

fn exhaustions(run: &Run) -> Vec<Outcome> {
    each_second(run, Model::heap_exhaustion, |_| Some(run.seconds()))
}

/// Holds the forecast of each second against the time at which it `came_true`.
fn each_second(
    run: &Run,
    forecast: fn(&Model, Duration) -> Option<Estimate>,
    came_true: impl Fn(f64) -> Option<f64>,
) -> Vec<Outcome> {
    let (mut outcomes, mut now) = (Vec::new(), 0.0);
    run.replay(f64::MAX, |model, end, _| {
        while now < end {
            if let Some((estimate, at)) =
                forecast(model, Duration::from_secs_f64(now)).zip(came_true(now))
            {
                outcomes.push(Outcome {
                    estimate,
                    actual: at - now,
                    held: estimate.cautious <= at - now,
                });
            }
            now += 1.0;
        }
    });
    outcomes
}

fn new_table<const N: usize>(header: [&str; N]) -> Table {
    let mut table = Table::new();
    table.load_preset(ASCII_MARKDOWN).set_header(header);
    table
}

fn median_error<'a>(errors: impl Iterator<Item = &'a Option<f64>>) -> f64 {
    median(errors.map(|error| error.unwrap_or(1.0)))
}

fn mean(values: &[f64]) -> f64 {
    values.iter().sum::<f64>() / values.len() as f64
}

fn percent(share: f64) -> String {
    format!("{:.0}%", 100.0 * share)
}
