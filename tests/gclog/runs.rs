//! Where runs begin and end, what their dates are, and when several are mixed up.

use tenured::event::Event;
use tenured::source::hotspot::log::parse::Entry;

use crate::fixtures::{self, entries, read};

/// A letter for each pause, restart, gap and dating.
fn outline(log: &str) -> String {
    let letter = |entry: &Entry| match entry {
        Entry::Event { event: Event::Pause(_), .. } => Some('p'),
        Entry::Event { event: Event::Gap(_), .. } => Some('G'),
        Entry::Event { .. } => None,
        Entry::Restart => Some('R'),
        Entry::Dated(_) => Some('D'),
    };
    entries(log).0.iter().filter_map(letter).collect()
}

fn young(decorators: &str, id: u32) -> String {
    format!(
        "{decorators} GC({id}) Pause Young (Normal) (G1 Evacuation Pause) 9M->3M(64M) 1.000ms\n"
    )
}

fn legacy(stamps: &str) -> String {
    format!("{stamps}: [GC (Allocation Failure)  9K->1K(99K), 0.001 secs]\n")
}

#[test]
fn a_run_is_dated_by_its_uptime_zero_and_its_own_time_zone() {
    for (log, zero, offset_hours) in [
        (young("[2026-12-25T11:37:05.500+0100][5.500s]", 0), "2026-12-25T10:37:00Z", 1),
        (young("[1798195025500ms][5500ms]", 0), "2026-12-25T10:37:00Z", 0),
        (young("[2026-12-25T11:37:05.500+0100]", 0), "1970-01-01T00:00:00Z", 1),
        (legacy("2026-12-25T05:37:05.500-0500: 5,500"), "2026-12-25T10:37:00Z", -5),
        (legacy("2026-12-25T05:37:05.500-0500"), "1970-01-01T00:00:00Z", -5),
    ] {
        let dating = |entry| if let Entry::Dated(dating) = entry { Some(dating) } else { None };
        let dating = entries(&log).0.into_iter().find_map(dating).expect(&log);
        assert_eq!(
            (&*dating.zero.to_string(), dating.offset.seconds()),
            (zero, offset_hours * 3600)
        );
    }
    for name in ["jdk8-g1.log", "jdk21-g1-decorators.log"] {
        assert_eq!(outline(&read(name)).trim_end_matches('p'), "D", "{name}");
    }
}

#[test]
fn a_step_of_the_clock_dates_the_run_again_and_a_later_start_is_another_run() {
    let first = legacy("2026-12-25T10:01:40.000+0000: 100.000");
    for (stamps, expected) in [
        ("2026-12-25T10:03:20.300+0000: 200.000", "Dpp"),
        ("2026-12-25T10:03:50.000+0000: 200.000", "DpDp"),
        ("2026-12-26T10:03:20.000+0000: 200.000", "DpRDp"),
    ] {
        assert_eq!(outline(&(first.clone() + &legacy(stamps))), expected, "{stamps}");
    }
}

#[test]
fn numbers_show_a_second_run_and_a_gap_where_times_do_not() {
    let first = young("[2026-12-25T10:00:00.000+0000]", 40);
    for (id, expected) in [(41, "Dpp"), (43, "Dpp"), (50, "DpGp"), (7, "DpRDp")] {
        let log = first.clone() + &young("[2026-12-26T10:00:00.000+0000]", id);
        assert_eq!(outline(&log), expected, "GC({id})");
    }
}

#[test]
fn a_second_runs_header_describes_the_second_run() {
    let log = read("jdk8-parallel.log");
    let larger = log.replace("MaxHeapSize=67108864", "MaxHeapSize=134217728");
    let rotated = |log: &str| format!("2026-12-25 10:37:05 GC log file created gc.log.0\n{log}");
    for both in [log.clone() + &larger, rotated(&log) + &rotated(&larger)] {
        let limits =
            fixtures::pauses(&both).into_iter().map(|pause| pause.after.heap_max.unwrap() >> 20);
        let count = fixtures::pauses(&log).len();
        assert_eq!(Vec::from_iter(limits), [vec![64; count], vec![128; count]].concat());
    }
}

#[test]
fn replicas_are_interleaved_whether_prefixes_times_or_numbers_show_it() {
    let both = |line: &dyn Fn(&str, u32, u32) -> String| {
        String::from_iter((1..20).map(|turn| line("a", 0, turn) + &line("b", 1, turn)))
    };
    for log in [
        both(&|name, lag, turn| format!("{name}-1  | {}", legacy(&format!("{turn}.{lag}")))),
        both(&|name, lag, turn| format!("[pod/{name}/app] {}", legacy(&format!("{turn}.{lag}")))),
        both(&|_, lag, turn| {
            format!("Dec 25 10:37:05 web java[8{lag}]: {}", legacy(&format!("{turn}.{lag}")))
        }),
        both(&|_, lag, turn| legacy(&format!("{}.0", turn + 500 * lag))),
        both(&|_, lag, turn| young(&format!("[{turn}.{lag}s]"), turn)),
        both(&|_, lag, turn| young(&format!("[{turn}.{lag}s]"), turn + 70 * lag)),
    ] {
        assert!(entries(&log).1.is_interleaved, "{log}");
    }
}

#[test]
fn runs_that_follow_one_another_are_not_interleaved() {
    let run = |prefix: &str, first: u32, last: u32| {
        String::from_iter(
            (first..=last).map(|at| format!("{prefix}{}", legacy(&format!("{at}.0")))),
        )
    };
    let crash_loop = String::from_iter((0..30).map(|at| run("", 1 + at % 3, 6 + at * 7 % 11)));
    let pods = run("[pod/a/app] ", 1, 5) + &run("[pod/b/app] ", 9, 12);
    for (log, restarts) in [(crash_loop, 29), (pods, 1)] {
        assert!(!entries(&log).1.is_interleaved);
        assert_eq!(outline(&log).matches('R').count(), restarts);
    }
    for (name, log) in fixtures::all() {
        assert!(
            !entries(&log.repeat(5)).1.is_interleaved && !outline(&log).contains('G'),
            "{name}"
        );
    }
}
