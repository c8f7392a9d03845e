//! Writers, and the events other than pauses.

use std::mem::MaybeUninit;
use std::time::Duration;

use tenured_publish::{Concurrent, ConcurrentPhase, Incident, Timestamp, Writer};

use crate::names::raw_name;
use crate::publisher::hand_out;
use crate::registry::Registry;
use crate::status::{Outcome, constant, guarded, required};
use crate::{
    tenured_concurrent, tenured_concurrent_phase, tenured_optional, tenured_publisher,
    tenured_remembered_set, tenured_status,
};

pub(crate) static WRITERS: Registry<Box<Writer>, 1024, true> = Registry::new();

/// Writes pauses and other events to a ring of its own, for one thread at a time.
#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct tenured_writer {
    /// Opaque.
    pub id: u64,
}

/// Takes one of the rings that `tenured_options.writers` reserved.
#[unsafe(no_mangle)]
pub extern "C" fn tenured_writer_open(
    publisher: tenured_publisher,
    out: Option<&mut MaybeUninit<tenured_writer>>,
) -> tenured_status {
    hand_out(
        publisher,
        &WRITERS,
        out,
        |id| tenured_writer { id },
        |opened| {
            let writer = opened.writer();
            Ok((writer.has_ring(), Box::new(writer)))
        },
    )
}

/// Gives a writer's ring back, for another to take. No other thread may be using it.
#[unsafe(no_mangle)]
pub extern "C" fn tenured_writer_close(writer: tenured_writer) -> tenured_status {
    guarded(|| WRITERS.remove(writer.id))
}

/// Publishes work that ran beside the program, once it has ended.
#[unsafe(no_mangle)]
pub extern "C" fn tenured_write_concurrent(
    writer: tenured_writer,
    phase: tenured_concurrent_phase,
    work: Option<&tenured_concurrent>,
) -> tenured_status {
    with_writer(writer, |writer, publisher| {
        let work = required(work)?;
        let work = Concurrent {
            start: Timestamp::from_nanos(work.start_ns),
            duration: Duration::from_nanos(work.duration_ns),
            workers: work.workers.small(),
            before: (&work.before).into(),
            after: (&work.after).into(),
        };
        writer.concurrent(ConcurrentPhase::from_raw(raw_name(phase.id, publisher)?), work);
        Ok(())
    })
}

/// Publishes a reading of the remembered sets.
#[unsafe(no_mangle)]
pub extern "C" fn tenured_write_remembered_set(
    writer: tenured_writer,
    reading: Option<&tenured_remembered_set>,
) -> tenured_status {
    with_writer(writer, |writer, _| {
        required(reading).map(|reading| writer.remembered_set(reading.into()))
    })
}

/// Publishes an incident. `duration_ns` is for an allocation stall.
#[unsafe(no_mangle)]
pub extern "C" fn tenured_write_incident(
    writer: tenured_writer,
    incident: u32,
    duration_ns: tenured_optional,
) -> tenured_status {
    with_writer(writer, |writer, _| {
        constant(&Incident::ALL, incident)
            .map(|incident| writer.incident(incident, duration_ns.time()))
    })
}

/// `body` is also given the handle of the writer's publisher.
pub(crate) fn with_writer(
    writer: tenured_writer,
    body: impl FnOnce(&mut Writer, u64) -> Outcome,
) -> tenured_status {
    guarded(|| WRITERS.lend(writer.id, |writer, publisher| body(writer, publisher)))
}
