//! CPU, memory and wake-ups.

use std::collections::HashSet;
use std::thread::sleep;
use std::time::{Duration, Instant};

use tenured::export::Format;
use tenured_testkit::{Daemon, Jvm};

use crate::load::{self, Metronome};
use crate::stand_ins::StandIn;
use crate::usage::{self, Usage};
use crate::{compare, row, scrape, verdict};

/// The daemon polls a new runtime more often.
const WARM_UP: Duration = Duration::from_secs(45);
/// `jstat` gets cheaper as it compiles its hot code. The targets are for one that has run this long.
const JSTAT_WARM_UP: Duration = Duration::from_secs(15);
/// A cost that is the same for each runtime comes out up to this much higher by chance.
const NOISE: f64 = 1.1;

pub fn idle() {
    // The peer is itself a Go program.
    let daemon = load::watching_everything().env("TENURED_RUNTIMES_GO", "false").start();
    let (peer, peer_url, _dir) = scrape::node_exporter("", true);
    for url in [&daemon.url, &peer_url] {
        usage::scrape_millis(url, Format::Text);
    }
    let [ours, theirs] = usage::during([daemon.process.id(), peer.id()], || sleep(WARM_UP));
    assert_eq!(daemon.scrape().value("runtimes"), Some(0.0), "it was not idle");
    compare(
        "memory, no runtimes",
        "MiB",
        ours.memory_mib,
        ("node_exporter", theirs.memory_mib),
        0.5,
    );
    row("wake-ups, no runtimes", format!("{:.1} a second", ours.wakeups_per_second));
}

/// `runtimes` is how many there are, `jvm` included.
fn beside_jstat(daemon: &Daemon, runtimes: usize, jvm: &Jvm, most: [f64; 2]) {
    let older_jstat = load::jstat(jvm);
    load::wait_for_runtimes(daemon, runtimes);
    sleep(WARM_UP - JSTAT_WARM_UP);
    let jstat = load::jstat(jvm);
    sleep(JSTAT_WARM_UP);
    let pauses = || daemon.scrape().value("gc_collections_total").unwrap_or_default();
    let (before, began) = (pauses(), Instant::now());
    let pids = [daemon.process.id(), jstat.id(), older_jstat.id()];
    let [ours, theirs, older] = usage::during(pids, || usage::scrape_steadily(daemon, 3));
    let rate = (pauses() - before) / began.elapsed().as_secs_f64();
    compare("CPU", "%", ours.cpu_percent, ("one jstat", theirs.cpu_percent), most[0]);
    let ratio = ours.cpu_percent / older.cpu_percent;
    row("", format!("a jstat that is 30 s older {:.2} %: {ratio:.2}x", older.cpu_percent));
    compare("memory", "MiB", ours.memory_mib, ("one jstat", theirs.memory_mib), most[1]);
    row("a second", format!("{rate:.0} pauses, {:.1} wake-ups", ours.wakeups_per_second));
}

pub fn one_jvm() {
    let daemon = load::daemon();
    beside_jstat(&daemon, 1, &load::steady_jvm(1, &[]), [0.25, 0.25]);
}

/// 20 JVMs that log their phases, 20 Go programs and 60 publishers.
pub fn hundred_runtimes() {
    let daemon = load::daemon();
    let jvms = Vec::from_iter((0..20).map(|_| load::steady_jvm(1, &["-Xlog:gc*:gc.log"])));
    let _go_programs = Vec::from_iter((0..20).map(|_| load::steady_go_program()));
    let _publishers = load::steady_publishers(&daemon.area, 60);
    beside_jstat(&daemon, 100, &jvms[0], [0.20, 0.25]);
    let with_phases = daemon.scrape_with("phase", "evacuate").samples;
    let pids = HashSet::<_>::from_iter(with_phases.iter().map(|sample| &sample.labels["pid"]));
    assert_eq!(pids.len(), jvms.len(), "not every JVM's log was read");
}

pub fn thousand_jvms() {
    const MOST_PERCENT: f64 = 5.0;
    const PAUSE_PERIOD: Duration = Duration::from_secs(10);
    const JVMS: usize = 1000;
    let pausers = (0..JVMS).map(|_| StandIn::start());
    let pausers = pausers.map(|jvm| move || jvm.pause(Duration::from_millis(3))).collect();
    let daemon = load::daemon();
    let tenth = load::watching_everything().env("TENURED_COLLECTOR_MAX_RUNTIMES", "100").start();
    load::wait_for_runtimes(&daemon, JVMS);
    load::wait_for_runtimes(&tenth, JVMS / 10);
    let _metronome = Metronome::start(pausers, PAUSE_PERIOD);
    sleep(WARM_UP);

    let pauses = || daemon.scrape().value("gc_pause_seconds_count").unwrap();
    let (before, began) = (pauses(), Instant::now());
    let [Usage { cpu_percent, memory_mib, .. }] =
        usage::during([daemon.process.id()], || usage::scrape_steadily(&daemon, 3));
    let made = JVMS as f64 * began.elapsed().div_duration_f64(PAUSE_PERIOD);
    assert!(pauses() - before > 0.8 * made, "the stand-ins' pauses were not seen");
    let met = verdict(cpu_percent <= MOST_PERCENT);
    row("CPU, 1,000 JVMs", format!("{cpu_percent:.2} % (at most {MOST_PERCENT} %: {met})"));
    row("memory", format!("{memory_mib:.0} MiB"));

    let [all, some] = [&daemon, &tenth].map(|daemon| daemon.scrape().samples.len());
    assert!(all > 9 * some, "{all} series against {some}");
    let [thousand, hundred] =
        usage::scrape_millis_in_turns([(&daemon.url, Format::Text), (&tenth.url, Format::Text)]);
    compare("a scrape", "ms", thousand, ("100 JVMs", hundred), 11.0);
}

pub fn scaling() {
    let per_runtime = [10, 100, 1000].map(|count| {
        let daemon = load::daemon();
        let _publishers = load::steady_publishers(&daemon.area, count);
        load::wait_for_runtimes(&daemon, count);
        sleep(WARM_UP);
        let [used] = usage::during([daemon.process.id()], || usage::scrape_steadily(&daemon, 2));
        let totals = [
            used.cpu_percent * 1e4,
            used.memory_mib * 1024.0,
            usage::scrape_millis(&daemon.url, Format::Text) * 1e3,
        ];
        let [cpu, memory, scrape] = totals.map(|total| total / count as f64);
        let figures =
            format!("{cpu:.0} µs of CPU a second, {memory:.0} KiB, {scrape:.0} µs of a scrape");
        row(format!("each of {count} publishers"), figures);
        [cpu, memory, scrape]
    });
    let holds = |n: usize| per_runtime.windows(2).all(|pair| pair[1][n] <= NOISE * pair[0][n]);
    let [cpu, memory, scrape] = [0, 1, 2].map(|n| verdict(holds(n)));
    row("does not rise", format!("CPU: {cpu}, memory: {memory}, scrape: {scrape}"));
}
