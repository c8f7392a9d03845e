//! The program that a process runs, read from its file so that the process is not touched.
//!
//! `/proc/PID/exe` always leads to a plain file, even after an upgrade has deleted it. Its owner may
//! have put anything in it, so every table has a bound.

use std::ffi::CStr;
use std::fs::File;
use std::io;
use std::ops::Range;
use std::os::fd::AsFd;

use object::NativeEndian as Native;
use object::elf::{self, FileHeader64, SectionHeader64};
use rustix::fs::{AtFlags, StatxFlags, readlinkat, statx};
use rustix::path::Arg;

use super::Process;
use super::elf::{Memory, malformed};
use super::files::undeleted;

/// Linkers make a few dozen.
const MAX_SECTIONS: u16 = 256;
const MAX_SECTION_NAMES_LEN: u64 = 16 << 10;

/// Tells one program's file from every other, and from a later one with its inode.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ExecutableId {
    device: (u32, u32),
    inode: u64,
    changed: (i64, u32),
}

impl ExecutableId {
    /// `link` is a process's `exe`. Only what the kernel has at hand is used, so this never waits
    /// for a file system. A kernel thread and a zombie have no executable.
    pub fn of(dir: impl AsFd, link: impl Arg) -> rustix::io::Result<Self> {
        let wanted = StatxFlags::INO | StatxFlags::CTIME;
        let file = statx(dir, link, AtFlags::STATX_DONT_SYNC, wanted)?;
        Ok(Self {
            device: (file.stx_dev_major, file.stx_dev_minor),
            inode: file.stx_ino,
            changed: (file.stx_ctime.tv_sec, file.stx_ctime.tv_nsec),
        })
    }

    /// Whether both are one file, which may have been renamed or deleted in between.
    pub fn is_same_file(self, other: Self) -> bool {
        (self.device, self.inode) == (other.device, other.inode)
    }
}

/// The name of a process's executable, without its folder.
pub fn executable_name(process: &Process) -> io::Result<String> {
    let path = readlinkat(process.dir(), c"exe", Vec::new())?;
    Ok(undeleted(path.as_bytes()).file_name().unwrap_or_default().to_string_lossy().into_owned())
}

pub struct Executable<F = File> {
    file: F,
    entry: u64,
    sections: Vec<SectionHeader64<Native>>,
    section_names: Vec<u8>,
}

impl Executable {
    /// Fails with [`io::ErrorKind::InvalidData`] unless it is a 64-bit program with sections.
    pub fn open(process: &Process) -> io::Result<Self> {
        Self::read(process.open_file("exe")?)
    }
}

impl<F: Memory> Executable<F> {
    pub fn read(file: F) -> io::Result<Self> {
        let header: FileHeader64<Native> = file.element(0, 0)?;
        if header.e_ident.magic != elf::ELFMAG || header.e_ident.class != elf::ELFCLASS64 {
            return Err(malformed("the program is not 64-bit ELF"));
        }
        let count = usize::from(header.e_shnum.get(Native).min(MAX_SECTIONS));
        let sections: Vec<SectionHeader64<Native>> =
            file.elements(header.e_shoff.get(Native), count)?;
        let names = sections.get(usize::from(header.e_shstrndx.get(Native)));
        let names = names.ok_or_else(|| malformed("the program has no sections"))?;
        let section_names = read_section(&file, names, MAX_SECTION_NAMES_LEN)?;
        Ok(Self { entry: header.e_entry.get(Native), file, sections, section_names })
    }

    /// The start of a section's content, or `None` if there is no such section.
    pub fn content(&self, section: &str, max_len: u64) -> io::Result<Option<Vec<u8>>> {
        self.section(section).map(|header| read_section(&self.file, header, max_len)).transpose()
    }

    /// Where those of the `sections` that it has are in the memory of `process`.
    pub fn addresses(&self, process: &Process, sections: &[&str]) -> io::Result<Vec<Range<u64>>> {
        let headers = Vec::from_iter(sections.iter().filter_map(|name| self.section(name)));
        if headers.is_empty() {
            return Ok(Vec::new());
        }
        let shift = entry_point(process)?.wrapping_sub(self.entry);
        let place = |header: &SectionHeader64<Native>| {
            let start = header.sh_addr.get(Native).wrapping_add(shift);
            start..start.saturating_add(header.sh_size.get(Native))
        };
        Ok(headers.into_iter().map(place).collect())
    }

    fn section(&self, wanted: &str) -> Option<&SectionHeader64<Native>> {
        self.sections.iter().find(|header| {
            let names = self.section_names.get(header.sh_name.get(Native) as usize..);
            let name = CStr::from_bytes_until_nul(names.unwrap_or_default());
            name.is_ok_and(|name| name.to_bytes() == wanted.as_bytes())
        })
    }
}

fn read_section(
    file: &impl Memory,
    header: &SectionHeader64<Native>,
    most: u64,
) -> io::Result<Vec<u8>> {
    file.bytes(header.sh_offset.get(Native), header.sh_size.get(Native).min(most) as usize)
}

/// The address at which the kernel started the program.
fn entry_point(process: &Process) -> io::Result<u64> {
    let vector = process.open_file("auxv")?;
    for index in 0.. {
        if let [libc::AT_ENTRY, address] = vector.element::<[u64; 2]>(0, index)? {
            return Ok(address);
        }
    }
    unreachable!("the vector ends, and reading past its end fails")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_section_is_found_where_the_program_was_loaded() {
        static IN_BSS: std::sync::atomic::AtomicU64 = std::sync::atomic::AtomicU64::new(0);
        let ourselves = Process::open(std::process::id()).unwrap();
        let executable = Executable::open(&ourselves).unwrap();
        let found = executable.addresses(&ourselves, &[".bss", ".absent"]).unwrap();
        assert_eq!(found.len(), 1);
        assert!(found[0].contains(&(IN_BSS.as_ptr() as u64)));
        assert_eq!(executable.content(".absent", 8).unwrap(), None);
    }
}
