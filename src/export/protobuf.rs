//! Prometheus's protobuf format, which alone carries native histograms.
//!
//! A page is a run of `io.prometheus.client.MetricFamily` messages, each after its length. Generated
//! types would copy every label of every series, so the few fields that we use are written here.
//! A histogram has its native buckets and its classic ones, and Prometheus keeps either or both.

use std::io::{self, Write};

use prometheus::proto::{MetricFamily, MetricType};

use super::Encoder;
use super::family::{Sample, Value};
use crate::metric::{Metric, PREFIX, Shape};
use crate::stats::{Buckets, Exponential};

pub(super) const CONTENT_TYPE: &str =
    "application/vnd.google.protobuf; proto=io.prometheus.client.MetricFamily; encoding=delimited";

// The numbers of each message's fields, from Prometheus's `metrics.proto`.
mod family {
    pub const NAME: u8 = 1;
    pub const HELP: u8 = 2;
    pub const TYPE: u8 = 3;
    pub const METRIC: u8 = 4;
}
mod metric {
    pub const LABEL: u8 = 1;
    pub const GAUGE: u8 = 2;
    pub const COUNTER: u8 = 3;
    pub const HISTOGRAM: u8 = 7;
}
mod label {
    pub const NAME: u8 = 1;
    pub const VALUE: u8 = 2;
}
/// A gauge or a counter.
mod number {
    pub const VALUE: u8 = 1;
}
mod histogram {
    pub const COUNT: u8 = 1;
    pub const SUM: u8 = 2;
    pub const BUCKET: u8 = 3;
    pub const SCHEMA: u8 = 5;
    pub const ZERO_THRESHOLD: u8 = 6;
    pub const ZERO_COUNT: u8 = 7;
    pub const POSITIVE_SPAN: u8 = 12;
    pub const POSITIVE_DELTA: u8 = 13;
}
mod bucket {
    pub const CUMULATIVE_COUNT: u8 = 1;
    pub const UPPER_BOUND: u8 = 2;
}
mod span {
    pub const OFFSET: u8 = 1;
    pub const LENGTH: u8 = 2;
}

#[derive(Default)]
pub(super) struct Protobuf {
    /// The series of the family that is under way.
    series: Fields,
}

impl Encoder for Protobuf {
    type Labels = Fields;

    fn labels<'a>(labels: impl Iterator<Item = (&'a str, &'a str)>) -> Fields {
        let mut fields = Fields::default();
        labels.for_each(|label| add_label(&mut fields, label));
        fields
    }

    fn add(&mut self, common: &Fields, sample: &Sample) {
        self.add_series(common, sample.labels(), sample.metric.shape, sample.value);
    }

    fn end_family(&mut self, metric: &Metric, page: &mut dyn Write) -> io::Result<()> {
        self.write_family(&[PREFIX, metric.name].concat(), metric.help, metric.shape, page)
    }

    fn write_gathered(families: &[MetricFamily], page: &mut dyn Write) -> io::Result<()> {
        let mut encoder = Self::default();
        for family in families {
            let is_counter = family.get_field_type() == MetricType::COUNTER;
            let shape = if is_counter { Shape::Counter } else { Shape::Gauge };
            for series in family.get_metric() {
                let labels = series.get_label().iter().map(|label| (label.name(), label.value()));
                let value = match is_counter {
                    true => series.get_counter().get_value(),
                    false => series.get_gauge().get_value(),
                };
                encoder.add_series(&Fields::default(), labels, shape, Value::Number(value));
            }
            encoder.write_family(family.name(), family.help(), shape, page)?;
        }
        Ok(())
    }
}

impl Protobuf {
    fn add_series<'a>(
        &mut self,
        common: &Fields,
        labels: impl Iterator<Item = (&'a str, &'a str)>,
        shape: Shape,
        value: Value,
    ) {
        self.series.message(family::METRIC, |series| {
            series.0.extend_from_slice(&common.0);
            labels.for_each(|label| add_label(series, label));
            let field = match shape {
                Shape::Counter => metric::COUNTER,
                Shape::Gauge | Shape::Info => metric::GAUGE,
                Shape::Histogram => metric::HISTOGRAM,
            };
            series.message(field, |fields| match value {
                Value::Number(value) => fields.double(number::VALUE, value),
                Value::Histogram(buckets) => add_histogram(fields, buckets),
            });
        });
    }

    fn write_family(
        &mut self,
        name: &str,
        help: &str,
        shape: Shape,
        page: &mut dyn Write,
    ) -> io::Result<()> {
        if self.series.0.is_empty() {
            return Ok(());
        }
        let metric_type = match shape {
            Shape::Counter => 0,
            Shape::Gauge | Shape::Info => 1,
            Shape::Histogram => 4,
        };
        let (mut length, mut heading) = (Fields::default(), Fields::default());
        heading.string(family::NAME, name);
        heading.string(family::HELP, help);
        heading.unsigned(family::TYPE, metric_type);
        length.varint((heading.0.len() + self.series.0.len()) as u64);
        [&length, &heading, &self.series].iter().try_for_each(|part| page.write_all(&part.0))?;
        self.series.0.clear();
        Ok(())
    }
}

fn add_label(series: &mut Fields, (name, value): (&str, &str)) {
    series.message(metric::LABEL, |pair| {
        pair.string(label::NAME, name);
        pair.string(label::VALUE, value);
    });
}

fn add_histogram(fields: &mut Fields, buckets: &Buckets) {
    fields.unsigned(histogram::COUNT, buckets.count());
    fields.double(histogram::SUM, buckets.sum());
    for (bound, count) in buckets.cumulative() {
        fields.message(histogram::BUCKET, |classic| {
            classic.unsigned(bucket::CUMULATIVE_COUNT, count);
            classic.double(bucket::UPPER_BOUND, bound);
        });
    }

    let native = buckets.exponential();
    fields.signed(histogram::SCHEMA, Exponential::SCHEMA.into());
    // This is also how Prometheus tells a native histogram that is still empty from a classic one.
    fields.double(histogram::ZERO_THRESHOLD, Exponential::ZERO_THRESHOLD);
    fields.unsigned(histogram::ZERO_COUNT, native.zero_count());
    // A span is a run of neighbouring buckets, placed by its distance from the end of the last.
    let mut next_index = 0;
    for run in native.buckets().chunk_by(|(lower, _), (upper, _)| lower + 1 == *upper) {
        let (first_index, length) = (i64::from(run[0].0), run.len());
        fields.message(histogram::POSITIVE_SPAN, |place| {
            place.signed(span::OFFSET, first_index - next_index);
            place.unsigned(span::LENGTH, length as u64);
        });
        next_index = first_index + length as i64;
    }
    let mut previous = 0;
    for &(_, count) in native.buckets() {
        fields.signed(histogram::POSITIVE_DELTA, count.wrapping_sub(previous).cast_signed());
        previous = count;
    }
}

/// The encoded fields of a message. Field numbers are below 16, so that a tag is one byte.
#[derive(Default)]
pub(super) struct Fields(Vec<u8>);

impl Fields {
    const VARINT: u8 = 0;
    const EIGHT_BYTES: u8 = 1;
    const DELIMITED: u8 = 2;

    fn tag(&mut self, field: u8, wire_type: u8) {
        self.0.push(field << 3 | wire_type);
    }

    fn varint(&mut self, mut value: u64) {
        while value >= 0x80 {
            self.0.push(value as u8 | 0x80);
            value >>= 7;
        }
        self.0.push(value as u8);
    }

    fn unsigned(&mut self, field: u8, value: u64) {
        self.tag(field, Self::VARINT);
        self.varint(value);
    }

    /// In the zigzag form of `sint32` and `sint64`.
    fn signed(&mut self, field: u8, value: i64) {
        self.unsigned(field, ((value << 1) ^ (value >> 63)).cast_unsigned());
    }

    fn double(&mut self, field: u8, value: f64) {
        self.tag(field, Self::EIGHT_BYTES);
        self.0.extend_from_slice(&value.to_le_bytes());
    }

    fn string(&mut self, field: u8, value: &str) {
        self.tag(field, Self::DELIMITED);
        self.varint(value.len() as u64);
        self.0.extend_from_slice(value.as_bytes());
    }

    /// A message's length goes before it, and is known only after it has been written.
    fn message(&mut self, field: u8, write: impl FnOnce(&mut Self)) {
        self.tag(field, Self::DELIMITED);
        // Nearly every length fits in this one byte.
        self.0.push(0);
        let start = self.0.len();
        write(self);
        match self.0.len() - start {
            len @ ..0x80 => self.0[start - 1] = len as u8,
            len => {
                let mut length = Self::default();
                length.varint(len as u64);
                self.0.splice(start - 1..start, length.0);
            }
        }
    }
}
