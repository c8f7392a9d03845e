//! One live log, from when it is found until the JVM has closed it.

use std::time::{Duration, Instant};

use super::advice;
use super::birth::Birth;
use super::decoder::Decoder;
use super::family::Family;
use super::gate::Gate;
use super::part::Part;
use super::past::Past;
use super::probe::Find;
use super::tail::Tail;
use super::uptimes::Uptimes;
use crate::event::Event;
use crate::host::{OpenFile, OpenFiles};
use crate::source::hotspot::log::parse::{Entry, Facts, LineCounts};

const READ_BUDGET: usize = 2 << 20;
const LAST_READ_BUDGET: usize = 32 << 20;
/// A pause's last lines follow its others within this time.
const QUIET: Duration = Duration::from_millis(200);

/// An event, with the number of its collection.
pub type Numbered = (Option<u32>, Event);

pub struct Follower {
    /// Tells it from the JVM's other logs, past and present.
    pub serial: u32,
    pub gate: Gate,
    listed: OpenFile,
    /// Since when the JVM has not had the live file open.
    pub closed: Option<Instant>,
    /// When it last grew, and when it was last rotated.
    pub grew: Instant,
    pub rotated: Option<Instant>,
    /// It has bytes that have not been read.
    pub is_behind: bool,
    /// It has just been found, or its latest read did not catch up.
    pub is_late: bool,
    /// The JVM has gone, and its successor now writes to the same path.
    is_taken_over: bool,
    had_news: bool,
    /// When a line last came that was not the program's own.
    spoke: Instant,
    /// The start of a pause that has not ended, on the log's clock and on ours.
    open_pause: Option<(Duration, Instant)>,
    tail: Tail,
    decoder: Decoder,
    uptimes: Uptimes,
    unsent: Vec<Numbered>,
    counted: LineCounts,
}

impl Follower {
    /// What is older than watching goes to `backlog`.
    pub fn new(
        serial: u32,
        find: Find,
        gate: Gate,
        files: &dyn OpenFiles,
        birth: &Birth,
        backlog: &mut Vec<Event>,
    ) -> Self {
        let listed = find.listed.clone();
        let family = Family::new(&listed, files.directory(&listed).ok(), gate.others());
        let (mut decoder, mut uptimes) = (Decoder::new(listed.envelope), Uptimes::default());
        let mut past = if gate.is_open() {
            Past::read(find, family, birth, &mut decoder, &mut uptimes)
        } else {
            Past::unread(family, find.part)
        };
        if !gate.is_open() {
            past.tail.skip_to_end();
        }
        backlog.append(&mut past.backlog);
        Self {
            serial,
            gate,
            listed,
            closed: None,
            grew: Instant::now(),
            rotated: None,
            is_behind: true,
            is_late: true,
            is_taken_over: false,
            had_news: true,
            spoke: Instant::now(),
            open_pause: None,
            tail: past.tail,
            counted: decoder.parser.tally(),
            decoder,
            uptimes,
            unsent: past.news,
        }
    }

    pub fn facts(&self) -> &Facts {
        self.decoder.parser.facts()
    }

    /// Whether it is known to have this JVM's GC lines, and no other's.
    pub fn is_heard(&self) -> bool {
        self.gate.is_own() && (self.facts().format.is_some() || !self.listed.is_console())
    }

    /// The age of the pause that is running, or zero. `None` if this log cannot tell.
    pub fn pause_in_progress(&self) -> Option<Duration> {
        let is_current = self.gate.is_open() && !self.is_behind && self.closed.is_none();
        let tells = self.facts().has_start_lines && advice::has_pauses(self.facts());
        let age = self.open_pause.map_or(Duration::ZERO, |(_, since)| since.elapsed());
        (is_current && tells).then_some(age)
    }

    /// The lines that have been read since this was last called.
    pub fn take_line_counts(&mut self) -> LineCounts {
        let now = self.decoder.parser.tally();
        let then = std::mem::replace(&mut self.counted, now);
        LineCounts {
            lines: now.lines - then.lines,
            unknown_lines: now.unknown_lines - then.unknown_lines,
            dropped_lines: now.dropped_lines - then.dropped_lines,
        }
    }

    /// Notes whether it has grown and, if lately it has, whether the JVM still has it open.
    pub fn check(&mut self, files: &dyn OpenFiles) {
        let has_news = self.tail.has_news();
        // A JVM rotates just after a write, so that can fall between the two.
        let had_news = std::mem::replace(&mut self.had_news, has_news);
        if has_news {
            (self.grew, self.is_behind) = (Instant::now(), true);
        }
        if (has_news || had_news) && self.closed.is_none() && !files.is_open(&self.listed) {
            self.closed = Some(Instant::now());
        }
    }

    /// Finds its file in a new listing, or the one that has taken its place, and takes that out.
    pub fn relist(&mut self, listed: &mut Vec<OpenFile>, files: &dyn OpenFiles) {
        let same = listed.iter().find(|file| file.id == self.tail.live_id());
        let Some(file) = same
            .or_else(|| listed.iter().find(|file| self.tail.family.includes(&file.path)))
            .cloned()
        else {
            self.closed.get_or_insert_with(Instant::now);
            return;
        };
        listed.retain(|other| other.id != file.id);
        if file.id != self.tail.live_id() {
            let Some(next) = files.open(&file).ok().and_then(Part::new) else {
                self.closed = Some(Instant::now());
                return;
            };
            self.tail.rotate_to(next);
            self.gate.move_to(&file);
            (self.rotated, self.grew, self.is_behind) =
                (Some(Instant::now()), Instant::now(), true);
        }
        (self.listed, self.closed) = (file, None);
    }

    pub fn read(&mut self, birth: &Birth) -> Vec<Numbered> {
        let was_open = self.gate.is_open();
        self.gate.review();
        if was_open && !self.gate.is_open() {
            self.decoder.skip();
        }
        // What was written just before the gate opened may still be another JVM's.
        if !(was_open && self.gate.is_open()) {
            self.tail.skip_to_end();
            self.is_behind = false;
        } else if self.is_behind {
            self.read_on();
        }
        if !self.is_behind && self.spoke.elapsed() >= QUIET {
            self.decoder.parser.settle();
        }
        self.note_open_pause(birth);
        self.take_events(birth)
    }

    /// Reads the rest of a log that the JVM has closed. Before an exit, it may have rotated.
    pub fn finish(&mut self, has_exited: bool, birth: &Birth) -> Vec<Numbered> {
        self.closed = Some(Instant::now());
        let last = has_exited.then(|| self.tail.family.current()).flatten();
        if let Some(last) = last.filter(|last| last.id != self.tail.live_id()) {
            self.tail.rotate_to(last);
        }
        if self.gate.is_open() {
            self.tail.read(&mut self.decoder, LAST_READ_BUDGET);
        }
        self.decoder.parser.finish();
        self.take_events(birth)
    }

    fn read_on(&mut self) {
        let known = |lines: LineCounts| lines.lines - lines.unknown_lines;
        let known_before = known(self.decoder.parser.tally());
        self.is_behind = !self.gate.charge_for(|| self.tail.read(&mut self.decoder, READ_BUDGET));
        self.is_late = self.is_behind;
        if known(self.decoder.parser.tally()) != known_before {
            self.spoke = Instant::now();
        }
    }

    /// A JVM writes little in a pause, so the pause began with the file's latest write or just
    /// before. The log's own times would not do, since its clock can start well after the process.
    fn note_open_pause(&mut self, birth: &Birth) {
        let start = self.decoder.parser.pause_in_progress();
        if start == self.open_pause.map(|(start, _)| start) {
            return;
        }
        let written = self.tail.written().elapsed().unwrap_or_default();
        self.open_pause = start.zip(Instant::now().checked_sub(written.min(birth.age())));
    }

    fn take_events(&mut self, birth: &Birth) -> Vec<Numbered> {
        let mut events = Vec::new();
        for entry in self.decoder.parser.drain() {
            match entry {
                Entry::Event { id, event } if !self.is_taken_over => events.push((id, event)),
                Entry::Event { .. } | Entry::Dated(_) => {}
                Entry::Restart => self.is_taken_over |= self.closed.is_some(),
            }
        }
        self.uptimes.align(&mut events, birth);
        events.splice(..0, self.unsent.drain(..));
        events
    }
}
