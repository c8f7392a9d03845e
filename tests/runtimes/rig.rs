//! Programs that do what a line of input says, and answer with their runtime's own numbers.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;
use std::process::Command;

use rustix::process::{Pid, Signal, kill_process};
use serde_json::Value;
use tenured_testkit::{Daemon, Program, Sandbox, Scrape, stop, wait_until};

pub const TENURED: &str = env!("CARGO_BIN_EXE_tenured");

pub type Answer = BTreeMap<String, f64>;

pub struct Puppet {
    program: Program,
    /// As the daemon sees it.
    pub pid: u32,
    /// As the test sees it.
    pub outer_pid: u32,
}

impl Puppet {
    /// Returns once its runtime is up.
    pub fn start(command: &mut Command) -> Self {
        let program = Program::spawn(command);
        let (outer_pid, pid) = program.process.inner_pids();
        let mut puppet = Self { program, pid, outer_pid };
        puppet.ask("report");
        puppet
    }

    pub fn tell(&mut self, order: &str) {
        self.program.tell(order);
    }

    pub fn ask(&mut self, order: &str) -> Answer {
        serde_json::from_value(self.program.ask(order)).unwrap()
    }

    pub fn end(&mut self) {
        self.program.process.stdin = None;
        self.program.process.wait().unwrap();
    }
}

pub fn python(sandbox: &Sandbox, interpreter: &Path) -> Command {
    let mut command = sandbox.command(interpreter);
    command.arg(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/runtimes/programs/puppet.py"));
    command
}

/// Runs `meanwhile` while one of the test's own processes stands still.
pub fn while_stopped<T>(outer_pid: u32, meanwhile: impl FnOnce() -> T) -> T {
    // `nsenter` stops with its child, and wakes that child when it is woken itself.
    let nsenter: u32 = status_line(outer_pid, "PPid:").trim().parse().unwrap();
    let wait_until_nsenter_is = |state| {
        wait_until(state, || status_line(nsenter, "State:").contains(state).then_some(()));
    };
    stop(outer_pid);
    wait_until_nsenter_is("stopped");
    let result = meanwhile();
    kill_process(Pid::from_raw(nsenter.cast_signed()).unwrap(), Signal::CONT).unwrap();
    wait_until_nsenter_is("sleeping");
    result
}

pub fn status_line(outer_pid: u32, name: &str) -> String {
    let status = fs::read_to_string(format!("/proc/{outer_pid}/status")).unwrap();
    status.lines().find_map(|line| line.strip_prefix(name)).unwrap().to_owned()
}

/// Waits until the daemon has counted exactly `count` pauses.
#[track_caller]
pub fn counted(daemon: &Daemon, pid: u32, count: f64) -> Scrape {
    daemon.wait_for(pid, &format!("it has {count} pauses"), |series| {
        series.value("gc_pause_seconds_count") == Some(count)
    })
}

/// What `tenured list` says of each runtime, by its pid.
pub fn list(sandbox: &Sandbox) -> BTreeMap<u32, Value> {
    let mut command = sandbox.service(TENURED);
    let output = command.args(["list", "--json"]).env("TENURED_AREA_DIR", "/nonexistent").output();
    let listing: Value = serde_json::from_slice(&output.unwrap().stdout).unwrap();
    let by_pid =
        |runtime: &Value| (runtime["pid"].as_str().unwrap().parse().unwrap(), runtime.clone());
    listing["runtimes"].as_array().unwrap().iter().map(by_pid).collect()
}
