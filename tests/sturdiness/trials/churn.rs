//! Runtimes come and go, by exit and by SIGKILL, while their files are spoilt.
//!
//! The seed and a runtime's number decide its fate. How their lives overlap is left to the kernel.

use std::collections::HashMap;
use std::fs;
use std::sync::atomic::{AtomicU64, Ordering};
use std::thread::{self, sleep};
use std::time::{Duration, Instant};

use fastrand::Rng;
use rustix::process::Signal;
use tenured_testkit::{Daemon, Jdk, daemon};

use super::actor::Actor;
use super::damage::spoil;
use super::footprint::Footprint;
use super::page;
use super::steady::{self, Steady};

const SCRAPE_INTERVAL: Duration = Duration::from_millis(500);
/// Long enough for an idle thread to end and a half-made segment to be swept, on a busy machine.
const SETTLING_LIMIT: Duration = Duration::from_secs(120);

pub struct Plan<'a> {
    pub seed: u64,
    /// After each, the daemon must be back where it began.
    pub rounds: u64,
    /// In each round, with the JVMs.
    pub runtimes: u64,
    pub jvms: u64,
    pub at_once: usize,
    /// The steady JVM uses the first, which must have unified logging.
    pub jdks: &'a [Jdk],
}

/// Returns the daemon's footprint at the start, and after each round.
pub fn run(plan: &Plan) -> Vec<Footprint> {
    let daemon = daemon!()
        .config("collector.linger = '2s'\nmetrics.enable = ['phase_detail', 'parallel_policy']")
        .start();
    let mut steady = Steady::start(&daemon, &plan.jdks[0]);
    sleep(SCRAPE_INTERVAL);
    let mut footprints = vec![Footprint::of(&daemon)];
    println!("at the start: {}", footprints[0]);
    for round in 0..plan.rounds {
        let exported = play_round(plan, round, &daemon, &mut steady);
        let footprint = settle(&daemon, &footprints[0]);
        println!("after {} runtimes: {footprint}", (round + 1) * plan.runtimes);
        println!("  {exported} of the last {} were in a scrape", plan.runtimes);
        assert!(exported > 0);
        footprints.push(footprint);
    }

    let [published, logged] = steady.is_all_counted(&daemon);
    let publisher = daemon.scrape_with("application", steady::PUBLISHER);
    assert_eq!(publisher.value("area_records_lost_total"), Some(0.0));
    println!("the steady publisher's {published} pauses and the steady JVM's {logged} all counted");
    let page = page::sound(&daemon);
    let noticed =
        page::samples(&page).filter(|it| it.0.starts_with("tenured_errors") && it.1 > 0.0);
    noticed.for_each(|(series, count)| println!("{series} {count}"));
    footprints
}

/// Returns how many of the round's runtimes were seen in a scrape.
fn play_round(plan: &Plan, round: u64, daemon: &Daemon, steady: &mut Steady) -> usize {
    let next = AtomicU64::new(round * plan.runtimes);
    let host_visitors = || {
        let numbers = std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed));
        let numbers = numbers.take_while(|&number| number < (round + 1) * plan.runtimes);
        numbers.filter_map(|number| visit(plan, number, daemon)).collect::<Vec<_>>()
    };
    let mut counted = HashMap::new();
    steady.publisher.order("every 10");
    let known: Vec<_> = thread::scope(|scope| {
        let hosts: Vec<_> = (0..plan.at_once).map(|_| scope.spawn(host_visitors)).collect();
        while hosts.iter().any(|host| !host.is_finished()) {
            steady.jvm.run("collect 1");
            take_count(&page::sound(daemon), &mut counted);
            // The other reader of a runtime's state.
            daemon.get("/api/v1/runtimes");
            sleep(SCRAPE_INTERVAL);
        }
        hosts.into_iter().flat_map(|host| host.join().unwrap()).collect()
    });
    for (application, published) in known {
        let counted = counted.get(&application).copied().unwrap_or_default();
        assert!(counted <= published, "{application} had {published} pauses, and not {counted}");
    }
    counted.keys().filter(|application| !application.starts_with("steady-")).count()
}

/// Notes each application's pauses, which may never fall: not even if its files are spoilt.
fn take_count(page: &str, counted: &mut HashMap<String, u64>) {
    let mut now = HashMap::<_, u64>::new();
    for (series, value) in page::samples(page) {
        if let Some(rest) = series.strip_prefix("tenured_gc_pause_seconds_count{application=\"") {
            let sum = now.entry(rest.split_once('"').unwrap().0).or_default();
            *sum = sum.saturating_add(value as u64);
        }
    }
    for (application, count) in now {
        let before = counted.insert(application.to_owned(), count);
        assert!(before <= Some(count), "{application}'s pauses fell from {before:?} to {count}");
    }
}

fn settle(daemon: &Daemon, start: &Footprint) -> Footprint {
    let (began, mut was_back) = (Instant::now(), false);
    loop {
        sleep(SCRAPE_INTERVAL);
        let now = Footprint::of(daemon);
        // Memory is read before the series, and given back a moment after they have gone.
        if std::mem::replace(&mut was_back, now.is_back_at(start)) && was_back {
            return now;
        }
        let odd: Vec<_> = now.series.symmetric_difference(&start.series).take(20).collect();
        assert!(began.elapsed() < SETTLING_LIMIT, "from {start}\nto {now}\n{odd:#?}");
    }
}

/// One runtime's life. Returns its name and count of pauses, where the daemon must not exceed that.
fn visit(plan: &Plan, number: u64, daemon: &Daemon) -> Option<(String, u64)> {
    let mut random = Rng::with_seed(plan.seed << 32 | number);
    let application = format!("visitor-{number}");
    if number * plan.jvms % plan.runtimes < plan.jvms {
        let jdk = random.choice(plan.jdks).unwrap();
        visit_as_jvm(jdk, &application, &mut random);
        return None;
    }
    let publisher = Actor::spawn(&daemon.area, &application);
    Some((application, visit_as_publisher(publisher, &mut random)?))
}

fn visit_as_publisher(mut publisher: Actor, random: &mut Rng) -> Option<u64> {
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

fn visit_as_jvm(jdk: &Jdk, application: &str, random: &mut Rng) {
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
