//! `tenured analyze`.

use std::fmt::Display;
use std::io::{self, ErrorKind, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::ensure;

use crate::analyze::{Comparison, Limit, Measure, analyze, is_stdin};
use crate::config::Config;

#[derive(clap::Args)]
pub struct Args {
    /// A HotSpot GC log or the files of a rotated one, as text or gzip; - is standard input
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    /// Print JSON
    #[arg(long)]
    json: bool,
    /// Compare with this earlier log; repeat it for each file of a rotated one
    #[arg(long, value_name = "OLD")]
    baseline: Vec<PathBuf>,
    /// Exit with 1 if pauses are more than RATIO times the baseline's, such as 1.2
    #[arg(long, value_name = "RATIO", requires = "baseline", value_parser = ratio)]
    fail_above: Option<f64>,
    /// What --fail-above judges
    #[arg(
        long,
        value_name = "MEASURE",
        requires = "fail_above",
        value_delimiter = ',',
        default_value = "mean"
    )]
    fail_on: Vec<Measure>,
}

fn ratio(text: &str) -> Result<f64, &'static str> {
    let ratio = text.parse().ok().filter(|it: &f64| it.is_finite() && *it >= 1.0);
    ratio.ok_or("expected a ratio of 1 or more, such as 1.2 to allow 20% more")
}

pub fn run(args: &Args, config: &Config) -> anyhow::Result<ExitCode> {
    let pipes = args.baseline.iter().chain(&args.files).filter(|path| is_stdin(path)).count();
    ensure!(pipes <= 1, "standard input can be read only once");
    if args.baseline.is_empty() {
        print(&analyze(&args.files, &config.policy)?, args.json)?;
        return Ok(ExitCode::SUCCESS);
    }
    let (baseline, new) =
        (analyze(&args.baseline, &config.policy)?, analyze(&args.files, &config.policy)?);
    let limit = args.fail_above.map(|ratio| Limit { ratio, measures: args.fail_on.clone() });
    let comparison = Comparison::new(baseline, new, limit.as_ref())?;
    print(&comparison, args.json)?;
    Ok(if comparison.regressions.is_empty() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

fn print(report: &(impl Display + serde::Serialize), json: bool) -> anyhow::Result<()> {
    let text = if json { serde_json::to_string_pretty(report)? + "\n" } else { report.to_string() };
    match io::stdout().write_all(text.as_bytes()) {
        // A reader that stops early, as `head` does, must not change the verdict.
        Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(()),
        outcome => Ok(outcome?),
    }
}
