//! How often a long pause is given the cause that was injected, on real JVMs.
//!
//! `cargo bench --bench attribution [-- COLLECTOR...]` takes under three minutes. It needs root, for
//! a cgroup of its own, and an idle machine: real contention is a cause too.

use std::collections::BTreeMap;
use std::thread::sleep;
use std::time::Duration;

use serde_json::Value;
use tenured_testkit::{Cgroup, Daemon, Hog, Jdk, Jvm, daemon};

const COLLECTORS: [(&str, u32); 3] = [("Serial", 21), ("Parallel", 25), ("G1", 17)];
const OPTIONS: &str = "-Xms256m -Xmx256m -Xmn96m -XX:SurvivorRatio=2 -XX:+AlwaysPreTouch \
    -XX:-UseAdaptiveSizePolicy -XX:ParallelGCThreads=2 -XX:-UseCountedLoopSafepoints \
    -XX:LoopStripMiningIter=0";
const SURVIVORS: u32 = 250_000;
const WARM_UP: Duration = Duration::from_secs(4);
const BASELINE: Duration = Duration::from_secs(3);
const CASE: Duration = Duration::from_secs(8);
const HOG: Duration = Duration::from_secs(5);
/// A pause this many times the baseline's median is a miss if it was not called long at all.
const CLEARLY_LONG: f64 = 2.5;
const HOST_RULES: [&str; 3] = ["cpu_throttled", "cpu_starved", "host_stall"];

struct Stage<'a> {
    daemon: &'a Daemon,
    jvm: Jvm,
    collector: &'a str,
}

fn main() {
    let wanted: Vec<_> =
        std::env::args().skip(1).filter(|argument| !argument.starts_with("--")).collect();
    let daemon = daemon!().with_default_timing().start();
    println!("| Collector | Injected | Long pauses | Right | Target | Other verdicts | Findings |");
    println!("| --- | --- | --- | --- | --- | --- | --- |");
    for (collector, version) in COLLECTORS {
        if wanted.is_empty() || wanted.iter().any(|name| name == collector) {
            run(&daemon, collector, &Jdk::find(version).expect("the benchmark needs its JDKs"));
        }
    }
}

fn run(daemon: &Daemon, collector: &str, jdk: &Jdk) {
    let cgroup = Cgroup::new("cpu").expect("the benchmark needs a cgroup");
    let mut jvm = jdk.patient("attribution", &format!("-XX:+Use{collector}GC {OPTIONS}"));
    cgroup.add(&jvm);
    jvm.run(&format!("survivors {SURVIVORS}"));
    daemon.watches(jvm.pid());
    sleep(WARM_UP);

    let mut stage = Stage { daemon, jvm, collector };
    // It comes first, so that no finding about the host can be left over from another case.
    let findings = stage.score("own_work", 0.90, |jvm| {
        jvm.run(&format!("survivors {}", 3 * SURVIVORS));
        sleep(CASE);
        jvm.run(&format!("survivors {SURVIVORS}"));
    });
    if findings.iter().any(|rule| HOST_RULES.contains(&rule.as_str())) {
        println!("MISSED: more survivors were blamed on the host");
    }
    stage.score("safepoint", 0.85, |jvm| {
        jvm.run("loop 40000");
        sleep(CASE);
        jvm.run("loop 0");
    });
    stage.score("cpu_wait", 0.90, |_| {
        let _hog = Hog::start(3, HOG);
        sleep(HOG);
    });
    stage.score("throttled", 0.90, |_| {
        // Well below what the leanest collector uses, or the quota would seldom run out.
        cgroup.limit(Some(3));
        sleep(CASE);
        cgroup.limit(None);
    });
}

impl Stage<'_> {
    /// Prints the row of one case, and returns the rules that hold at its end.
    fn score(&mut self, cause: &str, target: f64, inject: impl FnOnce(&mut Jvm)) -> Vec<String> {
        let (baseline, _) = self.during(|_| sleep(BASELINE));
        let mut usual = Vec::from_iter(baseline.iter().map(stopped));
        usual.sort_by(f64::total_cmp);
        let (pauses, findings) = self.during(inject);

        let mut verdicts = BTreeMap::<&str, u32>::new();
        for pause in &pauses {
            let is_clearly_long = stopped(pause) > CLEARLY_LONG * usual[usual.len() / 2];
            if let Some(verdict) =
                pause["long_because"].as_str().or(is_clearly_long.then_some("none"))
            {
                *verdicts.entry(verdict).or_default() += 1;
            }
        }
        let long: u32 = verdicts.values().sum();
        let right = verdicts.remove(cause).unwrap_or(0);
        let share = f64::from(right) / f64::from(long);
        println!(
            "| {} | {cause} | {long} of {} | {right} ({:.0}%) | {:.0}%: {} | {verdicts:?} | {} |",
            self.collector,
            pauses.len(),
            100.0 * share,
            100.0 * target,
            if share >= target { "met" } else { "MISSED" },
            findings.join(", "),
        );
        findings
    }

    /// The pauses that began while `work` ran, and the rules that hold afterwards.
    fn during(&mut self, work: impl FnOnce(&mut Jvm)) -> (Vec<Value>, Vec<String>) {
        let path = format!("/api/v1/runtimes/{}", self.jvm.pid());
        let detail = || serde_json::from_str::<Value>(&self.daemon.get(&path)).unwrap();
        let began = detail()["uptime_seconds"].as_f64();
        work(&mut self.jvm);
        let detail = detail();
        let all = |name: &str| detail[name].as_array().unwrap().iter();
        let pauses = all("pauses").filter(|pause| pause["started_at"].as_f64() > began);
        let rules = all("diagnosis").map(|finding| finding["rule"].as_str().unwrap().to_owned());
        (pauses.cloned().collect(), rules.collect())
    }
}

fn stopped(pause: &Value) -> f64 {
    let parts =
        pause["split"].as_object().map(|split| split.values().filter_map(Value::as_f64).sum());
    parts.or(pause["duration_seconds"].as_f64()).unwrap()
}
