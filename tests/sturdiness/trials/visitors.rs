//! The short lives of the churn's runtimes, which end whether or not the daemon has seen them.

use std::fs;
use std::thread::sleep;
use std::time::Duration;

use fastrand::Rng;
use rustix::process::Signal;
use tenured_testkit::Jdk;

use super::actor::Actor;
use super::damage::spoil;
use super::go::GoProgram;
use super::steady;

/// Returns its count of pauses, unless its segment was spoilt.
pub fn publisher(mut publisher: Actor, random: &mut Rng) -> Option<u64> {
    if random.u8(0..20) == 0 {
        // Killed about as it makes its segment.
        sleep(Duration::from_micros(random.u64(0..4000)));
        return Some(0);
    }
    publisher.order(&format!("young {}", random.u32(0..30)));
    publisher.order(&format!("full {}", random.u32(0..3)));
    publisher.order(&format!("every {}", random.u32(20..200)));
    linger(random, 600);
    let published = if random.bool() {
        spoil(&publisher.segment(), random).unwrap();
        linger(random, 600);
        None
    } else {
        Some(publisher.order("every 0"))
    };
    // Dropping it is a SIGKILL.
    match random.u8(0..4) {
        0 => _ = publisher.try_order("freeze 0"),
        1 => {}
        _ => publisher.exit(),
    }
    published
}

/// Returns its count of pauses.
pub fn go(mut program: GoProgram, random: &mut Rng) -> u64 {
    if random.u8(0..10) == 0 {
        // Killed about as its runtime starts.
        sleep(Duration::from_micros(random.u64(0..4000)));
        return 0;
    }
    for _ in 0..3 {
        program.order(&format!("allocate {}", random.u32(0..10_000)));
        linger(random, 600);
    }
    let (cycles, _) = program.collect();
    linger(random, 600);
    program.process.signal(if random.bool() { Signal::KILL } else { Signal::TERM });
    cycles
}

pub fn jvm(jdk: &Jdk, application: &str, random: &mut Rng) {
    let collector = ["-XX:+UseG1GC", "-XX:+UseParallelGC", "-XX:+UseSerialGC"];
    let mut options = vec![random.choice(collector).unwrap(), "-Xmx32m", "-Xmn4m"];
    options.push("-XX:+SuppressFatalErrorMessage");
    options.extend(match jdk.version {
        8 => &[
            "-Xloggc:gc.log",
            "-XX:+PrintGCDetails",
            "-XX:+UseGCLogFileRotation",
            "-XX:NumberOfGCLogFiles=3",
            "-XX:GCLogFileSize=8K",
        ][..],
        _ => &["-Xlog:gc*:file=gc.log::filecount=3,filesize=8k"],
    });
    let mut jvm = steady::puppet(jdk, application, &options);
    let perfdata = jvm.perfdata();
    jvm.begin("allocate 96 2 32");
    for _ in 0..3 {
        linger(random, 1500);
        let logs = fs::read_dir(jvm.dir()).unwrap().map(|entry| entry.unwrap().path());
        let victims = match random.u8(0..4) {
            0 => vec![perfdata.clone()],
            1 => Vec::new(),
            _ => logs.collect(),
        };
        victims.iter().for_each(|path| _ = spoil(path, random));
    }
    linger(random, 1500);
    // If spoilt perfdata keeps it from exiting, dropping it is a SIGKILL.
    jvm.process.signal(if random.bool() { Signal::KILL } else { Signal::TERM });
}

fn linger(random: &mut Rng, most_millis: u64) {
    sleep(Duration::from_millis(random.u64(0..most_millis)));
}
