//! A stand-in for a node's container engine: its directories, its control groups and its logs.
//!
//! A process is put in a container by what the daemon sees of it in `/proc`, in a mount namespace
//! of the daemon's own. That takes root, and leaves the machine's control groups alone.

use std::cell::RefCell;
use std::fs::{self, File};
use std::io::{Read, Write};
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{Arc, Mutex};
use std::thread;

use tempfile::TempDir;

use crate::{Daemon, DaemonBuilder};

const TIME: &str = "2026-01-31T09:00:00.123456789Z";

/// The directories of one node.
pub struct Node {
    dir: TempDir,
    pids: RefCell<Vec<u32>>,
}

/// One container's log, which rotates as the kubelet's or Docker's does. Clones write the same log.
#[derive(Clone)]
pub struct ContainerLog(Arc<Mutex<Writer>>);

struct Writer {
    is_docker: bool,
    path: PathBuf,
    file: File,
    len: usize,
    max_len: usize,
    kept: usize,
    rotations: usize,
}

impl Default for Node {
    fn default() -> Self {
        Self { dir: TempDir::new().unwrap(), pids: RefCell::default() }
    }
}

impl Node {
    /// Puts a process in this control group, for daemons that are started from now on.
    pub fn place(&self, pid: u32, group: &str) {
        fs::write(self.dir.path().join(pid.to_string()), format!("0::/{group}\n")).unwrap();
        self.pids.borrow_mut().push(pid);
    }

    /// Puts a process in a container of a new pod.
    pub fn run_in_pod(
        &self,
        pid: u32,
        namespace: &str,
        pod: &str,
        container: &str,
    ) -> ContainerLog {
        let (id, uid) = (format!("{pid:064x}"), format!("2c48913c-b29f-11e7-9350-{pid:012x}"));
        let slice = format!("kubepods-burstable-pod{}.slice", uid.replace('-', "_"));
        self.place(pid, &format!("kubepods.slice/{slice}/cri-containerd-{id}.scope"));
        let directory = self.dir.path().join(format!("pods/{namespace}_{pod}_{uid}"));
        let (path, links) =
            (directory.join(container).join("0.log"), self.dir.path().join("links"));
        for directory in [&directory.join("istio-proxy"), &links] {
            fs::create_dir_all(directory).unwrap();
        }
        symlink(&path, links.join(format!("{pod}_{namespace}_{container}-{id}.log"))).unwrap();
        ContainerLog::create(path, false)
    }

    /// Puts a process in a new container of Docker's.
    pub fn run_in_docker(&self, pid: u32) -> ContainerLog {
        let id = format!("{pid:064x}");
        self.place(pid, &format!("system.slice/docker-{id}.scope"));
        ContainerLog::create(self.dir.path().join(format!("docker/{id}/{id}-json.log")), true)
    }

    /// Shows a daemon that is running already where a process has been put.
    pub fn show(&self, pid: u32, daemon: &Daemon) {
        let mut mount = Command::new("nsenter");
        mount.args(["--mount", "--target", &daemon.process.id().to_string(), "mount", "--bind"]);
        mount.arg(self.dir.path().join(pid.to_string())).arg(format!("/proc/{pid}/cgroup"));
        assert!(mount.status().unwrap().success());
    }

    /// A daemon on this node, which may read its containers' output.
    pub fn daemon(&self, binary: impl AsRef<Path>) -> DaemonBuilder {
        let mount = |pid: &u32| format!(r#"mount --bind "$0/{pid}" /proc/{pid}/cgroup; "#);
        let script = self.pids.borrow().iter().map(mount).collect::<String>() + r#"exec "$@""#;
        let mut command = Command::new("unshare");
        command.args(["--mount", "sh", "-ec", &script]).arg(self.dir.path()).arg(binary.as_ref());
        DaemonBuilder::new(command)
            .env("TENURED_CONTAINERS_POD_LOG_DIR", self.dir.path().join("pods"))
            .env("TENURED_CONTAINERS_POD_LINK_DIR", self.dir.path().join("links"))
            .env("TENURED_CONTAINERS_DOCKER_DIR", self.dir.path().join("docker"))
            .env("TENURED_CONTAINERS_READ_OUTPUT", "true")
    }
}

impl ContainerLog {
    fn create(path: PathBuf, is_docker: bool) -> Self {
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        let file = File::create(&path).unwrap();
        let writer =
            Writer { is_docker, path, file, len: 0, max_len: 10 << 20, kept: 4, rotations: 0 };
        Self(Arc::new(Mutex::new(writer)))
    }

    /// Rotates at `max_len` bytes, and keeps this many older files. At first that is 10 MiB and 4.
    pub fn rotate_at(&self, max_len: usize, kept: usize) {
        let mut writer = self.0.lock().unwrap();
        (writer.max_len, writer.kept) = (max_len, kept);
    }

    /// How often it has rotated.
    pub fn rotations(&self) -> usize {
        self.0.lock().unwrap().rotations
    }

    /// Adds text to `stdout` or `stderr`. Text that does not end its line makes a partial record.
    pub fn write(&self, stream: &str, text: &str) {
        self.append(&self.wrap(stream, text));
    }

    /// The records for a text.
    pub fn wrap(&self, stream: &str, text: &str) -> String {
        let writer = self.0.lock().unwrap();
        text.split_inclusive('\n').map(|line| writer.wrap(stream, line)).collect()
    }

    /// Adds whole records.
    pub fn append(&self, records: &str) {
        let mut writer = self.0.lock().unwrap();
        if writer.len + records.len() > writer.max_len {
            writer.rotate();
        }
        writer.file.write_all(records.as_bytes()).unwrap();
        writer.len += records.len();
    }

    /// Copies a pipe to `stdout` until it ends, in reads so short that many lines are split.
    pub fn drain(&self, mut pipe: impl Read + Send + 'static) {
        let log = self.clone();
        thread::spawn(move || {
            let mut buffer = [0; 500];
            while let Ok(len @ 1..) = pipe.read(&mut buffer) {
                log.write("stdout", &String::from_utf8_lossy(&buffer[..len]));
                log.write("stderr", "WARN card 4111-1111 was declined\n");
            }
        });
    }
}

impl Writer {
    fn wrap(&self, stream: &str, text: &str) -> String {
        match text.strip_suffix('\n') {
            _ if self.is_docker => {
                let log = serde_json::json!(text).to_string().replace('>', r"\u003e");
                format!("{{\"log\":{log},\"stream\":\"{stream}\",\"time\":\"{TIME}\"}}\n")
            }
            Some(line) => format!("{TIME} {stream} F {line}\n"),
            None => format!("{TIME} {stream} P {text}\n"),
        }
    }

    fn rotate(&mut self) {
        let older = |suffix: String| PathBuf::from(format!("{}.{suffix}", self.path.display()));
        let dated = |rotation: usize| older(format!("20260131-{rotation:06}"));
        if self.is_docker {
            for number in (1..self.kept.min(self.rotations + 1)).rev() {
                fs::rename(older(number.to_string()), older((number + 1).to_string())).unwrap();
            }
            fs::rename(&self.path, older("1".into())).unwrap();
        } else {
            fs::rename(&self.path, dated(self.rotations)).unwrap();
            if let Some(oldest) = self.rotations.checked_sub(self.kept) {
                fs::remove_file(dated(oldest)).unwrap();
            }
        }
        (self.file, self.len) = (File::create(&self.path).unwrap(), 0);
        self.rotations += 1;
    }
}
