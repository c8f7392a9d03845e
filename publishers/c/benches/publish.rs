//! The cost of publishing, as ratios to peers in the same run: `cargo bench -p tenured-c`.
//!
//! The peers are Performance Co-Pilot's `mmv_inc` (Debian's `libpcp-mmv1`) and the `prometheus`
//! crate's `Histogram::observe`. Exits with 1 if a target is missed.

#![allow(unsafe_code, reason = "one peer is a C library, and so is one subject")]

use std::ffi::{CString, c_char, c_int, c_void};
use std::hint::black_box;
use std::mem::{self, MaybeUninit};
use std::process::ExitCode;
use std::time::{Duration, Instant};
use std::{env, fs, ptr};

use libloading::Library;
use prometheus::{Histogram, HistogramOpts};
use tempfile::TempDir;
use tenured_c::*;
use tenured_publish::{Kind, Publisher, Unit, Workers};

const WORKERS: usize = 8;
const PHASES: usize = 16;
/// Each times one batch of everything, so that a peer meets the same machine as its subject.
const ROUNDS: usize = 50_000;

/// Runs one batch, short enough that most are not interrupted, and gives the nanoseconds of a call.
type Timer = Box<dyn FnMut() -> f64>;

fn timer(calls: u64, mut work: impl FnMut(u64) + 'static) -> Timer {
    Box::new(move || {
        let began = Instant::now();
        (0..calls).for_each(&mut work);
        began.elapsed().as_nanos() as f64 / calls as f64
    })
}

/// Times `commit` alone, with fresh samples each time, and less the time to read the stopwatch.
fn commit_timer(
    record: impl Fn(usize, usize, u64) + 'static,
    mut commit: impl FnMut() + 'static,
) -> Timer {
    let mut nanos = 1_u64;
    Box::new(move || {
        for slot in 0..WORKERS * PHASES {
            nanos = nanos * 48_271 % 2_147_483_647;
            record(slot / PHASES, slot % PHASES, nanos);
        }
        let (idle, began) = (Instant::now(), Instant::now());
        commit();
        began.elapsed().saturating_sub(began - idle).as_nanos() as f64
    })
}

fn mmv_inc(dir: &TempDir) -> Result<Timer, libloading::Error> {
    type Opaque = *mut c_void;
    type Text = *const c_char;
    type AddMetric =
        extern "C" fn(Opaque, Text, c_int, c_int, c_int, u32, c_int, Text, Text) -> c_int;
    const TYPE_U64: c_int = 3;
    const SEMANTICS_COUNTER: c_int = 1;

    fs::create_dir(dir.path().join("mmv")).unwrap();
    // SAFETY: there is no other thread, and the signatures are those of `pcp/mmv_stats.h`.
    unsafe {
        env::set_var("PCP_TMP_DIR", dir.path());
        let mmv = Box::leak(Box::new(Library::new("libpcp_mmv.so.1")?));
        let registry =
            mmv.get::<extern "C" fn(Text, c_int, c_int) -> Opaque>(b"mmv_stats_registry")?;
        let add_metric = mmv.get::<AddMetric>(b"mmv_stats_add_metric")?;
        let start = mmv.get::<extern "C" fn(Opaque) -> Opaque>(b"mmv_stats_start")?;
        let look_up =
            mmv.get::<extern "C" fn(Opaque, Text, Text) -> Opaque>(b"mmv_lookup_value_desc")?;
        let increment = *mmv.get::<extern "C" fn(Opaque, Opaque)>(b"mmv_inc")?;

        let (name, none) = (c"bench".as_ptr(), ptr::null());
        let registry = registry(name, 1, 0);
        add_metric(registry, name, 1, TYPE_U64, SEMANTICS_COUNTER, 0, 0, none, none);
        let map = start(registry);
        let value = look_up(map, name, none);
        assert!(!value.is_null(), "mmv could not make its file");
        increment(map, value);
        assert_eq!(*value.cast::<u64>(), 1);
        Ok(timer(5000, move |_| increment(map, value)))
    }
}

fn observe() -> Timer {
    let histogram = Histogram::with_opts(HistogramOpts::new("pause_seconds", "Pauses.")).unwrap();
    timer(500, move |call| black_box(&histogram).observe((call % 16) as f64 * 1e-3))
}

/// A counter update, a phase sample, and a commit.
fn through_rust(area: &TempDir) -> [Timer; 3] {
    let publisher = Publisher::builder("bench").area_dir(area.path()).open();
    let phases: [_; PHASES] =
        std::array::from_fn(|number| publisher.phase(Kind::Young, &number.to_string()));
    let (mut writer, workers) =
        (publisher.writer(), &*Box::leak(publisher.workers(WORKERS).into()));
    let mut counter = publisher.counter("counter", Unit::Count);
    let record = move |worker, phase: usize, nanos| {
        black_box::<&Workers>(workers)
            .worker(worker)
            .record(phases[phase], Duration::from_nanos(nanos));
    };
    let update = timer(5000, move |_| black_box(&mut counter).add(1));
    let sample = timer(5000, move |call| record(0, call as usize % PHASES, call));
    let commit = commit_timer(record, move || {
        let mut pause = writer.begin(Kind::Young);
        pause.workers(workers);
        pause.commit();
    });
    assert!(publisher.error().is_none());
    [update, sample, commit]
}

/// The same. Each call is through a pointer, as a call into a shared library is.
fn through_c(area: &TempDir) -> [Timer; 3] {
    fn made<T>(make: impl FnOnce(Option<&mut MaybeUninit<T>>) -> tenured_status) -> T {
        let mut out = MaybeUninit::uninit();
        assert_eq!(make(Some(&mut out)), tenured_status::TENURED_OK);
        // SAFETY: the call succeeded.
        unsafe { out.assume_init() }
    }
    let (name, dir) = (c"bench".as_ptr(), CString::new(area.path().to_str().unwrap()).unwrap());
    // SAFETY: zero is each option's default, and every string outlives its call.
    let (publisher, counter, phases) = unsafe {
        let options = tenured_options { runtime: name, area_dir: dir.as_ptr(), ..mem::zeroed() };
        let publisher = made(|out| tenured_open(Some(&options), out));
        let phases: [_; PHASES] = std::array::from_fn(|number| {
            let name = CString::new(number.to_string()).unwrap();
            made(|out| tenured_declare_phase(publisher, TENURED_YOUNG, name.as_ptr(), out))
        });
        (publisher, made(|out| tenured_declare_counter(publisher, name, 0, out)), phases)
    };
    let writer = made(|out| tenured_writer_open(publisher, out));
    let workers = made(|out| tenured_workers_open(publisher, WORKERS, out));
    let add = black_box(tenured_counter_add as extern "C" fn(_, u64) -> _);
    let record = black_box(tenured_worker_record as extern "C" fn(_, _, _, _) -> _);
    let record =
        move |worker, phase: usize, nanos| _ = record(workers, worker, phases[phase], nanos);
    let update = timer(5000, move |_| _ = add(counter, 1));
    let sample = timer(5000, move |call| record(0, call as usize % PHASES, call));
    let commit = commit_timer(record, move || {
        tenured_pause_begin(writer, TENURED_YOUNG);
        tenured_pause_workers(writer, workers);
        assert_eq!(tenured_pause_commit(writer), tenured_status::TENURED_OK);
    });
    [update, sample, commit]
}

fn percentile(values: impl Iterator<Item = f64>, percent: usize) -> f64 {
    let mut values = Vec::from_iter(values);
    values.sort_by(f64::total_cmp);
    values[values.len() * percent / 100]
}

fn main() -> Result<ExitCode, libloading::Error> {
    let area = TempDir::new_in("/dev/shm").unwrap();
    let mut peers = [mmv_inc(&area)?, observe()];
    let mut subjects = [through_rust(&area), through_c(&area)];
    let round = |_| {
        let subjects = subjects.each_mut().map(|timers| timers.each_mut().map(|time| time()));
        (peers.each_mut().map(|time| time()), subjects)
    };
    let rounds = Vec::from_iter((0..ROUNDS).map(round));

    let targets = [
        ("counter update", "mmv_inc", 0, 1.0),
        ("worker's phase sample", "observe", 1, 0.25),
        ("pause of 8 workers by 16 phases", "observe", 1, 25.0),
    ];
    let mut status = ExitCode::SUCCESS;
    println!(
        "{:38} {:>8} {:>18} {:>7} {:>7} {:>7}",
        "", "ns", "peer, ns", "ratio", "p90", "target"
    );
    for (subject, language) in ["Rust", "C"].into_iter().enumerate() {
        for (work, (name, peer_name, peer, target)) in targets.into_iter().enumerate() {
            let pairs = || rounds.iter().map(|(peers, costs)| (costs[subject][work], peers[peer]));
            let cost = percentile(pairs().map(|(ours, _)| ours), 50);
            let peer_cost = percentile(pairs().map(|(_, theirs)| theirs), 50);
            let [ratio, high] =
                [50, 90].map(|at| percentile(pairs().map(|(ours, theirs)| ours / theirs), at));
            let verdict = if ratio <= target { "" } else { " MISSED" };
            println!(
                "{language:5} {name:32} {cost:8.1} {peer_name:>11} {peer_cost:6.1} {ratio:7.2} {high:7.2} {target:7.2}{verdict}"
            );
            if ratio > target {
                status = ExitCode::FAILURE;
            }
        }
    }
    Ok(status)
}
