//! .NET programs, read from the records that the collector keeps for `GC.GetGCMemoryInfo`.
//!
//! EventPipe would tell more, but its client writes commands that make the runtime start a thread.

mod current;
mod ledger;
mod reader;
mod records;

use std::io;
use std::path::Path;

use super::inspect::{self, Sighting, VERSION_TOO_OLD};
use super::{Family, Probe, Recognition};
use crate::event::{Knob, Name, Traits};
use crate::host::{ExecutableId, Process, executable_name, maps};
use crate::naming::Namer;
pub use reader::DotnetReader;

pub static FAMILY: Family = Family {
    name: "dotnet",
    metrics: &[],
    reasons: &[],
    probe: |setup| setup.if_reading_memory(DotnetProbe(setup.namer.clone())),
};

const TRAITS: Traits =
    Traits { knobs: &[(Knob::HeapCensus, "dotnet-gcdump report -p PID")], ..Traits::PLAIN };

const OLDEST_MAJOR: u32 = 8;
const LAUNCHER: &str = "dotnet";

struct DotnetProbe(Namer);

impl Probe for DotnetProbe {
    fn recognise(&self, process: &Process) -> Recognition {
        inspect::recognise(sight(process), &self.0)
    }

    /// By the time that it has as many threads as a JVM, it has chosen its collector.
    fn needs_threads(&self) -> bool {
        true
    }
}

fn sight(process: &Process) -> io::Result<Option<Sighting>> {
    let executable = ExecutableId::of(process.dir(), c"exe")?;
    let (mut runtime, mut own_collector) = (None, None);
    maps::for_each(maps::open(process)?, |mapping| {
        let start = mapping.addresses.start;
        match mapping.path.file_name().and_then(|name| name.to_str()) {
            Some("libcoreclr.so") => _ = runtime.get_or_insert((start, version_of(mapping.path))),
            Some("libclrgc.so" | "libclrgcexp.so") => _ = own_collector.get_or_insert(start),
            _ => {}
        }
    })?;
    let Some((library, version)) = runtime else { return Ok(None) };
    let is_too_old = version.as_ref().is_some_and(|&(major, _)| major < OLDEST_MAJOR);
    let is_server = process.has_thread_named(".NET Server GC");
    Ok(Some(Sighting {
        runtime: "dotnet",
        version: version.map(|(_, version)| version),
        collector: Some(if is_server { "server" } else { "workstation" }),
        program: program(executable_name(process)?, &process.strings("cmdline")),
        traits: TRAITS,
        executable,
        reader: match is_too_old {
            true => Err(VERSION_TOO_OLD.because("it runs on a .NET older than 8")),
            false => Ok(Box::new(DotnetReader::new(own_collector.unwrap_or(library)))),
        },
    }))
}

/// A shared runtime lies in a folder named after its version. A self-contained program's does not.
fn version_of(library: &Path) -> Option<(u32, Name)> {
    let folder = library
        .parent()
        .filter(|folder| folder.with_file_name("").ends_with("Microsoft.NETCore.App"));
    let number = folder?.file_name()?.to_str()?.split('-').next()?;
    let parts = number.split('.').map(|part| part.parse().ok()).collect::<Option<Vec<u32>>>()?;
    let [major, minor, patch] = parts[..] else { return None };
    Some((major, format!("{major}.{minor}.{patch}").into()))
}

/// The executable, or the assembly that the launcher was given.
fn program(executable: String, command_line: &[String]) -> String {
    let assembly = launched_assembly(command_line).filter(|_| executable == LAUNCHER);
    assembly.map_or(executable, str::to_owned)
}

/// From `dotnet [exec] [--option value]... Shop.dll`. Later words belong to the program or to a
/// command such as `dotnet run`, and may be secret.
fn launched_assembly(command_line: &[String]) -> Option<&str> {
    let mut words = command_line.iter().skip(1).peekable();
    words.next_if(|word| *word == "exec");
    while words.next_if(|word| word.starts_with("--")).is_some() {
        words.next();
    }
    let path = Path::new(words.next()?);
    path.extension().filter(|ending| ["dll", "exe"].iter().any(|known| *ending == *known))?;
    path.file_stem()?.to_str()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_shared_runtime_tells_its_version() {
        let version = |folder: &str| version_of(&Path::new(folder).join("libcoreclr.so"));
        let shared = "/usr/lib/dotnet/shared/Microsoft.NETCore.App";
        assert_eq!(version(&format!("{shared}/8.0.15")), Some((8, "8.0.15".into())));
        assert_eq!(version(&format!("{shared}/11.0.0-rc.1.2")), Some((11, "11.0.0".into())));
        assert_eq!(version("/opt/shop/1.4.2"), None);
    }

    #[test]
    fn a_program_is_its_own_executable_or_the_launchers_assembly() {
        let name = |executable: &str, line: &str| {
            program(executable.into(), &Vec::from_iter(line.split(' ').map(str::to_owned)))
        };
        assert_eq!(name("dotnet", "dotnet exec /app/Shop.Api.dll plugin.dll"), "Shop.Api");
        assert_eq!(name("dotnet", "dotnet --roll-forward Major Shop.exe key.dll"), "Shop");
        assert_eq!(name("dotnet", "dotnet exec --depsfile deps.dll Shop.dll"), "Shop");
        assert_eq!(name("dotnet", "dotnet run -- --token=secret.dll"), "dotnet");
        assert_eq!(name("Shop.Api", "./Shop.Api plugin.dll"), "Shop.Api");
        assert_eq!(name("dotnet", "dotnet run secret"), "dotnet");
    }
}
