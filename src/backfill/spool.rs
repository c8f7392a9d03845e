//! Takes samples in order of time, and writes them in OpenMetrics' order: by family, then by series.
//!
//! In between they wait in a temporary file, in blocks of one series each. So memory holds one
//! block for each series of the present run, however long the log is.

use std::collections::{BTreeMap, HashMap};
use std::fs::File;
use std::io::{self, Seek, Write};
use std::ops::Range;
use std::os::unix::fs::FileExt;

use super::run::Moment;
use crate::collector::Runtime;
use crate::export::{Exporter, Sample, Value, text};
use crate::metric::{Metric, PREFIX, Shape};

const BLOCK_LEN: usize = 8 << 10;
/// The one metric whose value is a date, and so moves with the timestamps.
const START_TIME: &str = "runtime_start_time_seconds";

#[derive(Default)]
pub struct Spool {
    /// Made when it is first needed.
    file: Option<File>,
    /// Of the present runtime, by metric and label values.
    open: HashMap<String, Series>,
    closed: BTreeMap<&'static str, Vec<Series>>,
}

/// One series, or all those of one histogram. A point is a time and then a value for each line.
struct Series {
    metric: &'static Metric,
    /// Each line of a point, up to its value.
    lines: Vec<String>,
    is_floating: bool,
    blocks: Vec<Range<u64>>,
    unwritten: Vec<u8>,
}

impl Spool {
    pub fn is_empty(&self) -> bool {
        self.closed.is_empty()
    }

    pub fn scrape(
        &mut self,
        exporter: &Exporter,
        runtime: &Runtime,
        moment: Moment,
    ) -> io::Result<()> {
        let mut key = String::new();
        exporter.samples(runtime, &mut |sample| {
            key.clear();
            key.push_str(sample.metric.name);
            key.extend(sample.label_values.iter().flat_map(|value| ["\0", value]));
            if !self.open.contains_key(&key) {
                self.open.insert(key.clone(), Series::new(sample, runtime, moment));
            }
            self.open.get_mut(&key).expect("it was just made").add(moment, sample.value);
        });
        let mut full = self.open.values_mut().filter(|series| series.unwritten.len() >= BLOCK_LEN);
        full.try_for_each(|series| series.write_block(&mut self.file))
    }

    pub fn end_runtime(&mut self) -> io::Result<()> {
        for mut series in BTreeMap::from_iter(self.open.drain()).into_values() {
            series.write_block(&mut self.file)?;
            self.closed.entry(series.metric.name).or_default().push(series);
        }
        Ok(())
    }

    /// Moves the runs that were afloat by `shift` seconds.
    pub fn write(&self, shift: i64, out: &mut dyn Write) -> io::Result<()> {
        if let Some(file) = &self.file {
            for family in self.closed.values() {
                write_heading(family[0].metric, out)?;
                family.iter().try_for_each(|series| series.write_text(file, shift, out))?;
            }
        }
        writeln!(out, "# EOF")
    }
}

impl Series {
    fn new(sample: &Sample, runtime: &Runtime, moment: Moment) -> Self {
        let mut lines = String::new();
        text::write(sample, &text::common_labels(&runtime.identity), &mut lines);
        let without_values = lines.lines().filter_map(|line| line.rsplit_once(' '));
        let mut declared = crate::export::metrics();
        Self {
            metric: declared
                .find(|metric| metric.name == sample.metric.name)
                .expect("it is exported"),
            lines: without_values.map(|(line, _)| line.to_owned()).collect(),
            is_floating: moment.is_floating,
            blocks: Vec::new(),
            unwritten: Vec::new(),
        }
    }

    fn add(&mut self, moment: Moment, value: Value) {
        let mut push = |number: f64| self.unwritten.extend(number.to_ne_bytes());
        push(moment.time.as_secs_f64());
        match value {
            Value::Number(number) => push(number),
            Value::Histogram(buckets) => {
                buckets.cumulative().for_each(|(_, count)| push(count as f64));
                let count = buckets.count() as f64;
                [count, buckets.sum(), count].into_iter().for_each(push);
            }
        }
    }

    fn write_block(&mut self, file: &mut Option<File>) -> io::Result<()> {
        let file = match file {
            Some(file) => file,
            None => file.insert(tempfile::tempfile()?),
        };
        let start = file.stream_position()?;
        let block = std::mem::take(&mut self.unwritten);
        self.blocks.push(start..start + block.len() as u64);
        file.write_all(&block)
    }

    fn write_text(&self, file: &File, shift: i64, out: &mut dyn Write) -> io::Result<()> {
        let shift = if self.is_floating { shift as f64 } else { 0.0 };
        let value_shift = if self.metric.name == START_TIME { shift } else { 0.0 };
        for block in &self.blocks {
            let mut bytes = vec![0; (block.end - block.start) as usize];
            file.read_exact_at(&mut bytes, block.start)?;
            let mut numbers = bytes.as_chunks().0.iter().copied().map(f64::from_ne_bytes);
            while let Some(time) = numbers.next() {
                for (line, value) in self.lines.iter().zip(&mut numbers) {
                    writeln!(out, "{line} {} {}", value + value_shift, (time + shift) as i64)?;
                }
            }
        }
        Ok(())
    }
}

/// OpenMetrics names a counter's family without `_total`, and escapes quotes in its help.
fn write_heading(metric: &Metric, out: &mut dyn Write) -> io::Result<()> {
    let name = match metric.shape {
        Shape::Counter => metric.name.trim_end_matches("_total"),
        _ => metric.name,
    };
    writeln!(out, "# TYPE {PREFIX}{name} {}", metric.shape.type_name())?;
    writeln!(out, "# HELP {PREFIX}{name} {}", metric.help.replace('"', "\\\""))
}
