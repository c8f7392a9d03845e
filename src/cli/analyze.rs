//! `tenured analyze`.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Read, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, ensure};

use crate::analyze::{
    Analysis, Criteria, Limit, Measure, Moment, Options, Window, analyze, is_stdin,
};
use crate::config::Config;
use crate::diagnose::Severity;

const GATE: &str = "Failing a build";

#[derive(clap::Args)]
pub struct Args {
    /// A HotSpot GC log, or the files, folder or archive of a rotated one; - is standard input
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    /// Print JSON
    #[arg(long)]
    json: bool,
    /// Also write the report with its charts, as one file that needs no network; - prints only that
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
    /// Leave out what came before this uptime or date, such as 10m or "2026-03-01 14:30"
    #[arg(long, value_name = "TIME")]
    since: Option<Moment>,
    /// Leave out what came after this uptime or date
    #[arg(long, value_name = "TIME")]
    until: Option<Moment>,
    /// Compare with this earlier log; repeat it for each file of a rotated one
    #[arg(long, value_name = "OLD")]
    baseline: Vec<PathBuf>,
    /// Exit with 1 if a measure is more than RATIO times the baseline's, such as 1.2
    #[arg(long, value_name = "RATIO", requires = "baseline", value_parser = ratio, help_heading = GATE)]
    fail_above: Option<f64>,
    /// What --fail-above judges; stable does not depend on how busy the host is
    #[arg(
        long,
        value_name = "MEASURE",
        requires = "fail_above",
        value_delimiter = ',',
        default_value = "mean",
        help_heading = GATE
    )]
    fail_on: Vec<Measure>,
    /// Exit with 1 if a measure is over its limit, such as p99=200ms,live=512m,full=0
    #[arg(long, value_name = "MEASURE=AMOUNT", value_delimiter = ',', help_heading = GATE)]
    limit: Vec<Limit>,
    /// Exit with 1 if there is a finding of this severity or a worse one
    #[arg(long, value_name = "SEVERITY", help_heading = GATE)]
    fail_on_finding: Option<Severity>,
}

fn ratio(text: &str) -> Result<f64, &'static str> {
    let ratio = text.parse().ok().filter(|ratio: &f64| ratio.is_finite() && *ratio >= 1.0);
    ratio.ok_or("expected a ratio of 1 or more, such as 1.2 to allow 20% more")
}

pub fn run(args: &Args, config: &Config) -> anyhow::Result<ExitCode> {
    let pipes = args.baseline.iter().chain(&args.files).filter(|path| is_stdin(path)).count();
    ensure!(pipes <= 1, "standard input can be read only once");
    let html_file = args.html.as_deref().filter(|path| *path != "-");
    let prints_html = args.html.is_some() && html_file.is_none();
    ensure!(!(prints_html && args.json), "--json and --html - cannot both have standard output");
    if let Some(path) = html_file {
        ensure!(
            may_replace(path),
            "--html would overwrite {path:?}, which is not a report. Name the report first, as in \
             --html report.html gc.log"
        );
    }

    let mut analysis = args.analysis(config)?;
    let html = analysis.take_document().map(|document| document.to_html());
    if let Some((path, html)) = html_file.zip(html.as_ref()) {
        fs::write(path, html).with_context(|| format!("cannot write {path:?}"))?;
    }
    print(&match html {
        Some(html) if prints_html => html,
        _ if args.json => serde_json::to_string_pretty(&analysis)? + "\n",
        _ => analysis.to_string(),
    })?;
    Ok(if analysis.passes() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

impl Args {
    fn analysis(&self, config: &Config) -> anyhow::Result<Analysis> {
        let options = Options {
            settings: &config.policy,
            window: Window { since: self.since, until: self.until },
            with_charts: self.html.is_some(),
        };
        let baseline = (!self.baseline.is_empty()).then(|| analyze(&self.baseline, &options));
        let baseline = baseline.transpose().context("in the baseline")?;
        let criteria = Criteria {
            ratio: self.fail_above,
            measures: self.fail_on.clone(),
            limits: self.limit.clone(),
            severity: self.fail_on_finding,
        };
        Analysis::new(analyze(&self.files, &options)?, baseline, &criteria)
    }
}

/// `--html gc.log*` is an easy slip, and it must not cost a log.
fn may_replace(path: &Path) -> bool {
    const OPENING: &[u8] = b"<!doctype html";
    let has_content = fs::metadata(path).is_ok_and(|file| file.is_file() && file.len() > 0);
    let mut start = [0; OPENING.len()];
    !has_content
        || path.extension().is_some_and(|extension| extension == "html")
        || File::open(path).and_then(|mut file| file.read_exact(&mut start)).is_ok()
            && start == OPENING
}

fn print(text: &str) -> anyhow::Result<()> {
    match io::stdout().write_all(text.as_bytes()) {
        // A reader that stops early, as `head` does, must not change the verdict.
        Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(()),
        outcome => Ok(outcome?),
    }
}
