//! Decides whether a log fails a build: by its ratio to a baseline, by a limit, or by a finding.

use std::str::FromStr;

use anyhow::{Context, bail};
use clap::ValueEnum;
use serde::Serialize;

use super::comparison::{Change, Comparison, GroupChange};
use super::measure::Measure;
use super::summary::{RunFinding, Summary};
use crate::diagnose::Severity;
use crate::event::Kind;
use crate::units::{count, known};

/// A kind with fewer pauses than this in either log, or a smaller share of the new log's pause
/// time, varies too much from run to run to fail a build by itself.
const JUDGED_FROM_COUNT: u64 = 5;
const JUDGED_FROM_SHARE: f64 = 0.10;

/// What fails a log. The default fails none.
#[derive(Default)]
pub struct Criteria {
    /// Any of `measures` at more than this many times the baseline's.
    pub ratio: Option<f64>,
    pub measures: Vec<Measure>,
    pub limits: Vec<Limit>,
    /// A finding of this severity or a worse one.
    pub severity: Option<Severity>,
}

/// The most that a measure may be, written `MEASURE=AMOUNT`.
#[derive(Clone, Copy)]
pub struct Limit(Measure, f64);

#[derive(Default, Serialize)]
pub struct Gate {
    pub passed: bool,
    pub checks: Vec<Check>,
    #[serde(skip)]
    pub regressions: Vec<Regression>,
}

#[derive(Serialize)]
pub struct Check {
    pub outcome: Outcome,
    pub text: String,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    Passed,
    Failed,
    /// Above the ratio, by so little that it does not fail.
    WithinNoise,
    Unjudged,
}

#[derive(Clone, Serialize)]
pub struct Regression {
    pub kind: Option<Kind>,
    pub measure: Measure,
    /// `None` if the baseline had none.
    pub ratio: Option<f64>,
    pub within_noise: Option<bool>,
}

impl FromStr for Limit {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let (name, amount) =
            text.split_once('=').ok_or("expected MEASURE=AMOUNT, such as p99=200ms")?;
        let measure = Measure::from_str(name.trim(), true).map_err(|_| {
            "the measures are mean, p99, max, cost, allocation, allocation-rate, promotion, live, \
             full and humongous"
        })?;
        Ok(Self(measure, measure.parse_amount(amount.trim())?))
    }
}

impl Gate {
    /// `None` without criteria. Fails if one asks by name for something that a log does not tell.
    pub fn new(
        criteria: &Criteria,
        summary: &Summary,
        comparison: Option<&Comparison>,
    ) -> anyhow::Result<Option<Self>> {
        let mut gate = Self::default();
        if let Some((ratio, comparison)) = criteria.ratio.zip(comparison) {
            gate.compare(&criteria.measures, ratio, comparison, summary)?;
        }
        criteria.limits.iter().try_for_each(|&limit| gate.hold_to(limit, summary))?;
        if let Some(severity) = criteria.severity {
            gate.look_for(severity, summary);
        }
        gate.passed = gate.checks.iter().all(|check| check.outcome != Outcome::Failed);
        Ok(Some(gate).filter(|gate| !gate.checks.is_empty()))
    }

    fn add(&mut self, outcome: Outcome, text: String) {
        self.checks.push(Check { outcome, text });
    }

    fn compare(
        &mut self,
        named: &[Measure],
        limit: f64,
        comparison: &Comparison,
        new: &Summary,
    ) -> anyhow::Result<()> {
        let is_judged = |group: &&GroupChange| group.kind.is_none() || is_weighty(group, new);
        for group in comparison.changes.iter().filter(is_judged) {
            for &measure in named {
                let Some(change) = group.change(measure) else { continue };
                self.compare_time(measure, group, change, limit, comparison.is_work_same())?;
            }
        }
        for measure in Measure::WORK {
            let is_named = named.contains(&measure);
            let is_implied = named.contains(&Measure::Stable) && Measure::STABLE.contains(&measure);
            let (noun, needs) = (measure.noun(), measure.needs());
            match comparison.work(measure) {
                _ if !is_named && !is_implied => {}
                Some(change) => self.compare_work(measure, change, limit),
                None if is_named => bail!("cannot compare the {noun}: both logs need {needs}"),
                None => self.add(
                    Outcome::Unjudged,
                    format!("Not judged: the {noun}, for which both logs need {needs}."),
                ),
            }
        }
        if self.regressions.is_empty() {
            self.add(Outcome::Passed, format!("No regression above {limit} times the baseline."));
        }
        Ok(())
    }

    /// A time fails on its ratio alone, since two logs cannot show how much a host varies.
    fn compare_time(
        &mut self,
        measure: Measure,
        group: &GroupChange,
        Change { ratio, within_noise, .. }: Change,
        limit: f64,
        is_work_same: bool,
    ) -> anyhow::Result<()> {
        let ratio = ratio.context(
            "cannot judge the change: a log has no times, or the baseline's pauses took no time",
        )?;
        if ratio > limit {
            let doubt = match (within_noise, is_work_same) {
                (Some(true), _) => {
                    " That is within the noise of these pauses; --fail-on stable is steadier."
                }
                (_, true) => {
                    " The collector had the same work to do, so the host may be the cause."
                }
                _ => "",
            };
            let (noun, name) = (measure.noun(), group.name());
            let text = format!(
                "Regression: the {noun} of {name} pauses is {ratio:.2} times the baseline's, above {limit}.{doubt}"
            );
            self.add(Outcome::Failed, text);
            self.regressions.push(Regression {
                kind: group.kind,
                measure,
                ratio: Some(ratio),
                within_noise,
            });
        }
        Ok(())
    }

    fn compare_work(&mut self, measure: Measure, change: Change, limit: f64) {
        let Change { baseline, new, ratio, within_noise } = change;
        if new <= baseline.map(|baseline| limit * baseline) {
            return;
        }
        let [baseline, new] = [baseline, new].map(|amount| known(amount, measure.unit()));
        let what = format!("the {} went from {baseline} to {new}", measure.noun());
        if within_noise == Some(true) {
            return self.add(Outcome::WithinNoise, format!("Within the noise: {what}."));
        }
        let times =
            ratio.map(|ratio| format!(", which is {ratio:.2} times as much, above {limit}"));
        self.add(Outcome::Failed, format!("Regression: {what}{}.", times.unwrap_or_default()));
        self.regressions.push(Regression { kind: None, measure, ratio, within_noise });
    }

    fn hold_to(&mut self, Limit(measure, most): Limit, summary: &Summary) -> anyhow::Result<()> {
        let of_pauses = if Measure::WORK.contains(&measure) { "" } else { " of all pauses" };
        let noun = format!("{}{of_pauses}", measure.noun());
        let amount = (measure.of(summary)).with_context(|| {
            format!("cannot judge the {noun}: the log needs {}", measure.needs())
        })?;
        let (outcome, side) =
            if amount > most { (Outcome::Failed, "Over") } else { (Outcome::Passed, "Within") };
        let [amount, most] = [amount, most].map(measure.unit());
        self.add(outcome, format!("{side} the limit of {most}: the {noun} is {amount}."));
        Ok(())
    }

    fn look_for(&mut self, severity: Severity, summary: &Summary) {
        let rules = RunFinding::by_rule(&summary.diagnosis);
        let worst = rules.iter().map(|runs| &runs[0].finding);
        let failing: Vec<_> = worst.filter(|finding| finding.severity <= severity).collect();
        for finding in &failing {
            self.add(
                Outcome::Failed,
                format!("Found {} ({}): {}", finding.rule, finding.severity.label(), finding.text),
            );
        }
        if failing.is_empty() {
            let unjudged = match summary.unjudged.len() as u64 {
                0 => String::new(),
                rules => format!(" {} could not judge this log.", count(rules, "rule")),
            };
            self.add(
                Outcome::Passed,
                format!("No finding reaches {}.{unjudged}", severity.label()),
            );
        }
    }
}

fn is_weighty(group: &GroupChange, new: &Summary) -> bool {
    let seconds = group.count.new.zip(group.mean_seconds.new).map(|(count, mean)| count * mean);
    [group.count.baseline, group.count.new]
        .iter()
        .all(|&count| count >= Some(JUDGED_FROM_COUNT as f64))
        && seconds >= Some(JUDGED_FROM_SHARE * new.pause_seconds)
}
