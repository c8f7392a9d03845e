//! Has glibc give memory back once a crowd of runtimes has gone.
//!
//! Left alone, it keeps any free page that lies below a block in use, and gives new threads heaps of
//! their own, each of which grows as large as the daemon's busiest moment.

#![allow(unsafe_code, reason = "two calls into the C library")]

/// Call it before starting any thread.
pub fn use_one_heap() {
    // SAFETY: it has no preconditions, and takes the allocator's own lock.
    #[cfg(target_env = "gnu")]
    unsafe {
        libc::mallopt(libc::M_ARENA_MAX, 1);
    }
}

#[derive(Default)]
pub struct Trimmer {
    /// The most runtimes since the last trim.
    peak: usize,
}

impl Trimmer {
    /// Trims each time that the number of runtimes falls by a quarter.
    pub fn observe(&mut self, runtimes: usize) {
        self.peak = self.peak.max(runtimes);
        if self.peak > 0 && 4 * runtimes <= 3 * self.peak {
            self.peak = runtimes;
            // SAFETY: it has no preconditions, and takes the allocator's own lock.
            #[cfg(target_env = "gnu")]
            unsafe {
                libc::malloc_trim(0);
            }
        }
    }
}
