//! The lowest readings of a level over all of its history, in bounded room, and the line under them.

const CELLS_MAX: usize = 56;
/// In seconds. It spares a runtime that collects all the time a search for what to merge.
const CELL_WIDTH_MIN: f64 = 1.0;
/// Cells widen in step with their age, but those within this share of the history are much alike,
/// as far back as this many seconds.
const RECENT_SHARE: f64 = 0.5;
const RECENT_MAX: f64 = 900.0;

/// The lowest reading in a cell.
#[derive(Clone, Copy, Debug)]
pub struct Point {
    pub time: f64,
    pub level: f64,
    /// The highest measurement in the cell, or 0.
    pub peak: f64,
    /// The highest that two measurements in a row reached, or 0. One spike does not raise it.
    pub plateau: f64,
}

impl Point {
    fn merge(&mut self, later: Self) {
        let (peak, plateau) = (self.peak.max(later.peak), self.plateau.max(later.plateau));
        *self = Self { peak, plateau, ..if later.level <= self.level { later } else { *self } };
    }
}

/// Cuts time into cells, which are wider the older they are.
#[derive(Clone, Debug, Default)]
pub struct Floor {
    /// When each cell starts, and its point. Both are oldest first.
    starts: Vec<f64>,
    points: Vec<Point>,
    latest_measurement: f64,
}

impl Floor {
    pub fn add(&mut self, time: f64, level: f64) {
        let point = Point { time, level, peak: 0.0, plateau: 0.0 };
        // Points from the future mean that the clock has started again.
        self.points.truncate(self.points.partition_point(|point| point.time <= time));
        self.starts.truncate(self.points.len());
        match self.starts.last().zip(self.points.last_mut()) {
            Some((start, last)) if time < start + CELL_WIDTH_MIN || time == last.time => {
                last.merge(point)
            }
            _ => {
                if self.points.len() == CELLS_MAX {
                    self.merge_narrowest(time);
                }
                self.starts.push(time);
                self.points.push(point);
            }
        }
    }

    pub fn note_measurement(&mut self, time: f64, level: f64) {
        let previous = std::mem::replace(&mut self.latest_measurement, level);
        if let Some(cell) = self.starts.partition_point(|&start| start <= time).checked_sub(1) {
            let point = &mut self.points[cell];
            point.merge(Point { peak: level, plateau: level.min(previous), ..*point });
        }
    }

    pub fn points(&self) -> &[Point] {
        &self.points
    }

    /// Merges the two neighbours that are narrowest for their age.
    fn merge_narrowest(&mut self, now: f64) {
        let recent = RECENT_MAX.min(RECENT_SHARE * (now - self.starts[0]));
        let ends = self.starts.iter().skip(2);
        let widths =
            self.starts.iter().zip(ends).map(|(start, end)| (end - start) / (now - start + recent));
        let narrower =
            |best: (usize, f64), next: (usize, f64)| if next.1 < best.1 { next } else { best };
        if let Some((first, _)) = widths.enumerate().reduce(narrower) {
            self.starts.remove(first + 1);
            let later = self.points.remove(first + 1);
            self.points[first].merge(later);
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Line {
    through: Point,
    pub slope: f64,
}

impl Line {
    /// Of the lines that no point lies below, the one that is highest halfway along them. That is
    /// an edge of their convex hull. It takes two points, at rising times.
    pub fn under(points: &[Point]) -> Option<Self> {
        let middle = f64::midpoint(points.first()?.time, points.last()?.time);
        let mut hull: Vec<&Point> = Vec::with_capacity(points.len());
        for point in points {
            while let [.., from, to] = hull[..]
                && Self::between(from, to).clearance(point) <= 0.0
            {
                hull.pop();
            }
            hull.push(point);
        }
        hull.windows(2)
            .find(|edge| edge[1].time >= middle)
            .map(|edge| Self::between(edge[0], edge[1]))
    }

    fn between(from: &Point, to: &Point) -> Self {
        Self { through: *from, slope: (to.level - from.level) / (to.time - from.time) }
    }

    pub fn at(&self, time: f64) -> f64 {
        self.through.level + self.slope * (time - self.through.time)
    }

    /// How far `point` is above it.
    pub fn clearance(&self, point: &Point) -> f64 {
        point.level - self.at(point.time)
    }
}
