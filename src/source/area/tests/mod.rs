//! The real writer against the reader, in one process. `tests/area/` has the tests with several.

mod content;

use std::cell::Cell;
use std::fs::{self, File};
use std::io::{self, Read};
use std::time::Duration;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use tempfile::TempDir;
use tenured_publish::format::{Checksum, WORD, header};
use tenured_publish::{self as publish, Builder, Publisher, Timestamp, Unit};

use self::content::golden;
use super::decode::{self, Fault, Header, Record, Table};
use super::dump;
use super::entry::reader_of;
use super::reader::{Medium, Reader};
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

/// A segment whose publisher does something before each of the reader's copies.
struct Interleaved<'a, F>(&'a File, F);

impl<F: Fn()> Medium for Interleaved<'_, F> {
    fn copy(&self, buffer: &mut [u8], offset: usize) -> io::Result<usize> {
        self.1();
        self.0.copy(buffer, offset)
    }
}

#[test]
fn a_gauge_declared_during_a_read_comes_with_the_next_one() {
    let mut bench = Bench::watched(|builder| builder);
    let declared = Cell::new(0);
    let declare_and_pause = || {
        let name = format!("g{}", declared.replace(declared.get() + 1));
        bench.publisher.gauge(&name, Unit::Count).set(1.0);
        bench.publisher.writer().begin(publish::Kind::Young).commit();
    };
    let gauges = |report: &Report| {
        readings(report).iter().filter(|(name, ..)| *name == "policy_value").count()
    };
    let mut during = Report::default();
    bench.reader.read(&Interleaved(&bench.file, declare_and_pause), &mut during).unwrap();
    assert!(gauges(&during) < starts(&during.events).len(), "a pause overtakes its gauge");
    assert_eq!(gauges(&bench.read()), declared.get());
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
