//! Go. The expected values are from `gctrace`, `runtime/metrics` and programs' own `/metrics`.

use std::fs::{self, File};
use std::path::Path;

use tempfile::TempDir;
use tenured_testkit::{
    Child, Sandbox, Scrape, assert_close, get, go_puppet, need, tool, wait_until,
};

use crate::rig::{Answer, Puppet, TENURED, counted, while_stopped};

pub const STRIPPED: &[&str] = &["-ldflags=-s -w"];
pub const PIE: &[&str] = &["-ldflags=-s -w", "-buildmode=pie"];
const CGO: &[&str] = &["-ldflags=-s -w -linkmode=external", "-buildmode=pie"];
const MIB: f64 = (1 << 20) as f64;

/// From the last line of a trace: `gc 9 @0.1s 4%: 1+2+3 ms clock, 2+3/4/5+6 ms cpu, 8->9->5 MB, ...`.
fn traced_live_mib(trace: &str) -> f64 {
    let sizes = trace.lines().next_back().unwrap().split(' ').find(|word| word.contains("->"));
    sizes.unwrap().rsplit("->").next().unwrap().parse().unwrap()
}

/// All but the idle marking, which is the third of the parts between slashes.
fn traced_cpu_seconds(trace: &str) -> f64 {
    let of_cycle = |line: &str| {
        let parts = line.split(" ms clock, ").nth(1).unwrap().split(' ').next().unwrap();
        let parts =
            Vec::from_iter(parts.split(['+', '/']).map(|part| part.parse::<f64>().unwrap()));
        (parts.iter().sum::<f64>() - parts[3]) / 1000.0
    };
    trace.lines().map(of_cycle).sum()
}

fn assert_agrees(series: &Scrape, own: &Answer, trace: &str) {
    assert_eq!(series.number("gc_collections_total"), trace.lines().count() as f64);
    for total in ["gc_pause_seconds_sum", "gc_collection_seconds_total"] {
        assert_close(total, series.number(total), own["seconds"], 1e-9);
    }
    assert_eq!((series.number("old_live_bytes") / MIB).floor(), traced_live_mib(trace));
    assert_close("goal", series.number("heap_goal_bytes"), own["/gc/heap/goal:bytes"], 0.01);
    let allocated = series.number("allocated_bytes_total");
    assert_close("allocated", allocated, own["/gc/heap/allocs:bytes"], 0.01);
    let cpu = series.number("gc_cpu_seconds_total");
    match own.get("/cpu/classes/gc/total:cpu-seconds") {
        Some(all) => {
            assert_close("CPU", cpu, all - own["/cpu/classes/gc/mark/idle:cpu-seconds"], 1e-9);
            let assists = own["/cpu/classes/gc/mark/assist:cpu-seconds"];
            assert_close("assists", series.number("gc_assist_seconds_total"), assists, 1e-9);
        }
        // The trace cuts each time short, to as few as two digits.
        None => assert_close("CPU", cpu, traced_cpu_seconds(trace), 0.1),
    }
}

fn assert_stops_agree(series: &Scrape, own: &Answer, minor: u32) {
    let stops_for_gc = if (20..22).contains(&minor) {
        "/gc/pauses:seconds"
    } else {
        "/sched/pauses/total/gc:seconds"
    };
    for (metric, reason, name, since) in [
        ("stop_seconds", "gc", stops_for_gc, 20),
        ("stop_seconds", "other", "/sched/pauses/total/other:seconds", 22),
        ("time_to_stop_seconds", "gc", "/sched/pauses/stopping/gc:seconds", 22),
        ("time_to_stop_seconds", "other", "/sched/pauses/stopping/other:seconds", 22),
    ] {
        let ours = series.with("reason", reason);
        assert_eq!(ours.value(&format!("{metric}_count")), own.get(name).copied(), "{name}");
        assert_eq!(own.contains_key(name), minor >= since, "{name}");
        if own.contains_key(name) {
            let [least, most] = ["least", "most"].map(|end| own[&format!("{name}:{end}")]);
            assert_close(name, ours.number(&format!("{metric}_sum")), least.midpoint(most), 1e-6);
        }
    }
}

fn assert_read_as_it_reports(release: &str, flags: &[&str]) {
    let (program, sandbox) = (need!(go_puppet(release, flags)), need!(Sandbox::new()));
    let (daemon, dir) = (sandbox.daemon(TENURED).start(), TempDir::new().unwrap());
    // A cycle's line is written in pieces, and after the cycle has ended.
    let trace = |own: &Answer| {
        wait_until("the trace has every cycle", || {
            let trace = fs::read_to_string(dir.path().join("trace")).unwrap();
            (trace.matches('\n').count() as f64 >= own["count"]).then_some(trace)
        })
    };
    let mut command = sandbox.command(program);
    command.stderr(File::create(dir.path().join("trace")).unwrap());
    let mut puppet = Puppet::start(command.env("GODEBUG", "gctrace=1").env("GOMAXPROCS", "3"));

    let unused = counted(&daemon, puppet.pid, 0.0);
    assert_eq!([unused.info("application"), unused.info("runtime")], ["puppet", "go"]);
    assert!(unused.info("version").starts_with(release));
    assert_eq!(unused.number("heap_goal_bytes"), 4.0 * MIB);

    // A daemon that stands still finds the program at rest, and all of its cycles at once.
    let daemon_pid = daemon.process.inner_pids().0;
    let own = while_stopped(daemon_pid, || {
        for order in ["keep 8000", "stats", "allocate 100000", "gc 3"] {
            puppet.ask(order);
        }
        puppet.ask("report")
    });
    let series = counted(&daemon, puppet.pid, own["count"]);
    assert_agrees(&series, &own, &trace(&own));
    assert_stops_agree(&series, &own, release.trim_start_matches("1.").parse().unwrap());
    assert_eq!(series.number("gc_pauses_estimated_total"), 0.0);
    assert_eq!(series.number("runtime_processors"), 3.0);
    assert_eq!(series.number("heap_goal_growth_ratio"), 1.0);
    assert_eq!(series.number("gc_forced_collections_total"), own["/gc/cycles/forced:gc-cycles"]);
    assert_eq!(series.value("heap_max_bytes").or(series.value("promoted_bytes_total")), None);

    let own = while_stopped(daemon_pid, || {
        for order in ["drop", "percent -1", "limit 100000", "gc 300"] {
            puppet.ask(order);
        }
        puppet.ask("report")
    });
    let series = counted(&daemon, puppet.pid, own["count"]);
    assert_agrees(&series, &own, &trace(&own));
    assert_eq!(series.number("gc_pauses_estimated_total"), 300.0 - 256.0);
    assert_eq!(series.number("heap_max_bytes"), 100_000.0 * 1024.0);
    assert_eq!(series.value("heap_goal_growth_ratio"), None);
}

#[test]
fn the_oldest_go_is_read_as_it_reports() {
    assert_read_as_it_reports("1.19", STRIPPED);
}

#[test]
fn the_newest_go_is_read_as_it_reports() {
    assert_read_as_it_reports("1.26", PIE);
}

#[test]
#[ignore = "builds 32 programs"]
fn every_go_is_read_as_it_reports_however_it_was_linked() {
    for flags in [&[], STRIPPED, PIE, CGO] {
        for minor in 19..=26 {
            eprintln!("Go 1.{minor} {flags:?}");
            assert_read_as_it_reports(&format!("1.{minor}"), flags);
        }
    }
}

/// It starts before the daemon, so only its own totals can be compared.
fn assert_prometheus_agrees(program: &Path) {
    let (sandbox, dir) = (need!(Sandbox::new()), TempDir::new().unwrap());
    let mut command = sandbox.command(program);
    command.arg("--config.file=/dev/null").arg("--storage.tsdb.path").arg(dir.path());
    command.args(["--web.listen-address=127.0.0.1:0", "--log.level=error"]);
    let server = Child::spawn(&mut command);
    let (outer_pid, pid) = server.inner_pids();
    let url = format!("http://127.0.0.1:{}/metrics", tenured_testkit::port_of(outer_pid));
    let daemon = sandbox.daemon(TENURED).start();

    let own = std::cell::RefCell::new(Scrape::default());
    let series = daemon.wait_for(pid, "it has the program's own count", |series| {
        own.replace(Scrape::parse(&get(&url).unwrap().1));
        let count = own.borrow().value("go_gc_duration_seconds_count");
        count > Some(0.0) && series.value("gc_collections_total") == count
    });
    let own = own.take();
    let total = own.number("go_gc_duration_seconds_sum");
    assert_close("total", series.number("gc_collection_seconds_total"), total, 1e-9);
    assert_eq!([format!("go{}", series.info("version"))], *own.label_values("go_info", "version"));
    assert!(series.info("application").starts_with("prometheus"));
}

#[test]
fn debians_prometheus_agrees_with_its_own_metrics() {
    assert_prometheus_agrees(&need!(tool("prometheus")));
}

#[test]
fn a_current_prometheus_agrees_with_its_own_metrics() {
    assert_prometheus_agrees(&need!(tool("prometheus3")));
}
