//! How fast pauses may come before detail is lost.

use std::thread::sleep;
use std::time::{Duration, Instant};

use tenured_testkit::Daemon;

use crate::{load, row, verdict};

pub fn pauses_seen_singly() {
    let daemon = load::daemon();
    for rate in [20, 100] {
        let jvm = load::steady_jvm(rate, &[]);
        let counts = || {
            let scrape = daemon.watches(jvm.pid());
            ["gc_pause_seconds_count", "gc_pauses_estimated_total"]
                .map(|series| scrape.value(series).unwrap())
        };
        let (before, window) = (counts(), Duration::from_secs(15));
        sleep(window);
        let after = counts();
        let (pauses, estimated) = (after[0] - before[0], after[1] - before[1]);
        let (rate, percent) = (pauses / window.as_secs_f64(), 100.0 * (1.0 - estimated / pauses));
        let figures = format!("{percent:.1}% of {pauses} (99%: {})", verdict(percent >= 99.0));
        row(format!("seen singly, at {rate:.0} pauses a second"), figures);
    }
}

/// Publishes for a while, in a burst each millisecond, and returns the rate that it reached.
fn publish(pause: &mut impl FnMut(), per_second: u64, window: Duration) -> f64 {
    let (began, mut published) = (Instant::now(), 0);
    while began.elapsed() < window {
        let due = (began.elapsed().as_secs_f64() * per_second as f64) as u64;
        // Time that the publisher itself lost is not made up in one burst.
        let burst = (due - published).min(per_second / 200);
        (0..burst).for_each(|_| pause());
        published += burst;
        sleep(Duration::from_millis(1));
    }
    published as f64 / window.as_secs_f64()
}

fn lost(daemon: &Daemon) -> f64 {
    daemon.scrape_with("application", "overhead").value("area_records_lost_total").unwrap()
}

pub fn highest_publishing_rate() {
    let daemon = load::daemon();
    let mut pause = load::pauser(&daemon.area, 0);
    load::wait_for_runtimes(&daemon, 1);
    for rate in [10_000, 30_000, 100_000, 200_000, 400_000, 800_000] {
        publish(&mut pause, rate, Duration::from_secs(2));
        let adapting = lost(&daemon);
        let reached = publish(&mut pause, rate, Duration::from_secs(5));
        let lost = lost(&daemon) - adapting;
        let target =
            if rate == 10_000 { format!(" ({})", verdict(lost == 0.0)) } else { String::new() };
        row(format!("one publisher, {reached:.0} pauses a second"), format!("{lost} lost{target}"));
        if lost > 0.0 {
            break;
        }
    }
}
