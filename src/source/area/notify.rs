//! Brings the next scan forward when a segment appears, so that its first records are not lost.

use std::os::fd::OwnedFd;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;
use std::{io, thread};

use parking_lot::Mutex;
use rustix::fs::inotify::{self, CreateFlags, WatchFlags};
use rustix::io::{read, retry_on_intr};

use crate::source::Bell;

/// However fast users make files, scans take at most one part in this many of the time.
const REST_PER_SCAN: u32 = 50;
const LEAST_REST: Duration = Duration::from_millis(5);
/// For a scan that was slow only because it was short of CPU.
const MOST_REST: Duration = Duration::from_secs(1);

/// The finder's bell, for any thread to ring.
#[derive(Default)]
pub struct SharedBell {
    bell: Mutex<Option<Bell>>,
    last_scan_micros: AtomicU64,
}

impl SharedBell {
    pub fn install(&self, bell: Bell) {
        *self.bell.lock() = Some(bell);
    }

    pub fn ring(&self) {
        self.bell.lock().iter().for_each(|bell| bell());
    }

    pub fn scan_took(&self, time: Duration) {
        self.last_scan_micros.store(time.as_micros() as u64, Ordering::Relaxed);
    }

    fn rest(&self) -> Duration {
        let last_scan = Duration::from_micros(self.last_scan_micros.load(Ordering::Relaxed));
        (last_scan * REST_PER_SCAN).clamp(LEAST_REST, MOST_REST)
    }
}

/// Rings for each file that is renamed into a watched directory, which is how segments appear.
pub struct Notifier {
    inotify: Arc<OwnedFd>,
}

impl Notifier {
    /// Its thread sleeps in a read, and ends at the first event after the notifier is dropped.
    pub fn start(bell: Arc<SharedBell>) -> io::Result<Self> {
        let inotify = Arc::new(inotify::init(CreateFlags::CLOEXEC)?);
        let events = Arc::clone(&inotify);
        thread::Builder::new().name("area".to_owned()).spawn(move || {
            let mut unread = [0; 4096];
            while retry_on_intr(|| read(&events, &mut unread)).is_ok()
                && Arc::strong_count(&events) > 1
            {
                bell.ring();
                thread::sleep(bell.rest());
            }
        })?;
        Ok(Self { inotify })
    }

    pub fn watch(&self, dir: &Path) -> io::Result<()> {
        let flags = WatchFlags::MOVED_TO | WatchFlags::ONLYDIR | WatchFlags::DONT_FOLLOW;
        inotify::add_watch(&self.inotify, dir, flags)?;
        Ok(())
    }
}
