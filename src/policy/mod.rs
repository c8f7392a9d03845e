//! A runtime's statistics, computed from its events alone. Sees no clock, file or tokio.

use std::sync::Arc;
use std::time::Duration;

use crate::event::Event;

/// The `[policy]` section of the configuration.
#[derive(Clone, Debug, Default, serde::Serialize, serde::Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {}

/// Everything that is known about one runtime's collector.
#[derive(Clone, Debug)]
pub struct Model {}

impl Model {
    pub fn new(_settings: Arc<Settings>) -> Self {
        Self {}
    }

    /// Takes in an event that happened while we watched. `now` is the runtime's clock.
    pub fn record(&mut self, _event: &Event, _now: Duration) {}

    /// Takes in an event from before watching began: it moves averages, and never a counter.
    pub fn warm(&mut self, _event: &Event) {}
}

impl Settings {
    /// An error names the key and what was expected.
    pub fn check(&self) -> anyhow::Result<()> {
        Ok(())
    }
}
