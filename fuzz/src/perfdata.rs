//! A JVM's perfdata: its layout, and its counters as they change between polls.

use std::fs::File;
use std::os::unix::fs::FileExt;
use std::sync::LazyLock;

use rustix::fs::{MemfdFlags, memfd_create};
use tenured::event::Report;
use tenured::source::hotspot::perfdata::layout::{Image, Place, prologue};
use tenured::source::hotspot::perfdata::{Region, Watcher};

use super::script::{self, Step};
use super::{Target, count_pauses};

pub const LAYOUT: Target =
    Target { name: "perfdata-layout", max_len: 512, seeds: layout_seeds, run: read_entries };
pub const COUNTERS: Target = Target {
    name: "perfdata",
    max_len: 512,
    seeds: counter_seeds,
    run: |input| count_pauses(decode, input),
};

/// The recorded JVMs, without the counters of their compilers and class loaders.
static JVMS: LazyLock<Vec<Vec<u8>>> = LazyLock::new(|| {
    let wanted = ["sun.gc.", "sun.rt.", "sun.os.", "java.rt.", "java.property.java.v"];
    let is_wanted = |name: &[u8]| wanted.iter().any(|start| name.starts_with(start.as_bytes()));
    let recorded = super::files("tests/fixtures/perfdata", "perfdata");
    recorded.iter().map(|image| abridge(image, is_wanted)).collect()
});

fn read_entries(input: &[u8]) -> usize {
    let Ok(image) = Image::parse(input) else { return 0 };
    let entries = image.entries().unwrap_or_default();
    for entry in &entries {
        match entry.place {
            Place::Long(place) => assert!(image.long(place).is_some()),
            Place::Text(place) => assert!(!image.text(place).contains(&0)),
        }
    }
    entries.len()
}

fn layout_seeds() -> Vec<Vec<u8>> {
    let is_wanted = |name: &[u8]| name.ends_with(b"0.invocations") || name == b"sun.gc.cause";
    JVMS.iter().map(|image| abridge(image, is_wanted)).collect()
}

/// The first byte chooses a recorded JVM, and whether that is younger than the daemon. The rest is
/// a script of changes to it.
pub fn decode(input: &[u8], hear: &mut dyn FnMut(Report)) {
    thread_local! {
        // The watcher takes a file, and this one is in memory.
        static FILE: File = memfd_create("perfdata", MemfdFlags::CLOEXEC).unwrap().into();
    }
    let Some((&choice, script)) = input.split_first() else { return };
    let mut image = JVMS[usize::from(choice / 2) % JVMS.len()].clone();
    FILE.with(|file| {
        let mut watcher = Watcher::new(Region::of_file(file.try_clone().unwrap()), choice % 2 == 1);
        for step in script::steps(script) {
            match step {
                Step::Write { offset, bytes } => script::overwrite(&mut image, offset, bytes),
                Step::Truncate(len) => image.truncate(len),
                Step::Poll => {
                    file.write_all_at(&image, 0).unwrap();
                    file.set_len(image.len() as u64).unwrap();
                    let mut report = Report::default();
                    // Unlike a poll, this never waits on the clock for the counters to settle.
                    watcher.finish(&mut report);
                    hear(report);
                }
            }
        }
    });
}

/// Each recorded JVM, going on to have a few more pauses.
fn counter_seeds() -> Vec<Vec<u8>> {
    let story = |choice: usize| {
        let mut image = JVMS[choice / 2].clone();
        let mut states = vec![image.clone()];
        for (second, collector) in (1000..).zip([0, 2, 1]) {
            add_pause(&mut image, collector, second * 1_000_000_000);
            states.push(image.clone());
        }
        [vec![choice as u8], script::of_changes(&states[0], &states)].concat()
    };
    (0..2 * JVMS.len()).map(story).collect()
}

fn add_pause(image: &mut [u8], collector: u32, entry: u64) {
    const TICKS: u64 = 3_000_000;
    let mut change = |name: &str, to: &dyn Fn(u64) -> u64| {
        if let Some(at) = memchr::memmem::find(image, format!("sun.gc.{name}\0").as_bytes()) {
            let value = &mut image.as_chunks_mut().0[(at + "sun.gc.".len() + name.len()) / 8 + 1];
            *value = to(u64::from_le_bytes(*value)).to_le_bytes();
        }
    };
    change(&format!("collector.{collector}.invocations"), &|count| count + 1);
    change(&format!("collector.{collector}.time"), &|time| time + TICKS);
    change(&format!("collector.{collector}.lastEntryTime"), &|_| entry);
    change(&format!("collector.{collector}.lastExitTime"), &|_| entry + TICKS);
    change("generation.0.space.0.used", &|used| used + 4096);
    change("generation.1.space.0.used", &|used| used + 4096);
}

/// A little-endian image with only the entries whose names are wanted.
fn abridge(image: &[u8], is_wanted: impl Fn(&[u8]) -> bool) -> Vec<u8> {
    let parsed = Image::parse(image).unwrap();
    let (head, mut rest) = image.split_at(prologue::LEN);
    let (mut abridged, mut count) = (head.to_vec(), 0);
    for entry in parsed.entries().unwrap() {
        let len = u32::from_le_bytes(*rest.first_chunk().unwrap());
        let bytes = rest.split_off(..len as usize).unwrap();
        if is_wanted(entry.name) {
            abridged.extend(bytes);
            count += 1;
        }
    }
    let used = abridged.len() as u32;
    for (offset, value) in [(prologue::USED_OFFSET, used), (prologue::COUNT_OFFSET, count)] {
        script::overwrite(&mut abridged, offset, &value.to_le_bytes());
    }
    abridged
}
