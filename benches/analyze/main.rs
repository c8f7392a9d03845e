//! `tenured analyze` beside `mawk '{n+=NF}'`, and its memory on a long log and on an endless line.
//!
//! Run it with `cargo bench --bench analyze`. It fails if either target is missed. With `-- html`,
//! it measures the HTML report instead, and with `-- FILE...` it only times those logs.

mod html;

use std::fs::{self, File};
use std::io::{BufWriter, Read, Write};
use std::path::Path;
use std::process::{Command, ExitCode, Stdio};

use procfs::process::Process;
use regex_lite::Regex;
use rustix::process::{Pid, WaitId, WaitIdOptions, waitid};
use tenured_testkit::tool;

const TIMED_LEN: usize = 128 << 20;
const ROUNDS: usize = 5;
const LEGACY_TIME_RATIO_MAX: f64 = 1.0;
const UNIFIED_TIME_RATIO_MAX: f64 = 0.5;
const SHORT_LEN: usize = 32 << 20;
const LONG_LEN: usize = 1 << 30;
const MEMORY_RATIO_MAX: f64 = 1.25;

fn main() -> ExitCode {
    let dir = tempfile::tempdir().unwrap();
    let path = dir.path().join("gc.log");
    let arguments = Vec::from_iter(std::env::args().skip(1).filter(|word| word != "--bench"));
    let is_met = match &arguments[..] {
        [] => is_fast(&path) & is_small(),
        [word] if word == "html" => html::measure(&path),
        logs => {
            logs.iter().for_each(|log| _ = race(log, Path::new(log)));
            true
        }
    };
    if is_met { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}

/// It overwrites `path`.
fn is_fast(path: &Path) -> bool {
    let mut is_met = true;
    println!(
        "CPU seconds for {} MiB of G1's phase-level log, the best of {ROUNDS}",
        TIMED_LEN >> 20
    );
    for version in [8, 11, 17, 21, 25] {
        let pauses = Pattern::of(version).write(TIMED_LEN, File::create(path).unwrap());
        let (ratio, report) = race(&format!("JDK {version:2}"), path);
        assert_eq!(report["pause_count"], pauses);
        is_met &=
            ratio <= if version == 8 { LEGACY_TIME_RATIO_MAX } else { UNIFIED_TIME_RATIO_MAX };
    }
    is_met
}

/// The ratio of our CPU time on a log to mawk's, and our report.
fn race(name: &str, path: &Path) -> (f64, serde_json::Value) {
    let mawk = tool("mawk").expect("mawk is the peer");
    let (mut ours, mut theirs, mut report) = (f64::MAX, f64::MAX, Vec::new());
    for _ in 0..ROUNDS {
        let seconds;
        (seconds, report) = cpu_seconds(analyze().arg(path));
        ours = ours.min(seconds);
        theirs = theirs.min(cpu_seconds(Command::new(&mawk).arg("{n+=NF}").arg(path)).0);
    }
    println!("  {name}: analyze {ours:.4}, mawk {theirs:.4}, ratio {:.2}", ours / theirs);
    (ours / theirs, serde_json::from_slice(&report).unwrap())
}

fn is_small() -> bool {
    let pattern = Pattern::of(25);
    let short = peak_kib(|input| _ = pattern.write(SHORT_LEN, input));
    let long = peak_kib(|input| _ = pattern.write(LONG_LEN, input));
    let endless = peak_kib(|input| {
        let chunk = vec![b'['; 1 << 20];
        (0..LONG_LEN / chunk.len()).for_each(|_| input.write_all(&chunk).unwrap());
    });
    println!(
        "Peak resident KiB: {short} on 32 MiB, {long} on 1 GiB, {endless} on one line of 1 GiB"
    );
    long.max(endless) as f64 <= MEMORY_RATIO_MAX * short as f64
}

fn analyze() -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_tenured"));
    command.args(["analyze", "--json"]);
    command
}

/// One recorded young pause, to be repeated with a new time and number.
struct Pattern {
    lines: Vec<String>,
    is_unified: bool,
}

impl Pattern {
    fn of(version: u32) -> Self {
        let name = format!("tests/fixtures/gclog/jdk{version}-g1-workers.log");
        let log = fs::read_to_string(Path::new(env!("CARGO_MANIFEST_DIR")).join(name)).unwrap();
        // The second pause, since the first has summaries of remembered sets.
        let lines = if version == 8 {
            let record = log.split(": [GC pause").nth(2).unwrap();
            let record = &record[..record.find("[Times").unwrap()];
            vec![format!(": [GC pause{record}[Times: user=0.01 sys=0.00, real=0.01 secs]")]
        } else {
            let wanted =
                Regex::new(r"(?m)s\](\[(?:info.*?|debug\]\[gc,phases *)\] GC\()1(\).*)$").unwrap();
            wanted.captures_iter(&log).map(|parts| format!("{}@{}", &parts[1], &parts[2])).collect()
        };
        Self { lines, is_unified: version > 8 }
    }

    /// Writes about `len` bytes, and returns how many pauses that was.
    fn write(&self, len: usize, file: impl Write) -> usize {
        let mut file = BufWriter::new(file);
        let pauses =
            len / self.lines.iter().map(|line| line.len() + "[1000.000s]".len()).sum::<usize>();
        for id in 0..pauses {
            for line in &self.lines {
                match line.split_once('@').filter(|_| self.is_unified) {
                    Some((tags, message)) => writeln!(file, "[{id}.500s]{tags}{id}{message}"),
                    None => writeln!(file, "{id}.500{line}"),
                }
                .unwrap();
            }
        }
        file.flush().unwrap();
        pauses
    }
}

/// The user and system time that `command` takes, and its output.
fn cpu_seconds(command: &mut Command) -> (f64, Vec<u8>) {
    let (mut child, mut output) = (command.stdout(Stdio::piped()).spawn().unwrap(), Vec::new());
    child.stdout.take().unwrap().read_to_end(&mut output).unwrap();
    // Its figures can be read until it is reaped.
    let has_exited = WaitIdOptions::EXITED | WaitIdOptions::NOWAIT;
    waitid(WaitId::Pid(Pid::from_child(&child)), has_exited).unwrap();
    let seconds = tenured_testkit::cpu_seconds(child.id());
    assert!(child.wait().unwrap().success(), "{command:?} failed");
    (seconds, output)
}

/// The most memory that `analyze` has held by the time that all but a pipeful has been read.
fn peak_kib(feed: impl FnOnce(&mut dyn Write)) -> u64 {
    let mut command = analyze();
    command.arg("-").stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null());
    let mut child = command.spawn().unwrap();
    feed(child.stdin.as_mut().unwrap());
    let status = Process::new(child.id() as i32).unwrap().status().unwrap();
    child.wait().unwrap();
    status.vmhwm.unwrap()
}
