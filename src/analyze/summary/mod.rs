//! Everything that a report says, as plain data. It is also the JSON that `--json` prints.
//!
//! Times are in seconds, sizes in bytes and shares from 0 to 1. What is unknown is `null`.

mod collector;
mod findings;
mod pauses;

use serde::Serialize;

use super::notes;
use super::replay::{Replay, Run};
use super::timeline::Timeline;
use crate::diagnose::{Diagnosis, Evidence};
use crate::event::Name;
use crate::policy::Model;
use crate::report::{Sizing, Unjudged, Usage, document};
use crate::source::hotspot::log::parse::{Facts, LineCounts};
pub use collector::{Estimate, Forecast, Marking, Memory, OldCollections, RememberedSets};
pub use findings::{RunFinding, Stretch};
pub use pauses::{Count, Durations, KindSummary, LongPause, PhaseSummary, WorkerSummary};

const LONGEST_LISTED: usize = 5;
/// So few pauses in so short a time are one burst, which tells nothing of shares or rates.
const FEW_PAUSES: u64 = 3;
const FEW_PAUSES_SECONDS: f64 = 10.0;

#[derive(Serialize)]
pub struct Summary {
    pub pause_count: u64,
    pub pause_seconds: f64,
    pub pauses: Durations,
    /// From the first event to the last.
    pub elapsed_seconds: Option<f64>,
    /// The part of that time that gaps in the log hide. Shares and rates leave it out.
    pub unobserved_seconds: f64,
    /// The rest of that time, if it is enough for shares and rates.
    #[serde(skip)]
    pub observed_seconds: Option<f64>,
    pub first_date: Option<String>,
    pub last_date: Option<String>,
    /// For a person: from the first event to the last.
    #[serde(skip)]
    pub period: Option<String>,
    /// The share of the time spent in pauses.
    pub cost_ratio: Option<f64>,
    pub collector: Option<&'static str>,
    pub version: Option<Name>,
    #[serde(skip)]
    pub is_full_routine: bool,
    /// The worst first.
    pub diagnosis: Vec<RunFinding>,
    pub unjudged: Vec<Unjudged>,
    pub notes: Vec<String>,
    /// The texts of `diagnosis`, and then the notes.
    pub findings: Vec<String>,
    pub sizing: Option<Sizing>,
    /// Names and values as a person reads them.
    pub settings: Vec<(Name, String)>,
    pub kinds: Vec<KindSummary>,
    pub longest: Vec<LongPause>,
    pub incidents: Vec<Count>,
    pub concurrent_phases: Vec<Count>,
    pub memory: Memory,
    pub marking: Marking,
    pub old_collections: OldCollections,
    pub remembered_sets: RememberedSets,
    pub forecast: Forecast,
    pub timeline: Timeline,
    pub runs: u32,
    pub lines: u64,
    pub unknown_lines: u64,
    pub dropped_lines: u64,
    /// Places where part of the log is known to be missing.
    pub gaps: u64,
}

impl Summary {
    pub(super) fn new(replay: &Replay, facts: &Facts, tally: LineCounts) -> Self {
        let (totals, Run { model, now, .. }) = (replay.totals(), &replay.last);
        let pauses = Durations::of(replay.steps.values());
        // A single pause spans nothing but itself.
        let elapsed = replay
            .axis
            .end()
            .map(|end| end.as_secs_f64())
            .filter(|&seconds| seconds > 0.0 && pauses.count > 1);
        let unobserved = replay.axis.unobserved_seconds();
        let least = if pauses.count > FEW_PAUSES { 0.0 } else { FEW_PAUSES_SECONDS };
        let observed = elapsed.map(|elapsed| elapsed - unobserved).filter(|&time| time > least);
        let ends = replay.axis.pieces.first().zip(replay.axis.pieces.last());
        let ends =
            ends.map(|(first, last)| [(first.clock, first.log_time), (last.clock, last.log_end())]);
        let [first_date, last_date] =
            ends.map(|ends| ends.map(|(clock, time)| clock.utc(time))).unwrap_or_default();
        let diagnosis: Vec<_> = replay
            .verdicts
            .all()
            .iter()
            .map(|verdict| RunFinding::new(verdict, &replay.axis))
            .collect();
        let unjudged = (Diagnosis::default().unjudged(Evidence::new(model, *now)))
            .filter(|(rule, _)| diagnosis.iter().all(|found| found.finding.rule != rule.name))
            .map(Unjudged::from)
            .collect();
        let incidents = totals.incidents.iter().map(|incident| Count {
            name: Name::new_static(incident.label()),
            count: incident.count,
            seconds: Some(incident.seconds).filter(|&seconds| seconds > 0.0),
            max_seconds: None,
        });
        let mut summary = Self {
            pause_count: pauses.count,
            pause_seconds: pauses.seconds,
            elapsed_seconds: elapsed,
            unobserved_seconds: unobserved,
            observed_seconds: observed,
            first_date,
            last_date,
            period: ends.map(|[(first, from), (last, until)]| {
                format!(
                    "from {} to {} ({})",
                    first.name(from),
                    last.name(until),
                    last.legend(until)
                )
            }),
            cost_ratio: observed.map(|observed| (pauses.seconds / observed).min(1.0)),
            pauses,
            collector: facts.collector.map(|collector| collector.label()),
            version: facts.version.clone(),
            is_full_routine: model.traits.full_is_routine,
            unjudged,
            diagnosis,
            notes: Vec::new(),
            sizing: None,
            settings: settings(facts, model),
            findings: Vec::new(),
            kinds: totals
                .breakdown
                .iter()
                .map(|(kind, pauses)| KindSummary::new(kind, pauses, replay, observed))
                .collect(),
            longest: replay.longest.iter().take(LONGEST_LISTED).map(LongPause::new).collect(),
            incidents: incidents.collect(),
            concurrent_phases: Count::all(totals.concurrent_phases.iter()),
            memory: Memory::new(replay, observed),
            marking: Marking::new(model),
            old_collections: OldCollections::new(model),
            remembered_sets: RememberedSets::new(&totals.remembered_set),
            forecast: Forecast::new(model, *now),
            timeline: replay.timeline.clone(),
            runs: replay.runs,
            lines: tally.lines,
            unknown_lines: tally.unknown_lines,
            dropped_lines: tally.dropped_lines,
            gaps: replay.gaps,
        };
        summary.sizing = replay.heap.for_sizing.and_then(|(run, usage)| summary.size(run, usage));
        summary.notes = notes::of(&summary, facts);
        let texts = summary.diagnosis.iter().map(|found| &found.finding.text).chain(&summary.notes);
        summary.findings = texts.cloned().collect();
        summary
    }

    fn size(&self, run: u32, usage: Usage) -> Option<Sizing> {
        let findings =
            self.diagnosis.iter().filter(|found| found.run == run).map(|found| &found.finding);
        let allocation_per_second = self.memory.allocation_bytes_per_second;
        let mut sizing = Sizing::of(&Usage { allocation_per_second, ..usage.judged(findings) })?;
        if self.runs > 1 {
            sizing.reasoning.insert(0, format!("This is of run {run}."));
        }
        Some(sizing)
    }
}

fn settings(facts: &Facts, model: &Model) -> Vec<(Name, String)> {
    let jvm = [
        ("JDK", facts.version.as_deref()),
        ("Collector", facts.collector.map(|collector| collector.label())),
    ];
    let jvm = jvm.into_iter().filter_map(|(name, value)| Some((name.into(), value?.to_owned())));
    jvm.chain(document::settings(model)).collect()
}
