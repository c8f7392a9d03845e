//! Holds a pause that has ended for what may follow: its times, or the end of a pause around it.
//!
//! On JDK 11, Serial and CMS log a full collection inside the young one that turned into it, and
//! CMS can log a young collection inside a remark. The inner one ends first and has the higher
//! number, so it is held until the next pause shows whether it was inside.

use crate::event::{CpuTimes, Kind, step};
use crate::source::hotspot::log::parse::draft::{Details, Headline};
use crate::source::hotspot::log::parse::journal::Journal;
use crate::source::hotspot::log::parse::{Gc, names};

pub struct Ended {
    pub id: u32,
    pub headline: Headline,
    pub details: Details,
}

#[derive(Default)]
pub struct Nesting {
    inner: Option<Ended>,
    /// The young pause that has started and not ended, in a log that has start lines.
    open_young: Option<u32>,
    latest_ended: Option<u32>,
    /// A pause whose processor times should be on one of the next lines.
    timeless: Option<Ended>,
    /// Whether the log has such times. Until a pause has shown it, a log with details may.
    has_times: Option<bool>,
}

impl Nesting {
    /// Returns whether the new pause is inside a young one.
    pub fn started(&mut self, id: u32, kind: Kind, journal: &mut Journal) -> bool {
        self.release(journal);
        let is_inside = kind == Kind::Full && self.open_young.is_some_and(|young| young < id);
        if !is_inside {
            self.open_young = (kind == Kind::Young).then_some(id);
        }
        is_inside
    }

    pub fn ended(&mut self, mut pause: Ended, journal: &mut Journal) {
        let is_inside = |inner: &mut Ended| {
            let kinds = (pause.headline.kind, inner.headline.kind);
            pause.id < inner.id
                && pause.headline.duration >= inner.headline.duration
                && matches!(kinds, (Kind::Young, Kind::Full) | (Kind::Cycle, Kind::Young))
        };
        let may_be_inside = match self.inner.take_if(is_inside) {
            Some(inner) => {
                absorb(&mut pause, inner);
                false
            }
            None => self.may_be_inside(&pause, journal),
        };
        self.release(journal);
        self.latest_ended = self.latest_ended.max(Some(pause.id));
        if may_be_inside {
            self.inner = Some(pause);
        } else {
            self.open_young = None;
            let has_details = pause.details.old.or(pause.details.regions.old).is_some();
            let waits = self.has_times.unwrap_or(has_details);
            self.timeless = Some(pause);
            if !waits {
                self.stop_waiting(journal);
            }
        }
    }

    /// Takes the line of processor times of the collection `id`.
    pub fn times(&mut self, id: u32, cpu: Option<CpuTimes>, journal: &mut Journal) {
        self.has_times = Some(true);
        if let Some(inner) = self.inner.as_mut().filter(|inner| inner.id == id) {
            inner.details.cpu = cpu;
        } else if let Some(pause) = self.timeless.as_mut().filter(|pause| pause.id == id) {
            pause.details.cpu = cpu;
            self.stop_waiting(journal);
        }
    }

    /// Lets go of the pause that waits for its times.
    pub fn stop_waiting(&mut self, journal: &mut Journal) {
        if let Some(Ended { id, headline, details }) = self.timeless.take() {
            self.has_times.get_or_insert(false);
            journal.pause(Some(id), headline, details);
        }
    }

    fn may_be_inside(&self, pause: &Ended, journal: &Journal) -> bool {
        let collector = journal.facts.collector.or(pause.headline.collector);
        match pause.headline.kind {
            Kind::Young => pause.headline.cause == Some(names::CMS_FINAL_REMARK),
            Kind::Full if !matches!(collector, None | Some(Gc::Serial | Gc::Cms)) => false,
            Kind::Full if self.open_young.is_some() => true,
            // Without its start line, a number that was skipped may be the outer pause's.
            Kind::Full => self.latest_ended.map_or(0, |id| id.saturating_add(1)) < pause.id,
            Kind::Cycle | Kind::Unknown => false,
        }
    }

    /// Lets go of a pause that was held on suspicion. One that is known to be inside stays.
    pub fn settle(&mut self, journal: &mut Journal) {
        self.stop_waiting(journal);
        if self.open_young.is_none()
            && self.inner.as_ref().is_some_and(|inner| inner.headline.kind == Kind::Full)
        {
            self.release(journal);
        }
    }

    pub fn release(&mut self, journal: &mut Journal) {
        self.stop_waiting(journal);
        if let Some(Ended { id, headline, details }) = self.inner.take() {
            self.open_young = None;
            journal.pause(Some(id), headline, details);
        }
    }
}

fn absorb(outer: &mut Ended, inner: Ended) {
    if inner.headline.kind == Kind::Full {
        (outer.headline.kind, outer.headline.step) = (Kind::Full, Some(step::COMPACTING));
        outer.details.phases = inner.details.phases;
    } else {
        outer.details.phases.young_collection(inner.headline.duration);
        (outer.details.young, outer.details.old) = (inner.details.young, inner.details.old);
    }
    inner.details.incidents.into_iter().for_each(|incident| outer.details.note(incident));
}
