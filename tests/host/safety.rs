//! Local users control everything that the daemon reads.

use std::ffi::OsStr;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::chown;
use std::process::Command;

use rustix::process::Signal;
use tenured_testkit::{Child, Daemon, Jdk, Jvm, daemon, missing, need, root, tool, wait_until};

use crate::rig::*;

/// All that the daemon and its commands will say about these JVMs.
fn everything_said(daemon: &Daemon, jvms: &[Jvm]) -> Vec<String> {
    let mut said = Vec::from(["/metrics", "/", "/api/v1/runtimes"].map(|route| daemon.get(route)));
    for pid in jvms.iter().map(|jvm| jvm.pid().to_string()) {
        said.push(daemon.get(&format!("/api/v1/runtimes/{pid}")));
        let counters = run(Command::new(TENURED).args(["counters", &pid]));
        said.extend(
            [counters.stdout, counters.stderr].map(|text| String::from_utf8(text).unwrap()),
        );
    }
    said.push(stdout(Command::new(TENURED).arg("list")));
    said.push(stdout(Command::new(TENURED).args(["list", "--json"])));
    said.push(daemon.log());
    said
}

#[test]
fn a_secret_in_arguments_properties_or_environment_appears_nowhere() {
    const SECRET: &str = "s3cr3tMARKER";
    let daemon = daemon!().arg("--log.level=trace").start();
    let mut jvms = Vec::new();
    // JDK 8 copies its options into its log.
    for (version, log) in [(8, "-Xloggc:gc.log"), (17, "-Xlog:gc*:gc.log")] {
        let jdk = need!(Jdk::find(version));
        for perfdata in ["-XX:+UsePerfData", "-XX:+PerfDisableSharedMem", "-XX:-UsePerfData"] {
            let mut java = via().java(&jdk, &[perfdata, log]);
            java.args([format!("-Dpassword={SECRET}"), format!("-XX:OnError={SECRET}")]);
            java.args([
                "-cp",
                &format!(".:{SECRET}"),
                "Puppet",
                SECRET,
                &format!("-Dapp.name={SECRET}"),
            ]);
            java.env("TOKEN", SECRET).env("JAVA_TOOL_OPTIONS", format!("-Dtoken={SECRET}"));
            let mut jvm = Jvm::start(java.stderr(std::process::Stdio::null()));
            jvm.run("gc");
            jvms.push(jvm);
        }
    }
    for jvm in &jvms {
        daemon.wait_for(jvm.pid(), "its pause is seen", |scrape| {
            scrape.value("gc_pause_seconds_count") >= Some(1.0)
        });
    }
    for text in everything_said(&daemon, &jvms) {
        assert!(!text.contains(SECRET), "{text}");
    }
}

#[test]
fn hostile_strings_stay_text() {
    let (jdk, promtool, dir) = (need!(Jdk::find(17)), need!(tool("promtool")), open_dir());
    let hostile = |prefix: &str| {
        let bytes = [prefix.as_bytes(), b"a\"}\\ 1\n# \x1b[2J\x07\r\xc2\x9b\xff\xfe<b>"].concat();
        OsStr::from_bytes(&bytes).to_owned()
    };
    let launcher = dir.path().join(hostile(""));
    std::os::unix::fs::symlink(jdk.tool("java"), &launcher).unwrap();
    let java = || via().java(&jdk, &[]);
    let jvms = [
        Jvm::start(java().arg("Puppet").env("TENURED_APPLICATION", hostile(""))),
        Jvm::start(java().args([hostile("-Dapp.name="), hostile("-Djava.version=")]).arg("Puppet")),
        Jvm::start(
            java().arg(hostile("-Dx=")).args(["-Xlog:gc:gc.log", "Puppet"]).arg(hostile("")),
        ),
        Jvm::start(via().launch(&jdk, &launcher, &["-XX:-UsePerfData"]).arg("Puppet")),
        Jvm::start(java().arg("Puppet").env("TENURED_APPLICATION", "é".repeat(50_000))),
    ];
    let daemon = daemon!().arg("--log.level=trace").start();
    let names = jvms
        .each_ref()
        .map(|jvm| daemon.watches(jvm.pid()).label_values("runtime_info", "application"));
    assert_eq!(names[0], ["a\"}\\ 1?# ?[2J???\u{fffd}\u{fffd}<b>"]);
    assert_eq!(names[4], ["é".repeat(64)]);
    assert!(daemon.log().contains("name_too_long"));

    let said = everything_said(&daemon, &jvms);
    for text in &said {
        assert!(!text.contains(|c: char| c.is_control() && c != '\n'), "{text:?}");
    }
    daemon.assert_passes(&promtool);
}

#[test]
fn nothing_but_the_jvm_s_own_file_is_read_as_its_perfdata() {
    need!(root());
    let (jdk, tmp) = (need!(Jdk::find(17)), open_dir());
    let mut jvms = [
        r#"cp -p "$0" "$0.copy"; ln -sf "$0.copy" "$0""#,
        r#"rm "$0"; mkfifo "$0"; chown nobody "$0""#,
        r#"rm "$0"; mknod "$0" c 1 5; chown nobody "$0""#,
        r#"cp -p "$0" "$0.copy"; mv "$0.copy" "$0""#,
        r#"truncate --size=1T "$0""#,
        r#"chown root "$0""#,
    ]
    .map(|tamper| {
        let jvm = via().tmp(tmp.path()).user(NOBODY).puppet(&jdk, &[]);
        (jvm, tamper)
    });
    // Only now, because each JVM that starts sweeps the directory.
    for (jvm, tamper) in &jvms {
        let file = tmp.path().join(format!("hsperfdata_nobody/{}", jvm.pid()));
        stdout(Command::new("sh").args(["-ec", tamper]).arg(file));
        // Nor is a log read that is someone else's.
        chown(jvm.dir().join("gc.log"), Some(0), None).unwrap();
    }

    let files_only = via().capable_user().daemon().config("[jvm]\nread_memory = false").start();
    let daemon = via().capable_user().daemon().start();
    for (jvm, tamper) in &mut jvms {
        assert!(
            assert_counted(&daemon, jvm, 0.0).value("gc_collections_total").is_some(),
            "{tamper}"
        );
        let series = wait_for_problem(&files_only, jvm, "file_refused");
        assert_eq!(series.value("gc_pause_seconds_count"), None, "{tamper}");
    }
}

#[test]
fn a_hung_file_system_stalls_only_the_jvm_on_it() {
    need!(root());
    need!(fs::metadata("/dev/fuse").ok().or_else(|| missing("FUSE")));
    let (jdk, tmp, uid) = (need!(Jdk::find(17)), open_dir(), STRANGER + 3);
    let nested_log = "mkdir logs; ln -s logs/gc.log";
    let mut stuck = via().tmp(tmp.path()).shell(nested_log, "sh").puppet(&jdk, &[]);
    // Covers the way to its log with a FUSE mount that nobody answers. It hangs only `uid`.
    let mount = format!(
        "exec 9<>/dev/fuse; mount -i -c -t fuse -o fd=9,rootmode=40000,user_id={uid},group_id={uid} hung \"$0\""
    );
    let cwd = fs::read_link(format!("/proc/{}/cwd", stuck.pid())).unwrap();
    let beside = via().then(["nsenter", "--mount", "--target", &stuck.pid().to_string()]);
    let server = Child::spawn(beside.shell(&mount, cwd).command("sleep").arg("300"));
    wait_until("it is mounted", || {
        fs::read_to_string(format!("/proc/{}/mounts", stuck.pid())).unwrap().find("hung")
    });

    let daemon = via().capable(uid).daemon().start();
    wait_for_problem(&daemon, &stuck, "read_stalled");
    assert_read(&daemon, &mut via().puppet(&jdk, &[]), 0.0, "perfdata");

    drop(server);
    daemon.wait_for(stuck.pid(), "it has recovered", |scrape| problems(scrape).is_empty());
    assert_counted(&daemon, &mut stuck, 0.0);
}

#[test]
fn a_user_at_the_limit_pushes_out_no_other() {
    need!(root());
    let jdk = need!(Jdk::find(17));
    let daemon = daemon!().config("[collector]\nmax_runtimes_per_user = 1\nlinger = '0s'").start();
    let (greedy, modest) = (via().user(STRANGER + 1), via().user(STRANGER + 2));
    let mut first = greedy.puppet(&jdk, &[]);
    daemon.watches(first.pid());
    let mut second = greedy.puppet(&jdk, &[]);
    assert_counted(&daemon, &mut modest.puppet(&jdk, &[]), 0.0);
    assert_eq!(daemon.scrape_with("pid", second.pid()).samples.len(), 0);
    assert!(daemon.log().contains("user_runtime_limit"));

    first.exit();
    assert_counted(&daemon, &mut second, 0.0);
}

#[test]
fn a_log_is_found_behind_thousands_of_other_descriptors() {
    let jdk = need!(Jdk::find(17));
    let daemon = daemon!().start();
    let crowd =
        r#"ulimit -n 4096; for fd in $(seq 3 1500); do eval "exec $fd</dev/null"; done; exec "$@""#;
    let mut jvm = via().then(["bash", "-ec", crowd, "bash"]).puppet(&jdk, &["-XX:-UsePerfData"]);
    assert_counted(&daemon, &mut jvm, 0.0);
}

#[test]
fn the_daemon_only_reads() {
    need!(root());
    let (jdk, strace, dir) = (need!(Jdk::find(17)), need!(tool("strace")), open_dir());
    let file = dir.path().join("trace");
    let traced = via().then([strace]).then(["--daemonize", "-f", "-y", "-s0", "-o"]).then([&file]);
    let mut daemon = traced.daemon().start();
    let options = ["-XX:+UsePerfData", "-XX:+PerfDisableSharedMem", "-XX:-UsePerfData"];
    let pids = options.map(|option| {
        let mut jvm = via().puppet(&jdk, &[option]);
        assert_counted(&daemon, &mut jvm, 0.0);
        jvm.pid()
    });
    daemon.process.signal(Signal::TERM);
    daemon.process.wait().unwrap();
    let trace = wait_until("the trace ends", || {
        Some(fs::read_to_string(&file).unwrap())
            .filter(|trace| trace.ends_with("+++ exited with 0 +++\n"))
    });

    // `-y` puts the path beside each descriptor.
    let read = [
        format!("hsperfdata_root/{}>", pids[0]),
        format!("/proc/{}/mem>", pids[1]),
        "/gc.log>".to_owned(),
    ];
    for path in read {
        assert!(trace.lines().any(|line| line.contains("read") && line.contains(&path)), "{path}");
    }
    let reads = [
        "openat",
        "read",
        "pread64",
        "close",
        "lseek",
        "getdents64",
        "readlinkat",
        "fstat",
        "fstatfs",
        "newfstatat",
        "statx",
    ];
    let never = [
        "kill",
        "ptrace",
        "process_vm",
        "pidfd_send_signal",
        "pidfd_getfd",
        "process_madvise",
        "process_mrelease",
        "sigqueue",
        "flock",
        "connect",
        "setns",
        "unlink",
    ];
    for line in trace.lines() {
        let Some((call, arguments)) =
            line.split_once(' ').and_then(|(_, call)| call.trim().split_once('('))
        else {
            continue;
        };
        if call.starts_with(['<', '-']) {
            continue;
        }
        assert!(
            !never.iter().any(|name| call.contains(name)) && !arguments.contains("SETL"),
            "{line}"
        );
        // A pidfd is only asked for its process's exit status. An older strace gives the number.
        if ["[pidfd]>", "<pid:"].iter().any(|word| arguments.contains(word)) && call != "pidfd_open"
        {
            let is_allowed = ["PIDFD_GET_INFO", "0xff, 0xb,", "F_GETFD"];
            assert!(
                call == "close" || is_allowed.iter().any(|request| line.contains(request)),
                "{line}"
            );
        }
        if ["/proc/", "hsperfdata", "gc.log"].iter().any(|word| arguments.contains(word)) {
            // A debug build checks each descriptor before closing it.
            let is_read = reads.contains(&call) || arguments.contains("F_GETFD");
            let opens_to_write = ["O_WRONLY", "O_RDWR", "O_CREAT", "O_TRUNC"]
                .iter()
                .any(|word| arguments.contains(word));
            assert!(is_read && !opens_to_write, "{line}");
        }
    }
}
