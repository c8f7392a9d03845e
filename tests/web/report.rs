//! The HTML report, opened from a file in a browser that is offline.

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};
use tempfile::TempDir;
use tenured_testkit::{assert_close, corpus, need};

use crate::browser::Browser;
use crate::runtimes::{HOSTILE, Runtime};
use crate::{assert_has, said, secluded, tenured};

const PAGE_LEN_MAX: usize = 2 << 20;
const DATA: &str = "JSON.parse(document.getElementById('data').textContent)";

fn fixture(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/gclog").join(name)
}

/// Writes the report of `log` to `page`, and returns the JSON of the same run.
fn analyze(page: &Path, log: &Path, baseline: Option<&Path>) -> Value {
    let mut command = tenured();
    command.args(["analyze", "--json", "--html"]).args([page, log]);
    command.args(baseline.iter().flat_map(|old| [Path::new("--baseline"), old]));
    let output = command.output().unwrap();
    assert!(output.status.success(), "{}", said(&output));
    assert!(fs::read(page).unwrap().len() < PAGE_LEN_MAX);
    serde_json::from_slice(&output.stdout).unwrap()
}

fn offline_browser() -> Option<Browser> {
    let browser = Browser::start()?;
    let offline =
        json!({"offline": true, "latency": 0, "downloadThroughput": 0, "uploadThroughput": 0});
    browser.devtools("Network.emulateNetworkConditions", offline);
    Some(browser)
}

fn open(browser: &Browser, page: &Path) {
    browser.open(&format!("file://{}", page.display()));
    browser.wait_for("footer", "Made by tenured");
}

/// A figure as the page shows it, such as `1,002 MiB`, in base units.
fn amount(text: &str) -> f64 {
    let text =
        text.trim_end_matches("/s").replace(',', "").replace('%', " %").replace('\u{a0}', " ");
    let (number, unit) = text.split_once(' ').unwrap_or((&text, ""));
    let scale = match unit {
        "" | "s" | "B" => 1.0,
        "%" => 1e-2,
        "ms" => 1e-3,
        "µs" => 1e-6,
        "KiB" => 1024.0,
        "MiB" => 1024.0_f64.powi(2),
        "GiB" => 1024.0_f64.powi(3),
        other => panic!("{other} is no unit"),
    };
    number.parse::<f64>().unwrap() * scale
}

/// What is on the screen, and what the charts are drawn from, against the JSON.
fn assert_agrees(browser: &Browser, json: &Value) {
    let number = |pointer: &str| json.pointer(pointer).unwrap().as_f64();
    let pointers = [
        ("/cost_ratio", 0.05),
        ("/pause_count", 0.0),
        ("/pauses/p99_seconds", 0.005),
        ("/pauses/max_seconds", 0.005),
        ("/memory/allocation_bytes_per_second", 0.005),
        ("/memory/live_bytes", 0.005),
    ];
    let figures = browser.texts(".figures b");
    assert_eq!(figures.len(), pointers.len());
    for (shown, (pointer, rounding)) in figures.iter().zip(pointers) {
        match number(pointer) {
            Some(expected) => assert_close(pointer, amount(shown), expected, rounding),
            None => assert_eq!(shown, "–", "{pointer}"),
        }
    }
    let longest = browser.texts(".longest li > b");
    assert!(!longest.is_empty(), "the longest pauses are not shown");
    for (shown, pause) in longest.iter().zip(json["longest"].as_array().unwrap()) {
        assert_close("a long pause", amount(shown), pause["seconds"].as_f64().unwrap(), 0.005);
    }
    let counts = browser.texts(".distribution .scrolls + .scrolls td:last-child");
    assert_eq!(Some(counts.iter().map(|count| amount(count)).sum()), number("/pause_count"));

    let of_series = |expression: &str| {
        browser
            .evaluate(&format!("(series => {expression})({DATA}.subject.series)"))
            .as_f64()
            .unwrap()
    };
    for (expression, pointer) in [
        ("series.loads.reduce((sum, load) => sum + load[3], 0)", "/pause_count"),
        ("series.loads.reduce((sum, load) => sum + load[4], 0)", "/pause_seconds"),
        ("series.loads.reduce((sum, load) => sum + load[5], 0)", "/memory/allocated_bytes"),
        ("Math.max(...series.pauses.map((pause) => pause[1]))", "/pauses/max_seconds"),
    ] {
        assert_close(pointer, of_series(expression), number(pointer).unwrap(), 1e-6);
    }

    let (rules, verdict) = (browser.texts(".finding h3 code"), browser.wait_for(".verdict", ""));
    let findings = json["diagnosis"].as_array().unwrap();
    let expected = Vec::from_iter(findings.iter().map(|found| found["rule"].as_str().unwrap()));
    assert_eq!(rules, expected);
    for advice in findings.iter().map(|finding| finding["advice"].as_str().unwrap()) {
        assert_has(&verdict, advice.split('`').next().unwrap().trim());
    }
    let is_drawn = "canvas => canvas.getContext('2d').getImageData(0, 0, canvas.width, canvas.height).data.some(Boolean)";
    browser.wait_until(&format!(
        "[...document.querySelectorAll('canvas')].filter({is_drawn}).length >= 4"
    ));
    assert_eq!(browser.console(), json!([]));
}

/// A pause of 10 ms each second for `seconds`, but one of 8 s that ends at 200 s.
fn long_log(seconds: u32) -> String {
    let mut random = fastrand::Rng::with_seed(1);
    let ends = (1..seconds).filter(|end| !(192..200).contains(end));
    let lines = ends.enumerate().map(|(id, end)| {
        let millis = if end == 200 { 8000.0 } else { 10.0 + random.f64() };
        let (before, after) = (random.u32(60_000..90_000), random.u32(10_000..20_000));
        format!("[{end}.000s][info][gc] GC({id}) Pause Young (Normal) (G1 Evacuation Pause) {before}K->{after}K(99000K) {millis:.3}ms\n")
    });
    lines.collect()
}

fn drag_across_the_pauses(browser: &Browser, from: f64, to: f64) {
    let [x, y] = browser.middle(".chart .u-over");
    let width = browser.evaluate("document.querySelector('.u-over').clientWidth").as_f64().unwrap();
    for (kind, share) in
        [("mouseMoved", from), ("mousePressed", from), ("mouseMoved", to), ("mouseReleased", to)]
    {
        let event = json!({"type": kind, "x": x + (share - 0.5) * width, "y": y, "button": "left", "clickCount": 1});
        browser.devtools("Input.dispatchMouseEvent", event);
    }
}

#[test]
fn a_report_shows_the_numbers_of_the_json_and_can_be_explored_anywhere() {
    let (browser, dir) = (need!(offline_browser()), TempDir::new().unwrap());
    let [page, log] = ["report.html", "gc.log"].map(|name| dir.path().join(name));
    let phases = fixture("jdk21-g1-workers.log");
    let json = analyze(&page, &phases, None);
    open(&browser, &page);
    assert_agrees(&browser, &json);
    browser.wait_for(".chart:has(.key.stack)", "object copy");

    fs::write(&log, long_log(20_001)).unwrap();
    let json = analyze(&page, &log, None);
    open(&browser, &page);
    assert_agrees(&browser, &json);
    browser.wait_for(".finding", "long_pause");
    browser.wait_for(".status", "19,992 pauses, drawn by their extremes");
    browser.click(".longest a");
    browser.wait_until("/^\\dm.*to \\dm/.test(document.querySelector('.status').innerText)");
    browser.point_at(browser.middle(".chart .u-over"));
    browser.wait_for(".readout", "young · normal");
    browser.back();
    browser.wait_for(".status", "19,992 pauses");
    drag_across_the_pauses(&browser, 0.25, 0.75);
    browser.wait_until("/ 10,\\d+ pauses/.test(document.querySelector('.status').innerText)");
    browser.click("button[title='Show all']");
    browser.wait_for(".status", "19,992 pauses");

    analyze(&page, &log, Some(&phases));
    open(&browser, &page);
    browser.wait_for(".changes", "Only the baseline has full pauses.");
    assert_eq!(browser.texts(".status").len(), 2);
    for (theme, width) in [("light", 1280), ("dark", 390)] {
        browser.theme(theme);
        browser.resize(width, 900);
        browser.wait_until(&format!("document.documentElement.scrollWidth <= {width}"));
        assert_eq!(need!(browser.accessibility_faults()), json!([]), "{theme}");
    }

    let daemon = secluded().start();
    let mut runtime = Runtime::start(&daemon, HOSTILE);
    [5, 40, 5].into_iter().for_each(|millis| runtime.pause(millis, "</script><b>"));
    let path = format!("/api/v1/report/{}", runtime.pid);
    tenured_testkit::wait_until("the pauses are in the report", || {
        fs::write(&page, daemon.get(&path)).unwrap();
        open(&browser, &page);
        (browser.texts(".figures b")[1] == "3").then_some(())
    });
    assert_has(&browser.wait_for("h1", ""), "<img src=x onerror=alert(1)>");
    assert_has(&browser.wait_for(".longest li", "40\u{a0}ms"), "young");
    assert_eq!(browser.console(), json!([]));
    assert_eq!(tenured_testkit::get(&format!("{}/api/v1/report/0", daemon.url)).unwrap().0, 404);
}

/// `TENURED_REAL_TRAFFIC` names a folder of other people's logs, which are not in this repository.
#[test]
fn the_reports_of_real_services_show_the_numbers_of_the_json() {
    let folder = need!(corpus("TENURED_REAL_TRAFFIC"));
    let (browser, dir) = (need!(offline_browser()), TempDir::new().unwrap());
    for name in ["late-leak", "growing-tail"] {
        let page = dir.path().join(format!("{name}.html"));
        let json = analyze(&page, &folder.join(format!("{name}.log.gz")), None);
        open(&browser, &page);
        assert_agrees(&browser, &json);
    }
}

#[test]
fn a_report_holds_no_log_text_no_folder_and_no_markup_from_a_name() {
    let dir = TempDir::with_prefix("hunter2").unwrap();
    let (page, log) = (dir.path().join("report.html"), dir.path().join("<!--<script>&.log"));
    let text = fs::read_to_string(fixture("jdk8-cms.log")).unwrap();
    let text = text
        .replace(" -XX:+PrintGC ", " -XX:OnError=hunter2 -XX:HeapDumpPath=/hunter2 -Dkey=hunter2 ");
    fs::write(&log, text.replace("(Allocation Failure)", "(hunter2)") + "password hunter2\n")
        .unwrap();
    analyze(&page, &log, None);
    let html = fs::read_to_string(page).unwrap();
    assert!(!html.contains("hunter2") && !html.contains("<!--<script>"));
    assert_has(&html, "\\u003c!--\\u003cscript>&.log");
}

#[test]
fn a_report_never_takes_the_place_of_a_log() {
    let dir = TempDir::new().unwrap();
    let (log, rotated) = (dir.path().join("gc.log"), fixture("jdk17-g1.log"));
    fs::copy(&rotated, &log).unwrap();
    let output = tenured().args(["analyze", "--html"]).args([&log, &rotated]).output().unwrap();
    assert_eq!(output.status.code(), Some(2));
    assert_has(&said(&output), "is not a report");
    assert_eq!(fs::read(log).unwrap(), fs::read(rotated).unwrap());
}
