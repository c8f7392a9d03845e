//! Things that happen to a host: the area fills up, the clock is set, the daemon is stopped.

use std::fs;
use std::path::{Path, PathBuf};
use std::thread::sleep;
use std::time::{Duration, SystemTime};

use rustix::process::Signal;
use tenured_testkit::{Daemon, Jdk, daemon, missing, wait_until};

use super::actor::Actor;
use super::isolation::mount_tmpfs;
use super::page;
use super::steady::{self, Steady};

const SHORT_LINGER: &str = "collector.linger = '1s'";
const DAY: i64 = 24 * 3600;

pub fn full_area() {
    let area = std::env::temp_dir().join("tenured-small-area");
    mount_tmpfs(&area, "size=1m,mode=1777");
    let daemon = daemon!().area(&area).config(SHORT_LINGER).start();
    let mut tenants = Vec::new();
    let refused = loop {
        let mut tenant = Actor::spawn(&area, &format!("tenant-{}", tenants.len()));
        match tenant.try_order("young 1") {
            Some(_) => tenants.push(tenant),
            None => break tenant,
        }
    };
    assert!(refused.was_refused(), "a full area is an error to a publisher, and not a signal");
    assert_eq!(fs::read_dir(&area).unwrap().count(), tenants.len());

    // With the last free page taken, each tenant goes twice round its ring.
    let filler = area.join("filler");
    assert!(fs::write(&filler, vec![1; 1 << 20]).is_err());
    for (number, tenant) in tenants.iter_mut().enumerate() {
        page::counts(&daemon, &format!("tenant-{number}"), tenant.order("young 3000"));
    }

    drop(tenants.swap_remove(0));
    page::forgets(&daemon, "tenant-0");
    page::counts(&daemon, "newcomer", Actor::spawn(&area, "newcomer").order("young 5"));
    println!("a full area: {} publishers fitted, and all their pauses counted", tenants.len() + 1);
}

pub fn find_faketime() -> Option<PathBuf> {
    let arch = std::env::consts::ARCH;
    let library = PathBuf::from(format!("/usr/lib/{arch}-linux-gnu/faketime/libfaketimeMT.so.1"));
    library.exists().then_some(library).or_else(|| missing("libfaketime"))
}

/// Only the daemon's wall clock is set. Against its own past, that is what a step looks like.
pub fn stepped_clock(jdk: &Jdk, faketime: &Path) {
    let dir = tempfile::tempdir().unwrap();
    let (setting, draft) = (dir.path().join("offset"), dir.path().join("draft"));
    let set = |offset: i64| {
        fs::write(&draft, format!("{offset:+}")).unwrap();
        fs::rename(&draft, &setting).unwrap();
    };
    let start = || {
        let daemon = daemon!().area(&dir.path().join("area")).config(SHORT_LINGER);
        let daemon = daemon.env("LD_PRELOAD", faketime).env("FAKETIME_TIMESTAMP_FILE", &setting);
        daemon.env("FAKETIME_NO_CACHE", "1").env("FAKETIME_DONT_FAKE_MONOTONIC", "1").start()
    };

    set(DAY);
    let daemon = start();
    let mut steady = Steady::start(&daemon, jdk);
    let offsets = [0, 400 * DAY, -400 * DAY];
    for offset in offsets {
        steady.publisher.order("every 10");
        set(offset);
        let (mut newcomer, name) = newcomer_unseen_at_first(&daemon, offset);
        page::counts(&daemon, &name, newcomer.order("young 5"));
        newcomer.exit();
        steady.jvm.run("collect 1");
        steady.is_all_counted(&daemon);
        wait_until("its log shows the step", || {
            (logged_offset(&daemon)? == offset / DAY).then_some(())
        });
    }

    // The runtimes now seem to have started after the next daemon, but their past must not count.
    drop(daemon);
    let daemon = start();
    page::counts(&daemon, steady::PUBLISHER, 0);
    page::counts(&daemon, steady::JVM, 0);
    println!("a stepped clock: every pause counted once through {} steps", offsets.len());
}

/// A publisher that has had some pauses by the time that the daemon can first read it.
fn newcomer_unseen_at_first(daemon: &Daemon, number: i64) -> (Actor, String) {
    let name = format!("newcomer{number:+}");
    daemon.process.signal(Signal::STOP);
    let mut newcomer = Actor::spawn(&daemon.area, &name);
    newcomer.order("young 5");
    daemon.process.signal(Signal::CONT);
    (newcomer, name)
}

/// How many days ahead of ours the daemon's clock was at its last log line.
fn logged_offset(daemon: &Daemon) -> Option<i64> {
    let line: serde_json::Value = serde_json::from_str(daemon.log().lines().last()?).ok()?;
    let theirs = humantime::parse_rfc3339(line["timestamp"].as_str()?).ok()?;
    let ahead = match theirs.duration_since(SystemTime::now()) {
        Ok(ahead) => ahead.as_secs_f64(),
        Err(behind) => -behind.duration().as_secs_f64(),
    };
    Some((ahead / DAY as f64).round() as i64)
}

pub fn suspension(jdk: &Jdk) {
    let daemon = daemon!().start();
    let mut steady = Steady::start(&daemon, jdk);

    daemon.process.signal(Signal::STOP);
    // More than a ring holds, and enough to rotate the log.
    steady.publisher.order("young 5000");
    steady.publisher.order("full 10");
    ["allocate 400 1", "gc"].iter().for_each(|command| steady.jvm.run(command));
    let mut passer_by = Actor::spawn(&daemon.area, "passer-by");
    let passed = passer_by.order("young 7");
    passer_by.exit();
    // Longer than the daemon lets a read take.
    sleep(Duration::from_millis(2500));
    daemon.process.signal(Signal::CONT);

    let [published, logged] = steady.is_all_counted(&daemon);
    page::counts(&daemon, "passer-by", passed);
    let publisher = daemon.scrape_with("application", steady::PUBLISHER);
    let lost = publisher.value("area_records_lost_total").unwrap();
    assert!(lost > 0.0, "the ring was not lapped");
    assert_eq!(publisher.value("gc_pauses_estimated_total"), Some(lost));
    println!("a suspended daemon: {logged} and {published} pauses counted, {lost} from totals");
}
