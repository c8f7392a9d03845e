//! Other people's logs, which are not part of this repository.
//!
//! `TENURED_GC_LOG_CORPUS` names a folder of them. Its README.md has a table with a row for each:
//! the file's name in backquotes first, and columns headed `Pauses` and `Seconds`.

use std::fs;
use std::time::Duration;

use tenured::event::Event;
use tenured::source::hotspot::log::parse;
use tenured_testkit::{corpus, need};

#[test]
fn every_log_in_the_corpus_gives_its_count_and_total() {
    let folder = need!(corpus("TENURED_GC_LOG_CORPUS"));
    let readme = fs::read_to_string(folder.join("README.md")).unwrap();
    let rows: Vec<Vec<_>> =
        readme.lines().map(|row| row.split('|').map(str::trim).collect()).collect();
    let column =
        |title| rows.iter().find_map(|row| row.iter().position(|cell| *cell == title)).unwrap();
    let (pauses, seconds) = (column("Pauses"), column("Seconds"));

    let files = fs::read_dir(&folder).unwrap().map(|entry| entry.unwrap().path());
    let logs: Vec<_> =
        files.filter(|path| path.extension().is_some_and(|end| end == "log")).collect();
    assert!(!logs.is_empty(), "{} has no logs", folder.display());
    for log in logs {
        let name = format!("`{}`", log.file_name().unwrap().display());
        let row = rows.iter().find(|row| row.get(1) == Some(&&*name));
        let row = row.unwrap_or_else(|| panic!("the README has no row for {name}"));
        let events = parse::events(&fs::read(&log).unwrap());
        let found: Vec<_> = events
            .iter()
            .filter_map(
                |event| if let Event::Pause(pause) = event { Some(pause.duration) } else { None },
            )
            .collect();
        assert_eq!(found.len().to_string(), row[pauses], "pauses in {name}");
        let error =
            found.iter().sum::<Duration>().as_secs_f64() - row[seconds].parse::<f64>().unwrap();
        assert!(error.abs() < 1e-9, "the total of {name} is off by {error} s");
    }
}
