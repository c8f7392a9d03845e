//! Runs the rules over series, and reads back when each alert fired.
//!
//! promtool can only test, so this expects no alert at any minute and reads the failures.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, ensure};
use regex_lite::Regex;
use serde_json::{Value, json};

use crate::scrapes::Scrapes;

/// The groups that regressions and replicas need.
const SCORED_GROUPS: [&str; 2] = ["tenured-settings", "tenured-pause-regression"];
const FIRING: &str = r#"group without (alertstate) (ALERTS{alertstate="firing"})"#;
/// Applications to a run of promtool, which holds all their samples in memory.
const BATCH_LEN: usize = 100;

#[derive(Clone)]
pub struct Promtool {
    program: PathBuf,
    groups: Vec<Value>,
}

type Labels = BTreeMap<String, String>;

/// One application's alerts, each with the minutes in which it fired.
#[derive(Clone, Default)]
pub struct Alerts(pub BTreeMap<Labels, Timeline>);

#[derive(Clone, Default)]
pub struct Timeline(pub BTreeSet<usize>);

impl Alerts {
    /// When any alert with these labels fired.
    pub fn firing(&self, wanted: &[(&str, &str)]) -> Timeline {
        let has =
            |labels: &Labels, name, value| labels.get(name).is_some_and(|found| found == value);
        let matching = self.0.iter().filter(|(labels, _)| {
            wanted.iter().all(|&(name, value): &(&str, &str)| has(labels, name, value))
        });
        Timeline(matching.flat_map(|(_, timeline)| &timeline.0).copied().collect())
    }

    pub fn regression(&self) -> Timeline {
        self.firing(&[("alertname", "TenuredPauseRegression")])
    }
}

impl Timeline {
    pub fn has(&self, minute: usize) -> bool {
        self.0.contains(&minute)
    }

    /// The minutes at which it starts to fire.
    pub fn pages(&self) -> impl Iterator<Item = usize> {
        self.0.iter().copied().filter(|&minute| minute == 0 || !self.has(minute - 1))
    }

    /// How long after `minute` the next page starts. One that is already firing gets no credit.
    pub fn delay_after(&self, minute: usize) -> Option<usize> {
        self.pages().find(|&page| page > minute).map(|page| page - minute)
    }
}

impl Promtool {
    pub fn new(program: &Path, rules: &Path) -> anyhow::Result<Self> {
        let rules: Value = serde_norway::from_str(&fs::read_to_string(rules)?)?;
        let mut groups = rules["groups"].as_array().context("the rules have no groups")?.clone();
        // Descriptions run queries of their own, which cost time and decide nothing.
        for rule in groups.iter_mut().filter_map(|group| group["rules"].as_array_mut()).flatten() {
            rule.as_object_mut().and_then(|rule| rule.remove("annotations"));
        }
        Ok(Self { program: program.to_owned(), groups })
    }

    pub fn only_scored_groups(&self) -> Self {
        let mut scored = self.clone();
        scored.groups.retain(|group| SCORED_GROUPS.iter().any(|name| group["name"] == *name));
        scored
    }

    /// Runs the rules for `minutes`, over the applications numbered from 0 to `count`.
    pub fn alerts(
        &self,
        count: usize,
        minutes: usize,
        mut scrapes_of: impl FnMut(usize) -> anyhow::Result<Scrapes>,
    ) -> anyhow::Result<Vec<Alerts>> {
        let rules = json!({"groups": self.groups}).to_string();
        let mut alerts = vec![Alerts::default(); count];
        for first in (0..count).step_by(BATCH_LEN) {
            let mut input = Vec::new();
            for application in first..count.min(first + BATCH_LEN) {
                let is_read = |series: &str| {
                    series.split('{').next().is_some_and(|metric| rules.contains(metric))
                };
                let scrapes = scrapes_of(application)?.0.into_iter();
                input.extend(scrapes.filter(|(series, _)| is_read(series)).map(input_series));
            }
            read_failures(&self.run(&rules, input, minutes)?, &mut alerts)?;
        }
        Ok(alerts)
    }

    fn run(&self, rules: &str, input: Vec<Value>, minutes: usize) -> anyhow::Result<String> {
        let check = |minute| json!({"expr": FIRING, "eval_time": format!("{minute}m")});
        let checks = Vec::from_iter((0..minutes).map(check));
        let test = json!({
            "rule_files": ["rules.json"],
            "group_eval_order": Vec::from_iter(self.groups.iter().map(|group| &group["name"])),
            "tests": [{"interval": "1m", "input_series": input, "promql_expr_test": checks}],
        });

        let dir = tempfile::tempdir()?;
        fs::write(dir.path().join("rules.json"), rules)?;
        fs::write(dir.path().join("test.json"), test.to_string())?;
        let mut promtool = Command::new(&self.program);
        // Trades some memory for a tenth of the time.
        promtool.env("GOGC", "400").args(["test", "rules"]).arg(dir.path().join("test.json"));
        let output = promtool.output().context("cannot run promtool")?;
        let report = String::from_utf8(output.stderr)?;
        ensure!(output.status.success() || report.contains("got:"), "promtool failed: {report}");
        ensure!(!report.contains("err:"), "promtool failed: {report}");
        Ok(report)
    }
}

/// A series that a scrape no longer has is marked stale, as Prometheus would mark it.
fn input_series((series, values): (String, BTreeMap<usize, f64>)) -> Value {
    let end = values.keys().next_back().map_or(0, |last| last + 1);
    let words = (0..=end).map(|minute| match values.get(&minute) {
        Some(value) => value.to_string(),
        None if minute > 0 && values.contains_key(&(minute - 1)) => "stale".to_owned(),
        None => "_".to_owned(),
    });
    json!({"series": series, "values": Vec::from_iter(words).join(" ")})
}

fn read_failures(report: &str, alerts: &mut [Alerts]) -> anyhow::Result<()> {
    let failure = Regex::new(r"time: (\w+),\s+exp: nil\s+got: (.*)")?;
    let label = Regex::new(r#"(\w+)="([^"]*)""#)?;
    let mut understood = 0;
    for (_, [time, samples]) in failure.captures_iter(report).map(|found| found.extract()) {
        let minute = humantime::parse_duration(time)?.as_secs() as usize / 60;
        for sample in samples.split('{').skip(1) {
            let pairs = label.captures_iter(sample).map(|pair| (pair[1].into(), pair[2].into()));
            let mut labels: Labels = pairs.collect();
            let application =
                labels.remove("application").context("an alert has no application")?;
            alerts[application.parse::<usize>()?].0.entry(labels).or_default().0.insert(minute);
        }
        understood += 1;
    }
    ensure!(understood == report.matches("got:").count(), "promtool's format changed: {report}");
    Ok(())
}
