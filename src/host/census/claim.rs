//! How whoever examines a process tells the census what came of it.

use std::sync::mpsc::Sender;
use std::time::Duration;

use super::sieve::{Pick, Verdict};
use crate::host::{ExecutableId, Process};

/// A younger process may still be loading its libraries, so it cannot speak for its executable.
const LOADED_AFTER: Duration = Duration::from_secs(1);

/// What would have to change for a process that was of no interest to become a runtime.
#[derive(Clone, Copy)]
pub(super) struct Look {
    pub code_kib: u64,
    pub is_threaded: bool,
}

pub(super) enum News {
    Verdict(ExecutableId, Verdict),
    Released { pid: u32, dismissed_as: Option<Look> },
}

/// Keeps a process from being put forward again until this is dropped.
pub struct Claim {
    pid: u32,
    look: Look,
    is_dismissed: bool,
    /// The executable on which a verdict is wanted.
    on_trial: Option<ExecutableId>,
    has_followers: bool,
    has_loaded: bool,
    census: Sender<News>,
}

impl Claim {
    pub(super) fn new(
        process: &Process,
        look: Look,
        pick: Option<Pick>,
        census: Sender<News>,
    ) -> Self {
        let on_trial = pick.as_ref().and_then(|pick| pick.executable);
        // It may have changed its program since it was picked.
        let on_trial = on_trial.filter(|&id| ExecutableId::of(process.dir(), c"exe") == Ok(id));
        Self {
            pid: process.pid(),
            look,
            is_dismissed: false,
            has_loaded: on_trial.is_some() && process.age() >= Some(LOADED_AFTER),
            on_trial,
            has_followers: pick.is_some_and(|pick| pick.has_followers),
            census,
        }
    }

    /// Says that the process is a runtime. Returns whether others of its executable were waiting
    /// for that, and so whether the next scan should come early.
    pub fn confirm(&mut self) -> bool {
        self.pronounce(Verdict::Hosts);
        self.has_followers
    }

    /// Says that the process is no runtime, and that others of its executable will not be either.
    pub fn acquit(&mut self) {
        if self.has_loaded {
            self.pronounce(Verdict::Plain);
        }
        self.dismiss();
    }

    /// Says that the process is of no interest for as long as it runs the same code.
    pub fn dismiss(&mut self) {
        self.is_dismissed = true;
    }

    fn pronounce(&mut self, verdict: Verdict) {
        if let Some(executable) = self.on_trial.take() {
            self.tell(News::Verdict(executable, verdict));
        }
    }

    fn tell(&self, news: News) {
        // Fails only when the census is gone, and then nobody needs to know.
        let _ = self.census.send(news);
    }
}

impl Drop for Claim {
    fn drop(&mut self) {
        let dismissed_as = self.is_dismissed.then_some(self.look);
        self.tell(News::Released { pid: self.pid, dismissed_as });
    }
}
