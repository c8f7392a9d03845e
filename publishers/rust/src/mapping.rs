//! The boundary with the kernel: a shared mapping that a fork cannot misuse, and the liveness lock.

#![allow(unsafe_code, reason = "this is the mapping boundary")]

use std::ffi::c_void;
use std::os::fd::{AsRawFd, BorrowedFd};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::{io, mem, ptr, slice};

use rustix::mm::{self, Advice, MapFlags, ProtFlags};

use crate::format::WORD;

const READ_WRITE: ProtFlags = ProtFlags::READ.union(ProtFlags::WRITE);

/// A file's words. A forked child does not inherit them, so it cannot keep the file's lock alive.
pub struct Mapping {
    base: *mut c_void,
    bytes: usize,
    mapped_here: ForkFlag,
}

// SAFETY: both pointers are to memory that the mapping owns, and that is only used through atomics.
unsafe impl Send for Mapping {}
// SAFETY: as for `Send`.
unsafe impl Sync for Mapping {}

impl Mapping {
    /// `file` must have all of its `bytes` allocated, or a write to a full disk would be SIGBUS.
    pub fn new(file: BorrowedFd, bytes: usize) -> io::Result<Self> {
        let mapped_here = ForkFlag::raised()?;
        let flags = MapFlags::SHARED | MapFlags::POPULATE;
        // SAFETY: the kernel picks the address, so no existing memory is affected.
        let base = unsafe { mm::mmap(ptr::null_mut(), bytes, READ_WRITE, flags, file, 0) }?;
        let mapping = Self { base, bytes, mapped_here };
        // SAFETY: the range is ours, and `words` keeps a child away from the hole that it inherits.
        unsafe { mm::madvise(base, bytes, Advice::LinuxDontFork) }?;
        Ok(mapping)
    }

    /// `None` in a forked child.
    #[inline]
    pub fn words(&self) -> Option<&[AtomicU64]> {
        self.mapped_here.get().load(Ordering::Relaxed).then(|| {
            // SAFETY: this process has the page-aligned range mapped until `self` is dropped.
            unsafe { slice::from_raw_parts(self.base.cast(), self.bytes / WORD) }
        })
    }
}

impl Drop for Mapping {
    fn drop(&mut self) {
        // A child may have put something else at the same address.
        if self.words().is_some() {
            // SAFETY: the range is ours, and every borrow of it has ended.
            let _ = unsafe { mm::munmap(self.base, self.bytes) };
        }
    }
}

/// One word of a mapping, reached with as few loads as can be.
#[derive(Clone)]
pub struct Word {
    word: *const AtomicU64,
    mapped_here: *const AtomicBool,
    mapping: Option<Arc<Mapping>>,
}

// SAFETY: both pointers are to atomics that `mapping` keeps in being.
unsafe impl Send for Word {}
// SAFETY: as for `Send`.
unsafe impl Sync for Word {}

impl Word {
    pub fn at(mapping: &Arc<Mapping>, offset: usize) -> Option<Self> {
        let (word, mapped_here) = (mapping.words()?.get(offset)?, mapping.mapped_here.get());
        Some(Self { word, mapped_here, mapping: Some(Arc::clone(mapping)) })
    }

    pub fn nowhere() -> Self {
        static NEVER: AtomicBool = AtomicBool::new(false);
        Self { word: ptr::null(), mapped_here: &NEVER, mapping: None }
    }

    pub fn is_somewhere(&self) -> bool {
        self.mapping.is_some()
    }

    /// `None` if it is nowhere, and in a forked child.
    #[inline]
    pub fn get(&self) -> Option<&AtomicU64> {
        // SAFETY: the flag is static or the mapping's, and is raised only where the word is mapped.
        unsafe { (*self.mapped_here).load(Ordering::Relaxed).then(|| &*self.word) }
    }
}

/// A flag on a page of its own, which the kernel zeroes in a forked child.
struct ForkFlag(*mut c_void);

impl ForkFlag {
    /// The kernel rounds this up to a page.
    const BYTES: usize = size_of::<AtomicBool>();

    fn raised() -> io::Result<Self> {
        // SAFETY: the kernel picks the address, so no existing memory is affected.
        let flag = Self(unsafe {
            mm::mmap_anonymous(ptr::null_mut(), Self::BYTES, READ_WRITE, MapFlags::PRIVATE)
        }?);
        // SAFETY: the page is ours, and zero is a valid flag.
        unsafe { mm::madvise(flag.0, Self::BYTES, Advice::LinuxWipeOnFork) }?;
        flag.get().store(true, Ordering::Relaxed);
        Ok(flag)
    }

    #[inline]
    fn get(&self) -> &AtomicBool {
        // SAFETY: the page stays mapped, in a child too, until `self` is dropped.
        unsafe { &*self.0.cast() }
    }
}

impl Drop for ForkFlag {
    fn drop(&mut self) {
        // SAFETY: the page is ours, and every borrow of it has ended.
        let _ = unsafe { mm::munmap(self.0, Self::BYTES) };
    }
}

/// Write-locks all of `file` until its last descriptor and mapping are gone.
pub fn lock(file: BorrowedFd) -> io::Result<()> {
    whole_file_lock(file, libc::F_OFD_SETLK, libc::F_WRLCK).map(drop)
}

/// Whether a publisher still has this segment open. It takes no lock to find out.
pub fn is_alive(segment: BorrowedFd) -> io::Result<bool> {
    // Only a write lock stands in a read lock's way, so a mere reader cannot feign life.
    Ok(whole_file_lock(segment, libc::F_OFD_GETLK, libc::F_RDLCK)? != libc::F_UNLCK)
}

fn whole_file_lock(file: BorrowedFd, command: i32, lock_type: i32) -> io::Result<i32> {
    // SAFETY: `flock` is plain integers, and zeros mean the whole file.
    let mut lock: libc::flock = unsafe { mem::zeroed() };
    lock.l_type = lock_type as _;
    // SAFETY: the descriptor is open, and both commands take a pointer to a `flock`.
    match unsafe { libc::fcntl(file.as_raw_fd(), command, &raw mut lock) } {
        -1 => Err(io::Error::last_os_error()),
        _ => Ok(lock.l_type.into()),
    }
}
