//! A least-squares line through all samples so far.

/// Keeps sums about the running means. The textbook's raw sums cancel badly for heap sizes, and
/// leave a slope made of rounding errors where `x` never changed.
#[derive(Clone, Copy, Debug, Default)]
pub struct LinearFit {
    samples: f64,
    mean_x: f64,
    mean_y: f64,
    sum_xx: f64,
    sum_xy: f64,
}

impl LinearFit {
    pub fn add(&mut self, x: f64, y: f64) {
        self.samples += 1.0;
        let (dx, dy) = (x - self.mean_x, y - self.mean_y);
        self.mean_x += dx / self.samples;
        self.mean_y += dy / self.samples;
        self.sum_xx += dx * (x - self.mean_x);
        self.sum_xy += dx * (y - self.mean_y);
    }

    /// `None` until `x` has varied.
    pub fn slope(&self) -> Option<f64> {
        (self.sum_xx > 0.0).then(|| self.sum_xy / self.sum_xx)
    }

    /// Whether the standard deviation of `x` is more than this share of its mean.
    pub fn x_varies_by(&self, share: f64) -> bool {
        self.sum_xx > self.samples * (share * self.mean_x).powi(2)
    }

    /// The line's `y` at `x`.
    pub fn at(&self, x: f64) -> Option<f64> {
        Some(self.mean_y + self.slope()? * (x - self.mean_x))
    }
}

impl FromIterator<(f64, f64)> for LinearFit {
    fn from_iter<I: IntoIterator<Item = (f64, f64)>>(points: I) -> Self {
        let mut fit = Self::default();
        points.into_iter().for_each(|(x, y)| fit.add(x, y));
        fit
    }
}
