//! The page acts on what was chosen, whatever a refresh does between the aim and the click.

use tenured_testkit::{Daemon, need};

use crate::browser::{Browser, ENTER, TAB};
use crate::runtimes::Runtime;
use crate::{assert_has, secluded};

#[test]
fn it_acts_on_what_was_chosen() {
    let browser = need!(Browser::start());
    let daemon = secluded().start();
    a_row_keeps_the_focus_and_the_pointer_when_a_notice_appears_above(&browser, &daemon);
    a_latest_pause_keeps_the_pointer_when_newer_ones_arrive(&browser, &daemon);
    a_click_takes_the_nearest_dot(&browser, &daemon);
    a_link_opens_its_own_pause_or_says_that_it_is_gone(&browser);
}

fn a_row_keeps_the_focus_and_the_pointer_when_a_notice_appears_above(
    browser: &Browser,
    daemon: &Daemon,
) {
    let [mut first, mut second, third, _fourth] =
        ["row-a", "row-b", "row-c", "row-d"].map(|name| Runtime::start(daemon, name));
    let link = format!("[data-pid='{}'] a", third.pid);
    browser.open(&daemon.url);
    browser.wait_for("#census", "4 runtimes");

    while browser.evaluate("document.activeElement.innerText") != "row-c" {
        browser.press(TAB);
    }
    first.hang();
    browser.wait_for(&format!("[data-pid='{}'] + .said", first.pid), "long_pause");
    browser.press(ENTER);
    assert_has(&browser.wait_for("#identity", "row-"), "row-c");

    browser.back();
    browser.wait_for(&link, "row-c");
    browser.point_at(browser.middle(&link));
    second.hang();
    browser.wait_for(&format!("[data-pid='{}'] + .said", second.pid), "long_pause");
    browser.click_in_place();
    assert_has(&browser.wait_for("#identity", "row-"), "row-c");
}

fn a_latest_pause_keeps_the_pointer_when_newer_ones_arrive(browser: &Browser, daemon: &Daemon) {
    let mut runtime = Runtime::start(daemon, "latest");
    runtime.burst(daemon, &[11, 12, 13]);
    browser.open(&format!("{}/#pid={}", daemon.url, runtime.pid));
    browser.wait_for("#latest", "13\u{a0}ms");
    browser.evaluate("document.querySelector('#latest').scrollIntoView({block: 'center'})");
    browser.point_at(browser.middle("#latest tr[data-pause='2']"));

    runtime.burst(daemon, &[20; 120]);
    runtime.hang();
    browser.wait_for("#notices", "long_pause");
    browser.click_in_place();
    assert_has(&browser.wait_for("#chosen", "Chosen pause"), "12\u{a0}ms");
    browser.point_at([0.0, 0.0]);
}

fn a_click_takes_the_nearest_dot(browser: &Browser, daemon: &Daemon) {
    let mut runtime = Runtime::start(daemon, "neighbours");
    runtime.burst(daemon, &[10, 100, 55]);
    browser.open(&format!("{}/#pid={}", daemon.url, runtime.pid));
    browser.wait_for("#latest", "55\u{a0}ms");

    // The three are within a few pixels in time, on an axis that runs from 0 to 110 ms.
    for millis in [55, 10, 100] {
        let [left, top, width, height] = browser.bounds("#pauses .u-over");
        browser.point_at([left + width / 2.0, top + height * (1.0 - f64::from(millis) / 110.0)]);
        let before = browser.evaluate("location.hash");
        browser.click_in_place();
        browser.wait_until(&format!("location.hash != {before}"));
        browser.wait_for("#chosen .headline", &format!("{millis}\u{a0}ms"));
    }
}

fn a_link_opens_its_own_pause_or_says_that_it_is_gone(browser: &Browser) {
    let area = tempfile::tempdir().unwrap();
    let start = |address: &str| {
        secluded().area(area.path()).env("TENURED_WEB_LISTEN_ADDRESS", address).start()
    };
    // No other test listens on this address, so the port stays free while the daemon is down.
    let daemon = start("127.0.0.76:0");
    let address = daemon.address().to_owned();
    let mut runtime = Runtime::start(&daemon, "links");
    runtime.burst(&daemon, &[7, 93]);
    browser.open(&format!("{}/#pid={}", daemon.url, runtime.pid));
    let [short, long] = [(1, "7\u{a0}ms"), (2, "93\u{a0}ms")].map(|(id, length)| {
        browser.wait_for("#identity", "links");
        browser.click(&format!("#latest tr[data-pause='{id}']"));
        browser.wait_for("#chosen .headline", length);
        browser.wait_for("#chosen", "Chosen pause");
        browser.evaluate("location.href").as_str().unwrap().to_owned()
    });
    let open_afresh = |link: &str| {
        browser.open("about:blank");
        browser.open(link);
        browser.wait_for("#chosen", "Chosen pause")
    };

    runtime.burst(&daemon, &[3; 110]);
    assert_has(&open_afresh(&long), "93\u{a0}ms");
    assert_has(&open_afresh(&short), "no longer kept");

    drop(daemon);
    let daemon = start(&address);
    runtime.burst(&daemon, &[5, 5]);
    assert_has(&open_afresh(&long), "no longer kept");
}
