//! What it costs to look for Go, .NET and CPython, and to read them.

use std::process::{Command, Stdio};
use std::thread::sleep;
use std::time::Duration;

use tenured_testkit::{Child, Daemon, JVMS_ONLY, Sandbox, go_puppet, median, wait_until};

use crate::{compare, row, usage, verdict};

const TENURED: &str = env!("CARGO_BIN_EXE_tenured");

/// Starts `count` copies of a program that waits for input, from one shell.
fn crowd(mut shell: Command, count: usize, program: &str, then: &str) -> Child {
    let script = format!(r#"exec 3<&0; for _ in $(seq {count}); do {program} & done; {then}"#);
    Child::spawn(shell.args(["-c", &script]).stdin(Stdio::piped()).stdout(Stdio::null()))
}

fn cpu_seconds(daemon: &Daemon) -> f64 {
    tenured_testkit::cpu_seconds(daemon.process.inner_pids().0)
}

pub fn idle_go_programs() {
    const TARGET_PERCENT: f64 = 0.2;
    let (sandbox, puppet) = (Sandbox::new().unwrap(), go_puppet("1.26", &[]).unwrap());
    let program = format!("(echo gc 3; cat <&3) | {}", puppet.display());
    let _programs = crowd(sandbox.command("sh"), 100, &program, "wait");
    let daemon = sandbox.daemon(TENURED).with_default_timing().start();
    wait_until("all have collected", || {
        (daemon.scrape().value("gc_collections_total") >= Some(300.0)).then_some(())
    });
    sleep(Duration::from_secs(35));
    let percent_during = |seconds: f64, work: &dyn Fn()| {
        let before = cpu_seconds(&daemon);
        work();
        100.0 * (cpu_seconds(&daemon) - before) / seconds
    };
    let alone = percent_during(45.0, &|| sleep(Duration::from_secs(45)));
    let met = verdict(alone < TARGET_PERCENT);
    row("CPU, 100 idle Go programs", format!("{alone:.3} % (under {TARGET_PERCENT} %: {met})"));
    let scraped = percent_during(45.0, &|| usage::scrape_steadily(&daemon, 3));
    row("the same, scraped every 15 s", format!("{scraped:.3} %"));
}

/// The peer is a daemon that looks only for JVMs, and so only counts each process's threads.
pub fn scan_of_other_processes() {
    let sandbox = Sandbox::new().unwrap();
    let _sleepers = crowd(sandbox.command("sh"), 5000, "sleep 3600", "exec tail -f /dev/null");
    wait_until("all have started", || {
        let found = sandbox.command("sh").args(["-c", "cat /proc/5001/comm"]).output().unwrap();
        found.status.success().then_some(())
    });
    sleep(Duration::from_secs(2));
    let start = |variables: &[(&str, &str)]| {
        let builder = sandbox.daemon(TENURED).with_default_timing();
        variables.iter().fold(builder, |builder, (name, value)| builder.env(name, value)).start()
    };
    let rounds = Vec::from_iter(
        (0..9).map(|_| [&[][..], &JVMS_ONLY].map(|variables| cpu_seconds(&start(variables)))),
    );
    let [ours, peer] = [0, 1].map(|which| 1e3 * median(rounds.iter().map(|round| round[which])));
    compare("CPU until ready, 5,000 other processes", "ms", ours, ("JVMs only", peer), 1.5);

    let daemons = [start(&[]), start(&JVMS_ONLY)];
    let before = daemons.each_ref().map(cpu_seconds);
    sleep(Duration::from_secs(126));
    let [ours, peer] = [0, 1].map(|which| 1e3 * (cpu_seconds(&daemons[which]) - before[which]));
    compare("CPU for 42 scans, one of them a sweep", "ms", ours, ("JVMs only", peer), 1.5);
}
