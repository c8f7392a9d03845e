//! All that `analyze` says: of one log, of its baseline, and whether it passes.

use serde::Serialize;

use super::comparison::Comparison;
use super::gate::{Criteria, Gate, Regression};
use super::{Log, Summary, changes};
use crate::report::document::{self, Document, Subject};

/// As JSON, it is the summary with the keys of the other parts added.
#[derive(Serialize)]
pub struct Analysis {
    #[serde(flatten)]
    pub(super) summary: Summary,
    #[serde(flatten)]
    pub(super) comparison: Option<Comparison>,
    #[serde(flatten)]
    ratios: Option<Ratios>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) gate: Option<Gate>,
    /// The log's and the baseline's.
    #[serde(skip)]
    subjects: [Option<Subject>; 2],
}

/// There whenever a baseline is.
#[derive(Serialize)]
struct Ratios {
    fail_above: Option<f64>,
    regressions: Vec<Regression>,
}

impl Analysis {
    /// Fails if `criteria` ask about something that the logs do not tell.
    pub fn new(log: Log, baseline: Option<Log>, criteria: &Criteria) -> anyhow::Result<Self> {
        let (baseline, old_subject) = baseline.map(|log| (log.summary, log.subject)).unzip();
        let comparison = baseline.map(|baseline| Comparison::new(baseline, &log.summary));
        let gate = Gate::new(criteria, &log.summary, comparison.as_ref())?;
        let ratios = comparison.is_some().then(|| Ratios {
            fail_above: criteria.ratio,
            regressions: gate.iter().flat_map(|gate| gate.regressions.clone()).collect(),
        });
        let subjects = [log.subject, old_subject.flatten()];
        Ok(Self { summary: log.summary, comparison, ratios, gate, subjects })
    }

    pub fn passes(&self) -> bool {
        self.gate.as_ref().is_none_or(|gate| gate.passed)
    }

    /// `None` unless the logs were read with charts.
    pub fn take_document(&mut self) -> Option<Document> {
        let [subject, baseline] = std::mem::take(&mut self.subjects);
        let mut document = Document::from(subject?);
        document.comparison =
            self.comparison.as_ref().zip(baseline).map(|(comparison, baseline)| {
                document::Comparison {
                    baseline,
                    explanations: changes::explanations(comparison, &self.summary),
                    tables: changes::tables(comparison, &self.summary),
                }
            });
        document.gate = self.gate.as_ref().map(|gate| document::Gate {
            passed: gate.passed,
            lines: gate.checks.iter().map(|check| check.text.clone()).collect(),
        });
        Some(document)
    }
}
