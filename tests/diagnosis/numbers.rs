//! Figures that a diagnosis rests on, against what the JVM did or logged.

use tenured_testkit::{Jdk, daemon, need};

use crate::{oracle, view_when};

const MIB: f64 = 1024.0 * 1024.0;
const LOG: &str = "-Xlog:gc,gc+start,gc+phases:file=gc.log";

#[test]
fn allocation_includes_large_objects() {
    let (jdk, daemon) = (need!(Jdk::find(21)), daemon!().start());
    for options in [
        &["-XX:+UseG1GC", LOG][..],
        &["-XX:+UseZGC", "-Xlog:gc*:file=gc.log"],
        &["-XX:+UseSerialGC", LOG],
        &["-XX:+UseG1GC"],
    ] {
        let mut jvm = jdk.puppet(["-Xms256m", "-Xmx256m"].iter().chain(options));
        daemon.watches(jvm.pid());
        jvm.run("gc");
        let allocated = |what, least: f64| {
            let scrape = daemon.wait_for(jvm.pid(), what, |scrape| {
                scrape.value("gc_pause_seconds_count") > Some(0.0)
                    && scrape.value("allocated_bytes_total").unwrap_or(0.0) >= least
            });
            scrape.value("allocated_bytes_total").unwrap_or(0.0)
        };
        let (before, pid) = (allocated("it has collected", 0.0), jvm.pid());
        jvm.run("huge 6 10");
        if options.len() == 1 {
            // Without a log, only what a poll finds can be known.
            daemon.wait_for(pid, "the arrays are in the heap", |scrape| {
                scrape.value("heap_used_bytes") > Some(60.0 * MIB)
            });
        }
        jvm.run("gc");
        let scrape = daemon.wait_for(pid, &format!("{options:?} has the arrays"), |scrape| {
            scrape.value("allocated_bytes_total") >= Some(before + 54.0 * MIB)
        });
        // Whole regions, and the buffers that threads held, count too.
        assert!(
            scrape.number("allocated_bytes_total") <= before + 100.0 * MIB,
            "{options:?}: {scrape}"
        );
    }
}

/// It allocates flat out, so a fifth or so comes while a cycle runs.
#[test]
fn allocation_includes_what_comes_during_zgcs_cycles() {
    const ALLOCATED_MIB: f64 = 4000.0;
    let daemon = daemon!().start();
    for version in [17, 25] {
        let options = ["-XX:+UseZGC", "-Xmx256m", "-Xlog:gc*:file=gc.log"];
        let mut jvm = need!(Jdk::find(version)).puppet(options);
        daemon.wait_for(jvm.pid(), "its log is followed", |scrape| {
            scrape.value("gc_log_gaps_total").is_some()
        });
        for command in ["retain 40", "gc", &format!("allocate {ALLOCATED_MIB} 1"), "gc"] {
            jvm.run(command);
        }
        let scrape = daemon.wait_for(jvm.pid(), "it has all that was allocated", |scrape| {
            scrape.value("allocated_bytes_total") >= Some(0.98 * ALLOCATED_MIB * MIB)
        });
        // ZGC counts whole pages, and each cycle leaves a few of them part empty.
        let ours = scrape.number("allocated_bytes_total") / MIB;
        assert!(ours < 1.3 * ALLOCATED_MIB, "{ours} MiB on JDK {version}");
    }
}

#[test]
fn zgcs_heap_falls_and_its_longest_pause_is_the_logs() {
    let daemon = daemon!().start();
    for version in [21, 25] {
        let mut jvm = need!(Jdk::find(version)).puppet(["-XX:+UseZGC", "-Xmx128m", LOG]);
        view_when(&daemon, &jvm, "its log is read", |view| {
            view["sources"].as_array().unwrap().len() == 2
        });
        ["allocate 600 0", "huge 60 1", "gc"].into_iter().for_each(|command| jvm.run(command));
        let left =
            *oracle::numbers(&jvm.read("gc.log"), r"System.gc\(\)\) \S+->(\d+)M").last().unwrap()
                * MIB;
        let longest = oracle::pauses(&jvm.read("gc.log")).into_iter().fold(0.0, f64::max);
        view_when(&daemon, &jvm, "the heap has fallen, and the longest pause is known", |view| {
            // A pause lasts as long as the longer of perfdata's timer and the log's says.
            view["heap_used_bytes"].as_f64().is_some_and(|used| used <= left + 4.0 * MIB)
                && view["pause_max_seconds"].as_f64() >= Some(0.999 * longest)
        });
    }
}
