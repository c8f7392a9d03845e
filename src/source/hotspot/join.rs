//! Joins what a log says of a pause to the same pause as perfdata counted it, into one record.
//!
//! Twins are of one kind and overlap in time, and either may come first. A log that has only
//! wall-clock times is off by however long the JVM took to launch, so that skew is learnt.
//! Invariant: each counted pause gives one record, in order, within [`PATIENCE`].

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use crate::event::{Event, Kind, Pause, Promoted, Sizes, View};

/// Longer than it takes to find a new log and read it.
const PATIENCE: Duration = Duration::from_secs(5);
/// Past this many on either side, the oldest does not wait.
const MOST_WAITING: usize = 256;
/// A log's times are in whole milliseconds, and its clock starts a moment apart from perfdata's.
const CLOCK_SLACK: f64 = 0.005;
/// A pause with no start counts as this far off: further than rounding puts a true twin.
const UNPLACED_SHIFT: f64 = 0.0015;
/// A skew is believed only if it brings together two that match this closely, in start and length.
const WITNESS_MISMATCH: f64 = 0.003;
/// It takes this many such pairs, among this many of the oldest on each side.
const WITNESSES_NEEDED: usize = 3;
const WITNESSES_ASKED: usize = 8;

#[derive(Default)]
pub struct Joiner {
    /// Oldest first.
    counted: VecDeque<Counted>,
    details: VecDeque<(Pause, Instant)>,
    /// How far the log's clock is ahead of perfdata's, in seconds.
    skew: f64,
    /// When the latest pause that an earlier poll could place ended.
    placed_until: f64,
}

/// One pause, or several that perfdata knows only by their total.
struct Counted {
    /// For several, its duration is the total of those that have no detail yet.
    pause: Pause,
    unexplained: u64,
    is_several: bool,
    /// What it lies between, in seconds.
    span: (f64, f64),
    joined: Vec<Pause>,
    arrived: Instant,
}

impl Joiner {
    /// Takes note of a poll's events, and adds the records that are complete or can wait no longer.
    pub fn join(&mut self, events: &mut Vec<Event>, expects_details: bool, now: Instant) {
        let mut has_news = false;
        for event in events.iter() {
            match event {
                Event::Pause(pause) if pause.view == View::Timing => {
                    self.count(pause.clone(), 1, now)
                }
                &Event::Unseen { kind, view: View::Timing, count, total } => {
                    self.count(Pause { kind, duration: total, ..Pause::default() }, count, now);
                }
                Event::Pause(pause) if pause.view == View::Detail && pause.start.is_some() => {
                    self.details.push_back((pause.clone(), now));
                }
                _ => continue,
            }
            has_news = true;
        }
        if has_news {
            self.close_spans();
            self.pair();
            if self.counted.len().min(self.details.len()) >= WITNESSES_NEEDED {
                self.learn_skew(WITNESSES_NEEDED);
            }
        }
        while let Some(oldest) = self.counted.front() {
            if oldest.unexplained > 0 {
                let has_room = self.counted.len() <= MOST_WAITING;
                if expects_details && has_room && now - oldest.arrived < PATIENCE {
                    break;
                }
                // Fewer are believed only if there is nothing else that they could be.
                self.learn_skew(self.counted.len().max(self.details.len()).min(WITNESSES_NEEDED));
            }
            events.extend(self.counted.pop_front().into_iter().flat_map(Counted::records));
        }
        self.details.retain(|(_, arrived)| now - *arrived < 2 * PATIENCE);
        self.details.drain(..self.details.len().saturating_sub(MOST_WAITING));
    }

    fn count(&mut self, pause: Pause, count: u64, arrived: Instant) {
        let span =
            pause.start.map_or((self.placed_until, f64::INFINITY), |start| span(start, &pause));
        let (joined, is_several) = (Vec::new(), count > 1);
        self.counted.push_back(Counted {
            pause,
            unexplained: count,
            is_several,
            span,
            joined,
            arrived,
        });
    }

    /// The pauses that a poll could not place came before the last one that it could.
    fn close_spans(&mut self) {
        let ends = self.counted.iter().map(|counted| counted.span.1).filter(|end| end.is_finite());
        let latest = ends.fold(self.placed_until, f64::max);
        if std::mem::replace(&mut self.placed_until, latest) < latest {
            self.counted.iter_mut().for_each(|counted| counted.span.1 = counted.span.1.min(latest));
        }
    }

    fn pair(&mut self) {
        let Self { counted, details, skew, .. } = self;
        details.retain(|(detail, _)| {
            let twins =
                counted.iter_mut().filter_map(|twin| Some((twin.mismatch(detail, *skew)?, twin)));
            let closest = twins.min_by(|a, b| a.0.total_cmp(&b.0));
            closest.map(|(_, twin)| twin.explain(detail, *skew)).is_none()
        });
    }

    /// Supposes the oldest pause to be each waiting detail in turn, and asks the other pauses.
    fn learn_skew(&mut self, needed: usize) {
        let Some(oldest) = self.counted.front().filter(|oldest| oldest.pause.start.is_some())
        else {
            return;
        };
        let details = || self.details.iter().take(WITNESSES_ASKED).map(|(detail, _)| detail);
        let fits = |twin: &Counted, detail, skew| {
            twin.mismatch(detail, skew).is_some_and(|by| by <= WITNESS_MISMATCH)
        };
        let skews = details().filter_map(|detail| {
            let skew = detail.start?.as_secs_f64() - oldest.span.0;
            fits(oldest, detail, skew).then_some(skew)
        });
        let witnessed = skews.map(|skew| {
            let pauses = self.counted.iter().take(WITNESSES_ASKED);
            (pauses.filter(|twin| details().any(|detail| fits(twin, detail, skew))).count(), skew)
        });
        let best = witnessed.min_by_key(|&(witnesses, _)| std::cmp::Reverse(witnesses));
        if let Some((_, skew)) = best.filter(|&(witnesses, _)| witnesses >= needed) {
            self.skew = skew;
            self.pair();
        }
    }
}

impl Counted {
    /// How far `detail` is from describing this pause, or `None` if it cannot be its twin.
    fn mismatch(&self, detail: &Pause, skew: f64) -> Option<f64> {
        let (start, end) = span(detail.start?, detail);
        let (start, end) = (start - skew, end - skew);
        let overlaps = start <= self.span.1 + CLOCK_SLACK && self.span.0 <= end + CLOCK_SLACK;
        let same_kind = [detail.kind, Kind::Unknown].contains(&self.pause.kind);
        let shift = self.pause.start.map_or(UNPLACED_SHIFT, |_| (self.span.0 - start).abs());
        let stretch = self.pause.duration.abs_diff(detail.duration).as_secs_f64();
        let stretch = if self.is_several { 0.0 } else { stretch };
        (self.unexplained > 0 && overlaps && same_kind).then_some(shift + stretch)
    }

    fn explain(&mut self, detail: &Pause, skew: f64) {
        let (counted, detail) = (&self.pause, detail.clone());
        // Each of the two timers leaves out a little that the other has.
        let duration =
            if self.is_several { detail.duration } else { detail.duration.max(counted.duration) };
        let logged = detail
            .start
            .and_then(|start| Duration::try_from_secs_f64(start.as_secs_f64() - skew).ok());
        self.joined.push(Pause {
            kind: detail.kind,
            view: View::Record,
            step: detail.step,
            cause: detail.cause.or_else(|| counted.cause.clone()),
            explicit: detail.explicit || counted.explicit,
            start: counted.start.or(logged),
            duration,
            // The log saw the heap at the pause itself, and perfdata only at the polls around it.
            before: Sizes::overlay(&detail.before, &counted.before),
            after: Sizes::overlay(&detail.after, &counted.after),
            promoted: if let Promoted::Bytes(_) = counted.promoted {
                counted.promoted
            } else {
                detail.promoted
            },
            humongous_bytes: detail.humongous_bytes,
            cpu: detail.cpu,
            phases: detail.phases,
            ..counted.clone()
        });
        self.unexplained -= 1;
        self.pause.duration = self.pause.duration.saturating_sub(duration);
    }

    fn records(self) -> impl Iterator<Item = Event> {
        let Self { pause, unexplained, is_several, joined, .. } = self;
        let rest = match (unexplained, is_several) {
            (0, _) => None,
            (_, false) => Some(Event::Pause(Pause { view: View::Record, ..pause })),
            (count, true) => Some(Event::Unseen {
                kind: pause.kind,
                view: View::Record,
                count,
                total: pause.duration,
            }),
        };
        joined.into_iter().map(Event::Pause).chain(rest)
    }
}

fn span(start: Duration, pause: &Pause) -> (f64, f64) {
    (start.as_secs_f64(), start.saturating_add(pause.duration).as_secs_f64())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn timing(start: u64, millis: u64) -> Pause {
        let (start, duration) = (Some(Duration::from_millis(start)), Duration::from_millis(millis));
        Pause { kind: Kind::Young, view: View::Timing, start, duration, ..Pause::default() }
    }

    fn detail(start: u64, millis: u64, cause: &str) -> Pause {
        Pause { view: View::Detail, cause: Some(cause.into()), ..timing(start, millis) }
    }

    /// Each event comes in a poll of its own, 300 ms after the last.
    fn records(events: impl IntoIterator<Item = Event>) -> Vec<Pause> {
        let (mut joiner, mut now, mut all) = (Joiner::default(), Instant::now(), Vec::new());
        for event in events.into_iter().map(Some).chain(std::iter::repeat_n(None, 40)) {
            let mut events = Vec::from_iter(event);
            joiner.join(&mut events, true, now);
            all.extend(events);
            now += Duration::from_millis(300);
        }
        assert!(joiner.counted.is_empty() && joiner.details.is_empty());
        let record = |event| match event {
            Event::Pause(pause) => pause.view.is_record().then_some(pause),
            _ => None,
        };
        all.into_iter().filter_map(record).collect()
    }

    fn causes(pauses: impl IntoIterator<Item = Pause>) -> Vec<String> {
        let records = records(pauses.into_iter().map(Event::Pause)).into_iter();
        records.map(|record| record.cause.as_deref().unwrap_or("?").to_owned()).collect()
    }

    #[test]
    fn details_find_their_twins_however_the_two_streams_interleave() {
        // The first two are closer together than the clocks are to each other. The third has no
        // detail, and the detail at 700 has no pause.
        let timings = [(100, 20), (121, 3), (400, 9), (900, 1)];
        let details = [(99, 21, "a"), (120, 3, "b"), (700, 9, "lost"), (902, 1, "d")];
        for order in (0..=u8::MAX).filter(|order: &u8| order.count_ones() == 4) {
            let mut timings = timings.iter().map(|&(start, len)| timing(start, len));
            let mut details = details.iter().map(|&(start, len, cause)| detail(start, len, cause));
            let next =
                |bit: u8| if order >> bit & 1 == 1 { timings.next() } else { details.next() };
            assert_eq!(causes((0..8).filter_map(next)), ["a", "b", "?", "d"], "{order:b}");
        }
    }

    #[test]
    fn a_log_whose_clock_is_off_is_still_joined_pause_for_pause() {
        let mut random = fastrand::Rng::with_seed(8);
        for skew in [-2000, 40, 700, 9000] {
            let (mut events, mut expected, mut start) = (Vec::new(), Vec::new(), 5000);
            for number in 0..30 {
                let length = random.u64(3..12);
                start += random.u64(500..900);
                expected.push(number.to_string());
                let logged = detail(start.saturating_add_signed(skew), length, &expected[number]);
                let mut twins = [timing(start, length), logged];
                random.shuffle(&mut twins);
                events.extend(twins);
            }
            assert_eq!(causes(events), expected, "{skew} ms");
        }
    }

    #[test]
    fn a_detail_of_another_kind_is_not_a_twin() {
        assert_eq!(
            causes([timing(100, 10), Pause { kind: Kind::Full, ..detail(110, 500, "full") }]),
            ["?"]
        );
    }

    #[test]
    fn a_pause_that_perfdata_could_not_place_is_placed_by_its_detail() {
        let timings = [timing(100, 5), Pause { start: None, ..timing(0, 7) }, timing(300, 12)];
        let details = [detail(100, 5, "a"), detail(200, 7, "b"), detail(300, 12, "c")];
        for pauses in [[timings.clone(), details.clone()], [details, timings]] {
            let records = records(pauses.concat().into_iter().map(Event::Pause));
            assert_eq!(
                Vec::from_iter(records.iter().map(|record| record.start.unwrap().as_millis())),
                [100, 200, 300]
            );
        }
    }

    #[test]
    fn pauses_that_perfdata_knows_by_their_total_get_the_logs_own_durations() {
        let unseen = Event::Unseen {
            kind: Kind::Young,
            view: View::Timing,
            count: 2,
            total: Duration::from_millis(41),
        };
        let rest = [timing(300, 2), detail(100, 1, "a"), detail(200, 40, "b"), detail(300, 2, "c")];
        let records = records([unseen].into_iter().chain(rest.map(Event::Pause)));
        assert_eq!(
            Vec::from_iter(records.iter().map(|record| record.duration.as_millis())),
            [1, 40, 2]
        );
    }

    #[test]
    fn with_no_log_a_record_waits_for_nothing_and_details_never_pile_up() {
        let mut joiner = Joiner::default();
        let mut events = Vec::from_iter((1..1000).map(|n| Event::Pause(detail(n * 100, 1, "x"))));
        events.push(Event::Pause(timing(50, 30)));
        joiner.join(&mut events, false, Instant::now());
        assert_eq!(
            events.last(),
            Some(&Event::Pause(Pause { view: View::Record, ..timing(50, 30) }))
        );
        assert_eq!(joiner.details.len(), MOST_WAITING);
    }
}
