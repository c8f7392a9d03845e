//! The time that a scrape takes, and the series that are in it.

use std::fs;
use std::process::{Command, Stdio};

use tempfile::TempDir;
use tenured::export::Format;
use tenured_testkit::{Child, Jdk, Scrape, daemon, get, tool};

use crate::{compare, load, row, usage, verdict};

/// Serves `page` through the text file collector.
pub fn node_exporter(page: &str, with_defaults: bool) -> (Child, String, TempDir) {
    let dir = TempDir::new().unwrap();
    fs::write(dir.path().join("page.prom"), page).unwrap();
    let program = tool("prometheus-node-exporter").expect("the benchmark needs node_exporter");
    let mut command = Command::new(program);
    command.args(["--web.listen-address=127.0.0.1:0", "--collector.textfile.directory"]);
    command.arg(dir.path()).stderr(Stdio::null());
    if !with_defaults {
        command.args(["--collector.disable-defaults", "--collector.textfile"]);
    }
    let mut process = Child::spawn(&mut command);
    let url = format!("http://127.0.0.1:{}", process.wait_for_port());
    (process, url, dir)
}

pub fn beside_node_exporter() {
    const PUBLISHERS: usize = 104;
    let daemon = load::daemon();
    let _publishers = load::steady_publishers(&daemon.area, PUBLISHERS);
    load::wait_for_runtimes(&daemon, PUBLISHERS);
    let page = daemon.get("/metrics");
    let ours: String =
        page.split_inclusive('\n').filter(|line| !line.contains("process_")).collect();
    let (_peer, peer_url, _dir) = node_exporter(&ours, false);

    let count = |page: &str| Scrape::parse(page).samples.len();
    let (series, peer_page) = (count(&ours), get(&format!("{peer_url}/metrics")).unwrap().1);
    assert!(series >= 10_000 && count(&peer_page) >= series, "{series} series");
    let [text, protobuf, theirs] = usage::scrape_millis_in_turns([
        (&daemon.url, Format::Text),
        (&daemon.url, Format::Protobuf),
        (&peer_url, Format::Text),
    ]);
    compare(&format!("a scrape of {series} series"), "ms", text, ("node_exporter", theirs), 0.05);
    compare("the same in protobuf", "ms", protobuf, ("text", text), 1.0);
}

pub fn series_per_runtime() {
    let daemon = daemon!().start();
    let cases =
        [(8, "ConcMarkSweep"), (8, "G1"), (11, "ConcMarkSweep"), (11, "G1"), (17, "Parallel")];
    for (version, collector) in cases.into_iter().chain([(17, "G1"), (25, "G1"), (25, "Z")]) {
        let Some(jdk) = Jdk::find(version) else { continue };
        let log: &[_] = match version {
            8 => &["-Xloggc:gc.log", "-XX:+PrintGCDetails"],
            _ => &["-Xlog:gc*,gc+phases=debug,gc+remset=trace,gc+refine+stats=debug:gc.log"],
        };
        let [alone, logged] = [&[], log].map(|log| {
            let choice = format!("-XX:+Use{collector}GC");
            let mut jvm = jdk.puppet([choice.as_str(), "-Xmx96m", "-Xmn16m"].iter().chain(log));
            daemon.watches(jvm.pid());
            // Every kind of pause, at least twice, so that each average has a series.
            for command in
                ["retain 48", "allocate 700 20 500", "gc", "huge 2 8", "gc", "allocate 200 20 100"]
            {
                jvm.run(command);
            }
            daemon.watches(jvm.pid()).samples.len()
        });
        let met = verdict(alone <= 250 && logged <= 500);
        let figures = format!("{alone} from perfdata, {logged} with a log (250 and 500: {met})");
        row(format!("series, JDK {version} {collector}"), figures);
    }
}
