//! Go programs, read from the globals that their runtime keeps whether or not anyone asks.
//!
//! ```text
//! release ──> reader ──> ring, work ──> ledger ──> events
//!                   └──> pacer, stops ───────────> readings
//! ```

mod ledger;
mod metrics;
mod pacer;
mod reader;
mod release;
mod ring;
mod stops;
mod work;

use std::io;

use super::inspect::{self, Sighting, VERSION_TOO_OLD};
use super::{Family, Probe, Recognition};
use crate::event::{Knob, LiveDataFrom, Traits};
use crate::host::{Executable, ExecutableId, Process, executable_name};
use crate::naming::Namer;
pub use reader::GoReader;
pub use release::{Layout, Release};

pub static FAMILY: Family = Family {
    name: "go",
    metrics: &[metrics::METRICS],
    reasons: &[],
    probe: |setup| setup.if_reading_memory(GoProbe(setup.namer.clone())),
};

const TRAITS: Traits = Traits {
    live_data: LiveDataFrom::CyclePauses,
    knobs: &[
        (Knob::HeapMax, "GOMEMLIMIT={}MiB"),
        (Knob::HeapGrowth, "GOGC={}"),
        (Knob::Processors, "GOMAXPROCS={}"),
        (Knob::HeapCensus, "go tool pprof http://HOST:PORT/debug/pprof/heap"),
        (Knob::AllocationCensus, "go tool pprof http://HOST:PORT/debug/pprof/allocs"),
    ],
    ..Traits::PLAIN
};

struct GoProbe(Namer);

impl Probe for GoProbe {
    fn recognise(&self, process: &Process) -> Recognition {
        inspect::recognise(sight(process), &self.0)
    }
}

/// Goes by the executable's file alone, so no memory is read of a program in any other language.
fn sight(process: &Process) -> io::Result<Option<Sighting>> {
    let executable = ExecutableId::of(process.dir(), c"exe")?;
    let file = Executable::open(process)?;
    let section = file.content(release::SECTION, release::HEADER_LEN)?;
    let Some(Release { version, layout }) = section.as_deref().and_then(Release::parse) else {
        return Ok(None);
    };
    let globals = file.addresses(process, &[".noptrbss", ".bss"])?;
    Ok(Some(Sighting {
        runtime: "go",
        version,
        collector: Some("mark_sweep"),
        program: executable_name(process)?,
        traits: TRAITS,
        executable,
        reader: match layout {
            Some(layout) => Ok(Box::new(GoReader::new(layout, globals))),
            None => Err(VERSION_TOO_OLD.because("it was built with a Go older than 1.19")),
        },
    }))
}
