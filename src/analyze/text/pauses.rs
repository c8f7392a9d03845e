//! The tables about pauses and their phases.

use super::layout::{Table, bar, sparkline};
use crate::analyze::summary::{Durations, KindSummary, PhaseSummary, Summary, WorkerSummary};
use crate::analyze::timeline::Stretch;
use crate::units::{bytes, count, digits, known, percent, seconds};

/// Fewer pauses than this make no chart.
const CHARTED_FROM: u64 = 10;

pub fn by_kind(summary: &Summary) -> Table {
    let mut table = Table::new(&[
        "Pauses", "count", "total", "cost", "every", "mean", "p50", "p90", "p99", "max",
    ]);
    let cells = |pauses: &Durations| {
        let elapsed = summary.observed_seconds;
        let cost = known(elapsed.map(|elapsed| pauses.seconds / elapsed), percent);
        let every = known(
            elapsed.filter(|_| pauses.count > 1).map(|elapsed| elapsed / pauses.count as f64),
            seconds,
        );
        let lengths = [
            pauses.mean_seconds,
            pauses.p50_seconds,
            pauses.p90_seconds,
            pauses.p99_seconds,
            pauses.max_seconds,
        ];
        [pauses.count.to_string(), seconds(pauses.seconds), cost, every]
            .into_iter()
            .chain(lengths.map(seconds))
    };
    for kind in &summary.kinds {
        table.row(0, kind.kind.label(), cells(&kind.durations));
        for step in kind.steps.iter().filter(|_| kind.steps.len() > 1) {
            table.row(1, &step.step, cells(&step.durations));
        }
    }
    if summary.kinds.len() > 1 {
        table.row(0, "all", cells(&summary.pauses));
    }
    table
}

pub fn causes(summary: &Summary) -> Table {
    let mut table = Table::new(&["Causes", "<kind", "count", "total", "max"]);
    for kind in &summary.kinds {
        for cause in &kind.causes {
            let label = kind.kind.label().to_owned();
            table.row(
                0,
                &cause.name,
                [
                    label,
                    cause.count.to_string(),
                    known(cause.seconds, seconds),
                    known(cause.max_seconds, seconds),
                ],
            );
        }
    }
    table
}

pub fn longest(summary: &Summary) -> Table {
    let mut table =
        Table::new(&["Longest", "began at", "<pause", "<cause", "<heap", "<longest phase"]);
    for pause in &summary.longest {
        let heap = pause.heap_before_bytes.zip(pause.heap_after_bytes);
        let phase = pause.longest_phase.as_ref().zip(pause.longest_phase_seconds);
        let cells = [
            pause.began.as_ref().map(|time| match (&pause.date, summary.runs) {
                (None, 2..) => format!("{time} of run {}", pause.run),
                _ => time.clone(),
            }),
            Some(format!("{} {}", pause.kind.label(), pause.step.as_deref().unwrap_or_default())),
            pause.cause.as_ref().map(ToString::to_string),
            heap.map(|(before, after)| {
                format!("{} to {}", bytes(before as f64), bytes(after as f64))
            }),
            phase.map(|(name, time)| format!("{name}, {}", seconds(time))),
        ];
        table.row(
            0,
            &seconds(pause.seconds),
            cells.map(|cell| cell.unwrap_or_else(|| "-".to_owned())),
        );
    }
    table
}

pub fn course(summary: &Summary) -> Table {
    let width = summary.timeline.stretch_seconds;
    let mut table = Table::new(&["Over time", &format!("<{} a column", seconds(width)), "top"]);
    let mut chart = |label, figure: &dyn Fn(&Stretch) -> Option<f64>, unit: fn(f64) -> String| {
        let values: Vec<_> = summary.timeline.stretches.iter().map(figure).collect();
        if let Some((line, top)) =
            sparkline(&values).filter(|_| summary.pause_count >= CHARTED_FROM)
        {
            table.row(0, label, [line, unit(top)]);
        }
    };
    let positive = |value: f64| (value > 0.0).then_some(value);
    chart("longest pause", &|stretch| positive(stretch.max_seconds), seconds);
    chart("time paused", &|stretch| positive(stretch.pause_seconds), seconds);
    chart("heap after GC", &|stretch| stretch.heap_floor_bytes.map(|floor| floor as f64), bytes);
    table
}

pub fn phases(kind: &KindSummary) -> Table {
    let title = format!(
        "Phases of {}",
        count(kind.phase_pause_count, &format!("{} pause", kind.kind.label()))
    );
    let mut table = Table::new(&[&title, "total", "mean", "max", "share", "<"]);
    for phase in &kind.phases {
        let times = [phase.seconds, phase.mean_seconds, phase.max_seconds].map(seconds);
        table.row(
            0,
            &phase.phase,
            times.into_iter().chain([percent(phase.share), bar(phase.share)]),
        );
    }
    table
}

/// Every phase with its parts and work items under it, in the columns of G1's own report.
pub fn workers(kind: &KindSummary) -> Table {
    let title = format!("Detail of the mean {} pause", kind.kind.label());
    let mut table =
        Table::new(&[&title, "time", "min", "avg", "max", "diff", "sum", "workers", "max/avg"]);
    let has_parent = |part: &PhaseSummary| {
        kind.phases
            .iter()
            .chain(&kind.finer_phases)
            .any(|other| Some(&other.phase) == part.within.as_ref())
    };
    if kind.finer_phases.iter().any(|part| part.seconds > 0.0) {
        for phase in
            kind.phases.iter().chain(kind.finer_phases.iter().filter(|part| !has_parent(part)))
        {
            add_with_parts(&mut table, 0, phase, &kind.finer_phases);
        }
    }
    table
}

fn add_with_parts(table: &mut Table, depth: usize, phase: &PhaseSummary, finer: &[PhaseSummary]) {
    let columns = |each: WorkerSummary, unit: fn(f64) -> String| {
        let figures = [each.min, each.avg, each.max, each.diff, each.sum].map(unit);
        figures.into_iter().chain([format!("{:.1}", each.workers), known(each.imbalance, digits)])
    };
    let workers = phase.workers.into_iter().flat_map(|workers| columns(workers, seconds));
    table.row(depth, &phase.phase, [seconds(phase.mean_seconds)].into_iter().chain(workers));
    for item in phase.items.iter().filter(|item| item.workers.sum > 0.0) {
        table.row(
            depth + 1,
            &format!("# {}", item.item),
            [String::new()].into_iter().chain(columns(item.workers, digits)),
        );
    }
    for part in
        finer.iter().filter(|part| part.within.as_ref() == Some(&phase.phase) && part.seconds > 0.0)
    {
        add_with_parts(table, depth + 1, part, finer);
    }
}
