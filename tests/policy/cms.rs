//! CMS, driven into concurrent mode failure, against the oracle's reading of the same log.

use std::fs;

use regex_lite::{Captures, Regex};
use rustix::process::Signal;
use tenured_testkit::{Jdk, daemon, wait_until};

use crate::oracle::{self, Record, Setup, What};
use crate::{numbers, on_jdks, value};

const KIB: f64 = 1024.0;

/// The old generation starts small, so that it is resized. Without perfdata, whose promotion
/// samples depend on how polls fall, every figure comes from the log.
const OPTIONS: &str = "-XX:+UseConcMarkSweepGC -XX:-UsePerfData -Xms32m -Xmx64m -Xmn8m \
    -XX:ParallelGCThreads=2 -XX:CMSInitiatingOccupancyFraction=60 -XX:+UseCMSInitiatingOccupancyOnly \
    -XX:CMSWaitDuration=20 -XX:CMSMaxAbortablePrecleanTime=20";

on_jdks!(agrees_with_the_oracle: cms_on_8 = 8, cms_on_11 = 11);

fn agrees_with_the_oracle(jdk: &Jdk) {
    let daemon = daemon!().config("policy.pause_goal = '1us'").start();
    let logging = match jdk.version {
        8 => "-Xloggc:gc.log -XX:+PrintGCDetails",
        _ => "-Xlog:gc*,gc=debug:file=gc.log:uptimenanos,tags",
    };
    let mut jvm = jdk.puppet(OPTIONS.split_whitespace().chain(logging.split(' ')));
    daemon.watches(jvm.pid());
    // A torn log has no one right reading, so the daemon gets JDK 8's only once it has been mended.
    let is_legacy = jdk.version == 8;
    if is_legacy {
        daemon.process.stop();
    }
    let read =
        |log: &str| if is_legacy { legacy_records(&mended(log)) } else { unified_records(log) };
    let count =
        |records: &[Record], what| records.iter().filter(|record| record.what == what).count();

    jvm.run("retain 18");
    wait_until("a few cycles have finished", || {
        jvm.run("allocate 30 40 100");
        (count(&read(&jvm.read("gc.log")), What::Sweep) >= 4).then_some(())
    });
    jvm.run("retain 42");
    wait_until("concurrent mode has failed twice", || {
        jvm.run("allocate 30 90");
        (jvm.read("gc.log").matches("oncurrent mode failure").count() >= 2).then_some(())
    });
    // With the old generation empty, no new cycle starts.
    jvm.run("release");
    jvm.run("gc");
    if is_legacy {
        jvm.process.stop();
        fs::write(jvm.dir().join("gc.log"), mended(&jvm.read("gc.log"))).unwrap();
        daemon.process.signal(Signal::CONT);
    }
    let scrape = daemon.wait_for(jvm.pid(), "it has read the last collection", |scrape| {
        scrape.with("cause", "system_gc").value("gc_cause_pauses_total") == Some(1.0)
    });

    let log = jvm.read("gc.log");
    let processors = rustix::thread::sched_getaffinity(None).unwrap().count().into();
    let expected = oracle::expected(&read(&log), &Setup { processors, marking_threads: 1.0 });
    assert!(expected.len() >= 29, "rows are missing from {expected:#?}");
    let wrong = expected.iter().filter_map(|(selector, &expected)| {
        let actual = value(&scrape, selector);
        let is_close = (actual - expected).abs() <= 0.001 * expected.abs();
        (!is_close).then(|| format!("{selector}: {actual}, not {expected}\n"))
    });
    let wrong: String = wrong.collect();
    assert!(wrong.is_empty(), "{wrong}\n{log}");

    let failures = log.matches("oncurrent mode failure").count() as f64;
    assert_eq!(value(&scrape, "gc_incidents_total incident=concurrent_mode_failure"), failures);
    assert_eq!(value(&scrape, "gc_young_shrink_advised"), 1.0);
    let young_slopes = scrape.with("generation", "young");
    assert!(young_slopes.samples.is_empty(), "-Xmn fixes the young size, yet: {young_slopes}");
}

/// JDK 8 writes a stamp and its message apart, and another thread's text can come between them.
/// This gives each message the latest stamp, and takes away any other.
fn mended(log: &str) -> String {
    let stamp_or_message = r"(\d+\.\d{3}: )|\[(?:GC \(|Full GC|CMS|ParNew|Rescan|weak|class|scrub)";
    let mut latest = String::new();
    let mend = |found: &Captures| match found.get(1) {
        Some(stamp) => {
            latest = stamp.as_str().to_owned();
            String::new()
        }
        None => format!("{latest}{}", &found[0]),
    };
    Regex::new(stamp_or_message).unwrap().replace_all(log, mend).into_owned()
}

#[test]
fn mending_moves_a_stray_stamp_and_leaves_a_whole_log_alone() {
    let torn = "1.000: 1.001: [GC (Allocation Failure) 1.001: [ParNew[CMS-concurrent-sweep-start]";
    let whole = "1.001: [GC (Allocation Failure) 1.001: [ParNew1.001: [CMS-concurrent-sweep-start]";
    assert_eq!([mended(torn), mended(whole)], [whole; 2]);
}

const SWEEP_START: Record =
    Record { what: What::SweepStart, end: 0.0, seconds: 0.0, old: None, young_capacity: None };

fn what_is(title: &str) -> What {
    let title = title.to_lowercase();
    let known = [
        ("system.gc", What::Requested),
        ("full", What::Compacting),
        ("initial mark", What::InitialMark),
        ("remark", What::Remark),
        ("mark", What::Mark),
        ("preclean", What::Preclean),
        ("sweep", What::Sweep),
        ("reset", What::Reset),
    ];
    known.into_iter().find(|(word, _)| title.contains(word)).map_or(What::Young, |(_, what)| what)
}

/// The concurrent thread's messages cut into pauses, which are what is left without them.
fn legacy_records(log: &str) -> Vec<Record> {
    let phase =
        Regex::new(r"(\d+\.\d{3}): \[CMS-concurrent-([a-z-]+)(?:: [\d.]+/([\d.]+) secs)?\]")
            .unwrap();
    let noise = Regex::new(r" ?\[Times[^\]]*\] | CMS: abort preclean due to time ").unwrap();
    let (mut records, mut pause) = (Vec::new(), String::new());
    for line in log.lines().skip_while(|line| !line.contains("[GC")) {
        records.extend(phase.captures_iter(line).filter_map(|found| match found.get(3) {
            None => (&found[2] == "sweep-start").then_some(SWEEP_START),
            Some(seconds) => {
                let (end, seconds) = (found[1].parse().unwrap(), seconds.as_str().parse().unwrap());
                Some(Record { what: what_is(&found[2]), end, seconds, ..SWEEP_START })
            }
        }));
        pause += &noise.replace_all(&phase.replace_all(line, ""), "");
        if pause.contains('[') && pause.matches('[').count() == pause.matches(']').count() {
            records.push(legacy_pause(&std::mem::take(&mut pause)));
        }
    }
    records
}

fn legacy_pause(text: &str) -> Record {
    let [start] = numbers(text, r"(\d+\.\d{3}): \[")[0];
    let [seconds] = numbers(text, r", ([\d.]+) secs\]").pop().unwrap();
    let compaction = numbers(text, r"\[CMS(?: \([a-z ]+\))?: (\d+)K->(\d+)K\((\d+)K\)").pop();
    let marking = numbers(text, r"CMS-[a-z-]+: (\d+)K\((\d+)K\)").pop();
    let young = numbers::<6>(
        text,
        r"ParNew: (\d+)K->(\d+)K\((\d+)K\), [\d.]+ secs\] (\d+)K->(\d+)K\((\d+)K\)",
    )
    .pop();
    let old = compaction
        .or(marking.map(|[used, capacity]| [used, used, capacity]))
        .or(young.map(|sizes| [0, 1, 2].map(|n| sizes[n + 3] - sizes[n])));
    let what = match what_is(text.split_once(')').unwrap().0) {
        What::Young if compaction.is_some() => What::Compacting,
        what => what,
    };
    let young_capacity = young.map(|sizes| sizes[2] * KIB);
    Record {
        what,
        end: start + seconds,
        seconds,
        old: old.map(|sizes| sizes.map(|kib| kib * KIB)),
        young_capacity,
    }
}

fn unified_records(log: &str) -> Vec<Record> {
    let ending =
        Regex::new(r"^\[(\d+)ns\]\[gc *\] GC\(\d+\) ((?:Pause|Concurrent) [A-Z].*) ([\d.]+)ms$")
            .unwrap();
    let mut records: Vec<Record> = Vec::new();
    let (mut old, mut young_capacity, mut in_young, mut turned_full) = (None, None, false, false);
    for line in log.lines() {
        let sizes = |name| {
            numbers(line, &format!(r"{name}: (\d+)K->(\d+)K\((\d+)K\)"))
                .pop()
                .map(|sizes: [f64; 3]| sizes.map(|kib| kib * KIB))
        };
        if line.contains("gc,heap") {
            old = sizes("CMS").or(old);
            young_capacity = sizes("ParNew").map(|sizes| sizes[2]).or(young_capacity);
            if let Some(reset) = records.last_mut().filter(|record| record.what == What::Reset) {
                reset.old = sizes("Old").or(reset.old);
            }
        }
        records.extend(line.ends_with("Concurrent Sweep").then_some(SWEEP_START));
        in_young |= line.contains("gc,start") && line.contains("Pause Young");
        let Some(ended) = ending.captures(line) else { continue };
        let what = match what_is(&ended[2]) {
            What::Compacting if in_young => {
                turned_full = true;
                continue;
            }
            What::Young if std::mem::take(&mut turned_full) => What::Compacting,
            what => what,
        };
        let is_pause = ended[2].starts_with("Pause");
        in_young &= !is_pause;
        records.push(Record {
            what,
            end: ended[1].parse::<f64>().unwrap() / 1e9,
            seconds: ended[3].parse::<f64>().unwrap() / 1e3,
            old: old.take_if(|_| is_pause),
            young_capacity,
        });
    }
    records
}
