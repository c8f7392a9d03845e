//! The one time axis of a report. It starts at the first event, and runs lie end to end on it.

use std::time::Duration;

use super::clock::Clock;

#[derive(Default)]
pub struct Axis {
    pub pieces: Vec<Piece>,
    /// Intervals between pauses: the ordinary ones, and those with a gap in the log.
    ordinary: Intervals,
    across_gaps: Intervals,
    latest_pause_end: Option<Duration>,
    is_after_gap: bool,
}

/// A part of the axis on one clock.
#[derive(Clone, Copy)]
pub struct Piece {
    pub clock: Clock,
    /// What the log's clock read at `from`.
    pub log_time: Duration,
    pub from: Duration,
    pub to: Duration,
}

#[derive(Clone, Copy, Default)]
struct Intervals {
    count: f64,
    seconds: f64,
}

impl Axis {
    /// The end of the latest event, once one has had a time.
    pub fn end(&self) -> Option<Duration> {
        self.pieces.last().map(|piece| piece.to)
    }

    /// Where an event that began at `start` on the log's clock begins on the axis.
    pub fn place(&mut self, clock: Clock, start: Duration, length: Duration) -> Duration {
        let end = self.end().unwrap_or_default();
        let mut piece = match self.pieces.pop_if(|last| last.clock.run == clock.run) {
            // A run's dates may become known only after its first event.
            Some(last) if last.clock == clock || last.clock.date(start).is_none() => {
                Piece { clock, ..last }
            }
            // The wall clock was set, and the log's own clock goes on.
            Some(last) => {
                self.pieces.push(last);
                Piece { clock, log_time: last.log_end(), from: end, to: end }
            }
            None => {
                self.latest_pause_end = None;
                Piece { clock, log_time: start, from: end, to: end }
            }
        };
        let at = piece.at(start);
        piece.to = piece.to.max(piece.at(start.saturating_add(length)));
        self.pieces.push(piece);
        at
    }

    pub fn add_pause(&mut self, at: Duration, length: Duration) {
        let is_after_gap = std::mem::take(&mut self.is_after_gap);
        let intervals = if is_after_gap { &mut self.across_gaps } else { &mut self.ordinary };
        if let Some(latest) = self.latest_pause_end.replace(at.saturating_add(length)) {
            intervals.count += 1.0;
            intervals.seconds += at.saturating_sub(latest).as_secs_f64();
        }
    }

    pub fn add_gap(&mut self) {
        self.is_after_gap = true;
    }

    /// The time in gaps, less the usual wait for the pause that ended each.
    pub fn unobserved_seconds(&self) -> f64 {
        let usual = self.ordinary.seconds / self.ordinary.count;
        // With no ordinary interval this is not a number, and `max` makes that 0.
        (self.across_gaps.seconds - self.across_gaps.count * usual).max(0.0)
    }

    /// The piece that holds a time of one run's log, or else that run's nearest.
    pub fn piece(&self, run: u32, log_time: Duration) -> Option<&Piece> {
        let is_before = |piece: &Piece| (piece.clock.run, piece.log_time) <= (run, log_time);
        let next = self.pieces.partition_point(is_before);
        self.pieces[next.saturating_sub(1)..].iter().take(2).find(|piece| piece.clock.run == run)
    }
}

impl Piece {
    pub fn at(&self, log_time: Duration) -> Duration {
        self.from.saturating_add(log_time.saturating_sub(self.log_time))
    }

    pub fn log_end(&self) -> Duration {
        self.log_time.saturating_add(self.to.saturating_sub(self.from))
    }
}
