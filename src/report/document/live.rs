//! A runtime that the daemon watches, as the subject of a report.

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::time::Duration;

use super::{Band, Course, Figures, Finding, KindRow, Lengths, Load, LongPause, Run, Subject};
use crate::collector::Runtime;
use crate::diagnose::Severity;
use crate::event::{self, Kind, Knob, Name, Sizes};
use crate::policy::Model;
use crate::report::{Detail, Exit, LivePeak, Pause, Sizing, Stretch, Usage};
use crate::stats::Percentiles;

const LONGEST_LISTED: usize = 10;
/// A shorter history may be one burst, which tells nothing of shares or rates.
const RATES_FROM_SECONDS: f64 = 10.0;
const SCOPES: &str = "The charts and totals cover the history that the daemon keeps, and show the \
    longest of the older pauses. Percentiles cover the last minutes. The distribution, causes and \
    phases cover all of the time since the daemon began to watch.";

impl Subject {
    pub fn of(runtime: &Runtime) -> Self {
        let (detail, model) = (Detail::of(runtime), &runtime.model);
        let summary = &detail.summary;
        let span = detail.timeline.first().zip(detail.timeline.last());
        // The first stretch also counts the pauses that came just before it.
        let starts = kept(&detail).map(|pause| pause.started_at);
        let span = span.map(|(first, last)| [starts.fold(first.from_at, f64::min), last.to_at]);
        let problems =
            summary.problems.iter().map(|problem| format!("{} {}", problem.detail, problem.fix));
        let kinds = model.pauses.iter().map(|(kind, _)| (kind, lengths(&detail, model, &[kind])));

        let mut longest: Vec<_> = kept(&detail).map(event).collect();
        longest.sort_by_key(|pause| Reverse(pause.duration));
        longest.truncate(LONGEST_LISTED);
        Self {
            name: summary.application.to_string(),
            description: format!("pid {}, {}", summary.pid, summary.description()),
            runs: span.map(|span| run(span, &detail)).into_iter().collect(),
            findings: findings(&detail, span),
            notes: problems.chain([SCOPES.to_owned()]).collect(),
            unjudged: detail.unjudged.clone(),
            figures: figures(&detail, model, span),
            kinds: kinds.map(|(kind, lengths)| KindRow::new(kind, lengths, model)).collect(),
            concurrent_phases: super::concurrent_phases(model),
            sizing: sizing(&detail, model),
            distribution: distribution(model),
            longest: longest.iter().map(|pause| LongPause::new(pause.start, pause)).collect(),
            settings: super::settings(model),
            series: course(&detail).into(),
        }
    }
}

fn run([from, to]: [f64; 2], detail: &Detail) -> Run {
    let date = detail.start_time_seconds.map(|start| start + from);
    Run { number: 1, from, to, uptime: Some(from), date, utc_offset: None }
}

fn findings(detail: &Detail, span: Option<[f64; 2]>) -> Vec<Finding> {
    let findings = detail.summary.diagnosis.iter().map(|finding| Finding {
        rule: finding.rule.clone(),
        severity: finding.severity,
        text: finding.text.clone(),
        advice: finding.advice.clone(),
        stretches: span
            .map(|[from, to]| [finding.since_at.max(from).min(to), to])
            .into_iter()
            .collect(),
    });
    let mut findings: Vec<_> = detail.summary.exit.iter().map(ending).chain(findings).collect();
    findings.sort_by_key(|finding| finding.severity);
    findings
}

fn ending(exit: &Exit) -> Finding {
    Finding {
        rule: Name::new_static("exit"),
        severity: if exit.abnormal { Severity::Critical } else { Severity::Info },
        text: exit.text.clone(),
        advice: String::new(),
        stretches: Vec::new(),
    }
}

fn kept(detail: &Detail) -> impl Iterator<Item = &Pause> {
    detail.earlier_pauses.iter().chain(&detail.pauses)
}

fn lengths(detail: &Detail, model: &Model, kinds: &[Kind]) -> Lengths {
    let stretches =
        || detail.timeline.iter().flat_map(|stretch| kinds.iter().map(move |kind| (stretch, kind)));
    let counts = stretches().filter_map(|(stretch, kind)| stretch.pause_counts.get(kind));
    let seconds = stretches().filter_map(|(stretch, kind)| stretch.pause_seconds.get(kind));
    let now = time(detail.summary.uptime_seconds);
    let windows = kinds.iter().filter_map(|&kind| model.pauses.get(kind));
    let recent = Percentiles::of(windows.flat_map(|pauses| pauses.window.slices(now)));
    let [p50_seconds, p90_seconds, p99_seconds] =
        [50.0, 90.0, 99.0].map(|percent| recent.as_ref().map(|recent| recent.at(percent)));
    let own = kept(detail).filter(|pause| kinds.contains(&pause.kind));
    Lengths {
        count: counts.map(|&count| u64::from(count)).sum(),
        seconds: seconds.map(|&seconds| f64::from(seconds)).sum(),
        p50_seconds,
        p90_seconds,
        p99_seconds,
        max_seconds: own.map(|pause| f64::from(pause.duration_seconds)).reduce(f64::max),
    }
}

fn figures(detail: &Detail, model: &Model, span: Option<[f64; 2]>) -> Figures {
    let pauses = lengths(detail, model, &Kind::ALL);
    let elapsed = span.map(|[from, to]| to - from).filter(|&elapsed| elapsed >= RATES_FROM_SECONDS);
    let promoted =
        detail.timeline.iter().filter_map(|stretch| stretch.promoted_bytes).reduce(|a, b| a + b);
    let are_pauses_known = model.pauses.iter().next().is_some();
    Figures {
        elapsed_seconds: elapsed,
        cost_ratio: elapsed
            .filter(|_| are_pauses_known)
            .map(|time| (pauses.seconds / time).min(1.0)),
        pauses,
        allocation_bytes_per_second: None,
        promotion_bytes_per_second: promoted
            .zip(elapsed)
            .map(|(bytes, time)| f64::from(bytes) / time),
        live_bytes: model.live_data().map(|live| live.bytes),
        heap_max_bytes: detail.summary.heap_max_bytes,
    }
}

/// The rule of thumb and its flag are HotSpot's, so no other runtime gets them.
fn sizing(detail: &Detail, model: &Model) -> Option<Sizing> {
    model.traits.spelling(Knob::HeapMax).filter(|flag| flag.starts_with("-Xmx"))?;
    let latest = model.live_data();
    let mut live = LivePeak::default();
    let earlier = detail.timeline.iter().filter_map(|stretch| size(stretch.live_bytes));
    earlier.for_each(|bytes| live.add(bytes, model.traits.full_is_routine));
    if let Some(latest) = latest.filter(|_| live.bytes().is_none()) {
        live.add(latest.bytes, true);
    }
    let collections = kept(detail).filter(|pause| pause.kind != Kind::Cycle);
    let usage = Usage {
        live,
        is_measure_early: latest
            .is_some_and(|live| live.at < time(detail.summary.uptime_seconds / 2.0)),
        left: collections.filter_map(|pause| size(pause.heap_after_bytes)).last(),
        limit: detail.summary.heap_max_bytes,
        committed: detail.summary.heap_capacity_bytes,
        ..Usage::default()
    };
    Sizing::of(&usage.judged(detail.summary.diagnosis.iter()))
}

/// In the bands of the exported histogram.
fn distribution(model: &Model) -> Vec<Band> {
    let histograms = || model.pauses.iter().map(|(kind, pauses)| (kind, &pauses.histogram));
    // Positive numbers are in the order of their bits.
    let bounds = histograms()
        .flat_map(|(_, histogram)| histogram.cumulative())
        .map(|(bound, _)| bound.to_bits());
    let bounds = bounds.collect::<BTreeSet<_>>().into_iter().map(f64::from_bits);
    let mut counted = [0; Kind::ALL.len()];
    Band::trimmed(bounds.map(Some).chain([None]).map(|up_to_seconds| {
        let mut counts = [0; Kind::ALL.len()];
        for (kind, histogram) in histograms() {
            let count_up_to = |limit| {
                let within = histogram.cumulative().take_while(|&(bound, _)| bound <= limit);
                within.last().map_or(0, |(_, count)| count)
            };
            let total = up_to_seconds.map_or(histogram.count(), count_up_to);
            counts[kind as usize] = total - std::mem::replace(&mut counted[kind as usize], total);
        }
        Band { up_to_seconds, counts }
    }))
}

fn course(detail: &Detail) -> Course {
    let mut course = Course::default();
    for stretch in &detail.timeline {
        let at = time(stretch.from_at.midpoint(stretch.to_at));
        course.add_load(at, load(stretch));
        // Between collections, the heap's low is not what one of them left.
        if !stretch.pause_counts.is_empty() || detail.pauses.is_empty() {
            let sizes = |used| Sizes {
                heap_used: size(used),
                heap_max: detail.summary.heap_max_bytes,
                ..Sizes::default()
            };
            course.add_collection(
                at,
                &sizes(stretch.heap_high_bytes),
                &sizes(stretch.heap_low_bytes),
            );
        }
        if let Some(bytes) = size(stretch.live_bytes) {
            course.add_live_data(at, bytes);
        }
    }
    for (place, pause) in kept(detail).enumerate() {
        // The stretches have given the sizes, and only the latest pauses are a fair sample of phases.
        let mut sample =
            event::Pause { before: Sizes::default(), after: Sizes::default(), ..event(pause) };
        sample.phases.retain(|_| place >= detail.earlier_pauses.len());
        course.add_sample(time(pause.started_at), &sample);
    }
    course
}

fn load(stretch: &Stretch) -> Load {
    Load {
        since: stretch.from_at,
        from: stretch.from_at,
        to: stretch.to_at,
        count: stretch.pause_counts.values().map(|&count| u64::from(count)).sum(),
        stopped_seconds: stretch.pause_seconds.values().map(|&seconds| f64::from(seconds)).sum(),
        allocated_bytes: None,
        promoted_bytes: size(stretch.promoted_bytes),
    }
}

fn event(pause: &Pause) -> event::Pause {
    let sizes = |used| Sizes { heap_used: size(used), ..Sizes::default() };
    let main = pause
        .phases
        .iter()
        .filter(|phase| phase.depth == 0 && phase.name != event::step::phase::OTHER);
    let phases = main.map(|phase| event::Phase {
        name: phase.name.clone(),
        time: time(phase.seconds.into()),
        ..event::Phase::default()
    });
    event::Pause {
        kind: pause.kind,
        step: pause.step.clone(),
        cause: pause.cause.clone(),
        start: Some(time(pause.started_at)),
        duration: time(pause.duration_seconds.into()),
        before: sizes(pause.heap_before_bytes),
        after: sizes(pause.heap_after_bytes),
        phases: phases.collect(),
        ..event::Pause::default()
    }
}

fn time(seconds: f64) -> Duration {
    Duration::try_from_secs_f64(seconds).unwrap_or_default()
}

fn size(bytes: Option<f32>) -> Option<u64> {
    bytes.map(|bytes| bytes as u64)
}
