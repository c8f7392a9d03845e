//! Node.js. The expected values are V8's own, from its traces and its heap statistics.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::Arc;

use serde_json::json;
use tenured_testkit::{Child, Program, Scrape, assert_close, daemon, installed, need, wait_until};

use crate::install::Install;
use crate::program::{run, succeed};
use crate::{after_exit, collections, fixture, pauses, total};

const MIB: f64 = (1 << 20) as f64;

/// Room for start-up, so that every collection in a trace comes after the package has loaded.
const YOUNG_SIZE: [&str; 2] = ["--min-semi-space-size=8", "--max-semi-space-size=8"];

/// The project, with these tests' programs in it so that they find the package as users' do.
fn project() -> Option<Arc<Install>> {
    let install = Install::node()?;
    static COPYING: std::sync::Mutex<()> = std::sync::Mutex::new(());
    let _alone = COPYING.lock();
    for name in ["allocate.js", "puppet.js", "workers.js"] {
        if !install.path(name).exists() {
            fs::copy(fixture(name), install.path(name)).unwrap();
        }
    }
    Some(install)
}

/// Runs `check` with the machine's Node.js and with the newest, which guards V8's ABI.
fn on_each_version(check: impl Fn(&dyn Fn(&Path) -> Command)) {
    let install = need!(project());
    check(&|area| install.command(area));
    let newest = need!(installed("node24/bin/node"));
    check(&|area| install.command_of(&newest, area));
}

fn puppet(node: &mut Command) -> Program {
    Program::spawn(node.args(YOUNG_SIZE).args(["--expose-gc", "puppet.js"]))
}

fn count(trace: &str, text: &str) -> f64 {
    trace.matches(text).count() as f64
}

/// The sum of a field over the scavenge lines of `--trace-gc-nvp`.
fn scavenge_sum(trace: &str, field: &str) -> f64 {
    let scavenges = trace.lines().filter(|line| line.contains(" gc=s "));
    let values =
        scavenges.flat_map(str::split_whitespace).filter_map(|word| word.strip_prefix(field));
    values.map(|value| value.parse::<f64>().unwrap()).sum()
}

#[test]
fn pauses_are_those_of_trace_gc() {
    on_each_version(|node| {
        let daemon = daemon!().start();
        let mut command = node(&daemon.area);
        command.args(YOUNG_SIZE).args(["--trace-gc", "--trace-incremental-marking", "--expose-gc"]);
        let program = "require('./allocate.js').allocate(20); gc(); gc(); process.exit()";
        let finished = succeed(command.args(["--require", "tenured", "--eval", program]));
        let (trace, scrape) = (finished.stdout, after_exit(&daemon, finished.pid));

        let traced =
            [": Scavenge", "] Start marking", ": Mark-Compact"].map(|text| count(&trace, text));
        assert!(traced[0] > 20.0 && traced[1] >= 1.0 && traced[2] >= 3.0, "{trace}");
        assert_eq!(["young", "cycle", "full"].map(|kind| pauses(&scrape, kind)), traced);
        let step = |name| total(&scrape, "gc_step_pauses_total", "step", name);
        assert_eq!(step("scavenge"), traced[0]);
        assert_eq!(step("marking_finish"), traced[1]);
        assert_eq!(step("non_incremental"), traced[2] - traced[1]);
        assert_eq!(scrape.value("gc_pauses_estimated_total"), Some(0.0));
        assert_eq!([scrape.info("runtime"), scrape.info("collector")], ["node", "v8"]);
    });
}

#[test]
fn promotion_and_pause_time_are_those_of_trace_gc_nvp() {
    on_each_version(|node| {
        let daemon = daemon!().start();
        let mut command = node(&daemon.area);
        // Long enough that the few scavenges which meet a sweeper, and are skipped, cannot matter.
        command.args(YOUNG_SIZE).args(["--trace-gc-nvp", "-r", "tenured", "allocate.js", "80"]);
        let finished = succeed(&mut command);
        let (trace, scrape) = (finished.stdout, after_exit(&daemon, finished.pid));

        let promoted = scrape.number("promoted_bytes_total");
        assert!(promoted > 50.0 * MIB, "{scrape}");
        assert_close("promoted bytes", promoted, scavenge_sum(&trace, "promoted="), 0.1);
        // The callbacks enclose what V8 times, and V8 rounds each pause to 0.1 ms.
        let published_ms = 1e3 * total(&scrape, "gc_pause_seconds_sum", "kind", "young");
        let traced_ms = scavenge_sum(&trace, "pause=");
        assert!(published_ms > traced_ms - 0.05 * pauses(&scrape, "young"), "{published_ms} ms");
    });
}

#[test]
fn spaces_and_headroom_are_v8s_own_while_the_event_loop_is_blocked() {
    on_each_version(|node| {
        let daemon = daemon!().start();
        let mut program = puppet(&mut node(&daemon.area));
        let spaces = program.ask(
            "globalThis.kept = [Array.from({ length: 3e5 }, (_, id) => ({ id })), allocate(1)]; \
             gc(); gc(); v8.getHeapSpaceStatistics()",
        );
        let limit = program.ask("v8.getHeapStatistics().heap_size_limit").as_f64().unwrap();
        let agrees = |scrape: &Scrape, space: &str, metric, field: &str| {
            let v8s = spaces.as_array().unwrap().iter().find(|v8s| v8s["space_name"] == space);
            let expected = v8s.unwrap()[field].as_f64().unwrap();
            // V8's figures are taken a moment after the collection.
            (total(scrape, metric, "space", space) - expected).abs() < 0.5 * MIB
        };
        let scrape =
            daemon.wait_for(program.pid(), &format!("it agrees with {spaces}"), |scrape| {
                pauses(scrape, "full") >= 2.0
                    && ["new_space", "old_space", "large_object_space"].iter().all(|space| {
                        agrees(scrape, space, "heap_space_used_bytes", "space_used_size")
                            && agrees(scrape, space, "heap_space_capacity_bytes", "space_size")
                    })
            });
        assert_eq!(scrape.value("heap_max_bytes"), Some(limit));
        // V8 reserves three semi-spaces for the young generation.
        assert_eq!(old_limit(&scrape), Some(limit - 3.0 * 8.0 * MIB));
        assert!(scrape.number("promotion_padded_avg_bytes") > 0.0);
        assert!(scrape.number("promotion_headroom_ratio") > 1.0);
    });
}

fn old_limit(scrape: &Scrape) -> Option<f64> {
    Some(scrape.value("old_headroom_bytes")? + scrape.value("old_used_bytes")?)
}

#[test]
fn headroom_follows_the_option_that_v8_obeys() {
    let (install, daemon) = (need!(project()), daemon!().start());
    let cases = [
        ("--max-old-space-size=100", "--no-warnings"),
        ("--max-old-space-size=100", "--max_old_space_size=64"),
        ("--no-warnings \"--max-old-space-size=80\"", "--no-warnings"),
    ];
    for (variable, argument) in cases {
        let mut node = install.command(&daemon.area);
        let mut program = puppet(node.env("NODE_OPTIONS", variable).arg(argument));
        let limit = program.ask("v8.getHeapStatistics().heap_size_limit").as_f64().unwrap();
        let scrape =
            daemon.wait_for(program.pid(), "it has headroom", |scrape| old_limit(scrape).is_some());
        assert_eq!(old_limit(&scrape), Some(limit - 3.0 * 8.0 * MIB), "{variable} {argument}");
    }
}

#[test]
fn each_worker_thread_is_a_runtime_however_it_ends() {
    on_each_version(|node| {
        let (daemon, trace) = (daemon!().start(), tempfile::NamedTempFile::new().unwrap());
        let mut command = node(&daemon.area);
        command.args(YOUNG_SIZE).args(["--trace-gc", "--expose-gc", "-r", "tenured", "workers.js"]);
        let mut process =
            Child::spawn(command.stdin(Stdio::piped()).stdout(File::create(&trace).unwrap()));
        let pid = process.id();
        let worker = |number| format!("{pid}/worker-{number}");

        // Each is seen to end while the process runs on.
        (1..=2).for_each(|number| _ = after_exit(&daemon, worker(number)));
        daemon.wait_for(worker(3), "it has its own limit", |scrape| {
            old_limit(scrape) == Some(200.0 * MIB)
        });
        drop(process.stdin.take());
        assert!(process.wait().unwrap().success());

        let trace = fs::read_to_string(trace).unwrap();
        let mut by_isolate = BTreeMap::<_, String>::new();
        for (isolate, line) in trace.lines().filter_map(|line| line.split_once(']')) {
            by_isolate.entry(isolate).or_default().push_str(line);
        }
        // A trace names isolates by address, so match them up by their counts.
        let counts =
            |lines: &String| [": Scavenge", ": Mark-Compact"].map(|text| count(lines, text));
        let traced: Vec<_> = by_isolate.values().map(counts).collect();
        for number in 1..=3 {
            let scrape = after_exit(&daemon, worker(number));
            let published = [pauses(&scrape, "young"), pauses(&scrape, "full")];
            assert!(traced.contains(&published), "{published:?} is not among {traced:?}");
            assert!(published[1] >= f64::from(number));
            assert_eq!(scrape.info("application"), "workers");
        }
    });
}

#[test]
fn lifetime_totals_outlive_the_daemon() {
    let (install, area) = (need!(project()), tempfile::tempdir().unwrap());
    let first = daemon!().area(area.path()).start();
    let mut program = puppet(&mut install.command(area.path()));
    program.ask("globalThis.profiler = new v8.GCProfiler(); profiler.start(); allocate(2)");
    first.wait_for(program.pid(), "pauses are counted", |scrape| pauses(scrape, "young") > 0.0);
    drop(first);

    program.ask("allocate(2)");
    let second = daemon!().area(area.path()).start();
    let types =
        program.ask("allocate(2); gc(); profiler.stop().statistics.map((pause) => pause.gcType)");
    let profiled = ["Scavenge", "MarkSweepCompact"].map(|text| count(&types.to_string(), text));
    let scrape =
        second.wait_for(program.pid(), &format!("the totals are {profiled:?}"), |scrape| {
            [collections(scrape, "young"), collections(scrape, "full")] == profiled
        });
    assert!((1.0..profiled[0]).contains(&pauses(&scrape, "young")), "{scrape}");
}

#[test]
fn nothing_is_lost_when_the_heap_runs_out() {
    let (install, daemon) = (need!(project()), daemon!().start());
    let mut node = install.command(&daemon.area);
    node.args(YOUNG_SIZE).args(["--max-old-space-size=32", "--trace-gc", "-r", "tenured", "-e"]);
    let finished = run(node.arg("for (const leak = []; ; ) leak.push(new Array(1000).fill(0))"));
    assert!(finished.stderr.contains("heap out of memory"), "{finished:?}");
    let scrape = after_exit(&daemon, finished.pid);
    assert_eq!(pauses(&scrape, "young"), count(&finished.stdout, ": Scavenge"));
    // V8 traces its last collection, and dies before the epilogue.
    let traced = count(&finished.stdout, ": Mark-Compact");
    assert!((traced - 1.0..=traced).contains(&pauses(&scrape, "full")), "{traced}\n{scrape}");
}

#[test]
fn it_loads_every_way_and_is_named_after_code_and_never_after_an_argument() {
    let (install, daemon) = (need!(project()), daemon!().start());
    install.write("ledger.cjs", "require('tenured')");
    install.write("basket.mjs", "import { error } from 'tenured'; process.exitCode = error() && 1");
    install.write("shop/package.json", "\u{feff}{ \"name\": \"@acme/shop\" }\r\n");
    install.write("shop/dist/package.json", r#"{ "type": "commonjs" }"#);
    install.write("shop/dist/index.js", "");
    install.write("shop/node_modules/tool/package.json", r#"{ "name": "tool" }"#);
    install.write("shop/node_modules/tool/cli.js", "");
    let cases: [(&[&str], &str, &str); 7] = [
        (&["ledger.cjs"], "", "ledger"),
        (&["basket.mjs"], "", "basket"),
        (&["--import", "tenured", "shop/dist"], "", "@acme/shop"),
        (&["--require", "tenured", "shop/node_modules/tool/cli.js"], "", "@acme/shop"),
        (&["-e", "require('tenured')"], "", "node"),
        (&["-r", "tenured", "-"], "", "node"),
        (&["ledger.cjs"], "chosen", "chosen"),
    ];
    // That each ends by itself shows that the package keeps no process alive.
    let pids = cases.map(|(arguments, variable, _)| {
        let mut node = install.command(&daemon.area);
        succeed(node.env("TENURED_APPLICATION", variable).args(arguments).arg("/secret")).pid
    });
    let names = pids.map(|pid| daemon.watches(pid).info("application"));
    assert_eq!(names, cases.map(|(.., name)| name));
}

#[test]
fn two_copies_count_once_and_stopping_ends_the_runtime() {
    let (install, daemon) = (need!(project()), daemon!().start());
    let mut program = puppet(&mut install.command(&daemon.area));
    program
        .ask("fs.cpSync('node_modules/tenured', 'copy', { recursive: true }); require('./copy')");
    assert_eq!(program.ask("[tenured.start(), tenured.error()]"), json!([true, null]));
    assert_eq!(fs::read_dir(&daemon.area).unwrap().count(), 1);
    program.ask("gc(); tenured.stop(); tenured.stop(); gc()");
    assert_eq!(pauses(&after_exit(&daemon, program.pid()), "full"), 1.0);
    assert_eq!(program.ask("tenured.error()"), "stopped: call start()");

    program.ask("tenured.start(); gc(); gc()");
    daemon.wait_for(program.pid(), "it is back", |scrape| pauses(scrape, "full") == 2.0);
    drop(program.process.stdin.take());
    assert!(program.process.wait().unwrap().success());
}

#[test]
fn a_program_runs_on_without_an_area_or_an_addon_and_can_ask_why() {
    let install = need!(project());
    let area = install.write("a file", "").join("area");
    let why = |option| {
        let mut program = puppet(install.command(&area).arg(option));
        assert_eq!(program.ask("allocate(1); gc(); tenured.start()"), false);
        program.ask("tenured.error()").as_str().unwrap().to_owned()
    };
    let expected = format!("cannot publish in {}: Not a directory (os error 20)", area.display());
    assert_eq!(why("--no-warnings"), expected);
    assert!(why("--no-addons").starts_with("cannot load the addon for linux-"));
}

#[test]
fn a_program_whose_segment_is_deleted_publishes_in_a_new_one() {
    let install = need!(project());
    let area = install.path("cleaned up");
    let script = "require('tenured'); setInterval(gc, 500)";
    let program = Child::spawn(install.command(&area).args(["--expose-gc", "-e", script]));
    let segment = wait_until("it publishes", || {
        let mut paths = fs::read_dir(&area).ok()?.flatten().map(|entry| entry.path());
        paths.find(|path| path.extension().is_some_and(|end| end == "segment"))
    });
    fs::remove_file(segment).unwrap();
    let daemon = daemon!().area(&area).start();
    daemon.wait_for(program.id(), "its pauses are counted", |scrape| pauses(scrape, "full") > 0.0);
}
