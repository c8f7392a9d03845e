//! What a process uses, as the kernel accounts for it.

use std::time::{Duration, Instant};

use procfs::process::Process;
use tenured::export::Format;
use tenured_testkit::{Daemon, cpu_seconds, median};

const SCRAPE_INTERVAL: Duration = Duration::from_secs(15);

#[derive(Clone, Copy)]
pub struct Usage {
    /// Of one core.
    pub cpu_percent: f64,
    /// Resident, at the end.
    pub memory_mib: f64,
    pub wakeups_per_second: f64,
}

struct Totals {
    cpu_seconds: f64,
    wakeups: u64,
}

fn totals(process: &Process) -> Totals {
    let threads = process.tasks().unwrap().flatten();
    Totals {
        cpu_seconds: cpu_seconds(process.pid.cast_unsigned()),
        wakeups: threads.filter_map(|thread| thread.status().ok()?.voluntary_ctxt_switches).sum(),
    }
}

/// The usage of each process while `work` runs.
pub fn during<const N: usize>(pids: [u32; N], work: impl FnOnce()) -> [Usage; N] {
    let processes = pids.map(|pid| Process::new(pid as i32).unwrap());
    let (before, began) = (processes.each_ref().map(totals), Instant::now());
    work();
    let seconds = began.elapsed().as_secs_f64();
    std::array::from_fn(|n| {
        let after = totals(&processes[n]);
        Usage {
            cpu_percent: 100.0 * (after.cpu_seconds - before[n].cpu_seconds) / seconds,
            memory_mib: processes[n].status().unwrap().vmrss.unwrap() as f64 / 1024.0,
            wakeups_per_second: after.wakeups.saturating_sub(before[n].wakeups) as f64 / seconds,
        }
    })
}

/// Fetches `/metrics` as Prometheus does, compressed, and returns how long that took.
pub fn fetch(url: &str, format: Format) -> Duration {
    let began = Instant::now();
    let request = ureq::get(format!("{url}/metrics")).header("accept-encoding", "gzip");
    let request = request.header("accept", format.content_type());
    let mut response = request.config().proxy(None).build().call().unwrap();
    std::io::copy(&mut response.body_mut().as_reader(), &mut std::io::sink()).unwrap();
    began.elapsed()
}

/// Scrapes at Prometheus's usual interval, this many times.
pub fn scrape_steadily(daemon: &Daemon, times: usize) {
    for _ in 0..times {
        std::thread::sleep(SCRAPE_INTERVAL.saturating_sub(fetch(&daemon.url, Format::Text)));
    }
}

/// The median time of a scrape, in milliseconds.
pub fn scrape_millis(url: &str, format: Format) -> f64 {
    median((0..21).map(|_| fetch(url, format).as_secs_f64() * 1e3))
}

/// The same for several pages, taken in turns so that all meet the same changes in the machine's
/// speed.
pub fn scrape_millis_in_turns<const N: usize>(pages: [(&str, Format); N]) -> [f64; N] {
    let rounds = [(); 5].map(|()| pages.map(|(url, format)| scrape_millis(url, format)));
    std::array::from_fn(|page| median(rounds.iter().map(|round| round[page])))
}
