//! The costs of concurrent cycles and full collections, the space they leave, and pause slopes.

use super::{family, float};
use crate::collector::Runtime;
use crate::event::{Kind, step};
use crate::export::{Family, Series};
use crate::policy::{FullCollections, MarkingPause, Slopes};

pub static FAMILIES: &[Family] = &[
    family! {
        Gauge, Concurrent, "gc_step_latest_seconds", ["kind", "step"],
        "The latest initial-mark, concurrent-start and remark pause.",
        |runtime, series| by_marking_pause(runtime, series, |pause| pause.latest)
    },
    family! {
        Gauge, Concurrent, "gc_step_padded_avg_seconds", ["kind", "step"],
        "The padded average of the same pauses, which is what the pause goal is held against.",
        |runtime, series| by_marking_pause(runtime, series, |pause| pause.duration.padded())
    },
    family! {
        Gauge, Concurrent, "gc_young_shrink_advised", [],
        "1 while one of those padded averages exceeds the pause goal, else 0. No series without a goal.",
        |runtime, series| series.put(&[], runtime.model.young_should_shrink().map(f64::from))
    },
    family! {
        Gauge, Concurrent, "gc_cycle_pause_avg_seconds", [],
        "Decaying average of a concurrent cycle's pauses taken together.",
        |runtime, series| series.put(&[], runtime.model.major.stopped.get())
    },
    family! {
        Gauge, Concurrent, "gc_cycle_pause_cost_ratio", [],
        "Decaying average of those pauses' share of the cycle's interval.",
        |runtime, series| series.put(&[], runtime.model.major.stopped_cost.get())
    },
    family! {
        Gauge, Concurrent, "gc_concurrent_avg_seconds", [],
        "Decaying average of the wall time of a cycle's concurrent work.",
        |runtime, series| series.put(&[], runtime.model.major.concurrent.get())
    },
    family! {
        Gauge, Concurrent, "gc_concurrent_interval_avg_seconds", [],
        "Decaying average of the time from the end of one old collection to the end of the cycle \
         that follows it.",
        |runtime, series| series.put(&[], runtime.model.major.concurrent_interval.get())
    },
    family! {
        Gauge, Concurrent, "gc_concurrent_cost_ratio", [],
        "Decaying average of the share of all processors' time that concurrent work took.",
        |runtime, series| series.put(&[], runtime.model.major.concurrent_cost.get())
    },
    family! {
        Gauge, Concurrent, "gc_step_work_avg_seconds", ["kind", "step"],
        "Decaying average of a compacting or non-compacting full pause, with the work of any cycle \
         that it cut short.",
        |runtime, series| by_full_step(runtime, series, |step| step.work.get())
    },
    family! {
        Gauge, Concurrent, "gc_step_interval_avg_seconds", ["kind", "step"],
        "Decaying average of the time from the end of one old collection to the end of the full \
         one that follows it.",
        |runtime, series| by_full_step(runtime, series, |step| step.interval.get())
    },
    family! {
        Gauge, Concurrent, "gc_step_cost_ratio", ["kind", "step"],
        "Decaying average of a full collection's work as a share of that interval.",
        |runtime, series| by_full_step(runtime, series, |step| step.cost.get())
    },
    family! {
        Gauge, Averages, "gc_major_cost_ratio", [],
        "Decaying average of the share of time that old collections take, concurrent work included \
         where it is known.",
        |runtime, series| series.put(&[], runtime.model.major_cost())
    },
    family! {
        Gauge, Heap, "old_used_bytes", [],
        "Old generation in use, garbage included, when it was last measured.",
        |runtime, series| series.put(&[], float(runtime.model.heap.sizes.old_used))
    },
    family! {
        Gauge, Heap, "old_capacity_bytes", [],
        "Old generation that the runtime has committed.",
        |runtime, series| series.put(&[], float(runtime.model.heap.sizes.old_capacity))
    },
    family! {
        Gauge, Concurrent, "old_live_avg_bytes", [],
        "Decaying average of old occupancy once an old collection has settled.",
        |runtime, series| series.put(&[], runtime.model.sizing.live.get())
    },
    family! {
        Gauge, Concurrent, "old_free_avg_bytes", ["at"],
        "Decaying average of the old generation's free space at `sweep_start`, at `sweep_end` and \
         once it is `resized`.",
        |runtime, series| {
            let sizing = &runtime.model.sizing;
            series.put(&["sweep_start"], sizing.free_at_sweep_start.get());
            series.put(&["sweep_end"], sizing.free_at_sweep_end.get());
            series.put(&["resized"], sizing.free_after_resizing.get());
        }
    },
    family! {
        Gauge, Concurrent, "gc_pause_slope_seconds_per_byte", ["kind", "generation"],
        "How young and full pauses grow with the `young` generation's capacity, and with the `old` \
         one's free space. No series over a size that never varied.",
        |runtime, series| {
            for (kind, slopes) in runtime.model.slopes.iter() {
                for (generation, slope) in by_generation(slopes) {
                    series.put(&[kind.label(), generation], slope);
                }
            }
        }
    },
    family! {
        Gauge, Concurrent, "gc_step_slope_seconds_per_byte", ["kind", "step", "generation"],
        "The same for initial-mark, concurrent-start and remark pauses.",
        |runtime, series| {
            for pause in &runtime.model.sizing.marking_pauses {
                for (generation, slope) in by_generation(&pause.slopes) {
                    series.put(&[pause.kind.label(), pause.step, generation], slope);
                }
            }
        }
    },
];

fn by_marking_pause(
    runtime: &Runtime,
    series: &mut Series,
    read: fn(&MarkingPause) -> Option<f64>,
) {
    for pause in &runtime.model.sizing.marking_pauses {
        series.put(&[pause.kind.label(), pause.step], read(pause));
    }
}

fn by_full_step(runtime: &Runtime, series: &mut Series, read: fn(&FullCollections) -> Option<f64>) {
    let major = &runtime.model.major;
    series.put(&[Kind::Full.label(), step::COMPACTING], read(&major.compacting));
    series.put(&[Kind::Full.label(), step::NON_COMPACTING], read(&major.non_compacting));
}

fn by_generation(slopes: &Slopes) -> [(&'static str, Option<f64>); 2] {
    [("young", slopes.young()), ("old", slopes.old())]
}
