//! Memory as the kernel counts it, which kills a process whatever its heap looks like.

use std::time::Duration;

use super::Severity::{Critical, Info, Warning};
use super::advice::{MARGIN, sentences};
use super::{Evidence, Finding, Rule, Topic};
use crate::event::Knob;
use crate::units::{bytes, percent, rate, seconds};

const HOUR: f64 = 3600.0;
const NEARLY_FULL: f64 = 0.95;
/// A heap that may outgrow the limit is a warning from this share of it. Many never grow so far.
const ON_ITS_WAY: f64 = 0.7;
const FIND_THE_LEAK: &str = "Look for memory that is never released: buffers, threads, native code, \
    files in a tmpfs, or a heap that has no maximum. A higher limit only buys time.";

pub static MEMORY_LIMIT: Rule = Rule {
    name: "memory_limit",
    topic: Topic::Forecast,
    holds_when: "The memory that the kernel cannot reclaim from the process's cgroup is forecast to \
        reach the limit within a day, which is a warning, or within an hour, which is critical. It \
        is also a warning at 95% of the limit. When the heap's maximum and what lies outside the \
        heap cannot fit under the limit, it is info, and a warning from 70% of the limit.",
    runbook: "The kernel will kill the process without an error or a heap dump. Raise the limit or \
        lower the heap's maximum. If the memory outside the heap keeps growing, look for a leak \
        of direct buffers, threads or native allocations, or for files in a tmpfs.",
    lingers: Duration::from_secs(60),
    judge: memory_limit,
    lacks: |_| None,
};

pub static OFF_HEAP_GROWING: Rule = Rule {
    name: "off_heap_growing",
    topic: Topic::Forecast,
    holds_when: "The process's own memory outside the heap has more than doubled at a steady rate, \
        gaining at least 256 MiB and more than the size of the heap. It is a warning, with or \
        without a limit.",
    runbook: "Look for direct buffers, threads or native allocations that are never released. A \
        JVM that was started with `-XX:NativeMemoryTracking=summary` shows them in \
        `jcmd PID VM.native_memory summary`. A larger heap will not help.",
    lingers: Duration::from_secs(60),
    judge: off_heap_growing,
    lacks: |_| None,
};

fn memory_limit(evidence: &Evidence) -> Option<Finding> {
    let (footprint, heap) = (&evidence.model.footprint, &evidence.model.heap.sizes);
    let vitals = footprint.latest?;
    let limit = evidence.memory_limit()?;
    let held = vitals.group_memory?.unreclaimable as f64;
    let left = footprint.time_to_limit(evidence.now).map(|forecast| forecast.expected);
    let left = left.filter(|&left| left < 24.0 * HOUR);
    let at_most =
        footprint.with_full_heap(heap).map(|size| size as f64).filter(|&size| size > limit);
    let severity = match left {
        Some(..HOUR) => Critical,
        Some(_) => Warning,
        None if held >= NEARLY_FULL * limit => Warning,
        None if at_most.is_some() => {
            evidence.grade(held / limit, &[(Warning, ON_ITS_WAY), (Info, 0.0)])?
        }
        None => return None,
    };

    let heap_max = heap.heap_max.map(|bytes| bytes as f64);
    let outside = at_most.zip(heap_max).map(|(at_most, heap_max)| at_most - heap_max);
    let text = sentences([
        Some(format!(
            "The process's cgroup holds {} that cannot be reclaimed, which is {} of its limit of \
             {}.",
            bytes(held),
            percent(held / limit),
            bytes(limit),
        )),
        left.map(|left| format!("At the present rate it reaches the limit in {}.", seconds(left))),
        heap_max.zip(outside).map(|(heap_max, outside)| match outside {
            0.0 => format!("The heap may grow to {}, which does not fit.", bytes(heap_max)),
            _ => format!(
                "The heap may grow to {}, which does not fit beside the {} outside it.",
                bytes(heap_max),
                bytes(outside)
            ),
        }),
    ]);
    let is_leak = left.is_some() && (at_most.is_none() || footprint.off_heap_growth.is_some());
    let advice = match at_most.zip(outside) {
        _ if is_leak => FIND_THE_LEAK.to_owned(),
        Some((at_most, outside)) => make_it_fit(evidence, limit, at_most, outside),
        None => "Raise the memory limit, or find what uses the memory.".to_owned(),
    };
    let finding = Finding::new(severity, text, advice)
        .with("unreclaimable_bytes", held)
        .with("limit_bytes", limit)
        .with("time_left_seconds", left)
        .with("heap_max_bytes", heap_max)
        .with("with_full_heap_bytes", at_most);
    Some(finding)
}

fn make_it_fit(evidence: &Evidence, limit: f64, at_most: f64, outside: f64) -> String {
    // What lies outside is seen only in part while some of the heap is untouched.
    let fitting = (1.0 - MARGIN) * limit - outside.max(MARGIN * limit);
    let is_enough = fitting > evidence.model.heap.sizes.old_used.unwrap_or(0) as f64;
    let smaller = evidence.suggest(Knob::HeapMax, fitting as u64 >> 20).filter(|_| is_enough);
    let smaller = smaller.map(|flag| format!(", or lower the heap's maximum with {flag}"));
    let needed = bytes(at_most / (1.0 - MARGIN));
    format!("Raise the memory limit to {needed}{}.", smaller.unwrap_or_default())
}

fn off_heap_growing(evidence: &Evidence) -> Option<Finding> {
    let growth = evidence.model.footprint.off_heap_growth?;
    let text = format!(
        "Memory outside the heap has grown by {} to {}, and is still growing at {}.",
        bytes(growth.gained_bytes),
        bytes(growth.bytes),
        rate(growth.bytes_per_second),
    );
    let advice = "Look for direct buffers, threads or native allocations that are never released. \
        A larger heap will not help.";
    let finding = Finding::new(Warning, text, advice)
        .with("off_heap_bytes", growth.bytes)
        .with("gained_bytes", growth.gained_bytes)
        .with("growth_bytes_per_second", growth.bytes_per_second);
    Some(finding)
}

#[cfg(test)]
mod tests {
    use super::super::Severity;
    use super::*;
    use crate::event::{Event, GroupMemory, Limits, Sizes, Traits, Vitals};
    use crate::policy::Model;

    const MIB: f64 = 1_048_576.0;

    /// Sizes are in MiB. `sizes` gives the heap that is used, and the memory outside it, each second.
    struct Process {
        heap_max: f64,
        limit: Option<f64>,
        sizes: fn(f64) -> (f64, f64),
    }

    impl Process {
        /// The first finding of at least this severity, and when. It dies at the limit.
        fn first(&self, rule: &Rule, severity: Severity, seconds: u64) -> Option<(u64, Finding)> {
            let (mut model, to_bytes) = (Model::new(Default::default()), |mib| (mib * MIB) as u64);
            let knobs = &[(Knob::HeapMax, "-Xmx{}m")];
            model.warm(&Event::Traits(Traits { knobs, ..Traits::PLAIN }));
            (0..seconds).step_by(5).find_map(|second| {
                let (now, (used, outside)) =
                    (Duration::from_secs(second), (self.sizes)(second as f64));
                assert!(
                    self.limit.is_none_or(|limit| used + outside < limit),
                    "killed at {second}"
                );
                let (max, all) = (Some(to_bytes(self.heap_max)), to_bytes(used + outside));
                let heap_used = Some(to_bytes(used));
                let heap =
                    Sizes { heap_used, heap_capacity: max, heap_max: max, ..Sizes::default() };
                let vitals = Vitals {
                    anonymous: Some(all),
                    limits: Limits { memory_bytes: self.limit.map(to_bytes), cpu_cores: None },
                    group_memory: Some(GroupMemory { working_set: all, unreclaimable: all }),
                    ..Vitals::default()
                };
                model.record(&Event::Heap(heap), now);
                model.record(&Event::Vitals(vitals), now);
                let finding = (rule.judge)(&Evidence::new(&model, now))?;
                (finding.severity <= severity).then_some((second, finding))
            })
        }
    }

    #[test]
    fn a_slow_leak_outside_the_heap_is_forecast_hours_ahead() {
        let sizes = |second| (500.0, 200.0 + second / 100.0);
        let process = Process { heap_max: 512.0, limit: Some(1024.0), sizes };
        let (at, finding) = process.first(&MEMORY_LIMIT, Warning, 40_000).unwrap();
        let left =
            finding.evidence.iter().find(|(name, _)| *name == "time_left_seconds").unwrap().1;
        assert!(at < 16_000 && (at as f64 + left - 32_400.0).abs() < 1_000.0, "{at}: {finding:?}");
    }

    #[test]
    fn a_fast_leak_is_flagged_before_its_limit_and_without_one() {
        let sizes = |second| (60.0, 40.0 + 5.0 * second);
        let process = Process { heap_max: 64.0, limit: Some(512.0), sizes };
        assert!(process.first(&MEMORY_LIMIT, Critical, 100).is_some());
        let (at, finding) =
            Process { limit: None, ..process }.first(&OFF_HEAP_GROWING, Warning, 200).unwrap();
        assert!(at <= 60 && finding.text.contains("growing at 5.00 MiB/s"), "{at}: {finding:?}");
    }

    #[test]
    fn a_heap_being_touched_a_warm_up_and_a_filling_cache_are_no_leak() {
        let touched: fn(f64) -> (f64, f64) = |second| ((second / 2.0).min(3_400.0), 300.0);
        let warm_up = |second: f64| (2_000.0, 50.0 + 4.0 * second.min(120.0));
        let cache = |second: f64| (3_400.0, 400.0 - 300.0 * (-second / 600.0).exp());
        for sizes in [touched, warm_up, cache] {
            let process = Process { heap_max: 3_400.0, limit: Some(4_096.0), sizes };
            for rule in [&MEMORY_LIMIT, &OFF_HEAP_GROWING] {
                assert_eq!(process.first(rule, Info, 10_000), None, "{}", rule.name);
            }
        }
    }

    #[test]
    fn a_heap_that_cannot_fit_is_told_at_once_and_warned_of_as_it_grows() {
        let sizes = |second: f64| (100.0 + second / 10.0, 100.0);
        let process = Process { heap_max: 2_048.0, limit: Some(1_000.0), sizes };
        let (at, finding) = process.first(&MEMORY_LIMIT, Info, 10).unwrap();
        assert_eq!((at, finding.severity), (0, Info));
        assert!(finding.advice.contains("`-Xmx700m`"), "{}", finding.advice);
        assert!(process.first(&MEMORY_LIMIT, Critical, 8_000).is_some());
    }
}
