//! Keeps the area in being, and offers each segment in it once.

use std::collections::{BTreeMap, HashMap};
use std::io;
use std::os::fd::OwnedFd;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use rustix::fs::{Dir, Mode, OFlags, fstat, open};
use rustix::io::Errno;
use tracing::warn;

use super::decode::Fault;
use super::entry::{Entry, Sort};
use super::identity::Moment;
use super::notify::Notifier;
use super::orphans::Orphans;
use super::source::{Area, Note, SegmentSource};
use super::watch::PROBE_INTERVAL;
use super::{DELETED, FOREIGN_FILE, UNUSABLE, directory};
use crate::naming::Namer;
use crate::problem::Problem;
use crate::source::{Bell, Finder, Intake};

pub struct AreaFinder {
    path: PathBuf,
    area: Arc<Area>,
    notifier: Option<Notifier>,
    /// The directory as last opened, with its device and inode.
    dir: Option<(Arc<OwnedFd>, (u64, u64))>,
    /// When the area was first listed. What was in it then is older than the daemon.
    watching_since: Option<Moment>,
    /// By inode, so that a second name for a segment does not make a second runtime.
    known: HashMap<u64, Known>,
    orphans: Orphans,
}

/// A file that has been offered and taken.
struct Known {
    entry: Entry,
    /// Shared with its source for as long as there is one.
    note: Arc<Note>,
    last_listed: Instant,
}

impl Known {
    fn has_source(&self) -> bool {
        Arc::strong_count(&self.note) > 1
    }

    /// A publisher also removes dead segments, so the source gets time to find this one dead.
    fn problem_if_deleted(&self, listed_at: Instant) -> Option<Problem> {
        let is_deleted = self.has_source() && listed_at - self.last_listed > 4 * PROBE_INTERVAL;
        is_deleted.then(|| {
            DELETED.because(format!(
                "{} was deleted, and is read only until the daemon stops",
                self.entry
            ))
        })
    }
}

impl AreaFinder {
    pub fn new(dir: PathBuf) -> Self {
        Self::with(&dir, Area { is_ours: true, ..Area::default() })
    }

    /// Neither creates nor sweeps the area, so that it can run beside a daemon.
    pub fn read_only(dir: PathBuf) -> Self {
        Self::with(&dir, Area::default())
    }

    pub fn with_namer(mut self, namer: &Namer) -> Self {
        Arc::make_mut(&mut self.area).namer = namer.clone();
        self
    }

    /// How long a dead segment that cannot be read is reported before it is swept.
    pub fn with_linger(mut self, linger: Duration) -> Self {
        Arc::make_mut(&mut self.area).linger = linger;
        self
    }

    fn with(dir: &Path, area: Area) -> Self {
        Self {
            // Without a last slash, which would have a link followed.
            path: dir.components().collect(),
            area: Arc::new(area),
            notifier: None,
            dir: None,
            watching_since: None,
            known: HashMap::new(),
            orphans: Orphans::default(),
        }
    }

    /// Opens the area anew each time, since it may have been removed or mounted over.
    fn open_dir(&mut self, problems: &mut FaultCounts) -> io::Result<Arc<OwnedFd>> {
        let flags = OFlags::RDONLY | OFlags::DIRECTORY | OFlags::NOFOLLOW | OFlags::CLOEXEC;
        let dir = match open(&self.path, flags, Mode::empty()) {
            Err(Errno::NOENT) if self.area.is_ours => {
                tenured_publish::area::create(&self.path)?;
                open(&self.path, flags, Mode::empty())?
            }
            opened => opened?,
        };
        let stat = fstat(&dir)?;
        if self.area.is_ours
            && let Err(problem) = directory::repair(&dir, &stat, &self.path)
        {
            problems.add(problem);
        }
        let id = (stat.st_dev, stat.st_ino);
        if let Some((known, _)) = self.dir.as_ref().filter(|(_, known)| *known == id) {
            return Ok(Arc::clone(known));
        }
        if self.area.is_ours && self.dir.is_none() {
            self.orphans = Orphans::search(self.path.clone());
        }
        if let Some(Err(error)) = self.notifier.as_ref().map(|notifier| notifier.watch(&self.path))
        {
            warn_without_inotify(&error);
        }
        Ok(Arc::clone(&self.dir.insert((Arc::new(dir), id)).0))
    }

    fn list(&mut self, intake: &mut dyn Intake, problems: &mut FaultCounts) -> io::Result<()> {
        let dir = self.open_dir(problems)?;
        self.forget_what_has_gone();
        let (began, listed_at) = (Moment::now(), Instant::now());
        for listed in Dir::read_from(&dir)? {
            let listed = listed?;
            let name = listed.file_name();
            if let Some(known) = self.known.get_mut(&listed.ino()) {
                known.last_listed = listed_at;
                continue;
            }
            if name == c"." || name == c".." {
                continue;
            }
            let Ok(entry) = Entry::look_up(&dir, name) else { continue };
            match entry.sort {
                Sort::Segment | Sort::StaleDraft => self.offer(listed.ino(), entry, intake),
                Sort::Draft => {}
                Sort::NotAFile => problems.add(Fault::NotAFile.of(entry)),
                Sort::Misnamed => {
                    problems
                        .add(FOREIGN_FILE.because(format!("{entry} is not named as a segment")));
                }
            }
        }
        self.watching_since.get_or_insert(began);
        let deleted = self.known.values().filter_map(|known| known.problem_if_deleted(listed_at));
        deleted.chain(self.orphans.problems()).for_each(|problem| problems.add(problem));
        Ok(())
    }

    fn offer(&mut self, inode: u64, entry: Entry, intake: &mut dyn Intake) {
        let (area, note) = (Arc::clone(&self.area), Arc::<Note>::default());
        let source = SegmentSource::new(area, entry.clone(), note.clone(), self.watching_since);
        if intake.offer(entry.owner, Box::new(source)) {
            self.known.insert(inode, Known { entry, note, last_listed: Instant::now() });
        }
    }

    /// Keeps the dead segments that are still there, so as not to offer them again. Sweeping is
    /// tried anew, up to its first failure, in case the area has been put right.
    fn forget_what_has_gone(&mut self) {
        let mut may_sweep = self.area.is_ours;
        self.known.retain(|_, known| {
            if known.has_source() {
                return true;
            }
            if !known.note.is_dead() {
                return false;
            }
            may_sweep = may_sweep && known.entry.remove().is_ok();
            !may_sweep && known.entry.is_there()
        });
    }
}

impl Finder for AreaFinder {
    fn take_bell(&mut self, bell: Bell) {
        self.area.bell.install(bell);
        if self.area.is_ours {
            let notifier = Notifier::start(Arc::clone(&self.area.bell));
            self.notifier = notifier.inspect_err(warn_without_inotify).ok();
        }
    }

    fn scan(&mut self, intake: &mut dyn Intake) -> Vec<Problem> {
        let (began, mut problems) = (Instant::now(), FaultCounts::default());
        match self.list(intake, &mut problems) {
            Err(error) if self.area.is_ours || error.kind() != io::ErrorKind::NotFound => {
                let path = self.path.display();
                problems.add(UNUSABLE.because(format!("cannot use {path} as the area: {error}")));
            }
            _ => {}
        }
        self.known
            .values()
            .filter_map(|known| known.note.problem())
            .for_each(|problem| problems.add(problem));
        self.area.bell.scan_took(began.elapsed());
        problems.finish()
    }
}

fn warn_without_inotify(error: &io::Error) {
    warn!(%error, "cannot use inotify, so a new publisher is found only at the next scan");
}

/// The first problem for each reason, and how many more there are.
#[derive(Default)]
struct FaultCounts(BTreeMap<&'static str, (Problem, usize)>);

impl FaultCounts {
    fn add(&mut self, problem: Problem) {
        self.0
            .entry(problem.reason.label)
            .and_modify(|(_, more)| *more += 1)
            .or_insert((problem, 0));
    }

    fn finish(self) -> Vec<Problem> {
        let describe = |(first, more): (Problem, usize)| match more {
            0 => first,
            _ => first.reason.because(format!("{first}; and {more} more")),
        };
        self.0.into_values().map(describe).collect()
    }
}
