//! The churn's daemon, on a node with containers, and what is needed to start runtimes beside it.

use std::path::Path;
use std::sync::Mutex;

use tenured_testkit::{Daemon, Jdk, Node};

const CONFIG: &str = "
    collector.linger = '2s'
    metrics.enable = ['phase_detail', 'parallel_policy']
";

pub struct Stage<'a> {
    pub daemon: Daemon,
    pub node: Mutex<Node>,
    /// One with unified logging.
    pub jdk: &'a Jdk,
    pub go_puppet: &'a Path,
}

impl<'a> Stage<'a> {
    pub fn start(node: Node, jdk: &'a Jdk, go_puppet: &'a Path) -> Self {
        let daemon = node.daemon(env!("CARGO_BIN_EXE_tenured")).config(CONFIG);
        // The trial has pids of its own, so every Go program that the daemon sees is the trial's.
        let daemon = daemon.env("TENURED_RUNTIMES_GO", "true").start();
        Self { daemon, node: Mutex::new(node), jdk, go_puppet }
    }
}
