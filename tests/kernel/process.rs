//! A process's memory and CPU time, and its being stopped.

use procfs::process::Process;
use rustix::process::Signal;
use tenured_testkit::{Cgroup, Daemon, Jdk, Jvm, assert_close, need, wait_until};

use crate::{finding, quick_daemon, wait_for_finding};

fn watched(daemon: &Daemon, jdk: &Jdk, options: &str) -> Jvm {
    let jvm =
        jdk.patient("patient", &format!("-XX:+UseSerialGC -XX:TieredStopAtLevel=1 {options}"));
    daemon.watches(jvm.pid());
    jvm
}

#[test]
fn a_stopped_jvm_is_frozen_until_it_continues_and_its_sizes_are_the_kernel_s() {
    let daemon = quick_daemon().start();
    let jvm = watched(&daemon, &need!(Jdk::find(17)), "-Xmx32m");
    assert_eq!(finding(&daemon, &jvm, "frozen"), None);
    jvm.process.stop();
    let found = wait_for_finding(&daemon, &jvm, "frozen");
    assert!(found["text"].as_str().unwrap().contains("stopped by a signal"));
    assert_eq!(daemon.detail(jvm.pid())["status"], "critical");

    let (scrape, process) = (daemon.watches(jvm.pid()), Process::new(jvm.pid() as i32).unwrap());
    let resident = (process.status().unwrap().vmrss.unwrap() << 10) as f64;
    assert_close("resident size", scrape.number("process_resident_bytes"), resident, 0.05);
    let threads = process.tasks().unwrap().flatten();
    let cpu = threads
        .map(|thread| thread.schedstat().unwrap().sum_exec_runtime as f64 / 1e9)
        .sum::<f64>();
    let ours = scrape.number("process_cpu_seconds_total");
    assert!((ours - cpu).abs() < 0.03 + 0.1 * cpu, "{ours} and {cpu}");
    assert!(scrape.value("process_swap_bytes").is_some());

    jvm.process.signal(Signal::CONT);
    wait_until("it runs again", || finding(&daemon, &jvm, "frozen").is_none().then_some(()));
}

#[test]
fn a_jvm_in_a_frozen_cgroup_is_frozen() {
    let (cgroup, daemon) = (need!(Cgroup::new("freezer")), quick_daemon().start());
    let jvm = watched(&daemon, &need!(Jdk::find(17)), "-Xmx32m");
    cgroup.add(&jvm);
    let _frozen = cgroup.freeze();
    let found = wait_for_finding(&daemon, &jvm, "frozen");
    assert!(found["text"].as_str().unwrap().contains("freezer"));
}

#[test]
fn a_leak_of_direct_buffers_is_flagged_before_their_limit() {
    let daemon = quick_daemon().start();
    let mut jvm = watched(&daemon, &need!(Jdk::find(17)), "-Xmx64m -XX:MaxDirectMemorySize=1g");
    jvm.run("buffers 1536");
    let evidence = &wait_for_finding(&daemon, &jvm, "off_heap_growing")["evidence"];
    assert!(evidence["off_heap_bytes"].as_f64().unwrap() < 700e6);
    assert!(evidence["growth_bytes_per_second"].as_f64().unwrap() < 17e6);
}
