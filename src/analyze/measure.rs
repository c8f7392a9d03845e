//! The figures that a gate can judge.
//!
//! Times depend on the host and on what else it runs. Work does not: it is what the program gave
//! the collector to do.

use clap::ValueEnum;
use serde::Serialize;

use super::summary::Summary;
use crate::event::Kind;
use crate::units::{bytes, percent, rate, seconds, whole};

/// G1 stops its mixed pauses with this share of the heap still garbage, so its measures of live
/// data wander by as much.
const HEAP_WASTE: f64 = 0.05;
/// Counts of chance events differ by up to this many times their square root.
const COUNT_DEVIATIONS: f64 = 2.0;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, ValueEnum)]
#[serde(rename_all = "kebab-case")]
pub enum Measure {
    /// The mean pause
    Mean,
    /// The 99th percentile
    P99,
    /// The longest pause
    Max,
    /// The share of time in pauses
    Cost,
    /// Bytes allocated, for runs that do the same work
    Allocation,
    /// Bytes allocated a second, for runs under the same steady load
    AllocationRate,
    /// Bytes promoted to the old generation
    Promotion,
    /// The most live data
    Live,
    /// The number of full collections
    Full,
    /// The number of pauses that humongous objects set off
    Humongous,
    /// Those of allocation, promotion, live, full and humongous that both logs tell
    Stable,
}

impl Measure {
    pub const STABLE: [Self; 5] =
        [Self::Allocation, Self::Promotion, Self::Live, Self::Full, Self::Humongous];
    pub const WORK: [Self; 6] = [
        Self::Allocation,
        Self::AllocationRate,
        Self::Promotion,
        Self::Live,
        Self::Full,
        Self::Humongous,
    ];

    /// Over all pauses. `None` if the log does not tell.
    pub fn of(self, summary: &Summary) -> Option<f64> {
        let Summary { pauses, memory, kinds, incidents, .. } = summary;
        let size = |bytes: Option<u64>| bytes.map(|bytes| bytes as f64);
        match self {
            Self::Mean => Some(pauses.mean_seconds),
            Self::P99 => Some(pauses.p99_seconds),
            Self::Max => Some(pauses.max_seconds),
            Self::Cost => summary.cost_ratio,
            Self::Allocation => size(memory.allocated_bytes),
            Self::AllocationRate => memory.allocation_bytes_per_second,
            Self::Promotion => size(memory.promoted_bytes),
            Self::Live => size(memory.live_peak_bytes),
            Self::Full => {
                let full = kinds.iter().find(|summary| summary.kind == Kind::Full);
                Some(full.map_or(0, |full| full.durations.count) as f64)
            }
            Self::Humongous => {
                let humongous =
                    incidents.iter().find(|incident| incident.name == "humongous_allocation");
                Some(humongous.map_or(0, |incident| incident.count) as f64)
            }
            Self::Stable => None,
        }
    }

    /// How far two runs of the same program can differ in a measure of work.
    pub fn noise(self, baseline: &Summary, new: &Summary) -> Option<f64> {
        // A log shows nothing before its first collection or after its last.
        let unseen =
            baseline.memory.largest_allocation_bytes.max(new.memory.largest_allocation_bytes);
        // When an object is promoted depends on where the collections happen to fall.
        let in_transit = baseline.memory.largest_survival_bytes as f64;
        let heap = baseline.memory.heap_capacity_bytes.unwrap_or(0) as f64;
        // Where a full collection is a failure, the first one is no accident.
        let is_first_failure = self == Self::Full && !baseline.is_full_routine;
        match self {
            Self::Allocation => Some(unseen as f64),
            Self::AllocationRate => Some(unseen as f64 / baseline.observed_seconds?),
            Self::Promotion | Self::Live => Some(in_transit.max(HEAP_WASTE * heap)),
            Self::Full | Self::Humongous => {
                let least = if is_first_failure { 0.0 } else { 1.0 };
                Some((COUNT_DEVIATIONS * self.of(baseline)?.sqrt()).max(least))
            }
            Self::Mean | Self::P99 | Self::Max | Self::Cost | Self::Stable => None,
        }
    }

    pub const fn noun(self) -> &'static str {
        match self {
            Self::Mean => "mean",
            Self::P99 => "99th percentile",
            Self::Max => "longest",
            Self::Cost => "cost",
            Self::Allocation => "allocation",
            Self::AllocationRate => "allocation rate",
            Self::Promotion => "promotion",
            Self::Live => "peak of live data",
            Self::Full => "number of full collections",
            Self::Humongous => "number of humongous-allocation pauses",
            Self::Stable => "work",
        }
    }

    /// What a log needs in order to tell it.
    pub const fn needs(self) -> &'static str {
        match self {
            Self::Allocation => "two young pauses with the heap's sizes",
            Self::AllocationRate => "times, and two young pauses with the heap's sizes",
            Self::Promotion => "the sizes of the generations",
            Self::Live => "an old collection",
            _ => "times, and more than a few pauses",
        }
    }

    pub fn unit(self) -> fn(f64) -> String {
        match self {
            Self::Mean | Self::P99 | Self::Max => seconds,
            Self::Cost => percent,
            Self::Allocation | Self::Promotion | Self::Live => bytes,
            Self::AllocationRate => rate,
            Self::Full | Self::Humongous | Self::Stable => whole,
        }
    }

    /// Reads an amount of it, as a person types one.
    pub fn parse_amount(self, text: &str) -> Result<f64, &'static str> {
        match self {
            Self::Mean | Self::P99 | Self::Max => humantime::parse_duration(text)
                .map(|time| time.as_secs_f64())
                .map_err(|_| "expected a time with its unit, such as 200ms"),
            Self::Cost => {
                let (number, whole) =
                    text.strip_suffix('%').map_or((text, 1.0), |number| (number, 100.0));
                let share = number.trim().parse().map(|number: f64| number / whole).ok();
                share
                    .filter(|share| (0.0..=1.0).contains(share))
                    .ok_or("expected a share, such as 5% or 0.05")
            }
            Self::Allocation | Self::Promotion | Self::Live => parse_size(text),
            Self::AllocationRate => parse_size(text.strip_suffix("/s").unwrap_or(text)),
            Self::Full | Self::Humongous => {
                text.parse().map(|count: u32| count.into()).map_err(|_| "expected a whole number")
            }
            Self::Stable => Err("stable stands for several measures, and a limit takes one"),
        }
    }
}

/// `512m` is 512 MiB, as it is to the JVM.
fn parse_size(text: &str) -> Result<f64, &'static str> {
    let is_jvm_style = text.to_lowercase().ends_with(['k', 'm', 'g', 't']);
    let size = format!("{text}{}", if is_jvm_style { "iB" } else { "" }).parse();
    size.map(|bytesize::ByteSize(size)| size as f64)
        .map_err(|_| "expected a size, such as 512MiB or 2g")
}

#[cfg(test)]
mod tests {
    use super::Measure::*;

    #[test]
    fn amounts_need_a_unit_where_a_bare_number_is_ambiguous() {
        for (measure, text, expected) in [
            (P99, "200ms", Some(0.2)),
            (Max, "1.5 s", Some(1.5)),
            (Max, "200", None),
            (Cost, "5%", Some(0.05)),
            (Cost, "0.05", Some(0.05)),
            (Cost, "5", None),
            (Live, "512m", Some(536_870_912.0)),
            (Live, "1.5 GiB", Some(1_610_612_736.0)),
            (AllocationRate, "100MB/s", Some(1e8)),
            (Full, "0", Some(0.0)),
            (Full, "-1", None),
        ] {
            assert_eq!(measure.parse_amount(text).ok(), expected, "{measure:?} {text}");
        }
    }
}
