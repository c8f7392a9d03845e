//! `tenured list` and `tenured counters`.

use std::collections::BTreeMap;
use std::fs;
use std::process::Command;

use serde_json::{Value, json};
use tenured_testkit::{Jdk, Jvm, daemon, missing, need, root, tool};

use crate::rig::*;

fn tenured(arguments: &[&str]) -> Command {
    let mut command = Command::new(TENURED);
    command.args(arguments);
    command
}

/// The reason and fix of each problem that a listing gives for a JVM.
fn fixes(listing: &str, jvm: &Jvm) -> BTreeMap<String, String> {
    let problems = entry(listing, jvm)["problems"].as_array().unwrap().clone();
    let text = |problem: &Value, key| problem[key].as_str().unwrap().to_owned();
    problems.iter().map(|problem| (text(problem, "reason"), text(problem, "fix"))).collect()
}

fn entry(listing: &str, jvm: &Jvm) -> Value {
    let listing: Value = serde_json::from_str(listing).unwrap();
    let mut runtimes = listing["runtimes"].as_array().unwrap().iter();
    let pid = jvm.pid().to_string();
    runtimes.find(|runtime| runtime["pid"] == pid).expect("it is listed").clone()
}

#[test]
fn list_gives_each_runtime_its_sources_or_a_reason_and_a_fix() {
    let (jdk, dir) = (need!(Jdk::find(17)), open_dir());
    let healthy = via().puppet(&jdk, &[]);
    let disabled = jdk.puppet(["-XX:-UsePerfData"]);
    let unlogged = jdk.puppet(["-XX:+UseShenandoahGC", "-Xmx32m"]);
    // A stand-in for OpenJ9: a threaded program with a library of that name.
    let library = dir.path().join("libj9vm29.so");
    stdout(
        Command::new(need!(tool("cc"))).args(["-shared", "-xc", "/dev/null", "-o"]).arg(&library),
    );
    let openj9 =
        Jvm::start(Command::new(need!(embedder(&jdk, dir.path()))).env("LD_PRELOAD", library));

    let listing = stdout(&mut tenured(&["list", "--json"]));
    assert_eq!(entry(&listing, &healthy)["sources"], json!(["perfdata", "gclog"]));
    assert!(fixes(&listing, &disabled)["perfdata_disabled"].contains("-XX:-UsePerfData"));
    assert!(fixes(&listing, &unlogged).values().any(|fix| fix.contains("-Xlog:gc")));
    assert_eq!(Vec::from_iter(fixes(&listing, &openj9).into_keys()), ["not_hotspot"]);

    let table = stdout(&mut tenured(&["list"]));
    let row = |jvm: &Jvm| {
        let row = table.lines().find(|line| line.starts_with(&format!("{} ", jvm.pid())));
        row.unwrap().split_whitespace().collect::<Vec<_>>()
    };
    assert_eq!(row(&healthy)[5..8], ["serial", "perfdata+gclog", "yes"], "{table}");
    assert!(row(&disabled).contains(&"no"), "{table}");
    assert!(table.contains("  why: it runs with -XX:-UsePerfData\n  fix: Replace"), "{table}");
}

#[test]
fn list_names_the_missing_capabilities() {
    need!(root());
    let (jdk, installed) = (need!(Jdk::find(17)), Installed::new());
    let jvm = via().puppet(&jdk, &[]);
    let listing = stdout(via().user(NOBODY).command(installed.path()).args(["list", "--json"]));
    assert!(
        fixes(&listing, &jvm)["permission_denied"]
            .contains("CAP_DAC_READ_SEARCH and CAP_SYS_PTRACE")
    );

    let hidepid =
        via().then(["unshare", "--mount"]).shell("mount -t proc -o hidepid=2 proc /proc", "sh");
    let table = stdout(hidepid.clone().user(NOBODY).command(installed.path()).arg("list"));
    assert!(table.contains("processes_hidden (this host)"), "{table}");
    let listing = stdout(hidepid.capable_user().command(TENURED).args(["list", "--json"]));
    assert_eq!(entry(&listing, &jvm)["sources"][0], "perfdata");
}

#[test]
fn counters_agree_with_jstat_and_mask_secrets_unless_asked() {
    let jdk = need!(Jdk::find(17));
    let mut jvm =
        Jvm::start(&mut via().java(&jdk, &["-Dpassword=hunter2", "Puppet", "hunter3\x1b[2J"]));
    jvm.run("allocate 40 5");
    let pid = jvm.pid().to_string();
    let snap = stdout(Command::new(jdk.tool("jstat")).args([
        "-J-Djstat.showUnsupported=true",
        "-snap",
        &pid,
    ]));
    let expected: Vec<_> =
        snap.lines().filter(|line| line.starts_with("sun.gc.collector.")).collect();
    assert!(expected.len() >= 10, "{snap}");

    for target in [&pid, jvm.perfdata().to_str().unwrap()] {
        let printed = stdout(&mut tenured(&["counters", target]));
        for (name, value) in expected.iter().map(|line| line.split_once('=').unwrap()) {
            let line = printed.lines().find_map(|line| line.strip_prefix(name)).unwrap().trim();
            assert!(line == value || line.starts_with(&format!("{value} ")), "{name}: {line}");
        }
        assert!(!printed.contains("hunter"), "{printed}");
    }
    let shown = stdout(&mut tenured(&["counters", "--show-secrets", &pid]));
    assert!(shown.contains("hunter2") && shown.contains("hunter3") && !shown.contains('\x1b'));
}

#[test]
fn a_publisher_is_listed_under_the_rules_and_has_counters_too() {
    let dir = open_dir();
    let daemon = daemon!().arg("demo").start();
    let pid = daemon.process.id().to_string();
    daemon.watches(&pid);
    let rules = dir.path().join("rules.toml");
    fs::write(&rules, "[[rules]]\nname = 'demo'\napplication = 'renamed'").unwrap();
    let beside = |arguments: &[&str]| {
        stdout(
            tenured(arguments).arg("--area.dir").arg(&daemon.area).arg("--config.file").arg(&rules),
        )
    };

    let table = beside(&["list"]);
    let row = table.lines().find(|line| line.starts_with(&format!("{pid} "))).unwrap();
    assert!(row.contains(" renamed ") && row.contains(" area "), "{table}");
    assert!(beside(&["counters", &pid]).contains("pauses.young.count"));
}

#[test]
fn counters_says_why_it_has_nothing_to_print() {
    let dir = open_dir();
    let [fifo, text] = ["fifo", "text"].map(|name| dir.path().join(name).display().to_string());
    stdout(Command::new("mkfifo").arg(&fifo));
    fs::write(&text, "A file that is long enough to have a header, but has none.").unwrap();
    for (target, cause) in [
        (std::process::id().to_string(), "it is not a JVM"),
        ("4999999".to_owned(), "it is not running"),
        (fifo, "not a regular file"),
        (text, "perfdata"),
    ] {
        let output = run(&mut tenured(&["counters", &target]));
        let message = String::from_utf8_lossy(&output.stderr);
        assert!(message.contains(&target) && message.contains(cause), "{message}");
        assert_eq!(output.status.code(), Some(2));
    }
}

#[test]
fn a_counter_file_on_a_disk_gets_a_hint_and_one_in_memory_does_not() {
    need!(root());
    let jdk = need!(Jdk::find(17));
    let is_in_memory = |dir: &&str| stdout(Command::new("stat").args(["-fc%T", dir])) == "tmpfs\n";
    let disk = ["/tmp", "/var/tmp"].into_iter().find(|dir| !is_in_memory(dir));
    let disk = need!(disk.or_else(|| missing("a temporary directory on a disk")));
    let dirs = [disk, "/dev/shm"].map(|parent| tempfile::tempdir_in(parent).unwrap());
    let [on_disk, in_memory] = dirs.each_ref().map(|tmp| via().tmp(tmp.path()).puppet(&jdk, &[]));
    let unshared = via().puppet(&jdk, &["-XX:+PerfDisableSharedMem"]);

    let listing = stdout(&mut tenured(&["list", "--json"]));
    let has_hint = |jvm| fixes(&listing, jvm).contains_key("perfdata_on_disk");
    assert_eq!([&on_disk, &in_memory, &unshared].map(has_hint), [true, false, false]);
}
