//! The real daemon, following the logs of real JVMs.

use std::fs::{self, File};
use std::process::Command;

use tenured_testkit::{Daemon, Jdk, Jvm, Scrape, assert_close, daemon, need, wait_until};

use crate::oracle;

const NO_PERFDATA: &str = "-XX:-UsePerfData";
const HEAP: [&str; 4] =
    ["-Xms96m", "-Xmx96m", "-XX:ParallelGCThreads=2", "-XX:+UnlockExperimentalVMOptions"];

fn start(jdk: &Jdk, options: &[&str]) -> Jvm {
    let mut jvm = jdk.puppet(HEAP.iter().chain(options));
    // JDK 8 keeps its log's header in a buffer until its first pause.
    if jdk.version == 8 {
        jvm.run("gc");
    }
    jvm
}

fn wait_until_followed(daemon: &Daemon, jvm: &Jvm) -> Scrape {
    daemon.wait_for(jvm.pid(), "its log is followed", |scrape| {
        scrape.value("gc_log_gaps_total").is_some()
    })
}

/// Waits until `count` has reached the log's pauses, and checks that `seconds` agrees too.
#[track_caller]
fn assert_agrees(
    daemon: &Daemon,
    jvm: &Jvm,
    pauses: &[f64],
    [count, seconds]: [&str; 2],
) -> Scrape {
    assert!(!pauses.is_empty(), "the workload made no pauses");
    let what = format!("{count} is {}", pauses.len());
    let scrape = daemon
        .wait_for(jvm.pid(), &what, |scrape| scrape.value(count) >= Some(pauses.len() as f64));
    assert_eq!(scrape.value(count), Some(pauses.len() as f64), "{scrape}");
    assert_close(seconds, scrape.number(seconds), pauses.iter().sum(), 1e-6);
    scrape
}

/// The log can be a poll ahead of perfdata.
#[track_caller]
fn wait_until_perfdata_has(daemon: &Daemon, jvm: &Jvm, pauses: usize) -> Scrape {
    let all = Some(pauses as f64);
    let scrape = daemon.wait_for(jvm.pid(), "perfdata has counted them", |scrape| {
        scrape.value(HISTOGRAM[0]) >= all
    });
    assert_eq!(scrape.value(HISTOGRAM[0]), all, "{scrape}");
    scrape
}

const HISTOGRAM: [&str; 2] = ["gc_pause_seconds_count", "gc_pause_seconds_sum"];
const STEPS: [&str; 2] = ["gc_step_pauses_total", "gc_step_seconds_total"];

/// Runs each collector twice, with perfdata and without, while the JVM rotates its log.
fn every_collector_agrees_with_its_log(version: u32, collectors: &[&str]) {
    let jdk = need!(Jdk::find(version));
    let daemon = daemon!().start();
    for collector in collectors {
        // Verbose for each collector, so that the smallest files that JDK 8 allows do fill.
        let logging = match (version, *collector) {
            (8, _) => {
                "-Xloggc:gc.log -XX:+PrintGCDetails -XX:+PrintHeapAtGC -XX:+UseGCLogFileRotation -XX:NumberOfGCLogFiles=500 -XX:GCLogFileSize=8k"
            }
            (_, "G1") => "-Xlog:gc*,gc+phases=debug:gc.log::filecount=500,filesize=24k",
            _ => "-Xlog:gc,gc+start,gc+phases,gc+heap:gc.log::filecount=500,filesize=2k",
        };
        let options =
            format!("-XX:+Use{collector}GC {logging} -XX:InitiatingHeapOccupancyPercent=5");
        let young =
            if ["Z", "Shenandoah"].contains(collector) { "-XX:+UsePerfData" } else { "-Xmn8m" };
        let mut jvms = ["-XX:+UsePerfData", NO_PERFDATA].map(|perfdata| {
            let options: Vec<_> = options.split(' ').chain([young, perfdata]).collect();
            start(&jdk, &options)
        });
        jvms.iter().for_each(|jvm| _ = wait_until_followed(&daemon, jvm));
        for command in ["retain 8", "allocate 60 10 400", "gc", "allocate 30 10 400", "gc", "gc"] {
            jvms.iter_mut().for_each(|jvm| jvm.begin(command));
            jvms.iter_mut().for_each(Jvm::finish);
        }
        for (mut jvm, has_perfdata) in jvms.into_iter().zip([true, false]) {
            eprintln!("{collector} on {version}, perfdata: {has_perfdata}");
            jvm.exit();
            assert!(fs::read_dir(jvm.dir()).unwrap().count() > 1, "it never rotated");
            let pauses = oracle::pauses(&oracle::read_all(jvm.dir(), "gc.log"));
            let scrape = assert_agrees(&daemon, &jvm, &pauses, STEPS);
            assert_eq!(scrape.value("gc_log_gaps_total"), Some(0.0));
            assert_eq!(scrape.value("gc_log_unknown_lines_total"), Some(0.0));
            if has_perfdata {
                let scrape = wait_until_perfdata_has(&daemon, &jvm, pauses.len());
                // Either stopwatch can hold a slow write to the log, so the total is held to
                // perfdata's own, where it has one for every pause.
                if !matches!((version, *collector), (_, "Shenandoah") | (8, "G1") | (11, "Z")) {
                    let [total, own] = [HISTOGRAM[1], "gc_collection_seconds_total"]
                        .map(|name| scrape.number(name));
                    assert_close("the total", total, own, 1e-6);
                }
            } else {
                assert_agrees(&daemon, &jvm, &pauses, HISTOGRAM);
            }
            if *collector == "G1" {
                let young = scrape.with("kind", "young");
                let [with_phases, all] =
                    ["gc_phase_pauses_total", STEPS[0]].map(|name| young.number(name));
                assert!(all > 0.0 && with_phases == all, "{scrape}");
                let phases = young.number("gc_phase_seconds_total");
                assert_close("the phases", phases, young.number(STEPS[1]), 0.02);
            }
        }
    }
}

#[test]
fn jdk_8_agrees_with_its_log_across_rotations() {
    every_collector_agrees_with_its_log(8, &["Serial", "Parallel", "ConcMarkSweep", "G1"]);
}

#[test]
fn jdk_11_agrees_with_its_log_across_rotations() {
    every_collector_agrees_with_its_log(11, &["Serial", "Parallel", "ConcMarkSweep", "G1", "Z"]);
}

#[test]
fn jdk_17_agrees_with_its_log_across_rotations() {
    every_collector_agrees_with_its_log(17, &["Serial", "Parallel", "G1", "Z", "Shenandoah"]);
}

#[test]
fn jdk_21_agrees_with_its_log_across_rotations() {
    every_collector_agrees_with_its_log(21, &["Serial", "Parallel", "G1", "Z", "Shenandoah"]);
}

#[test]
fn jdk_25_agrees_with_its_log_across_rotations() {
    every_collector_agrees_with_its_log(25, &["Serial", "Parallel", "G1", "Z", "Shenandoah"]);
}

#[test]
fn in_a_log_alone_a_young_pause_that_turns_full_is_one_full_pause() {
    let daemon = daemon!().start();
    for (version, logging) in
        [(8, "-XX:+PrintGCDetails"), (11, "-Xlog:gc*:gc.log"), (11, "-Xlog:gc:gc.log")]
    {
        let file = if version == 8 { "-Xloggc:gc.log" } else { NO_PERFDATA };
        let mut jvm =
            start(&need!(Jdk::find(version)), &["-XX:+UseSerialGC", NO_PERFDATA, file, logging]);
        wait_until_followed(&daemon, &jvm);
        jvm.run("retain 30");
        jvm.run("allocate 300 60");
        jvm.exit();
        let log = jvm.read("gc.log");
        let (stops, full) = match version {
            8 => (oracle::pauses(&log), log.matches("[Tenured").count()),
            _ => (
                oracle::numbers(&log, r"Pause Young .* ([\d.]+)ms")
                    .iter()
                    .map(|millis| millis / 1e3)
                    .collect(),
                oracle::numbers(&log, r"Pause Full .* ([\d.]+)ms").len(),
            ),
        };
        assert!(full > 0, "the workload made no full collection");
        let scrape = assert_agrees(&daemon, &jvm, &stops, HISTOGRAM);
        assert_eq!(scrape.with("kind", "full").value(HISTOGRAM[0]), Some(full as f64));
    }
}

/// Runs the `jcmd` line that the daemon suggests, with the log in the JVM's own directory.
fn follow_advice(daemon: &Daemon, jdk: &Jdk, jvm: &Jvm) {
    let pid = jvm.pid();
    let line = wait_until("it gives advice", || {
        let page = daemon.get("/api/v1/runtimes");
        let rest = &page[page.find(&format!("`jcmd {pid} "))? + 1..];
        Some(rest[..rest.find('`')?].to_owned())
    });
    let line = line.replace(&format!("/tmp/gc-{pid}.log"), "late.log");
    let shell = Command::new("sh")
        .arg("-c")
        .arg(format!("{}/{line}", jdk.home.join("bin").display()))
        .output()
        .unwrap();
    let said = String::from_utf8_lossy(&shell.stdout);
    assert!(jvm.dir().join("late.log").exists(), "{line}: {said}");
}

#[test]
fn the_suggested_jcmd_line_ends_the_need_for_a_log() {
    let (daemon, jdk) = (daemon!().start(), need!(Jdk::find(17)));
    let mut jvm = start(&jdk, &["-XX:+UseShenandoahGC"]);
    let is_needed = |scrape: &Scrape| {
        scrape.with("reason", "gc_log_needed").value("runtime_problem") == Some(1.0)
    };
    let before = daemon.wait_for(jvm.pid(), "a log is needed", is_needed);
    assert_eq!(before.value(HISTOGRAM[0]), None);

    follow_advice(&daemon, &jdk, &jvm);
    jvm.run("gc");
    daemon.wait_for(jvm.pid(), "the problem has gone", |scrape| !is_needed(scrape));
    jvm.exit();
    assert_agrees(&daemon, &jvm, &oracle::pauses(&jvm.read("late.log")), HISTOGRAM);
}

#[test]
fn a_second_and_richer_log_adds_phases_and_doubles_nothing() {
    let (daemon, jdk) = (daemon!().start(), need!(Jdk::find(21)));
    let mut jvm = start(&jdk, &["-XX:+UseG1GC", "-Xmn8m", "-Xlog:gc:gc.log:time"]);
    wait_until_followed(&daemon, &jvm);
    jvm.run("allocate 40 5");
    follow_advice(&daemon, &jdk, &jvm);
    wait_until("a pause has phases", || {
        jvm.run("allocate 8 5");
        daemon
            .scrape_with("pid", jvm.pid())
            .with("phase", "object_copy")
            .value("gc_phase_seconds_total")
    });
    let off = Command::new(jdk.tool("jcmd"))
        .arg(jvm.pid().to_string())
        .args(["VM.log", "output=late.log", "what=all=off"])
        .output();
    assert!(off.unwrap().status.success());
    jvm.run("allocate 40 5");
    jvm.exit();

    let pauses = oracle::pauses(&jvm.read("gc.log"));
    assert!(pauses.len() > oracle::pauses(&jvm.read("late.log")).len());
    assert_agrees(&daemon, &jvm, &pauses, STEPS);
    wait_until_perfdata_has(&daemon, &jvm, pauses.len());
}

#[test]
fn logrotate_loses_nothing_whether_it_renames_or_truncates() {
    let daemon = daemon!().start();
    for (version, logging) in [(8, "-Xloggc:gc.log"), (17, "-Xlog:gc*:gc.log::filecount=0")] {
        let mut jvm =
            start(&need!(Jdk::find(version)), &["-XX:+UseG1GC", "-Xmn8m", NO_PERFDATA, logging]);
        let log = jvm.dir().join("gc.log");
        wait_until_followed(&daemon, &jvm);
        for round in 1..=2 {
            jvm.run("allocate 40 1");
            fs::copy(&log, jvm.dir().join(format!("gc.log-2026122{round}"))).unwrap();
            File::options().write(true).open(&log).unwrap().set_len(0).unwrap();
            jvm.run("allocate 60 1");
            assert_agrees(
                &daemon,
                &jvm,
                &oracle::pauses(&oracle::read_all(jvm.dir(), "gc.log")),
                HISTOGRAM,
            );
        }
        fs::rename(&log, jvm.dir().join("gc.log.old")).unwrap();
        jvm.run("allocate 40 1");
        let scrape = assert_agrees(
            &daemon,
            &jvm,
            &oracle::pauses(&oracle::read_all(jvm.dir(), "gc.log")),
            HISTOGRAM,
        );
        assert_eq!(scrape.value("gc_log_gaps_total"), Some(0.0));
    }
}

#[test]
fn old_content_warms_the_averages_and_counts_for_nothing() {
    let mut jvm =
        start(&need!(Jdk::find(17)), &["-XX:+UseG1GC", "-Xmn8m", NO_PERFDATA, "-Xlog:gc*:gc.log"]);
    jvm.run("allocate 60 1");
    let old = oracle::pauses(&jvm.read("gc.log")).len();
    let daemon = daemon!().start();
    let first = wait_until_followed(&daemon, &jvm);
    assert_eq!(first.value(HISTOGRAM[0]), Some(0.0), "{first}");
    assert!(first.with("kind", "young").value("gc_pause_avg_seconds") > Some(0.0), "{first}");
    assert_eq!(first.label_values("runtime_info", "collector"), ["g1"]);

    jvm.run("allocate 30 1");
    assert_agrees(&daemon, &jvm, &oracle::pauses(&jvm.read("gc.log"))[old..], HISTOGRAM);
}

#[test]
fn standard_output_is_followed_when_it_goes_to_a_file() {
    let (daemon, jdk) = (daemon!().start(), need!(Jdk::find(17)));
    // The puppet answers on standard output, so the log goes to standard error.
    let mut command = Command::new("sh");
    command.args(["-c", r#"exec "$@" 2>>console.out"#, "sh"]).arg(jdk.tool("java")).args(HEAP);
    command.args([
        "-XX:+UseG1GC",
        "-Xmn8m",
        NO_PERFDATA,
        "-Xlog:gc:stderr",
        "-Xlog:class+load:stderr:none",
    ]);
    let mut jvm = Jvm::start(command.arg("-cp").arg(jdk.puppet_classes()).arg("Puppet"));
    jvm.run("allocate 40 1");
    assert_agrees(&daemon, &jvm, &oracle::pauses(&jvm.read("console.out")), HISTOGRAM);
}

#[test]
fn perfdata_counts_the_pauses_that_an_asynchronous_log_drops() {
    let (daemon, jdk) = (daemon!().start(), need!(Jdk::find(17)));
    let logging =
        ["-Xlog:async", "-XX:AsyncLogBufferSize=100k", "-Xlog:gc*=trace:gc.log::filecount=0"];
    let mut jvm = start(&jdk, &[&["-XX:+UseG1GC", "-Xmn8m"], &logging[..]].concat());
    wait_until_followed(&daemon, &jvm);
    let dropped = |jvm: &Jvm| {
        oracle::numbers_if_any(&jvm.read("gc.log"), r"(\d+) messages dropped").iter().sum::<f64>()
    };
    // A starved log thread can lose the last line of every pause, which leaves none to explain.
    wait_until("it has dropped lines, and logged a pause to its end", || {
        jvm.run("allocate 30 1");
        let ends = oracle::numbers_if_any(&jvm.read("gc.log"), r"Pause Young .*M\) ([\d.]+)ms");
        (dropped(&jvm) > 0.0 && !ends.is_empty()).then_some(())
    });
    jvm.exit();
    let all = Some(dropped(&jvm));
    let scrape =
        daemon.wait_for(jvm.pid(), "the drops and the logged pauses are counted", |scrape| {
            scrape.value("gc_log_dropped_lines_total") == all
                && scrape.value(HISTOGRAM[0]) >= scrape.value(STEPS[0])
        });
    let [counted, collections, explained] =
        [HISTOGRAM[0], "gc_collections_total", STEPS[0]].map(|name| scrape.number(name));
    assert!(explained > 0.0 && counted == collections, "{scrape}");
}
