//! A pid namespace, in which a daemon may read memory because it sees only the test's processes.

use std::ffi::OsStr;
use std::fs;
use std::process::Command;

use crate::{Child, DaemonBuilder, root, tool, wait_until};

/// The variables that keep a daemon or `tenured list` from reading the memory of every Go, .NET and
/// Python program on the machine, and from listing its Node.js programs.
pub const JVMS_ONLY: [(&str, &str); 4] = [
    ("TENURED_RUNTIMES_GO", "false"),
    ("TENURED_RUNTIMES_DOTNET", "false"),
    ("TENURED_RUNTIMES_CPYTHON", "false"),
    ("TENURED_RUNTIMES_NODE", "false"),
];

/// A user of its own, with the two capabilities of the systemd unit and no way to gain more.
const AS_THE_SERVICE: [&str; 7] = [
    "--reuid=54320",
    "--regid=54320",
    "--clear-groups",
    "--pdeathsig=KILL",
    "--bounding-set=-all,+dac_read_search,+sys_ptrace",
    "--inh-caps=-all,+dac_read_search,+sys_ptrace",
    "--ambient-caps=-all,+dac_read_search,+sys_ptrace",
];

/// Everything in it is ended when it is dropped.
pub struct Sandbox {
    _holder: Child,
    /// Its first process, as the test sees it.
    init: u32,
}

impl Sandbox {
    /// For `need!`: it takes root to make one.
    pub fn new() -> Option<Self> {
        root().and(tool("nsenter"))?;
        let mut unshare = Command::new("unshare");
        unshare.args(["--pid", "--kill-child", "--mount-proc", "sleep", "3600"]);
        let holder = Child::spawn(&mut unshare);
        let init = holder.inner_pids().0;
        // Until then, its /proc is still the machine's.
        wait_until("the sandbox is ready", || {
            fs::read_to_string(format!("/proc/{init}/comm")).ok().filter(|name| name == "sleep\n")
        });
        Some(Self { _holder: holder, init })
    }

    /// Runs `program` inside, in the root folder, as the child of the process that the command starts.
    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new("nsenter");
        command.arg(format!("--target={}", self.init)).args(["--pid", "--mount", "--"]);
        command.arg(program);
        command
    }

    /// Runs `tenured` inside, with the rights that it has as a service.
    pub fn service(&self, tenured: impl AsRef<OsStr>) -> Command {
        let mut command = self.command("setpriv");
        command.args(AS_THE_SERVICE).arg(tenured);
        command
    }

    /// A daemon that looks for every runtime, as it does by default.
    pub fn daemon(&self, tenured: impl AsRef<OsStr>) -> DaemonBuilder {
        // An empty variable counts as one that is not set.
        let builder = DaemonBuilder::new(self.service(tenured));
        JVMS_ONLY.iter().fold(builder, |builder, (name, _)| builder.env(name, ""))
    }
}

impl Child {
    /// For a process from a [`Sandbox`]: the pid of its program outside the sandbox, and inside.
    pub fn inner_pids(&self) -> (u32, u32) {
        wait_until("the program has started", || {
            let children = format!("/proc/{0}/task/{0}/children", self.id());
            let outside = fs::read_to_string(children).ok()?.trim().parse().ok()?;
            let pids = procfs::process::Process::new(outside).ok()?.status().ok()?.nspid?;
            Some((outside.cast_unsigned(), pids.last()?.cast_unsigned()))
        })
    }
}
