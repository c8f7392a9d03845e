//! Finds the JVMs on this host, reaches their files safely, and names them.
//!
//! Everything read here is chosen by local users. So each read is bounded, no path is trusted, and
//! no text of theirs is put in a [`Problem`](crate::problem::Problem). Only the [`Census`] is sure
//! not to block; the rest belongs in a poll.

mod census;
mod cgroup;
mod descriptors;
mod elf;
mod files;
mod maps;
mod memory;
mod naming;
mod perfdata;
mod process;
mod processors;
mod reasons;

pub use census::{Census, Claim, Suspect};
pub use descriptors::Descriptors;
pub use files::open_regular;
pub use naming::{Naming, Rules, is_unprintable, printable};
pub use perfdata::{Finding, Perfdata, examine};
pub use process::Process;
pub use processors::processors;
pub use reasons::{LOG_ONLY, NEVER_STARTED, NOT_HOTSPOT, PERMISSION_DENIED, REASONS};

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
