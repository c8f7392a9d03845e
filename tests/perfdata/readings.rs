//! The JVM's other counters, against what the test made it do and what it logged.

use tenured_testkit::{Jdk, assert_close, daemon, need};

use crate::oracle::{self, after, number_after};
use crate::{cases, collect_in_step, watched};

cases! { allocation_is_what_the_program_allocated:
    allocation_serial_8(8, "-XX:+UseSerialGC");
    allocation_g1_17(17, "-XX:+UseG1GC");
    allocation_parallel_25(25, "-XX:+UseParallelGC");
}

fn allocation_is_what_the_program_allocated(jdk: &Jdk, collector: &str) {
    let daemon = daemon!().start();
    let mut jvm = watched(&daemon, jdk, &format!("{collector} -Xms192m -Xmx192m -Xmn96m"));
    // Less than eden each time, so that every period ends in a collection that is seen.
    for mib in [23, 37, 25, 35, 27, 33, 29, 31] {
        jvm.run(&format!("allocate {mib} 0"));
        jvm.run("gc");
        let logged = oracle::pauses(jvm.output()).len() as f64;
        daemon
            .wait_for(jvm.pid(), "it has seen them", |scrape| crate::pause_count(scrape) == logged);
    }
    let allocated = daemon.scrape_with("pid", jvm.pid()).number("allocated_bytes_total");
    assert_close("allocated bytes", allocated, f64::from(240 << 20), 0.08);
}

#[test]
fn the_age_table_and_tenuring_threshold_are_those_in_the_log() {
    let jdk = need!(Jdk::find(21));
    let daemon = daemon!().start();
    let mut jvm = watched(&daemon, &jdk, "-XX:+UseSerialGC -Xms128m -Xmn40m -Xlog:gc+age=trace");
    assert_eq!(daemon.watches(jvm.pid()).value("survivor_age_bytes"), None);
    jvm.run("retain 16");
    let scrape = [1, 1, 1].map(|keep| collect_in_step(&daemon, &mut jvm, keep))[2].clone();

    let table = jvm.output().rsplit("Desired survivor size").next().unwrap();
    assert_eq!(Some(scrape.number("survivor_desired_bytes")), number_after(table, " "));
    assert_eq!(Some(scrape.number("tenuring_threshold")), number_after(table, "new threshold "));
    for age in 1..=3 {
        let logged = after(table, &format!("- age {age:3}:")).unwrap().split_whitespace().next();
        let exported = scrape.with("age", age).number("survivor_age_bytes");
        assert_eq!(Ok(exported), logged.unwrap().parse(), "age {age}");
    }
}

#[test]
fn parallels_policy_counters_are_opt_in_and_in_true_units() {
    let jdk = need!(Jdk::find(17));
    let plain = daemon!().start();
    let daemon = daemon!().config("metrics.enable = ['parallel_policy']").start();
    let mut jvm = watched(&daemon, &jdk, "-XX:+UseParallelGC -Xms256m -Xmx256m -Xmn64m");
    let placeholders = daemon.watches(jvm.pid()).with("name", "avgPromotedAvg");
    assert!(placeholders.samples.is_empty(), "{placeholders}");

    jvm.run("retain 48");
    let scrape = [60, 60].map(|keep| collect_in_step(&daemon, &mut jvm, keep))[1].clone();
    let latest = scrape.with("name", "minorPauseTime").number("parallel_policy_seconds");
    let logged = oracle::pauses(jvm.output()).last().unwrap().seconds;
    assert!(0.001 <= latest && latest <= logged, "{latest} s against {logged} s");
    let cost = |name| scrape.with("name", name).number("parallel_policy_ratio");
    assert_close("the costs' sum", cost("minorGcCost") + cost("mutatorCost"), 1.0, 0.021);
    assert_eq!(plain.watches(jvm.pid()).value("parallel_policy_bytes"), None);
}

#[test]
fn collector_threads_cpu_is_part_of_the_processs() {
    let jdk = need!(Jdk::find(25));
    let daemon = daemon!().start();
    let mut jvm = watched(&daemon, &jdk, "-XX:+UseG1GC -Xmx128m");
    jvm.run("hoard 32");
    let scrape = collect_in_step(&daemon, &mut jvm, 0).with("threads", "parallel_workers");
    let seconds = scrape.number("gc_thread_cpu_seconds_total");
    let stat = procfs::process::Process::new(jvm.pid() as i32).unwrap().stat().unwrap();
    let process = (stat.utime + stat.stime) as f64 / procfs::ticks_per_second() as f64;
    assert!(0.005 < seconds && seconds < process, "{seconds} s of {process} s");
}
