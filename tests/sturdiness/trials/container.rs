//! A JVM in a container, whose GC log goes to standard output and from there to a log that rotates.

use std::io::{self, Read, Write};
use std::process::{ChildStdout, Command, Stdio};
use std::sync::{Arc, Mutex};

use tenured_testkit::{Child, ContainerLog, wait_until};

use super::stage::Stage;
use super::steady::ALL_WORKERS_AT_ONCE;

pub const NAMESPACE: &str = "soak";
/// A few pauses fill a file.
const ROTATE_AT: usize = 8 << 10;
const OLDER_FILES_KEPT: usize = 20;

#[derive(Clone, Copy, Debug)]
pub enum Engine {
    Cri,
    Docker,
}

pub struct ContainerJvm {
    pub process: Child,
    pub log: ContainerLog,
    /// All that the JVM has printed, which the daemon cannot read.
    transcript: Arc<Mutex<String>>,
    commands: usize,
}

impl ContainerJvm {
    /// Returns once it takes commands.
    pub fn start(stage: &Stage, engine: Engine, application: &str, collector: &str) -> Self {
        // The shell holds the JVM back until its process is in the container.
        let mut shell = Command::new("sh");
        shell.args(["-c", r#"read _ && exec "$@""#, "sh"]).arg(stage.jdk.tool("java"));
        shell.args([collector, "-Xlog:gc*", "-Xmx32m", "-Xmn8m", "-XX:TieredStopAtLevel=1"]);
        shell.args([ALL_WORKERS_AT_ONCE, "-cp"]).arg(stage.jdk.puppet_classes()).arg("Puppet");
        shell.env("TENURED_APPLICATION", application).stderr(Stdio::null());
        let mut process = Child::spawn(shell.stdin(Stdio::piped()).stdout(Stdio::piped()));

        let (pid, node) = (process.id(), stage.node.lock().unwrap());
        let log = match engine {
            Engine::Cri => node.run_in_pod(pid, NAMESPACE, &format!("pod-{pid}"), "app"),
            Engine::Docker => node.run_in_docker(pid),
        };
        node.show(pid, &stage.daemon);
        drop(node);
        log.rotate_at(ROTATE_AT, OLDER_FILES_KEPT);
        let transcript = Arc::default();
        log.drain(Tee { output: process.stdout.take().unwrap(), copy: Arc::clone(&transcript) });
        let mut jvm = Self { process, log, transcript, commands: 0 };
        jvm.run("");
        jvm
    }

    /// Gives it one of `Puppet.java`'s commands, and waits until that is done.
    pub fn run(&mut self, command: &str) {
        writeln!(self.process.stdin.as_mut().unwrap(), "{command}").unwrap();
        self.commands += 1;
        wait_until("the JVM in the container is ready", || {
            let replies = self.transcript.lock().unwrap().matches("puppet ready").count();
            (replies == self.commands).then_some(())
        });
    }

    /// How many pauses it has printed the end of.
    pub fn pauses(&self) -> u64 {
        let is_end = |line: &&str| line.contains(") Pause ") && line.ends_with("ms");
        self.transcript.lock().unwrap().lines().filter(is_end).count() as u64
    }
}

struct Tee {
    output: ChildStdout,
    copy: Arc<Mutex<String>>,
}

impl Read for Tee {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let len = self.output.read(buffer)?;
        self.copy.lock().unwrap().push_str(&String::from_utf8_lossy(&buffer[..len]));
        Ok(len)
    }
}
