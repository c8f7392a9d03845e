//! The runtimes that live through the whole churn, and of which no pause may be lost.

use tenured_testkit::{Daemon, Scrape, assert_close};

use super::container::{ContainerJvm, Engine};
use super::go::GoProgram;
use super::page;
use super::stage::Stage;
use super::steady::{self, Steady};

const GO: &str = "steady-go";
const CONTAINERS: [(Engine, &str); 2] =
    [(Engine::Cri, "steady-cri"), (Engine::Docker, "steady-docker")];
const LEAST_ROTATIONS: usize = 3;

pub struct Residents {
    pub steady: Steady,
    go: GoProgram,
    containers: [ContainerJvm; 2],
}

impl Residents {
    /// Returns once the daemon follows them all, and their logs.
    pub fn start(stage: &Stage) -> Self {
        let go = GoProgram::spawn(stage.go_puppet, GO);
        let containers = CONTAINERS.map(|(engine, application)| {
            ContainerJvm::start(stage, engine, application, "-XX:+UseG1GC")
        });
        let steady = Steady::start(&stage.daemon, stage.jdk);
        stage.daemon.watches(go.process.id());
        for jvm in &containers {
            let is_followed = |series: &Scrape| series.value("gc_log_gaps_total").is_some();
            stage.daemon.wait_for(jvm.process.id(), "its log is followed", is_followed);
        }
        // The daemon opens the accounts of a collector's threads when it first needs them.
        let mut residents = Self { steady, go, containers };
        residents.collect();
        for jvm in &residents.containers {
            count_container(&stage.daemon, jvm);
        }
        residents
    }

    /// Has each pause at least once. The publisher needs no asking.
    pub fn collect(&mut self) {
        self.steady.jvm.run("collect 1");
        self.go.order("allocate 12000");
        self.containers.iter_mut().for_each(|jvm| jvm.run("collect 1"));
    }

    /// Waits until the daemon agrees with each runtime's own count.
    pub fn assert_all_counted(&mut self, daemon: &Daemon) {
        let [published, logged] = self.steady.is_all_counted(daemon);
        let publisher = daemon.scrape_with("application", steady::PUBLISHER);
        assert_eq!(publisher.value("area_records_lost_total"), Some(0.0));
        println!("{}: all {published} pauses counted", steady::PUBLISHER);
        println!("{}: all {logged} pauses counted", steady::JVM);

        let (cycles, time) = self.go.collect();
        let seconds = page::counts(daemon, GO, cycles).value("gc_pause_seconds_sum");
        assert_close("Go's pause time", seconds.unwrap(), time.as_secs_f64(), 1e-6);
        println!("{GO}: all {cycles} pauses counted");

        for (jvm, (_, application)) in self.containers.iter_mut().zip(CONTAINERS) {
            while jvm.log.rotations() < LEAST_ROTATIONS {
                jvm.run("collect 1");
            }
            count_container(daemon, jvm);
            let (pauses, rotations) = (jvm.pauses(), jvm.log.rotations());
            println!("{application}: all {pauses} pauses counted, over {rotations} rotations");
        }
    }
}

/// Waits until both the JVM's counters and its log have told the daemon of each pause.
fn count_container(daemon: &Daemon, jvm: &ContainerJvm) {
    // A marking cycle may still have pauses to come, so the JVM's own count is read each time.
    let series = daemon.wait_for(jvm.process.id(), "each pause is counted", |series| {
        let counts = ["gc_pause_seconds_count", "gc_step_pauses_total"];
        counts.map(|name| series.value(name)) == [Some(jvm.pauses() as f64); 2]
    });
    assert_eq!(series.value("gc_log_gaps_total"), Some(0.0));
}
