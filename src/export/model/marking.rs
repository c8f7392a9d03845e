//! G1's marking time, and its remembered sets.

use super::{family, float};
use crate::export::Family;

pub static FAMILIES: &[Family] = &[
    family! {
        Gauge, Marking, "gc_marking_seconds", [],
        "The latest time from a concurrent start to the first mixed pause, less the pauses between.",
        |runtime, series| series.put(&[], runtime.model.marking.latest)
    },
    family! {
        Gauge, Marking, "gc_marking_predicted_seconds", [],
        "The next marking time, as G1 predicts it: a decaying average with a margin.",
        |runtime, series| series.put(&[], runtime.model.marking.seconds.prediction())
    },
    family! {
        Counter, Marking, "gc_marking_resets_total", ["reason"],
        "Markings that gave no time: `full_collection`, `no_mixed`, `explicit`, `undone`, \
         `lost_events` or `out_of_order`.",
        |runtime, series| {
            runtime.model.marking.resets().for_each(|(why, count)| series.put(&[why], count as f64))
        }
    },
    family! {
        Gauge, Marking, "old_allocation_rate_bytes_per_second", [],
        "Decaying average of the bytes added to the old generation per second that the program ran.",
        |runtime, series| series.put(&[], runtime.model.marking.old_allocation_rate.average())
    },
    family! {
        Gauge, Marking, "gc_marking_threshold_bytes", [],
        "The old occupancy at which marking must start so as to finish in time. It takes three \
         marking times.",
        |runtime, series| series.put(&[], runtime.model.marking_threshold())
    },
    family! {
        Counter, RememberedSets, "remset_cards_total", ["thread"],
        "Cards refined outside pauses, by `refinement` threads and by the program's (`mutator`).",
        |runtime, series| {
            series.put(&["refinement"], runtime.model.remembered_set.concurrent_cards.get());
            series.put(&["mutator"], runtime.model.remembered_set.mutator_cards.get());
        }
    },
    family! {
        Counter, RememberedSets, "remset_buffers_total", ["thread"],
        "Buffers of dirty cards handled, by `refinement` threads and by the program's (`mutator`).",
        |runtime, series| {
            series.put(&["refinement"], runtime.model.remembered_set.refinement_buffers.get());
            series.put(&["mutator"], runtime.model.remembered_set.mutator_buffers.get());
        }
    },
    family! {
        Gauge, RememberedSets, "remset_mutator_ratio", [],
        "The share of recent refinement that the program's own threads had to do.",
        |runtime, series| series.put(&[], runtime.model.remembered_set.mutator_share())
    },
    family! {
        Counter, RememberedSets, "remset_coarsenings_total", [],
        "Times that a remembered set gave up precision to save memory.",
        |runtime, series| series.put(&[], runtime.model.remembered_set.coarsenings.get())
    },
    family! {
        Counter, RememberedSets, "remset_cpu_seconds_total", ["thread"],
        "CPU time of the `refinement` threads and of the `sampling` thread.",
        |runtime, series| {
            series.put(&["refinement"], runtime.model.remembered_set.refinement_cpu_seconds.get());
            series.put(&["sampling"], runtime.model.remembered_set.sampling_cpu_seconds.get());
        }
    },
    family! {
        Gauge, RememberedSets, "remset_size_bytes", [],
        "Memory that the remembered sets take.",
        |runtime, series| series.put(&[], float(runtime.model.remembered_set.size_bytes))
    },
    family! {
        Gauge, RememberedSets, "remset_occupied_cards", [],
        "Cards that the remembered sets stand for.",
        |runtime, series| series.put(&[], float(runtime.model.remembered_set.occupied_cards))
    },
];
