//! `tenured counters`: what a runtime wrote, before any interpretation.

use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, anyhow, bail};

use crate::config::Config;
use crate::discover::{self, Finding, Process, printable};
use crate::problem::Problem;
use crate::source::hsperf::{RawCounter, Region};

/// The strings that HotSpot itself chooses. Any other may hold an argument, a path or a name from
/// the program, so a counter that a later JDK adds is masked too.
const HARMLESS_PREFIXES: [&str; 6] = [
    "java.property.java.version",
    "java.property.java.vm.",
    "java.property.jdk.debug",
    "sun.gc.",
    "sun.rt.internalVersion",
    "sun.rt.jvmCapabilities",
];
const MAX_NAME_LEN: usize = 256;

#[derive(clap::Args)]
pub struct Args {
    /// A process, a perfdata file or a segment. Write ./123 for a file that is named by a number
    #[arg(value_name = "PID|FILE")]
    target: PathBuf,
    /// Also print the strings that may hold secrets, such as the JVM's arguments
    #[arg(long)]
    show_secrets: bool,
}

pub fn run(args: &Args, config: &Config) -> anyhow::Result<()> {
    let target = &args.target;
    let counters = match target.to_str().and_then(|text| text.parse().ok()) {
        Some(pid) => of_process(pid, config).with_context(|| format!("cannot read process {pid}")),
        None => of_file(target).with_context(|| format!("cannot read {}", target.display())),
    };
    Ok(print(counters?, args.show_secrets, &mut BufWriter::new(io::stdout().lock()))?)
}

fn of_process(pid: u32, config: &Config) -> anyhow::Result<Vec<RawCounter>> {
    let process = Process::open(pid).context("it is not running")?;
    match discover::examine(&process, config.jvm.read_memory) {
        Finding::Jvm(Ok(perfdata)) => perfdata.region.dump().map_err(with_fix),
        Finding::Jvm(Err(problem)) | Finding::Unknown(problem) => Err(with_fix(problem)),
        Finding::NoJvm => bail!("it is not a JVM, and has no segment in the area"),
    }
}

fn of_file(path: &Path) -> anyhow::Result<Vec<RawCounter>> {
    let file = discover::open_regular(path)?;
    Ok(Region::of_file(file).dump()?)
}

fn with_fix(problem: Problem) -> anyhow::Error {
    anyhow!("{problem}\n{}", problem.fix())
}

fn print(
    mut counters: Vec<RawCounter>,
    show_secrets: bool,
    out: &mut impl Write,
) -> io::Result<()> {
    counters.sort_by(|a, b| a.name.cmp(&b.name));
    let names: Vec<_> = counters.iter().map(|it| printable(&it.name, MAX_NAME_LEN)).collect();
    let width = names.iter().map(|name| name.chars().count()).max().unwrap_or(0);
    for (name, RawCounter { value, unit, .. }) in names.iter().zip(&counters) {
        let is_harmless = HARMLESS_PREFIXES.iter().any(|prefix| name.starts_with(prefix));
        let value = match value {
            Ok(number) => format!("{number} {unit}"),
            Err(text) if show_secrets || is_harmless || text.is_empty() => format!("{text:?}"),
            Err(_) => "(masked; see --show-secrets)".to_owned(),
        };
        writeln!(out, "{name:width$}  {}", value.trim_end())?;
    }
    out.flush()
}
