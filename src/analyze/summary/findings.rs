//! The part of a summary that says what was found, and when it held.

use std::time::Duration;

use serde::Serialize;

use crate::analyze::axis::Axis;
use crate::analyze::verdicts::Verdict;
use crate::report::Finding;

/// A rule that held in one run, as it stood at its worst.
#[derive(Serialize)]
pub struct RunFinding {
    #[serde(flatten)]
    pub finding: Finding,
    pub run: u32,
    /// When it stood as its text says, on the log's own clock.
    pub worst_at_seconds: f64,
    /// Empty if the log has no times.
    pub stretches: Vec<Stretch>,
}

#[derive(Serialize)]
pub struct Stretch {
    /// On the log's own clock.
    pub from_seconds: f64,
    pub until_seconds: f64,
    pub from_date: Option<String>,
    pub until_date: Option<String>,
    /// Both ends, for a person.
    #[serde(skip)]
    pub names: [String; 2],
    #[serde(skip)]
    pub on_axis: [f64; 2],
}

impl RunFinding {
    pub(super) fn new(verdict: &Verdict, axis: &Axis) -> Self {
        let locate = |seconds| {
            let time = Duration::try_from_secs_f64(seconds).ok()?;
            Some((axis.piece(verdict.run, time)?, time))
        };
        let stretches = verdict.stretches.iter().filter_map(|held| {
            let ends = [locate(held.from_seconds)?, locate(held.until_seconds)?];
            let [from_date, until_date] = ends.map(|(piece, time)| piece.clock.utc(time));
            Some(Stretch {
                from_seconds: held.from_seconds,
                until_seconds: held.until_seconds,
                from_date,
                until_date,
                names: ends.map(|(piece, time)| piece.clock.name(time)),
                on_axis: ends.map(|(piece, time)| piece.at(time).as_secs_f64()),
            })
        });
        Self {
            finding: verdict.finding.clone(),
            run: verdict.run,
            worst_at_seconds: verdict.worst_at_seconds,
            stretches: stretches.collect(),
        }
    }

    /// The stretch that its text is about, and then the others in order.
    pub fn worst_first(&self) -> impl Iterator<Item = &Stretch> {
        let is_worst = |span: &&Stretch| {
            (span.from_seconds..=span.until_seconds).contains(&self.worst_at_seconds)
        };
        let others = self.stretches.iter().filter(move |stretch| !is_worst(stretch));
        self.stretches.iter().filter(is_worst).chain(others)
    }

    /// One list for each rule, with the worst finding first, and the worst list first.
    pub fn by_rule(all: &[Self]) -> Vec<Vec<&Self>> {
        let mut lists = Vec::<Vec<&Self>>::new();
        for found in all {
            match lists.iter_mut().find(|list| list[0].finding.rule == found.finding.rule) {
                Some(list) => list.push(found),
                None => lists.push(vec![found]),
            }
        }
        lists
    }
}
