//! Runtimes whose every number the test chooses, publishing through the real area.

use std::time::Duration;

use tenured_publish::{Builder, Kind, Publisher, Sizes, Timestamp, Writer};
use tenured_testkit::{Daemon, wait_until};

/// A name that would act if a page or a terminal took it for anything but text.
pub const HOSTILE: &str = "<img src=x onerror=alert(1)>\u{1b}]0;owned\u{7}\u{1b}[2J";
pub const MIB: u64 = 1 << 20;

pub struct Runtime {
    /// Its `pid` label.
    pub pid: String,
    publisher: Publisher,
    writer: Writer,
}

fn builder(daemon: &Daemon, application: &str) -> Builder {
    let builder = Publisher::builder("testvm").collector("semispace").area_dir(&daemon.area);
    builder.application(application).ring_bytes(16 << 10)
}

impl Runtime {
    /// Returns once the daemon is watching it.
    pub fn start(daemon: &Daemon, application: &str) -> Self {
        let publisher = builder(daemon, application).open();
        assert!(publisher.is_publishing(), "{:?}", publisher.error());
        let plain_part = application.split(char::is_control).next().unwrap();
        let pid = wait_until("the runtime is listed", || {
            let listing = daemon.listing();
            let mut runtimes = listing["runtimes"].as_array()?.iter();
            let ours = runtimes
                .find(|runtime| runtime["application"].as_str().unwrap().starts_with(plain_part));
            Some(ours?["pid"].as_str()?.to_owned())
        });
        Self { pid, writer: publisher.writer(), publisher }
    }

    /// A young pause that takes the heap from 300 to 100 MiB and promotes 2. Half of it is `phase`,
    /// in which two workers take a quarter and three quarters of `millis`.
    pub fn pause(&mut self, millis: u64, phase: &str) {
        let length = Duration::from_millis(millis);
        let phase = self.publisher.phase(Kind::Young, phase);
        let workers = self.publisher.workers(2);
        workers.worker(0).record(phase, length / 4);
        workers.worker(1).record(phase, length * 3 / 4);
        let sizes = |used: u64| Sizes {
            heap_used: Some(used * MIB),
            heap_max: Some(512 * MIB),
            old_used: Some(56 * MIB),
            old_max: Some(256 * MIB),
            ..Sizes::default()
        };
        let start = Timestamp::now();
        std::thread::sleep(length);
        let mut pause = self.writer.past(Kind::Young, start, length);
        pause.before(sizes(300)).after(sizes(100)).promoted(2 * MIB).workers(&workers);
        pause.commit();
    }

    /// Young pauses of these lengths, a millisecond apart, with nothing more known of them. They
    /// overlap, since nobody waits them out. Returns once the daemon has them.
    pub fn burst(&mut self, daemon: &Daemon, millis: &[u64]) {
        let latest = || daemon.detail(&self.pid)["pauses"].as_array()?.last()?["id"].as_u64();
        for batch in millis.chunks(50) {
            let expected = latest().unwrap_or(0) + batch.len() as u64;
            // Not by the clock each time, or a slow sleep would move them apart on the page.
            let starts = (Timestamp::now().as_nanos()..).step_by(1_000_000);
            for (start, &length) in starts.map(Timestamp::from_nanos).zip(batch) {
                self.writer.past(Kind::Young, start, Duration::from_millis(length)).commit();
                std::thread::sleep(Duration::from_millis(1));
            }
            wait_until("the daemon has the pauses", || (latest() == Some(expected)).then_some(()));
        }
    }

    /// Starts a pause that does not end.
    pub fn hang(&mut self) {
        self.writer.begin(Kind::Full).park();
    }
}

/// Idle runtimes named `app-0` and so on. Returns once the daemon has them all.
pub fn crowd(daemon: &Daemon, count: usize) -> Vec<Publisher> {
    let listed = || daemon.listing()["runtimes"].as_array().unwrap().len();
    let expected = listed() + count;
    let crowd = (0..count).map(|number| builder(daemon, &format!("app-{number}")).open()).collect();
    wait_until("all the runtimes are listed", || (listed() == expected).then_some(()));
    crowd
}
