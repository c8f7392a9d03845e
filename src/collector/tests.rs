//! The collector against sources that a test scripts.

use std::sync::OnceLock;
use std::sync::mpsc::{self, Receiver, Sender, TryRecvError};
use std::thread;
use std::time::{Duration, Instant, SystemTime};

use tenured_testkit::wait_until;

use super::*;
use crate::collector::Runtime;
use crate::event::{Event, Identity, Pause, Report};
use crate::problem::Problem;
use crate::source::{Intake, Polled, Source};

enum Cue {
    Hang(Receiver<()>),
    /// Be no runtime after all, and hang in being dropped.
    HangInClosing(Receiver<()>),
    Panic,
    Tell(Box<Report>),
}

/// Exits when its sender is dropped.
struct Actor {
    identity: Option<Identity>,
    cues: Receiver<Cue>,
    closes_after: Option<Receiver<()>>,
}

impl Drop for Actor {
    fn drop(&mut self) {
        self.closes_after.as_ref().inspect(|until| _ = until.recv());
    }
}

impl Source for Actor {
    fn poll(&mut self, report: &mut Report) -> Polled {
        report.identity = self.identity.take();
        match self.cues.try_recv() {
            Ok(Cue::Hang(until)) => _ = until.recv(),
            Ok(Cue::HangInClosing(until)) => {
                self.closes_after = Some(until);
                return Polled::Ignored;
            }
            Ok(Cue::Panic) => panic!("on cue"),
            Ok(Cue::Tell(news)) => *report = *news,
            Err(TryRecvError::Empty) => {}
            Err(TryRecvError::Disconnected) => return Polled::Exited,
        }
        Polled::AgainWithin(Duration::from_millis(4))
    }
}

struct Cast(Vec<Actor>);

impl Finder for Cast {
    fn scan(&mut self, intake: &mut dyn Intake) -> Vec<Problem> {
        self.0.drain(..).for_each(|actor| _ = intake.offer(1000, Box::new(actor)));
        Vec::new()
    }
}

const HOUR: Duration = Duration::from_secs(3600);

/// Starts one runtime for each age, with its index as its pid.
fn stage<const N: usize>(settings: Settings, ages: [Duration; N]) -> (Collector, [Sender<Cue>; N]) {
    let mut cast = Vec::new();
    let cues = ages.map(|age| {
        let (cue, cues) = mpsc::channel();
        let (pid, started) = (cast.len().to_string().into(), Some(SystemTime::now() - age));
        let identity = Some(Identity { pid, started, ..Default::default() });
        cast.push(Actor { identity, cues, closes_after: None });
        cue
    });
    let collector =
        Collector::start(&settings, &Default::default(), vec![Box::new(Cast(cast))]).unwrap();
    wait_until("it is ready", || collector.fleet().is_ready().then_some(()));
    (collector, cues)
}

fn find(collector: &Collector, pid: &str) -> Option<Arc<Runtime>> {
    collector.fleet().snapshot().runtimes.into_iter().find(|runtime| runtime.identity.pid == pid)
}

/// Waits until the runtime `0` has exactly these problems, and returns it.
#[track_caller]
fn with_problems(collector: &mut Collector, expected: &[&Reason]) -> Arc<Runtime> {
    wait_until(&format!("its problems are {expected:?}"), || {
        collector.supervise();
        let runtime = find(collector, "0")?;
        let reasons = Vec::from_iter(runtime.problems.iter().map(|problem| problem.reason));
        (reasons == expected).then_some(runtime)
    })
}

/// Has the runtime `0` begin a pause.
fn begin_a_pause(collector: &Collector, actor: &Sender<Cue>) {
    let pause_in_progress = Some(Duration::from_secs(1));
    actor.send(Cue::Tell(Box::new(Report { pause_in_progress, ..Report::default() }))).unwrap();
    wait_until("its pause is seen", || find(collector, "0")?.pause_in_progress);
}

#[test]
fn only_a_runtime_past_the_minimum_age_is_exported_or_lingers() {
    let settings = Settings { min_age: HOUR, linger: HOUR, ..Default::default() };
    let (collector, cues) = stage(settings, [Duration::ZERO, 2 * HOUR]);
    assert!(find(&collector, "0").is_none());
    assert!(find(&collector, "1").is_some_and(|runtime| runtime.exited.is_none()));

    drop(cues);
    wait_until("the old one has exited", || find(&collector, "1")?.exited);
    wait_until("the young one has gone", || (collector.context.seats.taken() == 1).then_some(()));
    assert!(find(&collector, "0").is_none());
}

#[test]
fn an_exited_runtime_goes_after_lingering_and_frees_its_seat() {
    let settings = Settings { linger: Duration::from_millis(20), ..Default::default() };
    let (collector, cues) = stage(settings, [HOUR]);
    assert!(collector.context.seats.taken() > 0);
    drop(cues);
    wait_until("its seat is free", || (collector.context.seats.taken() == 0).then_some(()));
    assert!(find(&collector, "0").is_none());
}

#[test]
fn a_hung_read_is_reported_and_the_others_are_still_read() {
    let (mut collector, _hung) = hang_is_left_behind(Cue::Hang);
    with_problems(&mut collector, &[]);
}

#[test]
fn a_hung_close_is_treated_as_a_hung_read() {
    let (collector, _hung) = hang_is_left_behind(Cue::HangInClosing);
    wait_until("it has gone", || find(&collector, "0").is_none().then_some(()));
}

/// Returns as the hang ends.
fn hang_is_left_behind(hang: fn(Receiver<()>) -> Cue) -> (Collector, Sender<Cue>) {
    let (mut collector, [hung, other]) = stage(Settings::default(), [HOUR, HOUR]);
    begin_a_pause(&collector, &hung);
    let (_release, until) = mpsc::channel();
    hung.send(hang(until)).unwrap();
    let stalled = with_problems(&mut collector, &[&READ_STALLED]);
    assert_eq!(stalled.pause_in_progress, None, "nobody can tell when that pause ends");

    drop(other);
    wait_until("the other's exit is seen", || find(&collector, "1")?.exited);
    (collector, hung)
}

struct SlowCast(Receiver<()>, Cast);

impl Finder for SlowCast {
    fn scan(&mut self, intake: &mut dyn Intake) -> Vec<Problem> {
        _ = self.0.recv();
        self.1.scan(intake)
    }
}

#[test]
fn readiness_waits_for_a_slow_first_scan() {
    let ((release, until), (_cue, cues)) = (mpsc::channel(), mpsc::channel());
    let identity = Identity { started: Some(SystemTime::now() - HOUR), ..Default::default() };
    let cast = Cast(vec![Actor { identity: Some(identity), cues, closes_after: None }]);
    let finders = vec![Box::new(SlowCast(until, cast)) as _];
    let collector = Collector::start(&Settings::default(), &Default::default(), finders).unwrap();
    wait_until("the scan has been left behind", || {
        collector.context.scheduler.relieve().unwrap();
        collector.context.scheduler.stuck_for(2 * PATIENCE).pop()
    });
    assert!(!collector.fleet().is_ready());

    drop(release);
    wait_until("it is ready", || collector.fleet().is_ready().then_some(()));
    assert!(find(&collector, "").is_some());
}

/// Never settles, and tells at each poll whether the fleet was ready by then.
struct Restless(Arc<OnceLock<Fleet>>, Sender<bool>);

impl Source for Restless {
    fn poll(&mut self, _: &mut Report) -> Polled {
        _ = self.1.send(self.0.wait().is_ready());
        Polled::AgainWithin(Duration::from_millis(4))
    }

    fn has_settled(&self) -> bool {
        false
    }
}

struct Overdue(Option<Restless>);

impl Finder for Overdue {
    fn scan(&mut self, intake: &mut dyn Intake) -> Vec<Problem> {
        if let Some(source) = self.0.take() {
            thread::sleep(STALL_LIMIT);
            _ = intake.offer(1000, Box::new(source));
        }
        Vec::new()
    }
}

#[test]
fn readiness_that_is_overdue_waits_for_a_second_poll_and_no_more() {
    let (fleet, (was_ready, polls)) = (Arc::new(OnceLock::new()), mpsc::channel());
    let finders = vec![Box::new(Overdue(Some(Restless(Arc::clone(&fleet), was_ready)))) as _];
    let collector = Collector::start(&Settings::default(), &Default::default(), finders).unwrap();
    fleet.get_or_init(|| collector.fleet().clone());
    assert_eq!(Vec::from_iter(polls.iter().take(3)), [false, false, true]);
}

#[test]
fn a_panic_costs_one_runtime_until_its_next_good_poll() {
    let (mut collector, [buggy, other]) = stage(Settings::default(), [HOUR, HOUR]);
    begin_a_pause(&collector, &buggy);
    buggy.send(Cue::Panic).unwrap();
    with_problems(&mut collector, &[&INTERNAL_ERROR]);
    drop(other);
    wait_until("the other's exit is seen", || find(&collector, "1")?.exited);
    assert_eq!(with_problems(&mut collector, &[]).pause_in_progress, None);
}

#[test]
fn a_runtime_that_becomes_unreadable_has_no_pause_in_progress() {
    static GARBLED: Reason =
        Reason { label: "garbled", severity: Severity::Unreadable, meaning: "", fix: "" };
    let (mut collector, [actor]) = stage(Settings::default(), [HOUR]);
    begin_a_pause(&collector, &actor);
    let problems = Some(vec![GARBLED.because("on cue")]);
    actor.send(Cue::Tell(Box::new(Report { problems, ..Report::default() }))).unwrap();
    assert_eq!(with_problems(&mut collector, &[&GARBLED]).pause_in_progress, None);
}

#[test]
fn no_scrape_waits_for_a_burst_of_events() {
    snapshot_falls_within_a_burst(|events| Report { events, ..Report::default() });
    snapshot_falls_within_a_burst(|backlog| Report { backlog, ..Report::default() });
}

/// The pauses share one name, whose count of references tells how many are still to be absorbed.
/// Under the fleet's lock, no snapshot could both begin and end in the middle of them.
fn snapshot_falls_within_a_burst(report: fn(Vec<Event>) -> Report) {
    const BURST: usize = 20_000;
    let (collector, [actor]) = stage(Settings::default(), [HOUR]);
    // A busy machine may keep this thread from running for the whole of one burst.
    wait_until("a snapshot is taken in the middle of a burst", || {
        let cause = Arc::<str>::from("a cause that is too long to be stored inline");
        let pause = Pause { cause: Some(Arc::clone(&cause).into()), ..Pause::default() };
        actor.send(Cue::Tell(Box::new(report(vec![Event::Pause(pause); BURST])))).unwrap();
        let left = || Arc::strong_count(&cause);
        let sent = Instant::now();
        while left() > BURST * 3 / 4 && sent.elapsed() < Duration::from_secs(5) {
            thread::sleep(Duration::from_micros(50));
        }
        let had_begun = left() <= BURST * 3 / 4;
        collector.fleet().snapshot();
        (had_begun && left() > BURST / 4).then_some(())
    });
}

#[test]
fn a_runtime_past_the_limit_is_a_problem_of_the_host() {
    let settings = Settings {
        max_runtimes_per_user: NonZeroUsize::MIN,
        scan_interval: HOUR,
        ..Default::default()
    };
    let (collector, _cues) = stage(settings, [HOUR, HOUR]);
    let snapshot = collector.fleet().snapshot();
    assert_eq!(snapshot.runtimes.len(), 1);
    assert_eq!(snapshot.problems[0].reason, &USER_LIMIT);
}
