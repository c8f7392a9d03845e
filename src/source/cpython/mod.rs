//! CPython from 3.15 on, read from the statistics that it keeps for tools outside the process.

mod ledger;
mod offsets;
mod program;
mod reader;
mod statistics;

use std::io;

use super::inspect::{self, Sighting};
use super::{Family, Probe, Recognition, hints};
use crate::event::Traits;
use crate::host::{Executable, ExecutableId, Process, executable_name, maps};
use crate::naming::Namer;
use offsets::{FIRST_MINOR, Version};
pub use reader::{CpythonReader, Home};

pub static FAMILY: Family = Family {
    name: "cpython",
    metrics: &[],
    reasons: &[],
    probe: |setup| {
        setup.if_reading_memory(CpythonProbe { namer: setup.namer.clone(), hints: setup.hints })
    },
};

const RUNTIME_SECTION: &str = ".PyRuntime";

struct CpythonProbe {
    namer: Namer,
    hints: bool,
}

impl Probe for CpythonProbe {
    fn recognise(&self, process: &Process) -> Recognition {
        let is_wanted = |sighting: &Sighting| sighting.reader.is_ok() || self.hints;
        inspect::recognise(sight(process).map(|found| found.filter(is_wanted)), &self.namer)
    }
}

/// An older release is told by its files, so its memory is never read.
fn sight(process: &Process) -> io::Result<Option<Sighting>> {
    let executable = ExecutableId::of(process.dir(), c"exe")?;
    let name = executable_name(process)?;
    let Some((home, minor)) = find_interpreter(process, &name)? else { return Ok(None) };
    let command_line = process.strings("cmdline");
    // A server that has rewritten its title no longer shows what it was started with.
    let is_as_started = command_line.first().is_some_and(|own| !own.contains([' ', ':']));
    let program = match name.starts_with("python") {
        true if is_as_started => program::name(&command_line[1..]),
        true => program::name(&[]),
        false => &name,
    };
    Ok(Some(Sighting {
        runtime: "cpython",
        version: minor.map(|minor| format!("3.{minor}").into()),
        collector: Some("generational"),
        program: program.to_owned(),
        traits: Traits::PLAIN,
        executable,
        reader: match minor >= Some(FIRST_MINOR) {
            true => Ok(Box::new(CpythonReader::new(home))),
            false => Err(hints::for_cpython()),
        },
    }))
}

/// Where the interpreter is, in the executable or in a library, and its minor version if known.
fn find_interpreter(process: &Process, name: &str) -> io::Result<Option<(Home, Option<u8>)>> {
    let file = Executable::open(process)?;
    if let Some(section) = file.addresses(process, &[RUNTIME_SECTION])?.pop() {
        let start = file.content(RUNTIME_SECTION, 16)?.unwrap_or_default();
        let words = Vec::from_iter(start.as_chunks().0.iter().copied().map(u64::from_le_bytes));
        let minor = Version::of(&words).map(Version::minor).or_else(|| minor_in(name));
        return Ok(Some((Home::Section(section), minor)));
    }
    let mut found = None;
    maps::for_each(maps::open(process)?, |mapping| {
        let library = mapping.path.file_name().and_then(|name| name.to_str()?.strip_prefix("lib"));
        if let Some(minor) = library.and_then(minor_in) {
            found.get_or_insert((Home::Library(mapping.addresses.start), Some(minor)));
        }
    })?;
    Ok(found)
}

/// From a name such as `python3.12` or `python3.15t.so.1.0`.
fn minor_in(name: &str) -> Option<u8> {
    name.strip_prefix("python3.")?
        .split(|letter: char| !letter.is_ascii_digit())
        .next()?
        .parse()
        .ok()
}
