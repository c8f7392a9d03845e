//! A runtime's latest pauses, for the status page and `top`.

use std::time::Duration;

use crate::event::Event;
use crate::policy::Model;

#[derive(Clone, Debug, Default)]
pub struct History {}

impl History {
    /// `model` has already taken in `event`.
    pub fn record(&mut self, _event: Event, _model: &Model, _now: Duration) {}
}
