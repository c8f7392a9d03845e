//! What is wrong with a runtime or the host, and what to do about it.

use std::time::{SystemTime, UNIX_EPOCH};

use ratatui::style::Stylize;
use ratatui::text::{Line, Span};

use super::{format, theme};
use crate::diagnose::Severity;
use crate::report::{Exit, Finding, Listing, Problem, Status, Summary};

/// With `everything`, also what is merely worth knowing.
pub fn of_runtime(runtime: &Summary, everything: bool) -> Vec<Line<'static>> {
    let exit = runtime.exit.iter().filter(|exit| everything || exit.abnormal);
    let findings =
        runtime.diagnosis.iter().filter(|finding| everything || finding.severity != Severity::Info);
    let problems = runtime.problems.iter().filter(|problem| everything || problem.limits_numbers());
    // A daemon that is older than this client has concerns and no diagnosis.
    let concerns = runtime.concerns.iter().filter(|_| runtime.diagnosis.is_empty());
    (exit.map(ending))
        .chain(findings.flat_map(finding))
        .chain(
            concerns
                .map(|concern| Line::styled(concern.text.clone(), theme::status(concern.status))),
        )
        .chain(problems.flat_map(problem))
        .collect()
}

pub fn of_host(listing: &Listing) -> Vec<Line<'static>> {
    let loops = listing.crash_loops.iter().flat_map(|crash_loop| {
        let text = format!("{}: {}", crash_loop.application, crash_loop.finding.text);
        finding(&Finding { text, ..crash_loop.finding.clone() })
    });
    listing.problems.iter().flat_map(problem).chain(loops).collect()
}

fn ending(exit: &Exit) -> Line<'static> {
    let now = SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default().as_secs_f64();
    let ago = format::span((now - exit.time_seconds).max(0.0) as f32);
    let status = if exit.abnormal { Status::Critical } else { Status::Exited };
    labelled(&format!("ended {ago} ago"), status, &exit.text)
}

fn finding(finding: &Finding) -> [Line<'static>; 2] {
    let status = match finding.severity {
        Severity::Critical => Status::Critical,
        Severity::Warning => Status::Warning,
        Severity::Info => Status::Exited,
    };
    [labelled(&finding.rule, status, &finding.text), format!("Advice: {}", finding.advice).into()]
}

fn problem(problem: &Problem) -> [Line<'static>; 2] {
    let status = if problem.limits_numbers() { Status::Unreadable } else { Status::Exited };
    [
        labelled(&problem.reason, status, &problem.detail),
        format!("Fix: {}", problem.fix).dim().into(),
    ]
}

fn labelled(label: &str, status: Status, text: &str) -> Line<'static> {
    vec![Span::styled(format!("{label}: "), theme::status(status)), text.to_owned().into()].into()
}

/// Allows for the room that is lost by breaking between words.
pub fn wrapped_height(lines: &[Line], width: u16) -> u16 {
    let width = usize::from(width);
    let height = |line: &Line| match line.width() <= width {
        true => 1,
        false => line.width().div_ceil(width.saturating_sub(6).max(1)),
    };
    lines.iter().map(height).sum::<usize>().try_into().unwrap_or(u16::MAX)
}
