//! A log as the subject of an HTML report.

use std::path::PathBuf;

use super::axis::Axis;
use super::replay::Replay;
use super::summary::{Durations, RunFinding, Summary};
use super::{is_stdin, text};
use crate::report::document::{self, Figures, Finding, KindRow, Lengths, LongPause, Run, Subject};
use crate::text::printable;
use crate::units::count;

// These three keep a page within its size, whatever the log.
const RUNS_MAX: usize = 500;
const STRETCHES_MAX: usize = 32;
const NAME_LEN_MAX: usize = 120;

/// `None` if the replay kept nothing for charts.
pub fn of(paths: &[PathBuf], summary: &Summary, mut replay: Replay) -> Option<Subject> {
    let (course, bands) = replay.charts.take()?;
    let totals = replay.totals();
    let memory = &summary.memory;
    let promoted = memory.promoted_bytes.zip(summary.observed_seconds);
    Some(Subject {
        name: name(paths),
        description: text::subject(summary),
        runs: runs(&replay.axis),
        findings: RunFinding::by_rule(&summary.diagnosis)
            .iter()
            .map(|runs| finding(runs))
            .collect(),
        notes: summary.notes.clone(),
        unjudged: summary.unjudged.clone(),
        figures: Figures {
            pauses: lengths(summary.pauses),
            elapsed_seconds: summary.observed_seconds,
            cost_ratio: summary.cost_ratio,
            allocation_bytes_per_second: memory.allocation_bytes_per_second,
            promotion_bytes_per_second: promoted.map(|(bytes, seconds)| bytes as f64 / seconds),
            live_bytes: memory.live_bytes,
            heap_max_bytes: memory.heap_max_bytes,
        },
        kinds: (summary.kinds.iter())
            .map(|kind| KindRow::new(kind.kind, lengths(kind.durations), totals))
            .collect(),
        concurrent_phases: document::concurrent_phases(totals),
        sizing: summary.sizing.clone(),
        distribution: bands.rows(),
        longest: replay
            .longest
            .iter()
            .map(|ranked| LongPause::new(ranked.at, &ranked.pause))
            .collect(),
        settings: summary.settings.clone(),
        series: course.into(),
    })
}

/// Without its folders, which tell of the sender's machine and not of the log.
fn name(paths: &[PathBuf]) -> String {
    let Some(first) = paths.first().filter(|path| !is_stdin(path)) else {
        return "standard input".to_owned();
    };
    let file = first.file_name().unwrap_or(first.as_os_str());
    let file = printable(&file.to_string_lossy(), NAME_LEN_MAX);
    match paths.len() as u64 - 1 {
        0 => file.into(),
        others => format!("{file} and {}", count(others, "more file")),
    }
}

fn runs(axis: &Axis) -> Vec<Run> {
    if axis.pieces.len() > RUNS_MAX {
        let to = axis.end().unwrap_or_default().as_secs_f64();
        return vec![Run { number: 1, from: 0.0, to, uptime: None, date: None, utc_offset: None }];
    }
    let runs = axis.pieces.iter().map(|piece| Run {
        number: piece.clock.run,
        from: piece.from.as_secs_f64(),
        to: piece.to.as_secs_f64(),
        uptime: piece.clock.uptime(piece.log_time).map(|uptime| uptime.as_secs_f64()),
        date: piece.clock.date(piece.log_time).map(|date| date.as_duration().as_secs_f64()),
        utc_offset: Some(piece.clock.offset.seconds()),
    });
    runs.collect()
}

/// The worst of one rule's findings, with the stretches of them all.
fn finding(runs: &[&RunFinding]) -> Finding {
    let worst = &runs[0].finding;
    let stretches = runs.iter().flat_map(|run| run.worst_first()).map(|stretch| stretch.on_axis);
    let others = match runs.len() as u64 - 1 {
        0 => String::new(),
        others => format!(
            " That was in run {}, and it held in {} too.",
            runs[0].run,
            count(others, "other run")
        ),
    };
    Finding {
        rule: worst.rule.clone(),
        severity: worst.severity,
        text: format!("{}{others}", worst.text),
        advice: worst.advice.clone(),
        stretches: stretches.take(STRETCHES_MAX).collect(),
    }
}

fn lengths(durations: Durations) -> Lengths {
    Lengths {
        count: durations.count,
        seconds: durations.seconds,
        p50_seconds: Some(durations.p50_seconds),
        p90_seconds: Some(durations.p90_seconds),
        p99_seconds: Some(durations.p99_seconds),
        max_seconds: Some(durations.max_seconds),
    }
}
