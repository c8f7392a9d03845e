//! A publisher's own numbers. Its names are label values, so none can spoil a scrape.

use std::collections::BTreeMap;

use tenured_publish::Unit;

use super::decode::Entry;
use crate::event::Name;
use crate::metric::Group::Publisher;
use crate::metric::{Metric, Reading};
use crate::source::spaces::{SPACE_CAPACITY, SPACE_MAX, SPACE_USED};

pub static METRICS: &[&Metric] = &[
    &RECORDS_LOST,
    &BYTES,
    &BYTES_TOTAL,
    &SECONDS,
    &SECONDS_TOTAL,
    &RATIO,
    &RATIO_TOTAL,
    &VALUE,
    &VALUE_TOTAL,
];

static RECORDS_LOST: Metric = Metric::counter(
    Publisher,
    "area_records_lost_total",
    "Records that were overwritten, while we watched, before they were read. \
     The pauses among them are still counted, as estimated.",
);
static BYTES: Metric = gauge("policy_bytes", "A publisher's own gauge of bytes.");
static SECONDS: Metric = gauge("policy_seconds", "A publisher's own gauge of time.");
static RATIO: Metric = gauge("policy_ratio", "A publisher's own gauge of a share, where 1 is all.");
static VALUE: Metric = gauge("policy_value", "A publisher's own gauge of anything else.");
static BYTES_TOTAL: Metric = counter("policy_bytes_total", "A publisher's own total of bytes.");
static SECONDS_TOTAL: Metric = counter("policy_seconds_total", "A publisher's own total of time.");
static RATIO_TOTAL: Metric = counter("policy_ratio_total", "A publisher's own total of shares.");
pub static VALUE_TOTAL: Metric =
    counter("policy_value_total", "A publisher's own total of anything else.");

const fn gauge(name: &'static str, help: &'static str) -> Metric {
    Metric::gauge(Publisher, name, help).by(&["name"])
}

const fn counter(name: &'static str, help: &'static str) -> Metric {
    Metric::counter(Publisher, name, help).by(&["name"])
}

/// One reading for each metric and name. Counters that share both are added up.
pub fn readings<'a>(
    entries: impl Iterator<Item = (&'a Name, &'a Entry, u64)>,
    records_lost: u64,
) -> Vec<Reading> {
    let mut readings = BTreeMap::new();
    for (name, entry, word) in entries {
        let Some((metric, value)) = measure(entry, word).filter(|(_, value)| value.is_finite())
        else {
            continue;
        };
        let reading = readings.entry((metric.name, name));
        let reading =
            reading.or_insert_with(|| Reading { metric, label: Some(name.clone()), value: 0.0 });
        reading.value = if let Entry::Counter(_) = entry { reading.value + value } else { value };
    }
    let lost = Reading { metric: &RECORDS_LOST, label: None, value: records_lost as f64 };
    readings.into_values().chain([lost]).collect()
}

fn measure(entry: &Entry, word: u64) -> Option<(&'static Metric, f64)> {
    let number = f64::from_bits(word);
    Some(match *entry {
        Entry::Gauge(unit) => (metrics(unit).0, in_base_units(number, unit)),
        Entry::Counter(unit) => (metrics(unit).1, in_base_units(word as f64, unit)),
        _ if number < 0.0 => return None,
        Entry::SpaceUsed => (&SPACE_USED, number),
        Entry::SpaceCapacity => (&SPACE_CAPACITY, number),
        Entry::SpaceMax => (&SPACE_MAX, number),
        _ => return None,
    })
}

/// For a gauge, and for a counter.
fn metrics(unit: Unit) -> (&'static Metric, &'static Metric) {
    match unit {
        Unit::Count => (&VALUE, &VALUE_TOTAL),
        Unit::Bytes => (&BYTES, &BYTES_TOTAL),
        Unit::Seconds | Unit::Nanoseconds => (&SECONDS, &SECONDS_TOTAL),
        Unit::Ratio => (&RATIO, &RATIO_TOTAL),
    }
}

fn in_base_units(value: f64, unit: Unit) -> f64 {
    if unit == Unit::Nanoseconds { value / 1e9 } else { value }
}
