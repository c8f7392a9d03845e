//! One legacy pause, from its `[GC` or `[Full GC` to the bracket that closes it.

use std::time::Duration;

use crate::event::{Incident, Kind, step};
use crate::source::hotspot::log::parse::draft::{Details, Headline};
use crate::source::hotspot::log::parse::journal::Journal;
use crate::source::hotspot::log::parse::names::Generation;
use crate::source::hotspot::log::parse::phases::Titles;
use crate::source::hotspot::log::parse::scan::{self, Change, Scanner};
use crate::source::hotspot::log::parse::{Gc, names};

/// The JVM writes one between two brackets. The limit keeps a garbled line from taking long.
const SIZES_MAX: usize = 4;
const FAILURES: [(&str, Incident); 5] = [
    ("(to-space exhausted)", Incident::EvacuationFailure),
    ("(to-space overflow)", Incident::EvacuationFailure),
    ("(promotion failed)", Incident::PromotionFailure),
    ("(concurrent mode failure)", Incident::ConcurrentModeFailure),
    ("(concurrent mode interrupted)", Incident::ConcurrentModeInterrupted),
];

/// What the JVM's own flags print straight after a `[GC` that has no cause.
const GLUED: [&str; 6] = ["Before GC", "TLAB", "{Heap", "Desired ", "AdaptiveSize", "PSAdaptive"];
/// G1's brackets that begin as a record does.
const NOT_RECORDS: [&str; 3] = ["ref-proc", "Worker", "aggregate-data"];
const PERMANENT_GENERATIONS: [&str; 3] = ["CMS Perm : ", "PSPermGen: ", "Perm : "];
/// Each generation is rounded down to kilobytes, and so is their sum.
const ROUNDING: u64 = 2 << 10;

pub struct Record {
    pub headline: Headline,
    pub details: Details,
    permanent: Option<Change>,
}

impl Record {
    pub fn new(headline: Headline) -> Self {
        Self { headline, details: Details::default(), permanent: None }
    }

    /// Starts a record if `text`, which follows a bracket, opens one.
    pub fn open(text: &[u8], is_stamped: impl FnOnce() -> bool) -> Option<Box<Self>> {
        let mut rest = Scanner(text);
        let headline = if rest.eat("Full GC") {
            Headline::titled(b"Full")
        } else if rest.expect("GC")?.eat(" remark") {
            Headline { collector: Some(Gc::G1), ..Headline::titled(b"Remark") }
        } else if rest.eat(" cleanup") {
            Headline::titled(b"Cleanup")
        } else if rest.eat(" pause") {
            Headline { collector: Some(Gc::G1), ..Headline::titled(b"Young") }
        } else {
            // A program's own `[GC worker]` or `[GCS]` goes on with a letter, and has no stamp.
            let next = rest.0.trim_ascii_start();
            let starts = |word: &&str| scan::starts_with(next, word);
            let opens = next.first().is_none_or(|byte| b"(-0123456789".contains(byte))
                || !NOT_RECORDS.iter().any(starts) && (is_stamped() || GLUED.iter().any(starts));
            opens.then(|| Headline::titled(b"Young"))?
        };
        let mut record = Box::new(Self::new(headline));
        record.headline.qualify(rest, &mut record.details);
        match record.headline.cause {
            Some(names::CMS_INITIAL_MARK) => record.is_cms(step::INITIAL_MARK),
            Some(names::CMS_FINAL_REMARK) => record.is_cms(step::REMARK),
            _ => {}
        }
        Some(record)
    }

    /// Makes this one of the two pauses of a CMS cycle, which have no cause in a unified log.
    fn is_cms(&mut self, step: &'static str) {
        let (kind, step, collector) = (Kind::Cycle, Some(step), Some(Gc::Cms));
        self.headline = Headline { kind, step, cause: None, collector, ..self.headline };
    }

    pub fn is_of_cms_cycle(&self) -> bool {
        self.headline.kind == Kind::Cycle && self.headline.collector == Some(Gc::Cms)
    }

    /// Whether more of this closed record may be on the lines below, where G1 puts its details.
    pub fn goes_on_below(&self, has_times: bool, journal: &Journal) -> bool {
        let Headline { kind, collector, heap, .. } = self.headline;
        let has_rows = heap.is_none() || self.details.young.is_some();
        (collector == Some(Gc::G1) || journal.is(Gc::G1))
            && (has_times || kind == Kind::Full || kind == Kind::Young && has_rows)
    }

    /// Whether a young collection may begin inside this pause.
    pub fn is_cms_remark(&self) -> bool {
        self.headline.step == Some(step::REMARK) && self.headline.collector == Some(Gc::Cms)
    }

    /// Takes text that is directly inside the record's own bracket.
    pub fn own_text(&mut self, text: &[u8]) {
        if text.len() < "--".len() {
            return;
        }
        let change = self.parentheses(text);
        if marks_failure(text) {
            let is_g1 = self.headline.collector == Some(Gc::G1);
            self.details.note(if is_g1 {
                Incident::EvacuationFailure
            } else {
                Incident::PromotionFailure
            });
        }
        if change.is_some() {
            self.headline.heap = change;
        } else if let Some(occupancy) = first_occupancy(text) {
            // Only a pause that frees nothing gives one size. JDK 7 says no more than that.
            self.headline.heap = Some(Change::steady(occupancy));
            if self.headline.kind == Kind::Young && self.headline.cause.is_none() {
                (self.headline.kind, self.headline.step) = (Kind::Cycle, None);
                self.headline.collector = Some(Gc::Cms);
            }
        }
    }

    /// Takes text that is inside the bracket of the young or the old generation.
    pub fn generation_text(&mut self, is_young: bool, text: &[u8]) {
        let change = self.parentheses(text);
        let space = if is_young { &mut self.details.young } else { &mut self.details.old };
        *space = change.or(*space);
    }

    /// The bracket of a generation has opened. The old one makes this a full collection.
    pub fn collects(&mut self, generation: Generation) {
        self.details.collects(generation, &mut self.headline.collector);
        if !generation.is_young && self.headline.kind == Kind::Young {
            (self.headline.kind, self.headline.step) = (Kind::Full, Some(step::COMPACTING));
        }
    }

    /// Takes a bracket that only CMS's marking writes. Returns whether `text` began one.
    pub fn cms_marking(&mut self, text: &[u8]) -> bool {
        let mut rest = Scanner(text);
        let step = if rest.eat("1 CMS-initial-mark: ") {
            step::INITIAL_MARK
        } else if rest.eat("1 CMS-remark: ") || rest.eat("YG occupancy") {
            step::REMARK
        } else {
            return false;
        };
        if self.headline.kind == Kind::Full {
            // The compacting collector marks without either step.
            self.headline.step = Some(step::NON_COMPACTING);
        } else {
            self.is_cms(step);
            self.details.old = rest.occupancy().map(Change::steady);
        }
        true
    }

    /// Takes the bracket of metaspace or of the permanent generation. Returns whether it is one.
    pub fn class_metadata(&mut self, text: &[u8]) -> bool {
        let mut rest = Scanner(text);
        let is_permanent = PERMANENT_GENERATIONS.iter().any(|name| rest.eat(name));
        if is_permanent {
            (self.permanent, self.details.has_permanent_generation) = (rest.change(), true);
        }
        is_permanent || rest.eat("Metaspace: ")
    }

    /// Takes a bracket below G1's closed record. Gives `None` if it is no row of its details.
    pub fn g1_row(&mut self, titles: &mut Titles, indent: usize, text: &[u8]) -> Option<()> {
        // JDK 6 gives the heap alone.
        if let Some(mut sizes) = text.strip_prefix(b" ").map(Scanner) {
            self.headline.heap = Some(sizes.spaces().change()?);
        } else if self.g1_sizes(text).is_none() {
            return self.details.phases.bracket(titles, indent, text);
        }
        Some(())
    }

    /// Works out what these JDKs do not say outright, once the whole record has been read.
    pub fn conclude(&mut self, journal: &mut Journal) {
        let Self { headline, details, permanent } = self;
        if let (Kind::Full, Some(heap), Some(old)) = (headline.kind, headline.heap, details.old) {
            // The young generation's figures may be from the attempt that came first.
            let young = details.young.take();
            // Compaction moves the young generation too, if the old one has room.
            let would_have_moved =
                journal.avoids_compaction || !fills(old.after, old.capacity, 0.98);
            if headline.collector == Some(Gc::Cms)
                && would_have_moved
                && kept_young(heap, young, old)
            {
                headline.step = Some(step::NON_COMPACTING);
            }
            let has_failed = details.incidents.contains(&Incident::PromotionFailure);
            if permanent.is_some_and(|permanent| is_full(permanent, journal.metaspace()))
                && headline.cause.is_none()
                && !has_failed
                && !fills(old.before, old.capacity, 0.9)
            {
                headline.cause = Some(names::METADATA_THRESHOLD);
            }
        } else if headline.step == Some(step::REMARK) {
            // The remark's own sizes are from after any young collection inside it.
            details.young = None;
        }
        journal.metaspace_is(permanent.and_then(|permanent| permanent.capacity));
    }

    /// Takes G1's `Eden: 7168.0K(7168.0K)->0.0B(6144.0K) Survivors: 0.0B->1024.0K Heap: ...`.
    fn g1_sizes(&mut self, text: &[u8]) -> Option<()> {
        let eden = Scanner(text).expect("Eden: ")?.change()?;
        let change = |label| Scanner::after(text, label)?.change();
        self.headline.heap = Some(change("Heap: ")?);
        self.details.young = Some(eden.with_survivors(change("Survivors: ")?));
        Some(())
    }

    /// Notes the failures in `text`, and gives its first change of size. Both have parentheses.
    fn parentheses(&mut self, text: &[u8]) -> Option<Change> {
        let (mut change, mut sizes) = (None, 0);
        for at in memchr::memchr_iter(b'(', text) {
            if !text.get(at + 1).is_some_and(u8::is_ascii_digit) {
                let is_there = |(phrase, _): &&(&str, _)| text[at..].starts_with(phrase.as_bytes());
                FAILURES
                    .iter()
                    .filter(is_there)
                    .for_each(|&(_, failure)| self.details.note(failure));
            }
            if change.is_none()
                && sizes < SIZES_MAX
                && let Some(mut word) = size_before(text, at)
            {
                change = word.change().filter(|change| change.capacity.is_some());
                sizes += 1;
            }
        }
        change
    }
}

fn fills(used: u64, capacity: Option<u64>, share: f64) -> bool {
    capacity.is_some_and(|capacity| used as f64 >= share * capacity as f64)
}

/// Parallel prints the capacity that it has just grown to, so the one before counts too.
fn is_full(permanent: Change, capacity_before: Option<u64>) -> bool {
    let outgrown = capacity_before.filter(|&capacity| permanent.before <= capacity);
    fills(permanent.before, permanent.capacity, 0.98) || fills(permanent.before, outgrown, 0.98)
}

/// Whether a full collection left the young generation as it found it, and not empty.
fn kept_young(heap: Change, attempt: Option<Change>, old: Change) -> bool {
    let found = attempt.map_or(heap.before.saturating_sub(old.before), |young| young.after);
    let left = heap.after.saturating_sub(old.after);
    left > ROUNDING && left.abs_diff(found) <= ROUNDING
}

/// The duration in the `, 0.0126860 secs` that `text` ends with.
pub fn closing_duration(text: &[u8]) -> Option<Duration> {
    let number = Scanner::last_number(text.strip_suffix(b" secs")?).0;
    let start = text.len() - " secs".len() - number.len();
    text[..start].ends_with(b", ").then(|| Scanner(&text[start..]).duration())?
}

/// Without details, two dashes are all that marks a failure.
fn marks_failure(text: &[u8]) -> bool {
    scan::find(text, "--").is_some_and(|at| match text[at + 2..] {
        [] => at > 0 && !text[..at].ends_with(b"-"),
        [b' '] | [b' ', b'0'..=b'9', ..] => true,
        _ => false,
    })
}

/// The word that has a parenthesis `at`, if a size is before that, as in `17472K->2176K(19648K),`.
fn size_before(text: &[u8], at: usize) -> Option<Scanner<'_>> {
    let before @ [.., b'B' | b'K' | b'M' | b'G'] = &text[..at] else { return None };
    Some(Scanner(&text[memchr::memrchr(b' ', before).map_or(0, |space| space + 1)..]))
}

fn first_occupancy(text: &[u8]) -> Option<(u64, Option<u64>)> {
    let words = memchr::memchr_iter(b'(', text).filter_map(|at| size_before(text, at));
    words
        .take(SIZES_MAX)
        .find_map(|mut word| word.occupancy().filter(|(_, capacity)| capacity.is_some()))
}
