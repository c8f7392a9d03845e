//! The logs that are being followed: looks for more, and reads each at the pace that it needs.

use std::cmp::Reverse;
use std::time::{Duration, Instant};

use super::advice;
use super::birth::Birth;
use super::console::Console;
use super::echoes::Batch;
use super::follower::Follower;
use super::gate::Gate;
use super::probe::Probes;
use super::writers::{Right, Writer, Writers};
use crate::event::{Event, Name};
use crate::host::{OpenFile, OpenFiles};
use crate::problem::Problem;
use crate::source::hotspot::Gc;
use crate::source::hotspot::log::parse::{Facts, LineCounts};

const LOGS_MAX: usize = 4;
/// A log that is found late is read from its start, so looking seldom loses nothing. The wait
/// doubles up to the longest, because a JVM that is starting may be about to open one.
const FIRST_LISTING_WAIT: Duration = Duration::from_millis(250);
const LONGEST_LISTING_WAIT: Duration = Duration::from_secs(4);
const LISTING_WAIT_AT_LEISURE: Duration = Duration::from_secs(16);
/// A JVM that rotates its log has none open for a moment.
const REOPENS_WITHIN: Duration = Duration::from_secs(2);

const POLL_BEHIND: Duration = Duration::from_millis(10);
/// Small files can all be overwritten in a second.
const POLL_ROTATING: Duration = Duration::from_millis(50);
const POLL_ACTIVE: Duration = Duration::from_millis(250);
const POLL_IDLE: Duration = Duration::from_millis(1024);
/// A pause's lines can take two reads to be known as whole, and the join waits 5 s for them.
const POLL_AT_LEISURE: Duration = Duration::from_millis(1536);
const ACTIVE_FOR: Duration = Duration::from_secs(5);

pub struct Followed {
    pid: u32,
    pub(super) birth: Birth,
    writers: Writers,
    console: Option<Console>,
    /// The richest last.
    followers: Vec<Follower>,
    serials: u32,
    probes: Probes,
    next_read: Instant,
    next_listing: Instant,
    listing_wait: Duration,
    listing_failure: Option<Problem>,
    pub has_settled: bool,
    is_at_leisure: bool,

    /// What logs have told of the JVM, which stays true after they close.
    pub version: Option<Name>,
    pub collector: Option<Gc>,
    /// `None` until a log has been heard.
    pub line_counts: Option<LineCounts>,
}

/// What one round of reading gave.
pub struct Harvest {
    pub backlog: Vec<Event>,
    /// The richest log's first.
    pub batches: Vec<Batch>,
}

impl Followed {
    pub fn new(pid: u32, birth: Birth, writers: Writers) -> Self {
        Self {
            pid,
            birth,
            writers,
            console: None,
            followers: Vec::new(),
            serials: 0,
            probes: Probes::default(),
            next_read: Instant::now(),
            next_listing: Instant::now(),
            listing_wait: FIRST_LISTING_WAIT,
            listing_failure: None,
            has_settled: false,
            is_at_leisure: false,
            version: None,
            collector: None,
            line_counts: None,
        }
    }

    pub fn expect(&mut self, has_loggc_file: bool, console: Option<Console>) {
        (self.probes.expects_log, self.probes.expects_console) =
            (has_loggc_file, console.is_some());
        self.console = console;
    }

    pub fn set_at_leisure(&mut self, is_at_leisure: bool) {
        // A burst is beginning, and must not wait for a read that was planned at leisure.
        if self.is_at_leisure && !is_at_leisure {
            self.hurry();
            self.listing_wait = self.listing_wait.min(LONGEST_LISTING_WAIT);
        }
        self.is_at_leisure = is_at_leisure;
    }

    /// `None` if it is not yet time to read.
    pub fn poll(&mut self, files: &mut dyn OpenFiles) -> Option<Harvest> {
        // The collector rounds waits down, so a poll that is a little early is the one asked for.
        let soon = Instant::now() + self.pace().min(POLL_IDLE) / 2;
        if soon < self.next_read {
            return None;
        }
        self.followers.iter_mut().for_each(|follower| follower.check(files));
        let is_rotating =
            |log: &Follower| log.closed.is_some_and(|since| since.elapsed() < REOPENS_WITHIN);
        let lists = soon >= self.next_listing || self.followers.iter().any(is_rotating);
        let backlog = if lists { self.list(files) } else { Vec::new() };
        let batches = self.read(false);
        self.has_settled |= self.followers.iter().all(|follower| !follower.is_behind);
        self.next_read = Instant::now() + self.pace();
        Some(Harvest { backlog, batches })
    }

    pub fn finish(&mut self) -> Harvest {
        Harvest { backlog: Vec::new(), batches: self.read(true) }
    }

    pub fn time_to_next_read(&self) -> Duration {
        self.next_read.saturating_duration_since(Instant::now())
    }

    pub fn hurry(&mut self) {
        (self.next_read, self.next_listing) = (Instant::now(), Instant::now());
    }

    /// Those that are known to have this JVM's GC lines, and no other's.
    pub fn heard(&self) -> impl DoubleEndedIterator<Item = &Follower> {
        self.followers.iter().filter(|follower| follower.is_heard())
    }

    /// The log that tells most of each pause, if it has just grown.
    pub fn richest(&self) -> Option<&Facts> {
        let richest = self.heard().next_back().filter(|log| log.grew.elapsed() < ACTIVE_FOR);
        richest.map(Follower::facts).filter(|facts| advice::has_pauses(facts))
    }

    /// What will be a GC log has nothing to show yet, as JDK 8's has not until its first pause.
    pub fn awaits_first_line(&self) -> bool {
        let is_asked_for =
            self.console.as_ref().is_some_and(|console| console.right == Right::Direct);
        let is_silent = |log: &Follower| log.gate.is_own() && !log.is_heard();
        self.probes.awaits_first_line || is_asked_for && self.followers.iter().any(is_silent)
    }

    /// Why a log could not be looked for, opened or believed.
    pub fn obstacle(&self) -> Option<Problem> {
        let of_console = self.console.as_ref().and_then(|console| console.obstacle.as_ref());
        let of_files = self.listing_failure.as_ref().or(self.probes.refusal.as_ref());
        let sharing = self.followers.iter().find_map(|follower| follower.gate.sharing());
        sharing.or_else(|| of_files.or(of_console).cloned())
    }

    /// A log that has been shed is no loss beside one that has not.
    pub fn flood(&self) -> Option<Problem> {
        let flood = self.followers.iter().find_map(|follower| follower.gate.flood())?;
        self.heard().all(|follower| follower.gate.flood().is_some()).then_some(flood)
    }

    fn pace(&self) -> Duration {
        let is_recent = |time: Instant| time.elapsed() < ACTIVE_FOR;
        let paces = self.followers.iter().map(|follower| match follower {
            _ if !follower.gate.is_open() => POLL_IDLE,
            Follower { is_behind: true, .. } => POLL_BEHIND,
            _ if follower.rotated.or(follower.closed).is_some_and(is_recent) => POLL_ROTATING,
            _ if self.is_at_leisure => POLL_AT_LEISURE,
            _ if is_recent(follower.grew) => POLL_ACTIVE,
            _ => POLL_IDLE,
        });
        paces.fold(self.listing_wait, Duration::min)
    }

    /// Starts to follow what is new, and returns its past.
    fn list(&mut self, files: &mut dyn OpenFiles) -> Vec<Event> {
        self.next_listing = Instant::now() + self.listing_wait;
        let longest =
            if self.is_at_leisure { LISTING_WAIT_AT_LEISURE } else { LONGEST_LISTING_WAIT };
        self.listing_wait = (self.listing_wait * 2).min(longest);

        let listing = files.list();
        self.listing_failure = listing.as_ref().err().cloned();
        let Ok(mut listed) = listing else { return Vec::new() };
        // Standard output and standard error are often one file.
        listed.sort_by_key(|file| (file.id, file.descriptor));
        listed.dedup_by_key(|file| file.id);
        self.followers.iter_mut().for_each(|follower| follower.relist(&mut listed, files));

        let mut backlogs = Vec::new();
        let room = LOGS_MAX - self.followers.len();
        for find in self.probes.look(listed, files).into_iter().take(room) {
            let (gate, mut backlog) = (self.gate_for(&find.listed), Vec::new());
            let follower =
                Follower::new(self.serials, find, gate, files, &self.birth, &mut backlog);
            backlogs.push((rank(&follower), backlog));
            self.followers.push(follower);
            self.serials = self.serials.wrapping_add(1);
        }
        // One log's past is enough to warm the averages, and two would weigh double.
        backlogs.into_iter().max_by_key(|(rank, _)| *rank).unwrap_or_default().1
    }

    fn gate_for(&self, file: &OpenFile) -> Gate {
        let to_console = self.console.as_ref().map_or(Right::Unasked, |console| console.right);
        let right = if file.is_console() { to_console } else { Right::Direct };
        Gate::new(self.writers.enter(file, Writer { pid: self.pid, right }), file.is_console())
    }

    fn read(&mut self, has_exited: bool) -> Vec<Batch> {
        // The richest log is read last and heard first, so that a pause which both have by then
        // keeps its phases.
        self.followers.sort_by_key(rank);
        let is_over = |log: &Follower| {
            has_exited
                || !log.is_behind
                    && log.closed.is_some_and(|since| since.elapsed() >= REOPENS_WITHIN)
        };
        let mut batches = Vec::new();
        self.followers.retain_mut(|follower| {
            let (is_over, is_late) = (is_over(follower), follower.is_late);
            let birth = &self.birth;
            let events =
                if is_over { follower.finish(has_exited, birth) } else { follower.read(birth) };
            if follower.is_heard() {
                let (new, all) =
                    (follower.take_line_counts(), self.line_counts.get_or_insert_default());
                all.unknown_lines += new.unknown_lines;
                all.dropped_lines = all.dropped_lines.saturating_add(new.dropped_lines);
                self.collector = follower.facts().collector.or(self.collector);
                self.version = follower.facts().version.clone().or(self.version.take());
            }
            if !events.is_empty() {
                batches.push((rank(follower), Batch { log: follower.serial, is_late, events }));
            }
            !is_over
        });
        batches.sort_by_key(|&(rank, _)| Reverse(rank));
        batches.into_iter().map(|(_, batch)| batch).collect()
    }
}

/// Higher for a log that tells more of each pause.
fn rank(follower: &Follower) -> (bool, usize, bool) {
    let facts = follower.facts();
    (advice::has_pauses(facts), facts.most_phases, facts.has_details)
}
