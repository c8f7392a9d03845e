//! A real JVM's options are read as the JVM itself read them.

use std::fs;
use std::os::unix::fs::symlink;
use std::process::Command;

use serde_json::{Value, json};
use tenured_testkit::{Daemon, Jdk, Jvm, Scrape, daemon, need};

use crate::rig::*;

/// More than perfdata has room for, so that it cannot help with what follows.
fn padding() -> String {
    format!("-Dpad={}", "x".repeat(1100))
}

fn g1(jdk: &Jdk) -> Command {
    via().java(jdk, &["-XX:-UseSerialGC", "-XX:+UseG1GC"])
}

fn settled(daemon: &Daemon, jvm: &Jvm) -> Scrape {
    daemon.wait_for(jvm.pid(), "it has settings", |scrape| {
        scrape.value("runtime_settings_info").is_some()
    })
}

fn goal_ms(daemon: &Daemon, jvm: &Jvm) -> Option<f64> {
    Some((settled(daemon, jvm).value("gc_pause_goal_seconds")? * 1e3).round())
}

fn own_goal_ms(jdk: &Jdk, jvm: &Jvm) -> Option<f64> {
    let mut jcmd = Command::new(jdk.tool("jcmd"));
    let flags = stdout(jcmd.arg(jvm.pid().to_string()).args(["VM.flags", "-all"]));
    let line = flags.lines().find(|line| line.contains(" MaxGCPauseMillis "))?;
    line.split_once("= ")?.1.split_whitespace().next()?.parse().ok()
}

#[test]
fn the_pause_goal_is_the_jvm_s_own_from_any_origin_and_past_any_length() {
    let (jdk, dir, daemon) = (need!(Jdk::find(17)), open_dir(), daemon!().start());
    let file = |name: &str, text: &str| {
        fs::write(dir.path().join(name), text).unwrap();
        dir.path().join(name).display().to_string()
    };
    let goal = |millis: u32| format!("-XX:MaxGCPauseMillis={millis}");
    let commented = format!("{}\r\n'{}' # {}\r\n", goal(30), goal(31), goal(32));
    symlink(file("data", &commented), dir.path().join("link")).unwrap();
    let other_property = format!("-Dchild.opts='-Xmx1g {}'", goal(9));

    let cases = [
        (200.0, vec![], ("JAVA_TOOL_OPTIONS", format!("{} {other_property}", padding()))),
        (31.0, vec![format!("@{}/link", dir.path().display())], ("JDK_JAVA_OPTIONS", goal(9))),
        (41.0, vec![format!("-XX:VMOptionsFile={}", file("vm", &goal(41)))], ("A", goal(9))),
        (51.0, vec![format!("-XX:Flags={}", file("flags", "MaxGCPauseMillis=51"))], ("A", goal(9))),
        (61.0, vec![goal(9)], ("_JAVA_OPTIONS", goal(61))),
    ];
    for (expected, options, (variable, value)) in cases {
        let jvm =
            Jvm::start(g1(&jdk).arg(padding()).args(options).arg("Puppet").env(variable, value));
        assert_eq!([goal_ms(&daemon, &jvm), own_goal_ms(&jdk, &jvm)], [Some(expected); 2]);
    }
}

#[test]
fn an_argument_file_that_has_changed_since_the_start_is_not_believed() {
    let (jdk, dir) = (need!(Jdk::find(17)), open_dir());
    let file = dir.path().join("options");
    fs::write(&file, "-XX:MaxGCPauseMillis=31").unwrap();
    let argument = format!("@{}", file.display());
    let recorded = Jvm::start(g1(&jdk).args([&argument, "Puppet"]));
    let cut_off = Jvm::start(g1(&jdk).args([&padding(), &argument, "Puppet"]));
    // A file is taken to be in use for the JVM's first second.
    std::thread::sleep(std::time::Duration::from_millis(1100));
    fs::write(&file, "-XX:MaxGCPauseMillis=77").unwrap();

    let daemon = daemon!().start();
    assert_eq!([goal_ms(&daemon, &recorded), goal_ms(&daemon, &cut_off)], [Some(31.0), None]);
}

#[test]
fn known_flags_are_shown_and_fingerprinted_and_no_other_option_is() {
    let (jdk, daemon) = (need!(Jdk::find(17)), daemon!().start());
    let start = |options: &[&str]| Jvm::start(g1(&jdk).args(options).arg("Puppet"));
    let jvms = [
        start(&["-Xmx64m", "-XX:G1HeapRegionSize=2M", "-Dkey=hunter2", "-XX:OnError=hunter2"]),
        start(&["-XX:G1HeapRegionSize=2048k", "-XX:MaxHeapSize=67108864", "-Dkey=other"]),
        start(&["-Xmx64m", "-XX:G1HeapRegionSize=4m"]),
    ];
    let [first, replica, changed] = jvms.each_ref().map(|jvm| {
        let series = settled(&daemon, jvm);
        assert_eq!(series.label_values("runtime_settings_info", "heap_max_bytes"), ["67108864"]);
        series.label_values("runtime_settings_info", "fingerprint").concat()
    });
    assert!(first == replica && first != changed, "{first} {replica} {changed}");

    let detail = daemon.get(&format!("/api/v1/runtimes/{}", jvms[0].pid()));
    assert!(!detail.contains("hunter2"));
    let detail: Value = serde_json::from_str(&detail).unwrap();
    let expected = json!({
        "UseG1GC": "true", "UseSerialGC": "false", "MaxHeapSize": "64m", "G1HeapRegionSize": "2m"
    });
    assert_eq!((&detail["settings"], &detail["settings_fingerprint"]), (&expected, &json!(first)));
}
