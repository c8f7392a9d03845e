//! What a rule is, what it is shown and what it says.

use std::cmp::Reverse;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::CrashLoop;
use crate::policy::{Lately, MEMORY, Model};

/// A finding that holds keeps holding down to this share of the threshold that raised it.
const HYSTERESIS: f64 = 0.75;

/// The one declaration of a rule, from which the manual is made too.
#[derive(Debug)]
pub struct Rule {
    pub name: &'static str,
    pub topic: Topic,
    /// For the manual: when it holds, with its thresholds.
    pub holds_when: &'static str,
    /// For the manual: what to do about it.
    pub runbook: &'static str,
    /// How long a finding, or its severity, outlasts its evidence, so that it does not flicker.
    pub lingers: Duration,
    /// Called up to once a second for each runtime, so it must be quick to say no.
    pub judge: fn(&Evidence) -> Option<Finding>,
    /// Why it cannot judge this runtime, and what would help.
    pub lacks: fn(&Evidence) -> Option<&'static str>,
}

/// The column of the runtimes' table that a finding is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Topic {
    Pause,
    Cost,
    Headroom,
    Forecast,
}

/// From the worst to the least pressing.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, clap::ValueEnum,
)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    Critical,
    Warning,
    Info,
}

impl Severity {
    pub const fn label(self) -> &'static str {
        match self {
            Self::Critical => "critical",
            Self::Warning => "warning",
            Self::Info => "info",
        }
    }
}

/// Everything that a rule may look at.
#[derive(Clone, Copy)]
pub struct Evidence<'a> {
    pub model: &'a Model,
    /// On the runtime's clock.
    pub now: Duration,
    pub pause_in_progress: Option<Duration>,
    /// Of its application.
    pub crash_loop: Option<CrashLoop>,
    /// The last ten minutes.
    pub lately: Lately,
    /// The severity at which this rule already holds.
    pub standing: Option<Severity>,
}

impl<'a> Evidence<'a> {
    pub fn new(model: &'a Model, now: Duration) -> Self {
        Self {
            model,
            now,
            pause_in_progress: None,
            crash_loop: None,
            lately: model.troubles.recent.over(MEMORY, now),
            standing: None,
        }
    }

    /// The worst severity whose threshold `value` reaches. `levels` has the worst first.
    pub fn grade(&self, value: f64, levels: &[(Severity, f64)]) -> Option<Severity> {
        let reaches = |&&(severity, threshold): &&(Severity, f64)| {
            let stands = self.standing.is_some_and(|standing| standing <= severity);
            value >= threshold * if stands { HYSTERESIS } else { 1.0 }
        };
        levels.iter().find(reaches).map(|&(severity, _)| severity)
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Finding {
    pub severity: Severity,
    /// What happened, with its numbers, in whole sentences.
    pub text: String,
    /// What to change. Flags and commands are between backticks.
    pub advice: String,
    /// The numbers in the text, in base units. The first says how bad it is.
    pub evidence: Vec<(&'static str, f64)>,
}

impl Finding {
    pub fn new(severity: Severity, text: impl Into<String>, advice: impl Into<String>) -> Self {
        Self { severity, text: text.into(), advice: advice.into(), evidence: Vec::new() }
    }

    /// Whether it is at least as bad as another finding of the same rule.
    pub fn outweighs(&self, other: &Self) -> bool {
        let weight = |finding: &Self| {
            (Reverse(finding.severity), finding.evidence.first().map(|&(_, value)| value))
        };
        weight(self) >= weight(other)
    }

    /// Adds a number to the evidence, if it is known.
    pub fn with(mut self, name: &'static str, value: impl Into<Option<f64>>) -> Self {
        let value = value.into().filter(|value| value.is_finite());
        self.evidence.extend(value.map(|value| (name, value)));
        self
    }
}
