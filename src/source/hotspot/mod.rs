//! HotSpot JVMs, each read through whichever of its perfdata and its logs can be had.
//!
//! ```text
//! find ──> perfdata ──┐
//! launch              ├──> join ──> jvm ──> events
//! log ────────────────┘
//! ```

mod allocation;
pub mod find;
mod gc;
mod join;
mod jvm;
mod knobs;
pub mod launch;
mod link;
pub mod log;
pub mod perfdata;
mod reasons;

use super::{Family, Probe, Recognition, Setup, Source};
use crate::host::{Process, Suspect};
use crate::naming::Namer;
use find::Examined;
pub use gc::{Gc, request_label};
use jvm::Jvm;
pub use reasons::NOT_HOTSPOT;

pub static FAMILY: Family = Family {
    name: "jvm",
    metrics: &[perfdata::METRICS, log::METRICS],
    reasons: &[reasons::REASONS, perfdata::REASONS, log::REASONS],
    probe: |Setup { namer, jvm, .. }| {
        let probe = JvmProbe {
            namer: namer.clone(),
            writers: log::Writers::default(),
            read_memory: jvm.read_memory,
        };
        jvm.enabled.then(|| Box::new(probe) as _)
    },
};

/// The `[jvm]` section of the configuration.
#[derive(Clone, Copy, Debug, serde::Serialize, serde::Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    /// Whether to look for JVMs at all.
    pub enabled: bool,
    /// Whether a JVM with no perfdata file may be read through `/proc/PID/mem`.
    pub read_memory: bool,
}

impl Default for Settings {
    fn default() -> Self {
        Self { enabled: true, read_memory: true }
    }
}

#[derive(Clone)]
struct JvmProbe {
    namer: Namer,
    writers: log::Writers,
    read_memory: bool,
}

impl Probe for JvmProbe {
    fn needs_threads(&self) -> bool {
        true
    }

    fn recognise(&self, process: &Process) -> Recognition {
        let found = match find::examine(process, self.read_memory) {
            Examined::NoJvm => return Recognition::Foreign,
            Examined::Unknown(_) => return Recognition::Unsure,
            found => found,
        };
        let Self { namer, writers, read_memory } = self.clone();
        Recognition::Mine(Box::new(move |suspect: Suspect| -> Box<dyn Source> {
            Box::new(Jvm::new(suspect, found, namer, writers, read_memory))
        }))
    }
}
