//! Scores `TenuredPauseRegression` on simulated applications, with promtool as the engine.
//!
//! `cargo bench --bench alerts [-- --seed N] [--scale SHARE] [--row N]` prints the table in
//! docs/alerts.md, and fails if a row misses its targets. promtool takes over half a second of CPU for
//! each application-day.

mod application;
mod promtool;

use std::fmt;
use std::ops::Range;
use std::process::ExitCode;

use application::{Application, DAY, Load};
use clap::Parser;
use promtool::Timeline;

const HOUR: usize = 60;
/// History before false alarms are counted: the least that gives every load a baseline.
const LEAD_IN: usize = 2 * HOUR;
const REGRESSION: Range<usize> = 4 * HOUR..10 * HOUR;
/// The minutes within which an alert should fire, and within which it should resolve.
const PROMPT: (usize, usize) = (15, 20);
const EVENTUAL: usize = 90;

#[derive(Parser)]
struct Options {
    #[arg(long, default_value_t = 1001)]
    seed: u64,
    /// Multiplies the number of applications
    #[arg(long, default_value_t = 1.0)]
    scale: f64,
    /// Runs only these rows, counted from 0
    #[arg(long, value_delimiter = ',')]
    row: Vec<u64>,
    /// Passed by Cargo
    #[arg(long, hide = true)]
    bench: bool,
}

struct Row {
    load: Load,
    steady_days: usize,
    regressions: usize,
    has_targets: bool,
}

const fn row(pauses_per_minute: f64, run_len: usize, days: usize, regressions: usize) -> Row {
    let has_targets = pauses_per_minute >= 12.0 && run_len == 1;
    Row { load: Load { pauses_per_minute, run_len }, steady_days: days, regressions, has_targets }
}

const ROWS: [Row; 5] = [
    row(12.0, 1, 1000, 200),
    row(60.0, 1, 100, 50),
    row(6.0, 1, 100, 50),
    row(1.0, 1, 100, 50),
    row(12.0, 10, 100, 50),
];

#[derive(Default)]
struct Score {
    steady_days: usize,
    false_alarms: usize,
    regressions: usize,
    fired_promptly: usize,
    fired: usize,
    held: usize,
    resolved_promptly: usize,
    resolved: usize,
}

impl Score {
    fn add_steady(&mut self, firing: &Timeline) {
        self.steady_days += 1;
        self.false_alarms += firing.windows(2).filter(|pair| !pair[0] && pair[1]).count();
    }

    fn add_regression(&mut self, firing: &Timeline) {
        self.regressions += 1;
        let (during, after) = firing[REGRESSION.start..].split_at(REGRESSION.len());
        // An alert that was already firing is a false alarm, and gets no credit.
        let first = during.iter().position(|&on| on).filter(|at| (1..=EVENTUAL).contains(at));
        let Some(first) = first else { return };
        self.fired += 1;
        self.fired_promptly += usize::from(first <= PROMPT.0);
        if during[first..].contains(&false) {
            return;
        }
        self.held += 1;
        self.resolved_promptly += usize::from(!after[PROMPT.1..].contains(&true));
        self.resolved += usize::from(!after[EVENTUAL]);
    }

    fn meets_targets(&self) -> bool {
        let mostly = |part: usize, whole: usize| 100 * part >= 95 * whole;
        100 * self.false_alarms <= self.steady_days
            && mostly(self.fired_promptly, self.regressions)
            && mostly(self.held, self.fired)
            && mostly(self.resolved_promptly, self.held)
    }
}

impl fmt::Display for Score {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let percent = |part: usize, whole: usize| 100.0 * part as f64 / whole as f64;
        let rate = percent(self.false_alarms, self.steady_days);
        write!(f, "{rate:.1} ({} in {}) | ", self.false_alarms, self.steady_days)?;
        write!(f, "{} |", self.regressions)?;
        [
            (self.fired_promptly, self.regressions),
            (self.fired, self.regressions),
            (self.held, self.fired),
            (self.resolved_promptly, self.held),
            (self.resolved, self.held),
        ]
        .into_iter()
        .try_for_each(|(part, whole)| write!(f, " {:.1}% |", percent(part, whole)))
    }
}

fn score(row: &Row, scale: f64, random: &mut fastrand::Rng) -> anyhow::Result<Score> {
    let mut simulate = |count: usize, minutes, regression: Range<usize>| {
        let applications: Vec<_> = (0..(count as f64 * scale).ceil() as usize)
            .map(|_| Application::simulate(row.load, minutes, regression.clone(), random))
            .collect();
        promtool::firing(&applications, minutes)
    };
    let mut score = Score::default();
    for firing in simulate(row.steady_days, LEAD_IN + DAY, 0..0)? {
        score.add_steady(&firing);
    }
    for firing in simulate(row.regressions, REGRESSION.end + EVENTUAL + 1, REGRESSION)? {
        score.add_regression(&firing);
    }
    Ok(score)
}

fn main() -> anyhow::Result<ExitCode> {
    let options = Options::parse();
    println!(
        "| Pauses a minute | False alarms per 100 days | Regressions | Fired in 15 min | in 90 min \
         | Held for 6 h | Resolved in 20 min | in 90 min |\n|{}",
        " --- |".repeat(8)
    );
    let mut status = ExitCode::SUCCESS;
    for (index, row) in (0..).zip(&ROWS) {
        if !options.row.is_empty() && !options.row.contains(&index) {
            continue;
        }
        let mut random = fastrand::Rng::with_seed(options.seed + index);
        let score = score(row, options.scale, &mut random)?;
        println!("| {} | {score}", row.load);
        if row.has_targets && !score.meets_targets() {
            eprintln!("the row above misses a target");
            status = ExitCode::FAILURE;
        }
    }
    Ok(status)
}
