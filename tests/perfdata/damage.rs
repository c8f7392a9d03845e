//! A damaged file costs its own JVM one problem and one log line, and the others nothing.

use std::fs::File;
use std::os::unix::fs::FileExt;

use tenured_testkit::{Jdk, daemon, need};

use crate::{pause_count, watched};

type Damage = fn(&File) -> std::io::Result<()>;

const DAMAGES: [(&str, &str, Damage); 4] = [
    ("perfdata_corrupt", "ends at byte 4096", |file| file.set_len(4096)),
    ("perfdata_corrupt", "perfdata", |file| file.write_all_at(&[0xA5; 20_000], 32)),
    ("perfdata_corrupt", "is not perfdata", |file| file.write_all_at(b"#!/bin/sh\n", 0)),
    ("perfdata_unsupported", "version 3.0", |file| file.write_all_at(&[3], 5)),
];

#[test]
fn a_damaged_file_is_reported_once_whether_met_early_or_late() {
    let jdk = need!(Jdk::find(17));
    let early = daemon!().start();
    let options = "-XX:+UseSerialGC -Xmx32m";
    let mut healthy = watched(&early, &jdk, options);
    let victims = DAMAGES.map(|(reason, words, damage)| {
        let jvm = watched(&early, &jdk, options);
        // A running JVM would write to the file again, and die of it if it is cut short.
        jvm.process.stop();
        damage(&File::options().write(true).open(jvm.perfdata()).unwrap()).unwrap();
        (jvm, reason, words)
    });
    let late = daemon!().start();

    for daemon in [&early, &late] {
        for (jvm, reason, _) in &victims {
            daemon.wait_for(jvm.pid(), "the problem is exported", |scrape| {
                scrape.label_values("runtime_problem", "reason").contains(&(*reason).to_owned())
            });
        }
        let before = pause_count(&daemon.watches(healthy.pid()));
        healthy.run("gc");
        daemon.wait_for(healthy.pid(), "the healthy one goes on", |scrape| {
            pause_count(scrape) > before
        });

        let log = daemon.log();
        for (jvm, _, words) in &victims {
            let pid = format!(r#""pid":"{}""#, jvm.pid());
            let warnings = log.lines().filter(|line| line.contains(&pid) && line.contains("WARN"));
            let warnings: Vec<_> = warnings.collect();
            assert!(matches!(warnings[..], [only] if only.contains(words)), "{warnings:#?}");
        }
    }
}

#[test]
fn counters_that_did_not_fit_are_reported() {
    let jdk = need!(Jdk::find(17));
    let daemon = daemon!().start();
    let jvm = watched(&daemon, &jdk, "-XX:+UseG1GC -Xmx32m -XX:PerfDataMemorySize=8192");
    daemon.wait_for(jvm.pid(), "the problem is exported", |scrape| {
        scrape.label_values("runtime_problem", "reason").contains(&"perfdata_overflow".to_owned())
    });
}
