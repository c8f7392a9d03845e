//! Perfdata recorded from real JVMs, with what `jstat` read from it. Needs no JDK.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::os::unix::fs::FileExt;
use std::path::PathBuf;
use std::sync::Arc;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use tenured::collector::{Runtime, Snapshot};
use tenured::event::{Identity, Report};
use tenured::export::{Exporter, Settings};
use tenured::metric::Group;
use tenured::source::hotspot::perfdata::layout::{Image, Place};
use tenured::source::hotspot::perfdata::{Region, Watcher};
use tenured_testkit::{Jdk, Scrape, assert_golden, need};

const RECORDINGS: [(&str, u32, &str); 5] = [
    ("cms", 8, "-XX:+UseConcMarkSweepGC"),
    ("g1", 17, "-XX:+UseG1GC"),
    ("parallel", 21, "-XX:+UseParallelGC"),
    ("serial", 25, "-XX:+UseSerialGC"),
    ("zgc", 25, "-XX:+UseZGC"),
];

fn fixture(collector: &str, version: u32, extension: &str) -> PathBuf {
    let name = format!("tests/fixtures/perfdata/jdk{version}-{collector}.{extension}");
    PathBuf::from(env!("CARGO_MANIFEST_DIR")).join(name)
}

/// Reads `file` as a JVM that started after the daemon.
fn runtime(file: File, application: &str, pid: usize) -> Option<Arc<Runtime>> {
    let (mut watcher, mut report) = (Watcher::new(Region::of_file(file), true), Report::default());
    watcher.finish(&mut report);
    let facts = watcher.facts()?.clone();
    let identity = Identity {
        application: application.into(),
        pid: pid.to_string().into(),
        runtime: "hotspot".into(),
        version: facts.version,
        collector: facts.collector,
        started: facts.started,
        ..Identity::default()
    };
    let mut runtime = Runtime::new(identity, Arc::default());
    runtime.absorb(&mut report);
    Some(Arc::new(runtime))
}

fn page(runtimes: Vec<Arc<Runtime>>, enable: &[Group]) -> String {
    let exporter = Exporter::new(&Settings { enable: enable.to_vec(), ..Settings::default() });
    let mut page = Vec::new();
    exporter.write_runtimes(&Snapshot { runtimes, ..Snapshot::default() }, &mut page).unwrap();
    String::from_utf8(page).unwrap()
}

fn recorded_page(enable: &[Group]) -> String {
    let read = |(index, (collector, version, _))| {
        let file = File::open(fixture(collector, version, "perfdata")).unwrap();
        runtime(file, collector, index + 1).unwrap()
    };
    page(RECORDINGS.into_iter().enumerate().map(read).collect(), enable)
}

#[test]
fn sizes_and_counts_are_jstats() {
    let scrape = Scrape::parse(&recorded_page(&[]));
    for (collector, version, _) in RECORDINGS {
        let scrape = scrape.with("application", collector);
        let jstat = fs::read(fixture(collector, version, "jstat.json")).unwrap();
        let jstat: BTreeMap<String, f64> = serde_json::from_slice(&jstat).unwrap();
        let sum = |names: &[&str]| names.iter().filter_map(|&name| jstat.get(name)).sum::<f64>();
        assert_eq!(scrape.label_values("runtime_info", "collector"), [collector]);
        assert_eq!(scrape.value("gc_collections_total"), Some(sum(&["YGC", "FGC", "CGC"])));

        let old = scrape.with("space", "old");
        for (ours, columns) in [
            (old.value("heap_space_used_bytes"), &["OU"][..]),
            (old.value("heap_space_capacity_bytes"), &["OC"]),
            (scrape.value("heap_used_bytes"), &["EU", "S0U", "S1U", "OU"]),
            (scrape.value("heap_capacity_bytes"), &["EC", "S0C", "S1C", "OC"]),
            (scrape.value("metaspace_used_bytes"), &["MU"]),
        ] {
            let error_kib = (ours.unwrap() / 1024.0 - sum(columns)).abs();
            assert!(error_kib <= 0.2, "{collector} {columns:?}: {ours:?} against {jstat:?}");
        }
        assert_eq!(scrape.value("heap_max_bytes"), Some(f64::from(64 << 20)), "{collector}");
        assert!(scrape.samples.len() <= 250, "{collector} has {} series", scrape.samples.len());
    }
}

#[test]
fn an_eden_that_the_jvm_does_not_sample_has_no_series() {
    let eden = Scrape::parse(&recorded_page(&[])).with("space", "eden");
    assert_eq!(
        eden.label_values("heap_space_used_bytes", "application"),
        ["cms", "g1", "parallel"]
    );
}

#[test]
fn a_jvm_that_has_not_stored_its_start_time_yet_is_waited_for() {
    let started = fs::read(fixture("g1", 17, "perfdata")).unwrap();
    let image = Image::parse(&started).unwrap();
    let birth = image.entries().unwrap().into_iter().find_map(|entry| match entry.place {
        Place::Long(place) if entry.name == b"sun.rt.createVmBeginTime" => image.long(place),
        _ => None,
    });
    let mut starting = started.clone();
    while let Some(word) =
        starting.chunks_mut(8).find(|word| **word == birth.unwrap().to_le_bytes())
    {
        word.fill(0);
    }

    let file = tempfile::tempfile().unwrap();
    let mut watcher = Watcher::new(Region::of_file(file.try_clone().unwrap()), true);
    for bytes in [&[], &starting[..], &started] {
        file.write_all_at(bytes, 0).unwrap();
        watcher.poll(&mut Report::default()).unwrap();
        assert_eq!(watcher.facts().is_some(), bytes == started);
    }
}

#[test]
fn the_page_is_the_golden_one() {
    let page = recorded_page(&[Group::ParallelPolicy]);
    let without_buckets = page.split_inclusive('\n').filter(|line| !line.contains("_bucket{"));
    assert_golden("tests/golden/metrics.txt", &without_buckets.collect::<String>());
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

    #[test]
    fn no_damage_gives_a_panic_or_a_negative_value(
        (collector, version, _) in prop::sample::select(&RECORDINGS),
        damage in prop::collection::vec(any::<(prop::sample::Index, u8)>(), 1..40),
    ) {
        let mut bytes = fs::read(fixture(collector, version, "perfdata")).unwrap();
        for (at, byte) in damage {
            *at.get_mut(&mut bytes) = byte;
        }
        let file = tempfile::tempfile().unwrap();
        file.write_all_at(&bytes, 0).unwrap();
        let scrape = Scrape::parse(&page(runtime(file, "any", 1).into_iter().collect(), &[]));
        prop_assert!(scrape.samples.iter().all(|sample| sample.value.is_finite() && sample.value >= 0.0));
    }
}

#[test]
#[ignore = "rewrites the fixtures"]
fn record() {
    for (collector, version, option) in RECORDINGS {
        let jdk = need!(Jdk::find(version));
        let mut jvm = jdk.puppet([option, "-Xms64m", "-Xmx64m"]);
        for command in ["retain 8", "allocate 200 5", "gc", "allocate 100 5", "gc"] {
            jvm.run(command);
        }
        let path = fixture(collector, version, "perfdata");
        fs::write(&path, without_paths(&fs::read(jvm.perfdata()).unwrap())).unwrap();
        let jstat = serde_json::to_string(&jdk.jstat(format!("file://{}", path.display())));
        fs::write(fixture(collector, version, "jstat.json"), jstat.unwrap() + "\n").unwrap();
    }
}

/// Blanks each string that tells of the machine that it was recorded on.
fn without_paths(perfdata: &[u8]) -> Vec<u8> {
    let image = Image::parse(perfdata).unwrap();
    let mut blanked = perfdata[..image.prologue.used].to_vec();
    for entry in image.entries().unwrap() {
        let Place::Text(place) = entry.place else { continue };
        let text = image.text(place);
        if text.contains(&b'/') || entry.name.ends_with(b"internalVersion") {
            let offset = text.as_ptr().addr() - perfdata.as_ptr().addr();
            blanked[offset..][..text.len()].fill(0);
        }
    }
    blanked
}
