//! A [`Course`] as the page reads it, cut to a size. Rows are tuples because keys would take most
//! of the room; `js/report/model.js` names their fields.

use serde::Serialize;

use super::course::{Course, Extremes, Point, Slot};
use crate::event::{Kind, Name, step};

/// Two of these, with the rest of a page, stay under 2 MiB.
const JSON_LEN_MAX: usize = 760 << 10;
/// More colours than this cannot be told apart. The other phases are drawn as one.
const PHASES_DRAWN: usize = 7;

/// A time, and a size in bytes.
type Size = (f64, u64);
/// `since`, `from`, `to`, count, seconds stopped, bytes allocated and bytes promoted.
type LoadRow = (f64, f64, f64, u64, f32, Option<u64>, Option<u64>);

#[derive(Serialize)]
pub struct Series {
    /// What the pauses were.
    labels: Vec<Label>,
    /// A start, a length in seconds, and a place in `labels`.
    pauses: Vec<(f64, f32, usize)>,
    loads: Vec<LoadRow>,
    heap_before: Vec<Size>,
    heap_after: Vec<Size>,
    live: Vec<Size>,
    committed: Vec<Size>,
    limit: Vec<Size>,
    phases: Option<PhaseSeries>,
}

#[derive(PartialEq, Serialize)]
struct Label {
    kind: Kind,
    step: Option<Name>,
    cause: Option<Name>,
}

/// Of the kind that most often had phases.
#[derive(Serialize)]
struct PhaseSeries {
    kind: Kind,
    /// The longest in total first, and `other` last.
    names: Vec<Name>,
    /// A time, a count of pauses, and their microseconds in each phase.
    rows: Vec<(f64, u32, Vec<u64>)>,
}

impl From<Course> for Series {
    fn from(mut course: Course) -> Self {
        loop {
            let series = Self::whole(&course);
            let len = serde_json::to_vec(&series).map_or(0, |json| json.len());
            if len <= JSON_LEN_MAX || course.slots.len() <= 1 {
                return series;
            }
            course.thin();
        }
    }
}

impl Series {
    fn whole(course: &Course) -> Self {
        let slots = || course.slots.values();
        let size = |point: &Point<()>| (rounded(point.at), point.value as u64);
        let both = |line: fn(&Slot) -> &Extremes| -> Vec<Size> {
            slots().flat_map(|slot| line(slot).points()).map(size).collect()
        };
        let (labels, pauses) = pauses(course);
        let loads = slots().filter_map(|slot| slot.load).map(|load| {
            let [since, from, to] = [load.since, load.from, load.to].map(rounded);
            let stopped = load.stopped_seconds as f32;
            (since, from, to, load.count, stopped, load.allocated_bytes, load.promoted_bytes)
        });
        Self {
            labels,
            pauses,
            loads: loads.collect(),
            heap_before: slots().filter_map(|slot| slot.heap_before.highest()).map(size).collect(),
            heap_after: both(|slot| &slot.heap_after),
            live: both(|slot| &slot.live),
            committed: corners(&both(|slot| &slot.committed)),
            limit: corners(&both(|slot| &slot.limit)),
            phases: PhaseSeries::of(course),
        }
    }
}

fn pauses(course: &Course) -> (Vec<Label>, Vec<(f64, f32, usize)>) {
    let (mut labels, mut pauses) = (Vec::new(), Vec::new());
    for (kind, extremes) in
        course.slots.values().flat_map(|slot| Kind::ALL.iter().zip(&slot.pauses))
    {
        for Point { at, value, note: [step, cause] } in extremes.points() {
            let label = Label { kind: *kind, step: step.clone(), cause: cause.clone() };
            let place = labels.iter().position(|known| *known == label).unwrap_or_else(|| {
                labels.push(label);
                labels.len() - 1
            });
            pauses.push((rounded(*at), *value as f32, place));
        }
    }
    pauses.sort_by(|a, b| a.0.total_cmp(&b.0));
    (labels, pauses)
}

impl PhaseSeries {
    fn of(course: &Course) -> Option<Self> {
        let slots = || course.slots.values();
        let phased =
            |kind: &Kind| slots().map(|slot| u64::from(slot.phased[*kind as usize])).sum::<u64>();
        let kind =
            Kind::ALL.into_iter().rev().max_by_key(phased).filter(|kind| phased(kind) > 0)?;
        let seconds =
            |slot: &Slot, place: usize| f64::from(*slot.phase_seconds.get(place).unwrap_or(&0.0));

        let mut ranked: Vec<_> = (course.phases.iter().enumerate())
            .filter(|(_, (its_kind, _))| *its_kind == kind)
            .map(|(place, (_, name))| {
                (place, name, slots().map(|slot| seconds(slot, place)).sum::<f64>())
            })
            .collect();
        let is_other = |name: &Name| name == step::phase::OTHER;
        ranked.sort_by(|a, b| is_other(a.1).cmp(&is_other(b.1)).then(b.2.total_cmp(&a.2)));
        let (drawn, rest) = ranked.split_at(PHASES_DRAWN.min(ranked.len() - 1));

        let rows = slots().filter(|slot| slot.phased[kind as usize] > 0).filter_map(|slot| {
            let rest = rest.iter().map(|phase| seconds(slot, phase.0)).sum();
            let parts = drawn.iter().map(|phase| seconds(slot, phase.0)).chain([rest]);
            let micros = parts.map(|part| (part * 1e6).round() as u64).collect();
            let at = slot.pauses[kind as usize].highest()?.at;
            Some((rounded(at), slot.phased[kind as usize], micros))
        });
        let names = drawn.iter().map(|phase| phase.1.clone()).chain([step::phase::OTHER.into()]);
        Some(Self { kind, names: names.collect(), rows: rows.collect() })
    }
}

/// To a tenth of a millisecond, which is finer than any log's stamps.
fn rounded(seconds: f64) -> f64 {
    (seconds * 1e4).round() / 1e4
}

/// A line without the points in the middle of its level stretches.
fn corners(line: &[Size]) -> Vec<Size> {
    let levels = line.chunk_by(|a, b| a.1 == b.1);
    let mut ends: Vec<_> = levels.flat_map(|level| [level[0], level[level.len() - 1]]).collect();
    ends.dedup();
    ends
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;
    use crate::event::{Pause, Phase, Promoted, Sizes};

    const PAUSES: u64 = 60_000;

    /// As costly to write down as pauses get: every kind, long numbers and many phases.
    fn pause(random: &mut fastrand::Rng) -> Pause {
        let mut sizes = || Sizes {
            heap_used: Some(random.u64(1 << 40..1 << 41)),
            heap_capacity: Some(random.u64(1 << 41..1 << 42)),
            ..Sizes::default()
        };
        let (before, after) = (sizes(), sizes());
        let phase = |number: u64| Phase {
            name: format!("phase_{number}").into(),
            time: Duration::from_micros(1000 + number),
            ..Phase::default()
        };
        Pause {
            kind: Kind::ALL[random.usize(..3)],
            duration: Duration::from_nanos(random.u64(20_000_000..90_000_000)),
            promoted: Promoted::Bytes(1 << 30),
            phases: (0..10).map(phase).collect(),
            before,
            after,
            ..Pause::default()
        }
    }

    #[test]
    fn thinning_keeps_the_totals_and_the_extremes_within_the_size() {
        let (mut course, mut random) = (Course::default(), fastrand::Rng::with_seed(1));
        let mut stopped = 0.0;
        for number in 0..PAUSES {
            let mut pause = pause(&mut random);
            match number {
                12_345 => (pause.kind, pause.duration) = (Kind::Young, Duration::from_secs(2)),
                23_456 => (pause.kind, pause.after.heap_used) = (Kind::Young, Some(7)),
                34_567 => (pause.kind, pause.before.heap_used) = (Kind::Full, Some(1 << 45)),
                _ => {}
            }
            stopped += pause.duration.as_secs_f64();
            course.add_pause(Duration::from_secs(3 * number), &pause, Some(1 << 32));
        }
        let series = Series::from(course);

        assert!(serde_json::to_vec(&series).unwrap().len() <= JSON_LEN_MAX);
        assert!(series.loads.len() > 1000, "{}", series.loads.len());
        assert!(series.pauses.iter().any(|&(at, length, _)| (at, length) == (3.0 * 12_345.0, 2.0)));
        assert!(series.heap_after.contains(&(3.0 * 23_456.0, 7)));
        assert!(series.heap_before.contains(&(3.0 * 34_567.0, 1 << 45)));
        assert_eq!(series.loads.iter().map(|&(_, _, _, count, ..)| count).sum::<u64>(), PAUSES);
        assert_eq!(
            series.loads.iter().flat_map(|&(.., allocated, _)| allocated).sum::<u64>(),
            PAUSES << 32
        );
        let drawn: f64 = series.loads.iter().map(|&(.., stopped, _, _)| f64::from(stopped)).sum();
        assert!((drawn / stopped - 1.0).abs() < 1e-6, "{drawn} of {stopped}");
    }

    #[test]
    fn a_short_log_keeps_every_pause_however_far_apart_and_its_phases_sum_to_them() {
        let mut course = Course::default();
        let pause = Pause { kind: Kind::Young, ..pause(&mut fastrand::Rng::with_seed(2)) };
        for millis in [0, 100, 200, 1 << 40] {
            course.add_pause(Duration::from_millis(millis), &pause, None);
        }
        let series = Series::from(course);
        assert_eq!(series.pauses.len(), 4);
        let phases = series.phases.unwrap();
        assert_eq!([&phases.names[0], &phases.names[PHASES_DRAWN]], ["phase_9", "other"]);
        let micros = phases.rows[0].2.iter().sum::<u64>();
        assert!(u128::from(micros).abs_diff(pause.duration.as_micros()) <= 1);
    }
}
