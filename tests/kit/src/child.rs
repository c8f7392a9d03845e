//! A process that does not outlive its test.

use std::ops::{Deref, DerefMut};
use std::process::{self, Command};
use std::time::Duration;

use nix::time::ClockId;
use rustix::process::{Pid, Signal, kill_process};

use crate::wait_until;

/// All that a command prints, on either stream. It must succeed.
#[track_caller]
pub fn succeed(command: &mut Command) -> String {
    let output = command.output().unwrap_or_else(|error| panic!("{command:?}: {error}"));
    let printed = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    assert!(output.status.success(), "{command:?} failed:\n{printed}");
    printed
}

/// Stops one of the test's own processes. Its threads run on for a moment after the signal, so this
/// waits for each.
pub fn stop(pid: u32) {
    kill_process(Pid::from_raw(pid.cast_signed()).unwrap(), Signal::STOP).unwrap();
    let process = procfs::process::Process::new(pid.cast_signed()).unwrap();
    wait_until("all its threads have stopped", || {
        let mut threads = process.tasks().ok()?.flatten();
        threads.all(|thread| thread.stat().is_ok_and(|stat| stat.state == 'T')).then_some(())
    });
}

/// The CPU time of one of the test's own processes, until it is reaped. Unlike the figures in
/// `/proc`, this is exact and also includes the threads that have ended.
pub fn cpu_seconds(pid: u32) -> f64 {
    let clock = ClockId::pid_cpu_clock_id(nix::unistd::Pid::from_raw(pid.cast_signed())).unwrap();
    Duration::from(clock.now().unwrap()).as_secs_f64()
}

/// Killed and reaped when dropped.
pub struct Child(process::Child);

impl Child {
    /// Panics, naming the command, if it cannot start.
    pub fn spawn(command: &mut Command) -> Self {
        Self(command.spawn().unwrap_or_else(|error| panic!("cannot start {command:?}: {error}")))
    }

    /// Holds it still until it is sent `SIGCONT`.
    pub fn stop(&self) {
        stop(self.id());
    }

    /// Sends it a signal.
    pub fn signal(&self, signal: Signal) {
        kill_process(Pid::from_child(&self.0), signal).expect("our own child takes a signal");
    }
}

impl Deref for Child {
    type Target = process::Child;

    fn deref(&self) -> &process::Child {
        &self.0
    }
}

impl DerefMut for Child {
    fn deref_mut(&mut self) -> &mut process::Child {
        &mut self.0
    }
}

impl Drop for Child {
    fn drop(&mut self) {
        // Both fail only if it has been reaped already.
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}
