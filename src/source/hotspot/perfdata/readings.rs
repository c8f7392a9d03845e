//! Which counter feeds which metric, in what unit, and from when on it means anything.

use std::time::Duration;

use smol_str::format_smolstr;

use super::directory::Directory;
use super::layout::{Image, Long};
use super::metrics::*;
use crate::event::{Effort, Name};
use crate::metric::{Metric, Reading};
use crate::source::hotspot::Gc;

const MIB: f64 = 1024.0 * 1024.0;
/// The heap's spaces and the logs add up to this many readings.
const ROOM_FOR_OTHERS: usize = 13;

/// Counters start at zero or at a placeholder, which is no measurement.
#[derive(Clone, Copy)]
enum Since {
    Start,
    /// It has a value other than zero.
    Set,
    YoungPause,
    FullPause,
}

#[derive(Clone, Copy)]
enum Unit {
    Ticks,
    Times(f64),
}

use Since::{FullPause, Set, Start, YoungPause};
use Unit::{Ticks, Times};

const PLAIN: Unit = Times(1.0);

/// The metric is the sum of the counters.
static COMMON: &[(&Metric, &[&str], Unit, Since)] = &[
    (&TENURING_THRESHOLD, &["sun.gc.policy.tenuringThreshold"], PLAIN, YoungPause),
    (&MAX_TENURING_THRESHOLD, &["sun.gc.policy.maxTenuringThreshold"], PLAIN, Start),
    (&DESIRED_SURVIVOR, &["sun.gc.policy.desiredSurvivorSize"], PLAIN, YoungPause),
    (&METASPACE_USED, &["sun.gc.metaspace.used"], PLAIN, Set),
    (&METASPACE_CAPACITY, &["sun.gc.metaspace.capacity"], PLAIN, Set),
    (&CLASS_SPACE_USED, &["sun.gc.compressedclassspace.used"], PLAIN, Set),
    (&SAFEPOINTS, &["sun.rt.safepoints"], PLAIN, Start),
    (&SAFEPOINT_TIME, &["sun.rt.safepointTime"], Ticks, Start),
    (&SAFEPOINT_SYNC_TIME, &["sun.rt.safepointSyncTime"], Ticks, Start),
    (&THREADS, &["java.threads.live"], PLAIN, Start),
    (&DAEMON_THREADS, &["java.threads.daemon"], PLAIN, Start),
    (&PEAK_THREADS, &["java.threads.livePeak"], PLAIN, Start),
    (&THREADS_STARTED, &["java.threads.started"], PLAIN, Start),
    (&CLASSES_LOADED, &["java.cls.loadedClasses", "java.cls.sharedLoadedClasses"], PLAIN, Start),
    (
        &CLASSES_UNLOADED,
        &["java.cls.unloadedClasses", "java.cls.sharedUnloadedClasses"],
        PLAIN,
        Start,
    ),
    (&COMPILATIONS, &["sun.ci.totalCompiles"], PLAIN, Start),
    (&BAILOUTS, &["sun.ci.totalBailouts"], PLAIN, Start),
    (&JIT_TIME, &["java.ci.totalTime"], Ticks, Start),
];

/// Under `sun.threads.cpu_time`. The JVM's own total of these lags, and is 0 for some collectors.
const THREAD_GROUPS: &str =
    "vm gc_parallel_workers gc_conc_mark gc_conc_refine gc_service conc_dedup";

/// What the groups of threads that collect beside the program have used, if there are any.
pub fn concurrent_effort(readings: &[Reading], at: Duration) -> Option<Effort> {
    let concurrent = readings.iter().filter(|reading| {
        std::ptr::eq(reading.metric, &THREAD_CPU)
            && matches!(reading.label.as_deref(), Some("conc_mark" | "conc_refine" | "service"))
    });
    let seconds = concurrent.map(|reading| reading.value).reduce(|sum, seconds| sum + seconds)?;
    Some(Effort { at, cpu: Duration::try_from_secs_f64(seconds).ok()?, ..Effort::default() })
}

/// Under `sun.gc.policy`, where milliseconds and percentages are all tagged as ticks. Left out:
/// `avgBaseFootprint`, a constant 256 MiB, and `liveSpace`, which includes it.
static PARALLEL: &[(&Metric, Unit, Since, &str)] = &[
    (&PARALLEL_BYTES, PLAIN, YoungPause, "avgPromotedAvg avgPromotedDev avgPromotedPaddedAvg"),
    (&PARALLEL_BYTES, PLAIN, Set, "survived avgYoungLive avgOldLive"),
    (&PARALLEL_BYTES, PLAIN, YoungPause, "edenSize promoSize oldEdenSize oldPromoSize freeSpace"),
    (&PARALLEL_BYTES, PLAIN, YoungPause, "youngCapacity oldCapacity"),
    (&PARALLEL_BYTES, PLAIN, FullPause, "liveAtLastFullGc"),
];

/// The same, for those that stand still under `-XX:-UseAdaptiveSizePolicy`.
static PARALLEL_ADAPTIVE: &[(&Metric, Unit, Since, &str)] = &[
    (
        &PARALLEL_BYTES,
        PLAIN,
        YoungPause,
        "promoted avgSurvivedAvg avgSurvivedDev avgSurvivedPaddedAvg",
    ),
    (
        &PARALLEL_SECONDS,
        Times(1e-3),
        YoungPause,
        "minorPauseTime avgMinorPauseTime avgMinorIntervalTime",
    ),
    (&PARALLEL_SECONDS, Times(1e-3), FullPause, "avgMajorPauseTime avgMajorIntervalTime"),
    (&PARALLEL_RATIO, Times(1e-2), YoungPause, "minorGcCost mutatorCost"),
    (&PARALLEL_RATIO, Times(1e-2), FullPause, "majorGcCost"),
    (
        &PARALLEL_PAUSE_SLOPE,
        Times(1e-6 / MIB),
        YoungPause,
        "minorPauseYoungSlope minorPauseOldSlope",
    ),
    (
        &PARALLEL_PAUSE_SLOPE,
        Times(1e-6 / MIB),
        FullPause,
        "majorPauseYoungSlope majorPauseOldSlope",
    ),
    (&PARALLEL_COST_SLOPE, Times(1e-3 / MIB), YoungPause, "minorCollectionSlope"),
    (&PARALLEL_COST_SLOPE, Times(1e-3 / MIB), FullPause, "majorCollectionSlope"),
    (&PARALLEL_DECISION, PLAIN, YoungPause, PARALLEL_DECISIONS),
];

const PARALLEL_DECISIONS: &str = "survivorOverflowed scavengeSkipped fullFollowsScavenge \
    incrementTenuringThresholdForGcCost decrementTenuringThresholdForGcCost \
    decrementTenuringThresholdForSurvivorLimit changeYoungGenForMinPauses \
    changeYoungGenForMajPauses changeOldGenForMinPauses changeOldGenForMajPauses \
    increaseYoungGenForThroughput increaseOldGenForThroughput decreaseForFootprint decideAtFullGc";

struct Row {
    metric: &'static Metric,
    label: Option<Name>,
    places: Box<[Long]>,
    unit: Unit,
    since: Since,
}

/// The rows that one JVM has.
pub struct Readings {
    rows: Vec<Row>,
}

impl Readings {
    pub fn locate(
        directory: &Directory,
        gc: Option<Gc>,
        release: Option<u32>,
        options: &str,
    ) -> Self {
        let mut rows = Vec::new();
        for &(metric, names, unit, since) in COMMON {
            let places: Option<_> = names.iter().map(|name| directory.long(name)).collect();
            rows.extend(places.map(|places| Row { metric, label: None, places, unit, since }));
        }
        let mut labelled = |metric, label: &str, name: String, unit, since| {
            let (label, place) = (Some(label.into()), directory.long(&name));
            rows.extend(place.map(|place| Row {
                metric,
                label,
                places: [place].into(),
                unit,
                since,
            }));
        };
        for group in THREAD_GROUPS.split(' ') {
            let name = format!("sun.threads.cpu_time.{group}");
            labelled(&THREAD_CPU, group.trim_start_matches("gc_"), name, Times(1e-9), Start);
        }
        for age in 1..=directory.amount("sun.gc.policy.maxTenuringThreshold").unwrap_or(0).min(15) {
            let name = format!("sun.gc.generation.0.agetable.bytes.{age:02}");
            labelled(&AGE, &format_smolstr!("{age}"), name, PLAIN, YoungPause);
        }
        if gc == Some(Gc::Parallel) {
            let switch =
                options.split(' ').rfind(|option| option.ends_with("UseAdaptiveSizePolicy"));
            let is_adaptive = switch != Some("-XX:-UseAdaptiveSizePolicy");
            let adaptive = PARALLEL_ADAPTIVE.iter().filter(|_| is_adaptive);
            // JDK 8 keeps this one in words.
            let word = Times(if release == Some(8) { 8.0 } else { 1.0 });
            let pretenured = (&PARALLEL_BYTES, word, Set, "avgPretenuredPaddedAvg");
            for &(metric, unit, since, names) in
                PARALLEL.iter().chain(adaptive).chain([&pretenured])
            {
                for name in names.split(' ') {
                    labelled(metric, name, format!("sun.gc.policy.{name}"), unit, since);
                }
            }
        }
        Self { rows }
    }

    /// `young` and `full` tell whether a pause of that kind has ended yet.
    pub fn read(
        &self,
        image: &Image,
        nanos_per_tick: u64,
        young: bool,
        full: bool,
    ) -> Vec<Reading> {
        let read = |row: &Row| {
            let values =
                row.places.iter().map(|&place| image.long(place).map(|value| value as f64));
            let raw: f64 = values.sum::<Option<_>>()?;
            let is_measured = match row.since {
                Start => true,
                Set => raw != 0.0,
                YoungPause => young,
                FullPause => full,
            };
            let is_signed = [&PARALLEL_PAUSE_SLOPE, &PARALLEL_COST_SLOPE, &PARALLEL_DECISION]
                .iter()
                .any(|&signed| std::ptr::eq(signed, row.metric));
            let value = match row.unit {
                Ticks => raw * nanos_per_tick as f64 / 1e9,
                Times(factor) => raw * factor,
            };
            let reading = Reading { metric: row.metric, label: row.label.clone(), value };
            (is_measured && (raw >= 0.0 || is_signed)).then_some(reading)
        };
        let mut readings = Vec::with_capacity(self.rows.len() + ROOM_FOR_OTHERS);
        readings.extend(self.rows.iter().filter_map(read));
        readings
    }
}
