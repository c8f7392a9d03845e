//! The real writer against the reader, in one process. `tests/area/` has the tests with several.

use std::fs::{self, File};
use std::io::Read;
use std::time::Duration;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use tempfile::TempDir;
use tenured_publish::format::{Checksum, WORD, header};
use tenured_publish::{self as publish, Builder, Publisher, Timestamp, Unit};

use super::decode::{self, Fault, Header, Record, Table};
use super::dump;
use super::entry::reader_of;
use super::reader::Reader;
use super::watch::{OpenSegment, PROBE_INTERVAL};
use crate::event::{
    Basis, ConcurrentPhase, Event, Expectation, Incident, Kind, Lifetime, Pause, Phase, Promoted,
    RememberedSet, Report, Sizes, Spread, Tuning, View, WorkItem,
};

/// Everything in a copy of a segment, as the daemon would report it had it watched all along.
fn replay(segment: &[u8]) -> Result<Report, Fault> {
    let (mut reader, mut report) =
        (Reader::open(segment, segment.len() as u64)?, Report::default());
    reader.watch_from_start();
    while reader.read(segment, &mut report)?.is_behind {}
    Ok(report)
}

const fn ms(millis: u64) -> Duration {
    Duration::from_millis(millis)
}

/// A publisher with the smallest ring, which holds 128 bare pauses, and a reader of its segment.
struct Bench {
    publisher: Publisher,
    file: File,
    reader: Reader,
    _area: TempDir,
}

impl Bench {
    fn new(describe: impl FnOnce(Builder) -> Builder) -> Self {
        let area = TempDir::new().unwrap();
        let builder = Publisher::builder("test").area_dir(area.path()).ring_bytes(0);
        let publisher = describe(builder).open();
        let path = fs::read_dir(&area).unwrap().next().unwrap().unwrap().path();
        let file = File::options().read(true).write(true).open(path).unwrap();
        Self { publisher, reader: reader_of(&file).unwrap(), file, _area: area }
    }

    fn watched(describe: impl FnOnce(Builder) -> Builder) -> Self {
        let mut bench = Self::new(describe);
        bench.read();
        bench
    }

    fn try_read(&mut self) -> Result<Report, Fault> {
        let mut report = Report::default();
        self.reader.read(&self.file, &mut report).map(|_| report)
    }

    fn read(&mut self) -> Report {
        self.try_read().unwrap()
    }

    fn at(&self, millis: u64) -> Timestamp {
        Timestamp::from_nanos(self.reader.header.clock_anchor + millis * 1_000_000)
    }

    /// Pauses of 1 ms, which start at these times.
    fn pause_at(&self, kind: publish::Kind, starts: impl IntoIterator<Item = u64>) {
        let mut writer = self.publisher.writer();
        starts.into_iter().for_each(|start| writer.past(kind, self.at(start), ms(1)).commit());
    }

    fn overwrite(&self, word_offset: usize, word: u64) {
        use std::os::unix::fs::FileExt;
        self.file.write_all_at(&word.to_ne_bytes(), (word_offset * WORD) as u64).unwrap();
    }
}

fn starts(events: &[Event]) -> Vec<u64> {
    let start = |event: &Event| match event {
        Event::Pause(pause) => Some(pause.start?.as_millis() as u64),
        _ => None,
    };
    events.iter().filter_map(start).collect()
}

fn readings(report: &Report) -> Vec<(&str, &str, f64)> {
    let readings = report.counters.iter().flat_map(|counters| &counters.readings);
    readings
        .map(|reading| (reading.metric.name, reading.label.as_deref().unwrap_or(""), reading.value))
        .collect()
}

fn lost(report: &Report) -> f64 {
    readings(report).iter().find(|(name, ..)| *name == "area_records_lost_total").unwrap().2
}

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
fn golden() -> Vec<u8> {
    contents(flate2::read::GzDecoder::new(&include_bytes!("version-1.segment.gz")[..]))
}

#[test]
fn a_publisher_is_found_dead_by_the_first_read_that_finds_it_silent() {
    let bench = Bench::watched(|builder| builder);
    bench.pause_at(publish::Kind::Young, [10]);
    let Bench { publisher, file, reader, .. } = bench;
    let (mut segment, mut report) = (OpenSegment::new(file, reader, false), Report::default());
    drop(publisher);
    assert!(segment.poll(&mut report).is_some());
    std::thread::sleep(PROBE_INTERVAL);
    assert_eq!(segment.poll(&mut report), None);
    assert_eq!(starts(&report.events), [10]);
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

#[test]
fn a_lapped_reader_counts_every_lost_record_and_knows_their_kinds() {
    let mut bench = Bench::watched(|builder| builder);
    bench.pause_at(publish::Kind::Full, 0..2);
    bench.pause_at(publish::Kind::Young, 2..300);
    let report = bench.read();
    assert_eq!(starts(&report.events), Vec::from_iter(172..300));
    assert_eq!(lost(&report), 172.0);
    let unseen = |kind, count| Event::Unseen { kind, view: View::Whole, count, total: ms(count) };
    let account = [Event::Gap(View::Whole), unseen(Kind::Young, 170), unseen(Kind::Full, 2)];
    assert_eq!(report.events[..3], account);
}

#[test]
fn what_came_before_first_sight_is_backlog_and_not_loss() {
    let mut bench = Bench::new(|builder| builder);
    bench.pause_at(publish::Kind::Young, 0..300);
    let report = bench.read();
    assert_eq!((starts(&report.backlog), lost(&report)), (Vec::from_iter(172..300), 0.0));
    assert_eq!(report.events, []);
    assert_eq!(report.counters.unwrap().lifetime[0].count, 300);

    bench.pause_at(publish::Kind::Young, [300]);
    let report = bench.read();
    assert_eq!((report.events.len(), starts(&report.events)), (1, vec![300]));
}

#[test]
fn a_long_ring_is_drained_in_parts_without_cutting_a_record() {
    let mut bench = Bench::watched(|builder| builder.ring_bytes(1 << 20));
    let (phase, mut writer) =
        (bench.publisher.phase(publish::Kind::Full, "a"), bench.publisher.writer());
    for start in 0..5000 {
        // Three slots, which do not divide a part.
        let mut pause = writer.past(publish::Kind::Full, bench.at(start), ms(1));
        pause.phase(phase, ms(1));
        pause.commit();
    }
    let parts = [(); 4].map(|()| starts(&bench.read().events));
    assert!(parts.iter().all(|part| !part.is_empty()));
    assert_eq!(parts.concat(), Vec::from_iter(0..5000));
}

#[test]
fn events_of_several_writers_come_in_order_of_time() {
    let mut bench = Bench::watched(|builder| builder.writers(2));
    let mut first = bench.publisher.writer();
    first.past(publish::Kind::Cycle, bench.at(20), ms(1)).commit();
    bench.pause_at(publish::Kind::Cycle, [10, 30]);
    let report = bench.read();
    assert_eq!(starts(&report.events), [10, 20, 30]);
    assert_eq!(report.counters.unwrap().lifetime[1].count, 3);
}

#[test]
fn counters_that_share_a_name_add_up_and_an_unset_gauge_has_no_series() {
    let mut bench = Bench::watched(|builder| builder);
    bench.publisher.counter("barriers", Unit::Count).add(2);
    bench.publisher.counter("barriers", Unit::Count).add(3);
    bench.publisher.gauge("unset", Unit::Count);
    bench.publisher.gauge("infinite", Unit::Count).set(f64::INFINITY);
    let expected = [("policy_value_total", "barriers", 5.0), ("area_records_lost_total", "", 0.0)];
    assert_eq!(readings(&bench.read()), expected);
    assert!(bench.read().counters.is_none(), "nothing has changed");
}

#[test]
fn a_garbled_record_is_lost_and_its_pause_is_still_counted() {
    let mut bench = Bench::watched(|builder| builder);
    bench.pause_at(publish::Kind::Young, 0..3);
    let second_duration = bench.reader.header.geometry.ring_offset(0) + 16 + 13;
    bench.overwrite(second_duration, 7);
    let report = bench.read();
    assert_eq!((starts(&report.events), lost(&report)), (vec![0, 2], 1.0));
    assert!(report.events.contains(&Event::Unseen {
        kind: Kind::Young,
        view: View::Whole,
        count: 1,
        total: ms(1)
    }));
}

#[test]
fn a_garbled_head_is_a_fault_until_the_next_record_and_repeats_nothing() {
    for garbage in [0, 1, 1000, u64::MAX] {
        let mut bench = Bench::watched(|builder| builder);
        bench.pause_at(publish::Kind::Young, 0..3);
        bench.read();
        bench.overwrite(bench.reader.header.geometry.head_offset(0), garbage);
        // The first read cannot tell this from being lapped as it copied.
        let _ = bench.try_read();
        assert!(matches!(bench.try_read(), Err(Fault::GarbledRing)), "{garbage}");

        bench.pause_at(publish::Kind::Young, [3]);
        let report = bench.read();
        assert_eq!((starts(&report.events), lost(&report)), (vec![3], 0.0));
    }
}

#[test]
#[cfg(target_endian = "little")]
fn each_sort_of_bad_header_has_its_own_fault() {
    let with = |offset: usize, word: u64, is_resealed: bool| {
        let mut segment = golden();
        let words = segment.as_chunks_mut::<WORD>().0;
        words[offset] = word.to_ne_bytes();
        if is_resealed {
            let covered = &words[header::CHECKSUM_OFFSET + 1..header::LEN];
            let checksum = Checksum::of(covered.iter().copied().map(u64::from_ne_bytes));
            words[header::CHECKSUM_OFFSET] = checksum.to_ne_bytes();
        }
        segment
    };
    for (segment, message) in [
        (vec![], "is truncated"),
        (golden()[..100].to_vec(), "is truncated"),
        (golden()[..1000].to_vec(), "has 1000 bytes, but its header describes 53952"),
        (b"#!/bin/sh".to_vec(), "does not start as a segment does"),
        (vec![0; 53952], "does not start as a segment does"),
        (
            with(header::VERSION_OFFSET, 2, false),
            "has format version 2, but this daemon reads up to 1",
        ),
        (with(header::PID_OFFSET, 0, false), "has a header that is garbled"),
        (with(header::RINGS_OFFSET, u64::MAX, true), "is past the limits"),
        (with(header::RING_SLOTS_OFFSET, 1 << 40, true), "is past the limits"),
        (with(header::LEN, 513, false), "has a count of names"),
    ] {
        let fault = replay(&segment).unwrap_err().to_string();
        assert!(fault.starts_with(message), "expected {message:?}, found {fault:?}");
    }
}

#[test]
fn a_slot_of_zeros_is_no_record() {
    assert!(Record::decode(&[0; 8192], 0).is_none());
}

fn seeded() -> ProptestConfig {
    let rng_seed = RngSeed::Fixed(1);
    ProptestConfig { cases: 200, rng_seed, failure_persistence: None, ..Default::default() }
}

fn edgy_word() -> impl Strategy<Value = u64> {
    prop_oneof![0..16_u64, any::<u64>(), (0..16_u64).prop_map(|below| u64::MAX - below)]
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    #[cfg(target_endian = "little")]
    fn damage_to_a_ring_loses_records_and_never_alters_one(
        damage in prop::collection::vec((0..200_usize, edgy_word()), 1..6),
    ) {
        let mut segment = golden();
        let sound = replay(&segment).unwrap().events;
        let ring = Header::decode(&segment).unwrap().geometry.ring_offset(0);
        for (offset, word) in damage {
            segment.as_chunks_mut().0[ring + offset] = word.to_ne_bytes();
        }
        for event in replay(&segment).unwrap().events {
            let is_account = matches!(event, Event::Gap(_) | Event::Unseen { .. });
            prop_assert!(is_account || sound.contains(&event), "{event:?}");
        }
    }

    #[test]
    #[cfg(target_endian = "little")]
    fn any_body_decodes_to_at_most_a_phase_for_each_measure(
        record_type in 0..6_u64,
        time in edgy_word(),
        body in prop::collection::vec(edgy_word(), 0..60),
    ) {
        let (segment, mut table) = (golden(), Table::default());
        let geometry = Header::decode(&segment).unwrap().geometry;
        table.extend(&segment[geometry.entry_offset(0) * WORD..geometry.entry_offset(16) * WORD]);
        let bytes: Vec<u8> = body.iter().flat_map(|word| word.to_ne_bytes()).collect();
        let totals = Default::default();
        let record =
            Record { sequence: 0, record_type, slots: 1, declared: 0, time, totals, body: &bytes };
        if let Some(Event::Pause(pause)) = decode::event(&record, &table, 5) {
            prop_assert!(pause.phases.len() <= body.len() / 4);
        }
    }
}
