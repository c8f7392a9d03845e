//! Finds a steady rise in a level that is mostly seen from above, such as live data.
//!
//! Garbage and bursts only ever add to a reading, so the level follows the line that the readings
//! rest on. A healthy level rises too: in a step, every morning, or ever more slowly as a cache
//! fills. So each recent stretch is put to the tests in [`Stretch::rise`], and the answer is the
//! median of the stretches that pass. If none passes, it is the furthest test that a stretch failed.

use super::Ascent;
use super::floor::{Floor, Line, Point};

/// A stretch must cover this share of the history. That minimum is kept within these seconds.
const HISTORY_SHARE_MIN: f64 = 0.2;
const SPAN_MIN_BOUNDS: (f64, f64) = (20.0, 900.0);
/// Every program fills its heap as it starts, so this share of the history is in no stretch.
const START_SHARE: f64 = 0.04;
/// A rise is extended by at most this many times its own height.
const REACH: f64 = 1.75;
/// A reading touches the line if it is within this share of the rise.
const TOUCH: f64 = 0.2;
/// Two touches in a row may be this share of the stretch's time apart, and this share of its rise.
const GAP_MAX: f64 = 0.5;
const JUMP_MAX: f64 = 0.55;
/// The second half must rise at this share of the first half's slope.
const BEND_MIN: f64 = 0.7;
/// A rise must pass the earlier high by this share of its height, or of the room above that high.
const NEW_GROUND_MIN: f64 = 0.3;
/// This close to the limit a rise may flatten, because the collector is throttling the program.
const NEARLY_FULL: f64 = 0.88;
/// In spans of the stretch: how long a rise is believed without a measurement, and with no reading.
const UNMEASURED_MAX: f64 = 1.5;
const UNREAD_MAX: f64 = 0.5;

/// The highest measurement is kept from each of this many equal parts of a stretch.
const PEAKS: usize = 10;
/// This share of the measurements, the lowest, show the garbage that collections usually leave.
/// Only what lies above them is a burst.
const USUAL_SHARE: f64 = 0.4;
/// An event that comes at random, once a span, is as likely as not to have come after ln 2 spans.
const EVEN_ODDS: f64 = std::f64::consts::LN_2;
/// The cautious forecast takes the slope to be this many times as steep.
const CAUTIOUS_SLOPE: f64 = 1.4;

#[derive(Clone, Debug, Default)]
pub struct Trend {
    floor: Floor,
    /// When the level was last measured. Later readings can refute a rise, but not show one.
    measured: Option<f64>,
}

/// A line that the level has been following.
#[derive(Clone, Copy, Debug)]
pub struct Rise {
    /// At the time that was asked about.
    level: f64,
    slope: f64,
    /// The line over the stretch that showed it.
    pub ascent: Ascent,
    span: f64,
    /// How far bursts went above the line, highest first.
    peaks: [f64; PEAKS],
}

/// The test that a level failed, in the order in which the tests are made.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum NoRise {
    /// No reading was of the level itself.
    Unmeasured,
    /// No stretch is long enough to judge.
    TooBrief,
    /// The line under the readings is flat, or falls.
    Level,
    /// The rise is too small to be extended as far as the limit.
    FarFromLimit,
    /// Later readings fell below the line, or stopped coming.
    Ended,
    /// The readings rose in a step, and not along the line.
    Uneven,
    /// The second half of the stretch rose much more slowly than the first.
    Slackening,
    /// The level has been about as high before.
    SeenBefore,
}

impl Rise {
    pub fn slope(&self) -> f64 {
        self.slope
    }

    /// The limit is first met by a burst. Each is taken to come back at random, once a span, and
    /// to be fatal from when the line has come within its height of the limit.
    pub fn time_to(&self, limit: f64) -> f64 {
        let fatal_from = |peak: f64| ((limit - self.level - peak) / self.slope).max(0.0);
        let mut sum = EVEN_ODDS * self.span;
        let with_the_highest = (1..).zip(self.peaks).map(|(count, peak)| {
            sum += fatal_from(peak);
            sum / f64::from(count)
        });
        with_the_highest.fold(fatal_from(0.0), f64::min)
    }

    /// For the highest burst so far, on a steeper line.
    pub fn earliest_time_to(&self, limit: f64) -> f64 {
        ((limit - self.level - self.peaks[0]) / (CAUTIOUS_SLOPE * self.slope)).max(0.0)
    }
}

impl Trend {
    /// Takes a reading that the level does not exceed.
    pub fn add(&mut self, time: f64, reading: f64) {
        // A time in the future means that the clock has started again.
        self.measured.take_if(|measured| *measured > time);
        self.floor.add(time, reading);
    }

    /// Says that a reading, which has been added, was of the level itself.
    pub fn confirm(&mut self, time: f64, level: f64) {
        self.measured = Some(time);
        self.floor.note_measurement(time, level);
    }

    pub fn rise_towards(&self, limit: f64, now: f64) -> Result<Rise, NoRise> {
        let (end, all) = (self.measured.ok_or(NoRise::Unmeasured)?, self.floor.points());
        let (known, later) = all.split_at(all.partition_point(|point| point.time <= end));
        let history = end - known.first().ok_or(NoRise::TooBrief)?.time;
        let span_min = (HISTORY_SHARE_MIN * history).clamp(SPAN_MIN_BOUNDS.0, SPAN_MIN_BOUNDS.1);
        let spans = span_min..=(1.0 - START_SHARE) * history;
        let stretches = (0..known.len()).map(|first| {
            let (earlier, points) = known.split_at(first);
            Stretch { earlier, points, later, start: points[0].time, span: end - points[0].time }
        });
        let (mut rises, mut furthest) = (Vec::new(), NoRise::TooBrief);
        for stretch in stretches.filter(|stretch| spans.contains(&stretch.span)) {
            match stretch.rise(limit, now) {
                Ok(rise) => rises.push(rise),
                Err(failed) => furthest = furthest.max(failed),
            }
        }
        rises.sort_by(|a, b| a.time_to(limit).total_cmp(&b.time_to(limit)));
        rises.get(rises.len() / 2).copied().ok_or(furthest)
    }
}

/// The readings from some time on, up to the latest measurement.
struct Stretch<'a> {
    earlier: &'a [Point],
    points: &'a [Point],
    later: &'a [Point],
    start: f64,
    span: f64,
}

impl Stretch<'_> {
    fn rise(&self, limit: f64, now: f64) -> Result<Rise, NoRise> {
        let require = |passes: bool, otherwise| if passes { Ok(()) } else { Err(otherwise) };
        let line = Line::under(self.points).filter(|line| line.slope > 0.0).ok_or(NoRise::Level)?;
        let (top, height) = (line.at(self.end()), line.slope * self.span);
        require(limit - top <= REACH * height, NoRise::FarFromLimit)?;
        require(self.still_holds(line, now), NoRise::Ended)?;
        require(self.rests_on(line), NoRise::Uneven)?;
        require(top >= NEARLY_FULL * limit || !self.is_slackening(), NoRise::Slackening)?;
        require(self.breaks_new_ground(top, height, limit), NoRise::SeenBefore)?;
        let (level, peaks) = (line.at(now), self.peaks(line));
        let ascent = Ascent { from: (self.start, (top - height).max(0.0)), to: (self.end(), top) };
        Ok(Rise { ascent, level, slope: line.slope, span: self.span, peaks })
    }

    fn end(&self) -> f64 {
        self.start + self.span
    }

    fn tolerance(&self, line: Line) -> f64 {
        TOUCH * line.slope * self.span
    }

    fn still_holds(&self, line: Line, now: f64) -> bool {
        let read = self.later.last().map_or(self.end(), |point| point.time);
        now - self.end() <= UNMEASURED_MAX * self.span
            && now - read <= UNREAD_MAX * self.span
            && self.later.iter().all(|point| line.clearance(point) >= -self.tolerance(line))
    }

    /// Whether readings touch the line all along it. Those of a step touch only its two corners.
    fn rests_on(&self, line: Line) -> bool {
        let touches =
            self.points.iter().filter(|point| line.clearance(point) <= self.tolerance(line));
        let (mut time, mut level) = (self.end(), None::<f64>);
        let (mut gap, mut jump, mut rise) = (0.0_f64, 0.0_f64, 0.0);
        for touch in touches.rev() {
            let above = level.unwrap_or(touch.level);
            let fall = (above - touch.level).max(0.0);
            (gap, jump, rise) = (gap.max(time - touch.time), jump.max(fall), rise + fall);
            (time, level) = (touch.time, Some(above - fall));
        }
        gap.max(time - self.start) <= GAP_MAX * self.span && jump < JUMP_MAX * rise
    }

    fn is_slackening(&self) -> bool {
        let middle = self.points.partition_point(|point| point.time < self.start + self.span / 2.0);
        let (early, late) = self.points.split_at(middle);
        let halves = Line::under(early).zip(Line::under(late));
        halves.is_none_or(|(early, late)| late.slope < BEND_MIN * early.slope)
    }

    /// Whether it has gone well past where the level has been before, as a nightly job does not.
    fn breaks_new_ground(&self, top: f64, height: f64, limit: f64) -> bool {
        let mut peaks = Vec::from_iter(self.earlier.iter().map(|point| point.peak));
        peaks.sort_by(|a, b| b.total_cmp(a));
        // It must have been there twice, or one spike would hide a leak for good.
        let twice = self.earlier.iter().map(|point| point.plateau).chain(peaks.get(1).copied());
        let earlier = twice.fold(0.0, f64::max);
        top >= earlier + NEW_GROUND_MIN * height.min(limit - earlier)
    }

    fn peaks(&self, line: Line) -> [f64; PEAKS] {
        let measured = self.points.iter().filter(|point| point.peak > 0.0);
        let mut excesses =
            Vec::from_iter(measured.map(|point| (point.time, point.peak - line.at(point.time))));
        excesses.sort_by(|a, b| a.1.total_cmp(&b.1));
        let bursts = &excesses[(USUAL_SHARE * excesses.len() as f64) as usize..];

        let mut peaks = [0.0; PEAKS];
        for (time, excess) in bursts {
            let part = ((time - self.start) / self.span * PEAKS as f64) as usize;
            peaks[part.min(PEAKS - 1)] = excess - bursts[0].1;
        }
        peaks.sort_by(|a, b| b.total_cmp(a));
        peaks
    }
}
