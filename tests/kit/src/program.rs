//! A program under test that takes a line and answers with a line of JSON.

use std::io::{BufRead, BufReader, Write};
use std::process::{ChildStdout, Command, Stdio};

use serde_json::Value;

use crate::Child;

/// A running program.
pub struct Program {
    /// The process that was started.
    pub process: Child,
    answers: BufReader<ChildStdout>,
}

impl Program {
    /// Takes over its standard input and output.
    pub fn spawn(command: &mut Command) -> Self {
        let mut process = Child::spawn(command.stdin(Stdio::piped()).stdout(Stdio::piped()));
        Self { answers: BufReader::new(process.stdout.take().unwrap()), process }
    }

    /// Its pid.
    pub fn pid(&self) -> u32 {
        self.process.id()
    }

    /// Sends it a line without waiting.
    pub fn tell(&mut self, request: &str) {
        writeln!(self.process.stdin.as_mut().unwrap(), "{request}").unwrap();
    }

    /// Sends it a line, and returns its answer.
    #[track_caller]
    pub fn ask(&mut self, request: &str) -> Value {
        self.tell(request);
        let mut answer = String::new();
        self.answers.read_line(&mut answer).unwrap();
        serde_json::from_str(&answer).unwrap_or_else(|_| panic!("{request} gave {answer:?}"))
    }
}
