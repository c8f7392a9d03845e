//! Each way that a JVM can hide from `jstat`. The expected counts are from the JVM's own log.

use std::fs;
use std::os::unix::fs::symlink;

use rustix::process::Signal;
use tenured_testkit::{DaemonBuilder, Jdk, Jvm, daemon, need, root};

use crate::rig::*;

const HIDDEN: &str = "-XX:+PerfDisableSharedMem";

#[test]
fn two_capabilities_reach_every_user_and_namespace() {
    need!(root());
    let jdk = need!(Jdk::find(17));
    let dirs: Vec<_> = (0..10).map(|_| open_dir()).collect();
    let mut tmp = dirs.iter().map(|dir| dir.path());
    let mut cases = || {
        let mut tmp = || tmp.next().unwrap();
        let user_namespace = ["unshare", "--map-root-user"];
        let chroot = r#"mount --rbind / /mnt; set -- chroot /mnt env -C "$PWD" "$@""#;
        [
            (via().user(NOBODY), "perfdata"),
            (via().user(STRANGER), "memory"),
            (via().tmp(tmp()).user(NOBODY), "perfdata"),
            (via().pid_namespace().tmp(tmp()), "perfdata"),
            (via().pid_namespace().tmp(tmp()).user(STRANGER), "memory"),
            (via().tmp(tmp()).user(STRANGER).then(user_namespace), "perfdata"),
            (via().tmp(tmp()).shell(chroot, "sh"), "perfdata"),
        ]
        .map(|(via, source)| (via.puppet(&jdk, &[]), source))
    };

    let mut older = cases();
    older.iter_mut().for_each(|(jvm, _)| jvm.run("gc"));
    // Like a container that shares the host's pids, the daemon has mounts and a /tmp of its own.
    // That hides a checkout under /tmp, so the binary is opened first and copied in.
    let script = r#"exec 3<"$0"; mount -t tmpfs tmpfs /tmp; cat <&3 >/tmp/tenured; exec 3<&-
                    chmod 755 /tmp/tenured; cd /"#;
    let own_tmp = via().then(["unshare", "--mount"]).shell(script, TENURED);
    let command = own_tmp.capable_user().command("/tmp/tenured");
    let daemon = DaemonBuilder::new(command).area("/tmp/area".as_ref()).start();
    let status = fs::read_to_string(format!("/proc/{}/status", daemon.process.id())).unwrap();
    assert!(
        status.contains("CapEff:\t0000000000080004") && !status.contains("Uid:\t0"),
        "{status}"
    );

    for (mut jvm, source) in older {
        let uncounted = logged_pauses(&jvm);
        assert_read(&daemon, &mut jvm, uncounted, source);
    }
    for (mut jvm, source) in cases() {
        assert_read(&daemon, &mut jvm, 0.0, source);
    }
}

#[test]
fn no_capability_is_needed_for_one_s_own_user_and_the_rest_are_explained() {
    need!(root());
    let (jdk, installed, dir) = (need!(Jdk::find(17)), Installed::new(), open_dir());
    let command = via().user(NOBODY).then(["--bounding-set=-all"]).command(installed.path());
    let daemon = DaemonBuilder::new(command).start();
    assert_read(&daemon, &mut via().user(NOBODY).puppet(&jdk, &[]), 0.0, "perfdata");

    // With another group, its own user may not look into it, and can still read its file.
    let other_group = ["setpriv", "--reuid=65534", "--regid=1", "--clear-groups"];
    assert_read(&daemon, &mut via().then(other_group).puppet(&jdk, &[]), 0.0, "perfdata");

    let launcher = dir.path().join("till");
    symlink(jdk.tool("java"), &launcher).unwrap();
    let renamed = Jvm::start(via().launch(&jdk, &launcher, &[]).arg("Puppet"));
    for jvm in [via().puppet(&jdk, &[]), renamed] {
        let series = wait_for_problem(&daemon, &jvm, "permission_denied");
        assert_eq!(series.value("gc_pause_seconds_count"), None);
    }
}

#[test]
fn two_jvms_that_share_tmp_and_a_pid_are_told_apart() {
    need!(root());
    // On 8 the second unlinks the first one's file. Later, the second goes without.
    for (version, sources) in [(8, ["memory", "perfdata"]), (17, ["perfdata", "memory"])] {
        let (jdk, tmp) = (need!(Jdk::find(version)), open_dir());
        let mut jvms = sources.map(|_| via().pid_namespace().tmp(tmp.path()).puppet(&jdk, &[]));
        let daemon = via().capable_user().daemon().start();
        jvms[0].run("gc");
        for (jvm, source) in jvms.iter_mut().zip(sources) {
            assert_read(&daemon, jvm, 0.0, source);
        }
    }
}

#[test]
fn counters_are_found_in_the_memory_of_every_jdk() {
    need!(root());
    let daemon = via().capable_user().daemon().start();
    for version in Jdk::VERSIONS {
        let jdk = need!(Jdk::find(version));
        assert_read(&daemon, &mut via().puppet(&jdk, &[HIDDEN]), 0.0, "memory");
    }
}

#[test]
fn a_file_that_a_cleaner_removes_is_not_missed() {
    need!(root());
    let jdk = need!(Jdk::find(17));
    let [mut before, mut after] = [(); 2].map(|()| via().puppet(&jdk, &[]));
    fs::remove_file(before.perfdata()).unwrap();
    let daemon = via().capable_user().daemon().start();
    fs::remove_file(after.perfdata()).unwrap();
    assert_read(&daemon, &mut before, 0.0, "memory");
    assert_read(&daemon, &mut after, 0.0, "perfdata");
}

#[test]
fn with_memory_switched_off_a_log_is_the_only_way() {
    let jdk = need!(Jdk::find(17));
    let daemon = daemon!().config("[jvm]\nread_memory = false").start();
    wait_for_problem(&daemon, &jdk.puppet([HIDDEN]), "perfdata_hidden");
    wait_for_problem(&daemon, &jdk.puppet(["-XX:-UsePerfData"]), "perfdata_disabled");
    for option in [HIDDEN, "-XX:-UsePerfData"] {
        let mut jvm = via().puppet(&jdk, &[option]);
        assert_eq!(assert_counted(&daemon, &mut jvm, 0.0).value("gc_collections_total"), None);
        wait_for_problem(&daemon, &jvm, "log_only");
    }
}

#[test]
fn an_old_process_that_becomes_a_jvm_is_counted_from_its_first_pause() {
    let (jdk, dir) = (need!(Jdk::find(17)), open_dir());
    let wrapper = via().shell("echo puppet ready; read -r _", "sh").puppet(&jdk, &[]);
    let mut embedder = via()
        .shell(r#"cp "$0"/*.class ."#, jdk.puppet_classes())
        .command(need!(embedder(&jdk, dir.path())));
    embedder.arg(jdk.home.join("lib/server/libjvm.so"));
    embedder.args(["-Djava.class.path=.", "-XX:+UseSerialGC", "-Xmx32m", "-Xlog:gc:gc.log"]);
    let embedder = Jvm::start(&mut embedder);

    let daemon = daemon!().start();
    for (mut jvm, name) in [(wrapper, "Puppet"), (embedder, "embedder")] {
        assert_eq!(daemon.scrape_with("pid", jvm.pid()).samples.len(), 0);
        jvm.run("go");
        jvm.run("gc");
        assert_read(&daemon, &mut jvm, 0.0, "perfdata");
        assert_eq!(daemon.watches(jvm.pid()).label_values("runtime_info", "application"), [name]);
    }
}

#[test]
fn a_killed_jvm_has_its_last_pauses_counted_and_leaves_no_ghost() {
    let jdk = need!(Jdk::find(17));
    let daemon = daemon!().start();
    let mut jvm = via().puppet(&jdk, &[]);
    daemon.watches(jvm.pid());
    let file = jvm.perfdata();
    let remains = fs::read(&file).unwrap();

    daemon.process.stop();
    jvm.run("allocate 40 0");
    // Nothing reaps it, so it stays a zombie.
    jvm.process.signal(Signal::KILL);
    daemon.process.signal(Signal::CONT);
    let series = daemon.wait_for(jvm.pid(), "its gauges go", |scrape| {
        scrape.value("runtime_info").is_some()
            && scrape.value("gc_pause_in_progress_seconds").is_none()
    });
    assert_eq!(series.value("gc_pause_seconds_count"), Some(logged_pauses(&jvm)));

    // Other JVMs sweep stale files, so put one back, for a pid that is in use.
    let test = std::process::id();
    let stale = file.with_file_name(test.to_string());
    fs::write(&stale, remains).unwrap();
    let later = daemon!().start();
    for pid in [jvm.pid(), test] {
        assert_eq!(later.scrape_with("pid", pid).samples.len(), 0);
    }
    [file, stale].iter().for_each(|file| _ = fs::remove_file(file));
}

#[test]
fn a_reused_pid_inherits_nothing() {
    need!(root());
    let (jdk, tmp) = (need!(Jdk::find(17)), open_dir());
    let daemon = via().pid_namespace().daemon().start();
    let beside =
        via().then(["nsenter", "--pid", "--target", &innermost(daemon.process.id()).to_string()]);
    let set_last_pid = |pid| format!("echo {pid} > /proc/sys/kernel/ns_last_pid");
    let as_500 = format!(r#"{}; "$@"; exit"#, set_last_pid(499));

    for (name, collections) in [("first", 3), ("second", 1)] {
        let mut command = beside.clone().shell(&as_500, "sh").tmp(tmp.path()).java(&jdk, &[]);
        let mut jvm = Jvm::start(command.arg("Puppet").env("TENURED_APPLICATION", name));
        // On a real host, a pid comes round again only after all the others.
        stdout(beside.command("sh").args(["-c", &set_last_pid(30_000)]));
        (0..collections).for_each(|_| jvm.run("gc"));
        daemon.wait_for(500, &format!("{name} alone has the pid"), |scrape| {
            scrape.label_values("runtime_info", "application") == [name]
                && scrape.value("gc_pause_seconds_count") == Some(collections.into())
        });
        jvm.exit();
    }
}
