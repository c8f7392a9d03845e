//! The memory of a Go, .NET or CPython process, which changes between polls.
//!
//! Each runtime has a [`Story`]: the words that it writes over a few collections, in its own order.

pub mod cpython;
pub mod dotnet;
pub mod go;

use std::io::{self, ErrorKind};
use std::ops::Range;
use std::sync::LazyLock;
use std::time::{Duration, UNIX_EPOCH};

use tenured::event::Report;
use tenured::host::AddressSpace;
use tenured::source::inspect::{self, Birth, Reader};

use super::script::{self, Step};
use super::{Target, count_pauses};

pub const GO: Target = Target {
    name: "go",
    max_len: MAX_LEN,
    seeds: || seeds(&GO_STORY),
    run: |input| count_pauses(decode_go, input),
};
pub const DOTNET: Target = Target {
    name: "dotnet",
    max_len: MAX_LEN,
    seeds: || seeds(&DOTNET_STORY),
    run: |input| count_pauses(decode_dotnet, input),
};
pub const CPYTHON: Target = Target {
    name: "cpython",
    max_len: MAX_LEN,
    seeds: || seeds(&CPYTHON_STORY),
    run: |input| count_pauses(decode_cpython, input),
};

static GO_STORY: LazyLock<Story> = LazyLock::new(go::story);
static DOTNET_STORY: LazyLock<Story> = LazyLock::new(dotnet::story);
static CPYTHON_STORY: LazyLock<Story> = LazyLock::new(cpython::story);

const MAX_LEN: usize = 768;
/// When every process starts, on the monotonic clock and in Unix time.
const BORN_NS: u64 = 1_000_000_000_000;
const BORN_UNIX_NS: u64 = 1_800_000_000_000_000_000;

/// The position of a word, and its new value.
pub type Write = (usize, u64);

pub struct Story {
    /// The size of its memory.
    pub words: usize,
    /// What the runtime writes as it starts, and then in each collection.
    pub chapters: Vec<Vec<Write>>,
    /// No two are equally long.
    pub pauses: Vec<Duration>,
    pub reader: fn() -> Box<dyn Reader>,
}

/// A picture of memory, and a reader of it.
pub struct Process {
    memory: Picture,
    reader: Box<dyn Reader>,
}

struct Picture(Vec<u64>);

impl AddressSpace for Picture {
    fn words(&self, address: u64, count: usize) -> io::Result<Vec<u64>> {
        let words = self.0.get((address / 8) as usize..).and_then(|rest| rest.get(..count));
        Ok(words.ok_or(ErrorKind::UnexpectedEof)?.to_vec())
    }

    fn in_use(&self, range: Range<u64>) -> io::Result<Vec<Range<u64>>> {
        Ok(vec![range])
    }

    fn globals_of(&self, base: u64) -> io::Result<Vec<Range<u64>>> {
        self.in_use(base..8 * self.0.len() as u64)
    }
}

impl Process {
    pub fn new(story: &Story) -> Self {
        Self { memory: Picture(vec![0; story.words]), reader: (story.reader)() }
    }

    /// Returns what would undo it.
    pub fn write(&mut self, (position, value): Write) -> Write {
        (position, std::mem::replace(&mut self.memory.0[position], value))
    }

    /// `None` if the reader refused what it found.
    pub fn poll(&mut self) -> Option<Report> {
        let wall = UNIX_EPOCH + Duration::from_nanos(BORN_UNIX_NS);
        let birth = Birth { wall, monotonic: Duration::from_nanos(BORN_NS) };
        let target = inspect::Target { memory: &self.memory, newborn: true, birth };
        let mut report = Report::default();
        self.reader.poll(&target, &mut report).ok().map(|_| report)
    }
}

pub fn decode_go(input: &[u8], hear: &mut dyn FnMut(Report)) {
    decode(&GO_STORY, input, hear);
}

pub fn decode_dotnet(input: &[u8], hear: &mut dyn FnMut(Report)) {
    decode(&DOTNET_STORY, input, hear);
}

pub fn decode_cpython(input: &[u8], hear: &mut dyn FnMut(Report)) {
    decode(&CPYTHON_STORY, input, hear);
}

/// The first byte says how many chapters have passed unseen. The rest is a script.
fn decode(story: &Story, input: &[u8], hear: &mut dyn FnMut(Report)) {
    let Some((&unseen, script)) = input.split_first() else { return };
    let mut process = Process::new(story);
    for &write in story.chapters.iter().take(unseen.into()).flatten() {
        process.write(write);
    }
    for step in script::steps(script) {
        match step {
            Step::Write { offset, bytes } => {
                for (position, &word) in (offset / 8..).zip(bytes.as_chunks().0) {
                    process.write((position % story.words, u64::from_le_bytes(word)));
                }
            }
            Step::Truncate(_) => {}
            Step::Poll => process.poll().into_iter().for_each(&mut *hear),
        }
    }
}

/// Three chapters from several places in the story, with a poll after each.
fn seeds(story: &Story) -> Vec<Vec<u8>> {
    let mut words = vec![0; story.words];
    let blank = vec![0; 8 * story.words];
    let state_after = |chapter: &Vec<Write>| {
        chapter.iter().for_each(|&(position, value)| words[position] = value);
        words.iter().flat_map(|word| word.to_le_bytes()).collect()
    };
    let states = Vec::from_iter([blank].into_iter().chain(story.chapters.iter().map(state_after)));
    let seed = |unseen: u8| {
        let (before, later) = states.get(unseen.into()..)?.split_first()?;
        Some([vec![unseen], script::of_changes(before, later.get(..3)?)].concat())
    };
    [0, 2, 4, 11, 255].into_iter().filter_map(seed).collect()
}
