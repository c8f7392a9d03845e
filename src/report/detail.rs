//! One runtime in full: its summary, its statistics by kind, and its recent history.

use std::time::{Duration, UNIX_EPOCH};

use super::{
    CrashLoop, Detail, Finding, HeapSample, KindSummary, Pause, Phase, Stretch, Summary, Workers,
    narrow,
};
use crate::collector::Runtime;
use crate::collector::history::{self, PhaseRow, Record};
use crate::event::{Kind, Name, step};
use crate::policy::{COST_WINDOW, Lately, Occasion, Pauses};

impl Detail {
    pub fn of(runtime: &Runtime) -> Self {
        let mut summary = Summary::of(runtime);
        let crash_loop = later_crash_loop(runtime, &summary);
        summary.diagnosis.splice(..0, crash_loop);
        let now = Duration::try_from_secs_f64(summary.uptime_seconds).unwrap_or(Duration::MAX);
        let history = &runtime.history;
        let began = history.began.duration_since(UNIX_EPOCH).unwrap_or_default();
        let pause = |record: &Record| Pause {
            why_no_phases: why_no_phases(record, runtime).map(Name::new_static),
            ..pause(record)
        };
        let started = runtime.identity.started.and_then(|at| at.duration_since(UNIX_EPOCH).ok());
        let lately = runtime.model.troubles.recent.over(COST_WINDOW, now);
        let kinds = runtime.model.pauses.iter();
        let settings = runtime.model.known_settings.iter();
        let unjudged = runtime.diagnosis.unjudged(runtime.evidence());
        Self {
            summary,
            // Nothing would help to judge the dead.
            unjudged: unjudged.filter(|_| runtime.exited.is_none()).map(Into::into).collect(),
            start_time_seconds: started.map(|at| at.as_secs_f64()),
            settings: settings.map(|known| (known.name.into(), known.value.clone())).collect(),
            settings_fingerprint: runtime.settings_fingerprint(),
            kinds: kinds.map(|(kind, pauses)| kind_summary(kind, pauses, &lately, now)).collect(),
            pauses: history.pauses().map(pause).collect(),
            heap: history.heap().filter_map(heap_sample).collect(),
            watch_id: format!("{:x}", began.as_millis()),
            earlier_pauses: history.earlier_pauses().map(pause).collect(),
            timeline: history.timeline().map(stretch).collect(),
        }
    }
}

/// A runtime that died was last judged before its own death could count towards a crash loop.
fn later_crash_loop(runtime: &Runtime, summary: &Summary) -> Option<Finding> {
    runtime.exit.filter(|exit| exit.reason.is_abnormal())?;
    let finding = CrashLoop::of(runtime.application.as_ref()?)?.finding;
    summary.diagnosis.iter().all(|known| known.rule != finding.rule).then_some(finding)
}

fn kind_summary(kind: Kind, pauses: &Pauses, lately: &Lately, now: Duration) -> KindSummary {
    let window = pauses.window.percentiles(now);
    let percentile = |percent| narrow(window.as_ref().map(|window| window.at(percent)));
    KindSummary {
        kind,
        count: pauses.histogram.count(),
        total_seconds: pauses.histogram.sum(),
        avg_seconds: narrow(pauses.duration.average()),
        padded_avg_seconds: narrow(pauses.duration.padded()),
        p50_seconds: percentile(50.0),
        p99_seconds: percentile(99.0),
        max_seconds: percentile(100.0),
        interval_avg_seconds: narrow(pauses.interval.get()),
        cost_ratio: narrow(lately.share_of(Occasion::pause(kind))),
    }
}

fn heap_sample(sample: &history::HeapSample) -> Option<HeapSample> {
    let (used_bytes, old_used_bytes) = (sample.used.get()?, sample.old_used.get());
    Some(HeapSample { sampled_at: sample.at, used_bytes, old_used_bytes })
}

fn pause(record: &Record) -> Pause {
    let (labels, stop) = (record.labels.as_deref(), record.stop.as_deref());
    let rows = record.phases.as_ref().map(|phases| phases.rows().collect());
    Pause {
        id: record.id,
        kind: record.kind,
        step: labels.and_then(|labels| labels.step.clone()),
        cause: labels.and_then(|labels| labels.cause.clone()),
        started_at: record.start,
        start_estimated: !record.is_placed,
        duration_seconds: record.duration,
        duration_estimated: record.is_estimated,
        count: record.count,
        avg_seconds: record.average.get(),
        padded_avg_seconds: record.padded_average.get(),
        heap_before_bytes: record.heap_before.get(),
        heap_after_bytes: record.heap_after.get(),
        promoted_bytes: record.promoted.get(),
        promotion_avg_bytes: record.promotion_average.get(),
        promotion_padded_avg_bytes: record.promotion_padded_average.get(),
        old_headroom_bytes: record.old_headroom.get(),
        split: stop.map(|stop| stop.split.into()),
        major_faults: stop.and_then(|stop| stop.split.major_faults),
        long_because: stop.and_then(|stop| stop.blame),
        phases: rows.map(|rows| outline(rows, record.duration)).unwrap_or_default(),
        why_no_phases: None,
    }
}

fn why_no_phases(record: &Record, runtime: &Runtime) -> Option<&'static str> {
    let has_log = runtime.identity.sources.contains(&"gclog");
    let is_log_thin = runtime.problems.iter().any(|problem| problem.reason.label == "gc_log_thin");
    Some(match record {
        Record { phases: Some(_), .. } => return None,
        Record { has_given_up_phases: true, .. } => {
            "This pause gave up its phases to make room. The longest and the latest keep theirs."
        }
        Record { is_estimated: true, .. } => "These pauses are known only by their total.",
        Record { awaits_detail: true, .. } if has_log => {
            "The GC log does not describe this pause, which may have come before the log began."
        }
        Record { awaits_detail: true, .. } => {
            "No GC log describes this pause. A log adds phases only where the collector has them."
        }
        _ if is_log_thin => {
            "The GC log has only this pause's total. A fuller log adds any phases that it has."
        }
        _ => "The collector reports no phases for this kind of pause.",
    })
}

fn stretch(stretch: &history::Stretch) -> Stretch {
    let totals = || Kind::ALL.into_iter().zip(stretch.totals).filter(|(_, total)| total.count > 0);
    Stretch {
        from_at: stretch.from,
        to_at: stretch.to,
        pause_counts: totals().map(|(kind, total)| (kind, total.count)).collect(),
        pause_seconds: totals().map(|(kind, total)| (kind, total.seconds)).collect(),
        heap_low_bytes: stretch.heap_low.get(),
        heap_high_bytes: stretch.heap_high.get(),
        old_low_bytes: stretch.old_low.get(),
        promoted_bytes: stretch.promoted.get(),
        live_bytes: stretch.live.get(),
        resident_bytes: stretch.resident.get(),
    }
}

/// Puts each phase under the one it is within, and gives the time that none claims to `other`.
fn outline(mut rows: Vec<PhaseRow>, duration: f32) -> Vec<Phase> {
    let claimed: f32 = rows.iter().filter(|row| row.within.is_none()).map(|row| row.seconds).sum();
    let other = Name::new_static(step::phase::OTHER);
    let seconds = (duration - claimed).max(0.0);
    let mut phases = Vec::with_capacity(rows.len() + 1);
    descend(&mut rows, None, 0, &mut phases);
    phases.push(Phase { name: other.clone(), depth: 0, seconds, workers: None });
    descend(&mut rows, Some(&other), 1, &mut phases);
    phases
}

/// Each row is taken out as it is placed, so names that refer to each other cannot loop.
fn descend(rows: &mut Vec<PhaseRow>, parent: Option<&Name>, depth: u8, phases: &mut Vec<Phase>) {
    let children: Vec<_> = rows.extract_if(.., |row| row.within == parent).collect();
    for PhaseRow { name, seconds, workers, .. } in children {
        let workers = workers.map(|spread| Workers {
            count: spread.count,
            min_seconds: spread.min as f32,
            mean_seconds: spread.mean() as f32,
            max_seconds: spread.max as f32,
        });
        phases.push(Phase { name: name.clone(), depth, seconds, workers });
        descend(rows, Some(name), depth + 1, phases);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn phases_nest_under_their_parents_and_the_main_ones_sum_to_the_pause() {
        let names = [
            ("evacuate", None, 4.0),
            ("clean", None, 1.0),
            ("copy", Some("evacuate"), 3.0),
            ("steal", Some("copy"), 0.5),
            ("clean", Some("clean"), 0.25),
        ]
        .map(|(name, within, seconds)| (Name::from(name), within.map(Name::from), seconds));
        let rows = names.iter().map(|(name, within, seconds)| PhaseRow {
            name,
            within: within.as_ref(),
            seconds: *seconds,
            workers: None,
        });
        let phases = outline(rows.collect(), 7.0);
        let found: Vec<_> =
            phases.iter().map(|phase| (phase.depth, &*phase.name, phase.seconds)).collect();
        let expected = [
            (0, "evacuate", 4.0),
            (1, "copy", 3.0),
            (2, "steal", 0.5),
            (0, "clean", 1.0),
            (1, "clean", 0.25),
            (0, "other", 2.0),
        ];
        assert_eq!(found, expected);
    }
}
