//! Whether one part of the recent pauses, other than the collector's work, does real harm.
//!
//! Every busy host delays a short pause now and then, and nobody should be woken for that.

use std::time::Duration;

use super::Severity::{self, Critical, Info, Warning};
use super::cpu_shortage::{CPU_STARVED, CPU_THROTTLED};
use super::host_stall::HOST_STALL;
use super::{Evidence, Finding};
use crate::event::Split;
use crate::policy::Notable;
use crate::units::{count, percent, seconds};

/// A stop is hit when the part is half of it. This many must be hit, unless one is badly.
const HITS: usize = 3;
/// The length of the stops that are hit, in seconds.
const LEVELS: [(Severity, f64); 2] = [(Warning, 0.100), (Info, 0.020)];
/// The seconds that a single stop must lose.
const SINGLE_LEVELS: [(Severity, f64); 3] = [(Critical, 10.0), (Warning, 1.0), (Info, 0.5)];
/// The part must be this share of all recent stopped time.
const SHARE_MIN: f32 = 1.0 / 3.0;
/// A log and the counters place one pause a little apart.
const CLOCK_SLACK: Duration = Duration::from_millis(50);

/// Times are in seconds.
pub struct Loss {
    pub severity: Severity,
    stops: usize,
    stopped: f64,
    lost: f64,
    /// The stop that lost most, and how much.
    pub worst: (Split, f64),
}

impl Loss {
    pub fn of(evidence: &Evidence, part: fn(&Split) -> f32) -> Option<Self> {
        let splits = evidence.model.splits.recent(evidence.now).map(|stop| stop.split);
        let stopped: f32 = splits.clone().map(|split| split.total()).sum();
        let lost: f32 = splits.clone().map(|split| part(&split)).sum();
        if lost <= SHARE_MIN * stopped {
            return None;
        }
        let mut hits =
            Vec::from_iter(splits.clone().filter(|split| 2.0 * part(split) >= split.total()));
        let worst = *hits.iter().max_by(|a, b| part(a).total_cmp(&part(b)))?;
        hits.sort_by(|a, b| b.total().total_cmp(&a.total()));
        let several =
            hits.get(HITS - 1).and_then(|hit| evidence.grade(hit.total().into(), &LEVELS));
        let single = evidence.grade(part(&worst).into(), &SINGLE_LEVELS);
        let severity = several.into_iter().chain(single).min()?;
        let (stops, worst) = (splits.count(), (worst, part(&worst).into()));
        Some(Self { severity, stops, stopped: stopped.into(), lost: lost.into(), worst })
    }

    /// `how` ends the sentence "The last pauses spent half of their time".
    pub fn finding(&self, how: &str, advice: String) -> Finding {
        let (worst, worst_lost) = (self.worst.0, self.worst.1);
        let text = format!(
            "Of the time in the last {}, {} was spent {how}. The worst took {}, \
             of which the collector's own work was {}.",
            count(self.stops as u64, "pause"),
            percent(self.lost / self.stopped),
            seconds(worst.total().into()),
            seconds(worst.cpu.into()),
        );
        Finding::new(self.severity, text, advice)
            .with("lost_seconds", self.lost)
            .with("stopped_seconds", self.stopped)
            .with("pauses", self.stops as f64)
            .with("worst_pause_seconds", f64::from(worst.total()))
            .with("worst_lost_seconds", worst_lost)
            .with("worst_cpu_seconds", f64::from(worst.cpu))
    }
}

/// The rule that explains the recent pauses, if the host took much of their time.
pub fn usual_hindrance(evidence: &Evidence) -> Option<&'static str> {
    let throttled = Loss::of(evidence, |split| split.throttled.unwrap_or(0.0));
    let starved = || Loss::of(evidence, |split| split.cpu_wait).map(|_| CPU_STARVED.name);
    throttled.map(|_| CPU_THROTTLED.name).or_else(starved)
}

/// The rule that explains a pause which the collector spent mostly waiting, if there is one.
pub fn hindrance(evidence: &Evidence, pause: &Notable) -> Option<&'static str> {
    let from = pause.end.saturating_sub(pause.duration.saturating_add(CLOCK_SLACK));
    let Some(stop) = evidence.model.splits.longest_between(from, pause.end) else {
        let stalled = evidence.model.troubles.longest_stalled.get(evidence.now)?;
        return (stalled.end == pause.end).then_some(HOST_STALL.name);
    };
    let Split { cpu_wait, throttled, other, .. } = stop.split;
    let parts = [
        (&CPU_STARVED, cpu_wait),
        (&CPU_THROTTLED, throttled.unwrap_or(0.0)),
        (&HOST_STALL, other),
    ];
    let most = parts.into_iter().find(|(_, seconds)| 2.0 * seconds >= stop.split.total());
    most.map(|(rule, _)| rule.name)
}

/// A model that has seen pauses with these parts: in milliseconds, in the order of [`Split`].
#[cfg(test)]
pub fn after_splits(millis: impl IntoIterator<Item = [f32; 5]>) -> crate::policy::Model {
    use crate::event::{Event, Pause};
    let mut model = crate::policy::Model::new(Default::default());
    for parts in millis {
        let [cpu, cpu_wait, throttled, safepoint, other] = parts.map(|millis| millis / 1e3);
        let (throttled, major_faults) = (Some(throttled), Some(0));
        let split = Some(Split { cpu, cpu_wait, throttled, safepoint, other, major_faults });
        model.record(&Event::Pause(Pause { split, ..Pause::default() }), Default::default());
    }
    model
}
