//! The runtimes that the daemon is measured on, and the peer that it is measured beside.

use std::io::Write;
use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use tenured_publish::{Kind, Promotion, Publisher, Sizes};
use tenured_testkit::{
    Child, Daemon, DaemonBuilder, JVMS_ONLY, Jdk, Jvm, daemon, go_puppet, wait_until,
};

/// The daemon as it is shipped.
pub fn daemon() -> Daemon {
    watching_everything().start()
}

pub fn watching_everything() -> DaemonBuilder {
    // An empty variable counts as one that is not set.
    let builder = JVMS_ONLY.iter().fold(daemon!(), |builder, (name, _)| builder.env(name, ""));
    builder.with_default_timing()
}

pub fn wait_for_runtimes(daemon: &Daemon, count: usize) {
    let exported = || daemon.scrape_with("state", "running").value("runtimes");
    wait_until("every runtime is exported", || exported().filter(|&found| found >= count as f64));
}

pub fn jdk() -> Jdk {
    Jdk::find(17).expect("the benchmark needs JDK 17")
}

/// A G1 JVM that pauses at about this rate for good.
pub fn steady_jvm(pauses_per_second: u32, options: &[&str]) -> Jvm {
    const EDEN_MIB: u32 = 7;
    let heap = ["-XX:+UseG1GC", "-Xms64m", "-Xmx64m", "-Xmn8m"];
    let mut jvm = jdk().puppet(heap.iter().chain(options));
    jvm.begin(&format!("allocate 1e9 1 {}", pauses_per_second * EDEN_MIB));
    jvm
}

/// A Go program that collects about once a second for good.
pub fn steady_go_program() -> Child {
    let mut puppet = Command::new(go_puppet("1.26", &[]).expect("the benchmark needs Go"));
    let mut program = Child::spawn(puppet.stdin(Stdio::piped()).stdout(Stdio::null()));
    writeln!(program.stdin.as_mut().unwrap(), "work 36 0").unwrap();
    program
}

pub fn jstat(jvm: &Jvm) -> Child {
    let mut jstat = Command::new(jdk().tool("jstat"));
    Child::spawn(jstat.args(["-gc", &jvm.pid().to_string(), "100ms"]).stdout(Stdio::null()))
}

/// Makes runtimes pause steadily, each at a different moment, until it is dropped.
pub struct Metronome(Option<(Sender<()>, JoinHandle<()>)>);

/// Publishers that each pause once a second.
pub fn steady_publishers(area: &Path, count: usize) -> Metronome {
    Metronome::start(
        (0..count).map(|number| pauser(area, number)).collect(),
        Duration::from_secs(1),
    )
}

impl Metronome {
    pub fn start(mut pausers: Vec<impl FnMut() + Send + 'static>, period: Duration) -> Self {
        const BEAT: Duration = Duration::from_millis(100);
        let (stop, stopped) = mpsc::channel();
        let beats = period.div_duration_f64(BEAT) as usize;
        let thread = thread::spawn(move || {
            for beat in (0..beats).cycle() {
                pausers.iter_mut().skip(beat).step_by(beats).for_each(|pause| pause());
                if stopped.recv_timeout(BEAT) != Err(RecvTimeoutError::Timeout) {
                    return;
                }
            }
        });
        Self(Some((stop, thread)))
    }
}

impl Drop for Metronome {
    fn drop(&mut self) {
        if let Some((stop, thread)) = self.0.take() {
            drop(stop);
            thread.join().unwrap();
        }
    }
}

/// A generational runtime with three phases. Each call publishes a young pause.
pub fn pauser(area: &Path, number: usize) -> impl FnMut() + Send + use<> {
    let builder = Publisher::builder("bench").application("overhead").area_dir(area);
    let builder = builder.instance(&number.to_string());
    let publisher = builder.kinds(&[Kind::Young, Kind::Full]).promotion(Promotion::Exact).open();
    assert!(publisher.is_publishing(), "{:?}", publisher.error());
    let phases = ["roots", "copy", "cleanup"].map(|name| publisher.phase(Kind::Young, name));
    let (mut writer, mut random) = (publisher.writer(), fastrand::Rng::with_seed(number as u64));
    let mut old_used = 0;
    move || {
        let _keep_open = &publisher;
        let promoted = random.u64(..1 << 20);
        let sizes =
            |used| Sizes { old_used: Some(used), old_max: Some(1 << 30), ..Sizes::default() };
        let time = Duration::from_micros(random.u64(200..3000));
        let mut pause = writer.past(Kind::Young, tenured_publish::Timestamp::now(), 3 * time);
        pause.before(sizes(old_used)).after(sizes(old_used + promoted)).promoted(promoted);
        phases.iter().for_each(|&phase| _ = pause.phase(phase, time));
        pause.commit();
        old_used = (old_used + promoted) % (1 << 29);
    }
}
