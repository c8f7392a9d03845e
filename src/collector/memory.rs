//! Has glibc give memory back once a crowd of runtimes has gone.
//!
//! Left alone, it keeps any free page that lies below a block in use, gives new threads heaps of
//! their own, each of which grows as large as the daemon's busiest moment, and takes to putting
//! whole pages of metrics in the heap.

#![allow(unsafe_code, reason = "calls into the C library")]

/// Call it before starting any thread.
pub fn keep_heap_small() {
    // SAFETY: it has no preconditions, and takes the allocator's own lock.
    #[cfg(target_env = "gnu")]
    unsafe {
        libc::mallopt(libc::M_ARENA_MAX, 1);
        // The default, which is raised to the largest block ever freed unless it is set.
        libc::mallopt(libc::M_MMAP_THRESHOLD, 128 << 10);
    }
}

/// Watches a count of things that hold memory.
#[derive(Default)]
pub struct Trimmer {
    /// The highest count since the last trim.
    peak: usize,
    is_due: bool,
}

impl Trimmer {
    /// Trims each time that the count falls by a quarter, at the call after that.
    pub fn observe(&mut self, count: usize) {
        if std::mem::take(&mut self.is_due) {
            // SAFETY: it has no preconditions, and takes the allocator's own lock.
            #[cfg(target_env = "gnu")]
            unsafe {
                libc::malloc_trim(0);
            }
        }
        self.peak = self.peak.max(count);
        if self.peak > 0 && 4 * count <= 3 * self.peak {
            (self.peak, self.is_due) = (count, true);
        }
    }
}
