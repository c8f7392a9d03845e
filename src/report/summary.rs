//! The table of runtimes: one row each, the worst first.

use std::time::Duration;

use super::order::worst_first;
use super::{
    Concern, CrashLoop, Finding, Forecast, Listing, Problem, Process, Status, Summary, narrow,
};
use crate::collector::{Runtime, Snapshot};
use crate::diagnose::{self, Held};
use crate::event::{Kind, Name};
use crate::naming::Namesakes;
use crate::own::guarded;
use crate::policy::Estimate;
use crate::problem::{self, Severity};

impl Listing {
    pub fn of(snapshot: &Snapshot) -> Self {
        let living = snapshot.runtimes.iter().filter(|runtime| runtime.exited.is_none());
        let namesakes = Namesakes::among(living.map(|runtime| &runtime.identity));
        let summarise = |runtime: &Runtime| {
            let mut summary = Summary::of(runtime);
            let shared = namesakes.problem(&runtime.identity).filter(|_| runtime.exited.is_none());
            summary.problems.extend(shared.as_ref().map(Problem::of));
            summary
        };
        let mut runtimes: Vec<_> =
            snapshot.runtimes.iter().filter_map(|runtime| guarded(|| summarise(runtime))).collect();
        runtimes.sort_by(worst_first);
        let dead = snapshot.post_mortems.iter().filter_map(|dead| guarded(|| Summary::of(dead)));
        Self {
            daemon_version: env!("CARGO_PKG_VERSION").into(),
            problems: snapshot.problems.iter().map(Problem::of).collect(),
            runtimes,
            crash_loops: snapshot
                .applications
                .iter()
                .filter_map(|application| CrashLoop::of(application))
                .collect(),
            post_mortems: dead.collect(),
        }
    }
}

impl Summary {
    pub fn of(runtime: &Runtime) -> Self {
        let identity = runtime.identity.clone();
        let since_exit = runtime.exited.map(|at| at.elapsed()).unwrap_or_default();
        let now = runtime.uptime().saturating_sub(since_exit);
        let mut summary = Self {
            application: identity.application,
            pid: identity.pid,
            runtime: identity.runtime,
            version: identity.version,
            collector: identity.collector,
            user: identity.user,
            container_id: identity.container_id,
            pod_uid: identity.pod_uid,
            pod_namespace: identity.pod_namespace,
            pod_name: identity.pod_name,
            container_name: identity.container_name,
            unit: identity.unit,
            labels: identity.labels.into_iter().collect(),
            sources: identity.sources.into_iter().map(Into::into).collect(),
            status: Status::Exited,
            process: Process::of(&runtime.model),
            exit: runtime.exit.map(Into::into),
            uptime_seconds: now.as_secs_f64(),
            diagnosis: findings(runtime),
            ..Self::default()
        };
        // The dead keep their numbers and findings as they were at the end, and have no present.
        summary.measure(runtime, now);
        if runtime.exited.is_none() {
            summary.look_ahead(runtime, now);
            summary.judge(runtime);
        }
        summary
    }

    /// The runtime, its version and its collector, such as `hotspot 21.0.4 g1`.
    pub fn description(&self) -> String {
        let facts = [Some(&self.runtime), self.version.as_ref(), self.collector.as_ref()];
        Vec::from_iter(facts.into_iter().flatten().map(Name::as_str)).join(" ")
    }

    fn measure(&mut self, runtime: &Runtime, now: Duration) {
        let model = &runtime.model;
        let sizes = model.heap.sizes;
        // Some collectors say 0 until their first collection.
        self.heap_used_bytes = sizes.heap_used.filter(|&used| used > 0);
        self.heap_capacity_bytes = sizes.heap_capacity;
        self.heap_max_bytes = sizes.heap_max;

        // A runtime whose pauses cannot be read has no rate, rather than one of 0.
        if model.pauses.iter().next().is_some() {
            self.pauses_per_second = narrow(runtime.history.pause_rate(now));
        }
        if let Some(window) = model.pause_percentiles(now) {
            self.pause_p99_seconds = Some(window.at(99.0) as f32);
            self.pause_max_seconds = Some(window.at(100.0) as f32);
        }
        self.pause_goal_seconds = model.pause_goal().map(|goal| goal.as_secs_f32());
        self.cost_ratio = narrow(model.stopped_share(runtime.pause_in_progress, now));
        self.gc_cpu_ratio = narrow(model.cpu_share(now).map(|share| share.collector));

        self.old_headroom_bytes = model.heap.old_headroom();
        self.promotion_headroom_ratio = narrow(model.promotion_headroom_ratio(now));
        self.promotion_estimated = model.promotion.estimated;
        self.promotes = model.promotion.totals.is_some();
    }

    fn look_ahead(&mut self, runtime: &Runtime, now: Duration) {
        self.pause_in_progress_seconds = runtime.pause_in_progress.map(|age| age.as_secs_f32());
        let heap_exhaustion = runtime.model.explained_heap_exhaustion(now);
        self.old_full = runtime.model.old_exhaustion(now).map(Forecast::of);
        self.heap_exhaustion = heap_exhaustion.ok().map(Forecast::of);
        self.why_no_heap_exhaustion = heap_exhaustion.err().map(Name::new_static);
        self.memory_exhaustion = runtime.model.footprint.time_to_limit(now).map(Forecast::of);
    }

    fn judge(&mut self, runtime: &Runtime) {
        self.problems = runtime.problems.iter().map(Problem::of).collect();
        self.problems.sort_by_key(|problem| std::cmp::Reverse(problem.severity));
        self.concerns = runtime.diagnosis.held().iter().filter_map(Concern::of).collect();
        let has = |severity| self.problems.iter().any(|problem| problem.severity == severity);
        // Counting only the full collections of a concurrent collector says nothing of its health.
        let counts = |kind| runtime.model.pauses.get(kind).is_some();
        let is_blind = has(Severity::Partial) && !counts(Kind::Young) && !counts(Kind::Cycle);
        let is_unreadable = has(Severity::Unreadable) || is_blind;
        let otherwise = if is_unreadable { Status::Unreadable } else { Status::Ok };
        self.status = self.concerns.first().map_or(otherwise, |worst| worst.status);
    }
}

/// A command in the advice gets the process's own pid, so that it can be run as it stands.
fn findings(runtime: &Runtime) -> Vec<Finding> {
    let mut findings: Vec<Finding> = runtime.diagnosis.held().iter().map(Into::into).collect();
    if let Some(pid) = runtime.identity.process_id().filter(|_| runtime.exited.is_none()) {
        for finding in &mut findings {
            finding.advice = with_pid(&finding.advice, pid);
        }
    }
    findings
}

fn with_pid(advice: &str, pid: u32) -> String {
    advice.replace(" PID", &format!(" {pid}")).replace("/PID/", &format!("/{pid}/"))
}

impl Concern {
    fn of(held: &Held) -> Option<Self> {
        let status = match held.finding.severity {
            diagnose::Severity::Critical => Status::Critical,
            diagnose::Severity::Warning => Status::Warning,
            diagnose::Severity::Info => return None,
        };
        Some(Self { status, about: held.rule.topic, text: held.finding.text.clone() })
    }
}

impl Forecast {
    fn of(Estimate { expected, cautious }: Estimate) -> Self {
        Self { expected_seconds: expected as f32, cautious_seconds: cautious as f32 }
    }
}

impl Problem {
    fn of(problem: &problem::Problem) -> Self {
        Self {
            reason: problem.reason.label.into(),
            severity: problem.reason.severity,
            detail: problem.detail.clone(),
            fix: problem.fix().to_owned(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn commands_and_paths_get_the_pid() {
        let advice = with_pid("`kill -CONT PID`, or the `TracerPid` in `/proc/PID/status`", 7);
        assert_eq!(advice, "`kill -CONT 7`, or the `TracerPid` in `/proc/7/status`");
    }
}
