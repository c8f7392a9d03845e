//! .NET. The expected values are from `GC.GetGCMemoryInfo` and `GC.GetTotalPauseDuration`.

use std::process::Command;

use tenured_testkit::{
    Daemon, Sandbox, Scrape, assert_close, dotnet, dotnet_puppet, installed, need,
};

use crate::rig::{Answer, Puppet, TENURED, while_stopped};

const HARD_LIMIT: (&str, &str) = ("DOTNET_GCHeapHardLimit", "12300000");

pub fn command(sandbox: &Sandbox, major: u32) -> Option<Command> {
    let mut command = sandbox.command(dotnet(major)?);
    command.env("DOTNET_SYSTEM_GLOBALIZATION_INVARIANT", "1").env("DOTNET_EnableDiagnostics", "0");
    command.env("DOTNET_GCgen0size", "400000").arg(dotnet_puppet()?);
    Some(command)
}

/// Waits for the daemon to have all of its collections, and their time to the microsecond.
fn caught_up(daemon: &Daemon, puppet: &mut Puppet) -> (Scrape, Answer) {
    let puppet = std::cell::RefCell::new(puppet);
    let pid = puppet.borrow().pid;
    let series = daemon.wait_for(pid, "it has the program's own count and total", |series| {
        let own = puppet.borrow_mut().ask("report");
        let seconds = series.value("gc_collection_seconds_total");
        series.value("gc_collections_total") == Some(own["index"])
            && seconds.is_some_and(|seconds| (seconds - own["seconds"]).abs() < 1e-9)
    });
    let own = puppet.borrow_mut().ask("report");
    (series, own)
}

fn assert_read_as_it_reports(major: u32, collector: &str, variables: &[(&str, &str)]) {
    let sandbox = need!(Sandbox::new());
    let (mut command, daemon) = (need!(command(&sandbox, major)), sandbox.daemon(TENURED).start());
    command.env("DOTNET_gcServer", if collector == "server" { "1" } else { "0" });
    command.envs(variables.iter().copied());
    let mut puppet = Puppet::start(&mut command);
    let (unused, own) = caught_up(&daemon, &mut puppet);
    let labels = ["application", "runtime", "collector"].map(|label| unused.info(label));
    assert_eq!(labels, ["Puppet", "dotnet", collector]);
    assert!(unused.info("version").starts_with(&format!("{major}.0.")));
    assert_eq!(own["index"], 0.0);

    // Each collection by itself, against the record that the program reads.
    let mut before = unused;
    let steps = ["collect 0", "collect 1", "young", "gc 1", "collect 0", "collect 1"];
    for order in steps {
        puppet.ask("keep 500");
        puppet.ask(order);
        let (after, own) = caught_up(&daemon, &mut puppet);
        let kind = if own["generation"] == 2.0 { "full" } else { "young" };
        let growth = |metric: &str, labelled: bool| {
            let of = |all: &Scrape| match labelled {
                true => all.with("kind", kind).number(metric),
                false => all.number(metric),
            };
            of(&after) - of(&before)
        };
        if growth("gc_collections_total", false) == 1.0 {
            assert_eq!(growth("gc_pause_seconds_count", true), 1.0, "{order}");
            assert_close(order, growth("gc_pause_seconds_sum", true), own["pause"], 1e-6);
            let promoted = if kind == "young" { own["old_after"] - own["old_before"] } else { 0.0 };
            assert_eq!(growth("promoted_bytes_total", false), promoted, "{order}");
        }
        assert_eq!(after.number("heap_used_bytes"), own["heap"] - own["fragmented"]);
        assert_eq!(after.number("heap_capacity_bytes"), own["committed"]);
        assert_eq!(after.number("heap_max_bytes"), own["available"]);
        before = after;
    }
    assert!(before.number("promotion_padded_avg_bytes") > 0.0);
    let detail = daemon.detail(puppet.pid);
    let mut pauses = detail["pauses"].as_array().unwrap().iter();
    assert!(
        pauses.any(|pause| pause["kind"] == "full" && pause["cause"] == "gc_collect"),
        "{detail}"
    );

    // The runtime may block instead of collecting in the background, as it does for a small heap.
    puppet.ask("keep 30000");
    let (mut cycles, mut backgrounds) =
        (caught_up(&daemon, &mut puppet).0.with("kind", "cycle"), 0);
    while backgrounds < 3 {
        let is_background = puppet.ask("background")["concurrent"];
        let now = caught_up(&daemon, &mut puppet).0.with("kind", "cycle");
        let growth = |metric| now.number(metric) - cycles.number(metric);
        assert!(growth("gc_collections_total") >= is_background, "{now}");
        assert_eq!(growth("gc_pause_seconds_count"), 2.0 * growth("gc_collections_total"));
        (cycles, backgrounds) = (now, backgrounds + is_background as u32);
    }

    // A growing heap has young collections during its background ones.
    puppet.ask("keep 100000");
    caught_up(&daemon, &mut puppet);

    // What falls between two polls is still counted, and timed. The runtime may put any of these
    // into any of its four records, so there are enough to overwrite several whatever it does.
    while_stopped(daemon.process.inner_pids().0, || {
        ["collect 0"; 8].map(|order| puppet.ask(order))
    });
    let (series, own) = caught_up(&daemon, &mut puppet);
    assert!(series.number("gc_pauses_estimated_total") > 0.0);
    assert_close("pauses", series.number("gc_pause_seconds_sum"), own["seconds"], 0.01);
    assert!(!daemon.log().contains("layout_unknown"), "{}", daemon.log());
}

#[test]
fn the_oldest_dotnet_is_read_as_it_reports() {
    assert_read_as_it_reports(8, "workstation", &[HARD_LIMIT]);
}

#[test]
fn the_newest_dotnet_is_read_as_it_reports() {
    assert_read_as_it_reports(10, "server", &[]);
}

#[test]
#[ignore = "needs every version"]
fn every_dotnet_is_read_as_it_reports_with_each_collector() {
    for major in 8..=10 {
        for collector in ["workstation", "server"] {
            for variables in [&[][..], &[HARD_LIMIT], &[("DOTNET_GCName", "libclrgc.so")]] {
                eprintln!(".NET {major} {collector} {variables:?}");
                assert_read_as_it_reports(major, collector, variables);
            }
        }
    }
}

/// A self-contained program that others built. It starts before the daemon.
#[test]
#[ignore = "needs a large download"]
fn powershell_agrees_with_its_own_report() {
    const SCRIPT: &str = "while ($null -ne ($order = [Console]::ReadLine())) {
        if ($order -eq 'allocate') { $kept = 1..20000 | ForEach-Object { \"$_\" * 50 } }
        $index = 'Any', 'Ephemeral' | ForEach-Object { [GC]::GetGCMemoryInfo($_).Index } | Sort-Object
        @{ index = $index[-1]; seconds = [GC]::GetTotalPauseDuration().TotalSeconds } | ConvertTo-Json -Compress
    }";
    let (sandbox, home) = (need!(Sandbox::new()), tempfile::tempdir().unwrap());
    let mut command = sandbox.command(need!(installed("powershell/powershell/pwsh")));
    command.env("HOME", home.path()).env("DOTNET_SYSTEM_GLOBALIZATION_INVARIANT", "1");
    command.env("POWERSHELL_TELEMETRY_OPTOUT", "1").env("POWERSHELL_UPDATECHECK", "Off");
    command.env("DOTNET_GCgen0size", "400000").args(["-NoProfile", "-Command", SCRIPT]);
    let mut puppet = Puppet::start(&mut command);
    puppet.ask("allocate");
    let daemon = sandbox.daemon(TENURED).start();
    let (_, before) = caught_up(&daemon, &mut puppet);
    puppet.ask("allocate");
    let (series, own) = caught_up(&daemon, &mut puppet);
    assert!(own["index"] > before["index"] && series.number("gc_pause_seconds_count") > 0.0);
    assert_eq!(series.info("application"), "pwsh");
}
