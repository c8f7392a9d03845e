//! Sifts the processes that have few threads, by what is known of their executables.
//!
//! They are most of a host, and few are runtimes. So one process of each executable is examined,
//! and the verdict stands for the others, which then cost one system call each.

use std::collections::{BTreeMap, HashMap};
use std::os::fd::OwnedFd;

use crate::host::ExecutableId;

/// A build machine makes new executables all day. Forgetting them costs one examination each.
const MAX_VERDICTS: usize = 4096;
/// A new process is looked at again after 1, 2, 4, 8 and 16 scans, since a script that ends in
/// `exec` starts no thread that would give it away.
const LAST_LOOK: u32 = 16;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Verdict {
    /// One of its processes has been a runtime, so all are examined.
    Hosts,
    Plain,
}

/// A process to examine.
#[derive(Debug, PartialEq)]
pub struct Pick {
    /// Of the process, or of one of its threads.
    pub id: u32,
    /// Given if a verdict on it is wanted.
    pub executable: Option<ExecutableId>,
    /// Whether other processes wait for that verdict.
    pub has_followers: bool,
}

#[derive(Default)]
pub struct Sieve {
    verdicts: HashMap<ExecutableId, Verdict>,
    /// The processes of executables that have no verdict yet, in the order of their ids.
    waiting: HashMap<ExecutableId, Vec<u32>>,
    /// For how many scans each new process has been known.
    young: BTreeMap<u32, u32>,
}

impl Sieve {
    pub fn record(&mut self, executable: ExecutableId, verdict: Verdict) {
        if self.verdicts.len() == MAX_VERDICTS {
            self.verdicts.clear();
        }
        let known = self.verdicts.entry(executable).or_insert(verdict);
        if verdict == Verdict::Hosts {
            *known = verdict;
        }
    }

    pub fn meet(&mut self, new_id: u32) {
        self.young.insert(new_id, 0);
    }

    /// Picks from `ids`, from the new processes that are due a look, and from those that wait.
    pub fn sift(&mut self, proc: &OwnedFd, ids: impl IntoIterator<Item = u32>) -> Vec<Pick> {
        let mut found = std::mem::take(&mut self.waiting);
        let verdicts = &self.verdicts;
        let mut look = |id: u32| {
            let executable = ExecutableId::of(proc, format!("{id}/exe"));
            if let Ok(executable) = executable
                && verdicts.get(&executable) != Some(&Verdict::Plain)
            {
                found.entry(executable).or_default().push(id);
            }
            executable.is_ok()
        };
        self.young.retain(|&id, scans| {
            let (age, is_due) = (*scans, *scans == 0 || scans.is_power_of_two());
            *scans += 1;
            (!is_due || look(id)) && age < LAST_LOOK
        });
        ids.into_iter().for_each(|id| _ = look(id));

        let mut picks = Vec::new();
        for (executable, mut ids) in found {
            ids.sort_unstable();
            ids.dedup();
            match self.verdicts.get(&executable) {
                Some(Verdict::Plain) => {}
                Some(Verdict::Hosts) => {
                    let pick = |id| Pick { id, executable: None, has_followers: false };
                    picks.extend(ids.into_iter().map(pick));
                }
                None => {
                    let (id, has_followers) = (ids.remove(0), !ids.is_empty());
                    picks.push(Pick { id, executable: Some(executable), has_followers });
                    self.waiting.extend(has_followers.then_some((executable, ids)));
                }
            }
        }
        picks
    }
}

#[cfg(test)]
mod tests {
    use std::process::Command;
    use std::{env, fs};

    use rustix::fs::{CWD, OFlags};
    use tenured_testkit::{Child, wait_until};

    use super::*;
    use crate::host::process::open_at;

    /// The picks of three scans, as positions among three new processes of one executable.
    fn picks(verdict: Verdict) -> [Vec<usize>; 3] {
        let children = [(); 3].map(|()| Child::spawn(Command::new("sleep").arg("600")));
        let mut ids = children.each_ref().map(|child| child.id());
        ids.sort_unstable();
        // `spawn` returns a moment before the child has its new executable.
        let has_execed =
            |id| fs::read_link(format!("/proc/{id}/exe")).ok() != env::current_exe().ok();
        wait_until("all run `sleep`", || ids.into_iter().all(has_execed).then_some(()));
        let (proc, mut sieve) = (open_at(CWD, "/proc", OFlags::PATH).unwrap(), Sieve::default());
        [&ids[..], &[], &[]].map(|swept| {
            let picks = sieve.sift(&proc, swept.iter().copied());
            picks
                .iter()
                .filter_map(|pick| pick.executable)
                .for_each(|id| sieve.record(id, verdict));
            picks.iter().map(|pick| ids.binary_search(&pick.id).unwrap()).collect()
        })
    }

    #[test]
    fn the_verdict_on_one_process_stands_for_the_others() {
        assert_eq!(picks(Verdict::Plain), [vec![0], vec![], vec![]]);
        assert_eq!(picks(Verdict::Hosts), [vec![0], vec![1, 2], vec![]]);
    }
}
