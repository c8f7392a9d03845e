//! The pause that a writer has open. Between calls it is parked.

use std::time::Duration;

use tenured_publish::{Cause, Kind, Pause, Step, Timestamp, Writer};

use crate::names::raw_name;
use crate::status::{Outcome, constant, required};
use crate::tenured_status::{TENURED_BAD_HANDLE, TENURED_NO_PAUSE, TENURED_PAUSE_OPEN};
use crate::workers::WORKERS;
use crate::writer::with_writer;
use crate::{
    tenured_cause, tenured_phase, tenured_sizes, tenured_status, tenured_step, tenured_workers,
    tenured_writer,
};

/// Reads the clock that all times are on.
#[unsafe(no_mangle)]
pub extern "C" fn tenured_now() -> u64 {
    Timestamp::now().as_nanos()
}

/// Opens a pause that starts now. The daemon shows it as in progress until it ends. Say what you
/// know of it, in any order, and then commit or cancel it.
#[unsafe(no_mangle)]
pub extern "C" fn tenured_pause_begin(writer: tenured_writer, kind: u32) -> tenured_status {
    open(writer, kind, Writer::begin)
}

/// Opens a pause that started earlier and is still running.
#[unsafe(no_mangle)]
pub extern "C" fn tenured_pause_begin_at(
    writer: tenured_writer,
    kind: u32,
    start_ns: u64,
) -> tenured_status {
    open(writer, kind, |writer, kind| writer.begin_at(kind, Timestamp::from_nanos(start_ns)))
}

/// Opens the description of a pause that is already over.
#[unsafe(no_mangle)]
pub extern "C" fn tenured_pause_past(
    writer: tenured_writer,
    kind: u32,
    start_ns: u64,
    duration_ns: u64,
) -> tenured_status {
    let (start, duration) = (Timestamp::from_nanos(start_ns), Duration::from_nanos(duration_ns));
    open(writer, kind, |writer, kind| writer.past(kind, start, duration))
}

/// Changes its kind, as when a young collection turns into a full one.
#[unsafe(no_mangle)]
pub extern "C" fn tenured_pause_kind(writer: tenured_writer, kind: u32) -> tenured_status {
    describe(writer, |pause, _| Ok(pause.kind(constant(&Kind::ALL, kind)?)))
}

/// Gives it a finer name.
#[unsafe(no_mangle)]
pub extern "C" fn tenured_pause_step(writer: tenured_writer, step: tenured_step) -> tenured_status {
    describe(writer, |pause, publisher| {
        Ok(pause.step(Step::from_raw(raw_name(step.id, publisher)?)))
    })
}

/// Says what set it off.
#[unsafe(no_mangle)]
pub extern "C" fn tenured_pause_cause(
    writer: tenured_writer,
    cause: tenured_cause,
) -> tenured_status {
    describe(writer, |pause, publisher| {
        Ok(pause.cause(Cause::from_raw(raw_name(cause.id, publisher)?)))
    })
}

/// Says that the program asked for it, so that it tells nothing about load.
#[unsafe(no_mangle)]
pub extern "C" fn tenured_pause_explicit(writer: tenured_writer) -> tenured_status {
    describe(writer, |pause, _| Ok(pause.explicit()))
}

/// The heap as it began.
#[unsafe(no_mangle)]
pub extern "C" fn tenured_pause_before(
    writer: tenured_writer,
    sizes: Option<&tenured_sizes>,
) -> tenured_status {
    describe(writer, |pause, _| Ok(pause.before(required(sizes)?.into())))
}

/// The heap as it ended.
#[unsafe(no_mangle)]
pub extern "C" fn tenured_pause_after(
    writer: tenured_writer,
    sizes: Option<&tenured_sizes>,
) -> tenured_status {
    describe(writer, |pause, _| Ok(pause.after(required(sizes)?.into())))
}

/// The bytes that it moved to the old generation.
#[unsafe(no_mangle)]
pub extern "C" fn tenured_pause_promoted(writer: tenured_writer, bytes: u64) -> tenured_status {
    describe(writer, |pause, _| Ok(pause.promoted(bytes)))
}

/// Says that its promotion cannot be told from other work.
#[unsafe(no_mangle)]
pub extern "C" fn tenured_pause_promotion_ambiguous(writer: tenured_writer) -> tenured_status {
    describe(writer, |pause, _| Ok(pause.promotion_ambiguous()))
}

/// The bytes that stayed alive in the young generation.
#[unsafe(no_mangle)]
pub extern "C" fn tenured_pause_survived(writer: tenured_writer, bytes: u64) -> tenured_status {
    describe(writer, |pause, _| Ok(pause.survived(bytes)))
}

/// Adds to a phase's wall time.
#[unsafe(no_mangle)]
pub extern "C" fn tenured_pause_phase(
    writer: tenured_writer,
    phase: tenured_phase,
    time_ns: u64,
) -> tenured_status {
    describe(writer, |pause, publisher| {
        Ok(pause.phase(phase.of(publisher)?, Duration::from_nanos(time_ns)))
    })
}

/// Adds the time since the previous lap, or since the pause began, to a phase.
#[unsafe(no_mangle)]
pub extern "C" fn tenured_pause_lap(
    writer: tenured_writer,
    phase: tenured_phase,
) -> tenured_status {
    describe(writer, |pause, publisher| Ok(pause.lap(phase.of(publisher)?)))
}

/// Takes in the workers' samples and clears them. Call it once the workers have finished.
#[unsafe(no_mangle)]
pub extern "C" fn tenured_pause_workers(
    writer: tenured_writer,
    workers: tenured_workers,
) -> tenured_status {
    describe(writer, |pause, publisher| match WORKERS.get_with_owner(workers.id)? {
        (workers, owner) if owner == publisher => Ok(pause.workers(workers)),
        _ => Err(TENURED_BAD_HANDLE),
    })
}

/// Ends the pause now, so that the time spent describing it is not part of it.
#[unsafe(no_mangle)]
pub extern "C" fn tenured_pause_stop(writer: tenured_writer) -> tenured_status {
    describe(writer, |pause, _| Ok(pause.stop()))
}

/// Publishes the pause, ending it now unless it has ended already.
#[unsafe(no_mangle)]
pub extern "C" fn tenured_pause_commit(writer: tenured_writer) -> tenured_status {
    with_writer(writer, |writer, _| writer.resume().map(Pause::commit).ok_or(TENURED_NO_PAUSE))
}

/// Calls the pause off.
#[unsafe(no_mangle)]
pub extern "C" fn tenured_pause_cancel(writer: tenured_writer) -> tenured_status {
    with_writer(writer, |writer, _| writer.resume().map(drop).ok_or(TENURED_NO_PAUSE))
}

fn open(
    writer: tenured_writer,
    kind: u32,
    open: impl FnOnce(&mut Writer, Kind) -> Pause<'_>,
) -> tenured_status {
    with_writer(writer, |writer, _| {
        if writer.resume().map(Pause::park).is_some() {
            return Err(TENURED_PAUSE_OPEN);
        }
        open(writer, constant(&Kind::ALL, kind)?).park();
        Ok(())
    })
}

fn describe(
    writer: tenured_writer,
    describe: impl for<'a, 'w> FnOnce(&'a mut Pause<'w>, u64) -> Outcome<&'a mut Pause<'w>>,
) -> tenured_status {
    with_writer(writer, |writer, publisher| {
        let mut pause = writer.resume().ok_or(TENURED_NO_PAUSE)?;
        let outcome = describe(&mut pause, publisher).map(drop);
        pause.park();
        outcome
    })
}
