//! The page at its job, on real JVMs and at scale. These take minutes, and run only on request:
//! `cargo test --test web incident:: -- --ignored --nocapture --test-threads 1`.

use std::path::Path;
use std::process::Command;
use std::thread;
use std::time::Duration;

use serde_json::json;
use tenured_testkit::{Child, Daemon, Jdk, Jvm, daemon, need, tool};

use crate::browser::Browser;
use crate::runtimes::{Runtime, crowd};
use crate::{assert_has, secluded};

/// Keeps the staged runtimes apart from whatever else runs on this machine.
const TABLE: &str = "#filter=stage%3Dshop";
const RULES: &str = "[[rules]]\nname = 'auth|billing|cart|catalog|checkout|email|gateway|importer|\
    orders|reviews|search|shipping|users'\nlabels = { stage = 'shop' }";

/// `launcher` is what runs `java`, if anything does.
fn start(jdk: &Jdk, launcher: &[&str], application: &str, options: &str) -> Jvm {
    let mut command = Command::new("env");
    command.arg(format!("TENURED_APPLICATION={application}")).args(launcher).arg(jdk.tool("java"));
    command.arg("-XX:TieredStopAtLevel=1").args(options.split(' '));
    Jvm::start(command.arg("-cp").arg(jdk.puppet_classes()).arg("Puppet"))
}

/// Leaves its screenshots in `target/tmp/`.
#[test]
#[ignore = "stages real incidents for several minutes"]
fn each_cause_and_its_advice_are_one_click_from_the_table() {
    let (jdk, browser, _) = (need!(Jdk::find(21)), need!(Browser::start()), need!(tool("taskset")));
    let daemon = daemon!().config(RULES).start();
    let logged = "-XX:+UseG1GC -Xms96m -Xmx96m -Xmn16m -Xlog:gc*,gc+phases=debug:file=gc.log";
    let healthy = "auth billing cart catalog email gateway orders reviews shipping users";
    let _healthy = Vec::from_iter(healthy.split(' ').map(|application| {
        let mut jvm = start(&jdk, &[], application, logged);
        jvm.begin("allocate 3000 1 3");
        jvm
    }));

    // Live data is measured at each marking cycle, so this brings minutes down to seconds.
    let marks_early = "-XX:InitiatingHeapOccupancyPercent=5 -XX:-G1UseAdaptiveIHOP";
    let mut leaking = start(&jdk, &[], "checkout", &format!("{logged} {marks_early}"));
    leaking.run("retain 1000");
    leaking.begin("allocate 30000 2 20");
    let on_one_cpu = ["taskset", "-c", "0"];
    let mut starved = start(&jdk, &on_one_cpu, "search", logged);
    starved.run("retain 8");
    starved.begin("allocate 30000 30 20");
    crash_repeatedly(&jdk, &daemon);

    thread::sleep(Duration::from_secs(45));
    let hog = || Child::spawn(Command::new("taskset").args(["-c", "0", "sha1sum", "/dev/zero"]));
    let hogs = [(); 4].map(|()| hog());
    let table = format!("{}/{TABLE}", daemon.url);
    browser.open(&table);
    browser.wait_for("#rows", "cpu_starved");
    drop(hogs);
    browser.wait_for("#rows", "heap_growing");
    assert_has(&browser.wait_for("#host-problems", "importer"), "Advice");
    photograph(&browser, "table");

    for (application, cause) in
        [("search", "cpu_starved"), ("checkout", "heap_growing"), ("importer", "full heap")]
    {
        browser.open(&table);
        let link = format!(
            "[...document.links].find(link => link.closest('#rows') && link.text == '{application}')"
        );
        browser.wait_until(&format!("{link} !== undefined"));
        browser.evaluate(&format!("{link}.click()"));
        browser.wait_for("#chosen", "");
        println!("{application}: {}", browser.wait_for("#notices", cause));
        assert!(
            !browser.wait_for("#notices", "Advice").contains("PID") || application == "importer"
        );
        photograph(&browser, application);
    }
}

fn crash_repeatedly(jdk: &Jdk, daemon: &Daemon) {
    for _ in 0..4 {
        let mut jvm =
            start(jdk, &[], "importer", "-XX:+UseSerialGC -Xmx24m -XX:+ExitOnOutOfMemoryError");
        daemon.watches(jvm.pid());
        jvm.run("retain 100");
        jvm.begin("allocate 1000 60 12");
        jvm.process.wait().unwrap();
    }
}

fn photograph(browser: &Browser, name: &str) {
    for (width, height) in [(390, 1500), (915, 1300), (1280, 1000)] {
        browser.resize(width, height);
        browser.evaluate("new Promise((drawn) => requestAnimationFrame(() => setTimeout(drawn)))");
        browser.screenshot(
            &Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("{name}-{width}.png")),
        );
    }
}

/// Prints the CPU time that the page's thread takes for each refresh, parsing and layout included.
#[test]
#[ignore = "a measurement"]
fn the_cost_of_a_refresh_with_a_thousand_runtimes() {
    const REFRESHES: u32 = 6;
    let browser = need!(Browser::start());
    let daemon = secluded().start();
    let mut busy = Runtime::start(&daemon, "busy");
    busy.pause(5, "copy");
    let _crowd = crowd(&daemon, 999);
    browser.open(&daemon.url);
    browser.wait_for("#census", "1,000 runtimes");

    browser.devtools("Performance.enable", json!({"timeDomain": "threadTicks"}));
    let busy_seconds = || {
        let metrics = browser.devtools("Performance.getMetrics", json!({}));
        let mut metrics = metrics["metrics"].as_array().unwrap().iter();
        metrics.find(|metric| metric["name"] == "ThreadTime").unwrap()["value"].as_f64().unwrap()
    };
    let listings = "performance.getEntriesByType('resource').filter(entry => entry.name.endsWith('/runtimes')).length";
    let (before, first) = (busy_seconds(), browser.evaluate(listings).as_u64().unwrap());
    thread::sleep(Duration::from_secs(6) * REFRESHES);
    let refreshes = browser.evaluate(listings).as_u64().unwrap() - first;
    let each = (busy_seconds() - before) / refreshes as f64;
    println!("{:.0} ms for each of {refreshes} refreshes", each * 1e3);
}
