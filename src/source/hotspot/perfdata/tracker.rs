//! Turns successive samples of one JVM into events. Sees no clock or file.

use std::time::Duration;

use super::ledger::{Ended, Ledger};
use super::promotion::PromotionReader;
use super::sample::{Cause, Sample};
use crate::event::{Event, Kind, Lifetime, Name, Pause, Promoted, Sizes, View};
use crate::source::hotspot::Gc;

/// Two pauses this close together were in one safepoint, and so had one cause.
const SAME_SAFEPOINT: Duration = Duration::from_millis(1);

const YOUNG: usize = 0;
const FULL: usize = 1;

pub struct Tracker {
    gc: Gc,
    kinds: [Option<Kind>; 3],
    ledgers: [Ledger; 3],
    /// The last sample taken with no collection under way.
    quiet: Option<Sample>,
    promotion: PromotionReader,
    /// Since watching began. `None` where the JVM does not tell.
    allocated: Option<u64>,
    last_allocation: Option<u64>,
    /// All that is in eden was allocated since the latest collection.
    is_eden_new: bool,
}

impl Tracker {
    /// Reports every pause from the JVM's start, unless told to [`Self::skip_to`] a sample.
    pub fn new(gc: Gc, kinds: [Option<Kind>; 3]) -> Self {
        Self {
            gc,
            kinds,
            ledgers: Default::default(),
            quiet: None,
            promotion: PromotionReader::new(gc, kinds[2].is_some()),
            allocated: None,
            last_allocation: None,
            is_eden_new: true,
        }
    }

    /// Leaves out everything up to `sample`, and returns the last pause of each timer.
    pub fn skip_to(&mut self, sample: &Sample) -> Vec<Event> {
        let mut backlog = Vec::new();
        self.advance(sample, &mut backlog);
        // The rest would bring a lifetime's mean, or a sample that was never really skipped.
        backlog.retain(|event| matches!(event, Event::Pause(pause) if pause.start.is_some()));
        self.ledgers = sample.timers.each_ref().map(Ledger::starting_at);
        self.allocated = self.allocated.and(Some(0));
        backlog
    }

    pub fn admits(&self, sample: &Sample) -> bool {
        self.ledgers.iter().zip(&sample.timers).all(|(ledger, timer)| ledger.admits(timer))
    }

    /// Whether pauses have ended that are still to be reported.
    pub fn has_news(&self, sample: &Sample) -> bool {
        self.ended(sample).iter().any(Option::is_some)
    }

    pub fn lifetime(&self) -> Vec<Lifetime> {
        let total = |kind| {
            let timers =
                self.kinds.iter().zip(&self.ledgers).filter(|(timed, _)| **timed == Some(kind));
            let totals =
                timers.map(|(_, ledger)| Lifetime { kind, count: ledger.count, time: ledger.time });
            totals.reduce(|a, b| Lifetime { kind, count: a.count + b.count, time: a.time + b.time })
        };
        Kind::ALL.into_iter().filter_map(total).collect()
    }

    pub fn allocated(&self) -> Option<u64> {
        self.allocated
    }

    /// Adds the pauses that have ended, oldest first, and returns their number.
    pub fn advance(&mut self, sample: &Sample, events: &mut Vec<Event>) -> u64 {
        let ended = self.ended(sample);
        let counts = ended.map(|ended| ended.map_or(0, |ended| ended.count()));
        let mut order = [0, 1, 2];
        order.sort_by_key(|&timer| sample.timers[timer].exit);
        for timer in order {
            if let Some((ended, kind)) = ended[timer].zip(self.kinds[timer]) {
                self.ledgers[timer].settle(&sample.timers[timer]);
                self.report_earlier(kind, ended.earlier, events);
                events
                    .extend(ended.latest.map(|latest| self.describe(timer, kind, latest, sample)));
            }
        }
        self.add_allocation(counts, sample);
        events.extend(self.large_object(sample));
        if sample.is_quiet() {
            self.quiet = Some(*sample);
        }
        counts.iter().sum()
    }

    fn ended(&self, sample: &Sample) -> [Option<Ended>; 3] {
        [0, 1, 2].map(|timer| self.ledgers[timer].ended(&sample.timers[timer]))
    }

    fn report_earlier(&self, kind: Kind, (count, total): (u64, Duration), events: &mut Vec<Event>) {
        let promoted =
            if kind == Kind::Young { Promoted::Ambiguous } else { Promoted::NotReported };
        events.extend(match count {
            0 => None,
            1 => {
                let pause = Pause { kind, duration: total, promoted, ..Pause::default() };
                Some(Event::Pause(Pause { view: View::Timing, ..pause }))
            }
            _ => Some(Event::Unseen { kind, view: View::Timing, count, total }),
        });
    }

    fn describe(
        &mut self,
        timer: usize,
        kind: Kind,
        (start, duration): (Duration, Duration),
        sample: &Sample,
    ) -> Event {
        let end = sample.timers[timer].exit;
        let is_last = sample.is_quiet() && sample.latest() == end;
        let before = self.quiet.filter(|quiet| is_last && only_one_more(quiet, sample, timer));
        let cause = cause_of(timer, sample);
        let kind = match (kind, cause) {
            (Kind::Unknown, Some(Cause::CmsCycle)) => Kind::Cycle,
            (Kind::Unknown, Some(_)) => Kind::Full,
            _ => kind,
        };
        // A failed young pause often shares its poll, and the heap was at least this full.
        let before_full = self.quiet.filter(|_| kind == Kind::Full && cause.is_some());
        let mut pause = Pause {
            kind,
            view: View::Timing,
            cause: cause
                .and_then(Cause::label)
                .filter(|_| kind != Kind::Cycle)
                .map(Name::new_static),
            explicit: matches!(cause, Some(Cause::Requested(_))) && kind != Kind::Cycle,
            start: Some(start),
            duration,
            // Eden went on filling after that sample, so only the rest still holds.
            before: before.or(before_full).map_or(Sizes::default(), |before| Sizes {
                heap_used: None,
                young_used: None,
                ..before.sizes
            }),
            after: if is_last { sample.sizes } else { Sizes::default() },
            ..Pause::default()
        };
        if kind == Kind::Young {
            let full_followed = sample.timers[FULL].entry >= end;
            pause.promoted = self.promotion.read(before.as_ref(), sample, full_followed);
            pause.survived = match (sample.scavenged, pause.promoted) {
                (Some((_, survived)), Promoted::Bytes(_)) => Some(survived),
                _ if is_last => sample.survivors,
                _ => None,
            };
        } else if kind == Kind::Cycle && self.gc == Gc::G1 {
            self.promotion.note_cycle_pause();
        }
        Event::Pause(pause)
    }

    /// With no collection between two samples, only a direct allocation makes the old generation grow.
    fn large_object(&mut self, sample: &Sample) -> Option<Event> {
        let before =
            self.quiet.filter(|before| sample.is_quiet() && before.timers == sample.timers)?;
        let bytes = sample
            .sizes
            .old_used?
            .checked_sub(before.sizes.old_used?)
            .filter(|&bytes| bytes > 0)?;
        self.allocated = Some(self.allocated?.saturating_add(bytes));
        // The JVM's first look at its spaces finds the archived objects.
        (before.latest() > Duration::ZERO).then_some(Event::LargeObject { bytes })
    }

    /// The JVM keeps only the latest period between collections. Periods that fell between two
    /// polls filled the same eden, and are taken to equal it.
    fn add_allocation(&mut self, counts: [u64; 3], sample: &Sample) {
        let Some(latest) = sample.allocated else { return };
        // A full collection that follows a young one at once leaves that one's figure standing.
        let full_alone = counts[FULL] > 0 && self.last_allocation != Some(latest);
        let periods = counts[YOUNG].max(full_alone.into());
        if periods > 0 {
            self.last_allocation = Some(latest);
        }
        // Buffers leave out the large objects in eden, and the latest look at eden its last moments.
        let eden =
            self.quiet.and_then(|before| before.sizes.young_used?.checked_sub(before.survivors?));
        let unbuffered =
            eden.filter(|_| periods > 0 && self.is_eden_new).unwrap_or(0).saturating_sub(latest);
        self.is_eden_new |= periods > 0;
        let total = self.allocated.get_or_insert(0);
        *total = total.saturating_add(latest.saturating_mul(periods)).saturating_add(unbuffered);
        // What a full collection leaves in eden is not new.
        self.is_eden_new &= counts[FULL] == 0;
    }
}

/// Whether exactly one pause has run between two samples, and on this timer.
fn only_one_more(before: &Sample, after: &Sample, timer: usize) -> bool {
    let pairs = before.timers.iter().zip(&after.timers).enumerate();
    pairs.into_iter().all(|(n, (a, b))| a.invocations + u64::from(n == timer) == b.invocations)
}

/// The cause of a timer's latest pause, which the JVM forgets at its next collection.
fn cause_of(timer: usize, sample: &Sample) -> Option<Cause> {
    let own = &sample.timers[timer];
    let mut others = sample.timers.iter().filter(|other| other.entry >= own.exit);
    let same_safepoint = others.all(|next| next.entry - own.exit <= SAME_SAFEPOINT);
    sample.cause.or(sample.last_cause).filter(|_| same_safepoint)
}
