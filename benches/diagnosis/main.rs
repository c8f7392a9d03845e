//! Scores the rules about the heap as the daemon applies them: second by second, with no hindsight.
//!
//! `cargo bench --bench diagnosis` takes the forecasts' recorded runs, or with `tuning` those that
//! the forecasts were tuned on. Any other argument is a folder of logs, whose findings are listed.

#[path = "../forecast/run.rs"]
#[allow(dead_code, reason = "the forecasts' benchmark uses the rest")]
mod run;

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;
use std::{env, fs};

use run::Run;
use tenured::analyze::input;
use tenured::diagnose::{Diagnosis, Evidence, Severity};
use tenured::policy::Model;
use tenured::source::hotspot::log::parse::Entry;

const RULES: [&str; 2] = ["heap_growing", "heap_full"];

/// When each rule first held at each severity, in seconds.
#[derive(Default)]
struct Watch {
    diagnosis: Diagnosis,
    reviewed: f64,
    first: BTreeMap<(&'static str, Severity), f64>,
}

impl Watch {
    fn review(&mut self, model: &Model, now: f64) {
        if (now - self.reviewed).abs() >= 1.0 {
            self.reviewed = now;
            self.diagnosis.review(Evidence::new(model, Duration::from_secs_f64(now)));
            for held in self.diagnosis.held() {
                self.first.entry((held.rule.name, held.finding.severity)).or_insert(now);
            }
        }
    }

    fn warned_at(&self, rule: &'static str) -> Option<f64> {
        let times = [Severity::Critical, Severity::Warning]
            .map(|severity| self.first.get(&(rule, severity)));
        times.into_iter().flatten().copied().reduce(f64::min)
    }
}

fn main() -> anyhow::Result<()> {
    let (tuning, folders): (Vec<_>, Vec<_>) = env::args()
        .skip(1)
        .filter(|argument| argument != "--bench")
        .partition(|argument| argument == "tuning");
    score_runs(&Run::set(if tuning.is_empty() { "scoring" } else { "tuning" }, ""));
    for folder in folders {
        let mut logs = fs::read_dir(folder)?
            .map(|entry| Ok(entry?.path()))
            .collect::<anyhow::Result<Vec<_>>>()?;
        logs.retain(|log| log.extension().is_none_or(|extension| extension != "md"));
        logs.sort();
        logs.into_iter().try_for_each(list_findings)?;
    }
    Ok(())
}

fn score_runs(runs: &[Run]) {
    let mut by_shape = BTreeMap::<_, Vec<_>>::new();
    for run in runs {
        let mut watch = Watch::default();
        let last = run.replay(f64::MAX, |model, now, _| watch.review(model, now));
        watch.review(&last, run.seconds() + 1.0);
        by_shape.entry((!run.exhausted, &run.shape)).or_default().push((watch, run.seconds()));
    }
    println!(
        "| Load | Runs | Warned: heap_growing | heap_full | Critical | Median share of the run left |"
    );
    for ((_, shape), runs) in by_shape {
        let [growing, full] =
            RULES.map(|rule| runs.iter().filter_map(|(watch, _)| watch.warned_at(rule)).count());
        let is_critical = |watch: &Watch| {
            RULES.iter().any(|&rule| watch.first.contains_key(&(rule, Severity::Critical)))
        };
        let critical = runs.iter().filter(|(watch, _)| is_critical(watch)).count();
        let mut left = Vec::from_iter(
            runs.iter().filter_map(|(watch, end)| Some(1.0 - watch.warned_at(RULES[0])? / end)),
        );
        left.sort_by(f64::total_cmp);
        let left = left.get(left.len() / 2).map(|share| format!("{:.0}%", 100.0 * share));
        println!(
            "| {shape} | {} | {growing} | {full} | {critical} | {} |",
            runs.len(),
            left.unwrap_or_default()
        );
    }
}

fn list_findings(log: PathBuf) -> anyhow::Result<()> {
    let (mut watch, mut model, mut now) =
        (Watch::default(), Model::new(Arc::default()), Duration::ZERO);
    input::read(std::slice::from_ref(&log), |entry| {
        if matches!(entry, Entry::Restart) {
            (model, now, watch.diagnosis) =
                (Model::new(Arc::default()), Duration::ZERO, Diagnosis::default());
        } else if let Some(event) = entry.into_event() {
            now = event.end().unwrap_or(now);
            model.record(&event, now);
            watch.review(&model, now.as_secs_f64());
        }
    })?;
    let of_heap = watch.first.iter().filter(|((rule, _), _)| RULES.contains(rule));
    let findings = of_heap.map(|((rule, severity), at)| {
        format!(" {rule} {} at {:.2} h;", severity.label(), at / 3600.0)
    });
    println!("{}:{}", log.file_name().unwrap_or_default().display(), String::from_iter(findings));
    Ok(())
}
