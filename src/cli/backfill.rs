//! `tenured backfill`.

use std::collections::HashSet;
use std::io::{self, BufWriter, Write};
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, ensure};
use clap::builder::NonEmptyStringValueParser;
use jiff::Timestamp;

use crate::backfill::{Backfill, Options};
use crate::config::Config;
use crate::event::Name;
use crate::export;

#[derive(clap::Args)]
pub struct Args {
    /// A HotSpot GC log or the files of a rotated one, as text or gzip; - is standard input
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    /// The time between samples
    #[arg(long, value_name = "DURATION", default_value = "1m", value_parser = step)]
    step: Duration,
    /// The `application` label
    #[arg(long, value_name = "NAME", default_value = "backfill")]
    #[arg(value_parser = NonEmptyStringValueParser::new())]
    application: String,
    /// Add a label to every series, such as job=tenured; it can be repeated
    #[arg(long, value_name = "NAME=VALUE", value_parser = label)]
    label: Vec<(Name, Name)>,
    /// When the JVM started, for a log without dates, such as 2026-03-01T08:00Z [default: the log
    /// ends when its file was last written]
    #[arg(long, value_name = "TIME", value_parser = start)]
    start: Option<Timestamp>,
}

fn step(text: &str) -> Result<Duration, &'static str> {
    let is_usable =
        |step: &Duration| step.subsec_nanos() == 0 && (1..=3600).contains(&step.as_secs());
    let step = humantime::parse_duration(text).ok().filter(is_usable);
    step.ok_or("expected whole seconds from 1s to 1h, such as 15s or 1m")
}

fn start(text: &str) -> Result<Timestamp, &'static str> {
    let time = text.parse().ok().filter(|time| *time >= Timestamp::UNIX_EPOCH);
    time.ok_or("expected a time with its zone, such as 2026-03-01T08:00Z or 2026-03-01T09:00+01:00")
}

fn label(text: &str) -> anyhow::Result<(Name, Name)> {
    let pattern = regex_lite::Regex::new(r"^([a-zA-Z_]\w*)=(.+)$").expect("the pattern is sound");
    let found = pattern.captures(text).context("expected NAME=VALUE, such as job=tenured")?;
    let (_, [name, value]) = found.extract();
    let is_taken = ["application", "pid", "le"].contains(&name)
        || name.starts_with("__")
        || export::metrics().any(|metric| metric.labels.contains(&name));
    ensure!(!is_taken, "tenured sets the label `{name}` itself");
    Ok((name.into(), value.into()))
}

pub fn run(args: &Args, config: &Config) -> anyhow::Result<()> {
    let mut names = HashSet::new();
    for (name, _) in &args.label {
        ensure!(names.insert(name), "the label `{name}` is given twice");
    }
    let options = Options {
        application: args.application.as_str().into(),
        labels: args.label.clone(),
        step: args.step,
        start: args.start.map(Into::into),
        policy: config.policy.clone(),
        metrics: config.metrics.clone(),
    };
    let backfill = Backfill::replay(&args.files, &options)?;
    if let Some(end) = backfill.assumed_end {
        let end = humantime::format_rfc3339_seconds(end);
        let note = format!("the log has no dates, so it is taken to end at {end}; see --start");
        _ = writeln!(io::stderr(), "tenured: {note}");
    }
    let mut out = BufWriter::new(io::stdout().lock());
    backfill.write(&mut out)?;
    Ok(out.flush()?)
}
