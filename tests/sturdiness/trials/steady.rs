//! A publisher and a JVM that nothing is done to, and of which no pause may be lost.

use std::process::Command;

use tenured_testkit::{Daemon, Jdk, Jvm, Scrape, assert_close};

use super::actor::{Actor, PAUSE};
use super::page;

pub const PUBLISHER: &str = "steady-publisher";
pub const JVM: &str = "steady-jvm";
/// The daemon holds a descriptor for each worker, so one that starts late would pass for a leak.
pub const ALL_WORKERS_AT_ONCE: &str = "-XX:-UseDynamicNumberOfGCThreads";

pub struct Steady {
    pub publisher: Actor,
    pub jvm: Jvm,
}

impl Steady {
    /// Returns once the daemon follows both, and the JVM's log.
    pub fn start(daemon: &Daemon, jdk: &Jdk) -> Self {
        // The daemon cannot follow the log on standard output, which is therefore the oracle.
        let logs = ["-Xlog:gc:stdout", "-Xlog:gc*:file=gc.log::filecount=5,filesize=64k"];
        let heap = ["-XX:+UseG1GC", "-Xmx64m", "-Xmn8m", "-XX:MaxGCPauseMillis=60000"];
        let jvm = puppet(jdk, JVM, &[&logs[..], &heap, &[ALL_WORKERS_AT_ONCE]].concat());
        let mut steady = Self { publisher: Actor::spawn(&daemon.area, PUBLISHER), jvm };
        // A faked clock leaves files' times alone, so what a log held before it was found could
        // pass for an earlier run's.
        let is_followed = |series: &Scrape| series.value("gc_log_gaps_total").is_some();
        daemon.wait_with("application", JVM, "its log is followed", is_followed);
        steady.publisher.order("young 1");
        steady.jvm.run("collect 1");
        steady.is_all_counted(daemon);
        steady
    }

    /// Stops the publisher, and waits until the daemon agrees with both. Returns their counts.
    pub fn is_all_counted(&mut self, daemon: &Daemon) -> [u64; 2] {
        let published = self.publisher.order("every 0");
        let seconds = page::counts(daemon, PUBLISHER, published).value("gc_pause_seconds_sum");
        assert_close("seconds", seconds.unwrap(), published as f64 * PAUSE.as_secs_f64(), 1e-6);

        let logged = self.jvm.output().lines().filter(|line| line.contains(") Pause ")).count();
        page::counts(daemon, JVM, logged as u64);
        daemon.wait_with("application", JVM, "each pause has been read from the log", |series| {
            series.value("gc_cause_pauses_total") == Some(logged as f64)
        });
        [published, logged as u64]
    }
}

pub fn puppet(jdk: &Jdk, application: &str, options: &[&str]) -> Jvm {
    let mut java = Command::new(jdk.tool("java"));
    java.env("TENURED_APPLICATION", application).arg("-XX:TieredStopAtLevel=1").args(options);
    Jvm::start(java.arg("-cp").arg(jdk.puppet_classes()).arg("Puppet"))
}
