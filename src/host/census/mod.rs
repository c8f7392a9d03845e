//! Picks out the processes that may have become runtimes, without ever waiting on one.
//!
//! Most runtimes cannot start without starting threads, and threads take their ids from the same
//! counter as processes. So a scan looks only at the ids given out since the last one, and its cost
//! follows how busy the host is and not how many processes it has. That also finds an old process
//! that has just exec'd or loaded a JVM. A sweep of all processes covers what the counter cannot
//! show, such as a process restored from a checkpoint.
//!
//! Each process with many threads is examined. Most have few, and those are sifted first.

mod claim;
mod sieve;

use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::ops::RangeInclusive;
use std::os::fd::OwnedFd;
use std::path::Path;
use std::sync::mpsc::{self, Receiver, Sender};
use std::time::{Duration, Instant};

use rustix::fs::{CWD, OFlags};

use super::process::{ProcStatus, Process, count_threads, namespace, open_at, pids, read_text};
use super::reasons::{OWN_PID_NAMESPACE, PROCESSES_HIDDEN, cannot_read};
use crate::problem::Problem;
pub use claim::Claim;
use claim::{Look, News};
use sieve::{Pick, Sieve};

/// The leanest HotSpot has its main and VM threads, a reference handler, a finalizer and more.
const MANY_THREADS: usize = 5;
const SWEEP_INTERVAL: Duration = Duration::from_secs(120);
/// After the first, each sweep sifts one in this many of the processes with few threads. Only an
/// old process that execs and starts no thread is found so late.
const SWEEPS_PER_SIFTING: u32 = 4;
/// Past this many new ids, a sweep is likely to be the cheaper way.
const MAX_NEW_IDS: u32 = 20_000;
/// A process that keeps changing its code, as other JIT compilers do, is examined this many times
/// at once, and from then on only in sweeps.
const PROMPT_EXAMINATIONS: u32 = 8;
/// The inode of the host's own pid namespace, which the kernel fixes.
const HOST_PID_NAMESPACE: u64 = 0xEFFF_FFFC;

pub struct Census {
    began: Instant,
    last_id: Option<u32>,
    last_sweep: Option<Instant>,
    sweeps: u32,
    known: BTreeMap<u32, Known>,
    /// To be looked at in the next scan, though they may start no thread.
    again: BTreeSet<u32>,
    /// `None` if only processes with many threads are wanted.
    sieve: Option<Sieve>,
    news: (Sender<News>, Receiver<News>),
    blind_spots: Vec<Problem>,
}

#[derive(Default)]
struct Known {
    claimed: bool,
    /// Whether it has been waiting to be examined since the first scan.
    predates_us: bool,
    /// How it looked when it was last dismissed.
    dismissed_as: Option<Look>,
    dismissals: u32,
}

/// The processes that one scan has come across.
#[derive(Default)]
struct Candidates {
    threaded: BTreeSet<u32>,
    others: Vec<u32>,
}

/// A process that may be a runtime.
pub struct Suspect {
    pub process: Process,
    /// Whether it has as many threads as a JVM.
    pub is_threaded: bool,
    /// Whether it came to have them after the daemon started.
    pub newborn: bool,
    pub census_began: Instant,
    pub claim: Claim,
}

impl Census {
    pub fn new(only_threaded: bool) -> Self {
        Self {
            began: Instant::now(),
            last_id: None,
            last_sweep: None,
            sweeps: 0,
            known: BTreeMap::new(),
            again: BTreeSet::new(),
            sieve: (!only_threaded).then(Sieve::default),
            news: mpsc::channel(),
            blind_spots: blind_spots(),
        }
    }

    /// Puts each new suspect forward, and returns what is wrong with the host. A suspect that is
    /// dropped without being dismissed is put forward again.
    pub fn scan(&mut self, put_forward: impl FnMut(Suspect)) -> Vec<Problem> {
        self.take_news();
        let failure = self.try_scan(put_forward).err().map(|error| cannot_read("/proc", error));
        self.blind_spots.iter().cloned().chain(failure).collect()
    }

    fn take_news(&mut self) {
        for news in self.news.1.try_iter() {
            match news {
                News::Verdict(executable, verdict) => {
                    self.sieve.iter_mut().for_each(|sieve| sieve.record(executable, verdict));
                }
                News::Released { pid, dismissed_as } => {
                    let known = self.known.entry(pid).or_default();
                    known.claimed = false;
                    if let Some(look) = dismissed_as {
                        known.predates_us &= !look.is_threaded;
                        known.dismissed_as = dismissed_as;
                        known.dismissals = known.dismissals.saturating_add(1);
                    }
                    // While it was claimed, it may have started a runtime or left its pid to one.
                    self.again.insert(pid);
                }
            }
        }
    }

    fn try_scan(&mut self, mut put_forward: impl FnMut(Suspect)) -> io::Result<()> {
        let proc = open_at(CWD, "/proc", OFlags::PATH)?;
        let last_id = last_id(&proc);
        let new_ids = self.last_id.zip(last_id);
        if let Some((before, now)) = new_ids {
            // Whatever we knew by one of these ids has exited.
            self.known.retain(|&pid, known| known.claimed || !is_between(before, pid, now));
        }
        let few_ids = new_ids
            .filter(|(before, now)| now.checked_sub(*before).is_some_and(|n| n <= MAX_NEW_IDS));
        let first = self.last_sweep.is_none();
        let sweep_due = self.last_sweep.is_none_or(|at| at.elapsed() >= SWEEP_INTERVAL);
        let mut candidates = match few_ids {
            Some((before, now)) if !sweep_due => self.meet(&proc, before + 1..=now),
            _ => self.sweep(&proc, new_ids)?,
        };
        self.last_id = last_id;
        for pid in std::mem::take(&mut self.again) {
            match is_threaded(&proc, pid) {
                Some(true) => _ = candidates.threaded.insert(pid),
                Some(false) => candidates.others.push(pid),
                None => _ = self.known.remove(&pid),
            }
        }

        let sifted =
            self.sieve.iter_mut().flat_map(|sieve| sieve.sift(&proc, candidates.others.drain(..)));
        let sifted =
            Vec::from_iter(sifted.filter_map(|pick| Some((pid_of(&proc, pick.id)?, Some(pick)))));
        let mut outcome = Ok(());
        for (pid, pick) in candidates.threaded.into_iter().map(|pid| (pid, None)).chain(sifted) {
            match self.consider(pid, pick, first, sweep_due) {
                Ok(suspect) => suspect.into_iter().for_each(&mut put_forward),
                Err(_) if is_threaded(&proc, pid).is_none() => _ = self.known.remove(&pid),
                // It has not simply exited, so we are likely to be out of descriptors.
                Err(error) => {
                    self.again.insert(pid);
                    outcome = Err(error);
                }
            }
        }
        outcome
    }

    /// The processes that these new ids belong to.
    fn meet(&mut self, proc: &OwnedFd, ids: RangeInclusive<u32>) -> Candidates {
        let mut candidates = Candidates::default();
        for id in ids {
            match is_threaded(proc, id) {
                Some(true) => candidates.threaded.extend(pid_of(proc, id)),
                Some(false) => self.sieve.iter_mut().for_each(|sieve| sieve.meet(id)),
                None => {}
            }
        }
        candidates
    }

    /// `new_ids` is how far the counter has come since the last scan, if that is known.
    fn sweep(&mut self, proc: &OwnedFd, new_ids: Option<(u32, u32)>) -> io::Result<Candidates> {
        let pids = pids()?;
        let mut candidates = Candidates::default();
        let turn = self.sweeps % SWEEPS_PER_SIFTING;
        for &pid in &pids {
            match (is_threaded(proc, pid), &mut self.sieve, new_ids) {
                (Some(true), ..) => _ = candidates.threaded.insert(pid),
                (None, ..) | (_, None, _) => {}
                (_, Some(sieve), Some((before, now))) if is_between(before, pid, now) => {
                    sieve.meet(pid);
                }
                (.., Some(_)) if pid % SWEEPS_PER_SIFTING != turn => {}
                _ => candidates.others.push(pid),
            }
        }
        self.known.retain(|pid, known| known.claimed || pids.binary_search(pid).is_ok());
        (self.last_sweep, self.sweeps) = (Some(Instant::now()), self.sweeps.wrapping_add(1));
        Ok(candidates)
    }

    /// `pick` is given for a process with few threads.
    fn consider(
        &mut self,
        pid: u32,
        pick: Option<Pick>,
        first: bool,
        thorough: bool,
    ) -> io::Result<Option<Suspect>> {
        let (known, is_threaded) = (self.known.entry(pid).or_default(), pick.is_none());
        known.predates_us |= first && is_threaded;
        if known.claimed || (known.dismissals >= PROMPT_EXAMINATIONS && !thorough) {
            return Ok(None);
        }
        let process = Process::open(pid)?;
        let status = process.status();
        let look = Look { code_kib: status.code_kib, is_threaded };
        // It may have grown its threads while it waited, and have been examined with them since.
        let covers = |seen: Look| seen.code_kib == look.code_kib && seen.is_threaded >= is_threaded;
        if status.pid != pid || known.dismissed_as.is_some_and(covers) {
            return Ok(None);
        }
        known.claimed = true;
        let claim = Claim::new(&process, look, pick, self.news.0.clone());
        let (newborn, census_began) = (!known.predates_us, self.began);
        Ok(Some(Suspect { process, is_threaded, newborn, census_began, claim }))
    }
}

/// The id that the kernel gave out last. Sandboxes that do not keep it say 0.
fn last_id(proc: &OwnedFd) -> Option<u32> {
    let loadavg = read_text(proc, "loadavg").ok()?;
    loadavg.split_whitespace().nth(4)?.parse().ok().filter(|&id| id != 0)
}

/// Whether a counter that wraps around has passed `id` on its way from `before` to `now`.
fn is_between(before: u32, id: u32, now: u32) -> bool {
    id.wrapping_sub(before).wrapping_sub(1) < now.wrapping_sub(before)
}

/// `None` if there is no such process or thread. `/proc` lists no threads, but it answers for them.
fn is_threaded(proc: &OwnedFd, id: u32) -> Option<bool> {
    count_threads(proc, format!("{id}/task")).ok().map(|threads| threads >= MANY_THREADS)
}

fn pid_of(proc: &OwnedFd, id: u32) -> Option<u32> {
    ProcStatus::read(proc, format!("{id}/status")).ok().map(|status| status.pid)
}

fn blind_spots() -> Vec<Problem> {
    let hidden = !Path::new("/proc/1/status").exists();
    let contained = namespace("self", "pid").is_some_and(|ours| ours != HOST_PID_NAMESPACE);
    let hidden = hidden.then(|| PROCESSES_HIDDEN.because("/proc hides other users' processes"));
    let contained = contained
        .then(|| OWN_PID_NAMESPACE.because("runtimes outside this pid namespace cannot be seen"));
    hidden.into_iter().chain(contained).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn new_ids_are_told_from_old_ones_across_a_wrap() {
        let new = |before, now| [100, 500, 900].map(|id| is_between(before, id, now));
        assert_eq!(new(100, 500), [false, true, false]);
        assert_eq!(new(500, 500), [false, false, false]);
        assert_eq!(new(500, 100), [true, false, true]);
    }
}
