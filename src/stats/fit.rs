//! A least-squares line through all samples so far.

/// An `x` that strays from its mean by less than this share has not really varied.
const VARIATION_MIN: f64 = 1e-3;

/// Keeps sums about the running means. The textbook's raw sums cancel badly for heap sizes, and
/// leave a slope made of rounding errors where `x` never changed.
#[derive(Clone, Copy, Debug, Default)]
pub struct LinearFit {
    samples: f64,
    mean_x: f64,
    mean_y: f64,
    sum_xx: f64,
    sum_xy: f64,
    sum_yy: f64,
}

impl LinearFit {
    pub fn add(&mut self, x: f64, y: f64) {
        self.samples += 1.0;
        let (dx, dy) = (x - self.mean_x, y - self.mean_y);
        self.mean_x += dx / self.samples;
        self.mean_y += dy / self.samples;
        self.sum_xx += dx * (x - self.mean_x);
        self.sum_xy += dx * (y - self.mean_y);
        self.sum_yy += dy * (y - self.mean_y);
    }

    /// `None` until `x` has varied.
    pub fn slope(&self) -> Option<f64> {
        let varied = self.sum_xx > self.samples * (VARIATION_MIN * self.mean_x).powi(2);
        varied.then(|| self.sum_xy / self.sum_xx)
    }

    /// The line's `y` at `x`.
    pub fn at(&self, x: f64) -> Option<f64> {
        Some(self.mean_y + self.slope()? * (x - self.mean_x))
    }

    /// The standard deviation of the samples about the line. It takes three of them.
    pub fn scatter(&self) -> Option<f64> {
        let unexplained = (self.sum_yy - self.slope()? * self.sum_xy).max(0.0);
        (self.samples > 2.0).then(|| (unexplained / (self.samples - 2.0)).sqrt())
    }

    /// The standard error of the slope.
    pub fn slope_error(&self) -> Option<f64> {
        Some(self.scatter()? / self.sum_xx.sqrt())
    }
}

impl FromIterator<(f64, f64)> for LinearFit {
    fn from_iter<I: IntoIterator<Item = (f64, f64)>>(points: I) -> Self {
        let mut fit = Self::default();
        points.into_iter().for_each(|(x, y)| fit.add(x, y));
        fit
    }
}
