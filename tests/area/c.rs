//! The C library and the Boehm adapter, installed outside the checkout as docs/publishing.md says.

use std::fs;
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::Mutex;

use tempfile::TempDir;
use tenured_testkit::{Child, Daemon, Scrape, assert_close, missing, need, succeed, tool};

use crate::daemon;

struct Installed {
    prefix: TempDir,
}

impl Installed {
    fn new() -> Option<Self> {
        static ONE_BUILD_AT_A_TIME: Mutex<()> = Mutex::new(());
        ["make", "cc", "c++", "pkg-config"]
            .into_iter()
            .try_for_each(|name| tool(name).map(drop))?;
        let installed = Self { prefix: TempDir::new().unwrap() };
        let _building = ONE_BUILD_AT_A_TIME.lock();
        installed.shell(r#"make -C "$SOURCE" && make -C "$SOURCE" install PREFIX="$PWD""#);
        Some(installed)
    }

    fn path(&self, name: &str) -> PathBuf {
        self.prefix.path().join(name)
    }

    fn shell(&self, line: &str) {
        let mut command = Command::new("sh");
        command.args(["-c", line]).current_dir(&self.prefix);
        command.env("SOURCE", Path::new(env!("CARGO_MANIFEST_DIR")).join("publishers/c"));
        command.env("STRICT", "-Wall -Wextra -Wpedantic -Werror");
        succeed(command.env("PKG_CONFIG_PATH", self.path("lib/pkgconfig")));
    }

    /// Starts `./program`, and returns it with its first line.
    fn run(&self, daemon: &Daemon, argument: &str) -> (Child, String) {
        let mut command = Command::new(self.path("program"));
        command.arg(argument).env_clear().env("LD_LIBRARY_PATH", self.path("lib"));
        command.env("TENURED_AREA_DIR", &daemon.area).stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut program = Child::spawn(&mut command);
        let line = BufReader::new(program.stdout.take().unwrap()).lines().next();
        let line = line.unwrap_or_else(|| panic!("it ended with {:?}", program.wait())).unwrap();
        (program, line)
    }
}

fn assert_whole_api_arrives(installed: &Installed) {
    let daemon = daemon().start();
    let (program, _) = installed.run(&daemon, "");
    let scrape = daemon.wait_for(program.id(), "its last event has come", |scrape| {
        scrape.value("gc_allocation_stall_seconds_total") > Some(0.0)
            && scrape.value("policy_ratio").is_some()
            && scrape.value("heap_max_bytes").is_some()
            && scrape.value("heap_space_capacity_bytes").is_some()
    });
    for (metric, label, value, expected) in [
        ("gc_pause_seconds_count", "kind", "young", 1.0),
        ("gc_pause_seconds_count", "kind", "full", 1.0),
        ("gc_pause_seconds_sum", "kind", "young", 0.02),
        ("gc_step_pauses_total", "step", "mixed", 1.0),
        ("gc_cause_pauses_total", "cause", "allocation", 1.0),
        ("gc_phase_seconds_total", "phase", "roots", 0.002),
        ("gc_phase_seconds_total", "phase", "copy", 0.006),
        ("gc_phase_slowest_worker_seconds_total", "phase", "copy", 0.008),
        ("gc_concurrent_phase_seconds_total", "phase", "sweep", 0.03),
        ("gc_incidents_total", "incident", "promotion_failure", 0.0),
        ("gc_allocation_stall_seconds_total", "application", "api", 0.005),
        ("gc_pause_goal_seconds", "application", "api", 0.2),
        ("promoted_bytes_total", "application", "api", 300.0),
        ("survived_avg_bytes", "application", "api", 400.0),
        ("heap_used_bytes", "application", "api", 1000.0),
        ("heap_max_bytes", "application", "api", 4096.0),
        ("remset_size_bytes", "application", "api", 512.0),
        ("heap_space_capacity_bytes", "space", "old", 20.0),
        ("policy_seconds_total", "name", "busy", 1.5),
        ("policy_ratio", "name", "fill", 0.25),
    ] {
        assert_close(metric, scrape.with(label, value).number(metric), expected, 1e-9);
    }
    assert_eq!(scrape.value("heap_space_max_bytes"), None, "what is left zero is unknown");
}

#[test]
fn the_whole_api_serves_c_with_the_shared_library_and_cxx_with_the_static_one() {
    let installed = need!(Installed::new());
    installed.shell(
        r#"cc -std=c99 $STRICT "$SOURCE/tests/api.c" $(pkg-config --cflags --libs tenured) -o program"#,
    );
    assert_whole_api_arrives(&installed);

    installed.shell(
        r#"rm lib/libtenured.so* && c++ -std=c++17 $STRICT -x c++ "$SOURCE/tests/api.c" \
           $(pkg-config --static --cflags --libs tenured) -o program"#,
    );
    assert_whole_api_arrives(&installed);

    installed.shell(
        r#"make -C "$SOURCE" uninstall PREFIX="$PWD" && test -z "$(find lib include ! -type d)""#,
    );
}

#[test]
fn a_program_under_valgrind_runs_and_shows_no_misuse_of_memory() {
    let (installed, _) = (need!(Installed::new()), need!(tool("valgrind")));
    installed.shell(
        r#"cc "$SOURCE/tests/api.c" $(pkg-config --cflags --libs tenured) -o program && \
           LD_LIBRARY_PATH=lib TENURED_AREA_DIR=area valgrind -q --error-exitcode=9 ./program"#,
    );
}

#[test]
fn the_api_test_calls_every_function_of_the_header() {
    let read = |name| fs::read_to_string(Path::new("publishers/c").join(name)).unwrap();
    let (header, test) = (read("include/tenured.h"), read("tests/api.c"));
    let declarations = header.lines().filter(|line| line.starts_with(char::is_alphabetic));
    let functions: Vec<_> =
        declarations.filter_map(|line| line.split_once('(')?.0.rsplit([' ', '*']).next()).collect();
    assert!(functions.len() > 40);
    for function in functions {
        assert!(test.contains(&format!("{function}(")), "{function} is not tested");
    }
}

#[test]
fn boehm_pauses_equal_the_collectors_own_count_in_every_mode() {
    let installed = need!(Installed::new());
    need!(
        installed
            .path("include/tenured-boehm.h")
            .exists()
            .then_some(())
            .or_else(|| missing("libgc"))
    );
    installed.shell(
        r#"cc -std=c99 $STRICT -pthread "$SOURCE/tests/boehm.c" \
           $(pkg-config --cflags --libs tenured-boehm) -o program"#,
    );
    let daemon = daemon().start();
    for mode in ["normal", "incremental", "aborted", "forked"] {
        let (_program, line) = installed.run(&daemon, mode);
        let numbers: Vec<f64> = line.split(' ').map(|word| word.parse().unwrap()).collect();
        let [pid, collections, world_stops, aborted] = numbers[..] else { panic!("{line}") };
        println!("{mode}: {collections} collections, {world_stops} stops, {aborted} aborted");
        let scrape = daemon.wait_for(pid, "every stop of the world is a pause", |scrape| {
            scrape.value("gc_pause_seconds_count") == Some(world_stops)
                && scrape.value("gc_pause_in_progress_seconds") == Some(0.0)
        });

        let full = scrape.with("kind", "full");
        assert!(collections >= 2.0, "{mode}");
        assert_eq!(full.value("gc_pause_seconds_count"), Some(collections), "{mode}");
        assert_eq!(full.value("gc_collections_total"), Some(collections), "{mode}");
        let step = |name| scrape.with("step", name).number("gc_step_pauses_total");
        assert_eq!(step("incremental") > 0.0, mode == "incremental");
        assert_eq!(step("abandoned") > 0.0, mode == "aborted");
        assert!(mode != "aborted" || aborted > step("abandoned"), "some never stop the world");
        assert_has_phases(&full);
    }
}

fn assert_has_phases(scrape: &Scrape) {
    for phase in ["stop_world", "mark", "start_world", "reclaim"] {
        assert!(scrape.with("phase", phase).value("gc_phase_seconds_total") > Some(0.0), "{phase}");
    }
}
