//! Logs in several files: rotated, restarted, incomplete, in folders and in archives.

use std::fs::File;
use std::time::{Duration, SystemTime};

use tenured_testkit::{need, tool};

use crate::command::{Folder, assert_same, report};
use crate::fixtures::{pauses, read};

/// A unified log is cut after any line, and a legacy one between records.
fn split(log: &str, count: usize) -> Vec<String> {
    let end = if log.contains("[Times") { "secs] \n" } else { "\n" };
    let pieces: Vec<_> = log.split_inclusive(end).collect();
    let part =
        |index| pieces[index * pieces.len() / count..(index + 1) * pieces.len() / count].concat();
    (0..count).map(part).collect()
}

/// `files` are oldest first. The folders have their true times, one time for all, and the times
/// of a copy made in the order of their names.
fn saved_three_ways(files: &[(&str, &str)]) -> [Folder; 3] {
    let by_name = |name| files.iter().filter(|(other, _)| *other < name).count();
    let millis = |way, index: usize| [index * 3_600_000, 0, by_name(files[index].0)][way] as u64;
    [0, 1, 2].map(|way: usize| {
        let folder = Folder::with(files);
        for (index, (name, _)) in files.iter().enumerate() {
            let time =
                Duration::from_secs(1_700_000_000) + Duration::from_millis(millis(way, index));
            File::open(folder.path(name))
                .unwrap()
                .set_modified(SystemTime::UNIX_EPOCH + time)
                .unwrap();
        }
        folder
    })
}

#[track_caller]
fn assert_read_in_order(files: &[(&str, &str)], runs: u32) {
    let expected = report(&String::from_iter(files.iter().map(|(_, text)| *text)));
    assert_eq!((&expected["runs"], &expected["gaps"]), (&runs.into(), &0.into()));
    for (way, folder) in saved_three_ways(files).iter().enumerate() {
        assert_same(&folder.report("analyze gc.log*"), &expected, &format!("way {way}"));
    }
}

#[test]
fn a_wrapped_ring_is_read_oldest_first() {
    let parts = split(&read("jdk17-g1.log"), 4);
    let names = ["gc.log.1", "gc.log.2", "gc.log.0", "gc.log"];
    assert_read_in_order(
        &Vec::from_iter(names.into_iter().zip(parts.iter().map(|part| &**part))),
        1,
    );

    let parts = split(&read("jdk8-serial.log"), 4);
    for names in [
        ["gc.log.2", "gc.log.3", "gc.log.0", "gc.log.1.current"],
        ["gc.log.3", "gc.log.2", "gc.log.1", "gc.log"],
    ] {
        assert_read_in_order(
            &Vec::from_iter(names.into_iter().zip(parts.iter().map(|part| &**part))),
            1,
        );
    }
}

#[test]
fn a_jvm_that_restarts_after_its_log_has_wrapped_is_a_second_run() {
    let log = read("jdk17-g1.log");
    let parts = split(&log, 8);
    let [p0, p1, _, _, _, p5, p6, p7] = [0, 1, 2, 3, 4, 5, 6, 7].map(|index| &*parts[index]);
    assert_read_in_order(
        &[("gc.log.1", p5), ("gc.log.2", p6), ("gc.log.0", p7), ("gc.log", p0)],
        2,
    );
    assert_read_in_order(
        &[("gc.log.2", p6), ("gc.log.0", p7), ("gc.log.1", p0), ("gc.log", p1)],
        2,
    );
    assert_read_in_order(
        &[("gc.log.2", p6), ("gc.log.0", p7), ("gc.log.1", p0), ("gc.log", &log)],
        3,
    );
}

#[test]
fn jdk_8_overwrites_the_start_of_the_ring_when_it_restarts() {
    let parts = split(&read("jdk8-serial.log"), 4);
    let files = [
        ("gc.log.2", &*parts[2]),
        ("gc.log.3.current", &parts[3]),
        ("gc.log.0.current", &parts[0]),
    ];
    for folder in saved_three_ways(&files) {
        let report = folder.report("analyze gc.log*");
        assert_eq!((&report["runs"], &report["gaps"]), (&2.into(), &0.into()));
    }
}

#[test]
fn a_missing_part_is_a_gap_in_one_run() {
    for (name, last) in [("jdk17-g1.log", "gc.log"), ("jdk8-serial.log", "gc.log.3.current")] {
        let parts = split(&read(name), 4);
        let files = [("gc.log.0", &*parts[0]), ("gc.log.2", &parts[2]), (last, &parts[3])];
        let count: usize = files.iter().map(|(_, text)| pauses(text).len()).sum();
        for folder in saved_three_ways(&files) {
            let report = folder.report("analyze gc.log*");
            let found = ["runs", "gaps", "pause_count"].map(|key| report[key].as_u64().unwrap());
            assert_eq!(found, [1, 1, count as u64], "{name}");
        }
    }
}

#[test]
fn every_way_to_pack_a_set_gives_the_clean_report() {
    for name in ["tar", "gzip", "xz", "zstd", "bzip2", "zip"] {
        need!(tool(name));
    }
    let log = read("jdk17-g1.log");
    let (expected, parts) = (report(&log), split(&log, 4));
    for script in [
        "analyze logs",
        "analyze .",
        "cd logs; xz gc.log.1; zstd -q --rm gc.log.2; bzip2 gc.log.0; analyze gc.log*",
        "gzip -k logs/gc.log.2; analyze logs",
        "zip -qr all.zip logs; analyze all.zip",
        "zip -qr all.zip logs; analyze all.zip logs",
        "zip -qr - logs | analyze -",
        "tar cf all.tar logs; analyze all.tar",
        "gzip logs/gc.log.0; tar czf all.tgz logs; analyze all.tgz",
        "tar cJf - logs | analyze -",
        "tar cjf all.tar.bz2 logs; zip -q ticket.zip all.tar.bz2; analyze ticket.zip",
        "cd logs; for part in .1 .2 .0 ''; do zstd -qc gc.log$part; done | analyze -",
        "cd logs; analyze gc.log gc.log.0 - gc.log.1 < gc.log.2",
    ] {
        let folder = Folder::with(&[
            ("logs/gc.log.1", &parts[0]),
            ("logs/gc.log.2", &parts[1]),
            ("logs/gc.log.0", &parts[2]),
            ("logs/gc.log", &parts[3]),
            ("logs/old/app.log", "Started in 2.1 s\n"),
        ]);
        assert_same(&folder.report(script), &expected, script);
    }
}

#[test]
fn what_cannot_be_unpacked_is_refused_by_name() {
    for name in ["tar", "gzip", "xz", "zstd", "bzip2", "zip", "truncate"] {
        need!(tool(name));
    }
    let log = read("jdk17-g1.log");
    let cut = |pack: &str| format!("{pack} > packed; truncate -s -900 packed; analyze packed");
    for (script, message) in [
        (&*cut("xz < log"), "cannot read \"packed\""),
        (&cut("zstd < log"), "cannot read \"packed\""),
        (&cut("bzip2 < log"), "cannot read \"packed\""),
        (&cut("zip -q - log"), "cannot read \"packed\""),
        (&cut("tar cz log"), "cannot read \"packed\""),
        ("zip -qP secret a.zip log; analyze a.zip", "Password"),
        ("printf '7z\\274\\257' > log.1; analyze log*", "\"log.1\" is packed with 7-Zip"),
        ("gzip < log | gzip | gzip | gzip > a; analyze a", "more than 3 times"),
        ("tar cf a log; tar cf b a; tar cf c b; tar cf d c; analyze d", "inside 3 others"),
        ("truncate -s 9G big; tar cSf a big; analyze a", "over 8 GiB"),
        ("mkdir empty; analyze empty", "no GC content"),
    ] {
        let refusal = Folder::with(&[("log", &log)]).refusal(script);
        assert!(refusal.contains(message), "{script}: {refusal}");
    }
}
