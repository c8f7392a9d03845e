//! One process that is read from its memory, from the moment it is recognised to its exit.

use std::fs::File;
use std::io::ErrorKind;
use std::time::{Duration, Instant, SystemTime};

use rustix::time::{ClockId, clock_gettime};

use super::{Birth, Fault, LAYOUT_UNKNOWN, Reader, Target};
use crate::event::{Event, Identity, Name, Report, Traits};
use crate::host::process::ProcStatus;
use crate::host::reasons::cannot_read;
use crate::host::{Environment, ExecutableId, ProcessMemory, Suspect};
use crate::naming::{Clues, Namer};
use crate::problem::Problem;
use crate::source::{Polled, Recognition, Source, published};

/// The kernel rounds a process's start down to this.
const CLOCK_TICK: Duration = Duration::from_millis(10);
const LONGEST_SLEEP: Duration = Duration::from_millis(2048);
/// The wait after a fault doubles between these, since each try may be a search.
const FIRST_RETRY: Duration = Duration::from_millis(4);
const LAST_RETRY: Duration = Duration::from_secs(60);
/// This many faults in a row take about a second, and are no longer bad luck.
const PATIENCE: u32 = 8;

/// What a probe has learnt of a process without searching its memory.
pub struct Sighting {
    pub runtime: &'static str,
    pub version: Option<Name>,
    pub collector: Option<&'static str>,
    /// The name of its executable, script or assembly.
    pub program: String,
    pub traits: Traits,
    /// As it was before the probe looked.
    pub executable: ExecutableId,
    pub reader: Result<Box<dyn Reader>, Problem>,
}

impl Sighting {
    pub(super) fn recognised(self, namer: &Namer) -> Recognition {
        let namer = namer.clone();
        Recognition::Mine(Box::new(move |suspect| match Inspection::begin(self, suspect, &namer) {
            Some(inspection) => Box::new(inspection),
            None => Box::new(LeftOut),
        }))
    }
}

struct LeftOut;

impl Source for LeftOut {
    fn poll(&mut self, _: &mut Report) -> Polled {
        Polled::Ignored
    }
}

struct Inspection {
    suspect: Suspect,
    identity: Identity,
    traits: Traits,
    birth: Birth,
    /// It has not yet changed program since it was forked, so its records began as its parent's.
    is_fork: bool,
    name_problem: Option<Problem>,
    access: Result<Access, Problem>,
    is_introduced: bool,
}

struct Access {
    memory: File,
    reader: Box<dyn Reader>,
    /// Whether the collections so far are still to be counted.
    newborn: bool,
    faults: u32,
    retry_at: Instant,
}

impl Inspection {
    /// The rules are asked first, so the memory of a process that they leave out is never opened.
    fn begin(sighting: Sighting, mut suspect: Suspect, namer: &Namer) -> Option<Self> {
        let Sighting { runtime, version, collector, program, traits, executable, reader } =
            sighting;
        let process = &suspect.process;
        let clues = Clues { program: &program, ..Clues::default() };
        let Some(naming) = namer.name_process(process, &Environment::of(process), &clues) else {
            suspect.claim.dismiss();
            return None;
        };
        let (age, is_fork) = (process.age()?, process.is_fork()?);
        let newborn = age <= suspect.census_began.elapsed() + CLOCK_TICK && !is_fork;
        let access = reader.and_then(|reader| {
            let memory =
                process.open_file("mem").map_err(|error| cannot_read("its memory", error))?;
            Ok(Access { memory, reader, newborn, faults: 0, retry_at: Instant::now() })
        });
        // Having chosen the addresses, a process could exec a privileged program for us to read. The
        // descriptor stays with the program that it was opened on, so one check is enough.
        let is_unchanged = ExecutableId::of(process.dir(), c"exe").ok()?.is_same_file(executable)
            && ProcStatus::read(process.dir(), "status").ok()?.uid == process.uid();
        let monotonic = Duration::try_from(clock_gettime(ClockId::Monotonic)).ok()?;
        let birth = Birth {
            wall: SystemTime::now().checked_sub(age)?,
            monotonic: monotonic.saturating_sub(age),
        };
        let identity = Identity {
            runtime: runtime.into(),
            version,
            collector: collector.map(Name::from),
            sources: access.iter().map(|_| "memory").collect(),
            ..naming.identity
        };
        is_unchanged.then_some(Self {
            suspect,
            identity,
            traits,
            birth,
            is_fork,
            name_problem: naming.problem,
            access,
            is_introduced: false,
        })
    }

    fn introduce(&mut self, report: &mut Report) {
        if let Ok(Access { reader, .. }) = &self.access {
            self.identity.version = reader.version().or(self.identity.version.take());
        }
        report.identity = Some(self.identity.clone());
        if !std::mem::replace(&mut self.is_introduced, true) {
            report.backlog.insert(0, Event::Traits(self.traits));
        }
    }

    fn tell(&mut self, problem: Option<Problem>, report: &mut Report) {
        self.introduce(report);
        report.problems = Some(problem.into_iter().chain(self.name_problem.clone()).collect());
    }

    fn sleep(&self, at_most: Duration) -> Polled {
        match self.suspect.process.is_running() {
            true => Polled::AgainWithin(at_most.min(LONGEST_SLEEP)),
            false => Polled::Exited,
        }
    }
}

impl Source for Inspection {
    fn poll(&mut self, report: &mut Report) -> Polled {
        let process = &self.suspect.process;
        if published::is_published(process.pid(), &self.identity.runtime) {
            self.suspect.claim.dismiss();
            return Polled::Ignored;
        }
        // A child of `vfork` shares its parent's memory, which stays readable after the child's exec.
        match self.is_fork.then(|| process.is_fork()) {
            Some(Some(false)) => return Polled::Ignored,
            Some(None) => return Polled::Exited,
            Some(Some(true)) | None => {}
        }
        let access = match &mut self.access {
            Ok(access) => access,
            Err(problem) => {
                if let Some(problem) = (!self.is_introduced).then(|| problem.clone()) {
                    self.tell(Some(problem), report);
                }
                return self.sleep(LONGEST_SLEEP);
            }
        };
        if access.faults > 0
            && let Some(wait) = access.retry_at.checked_duration_since(Instant::now())
        {
            return self.sleep(wait.max(FIRST_RETRY));
        }

        let memory = ProcessMemory { process, file: &access.memory };
        let target = Target { memory: &memory, newborn: access.newborn, birth: self.birth };
        let fault = match access.reader.poll(&target, report) {
            Ok(within) => {
                // A reader that starts over must not count again what it has counted.
                access.newborn = false;
                if std::mem::take(&mut access.faults) >= PATIENCE || !self.is_introduced {
                    self.tell(None, report);
                }
                return Polled::AgainWithin(within.min(LONGEST_SLEEP));
            }
            Err(fault) => fault,
        };
        *report = Report::default();
        if matches!(&fault, Fault::Read(error) if error.kind() == ErrorKind::UnexpectedEof) {
            return Polled::Exited;
        }
        let wait = FIRST_RETRY.saturating_mul(2_u32.saturating_pow(access.faults)).min(LAST_RETRY);
        (access.faults, access.retry_at) = (access.faults.saturating_add(1), Instant::now() + wait);
        if access.faults >= PATIENCE {
            access.reader.start_over();
            self.tell(Some(explain(fault)), report);
        }
        self.sleep(wait)
    }

    fn has_settled(&self) -> bool {
        self.is_introduced
    }
}

fn explain(fault: Fault) -> Problem {
    match fault {
        Fault::Read(error) if error.kind() != ErrorKind::InvalidData => {
            cannot_read("its memory", error)
        }
        unproven => LAYOUT_UNKNOWN.because(unproven),
    }
}
