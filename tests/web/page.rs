//! The status page in Chromium.

use std::io::{self, BufRead, BufReader, Write};
use std::net::{TcpListener, TcpStream};
use std::thread;

use serde_json::json;
use tenured_testkit::{Daemon, Jdk, daemon, need, wait_until};

use crate::browser::Browser;
use crate::runtimes::{HOSTILE, Runtime, crowd};
use crate::{assert_has, secluded};

pub const NAMES: &str = "#rows .application a";

/// The URL of a reverse proxy that serves `daemon` under a path prefix, and nothing outside it.
fn behind_prefix(daemon: &Daemon) -> String {
    fn relay(mut client: TcpStream, daemon: &str) -> io::Result<u64> {
        let lines = BufReader::new(&client).lines().map_while(Result::ok);
        let head: Vec<_> = lines.take_while(|line| !line.is_empty()).collect();
        let Some(rest) = head.first().and_then(|line| line.strip_prefix("GET /gc/db7/")) else {
            return Ok(0);
        };
        let mut daemon = TcpStream::connect(daemon)?;
        write!(daemon, "GET /{rest}\r\nAccept-Encoding: gzip\r\nConnection: close\r\n\r\n")?;
        io::copy(&mut daemon, &mut client)
    }
    let (proxy, daemon) = (TcpListener::bind("127.0.0.1:0").unwrap(), daemon.address().to_owned());
    let url = format!("http://{}/gc/db7/", proxy.local_addr().unwrap());
    thread::spawn(move || {
        for client in proxy.incoming().map_while(Result::ok) {
            let daemon = daemon.clone();
            thread::spawn(move || relay(client, &daemon));
        }
    });
    url
}

#[test]
fn it_follows_a_real_jvm_and_the_demo_from_behind_a_path_prefix() {
    let (jdk, browser) = (need!(Jdk::find(17)), need!(Browser::start()));
    let daemon = daemon!().arg("demo").start();
    let mut jvm = jdk.puppet(["-XX:+UseG1GC", "-Xmx64m", "-Xlog:gc*,gc+phases=debug:file=gc.log"]);
    let unreadable = jdk.puppet(["-XX:-UsePerfData", "-Xmx16m"]);
    let url = behind_prefix(&daemon);
    browser.open(&url);

    browser.type_into("#filter", &unreadable.pid().to_string());
    let notice = browser.wait_for(&format!("[data-pid='{}'] + .said", unreadable.pid()), "Fix");
    assert_has(&notice, "perfdata_disabled");
    assert_has(&notice, "UsePerfData");

    browser.open(&format!("{url}#filter={}", jvm.pid()));
    browser.click(&format!("[data-pid='{}'] a", jvm.pid()));
    browser.wait_for("#identity", "gclog");
    assert_eq!(browser.evaluate("location.hash"), format!("#pid={}", jvm.pid()));
    browser.wait_for("#pauses", "No pause has been seen");
    jvm.run("gc");
    browser.wait_for("#latest tbody tr", "full");
    browser.click("#latest tbody tr");
    browser.wait_for("#chosen h2", "Chosen pause");
    let phases = browser.wait_for("#chosen .phases", "mark");
    assert_has(&phases, "other");

    browser.click(".brand");
    browser.type_into("#filter", "demo simulated");
    wait_until("the filter leaves the demo", || (browser.texts(NAMES).len() == 3).then_some(()));
    browser.click(&format!("[data-pid='{}'] a", daemon.process.id()));
    browser.point_at([0.0, 0.0]);
    let first = browser.wait_for("#latest tbody tr", "young");
    wait_until("a new pause arrives", || {
        (browser.texts("#latest tbody tr")[0] != first).then_some(())
    });
    browser.click("#pauses .u-over");
    browser.wait_for("#chosen h2", "Chosen pause");
    for chart in ["#pauses", "#heap", "#promotion"] {
        browser.wait_for(&format!("{chart} canvas"), "");
    }

    browser.resize(360, 740);
    for (view, shown) in [("runtime", "#chosen"), ("fleet", NAMES)] {
        browser.wait_for(shown, "");
        wait_until(&format!("the {view} view fits a phone"), || {
            (browser.evaluate("document.documentElement.scrollWidth") == 360).then_some(())
        });
        browser.click(".brand");
    }
    let requests = "performance.getEntriesByType('resource').map(entry => entry.name)";
    assert_eq!(
        browser.evaluate(&format!("{requests}.filter(name => !name.startsWith('{url}'))")),
        json!([])
    );
    assert_eq!(browser.console(), json!([]));
}

#[test]
fn it_goes_from_no_runtimes_to_a_hostile_one_to_a_thousand_to_no_daemon() {
    let browser = need!(Browser::start());
    let daemon = secluded().start();
    browser.open(&daemon.url);
    browser.wait_for("#nothing", "tenured demo");

    let mut hostile = Runtime::start(&daemon, HOSTILE);
    hostile.pause(40, HOSTILE);
    let markup = HOSTILE.split('\u{1b}').next().unwrap();
    browser.wait_for(NAMES, markup);
    browser.click(NAMES);
    browser.wait_for("#identity", markup);
    assert_has(&browser.wait_for("#chosen .phases tr", markup), "10.00–30.00 ×2");
    assert_eq!(browser.evaluate("document.querySelectorAll('main img').length"), 0);
    // The daemon has already blunted the escape codes, so the page's own guard needs a direct test.
    let guarded =
        r"import('./static/js/dom.js').then(dom => dom.el('p', 'a\x1b\u202eb').textContent)";
    assert_eq!(browser.evaluate(guarded), r"a\u{1b}\u{202e}b");

    let _crowd = crowd(&daemon, 999);
    browser.click(".brand");
    browser.wait_for("#census", "1,000 runtimes");
    assert_eq!(browser.texts(NAMES).len(), 100);
    browser.click("#remainder button");
    browser.wait_for("#remainder", "200 of 1,000");
    browser.type_into("#filter", "semispace APP-99");
    browser.click("th.application button");
    browser.wait_for("th[aria-sort=ascending]", "Application");
    browser.click("th.application button");
    browser.wait_for("th[aria-sort=descending]", "Application");
    let expected = (990..=998).rev().chain([99]).map(|number| format!("app-{number}"));
    assert_eq!(browser.texts(NAMES), Vec::from_iter(expected));
    assert_eq!(browser.console(), json!([]));

    drop(daemon);
    browser.wait_for("#trouble", "The daemon is not answering");
    assert_eq!(browser.texts(NAMES).len(), 10, "the last view stays");
}
