//! Takes what a decoder reports through the model and the exporter, and checks the page.
//!
//! This is the one slow target. It finds the values that a decoder lets pass and the model cannot bear.

use std::collections::HashSet;
use std::sync::{Arc, LazyLock};

use tenured::collector::{Runtime, Snapshot};
use tenured::event::Identity;
use tenured::export::{self, Exporter};
use tenured::metric::Group;
use tenured::policy;

use super::{Decoder, Target, log, memory, perfdata, segment};

pub const TARGET: Target =
    Target { name: "page", max_len: segment::TARGET.max_len + 1, seeds, run };

/// The first byte of an input chooses among these.
const SOURCES: [(Target, Decoder); 6] = [
    (segment::TARGET, segment::decode),
    (perfdata::COUNTERS, perfdata::decode),
    (log::TARGET, log::decode),
    (memory::GO, memory::decode_go),
    (memory::DOTNET, memory::decode_dotnet),
    (memory::CPYTHON, memory::decode_cpython),
];
const SEEDS_OF_ONE_SOURCE: usize = 30;

/// Slopes, Parallel GC's decision codes and a publisher's own gauges.
const SIGNED: [&str; 3] = ["_slope_", "_decision", "tenured_policy_"];

static EXPORTER: LazyLock<Exporter> = LazyLock::new(|| {
    let enable = Group::ALL.map(|(group, ..)| group).into();
    Exporter::new(&export::Settings { enable, ..Default::default() })
});

fn seeds() -> Vec<Vec<u8>> {
    let mut seeds = Vec::new();
    for (choice, (target, _)) in (0..).zip(SOURCES) {
        let mut fruitful = (target.seeds)();
        fruitful.retain(|seed| (target.run)(seed) > 0);
        let sample = fruitful.iter().step_by(fruitful.len().div_ceil(SEEDS_OF_ONE_SOURCE));
        seeds.extend(sample.map(|seed| [&[choice], &seed[..]].concat()));
    }
    seeds
}

fn run(input: &[u8]) -> usize {
    let Some((&choice, input)) = input.split_first() else { return 0 };
    let identity = Identity { application: "a".into(), pid: "1".into(), ..Identity::default() };
    let settings = policy::Settings { phase_detail: true, ..Default::default() };
    let mut runtime = Runtime::new(identity, Arc::new(settings));
    let (_, decode) = SOURCES[usize::from(choice) % SOURCES.len()];
    decode(input, &mut |mut report| runtime.absorb(&mut report));

    let snapshot = Snapshot { runtimes: vec![Arc::new(runtime)], ..Snapshot::default() };
    let mut page = Vec::new();
    EXPORTER.write_runtimes(&snapshot, &mut page).unwrap();
    check(str::from_utf8(&page).unwrap())
}

/// Panics if a series is repeated, infinite, NaN or negative. Returns how many tell of pauses.
fn check(page: &str) -> usize {
    let mut seen = HashSet::new();
    for line in page.split_terminator('\n').filter(|line| !line.starts_with('#')) {
        let (series, value) = line.rsplit_once(' ').unwrap();
        let (name, value) = (series.split_once('{').unwrap().0, value.parse::<f64>().unwrap());
        assert!(value.is_finite(), "{line}");
        assert!(value >= 0.0 || SIGNED.iter().any(|part| name.contains(part)), "{line}");
        assert!(seen.insert(series), "{series} is repeated");
    }
    seen.iter().filter(|series| series.starts_with("tenured_gc_pause_")).count()
}
