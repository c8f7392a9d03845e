//! Publishers and daemons that start, stop and crash in every order.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use rustix::process::Signal;
use tempfile::TempDir;
use tenured_testkit::{Daemon, Scrape, assert_close, need, root, tool, wait_until};

use crate::puppet::Puppet;
use crate::{daemon, files_in, wait_for_problems};

fn wait_for_total(daemon: &Daemon, puppet: &Puppet, total: f64) -> Scrape {
    let what = format!("it has made {total} pauses");
    daemon
        .wait_for(puppet.pid(), &what, |scrape| scrape.value("gc_collections_total") == Some(total))
}

#[test]
fn a_new_publisher_is_found_without_a_scan_and_counted_from_its_first_pause() {
    let daemon = daemon().env("TENURED_COLLECTOR_SCAN_INTERVAL", "1h").start();
    assert_eq!(fs::metadata(&daemon.area).unwrap().permissions().mode() & 0o7777, 0o1777);
    daemon.process.stop();
    let mut puppet = Puppet::start(&daemon.area, "shop");
    puppet.order("young 1000");
    daemon.process.signal(Signal::CONT);

    let scrape = wait_for_total(&daemon, &puppet, 1000.0);
    assert_eq!(scrape.label_values("runtime_info", "application"), ["shop"]);
    assert_eq!(scrape.value("gc_pause_seconds_count"), Some(1000.0));
    assert_close("pause time", scrape.number("gc_pause_seconds_sum"), 1.0, 1e-9);
    assert_eq!(scrape.value("area_records_lost_total"), Some(1000.0 - 128.0));
    assert_eq!(scrape.value("gc_pauses_estimated_total"), Some(1000.0 - 128.0));
    assert_eq!(scrape.with("kind", "full").value("gc_pause_seconds_count"), Some(0.0));
}

#[test]
fn restarting_the_daemon_disturbs_no_publisher_and_lifetime_totals_stay_right() {
    let home = TempDir::new().unwrap();
    let area = home.path().join("area");
    let mut puppet = Puppet::start(&area, "shop");
    for run in 1..=3 {
        puppet.order("young 500");
        let daemon = daemon().area(&area).start();
        let before = wait_for_total(&daemon, &puppet, f64::from(run * 510 - 10));
        assert_eq!(before.value("gc_pause_seconds_count"), Some(0.0), "a burst in rate()");
        assert_close("the average", before.number("gc_pause_avg_seconds"), 0.001, 1e-9);

        puppet.order("young 10");
        let after = wait_for_total(&daemon, &puppet, f64::from(run * 510));
        let seconds = after.number("gc_collection_seconds_total");
        assert_close("lifetime seconds", seconds, f64::from(run) * 0.51, 1e-9);
        assert_eq!(after.value("gc_pause_seconds_count"), Some(10.0));
        assert_eq!(after.value("area_records_lost_total"), Some(0.0));
    }
    assert_eq!(puppet.order("error"), "");
}

#[test]
fn a_crashed_publisher_is_drained_and_swept() {
    let daemon = daemon().start();
    let mut puppet = Puppet::start(&daemon.area, "shop");
    let pid = puppet.pid();
    daemon.watches(pid);
    daemon.process.stop();
    puppet.order("young 7");
    puppet.order("begin");
    drop(puppet);
    daemon.process.signal(Signal::CONT);

    let has_exited = |scrape: &Scrape| scrape.value("runtime_start_time_seconds").is_none();
    let scrape = daemon.wait_for(pid, "it has exited", has_exited);
    assert_eq!(scrape.value("gc_pause_seconds_count"), Some(7.0));
    assert_eq!(scrape.value("gc_pause_in_progress_seconds"), None);
    assert_eq!(files_in(&daemon.area).len(), 0);
}

#[test]
fn what_died_before_the_daemon_started_is_swept_and_makes_no_ghost() {
    let area = TempDir::new().unwrap();
    Puppet::start(area.path(), "ghost").order("young 3");
    let draft = fs::File::create(area.path().join("0123.draft")).unwrap();
    draft.set_modified(std::time::UNIX_EPOCH).unwrap();
    let daemon = daemon().area(area.path()).start();
    wait_until("the area is empty", || files_in(area.path()).is_empty().then_some(()));
    assert_eq!(daemon.scrape_with("application", "ghost").samples.len(), 0);
}

#[test]
fn the_pause_in_progress_shows_until_it_ends() {
    let daemon = daemon().start();
    let mut puppet = Puppet::start(&daemon.area, "shop");
    let age = |scrape: &Scrape| scrape.value("gc_pause_in_progress_seconds");
    puppet.order("young 1");
    assert_eq!(age(&wait_for_total(&daemon, &puppet, 1.0)), None, "it has not shown that it tells");

    puppet.order("begin");
    let during =
        daemon.wait_for(puppet.pid(), "the pause is old", |scrape| age(scrape) > Some(0.3));
    puppet.order("commit");
    let after = daemon.wait_for(puppet.pid(), "the pause is over", |scrape| {
        (age(scrape), scrape.value("gc_collections_total")) == (Some(0.0), Some(2.0))
    });
    assert!(after.with("kind", "full").value("gc_pause_seconds_sum") >= age(&during));
}

#[test]
fn a_pause_on_a_shifted_clock_is_no_older_than_it_is() {
    need!(root());
    let daemon = daemon().start();
    let shifted = ["unshare", "--time", "--monotonic=1000000", "--kill-child"];
    let mut puppet = Puppet::start_under(&shifted, &daemon.area, "shifted");
    let began = std::time::Instant::now();
    puppet.order("begin");
    let age = |scrape: &Scrape| scrape.value("gc_pause_in_progress_seconds");
    let scrape =
        daemon.wait_with("application", "shifted", "it pauses", |scrape| age(scrape) > Some(0.0));
    assert!(age(&scrape) <= Some(began.elapsed().as_secs_f64()));
}

#[test]
fn a_publisher_that_passes_a_limit_is_told_and_so_is_the_operator() {
    let daemon = daemon().start();
    let mut puppet = Puppet::start(&daemon.area, "shop");
    puppet.order("second-writer");
    puppet.order("young 1");
    assert!(puppet.order("error").contains("reserve more writers"));
    let scrape = wait_for_total(&daemon, &puppet, 1.0);
    assert_eq!(scrape.label_values("runtime_problem", "reason"), ["publisher_limit"]);
}

#[test]
fn an_area_that_is_removed_comes_back_and_its_publishers_are_still_read() {
    let daemon = daemon().start();
    let mut old = Puppet::start(&daemon.area, "old");
    daemon.watches(old.pid());
    fs::remove_dir_all(&daemon.area).unwrap();
    wait_until("the area is back", || daemon.area.exists().then_some(()));
    let new = Puppet::start(&daemon.area, "new");
    old.order("young 2");
    wait_for_total(&daemon, &old, 2.0);
    daemon.watches(new.pid());
    wait_for_problems(&daemon, &["segment_deleted"]);
    drop(old);
    wait_for_problems(&daemon, &[]);
}

#[test]
fn a_publisher_runs_on_in_an_area_that_is_full_or_read_only() {
    need!(root());
    let area = TempDir::new().unwrap();
    for (options, cause) in [("size=16k", "No space left"), ("ro", "Read-only file system")] {
        let script =
            format!(r#"mount -t tmpfs -o {options} tmpfs "$TENURED_AREA_DIR" && exec "$@""#);
        let wrapper = ["unshare", "--mount", "sh", "-c", &script, "sh"];
        let mut puppet = Puppet::start_under(&wrapper, area.path(), "shop");
        puppet.order("young 1000");
        let error = puppet.order("error");
        assert!(error.contains(cause), "{error}");
        let its_area = format!("/proc/{}/root{}", puppet.pid(), area.path().display());
        assert_eq!(files_in(its_area.as_ref()).len(), 0, "no draft is left");
    }
}

#[test]
fn a_limit_on_file_size_does_not_kill_the_publisher() {
    need!(tool("prlimit"));
    let area = TempDir::new().unwrap();
    let mut puppet = Puppet::start_under(&["prlimit", "--fsize=4096"], area.path(), "shop");
    assert!(puppet.order("error").contains("File too large"));
}

#[test]
fn the_demo_publishes_through_the_area() {
    let daemon = daemon().arg("demo").start();
    let scrape = daemon.wait_with("application", "demo", "it has collected", |scrape| {
        scrape.value("promoted_bytes_total") > Some(0.0)
            && scrape.value("gc_phase_seconds_total") > Some(0.0)
    });
    assert_eq!(scrape.label_values("runtime_info", "runtime"), ["simulated"]);
    assert_eq!(scrape.value("runtime_problem"), None);
    assert_eq!(files_in(&daemon.area).len(), 3);
}
