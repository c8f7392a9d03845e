//! The JVM flags that tenured knows, which are the only options that may be shown.
//!
//! A setting is rebuilt from this table and from a value that has been checked, so none of the
//! text that it was read from is passed on.

use std::collections::HashMap;
use std::fmt;
use std::time::Duration;

use smol_str::ToSmolStr;

use crate::event::{Event, Setting, Tuning};
use crate::source::hotspot::Gc;

const G1_PAUSE_GOAL: Duration = Duration::from_millis(200);
/// HotSpot writes "no limit" as a number near the largest.
const UNLIMITED_FROM: u64 = 1 << 60;
const UNITS: [(char, u32); 4] = [('t', 40), ('g', 30), ('m', 20), ('k', 10)];

#[derive(Clone, Copy)]
enum Shape {
    Switch,
    Bytes,
    Number,
    OneOf(&'static [&'static str]),
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Value {
    Switch(bool),
    Bytes(u64),
    Number(f64),
    Word(&'static str),
}

const KNOWN: &[(Shape, &str)] = &[
    (
        Shape::Switch,
        "UseSerialGC UseParallelGC UseParallelOldGC UseParNewGC UseConcMarkSweepGC UseG1GC UseZGC \
         ZGenerational UseShenandoahGC UseEpsilonGC",
    ),
    (Shape::OneOf(&["satb", "iu", "passive", "generational"]), "ShenandoahGCMode"),
    (Shape::OneOf(&["adaptive", "static", "compact", "aggressive"]), "ShenandoahGCHeuristics"),
    (
        Shape::Bytes,
        "MaxHeapSize InitialHeapSize MinHeapSize SoftMaxHeapSize NewSize MaxNewSize OldSize MaxRAM \
         G1HeapRegionSize ShenandoahRegionSize PretenureSizeThreshold MetaspaceSize \
         MaxMetaspaceSize CompressedClassSpaceSize MaxDirectMemorySize ReservedCodeCacheSize",
    ),
    (
        Shape::Number,
        "MaxRAMPercentage InitialRAMPercentage MinRAMPercentage MaxRAMFraction MinHeapFreeRatio \
         MaxHeapFreeRatio MaxGCPauseMillis GCPauseIntervalMillis GCTimeRatio GCTimeLimit \
         GCHeapFreeLimit ParallelGCThreads ConcGCThreads ActiveProcessorCount NewRatio \
         SurvivorRatio TargetSurvivorRatio InitialTenuringThreshold MaxTenuringThreshold \
         InitiatingHeapOccupancyPercent G1NewSizePercent G1MaxNewSizePercent G1ReservePercent \
         G1HeapWastePercent G1MixedGCCountTarget G1MixedGCLiveThresholdPercent \
         G1RSetUpdatingPauseTimePercent G1ConcRefinementThreads G1PeriodicGCInterval \
         CMSInitiatingOccupancyFraction ZAllocationSpikeTolerance ZCollectionInterval \
         ZUncommitDelay ShenandoahGuaranteedGCInterval SoftRefLRUPolicyMSPerMB \
         GCLockerRetryAllocationCount ObjectAlignmentInBytes LoopStripMiningIter \
         GuaranteedSafepointInterval",
    ),
    (
        Shape::Switch,
        "DisableExplicitGC ExplicitGCInvokesConcurrent UseAdaptiveSizePolicy G1UseAdaptiveIHOP \
         UseDynamicNumberOfGCThreads ParallelRefProcEnabled UseStringDeduplication \
         UseGCOverheadLimit ScavengeBeforeFullGC UseCMSInitiatingOccupancyOnly \
         CMSScavengeBeforeRemark CMSParallelRemarkEnabled CMSClassUnloadingEnabled ClassUnloading \
         ZUncommit ZProactive AlwaysPreTouch UseLargePages UseTransparentHugePages UseNUMA \
         UseCompressedOops UseCompactObjectHeaders UseContainerSupport UseCountedLoopSafepoints \
         UseBiasedLocking ExitOnOutOfMemoryError CrashOnOutOfMemoryError \
         HeapDumpOnOutOfMemoryError",
    ),
];

/// Short options, and the flags that each sets.
const SHORT: [(&str, &[&str]); 3] = [
    ("-Xmx", &["MaxHeapSize"]),
    ("-Xms", &["InitialHeapSize"]),
    ("-Xmn", &["NewSize", "MaxNewSize"]),
];

const COLLECTORS: [(&str, Gc); 8] = [
    ("UseG1GC", Gc::G1),
    ("UseConcMarkSweepGC", Gc::Cms),
    ("UseParallelGC", Gc::Parallel),
    ("UseParallelOldGC", Gc::Parallel),
    ("UseSerialGC", Gc::Serial),
    ("UseZGC", Gc::Z),
    ("UseShenandoahGC", Gc::Shenandoah),
    ("UseEpsilonGC", Gc::Epsilon),
];

/// The known flags among a JVM's options.
#[derive(Clone, Debug, Default)]
pub struct Flags {
    values: Vec<(&'static str, Value)>,
    /// Every option was read, so a flag that is missing has its default.
    is_whole: bool,
}

impl Flags {
    /// Of two options that set one flag, the later wins.
    pub fn among<'a>(options: impl IntoIterator<Item = &'a str>, is_whole: bool) -> Self {
        let mut assigned = HashMap::new();
        for option in options {
            if let Some(flag) = option.strip_prefix("-XX:") {
                assigned.extend(flag.split_once('=').or_else(|| {
                    let (sign, name) = flag.split_at_checked(1)?;
                    Some((name, sign))
                }));
            }
            for (prefix, names) in SHORT {
                let value = option.strip_prefix(prefix);
                assigned.extend(names.iter().filter_map(|&name| Some((name, value?))));
            }
        }
        let known = KNOWN
            .iter()
            .flat_map(|&(shape, names)| names.split_whitespace().map(move |name| (name, shape)));
        let values =
            known.filter_map(|(name, shape)| Some((name, shape.check(assigned.get(name)?)?)));
        Self { values: values.collect(), is_whole }
    }

    /// All that the flags tell of the JVM. `running` is the collector that it is known to run.
    pub fn declarations(&self, running: Option<Gc>) -> [Event; 2] {
        let settings =
            self.values.iter().map(|&(name, value)| Setting { name, value: value.to_smolstr() });
        [Event::Tuning(self.tuning(running)), Event::Settings(settings.collect())]
    }

    fn get(&self, name: &str) -> Option<Value> {
        self.values.iter().find(|(known, _)| *known == name).map(|&(_, value)| value)
    }

    pub fn bytes(&self, name: &str) -> Option<u64> {
        if let Value::Bytes(bytes) = self.get(name)? { Some(bytes) } else { None }
    }

    fn count(&self, name: &str) -> Option<u32> {
        if let Value::Number(number) = self.get(name)? { Some(number as u32) } else { None }
    }

    /// The collector, if a flag chooses it.
    pub fn collector(&self) -> Option<Gc> {
        let chosen =
            COLLECTORS.iter().find(|(name, _)| self.get(name) == Some(Value::Switch(true)));
        chosen.map(|&(_, collector)| collector)
    }

    /// For most of these flags, 0 leaves the choice to the JVM.
    pub(super) fn tuning(&self, running: Option<Gc>) -> Tuning {
        let count = |name| self.count(name).filter(|&count| count > 0);
        let size = |name| self.bytes(name).filter(|&bytes| bytes > 0);
        let is_g1 = running.or_else(|| self.collector()) == Some(Gc::G1);
        let goal = count("MaxGCPauseMillis").map(|millis| Duration::from_millis(millis.into()));
        Tuning {
            processors: count("ActiveProcessorCount"),
            concurrent_threads: self.count("ConcGCThreads").map(|threads| threads.max(1)),
            parallel_threads: count("ParallelGCThreads"),
            pause_goal: goal.or((is_g1 && self.is_whole).then_some(G1_PAUSE_GOAL)),
            // G1 rounds any other size, and not the same way in every release.
            region_bytes: size("G1HeapRegionSize")
                .filter(|&bytes| is_g1 && bytes >= 1 << 20 && bytes.is_power_of_two()),
            metaspace_max: size("MaxMetaspaceSize"),
            ..Tuning::default()
        }
    }
}

impl Shape {
    /// A switch's text is its sign.
    fn check(self, text: &str) -> Option<Value> {
        match self {
            Self::Switch => matches!(text, "+" | "-").then(|| Value::Switch(text == "+")),
            Self::Bytes => integer(text).map(Value::Bytes),
            Self::Number => {
                let fraction = || text.parse().ok().filter(|number| (0.0..1e9).contains(number));
                integer(text).map(|number| number as f64).or_else(fraction).map(Value::Number)
            }
            Self::OneOf(words) => {
                words.iter().find(|&&word| word == text).map(|word| Value::Word(word))
            }
        }
    }
}

/// HotSpot takes any integer in decimal or hexadecimal, and with a unit in either case.
fn integer(text: &str) -> Option<u64> {
    let text = text.to_ascii_lowercase();
    let with_unit = UNITS.iter().find_map(|&(unit, shift)| Some((text.strip_suffix(unit)?, shift)));
    let (digits, shift) = with_unit.unwrap_or((&text, 0));
    let number = match digits.strip_prefix("0x") {
        Some(digits) => u64::from_str_radix(digits, 16),
        None => digits.parse(),
    };
    number.ok()?.checked_mul(1 << shift).filter(|&number| number < UNLIMITED_FROM)
}

/// As a person would type it.
impl fmt::Display for Value {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match *self {
            Self::Switch(is_on) => is_on.fmt(out),
            Self::Number(number) => number.fmt(out),
            Self::Word(word) => word.fmt(out),
            Self::Bytes(bytes) => {
                match UNITS.iter().find(|(_, shift)| bytes > 0 && bytes.trailing_zeros() >= *shift)
                {
                    Some((unit, shift)) => write!(out, "{}{unit}", bytes >> shift),
                    None => bytes.fmt(out),
                }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn flags(options: &str) -> Flags {
        Flags::among(options.split(' '), true)
    }

    fn shown(options: &str) -> String {
        Vec::from_iter(flags(options).values.iter().map(|(name, value)| format!("{name}={value}")))
            .join(" ")
    }

    #[test]
    fn each_way_to_write_a_value_is_shown_the_same() {
        for options in ["-Xmx1g", "-Xmx1024M", "-XX:MaxHeapSize=0x40000000", "-Xmx2g -Xmx1048576k"]
        {
            assert_eq!(shown(options), "MaxHeapSize=1g", "{options}");
        }
        assert_eq!(shown("-Xmn1001"), "NewSize=1001 MaxNewSize=1001");
        assert_eq!(shown("-XX:MaxRAMPercentage=75.000000"), "MaxRAMPercentage=75");
        assert_eq!(shown("-XX:+UseG1GC -XX:-UseG1GC -XX:+UseZGC"), "UseG1GC=false UseZGC=true");
    }

    #[test]
    fn nothing_unknown_or_unchecked_is_shown() {
        let options = "-Dpassword=hunter2 -XX:OnError=hunter2 -XX:+Hunter2 -Xmxhunter2 -XX:é \
                       -XX:MaxGCPauseMillis=hunter2 -XX:ShenandoahGCMode=hunter2 -XX:UseG1GC=1 \
                       -XX:NewRatio=NaN -XX:MaxMetaspaceSize=18446744073709547520 -Xms99999999999t";
        assert_eq!(shown(options), "");
    }

    #[test]
    fn the_default_goal_needs_g1_and_every_option() {
        let goal =
            |flags: Flags, running| flags.tuning(running).pause_goal.map(|goal| goal.as_millis());
        assert_eq!(goal(flags("-Xmx1g"), Some(Gc::G1)), Some(200));
        assert_eq!(goal(flags("-XX:+UseG1GC"), None), Some(200));
        assert_eq!(goal(flags("-Xmx1g"), Some(Gc::Parallel)), None);
        assert_eq!(goal(Flags::among(["-Xmx1g"], false), Some(Gc::G1)), None);
        assert_eq!(goal(Flags::among(["-XX:MaxGCPauseMillis=50"], false), None), Some(50));
    }

    /// Any other figure would replace the one from the host, which knows the cgroup's quota.
    #[test]
    fn processors_come_from_a_flag_or_not_at_all() {
        assert_eq!(flags("-XX:ActiveProcessorCount=3").tuning(None).processors, Some(3));
        assert_eq!(flags("-XX:ActiveProcessorCount=-1").tuning(None).processors, None);
    }
}
