//! Prometheus's text format.
//!
//! The `prometheus` crate's encoder takes a copy of every label of every series on the heap, which
//! was most of a scrape's time and scattered the daemon's memory. So these lines are written here.

use std::fmt::Write as _;
use std::io::{self, Write};
use std::ops::Range;

use prometheus::TextEncoder;
use prometheus::proto::MetricFamily;

use super::Encoder;
use super::family::{Sample, Value, labels_of};
use crate::event::Identity;
use crate::metric::{Metric, PREFIX};

pub(super) const CONTENT_TYPE: &str = "text/plain; version=0.0.4; charset=utf-8";

#[derive(Default)]
pub(super) struct Text {
    lines: String,
}

impl Encoder for Text {
    type Labels = String;

    fn labels<'a>(labels: impl Iterator<Item = (&'a str, &'a str)>) -> String {
        let mut text = String::new();
        labels.for_each(|label| add_label(&mut text, label));
        text.split_off(",".len())
    }

    fn add(&mut self, common: &String, sample: &Sample) {
        if self.lines.is_empty() {
            let Metric { name, help, shape, .. } = sample.metric;
            _ = writeln!(self.lines, "# HELP {PREFIX}{name} {help}");
            _ = writeln!(self.lines, "# TYPE {PREFIX}{name} {}", shape.type_name());
        }
        write(sample, common, &mut self.lines);
    }

    fn end_family(&mut self, _: &Metric, page: &mut dyn Write) -> io::Result<()> {
        page.write_all(self.lines.drain(..).as_str().as_bytes())
    }

    fn write_gathered(families: &[MetricFamily], page: &mut dyn Write) -> io::Result<()> {
        let text = TextEncoder::new().encode_to_string(families).map_err(io::Error::other)?;
        page.write_all(text.as_bytes())
    }
}

/// The labels that every series of a runtime begins with, for [`write()`].
pub fn common_labels(identity: &Identity) -> String {
    Text::labels(labels_of(identity))
}

/// Adds a sample's line to `text`, or for a histogram its several lines.
pub fn write(sample: &Sample, common: &str, text: &mut String) {
    let begin = |text: &mut String, suffix| {
        text.extend([PREFIX, sample.metric.name, suffix, "{", common]);
        sample.labels().for_each(|label| add_label(text, label));
    };
    match sample.value {
        Value::Number(value) => {
            begin(text, "");
            end_with_float(text, value);
        }
        Value::Histogram(buckets) => {
            // Each bucket's line starts as the first one does.
            let start = text.len();
            begin(text, "_bucket");
            let series = start..text.len();
            for (bound, count) in buckets.cumulative() {
                text.push_str(",le=\"");
                add_float(text, bound);
                text.push('"');
                end(text, count);
                text.extend_from_within(series.clone());
            }
            text.push_str(",le=\"+Inf\"");
            end(text, buckets.count());
            begin(text, "_sum");
            end_with_float(text, buckets.sum());
            begin(text, "_count");
            end(text, buckets.count());
        }
    }
}

fn end_with_float(text: &mut String, value: f64) {
    text.push_str("} ");
    add_float(text, value);
    text.push('\n');
}

fn end(text: &mut String, count: u64) {
    text.extend(["} ", itoa::Buffer::new().format(count), "\n"]);
}

/// Gives the digits that `Display` does, in a third of the time for all but extreme values.
fn add_float(text: &mut String, value: f64) {
    const WITHOUT_EXPONENT: Range<f64> = 1e-5..1e15;
    match value as u64 {
        whole
            if whole < 1 << f64::MANTISSA_DIGITS && (whole as f64).to_bits() == value.to_bits() =>
        {
            text.push_str(itoa::Buffer::new().format(whole));
        }
        _ if WITHOUT_EXPONENT.contains(&value) => {
            text.push_str(ryu::Buffer::new().format_finite(value))
        }
        _ => _ = write!(text, "{value}"),
    }
}

fn add_label(text: &mut String, (name, value): (&str, &str)) {
    text.extend([",", name, "=\""]);
    let mut rest = value;
    while let Some(at) = rest.bytes().position(|byte| matches!(byte, b'\n' | b'\\' | b'"')) {
        let special = &rest[at..=at];
        text.extend([&rest[..at], "\\", if special == "\n" { "n" } else { special }]);
        rest = &rest[at + 1..];
    }
    text.extend([rest, "\""]);
}

#[cfg(test)]
mod tests {
    use prometheus::{HistogramOpts, HistogramVec, Registry};
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;
    use crate::metric::{Group, Shape};
    use crate::stats::Buckets;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn lines_are_those_of_the_prometheus_crate(
            text in "([\"\\\\\n\r\t{},=]|.){1,12}",
            bound in prop_oneof![
                prop::num::f64::POSITIVE | prop::num::f64::NORMAL,
                (any::<u64>(), 0..64).prop_map(|(bits, shift)| (bits >> shift) as f64),
                (1.0..10.0, -7..7).prop_map(|(digits, power)| digits * 10f64.powi(power)),
            ],
        ) {
            let options = HistogramOpts::new(format!("{PREFIX}pause"), "Help.").buckets(vec![bound]);
            let theirs = HistogramVec::new(options, &["application", "pid", "step"]).unwrap();
            theirs.with_label_values(&[&text, "7", &text]).observe(bound);
            let registry = Registry::new();
            registry.register(Box::new(theirs)).unwrap();
            let expected = TextEncoder::new().encode_to_string(&registry.gather()).unwrap();

            let metric = Metric::new(Shape::Histogram, Group::Pauses, "pause", "Help.").by(&["step"]);
            let identity = Identity { application: (&text).into(), pid: "7".into(), ..Default::default() };
            let mut buckets = Buckets::new([bound].into());
            buckets.add(bound, 1);
            let value = Value::Histogram(&buckets);
            let sample = Sample { metric: &metric, label_values: &[&text], value };
            let mut ours = Text::default();
            ours.add(&common_labels(&identity), &sample);
            prop_assert_eq!(ours.lines, expected);
        }
    }
}
