//! Sources turn what a runtime leaves lying about into events.
//!
//! The collector calls finders and sources on threads that may block, one call at a time each. A
//! call that hangs or panics costs that runtime alone, so anything that touches a file or process
//! of a user's choosing belongs in [`Source::poll`] and not in [`Finder::scan`].

pub mod area;
mod calm;
pub mod cpython;
pub mod dotnet;
mod family;
pub mod go;
mod hints;
pub mod hotspot;
pub mod inspect;
mod processes;
mod published;
pub mod spaces;

use std::time::Duration;

use crate::event::Report;
use crate::problem::Problem;
pub use family::{Family, Setup, Switches, metrics, reasons};
pub use processes::{Probe, ProcessFinder, Recognition};

/// The runtimes that are found among the host's processes. Each is asked in this order.
static FAMILIES: &[&Family] =
    &[&hotspot::FAMILY, &go::FAMILY, &dotnet::FAMILY, &cpython::FAMILY, &hints::NODE];

/// Looks for runtimes of one sort.
pub trait Finder: Send {
    /// Called once, before the first scan. Ringing `bell` brings the next scan forward.
    fn take_bell(&mut self, _bell: Bell) {}

    /// Offers whatever is new since the last scan, and returns what is wrong with the host.
    fn scan(&mut self, intake: &mut dyn Intake) -> Vec<Problem>;
}

pub type Bell = Box<dyn Fn() + Send>;

/// Where a [`Finder`] hands in its finds.
pub trait Intake {
    /// Returns false when the user `owner`, or the host, is at its limit of runtimes. The finder
    /// offers that one again in a later scan.
    fn offer(&mut self, owner: u32, source: Box<dyn Source>) -> bool;
}

/// Reads one runtime.
pub trait Source: Send {
    /// Adds what happened since the last poll to `report`, which arrives empty. The work done in
    /// one call is bounded; a source with more to do asks to be polled again soon.
    fn poll(&mut self, report: &mut Report) -> Polled;

    /// Whether its polls so far have told all that a first look can: who the runtime is, how it is
    /// read and what is wrong. The daemon is ready once those that were there at its start have.
    fn has_settled(&self) -> bool {
        true
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Polled {
    /// Poll again within this time. The collector rounds it down, to batch its wake-ups.
    AgainWithin(Duration),
    /// The runtime has exited, and this report holds its last events.
    Exited,
    /// This is not a runtime to export after all. Anything reported so far is forgotten.
    Ignored,
}
