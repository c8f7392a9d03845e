//! A metric together with the way to read it from a runtime.

use prometheus::proto;

use crate::metric::{Metric, Shape};
use crate::runtime::Runtime;

pub struct Family {
    pub metric: Metric,
    pub read: fn(&Runtime, &mut Series),
}

/// Gathers one metric's series, runtime by runtime.
pub struct Series<'a> {
    pub(super) metric: &'a Metric,
    pub(super) common: &'a mut CommonLabels,
    pub(super) gathered: &'a mut Vec<proto::Metric>,
}

impl Series<'_> {
    /// Adds a series, unless its value is unknown or not finite. `labels` follow the metric's
    /// declaration; an empty one is left out.
    pub fn put(&mut self, labels: &[&str], value: impl Into<Option<f64>>) {
        let Some(value) = value.into().filter(|value| value.is_finite()) else { return };
        let mut series = self.labelled(labels);
        if self.metric.shape == Shape::Counter {
            let mut counter = proto::Counter::default();
            counter.set_value(value);
            series.set_counter(counter);
        } else {
            let mut gauge = proto::Gauge::default();
            gauge.set_value(value);
            series.set_gauge(gauge);
        }
        self.gathered.push(series);
    }

    /// `buckets` yields each finite upper bound with its cumulative count.
    pub fn put_histogram(
        &mut self,
        labels: &[&str],
        buckets: impl Iterator<Item = (f64, u64)>,
        count: u64,
        sum: f64,
    ) {
        let bucket = |(upper_bound, cumulative_count)| {
            let mut bucket = proto::Bucket::default();
            bucket.set_upper_bound(upper_bound);
            bucket.set_cumulative_count(cumulative_count);
            bucket
        };
        let mut histogram = proto::Histogram::default();
        histogram.set_bucket(buckets.map(bucket).collect());
        histogram.set_sample_count(count);
        histogram.set_sample_sum(sum);
        let mut series = self.labelled(labels);
        series.set_histogram(histogram);
        self.gathered.push(series);
    }

    fn labelled(&mut self, values: &[&str]) -> proto::Metric {
        debug_assert_eq!(values.len(), self.metric.labels.len(), "{}", self.metric.name);
        let own = self.metric.labels.iter().zip(values).filter(|(_, value)| !value.is_empty());
        let mut labels = self.common.lend();
        labels.extend(own.map(|(name, value)| label(name, value)));
        proto::Metric::from_label(labels)
    }
}

/// The labels that every series of one runtime has. Each series must own a copy, and making those
/// is a large part of a scrape, so they are handed on from one family to the next.
pub(super) struct CommonLabels {
    pairs: Vec<proto::LabelPair>,
    spare: Vec<Vec<proto::LabelPair>>,
    lent: usize,
}

impl CommonLabels {
    pub fn of(runtime: &Runtime) -> Self {
        let identity = &runtime.identity;
        let added = identity.labels.iter().map(|(name, value)| (name.as_str(), value));
        let all = [("application", &identity.application), ("pid", &identity.pid)];
        let pairs = all.into_iter().chain(added).map(|(name, value)| label(name, value)).collect();
        Self { pairs, spare: Vec::new(), lent: 0 }
    }

    fn lend(&mut self) -> Vec<proto::LabelPair> {
        self.lent += 1;
        self.spare.pop().unwrap_or_else(|| self.pairs.clone())
    }

    /// Takes back its copies from `encoded`, whose next series must be the ones it lent to.
    pub fn reclaim(&mut self, encoded: impl Iterator<Item = proto::Metric>) {
        for mut series in encoded.take(std::mem::take(&mut self.lent)) {
            let mut labels = series.take_label();
            labels.truncate(self.pairs.len());
            self.spare.push(labels);
        }
    }
}

fn label(name: &str, value: &str) -> proto::LabelPair {
    let mut pair = proto::LabelPair::default();
    pair.set_name(name.to_owned());
    pair.set_value(value.to_owned());
    pair
}
