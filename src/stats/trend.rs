//! Finds a steady rise in a level that is measured now and then, such as live data.
//!
//! A healthy level also rises: in steps, in bursts, and ever more slowly as caches fill. So a rise
//! counts only if it has gone on through every part of a long enough stretch, has not slackened,
//! and has already used up a fair share of the room. No rule here depends on the time scale, except
//! [`LONG_ENOUGH`].

use super::LinearFit;

const POINTS_MAX: usize = 48;
const POINTS_MIN: usize = 5;
/// A stretch is judged in this many parts.
const PARTS: usize = 4;
/// A stretch must cover this share of the history, or else this many seconds.
const HISTORY_SHARE_MIN: f64 = 1.0 / 3.0;
const LONG_ENOUGH: f64 = 900.0;
/// From each part to the next, the level must rise at this share of the stretch's slope.
const PACE_MIN: f64 = 0.3;
/// A rise is extended by at most this many times its own height.
const REACH: f64 = 4.0;

#[derive(Clone, Debug, Default)]
pub struct Trend {
    /// Time and level, oldest first. The older they are, the more they have been thinned.
    points: Vec<(f64, f64)>,
}

/// A line that the level has been following.
#[derive(Clone, Copy, Debug)]
pub struct Rise {
    /// At the time that was asked about.
    level: f64,
    slope: f64,
    slope_error: f64,
}

impl Rise {
    pub fn time_to(&self, limit: f64) -> f64 {
        ((limit - self.level) / self.slope).max(0.0)
    }

    /// With the slope at the steep end of what the samples allow.
    pub fn earliest_time_to(&self, limit: f64) -> f64 {
        Self { slope: self.slope + 2.0 * self.slope_error, ..*self }.time_to(limit)
    }
}

impl Trend {
    pub fn add(&mut self, time: f64, level: f64) {
        // Points from the future mean that the clock started again.
        self.points.truncate(self.points.partition_point(|&(earlier, _)| earlier < time));
        if self.points.len() == POINTS_MAX {
            self.thin(time);
        }
        self.points.push((time, level));
    }

    pub fn rise_towards(&self, limit: f64, now: f64) -> Option<Rise> {
        let (first, last) = (self.points.first()?.0, self.points.last()?.0);
        let span_min = LONG_ENOUGH.min(HISTORY_SHARE_MIN * (last - first));
        let stretches =
            (POINTS_MIN..=self.points.len()).map(|n| &self.points[self.points.len() - n..]);
        let rises =
            stretches.filter(|it| last - it[0].0 >= span_min).filter_map(|it| rise(it, limit, now));
        rises.min_by(|a, b| (a.slope_error / a.slope).total_cmp(&(b.slope_error / b.slope)))
    }

    /// Drops the higher of the two neighbours that are closest together for their age.
    fn thin(&mut self, now: f64) {
        let points = &self.points;
        let closeness =
            |&i: &usize| (points[i + 2].0 - points[i - 1].0) / (now - points[i - 1].0).sqrt();
        let closest = (1..points.len() - 2).min_by(|a, b| closeness(a).total_cmp(&closeness(b)));
        if let Some(i) = closest {
            self.points.remove(i + usize::from(points[i + 1].1 > points[i].1));
        }
    }
}

fn rise(points: &[(f64, f64)], limit: f64, now: f64) -> Option<Rise> {
    let fit: LinearFit = points.iter().copied().collect();
    let slope = fit.slope().filter(|&slope| slope > 0.0)?;
    let (first, last) = (points.first()?.0, points.last()?.0);
    let span = last - first;
    if REACH * slope * span < limit - fit.at(last)? || now - last > span {
        return None;
    }
    let floor = |part: usize| {
        let part = &points[part * points.len() / PARTS..(part + 1) * points.len() / PARTS];
        part.iter().copied().min_by(|a, b| (a.1 - slope * a.0).total_cmp(&(b.1 - slope * b.0)))
    };
    for part in 1..PARTS {
        let (from, to) = (floor(part - 1)?, floor(part)?);
        if to.1 - from.1 < PACE_MIN * slope * (to.0 - from.0) {
            return None;
        }
    }
    Some(Rise { level: fit.at(now)?, slope, slope_error: fit.slope_error()? })
}
