//! The heap's size, and promotion against the room there is for it.

use super::{family, float};
use crate::export::Family;

pub static FAMILIES: &[Family] = &[
    family! {
        Gauge, Heap, "heap_used_bytes", [],
        "Heap in use, garbage included, when it was last measured.",
        |runtime, series| series.put(&[], float(runtime.model.heap.sizes.heap_used))
    },
    family! {
        Gauge, Heap, "heap_capacity_bytes", [],
        "Heap that the runtime has committed.",
        |runtime, series| series.put(&[], float(runtime.model.heap.sizes.heap_capacity))
    },
    family! {
        Gauge, Heap, "heap_max_bytes", [],
        "The size to which the heap may grow.",
        |runtime, series| series.put(&[], float(runtime.model.heap.sizes.heap_max))
    },
    family! {
        Gauge, Jvm, "metaspace_max_bytes", [], "The size to which class metadata may grow, where it has a limit.",
        |runtime, series| series.put(&[], float(runtime.model.tuning.metaspace_max))
    },
    family! {
        Counter, Promotion, "promoted_bytes_total", [],
        "Bytes that young collections moved to the old generation, without the skipped samples.",
        |runtime, series| series.put(&[], runtime.model.promotion.totals.map(|totals| totals.bytes as f64))
    },
    family! {
        Counter, Promotion, "promotion_samples_skipped_total", [],
        "Young collections whose promotion was negative, mixed up with other work, or not seen.",
        |runtime, series| series.put(&[], runtime.model.promotion.totals.map(|totals| totals.skipped as f64))
    },
    family! {
        Gauge, Promotion, "promotion_estimated", [],
        "1 where promotion is inferred from old occupancy and can be off, else 0.",
        |runtime, series| {
            let promotion = &runtime.model.promotion;
            series.put(&[], promotion.totals.map(|_| f64::from(promotion.estimated)));
        }
    },
    family! {
        Gauge, Promotion, "promotion_avg_bytes", [],
        "Decaying average of the bytes promoted by a young collection.",
        |runtime, series| series.put(&[], runtime.model.promotion.promoted.average())
    },
    family! {
        Gauge, Promotion, "promotion_deviation_bytes", [],
        "Decaying mean deviation of the bytes promoted. A sample of 0 leaves it alone.",
        |runtime, series| series.put(&[], runtime.model.promotion.promoted.deviation())
    },
    family! {
        Gauge, Promotion, "promotion_padded_avg_bytes", [],
        "The average promotion plus its padding of deviations, by default three: the room that \
         HotSpot wants before a young collection.",
        |runtime, series| series.put(&[], runtime.model.promotion.promoted.padded())
    },
    family! {
        Gauge, Promotion, "survived_avg_bytes", [],
        "Decaying average of the bytes that a young collection leaves in survivor space.",
        |runtime, series| series.put(&[], runtime.model.promotion.survived.average())
    },
    family! {
        Gauge, Promotion, "survived_padded_avg_bytes", [],
        "The average survival plus its padding of deviations, by default three.",
        |runtime, series| series.put(&[], runtime.model.promotion.survived.padded())
    },
    family! {
        Gauge, Promotion, "old_headroom_bytes", [],
        "The old generation's maximum capacity less what it holds.",
        |runtime, series| series.put(&[], float(runtime.model.heap.old_headroom()))
    },
    family! {
        Gauge, Promotion, "promotion_headroom_ratio", [],
        "Old headroom over the padded promotion. Below 1, the next young collection may not fit. \
         It is 0 for a minute after one did not, and has no series while nothing is promoted.",
        |runtime, series| series.put(&[], runtime.model.promotion_headroom_ratio(runtime.uptime()))
    },
];
