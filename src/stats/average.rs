//! The decaying averages by which HotSpot sizes its generations. Decay is per sample.

/// Each percent as a share. Every phase of every pause needs one, and a division is slow.
static SHARES: [f64; 101] = {
    let (mut shares, mut percent) = ([0.0; 101], 0);
    while percent <= 100 {
        shares[percent] = percent as f64 / 100.0;
        percent += 1;
    }
    shares
};

/// An exponentially weighted average whose first samples weigh more, so that it starts as a plain
/// mean rather than climbing from zero.
#[derive(Clone, Copy, Debug)]
pub struct Average {
    value: f64,
    samples: u32,
    /// Percent of the average that a new sample makes up.
    weight: u32,
}

impl Average {
    pub fn new(weight: u32) -> Self {
        Self { value: 0.0, samples: 0, weight: weight.clamp(1, 100) }
    }

    pub fn add(&mut self, sample: f64) {
        self.samples = self.samples.saturating_add(1);
        self.value = self.blend(self.value, sample);
    }

    pub fn get(&self) -> Option<f64> {
        (self.samples > 0).then_some(self.value)
    }

    pub fn samples(&self) -> u32 {
        self.samples
    }

    fn blend(&self, old: f64, new: f64) -> f64 {
        // Whole percents, as in HotSpot: the third sample weighs 0.33 and not a third.
        let percent =
            if self.samples > 100 { self.weight } else { self.weight.max(100 / self.samples) };
        let weight = SHARES[percent as usize];
        (1.0 - weight) * old + weight * new
    }
}

impl Extend<f64> for Average {
    fn extend<I: IntoIterator<Item = f64>>(&mut self, samples: I) {
        samples.into_iter().for_each(|sample| self.add(sample));
    }
}

/// An [`Average`] with a margin of a few mean absolute deviations.
#[derive(Clone, Copy, Debug)]
pub struct PaddedAverage {
    average: Average,
    deviation: f64,
    padding: f64,
}

impl PaddedAverage {
    pub fn new(weight: u32, padding: f64) -> Self {
        Self { average: Average::new(weight), deviation: 0.0, padding }
    }

    pub fn set_weight(&mut self, weight: u32) {
        self.average.weight = Average::new(weight).weight;
    }

    pub fn add(&mut self, sample: f64) {
        self.average.add(sample);
        self.deviation = self.average.blend(self.deviation, (sample - self.average.value).abs());
    }

    /// Like [`Self::add`], but a zero leaves the deviation alone: a collection that promotes
    /// nothing should not raise the estimate of the next.
    pub fn add_no_zero_deviation(&mut self, sample: f64) {
        if sample == 0.0 { self.average.add(sample) } else { self.add(sample) }
    }

    pub fn average(&self) -> Option<f64> {
        self.average.get()
    }

    pub fn deviation(&self) -> Option<f64> {
        self.average().map(|_| self.deviation)
    }

    pub fn padded(&self) -> Option<f64> {
        self.average().map(|average| average + self.padding * self.deviation)
    }

    pub fn samples(&self) -> u32 {
        self.average.samples
    }
}
