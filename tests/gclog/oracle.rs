//! What a log says, by patterns that share nothing with the parser.

use std::fs;
use std::path::Path;

use regex_lite::Regex;

/// Every file in `dir` whose name starts with `prefix`, in no particular order.
pub fn read_all(dir: &Path, prefix: &str) -> String {
    let files = fs::read_dir(dir).unwrap().map(|entry| entry.unwrap());
    let logs = files.filter(|file| file.file_name().to_string_lossy().starts_with(prefix));
    logs.map(|file| fs::read_to_string(file.path()).unwrap().replace('\0', "")).collect()
}

/// The first group of each match, as a number. There must be one, or a pattern that had gone stale
/// would agree with a parser that found nothing.
#[track_caller]
pub fn numbers(log: &str, pattern: &str) -> Vec<f64> {
    let numbers = numbers_if_any(log, pattern);
    assert!(!numbers.is_empty(), "nothing in the log matches {pattern}");
    numbers
}

pub fn numbers_if_any(log: &str, pattern: &str) -> Vec<f64> {
    Regex::new(pattern).unwrap().captures_iter(log).map(|found| found[1].parse().unwrap()).collect()
}

/// Each pause's seconds. A pause inside another is counted too, in a unified log.
pub fn pauses(log: &str) -> Vec<f64> {
    let mut seconds = Vec::new();
    for line in log.lines().filter(|line| line.contains(" Pause ") && !line.contains("gc,stats")) {
        let millis = line.strip_suffix("ms").and_then(|rest| rest.rsplit(' ').next());
        seconds.extend(millis.map(|millis| millis.parse::<f64>().unwrap() / 1e3));
    }
    // In a legacy log, the bracket that closes a record ends its line or has `[Times` after it.
    for line in log.lines().map(str::trim_end) {
        let line = line.split(" [Times").next().unwrap();
        let Some((before, number)) =
            line.strip_suffix(" secs]").and_then(|rest| rest.rsplit_once(", "))
        else {
            continue;
        };
        if !before.ends_with("-end") {
            seconds.extend(number.parse::<f64>().ok());
        }
    }
    seconds
}
