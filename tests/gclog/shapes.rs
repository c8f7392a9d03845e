//! Logs as log stores, shippers and terminals hand them back.

use serde_json::json;

use crate::command::{assert_same, refusal, report};
use crate::fixtures::{map_lines, read};

const DATE: &str = "2026-12-25T10:37:05.914Z";
/// Both formats, each with long lines and with records that span lines.
const LOGS: [&str; 5] = [
    "jdk17-g1.log",
    "jdk21-g1-decorators.log",
    "jdk8-parallel.log",
    "jdk8-cms.log",
    "jdk8-g1-workers.log",
];

fn assert_all_clean(shapes: impl Fn(&str) -> Vec<(&'static str, String)>) {
    for name in LOGS {
        let log = read(name);
        let clean = report(&log);
        for (shape, text) in shapes(&log) {
            assert_same(&report(&text), &clean, &format!("{name} as {shape}"));
        }
    }
}

fn newest_first(log: &str) -> String {
    log.lines().rev().map(|line| format!("{line}\n")).collect()
}

fn csv(log: &str, delimiter: &str) -> String {
    let row = |_, line: &str| {
        [DATE, &format!("\"{}\"", line.replace('"', "\"\"")), "web-1"].join(delimiter)
    };
    ["time", "message", "host\n"].join(delimiter) + &map_lines(log, row)
}

#[test]
fn json_records_are_read_whatever_their_field_is_called() {
    assert_all_clean(|log| {
        let each = |record: fn(&str) -> serde_json::Value| {
            map_lines(log, |_, line| record(line).to_string())
        };
        let events = Vec::from_iter(log.lines().map(|line| json!({"id": 7, "message": line})));
        let values =
            Vec::from_iter(log.lines().rev().map(|line| json!({"line": line, "at": DATE})));
        vec![
            (
                "journald",
                each(|line| json!({"MESSAGE": line, "_CMDLINE": "java -Xlog:gc", "_PID": "8"})),
            ),
            ("Logstash", each(|line| json!({"event": {"original": line}, "message": line}))),
            ("an export", serde_json::to_string_pretty(&json!({"events": events})).unwrap()),
            ("one line, newest first", json!(values).to_string()),
        ]
    });
}

#[test]
fn a_programs_own_json_lines_are_not_records() {
    let log = read("jdk17-g1.log");
    let chatter = json!({"message": "GC(1) Pause Full (System.gc())", "level": "info"});
    let mixed = map_lines(&log, |_, line| format!("{chatter}\n{line}"));
    assert_eq!(report(&mixed)["pause_seconds"], report(&log)["pause_seconds"]);
}

#[test]
fn a_table_is_read_whichever_column_has_the_lines() {
    assert_all_clean(|log| {
        vec![
            ("CSV", csv(log, ",")),
            ("CSV from a spreadsheet", format!("\u{feff}{}", csv(log, ";").replace('\n', "\r\n"))),
            ("TSV, newest first", csv(&newest_first(log), "\t")),
            (
                "one column",
                map_lines(log, |_, line| json!(line).to_string().replace("\\\"", "\"\"")),
            ),
        ]
    });
}

#[test]
fn newest_line_first_is_turned_round() {
    assert_all_clean(|log| vec![("reversed", newest_first(log))]);
    let long = read("jdk17-g1.log").repeat(9);
    assert_same(&report(&newest_first(&long)), &report(&long), "many chunks");
}

#[test]
fn colours_and_a_date_in_brackets_are_passed_over() {
    assert_all_clean(|log| {
        let log = log.replace("\n\n", "\n");
        let prefixed = |prefix: &str| map_lines(&log, |_, line| format!("{prefix}{line}"));
        vec![
            ("colours", prefixed("\x1b[36;1mshop-1  |\x1b[0m ")),
            ("dates", prefixed(&format!("[{DATE}] "))),
        ]
    });
    let headless = format!("[{DATE}] 1.000: [GC 9K->1K(99K), 0.25 secs]");
    assert_eq!(report(&headless)["pause_seconds"], 0.25);
}

#[test]
fn wrapped_lines_are_joined() {
    let cut = |line: &str, width| {
        Vec::from_iter(line.as_bytes().chunks(width).map(|part| str::from_utf8(part).unwrap()))
            .join("\n")
    };
    let between_words = |mut rest: &str, width: usize| {
        let mut lines = String::new();
        while let Some(space) = rest.get(..=width).and_then(|line| line.rfind(' ')) {
            lines += &format!("{}\n", &rest[..space]);
            rest = &rest[space + 1..];
        }
        lines + rest
    };
    for name in ["jdk17-g1.log", "jdk25-g1-workers.log", "jdk8-parallel.log", "jdk8-cms.log"] {
        let log = read(name);
        let clean = report(&log);
        for width in [80, 120] {
            for (how, wrap) in
                [("cut", &cut as &dyn Fn(&str, usize) -> String), ("words", &between_words)]
            {
                let found = report(&map_lines(&log, |_, line| wrap(line, width)));
                for key in ["pause_count", "pause_seconds", "elapsed_seconds", "version", "memory"]
                {
                    assert_eq!(found[key], clean[key], "{key} of {name}, {how} at {width}");
                }
            }
        }
    }
}

#[test]
fn interleaved_replicas_are_refused_and_one_after_the_other_are_two_runs() {
    for name in ["jdk17-g1.log", "jdk8-parallel.log"] {
        let log = read(name);
        for [first, second] in [["shop-1  | ", "shop-2  | "], ["[pod/a/app] ", "[pod/b/app] "]] {
            let mixed = map_lines(&log, |_, line| format!("{first}{line}\n{second}{line}"));
            assert!(refusal(&mixed).contains("several JVMs interleaved"), "{name}");
            let whole = |prefix| map_lines(&log, |_, line| format!("{prefix}{line}"));
            assert_same(&report(&(whole(first) + &whole(second))), &report(&log.repeat(2)), name);
        }
    }
}

#[test]
fn a_refusal_advises_only_options_that_the_jdk_has() {
    let header: String = read("jdk8-cms.log").split_inclusive('\n').take(3).collect();
    let stopped = "1.5: Total time for which application threads were stopped: 0.0030000 seconds";
    for log in [&header, stopped, "1.5: [CMS-concurrent-mark-start]"] {
        let refusal = refusal(log);
        assert!(
            refusal.contains("-XX:+PrintGCDetails") && !refusal.contains("-Xlog:"),
            "{refusal}"
        );
    }
    assert!(refusal("[0.1s][info][gc] Using G1").contains("-Xlog:gc*"));
}
