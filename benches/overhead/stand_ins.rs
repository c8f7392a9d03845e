//! Processes that the daemon takes for JVMs, since no test machine has room for a thousand real ones.
//!
//! Each has a JVM's threads, and maps a copy of a real G1 JVM's perfdata. The benchmark writes
//! their pauses into those files.

use std::fs::{self, File};
use std::io::{self, Read};
use std::os::unix::fs::FileExt;
use std::process::{self, Command, Stdio};
use std::time::{Duration, Instant, UNIX_EPOCH};
use std::{env, ptr, thread};

use rustix::mm::{MapFlags, ProtFlags, mmap};
use tenured_testkit::Child;

const RECORDED: &[u8] = include_bytes!("../../tests/fixtures/perfdata/jdk17-g1.perfdata");
const FILE_LEN: usize = 32 << 10;
const ROLE: &str = "TENURED_STAND_IN";
const THREADS: [&str; 11] = [
    "GC Thread#0",
    "GC Thread#1",
    "G1 Main Marker",
    "G1 Conc#0",
    "G1 Refine#0",
    "G1 Service",
    "VM Thread",
    "Reference Handl",
    "Finalizer",
    "Signal Dispatch",
    "VM Periodic Tas",
];

/// Does not return if this process was started as a stand-in.
pub fn act_if_asked() {
    if env::var_os(ROLE).is_none() {
        return;
    }
    let mut file = File::options();
    let file = file.read(true).write(true).create_new(true).open(path(process::id())).unwrap();
    file.set_len(FILE_LEN as u64).unwrap();
    let counters = Counters(file);
    counters.0.write_all_at(RECORDED, 0).unwrap();
    let started = UNIX_EPOCH.elapsed().unwrap() - recorded_age();
    counters.set("sun.rt.createVmBeginTime", started.as_millis() as u64);

    let access = ProtFlags::READ | ProtFlags::WRITE;
    #[expect(unsafe_code, reason = "the daemon knows a JVM by this mapping")]
    // SAFETY: the kernel chooses the address, and nothing here touches it.
    unsafe { mmap(ptr::null_mut(), FILE_LEN, access, MapFlags::SHARED, &counters.0, 0) }.unwrap();
    for name in THREADS {
        let builder = thread::Builder::new().name(name.to_owned());
        builder.spawn(|| thread::sleep(Duration::MAX)).unwrap();
    }
    println!();
    io::copy(&mut io::stdin(), &mut io::sink()).unwrap();
    process::exit(0);
}

pub struct StandIn {
    process: Child,
    counters: Counters,
    started: Instant,
}

impl StandIn {
    pub fn start() -> Self {
        let mut command = Command::new(env::current_exe().unwrap());
        let started = Instant::now() - recorded_age();
        let mut process =
            Child::spawn(command.env(ROLE, "1").stdin(Stdio::piped()).stdout(Stdio::piped()));
        process.stdout.take().unwrap().read_exact(&mut [0]).unwrap();
        let file = File::options().read(true).write(true).open(path(process.id())).unwrap();
        Self { process, counters: Counters(file), started }
    }

    /// Books a young pause that has just ended, in the order that a JVM does.
    pub fn pause(&self, length: Duration) {
        let (counters, length) = (&self.counters, length.as_nanos() as u64);
        let now = self.started.elapsed().as_nanos() as u64;
        counters.add("sun.rt.safepoints", 1);
        counters.add("sun.gc.collector.0.invocations", 1);
        counters.set("sun.gc.collector.0.lastEntryTime", now - length);
        counters.set("sun.gc.collector.0.lastExitTime", now);
        counters.add("sun.gc.collector.0.time", length);
        counters.add("sun.rt.safepointTime", length);
    }
}

impl Drop for StandIn {
    fn drop(&mut self) {
        fs::remove_file(path(self.process.id())).unwrap();
    }
}

fn path(pid: u32) -> String {
    format!("/tmp/hsperfdata_root/{pid}")
}

fn recorded_age() -> Duration {
    let ticks = RECORDED[offset_of("sun.os.hrt.ticks") as usize..].first_chunk().unwrap();
    Duration::from_nanos(u64::from_le_bytes(*ticks))
}

/// A number follows its name, at the next multiple of its size.
fn offset_of(counter: &str) -> u64 {
    let name = format!("{counter}\0");
    let start = memchr::memmem::find(RECORDED, name.as_bytes()).unwrap();
    (start + name.len()).next_multiple_of(size_of::<u64>()) as u64
}

struct Counters(File);

impl Counters {
    fn set(&self, counter: &str, value: u64) {
        self.0.write_all_at(&value.to_le_bytes(), offset_of(counter)).unwrap();
    }

    fn add(&self, counter: &str, amount: u64) {
        let mut value = [0; 8];
        self.0.read_exact_at(&mut value, offset_of(counter)).unwrap();
        self.set(counter, u64::from_le_bytes(value) + amount);
    }
}
