//! The metrics that describe a runtime itself, and its own totals.

use std::time::UNIX_EPOCH;

use smol_str::ToSmolStr;

use super::Family;
use crate::collector::Runtime;
use crate::diagnose::CRASH_LOOP;
use crate::event::Name;
use crate::metric::{Group, Metric, Shape};

pub const FINDING: &str = "finding";

pub static FAMILIES: &[Family] = &[
    Family {
        metric: Metric::new(
            Shape::Info,
            Group::Runtime,
            "runtime_info",
            "1 for each runtime, for as long as it has any other series.",
        )
        .by(&[
            "runtime",
            "version",
            "collector",
            "container_id",
            "pod_uid",
            "unit",
            "pod_namespace",
            "pod_name",
            "container_name",
        ]),
        read: |runtime, series| {
            let identity = &runtime.identity;
            // A rule may set a pod's labels too, and then has the last word, as on other series.
            let by_rule = |label: &str| {
                let mut added = identity.labels.iter();
                added.find(|(name, _)| name == label).map(|(_, value)| value.as_str())
            };
            let labels = [
                &identity.runtime,
                text(&identity.version),
                text(&identity.collector),
                text(&identity.container_id),
                text(&identity.pod_uid),
                text(&identity.unit),
                by_rule("pod_namespace").unwrap_or(text(&identity.pod_namespace)),
                by_rule("pod_name").unwrap_or(text(&identity.pod_name)),
                by_rule("container_name").unwrap_or(text(&identity.container_name)),
            ];
            series.put(&labels, 1.0);
        },
    },
    Family {
        metric: Metric::gauge(
            Group::Runtime,
            "runtime_settings_info",
            "1 for each runtime. `fingerprint` changes when its version, its \
             known settings or its limits do.",
        )
        .by(&[
            "fingerprint",
            "version",
            "collector",
            "heap_max_bytes",
            "cpu_limit_cores",
            "memory_limit_bytes",
        ]),
        read: |runtime, series| {
            let Runtime { identity, model, .. } = runtime;
            let Some((fingerprint, vitals)) =
                runtime.settings_fingerprint().zip(model.footprint.latest)
            else {
                return;
            };
            let labels = [
                &fingerprint,
                text(&identity.version),
                text(&identity.collector),
                &digits(model.heap.sizes.heap_max),
                &digits(vitals.limits.cpu_cores),
                &digits(vitals.limits.memory_bytes),
            ];
            series.put(&labels, 1.0);
        },
    },
    Family {
        metric: Metric::gauge(
            Group::Runtime,
            "runtime_start_time_seconds",
            "When the runtime started, in seconds since the Unix epoch.",
        ),
        read: |runtime, series| {
            let started =
                runtime.identity.started.and_then(|at| at.duration_since(UNIX_EPOCH).ok());
            series.put(&[], started.map(|at| at.as_secs_f64()));
        },
    },
    Family {
        metric: Metric::gauge(
            Group::Runtime,
            "runtime_problem",
            "1 while a runtime is seen but not, or only partly, readable.",
        )
        .by(&["reason"]),
        read: |runtime, series| {
            let exported = runtime.problems.iter().filter(|problem| problem.reason.is_exported());
            let mut reasons: Vec<_> = exported.map(|problem| problem.reason.label).collect();
            reasons.sort_unstable();
            reasons.dedup();
            reasons.into_iter().for_each(|reason| series.put(&[reason], 1.0));
        },
    },
    Family {
        metric: Metric::gauge(
            Group::Runtime,
            FINDING,
            "1 while a rule of the diagnosis holds. A `crash_loop` belongs to the \
             whole application, and has `pod_namespace` in place of `pid`.",
        )
        .by(&["rule", "severity"]),
        read: |runtime, series| {
            for held in
                runtime.diagnosis.held().iter().filter(|held| held.rule.name != CRASH_LOOP.name)
            {
                series.put(&[held.rule.name, held.finding.severity.label()], 1.0);
            }
        },
    },
    Family {
        metric: Metric::counter(
            Group::Pauses,
            "gc_collections_total",
            "Pauses since the runtime started, by its own count.",
        )
        .by(&["kind"]),
        read: |runtime, series| {
            for total in &runtime.counters.lifetime {
                series.put(&[total.kind.label()], total.count as f64);
            }
        },
    },
    Family {
        metric: Metric::counter(
            Group::Pauses,
            "gc_collection_seconds_total",
            "Time in pauses since the runtime started, by its own count.",
        )
        .by(&["kind"]),
        read: |runtime, series| {
            for total in &runtime.counters.lifetime {
                series.put(&[total.kind.label()], total.time.as_secs_f64());
            }
        },
    },
    Family {
        metric: Metric::gauge(
            Group::Pauses,
            "gc_pause_in_progress_seconds",
            "Age of the pause running now, or 0.",
        ),
        read: |runtime, series| {
            series.put(&[], runtime.pause_in_progress.map(|age| age.as_secs_f64()));
        },
    },
];

fn text(label: &Option<Name>) -> &str {
    label.as_deref().unwrap_or_default()
}

fn digits(number: Option<impl ToSmolStr>) -> Name {
    number.map(|number| number.to_smolstr()).unwrap_or_default()
}
