//! Finished logs: small ones with known answers, and long ones of real services.

use std::fs;
use std::path::Path;

use serde_json::Value;
use tenured_testkit::{corpus, need};

use crate::{analysis, finding};

fn case(name: &str) -> Value {
    analysis(&Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/gclog/cases").join(name))
}

fn of_text(log: &str) -> Value {
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, log).unwrap();
    analysis(file.path())
}

fn rules(report: &Value) -> Vec<&str> {
    report["diagnosis"]
        .as_array()
        .unwrap()
        .iter()
        .map(|finding| finding["rule"].as_str().unwrap())
        .collect()
}

#[test]
fn a_leak_is_found_with_no_header_and_after_its_end() {
    for name in ["jdk8-parallel-leak-no-header.log", "g1-leak-ends-in-oom.log"] {
        let report = case(name);
        assert!(
            ["heap_growing", "heap_full"].iter().all(|rule| rules(&report).contains(rule)),
            "{name}"
        );
        assert_eq!(report["forecast"]["heap_exhaustion"], Value::Null, "{name}");
    }
    let report = case("g1-leak-ends-in-oom.log");
    assert_eq!(finding(&report, "heap_full").unwrap()["evidence"]["ran_out_at_seconds"], 1960.0);
}

#[test]
fn pinned_regions_and_a_routine_old_collector_are_not_behind() {
    assert_eq!(rules(&case("jdk25-g1-pinned.log")), ["pinned_regions"]);
    assert_eq!(rules(&case("jdk8-parnew-with-serial-old.log")), [""; 0]);
}

#[test]
fn a_pause_with_no_cpu_time_in_it_is_the_hosts() {
    let pause = |user| {
        format!(
            "900.000: [GC (Allocation Failure) [PSYoungGen: 8192K->512K(9216K)] 9000K->1400K(29696K), \
             22.8300000 secs] [Times: user={user} sys=0.02, real=22.83 secs]\n"
        )
    };
    assert_eq!(rules(&of_text(&pause("0.08")))[0], "host_stall");
    let busy = of_text(&pause("45.10"));
    assert!(finding(&busy, "host_stall").is_none() && finding(&busy, "long_pause").is_some());
}

#[test]
fn a_rise_that_levelled_off_was_no_leak() {
    let log = |hours: u32| {
        let pause = |n: u32| {
            format!(
                "[{}.000s][info][gc] GC({n}) Pause Full (Allocation Failure) 900M->{}M(1000M) 9.000ms\n",
                600 * (n + 1),
                100 + 10 * n.min(30)
            )
        };
        of_text(&String::from_iter((0..6 * hours).map(pause)))
    };
    assert_eq!(rules(&log(5)), ["heap_growing"]);
    assert_eq!(rules(&log(20)), [""; 0]);
}

#[test]
fn each_run_is_judged_by_itself() {
    let run = |max: u32, left: u32| {
        let pauses = (0..5).map(|n| format!("[{}0.000s][info][gc] GC({n}) Pause Full (Allocation Failure) {max}M->{left}M({max}M) 9.000ms\n", n + 1));
        format!(
            "[0.010s][info][gc] Using Serial\n[0.010s][info][gc,init] Heap Max Capacity: {max}M\n{}",
            String::from_iter(pauses)
        )
    };
    assert_eq!(rules(&of_text(&(run(512, 216) + &run(64, 20)))), [""; 0]);
    let report = of_text(&(run(64, 63) + &run(512, 216)));
    assert_eq!(
        (rules(&report), &report["diagnosis"][0]["run"]),
        (vec!["heap_full"], &Value::from(1))
    );
}

/// Of microsoft/gctoolkit-testdata, as `docs/diagnosis.md` says. The heap's state is model-labelled.
#[test]
fn the_heaps_of_real_services_are_called_what_they_are() {
    let folder = need!(corpus("TENURED_REAL_TRAFFIC"));
    let of = |name: &str| analysis(&folder.join(format!("{name}.log.gz")));
    for name in ["fast-leak", "late-leak"] {
        let report = of(name);
        assert!(
            ["heap_growing", "heap_full"].iter().all(|rule| rules(&report).contains(rule)),
            "{name}"
        );
    }
    let fine = "one-long-pause slow-creep batch-bursts then-idle short-bursts growing-tail quiet-week long-pauses load-test nearly-idle late-start";
    for name in fine.split(' ') {
        let report = of(name);
        assert_eq!(
            [finding(&report, "heap_growing"), finding(&report, "heap_full")],
            [None; 2],
            "{name}"
        );
        if name.ends_with("-bursts") {
            assert!(
                finding(&report, "metaspace").is_some()
                    && finding(&report, "collector_behind").is_none(),
                "{name}"
            );
        }
    }
}
