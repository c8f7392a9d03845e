//! The page can be read and used at any width, in either theme, by anyone.

use serde_json::json;
use tenured_testkit::{Jdk, daemon, need};

use crate::browser::Browser;
use crate::runtimes::Runtime;

const LONG_NAME: &str = "org.apache.kafka.connect.cli.distributed.ConnectDistributed";
const LONG_PHASE: &str = "clear_logged_cards_and_redirty_after_evacuation";

/// The visible elements whose text is wider than they are, or that stick out of the window.
const CUT_OFF: &str = "[...document.querySelectorAll('main :is(td, small, .notice, h1, dd)')]
    .filter((node) => node.checkVisibility() && !node.closest('.scrolls'))
    .filter((node) => node.scrollWidth > node.clientWidth + 1 || node.getBoundingClientRect().right > innerWidth)
    .map((node) => node.innerText)";

#[test]
fn it_is_legible_at_any_width_and_in_either_theme() {
    let (jdk, browser) = (need!(Jdk::find(17)), need!(Browser::start()));
    let daemon = daemon!().start();
    let jvm = jdk.puppet(["-XX:-UsePerfData", "-Xmx16m"]);
    let [mut long, gone, mut stuck] =
        [LONG_NAME, "legible-gone", "legible-stuck"].map(|name| Runtime::start(&daemon, name));
    long.pause(40, LONG_PHASE);
    stuck.hang();
    drop(gone);
    let open = |place: &str, selector: &str, text: &str| {
        browser.open(&format!("{}/#{place}", daemon.url));
        browser.wait_for(selector, text);
    };
    let open_table = || open("filter=testvm", "#census", "1 critical");
    let open_runtime = || open(&format!("pid={}", long.pid), "#chosen .phases", "redirty");
    let open_hint = || open(&format!("pid={}", jvm.pid()), "#notices", "UsePerfData");
    let views: [&dyn Fn(); 3] = [&open_table, &open_runtime, &open_hint];
    open_table();
    browser.wait_for("#census", "1 exited");

    for width in [390, 915, 1041, 1280] {
        browser.resize(width, 800);
        for view in views {
            view();
            assert_eq!(browser.evaluate(CUT_OFF), json!([]), "at {width} px");
            browser.wait_until(&format!("document.documentElement.scrollWidth <= {width}"));
        }
        open_table();
        let [.., name_width, _] = browser.bounds("td.application");
        assert!(name_width >= 200.0, "names get {name_width} px of {width}");
    }

    browser.resize(390, 800);
    let [.., width, height] = browser.bounds("th.p99 button");
    assert!(width >= 44.0 && height >= 44.0, "a sort button is {width} by {height} px");
    open_hint();
    a_flag_stays_whole_and_can_be_copied(&browser);

    browser.resize(1280, 800);
    for theme in ["light", "dark"] {
        browser.theme(theme);
        for view in views {
            view();
            assert_eq!(need!(browser.accessibility_faults()), json!([]), "{theme}");
        }
    }
    open_table();
    drop(daemon);
    browser.wait_for("#trouble", "not answering");
    assert_eq!(need!(browser.accessibility_faults()), json!([]), "stale");
}

fn a_flag_stays_whole_and_can_be_copied(browser: &Browser) {
    assert!(!browser.wait_for("#notices", "UsePerfData").contains('`'));
    let broken_needlessly = "[...document.querySelectorAll('#notices .flag')].filter((flag) => {
        const range = new Range();
        range.selectNodeContents(flag);
        const lines = [...range.getClientRects()];
        return lines.length > 1 && lines[0].width < 0.8 * flag.closest('.notice').clientWidth;
    }).map((flag) => flag.innerText)";
    browser.wait_for("#notices .flag", "-XX:-UsePerfData");
    assert_eq!(browser.evaluate(broken_needlessly), json!([]));

    browser.click("#notices .copy");
    browser.devtools("Browser.grantPermissions", json!({"permissions": ["clipboardReadWrite"]}));
    let option = "-Xlog:gc*,gc+phases=debug:file=gc.log::filecount=2,filesize=8m";
    assert_eq!(browser.evaluate("navigator.clipboard.readText()"), option);
}
