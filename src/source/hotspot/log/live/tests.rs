//! Rotation and old content, with a stand-in that writes files as HotSpot does.

use std::ffi::{OsStr, OsString};
use std::fs::{self, File};
use std::io::Write;
use std::os::unix::fs::MetadataExt;
use std::path::PathBuf;
use std::time::SystemTime;

use tempfile::TempDir;

use super::*;
use crate::event::{Expectation, Kind, Pause, View};
use crate::host::{Directory, OpenFile};

const AGE: Duration = Duration::from_secs(1000);

struct Writer {
    dir: TempDir,
    open: Vec<(&'static str, File)>,
    rotations: usize,
}

impl Writer {
    fn new() -> Self {
        Self { dir: TempDir::new().unwrap(), open: Vec::new(), rotations: 0 }
    }

    fn write(&mut self, name: &'static str, text: &str) {
        if self.open.iter().all(|(open, _)| *open != name) {
            let file = File::options().append(true).create(true).open(self.dir.path().join(name));
            self.open.push((name, file.unwrap()));
        }
        let (_, file) = self.open.iter_mut().find(|(open, _)| *open == name).unwrap();
        file.write_all(text.as_bytes()).unwrap();
    }

    fn rotate(&mut self, file_count: usize) {
        self.open.retain(|(name, _)| *name != "gc.log");
        let archive = self.dir.path().join(format!("gc.log.{}", self.rotations % file_count));
        fs::rename(self.dir.path().join("gc.log"), archive).unwrap();
        self.rotations += 1;
        self.write("gc.log", "");
    }
}

impl OpenFiles for Writer {
    fn list(&mut self) -> Result<Vec<OpenFile>, Problem> {
        let describe = |(name, file): &(&str, File)| {
            let metadata = file.metadata().unwrap();
            let descriptor = if *name == "stdout" { 1 } else { 4 };
            OpenFile {
                descriptor,
                path: self.dir.path().join(name),
                id: (metadata.dev(), metadata.ino()),
                envelope: None,
            }
        };
        Ok(self.open.iter().map(describe).collect())
    }

    fn open(&self, file: &OpenFile) -> Result<File, Problem> {
        let same = File::open(&file.path)
            .ok()
            .filter(|opened| opened.metadata().unwrap().ino() == file.id.1);
        same.ok_or_else(|| advice::ABSENT.because("closed"))
    }

    fn directory(&self, _: &OpenFile) -> Result<Box<dyn Directory>, Problem> {
        Ok(Box::new(self.dir.path().to_owned()))
    }
}

impl Directory for PathBuf {
    fn names(&self, prefix: &OsStr) -> Vec<OsString> {
        let names = fs::read_dir(self).unwrap().map(|entry| entry.unwrap().file_name());
        names
            .filter(|name| name.as_encoded_bytes().starts_with(prefix.as_encoded_bytes()))
            .collect()
    }

    fn open(&self, name: &OsStr) -> Option<File> {
        File::open(self.join(name)).ok()
    }
}

/// Watches a JVM of [`AGE`], and gathers all that is reported.
struct Watcher {
    logs: Logs,
    perfdata: Option<perfdata::Facts>,
    report: Report,
}

impl Watcher {
    fn new(is_newborn: bool) -> Self {
        let logs = Logs::new(4242, AGE, is_newborn, Writers::default());
        Self { logs, perfdata: None, report: Report::default() }
    }

    fn with_perfdata(self, collector: &str, counted: &[Kind], uncounted: &[Kind]) -> Self {
        let (counted, uncounted) = (counted.to_vec(), uncounted.to_vec());
        let facts = perfdata::Facts {
            collector: Some(collector.into()),
            counted,
            uncounted,
            ..Default::default()
        };
        Self { perfdata: Some(facts), ..self }
    }

    fn poll(&mut self, writer: &mut Writer) {
        self.logs.followed.hurry();
        self.logs.poll(writer, self.perfdata.as_ref(), &mut self.report);
    }

    fn heard(&self) -> Vec<u32> {
        numbers(&self.report.events)
    }

    fn reasons(&self) -> Vec<&'static str> {
        self.logs.problems().iter().map(|problem| problem.reason.label).collect()
    }
}

fn pauses(events: &[Event]) -> impl Iterator<Item = &Pause> {
    events
        .iter()
        .filter_map(|event| if let Event::Pause(pause) = event { Some(pause) } else { None })
}

/// Each pause lasts its number in microseconds.
fn numbers(events: &[Event]) -> Vec<u32> {
    pauses(events).map(|pause| pause.duration.subsec_micros()).collect()
}

/// The lines of pause `id`, which ends at `id` seconds. The last alone is what `-Xlog:gc` gives.
fn lines(id: u32) -> [String; 3] {
    let ending =
        format!("Pause Full (G1 Compaction Pause) 9M->1M(64M) {}.{:03}ms", id / 1000, id % 1000);
    ["Pause Full (G1 Compaction Pause)", "Phase 1: Mark live objects 0.001ms", &ending]
        .map(|message| format!("[{}.000s][info][gc] GC({id}) {message}\n", id.min(999)))
}

fn log_of(ids: impl Iterator<Item = u32>) -> String {
    ids.flat_map(lines).collect()
}

const HEADER: &str = "[0.004s][info][gc] Using G1\n";

#[test]
fn however_rotations_fall_between_polls_each_pause_comes_once_and_whole() {
    const FILE_COUNT: usize = 5;
    for seed in 0..20 {
        let mut random = fastrand::Rng::with_seed(seed);
        let (mut writer, mut watcher) = (Writer::new(), Watcher::new(true));
        writer.write("gc.log", HEADER);
        watcher.poll(&mut writer);
        let mut unseen = 0;
        for line in (0..60).flat_map(lines) {
            writer.write("gc.log", &line);
            if random.u8(..4) == 0 {
                writer.rotate(FILE_COUNT);
                unseen += 1;
            }
            if random.u8(..12) == 0 || unseen == FILE_COUNT - 1 {
                watcher.poll(&mut writer);
                unseen = 0;
            }
        }
        watcher.logs.finish(None, &mut watcher.report);
        assert_eq!(watcher.heard(), Vec::from_iter(0..60), "seed {seed}");
        assert!(pauses(&watcher.report.events).all(|pause| pause.phases.len() == 1), "seed {seed}");
        assert_eq!(watcher.logs.gaps, 0, "seed {seed}");
    }
}

#[test]
fn files_that_were_overwritten_unread_are_a_gap() {
    let (mut writer, mut watcher) = (Writer::new(), Watcher::new(true));
    writer.write("gc.log", HEADER);
    watcher.poll(&mut writer);
    for id in 0..5 {
        writer.write("gc.log", &log_of(id..id + 1));
        writer.rotate(2);
    }
    watcher.poll(&mut writer);
    let mut heard = watcher.heard();
    heard.sort_unstable();
    assert_eq!((heard, watcher.logs.gaps), (vec![0, 3, 4], 1));
}

#[test]
fn a_log_that_rotated_before_it_was_found_is_read_from_its_first_file() {
    let (mut writer, mut watcher) = (Writer::new(), Watcher::new(true));
    for id in 0..3 {
        writer.write("gc.log", &log_of(id..id + 1));
        writer.rotate(5);
    }
    // The live file is empty at first, and so shows nothing of what it is.
    watcher.poll(&mut writer);
    writer.write("gc.log", &log_of(3..4));
    watcher.poll(&mut writer);
    assert_eq!(watcher.heard(), [0, 1, 2, 3]);
}

#[test]
fn a_file_that_was_truncated_and_has_grown_back_is_read_again_from_its_start() {
    let (mut writer, mut watcher) = (Writer::new(), Watcher::new(true));
    writer.write("gc.log", &log_of(0..2));
    watcher.poll(&mut writer);
    writer.open[0].1.set_len(0).unwrap();
    writer.write("gc.log", &log_of(2..6));
    watcher.poll(&mut writer);
    assert_eq!((watcher.heard(), watcher.logs.gaps), (Vec::from_iter(0..6), 1));
}

#[test]
fn only_the_end_of_a_long_past_is_read_and_it_is_all_backlog() {
    let mut writer = Writer::new();
    writer.write("gc.log", &log_of(0..15_000));
    let mut watcher = Watcher::new(false);
    watcher.poll(&mut writer);
    writer.write("gc.log", &log_of(15_000..15_001));
    watcher.poll(&mut writer);
    let past = numbers(&watcher.report.backlog);
    assert!(past.len() < 12_000 && past.last() == Some(&14_999), "{} pauses", past.len());
    assert_eq!(watcher.heard(), [15_000]);
}

#[test]
fn an_old_pause_that_might_have_had_more_lines_is_backlog_too() {
    let mut writer = Writer::new();
    writer.write(
        "gc.log",
        "[7.000s][info][gc] GC(7) Pause Full (Allocation Failure) 9M->1M(64M) 0.007ms\n",
    );
    let mut watcher = Watcher::new(false);
    watcher.poll(&mut writer);
    watcher.logs.finish(None, &mut watcher.report);
    assert_eq!((watcher.heard(), numbers(&watcher.report.backlog)), (vec![], vec![7]));
}

#[test]
fn an_earlier_run_in_the_same_file_is_neither_news_nor_backlog() {
    let mut writer = Writer::new();
    writer.write("stdout", &(log_of(0..9) + HEADER + &log_of(0..2)));
    let mut watcher = Watcher::new(true);
    // The file is older than the process, as one that is opened for appending is.
    watcher.logs.followed.birth.time =
        writer.open[0].1.metadata().unwrap().modified().unwrap() + Duration::from_nanos(1);
    while writer.open[0].1.metadata().unwrap().modified().unwrap()
        < watcher.logs.followed.birth.time
    {
        writer.write("stdout", "\n");
    }
    watcher.poll(&mut writer);
    assert_eq!((watcher.heard(), numbers(&watcher.report.backlog)), (vec![0, 1], vec![]));
}

#[test]
fn a_successor_that_takes_over_the_path_is_not_this_jvm() {
    let (mut writer, mut watcher) = (Writer::new(), Watcher::new(true));
    writer.write("gc.log", &log_of(0..2));
    watcher.poll(&mut writer);
    writer.write("gc.log", &log_of(2..3));
    writer.rotate(5);
    writer.write("gc.log", &(HEADER.to_owned() + &log_of(0..5)));
    watcher.logs.finish(None, &mut watcher.report);
    assert_eq!(watcher.heard(), [0, 1, 2]);
}

#[test]
fn two_logs_fill_each_others_holes_and_the_richer_one_gives_the_phases() {
    let (mut writer, mut watcher) = (Writer::new(), Watcher::new(true));
    for id in 0..9 {
        if id != 6 {
            writer.write("gc-thin.log", &lines(id)[2]);
        }
        if id != 4 {
            writer.write("gc.log", &lines(id).concat());
        }
        if id % 3 == 2 {
            watcher.poll(&mut writer);
        }
    }
    assert_eq!(watcher.heard(), Vec::from_iter(0..9));
    assert_eq!(pauses(&watcher.report.events).filter(|pause| !pause.phases.is_empty()).count(), 8);
}

#[test]
fn a_second_log_that_is_found_very_late_doubles_nothing() {
    let (mut writer, mut watcher) = (Writer::new(), Watcher::new(true));
    writer.write("gc.log", &log_of(0..1500));
    watcher.poll(&mut writer);
    writer.write("gc-2.log", &log_of(0..1501));
    watcher.poll(&mut writer);
    assert_eq!(watcher.heard(), Vec::from_iter(0..1501));
}

#[test]
fn a_log_only_explains_the_kinds_that_perfdata_counts() {
    let mut writer = Writer::new();
    let mut watcher =
        Watcher::new(true).with_perfdata("g1", &[Kind::Young, Kind::Full], &[Kind::Cycle]);
    watcher.poll(&mut writer);
    assert_eq!(watcher.reasons(), ["gc_log_needed"]);
    writer.write("gc.log", "");
    watcher.poll(&mut writer);
    assert_eq!(watcher.reasons(), [""; 0], "JDK 8's log is empty until its first pause");

    writer.write(
        "gc.log",
        "0.1: [GC pause (young) 7168K->2278K(65536K), 0.006 secs]\n0.3: [GC remark, 0.002 secs]\n",
    );
    watcher.poll(&mut writer);
    let views: Vec<_> =
        pauses(&watcher.report.events).map(|pause| (pause.kind, pause.view)).collect();
    assert_eq!(views, [(Kind::Young, View::Detail), (Kind::Cycle, View::Whole)]);
    assert_eq!(watcher.reasons(), ["gc_log_thin"]);
}

#[test]
fn the_end_of_a_calm_spell_has_the_log_read_at_once() {
    let mut writer = Writer::new();
    let mut watcher = Watcher::new(true).with_perfdata("g1", &[Kind::Full], &[]);
    watcher.poll(&mut writer);
    watcher.logs.set_calm(true);
    writer.write("gc.log", &lines(1).concat());
    (0..8).for_each(|_| watcher.poll(&mut writer));

    writer.write("gc.log", &lines(2).concat());
    watcher.logs.set_calm(false);
    assert_eq!(watcher.logs.followed.time_to_next_read(), Duration::ZERO);
    let next = watcher.logs.poll(&mut writer, watcher.perfdata.as_ref(), &mut watcher.report);
    assert!(next < Duration::from_secs(1), "{next:?}");
    assert_eq!(watcher.heard(), [1, 2]);
}

#[test]
fn zgc_needs_more_than_the_gc_tag() {
    let mut writer = Writer::new();
    let mut watcher = Watcher::new(true).with_perfdata("zgc", &[], &[Kind::Cycle]);
    writer
        .write("gc.log", "[0.2s][info][gc] GC(0) Garbage Collection (Warmup) 12M(19%)->28M(44%)\n");
    watcher.poll(&mut writer);
    let [problem] = &watcher.logs.problems()[..] else { panic!("{:?}", watcher.reasons()) };
    assert_eq!(problem.reason.label, "gc_log_needed");
    assert!(problem.fix().contains("jcmd 4242 VM.log") && problem.fix().contains("gc+phases"));
    assert!(!watcher.report.events.contains(&Event::Expect(Expectation::Pauses(Kind::Cycle))));
}

#[test]
fn a_programs_own_log_is_left_alone_until_the_collector_writes_to_it() {
    let (mut writer, mut watcher) = (Writer::new(), Watcher::new(false));
    let chatter = "[2026-12-25 10:00:00] [INFO] [GC worker] Using G1 (or not) for Pause Young\n"
        .repeat(20_000);
    for name in ["stdout", "server.log"] {
        writer.write(name, &chatter);
    }
    watcher.poll(&mut writer);
    assert!(!watcher.logs.is_reading());

    writer.write("stdout", &(log_of(7..8) + &chatter + &log_of(8..9)));
    watcher.poll(&mut writer);
    assert_eq!(watcher.heard(), [7, 8]);
}

#[test]
fn dates_become_uptimes() {
    let (mut writer, mut watcher) = (Writer::new(), Watcher::new(true));
    let ended = watcher.logs.followed.birth.time + Duration::from_secs(990);
    let millis = ended.duration_since(SystemTime::UNIX_EPOCH).unwrap().as_millis();
    writer.write("gc.log", &format!("[{millis}ms] GC(0) Pause Remark 45M->45M(80M) 5.600ms\n"));
    watcher.poll(&mut writer);
    let end = pauses(&watcher.report.events).next().unwrap().end().unwrap();
    assert!(end.abs_diff(Duration::from_secs(990)) <= Duration::from_millis(1), "{end:?}");
}

/// A line of `-Xlog:gc::timemillis` for pause `id`, which ended `ago`.
fn dated_line(id: u32, ago: Duration) -> String {
    let millis = (SystemTime::UNIX_EPOCH.elapsed().unwrap() - ago).as_millis();
    format!("[{millis}ms] GC({id}) Pause Remark 45M->45M(80M) 0.{id:03}ms\n")
}

#[test]
fn a_forward_step_of_the_wall_clock_loses_no_pause_and_moves_none() {
    const STEP: Duration = Duration::from_secs(3600);
    for is_found_before_the_step in [true, false] {
        let (mut writer, mut watcher) = (Writer::new(), Watcher::new(true));
        // The clock is as it is after the step, so all that came before the step is put back.
        watcher.logs.followed.birth.time -= STEP;
        writer.write("gc.log", &dated_line(1, STEP + Duration::from_secs(100)));
        if is_found_before_the_step {
            watcher.poll(&mut writer);
        }
        writer.write("gc.log", &dated_line(2, Duration::from_secs(50)));
        watcher.poll(&mut writer);
        watcher.logs.finish(None, &mut watcher.report);
        let ends = pauses(&watcher.report.events).map(|pause| pause.end().unwrap().as_secs_f64());
        let tens = Vec::from_iter(ends.map(|seconds| (seconds / 10.0).round()));
        assert_eq!((watcher.heard(), tens), (vec![1, 2], vec![90.0, 95.0]));
    }
}

#[test]
fn a_step_between_a_jvm_s_start_and_its_discovery_loses_no_pause() {
    let (mut writer, mut watcher) = (Writer::new(), Watcher::new(true));
    writer.write("gc.log", &(HEADER.to_owned() + &log_of(0..3)));
    watcher.logs.followed.birth.time += Duration::from_secs(3600);
    watcher.poll(&mut writer);
    assert_eq!(watcher.heard(), [0, 1, 2]);
}

#[test]
fn it_settles_once_it_has_caught_up() {
    let (mut writer, mut watcher) = (Writer::new(), Watcher::new(true));
    writer.write("gc.log", &log_of(0..15_000));
    assert!(!watcher.logs.has_settled());
    watcher.poll(&mut writer);
    assert!(!watcher.logs.has_settled() && watcher.heard().len() < 15_000);
    watcher.poll(&mut writer);
    assert!(watcher.logs.has_settled() && watcher.heard().len() == 15_000);
}
