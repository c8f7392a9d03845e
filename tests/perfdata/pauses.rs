//! Pause counts and totals, against the JVM's own log and `jstat`.

use std::process::Command;

use rustix::process::Signal;
use tenured_testkit::{Daemon, Jdk, Jvm, Scrape, daemon, need, wait_until};

use crate::{cases, oracle, pause_count, watched};

const SERIAL: &str = "-XX:+UseSerialGC -Xmn24m";
const PARALLEL: &str = "-XX:+UseParallelGC -Xmn24m";
const CMS: &str = "-XX:+UseConcMarkSweepGC -Xmn24m -XX:CMSInitiatingOccupancyFraction=10 \
    -XX:+UseCMSInitiatingOccupancyOnly -XX:CMSMaxAbortablePrecleanTime=1 -XX:CMSWaitDuration=100";
const G1: &str = "-XX:+UseG1GC -Xmn24m -XX:InitiatingHeapOccupancyPercent=10";
const ZGC: &str = "-XX:+UseZGC -XX:-ZProactive";
const GENERATIONAL_ZGC: &str = "-XX:+UseZGC -XX:+ZGenerational -XX:-ZProactive";
const SHENANDOAH: &str = "-XX:+UseShenandoahGC";

const YOUNG_FULL: &[&str] = &["young", "full"];
const ALL_KINDS: &[&str] = &["young", "cycle", "full"];

cases! { agrees_with_the_log_and_jstat:
    serial_8(8, SERIAL, YOUNG_FULL);
    serial_11(11, SERIAL, YOUNG_FULL);
    serial_17(17, SERIAL, YOUNG_FULL);
    serial_21(21, SERIAL, YOUNG_FULL);
    serial_25(25, SERIAL, YOUNG_FULL);
    parallel_8(8, PARALLEL, YOUNG_FULL);
    parallel_11(11, PARALLEL, YOUNG_FULL);
    parallel_17(17, PARALLEL, YOUNG_FULL);
    parallel_21(21, PARALLEL, YOUNG_FULL);
    parallel_25(25, PARALLEL, YOUNG_FULL);
    cms_8(8, CMS, ALL_KINDS);
    cms_11(11, CMS, ALL_KINDS);
    g1_8(8, G1, YOUNG_FULL);
    g1_11(11, G1, ALL_KINDS);
    g1_17(17, G1, ALL_KINDS);
    g1_21(21, G1, ALL_KINDS);
    g1_25(25, G1, ALL_KINDS);
    zgc_17(17, ZGC, &["cycle"]);
    zgc_21(21, ZGC, &["cycle"]);
    generational_zgc_21(21, GENERATIONAL_ZGC, &["cycle"]);
    generational_zgc_25(25, ZGC, &["cycle"]);
}

cases! { asks_for_a_log_and_exports_no_pauses:
    zgc_11(11, "-XX:+UnlockExperimentalVMOptions -XX:+UseZGC");
    shenandoah_17(17, SHENANDOAH);
    shenandoah_21(21, SHENANDOAH);
    shenandoah_25(25, SHENANDOAH);
}

/// The count and total of some kinds of pause.
type Tally = (f64, f64);

fn exported(scrape: &Scrape, kinds: &[&str], [count, total]: [&str; 2]) -> Tally {
    let sum = |name| kinds.iter().filter_map(|kind| scrape.with("kind", kind).value(name)).sum();
    (sum(count), sum(total))
}

const HISTOGRAM: [&str; 2] = ["gc_pause_seconds_count", "gc_pause_seconds_sum"];
const LIFETIME: [&str; 2] = ["gc_collections_total", "gc_collection_seconds_total"];

fn logged(jvm: &mut Jvm, kinds: &[&str]) -> Tally {
    let pauses =
        oracle::pauses(jvm.output()).into_iter().filter(|pause| kinds.contains(&pause.kind));
    pauses.fold((0.0, 0.0), |(count, total), pause| (count + 1.0, total + pause.seconds))
}

/// Waits until the counts of each group of kinds agree, and returns ours and the log's tallies.
fn settle(daemon: &Daemon, jvm: &mut Jvm, groups: &[Vec<&str>]) -> Vec<(Tally, Tally)> {
    wait_until("the daemon's counts equal the log's", || {
        let scrape = daemon.scrape_with("pid", jvm.pid());
        let tally = |kinds: &Vec<_>| (exported(&scrape, kinds, HISTOGRAM), logged(jvm, kinds));
        let tallies: Vec<_> = groups.iter().map(tally).collect();
        println!("{groups:?}: {tallies:?}");
        tallies.iter().all(|(ours, theirs)| ours.0 == theirs.0).then_some(tallies)
    })
}

/// Makes a dozen more pauses of a kind, and lets the daemon catch up between them.
fn make_pauses(daemon: &Daemon, jvm: &mut Jvm, kind: &str, groups: &[Vec<&str>]) {
    let enough = logged(jvm, &[kind]).0 + 12.0;
    while logged(jvm, &[kind]).0 < enough {
        jvm.run(if kind == "full" { "gc" } else { "allocate 24 25" });
        settle(daemon, jvm, groups);
    }
}

/// Each pause that the daemon keeps, or each run of estimated ones, beside its seconds in the log.
fn latest_beside_the_logs(daemon: &Daemon, jvm: &mut Jvm, kinds: &[&str]) -> Vec<(Tally, f64)> {
    let (ours, mut theirs) = wait_until("the daemon has read all that is logged", || {
        let before = logged(jvm, kinds).0;
        let counted = exported(&daemon.scrape_with("pid", jvm.pid()), kinds, HISTOGRAM).0;
        let (detail, mut theirs) = (daemon.detail(jvm.pid()), oracle::pauses(jvm.output()));
        theirs.retain(|pause| kinds.contains(&pause.kind));
        (counted == before && theirs.len() as f64 == before).then_some((detail, theirs))
    });
    let ours = ours["pauses"].as_array().unwrap().iter().rev();
    let ours = ours.filter(|pause| kinds.iter().any(|kind| pause["kind"] == *kind));
    ours.map(|pause| {
        let [count, mean] = ["count", "duration_seconds"].map(|name| pause[name].as_f64().unwrap());
        let same = theirs.drain(theirs.len() - count as usize..);
        ((count, count * mean), same.map(|pause| pause.seconds).sum())
    })
    .collect()
}

fn agrees_with_the_log_and_jstat(jdk: &Jdk, options: &str, kinds: &[&str]) {
    let daemon = daemon!().start();
    // Without details, Serial and CMS on 8 log only the compacting part of a full collection.
    let needs_details = jdk.version == 8 && [SERIAL, CMS].contains(&options);
    let details = if needs_details { " -XX:+PrintGCDetails" } else { "" };
    let mut jvm = watched(&daemon, jdk, &format!("-Xms160m -Xmx160m {options}{details}"));
    let at_first = daemon.scrape_with("pid", jvm.pid());
    for kind in kinds {
        assert!(at_first.with("kind", kind).value(HISTOGRAM[0]).is_some(), "no {kind} series");
    }
    // JDK 8's CMS has one timer for both, and a pause that shared a poll can be of unknown kind.
    let groups: Vec<_> = match jdk.version == 8 && options == CMS {
        true => vec![vec!["young"], vec!["cycle", "full", "unknown"]],
        false => kinds.iter().map(|&kind| vec![kind]).collect(),
    };

    jvm.run("retain 32");
    jvm.run("allocate 24 25 400");
    for group in &groups {
        for &kind in kinds.iter().filter(|kind| group.contains(kind)) {
            make_pauses(&daemon, &mut jvm, kind, &groups);
        }
        // A JVM that loses the CPU between the log's stopwatch and perfdata's logs too much. So
        // only most of the single pauses must agree, and the totals must be perfdata's own.
        let pairs = latest_beside_the_logs(&daemon, &mut jvm, group);
        let is_close = |((count, ours), theirs): &&(Tally, f64)| {
            (ours - theirs).abs() <= f64::max(0.02 * theirs, count * 1e-4)
        };
        let close = pairs.iter().filter(is_close).count();
        assert!(2 * close > pairs.len(), "{group:?}: {pairs:?}");
    }
    // With the old generation empty, no cycle starts while jstat is compared.
    ["release", "gc"].into_iter().for_each(|command| jvm.run(command));
    settle(&daemon, &mut jvm, &groups);

    daemon.wait_for(jvm.pid(), "its pauses add up to its lifetime totals", |scrape| {
        groups.iter().all(|kinds| {
            let [ours, own] = [HISTOGRAM, LIFETIME].map(|names| exported(scrape, kinds, names));
            ours.0 == own.0 && (ours.1 - own.1).abs() < 1e-6 * own.1
        })
    });
    lifetime_totals_equal_jstats(&daemon, jdk, &jvm, options.contains("ZGC"));
    let problems = daemon.scrape_with("pid", jvm.pid()).label_values("runtime_problem", "reason");
    let misses_remarks = jdk.version == 8 && options == G1;
    assert_eq!(problems, Vec::from_iter(misses_remarks.then_some("gc_log_needed")));
}

fn lifetime_totals_equal_jstats(daemon: &Daemon, jdk: &Jdk, jvm: &Jvm, is_zgc: bool) {
    let columns: &[(&[&str], &[&str])] = match is_zgc {
        true => &[(&["cycle"], &["YGC", "CGC"])],
        false => {
            &[(&["young"], &["YGC"]), (&["full", "unknown"], &["FGC"]), (&["cycle"], &["CGC"])]
        }
    };
    wait_until("the lifetime totals equal jstat's", || {
        let (jstat, scrape) = (jdk.jstat(jvm.pid()), daemon.scrape_with("pid", jvm.pid()));
        let agrees = |&(kinds, names): &(&[&str], &[&str])| {
            let sum =
                |end| names.iter().filter_map(|name| jstat.get(&format!("{name}{end}"))).sum();
            let (ours, theirs): (_, Tally) =
                (exported(&scrape, kinds, LIFETIME), (sum(""), sum("T")));
            println!("{kinds:?}: {ours:?} against jstat's {theirs:?}");
            // jstat rounds each time to milliseconds.
            ours.0 == theirs.0 && (ours.1 - theirs.1).abs() <= 0.000_501 * names.len() as f64
        };
        columns.iter().all(agrees).then_some(())
    });
}

fn asks_for_a_log_and_exports_no_pauses(jdk: &Jdk, options: &str) {
    let daemon = daemon!().start();
    let mut jvm = watched(&daemon, jdk, &format!("-Xmx96m {options}"));
    jvm.run("gc");
    assert!(logged(&mut jvm, ALL_KINDS).0 > 0.0);
    let scrape = daemon.wait_for(jvm.pid(), "it asks for a log", |scrape| {
        scrape.label_values("runtime_problem", "reason") == ["gc_log_needed"]
            && scrape.value("heap_space_used_bytes").is_some()
    });
    for name in [HISTOGRAM[0], LIFETIME[0], "gc_pause_in_progress_seconds"] {
        assert_eq!(scrape.value(name), None, "{name}");
    }
}

#[test]
fn count_and_total_stay_right_however_fast_pauses_come() {
    let jdk = need!(Jdk::find(17));
    let daemon = daemon!().start();
    let mut jvm = watched(&daemon, &jdk, "-XX:+UseSerialGC -Xmx64m -Xmn640k");
    jvm.run("allocate 1000 0");
    let (ours, _) = settle(&daemon, &mut jvm, &[vec!["young"]])[0];
    assert!(ours.0 > 1500.0, "only {} pauses", ours.0);
    let ticks = jdk.counters(jvm.pid())["sun.gc.collector.0.time"];
    assert!((ours.1 - ticks / 1e9).abs() < 1e-6, "{} s against {ticks} ns", ours.1);
}

#[test]
fn a_jvm_older_than_the_daemon_is_counted_from_first_sight() {
    let jdk = need!(Jdk::find(17));
    let mut jvm = jdk.puppet(["-XX:+UseSerialGC", "-Xmx64m", "-Xmn8m", "-Xlog:gc"]);
    jvm.run("allocate 100 1");
    let earlier = logged(&mut jvm, ALL_KINDS).0;
    // A process's start time is kept in hundredths of a second, which javac's JVM outlasts.
    jdk.jstat(jvm.pid());

    let daemon = daemon!().start();
    let scrape =
        daemon.wait_for(jvm.pid(), "it has totals", |scrape| scrape.value(LIFETIME[0]).is_some());
    assert_eq!([LIFETIME[0], HISTOGRAM[0]].map(|name| scrape.number(name)), [earlier, 0.0]);
    assert!(scrape.value("gc_pause_avg_seconds").is_some(), "the last pause warms the average");

    jvm.run("gc");
    let scrape = daemon.wait_for(jvm.pid(), "it sees the next", |scrape| pause_count(scrape) > 0.0);
    assert_eq!((scrape.value(LIFETIME[0]), pause_count(&scrape)), (Some(earlier + 1.0), 1.0));
}

#[test]
fn a_collection_that_a_tool_asked_for_is_counted_and_moves_no_average() {
    let jdk = need!(Jdk::find(17));
    let daemon = daemon!().start();
    let jvm = watched(&daemon, &jdk, "-XX:+UseSerialGC -Xmx64m");
    for (done, request) in (1..).zip(["GC.run", "GC.class_histogram", "GC.heap_dump dump"]) {
        let mut jcmd = Command::new(jdk.tool("jcmd"));
        assert!(jcmd.arg(jvm.pid().to_string()).arg(request).output().unwrap().status.success());
        let scrape =
            daemon.wait_for(jvm.pid(), request, |scrape| pause_count(scrape) == f64::from(done));
        assert_eq!(scrape.value("gc_pause_avg_seconds"), None, "{request}");
    }
}

cases! { shows_a_long_pause_while_it_lasts:
    long_pause_17(17);
    long_pause_without_a_heartbeat_25(25);
}

fn shows_a_long_pause_while_it_lasts(jdk: &Jdk) {
    let daemon = daemon!().start();
    let mut jvm = watched(&daemon, jdk, "-XX:+UseSerialGC -Xms400m -Xmx400m");
    let age = |scrape: &Scrape| scrape.value("gc_pause_in_progress_seconds").unwrap_or(-1.0);
    daemon.wait_for(jvm.pid(), "no pause is running", |scrape| age(scrape) == 0.0);
    jvm.run("hoard 64");
    (0..500).for_each(|_| jvm.begin("gc"));
    daemon.wait_for(jvm.pid(), "a pause is running", |scrape| age(scrape) > 0.0);

    // Stopped in a pause, it stays there, and the pause can be made as long as we like.
    wait_until("the JVM is stopped in a full collection", || {
        jvm.process.stop();
        let counters = jdk.counters(jvm.pid());
        let [entry, exit] =
            ["Entry", "Exit"].map(|edge| format!("sun.gc.collector.1.last{edge}Time"));
        (counters[&entry] > counters[&exit]).then_some(()).or_else(|| {
            jvm.process.signal(Signal::CONT);
            None
        })
    });
    let seen = age(&daemon.scrape_with("pid", jvm.pid()));
    daemon.wait_for(jvm.pid(), "the pause has grown older", |scrape| age(scrape) > seen + 0.5);
}
