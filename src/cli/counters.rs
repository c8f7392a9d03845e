//! `tenured counters`: what a runtime wrote, before any interpretation.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, bail};

use crate::config::Config;
use crate::event::Name;
use crate::host::{self, Process};
use crate::problem::Problem;
use crate::source::area;
use crate::source::hotspot::NOT_HOTSPOT;
use crate::source::hotspot::find::{self, Examined};
use crate::source::hotspot::perfdata::{RawCounter, Region};
use crate::text::printable;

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

/// A counter's name, and its value with its unit.
type Line = (Name, String);

pub fn run(args: &Args, config: &Config) -> anyhow::Result<()> {
    let target = &args.target;
    let tables = match target.to_str().and_then(|text| text.parse().ok()) {
        Some(pid) => {
            args.of_process(pid, config).with_context(|| format!("cannot read pid {pid}"))?
        }
        None => vec![args.of_file(target)?],
    };
    let tables: Vec<_> = tables.iter().map(|lines| align(lines)).collect();
    Ok(io::stdout().write_all(tables.join("\n").as_bytes())?)
}

impl Args {
    /// A process may be a JVM and have any number of segments too.
    fn of_process(&self, pid: u32, config: &Config) -> anyhow::Result<Vec<Vec<Line>>> {
        let process = Process::open(pid).context("it is not running")?;
        let segments = area::segments_of(&config.area.dir, process.pid());
        let mut tables =
            segments.iter().map(|segment| self.of_file(segment)).collect::<Result<Vec<_>, _>>()?;
        match find::examine(&process, config.jvm.read_memory) {
            Examined::HotSpot(Ok(perfdata)) => tables.push(self.of_perfdata(&perfdata.region)?),
            _ if !tables.is_empty() => {}
            Examined::HotSpot(Err(problem)) | Examined::Unknown(problem) => {
                bail!("{problem}\n{}", problem.fix())
            }
            Examined::OpenJ9 => bail!("it is OpenJ9\n{}", NOT_HOTSPOT.fix),
            Examined::NoJvm => bail!("it is not a JVM, and has no segment that this user can read"),
        }
        Ok(tables)
    }

    fn of_file(&self, path: &Path) -> anyhow::Result<Vec<Line>> {
        let read = || -> anyhow::Result<_> {
            let file = host::open_regular(path)?;
            if !area::is_segment(&file) {
                return Ok(self.of_perfdata(&Region::of_file(file))?);
            }
            let rows = area::dump(&file)?.into_iter();
            Ok(rows.map(|row| (row.name.into(), format!("{} {}", row.value, row.unit))).collect())
        };
        read().with_context(|| format!("cannot read {path:?}"))
    }

    fn of_perfdata(&self, region: &Region) -> Result<Vec<Line>, Problem> {
        let line = |RawCounter { name, value, unit }| {
            let is_harmless = HARMLESS_PREFIXES.iter().any(|prefix| name.starts_with(prefix));
            let value = match value {
                Ok(number) => format!("{number} {unit}"),
                Err(text) if self.show_secrets || is_harmless || text.is_empty() => {
                    format!("{text:?}")
                }
                Err(_) => "(masked; see --show-secrets)".to_owned(),
            };
            (printable(&name, MAX_NAME_LEN), value)
        };
        let mut lines: Vec<_> = region.dump()?.into_iter().map(line).collect();
        lines.sort();
        Ok(lines)
    }
}

fn align(lines: &[Line]) -> String {
    let width = lines.iter().map(|(name, _)| name.chars().count()).max().unwrap_or(0);
    lines.iter().map(|(name, value)| format!("{name:width$}  {}\n", value.trim_end())).collect()
}
