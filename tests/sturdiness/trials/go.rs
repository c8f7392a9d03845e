//! A real Go program, which answers each order with its runtime's own count of cycles.
//!
//! `tests/runtimes/programs/puppet.go` lists the orders.

use std::io::{BufRead, BufReader, Write};
use std::path::Path;
use std::process::{ChildStdout, Command, Stdio};
use std::time::Duration;

use tenured_testkit::Child;

pub struct GoProgram {
    pub process: Child,
    answers: BufReader<ChildStdout>,
}

impl GoProgram {
    /// Returns at once, perhaps before its runtime is up.
    pub fn spawn(puppet: &Path, application: &str) -> Self {
        let mut command = Command::new(puppet);
        command.env("TENURED_APPLICATION", application).stderr(Stdio::null());
        let mut process = Child::spawn(command.stdin(Stdio::piped()).stdout(Stdio::piped()));
        Self { answers: BufReader::new(process.stdout.take().unwrap()), process }
    }

    pub fn order(&mut self, order: &str) -> serde_json::Value {
        writeln!(self.process.stdin.as_mut().unwrap(), "{order}").unwrap();
        let mut line = String::new();
        self.answers.read_line(&mut line).unwrap();
        serde_json::from_str(&line).unwrap()
    }

    /// Collects, which leaves no cycle running. Returns the count of cycles and their pause time.
    pub fn collect(&mut self) -> (u64, Duration) {
        let answer = self.order("gc 1");
        let [count, seconds] = ["count", "seconds"].map(|name| answer[name].as_f64().unwrap());
        (count as u64, Duration::from_secs_f64(seconds))
    }
}
