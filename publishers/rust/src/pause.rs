//! A pause while it is being described. It is committed as one record, so its parts always agree.

use std::time::Duration;

use crate::format::{body, record};
use crate::ring::{Fields, Measure, Record};
use crate::values::nanos;
use crate::{Cause, Kind, Limit, Phase, Sizes, Step, Timestamp, Workers, Writer};

pub(crate) struct Draft {
    kind: Kind,
    start: u64,
    last_lap: u64,
    end: Option<u64>,
    step: Step,
    cause: Cause,
    is_explicit: bool,
    is_promotion_ambiguous: bool,
    fields: Fields,
}

impl Draft {
    pub fn new(kind: Kind, start: u64, end: Option<u64>) -> Self {
        Self {
            kind,
            start,
            last_lap: start,
            end,
            step: Step::default(),
            cause: Cause::default(),
            is_explicit: false,
            is_promotion_ambiguous: false,
            fields: Fields::default(),
        }
    }

    fn tag(&self) -> u64 {
        body::SUBJECT.put(self.kind as u64)
            | body::STEP.put(self.step.0.into())
            | body::CAUSE.put(self.cause.0.into())
            | body::EXPLICIT.put(self.is_explicit.into())
            | body::PROMOTION_AMBIGUOUS.put(self.is_promotion_ambiguous.into())
    }
}

/// One stop of the program. Say what you know of it, in any order, and then [`commit`](Self::commit).
/// Dropping it instead calls it off.
#[must_use = "a pause is published only when it is committed"]
pub struct Pause<'a> {
    writer: &'a mut Writer,
}

impl<'a> Pause<'a> {
    pub(crate) fn new(writer: &'a mut Writer) -> Self {
        Self { writer }
    }

    /// Changes its kind, as when a young collection turns into a full one.
    pub fn kind(&mut self, kind: Kind) -> &mut Self {
        self.writer.draft.kind = kind;
        self
    }

    /// Gives it a finer name.
    pub fn step(&mut self, step: Step) -> &mut Self {
        self.writer.draft.step = step;
        self
    }

    /// Says what set it off.
    pub fn cause(&mut self, cause: Cause) -> &mut Self {
        self.writer.draft.cause = cause;
        self
    }

    /// Says that the program asked for it, so that it tells nothing about load.
    pub fn explicit(&mut self) -> &mut Self {
        self.writer.draft.is_explicit = true;
        self
    }

    /// The heap as it began.
    pub fn before(&mut self, sizes: Sizes) -> &mut Self {
        self.set_fields(body::BEFORE_FIELDS, &sizes.fields())
    }

    /// The heap as it ended.
    pub fn after(&mut self, sizes: Sizes) -> &mut Self {
        self.set_fields(body::AFTER_FIELDS, &sizes.fields())
    }

    /// The bytes that it moved to the old generation.
    pub fn promoted(&mut self, bytes: u64) -> &mut Self {
        self.set_fields(body::PROMOTED_FIELD, &[Some(bytes)])
    }

    /// Says that its promotion cannot be told from other work. The daemon counts such pauses.
    pub fn promotion_ambiguous(&mut self) -> &mut Self {
        self.writer.draft.is_promotion_ambiguous = true;
        self
    }

    /// The bytes that stayed alive in the young generation.
    pub fn survived(&mut self, bytes: u64) -> &mut Self {
        self.set_fields(body::SURVIVED_FIELD, &[Some(bytes)])
    }

    /// Adds to a phase's wall time.
    pub fn phase(&mut self, phase: Phase, time: Duration) -> &mut Self {
        let tag = body::MEASURE_ID.put(phase.0.into());
        match self.writer.measures.iter_mut().find(|measure| measure[0] == tag) {
            Some([.., sum]) => *sum = sum.saturating_add(nanos(time)),
            None => self.push([tag, 0, 0, nanos(time)]),
        }
        self
    }

    /// Adds the time since the previous lap, or since the pause began, to a phase. A lap of
    /// `Phase::default()` leaves that time to no phase.
    pub fn lap(&mut self, phase: Phase) -> &mut Self {
        let now = Timestamp::now().as_nanos();
        let since = std::mem::replace(&mut self.writer.draft.last_lap, now);
        self.phase(phase, Duration::from_nanos(now.saturating_sub(since)))
    }

    /// Takes in the workers' samples and clears them. Call it once the workers have finished.
    ///
    /// A phase's share of the pause is its workers' mean, unless it was given a wall time too.
    pub fn workers(&mut self, workers: &Workers) -> &mut Self {
        workers.reduce(|measure| self.push(measure));
        self
    }

    /// Ends the pause now, so that the time spent describing it is not part of it.
    pub fn stop(&mut self) -> &mut Self {
        self.writer.draft.end.get_or_insert_with(|| Timestamp::now().as_nanos());
        self.writer.end_pause();
        self
    }

    /// Publishes the pause, ending it now unless it has ended already.
    pub fn commit(self) {
        let Writer { segment, ring: Some(ring), draft, measures, .. } = &mut *self.writer else {
            return;
        };
        let time = draft.end.unwrap_or_else(|| Timestamp::now().as_nanos());
        let duration = time.saturating_sub(draft.start);
        draft.fields.set(body::DURATION_FIELD, &[Some(duration)]);
        ring.count(draft.kind, duration);
        let (tag, fields) = (draft.tag(), &draft.fields);
        ring.append(segment, &Record { record_type: record::PAUSE, time, tag, fields, measures });
    }

    /// Leaves the pause running for [`Writer::resume`], where a collector reports its start and
    /// its end through separate callbacks.
    pub fn park(self) {
        self.writer.is_parked = true;
    }

    fn set_fields(&mut self, first: usize, values: &[Option<u64>]) -> &mut Self {
        self.writer.draft.fields.set(first, values);
        self
    }

    #[inline]
    fn push(&mut self, measure: Measure) {
        if self.writer.measures.len() == body::MAX_MEASURES {
            self.writer.segment.refuse(Limit::Measures);
        } else if body::MEASURE_ID.get(measure[0]) != 0 {
            self.writer.measures.push(measure);
        }
    }
}

impl Drop for Pause<'_> {
    fn drop(&mut self) {
        if !self.writer.is_parked {
            self.writer.end_pause();
        }
    }
}
