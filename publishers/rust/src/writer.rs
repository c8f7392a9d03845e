//! The handle through which one thread at a time writes records.

use std::sync::Arc;
use std::time::Duration;

use crate::format::{body, record};
use crate::pause::Draft;
use crate::ring::{Fields, Measure, Record, Ring};
use crate::segment::Segment;
use crate::values::nanos;
use crate::{Concurrent, ConcurrentPhase, Incident, Kind, Pause, RememberedSet, Timestamp};

/// Writes pauses and other events to a ring of its own.
///
/// A thread that is suspended in the middle of a write holds up no other, because no two share a
/// ring. A writer can move to another thread, but it cannot be copied:
///
/// ```compile_fail,E0599
/// fn second_writer(writer: tenured_publish::Writer) -> tenured_publish::Writer {
///     writer.clone()
/// }
/// ```
///
/// nor used by two threads at once:
///
/// ```compile_fail,E0499
/// use tenured_publish::{Kind, Writer};
///
/// fn race(mut writer: Writer) {
///     std::thread::scope(|scope| {
///         scope.spawn(|| writer.begin(Kind::Young).commit());
///         scope.spawn(|| writer.begin(Kind::Full).commit());
///     });
/// }
/// ```
pub struct Writer {
    pub(crate) segment: Arc<Segment>,
    /// `None` when there was none to be had.
    pub(crate) ring: Option<Ring>,
    pub(crate) draft: Draft,
    /// Those of the draft. Never grows past the capacity that it starts with.
    pub(crate) measures: Vec<Measure>,
    pub(crate) is_parked: bool,
}

impl Writer {
    pub(crate) fn new(segment: Arc<Segment>) -> Self {
        Self {
            ring: segment.take_ring(),
            segment,
            draft: Draft::new(Kind::Full, 0, None),
            measures: Vec::with_capacity(body::MAX_MEASURES),
            is_parked: false,
        }
    }

    /// False if every ring was taken, or set-up had failed.
    pub fn has_ring(&self) -> bool {
        self.ring.is_some()
    }

    /// Starts a pause now. The daemon shows it as in progress until it ends.
    pub fn begin(&mut self, kind: Kind) -> Pause<'_> {
        self.begin_at(kind, Timestamp::now())
    }

    /// Like [`Self::begin`], for a pause that started earlier and is still running.
    pub fn begin_at(&mut self, kind: Kind, start: Timestamp) -> Pause<'_> {
        if let Some(ring) = &mut self.ring {
            ring.begin_pause(&self.segment, start.as_nanos());
        }
        self.open(Draft::new(kind, start.as_nanos(), None))
    }

    /// Describes a pause that is already over. Commit such pauses in the order that they happened.
    pub fn past(&mut self, kind: Kind, start: Timestamp, duration: Duration) -> Pause<'_> {
        let end = start.as_nanos().saturating_add(nanos(duration));
        self.open(Draft::new(kind, start.as_nanos(), Some(end)))
    }

    /// Goes on with the pause that [`Pause::park`] left, if no other has been started since.
    pub fn resume(&mut self) -> Option<Pause<'_>> {
        std::mem::take(&mut self.is_parked).then(|| Pause::new(self))
    }

    /// Publishes work that ran beside the program, once it has ended.
    pub fn concurrent(&mut self, phase: ConcurrentPhase, work: Concurrent) {
        let mut fields = Fields::default();
        fields.set(body::DURATION_FIELD, &[Some(nanos(work.duration))]);
        fields.set(body::BEFORE_FIELDS, &work.before.fields());
        fields.set(body::AFTER_FIELDS, &work.after.fields());
        fields.set(body::WORKERS_FIELD, &[work.workers.map(u64::from)]);
        let end = work.start.as_nanos().saturating_add(nanos(work.duration));
        self.append(record::CONCURRENT, end, phase.0.into(), &fields);
    }

    /// Publishes a reading of the remembered sets.
    pub fn remembered_set(&mut self, reading: RememberedSet) {
        let (now, basis) = (Timestamp::now().as_nanos(), reading.running_totals.into());
        self.append(record::REMEMBERED_SET, now, basis, &Fields::of(&reading.fields()));
    }

    /// Publishes an incident. `duration` is for an allocation stall.
    pub fn incident(&mut self, incident: Incident, duration: Option<Duration>) {
        let now = Timestamp::now().as_nanos();
        self.append(record::INCIDENT, now, incident as u64, &Fields::of(&[duration.map(nanos)]));
    }

    fn open(&mut self, draft: Draft) -> Pause<'_> {
        (self.draft, self.is_parked) = (draft, false);
        self.measures.clear();
        Pause::new(self)
    }

    fn append(&mut self, record_type: u64, time: u64, subject: u64, fields: &Fields) {
        if let Some(ring) = &mut self.ring {
            let tag = body::SUBJECT.put(subject);
            ring.append(&self.segment, &Record { record_type, time, tag, fields, measures: &[] });
        }
    }

    pub(crate) fn end_pause(&mut self) {
        if let Some(ring) = &mut self.ring {
            ring.end_pause(&self.segment);
        }
    }
}

impl Drop for Writer {
    fn drop(&mut self) {
        self.end_pause();
        if let Some(ring) = self.ring.take() {
            self.segment.return_ring(ring);
        }
    }
}
