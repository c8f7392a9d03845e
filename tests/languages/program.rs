//! A program under test that takes a line and answers with a line of JSON.

use std::io::{BufRead, BufReader, Write};
use std::process::{ChildStdout, Command, Stdio};

use serde_json::Value;
use tenured_testkit::Child;

pub struct Program {
    pub process: Child,
    answers: BufReader<ChildStdout>,
}

impl Program {
    pub fn spawn(command: &mut Command) -> Self {
        let mut process = Child::spawn(command.stdin(Stdio::piped()).stdout(Stdio::piped()));
        Self { answers: BufReader::new(process.stdout.take().unwrap()), process }
    }

    pub fn pid(&self) -> u32 {
        self.process.id()
    }

    #[track_caller]
    pub fn ask(&mut self, request: &str) -> Value {
        writeln!(self.process.stdin.as_mut().unwrap(), "{request}").unwrap();
        let mut answer = String::new();
        self.answers.read_line(&mut answer).unwrap();
        serde_json::from_str(&answer).unwrap_or_else(|_| panic!("{request} gave {answer:?}"))
    }
}

/// What a program left behind.
#[derive(Debug)]
pub struct Finished {
    pub pid: u32,
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

/// Its output goes to files, because Node drops what V8 traces into a full pipe.
pub fn run(command: &mut Command) -> Finished {
    let [stdout, stderr] = [(); 2].map(|()| tempfile::NamedTempFile::new().unwrap());
    command.stdin(Stdio::null()).stdout(stdout.reopen().unwrap()).stderr(stderr.reopen().unwrap());
    let mut process = Child::spawn(command);
    let code = process.wait().unwrap().code();
    let [stdout, stderr] = [stdout, stderr].map(|file| std::fs::read_to_string(file).unwrap());
    Finished { pid: process.id(), code, stdout, stderr }
}

#[track_caller]
pub fn succeed(command: &mut Command) -> Finished {
    let finished = run(command);
    assert_eq!(finished.code, Some(0), "{command:?}\n{}{}", finished.stdout, finished.stderr);
    finished
}
