//! Tells the fleet when the runtimes that were there at start-up have been read.

use std::sync::Arc;
use std::time::{Duration, Instant};

use super::scheduler::{Job, Next};
use super::{Context, STALL_LIMIT};

/// It goes through the queue behind the first scans, behind the first polls that they added, and
/// behind any scan that those rang for.
const TURNS: u8 = 3;
const SLOW_JOB_POLL: Duration = Duration::from_millis(10);

pub struct Readiness {
    context: Arc<Context>,
    began: Instant,
    turns: u8,
}

impl Readiness {
    pub fn new(context: Arc<Context>) -> Self {
        Self { context, began: Instant::now(), turns: 0 }
    }
}

impl Job for Readiness {
    fn run(&mut self) -> Next {
        // A slow job has left the queue, and may yet add others to it. One that has stalled is not
        // waited for.
        let is_any_slow = !self.context.scheduler.stuck_for(Duration::ZERO).is_empty();
        if is_any_slow && self.began.elapsed() < STALL_LIMIT {
            self.turns = 0;
            return Next::After(SLOW_JOB_POLL);
        }
        self.turns += 1;
        if self.turns < TURNS {
            return Next::After(Duration::ZERO);
        }
        self.context.fleet.set_ready();
        Next::Never
    }
}
