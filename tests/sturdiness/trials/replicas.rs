//! One application whose replicas end in known ways. Each exit must count once, with its reason.

use std::collections::{BTreeMap, BTreeSet};
use std::io::Write;
use std::path::Path;
use std::sync::Mutex;

use rustix::process::Signal;
use serde_json::Value;
use tenured_testkit::{Child, Daemon, Node, Scrape, get, wait_until};

use super::actor::Actor;
use super::container::{ContainerJvm, Engine, NAMESPACE};
use super::go::GoProgram;
use super::stage::Stage;

const APPLICATION: &str = "steady-service";

#[derive(Clone, Copy)]
enum Runtime {
    Publisher,
    Go,
    Jvm(Engine),
}

#[derive(Clone, Copy)]
enum End {
    /// Its input ends.
    Finish,
    Signal(Signal),
    /// It is given an order that it cannot survive.
    Order(&'static str),
}

/// The replicas take these lives in turn. Each has the reason that its exit must be given.
const LIVES: [(Runtime, End, &str); 12] = [
    (Runtime::Publisher, End::Finish, "clean"),
    (Runtime::Go, End::Signal(Signal::KILL), "killed"),
    (Runtime::Jvm(Engine::Cri), End::Order("hoard 100"), "heap_full"),
    (Runtime::Publisher, End::Signal(Signal::USR1), "error"),
    (Runtime::Go, End::Finish, "clean"),
    (Runtime::Jvm(Engine::Docker), End::Signal(Signal::KILL), "killed"),
    (Runtime::Publisher, End::Signal(Signal::TERM), "clean"),
    (Runtime::Go, End::Order("panic"), "error"),
    (Runtime::Jvm(Engine::Cri), End::Signal(Signal::TERM), "clean"),
    (Runtime::Publisher, End::Signal(Signal::KILL), "killed"),
    (Runtime::Go, End::Signal(Signal::TERM), "clean"),
    (Runtime::Jvm(Engine::Docker), End::Order("throw"), "error"),
];

pub struct Replicas {
    /// An application without a runtime is forgotten in time, and its counts with it. So one
    /// replica stays in the pods' namespace, and one outside it.
    lasting: [GoProgram; 2],
    exits: Mutex<BTreeMap<String, u64>>,
}

impl Replicas {
    /// For a node whose daemon has yet to start.
    pub fn start(node: &Node, go_puppet: &Path) -> Self {
        let lasting = [(); 2].map(|()| GoProgram::spawn(go_puppet, APPLICATION));
        node.run_in_pod(lasting[0].process.id(), NAMESPACE, "lasting", "app");
        Self { lasting, exits: Mutex::default() }
    }

    /// The whole life of the replica with this number.
    pub fn live(&self, stage: &Stage, number: u64) {
        let (runtime, end, reason) = LIVES[number as usize % LIVES.len()];
        match runtime {
            Runtime::Publisher => {
                let mut publisher = Actor::spawn(&stage.daemon.area, APPLICATION);
                publisher.order("every 50");
                witness(&stage.daemon, &mut publisher.process, end);
            }
            Runtime::Go => {
                let mut program = GoProgram::spawn(stage.go_puppet, APPLICATION);
                program.order("work 100 0");
                witness(&stage.daemon, &mut program.process, end);
            }
            Runtime::Jvm(engine) => {
                let mut jvm = ContainerJvm::start(stage, engine, APPLICATION, "-XX:+UseSerialGC");
                jvm.run("allocate 48 1 48");
                witness(&stage.daemon, &mut jvm.process, end);
            }
        }
        *self.exits.lock().unwrap().entry(reason.to_owned()).or_default() += 1;
    }

    /// Waits until only the lasting replicas have series, and compares the counts of exits.
    pub fn assert_all_counted(&self, daemon: &Daemon) {
        let lasting = BTreeSet::from(self.lasting.each_ref().map(|go| go.process.id().to_string()));
        let series = daemon.wait_with("application", APPLICATION, "the dead are gone", |series| {
            let pids = series.samples.iter().filter_map(|sample| sample.labels.get("pid"));
            BTreeSet::from_iter(pids.cloned()) == lasting
        });
        let expected = self.exits.lock().unwrap();
        assert_eq!(exits(&series), *expected, "{}", daemon.log());
        println!("  every exit of a replica counted: {expected:?}");
    }
}

/// Ends a process once the daemon has seen it. Before Linux 6.15 its status lasts only until it is
/// reaped, so this returns when the daemon has dealt with the exit.
fn witness(daemon: &Daemon, process: &mut Child, end: End) {
    let url = format!("{}/api/v1/runtimes/{}", daemon.url, process.id());
    let is_running = || match get(&url).expect("the daemon answers") {
        (200, detail) => serde_json::from_str::<Value>(&detail).unwrap()["exit"].is_null(),
        _ => false,
    };
    wait_until("the daemon sees the replica", || is_running().then_some(()));
    match end {
        End::Finish => process.stdin = None,
        End::Signal(signal) => process.signal(signal),
        End::Order(order) => writeln!(process.stdin.as_mut().unwrap(), "{order}").unwrap(),
    }
    wait_until("the daemon sees the replica's exit", || (!is_running()).then_some(()));
}

fn exits(series: &Scrape) -> BTreeMap<String, u64> {
    let mut exits = BTreeMap::new();
    for sample in series.named("runtime_exits_total").filter(|sample| sample.value > 0.0) {
        // The kernel may just have killed some other process of the host's for want of memory.
        let reason = sample.labels["reason"].replace("oom_killed", "killed");
        *exits.entry(reason).or_default() += sample.value as u64;
    }
    exits
}
