//! `tenured list`: reads each runtime once, as a daemon with the same rights and settings would.

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::thread;
use std::time::Duration;

use anyhow::Context;
use comfy_table::{Table, presets};

use crate::collector::{self, Collector};
use crate::config::Config;
use crate::event::Name;
use crate::problem::Severity;
use crate::report::{Listing, Problem, Summary};
use crate::source::area::AreaFinder;
use crate::source::{Finder, ProcessFinder, Setup};

#[derive(clap::Args)]
pub struct Args {
    /// Print JSON, in the shape of /api/v1/runtimes
    #[arg(long)]
    json: bool,
}

pub fn run(args: &Args, config: &Config) -> anyhow::Result<()> {
    let mut listing = look(config)?;
    listing.runtimes.sort_by_key(|runtime| {
        (runtime.application.clone(), runtime.pid.len(), runtime.pid.clone())
    });
    let mut out = io::stdout().lock();
    if args.json {
        writeln!(out, "{}", serde_json::to_string_pretty(&listing)?)?;
    } else {
        print(&listing, &mut out)?;
    }
    Ok(())
}

fn look(config: &Config) -> anyhow::Result<Listing> {
    super::serve::raise_open_file_limit();
    let finders: Vec<Box<dyn Finder>> = vec![
        Box::new(AreaFinder::read_only(config.area.dir.clone()).with_namer(&config.namer())),
        Box::new(ProcessFinder::new(&Setup { hints: true, ..config.sources() })),
    ];
    let settings = collector::Settings { min_age: Duration::ZERO, ..config.collector.clone() };
    let mut collector = Collector::start(&settings, &config.policy, finders)
        .context("cannot start the collector")?;
    let fleet = collector.fleet();
    while !fleet.is_ready() {
        thread::sleep(Duration::from_millis(5));
        collector.supervise();
    }
    Ok(Listing::of(&fleet.snapshot()))
}

fn print(listing: &Listing, out: &mut impl Write) -> io::Result<()> {
    if listing.runtimes.is_empty() {
        writeln!(out, "No JVM, Go, .NET or Python program is running, and nothing is publishing.")?;
    } else {
        writeln!(out, "{}", table(&listing.runtimes).trim_fmt())?;
    }

    // Runtimes that have the same problem share one explanation.
    let mut explanations = BTreeMap::<_, Vec<&str>>::new();
    let of_host = listing.problems.iter().map(|problem| (problem, "this host"));
    let of_runtimes = listing
        .runtimes
        .iter()
        .flat_map(|runtime| runtime.problems.iter().map(|problem| (problem, &*runtime.pid)));
    for (Problem { severity, reason, detail, fix }, whose) in of_host.chain(of_runtimes) {
        explanations.entry((severity, reason, detail, fix)).or_default().push(whose);
    }
    for ((_, reason, detail, fix), whose) in explanations.iter().rev() {
        writeln!(out, "\n{reason} ({})\n  why: {detail}\n  fix: {fix}", whose.join(", "))?;
    }
    Ok(())
}

fn table(runtimes: &[Summary]) -> Table {
    let mut table = Table::new();
    table.load_preset(presets::NOTHING);
    table.set_header([
        "PID",
        "APPLICATION",
        "USER",
        "RUNTIME",
        "COLLECTOR",
        "SOURCES",
        "READ",
        "NOTES",
    ]);
    for runtime in runtimes {
        let read = match runtime.problems.iter().map(|problem| problem.severity).max() {
            Some(Severity::Unreadable) => "no",
            Some(Severity::Partial) => "partly",
            Some(Severity::Advice) | None => "yes",
        };
        table.add_row([
            runtime.pid.to_string(),
            runtime.application.to_string(),
            join(&runtime.user, ""),
            join([&runtime.runtime].into_iter().chain(&runtime.version), " "),
            join(&runtime.collector, ""),
            join(&runtime.sources, "+"),
            read.to_owned(),
            join(runtime.problems.iter().map(|problem| &problem.reason), ","),
        ]);
    }
    table.column_iter_mut().for_each(|column| _ = column.set_padding((0, 2)));
    table
}

/// A dash stands for nothing, so that no cell is empty.
fn join<'a>(names: impl IntoIterator<Item = &'a Name>, separator: &str) -> String {
    let names: Vec<_> = names.into_iter().map(Name::as_str).collect();
    if names.is_empty() { "-".to_owned() } else { names.join(separator) }
}
