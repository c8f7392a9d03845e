//! `tenured demo`: a simulated runtime that publishes through the real area.
//!
//! It plays a service on a G1-like collector, by arithmetic and sleep alone. Traffic swells and
//! ebbs, and a cache leaks until, after about ten minutes, a full collection forces it to be dropped.

mod heap;
mod phases;
mod simulation;

use std::path::Path;
use std::sync::mpsc::{self, Sender};
use std::thread::{self, JoinHandle};

use anyhow::Context;
use tenured_publish::{Incident, Promotion, Publisher};

use simulation::Simulation;

/// Runs until it is dropped.
pub struct Demo {
    stop: Sender<()>,
    thread: Option<JoinHandle<()>>,
}

pub fn start(area_dir: &Path) -> anyhow::Result<Demo> {
    let publisher = Publisher::builder("simulated")
        .application("demo")
        .version(env!("CARGO_PKG_VERSION"))
        .collector("g1")
        .promotion(Promotion::Exact)
        .incidents(&[Incident::EvacuationFailure, Incident::HumongousAllocation])
        .area_dir(area_dir)
        .open();
    if let Some(error) = publisher.error() {
        return Err(error).context("cannot start the simulated runtime");
    }
    let (stop, stopped) = mpsc::channel();
    let mut simulation = Simulation::new(publisher, stopped);
    let thread = thread::Builder::new()
        .name("demo".to_owned())
        .spawn(move || while simulation.advance().is_some() {})?;
    Ok(Demo { stop, thread: Some(thread) })
}

impl Drop for Demo {
    fn drop(&mut self) {
        // Each fails only if the thread has panicked, which it has reported itself.
        let _ = self.stop.send(());
        let _ = self.thread.take().map(JoinHandle::join);
    }
}
