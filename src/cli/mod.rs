//! The command line.

mod analyze;
mod backfill;
mod counters;
mod demo;
mod flags;
mod health;
mod list;
mod logging;
mod reload;
mod serve;
mod top;

use std::io::{self, ErrorKind, Write};
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;

use clap::{CommandFactory, Parser, Subcommand};

use crate::config::Config;
use flags::Flags;

/// Makes garbage collection observable.
///
/// With no command, it watches every JVM, every Go, .NET and Python program and every publishing
/// runtime on this host. It says what is wrong with their collectors, and serves their pauses, phases
/// and forecasts to Prometheus.
#[derive(Parser)]
#[command(name = "tenured", version)]
struct Cli {
    #[command(subcommand)]
    command: Option<Command>,
    #[command(flatten)]
    flags: Flags,
}

#[derive(Subcommand)]
enum Command {
    /// Serve, with simulated runtimes so that there is something to see
    Demo,
    /// Show each runtime on this host, how it is read, and why not
    List(list::Args),
    /// Watch a running daemon's runtimes in the terminal
    Top(top::Args),
    /// Print the raw counters of a runtime or a file
    Counters(counters::Args),
    /// Report on a GC log, or compare it with a baseline
    Analyze(analyze::Args),
    /// Print what the daemon would have exported during a GC log, as OpenMetrics
    Backfill(backfill::Args),
    /// Check the configuration and exit
    CheckConfig {
        /// The file to check, instead of --config.file
        file: Option<PathBuf>,
    },
    /// Exit with 0 if the daemon on this host is ready, and with 1 if not
    Health,
    /// Print the manual page
    #[command(hide = true)]
    Man,
    /// Print a shell's completion script
    #[command(hide = true)]
    Completions { shell: clap_complete::Shell },
}

/// The exit status of a command that could not do its job. 1 is left for a verdict, as in `diff`.
const TROUBLE: u8 = 2;

pub fn main() -> ExitCode {
    match run(Cli::parse()) {
        Ok(status) => status,
        Err(error) if is_closed_pipe(&error) => ExitCode::SUCCESS,
        Err(error) => {
            _ = writeln!(io::stderr(), "tenured: {error:#}");
            ExitCode::from(TROUBLE)
        }
    }
}

fn run(Cli { command, mut flags }: Cli) -> anyhow::Result<ExitCode> {
    if let Some(Command::CheckConfig { file: Some(file) }) = &command {
        flags.config_file = Some(file.clone());
    }
    let config = flags.resolve()?;
    // Only these need the certificates and passwords, which others may not be allowed to read.
    let check_web = || {
        config.web.check().map_err(|error| match flags.file() {
            Some(file) => error.context(format!("cannot serve as set up in {}", file.display())),
            None => error,
        })
    };
    match command {
        None => {
            check_web()?;
            serve::run(config, || flags.resolve(), |_| Ok(()))?;
        }
        Some(Command::Demo) => {
            check_web()?;
            // Its runtimes are as young as the daemon, and would be hidden for the first seconds.
            let show_at_once = |mut config: Config| {
                config.collector.min_age = Duration::ZERO;
                config
            };
            serve::run(
                show_at_once(config),
                || flags.resolve().map(show_at_once),
                |config| demo::start(&config.area.dir),
            )?;
        }
        Some(Command::List(args)) => list::run(&args, &config)?,
        Some(Command::Top(args)) => top::run(&args, &config)?,
        Some(Command::Counters(args)) => counters::run(&args, &config)?,
        Some(Command::Analyze(args)) => return analyze::run(&args, &config),
        Some(Command::Backfill(args)) => backfill::run(&args, &config)?,
        Some(Command::CheckConfig { .. }) => {
            logging::start(&config.log);
            check_web()?;
            writeln!(io::stdout(), "The configuration is valid.")?;
        }
        Some(Command::Health) => return health::run(&config),
        Some(Command::Man) => clap_mangen::Man::new(Cli::command()).render(&mut io::stdout())?,
        Some(Command::Completions { shell }) => {
            // It would panic on a closed pipe.
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "tenured", &mut script);
            io::stdout().write_all(&script)?;
        }
    }
    Ok(ExitCode::SUCCESS)
}

/// As when the output goes to `head`, which is no failure of ours.
fn is_closed_pipe(error: &anyhow::Error) -> bool {
    error.downcast_ref::<io::Error>().is_some_and(|error| error.kind() == ErrorKind::BrokenPipe)
}
