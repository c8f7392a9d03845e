//! An application with one runtime, whose pauses are drawn from a recording of a real JVM.
//!
//! One runtime is the hard case: replicas would add pauses, and cover for each other's restarts.

use std::f64::consts::TAU;
use std::fmt;
use std::ops::Range;

use fastrand::Rng;

/// In minutes, as all times here are.
pub const DAY: usize = 24 * 60;

const RECORDINGS: [&str; 4] = [
    include_str!("pauses/g1-17.txt"),
    include_str!("pauses/g1-21.txt"),
    include_str!("pauses/parallel-17.txt"),
    include_str!("pauses/serial-21.txt"),
];
const RATE_SWING: f64 = 0.5;
const LENGTH_SWING: f64 = 0.2;
const REGRESSION_FACTOR: f64 = 1.5;
const RESTARTS_PER_DAY: f64 = 2.0;
const DAEMON_RESTARTS_PER_DAY: f64 = 1.0;
const WARM_UP: usize = 3;
const WARM_UP_FACTOR: f64 = 3.0;

#[derive(Clone, Copy)]
pub struct Load {
    /// The mean over a day.
    pub pauses_per_minute: f64,
    /// Pauses are drawn in runs of this many neighbours, which keeps the recording's bursts.
    pub run_len: usize,
}

impl fmt::Display for Load {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.run_len {
            1 => write!(f, "{}", self.pauses_per_minute),
            len => write!(f, "{}, in runs of {len}", self.pauses_per_minute),
        }
    }
}

pub struct Application {
    pub processes: Vec<Process>,
}

pub struct Process {
    pub started: usize,
    /// One a minute, the first at `started`.
    pub scrapes: Vec<Totals>,
}

#[derive(Clone, Copy, Default)]
pub struct Totals {
    pub pauses: u64,
    pub seconds: f64,
}

impl Application {
    /// Half of all regressions come and go with a restart, as a deploy does, and half without.
    pub fn simulate(
        load: Load,
        minutes: usize,
        regression: Range<usize>,
        random: &mut Rng,
    ) -> Self {
        let mut pauses = resample(load.run_len, random.fork());
        let (time_of_day, deployed) = (random.f64(), random.bool());
        let mut processes: Vec<Process> = Vec::new();
        let mut totals = Totals::default();
        for minute in 0..minutes {
            let mut happens = |per_day: f64| random.f64() < per_day / DAY as f64;
            let is_deploy = deployed && [regression.start, regression.end].contains(&minute);
            if minute == 0 || is_deploy || happens(RESTARTS_PER_DAY) {
                processes.push(Process { started: minute, scrapes: Vec::new() });
                totals = Totals::default();
            } else if happens(DAEMON_RESTARTS_PER_DAY) {
                totals = Totals::default();
            }
            let process = processes.last_mut().expect("one started at minute 0");
            process.scrapes.push(totals);

            let swing = (TAU * (time_of_day + minute as f64 / DAY as f64)).sin();
            let mut factor = 1.0 + LENGTH_SWING * swing;
            if regression.contains(&minute) {
                factor *= REGRESSION_FACTOR;
            }
            if minute - process.started < WARM_UP {
                factor *= WARM_UP_FACTOR;
            }
            let count = poisson(load.pauses_per_minute * (1.0 + RATE_SWING * swing), random);
            totals.pauses += count as u64;
            totals.seconds += factor * pauses.by_ref().take(count).sum::<f64>();
        }
        Self { processes }
    }
}

/// Endless pauses, in seconds, from one of the recordings.
fn resample(run_len: usize, mut random: Rng) -> impl Iterator<Item = f64> {
    let lines = RECORDINGS[random.usize(..RECORDINGS.len())].lines();
    let recorded: Vec<_> = lines.map(|ms| ms.parse::<f64>().expect("a number") / 1e3).collect();
    let len = recorded.len();
    std::iter::repeat_with(move || random.usize(..len))
        .flat_map(move |first| first..first + run_len)
        .map(move |index| recorded[index % len])
}

/// Counts the exponential gaps that fit in one unit of time.
fn poisson(mean: f64, random: &mut Rng) -> usize {
    let mut time = 0.0;
    std::iter::repeat_with(|| -(1.0 - random.f64()).ln() / mean)
        .take_while(|gap| {
            time += gap;
            time < 1.0
        })
        .count()
}
