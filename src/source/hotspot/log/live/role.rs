//! What falls to a JVM's logs, given what its perfdata does.

use super::expect;
use crate::event::{Event, Expectation, Kind, View};
use crate::source::hotspot::log::parse::Facts;
use crate::source::hotspot::{Gc, perfdata};

#[derive(Default)]
pub struct Role {
    perfdata: Option<Perfdata>,
    announced: Vec<Expectation>,
}

struct Perfdata {
    collector: Option<Gc>,
    feature_release: Option<u32>,
    counted: Vec<Kind>,
    uncounted: Vec<Kind>,
}

impl Role {
    /// Perfdata can turn up late, and then stays as it is.
    pub fn meet(&mut self, facts: Option<&perfdata::Facts>) {
        if let (None, Some(facts)) = (&self.perfdata, facts) {
            self.perfdata = Some(Perfdata {
                collector: facts.collector.as_deref().and_then(Gc::from_label),
                feature_release: facts.feature_release,
                counted: facts.counted.clone(),
                uncounted: facts.uncounted.clone(),
            });
        }
    }

    pub fn has_perfdata(&self) -> bool {
        self.perfdata.is_some()
    }

    pub fn perfdata_times_pauses(&self) -> bool {
        self.perfdata.as_ref().is_some_and(|perfdata| !perfdata.counted.is_empty())
    }

    pub fn collector(&self) -> Option<Gc> {
        self.perfdata.as_ref()?.collector
    }

    pub fn is_jdk_8(&self) -> bool {
        let release = self.perfdata.as_ref().and_then(|perfdata| perfdata.feature_release);
        release.is_some_and(|release| release <= 8)
    }

    /// The kinds of pause that only a log can count. `None` without perfdata, when that is all.
    pub fn uncounted(&self) -> Option<&[Kind]> {
        Some(&self.perfdata.as_ref()?.uncounted)
    }

    /// Leaves to perfdata what perfdata knows better.
    pub fn adapt(&self, mut event: Event) -> Option<Event> {
        let view = |kind| if self.counts(kind) { View::Whole } else { View::Detail };
        match &mut event {
            Event::Pause(pause) => pause.view = view(pause.kind),
            Event::Gap(lost) => *lost = view(Kind::Unknown),
            // The launch has told these, without what the JVM chose to suit its host.
            Event::Settings(_) => return None,
            // A log without its header can only guess at the collector.
            Event::Traits(_) if self.collector().is_some() => return None,
            Event::Heap(_) | Event::Stops(_) | Event::Metaspace { .. } if self.has_perfdata() => {
                return None;
            }
            _ => {}
        }
        Some(event)
    }

    /// What `log` can be relied on to report, unless that has been said.
    pub fn announce(&mut self, collector: Gc, log: &Facts) -> Vec<Event> {
        let mut events = Vec::new();
        for expectation in expect::expectations(collector, log, |kind| self.counts(kind)) {
            if !self.announced.contains(&expectation) {
                events.push(Event::Expect(expectation.clone()));
                self.announced.push(expectation);
            }
        }
        events
    }

    /// Whether it falls to a log to count this kind of pause. One of no known kind is left to
    /// perfdata, unless there are pauses that perfdata does not see.
    fn counts(&self, kind: Kind) -> bool {
        let leaves = |perfdata: &Perfdata| {
            !perfdata.uncounted.is_empty() && !perfdata.counted.contains(&kind)
        };
        self.perfdata.as_ref().is_none_or(leaves)
    }
}
