//! The soak in its short form, and the fuzz targets without a fuzzer. See `docs/sturdiness.md`.

mod fuzzed;
mod trials;

use std::time::Duration;

use tenured_testkit::{Jdk, go_puppet, need, tool};
use trials::{churn, restart, upsets};

#[test]
fn runtimes_come_and_go_and_leave_nothing_behind() {
    let (jdks, go_puppet) = (&[need!(Jdk::find(17))], &need!(go_puppet("1.26", &[])));
    let plan = churn::Plan {
        seed: 1,
        rounds: 1,
        runtimes: 150,
        jvms: 4,
        replicas: 12,
        at_once: 16,
        jdks,
        go_puppet,
    };
    isolated(|| _ = churn::run(&plan));
}

#[test]
fn a_killed_daemon_comes_back_with_no_burst_and_no_false_alert() {
    let (jdk, prometheus) = (need!(Jdk::find(17)), need!(tool("prometheus")));
    isolated(|| restart::run(&jdk, &prometheus, Duration::from_secs(5), 2));
}

#[test]
fn a_full_area_turns_newcomers_away_until_there_is_room() {
    isolated(upsets::full_area);
}

#[test]
fn a_stepped_wall_clock_changes_no_count() {
    let (jdk, faketime) = (need!(Jdk::find(17)), need!(upsets::find_faketime()));
    isolated(|| upsets::stepped_clock(&jdk, &faketime));
}

#[test]
fn a_suspended_daemon_counts_what_it_missed() {
    let jdk = need!(Jdk::find(17));
    isolated(|| upsets::suspension(&jdk));
}

fn isolated(trial: impl FnOnce()) {
    let test = std::thread::current().name().unwrap().to_owned();
    trials::isolated(&["--exact", &test, "--nocapture"], trial);
}

#[test]
#[ignore = "not a test, but where the trials' publishers start"]
fn actor() {
    trials::act_if_asked();
}
