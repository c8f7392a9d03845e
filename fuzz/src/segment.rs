//! A segment that changes between reads, and whose checksums are put right before each.

use std::fs;
use std::ops::Range;
use std::time::Duration;

use tenured::event::Report;
use tenured::source::area::Reader;
use tenured::source::area::decode::Header;
use tenured_publish::format::{Checksum, Geometry, WORD, header, record};
use tenured_publish::{
    Concurrent, Incident, Kind, Promotion, Publisher, RememberedSet, Sizes, Timestamp, Tuning, Unit,
};

use super::script::{self, Step};
use super::{Target, count_pauses};

pub const TARGET: Target =
    Target { name: "segment", max_len: 3072, seeds, run: |input| count_pauses(decode, input) };

/// Room for the seeds' segments. A header that claims more describes a truncated file.
const MAX_BYTES: usize = 96 << 10;
/// The daemon comes back for the rest at its own pace.
const READS_PER_POLL: usize = 2;

pub fn decode(input: &[u8], hear: &mut dyn FnMut(Report)) {
    let (mut file, mut reader) = (vec![0; MAX_BYTES], None);
    for step in script::steps(input) {
        match step {
            Step::Write { offset, bytes } => script::overwrite(&mut file, offset, bytes),
            Step::Truncate(len) => file.truncate(len),
            Step::Poll => {
                let Some(geometry) = seal_header(&mut file) else { continue };
                seal_records(&mut file, geometry);
                reader = reader.or_else(|| open(&file, geometry));
                let Some(reader) = &mut reader else { continue };
                for _ in 0..READS_PER_POLL {
                    let mut report = Report::default();
                    let progress = reader.read(&file[..], &mut report);
                    hear(report);
                    if !progress.is_ok_and(|progress| progress.is_behind) {
                        break;
                    }
                }
            }
        }
    }
}

/// An odd pid stands for a publisher that is younger than the daemon.
fn open(file: &[u8], geometry: Geometry) -> Option<Reader> {
    let mut reader = Reader::open(file, geometry.file_bytes() as u64).ok()?;
    if reader.header.pid % 2 == 1 {
        reader.watch_from_start();
    }
    Some(reader)
}

fn seal_header(file: &mut [u8]) -> Option<Geometry> {
    if let Some(words) = file.as_chunks_mut().0.get_mut(header::CHECKSUM_OFFSET..header::LEN) {
        seal(words);
    }
    Some(Header::decode(file).ok()?.geometry)
}

fn seal_records(file: &mut [u8], geometry: Geometry) {
    let words = file.as_chunks_mut().0;
    let mut at = geometry.ring_offset(0);
    while let Some(&shape) = words.get(at + record::SHAPE_OFFSET) {
        let len = record::LEN.get(u64::from_ne_bytes(shape)) as usize;
        match words.get_mut(at..at + len).filter(|_| (1..=record::MAX_LEN).contains(&len)) {
            Some(record) => {
                seal(record);
                at += len.next_multiple_of(record::SLOT_LEN);
            }
            None => at += record::SLOT_LEN,
        }
    }
}

/// A checksum of zero is left alone, so that wrong ones are tried too.
fn seal(words: &mut [[u8; WORD]]) {
    if let [checksum, covered @ ..] = words
        && *checksum != [0; WORD]
    {
        *checksum = Checksum::of(covered.iter().copied().map(u64::from_ne_bytes)).to_ne_bytes();
    }
}

/// Segments from the real publisher, older than the daemon and younger.
fn seeds() -> Vec<Vec<u8>> {
    let mut seeds = Vec::new();
    for mut states in [0..1, 1..3, 3..4].map(publish) {
        assert!(states[0].len() <= MAX_BYTES, "{}", states[0].len());
        for pid in [2u64, 3] {
            for state in &mut states {
                state.as_chunks_mut().0[header::PID_OFFSET] = pid.to_ne_bytes();
            }
            seeds.push(script::of_changes(&[0; MAX_BYTES], &states));
        }
    }
    seeds
}

/// A segment after each of some steps of a marking cycle, which use all that a publisher can say.
fn publish(wanted: Range<usize>) -> Vec<Vec<u8>> {
    let area = tempfile::tempdir().unwrap();
    let builder = Publisher::builder("seed").promotion(Promotion::Exact).incidents(&Incident::ALL);
    let publisher = builder.writers(2).ring_bytes(0).area_dir(area.path()).open();
    let path = fs::read_dir(&area).unwrap().next().unwrap().unwrap().path();

    let steps = [
        (Kind::Young, "concurrent_start"),
        (Kind::Cycle, "remark"),
        (Kind::Young, "mixed"),
        (Kind::Full, "compacting"),
    ]
    .map(|(kind, name)| (kind, publisher.step(kind, name), publisher.phase(kind, "copy")));
    let scan = publisher.subphase(steps[0].2, "scan");
    let cards = publisher.work_item(scan, "cards");
    let (cause, mark) = (publisher.cause("allocation"), publisher.concurrent_phase("mark"));
    let (mut freed, eden) = (publisher.counter("freed", Unit::Bytes), publisher.space("eden"));
    publisher.gauge("goal", Unit::Ratio).set(0.5);
    publisher.set_tuning(Tuning { processors: Some(4), ..Tuning::default() });
    let (mut writer, mut marker) = (publisher.writer(), publisher.writer());
    let (workers, born, ms) = (publisher.workers(2), Timestamp::now(), Duration::from_millis);

    let mut take_step = |(number, &(kind, step, phase)): (u64, _)| {
        let at = Timestamp::from_nanos(born.as_nanos() + number * 900_000_000);
        workers.worker(0).record(scan, ms(1));
        workers.worker(1).record(phase, ms(2));
        workers.worker(1).count(cards, 7);
        let mut pause = writer.past(kind, at, ms(5 + number));
        pause.step(step).cause(cause).workers(&workers).promoted(1 << 20).survived(1 << 19);
        pause.before(sizes(40 + number)).after(sizes(20 + number));
        pause.commit();
        marker.concurrent(mark, Concurrent { duration: ms(700), ..Concurrent::since(at) });
        marker.remembered_set(RememberedSet::default());
        marker.incident(Incident::AllocationStall, Some(ms(3)));
        freed.add(20 << 20);
        eden.set(1 << 20, Some(8 << 20), Some(16 << 20));
        publisher.set_heap(sizes(21));
        fs::read(&path).unwrap()
    };
    (0..).zip(&steps[wanted]).map(&mut take_step).collect()
}

fn sizes(used_mib: u64) -> Sizes {
    let mib = |count: u64| Some(count << 20);
    Sizes {
        heap_used: mib(used_mib),
        heap_capacity: mib(96),
        heap_max: mib(128),
        young_used: mib(used_mib / 4),
        young_capacity: mib(16 + used_mib % 4),
        old_used: mib(used_mib * 3 / 4),
        old_capacity: mib(64),
        old_max: mib(96),
    }
}
