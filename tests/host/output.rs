//! GC logs that real JVMs write to standard output and standard error.

use std::fs::{self, File};
use std::process::{Command, Stdio};

use regex_lite::Regex;
use rustix::process::Signal;
use tenured_testkit::{
    Daemon, Jdk, Jvm, Node, Scrape, assert_close, daemon, need, root, wait_until,
};

use crate::rig::*;

const G1: [&str; 4] = ["-XX:-UseSerialGC", "-XX:+UseG1GC", "-Xmn4m", "-XX:ParallelGCThreads=2"];

/// A puppet whose standard output is a pipe, of which its `stderr` has a copy for an engine.
fn piped(jdk: &Jdk, options: &[&str]) -> Jvm {
    let tee = via().then(["bash", "-c", r#"exec "$@" > >(tee /dev/stderr)"#, "bash"]);
    Jvm::start(tee.java(jdk, &G1).args(options).arg("Puppet").stderr(Stdio::piped()))
}

/// The seconds of each pause, in a unified log or in one of JDK 8's G1.
fn pauses(log: &str) -> Vec<f64> {
    let ending =
        Regex::new(r"(?m) Pause .* ([\d.]+)ms$|^.*\[GC pause .*, ([\d.]+) secs\]$").unwrap();
    let seconds = |found: regex_lite::Captures| match found.get(1) {
        Some(millis) => millis.as_str().parse::<f64>().unwrap() / 1e3,
        None => found[2].parse().unwrap(),
    };
    ending.captures_iter(log).map(seconds).collect()
}

#[track_caller]
fn assert_explains(daemon: &Daemon, jvm: &Jvm, pauses: &[f64]) -> Scrape {
    assert!(pauses.len() >= 5, "it should have collected");
    let all = Some(pauses.len() as f64);
    let scrape =
        daemon.wait_for(jvm.pid(), &format!("its log has told {all:?} pauses"), |scrape| {
            scrape.value("gc_step_pauses_total") >= all
        });
    assert_eq!(scrape.value("gc_step_pauses_total"), all);
    let seconds = scrape.number("gc_step_seconds_total");
    assert_close("their total", seconds, pauses.iter().sum(), 1e-6);
    scrape
}

/// The detail of the problem of this reason, once it has that.
#[track_caller]
fn explanation(daemon: &Daemon, jvm: &Jvm, reason: &str) -> String {
    daemon.watches(jvm.pid());
    wait_until(&format!("it has the problem {reason}"), || {
        let detail = daemon.detail(jvm.pid());
        let problem =
            detail["problems"].as_array()?.iter().find(|problem| problem["reason"] == reason)?;
        Some(format!("{} {}", problem["detail"], problem["fix"]))
    })
}

#[test]
fn a_container_s_log_gives_every_pause_once_with_its_phases_and_nothing_else() {
    need!(root());
    let node = Node::default();
    let unified = ["-Xlog:gc*,gc+phases=debug", "-XX:-UsePerfData"];
    let legacy = ["-XX:+PrintGCDetails", "-XX:+PrintGCTimeStamps"];
    let cases = [(21, &unified[..], false), (21, &unified[..1], true), (8, &legacy, false)];
    let containers = cases.map(|(version, options, is_docker)| {
        let mut jvm = piped(&Jdk::find(version)?, options);
        let log = match is_docker {
            true => node.run_in_docker(jvm.pid()),
            false => node.run_in_pod(jvm.pid(), "prod", "shop-0", "app"),
        };
        log.drain(jvm.process.stderr.take().unwrap());
        Some((jvm, log))
    });
    let daemon = node.daemon(TENURED).start();

    for (mut jvm, log) in need!(containers.into_iter().collect::<Option<Vec<_>>>()) {
        daemon.watches(jvm.pid());
        let before = pauses(jvm.output()).len();
        log.rotate_at(16 << 10, 100);
        jvm.run("allocate 60 1 100");
        let pauses = &pauses(jvm.output())[before..];
        let scrape = assert_explains(&daemon, &jvm, pauses);
        assert!(log.rotations() >= 3, "it should have rotated");
        for count in ["gc_pause_seconds_count", "gc_phase_pauses_total"] {
            let all = Some(pauses.len() as f64);
            daemon.wait_for(jvm.pid(), &format!("{count} is {all:?}"), |scrape| {
                scrape.value(count) == all
            });
        }
        assert!(scrape.with("phase", "object_copy").value("gc_phase_seconds_total") > Some(0.0));
        assert_eq!(scrape.value("gc_log_gaps_total"), Some(0.0));
        let detail = daemon.get(&format!("/api/v1/runtimes/{}", jvm.pid()));
        assert!(!format!("{scrape}{detail}{}", daemon.log()).contains("declined"));
    }
}

#[test]
fn a_flood_that_looks_like_gc_lines_is_shed_and_reported() {
    need!(root());
    let (node, jvm) = (Node::default(), piped(&need!(Jdk::find(17)), &["-Xlog:gc"]));
    let log = node.run_in_pod(jvm.pid(), "prod", "shop-0", "app");
    let daemon = node.daemon(TENURED).start();
    daemon.watches(jvm.pid());
    let flood = "[1.0s][info][gc] GC(7) Pause [GC (x) [GC (y) 1 secs]\n".repeat(40_000);
    wait_until("the log is shed", || {
        (0..4).for_each(|_| log.write("stdout", &flood));
        problems(&daemon.watches(jvm.pid())).contains(&"gc_log_flooded".into()).then_some(())
    });
}

#[test]
fn a_log_that_is_out_of_reach_is_given_its_true_reason() {
    need!(root());
    let (jdk, node, dir) = (need!(Jdk::find(17)), Node::default(), open_dir());
    let of_root = File::create(dir.path().join("console")).unwrap();
    let mut java = via().user(NOBODY).java(&jdk, &["-Xlog:gc:stderr", "Puppet"]);
    let filed = Jvm::start(java.stderr(of_root));
    let [bare, contained] = [(); 2].map(|()| piped(&jdk, &["-Xlog:gc"]));
    node.run_in_docker(contained.pid());
    let daemon = node.daemon(TENURED).env("TENURED_CONTAINERS_READ_OUTPUT", "false").start();
    for (jvm, expected) in [
        (filed, "standard error, which is a file, and its log belongs to uid 0, not 65534"),
        (bare, "standard output, which is not a file"),
        (contained, "containers.read_output = true"),
    ] {
        let explanation = explanation(&daemon, &jvm, "gc_log_unreadable");
        assert!(explanation.contains(expected), "{explanation}");
    }
}

#[test]
fn jvms_that_share_a_log_never_get_each_other_s_pauses() {
    let (jdk, dir, daemon) = (need!(Jdk::find(17)), open_dir(), daemon!().start());
    let path = dir.path().join("console");
    let start = |option| {
        let console = File::options().create(true).append(true).open(&path).unwrap();
        let jvm = Jvm::start(via().java(&jdk, &G1).args([option, "Puppet"]).stderr(console));
        daemon.watches(jvm.pid());
        jvm
    };
    let explained = |jvm: &Jvm| daemon.watches(jvm.pid()).value("gc_step_pauses_total");

    let mut writer = start("-Xlog:gc:stderr");
    daemon.wait_for(writer.pid(), "its log is read", |scrape| {
        scrape.value("gc_log_gaps_total").is_some()
    });
    let bystander = start("-Xlog:disable");
    writer.run("allocate 40 0");
    let own = pauses(&fs::read_to_string(&path).unwrap());
    assert_explains(&daemon, &writer, &own);
    explanation(&daemon, &bystander, "gc_log_absent");
    assert_eq!(explained(&bystander), None);

    let mut rival = start("-Xlog:gc:stderr");
    for (jvm, other) in [(&writer, &rival), (&rival, &writer)] {
        let explanation = explanation(&daemon, jvm, "gc_log_shared");
        assert!(explanation.contains(&format!("pid {}", other.pid())), "{explanation}");
    }
    rival.run("allocate 40 0");
    rival.exit();
    let theirs = pauses(&fs::read_to_string(&path).unwrap()).len();
    wait_until("the log is its own again", || {
        let detail = daemon.get(&format!("/api/v1/runtimes/{}", writer.pid()));
        (!detail.contains("gc_log_shared")).then_some(())
    });
    writer.run("allocate 40 0");
    let later = pauses(&fs::read_to_string(&path).unwrap()).split_off(theirs);
    assert_explains(&daemon, &writer, &[own, later].concat());
}

#[test]
fn two_jvms_that_are_given_one_path_keep_their_own_pauses_across_a_rotation() {
    let (jdk, dir, daemon) = (need!(Jdk::find(17)), open_dir(), daemon!().start());
    let logging = format!("-Xlog:gc:{}/gc.log::filecount=9,filesize=2k", dir.path().display());
    let [mut older, mut newer] = [(); 2].map(|()| {
        let jvm = Jvm::start(via().java(&jdk, &G1).args([&logging, "-Xlog:gc", "Puppet"]));
        daemon.wait_for(jvm.pid(), "its log is read", |scrape| {
            scrape.value("gc_log_gaps_total").is_some()
        });
        jvm
    });
    // Both write while the daemon is not looking, and the older one rotates the other's file away.
    daemon.process.stop();
    while !dir.path().join("gc.log.1").exists() {
        older.run("collect 0");
    }
    newer.run("allocate 20 0");
    daemon.process.signal(Signal::CONT);
    for mut jvm in [older, newer] {
        let own = pauses(jvm.output());
        assert_explains(&daemon, &jvm, &own);
    }
}

/// Stops a JVM while its log has the start of a full pause, and not the end.
fn freeze_in_a_pause(jvm: &mut Jvm) {
    let is_in_pause = |jvm: &Jvm| {
        let log = jvm.read("gc.log");
        log.lines()
            .rfind(|line| line.contains("Pause Full"))
            .is_some_and(|line| !line.ends_with("ms"))
    };
    wait_until("it is stopped in a pause", || {
        jvm.begin("gc");
        std::thread::sleep(std::time::Duration::from_millis(10));
        jvm.process.stop();
        if is_in_pause(jvm) {
            return Some(());
        }
        jvm.process.signal(Signal::CONT);
        jvm.finish();
        None
    });
}

#[test]
fn where_perfdata_cannot_tell_a_start_line_makes_a_pause_in_progress() {
    let (jdk, daemon) = (need!(Jdk::find(17)), daemon!().start());
    let shenandoah = ["-XX:+UseShenandoahGC", "-XX:-ExplicitGCInvokesConcurrent"];
    for options in [shenandoah, ["-XX:+UseSerialGC", "-XX:-UsePerfData"]] {
        let mut java = Command::new(jdk.tool("java"));
        java.args(options).args(["-Xmx256m", "-Xlog:gc,gc+start:gc.log", "-cp"]);
        let mut jvm = Jvm::start(java.arg(jdk.puppet_classes()).arg("Puppet"));
        jvm.run("hoard 30");
        daemon.watches(jvm.pid());
        let age = |series: &Scrape| series.value("gc_pause_in_progress_seconds");

        freeze_in_a_pause(&mut jvm);
        daemon.wait_for(jvm.pid(), "a pause has run for 1 s", |series| age(series) >= Some(1.0));
        jvm.process.signal(Signal::CONT);
        jvm.finish();
        daemon.wait_for(jvm.pid(), "the pause has ended", |series| age(series) == Some(0.0));
    }
}
