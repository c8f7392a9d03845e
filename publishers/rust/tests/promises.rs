//! Publishing never blocks, and never breaks its host.

#![allow(unsafe_code, reason = "only the kernel and the allocator can witness these promises")]

use std::alloc::{GlobalAlloc, Layout, System};
use std::fs::{self, File};
use std::hint::black_box;
use std::io::{self, Read, Write};
use std::os::fd::AsFd;
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::ExitStatusExt;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};
use std::process::ExitStatus;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, UNIX_EPOCH};

use tempfile::TempDir;
use tenured_publish::area::is_alive;
use tenured_publish::{
    Concurrent, Error, Incident, Kind, Limit, Publisher, RememberedSet, Sizes, Timestamp, Tuning,
    Unit,
};

const PANICKED: i32 = 1;
const ALLOCATED: i32 = 2;

static MAY_ALLOCATE: AtomicBool = AtomicBool::new(true);

#[global_allocator]
static ALLOCATOR: Witness = Witness;

struct Witness;

// SAFETY: every request goes to the system's allocator unchanged, or ends the process.
unsafe impl GlobalAlloc for Witness {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        if !MAY_ALLOCATE.load(Relaxed) {
            exit(ALLOCATED);
        }
        // SAFETY: the caller's promises are passed on.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        if !MAY_ALLOCATE.load(Relaxed) {
            exit(ALLOCATED);
        }
        // SAFETY: the caller's promises are passed on.
        unsafe { System.dealloc(pointer, layout) }
    }
}

fn exit(status: i32) -> ! {
    // SAFETY: it has no preconditions.
    unsafe { libc::_exit(status) }
}

/// An area, and the sole right to run: a fork copies the descriptors of every thread, and would
/// keep another test's segment alive if it came during that one's set-up.
fn area() -> (TempDir, MutexGuard<'static, ()>) {
    static TURN: Mutex<()> = Mutex::new(());
    (TempDir::new().unwrap(), TURN.lock().unwrap_or_else(PoisonError::into_inner))
}

/// Starts a forked child, and returns the way to wait for it.
fn fork(child: impl FnOnce()) -> impl FnOnce() -> ExitStatus {
    // SAFETY: the child never returns, and the harness's other threads hold no lock that it needs.
    let pid = unsafe { libc::fork() };
    assert!(pid >= 0);
    if pid == 0 {
        exit(catch_unwind(AssertUnwindSafe(child)).map_or(PANICKED, |()| 0));
    }
    move || {
        let mut status = 0;
        // SAFETY: `status` is there to be written.
        assert_eq!(unsafe { libc::waitpid(pid, &mut status, 0) }, pid);
        ExitStatus::from_raw(status)
    }
}

/// Runs `work` and exits. An allocation ends the process, and so does any system call.
fn run_confined(work: &mut dyn FnMut()) -> ! {
    use libc::{BPF_ABS, BPF_JEQ, BPF_JMP, BPF_LD, BPF_RET, BPF_W};
    let step = |code: u32, k, jf| libc::sock_filter { code: code as u16, jt: 0, jf, k };
    let mut steps = [
        step(BPF_LD | BPF_W | BPF_ABS, 0, 0),
        step(BPF_JMP | BPF_JEQ, libc::SYS_exit_group as u32, 1),
        step(BPF_RET, libc::SECCOMP_RET_ALLOW, 0),
        step(BPF_RET, libc::SECCOMP_RET_KILL_PROCESS, 0),
    ];
    let filter = libc::sock_fprog { len: steps.len() as u16, filter: steps.as_mut_ptr() };
    // SAFETY: each call takes the arguments that it is given, and `filter` outlives the last.
    unsafe {
        assert_eq!(libc::prctl(libc::PR_SET_DUMPABLE, 0_usize), 0);
        assert_eq!(libc::prctl(libc::PR_SET_NO_NEW_PRIVS, 1_usize, 0_usize, 0_usize, 0_usize), 0);
        let mode = libc::SECCOMP_MODE_FILTER as usize;
        assert_eq!(libc::prctl(libc::PR_SET_SECCOMP, mode, &raw const filter), 0);
    }
    MAY_ALLOCATE.store(false, Relaxed);
    work();
    exit(0)
}

/// Sets up, and returns work that uses every method that is not set-up, and laps the ring.
fn collector(publisher: &Publisher) -> impl FnMut() + use<> {
    let phases = Vec::from_iter((0..16).map(|n| publisher.phase(Kind::Young, &format!("p{n}"))));
    let (item, mark) =
        (publisher.work_item(phases[0], "items"), publisher.concurrent_phase("mark"));
    let (step, cause) = (publisher.step(Kind::Young, "step"), publisher.cause("cause"));
    let (mut counter, gauge) =
        (publisher.counter("a", Unit::Count), publisher.gauge("b", Unit::Ratio));
    let (mut writer, workers, space) =
        (publisher.writer(), publisher.workers(8), publisher.space("c"));
    let (publisher, sizes) = (publisher.clone(), Sizes { heap_used: Some(1), ..Sizes::default() });
    move || {
        for round in 0..500 {
            counter.add(1);
            gauge.set(0.5);
            space.set(round, None, None);
            publisher.set_heap(sizes);
            publisher.set_tuning(Tuning { processors: Some(2), ..Tuning::default() });
            writer.begin(Kind::Young).park();
            for worker in (0..8).map(|number| workers.worker(number)) {
                phases.iter().for_each(|&phase| worker.record(phase, Duration::from_nanos(round)));
                worker.time(phases[0], || worker.count(item, round));
            }
            let mut pause = writer.resume().unwrap();
            pause.step(step).cause(cause).before(sizes).after(sizes).promoted(1).survived(2);
            pause.lap(phases[1]).workers(&workers).stop();
            pause.commit();
            writer.past(Kind::Full, Timestamp::now(), Duration::ZERO).commit();
            writer.concurrent(mark, Concurrent::since(Timestamp::now()));
            writer.remembered_set(RememberedSet::default());
            writer.incident(Incident::AllocationStall, None);
        }
    }
}

fn open(area: impl AsRef<Path>) -> Publisher {
    Publisher::builder("test").area_dir(area.as_ref()).open()
}

fn segments(area: &TempDir) -> Vec<PathBuf> {
    fs::read_dir(area).unwrap().map(|entry| entry.unwrap().path()).collect()
}

#[test]
fn publishing_makes_no_allocation_and_no_system_call() {
    let (area, _turn) = area();
    let status = fork(|| run_confined(&mut collector(&open(&area))))();
    assert!(status.success(), "{status}; SIGSYS can also mean a clock source with no vDSO");
    let written = fs::read(&segments(&area)[0]).unwrap();
    assert!(written[written.len() - 4096..].iter().any(|&byte| byte != 0), "the ring was filled");
}

#[test]
fn the_confinement_would_notice_either() {
    let _turn = area();
    let allocating = fork(|| run_confined(&mut || drop(black_box(Box::new(1)))))();
    assert_eq!(allocating.code(), Some(ALLOCATED));
    let calling = fork(|| run_confined(&mut std::thread::yield_now))();
    assert_eq!(calling.signal(), Some(libc::SIGSYS));
}

#[test]
fn a_failed_set_up_gives_handles_that_do_nothing_and_a_reason() {
    let (area, _turn) = area();
    let publisher = open(area.path().join("no/such"));
    collector(&publisher)();
    assert!(!publisher.is_publishing());
    let error = publisher.error().unwrap().to_string();
    assert!(error.contains("no/such: No such file or directory"), "{error}");
}

#[test]
fn a_forked_child_cannot_touch_its_parents_segment_and_can_open_its_own() {
    let (area, _turn) = area();
    let publisher = open(&area);
    let mut work = collector(&publisher);
    let path = segments(&area).remove(0);
    let before = fs::read(&path).unwrap();
    let status = fork(|| {
        work();
        assert!(matches!(publisher.error(), Some(Error::Forked)));
        // It may well be mapped where the parent's was, which dropping that one must not undo.
        let own = open(&area);
        drop((work, publisher));
        collector(&own)();
        assert!(own.error().is_none());
    })();
    assert!(status.success(), "{status}");
    assert!(fs::read(&path).unwrap() == before);
    assert_eq!(segments(&area).len(), 2);
}

#[test]
fn a_segment_dies_with_its_last_handle_even_while_a_forked_child_lives() {
    let (area, _turn) = area();
    let gauge = open(&area).gauge("last", Unit::Count);
    let segment = File::open(&segments(&area)[0]).unwrap();
    let (mut released, mut release) = io::pipe().unwrap();
    let wait = fork(|| released.read_exact(&mut [0]).unwrap());
    let lived = is_alive(segment.as_fd()).unwrap();
    drop(gauge);
    let lives = is_alive(segment.as_fd()).unwrap();
    release.write_all(&[0]).unwrap();
    assert!(wait().success());
    assert_eq!((lived, lives), (true, false));
}

#[test]
fn a_publisher_creates_the_area_for_all_users() {
    let (home, _turn) = area();
    let dir = home.path().join("area");
    assert!(open(&dir).is_publishing());
    assert_eq!(fs::metadata(dir).unwrap().permissions().mode() & 0o7777, 0o1777);
}

#[test]
fn with_no_daemon_dead_segments_do_not_pile_up() {
    let (area, _turn) = area();
    let _running = open(&area);
    let mut kept = segments(&area);
    kept.push(area.path().join("not ours"));
    fs::write(&kept[1], "").unwrap();
    (0..5).for_each(|_| drop(open(&area)));
    assert_eq!(segments(&area).len(), 7, "a daemon is given time to find them");

    for path in segments(&area) {
        File::open(path).unwrap().set_modified(UNIX_EPOCH).unwrap();
    }
    let _next = open(&area);
    assert_eq!(segments(&area).len(), 3);
    assert!(kept.iter().all(|path| path.exists()));
}

#[test]
fn each_limit_is_refused_by_name() {
    let (area, _turn) = area();
    let phases = |publisher: &Publisher, count: usize| {
        let mut writer = publisher.writer();
        let mut pause = writer.begin(Kind::Full);
        (0..count).for_each(|n| _ = pause.lap(publisher.phase(Kind::Full, &n.to_string())));
        pause.commit();
    };
    type Use<'a> = &'a dyn Fn(&Publisher, usize);
    let cases: [(Limit, usize, Use); 5] = [
        (Limit::Writers, 1, &|publisher, count| {
            drop(Vec::from_iter((0..count).map(|_| publisher.writer())))
        }),
        (Limit::Names, 512, &|publisher, count| {
            (0..count).for_each(|n| _ = publisher.cause(&n.to_string()))
        }),
        (Limit::Name, 56, &|publisher, len| _ = publisher.cause(&"x".repeat(len))),
        (Limit::Measures, 240, &phases),
        (Limit::Workers, 1024, &|publisher, count| _ = publisher.workers(count).worker(count - 1)),
    ];
    for (limit, most, use_up) in cases {
        let publisher = open(&area);
        use_up(&publisher, most);
        assert!(publisher.error().is_none(), "{limit:?}");
        use_up(&publisher, most + 1);
        assert!(
            matches!(publisher.error(), Some(Error::Limit(found)) if found == limit),
            "{limit:?}"
        );
    }
}
