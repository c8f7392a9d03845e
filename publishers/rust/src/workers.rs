//! Per-worker samples, kept in private memory and reduced when a pause takes them in.
//!
//! All access is relaxed: whatever tells the coordinator that the workers have finished also
//! orders their samples before its reads.

use std::array;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::time::Duration;

use crate::format::{Geometry, body};
use crate::ring::Measure;
use crate::segment::{Id, Segment};
use crate::values::nanos;
use crate::{Limit, Phase, Timestamp, WorkItem};

const MAX_WORKERS: usize = 1024;
const IDS: usize = Geometry::MAX_TABLE_ENTRIES;
/// The samples in a cache line.
const LINE_LEN: usize = 8;

/// One worker's samples, by table index. Aligned to two cache lines, which are fetched in pairs.
#[repr(align(128))]
struct Slots {
    /// Which lines have a sample set, so that reducing visits no others.
    touched: [AtomicBool; IDS / LINE_LEN],
    /// Each is its value plus one, because a worker that did not run is not one that took no time.
    samples: [AtomicU64; IDS],
}

/// The samples of a collector's worker threads. Share it among them by reference or in an `Arc`.
///
/// Any of the workers may sit out any pause or phase; statistics cover those that took part.
///
/// ```
/// # use tenured_publish::{Kind, Publisher};
/// # let area = tempfile::tempdir().unwrap();
/// # let publisher = Publisher::builder("myvm").area_dir(area.path()).open();
/// # fn mark_some() -> u64 { 7 }
/// let mark = publisher.phase(Kind::Full, "mark");
/// let objects = publisher.work_item(mark, "objects");
/// let (mut writer, workers) = (publisher.writer(), publisher.workers(8));
///
/// let mut pause = writer.begin(Kind::Full);
/// std::thread::scope(|scope| {
///     for number in 0..3 {
///         let worker = workers.worker(number);
///         scope.spawn(move || {
///             let marked = worker.time(mark, mark_some);
///             worker.count(objects, marked);
///         });
///     }
/// });
/// pause.workers(&workers);
/// pause.commit();
/// ```
pub struct Workers {
    segment: Arc<Segment>,
    slots: Box<[Slots]>,
}

impl Workers {
    pub(crate) fn new(segment: Arc<Segment>, most: usize) -> Self {
        let empty = |_| Slots {
            touched: array::from_fn(|_| AtomicBool::new(false)),
            samples: array::from_fn(|_| AtomicU64::new(0)),
        };
        Self { segment, slots: (0..most.min(MAX_WORKERS)).map(empty).collect() }
    }

    /// How many workers there is room for.
    #[inline]
    pub fn room(&self) -> usize {
        self.slots.len()
    }

    /// The worker with this number, counting from 0. Two threads that use one number at the same
    /// time can lose samples.
    #[inline]
    pub fn worker(&self, number: usize) -> Worker<'_> {
        let slots = self.slots.get(number);
        if slots.is_none() {
            self.segment.refuse(Limit::Workers);
        }
        Worker(slots)
    }

    /// Forgets the samples so far, as after a pause that was called off.
    pub fn clear(&self) {
        self.reduce(|_| {});
    }

    #[inline]
    pub(crate) fn reduce(&self, mut emit: impl FnMut(Measure)) {
        for line in 0..self.segment.declared().div_ceil(LINE_LEN) {
            let is_touched = |slots: &Slots| slots.touched[line].load(Relaxed);
            let Some(last) = self.slots.iter().rposition(is_touched) else { continue };
            let workers = &self.slots[..=last];
            workers.iter().for_each(|slots| slots.touched[line].store(false, Relaxed));
            let indexes = line * LINE_LEN..(line + 1) * LINE_LEN;
            indexes.filter_map(|index| reduce_one(workers, index % IDS)).for_each(&mut emit);
        }
    }
}

#[inline]
fn reduce_one(workers: &[Slots], index: usize) -> Option<Measure> {
    let (mut min, mut max, mut sum, mut count) = (u64::MAX, 0, 0_u64, 0);
    // Without a branch: an unset sample is 0, which adds nothing and wraps to the largest value.
    for sample in workers.iter().map(|slots| take(&slots.samples[index])) {
        min = min.min(sample.wrapping_sub(1));
        max = max.max(sample);
        sum = sum.wrapping_add(sample);
        count += u64::from(sample != 0);
    }
    let tag = body::MEASURE_ID.put(index as u64 + 1) | body::MEASURE_WORKERS.put(count);
    (count > 0).then(|| [tag, min, max - 1, sum.wrapping_sub(count)])
}

/// Not `swap`, which is a locked instruction.
#[inline]
fn take(word: &AtomicU64) -> u64 {
    let value = word.load(Relaxed);
    word.store(0, Relaxed);
    value
}

/// Where one worker thread puts its samples. Samples of one phase or item add up within a pause.
#[derive(Clone, Copy)]
pub struct Worker<'a>(Option<&'a Slots>);

impl Worker<'_> {
    /// Runs `work`, and adds the time that it took to this worker's time in `phase`.
    #[inline]
    pub fn time<T>(self, phase: Phase, work: impl FnOnce() -> T) -> T {
        let start = Timestamp::now();
        let result = work();
        self.record(phase, start.elapsed());
        result
    }

    /// Adds to this worker's time in `phase`.
    #[inline]
    pub fn record(self, phase: Phase, time: Duration) {
        self.record_nanos(phase, nanos(time));
    }

    /// Like [`Self::record`], for a collector that has a clock of its own.
    #[inline]
    pub fn record_nanos(self, phase: Phase, nanos: u64) {
        self.add(phase.0, nanos);
    }

    /// Adds to this worker's count of `item`.
    #[inline]
    pub fn count(self, item: WorkItem, amount: u64) {
        self.add(item.0, amount);
    }

    #[inline]
    fn add(self, id: Id, amount: u64) {
        let index = usize::from(id).wrapping_sub(1);
        let Some(slots) = self.0.filter(|_| index < IDS) else { return };
        let sample = &slots.samples[index];
        slots.touched[index / LINE_LEN].store(true, Relaxed);
        sample.store(sample.load(Relaxed).max(1).saturating_add(amount), Relaxed);
    }
}
