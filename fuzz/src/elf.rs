//! An ELF image, read as a Go program's file and as a JVM's library in memory.

use std::io::{self, ErrorKind, Read};
use std::os::unix::fs::FileExt;

use tenured::host::Executable;
use tenured::host::elf::writable_segments;
use tenured::source::go::Release;
use tenured::source::hotspot::find::memory::find_counters;

use super::Target;

pub const TARGET: Target =
    Target { name: "elf", max_len: 1024, seeds: || vec![go_program(), libjvm()], run };

const GO_SECTION: &str = ".go.buildinfo";

fn run(input: &[u8]) -> usize {
    let _ = writable_segments(&Bytes(input), 0);
    let counters = find_counters(&Bytes(input), 0).ok().flatten();
    usize::from(counters.is_some()) + usize::from(go_release(input).is_some())
}

fn go_release(input: &[u8]) -> Option<Release> {
    let section = Executable::read(Bytes(input)).ok()?.content(GO_SECTION, 160).ok()??;
    Release::parse(&section).filter(|release| release.layout.is_some())
}

struct Bytes<'a>(&'a [u8]);

impl FileExt for Bytes<'_> {
    fn read_at(&self, buffer: &mut [u8], offset: u64) -> io::Result<usize> {
        self.0.get(offset as usize..).unwrap_or_default().read(buffer)
    }

    fn write_at(&self, _: &[u8], _: u64) -> io::Result<usize> {
        Err(ErrorKind::ReadOnlyFilesystem.into())
    }
}

/// An image in the making. Each method adds something, and returns its address.
struct Image(Vec<u8>);

impl Image {
    const HEADER_LEN: usize = 64;

    fn new() -> Self {
        Self(vec![0; Self::HEADER_LEN])
    }

    fn text(&mut self, text: &[u8]) -> u64 {
        let address = self.0.len() as u64;
        self.0.extend([text, &[0]].concat());
        self.0.resize(self.0.len().next_multiple_of(8), 0);
        address
    }

    fn words(&mut self, words: &[u64]) -> u64 {
        let address = self.0.len() as u64;
        self.0.extend(words.iter().flat_map(|word| word.to_le_bytes()));
        address
    }

    /// Each table is an address and a count. The first section holds the sections' names.
    fn finish(mut self, segments: (u64, u64), sections: (u64, u64)) -> Vec<u8> {
        let identity = u64::from_le_bytes(*b"\x7fELF\x02\x01\x01\0");
        let counts = segments.1 | sections.1 << 32;
        let header = [identity, 0, 0, 0, segments.0, sections.0, 0, counts];
        self.0.splice(..Self::HEADER_LEN, header.into_iter().flat_map(u64::to_le_bytes));
        self.0
    }
}

fn go_program() -> Vec<u8> {
    let mut image = Image::new();
    let names = image.text(GO_SECTION.as_bytes());
    let info = [&b"\xff Go buildinf:\x08\x02"[..], &[0; 16], b"\x08go1.26.1"].concat();
    let info_at = image.text(&info);
    let section = |name, offset, len: usize| [name, 0, 0, offset, len as u64, 0, 0, 0];
    let sections = [section(1, names, GO_SECTION.len() + 1), section(0, info_at, info.len())];
    let sections = image.words(sections.as_flattened());
    image.finish((0, 0), (sections, 2))
}

fn libjvm() -> Vec<u8> {
    const LOADED_AND_WRITABLE: u64 = 1 | 6 << 32;
    const DYNAMIC: u64 = 2;
    let mut image = Image::new();
    let [class, start, len] =
        ["PerfMemory", "_prologue", "_capacity"].map(|name| image.text(name.as_bytes()));
    let statics = image.words(&[0x7000, 32 << 10]);
    let rows = image.words(&[class, start, statics, class, len, statics + 8, 0]);
    let exported = [
        ("s", rows),
        ("EntryArrayStride", 24),
        ("EntryTypeNameOffset", 0),
        ("EntryFieldNameOffset", 8),
        ("EntryAddressOffset", 16),
    ];
    // The image as a whole serves as the table of strings.
    let symbols = exported.map(|(name, value)| {
        [image.text(format!("gHotSpotVMStruct{name}").as_bytes()), image.words(&[value]), 8]
    });
    let symbols = image.words(symbols.as_flattened());
    let [strings, symbol_table, strings_len] = [[5, 0], [6, symbols], [10, symbols]];
    let dynamic = image.words([strings, symbol_table, strings_len].as_flattened());
    let segment = |kind, address, len| [kind, 0, address, 0, 0, len, 0];
    let segments = [segment(LOADED_AND_WRITABLE, statics, 16), segment(DYNAMIC, dynamic, 48)];
    let segments = image.words(segments.as_flattened());
    image.finish((segments, 2), (0, 0))
}
