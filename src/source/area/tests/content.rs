//! All that a segment can hold, as today's writer publishes it and as each released format stored it.

use super::*;

/// Uses every part of the format.
fn publish_everything() -> Bench {
    use publish::Kind::{Full, Young};
    let bench = Bench::new(|builder| {
        let builder =
            builder.application("shop").version("1.2").collector("toy").instance("heap-a");
        let builder = builder.kinds(&[Young, Full]).promotion(publish::Promotion::Estimated);
        builder.incidents(&[publish::Incident::AllocationStall])
    });
    let publisher = &bench.publisher;
    publisher.counter("busy", Unit::Nanoseconds).add(1_500_000_000);
    publisher.gauge("threshold", Unit::Bytes).set(4096.0);
    publisher.space("old").set(10, Some(20), None);
    publisher.set_tuning(publish::Tuning {
        processors: Some(8),
        concurrent_threads: Some(0),
        pause_goal: Some(ms(200)),
        promotion_weight: Some(50),
    });
    let (roots, copy) = (publisher.phase(Young, "roots"), publisher.phase(Young, "copy"));
    let (steal, objects) =
        (publisher.subphase(copy, "steal"), publisher.work_item(copy, "objects"));
    let (mut writer, workers) = (publisher.writer(), publisher.workers(4));
    let sizes = |first: u64| publish::Sizes {
        heap_used: Some(first),
        heap_capacity: Some(first + 1),
        heap_max: Some(first + 2),
        young_used: Some(first + 3),
        young_capacity: Some(first + 4),
        old_used: Some(first + 5),
        old_capacity: Some(first + 6),
        old_max: Some(first + 7),
    };

    let mut pause = writer.past(Young, bench.at(0), ms(20));
    pause.step(publisher.step(Young, "mixed")).cause(publisher.cause("allocation"));
    pause.before(sizes(100)).after(sizes(200)).promoted(0).survived(7);
    pause.phase(roots, ms(1)).phase(roots, ms(2));
    workers.worker(0).record(copy, ms(8));
    workers.worker(3).record(copy, ms(0));
    workers.worker(3).record(steal, ms(2));
    workers.worker(0).count(objects, 30);
    workers.worker(3).count(objects, 10);
    pause.workers(&workers);
    pause.commit();

    let mut pause = writer.past(Full, bench.at(30), ms(5));
    pause.explicit().promotion_ambiguous().workers(&workers);
    pause.commit();

    let (start, before, after) = (bench.at(40), sizes(300), sizes(400));
    let sweep = publish::Concurrent { start, duration: ms(9), workers: Some(2), before, after };
    writer.concurrent(publisher.concurrent_phase("sweep"), sweep);
    writer.remembered_set(publish::RememberedSet {
        running_totals: true,
        concurrent_cards: Some(1),
        mutator_cards: Some(2),
        refinement_buffers: Some(3),
        mutator_buffers: Some(4),
        coarsenings: Some(5),
        refinement_cpu: Some(ms(6)),
        sampling_cpu: Some(ms(7)),
        size_bytes: Some(8),
        occupied_cards: Some(9),
    });
    writer.incident(publish::Incident::AllocationStall, Some(ms(3)));
    publisher.set_heap(sizes(500));
    bench
}

fn assert_holds_everything(segment: &[u8]) {
    let header = Header::decode(segment).unwrap();
    let texts = [header.runtime, header.version, header.collector, header.instance];
    assert_eq!(texts.map(Option::unwrap), ["test", "1.2", "toy", "heap-a"]);

    let sizes = |first: u64| Sizes {
        heap_used: Some(first),
        heap_capacity: Some(first + 1),
        heap_max: Some(first + 2),
        young_used: Some(first + 3),
        young_capacity: Some(first + 4),
        old_used: Some(first + 5),
        old_capacity: Some(first + 6),
        old_max: Some(first + 7),
    };
    let phase = |name: &str, time| Phase { name: name.into(), time, ..Phase::default() };
    let objects = Spread { min: 10.0, max: 30.0, sum: 40.0, count: 2 };
    let expected = [
        Event::Tuning(Tuning {
            processors: Some(8),
            concurrent_threads: Some(0),
            pause_goal: Some(ms(200)),
            promotion_weight: Some(50),
            ..Tuning::default()
        }),
        Event::Expect(Expectation::Pauses(Kind::Young)),
        Event::Expect(Expectation::Pauses(Kind::Full)),
        Event::Expect(Expectation::Incident(Incident::AllocationStall)),
        Event::Expect(Expectation::Promotion { estimated: true }),
        Event::Expect(Expectation::Phases(Kind::Young)),
        Event::Expect(Expectation::Phases(Kind::Young)),
        Event::Expect(Expectation::Step(Kind::Young, "mixed".into())),
        Event::Expect(Expectation::Concurrent("sweep".into())),
        Event::Pause(Pause {
            kind: Kind::Young,
            view: View::Whole,
            step: Some("mixed".into()),
            cause: Some("allocation".into()),
            explicit: false,
            start: Some(ms(0)),
            duration: ms(20),
            before: sizes(100),
            after: sizes(200),
            promoted: Promoted::Bytes(0),
            survived: Some(7),
            phases: vec![
                phase("roots", ms(3)),
                Phase {
                    workers: Some(Spread { min: 0.0, max: 0.008, sum: 0.008, count: 2 }),
                    items: vec![WorkItem { name: "objects".into(), spread: objects }],
                    ..phase("copy", ms(4))
                },
                Phase {
                    within: Some("copy".into()),
                    workers: Some(Spread { min: 0.002, max: 0.002, sum: 0.002, count: 1 }),
                    ..phase("steal", ms(2))
                },
            ],
            ..Pause::default()
        }),
        Event::Pause(Pause {
            kind: Kind::Full,
            explicit: true,
            start: Some(ms(30)),
            duration: ms(5),
            promoted: Promoted::Ambiguous,
            ..Pause::default()
        }),
        Event::Concurrent(ConcurrentPhase {
            name: "sweep".into(),
            start: Some(ms(40)),
            duration: ms(9),
            workers: Some(2),
            before: sizes(300),
            after: sizes(400),
            allocated: None,
        }),
        Event::RememberedSet(RememberedSet {
            basis: Basis::RunningTotal,
            concurrent_cards: Some(1),
            mutator_cards: Some(2),
            refinement_buffers: Some(3),
            mutator_buffers: Some(4),
            coarsenings: Some(5),
            refinement_cpu: Some(ms(6)),
            sampling_cpu: Some(ms(7)),
            size_bytes: Some(8),
            occupied_cards: Some(9),
        }),
        Event::Incident { kind: Incident::AllocationStall, duration: Some(ms(3)) },
    ];
    let report = replay(segment).unwrap();
    // The heap was set at a real time, which may fall anywhere among the made-up ones.
    let (heap, events): (Vec<_>, Vec<_>) =
        report.events.iter().cloned().partition(|event| matches!(event, Event::Heap(_)));
    assert_eq!(events, expected);
    assert_eq!(heap, [Event::Heap(sizes(500))]);
    assert_eq!(
        readings(&report),
        [
            ("heap_space_capacity_bytes", "old", 20.0),
            ("heap_space_used_bytes", "old", 10.0),
            ("policy_bytes", "threshold", 4096.0),
            ("policy_seconds_total", "busy", 1.5),
            ("area_records_lost_total", "", 0.0),
        ]
    );
    let lifetime = |kind, time| Lifetime { kind, count: 1, time };
    let totals = [lifetime(Kind::Young, ms(20)), lifetime(Kind::Full, ms(5))];
    assert_eq!(report.counters.unwrap().lifetime, totals);
}

fn contents(mut file: impl Read) -> Vec<u8> {
    let mut bytes = Vec::new();
    file.read_to_end(&mut bytes).unwrap();
    bytes
}

/// What [`publish_everything`] wrote in format version 1. Never remake it: publishers that write
/// this are out in the world.
pub(super) fn golden() -> Vec<u8> {
    contents(flate2::read::GzDecoder::new(&include_bytes!("../version-1.segment.gz")[..]))
}

#[test]
fn everything_that_can_be_published_arrives() {
    assert_holds_everything(&contents(&publish_everything().file));
}

#[test]
#[cfg(target_endian = "little")]
fn a_segment_of_version_1_stays_readable() {
    assert_holds_everything(&golden());
}

#[test]
fn a_dump_shows_counters_as_they_were_written() {
    let bench = publish_everything();
    let rows = dump(&bench.file).unwrap();
    let rows: Vec<_> =
        rows.iter().map(|row| format!("{} {} {}", row.name, row.value, row.unit)).collect();
    for row in ["counter.busy 1500000000 nanoseconds", "pauses.full.count 1 ", "running true "] {
        assert!(rows.iter().any(|shown| shown == row), "{row} is not in {rows:?}");
    }
    assert!(!rows.iter().any(|row| row.starts_with("space.old.max")));
}
