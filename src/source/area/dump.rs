//! A segment's raw contents, for `tenured counters`.

use std::fs::{self, File};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use tenured_publish::Unit;
use tenured_publish::area::SEGMENT_SUFFIX;
use tenured_publish::format::{MAGIC, WORD};

use super::decode::{Entry, Fault};
use super::entry::reader_of;
use super::identity::find_process;
use super::reader::Medium;
use super::watch::is_dead;
use crate::event::Report;
use crate::host::open_regular;
use crate::problem::Problem;

/// Its text is printable, and holds no secrets.
#[derive(Clone, Debug, PartialEq)]
pub struct Row {
    pub name: String,
    pub value: serde_json::Value,
    /// Empty for text and plain numbers.
    pub unit: &'static str,
}

pub fn is_segment(file: &File) -> bool {
    let mut magic = [0; WORD];
    file.fill(&mut magic, 0).is_ok() && magic == MAGIC.to_ne_bytes()
}

/// The live segments in the area `dir` of the process that we see as `pid`.
pub fn segments_of(dir: &Path, pid: u32) -> Vec<PathBuf> {
    let publisher = |path: &Path| {
        let file = open_regular(path).ok().filter(|file| !is_dead(file))?;
        find_process(&reader_of(&file).ok()?.header, file.metadata().ok()?.uid())
    };
    let entries = fs::read_dir(dir).into_iter().flatten().flatten();
    let files = entries.filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_file()));
    let paths = files
        .map(|entry| entry.path())
        .filter(|path| path.to_string_lossy().ends_with(SEGMENT_SUFFIX));
    let mut paths: Vec<_> = paths.filter(|path| publisher(path) == Some(pid)).collect();
    paths.sort();
    paths
}

/// Who the publisher says it is, its lifetime totals, and each counter and gauge that has a value.
pub fn dump(file: &File) -> Result<Vec<Row>, Problem> {
    rows(file).map_err(|fault| fault.of("the segment"))
}

fn rows(file: &File) -> Result<Vec<Row>, Fault> {
    let (mut reader, mut report) = (reader_of(file)?, Report::default());
    reader.read(file, &mut report)?;
    let header = &reader.header;

    let texts = [
        ("application", &header.application),
        ("runtime", &header.runtime),
        ("version", &header.version),
        ("collector", &header.collector),
        ("instance", &header.instance),
    ];
    let texts = texts.into_iter().filter_map(|(name, text)| Some(row(name, text.as_deref()?, "")));
    let mut rows: Vec<_> = texts.collect();
    rows.extend([row("pid", header.pid, ""), row("running", !is_dead(file), "")]);
    for total in report.counters.unwrap_or_default().lifetime {
        let kind = total.kind.label();
        rows.push(row(format!("pauses.{kind}.count"), total.count, ""));
        rows.push(row(format!("pauses.{kind}.time"), total.time.as_secs_f64(), "seconds"));
    }
    for (name, entry, word) in reader.table.with(&reader.status.values) {
        let number = f64::from_bits(word);
        rows.push(match *entry {
            Entry::Counter(unit) => row(format!("counter.{name}"), word, unit_name(unit)),
            _ if !number.is_finite() => continue,
            Entry::Gauge(unit) => row(format!("gauge.{name}"), number, unit_name(unit)),
            Entry::SpaceUsed => row(format!("space.{name}.used"), number as u64, "bytes"),
            Entry::SpaceCapacity => row(format!("space.{name}.capacity"), number as u64, "bytes"),
            Entry::SpaceMax => row(format!("space.{name}.max"), number as u64, "bytes"),
            _ => continue,
        });
    }
    Ok(rows)
}

fn row(name: impl Into<String>, value: impl Into<serde_json::Value>, unit: &'static str) -> Row {
    Row { name: name.into(), value: value.into(), unit }
}

fn unit_name(unit: Unit) -> &'static str {
    match unit {
        Unit::Count => "",
        Unit::Bytes => "bytes",
        Unit::Seconds => "seconds",
        Unit::Nanoseconds => "nanoseconds",
        Unit::Ratio => "ratio",
    }
}
