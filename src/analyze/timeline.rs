//! A log's course in a fixed number of equal stretches, however long it runs.

use std::time::Duration;

const STRETCHES_MAX: usize = 64;
const FIRST_WIDTH: Duration = Duration::from_millis(10);

#[derive(Clone, serde::Serialize)]
pub struct Timeline {
    pub stretch_seconds: f64,
    pub stretches: Vec<Stretch>,
}

/// The pauses that began in one stretch.
#[derive(Clone, Copy, Default, serde::Serialize)]
pub struct Stretch {
    pub pause_seconds: f64,
    pub max_seconds: f64,
    /// The least that a collection left in the heap.
    pub heap_floor_bytes: Option<u64>,
}

impl Default for Timeline {
    fn default() -> Self {
        Self { stretch_seconds: FIRST_WIDTH.as_secs_f64(), stretches: Vec::new() }
    }
}

impl Timeline {
    /// `time` counts from the start of the log.
    pub fn add(&mut self, time: Duration, pause: Duration, heap_used: Option<u64>) {
        let place = |width: f64| (time.as_secs_f64() / width) as usize;
        while place(self.stretch_seconds) >= STRETCHES_MAX {
            let pairs = self.stretches.chunks(2);
            self.stretches =
                pairs.filter_map(|pair| pair.iter().copied().reduce(Stretch::join)).collect();
            self.stretch_seconds *= 2.0;
        }
        let place = place(self.stretch_seconds);
        self.stretches.resize(self.stretches.len().max(place + 1), Stretch::default());
        let seconds = pause.as_secs_f64();
        let new =
            Stretch { pause_seconds: seconds, max_seconds: seconds, heap_floor_bytes: heap_used };
        self.stretches[place] = self.stretches[place].join(new);
    }
}

impl Stretch {
    fn join(self, other: Self) -> Self {
        Self {
            pause_seconds: self.pause_seconds + other.pause_seconds,
            max_seconds: self.max_seconds.max(other.max_seconds),
            heap_floor_bytes: self.heap_floor_bytes.into_iter().chain(other.heap_floor_bytes).min(),
        }
    }
}
