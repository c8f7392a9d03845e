//! How much a JVM has allocated, by whichever of its perfdata and its log has seen more.
//!
//! Perfdata misses large objects that lived and died between two polls, and knows nothing for ZGC
//! and Shenandoah. A log has everything, but can start late or lose lines.

use crate::event::{Event, Kind, Report, View};
use crate::metric::Reading;
use crate::source::spaces::ALLOCATED;

#[derive(Default)]
pub struct Allocation {
    by_perfdata: Option<u64>,
    /// Counts on from what perfdata had when the log first told.
    by_log: Option<u64>,
    /// What the latest logged collection left in the heap.
    left: Option<u64>,
}

impl Allocation {
    /// Puts the total among the report's counters, if it has any.
    pub fn amend(&mut self, report: &mut Report) {
        let logged = report
            .events
            .iter()
            .filter_map(|event| self.allocated_by(event))
            .reduce(u64::saturating_add);
        let mut readings = report.counters.as_mut().map(|counters| &mut counters.readings);
        if let Some(readings) = &mut readings {
            let mut own =
                readings.extract_if(.., |reading| std::ptr::eq(reading.metric, &ALLOCATED));
            self.by_perfdata = own.next().map(|reading| reading.value as u64).or(self.by_perfdata);
        }
        if let Some(logged) = logged {
            let before =
                self.by_log.unwrap_or(self.by_perfdata.unwrap_or(0).saturating_sub(logged));
            self.by_log = Some(before.saturating_add(logged));
        }
        if let Some((readings, total)) = readings.zip(self.by_log.max(self.by_perfdata)) {
            readings.push(Reading { metric: &ALLOCATED, label: None, value: total as f64 });
        }
    }

    /// What was allocated since the logged collection before this one. Where the log does not tell,
    /// it is what the heap grew by in between.
    fn allocated_by(&mut self, event: &Event) -> Option<u64> {
        let (before, after, told) = match event {
            Event::Pause(pause) if pause.view.explains() && pause.kind != Kind::Cycle => {
                (&pause.before, &pause.after, None)
            }
            Event::Concurrent(phase) if phase.is_cycle() => {
                (&phase.before, &phase.after, phase.allocated)
            }
            Event::Gap(View::Whole | View::Detail) => return self.left.take().and(None),
            _ => return None,
        };
        let found = before.heap_used?;
        let left = std::mem::replace(&mut self.left, after.heap_used);
        told.or(left.map(|left| found.saturating_sub(left)))
    }
}
