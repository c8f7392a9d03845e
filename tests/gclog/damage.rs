//! Logs as they really arrive: decorated, wrapped, mixed with other output, cut and garbled.

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use regex_lite::Regex;
use tenured::event::{Event, Pause};
use tenured::source::hotspot::log::parse::{self, Entry, Parser};

use crate::fixtures::{self, events, map_lines, pauses, read};

fn with_decimal_commas(log: &str) -> String {
    let line = |_, line: &str| {
        let is_figure = |at: usize| line.as_bytes().get(at).is_some_and(u8::is_ascii_digit);
        let date_len = if line.starts_with("20") && line.contains('T') { 28 } else { 0 };
        let keeps_points = line.contains("Version") || line.contains(" VM (");
        let is_mark =
            |at: usize| at > date_len && is_figure(at - 1) && is_figure(at + 1) && !keeps_points;
        line.char_indices().map(|(at, c)| if c == '.' && is_mark(at) { ',' } else { c }).collect()
    };
    map_lines(log, line)
}

#[test]
fn every_log_gives_the_same_events_however_it_was_saved_or_shipped() {
    for (name, log) in fixtures::all() {
        let prefixed = |prefix: &str| map_lines(&log, |_, line| format!("{prefix}{line}"));
        let docker = |_, line: &str| {
            format!(r#"{{"log":{},"stream":"stdout"}}"#, serde_json::json!(format!("{line}\n")))
        };
        let variants = [
            ("decimal commas", with_decimal_commas(&log)),
            ("CRLF", log.replace('\n', "\r\n")),
            ("a byte-order mark", format!("\u{feff}{log}")),
            ("no-break spaces", log.replace(' ', "\u{a0}")),
            ("no final newline", log.trim_end().to_owned()),
            ("CRI", prefixed("2026-12-25T10:37:05.914123456Z stdout F ")),
            ("docker logs -t", prefixed("2026-12-25T10:37:05.914123456Z ")),
            ("journald", prefixed("Dec 25 10:37:05 web-1 java[812]: ")),
            ("journald, monotonic", prefixed("[ 1234.567890] web-1 java[812]: ")),
            ("Compose", prefixed("shop-1  | ")),
            ("Compose in colour", prefixed("\x1b[36mshop-1  | \x1b[0m")),
            ("a date in brackets", prefixed("[2026-12-25T10:37:05.914Z] ")),
            ("kubectl --prefix", prefixed("[pod/shop-0/app] ")),
            ("json-file", map_lines(&log, docker).replace('>', "\\u003e")),
        ];
        let clean = events(&log);
        for (variant, text) in variants {
            assert!(events(&text) == clean, "{name} with {variant}");
        }
    }
}

#[test]
fn a_programs_output_between_the_lines_is_skipped_and_counted() {
    let chatter = [
        "2026-12-25 10:37:05.914  INFO 1 --- [main] shop.Cart : paused [for a while",
        "\tat shop.Cart.total(Cart.java:41)] 12K->3K",
        "[GC worker] Pause Young (not really) 3.000ms",
        "[GC] [Pause consumer, 500 ms] [Concurrent fetch 12 ms]",
        "{\"level\":\"info\",\"sizes\":[1,2]}",
    ];
    for (name, log) in fixtures::all() {
        let noisy =
            map_lines(&log, |number, line| format!("{}\n{line}", chatter[number % chatter.len()]));
        assert!(events(&noisy) == events(&log), "{name}");
        let mut parser = Parser::default();
        parser.feed(noisy.as_bytes());
        assert_eq!(parser.tally().unknown_lines, log.lines().count() as u64, "{name}");
    }
}

#[test]
fn a_line_may_begin_after_a_programs_unfinished_one() {
    let log = read("jdk17-g1.log");
    let endless = "x".repeat(100_000);
    let joined = map_lines(&log, |number, line| {
        format!("{}{line}", if number % 50 == 0 { &endless } else { "order 6" })
    });
    assert!(events(&joined) == events(&log));
}

#[test]
fn any_decorators_give_the_same_pauses() {
    const DECORATORS: u32 = 11;
    let log = read("jdk21-g1-decorators.log");
    let timeless = |log: &str| {
        pauses(log).into_iter().map(|pause| Pause { start: None, ..pause }).collect::<Vec<_>>()
    };
    let span = |log: &str| Some(pauses(log).last()?.start? - pauses(log)[0].start?);
    let (expected, expected_span) = (timeless(&log), span(&log).unwrap());
    let singles = (0..DECORATORS).map(|bit| 1 << bit);
    for chosen in (0..1u32 << DECORATORS).step_by(13).chain(singles) {
        let text = map_lines(&log, |_, line| {
            let (decorators, message) = line.split_at(line.find("] ").unwrap() + 1);
            let kept = decorators
                .split_inclusive(']')
                .enumerate()
                .filter(|(bit, _)| chosen >> bit & 1 == 1);
            let kept: String = kept.map(|(_, decorator)| decorator).collect();
            if kept.is_empty() { message[1..].to_owned() } else { kept + message }
        });
        assert!(timeless(&text) == expected, "decorators {chosen:b}");
        let has_clock = chosen & 0b111_1111 != 0;
        assert_eq!(
            span(&text).map(|span| span.abs_diff(expected_span).as_millis() <= 2),
            has_clock.then_some(true),
            "decorators {chosen:b}"
        );
    }
}

#[test]
fn a_cut_loses_only_the_pause_that_it_falls_in() {
    let durations = |log: &str| pauses(log).iter().map(|pause| pause.duration).collect::<Vec<_>>();
    for name in ["jdk25-g1-failure.log", "jdk8-g1.log", "jdk8-serial.log", "jdk8-parallel.log"] {
        let log = read(name);
        let all = durations(&log);
        for cut in (0..log.len()).step_by(7) {
            let (head, tail) = (durations(&log[..cut]), durations(&log[cut..]));
            assert!(all.starts_with(&head) && all.ends_with(&tail), "{name} cut at {cut}");
            assert!(
                (all.len() - 1..=all.len()).contains(&(head.len() + tail.len())),
                "{name} cut at {cut}"
            );
        }
    }
}

#[test]
fn a_pause_that_lost_lines_has_no_phases() {
    let log = read("jdk17-g1-workers.log");
    let first_copy = Regex::new(r".*GC\(0\) +Object Copy.*").unwrap();
    let dropped = first_copy
        .replace(&log, "[0.249s][warning][      ]      1 messages dropped due to async logging");
    for torn in [&dropped, &log[first_copy.find(&log).unwrap().start()..]] {
        let has_phases: Vec<_> =
            pauses(torn).iter().map(|pause| !pause.phases.is_empty()).collect();
        assert!(!has_phases[0] && has_phases[1..].iter().all(|&has| has), "{has_phases:?}");
    }
    assert_eq!(events(&dropped).iter().filter(|event| matches!(event, Event::Gap(_))).count(), 1);
}

#[test]
fn a_second_run_in_one_file_is_marked() {
    for (name, log) in fixtures::all() {
        let mut parser = Parser::default();
        parser.feed(log.repeat(2).as_bytes());
        parser.finish();
        assert_eq!(parser.drain().filter(|entry| *entry == Entry::Restart).count(), 1, "{name}");
    }
}

/// Every name in `events`, by way of their debug form.
fn names(events: &[Event]) -> String {
    format!("{events:?}").split('"').skip(1).step_by(2).collect()
}

proptest! {
    #![proptest_config(Config { cases: 128, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn garbled_logs_never_panic_leak_text_or_depend_on_chunks(
        which in any::<prop::sample::Index>(),
        edits in prop::collection::vec((any::<prop::sample::Index>(), "SECRET|[\\[\\]():,. \n-]{1,3}|9{1,25}"), 1..200),
        chunk_len in 1..300usize,
    ) {
        let mut log = which.get(&fixtures::all()).1.clone().into_bytes();
        for (place, text) in edits {
            let at = place.index(log.len());
            log.splice(at..=at, text.bytes());
        }
        let mut parser = Parser::default();
        log.chunks(chunk_len).for_each(|chunk| parser.feed(chunk));
        parser.finish();
        let chunked: Vec<_> = parser.drain().filter_map(Entry::into_event).collect();
        prop_assert!(chunked == parse::events(&log));
        prop_assert!(!names(&chunked).contains("SECRET"));
    }
}
