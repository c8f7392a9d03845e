//! Finds a steady rise in a level that is measured now and then, such as live data.
//!
//! A healthy level rises too: in a step, in bursts, every morning, or ever more slowly as a cache
//! fills. So each recent stretch is put to the tests in [`Stretch::rise`], and the shortest that
//! passes is taken, since it knows most about the present load. Only [`LONG_ENOUGH`] depends on
//! the time scale.

use super::LinearFit;

const POINTS_MAX: usize = 32;
/// A stretch must cover this share of the history, or else this many seconds.
const HISTORY_SHARE_MIN: f64 = 1.0 / 3.0;
const LONG_ENOUGH: f64 = 900.0;
/// The line goes through the lowest point in each of this many equal spans, since bursts and
/// floating garbage only ever add to a measurement.
const CELLS: usize = 12;
const FLOORS_MIN: usize = 5;
/// The slope must be this many times its standard error.
const SIGNIFICANCE: f64 = 4.0;
/// A rise is extended by at most this many times its own height.
const REACH: f64 = 1.75;
/// From each quarter of a stretch to the next, the floor must keep this share of the slope.
const PACE_MIN: f64 = 0.2;
/// No one cell may bring more than this share of the rise.
const JUMP_MAX: f64 = 0.5;
/// The second half must rise at this share of the first half's slope.
const BEND_MIN: f64 = 0.7;
/// This share of a rise must lie above where the level has been before, as a daily swing does not.
const NEW_GROUND_MIN: f64 = 0.3;
/// This close to the limit a rise may flatten, because the collector is throttling the program.
const NEARLY_FULL: f64 = 0.88;
/// The limit is first met by a peak, though seldom by the highest.
const USUAL_PEAK_SHARE: f64 = 0.2;

#[derive(Clone, Copy, Debug)]
struct Point {
    time: f64,
    level: f64,
}

#[derive(Clone, Debug, Default)]
pub struct Trend {
    /// Oldest first, at rising times. The older they are, the more they have been thinned.
    points: Vec<Point>,
}

/// A line that the level's floor has been following.
#[derive(Clone, Copy, Debug)]
pub struct Rise {
    /// At the time that was asked about.
    level: f64,
    slope: f64,
    slope_error: f64,
    /// The furthest that the level has been above the line.
    peak: f64,
}

impl Rise {
    pub fn time_to(&self, limit: f64) -> f64 {
        ((limit - self.level - USUAL_PEAK_SHARE * self.peak) / self.slope).max(0.0)
    }

    /// For the highest peak so far, on a line at the steep end of what the points allow.
    pub fn earliest_time_to(&self, limit: f64) -> f64 {
        ((limit - self.level - self.peak) / (self.slope + 2.0 * self.slope_error)).max(0.0)
    }
}

impl Trend {
    pub fn add(&mut self, time: f64, level: f64) {
        // Points from the future mean that the clock has started again.
        self.points.truncate(self.points.partition_point(|point| point.time < time));
        if self.points.len() == POINTS_MAX {
            self.thin(time);
        }
        self.points.push(Point { time, level });
    }

    pub fn rise_towards(&self, limit: f64, now: f64) -> Option<Rise> {
        let span_min = LONG_ENOUGH.min(HISTORY_SHARE_MIN * Stretch::new(&self.points, 0)?.span);
        let stretches =
            (0..self.points.len()).rev().filter_map(|first| Stretch::new(&self.points, first));
        stretches.filter(|it| it.span >= span_min).find_map(|it| it.rise(limit, now))
    }

    /// Drops the point whose neighbours are closest together for their age.
    fn thin(&mut self, now: f64) {
        let gaps =
            self.points.windows(3).map(|it| (it[2].time - it[0].time) / (now - it[0].time).sqrt());
        if let Some((before, _)) = gaps.enumerate().min_by(|a, b| a.1.total_cmp(&b.1)) {
            self.points.remove(before + 1);
        }
    }
}

/// The latest points.
struct Stretch<'a> {
    earlier: &'a [Point],
    points: &'a [Point],
    start: f64,
    span: f64,
}

impl<'a> Stretch<'a> {
    fn new(history: &'a [Point], first: usize) -> Option<Self> {
        let (earlier, points) = history.split_at(first);
        let (start, end) = (points.first()?.time, points.last()?.time);
        (points.len() >= FLOORS_MIN).then_some(Self { earlier, points, start, span: end - start })
    }

    fn rise(&self, limit: f64, now: f64) -> Option<Rise> {
        let rough_slope = fit(self.points).slope().filter(|&slope| slope > 0.0)?;
        let floors: Vec<_> = self.floors::<CELLS>(rough_slope).into_iter().flatten().collect();
        let line = fit(&floors);
        let (slope, slope_error) = (line.slope()?, line.slope_error()?);
        let end = self.start + self.span;

        let is_clear = floors.len() >= FLOORS_MIN && slope > SIGNIFICANCE * slope_error;
        let is_within_reach = limit - line.at(end)? <= REACH * slope * self.span;
        let is_recent = now - end <= self.span;
        if !(is_clear && is_within_reach && is_recent) {
            return None;
        }
        let floor = floors.last()?.level;
        let is_healthy = || {
            !self.keeps_pace(slope)
                || is_slackening(&floors)
                || floor < self.earlier_high() + NEW_GROUND_MIN * slope * self.span
        };
        if has_jump(&floors) || floor < NEARLY_FULL * limit && is_healthy() {
            return None;
        }
        let above = self.points.iter().filter_map(|it| Some(it.level - line.at(it.time)?));
        Some(Rise { level: line.at(now)?, slope, slope_error, peak: above.fold(0.0, f64::max) })
    }

    /// In each of `N` equal spans, the point that lies lowest against a line of this slope.
    fn floors<const N: usize>(&self, slope: f64) -> [Option<Point>; N] {
        let mut floors = [None; N];
        for &point in self.points {
            let cell = ((point.time - self.start) / self.span * N as f64) as usize;
            let floor = &mut floors[cell.min(N - 1)];
            if floor.is_none_or(|lowest| self.offset(point, slope) < self.offset(lowest, slope)) {
                *floor = Some(point);
            }
        }
        floors
    }

    /// A ramp from one plateau to another does not.
    fn keeps_pace(&self, slope: f64) -> bool {
        let lag_max = (1.0 - PACE_MIN) * slope * self.span / 4.0;
        let offsets = self.floors::<4>(slope).map(|floor| floor.map(|it| self.offset(it, slope)));
        offsets.windows(2).all(|it| it[0].zip(it[1]).is_some_and(|(from, to)| from - to <= lag_max))
    }

    /// The second highest of the earlier levels, so that one spike cannot hide a leak for good.
    fn earlier_high(&self) -> f64 {
        let highest_two = |(first, second): (f64, f64), point: &Point| {
            (first.max(point.level), second.max(first.min(point.level)))
        };
        self.earlier.iter().fold((0.0, 0.0), highest_two).1
    }

    fn offset(&self, point: Point, slope: f64) -> f64 {
        point.level - slope * (point.time - self.start)
    }
}

fn has_jump(floors: &[Point]) -> bool {
    let rises = floors.windows(2).map(|it| it[1].level - it[0].level);
    rises.clone().fold(0.0, f64::max) > JUMP_MAX * rises.sum::<f64>()
}

fn is_slackening(floors: &[Point]) -> bool {
    let half = floors.len() / 2;
    let (early, late) = (fit(&floors[..floors.len() - half]), fit(&floors[half..]));
    early.slope().zip(late.slope()).is_none_or(|(early, late)| late < BEND_MIN * early)
}

fn fit(points: &[Point]) -> LinearFit {
    points.iter().map(|point| (point.time, point.level)).collect()
}
