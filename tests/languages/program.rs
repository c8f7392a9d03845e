//! A program that is run to its end.

use std::process::{Command, Stdio};

use tenured_testkit::Child;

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
