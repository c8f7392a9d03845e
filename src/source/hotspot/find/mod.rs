//! Tells whether a process is a JVM, and reaches its counters.
//!
//! The search starts from what the process has mapped, never from the files in `/tmp`. So a file
//! left by `kill -9` is never looked at, and of two JVMs that share `/tmp` and a pid, neither is
//! taken for the other.

mod maps;
pub mod memory;

use std::fs::File;
use std::io;
use std::ops::Range;
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::time::Duration;

use super::reasons::{MEMORY_UNREADABLE, PERFDATA_DISABLED, PERFDATA_HIDDEN};
use crate::host::files::{Pin, as_seen_by};
use crate::host::process::{ProcStatus, Process, user_name};
use crate::host::reasons::{FILE_REFUSED, PERMISSION_DENIED, READ_FAILED, cannot_read};
use crate::problem::Problem;
use crate::source::hotspot::perfdata::{Region, layout};
use maps::{MappedFile, Maps};
use memory::find_counters;

const THE_FILE: &str = "its perfdata file";

pub enum Examined {
    NoJvm,
    /// Whether it is a JVM could not be told this time.
    Unknown(Problem),
    HotSpot(Result<Perfdata, Problem>),
    OpenJ9,
}

pub struct Perfdata {
    pub region: Region,
    /// `perfdata` for a file, or `memory`.
    pub source: &'static str,
}

/// May block for as long as the process, or a file system under it, likes.
pub fn examine(process: &Process, read_memory: bool) -> Examined {
    let maps = match read_maps(process).map_err(|error| cannot_read("its memory map", error)) {
        Ok(maps) => maps,
        Err(denial) if denial.reason == &PERMISSION_DENIED => return examine_outside(process),
        Err(failure) => return Examined::Unknown(failure),
    };
    Examined::HotSpot(match &maps {
        Maps { has_openj9: true, .. } => return Examined::OpenJ9,
        Maps { perfdata: Some(mapped), .. } => from_mapping(process, &maps, mapped, read_memory),
        Maps { libjvm: Some(libjvm), has_libjava: true, .. } if read_memory => {
            from_private_memory(process, &maps, *libjvm)
        }
        Maps { libjvm: Some(_), has_libjava: true, .. } => {
            Err(disabled(process)
                .unwrap_or_else(|| PERFDATA_HIDDEN.because("it has no perfdata file")))
        }
        _ => return Examined::NoJvm,
    })
}

fn read_maps(process: &Process) -> io::Result<Maps> {
    Maps::parse(crate::host::maps::open(process)?, process.status().inner_pid)
}

/// Makes do with what anyone may know of a process. Its file may be readable all the same, as when
/// it is our own user's and `java` has a file capability.
fn examine_outside(process: &Process) -> Examined {
    if let Some(perfdata) = from_shared_tmp(process) {
        return Examined::HotSpot(Ok(perfdata));
    }
    if process.program() != "java" && !process.has_thread_named("VM Thread") {
        return Examined::NoJvm;
    }
    let detail = format!("cannot look into this process of uid {}", process.uid());
    Examined::HotSpot(Err(PERMISSION_DENIED.because(detail)))
}

fn from_shared_tmp(process: &Process) -> Option<Perfdata> {
    let ProcStatus { pid, inner_pid, uid, .. } = process.status();
    let path = format!("hsperfdata_{}/{pid}", user_name(uid).filter(|_| pid == inner_pid)?);
    let pin = Pin::beneath(File::open("/tmp").ok()?, Path::new(&path), THE_FILE).ok()?;
    // A file that is older than the process was left by an earlier one with its pid.
    let written = pin.metadata().ok()?.modified().ok()? + Duration::from_millis(100);
    (written >= process.started()?).then(|| from_file(pin, uid).ok())?
}

fn from_mapping(
    process: &Process,
    maps: &Maps,
    mapped: &MappedFile,
    read_memory: bool,
) -> Result<Perfdata, Problem> {
    let file = Pin::inside(process, &as_seen_by(process, &mapped.path), THE_FILE).and_then(|pin| {
        // Not the device as well, which overlayfs and btrfs report differently in the two places.
        if pin.metadata()?.ino() != mapped.inode {
            return Err(FILE_REFUSED.because("its perfdata file has been replaced"));
        }
        from_file(pin, process.uid())
    });
    match file {
        Err(_) if read_memory => from_memory(open_memory(process, maps)?, mapped.addresses.clone()),
        Err(failure) if failure.reason == &READ_FAILED => {
            Err(PERFDATA_HIDDEN.because(failure).with_fix(
                "Set `jvm.read_memory = true`, or keep tmp cleaners out of /tmp/hsperfdata_*.",
            ))
        }
        file => file,
    }
}

fn from_file(pin: Pin, owner: u32) -> Result<Perfdata, Problem> {
    within_limit(pin.metadata()?.len())?;
    Ok(Perfdata { region: Region::of_file(pin.open(owner)?), source: "perfdata" })
}

fn from_private_memory(process: &Process, maps: &Maps, libjvm: u64) -> Result<Perfdata, Problem> {
    let memory =
        open_memory(process, maps).map_err(|denial| disabled(process).unwrap_or(denial))?;
    match find_counters(&memory, libjvm) {
        Ok(Some(addresses)) => from_memory(memory, addresses),
        Ok(None) => Err(PERFDATA_DISABLED.because(RUNS_WITHOUT)),
        Err(error) => Err(MEMORY_UNREADABLE.because(format!("cannot find its counters: {error}"))),
    }
}

fn from_memory(file: File, addresses: Range<u64>) -> Result<Perfdata, Problem> {
    let len = within_limit(addresses.end - addresses.start)?;
    Ok(Perfdata { region: Region { file, offset: addresses.start, len }, source: "memory" })
}

fn open_memory(process: &Process, maps: &Maps) -> Result<File, Problem> {
    let failed = |error| cannot_read("its memory, and it has no perfdata file", error);
    let memory = process.open_file("mem").map_err(failed)?;
    // Having chosen the addresses, a process could exec a privileged program for us to read. The
    // descriptor stays with the program that it was opened on, so one check is enough.
    let uid = ProcStatus::read(process.dir(), "status").map_err(failed)?.uid;
    if uid != process.uid() || read_maps(process).map_err(failed)? != *maps {
        return Err(MEMORY_UNREADABLE.because("it has changed user or program since it was found"));
    }
    Ok(memory)
}

fn within_limit(len: u64) -> Result<u64, Problem> {
    let refusal = || format!("its perfdata is {len} bytes long, and the limit is 2 MiB");
    if len <= layout::MAX_LEN as u64 { Ok(len) } else { Err(FILE_REFUSED.because(refusal())) }
}

const RUNS_WITHOUT: &str = "it runs with -XX:-UsePerfData";

/// Spares the operator granting access to memory that has no counters in it.
fn disabled(process: &Process) -> Option<Problem> {
    let arguments = process.strings("cmdline");
    let last =
        arguments.iter().rfind(|flag| flag.starts_with("-XX:") && flag.ends_with("UsePerfData"))?;
    (last == "-XX:-UsePerfData").then(|| PERFDATA_DISABLED.because(RUNS_WITHOUT))
}
