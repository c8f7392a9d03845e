//! When a runtime's series come and go.

use tenured_testkit::{Jdk, daemon, need};

#[test]
fn after_an_exit_counters_and_info_stay_and_other_gauges_go() {
    let jdk = need!(Jdk::find(17));
    let lasting = daemon!().config("collector.linger = '1h'").start();
    let brief = daemon!().config("collector.linger = '50ms'").start();
    let mut jvm = jdk.puppet(["-XX:+UseSerialGC", "-Xmx32m"]);
    jvm.run("gc");
    for daemon in [&lasting, &brief] {
        daemon.wait_for(jvm.pid(), "it has gauges", |scrape| {
            scrape.value("gc_pause_window_seconds").is_some()
        });
    }
    jvm.begin("gc");
    assert!(jvm.exit().success());

    let left =
        lasting.wait_for(jvm.pid(), "gauges go", |scrape| scrape.value("heap_max_bytes").is_none());
    assert_eq!(left.value("gc_pause_seconds_count"), Some(2.0), "the last pause is not lost");
    assert_eq!(left.value("runtime_info"), Some(1.0));
    let stays = |name: &str| {
        name.ends_with("_total") || name.starts_with("gc_pause_seconds_") || name == "runtime_info"
    };
    assert!(left.samples.iter().all(|sample| stays(&sample.name)), "{left}");
    brief.wait_for(jvm.pid(), "all its series go", |scrape| scrape.samples.is_empty());
}

#[test]
fn a_young_jvm_is_tracked_and_exported_once_it_is_old_enough() {
    let jdk = need!(Jdk::find(17));
    let patient = daemon!().with_default_timing().config("collector.min_age = '1h'").start();
    let usual = daemon!().with_default_timing().start();
    let mut jvm = jdk.puppet(["-XX:+UseSerialGC", "-Xmx32m"]);
    jvm.run("gc");

    let scrape = usual.wait_for(jvm.pid(), "its one pause is counted", |scrape| {
        scrape.value("gc_pause_seconds_count") == Some(1.0)
    });
    let now = std::time::UNIX_EPOCH.elapsed().unwrap().as_secs_f64();
    assert!(now - scrape.number("runtime_start_time_seconds") > 4.9);
    assert!(patient.scrape_with("pid", jvm.pid()).samples.is_empty());
}
