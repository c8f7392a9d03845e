//! The Debian package and its systemd unit. `deploy/check-release.sh` installs it with dpkg.

use std::collections::BTreeSet;
use std::fs::{self, Permissions};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::os::unix::net::UnixDatagram;
use std::path::{Path, PathBuf};
use std::process::Command;

use tempfile::TempDir;
use tenured_testkit::{DaemonBuilder, Jdk, need, succeed, tool, wait_until};

use crate::{deb, read, repository};

const UNIT: &str = "systemd/tenured.service";

fn build(dir: &Path) -> PathBuf {
    let binary = Path::new(env!("CARGO_BIN_EXE_tenured"));
    deb::package(&repository(""), binary, "A Tester <tester@example.org>", dir).unwrap()
}

/// The package's files, in a directory that every user can write to.
fn unpack() -> Option<TempDir> {
    tool("dpkg-shlibdeps")?;
    let dir = TempDir::new().unwrap();
    let package = build(&dir.path().join("build"));
    succeed(
        Command::new("dpkg-deb").arg("--raw-extract").arg(package).arg(dir.path().join("root")),
    );
    fs::set_permissions(&dir, Permissions::from_mode(0o777)).unwrap();
    Some(dir)
}

fn unit_settings(key: &str) -> Vec<String> {
    let prefix = format!("{key}=");
    read(UNIT).lines().filter_map(|line| Some(line.strip_prefix(&prefix)?.to_owned())).collect()
}

/// The system calls in a name or a group, as systemd lists them.
fn expand(name: &str) -> Vec<String> {
    if !name.starts_with('@') {
        return vec![name.to_owned()];
    }
    let listed = succeed(Command::new("systemd-analyze").args(["syscall-filter", name]));
    let members = listed.lines().skip(1).map(str::trim);
    members
        .filter(|member| !member.is_empty() && !member.starts_with('#'))
        .flat_map(expand)
        .collect()
}

fn allowed_system_calls() -> BTreeSet<String> {
    let mut allowed = BTreeSet::new();
    for filter in unit_settings("SystemCallFilter") {
        let calls = BTreeSet::from_iter(filter.trim_start_matches('~').split(' ').flat_map(expand));
        allowed = if filter.starts_with('~') { &allowed - &calls } else { &allowed | &calls };
    }
    allowed
}

/// Runs the unit's command as an ordinary user with the unit's capabilities, tracing its calls.
fn as_the_unit_would(root: &Path, trace: &Path) -> Option<Command> {
    tenured_testkit::root()?;
    let capabilities = unit_settings("AmbientCapabilities").concat();
    let capabilities = capabilities.replace("CAP_", "+").replace(' ', ",").to_lowercase();
    let mut command = Command::new(tool("setpriv")?);
    command.args(["--reuid=65534", "--regid=65534", "--clear-groups", "--no-new-privs"]);
    for set in ["inh-caps", "ambient-caps", "bounding-set"] {
        command.arg(format!("--{set}=-all,{capabilities}"));
    }
    command.arg(tool("strace")?).args(["--daemonize", "--follow-forks", "--output"]).arg(trace);
    let start = unit_settings("ExecStart").concat();
    let inside = |word: &str| word.replacen('/', &format!("{}/", root.display()), 1);
    command.args(start.split(' ').map(inside));
    Some(command)
}

#[test]
fn unit_is_valid_and_well_sandboxed() {
    let analyze = need!(tool("systemd-analyze"));
    let dir = TempDir::new().unwrap();
    let unit = dir.path().join("tenured.service");
    // The checkout's path may hold characters that mean something in a unit.
    let binary = dir.path().join("tenured");
    symlink(env!("CARGO_BIN_EXE_tenured"), &binary).unwrap();
    fs::write(&unit, read(UNIT).replace("/usr/bin/tenured", binary.to_str().unwrap())).unwrap();
    assert_eq!(succeed(Command::new(&analyze).args(["verify", "--man=no"]).arg(&unit)), "");
    succeed(
        Command::new(&analyze).args(["security", "--offline=true", "--threshold=29"]).arg(&unit),
    );
}

#[test]
#[ignore = "slow: cargo xtask check-packages"]
fn lintian_has_no_error_or_warning() {
    let (mut lintian, dir) = (Command::new(need!(tool("lintian"))), TempDir::new().unwrap());
    succeed(lintian.args(["--allow-root", "--fail-on", "error,warning"]).arg(build(dir.path())));
}

#[test]
fn packaged_daemon_exports_another_users_jvm_within_the_units_limits() {
    let (jdk, _) = (need!(Jdk::find(17)), need!(tool("systemd-analyze")));
    let dir = need!(unpack());
    let [root, trace, socket] = ["root", "trace", "notify"].map(|name| dir.path().join(name));
    let control = fs::read_to_string(root.join("DEBIAN/control")).unwrap();
    assert!(control.contains("Depends: libc6 (>= "), "{control}");
    let manual = succeed(Command::new("zcat").arg(root.join("usr/share/man/man1/tenured.1.gz")));
    assert!(manual.contains(".TH tenured 1"), "{manual}");
    let notices =
        succeed(Command::new("zcat").arg(root.join("usr/share/doc/tenured/THIRD-PARTY.gz")));
    assert!(notices.contains("\ntokio v1.") && notices.contains("Tokio Contributors"));
    assert!(!notices.contains("\nproptest v"), "only what is linked is listed");
    let completions = root.join("usr/share/bash-completion/completions/tenured");
    assert!(fs::read_to_string(completions).unwrap().contains("check-config"));

    let systemd = UnixDatagram::bind(&socket).unwrap();
    systemd.set_nonblocking(true).unwrap();
    fs::set_permissions(&socket, Permissions::from_mode(0o777)).unwrap();
    let command = need!(as_the_unit_would(&root, &trace));
    let daemon = DaemonBuilder::new(command).env("NOTIFY_SOCKET", &socket).start();
    for expected in ["READY=1\n", "WATCHDOG=1\n"] {
        let mut message = [0; 64];
        let len = wait_until(expected, || systemd.recv(&mut message).ok());
        assert_eq!(String::from_utf8_lossy(&message[..len]), expected);
    }
    // Left unread, the socket would fill up and block the daemon.
    drop(systemd);

    // The second has no file, and is read from its memory.
    for sharing in ["-XX:-PerfDisableSharedMem", "-XX:+PerfDisableSharedMem"] {
        let mut jvm = jdk.puppet(["-XX:+UseSerialGC", "-Xmx32m", "-Xlog:gc*:gc.log", sharing]);
        jvm.run("gc");
        daemon.wait_for(jvm.pid(), "its collection is counted", |scrape| {
            scrape.with("kind", "full").value("gc_collections_total") == Some(1.0)
        });
    }

    let trace = fs::read_to_string(trace).unwrap();
    let call = regex_lite::Regex::new(r"(?m)^\d+ +(\w+)\(").unwrap();
    let made = BTreeSet::from_iter(call.captures_iter(&trace).map(|found| found[1].to_owned()));
    assert!(made.contains("pread64"), "{made:?}");
    assert_eq!(&made - &allowed_system_calls(), BTreeSet::new(), "the unit refuses these");
}
