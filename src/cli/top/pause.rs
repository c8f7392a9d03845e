//! The chosen pause: what it was, where its time went, and how evenly the workers shared each phase.

use ratatui::Frame;
use ratatui::layout::{Constraint, Layout, Rect};
use ratatui::style::{Style, Stylize};
use ratatui::text::{Line, Span};
use ratatui::widgets::{Paragraph, Row, Table, Wrap};

use super::{format, theme};
use crate::event::step;
use crate::report::{Detail, Pause, Phase};

const TIME_WIDTH: usize = 6;
const SPREAD_WIDTH: usize = 16;
const NAME_WIDTH: usize = 34;

pub fn name(pause: &Pause) -> String {
    match pause.step.as_deref().filter(|step| *step != step::NORMAL) {
        Some(step) => format!("{} {step}", pause.kind.label()),
        None => pause.kind.label().to_owned(),
    }
}

pub fn age(pause: &Pause, runtime: &Detail) -> String {
    format::span((runtime.summary.uptime_seconds - pause.started_at).max(0.0) as f32)
}

pub fn draw(frame: &mut Frame, area: Rect, pause: &Pause, runtime: &Detail, with_finer: bool) {
    let facts = facts(pause, runtime).into_iter().chain(split(pause));
    let facts: Vec<_> = facts.map(|line| theme::fit(line, area.width)).collect();
    let heights = [Constraint::Length(facts.len() as u16), Constraint::Fill(1)];
    let [above, below] = Layout::vertical(heights).areas(area);
    frame.render_widget(Paragraph::new(facts), above);
    if pause.phases.is_empty() {
        let why = pause.why_no_phases.as_deref().unwrap_or("Its phases are not known.");
        return frame.render_widget(Paragraph::new(why).dim().wrap(Wrap { trim: true }), below);
    }
    let room = usize::from(below.height.saturating_sub(1));
    let phases = most_telling(&pause.phases, with_finer, room);
    frame.render_widget(table(&phases, pause, below.width.into()), below);
}

fn facts(pause: &Pause, runtime: &Detail) -> [Vec<Span<'static>>; 2] {
    let dimmed = |facts: &[Option<String>]| -> Vec<_> {
        facts.iter().flatten().map(|fact| fact.clone().dim()).collect()
    };
    let mut headline = vec![
        format::duration(pause.duration_seconds).bold(),
        Span::styled(name(pause), theme::kind(pause.kind)),
    ];
    headline.extend(dimmed(&[
        Some(format!("{} ago", age(pause, runtime))),
        pause.avg_seconds.map(|mean| format!("average {}", format::duration(mean))),
        pause.padded_avg_seconds.map(|padded| format!("padded {}", format::duration(padded))),
    ]));
    let before =
        pause.heap_before_bytes.map(|bytes| format::bytes(bytes) + " ").unwrap_or_default();
    let effects = dimmed(&[
        pause.duration_estimated.then(|| format!("the mean of {} unseen", pause.count)),
        pause.cause.as_ref().map(ToString::to_string),
        pause.heap_after_bytes.map(|after| format!("heap {before}→ {}", format::bytes(after))),
        pause.promoted_bytes.map(|bytes| format!("promoted {}", format::bytes(bytes))),
    ]);
    [headline, effects]
}

/// Where its time went, the largest part first.
fn split(pause: &Pause) -> Option<Vec<Span<'static>>> {
    let split = pause.split?;
    let mut parts = [
        ("on a CPU", split.cpu_seconds),
        ("waiting for a CPU", split.cpu_wait_seconds),
        ("throttled", split.throttled_seconds.unwrap_or_default()),
        ("reaching a safepoint", split.safepoint_seconds),
        ("other", split.other_seconds),
    ];
    parts.sort_by(|a, b| b.1.total_cmp(&a.1));
    let parts = parts.into_iter().filter(|(_, seconds)| *seconds > 0.0);
    Some(
        parts
            .map(|(name, seconds)| format!("{} {name}", format::duration(seconds)).into())
            .collect(),
    )
}

/// As many as there is `room` for, in order. The shortest go first, and finer before main ones.
fn most_telling(phases: &[Phase], with_finer: bool, room: usize) -> Vec<&Phase> {
    let mut kept: Vec<_> =
        phases.iter().enumerate().filter(|(_, phase)| with_finer || phase.depth == 0).collect();
    kept.sort_by(|(_, a), (_, b)| {
        (a.depth > 0).cmp(&(b.depth > 0)).then(b.seconds.total_cmp(&a.seconds))
    });
    kept.truncate(room);
    kept.sort_by_key(|(at, _)| *at);
    kept.into_iter().map(|(_, phase)| phase).collect()
}

fn table(phases: &[&Phase], pause: &Pause, width: usize) -> Table<'static> {
    let label = |phase: &Phase| format!("{}{}", "  ".repeat(phase.depth.into()), phase.name);
    let longest = phases.iter().map(|phase| Span::from(label(phase)).width()).max();
    let has_spread = width >= 44 && phases.iter().any(|phase| phase.workers.is_some());
    let spread_width = if has_spread { SPREAD_WIDTH } else { 0 };
    let free = width.saturating_sub(TIME_WIDTH + spread_width + 3);
    let name_width = longest.unwrap_or(0).clamp("PHASE".len(), NAME_WIDTH).min(free);
    let bar_width = free - name_width;

    let rows = phases.iter().map(|phase| {
        let weight = if phase.depth == 0 { Style::new() } else { Style::new().dim() };
        let spread = phase.workers.map(|workers| {
            let [min, max] = [workers.min_seconds, workers.max_seconds].map(format::duration);
            let min = min.strip_suffix("ms").filter(|_| max.ends_with("ms")).unwrap_or(&min);
            format!("{min}–{max} ×{}", workers.count)
        });
        Row::new([
            Line::from(label(phase)),
            Line::from(format::duration(phase.seconds)).right_aligned(),
            Line::from(spread.unwrap_or_default()).right_aligned(),
            bar(phase, pause, bar_width),
        ])
        .style(weight)
    });
    let header =
        ["PHASE".into(), Line::from("TIME").right_aligned(), Line::from("WORKERS").right_aligned()];
    Table::new(rows, [name_width, TIME_WIDTH, spread_width, bar_width].map(|width| width as u16))
        .header(Row::new(header).bold())
}

/// The phase's share of the pause, and a line from there to its slowest worker.
fn bar(phase: &Phase, pause: &Pause, width: usize) -> Line<'static> {
    let eighths = |seconds: f32| {
        ((seconds / pause.duration_seconds).clamp(0.0, 1.0) * 8.0 * width as f32) as usize
    };
    let filled = eighths(phase.seconds).max(1);
    let tip = ["", "▏", "▎", "▍", "▌", "▋", "▊", "▉"][filled % 8];
    let slowest = phase.workers.map_or(0, |workers| eighths(workers.max_seconds));
    let whisker = match (slowest / 8).saturating_sub(filled.div_ceil(8)) {
        0 => String::new(),
        cells => "─".repeat(cells - 1) + "┤",
    };
    vec![Span::styled("█".repeat(filled / 8) + tip, theme::kind(pause.kind)), whisker.into()].into()
}
