//! Filtering the table, leaving it and coming back, with a daemon that answers, hangs or is down.

use rustix::process::Signal;
use serde_json::json;
use tenured_testkit::{Daemon, need, wait_until};

use crate::browser::Browser;
use crate::page::NAMES;
use crate::runtimes::{Runtime, crowd};
use crate::{assert_has, secluded};

#[test]
fn the_reader_never_loses_their_place() {
    let browser = need!(Browser::start());
    let daemon = secluded().start();
    // A process's first publisher has the bare pid, which as a filter would match all the others.
    let [mut stuck, healthy] =
        ["stuck", "critical-payments"].map(|name| Runtime::start(&daemon, name));
    let _crowd = crowd(&daemon, 40);
    stuck.hang();
    browser.open(&daemon.url);

    a_chip_takes_only_its_status_and_back_undoes_it_in_the_box_too(&browser);
    a_pid_can_be_typed_as_it_is_shown(&browser, &healthy);
    the_table_keeps_its_filter_order_and_position(&browser);
    a_daemon_that_hangs_is_not_live_within_three_seconds(&browser, &daemon);
    a_tab_that_is_shown_again_is_not_live_until_it_has_an_answer(&browser, &daemon);
    drop(daemon);
    with_the_daemon_down_each_view_is_the_last_one_known(&browser);
}

#[track_caller]
fn wait_for_rows(browser: &Browser, names: &[&str]) {
    wait_until(&format!("the rows are {names:?}"), || {
        (browser.texts(NAMES) == names).then_some(())
    });
}

fn a_chip_takes_only_its_status_and_back_undoes_it_in_the_box_too(browser: &Browser) {
    browser.click("#census .critical");
    wait_for_rows(browser, &["stuck"]);
    browser.wait_for("#census", "1 of 42 runtimes");

    browser.click("#filter");
    browser.back();
    browser.wait_for(NAMES, "critical-payments");
    assert_eq!(browser.evaluate("document.querySelector('#filter').value"), "");
}

fn a_pid_can_be_typed_as_it_is_shown(browser: &Browser, runtime: &Runtime) {
    browser.type_into("#filter", &format!("pid {}", runtime.pid));
    wait_for_rows(browser, &["critical-payments"]);
    assert!(!browser.wait_for("#census", "1 of 42").contains("critical"));
    browser.click(".brand");
}

fn the_table_keeps_its_filter_order_and_position(browser: &Browser) {
    browser.type_into("#filter", "app-");
    browser.click("th.application button");
    browser.wait_for("th[aria-sort]", "Application");
    let place = "[location.hash, scrollY, document.querySelector('#filter').value]";
    for by_link in [true, false] {
        browser.evaluate("scrollTo(0, 700)");
        let before = browser.evaluate(place);
        assert_eq!(before, json!(["#filter=app-&sort=application", 700, "app-"]));
        browser.point_at([400.0, 400.0]);
        browser.click_in_place();
        browser.wait_for("#chosen", "no pause");
        if by_link {
            browser.click("#identity h1 a")
        } else {
            browser.back()
        }
        browser.wait_for("#census", "40 of 42");
        assert_eq!(browser.evaluate(place), before);
    }
}

/// The page's own timers keep their order however slow the machine is. A request goes out each
/// second, so the verdict is due 2 s after one.
fn a_daemon_that_hangs_is_not_live_within_three_seconds(browser: &Browser, daemon: &Daemon) {
    browser.evaluate(
        "void (window.fetch = ((fetch) => (...request) => {
            const verdict = setTimeout(() => (window.verdict ??= pulse.innerText), 2000);
            return fetch(...request).finally(() => clearTimeout(verdict));
        })(fetch))",
    );
    browser.wait_until("pulse.innerText == 'live'");
    daemon.process.stop();
    browser.wait_until("window.verdict !== undefined");
    assert_eq!(browser.evaluate("verdict"), "not live");
    daemon.process.signal(Signal::CONT);
    browser.wait_until("pulse.innerText == 'live'");
}

fn a_tab_that_is_shown_again_is_not_live_until_it_has_an_answer(
    browser: &Browser,
    daemon: &Daemon,
) {
    let set_hidden = |hidden: bool| {
        browser.evaluate(&format!(
            "(Object.defineProperty(document, 'hidden', {{value: {hidden}, configurable: true}}),
            document.dispatchEvent(new Event('visibilitychange')), pulse.innerText)"
        ))
    };
    set_hidden(true);
    daemon.process.stop();
    assert_ne!(set_hidden(false), "live");
    daemon.process.signal(Signal::CONT);
    browser.wait_until("pulse.innerText == 'live'");
}

fn with_the_daemon_down_each_view_is_the_last_one_known(browser: &Browser) {
    let banner = browser.wait_for("#trouble", "not answering");
    assert_has(&banner, "What you see is from");
    browser.click(".brand");
    browser.click(NAMES);
    browser.wait_for("#identity", "stuck");
    browser.wait_for("#notices", "long_pause");
    browser.back();
    browser.wait_for("#census", "42 runtimes");
    assert_eq!(browser.wait_for("#trouble", "not answering"), banner);
}
