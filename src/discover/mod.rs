//! Finds the JVMs on this host, reaches their files safely, and names them.

use crate::problem::Reason;

pub static REASONS: &[&Reason] = &[];

/// The `[jvm]` section of the configuration.
#[derive(Clone, Debug, Default, serde::Serialize, serde::Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {}

impl Settings {
    /// An error names the key and what was expected.
    pub fn check(&self) -> anyhow::Result<()> {
        Ok(())
    }
}
