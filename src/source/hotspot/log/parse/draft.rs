//! A pause while its lines are being read, and the sizes that can be worked out from them.

use std::time::Duration;

use super::names::{self, Cause, Generation};
use super::phases::PhaseRows;
use super::scan::{self, Change, SECOND, Scanner};
use super::{Dating, Gc};
use crate::event::{CpuTimes, Incident, Kind, Promoted, Sizes, step};

/// Generations are logged in whole kilobytes.
const ROUNDING: u64 = 1 << 10;

/// What the line that names a pause says.
#[derive(Clone, Copy, Default)]
pub struct Headline {
    pub kind: Kind,
    pub step: Option<&'static str>,
    pub cause: Option<Cause>,
    /// The one collector that words a pause so.
    pub collector: Option<Gc>,
    pub start: Option<Duration>,
    pub duration: Duration,
    pub heap: Option<Change>,
    pub dating: Option<Dating>,
}

impl Headline {
    pub fn end(&self) -> Option<Duration> {
        self.start.map(|start| start.saturating_add(self.duration))
    }

    /// `title` is what follows `Pause`.
    pub fn titled(title: &[u8]) -> Self {
        let (kind, step, collector) = names::pause(title);
        Self { kind, step: Some(step), collector, ..Self::default() }
    }

    /// Reads the parentheses after the title, which give the step, the cause and any failure.
    pub fn qualify(&mut self, mut qualifiers: Scanner, details: &mut Details) {
        while let Some(qualifier) = qualifiers.qualifier() {
            if let Some(cause) = names::cause(qualifier) {
                self.cause = Some(cause);
                self.collector = self.collector.or(cause.collector);
            } else if let Some(step) =
                names::young_step(qualifier).filter(|_| self.kind == Kind::Young)
            {
                (self.step, self.collector) = (Some(step), Some(Gc::G1));
            } else if let Some(reasons) = qualifier.strip_prefix(b"Evacuation Failure") {
                // Since JDK 22 the reasons follow: `: Allocation`, `: Pinned` or `: Allocation / Pinned`.
                if reasons != b": Pinned" {
                    details.note(Incident::EvacuationFailure);
                }
                if scan::contains(reasons, "Pinned") {
                    details.note(Incident::PinnedRegions);
                }
            } else if qualifier.starts_with(b"to-space") {
                details.note(Incident::EvacuationFailure);
            } else if self.cause.is_none()
                && !matches!(self.collector, Some(Gc::Z | Gc::Shenandoah))
            {
                self.cause = Some(names::OTHER_CAUSE);
            }
        }
        // JDK 9 and 10 call G1's concurrent start an initial mark. CMS's has no cause.
        if self.step == Some(step::INITIAL_MARK) && self.cause.is_some() {
            (self.kind, self.step) = (Kind::Young, Some(step::CONCURRENT_START));
        }
    }
}

/// G1's counts of regions, each in the place of a size.
#[derive(Clone, Copy, Default)]
pub struct Regions {
    pub eden: Option<Change>,
    pub survivor: Option<Change>,
    pub old: Option<Change>,
    pub humongous: Option<Change>,
    pub archive: Option<Change>,
}

/// What the other lines of a pause say.
#[derive(Default)]
pub struct Details {
    pub phases: PhaseRows,
    pub young: Option<Change>,
    pub old: Option<Change>,
    pub regions: Regions,
    /// The bytes that G1 copied to old regions, where it logs its allocation buffers.
    pub copied_to_old: Option<u64>,
    pub incidents: Vec<Incident>,
    pub cpu: Option<CpuTimes>,
    pub has_permanent_generation: bool,
    /// The collector that its young generation usually belongs to.
    pub likely_collector: Option<Gc>,
}

impl Details {
    /// Notes what a generation's name says of the collector: in `proven` if it leaves no doubt.
    pub fn collects(&mut self, generation: Generation, proven: &mut Option<Gc>) {
        let slot = if generation.proves_collector() { proven } else { &mut self.likely_collector };
        *slot = Some(generation.collector);
    }

    pub fn note(&mut self, incident: Incident) {
        if !self.incidents.contains(&incident) {
            self.incidents.push(incident);
        }
    }
}

/// Reads three times in seconds, each after its label.
pub fn cpu_times(text: &[u8], labels: [&str; 3]) -> Option<CpuTimes> {
    let mut text = Scanner(text);
    let [user, system, real] = labels.map(|label| text.expect(label)?.decimal()?.duration(SECOND));
    Some(CpuTimes { user: user?, system: system?, real: real? })
}

/// What is committed, from what follows `Metaspace`. JDK 8 to 15 put what is reserved after a
/// change, and later ones what is committed, on both of its sides.
pub fn committed_metaspace(figures: &[u8]) -> Option<u64> {
    if let Some(change) = Scanner(figures).change() {
        return change.capacity_before.and(change.capacity);
    }
    let (before, after) = figures.split_at(scan::find(figures, " committed")?);
    let last_word = before.rsplit(|&byte| byte == b' ').next()?;
    Scanner(after)
        .expect(" committed ")
        .and_then(Scanner::size)
        .or_else(|| Scanner(last_word).size())
}

/// The heap's parts across one pause, as far as they are known.
#[derive(Clone, Copy, Default)]
pub struct Spaces {
    pub heap: Option<Change>,
    pub young: Option<Change>,
    pub old: Option<Change>,
    /// The old generation without humongous objects, which are not promoted.
    tenured: Option<Change>,
    pub humongous: Option<Change>,
    pub region_size: Option<u64>,
}

impl Spaces {
    pub fn new(heap: Option<Change>, details: &Details, region_size: Option<u64>) -> Self {
        if let Some(spaces) = heap.and_then(|heap| details.regions.spaces(heap, region_size)) {
            return spaces;
        }
        let Details { young, old, .. } = *details;
        let (heap, young, old) = match (heap, young, old) {
            // The generations are in kilobytes, and a unified log's heap in whole megabytes.
            (_, Some(young), Some(old)) => {
                (Some(young.combine(old, u64::saturating_add)), Some(young), Some(old))
            }
            (Some(heap), Some(young), None) => {
                (Some(heap), Some(young), Some(heap.combine(young, u64::saturating_sub)))
            }
            (Some(heap), None, Some(old)) => {
                (Some(heap), Some(heap.combine(old, u64::saturating_sub)), Some(old))
            }
            partial => partial,
        };
        Self { heap, young, old, tenured: old, ..Self::default() }
    }

    pub fn of_old(old: Change) -> Self {
        Self { old: Some(old), ..Self::default() }
    }

    /// The sizes before and after. `last` has the capacities that earlier pauses left.
    pub fn sizes(&self, last: &Sizes) -> (Sizes, Sizes) {
        let capacity = |space: Option<Change>, last: Option<u64>| {
            let after = space.and_then(|space| space.capacity).or(last);
            (space.and_then(|space| space.capacity_before).or(last).or(after), after)
        };
        let heap = capacity(self.heap, last.heap_capacity);
        let young = capacity(self.young, last.young_capacity);
        let old = capacity(self.old, last.old_capacity);
        let sizes =
            |used: fn(Change) -> u64,
             [heap_capacity, young_capacity, old_capacity]: [Option<u64>; 3]| Sizes {
                heap_used: self.heap.map(used),
                young_used: self.young.map(used),
                old_used: self.old.map(used),
                heap_capacity,
                young_capacity,
                old_capacity,
                ..*last
            };
        (
            sizes(|space| space.before, [heap.0, young.0, old.0]),
            sizes(|space| space.after, [heap.1, young.1, old.1]),
        )
    }

    pub fn promoted(&self, headline: &Headline, details: &Details) -> Promoted {
        // JDK 8's old generation is the difference of two figures that are each rounded down.
        let grown = |old: Change| {
            (old.before.saturating_sub(old.after) <= ROUNDING)
                .then(|| old.after.saturating_sub(old.before))
        };
        let growth = self.tenured.map(grown);
        let Some(bytes) =
            details.copied_to_old.map(Some).or(growth).filter(|_| headline.kind == Kind::Young)
        else {
            return Promoted::NotReported;
        };
        // A mixed pause moves old objects too, and a failed one leaves young ones in place.
        let is_clean = headline.step != Some(step::MIXED) && details.incidents.is_empty();
        bytes.filter(|_| is_clean).map_or(Promoted::Ambiguous, Promoted::Bytes)
    }
}

impl Regions {
    fn spaces(&self, heap: Change, region_size: Option<u64>) -> Option<Spaces> {
        let young = self.eden?.with_survivors(self.survivor?);
        let others = [self.humongous, self.archive].into_iter().flatten();
        let old = others.fold(self.old?, |sum, space| sum.combine(space, u64::saturating_add));
        // A log without its header does not tell the size, but it is a power of two, and regions
        // are at least half full.
        let size = region_size.or_else(|| {
            let fill = heap.before.checked_div(young.before.saturating_add(old.before))?;
            (fill - fill / 8).max(1 << 20).checked_next_power_of_two()
        })?;
        let bytes =
            |regions: Change| regions.combine(regions, |count, _| count.saturating_mul(size));
        let young = bytes(young);
        let capacity = heap.combine(young, u64::saturating_sub).capacity;
        let old = Change { capacity, ..bytes(old) };
        Some(Spaces {
            heap: Some(heap),
            young: Some(young),
            old: Some(old),
            tenured: self.old.map(bytes),
            humongous: self.humongous.map(bytes),
            region_size: Some(size),
        })
    }
}

impl Change {
    fn combine(self, other: Self, join: impl Fn(u64, u64) -> u64) -> Self {
        Self {
            before: join(self.before, other.before),
            after: join(self.after, other.after),
            capacity_before: self
                .capacity_before
                .zip(other.capacity_before)
                .map(|(a, b)| join(a, b)),
            capacity: self.capacity.zip(other.capacity).map(|(a, b)| join(a, b)),
        }
    }

    /// G1's young generation: this eden and its survivors, which take only the room they fill.
    pub fn with_survivors(self, survivors: Self) -> Self {
        let (capacity_before, capacity) = (Some(survivors.before), Some(survivors.after));
        self.combine(Self { capacity_before, capacity, ..survivors }, u64::saturating_add)
    }

    /// A space that a pause looked at and did not change.
    pub fn steady((used, capacity): (u64, Option<u64>)) -> Self {
        Self { before: used, after: used, capacity_before: capacity, capacity }
    }
}
