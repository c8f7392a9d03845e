//! One runtime's life in the daemon: tracked, exported, lingering after its exit, gone.

use std::cell::Cell;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::time::{Duration, Instant};

use tracing::{debug, info};

use super::announce::Announcer;
use super::descriptors::Waiting;
use super::inquest::Inquest;
use super::scheduler::{Job, Next};
use super::seats::Seat;
use super::{Application, Context, INTERNAL_ERROR, Setup};
use crate::collector::{Runtime, RuntimeId};
use crate::event::{Event, Identity, Name, Report};
use crate::host::kernel::Monitor;
use crate::own::{OWN, guarded};
use crate::problem::Problem;
use crate::source::{Polled, Source};

/// A source that panicked is tried again, seldom, since only it can tell when its runtime exits.
const RETRY_AFTER_PANIC: Duration = Duration::from_secs(10);
const RETRY_FOR_DESCRIPTORS: Duration = Duration::from_secs(4);
/// A report with more events than this is absorbed into a copy, so that no scrape waits for it.
const EVENTS_UNDER_LOCK_MAX: usize = 64;
/// Findings age even when nothing happens, so a report with no news is absorbed this often.
const SILENCE_MAX: Duration = Duration::from_millis(900);

thread_local! {
    /// Events are large, so the room for them is passed on from poll to poll.
    static SPARE_EVENTS: Cell<Vec<Event>> = const { Cell::new(Vec::new()) };
}

pub struct Watch {
    id: RuntimeId,
    context: Arc<Context>,
    /// `None` once the runtime has exited.
    source: Option<Box<dyn Source>>,
    /// `None` until the source has said who the runtime is.
    member: Option<Member>,
    /// The daemon's readiness may be waiting for it.
    is_awaited: bool,
    stage: Stage,
    setup: Arc<Setup>,
    _seat: Seat,
}

enum Stage {
    /// It has not been polled, and may be waiting for descriptors.
    Unopened(Option<Waiting>),
    Polling,
    /// Its last poll panicked.
    Faulty,
}

struct Member {
    application: Arc<Application>,
    pid: Name,
    /// `None` if its process cannot be seen, or has exited.
    monitor: Option<Monitor>,
    visible_from: Instant,
    /// Problems wait here until the runtime is exported, so that a short-lived one logs nothing.
    unannounced: Option<Vec<Problem>>,
    announcer: Announcer,
    /// When a report was last absorbed, and the pause in progress that it told of.
    absorbed: (Instant, Option<Duration>),
}

impl Watch {
    pub fn new(id: RuntimeId, context: Arc<Context>, source: Box<dyn Source>, seat: Seat) -> Self {
        context.readiness.wait_for(id);
        let setup = context.setup();
        Self {
            id,
            context,
            is_awaited: true,
            stage: Stage::Unopened(None),
            setup,
            source: Some(source),
            member: None,
            _seat: seat,
        }
    }

    fn poll(&mut self) -> Polled {
        let Some(source) = &mut self.source else { return Polled::Ignored };
        if let Stage::Unopened(_) = self.stage
            && let Err(waiting) = self.context.descriptors.admit()
        {
            self.stage = Stage::Unopened(Some(waiting));
            return Polled::AgainWithin(RETRY_FOR_DESCRIPTORS);
        }
        let mut report = Report { events: SPARE_EVENTS.take(), ..Report::default() };
        let status = source.poll(&mut report);
        OWN.polls.inc();
        if let Stage::Faulty = std::mem::replace(&mut self.stage, Stage::Polling) {
            self.context.fleet.update(self.id, |runtime| {
                runtime.problems.retain(|problem| problem.reason != &INTERNAL_ERROR)
            });
        }
        if status != Polled::Ignored {
            self.follow_setup(&mut report);
            self.publish(&mut report);
        }
        if report.events.is_empty() && report.events.capacity() <= EVENTS_UNDER_LOCK_MAX {
            SPARE_EVENTS.set(report.events);
        }
        status
    }

    /// Brings the runtime, and the identity in its report, into line with a reloaded configuration.
    fn follow_setup(&mut self, report: &mut Report) {
        let (fleet, setup) = (&self.context.fleet, self.context.setup());
        if !Arc::ptr_eq(&setup, &self.setup) {
            fleet.update(self.id, |runtime| {
                runtime.model.reconfigure(Arc::clone(&setup.policy));
                report.identity.get_or_insert_with(|| runtime.identity.clone());
            });
            self.setup = setup;
        }
        if let Some((rules, identity)) = self.setup.rules.as_ref().zip(report.identity.as_mut()) {
            let ruled = rules.apply(identity.clone());
            // It is still read, so that it has lost nothing if the rule is taken back.
            fleet.set_excluded(self.id, ruled.is_none());
            ruled.into_iter().for_each(|ruled| *identity = ruled);
        }
    }

    fn publish(&mut self, report: &mut Report) {
        let now = Instant::now();
        let newcomer = report.identity.as_ref().and_then(|identity| self.identify(identity));
        let Some(member) = &mut self.member else { return };
        if report.problems.is_some() {
            member.unannounced.clone_from(&report.problems);
        }
        if member.visible_from <= now {
            member.application.export();
            if let Some(problems) = member.unannounced.take() {
                let names = (member.application.key.name.as_str(), member.pid.as_str());
                member.announcer.announce(&problems, Some(names));
            }
        }
        if let Some(monitor) = &mut member.monitor {
            monitor.observe(report);
        }
        let (absorbed, pause_in_progress) = member.absorbed;
        if !report.has_news()
            && report.pause_in_progress == pause_in_progress
            && now - absorbed < SILENCE_MAX
        {
            return;
        }
        member.absorbed = (now, report.pause_in_progress);
        let fleet = &self.context.fleet;
        if let Some(mut runtime) = newcomer {
            // No scrape is to find it with only its name.
            guarded(|| runtime.absorb(report));
            fleet.insert(self.id, runtime, member.visible_from);
        } else if report.backlog.len() + report.events.len() <= EVENTS_UNDER_LOCK_MAX {
            fleet.update(self.id, |runtime| runtime.absorb(report));
        } else if let Some(mut copy) = fleet.get(self.id).map(Arc::unwrap_or_clone) {
            copy.absorb(report);
            fleet.update(self.id, |runtime| std::mem::swap(runtime, &mut copy));
        }
    }

    /// Returns the runtime if this is the first that is heard of it.
    fn identify(&mut self, identity: &Identity) -> Option<Runtime> {
        let (Context { fleet, kernel, .. }, Setup { settings, policy, .. }) =
            (&*self.context, &*self.setup);
        let (application, pid) =
            (fleet.application_of(identity, settings.linger), identity.pid.clone());
        if let Some(member) = &mut self.member {
            fleet.update(self.id, |runtime| runtime.application = Some(Arc::clone(&application)));
            (member.application, member.pid) = (application, pid);
            return None;
        }
        debug!(application = identity.application.as_str(), pid = pid.as_str(), "found a runtime");
        let mut runtime = Runtime::new(identity.clone(), Arc::clone(policy));
        runtime.application = Some(Arc::clone(&application));
        let too_young_for = settings.min_age.saturating_sub(runtime.uptime());
        let visible_from = Instant::now() + too_young_for;
        let monitor = identity.process_id().and_then(|pid| Monitor::open(kernel, pid));
        self.member = Some(Member {
            application,
            pid,
            monitor,
            visible_from,
            unannounced: None,
            announcer: Announcer::default(),
            absorbed: (Instant::now(), None),
        });
        Some(runtime)
    }

    /// Keeps an exported runtime's counters long enough for their last values to be scraped.
    fn linger(&mut self) -> Next {
        self.source = None;
        let (now, Context { fleet, scheduler, .. }) = (Instant::now(), &*self.context);
        let Some(member) = &mut self.member else { return Next::Never };
        fleet.update(self.id, |runtime| {
            runtime.exited = Some(now);
            guarded(|| runtime.review());
        });
        if let Some(runtime) = fleet.get(self.id) {
            let (context, monitor) = (Arc::clone(&self.context), member.monitor.take());
            scheduler.add(|_| Inquest::new(self.id, context, runtime, monitor));
        }
        if member.visible_from > now {
            return Next::Never;
        }
        let application = member.application.key.name.as_str();
        info!(application, pid = member.pid.as_str(), "exited");
        Next::After(self.setup.settings.linger)
    }
}

impl Job for Watch {
    fn run(&mut self) -> Next {
        // However late it is, a source gets a second poll, since its first may only name it.
        let is_first = matches!(self.stage, Stage::Unopened(None));
        let next = match catch_unwind(AssertUnwindSafe(|| self.poll())) {
            Ok(Polled::AgainWithin(limit)) => Next::Within(limit),
            Ok(Polled::Exited) => self.linger(),
            Ok(Polled::Ignored) => {
                // Closing its files can hang as a read can, so it is done within the job.
                self.source = None;
                Next::Never
            }
            Err(_) => {
                let problems = Some(vec![INTERNAL_ERROR.because("reading it caused a panic")]);
                guarded(|| self.publish(&mut Report { problems, ..Report::default() }));
                self.context.fleet.update(self.id, |runtime| runtime.pause_in_progress = None);
                self.stage = Stage::Faulty;
                Next::After(RETRY_AFTER_PANIC)
            }
        };
        let readiness = &self.context.readiness;
        if self.is_awaited
            && (self.source.as_ref().is_none_or(|source| source.has_settled())
                || (!is_first && readiness.is_overdue()))
        {
            self.is_awaited = false;
            readiness.release(self.id);
        }
        next
    }
}

impl Drop for Watch {
    fn drop(&mut self) {
        self.context.fleet.remove(self.id);
    }
}
