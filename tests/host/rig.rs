//! Starts JVMs and daemons as other users and in other namespaces.

use std::ffi::{OsStr, OsString};
use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use tempfile::TempDir;
use tenured_testkit::{Daemon, DaemonBuilder, JVMS_ONLY, Jdk, Jvm, Scrape, succeed, tool};

pub const TENURED: &str = env!("CARGO_BIN_EXE_tenured");
pub const NOBODY: u32 = 65534;
/// Has no passwd entry.
pub const STRANGER: u32 = 54321;
const DAEMON_USER: u32 = 54320;

const SMALL_HEAP: [&str; 3] = ["-XX:+UseSerialGC", "-Xmx32m", "-XX:TieredStopAtLevel=1"];

/// A directory that every user may write to.
pub fn open_dir() -> TempDir {
    let dir = TempDir::new().unwrap();
    fs::set_permissions(&dir, Permissions::from_mode(0o1777)).unwrap();
    dir
}

/// A chain of programs, each of which runs the next.
#[derive(Clone, Default)]
pub struct Via(Vec<OsString>);

impl Via {
    pub fn then(mut self, words: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Self {
        self.0.extend(words.into_iter().map(|word| word.as_ref().to_owned()));
        self
    }

    /// The script sees `argument` as `$0`.
    pub fn shell(self, script: &str, argument: impl AsRef<OsStr>) -> Self {
        self.then(["sh", "-ec", &format!("{script}; exec \"$@\"")]).then([argument])
    }

    pub fn user(self, uid: u32) -> Self {
        self.then([
            "setpriv",
            &format!("--reuid={uid}"),
            &format!("--regid={uid}"),
            "--clear-groups",
        ])
    }

    /// A user of its own, with the two documented capabilities and no way to gain more.
    pub fn capable_user(self) -> Self {
        self.capable(DAEMON_USER)
    }

    pub fn capable(self, uid: u32) -> Self {
        let sets = ["bounding-set", "inh-caps", "ambient-caps"];
        self.user(uid).then(sets.map(|set| format!("--{set}=-all,+dac_read_search,+sys_ptrace")))
    }

    /// Needs a `/tmp` of its own after it, or the JVM would sweep away other JVMs' files.
    pub fn pid_namespace(self) -> Self {
        self.then(["unshare", "--pid", "--kill-child", "--mount-proc"])
    }

    /// Mounts `dir` on `/tmp`. The working directory is mounted inside it, to stay reachable.
    pub fn tmp(self, dir: &Path) -> Self {
        let script = r#"here=$(mktemp -d "$0/cwd.XXXX"); mount --bind . "$here"; mount --rbind "$0" /tmp
                        cd "/tmp/${here##*/}""#;
        self.then(["unshare", "--mount"]).shell(script, dir)
    }

    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let words = self.clone().then([program]).0;
        let mut command = Command::new(&words[0]);
        command.args(&words[1..]);
        command
    }

    pub fn daemon(&self) -> DaemonBuilder {
        DaemonBuilder::new(self.command(TENURED))
    }

    /// `launcher` with these options, to be run where the puppet's classes and its log are.
    pub fn launch(&self, jdk: &Jdk, launcher: &Path, options: &[&str]) -> Command {
        let mut via = Self::default().shell(r#"install "$0"/*.class ."#, jdk.puppet_classes());
        via.0.extend(self.0.clone());
        let mut command = via.command(launcher);
        command.args(SMALL_HEAP).args(options);
        command
    }

    pub fn java(&self, jdk: &Jdk, options: &[&str]) -> Command {
        self.launch(jdk, &jdk.tool("java"), options)
    }

    /// A puppet that writes `gc.log`.
    pub fn puppet(&self, jdk: &Jdk, options: &[&str]) -> Jvm {
        let log = if jdk.version == 8 { "-Xloggc:gc.log" } else { "-Xlog:gc:gc.log" };
        Jvm::start(self.java(jdk, options).args([log, "Puppet"]))
    }
}

pub fn via() -> Via {
    Via::default()
}

/// The daemon's binary, where a user with no capabilities can run it.
pub struct Installed(TempDir);

impl Installed {
    pub fn new() -> Self {
        let installed = Self(open_dir());
        // Not `fs::copy`: a child that another test forks meanwhile would keep the file busy.
        succeed(Command::new("install").arg(TENURED).arg(installed.path()));
        installed
    }

    pub fn path(&self) -> PathBuf {
        self.0.path().join("tenured")
    }
}

/// The last of the line of children that begins with `pid`, since some wrappers fork.
pub fn innermost(pid: u32) -> u32 {
    let children = fs::read_to_string(format!("/proc/{pid}/task/{pid}/children")).unwrap();
    children.split_whitespace().next().map_or(pid, |child| innermost(child.parse().unwrap()))
}

pub fn logged_pauses(jvm: &Jvm) -> f64 {
    jvm.read("gc.log").lines().filter(|line| line.contains("->")).count() as f64
}

/// Makes it collect, and checks the daemon's count against the JVM's own log. `uncounted` pauses
/// came before the daemon did.
#[track_caller]
pub fn assert_counted(daemon: &Daemon, jvm: &mut Jvm, uncounted: f64) -> Scrape {
    let pid = innermost(jvm.pid());
    daemon.watches(pid);
    let before = logged_pauses(jvm);
    jvm.run("allocate 40 0");
    jvm.run("gc");
    let logged = logged_pauses(jvm);
    assert!(logged >= before + 3.0, "it should have collected: {}", jvm.read("gc.log"));
    daemon.wait_for(pid, &format!("it has {logged} pauses, less {uncounted}"), |scrape| {
        scrape.value("gc_pause_seconds_count") == Some(logged - uncounted)
    })
}

/// Like [`assert_counted`], for a JVM whose counters must be read, from `source`, with no problem.
#[track_caller]
pub fn assert_read(daemon: &Daemon, jvm: &mut Jvm, uncounted: f64, source: &str) {
    assert_counted(daemon, jvm, uncounted);
    let (pid, logged) = (innermost(jvm.pid()), logged_pauses(jvm));
    let series = daemon.wait_for(pid, "its own total is exported", |scrape| {
        scrape.value("gc_collections_total") == Some(logged)
    });
    assert_eq!(problems(&series), [""; 0]);
    assert_eq!(daemon.detail(pid)["sources"][0], source);
}

pub fn problems(series: &Scrape) -> Vec<String> {
    series.label_values("runtime_problem", "reason")
}

#[track_caller]
pub fn wait_for_problem(daemon: &Daemon, jvm: &Jvm, reason: &str) -> Scrape {
    let has_it = |series: &Scrape| problems(series).iter().any(|problem| problem == reason);
    daemon.wait_for(innermost(jvm.pid()), &format!("it has the problem {reason}"), has_it)
}

/// Runs a subcommand, with an area that nothing publishes to.
pub fn run(command: &mut Command) -> Output {
    command.envs(JVMS_ONLY).env("TENURED_AREA_DIR", "/nonexistent").output().unwrap()
}

#[track_caller]
pub fn stdout(command: &mut Command) -> String {
    let output = run(command);
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

/// Builds `embedder.c` in `dir`.
pub fn embedder(jdk: &Jdk, dir: &Path) -> Option<PathBuf> {
    let (program, include) = (dir.join("embedder"), jdk.home.join("include"));
    let mut cc = Command::new(tool("cc")?);
    cc.arg(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/host/embedder.c")).arg("-o").arg(&program);
    stdout(
        cc.arg("-I").arg(&include).arg("-I").arg(include.join("linux")).args(["-pthread", "-ldl"]),
    );
    Some(program)
}
