//! The verdict: findings with their advice and their times, and the heap's size.

use std::fmt::{self, Formatter};

use super::layout::paragraph;
use crate::analyze::summary::{RunFinding, Stretch, Summary};
use crate::units::count;

pub fn write(f: &mut Formatter, title: &str, summary: &Summary) -> fmt::Result {
    writeln!(f, "\n{title}")?;
    if summary.diagnosis.is_empty() {
        return match summary.cost_ratio {
            Some(_) => writeln!(f, "  Nothing wrong was found."),
            None => writeln!(f, "  Too little is known to judge."),
        };
    }
    for runs in RunFinding::by_rule(&summary.diagnosis) {
        let finding = &runs[0].finding;
        let lead = format!("  {:10}", finding.severity.label());
        paragraph(f, &lead, &format!("{}: {}", finding.rule, finding.text))?;
        for line in [&finding.advice, &when(&runs, summary.runs > 1)] {
            if !line.is_empty() {
                paragraph(f, &" ".repeat(lead.len()), line)?;
            }
        }
    }
    Ok(())
}

/// The first of these runs is the worst.
fn when(runs: &[&RunFinding], names_run: bool) -> String {
    let RunFinding { stretches, run, .. } = runs[0];
    let mut when = match runs[0].worst_first().next() {
        None => return String::new(),
        Some(Stretch { names: [from, until], .. }) if from == until => format!("at {from}"),
        Some(Stretch { names: [from, until], .. }) => format!("from {from} to {until}"),
    };
    if names_run {
        when += &format!(" in run {run}");
    }
    if stretches.len() > 1 {
        when += &format!(", and {}", count(stretches.len() as u64 - 1, "other time"));
    }
    if runs.len() > 1 {
        when += &format!(", and in {}", count(runs.len() as u64 - 1, "other run"));
    }
    format!("It held {when}.")
}

pub fn write_sizing(f: &mut Formatter, summary: &Summary) -> fmt::Result {
    let Some(sizing) = &summary.sizing else { return Ok(()) };
    writeln!(f, "\nSizing")?;
    paragraph(f, "  ", &sizing.advice)?;
    paragraph(f, "  ", &sizing.reasoning.join(" "))
}

pub fn write_unjudged(f: &mut Formatter, summary: &Summary) -> fmt::Result {
    if !summary.unjudged.is_empty() {
        writeln!(f, "\nCould not judge")?;
    }
    let mut unjudged = summary.unjudged.iter();
    unjudged.try_for_each(|gap| paragraph(f, "  - ", &format!("{}: {}", gap.rule, gap.text)))
}
