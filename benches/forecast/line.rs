//! The peer: a straight line through recent old occupancy, as PromQL's `predict_linear` fits it.

use tenured::event::Event;
use tenured::stats::LinearFit;

use crate::run::Run;

/// In seconds. They are to a run of 7 minutes as 1, 3 and 9 hours are to one of 14 hours.
pub const WINDOWS: [f64; 3] = [30.0, 90.0, 270.0];

pub struct Line {
    /// Old occupancy at each second, as a scrape would have found it.
    scrapes: Vec<(f64, f64)>,
    limit: f64,
}

impl Line {
    pub fn new(run: &Run) -> Self {
        let occupancy = |(end, event): &(f64, Event)| {
            let used = match event {
                Event::Pause(pause) => pause.after.old_used,
                Event::Concurrent(phase) => phase.after.old_used.or(phase.after.heap_used),
                _ => None,
            };
            Some((*end, used? as f64))
        };
        let changes: Vec<_> = run.events.iter().filter_map(occupancy).collect();
        let scrape =
            |second: f64| Some((second, changes.iter().rfind(|change| change.0 <= second)?.1));
        Self {
            scrapes: (0..=run.seconds() as u32).map(f64::from).filter_map(scrape).collect(),
            limit: run.limits.old_max.or(run.limits.heap_max).unwrap() as f64,
        }
    }

    /// Seconds until the line reaches the old generation's limit, if it rises.
    pub fn forecast(&self, window: f64, now: f64) -> Option<f64> {
        let recent = self.scrapes.iter().filter(|(at, _)| (now - window..=now).contains(at));
        let fit: LinearFit = recent.copied().collect();
        let slope = fit.slope().filter(|&slope| slope > 0.0)?;
        Some(((self.limit - fit.at(now)?) / slope).max(0.0))
    }
}
