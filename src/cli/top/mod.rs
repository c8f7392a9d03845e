//! `tenured top`: the status page in a terminal, from a running daemon's API.

mod app;
mod charts;
mod client;
mod columns;
mod filter;
mod fleet;
mod format;
mod notices;
mod pause;
mod runtime;
mod session;
#[cfg(test)]
mod tests;
mod theme;

use std::io::{self, IsTerminal, Write};
use std::time::Duration;

use anyhow::ensure;
use comfy_table::{CellAlignment, Table, presets};
use ratatui::text::Line;

use crate::config::Config;
use crate::report::Listing;
use client::Client;
use columns::COLUMNS;

#[derive(clap::Args)]
pub struct Args {
    /// The daemon, such as https://db7:10074 [default: the one on this host]
    url: Option<String>,
    /// Time between refreshes
    #[arg(long, value_name = "TIME", default_value = "1s", value_parser = humantime::parse_duration)]
    interval: Duration,
    /// Print one plain table and exit, as when the output is piped
    #[arg(long)]
    once: bool,
    #[command(flatten)]
    access: client::Access,
}

pub fn run(args: &Args, config: &Config) -> anyhow::Result<()> {
    ensure!(args.interval >= Duration::from_millis(100), "--interval must be at least 100ms");
    let client = match &args.url {
        Some(url) => Client::new(url, &args.access)?,
        None => Client::new(&config.web.local_authority()?, &args.access)?,
    };
    // Before the screen is taken over, so that a failure stays readable.
    let listing = client.listing()?;
    if args.once || !io::stdout().is_terminal() {
        return Ok(print_plain(&listing, &mut io::stdout().lock())?);
    }
    session::run(client, listing, args.interval)
}

fn print_plain(listing: &Listing, out: &mut impl Write) -> io::Result<()> {
    let runtimes = listing.every_runtime();
    let mut table = Table::new();
    table.load_preset(presets::NOTHING).set_header(COLUMNS.iter().map(|column| column.title));
    for runtime in &runtimes {
        table.add_row(COLUMNS.iter().map(|column| (column.text)(runtime)));
    }
    for (printed, column) in table.column_iter_mut().zip(COLUMNS) {
        printed.set_padding((0, 2));
        if column.is_number {
            printed.set_cell_alignment(CellAlignment::Right);
        }
    }
    writeln!(out, "{}", table.trim_fmt())?;

    let mut explain = |who: &str, lines: Vec<Line>| match lines.is_empty() {
        true => Ok(()),
        false => writeln!(out, "\n{who}:")
            .and(lines.iter().try_for_each(|line| writeln!(out, "  {line}"))),
    };
    explain("This host", notices::of_host(listing))?;
    for runtime in &runtimes {
        let who = format!("{} (pid {})", runtime.application, runtime.pid);
        explain(&who, notices::of_runtime(runtime, false))?;
    }
    if runtimes.is_empty() {
        writeln!(out, "\n{}", fleet::NO_RUNTIMES)?;
    }
    Ok(())
}
