//! Which processes are found, and what that does to them.

use std::process::Stdio;

use tenured_testkit::{Child, Sandbox, go_puppet, installed, need, wait_until};

use crate::rig::{Puppet, TENURED, counted, list, python, status_line, while_stopped};
use crate::{cpython, dotnet, go};

/// One program of each runtime, each of which has collected.
fn one_of_each(sandbox: &Sandbox) -> Option<[Puppet; 3]> {
    let mut commands = [
        sandbox.command(go_puppet("1.19", go::STRIPPED)?),
        dotnet::command(sandbox, 8)?,
        python(sandbox, &cpython::newest()?),
    ];
    Some(commands.each_mut().map(|command| {
        let mut puppet = Puppet::start(command.env("GOMAXPROCS", "1"));
        puppet.ask("gc 2");
        puppet
    }))
}

#[test]
fn reading_a_program_does_not_make_it_larger() {
    let sandbox = need!(Sandbox::new());
    let puppets = need!(one_of_each(&sandbox));
    let sizes = || {
        let of = |pid| ["VmRSS:", "VmPTE:"].map(|name| status_line(pid, name));
        puppets.each_ref().map(|puppet| of(puppet.outer_pid))
    };
    let [go, dotnet, python] = puppets.each_ref().map(|puppet| puppet.outer_pid);
    let read_all = || {
        let (before, daemon) = (sizes(), sandbox.daemon(TENURED).start());
        for puppet in &puppets {
            // They collected before the daemon started, so that is only in their own totals.
            assert!(counted(&daemon, puppet.pid, 0.0).number("gc_collections_total") > 0.0);
        }
        assert_eq!(sizes(), before);
    };
    while_stopped(go, || while_stopped(dotnet, || while_stopped(python, read_all)));
}

#[test]
fn each_runtime_can_be_switched_off_or_left_out_by_a_rule() {
    let sandbox = need!(Sandbox::new());
    let [go, dotnet, mut python] = need!(one_of_each(&sandbox));
    let config = "runtimes.go = false\n[[rules]]\nname = 'Puppet'\nexclude = true";
    let daemon = sandbox.daemon(TENURED).config(config).start();
    daemon.watches(python.pid);

    // It has opened the memory of no other process.
    let daemon_pid = daemon.process.inner_pids().0;
    let open = std::fs::read_dir(format!("/proc/{daemon_pid}/fd")).unwrap().flatten();
    let open = open.filter_map(|entry| std::fs::read_link(entry.path()).ok());
    let memories = Vec::from_iter(open.filter(|path| path.ends_with("mem")));
    assert_eq!(memories, [std::path::PathBuf::from(format!("/proc/{}/mem", python.pid))]);

    let forbidden = sandbox.daemon(TENURED).config("jvm.read_memory = false").start();
    assert_eq!(forbidden.scrape().value("runtime_info"), None);

    python.end();
    daemon.wait_for(python.pid, "its exit is seen", |series| {
        series.value("runtime_start_time_seconds").is_none()
    });
    for pid in [go.pid, dotnet.pid] {
        assert_eq!(daemon.scrape_with("pid", pid).value("runtime_info"), None);
    }
}

#[test]
fn list_shows_every_process_of_an_executable_and_hints_at_publishers() {
    let sandbox = need!(Sandbox::new());
    let newest = need!(cpython::newest());
    let readable = [(); 3].map(|()| Puppet::start(&mut python(&sandbox, &newest)));
    let older = Puppet::start(&mut python(&sandbox, &need!(installed("python3.10/bin/python3"))));
    let mut node = sandbox.command(need!(installed("node24/bin/node")));
    let node = Child::spawn(node.args(["-e", "process.stdin.resume()"]).stdin(Stdio::piped()));
    let unreadable = [older.pid, node.inner_pids().1];

    let listed =
        wait_until("node is up", || Some(list(&sandbox)).filter(|listed| listed.len() >= 5));
    assert_eq!(listed.len(), 5);
    for puppet in &readable {
        assert_eq!(listed[&puppet.pid]["sources"][0], "memory");
    }
    let daemon = sandbox.daemon(TENURED).start();
    daemon.watches(readable[2].pid);
    for pid in unreadable {
        assert_eq!(listed[&pid]["problems"][0]["reason"], "needs_publisher");
        assert!(daemon.scrape_with("pid", pid).samples.is_empty());
    }
}

#[test]
fn a_script_that_ends_in_exec_is_found() {
    let (interpreter, sandbox) = (need!(cpython::newest()), need!(Sandbox::new()));
    let daemon = sandbox.daemon(TENURED).start();
    let mut command = sandbox.command("sh");
    command.args(["-c", r#"sleep 0.7; exec "$0" -c 'input()'"#]).arg(interpreter);
    let script = Child::spawn(command.stdin(Stdio::piped()).stderr(Stdio::null()));
    daemon.watches(script.inner_pids().1);
}

#[test]
fn an_interpreter_in_a_shared_library_is_recognised() {
    let sandbox = need!(Sandbox::new());
    let library = need!(installed("python3.10/lib/libpython3.10.so"));
    let mut command = sandbox.command("env");
    command.arg(format!("LD_PRELOAD={}", library.display())).arg("cat");
    let embedder = Child::spawn(command.stdin(Stdio::piped()));
    let pid = embedder.inner_pids().1;
    let listed = wait_until("it is listed", || list(&sandbox).remove(&pid));
    assert_eq!([&listed["application"], &listed["version"]], ["cat", "3.10"]);
}
