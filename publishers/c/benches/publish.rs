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
use tenured_publish::{Kind, Publisher, Unit};

const WORKERS: usize = 8;
const PHASES: usize = 16;
/// Each is short enough that most run uninterrupted, even on a busy machine.
const BATCHES: usize = 2001;

/// The median nanoseconds of a call, over batches of `calls`.
fn time(calls: u64, mut work: impl FnMut(u64)) -> f64 {
    median(|| {
        let began = Instant::now();
        (0..calls).for_each(&mut work);
        began.elapsed().as_nanos() as f64 / calls as f64
    })
}

fn median(sample: impl FnMut() -> f64) -> f64 {
    let mut samples: Vec<_> = std::iter::repeat_with(sample).take(BATCHES).collect();
    samples.sort_by(f64::total_cmp);
    samples[BATCHES / 2]
}

fn mmv_inc() -> Result<f64, libloading::Error> {
    type Opaque = *mut c_void;
    type Text = *const c_char;
    type AddMetric =
        extern "C" fn(Opaque, Text, c_int, c_int, c_int, u32, c_int, Text, Text) -> c_int;
    const TYPE_U64: c_int = 3;
    const SEMANTICS_COUNTER: c_int = 1;

    let dir = TempDir::new().unwrap();
    fs::create_dir(dir.path().join("mmv")).unwrap();
    // SAFETY: there is no other thread, and the signatures are those of `pcp/mmv_stats.h`.
    unsafe {
        env::set_var("PCP_TMP_DIR", dir.path());
        let mmv = Library::new("libpcp_mmv.so.1")?;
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
        let nanos = time(10_000, |_| increment(map, value));
        assert_eq!(*value.cast::<u64>(), 10_000 * BATCHES as u64);
        Ok(nanos)
    }
}

fn observe() -> f64 {
    let histogram = Histogram::with_opts(HistogramOpts::new("pause_seconds", "Pauses.")).unwrap();
    time(2000, |call| black_box(&histogram).observe((call % 16) as f64 * 1e-3))
}

/// A counter update, a phase sample, and a commit.
fn through_rust(area: &TempDir) -> [f64; 3] {
    let publisher = Publisher::builder("bench").area_dir(area.path()).open();
    let phases: [_; PHASES] =
        std::array::from_fn(|it| publisher.phase(Kind::Young, &it.to_string()));
    let (mut writer, workers) = (publisher.writer(), publisher.workers(WORKERS));
    let mut counter = publisher.counter("counter", Unit::Count);
    let record = |worker, phase: usize, nanos| {
        black_box(&workers).worker(worker).record(phases[phase], Duration::from_nanos(nanos));
    };
    let update = time(10_000, |_| black_box(&mut counter).add(1));
    let sample = time(10_000, |call| record(0, call as usize % PHASES, call));
    let commit = time_commit(record, || {
        let mut pause = writer.begin(Kind::Young);
        pause.workers(&workers);
        pause.commit();
    });
    assert!(publisher.error().is_none());
    [update, sample, commit]
}

/// The same. Each call is through a pointer, as a call into a shared library is.
fn through_c(area: &TempDir) -> [f64; 3] {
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
        let phases: [_; PHASES] = std::array::from_fn(|it| {
            let name = CString::new(it.to_string()).unwrap();
            made(|out| tenured_declare_phase(publisher, TENURED_YOUNG, name.as_ptr(), out))
        });
        (publisher, made(|out| tenured_declare_counter(publisher, name, 0, out)), phases)
    };
    let writer = made(|out| tenured_writer_open(publisher, out));
    let workers = made(|out| tenured_workers_open(publisher, WORKERS, out));
    let add = black_box(tenured_counter_add as extern "C" fn(_, u64) -> _);
    let record = black_box(tenured_worker_record as extern "C" fn(_, _, _, _) -> _);
    let record = |worker, phase: usize, nanos| _ = record(workers, worker, phases[phase], nanos);
    let update = time(10_000, |_| _ = add(counter, 1));
    let sample = time(10_000, |call| record(0, call as usize % PHASES, call));
    let commit = time_commit(record, || {
        tenured_pause_begin(writer, TENURED_YOUNG);
        tenured_pause_workers(writer, workers);
        assert_eq!(tenured_pause_commit(writer), tenured_status::TENURED_OK);
    });
    [update, sample, commit]
}

/// Times `commit` alone, with fresh samples each time. One reading of the clock is part of the result.
fn time_commit(record: impl Fn(usize, usize, u64), mut commit: impl FnMut()) -> f64 {
    let mut nanos = 1_u64;
    median(|| {
        for slot in 0..WORKERS * PHASES {
            nanos = nanos * 48_271 % 2_147_483_647;
            record(slot / PHASES, slot % PHASES, nanos);
        }
        let began = Instant::now();
        commit();
        began.elapsed().as_nanos() as f64
    })
}

fn main() -> Result<ExitCode, libloading::Error> {
    let area = TempDir::new_in("/dev/shm").unwrap();
    let (mmv_inc, observe) = (mmv_inc()?, observe());
    let targets = [
        ("counter update", "mmv_inc", mmv_inc, 1.0),
        ("worker's phase sample", "observe", observe, 0.25),
        ("pause of 8 workers by 16 phases", "observe", observe, 25.0),
    ];
    let mut status = ExitCode::SUCCESS;
    println!("{:38} {:>8} {:>18} {:>7} {:>7}", "", "ns", "peer, ns", "ratio", "target");
    for (language, costs) in [("Rust", through_rust(&area)), ("C", through_c(&area))] {
        for (cost, (work, peer, peer_cost, target)) in costs.into_iter().zip(targets) {
            let ratio = cost / peer_cost;
            let verdict = if ratio <= target { "" } else { " MISSED" };
            println!(
                "{language:5} {work:32} {cost:8.1} {peer:>11} {peer_cost:6.1} {ratio:7.2} {target:7.2}{verdict}"
            );
            if ratio > target {
                status = ExitCode::FAILURE;
            }
        }
    }
    Ok(status)
}
