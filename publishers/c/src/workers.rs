//! The samples of a collector's worker threads.

use std::mem::MaybeUninit;

use tenured_publish::{WorkItem, Worker, Workers};

use crate::names::raw_name;
use crate::publisher::hand_out;
use crate::registry::Registry;
use crate::status::{Outcome, guarded};
use crate::tenured_status::TENURED_LIMIT;
use crate::{tenured_phase, tenured_publisher, tenured_status, tenured_work_item};

pub(crate) static WORKERS: Registry<Workers, 256> = Registry::new();

/// The samples of a collector's worker threads, which all use it at once, each with its own number.
/// Statistics cover the workers that took part.
#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct tenured_workers {
    /// Opaque.
    pub id: u64,
}

/// Makes room for the samples of up to `most` workers, and of no more than 1,024.
#[unsafe(no_mangle)]
pub extern "C" fn tenured_workers_open(
    publisher: tenured_publisher,
    most: usize,
    out: Option<&mut MaybeUninit<tenured_workers>>,
) -> tenured_status {
    hand_out(
        publisher,
        &WORKERS,
        out,
        |id| tenured_workers { id },
        |opened| {
            let workers = opened.workers(most);
            Ok((workers.room() == most, workers))
        },
    )
}

/// Adds to the time in `phase` of the worker `number`, counting from 0.
#[unsafe(no_mangle)]
pub extern "C" fn tenured_worker_record(
    workers: tenured_workers,
    number: usize,
    phase: tenured_phase,
    time_ns: u64,
) -> tenured_status {
    guarded(|| {
        let (worker, publisher) = worker(workers, number)?;
        worker.record_nanos(phase.of(publisher)?, time_ns);
        Ok(())
    })
}

/// Adds to a worker's count of `item`.
#[unsafe(no_mangle)]
pub extern "C" fn tenured_worker_count(
    workers: tenured_workers,
    number: usize,
    item: tenured_work_item,
    amount: u64,
) -> tenured_status {
    guarded(|| {
        let (worker, publisher) = worker(workers, number)?;
        worker.count(WorkItem::from_raw(raw_name(item.id, publisher)?), amount);
        Ok(())
    })
}

/// Forgets the samples so far, as after a pause that was called off.
#[unsafe(no_mangle)]
pub extern "C" fn tenured_workers_clear(workers: tenured_workers) -> tenured_status {
    guarded(|| WORKERS.get(workers.id).map(Workers::clear))
}

/// With the handle of its publisher.
#[inline]
fn worker(workers: tenured_workers, number: usize) -> Outcome<(Worker<'static>, u64)> {
    let (workers, publisher) = WORKERS.get_with_owner(workers.id)?;
    let (has_room, worker) = (number < workers.room(), workers.worker(number));
    if has_room { Ok((worker, publisher)) } else { Err(TENURED_LIMIT) }
}
