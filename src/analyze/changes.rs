//! A comparison in sentences and tables, which the text and the HTML report both show.

use std::collections::BTreeSet;

use super::comparison::{Change, Comparison, GroupChange, PhaseChange, WorkChange};
use super::measure::Measure;
use super::summary::Summary;
use crate::event::Name;
use crate::report::document::{ChangeRow, ChangeTable, Direction};
use crate::units::{bytes, growth, known, percent, seconds, whole};

/// A figure that moved by less than this share needs no explaining.
const NOTABLE_CHANGE: f64 = 0.05;
/// Phases are named until they account for this share of the change.
const EXPLAINED: f64 = 0.8;
const NAMED_MAX: usize = 3;
/// Totals of logs whose lengths differ by this factor deserve a warning.
const UNEQUAL_LENGTHS: f64 = 1.5;

/// What changed in the pauses, and then what may explain it.
pub fn explanations(comparison: &Comparison, new: &Summary) -> Vec<String> {
    let baseline = &comparison.baseline;
    let pauses = comparison.changes.iter().filter_map(explain_pauses);
    let work = comparison.work_changes.iter().filter_map(explain_work);
    let same = comparison.is_work_same().then(|| {
        "The collector had the same work to do in both logs, within the noise.".to_owned()
    });
    let (rules, old_rules) = (rules(new), rules(baseline));
    let list = |lead: &str, names: Vec<&str>| {
        (!names.is_empty()).then(|| format!("{lead}: {}.", names.join(", ")))
    };
    let last = [
        same,
        unequal_lengths(baseline, new),
        list("Set up differently", differences(baseline, new).iter().map(String::as_str).collect()),
        list("Found only in the new log", rules.difference(&old_rules).copied().collect()),
        list("No longer found", old_rules.difference(&rules).copied().collect()),
    ];
    pauses.chain(work).chain(last.into_iter().flatten()).collect()
}

fn rules(summary: &Summary) -> BTreeSet<&str> {
    summary.diagnosis.iter().map(|found| &*found.finding.rule).collect()
}

/// Only settings that both logs state, since a thinner log has not changed what it leaves out.
fn differences(baseline: &Summary, new: &Summary) -> Vec<String> {
    let differs = |(name, old): &(Name, String)| {
        let (_, value) =
            new.settings.iter().find(|(known, value)| known == name && value != old)?;
        Some(format!("{name} from {old} to {value}"))
    };
    baseline.settings.iter().filter_map(differs).collect()
}

fn unequal_lengths(baseline: &Summary, new: &Summary) -> Option<String> {
    let (old, new) = (baseline.observed_seconds?, new.observed_seconds?);
    (old.max(new) > UNEQUAL_LENGTHS * old.min(new)).then(|| {
        let (old, new) = (seconds(old), seconds(new));
        format!("The baseline covers {old} and the new log {new}. Totals compare only if both did the same work.")
    })
}

fn is_notable(change: &Change) -> bool {
    change.ratio.is_none_or(|ratio| (ratio - 1.0).abs() >= NOTABLE_CHANGE)
}

fn explain_work(WorkChange { measure, change }: &WorkChange) -> Option<String> {
    let verb = match change.direction().filter(|_| is_notable(change))? {
        Direction::Worse => "rose",
        Direction::Better => "fell",
        Direction::Noise => return None,
    };
    let [old, new] = [change.baseline, change.new].map(|amount| known(amount, measure.unit()));
    let size = change.ratio.map(|ratio| format!(" ({})", growth(ratio))).unwrap_or_default();
    Some(format!("The {} {verb} from {old} to {new}{size}.", measure.noun()))
}

fn explain_pauses(group: &GroupChange) -> Option<String> {
    let kind = group.kind?.label();
    let Change { baseline: Some(old), new: Some(new), ratio, within_noise } = group.mean_seconds
    else {
        let log = if group.mean_seconds.new.is_some() { "new log" } else { "baseline" };
        return Some(format!("Only the {log} has {kind} pauses."));
    };
    if !is_notable(&group.mean_seconds) {
        return Some(format!("The mean {kind} pause is about the same, at {}.", seconds(new)));
    }
    let direction = if new > old { "grew" } else { "shrank" };
    let net: f64 = group.phases.iter().map(PhaseChange::growth).sum();
    let (mut explained, mut named) = (0.0, Vec::new());
    for phase in group.phases.iter().filter(|phase| phase.growth() * net > 0.0).take(NAMED_MAX) {
        if explained < EXPLAINED {
            named.push(format!("{} ({})", phase.phase, signed(phase.growth())));
            explained += phase.growth() / net;
        }
    }
    let place = match &named[..] {
        [] => String::new(),
        [only] => format!(", mostly in {only}"),
        [most @ .., last] => format!(", mostly in {} and {last}", most.join(", ")),
    };
    let doubt = if within_noise == Some(true) { " That is within the noise." } else { "" };
    let (old, new, change) = (seconds(old), seconds(new), known(ratio, growth));
    Some(format!("The mean {kind} pause {direction} from {old} to {new} ({change}){place}.{doubt}"))
}

fn signed(time: f64) -> String {
    format!("{}{}", if time > 0.0 { "+" } else { "" }, seconds(time))
}

pub fn tables(comparison: &Comparison, new: &Summary) -> Vec<ChangeTable> {
    // With one kind of pause, its table would repeat that of all pauses.
    let groups = comparison.changes.iter().skip(usize::from(comparison.changes.len() == 2));
    let phases = comparison.changes.iter().filter(|group| !group.phases.is_empty()).map(phases);
    [work(comparison, new)].into_iter().chain(groups.map(pauses)).chain(phases).collect()
}

fn row(label: &str, change: Change, unit: fn(f64) -> String) -> ChangeRow {
    ChangeRow {
        label: label.to_owned(),
        baseline: known(change.baseline, unit),
        new: known(change.new, unit),
        change: match change {
            Change { baseline: Some(0.0), new: Some(new @ 1.0..), .. } => format!("+{}", unit(new)),
            _ => known(change.ratio, growth),
        },
        verdict: change.direction().filter(|_| is_notable(&change)),
    }
}

fn pauses(group: &GroupChange) -> ChangeTable {
    let rows = vec![
        row("count", group.count, whole),
        row("mean", group.mean_seconds, seconds),
        row("p50", group.p50_seconds, seconds),
        row("p99", group.p99_seconds, seconds),
        row("max", group.max_seconds, seconds),
        row("cost", group.cost_ratio, percent),
    ];
    let name = group.name();
    ChangeTable { title: format!("{}{} pauses", name[..1].to_uppercase(), &name[1..]), rows }
}

/// What the program asked of the collector, which is often why its pauses changed.
fn work(comparison: &Comparison, new: &Summary) -> ChangeTable {
    let logs = [&comparison.baseline, new];
    let mut rows: Vec<_> = (comparison.work_changes.iter())
        .filter(|work| work.change.baseline > Some(0.0) || work.change.new > Some(0.0))
        .map(|WorkChange { measure, change }| {
            row(measure.noun().trim_start_matches("number of "), *change, measure.unit())
        })
        .collect();
    if comparison.work(Measure::Promotion).is_some() {
        let each = Change::new(logs.map(|log| log.memory.promotion_mean_bytes));
        rows.push(row("promotion a pause", each, bytes));
    }
    let incidents: BTreeSet<_> =
        logs.iter().flat_map(|log| &log.incidents).map(|incident| &incident.name).collect();
    for name in incidents.into_iter().filter(|name| *name != "humongous_allocation") {
        let count = |log: &Summary| {
            log.incidents
                .iter()
                .find(|incident| incident.name == *name)
                .map_or(0, |incident| incident.count)
        };
        rows.push(row(name, Change::new(logs.map(|log| Some(count(log) as f64))), whole));
    }
    ChangeTable { title: "Work".to_owned(), rows }
}

fn phases(group: &GroupChange) -> ChangeTable {
    let timed =
        group.phases.iter().filter(|phase| phase.baseline_seconds + phase.new_seconds > 0.0);
    let rows = timed.map(|phase| ChangeRow {
        label: phase.phase.to_string(),
        baseline: seconds(phase.baseline_seconds),
        new: seconds(phase.new_seconds),
        change: signed(phase.growth()),
        verdict: None,
    });
    ChangeTable {
        title: format!("Phases of the mean {} pause", group.name()),
        rows: rows.collect(),
    }
}
