//! `tenured top`, in a real terminal and in a pipe.

use std::fs;

use rustix::process::{Pid, Signal, kill_process};
use tenured_testkit::{Daemon, need, wait_until};

use crate::runtimes::{HOSTILE, Runtime};
use crate::terminal::Terminal;
use crate::{assert_has, said, secluded, tenured};

/// Afterwards the shell says how it ended, and whether the terminal's modes are as they were.
fn start_top(terminal: &Terminal, daemon: &Daemon) {
    let program = tenured().get_program().to_str().unwrap().replace('\'', r"'\''");
    let top = format!("'{program}' top --interval 200ms {}", daemon.url);
    let verdict = r#"echo "status $? modes $([ $modes = $(stty -g) ] && echo kept)""#;
    terminal.press(&[&format!("modes=$(stty -g); {top}; {verdict}"), "Enter"]);
    terminal.wait_for("q quit");
    assert_eq!(terminal.state("#{alternate_on}"), "1");
}

fn assert_restored(terminal: &Terminal) {
    terminal.wait_for("status 0 modes kept");
    assert_eq!(terminal.state("#{alternate_on} #{cursor_flag}"), "0 1");
}

#[test]
fn it_shows_the_table_and_a_pause_at_any_size_and_outlives_the_daemon() {
    let terminal = need!(Terminal::start());
    let daemon = secluded().start();
    start_top(&terminal, &daemon);
    terminal.wait_for("No runtimes yet");

    let [mut hostile, _other] = [HOSTILE, "other-app"].map(|name| Runtime::start(&daemon, name));
    hostile.pause(40, HOSTILE);
    let markup = HOSTILE.split('\u{1b}').next().unwrap();
    terminal.wait_until("both are listed", |screen| {
        [markup, "other-app", "100MiB", "COLLECTOR"].iter().all(|text| screen.contains(text))
    });

    terminal.tmux(&["resize-window", "-x", "40", "-y", "12"]);
    terminal.wait_until("the table has narrowed", |screen| {
        screen.contains("COST") && !screen.contains("HEAP")
    });
    terminal.tmux(&["resize-window", "-x", "150", "-y", "36"]);
    terminal.wait_for("FORECAST");

    terminal.press(&["/", "img", "Enter", "Enter"]);
    let screen = terminal.wait_for("10.0–30.0ms ×2");
    assert_eq!(screen.matches(markup).count(), 2, "the application and the phase:\n{screen}");
    assert_ne!(terminal.state("#{pane_title}"), "owned");
    hostile.pause(80, "newer_phase");
    terminal.wait_for("newer_phase");

    drop(daemon);
    assert_has(&terminal.wait_for("NOT LIVE"), "newer_phase");
    terminal.press(&["q"]);
    assert_restored(&terminal);
}

#[test]
fn it_restores_the_terminal_when_it_is_terminated() {
    let terminal = need!(Terminal::start());
    let daemon = secluded().start();
    start_top(&terminal, &daemon);
    let shell = terminal.state("#{pane_pid}");
    let stat = fs::read_to_string(format!("/proc/{shell}/stat")).unwrap();
    let foreground = stat.split(' ').nth(7).unwrap().parse().unwrap();
    kill_process(Pid::from_raw(foreground).unwrap(), Signal::TERM).unwrap();
    assert_restored(&terminal);
}

#[test]
fn in_a_pipe_it_prints_one_plain_table_from_the_local_daemon() {
    let daemon = secluded().start();
    let [mut shop, _hostile] = ["shop", HOSTILE].map(|name| Runtime::start(&daemon, name));
    shop.pause(40, "copy");
    let table = wait_until("the pause is in the table", || {
        let mut top = tenured();
        let output = top.arg("top").env("TENURED_WEB_LISTEN_ADDRESS", daemon.address()).output();
        Some(said(&output.unwrap())).filter(|table| table.contains("100MiB"))
    });
    assert_eq!(table.lines().count(), 3, "{table}");
    assert!(!table.contains(|c: char| c.is_control() && c != '\n'), "{table:?}");
    let row = table.lines().find(|row| row.contains("shop")).unwrap();
    let row: Vec<_> = row.split_whitespace().collect();
    assert_eq!(row[..6], ["ok", "shop", &shop.pid, "semispace", "100MiB", "512MiB"]);
    assert_eq!(row[9], "100x");
}
