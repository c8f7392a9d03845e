//! G1's marking time, workers and remembered sets, against what the JVM itself prints.

use tenured_testkit::{Daemon, Jdk, Jvm, Scrape, assert_close, daemon, wait_until};

use crate::{daemon_with_detail, numbers, on_jdks, value};

const MARKINGS: usize = 5;

on_jdks!(marking_is_as_g1_measures_it: marking_on_17 = 17, marking_on_21 = 21, marking_on_25 = 25);
on_jdks!(
    workers_and_remembered_sets_are_as_logged:
    workers_on_8 = 8, workers_on_11 = 11, workers_on_17 = 17, workers_on_25 = 25
);

fn start(daemon: &Daemon, jdk: &Jdk, options: &str) -> Jvm {
    let heap = ["-XX:+UnlockDiagnosticVMOptions", "-XX:+UseG1GC", "-Xms64m", "-Xmx64m", "-Xmn6m"];
    let jvm = jdk.puppet(heap.into_iter().chain(options.split_whitespace()));
    daemon.watches(jvm.pid());
    jvm
}

fn young_steps(daemon: &Daemon, jvm: &Jvm, logged: usize) -> Scrape {
    daemon.wait_for(jvm.pid(), "it has read every young pause", |scrape| {
        scrape.with("kind", "young").value("gc_step_pauses_total") == Some(logged as f64)
    })
}

/// G1's own figure goes to a pipe, which the daemon cannot read.
fn marking_is_as_g1_measures_it(jdk: &Jdk) {
    let daemon = daemon!().start();
    let options = "-XX:ParallelGCThreads=1 -XX:-G1UseAdaptiveIHOP -XX:InitiatingHeapOccupancyPercent=25 \
        -XX:MaxTenuringThreshold=0 -Xlog:gc:file=gc.log -Xlog:gc+ihop=debug";
    let mut jvm = start(&daemon, jdk, options);
    jvm.run("retain 10");

    let mut known = 0.0;
    let misses = [(); MARKINGS].map(|()| {
        let theirs = wait_until("G1 has timed another marking", || {
            jvm.run("allocate 6 50 60");
            let [millis] =
                numbers(jvm.output(), r"recent marking phase length: ([\d.]+)ms").pop()?;
            (std::mem::replace(&mut known, millis) != millis).then_some(millis / 1e3)
        });
        let scrape = young_steps(&daemon, &jvm, jvm.read("gc.log").matches("Pause Young").count());
        let ours = value(&scrape, "gc_marking_seconds");
        assert_eq!(value(&scrape, "gc_marking_resets_total reason=out_of_order"), 0.0);
        println!("JDK {}: marking took {ours} s, and {theirs} s by G1's count", jdk.version);
        (ours - theirs).abs() > f64::max(0.01 * theirs, 0.003)
    });
    // G1 times a pause from inside it, so a busy machine can stall it in between the two clocks.
    assert!(misses.iter().filter(|&&missed| missed).count() <= MARKINGS / 2, "{misses:?}");
}

fn workers_and_remembered_sets_are_as_logged(jdk: &Jdk) {
    let daemon = daemon_with_detail();
    let logging = match jdk.version {
        8 => "-Xloggc:gc.log -XX:+PrintGCDetails -XX:+G1SummarizeRSetStats",
        11 => "-Xlog:gc,gc+phases=debug,gc+remset=trace:file=gc.log",
        _ => "-Xlog:gc,gc+phases=debug,gc+remset=trace,gc+refine+stats=debug:file=gc.log",
    };
    // Tiny buffers and tables, so that a small program keeps refinement busy and coarsens sets.
    let pressure = match jdk.version {
        25 => "-XX:G1RSetUpdatingPauseTimePercent=0",
        _ => {
            "-XX:-G1UseAdaptiveConcRefinement -XX:G1ConcRefinementGreenZone=1 \
              -XX:G1ConcRefinementYellowZone=2 -XX:G1ConcRefinementRedZone=3 \
              -XX:G1RSetRegionEntries=1 -XX:G1RSetSparseRegionEntries=1"
        }
    };
    let options = format!(
        "{logging} {pressure} -XX:G1UpdateBufferSize=8 -XX:ParallelGCThreads=3 \
         -XX:InitiatingHeapOccupancyPercent=100 -XX:G1SummarizeRSetStatsPeriod=1"
    );
    let mut jvm = start(&daemon, jdk, &options);
    jvm.run("retain 16");
    jvm.run("allocate 60 30 100");

    let young = if jdk.version == 8 { "[GC pause" } else { "Pause Young" };
    let log = jvm.read("gc.log");
    let scrape = young_steps(&daemon, &jvm, log.matches(young).count());
    check_workers(jdk, &log, &scrape.with("kind", "young"));
    check_remembered_sets(jdk, &log, &scrape);
}

fn check_workers(jdk: &Jdk, log: &str, scrape: &Scrape) {
    let scanning = match jdk.version {
        8 | 11 => [("Update RS", "update_rs"), ("Code Root Scanning", "code_root_scanning")],
        _ => [("Scan Heap Roots", "scan_heap_roots"), ("Code Root Scan", "code_root_scanning")],
    };
    let everywhere = [
        ("Ext Root Scanning", "ext_root_scanning"),
        ("Object Copy", "object_copy"),
        ("Termination", "termination"),
        ("GC Worker Other", "worker_other"),
        ("GC Worker Total", "worker_total"),
    ];
    let row = r"Min: +([\d.]+), Avg: +([\d.]+), Max: +([\d.]+), Diff: +([\d.]+), Sum: +([\d.]+)";
    let last_digit = if jdk.version < 21 { 0.1 } else { 0.01 };

    for (title, phase) in everywhere.into_iter().chain(scanning) {
        let scrape = scrape.with("phase", phase);
        let heading = format!(r"  \[?{title} \(ms\): +");
        let rows = numbers::<5>(log, &format!("{heading}{row}"));
        let logged = ["min", "avg", "max", "spread", "sum"].into_iter().zip(*rows.last().unwrap());
        for (statistic, logged) in logged {
            let ours =
                1e3 * value(&scrape, &format!("gc_phase_worker_seconds statistic={statistic}"));
            // We derive these two from the others, each of which the log has rounded.
            let rounding = if ["avg", "spread"].contains(&statistic) { last_digit } else { 0.0 };
            assert!(
                (ours - logged).abs() <= rounding + 1e-9,
                "{phase} {statistic}: {ours}, not {logged}"
            );
        }
        let workers = match jdk.version {
            8 => numbers(log, r"GC Workers: (\d+)"),
            _ => numbers(log, &format!(r"{heading}Min.*Workers: (\d+)")),
        };
        assert_eq!(Some(&[value(&scrape, "gc_phase_workers")]), workers.last(), "{phase}");

        let total = |column: usize| rows.iter().map(|row| row[column]).sum::<f64>() / 1e3;
        assert_close(phase, value(&scrape, "gc_phase_all_workers_seconds_total"), total(4), 1e-9);
        if phase != "worker_total" {
            assert_close(
                phase,
                value(&scrape, "gc_phase_slowest_worker_seconds_total"),
                total(2),
                1e-9,
            );
        }
    }

    let attempts = numbers::<5>(log, &format!("Termination Attempts: +{row}"));
    let termination = scrape.with("phase", "termination");
    assert_eq!(
        value(&termination, "gc_phase_items_total"),
        attempts.iter().map(|row| row[4]).sum::<f64>()
    );
    assert_eq!(
        value(&termination, "gc_phase_worker_items statistic=max"),
        attempts.last().unwrap()[2]
    );
}

fn check_remembered_sets(jdk: &Jdk, log: &str, scrape: &Scrape) {
    let sum = |pattern: &str| numbers(log, pattern).into_iter().map(|[count]| count).sum::<f64>();
    let last = |pattern: &str| numbers::<1>(log, pattern).pop().unwrap()[0];
    let row_after = |heading: &str| {
        let rows =
            log.lines().zip(log.lines().skip(1)).filter(|(above, _)| above.ends_with(heading));
        rows.flat_map(|(_, row)| numbers(row, r" (\d+\.\d+)")).map(|[time]| time).sum::<f64>()
    };

    let sizes = log.lines().rfind(|line| line.contains("rem sets sizes")).unwrap();
    let unit = if sizes.contains("K. Max") { 1024.0 } else { 1.0 };
    let mut expected = vec![
        ("remset_occupied_cards", last(r"(\d+) occupied cards represented")),
        ("remset_size_bytes", unit * last(r"rem sets sizes = (\d+)")),
    ];
    expected.extend(match jdk.version {
        8 | 11 => vec![
            ("remset_cards_total thread=refinement", sum(r"Processed (\d+) cards")),
            ("remset_buffers_total thread=refinement", sum(r"(\d+) \([ \d.]+%\) by concurrent RS")),
            ("remset_buffers_total thread=mutator", sum(r"(\d+) \([ \d.]+%\) by mutator")),
            ("remset_cpu_seconds_total thread=refinement", row_after("RS threads times (s)")),
            ("remset_cpu_seconds_total thread=sampling", row_after("sampling threads times (s)")),
        ],
        _ => vec![
            (
                "remset_cards_total thread=refinement",
                sum(r"Concurrent refinement: \S+ refined: (\d+)"),
            ),
            ("remset_cards_total thread=mutator", sum(r"Mutator refinement: \S+ refined: (\d+)")),
            (
                "remset_cpu_seconds_total thread=refinement",
                row_after("refinement threads times (s)"),
            ),
        ],
    });
    if jdk.version == 17 {
        expected.push((
            "remset_cpu_seconds_total thread=sampling",
            row_after("Sampling task time (ms)") / 1e3,
        ));
    }
    let coarsenings = match log.lines().rfind(|line| line.contains("Coarsening (all)")) {
        Some(all) => numbers(all, r"->\w+ (\d+)").into_iter().map(|[count]| count).sum(),
        None => sum(r"Did (\d+) coarsenings"),
    };
    expected.push(("remset_coarsenings_total", coarsenings));

    println!("JDK {}: {expected:?}", jdk.version);
    for (selector, expected) in expected {
        assert_close(selector, value(scrape, selector), expected, 1e-9);
    }
    let refined = ["remset_cards_total", "remset_buffers_total"]
        .map(|name| scrape.value(name).unwrap_or(0.0));
    assert!(refined.iter().any(|&count| count > 0.0), "the workload gave refinement nothing to do");
    assert!((0.0..=1.0).contains(&value(scrape, "remset_mutator_ratio")));
}
