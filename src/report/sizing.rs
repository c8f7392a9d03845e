//! The heap that a JVM's live data suggests, with the reasoning.
//!
//! A wrong size does harm, so none is suggested while live data grows, or from a measure that is
//! out of date.

use serde::Serialize;

use super::Finding;
use crate::diagnose::Severity;
use crate::units::{bytes, count, rate};

/// The usual rule for HotSpot: room for the live data, a young generation as large, and garbage.
const LIVE_MULTIPLES: [f64; 2] = [3.0, 4.0];
/// A heap with less free space than this much allocation collects all the time, however little
/// is live.
const ALLOCATION_SECONDS: f64 = 1.0;
/// A heap this many times the suggestion is worth shrinking.
const OVERSIZED: f64 = 1.5;
/// An early measure is out of date once collections leave this many times as much.
const OUTGROWN: f64 = 2.0;
/// The rules that more heap would ease.
const STRAINS: [&str; 3] = ["collector_behind", "gc_cpu_high", "promotion_at_risk"];
/// The rules that explain stopped time by something else than the heap's size.
const OTHER_STOPS: [&str; 6] =
    ["cpu_starved", "cpu_throttled", "explicit_gc", "host_stall", "metaspace", "slow_safepoint"];
/// Live data fills a heap from this share on.
const FULL: f64 = 0.85;
const LASTING_MEASURES: usize = 3;
const COMPRESSED_POINTERS_UP_TO: u64 = 31 << 30;
const MIB: u64 = 1 << 20;

/// The most live data that a series of measures shows.
///
/// A full collection's measure is exact. A concurrent collection's also holds the garbage that was
/// made meanwhile, so a level counts only once three measures in a row have reached it.
#[derive(Clone, Copy, Default)]
pub struct LivePeak {
    measures: u64,
    latest: [Option<u64>; LASTING_MEASURES],
    peak: Option<u64>,
}

impl LivePeak {
    pub fn add(&mut self, bytes: u64, is_exact: bool) {
        self.measures += 1;
        self.latest.rotate_left(1);
        self.latest[LASTING_MEASURES - 1] = Some(bytes);
        // `None` sorts lowest, so there is no lasting level until every place is filled.
        let lasting = self.latest.into_iter().min().flatten();
        self.peak = self.peak.max(if is_exact { Some(bytes) } else { lasting });
    }

    /// The latest measure counts too, since nothing has come to refute it.
    pub fn bytes(&self) -> Option<u64> {
        self.peak.max(self.latest[LASTING_MEASURES - 1])
    }
}

/// What is known of a heap.
#[derive(Clone, Copy, Default)]
pub struct Usage {
    pub live: LivePeak,
    /// No old collection came in the second half of the time.
    pub is_measure_early: bool,
    /// What the last collection of any kind left.
    pub left: Option<u64>,
    pub limit: Option<u64>,
    pub committed: Option<u64>,
    pub allocation_per_second: Option<f64>,
    pub is_growing: bool,
    pub is_full: bool,
    /// The collector fell behind, or took too much of the time.
    pub is_strained: bool,
}

#[derive(Clone, Serialize)]
pub struct Sizing {
    pub live_peak_bytes: Option<u64>,
    /// The limit, or else what was committed.
    pub heap_bytes: Option<u64>,
    pub suggested_min_bytes: Option<u64>,
    pub suggested_max_bytes: Option<u64>,
    pub advice: String,
    pub reasoning: Vec<String>,
}

impl Usage {
    /// Adds what the findings say of growth, fullness and strain.
    pub fn judged<'a>(self, findings: impl Iterator<Item = &'a Finding> + Clone) -> Self {
        let holds = |rules: &[&str]| {
            findings.clone().any(|finding| {
                finding.severity != Severity::Info && rules.contains(&&*finding.rule)
            })
        };
        Self {
            // A slow rise is only info, but outgrows any size as surely as a fast one.
            is_growing: findings.clone().any(|finding| finding.rule == "heap_growing"),
            is_full: holds(&["heap_full"]),
            is_strained: holds(&STRAINS) || holds(&["stopped_too_much"]) && !holds(&OTHER_STOPS),
            ..self
        }
    }
}

impl Sizing {
    /// `None` if nothing is known of the heap's use.
    pub fn of(usage: &Usage) -> Option<Self> {
        let mut sizing = Self {
            live_peak_bytes: usage.live.bytes(),
            heap_bytes: usage.limit.or(usage.committed),
            suggested_min_bytes: None,
            suggested_max_bytes: None,
            advice: String::new(),
            reasoning: Vec::new(),
        };
        let Some(live) = usage.live.bytes() else {
            sizing.advice =
                "No size is suggested: no old collection measured the live data.".into();
            sizing.reasoning = vec![at_most(usage.left?), HOW_TO_MEASURE.into()];
            return Some(sizing);
        };
        sizing.reasoning.push(format!(
            "Live data is what an old collection leaves. Over {}, it peaked at {}.",
            count(usage.live.measures, "measure"),
            bytes(live as f64)
        ));
        let outgrown = usage.left.filter(|&left| left as f64 > OUTGROWN * live as f64);
        if usage.is_growing {
            sizing.advice = "No size is suggested: live data kept growing.".into();
            sizing.reasoning.push(
                "If it leaks, a larger heap only puts off the failure. If it is a cache that is \
                 filling, measure again once it has levelled off."
                    .into(),
            );
        } else if let Some(left) = outgrown.filter(|_| usage.is_measure_early) {
            sizing.advice = "No size is suggested: live data was measured only early on.".into();
            sizing.reasoning.extend([at_most(left), HOW_TO_MEASURE.into()]);
        } else {
            sizing.suggest(live, usage);
        }
        if usage.limit.is_none() && usage.committed.is_some() {
            let reason = "The heap's limit is not known, so its committed size stands in for it.";
            sizing.reasoning.push(reason.into());
        }
        Some(sizing)
    }

    fn suggest(&mut self, live: u64, usage: &Usage) {
        let for_garbage =
            live as f64 + ALLOCATION_SECONDS * usage.allocation_per_second.unwrap_or(0.0);
        let [least, most] =
            LIVE_MULTIPLES.map(|times| tidy((times * live as f64).max(for_garbage)));
        (self.suggested_min_bytes, self.suggested_max_bytes) = (Some(least), Some(most));
        self.advice = match self.heap_bytes {
            heap if usage.is_full || heap.is_some_and(|heap| live as f64 > FULL * heap as f64) => {
                format!(
                    "Live data filled the heap. Unless it leaks, {} would give it the usual room.",
                    flag(least)
                )
            }
            None => format!("The live data suggests {}.", flag(least)),
            Some(heap) if heap < least && usage.is_strained => {
                format!("The heap is small for its load. Try {}.", flag(least))
            }
            Some(heap) if heap < least => format!(
                "The heap is smaller than usual, but the collector kept up. {} would add a margin.",
                flag(least)
            ),
            Some(heap) if heap as f64 > OVERSIZED * most as f64 && !usage.is_strained => format!(
                "The heap has room to spare. If memory is dear, {} would do, with more frequent \
                 collections.",
                flag(most)
            ),
            Some(_) => "The heap is large enough for its live data.".into(),
        };

        let [low, high] = LIVE_MULTIPLES;
        self.reasoning.push(format!(
            "The rule of thumb is {low} to {high} times the live data. It holds only for a load \
             like this one."
        ));
        if let Some(speed) = usage.allocation_per_second.filter(|_| for_garbage > low * live as f64)
        {
            self.reasoning.push(format!(
                "The program allocates {}, so the suggestion is raised to hold a second of that.",
                rate(speed)
            ));
        }
        if most > COMPRESSED_POINTERS_UP_TO && live < COMPRESSED_POINTERS_UP_TO {
            let reason =
                "From 32 GiB on, pointers are not compressed, and the same objects take more room.";
            self.reasoning.push(reason.into());
        }
        let reason =
            "A container's limit must also hold metaspace, code, threads and direct buffers.";
        self.reasoning.push(reason.into());
    }
}

const HOW_TO_MEASURE: &str =
    "`jcmd PID GC.run` under the usual load measures it, at the cost of one full collection.";

fn at_most(left: u64) -> String {
    format!("The last collection left {}, so no more than that was live then.", bytes(left as f64))
}

/// Rounds up by at most an eighth, to a size that one would type.
fn tidy(size: f64) -> u64 {
    let size = (size as u64).clamp(MIB, 1 << 62);
    size.next_multiple_of(((1 << size.ilog2()) / 8).max(MIB))
}

fn flag(size: u64) -> String {
    match size / MIB {
        mebibytes if mebibytes % 1024 == 0 => format!("`-Xmx{}g`", mebibytes / 1024),
        mebibytes => format!("`-Xmx{mebibytes}m`"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn usage(live_mib: u64, heap_mib: u64) -> Usage {
        let mut live = LivePeak::default();
        live.add(live_mib * MIB, true);
        let limit = Some(heap_mib * MIB);
        Usage { live, left: live.bytes(), limit, ..Usage::default() }
    }

    #[test]
    fn the_advice_follows_the_live_data_and_how_the_collector_coped() {
        for (usage, advice) in [
            (usage(1024, 3500), "large enough"),
            (usage(1024, 2048), "kept up. `-Xmx3g`"),
            (Usage { is_strained: true, ..usage(100, 160) }, "Try `-Xmx320m`"),
            (usage(60, 64), "filled the heap. Unless it leaks, `-Xmx192m`"),
            (usage(256, 8192), "`-Xmx1g` would do"),
            (Usage { is_strained: true, ..usage(256, 8192) }, "large enough"),
            (Usage { allocation_per_second: Some(1e9), ..usage(10, 8192) }, "`-Xmx1g` would do"),
        ] {
            let sizing = Sizing::of(&usage).unwrap();
            assert!(sizing.advice.contains(advice), "{}", sizing.advice);
        }
    }

    #[test]
    fn one_cycle_full_of_fresh_garbage_is_no_peak_but_one_full_collection_is() {
        for (is_exact, expected) in [(false, 30), (true, 64)] {
            let mut live = LivePeak::default();
            [26, 64, 30, 31, 26].into_iter().for_each(|bytes| live.add(bytes, is_exact));
            assert_eq!(live.bytes(), Some(expected));
        }
    }

    #[test]
    fn a_roomy_heap_is_not_shrunk_under_a_slow_leak() {
        let slow_leak = Finding {
            rule: "heap_growing".into(),
            severity: Severity::Info,
            text: String::new(),
            advice: String::new(),
            evidence: Default::default(),
            since_at: 0.0,
        };
        let sizing = Sizing::of(&usage(256, 8192).judged([&slow_leak].into_iter())).unwrap();
        assert_eq!(sizing.advice, "No size is suggested: live data kept growing.");
    }

    #[test]
    fn no_size_comes_from_a_leak_from_start_up_or_from_young_collections() {
        for usage in [
            Usage { is_growing: true, is_full: true, ..usage(60, 64) },
            Usage { is_measure_early: true, left: Some(900 * MIB), ..usage(20, 4096) },
            Usage { live: LivePeak::default(), ..usage(20, 4096) },
        ] {
            let sizing = Sizing::of(&usage).unwrap();
            assert!(sizing.suggested_min_bytes.is_none() && !sizing.advice.contains("-Xmx"));
        }
    }
}
