//! What the parser makes of recorded logs, beside what their text says.

use std::collections::BTreeSet;

use tenured::event::{ConcurrentPhase, Event, Incident, Kind, Pause, Promoted, RememberedSet};
use tenured::source::hotspot::log::parse::Parser;
use tenured_testkit::assert_close;

use crate::fixtures::{self, WORKER_LOGS, events, pauses, read};
use crate::oracle::{self, numbers};

fn seconds(pauses: &[Pause]) -> f64 {
    pauses.iter().map(|pause| pause.duration.as_secs_f64()).sum()
}

fn of_kind(log: &str, kind: Kind) -> Vec<Pause> {
    pauses(log).into_iter().filter(|pause| pause.kind == kind).collect()
}

fn concurrent(log: &str, name: &str) -> Vec<ConcurrentPhase> {
    let phase = |event| if let Event::Concurrent(phase) = event { Some(phase) } else { None };
    events(log).into_iter().filter_map(phase).filter(|phase| phase.name == name).collect()
}

/// How often `phrase` is in the log, which must be at least once.
#[track_caller]
fn occurrences(log: &str, phrase: &str) -> usize {
    let count = log.matches(phrase).count();
    assert!(count > 0, "this recording has no {phrase:?}");
    count
}

#[test]
fn every_line_is_known_and_the_jvm_is_named() {
    for (name, log) in fixtures::all() {
        let mut parser = Parser::default();
        parser.feed(log.as_bytes());
        assert_eq!(parser.tally().unknown_lines, 0, "{name}");
        let collector = parser.facts().collector.unwrap().label();
        assert!(name.contains(collector), "{name} is not of {collector}");
        assert!(!log.contains("Version: ") || parser.facts().version.is_some(), "{name}");
        if let Some(version) = &parser.facts().version {
            let release = version.trim_start_matches("1.").split('.').next().unwrap();
            assert!(name.starts_with(&format!("jdk{release}-")), "{name} is not of {version}");
        }
    }
}

#[test]
fn pauses_that_do_not_nest_are_all_counted() {
    for (name, log) in fixtures::all()
        .iter()
        .filter(|(name, _)| !name.contains("cms") && name != "jdk11-serial.log")
    {
        let (found, expected) = (pauses(log), oracle::pauses(log));
        assert_eq!(found.len(), expected.len(), "{name}");
        assert_close(name, seconds(&found), expected.iter().sum(), 1e-9);
        assert!(
            found.iter().all(|pause| pause.kind != Kind::Unknown && pause.cause.as_deref() != Some("other")),
            "{name}"
        );
    }
}

#[test]
fn a_pause_inside_another_counts_once_with_or_without_start_lines() {
    for name in ["jdk11-serial.log", "jdk11-cms.log"] {
        let log = read(name);
        let (mut depth, mut outermost) = (0, Vec::new());
        for line in log.lines().filter(|line| line.contains(") Pause ")) {
            depth += if line.ends_with("ms") { -1 } else { 1 };
            outermost.extend(oracle::pauses(line).into_iter().filter(|_| depth == 0));
        }
        assert!(outermost.len() < oracle::pauses(&log).len(), "nothing nests in {name}");
        let thin: String =
            log.split_inclusive('\n').filter(|line| !line.contains("][gc,")).collect();
        for log in [&log, &thin] {
            assert_eq!(pauses(log).len(), outermost.len(), "{name}");
            assert_close(name, seconds(&pauses(log)), outermost.iter().sum(), 1e-9);
            assert_eq!(
                of_kind(log, Kind::Full).len(),
                numbers(log, r"Pause Full .* ([\d.]+)ms").len()
            );
        }
    }
}

#[test]
fn a_legacy_remark_includes_the_young_collection_inside_it() {
    let log = read("jdk8-cms.log");
    let remarks: Vec<_> =
        pauses(&log).into_iter().filter(|pause| pause.step.as_deref() == Some("remark")).collect();
    let expected = numbers(&log, r"CMS-remark: [^\]]*\] \S+ ([\d.]+) secs");
    assert_eq!(remarks.len(), occurrences(&log, "CMS-remark"));
    assert_close("remarks", seconds(&remarks), expected.iter().sum(), 1e-9);
    assert!(
        remarks
            .iter()
            .all(|pause| pause.phases.iter().any(|phase| phase.name == "young_collection"))
    );
    assert_eq!(
        of_kind(&log, Kind::Young).len(),
        numbers(&log, r"Failure\) \S+ \[ParNew: \S+ \S+ secs\] (\d+)K->").len()
    );
}

#[test]
fn main_phases_keep_their_names_and_add_up_to_g1s_own_wall_times() {
    let common = [
        "pre_evacuate",
        "ext_root_scanning",
        "scan_heap_roots",
        "code_root_scanning",
        "object_copy",
        "termination",
        "worker_other",
        "worker_wait",
        "reference_processing",
        "post_evacuate",
    ];
    for version in WORKER_LOGS {
        let log = read(&format!("jdk{version}-g1-workers.log"));
        let young = of_kind(&log, Kind::Young);
        let main =
            || young.iter().flat_map(|pause| &pause.phases).filter(|phase| phase.within.is_none());
        let names: BTreeSet<_> = main().map(|phase| phase.name.as_str()).collect();
        assert!(
            common.iter().all(|name| names.contains(name)) && names.len() <= 13,
            "{version}: {names:?}"
        );

        // JDK 8 has no rows for what comes before and after evacuation.
        if version > 8 {
            let claimed: f64 = main().map(|phase| phase.time.as_secs_f64()).sum();
            let walls = numbers(&log, r"\)   (?:.*Collection Set|Merge Heap Roots): ([\d.]+)ms");
            assert_close(&format!("JDK {version}"), claimed * 1e3, walls.iter().sum(), 0.005);
        }
    }
}

#[test]
fn worker_statistics_and_work_items_are_the_logs_own() {
    for version in WORKER_LOGS {
        let log = read(&format!("jdk{version}-g1-workers.log"));
        let young = of_kind(&log, Kind::Young);
        let named = |name| {
            young.iter().flat_map(|pause| &pause.phases).filter(move |phase| phase.name == name)
        };
        let column = |row, column| numbers(&log, &format!(r"{row}.* {column}: +([\d.]+)"));
        let copying: Vec<_> = named("object_copy").map(|phase| phase.workers.unwrap()).collect();
        assert_eq!(copying.len(), young.len());
        for (title, ours) in
            [("Min", copying[0].min), ("Max", copying[0].max), ("Sum", copying[0].sum)]
        {
            assert_close(title, ours * 1e3, column("Object Copy", title)[0], 1e-9);
        }
        let workers = numbers(&log, r"(?:Parallel Time|Object Copy).*Workers: (\d+)");
        assert_eq!(f64::from(copying[0].count), workers[0]);
        let attempts: Vec<_> =
            named("termination").map(|phase| phase.items[0].spread.sum).collect();
        assert_eq!(attempts, column("Termination Attempts", "Sum"), "JDK {version}");
    }
}

#[test]
fn work_items_go_to_the_phase_that_they_are_indented_under() {
    let young = of_kind(&read("jdk25-g1-workers.log"), Kind::Young);
    let items = |name| {
        let phase = young[0].phases.iter().find(|phase| phase.name == name).unwrap();
        phase.items.iter().map(|item| item.name.as_str()).collect::<Vec<_>>()
    };
    assert_eq!(items("log_buffers"), ["dirty_cards", "skipped_cards"]);
    assert_eq!(items("remembered_sets").len(), 9);
}

#[test]
fn the_rows_of_g1s_second_card_table_are_known() {
    for version in [26, 27] {
        let log = read(&format!("jdk{version}-g1-workers.log"));
        let young = of_kind(&log, Kind::Young);
        let named = |name| {
            young.iter().flat_map(|pause| &pause.phases).filter(move |phase| phase.name == name)
        };
        for (name, row) in [
            ("refinement_table", "Merge Refinement Table"),
            ("clear_card_table", "Clear Pending Cards"),
            ("retire_tlabs", "JavaThread Retire TLABs"),
            ("merge_thread_state", "Per-Thread State"),
        ] {
            assert_eq!(named(name).count(), occurrences(&log, row), "{name} on JDK {version}");
        }
        let items = named("merge_thread_state").flat_map(|phase| &phase.items);
        let marked = items.filter(|item| item.name == "marked_cards").map(|item| item.spread.sum);
        assert_eq!(Vec::from_iter(marked), numbers(&log, r"Marked Cards.*Sum: (\d+)"));
    }
}

#[test]
fn full_collections_have_the_same_phases_in_every_collector() {
    for name in [
        "jdk11-serial.log",
        "jdk11-cms.log",
        "jdk25-parallel.log",
        "jdk17-g1.log",
        "jdk25-g1-workers.log",
    ] {
        let full = of_kind(&read(name), Kind::Full).pop().unwrap();
        let main: Vec<_> = full
            .phases
            .iter()
            .filter(|phase| phase.within.is_none())
            .map(|phase| phase.name.as_str())
            .collect();
        assert_eq!(
            main[..4],
            ["mark", "prepare_compaction", "adjust_pointers", "compact"],
            "{name}"
        );
        assert!(full.explicit && full.cause.as_deref() == Some("system_gc"), "{name}");
    }
}

#[test]
fn promotion_is_the_old_generations_growth() {
    let promoted = |log: &str| {
        let bytes =
            |pause: Pause| if let Promoted::Bytes(bytes) = pause.promoted { bytes } else { 0 };
        pauses(log).into_iter().map(bytes).sum::<u64>() as f64
    };
    let sum = |log: &str, pattern: &str| numbers(log, pattern).iter().sum::<f64>();

    let log = read("jdk25-parallel.log");
    let young = |side| sum(&log, &format!(r"ParOldGen: {side}.*\n.*\n.*Pause Young"));
    assert_eq!(promoted(&log), (young(r"\S+->(\d+)K") - young(r"(\d+)K")) * 1024.0);

    let log = read("jdk8-parallel.log");
    let figure = |pattern| sum(&log, &format!(r"(?m)^\[PSYoungGen: {pattern}"));
    let young_fall = figure(r"(\d+)K") - figure(r"\d+K->(\d+)K");
    let heap_fall = figure(r"\S+ (\d+)K") - figure(r"\S+ \d+K->(\d+)K");
    assert_close("JDK 8", promoted(&log), (young_fall - heap_fall) * 1024.0, 1e-3);
    assert!(pauses(&log).iter().all(|pause| pause.promoted != Promoted::Ambiguous));

    let log = read("jdk21-g1-workers.log");
    let copied = sum(&log, r"Old PLAB .*, used: (\d+)B")
        + sum(&log, r"Old other .*, direct allocated: (\d+)B");
    assert_eq!(promoted(&log), copied);

    let log = read("jdk17-g1.log");
    let mixed: Vec<_> =
        pauses(&log).into_iter().filter(|pause| pause.step.as_deref() == Some("mixed")).collect();
    assert_eq!(2 * mixed.len(), occurrences(&log, "(Mixed)"));
    assert!(mixed.iter().all(|pause| pause.promoted == Promoted::Ambiguous));
}

#[test]
fn a_g1_log_without_its_header_gives_the_same_occupancies() {
    let log = read("jdk17-g1.log");
    let occupancies = |log| {
        pauses(log)
            .iter()
            .map(|pause| (pause.before.old_used, pause.after.old_used))
            .collect::<Vec<_>>()
    };
    assert_eq!(occupancies(&log[log.find("GC(0)").unwrap()..]), occupancies(&log));
    assert_eq!(pauses(&log)[0].after.old_max, Some(64 << 20));
}

#[test]
fn incidents_are_counted_once_each() {
    for (name, incident, phrase) in [
        ("jdk25-g1-failure.log", Incident::EvacuationFailure, "(Evacuation Failure"),
        ("jdk8-g1.log", Incident::EvacuationFailure, "-- "),
        ("jdk8-cms.log", Incident::ConcurrentModeFailure, "(concurrent mode failure)"),
        ("jdk11-cms.log", Incident::ConcurrentModeFailure, "Concurrent mode failure"),
        ("jdk8-g1.log", Incident::HumongousAllocation, "(G1 Humongous Allocation)"),
        ("jdk25-zgc.log", Incident::AllocationStall, "Allocation Stall (main)"),
    ] {
        let log = read(name);
        let found = events(&log)
            .into_iter()
            .filter(|event| matches!(event, Event::Incident { kind, .. } if *kind == incident));
        assert_eq!(found.count(), occurrences(&log, phrase), "{name}");
    }
}

#[test]
fn remembered_set_readings_add_up_to_the_summaries() {
    type Field = fn(&RememberedSet) -> Option<u64>;
    let cases: [(&[u32], Field, &str); 7] = [
        (&[8, 11], |set| set.concurrent_cards, r"Processed (\d+) cards"),
        (&[8, 11], |set| set.refinement_buffers, r"(\d+) \(.*by concurrent RS"),
        (&[17, 21, 25], |set| set.concurrent_cards, r"Concurrent refinement: .*refined: (\d+)"),
        (&[26, 27], |set| set.concurrent_cards, r"Refinement: sweep.* refined: (\d+)"),
        (&[8, 11, 17], |set| set.coarsenings, r"Did (\d+) coarsenings"),
        (&[21, 25], |set| set.size_bytes, r"rem sets sizes = (\d+)"),
        (&WORKER_LOGS, |pause| pause.occupied_cards, r"(\d+) occupied cards"),
    ];
    for (versions, field, pattern) in cases {
        for version in versions {
            let log = read(&format!("jdk{version}-g1-workers.log"));
            let value =
                |event| if let Event::RememberedSet(set) = event { field(&set) } else { None };
            let found: Vec<_> =
                events(&log).into_iter().filter_map(value).map(|size| size as f64).collect();
            assert!(!found.is_empty(), "JDK {version} gave no {pattern}");
            assert_eq!(
                found,
                numbers(log.split("Cumulative").next().unwrap(), pattern),
                "JDK {version}"
            );
        }
    }
}

#[test]
fn concurrent_phases_have_their_wall_times() {
    for (name, phase, pattern, unit) in [
        ("jdk8-cms.log", "mark", r"CMS-concurrent-mark: [\d.]+/([\d.]+)", 1.0),
        ("jdk11-cms.log", "sweep", r"Concurrent Sweep ([\d.]+)ms", 1e-3),
        ("jdk17-g1.log", "mark", r"Concurrent Mark From Roots ([\d.]+)ms", 1e-3),
        ("jdk17-g1.log", "cycle", r"Concurrent Mark Cycle ([\d.]+)ms", 1e-3),
        ("jdk25-zgc.log", "cycle", r"Major Collection .* ([\d.]+)s", 1.0),
        ("jdk25-zgc.log", "young_mark", r"[yY]: Concurrent Mark (?:Continue )?([\d.]+)ms", 1e-3),
        ("jdk21-shenandoah.log", "evacuate", r"Concurrent evacuation ([\d.]+)ms", 1e-3),
    ] {
        let log = read(name);
        let (found, expected) = (concurrent(&log, phase), numbers(&log, pattern));
        assert!(!found.is_empty() && found.len() == expected.len(), "{phase} in {name}");
        let total = found.iter().map(|phase| phase.duration.as_secs_f64()).sum();
        assert_close(name, total, expected.iter().sum::<f64>() * unit, 1e-9);
    }
}

#[test]
fn cycles_tell_what_they_left() {
    let log = read("jdk17-zgc.log");
    let left: Vec<_> = concurrent(&log, "cycle")
        .iter()
        .map(|phase| (phase.after.heap_used.unwrap() >> 20) as f64)
        .collect();
    assert_eq!(left, numbers(&log, r"Garbage Collection .*->(\d+)M"));

    let log = read("jdk11-cms.log");
    let left = concurrent(&log, "reset").into_iter().filter_map(|phase| phase.after.old_used);
    assert_eq!(
        left.map(|size| (size >> 10) as f64).collect::<Vec<_>>(),
        numbers(&log, r"Concurrent Reset \d.*\n.*\n.* Old: \d+K->(\d+)K")
    );

    let log = read("jdk21-shenandoah.log");
    let last = concurrent(&log, "cycle").pop().unwrap().after.heap_used.unwrap() >> 20;
    assert_eq!(Some(&(last as f64)), numbers(&log, r"Concurrent cleanup \d+M->(\d+)M").last());
    assert!(pauses(&log).last().unwrap().explicit);
}

/// Forms from JDKs that the project does not record.
#[test]
fn older_wordings_are_understood() {
    for (line, kind, step) in [
        (
            "GC(3) Pause Initial Mark (G1 Humongous Allocation) 9M->3M(64M) 1.000ms",
            Kind::Young,
            "concurrent_start",
        ),
        ("GC(3) Pause Mixed (G1 Evacuation Pause) 9M->3M(64M) 1.000ms", Kind::Young, "mixed"),
        (
            "1.5: [GC1.5: [ParNew: 9K->1K(9K), 0.0009 secs] 19K->12K(99K), 0.001 secs]",
            Kind::Young,
            "normal",
        ),
        (
            "1.5: [GC [1 CMS-initial-mark: 5K(50K)] 9K(99K), 0.001 secs]",
            Kind::Cycle,
            "initial_mark",
        ),
        (
            "1.5: [GC[YG occupancy: 4 K (9 K)]1.5: [Rescan (parallel) , 0.0005 secs] [1 CMS-remark: 5K(50K)] 9K(99K), 0.001 secs]",
            Kind::Cycle,
            "remark",
        ),
        (
            "1.5: [Full GC 1.5: [CMS[YG occupancy: 4 K (9 K)]: 9K->5K(50K), 0.0009 secs] 13K->9K(99K), [CMS Perm : 2K->2K(8K)], 0.001 secs]",
            Kind::Full,
            "non_compacting",
        ),
        ("1.5: [Pause Final Mark (process weakrefs), 1.000 ms]", Kind::Cycle, "final_mark"),
    ] {
        let [pause] = &pauses(line)[..] else { panic!("{line}") };
        assert_eq!(
            (pause.kind, pause.step.as_deref(), pause.duration.as_micros()),
            (kind, Some(step), 1000),
            "{line}"
        );
    }
}
