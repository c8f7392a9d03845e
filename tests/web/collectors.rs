//! The page says only what is true of each collector, and shows only what applies to it.

use std::process::Command;

use rustix::process::Signal;
use tenured_testkit::{Daemon, Jdk, Jvm, daemon, need, wait_until};

use crate::assert_has;
use crate::browser::Browser;
use crate::page::NAMES;

const NONE_TO_GIVE: &str = "The collector reports no phases for this kind of pause.";

#[test]
fn it_tells_the_truth_about_each_collector() {
    let (jdk, browser) = (need!(Jdk::find(21)), need!(Browser::start()));
    let daemon = daemon!().env("TENURED_COLLECTOR_MIN_AGE", "1h").arg("demo").spawn();
    the_demo_is_there_from_the_start(&browser, &daemon);
    drop(daemon);

    let daemon = daemon!().env("TENURED_COLLECTOR_LINGER", "0s").start();
    let open = |collector: &str| {
        let jvm = jdk.puppet([&format!("-XX:+Use{collector}GC"), "-Xmx64m"]);
        daemon.watches(jvm.pid());
        browser.open(&format!("{}/#pid={}", daemon.url, jvm.pid()));
        browser.wait_for("#notices", &format!("jcmd {}", jvm.pid()));
        jvm
    };

    let mut shenandoah = open("Shenandoah");
    assert_eq!(browser.texts("#identity .chip"), ["unreadable"], "no pause of it is known");
    assert!(!browser.texts("#runtime")[0].contains("romotion"));
    follow_the_hint(&browser, &jdk, &shenandoah);
    wait_for_reason(&browser, &mut shenandoah, "gc", NONE_TO_GIVE);

    for (collector, command) in [("Z", "gc"), ("Serial", "collect 1")] {
        let mut jvm = open(collector);
        follow_the_hint(&browser, &jdk, &jvm);
        wait_for_reason(&browser, &mut jvm, command, NONE_TO_GIVE);
    }

    let mut g1 = open("G1");
    browser.wait_for("#background", "MaxHeapSize");
    browser.wait_for("#figures", "Process memory");
    browser.wait_for("#figures", "No old collection has measured the live data.");
    assert!(!browser.texts("#figures")[0].contains("\n0\u{a0}B"), "it has not collected yet");
    g1.run("gc");
    browser.click("#latest tbody tr");
    browser.wait_for("#chosen", "No GC log describes this pause");
    follow_the_hint(&browser, &jdk, &g1);
    g1.run("gc");
    assert_has(&browser.wait_for("#chosen", "before the log began"), "Chosen pause");
    one_that_died_badly_keeps_its_view_and_its_link(&browser, &daemon, g1);
}

fn one_that_died_badly_keeps_its_view_and_its_link(browser: &Browser, daemon: &Daemon, jvm: Jvm) {
    let pid = jvm.pid().to_string();
    jvm.process.signal(Signal::KILL);
    wait_until("it has stopped lingering", || {
        let listing = daemon.listing();
        let is_in = |list: &str| {
            listing[list].as_array().unwrap().iter().any(|runtime| runtime["pid"] == *pid)
        };
        (is_in("post_mortems") && !is_in("runtimes")).then_some(())
    });
    browser.open("about:blank");
    browser.open(&format!("{}/#filter=pid+{pid}", daemon.url));
    browser.wait_for(".said", "It was killed (signal 9).");
    browser.click(NAMES);
    browser.wait_for("#latest", "full");
    browser.wait_for("#notices", "It was killed (signal 9).");
    browser.wait_for("#figures", "of 64\u{a0}MiB");

    browser.open(&format!("{}/#pid=0", daemon.url));
    browser.wait_for("#notices", "no longer kept");
}

/// A minimum age of an hour stands for the usual 5 s, which a slow machine could outlast.
fn the_demo_is_there_from_the_start(browser: &Browser, daemon: &Daemon) {
    browser.open(&format!("{}/#filter=simulated&sort=application", daemon.url));
    wait_until("all three are shown", || {
        (browser.texts(NAMES) == ["demo", "demo-leak", "demo-slowing"]).then_some(())
    });
}

/// Runs the `jcmd` line that the page shows, with the log in the JVM's own temporary directory.
fn follow_the_hint(browser: &Browser, jdk: &Jdk, jvm: &Jvm) {
    let line = browser.wait_for("#notices code", "jcmd ");
    let line = line.replace("output=/tmp", &format!("output={}", jvm.dir().display()));
    let line = line.replacen("jcmd", jdk.tool("jcmd").to_str().unwrap(), 1);
    assert!(Command::new("sh").args(["-c", &line]).output().unwrap().status.success());
}

/// The daemon may find the log only after the first collections, so this collects until it has.
fn wait_for_reason(browser: &Browser, jvm: &mut Jvm, command: &str, reason: &str) {
    wait_until(reason, || {
        jvm.run(command);
        browser.evaluate("document.querySelector('#latest tbody tr:nth-child(2)')?.click()");
        browser.texts("#chosen")[0].contains(reason).then_some(())
    });
}
