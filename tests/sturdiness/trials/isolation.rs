//! Gives a trial pids and mounts of its own, so that its daemon sees only what the trial starts.

use std::path::Path;
use std::process::{self, Command};
use std::{env, fs};

use rustix::process::{Resource, Rlimit, geteuid, setrlimit};
use tenured_testkit::{missing, need, tool};

const INSIDE: &str = "TENURED_SOAK_ISOLATED";
/// Not 0, which is also the status of a test harness that found nothing to run.
const PASSED: i32 = 74;

/// Runs this program again in new namespaces, with `arguments` that bring it back here. All that
/// the trial starts ends with it.
pub fn isolated(arguments: &[&str], trial: impl FnOnce()) {
    if env::var_os(INSIDE).is_some() {
        // A starting JVM deletes the perfdata of every pid that it cannot see.
        mount_tmpfs(Path::new("/tmp/hsperfdata_root"), "mode=755");
        // A killed libfaketime leaves files there, named after its pid.
        mount_tmpfs(Path::new("/dev/shm"), "mode=1777");
        // A runtime whose mapping is truncated dies of SIGBUS.
        setrlimit(Resource::Core, Rlimit { current: Some(0), maximum: Some(0) }).unwrap();
        trial();
        process::exit(PASSED);
    }
    need!(geteuid().is_root().then_some(()).or_else(|| missing("root")));
    let mut unshare = Command::new(need!(tool("unshare")));
    unshare.args(["--pid", "--mount-proc", "--kill-child"]).env(INSIDE, "1");
    let status = unshare.arg(env::current_exe().unwrap()).args(arguments).status().unwrap();
    assert_eq!(status.code(), Some(PASSED), "the trial failed, as printed above");
}

pub fn mount_tmpfs(dir: &Path, options: &str) {
    assert!(env::var_os(INSIDE).is_some(), "the mount would outlive the trial");
    fs::create_dir_all(dir).unwrap();
    let mut mount = Command::new("mount");
    assert!(
        mount.args(["-t", "tmpfs", "-o", options, "tmpfs"]).arg(dir).status().unwrap().success()
    );
}
