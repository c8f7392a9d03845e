//! The lowest readings of a level over all of its history, in bounded room, and the line under them.

const CELLS_MAX: usize = 48;
/// In seconds. It spares a runtime that collects all the time a search for what to merge.
const CELL_WIDTH_MIN: f64 = 1.0;

/// The lowest reading in a cell.
#[derive(Clone, Copy, Debug)]
pub struct Point {
    pub time: f64,
    pub level: f64,
    /// The cell's highest measurement, if any of its readings was one.
    pub peak: Option<f64>,
}

impl Point {
    fn merge(&mut self, later: Self) {
        later.peak.inspect(|&peak| self.note_peak(peak));
        if later.level <= self.level {
            (self.time, self.level) = (later.time, later.level);
        }
    }

    fn note_peak(&mut self, level: f64) {
        self.peak = Some(self.peak.map_or(level, |peak| peak.max(level)));
    }
}

/// Cuts time into cells, which are wider the older they are.
#[derive(Clone, Debug, Default)]
pub struct Floor {
    /// When each cell starts, and its point. Both are oldest first.
    starts: Vec<f64>,
    points: Vec<Point>,
}

impl Floor {
    pub fn add(&mut self, time: f64, level: f64) {
        let point = Point { time, level, peak: None };
        // Points from the future mean that the clock has started again.
        self.points.truncate(self.points.partition_point(|it| it.time <= time));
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

    pub fn note_peak(&mut self, time: f64, level: f64) {
        if let Some(cell) = self.starts.partition_point(|&start| start <= time).checked_sub(1) {
            self.points[cell].note_peak(level);
        }
    }

    pub fn points(&self) -> &[Point] {
        &self.points
    }

    /// Merges the two neighbours that are narrowest for their age.
    fn merge_narrowest(&mut self, now: f64) {
        let widths = self.starts.windows(3).map(|it| (it[2] - it[0]) / (now - it[0]).sqrt());
        if let Some((first, _)) = widths.enumerate().min_by(|a, b| a.1.total_cmp(&b.1)) {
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
        let mut hull: Vec<&Point> = Vec::new();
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
