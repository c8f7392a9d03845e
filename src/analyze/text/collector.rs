//! The tables about memory, old collections and what is to come.

use super::layout::{Table, facts};
use crate::analyze::summary::{Estimate, Marking, Memory, OldCollections, RememberedSets, Summary};
use crate::units::{bytes, count, digits, known, percent, rate, seconds, whole};

pub fn sections(summary: &Summary) -> [Table; 8] {
    [
        memory(&summary.memory),
        concurrent(summary),
        marking(&summary.marking),
        old_collections(&summary.old_collections),
        balance(&summary.old_collections),
        slopes(&summary.old_collections),
        remembered_sets(&summary.remembered_sets),
        forecast(summary),
    ]
}

fn size(value: Option<u64>) -> Option<String> {
    value.map(|value| bytes(value as f64))
}

fn memory(memory: &Memory) -> Table {
    let allocated =
        size(memory.allocated_bytes).map(|total| match memory.allocation_bytes_per_second {
            Some(speed) => format!("{total}, at {}", rate(speed)),
            None => total,
        });
    let promoted = || {
        let (samples, mean) =
            (count(memory.promotion_samples?, "pause"), bytes(memory.promotion_mean_bytes?));
        let skipped = match memory.promotion_samples_skipped? {
            0 => String::new(),
            skipped => format!(", leaving out {skipped} mixed, failed or unclear"),
        };
        Some(format!("{} in {samples}, {mean} each{skipped}", size(memory.promoted_bytes)?))
    };
    let lately = memory.promotion_avg_bytes.zip(memory.promotion_padded_avg_bytes);
    facts(
        "Memory",
        [
            ("heap committed", size(memory.heap_capacity_bytes)),
            ("heap at its fullest", size(memory.heap_peak_bytes)),
            ("live after the last old collection", size(memory.live_bytes)),
            ("allocated", allocated),
            ("promoted", promoted()),
            (
                "promotion lately",
                lately.map(|(avg, padded)| {
                    format!("{} a pause, {} padded", bytes(avg), bytes(padded))
                }),
            ),
            ("survivors lately", memory.survived_avg_bytes.map(bytes)),
            ("old generation's headroom", size(memory.old_headroom_bytes)),
        ],
    )
}

fn concurrent(summary: &Summary) -> Table {
    let mut table = Table::new(&["Concurrent phases", "count", "total", "mean", "max"]);
    for phase in &summary.concurrent_phases {
        let times = [
            phase.seconds,
            phase.seconds.map(|total| total / phase.count as f64),
            phase.max_seconds,
        ];
        table.row(
            0,
            &phase.name,
            [phase.count.to_string()].into_iter().chain(times.map(|time| known(time, seconds))),
        );
    }
    table
}

fn marking(marking: &Marking) -> Table {
    let resets: Vec<_> =
        marking.resets.iter().map(|(reason, count)| format!("{count} {reason}")).collect();
    let timed = marking.latest_seconds.map(|_| marking.cycles_timed.to_string());
    facts(
        "Marking, up to the first mixed pause",
        [
            (
                "old allocation, averaged as G1 does",
                marking.old_allocation_bytes_per_second.filter(|_| timed.is_some()).map(rate),
            ),
            ("cycles timed", timed),
            ("cycles cut short", (!resets.is_empty()).then(|| resets.join(", "))),
            ("latest", marking.latest_seconds.map(seconds)),
            ("predicted", marking.predicted_seconds.map(seconds)),
            ("must start at an old occupancy of", marking.threshold_bytes.map(bytes)),
        ],
    )
}

fn old_collections(old: &OldCollections) -> Table {
    let mut table = Table::new(&["Old collections lately", "time", "every", "cost"]);
    let rows = [
        ("a cycle's pauses", &old.cycle_pauses),
        ("a cycle's concurrent work", &old.concurrent),
        ("compacting full collection", &old.compacting),
        ("non-compacting full collection", &old.non_compacting),
    ];
    for (label, cost) in rows.into_iter().filter(|(_, cost)| cost.seconds.is_some()) {
        table.row(
            0,
            label,
            [
                known(cost.seconds, seconds),
                known(cost.interval_seconds, seconds),
                known(cost.cost_ratio, percent),
            ],
        );
    }
    table
}

fn balance(old: &OldCollections) -> Table {
    let shrink = old
        .young_should_shrink
        .map(|should| if should { "no: shrink the young generation" } else { "yes" });
    facts(
        "Balance lately",
        [
            ("time left to the program", old.mutator_cost_ratio.map(percent)),
            ("time in old collections", old.major_cost_ratio.map(percent)),
            ("old space free as a sweep starts", old.free_at_sweep_start_bytes.map(bytes)),
            ("old space free after a collection", old.free_after_resizing_bytes.map(bytes)),
            ("marking pauses meet the goal", shrink.map(str::to_owned)),
        ],
    )
}

fn slopes(old: &OldCollections) -> Table {
    let mut table = Table::new(&["Pause growth per MiB", "of young size", "of old free space"]);
    for slope in &old.slopes {
        let per_mebibyte = |slope: Option<f64>| {
            known(slope.map(|per_byte| per_byte * f64::from(1 << 20)), seconds)
        };
        table.row(
            0,
            slope.pause,
            [slope.young_seconds_per_byte, slope.old_seconds_per_byte].map(per_mebibyte),
        );
    }
    table
}

fn remembered_sets(sets: &RememberedSets) -> Table {
    let in_seconds = |cpu: f64| format!("{} s", digits(cpu));
    facts(
        "Remembered sets",
        [
            ("cards refined concurrently", sets.refinement_cards.map(whole)),
            ("cards refined by the program", sets.mutator_cards.map(whole)),
            ("buffers refined concurrently", sets.refinement_buffers.map(whole)),
            ("buffers refined by the program", sets.mutator_buffers.map(whole)),
            ("the program's share lately", sets.mutator_ratio.map(percent)),
            ("coarsenings", sets.coarsenings.map(whole)),
            ("refinement threads' CPU", sets.refinement_cpu_seconds.map(in_seconds)),
            ("sampling thread's CPU", sets.sampling_cpu_seconds.map(in_seconds)),
            ("size", size(sets.size_bytes)),
            ("occupied cards", sets.occupied_cards.map(|cards| cards.to_string())),
        ],
    )
}

fn forecast(summary: &Summary) -> Table {
    let mut table = Table::new(&["Forecast at the end of the log", "expected", "cautious", "<"]);
    let mut add = |label: &str, estimate: Option<Estimate>| {
        if let Some(estimate) = estimate {
            table.row(
                0,
                label,
                [estimate.expected_seconds, estimate.cautious_seconds].map(seconds),
            );
        }
    };
    for kind in &summary.kinds {
        add(&format!("next {} pause", kind.kind.label()), kind.next_pause);
    }
    add("until the old generation is full", summary.forecast.old_full);
    add("until live data fills the heap", summary.forecast.heap_exhaustion);
    if let Some(reason) = summary.forecast.why_no_heap_exhaustion {
        table.row(0, "until live data fills the heap", ["-", "-", reason].map(str::to_owned));
    }
    table
}
