//! A recorded run of `Load.java`, and its replay through the daemon's own parser and model.

use std::fs::{self, File};
use std::io::Read;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use flate2::read::GzDecoder;
use tenured::event::{Event, Sizes};
use tenured::policy::Model;
use tenured::source::hotspot::log::parse;

pub struct Run {
    pub shape: String,
    pub collector: String,
    /// It ended in an `OutOfMemoryError`.
    pub exhausted: bool,
    /// The limits that perfdata would have told.
    pub limits: Sizes,
    /// Each pause and concurrent phase with the second at which it ended, and the tuning at 0.
    pub events: Vec<(f64, Event)>,
}

impl Run {
    /// The runs of `tuning` or of `scoring` whose file name starts with `prefix`.
    pub fn set(name: &str, prefix: &str) -> Vec<Self> {
        let directory = Path::new(env!("CARGO_MANIFEST_DIR")).join("benches/forecast").join(name);
        let mut paths: Vec<_> =
            fs::read_dir(directory).unwrap().map(|entry| entry.unwrap().path()).collect();
        paths.retain(|path| path.file_name().unwrap().to_str().unwrap().starts_with(prefix));
        paths.sort();
        paths.iter().map(|path| Self::read(path)).collect()
    }

    fn read(path: &Path) -> Self {
        let name: Vec<_> = path.file_name().unwrap().to_str().unwrap().split('.').collect();
        let [shape, collector, heap, young, ending, ..] = name[..] else {
            panic!("{path:?} is misnamed")
        };
        let [heap, young] = [heap, young].map(|mib| mib.parse::<u64>().unwrap() << 20);
        let old_max = match collector.split('-').next() {
            Some("Z") => None,
            Some("G1") => Some(heap),
            _ => Some(heap - young),
        };
        let mut log = Vec::new();
        GzDecoder::new(File::open(path).unwrap()).read_to_end(&mut log).unwrap();
        let timed = parse::events(&log).into_iter().filter_map(|event| match event {
            Event::Traits(_) | Event::Tuning(_) => Some((0.0, event)),
            _ => Some((event.end()?.as_secs_f64(), event)),
        });
        Self {
            shape: shape.to_owned(),
            collector: collector.to_owned(),
            exhausted: ending == "exhausted",
            limits: Sizes { heap_max: Some(heap), old_max, ..Sizes::default() },
            events: timed.collect(),
        }
    }

    pub fn seconds(&self) -> f64 {
        self.events.last().map_or(0.0, |(end, _)| *end)
    }

    /// Shows `visit` each event with its end, and the model as it was just before. Returns the
    /// model as it is at the second `until`.
    pub fn replay(&self, until: f64, mut visit: impl FnMut(&Model, f64, &Event)) -> Model {
        let mut model = Model::new(Arc::default());
        for (end, event) in self.events.iter().take_while(|(end, _)| *end <= until) {
            visit(&model, *end, event);
            let now = Duration::from_secs_f64(*end);
            model.record(event, now);
            model.record(&Event::Heap(self.limits), now);
        }
        model
    }

    /// The share of its length during which there was a forecast of exhaustion.
    pub fn share_with_forecast(&self) -> f64 {
        let (mut previous, mut with_forecast) = (0.0, 0.0);
        self.replay(f64::MAX, |model, end, _| {
            if model.heap_exhaustion(Duration::from_secs_f64(end)).is_some() {
                with_forecast += (end - previous).abs();
            }
            previous = end;
        });
        with_forecast / self.seconds()
    }
}
