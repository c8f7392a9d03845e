//! What a log tells besides its pauses' durations, and a diagnosis needs.

use std::time::Duration;

use tenured::event::{Event, Incident, Knob, Stops, Tuning};
use tenured::source::hotspot::log::parse::Parser;

use crate::fixtures::{self, WORKER_LOGS, events, pauses, read};
use crate::oracle::numbers;

/// The last value that the log's tunings give for one field.
fn tuned<T>(log: &str, field: fn(Tuning) -> Option<T>) -> Option<T> {
    let value = |event| if let Event::Tuning(tuning) = event { field(tuning) } else { None };
    events(log).into_iter().rev().find_map(value)
}

#[test]
fn each_pause_has_the_processor_times_that_follow_it() {
    let young = r"Pause (?:Young|Full|Remark|Cleanup).*ms\n(?:.*Concurrent.*\n)?.*";
    for (name, pattern) in [
        ("jdk8-serial.log", r"user=([\d.]+)".to_owned()),
        ("jdk8-g1-workers.log", r"user=([\d.]+)".to_owned()),
        ("jdk17-g1.log", format!(r"{young}User=([\d.]+)")),
        ("jdk25-parallel.log", format!(r"{young}User=([\d.]+)")),
    ] {
        let log = read(name);
        let user = pauses(&log).into_iter().map(|pause| pause.cpu.unwrap().user.as_secs_f64());
        assert_eq!(user.collect::<Vec<_>>(), numbers(&log, &pattern), "{name}");
    }
    for name in ["jdk8-cms.log", "jdk11-cms.log", "jdk11-serial.log"] {
        for pause in pauses(&read(name)) {
            let real = pause.cpu.unwrap().real;
            assert!(real.abs_diff(pause.duration).as_millis() < 15, "{name}: {pause:?}");
        }
    }
}

#[test]
fn a_concurrent_phases_times_are_no_pauses() {
    let log = "1.0: [GC 1.0: [ParNew1.1: [CMS-concurrent-mark: 9.0/9.0 secs] \
               [Times: user=9.00 sys=9.00, real=9.00 secs]\n\
               : 9K->1K(9K), 22.8 secs] 19K->12K(99K), 22.8 secs] \
               [Times: user=0.08 sys=0.02, real=22.83 secs]";
    let cpu = pauses(log)[0].cpu.unwrap();
    assert_eq!([cpu.user, cpu.system, cpu.real].map(|time| time.as_millis()), [80, 20, 22_830]);
}

#[test]
fn safepoint_lines_of_every_jdk_are_stops_and_not_pauses() {
    let total = "Total time for which application threads were stopped: 0.0030000 seconds";
    let took = "Stopping threads took: 0.0020000 seconds";
    let named = "[1.500s][info][safepoint] Safepoint \"G1CollectFull\", Time since last: 7 ns, \
                 Reaching safepoint: 2000000 ns";
    for (line, has_reaching) in [
        (format!("1.500: {total}"), false),
        (format!("2026-12-25T10:37:05.914+0000: 1.500: {total}, {took}"), true),
        (format!("[1.500s][info][safepoint] {total}, {took}"), true),
        (format!("{named}, Cleanup: 5 ns, At safepoint: 999995 ns, Total: 3000000 ns"), true),
        (
            format!(
                "{named}, At safepoint: 999995 ns, Leaving safepoint: 5 ns, Total: 3000000 ns, \
                 Threads: 1 runnable, 9 total"
            ),
            true,
        ),
    ] {
        let expected = Stops {
            count: 1,
            end: Some(Duration::from_millis(1500)),
            stopped: Duration::from_millis(3),
            reaching: has_reaching.then_some(Duration::from_millis(2)),
        };
        assert_eq!(events(&line), [Event::Stops(expected)], "{line}");
    }
}

#[test]
fn pinned_regions_are_no_lack_of_room() {
    use Incident::{EvacuationFailure, PinnedRegions};
    for (reasons, expected) in [
        ("", &[EvacuationFailure][..]),
        (": Allocation", &[EvacuationFailure]),
        (": Pinned", &[PinnedRegions]),
        (": Allocation / Pinned", &[EvacuationFailure, PinnedRegions]),
    ] {
        let line = format!("GC(0) Pause Young (Normal) (Evacuation Failure{reasons}) 2.000ms");
        let incident =
            |event| if let Event::Incident { kind, .. } = event { Some(kind) } else { None };
        assert_eq!(Vec::from_iter(events(&line).into_iter().filter_map(incident)), expected);
    }
}

#[test]
fn metaspace_is_what_is_committed_and_never_what_is_reserved() {
    for (line, kibibytes) in [
        ("GC(1) Metaspace: 250K(384K)->250K(448K) NonClass: 228K(320K)->228K(320K)", Some(448)),
        ("GC(1) Metaspace: 3000K->3000K(1056768K)", None),
        ("GC(1) O: Metaspace: 3M used, 4M committed, 1088M reserved", Some(4096)),
        ("GC(1) Metaspace: 3M used, 4M capacity, 5M committed, 8M reserved", Some(5120)),
        (
            " Metaspace       used 2821K, capacity 4490K, committed 4864K, reserved 10567K",
            Some(4864),
        ),
    ] {
        let expected = kibibytes.map(|size: u64| Event::Metaspace { committed: size << 10 });
        assert_eq!(events(line), Vec::from_iter(expected), "{line}");
    }
}

#[test]
fn g1_tells_its_regions_and_what_humongous_objects_held() {
    let log = read("jdk17-g1.log");
    let held = pauses(&log).into_iter().filter_map(|pause| pause.humongous_bytes);
    let expected = numbers(&log, r"Humongous regions: (\d+)->");
    assert!(expected.iter().any(|&regions| regions > 0.0));
    assert_eq!(Vec::from_iter(held.map(|bytes| (bytes >> 20) as f64)), expected);

    for name in WORKER_LOGS.map(|version| format!("jdk{version}-g1-workers.log")) {
        let log = &read(&name);
        assert_eq!(tuned(log, |tuning| tuning.region_bytes), Some(1 << 20), "{name}");
        assert_eq!(tuned(log, |tuning| tuning.parallel_threads), Some(2), "{name}");
    }
    assert_eq!(tuned(&read("jdk21-shenandoah.log"), |tuning| tuning.region_bytes), None);
}

#[test]
fn the_heaps_maximum_is_taken_from_wherever_it_stands() {
    let pause = "1.0: [GC 9K->1K(99K), 0.1 secs]";
    let unified = "[1.0s][info][gc] GC(0) Pause Young (Normal) 9M->1M(20M) 1.000ms";
    let flags = "-XX:InitialHeapSize=1 -XX:MaxHeapSize=67108864 -XX:+PrintCommandLineFlags";
    for log in [
        format!("{flags}\n{pause}"),
        format!("{flags}\n[0.0s][info][gc] Using G1\n{unified}"),
        format!(
            "[0.0s][debug][gc,heap] Minimum heap 1  Initial heap 1  Maximum heap 67108864\n{unified}"
        ),
        format!("[0.9s][info][gc,heap] GC(0) Max Capacity: 64M(100%)\n{unified}"),
        format!(
            " PSYoungGen      total 9K, used 8K [0x00000000ff000000, 0x00000000ff100000, 0x0000000100000000)\n \
             PSOldGen        total 9K, used 8K [0x00000000fc000000, 0x00000000fc100000, 0x00000000ff000000)\n{pause}"
        ),
    ] {
        assert_eq!(pauses(&log)[0].after.heap_max, Some(64 << 20), "{log}");
    }
}

#[test]
fn zgc_shows_its_maximum_in_its_percentages() {
    let maximum = |header: &str, sizes: &[&str]| {
        let cycle = |size| format!("GC(0) Major Collection (Warmup) {size}->8M(1%) 0.010s\n");
        let log = header.to_owned() + &String::from_iter(sizes.iter().map(cycle));
        let cycle = |event| if let Event::Concurrent(phase) = event { Some(phase) } else { None };
        Some(events(&log).into_iter().rev().find_map(cycle).unwrap().after.heap_max? >> 20)
    };
    assert_eq!(maximum("", &["200M(20%)"]), None);
    assert_eq!(maximum("", &["520M(51%)", "1024M(100%)", "620M(61%)"]), Some(1024));
    assert_eq!(
        maximum("[0.0s][gc] Using The Z Garbage Collector\nMax Capacity: 1024M\n", &["520M(51%)"]),
        Some(1024)
    );
}

#[test]
fn advice_can_name_flags_that_the_jvm_has() {
    let spelling = |log: &str, knob| {
        let traits = |event| if let Event::Traits(traits) = event { Some(traits) } else { None };
        events(log).into_iter().rev().find_map(traits).unwrap().spelling(knob)
    };
    assert_eq!(spelling("1.0: [GC 9K->1K(99K), 0.1 secs]", Knob::HeapMax), Some("-Xmx{}m"));
    let full = |space| {
        format!(
            "3.0: [Full GC [PSOldGen: 9K->4K(99K)] 9K->4K(99K) [{space}: 9K->9K(9K)], 0.2 secs]"
        )
    };
    assert_eq!(spelling(&full("PSPermGen"), Knob::MetaspaceMax), Some("-XX:MaxPermSize={}m"));
    assert_eq!(spelling(&full("Metaspace"), Knob::MetaspaceMax), Some("-XX:MaxMetaspaceSize={}m"));
}

#[test]
fn a_unified_header_gives_the_flags_that_it_stands_for() {
    let settings =
        |event| if let Event::Settings(settings) = event { Some(settings) } else { None };
    let settings = events(&read("jdk21-g1-workers.log")).into_iter().find_map(settings).unwrap();
    let shown = Vec::from_iter(settings.iter().map(|flag| format!("{}={}", flag.name, flag.value)));
    for expected in ["MaxHeapSize=64m", "ParallelGCThreads=2", "UseCompressedOops=true"] {
        assert!(shown.iter().any(|setting| setting == expected), "{shown:?}");
    }
}

#[test]
fn every_cycle_of_zgc_and_shenandoah_has_the_heap_before_and_after() {
    let short = "[1.0s] GC(0) Pause Init Mark 1.0ms\n[1.1s] GC(0) Pause Final Mark 1.0ms\n\
                 [1.2s] GC(0) Concurrent cleanup 30M->9M(64M) 0.1ms\n\
                 [5.0s] GC(1) Concurrent reset 0.1ms\n";
    let summed = "[1.0s] GC(0) Pause Init Mark 1.0ms\n[1.1s] GC(0) Pause Final Roots 1.0ms\n\
                  [1.2s] GC(0) Concurrent GC 30M->9M(64M) 201.000ms\n";
    let cycles = |log: &str| {
        let cycle = |event| match event {
            Event::Concurrent(phase) if phase.name.ends_with("cycle") => Some(phase),
            _ => None,
        };
        let sized = events(log).into_iter().filter_map(cycle);
        Vec::from_iter(
            sized.map(|cycle| (cycle.before.heap_used, cycle.after.heap_used, cycle.duration)),
        )
    };
    let unannounced = "[1.0s] GC(0) Pause Mark Start 1.0ms\n\
                       [1.2s] GC(0) Garbage Collection (Warmup) 30M(47%)->9M(14%)\n";
    for log in [short, summed, unannounced] {
        assert_eq!(cycles(log), [(Some(30 << 20), Some(9 << 20), Duration::from_millis(201))]);
    }
    for (name, log) in fixtures::all() {
        if name.contains("zgc") || name.contains("shenandoah") {
            let found = cycles(&log);
            assert!(
                !found.is_empty()
                    && found.iter().all(|(before, after, _)| before.and(*after).is_some()),
                "{name}"
            );
        }
    }
}

#[test]
fn a_pause_is_in_progress_from_its_start_to_its_end() {
    let unified = [
        ("[1.000s] GC(28) Pause Young (Allocation Failure)\n", true),
        ("[1.100s] GC(29) Pause Full (Allocation Failure)\n", true),
        ("[2.000s] GC(29) Pause Full (Allocation Failure) 64M->64M(77M) 900.000ms\n", true),
        ("[2.000s] GC(28) Pause Young (Allocation Failure) 64M->64M(77M) 1000.000ms\n", false),
    ];
    let legacy = [
        ("0.500: [GC 9K->1K(99K), 0.1 secs]\n", false),
        ("1.000: [Full GC (Ergonomics) ", true),
        ("[PSYoungGen: 9K->0K(9K)]\n", true),
        (" 19K->12K(99K), 1.0 secs]", false),
        ("\n", false),
    ];
    let shenandoah = [
        ("1.000: [Pause Full, start]\n", true),
        ("2.000: [Pause Full 9M->4M(8M), 1000.0 ms]\n", false),
    ];
    for pieces in [&unified[..], &legacy, &shenandoah] {
        let mut parser = Parser::default();
        for (piece, is_paused) in pieces {
            parser.feed(piece.as_bytes());
            let expected = is_paused.then_some(Duration::from_secs(1));
            assert_eq!(parser.pause_in_progress(), expected, "after {piece}");
        }
    }
}
