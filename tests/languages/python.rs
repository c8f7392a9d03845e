//! CPython. The expected values are its own, from `gc.get_stats()` and its clock.

use std::fs;
use std::io::Write;
use std::path::Path;
use std::process::{Command, Stdio};

use serde_json::{Value, json};
use tenured_testkit::{
    Child, Program, Sandbox, Scrape, daemon, get, installed, need, tool, wait_until,
};

use crate::install::Install;
use crate::program::{run, succeed};
use crate::{after_exit, collections, fixture, pauses, total};

fn puppet(mut python: Command) -> Program {
    Program::spawn(python.arg(fixture("puppet.py")))
}

fn by_generation(answer: Value) -> [f64; 3] {
    serde_json::from_value(answer).unwrap()
}

/// Lets an interpreter other than the environment's own import from it.
fn borrowing(install: &Install, program: &Path, area: &Path) -> Command {
    let lib = fs::read_dir(install.path("lib")).unwrap().next().unwrap().unwrap().path();
    let mut command = install.command_of(program, area);
    command.env("PYTHONPATH", lib.join("site-packages"));
    command
}

fn assert_publishes_what_cpython_counts(python: impl FnOnce(&Path) -> Command) {
    let daemon = daemon!().start();
    let mut program = puppet(python(&daemon.area));
    program.ask("gc.set_threshold(500, 7, 3)");
    let counted = by_generation(program.ask("churn(400_000)"));
    assert!(counted.iter().all(|&count| count > 1.0), "{counted:?}");
    let collected: f64 = by_generation(program.ask("since_start('collected')")).iter().sum();
    let counts = by_generation(program.ask("gc.get_count()"));

    let gauge = |scrape: &Scrape, n, what| {
        total(scrape, "policy_value", "name", &format!("generation_{n}_{what}"))
    };
    let what = format!("every pause is counted, and the generations' counts are {counts:?}");
    let scrape = daemon.wait_for(program.pid(), &what, |scrape| {
        scrape.value("gc_pause_seconds_count") == Some(counted.iter().sum())
            && total(scrape, "policy_value_total", "name", "collected_objects") == collected
            && [gauge(scrape, 1, "count"), gauge(scrape, 2, "count")] == counts[1..]
    });
    assert_eq!(pauses(&scrape, "young"), counted[0] + counted[1]);
    assert_eq!(pauses(&scrape, "full"), counted[2]);
    for (n, threshold) in [500.0, 7.0, 3.0].into_iter().enumerate() {
        let step = format!("generation_{n}");
        assert_eq!(total(&scrape, "gc_step_pauses_total", "step", &step), counted[n]);
        assert_eq!(gauge(&scrape, n, "threshold"), threshold);
    }
    assert_eq!(scrape.value("gc_pauses_estimated_total"), Some(0.0));
    assert_eq!(scrape.value("promoted_bytes_total"), None);
    assert_eq!(scrape.info("runtime"), "cpython");
    assert_eq!(scrape.info("version"), program.ask("__import__('platform').python_version()"));
}

#[test]
fn publishes_each_collection_by_generation() {
    let install = need!(Install::python());
    assert_publishes_what_cpython_counts(|area| install.command(area));
}

#[test]
fn one_wheel_serves_the_oldest_and_the_newest_python() {
    let install = need!(Install::python());
    for version in ["3.10", "3.14"] {
        let python = need!(installed(&format!("python{version}/bin/python3")));
        assert_publishes_what_cpython_counts(|area| borrowing(&install, &python, area));
    }
}

#[test]
fn the_increments_of_an_incremental_collector_are_no_young_collections() {
    let (install, daemon) = (need!(Install::python()), daemon!().start());
    let python = need!(installed("python3.14.3/bin/python3"));
    let mut program = puppet(borrowing(&install, &python, &daemon.area));
    // Its statistics leave out the increments that find no work due, though it stops for those too.
    program.ask(
        "(seen := []) or gc.callbacks.append(lambda _, info: seen.append(info['generation']))",
    );
    program.ask("churn(100_000)");
    let counted = by_generation(program.ask("[seen.count(number) / 2 for number in range(3)]"));
    assert!(counted[1] > 1.0, "{counted:?}");
    let scrape = daemon.wait_for(program.pid(), "every pause is counted", |scrape| {
        scrape.value("gc_pause_seconds_count") == Some(counted.iter().sum())
    });
    assert_eq!(["young", "cycle", "full"].map(|kind| pauses(&scrape, kind)), counted);
    assert_eq!(scrape.info("collector"), "incremental");
}

#[test]
fn a_process_that_can_be_read_and_also_publishes_counts_once() {
    let (install, sandbox) = (need!(Install::python()), need!(Sandbox::new()));
    let daemon = sandbox.daemon(env!("CARGO_BIN_EXE_tenured")).start();
    let borrowed = borrowing(&install, Path::new("python"), &daemon.area);
    let mut python = sandbox.command(need!(installed("python3.15/bin/python3")));
    python.envs(borrowed.get_envs().filter_map(|(name, value)| Some((name, value?))));
    python.args(["-c", "input(); import tenured; tenured.start(); input()"]);
    let mut program = Child::spawn(python.stdin(Stdio::piped()).stderr(Stdio::null()));

    let sources_are = |wanted: Value| {
        wait_until(&format!("the sources are {wanted}"), || {
            let listing = daemon.listing();
            let runtimes = listing["runtimes"].as_array().unwrap().iter();
            (Value::from_iter(runtimes.map(|runtime| runtime["sources"][0].clone())) == wanted)
                .then_some(())
        });
    };
    sources_are(json!(["memory"]));
    writeln!(program.stdin.as_mut().unwrap()).unwrap();
    sources_are(json!(["area"]));
    daemon.watches(program.inner_pids().1);
}

#[test]
#[ignore = "builds the package a second time"]
fn a_free_threaded_interpreter_keeps_its_gil_off() {
    let maturin = need!(tool("maturin"));
    let python = need!(installed("python3.14t/bin/python3"));
    let (dir, daemon) = (tempfile::tempdir().unwrap(), daemon!().start());
    let mut build = Command::new(maturin);
    build.current_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/publishers/python"));
    build.args(["build", "--locked", "--profile=dev", "--interpreter"]).arg(&python);
    succeed(build.arg("--out").arg(dir.path()));
    // An older pip does not know this kind of wheel.
    let wheel = fs::read_dir(dir.path()).unwrap().next().unwrap().unwrap().path();
    let mut unpack = Command::new(&python);
    succeed(unpack.args(["-m", "zipfile", "--extract"]).arg(wheel).arg(dir.path().join("lib")));

    let mut command = Command::new(python);
    command.env("PYTHONPATH", dir.path().join("lib")).env("TENURED_AREA_DIR", &daemon.area);
    let mut program = puppet(command);
    assert_eq!(program.ask("sys._is_gil_enabled()"), false);
    let counted: f64 = by_generation(program.ask("churn(400_000)")).iter().sum();
    assert!(counted > 0.0);
    daemon.wait_for(program.pid(), "every pause is counted", |scrape| {
        scrape.value("gc_pause_seconds_count") == Some(counted)
    });
}

#[test]
fn a_pause_lasts_as_long_as_the_program_was_stopped() {
    let (install, daemon) = (need!(Install::python()), daemon!().start());
    let mut program = puppet(install.command(&daemon.area));
    let stopped = program.ask("timed_collection(finalizer_seconds=0.05)").as_f64().unwrap();
    let scrape =
        daemon.wait_for(program.pid(), "it is counted", |scrape| pauses(scrape, "full") == 1.0);
    let published = scrape.number("gc_pause_seconds_sum");
    assert!((0.05..=stopped).contains(&published), "{published} s of {stopped} s");
    let average = scrape.with("kind", "full").value("gc_pause_avg_seconds");
    assert_eq!(average, None, "a collection that was asked for tells nothing about load");
}

#[test]
fn lifetime_totals_outlive_the_daemon() {
    let (install, area) = (need!(Install::python()), tempfile::tempdir().unwrap());
    let first = daemon!().area(area.path()).start();
    let mut program = puppet(install.command(area.path()));
    program.ask("churn(50_000)");
    first.wait_for(program.pid(), "pauses are counted", |scrape| pauses(scrape, "young") > 0.0);
    drop(first);

    // More than the ring holds, with nobody reading.
    program.ask("gc.set_threshold(2)");
    let unwatched = by_generation(program.ask("churn(100_000)"));
    assert!(unwatched[0] > 10_000.0, "{unwatched:?}");
    let second = daemon!().area(area.path()).start();
    program.ask("gc.set_threshold(700)");
    let [young, middle, full] = by_generation(program.ask("churn(50_000)"));
    let scrape = second.wait_for(program.pid(), "the totals are CPython's", |scrape| {
        [collections(scrape, "young"), collections(scrape, "full")] == [young + middle, full]
    });
    assert_eq!(pauses(&scrape, "young"), young + middle - unwatched[0] - unwatched[1]);
}

#[test]
fn a_forked_child_is_its_own_runtime_whether_python_or_c_forked_it() {
    let (install, daemon) = (need!(Install::python()), daemon!().start());
    let mut parent = puppet(install.command(&daemon.area));
    for (fork, full) in [("os.fork", 0), ("os.fork", 3), ("fork_in_c", 2)] {
        let child = after_exit(&daemon, parent.ask(&format!("in_child({fork}, {full})")));
        assert_eq!(pauses(&child, "full"), f64::from(full), "{fork}");
        assert_eq!(child.info("application"), "puppet");
    }
    parent.ask("gc.collect()");
    daemon.wait_for(parent.pid(), "it has its own alone", |scrape| pauses(scrape, "full") == 1.0);
}

fn assert_gunicorn_workers_are_runtimes(options: &[&str], is_master_one: bool) {
    let (install, gunicorn) = (need!(Install::python()), need!(tool("gunicorn")));
    let (daemon, home) = (daemon!().start(), tempfile::tempdir().unwrap());
    let log = home.path().join("log");
    let mut command = borrowing(&install, &gunicorn, &daemon.area);
    command.current_dir(fixture("")).env("PYTHONDONTWRITEBYTECODE", "1").env("HOME", home.path());
    command.args(["--workers=2", "--timeout=0", "--bind=127.0.0.1:0", "--error-logfile"]).arg(&log);
    let master = Server(Child::spawn(command.args(options).arg("shop")));
    let logged = |prefix: &str, count: usize| {
        wait_until(&format!("gunicorn logs {prefix:?} {count} times"), || {
            let log = fs::read_to_string(&log).ok()?;
            let rest = log.split(prefix).skip(1).filter_map(|rest| rest.split_once([' ', '\n']));
            Some(rest.map(|(word, _)| word.to_owned()).collect::<Vec<_>>())
                .filter(|words| words.len() == count)
        })
    };
    let (url, workers) = (logged("Listening at: ", 1).concat(), logged("worker with pid: ", 2));
    workers.iter().for_each(|pid| _ = daemon.watches(pid));

    let (_, busy) = get(&format!("{url}/3")).unwrap();
    daemon.wait_for(&busy, "its collections are counted", |scrape| pauses(scrape, "full") == 3.0);
    let shop = daemon.scrape_with("application", "shop");
    assert_eq!(pauses(&shop, "full"), 3.0);
    assert_eq!(shop.value("runtime_info"), Some(2.0 + f64::from(is_master_one)));

    // This worker is our grandchild, and the master has yet to reap it, so the pid is still its.
    succeed(Command::new("sh").args(["-c", &format!("kill -KILL {busy}")]));
    assert_eq!(pauses(&after_exit(&daemon, &busy), "full"), 3.0);
    let is_running = |scrape: &Scrape| scrape.value("policy_value").is_some();
    for pid in logged("worker with pid: ", 3).iter().filter(|pid| **pid != busy) {
        daemon.wait_for(pid, "the other worker and the new one are running", is_running);
    }
    drop(master);
}

/// Asked to stop, since workers outlive a master that is killed.
struct Server(Child);

impl Drop for Server {
    fn drop(&mut self) {
        self.0.signal(rustix::process::Signal::INT);
        let _ = self.0.wait();
    }
}

#[test]
fn each_gunicorn_worker_is_a_runtime_and_its_death_is_noticed() {
    assert_gunicorn_workers_are_runtimes(&[], false);
}

#[test]
fn so_is_each_worker_of_a_preloaded_gunicorn() {
    assert_gunicorn_workers_are_runtimes(&["--preload"], true);
}

#[test]
fn the_launcher_runs_a_program_just_as_python_does() {
    let (install, daemon) = (need!(Install::python()), daemon!().start());
    let source = fs::read_to_string(fixture("introspect.py")).unwrap();
    for name in ["bin/billing.py", "stock/cli.py", "stock/__main__.py", "report/__main__.py"] {
        install.write(name, &source);
    }
    install.write("from windows.py", format!("\u{feff}{}", source.replace('\n', "\r\n")));
    let build = "import py_compile, zipapp; zipapp.create_archive('report', 'zipped.pyz'); \
                 py_compile.compile('bin/billing.py', 'compiled.pyc')";
    succeed(install.command(&daemon.area).args(["-c", build]));

    let cases: [(&[&str], &[&str], &str); 8] = [
        (&[], &["bin/billing.py"], "billing"),
        (&["-I"], &["bin/billing.py"], "billing"),
        (&[], &["from windows.py"], "from windows"),
        (&[], &["compiled.pyc"], "compiled"),
        (&[], &["report"], "report"),
        (&[], &["zipped.pyz"], "zipped"),
        (&[], &["-m", "stock"], "stock"),
        (&[], &["-m", "stock.cli"], "stock"),
    ];
    for (options, target, application) in cases {
        let launch = |launcher: &[&str]| {
            let mut python = install.command(&daemon.area);
            run(python.args(options).args(launcher).args(target).args(["-h", "--key=secret"]))
        };
        let (plain, launched) = (launch(&[]), launch(&["-m", "tenured"]));
        assert_eq!((launched.code, launched.stderr.as_str()), (Some(7), ""), "{target:?}");
        assert_eq!(launched.stdout, plain.stdout);
        let scrape = after_exit(&daemon, launched.pid);
        assert_eq!(scrape.info("application"), application);
        assert!(pauses(&scrape, "full") >= 1.0, "{scrape}");
    }
}

#[test]
fn the_launcher_explains_a_wrong_command_line() {
    let (install, area) = (need!(Install::python()), tempfile::tempdir().unwrap());
    let cases: [(&[&str], _, _); 5] = [
        (&[], 2, "usage: python -m tenured"),
        (&["-m"], 2, "usage: python -m tenured"),
        (&["-u", "app.py"], 2, "Python's own options go first"),
        (&["absent.py"], 2, "absent.py': No such file or directory"),
        (&["-m", "absent"], 1, "No module named absent"),
    ];
    for (arguments, code, message) in cases {
        let finished = run(install.command(area.path()).args(["-m", "tenured"]).args(arguments));
        assert_eq!(finished.code, Some(code), "{finished:?}");
        assert!(finished.stderr.contains(message), "{finished:?}");
        assert!(!finished.stderr.contains("Traceback"), "{finished:?}");
    }
}

#[test]
fn the_application_is_named_after_code_and_never_after_an_argument() {
    let (install, daemon) = (need!(Install::python()), daemon!().start());
    let (start, named) =
        ("import tenured; tenured.start()", "import tenured; tenured.start('é\"')");
    install.write("common/monitoring.py", start);
    install.write("payroll.py", "import common.monitoring");
    install.write("uvicorn", "import common.monitoring");
    let cases: [(&[&str], &str, &str); 6] = [
        (&["payroll.py"], "", "payroll"),
        (&["-m", "common.monitoring"], "", "common"),
        (&["uvicorn"], "", "common"),
        (&["-c", start], "", "python"),
        (&["-c", named], "", "é\""),
        (&["-c", named], "chosen", "chosen"),
    ];
    let pids = cases.map(|(arguments, variable, _)| {
        let mut python = install.command(&daemon.area);
        succeed(python.env("TENURED_APPLICATION", variable).args(arguments).arg("secret")).pid
    });
    let names = pids.map(|pid| daemon.watches(pid).info("application"));
    assert_eq!(names, cases.map(|(.., name)| name));
}

#[test]
fn starting_twice_counts_once_and_stopping_ends_the_runtime() {
    let (install, daemon) = (need!(Install::python()), daemon!().start());
    let mut program = puppet(install.command(&daemon.area));
    assert_eq!(program.ask("tenured.start(), tenured.error()"), json!([true, null]));
    program.ask("gc.collect(), tenured.stop(), tenured.stop(), gc.collect()");
    assert_eq!(pauses(&after_exit(&daemon, program.pid()), "full"), 1.0);
    let expected = json!([[], "not started: call tenured.start()"]);
    assert_eq!(program.ask("gc.callbacks, tenured.error()"), expected);

    program.ask("tenured.start('again'), gc.collect(), gc.collect()");
    daemon.wait_with("application", "again", "it is back", |scrape| pauses(scrape, "full") == 2.0);
    let error = program.ask("gc.callbacks.clear() or tenured.error()");
    assert!(error.as_str().unwrap().contains("removed from gc.callbacks"), "{error}");
}

#[test]
fn a_program_runs_on_without_an_area_and_can_ask_why() {
    let install = need!(Install::python());
    let area = install.write("a file", "").join("area");
    let mut program = puppet(install.command(&area));
    assert!(by_generation(program.ask("churn(10_000)"))[0] > 0.0);
    assert!(program.ask("in_child(os.fork, 1)").is_number());
    let why = format!("cannot publish in {}: Not a directory (os error 20)", area.display());
    assert_eq!(program.ask("tenured.start(), tenured.error()"), json!([false, why]));

    let launched =
        run(install.command(&area).args(["-m", "tenured"]).arg(fixture("introspect.py")));
    assert_eq!((launched.code, launched.stderr), (Some(7), format!("tenured: {why}\n")));
}

#[test]
fn a_program_that_starts_before_the_area_is_usable_is_published_later() {
    let install = need!(Install::python());
    let obstacle = install.write("in the way", "");
    let area = obstacle.join("area");
    let mut program = puppet(install.command(&area));
    assert!(program.ask("tenured.error()").is_string());
    fs::remove_file(&obstacle).and_then(|()| fs::create_dir(&obstacle)).unwrap();
    let daemon = daemon!().area(&area).start();
    wait_until("it tries again", || program.ask("gc.collect(), tenured.error()")[1].as_null());
    program.ask("gc.collect()");
    daemon.wait_for(program.pid(), "the pause is counted", |scrape| pauses(scrape, "full") == 1.0);
}

#[test]
fn the_installed_package_is_typed_and_its_stub_is_true() {
    let (install, stubtest) = (need!(Install::python()), need!(tool("stubtest")));
    let mut check = borrowing(&install, &stubtest, &install.path("unused"));
    succeed(check.arg("tenured._native"));
}
