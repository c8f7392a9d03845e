//! Whether a JVM can tell that it is being watched.

use std::panic::catch_unwind;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::thread;
use std::time::{Duration, Instant};

use rustix::thread::{CpuSet, sched_getaffinity, sched_setaffinity};
use tenured_testkit::daemon;

use crate::{load, row, verdict};

const ROUNDS: usize = 20;

/// The mean and its standard error.
fn summary(values: &[f64]) -> (f64, f64) {
    let count = values.len() as f64;
    let mean = values.iter().sum::<f64>() / count;
    let variance = values.iter().map(|value| (value - mean).powi(2)).sum::<f64>() / (count - 1.0);
    (mean, (variance / count).sqrt())
}

/// A virtual processor that has slept for long is slow to wake for a pause, so anything that polls
/// makes pauses shorter. Each is kept from that in every round, or the daemon would seem to help.
pub fn with_and_without() {
    let is_done = AtomicBool::new(false);
    let allowed = sched_getaffinity(None).unwrap();
    thread::scope(|scope| {
        for processor in (0..CpuSet::MAX_CPU).filter(|&number| allowed.is_set(number)) {
            let (mut own, is_done) = (CpuSet::new(), &is_done);
            own.set(processor);
            scope.spawn(move || {
                sched_setaffinity(None, &own).unwrap();
                while !is_done.load(Relaxed) {
                    thread::sleep(Duration::from_millis(2));
                }
            });
        }
        let outcome = catch_unwind(compare_rounds);
        is_done.store(true, Relaxed);
        outcome.unwrap();
    });
}

/// One JVM does the same work again and again, with a daemon left running in every other round.
fn compare_rounds() {
    const MIB: f64 = 3000.0;
    let options =
        "-XX:+UseG1GC -Xms256m -Xmx256m -Xmn96m -Xlog:gc*,gc+phases=debug:gc.log::filecount=0";
    let mut jvm = load::jdk().puppet(options.split(' '));
    jvm.run("retain 16");
    let mut round = |watched: bool| {
        // One is started either way, so that the JVM has had the same rest.
        let daemon = daemon!().start();
        daemon.watches(jvm.pid());
        let _daemon = watched.then_some(daemon);
        let (logged, began) = (jvm.read("gc.log").len(), Instant::now());
        jvm.run(&format!("allocate {MIB} 2"));
        let throughput = MIB / began.elapsed().as_secs_f64();
        let log = jvm.read("gc.log");
        let pauses = log[logged..].lines().filter(|line| line.contains(" Pause Young "));
        let millis = |line: &str| line.rsplit(' ').next()?.strip_suffix("ms")?.parse().ok();
        [summary(&pauses.filter_map(millis).collect::<Vec<_>>()).0, throughput]
    };
    round(false);
    // Which goes first alternates, so that a drift in the machine favours neither.
    let pairs: Vec<_> = (0..ROUNDS)
        .map(|n| {
            let (first, second) = (round(n % 2 == 0), round(n % 2 == 1));
            if n % 2 == 0 { (first, second) } else { (second, first) }
        })
        .collect();

    for (n, what) in ["mean pause (ms)", "throughput (MiB/s)"].into_iter().enumerate() {
        let (alone, _) = summary(&pairs.iter().map(|pair| pair.1[n]).collect::<Vec<_>>());
        let changes = pairs.iter().map(|(with, without)| 100.0 * (with[n] - without[n]) / alone);
        let (change, error) = summary(&changes.collect::<Vec<_>>());
        let (noise, met) = (2.0 * error, verdict(change.abs() <= 2.0 * error));
        row(what, format!("{alone:.2} alone, {change:+.1}% watched; noise ±{noise:.1}% ({met})"));
    }
}
