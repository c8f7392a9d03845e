//! HotSpot's CMS policy counters, worked out in one go from a list of what happened.

use std::collections::BTreeMap;

/// Times are in seconds, and sizes in bytes.
#[derive(Clone, Copy, Debug)]
pub struct Record {
    pub what: What,
    pub end: f64,
    pub seconds: f64,
    /// Old occupancy before and after, and old capacity after.
    pub old: Option<[f64; 3]>,
    pub young_capacity: Option<f64>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum What {
    Young,
    InitialMark,
    Mark,
    Preclean,
    Remark,
    SweepStart,
    Sweep,
    Reset,
    Compacting,
    NonCompacting,
    Requested,
}

pub struct Setup {
    pub processors: f64,
    pub marking_threads: f64,
}

/// Samples, by the selector of the series that averages them.
#[derive(Default)]
struct Samples(BTreeMap<String, Vec<f64>>);

impl Samples {
    fn push(&mut self, selector: &str, sample: f64) {
        self.0.entry(selector.to_owned()).or_default().push(sample);
    }
}

/// The average and the deviation. Only promotion has zeros, which leave the deviation alone.
fn average(samples: &[f64], weight: usize) -> (f64, f64) {
    samples.iter().enumerate().fold((0.0, 0.0), |(average, deviation), (n, &sample)| {
        let weight = weight.max(100 / (n + 1)) as f64;
        let blend = |old: f64, new: f64| ((100.0 - weight) * old + weight * new) / 100.0;
        let average = blend(average, sample);
        (
            average,
            if sample == 0.0 { deviation } else { blend(deviation, (sample - average).abs()) },
        )
    })
}

/// `None` if `x` never varied.
fn slope(points: &[(f64, f64)]) -> Option<f64> {
    let n = points.len() as f64;
    let sum = |term: fn(&(f64, f64)) -> f64| points.iter().map(term).sum::<f64>();
    let (x, y, xx, xy) = (sum(|p| p.0), sum(|p| p.1), sum(|p| p.0 * p.0), sum(|p| p.0 * p.1));
    points.iter().any(|p| p.0 != points[0].0).then(|| (n * xy - x * y) / (n * xx - x * x))
}

/// The value of each series, by its selector. `records` are in the order of their ends.
pub fn expected(records: &[Record], setup: &Setup) -> BTreeMap<String, f64> {
    let mut samples = Samples::default();
    times(records, setup, &mut samples);
    let mut rows = spaces(records, &mut samples);
    for (selector, samples) in &samples.0 {
        let weight = if selector == "old_live_avg_bytes" { 10 } else { 25 };
        rows.insert(selector.clone(), average(samples, weight).0);
    }
    for step in ["initial_mark", "remark"] {
        let pauses = &samples.0[&format!("gc_step_avg_seconds step={step}")];
        let (average, deviation) = average(pauses, 25);
        rows.insert(format!("gc_step_padded_avg_seconds step={step}"), average + deviation);
        rows.insert(format!("gc_step_latest_seconds step={step}"), *pauses.last().unwrap());
    }
    let cost = rows["gc_cost_ratio kind=young"] + rows["gc_major_cost_ratio"];
    rows.insert("gc_mutator_cost_ratio".into(), 1.0 - cost.min(1.0));

    let young = records.iter().filter(|record| record.what == What::Young);
    let promoted: Vec<_> =
        young.filter_map(|record| record.old).map(|[before, after, _]| after - before).collect();
    let (average, deviation) = average(&promoted, 50);
    rows.insert("promoted_bytes_total".into(), promoted.iter().sum());
    rows.insert("promotion_avg_bytes".into(), average);
    rows.insert("promotion_deviation_bytes".into(), deviation);
    rows.insert("promotion_padded_avg_bytes".into(), average + 3.0 * deviation);
    rows
}

fn ends_collection(record: &Record) -> bool {
    matches!(record.what, What::Sweep | What::Compacting | What::NonCompacting | What::Requested)
}

fn times(records: &[Record], setup: &Setup, samples: &mut Samples) {
    let young: Vec<_> = records.iter().filter(|record| record.what == What::Young).collect();
    for pair in young.windows(2) {
        samples.push("gc_cost_ratio kind=young", pair[1].seconds / (pair[1].end - pair[0].end));
    }
    for record in records {
        let step = match record.what {
            What::InitialMark => "initial_mark",
            What::Remark => "remark",
            What::Compacting => "compacting",
            What::NonCompacting => "non_compacting",
            _ => continue,
        };
        samples.push(&format!("gc_step_avg_seconds step={step}"), record.seconds);
    }

    let mut previous_end = None;
    for collection in records.split_inclusive(ends_collection) {
        let Some(last) = collection.last().filter(|record| ends_collection(record)) else { break };
        let total = |what| {
            collection
                .iter()
                .filter(|record| record.what == what)
                .map(|record| record.seconds)
                .sum::<f64>()
        };
        let stopped = total(What::InitialMark) + total(What::Remark);
        let (mark, serial) = (total(What::Mark), total(What::Preclean) + total(What::Sweep));
        let scaled =
            (mark * setup.marking_threads.min(setup.processors) + serial) / setup.processors;
        let interval = previous_end.replace(last.end).map(|previous| last.end - previous);

        let mut costs = Vec::new();
        if last.what == What::Sweep {
            samples.push("gc_cycle_pause_avg_seconds", stopped);
            samples.push("gc_concurrent_avg_seconds", mark + serial);
            interval
                .inspect(|&interval| samples.push("gc_concurrent_interval_avg_seconds", interval));
            costs.push(("gc_cycle_pause_cost_ratio".to_owned(), stopped));
            costs.push(("gc_concurrent_cost_ratio".to_owned(), scaled));
            costs.push(("gc_major_cost_ratio".to_owned(), stopped + scaled));
        } else if last.what != What::Requested {
            let step = if last.what == What::Compacting { "compacting" } else { "non_compacting" };
            let work = stopped + scaled + last.seconds;
            samples.push(&format!("gc_step_work_avg_seconds step={step}"), work);
            interval.inspect(|&interval| {
                samples.push(&format!("gc_step_interval_avg_seconds step={step}"), interval)
            });
            costs.push((format!("gc_step_cost_ratio step={step}"), work));
            costs.push(("gc_major_cost_ratio".to_owned(), work));
        }
        for (selector, seconds) in costs {
            interval.inspect(|interval| samples.push(&selector, (seconds / interval).min(1.0)));
        }
    }
}

/// Adds the samples of free and live space, and returns the capacity and the slopes.
fn spaces(records: &[Record], samples: &mut Samples) -> BTreeMap<String, f64> {
    let mut fits: BTreeMap<String, Vec<(f64, f64)>> = BTreeMap::new();
    let mut fit = |step: &str, generation, point| {
        let selector =
            format!("gc_step_slope_seconds_per_byte step={step} generation={generation}");
        fits.entry(selector).or_default().push(point);
    };
    let (mut used, mut capacity, mut young_capacity, mut free_at_start) = (0.0, 0.0, 0.0, 0.0);
    let (mut is_swept, mut pauses) = (false, BTreeMap::new());
    for record in records {
        let is_full = ends_collection(record) && record.what != What::Sweep;
        if let Some([before, after, new_capacity]) = record.old.filter(|_| is_swept || is_full) {
            let live = if is_full || record.what == What::Reset { after } else { before };
            if !is_full {
                samples.push("old_free_avg_bytes at=sweep_end", capacity - live);
            }
            samples.push("old_free_avg_bytes at=resized", new_capacity - live);
            samples.push("old_live_avg_bytes", live);
            for (step, seconds) in std::mem::take(&mut pauses) {
                fit(step, "old", (new_capacity - live, seconds));
            }
            is_swept = false;
        }
        if let Some([_, after, new_capacity]) = record.old {
            (used, capacity) = (after, new_capacity);
        }
        young_capacity = record.young_capacity.unwrap_or(young_capacity);
        if matches!(record.what, What::Remark | What::SweepStart) {
            free_at_start = capacity - used;
        }
        let step = match record.what {
            What::InitialMark => "initial_mark",
            What::Remark => "remark",
            What::Sweep => {
                samples.push("old_free_avg_bytes at=sweep_start", free_at_start);
                is_swept = true;
                continue;
            }
            _ => continue,
        };
        pauses.insert(step, record.seconds);
        fit(step, "young", (young_capacity, record.seconds));
    }
    let slopes =
        fits.into_iter().filter_map(|(selector, points)| Some((selector, slope(&points)?)));
    slopes.chain([("old_capacity_bytes".to_owned(), capacity)]).collect()
}
