//! The model on made-up events. Times are in milliseconds and sizes in MiB, worked out on paper.

mod forecast;
mod hostile;
mod major;
mod marking;
mod panics;
mod pauses;
mod phases;
mod remembered_set;

use std::sync::Arc;
use std::time::Duration;

use super::{Model, Settings};
use crate::event::{ConcurrentPhase, Event, Kind, Pause, Sizes};

const MIB: u64 = 1 << 20;
/// No input is known to make a forecast panic, so in tests one that is made for this time does.
pub const FATAL_UPTIME: Duration = Duration::new(987_654, 321);

fn ms(millis: u64) -> Duration {
    Duration::from_millis(millis)
}

fn pause(kind: Kind, start: u64, duration: u64) -> Pause {
    Pause { kind, start: Some(ms(start)), duration: ms(duration), ..Pause::default() }
}

fn step(kind: Kind, name: &str, start: u64, duration: u64) -> Pause {
    Pause { step: Some(name.into()), ..pause(kind, start, duration) }
}

fn concurrent(name: &str, start: u64, duration: u64) -> ConcurrentPhase {
    let (name, start, duration) = (name.into(), Some(ms(start)), ms(duration));
    ConcurrentPhase { name, start, duration, ..ConcurrentPhase::default() }
}

fn old(used: u64) -> Sizes {
    Sizes { old_used: Some(used * MIB), ..Sizes::default() }
}

fn new_model() -> Model {
    Model::new(Arc::new(Settings::default()))
}

fn record(model: &mut Model, events: impl IntoIterator<Item = Event>) {
    events.into_iter().for_each(|event| model.record(&event, Duration::ZERO));
}

fn after(events: impl IntoIterator<Item = Event>) -> Model {
    let mut model = new_model();
    record(&mut model, events);
    model
}

fn after_pauses(pauses: impl IntoIterator<Item = Pause>) -> Model {
    after(pauses.into_iter().map(Event::Pause))
}

#[track_caller]
fn assert_is(actual: impl Into<Option<f64>>, expected: f64) {
    tenured_testkit::assert_close("it", actual.into().expect("it is unknown"), expected, 1e-9);
}
