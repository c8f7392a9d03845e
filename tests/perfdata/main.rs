//! The daemon against real JVMs, read through perfdata alone.
//!
//! Each JVM logs to a pipe, which the daemon cannot follow and the test can. Expected values come
//! from that log and from `jstat`.

mod damage;
mod oracle;
mod pauses;
mod promotion;
mod readings;
mod recorded;

use tenured_testkit::{Daemon, Jdk, Jvm, Scrape};

/// Starts a JVM that logs its pauses, and waits until the daemon has it.
fn watched(daemon: &Daemon, jdk: &Jdk, options: &str) -> Jvm {
    let log = if jdk.version == 8 { "-XX:+PrintGC" } else { "-Xlog:gc,gc+phases" };
    let jvm = jdk.puppet(options.split(' ').chain([log, "-XX:ParallelGCThreads=1"]));
    daemon.watches(jvm.pid());
    jvm
}

fn pause_count(scrape: &Scrape) -> f64 {
    scrape.value("gc_pause_seconds_count").unwrap_or(0.0)
}

/// Makes one collection and waits until the daemon has seen it, so that none shares a poll with
/// the next however busy the machine is.
fn collect_in_step(daemon: &Daemon, jvm: &mut Jvm, keep_percent: u32) -> Scrape {
    jvm.run(&format!("collect {keep_percent}"));
    let logged = oracle::pauses(jvm.output()).len() as f64;
    daemon.wait_for(jvm.pid(), "it has seen the collection", |scrape| pause_count(scrape) >= logged)
}

/// One test for each row, so that each can be run and can fail by itself.
macro_rules! cases {
    ($check:ident: $($name:ident($version:literal $(, $argument:expr)*);)*) => {
        $(#[test]
        fn $name() {
            $check(&tenured_testkit::need!(tenured_testkit::Jdk::find($version)) $(, $argument)*);
        })*
    };
}
use cases;
