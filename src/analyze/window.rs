//! The part of a log that `--since` and `--until` choose.

use std::cmp::Ordering;
use std::str::FromStr;
use std::time::Duration;

use jiff::Timestamp;
use jiff::civil::DateTime;

use super::clock::Clock;
use crate::event::Event;
use crate::source::hotspot::log::parse::Entry;

const WAITING_MAX: usize = 4096;

/// Both ends belong to it.
#[derive(Clone, Copy, Debug, Default)]
pub struct Window {
    pub since: Option<Moment>,
    pub until: Option<Moment>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Moment {
    /// In each run, on that run's own clock.
    Uptime(Duration),
    Instant(Timestamp),
    /// A date without a zone, which is taken in the log's own.
    Local(DateTime),
}

/// Lets through the entries of a window, and those that describe the JVM.
#[derive(Default)]
pub struct Sieve {
    window: Window,
    clock: Clock,
    /// Entries without a time, which go with the next that has one: an incident comes before its
    /// pause.
    waiting: Vec<Entry>,
    is_inside: bool,
    /// The first time of the log and the last, for the message about an empty window.
    ends: Option<[(Clock, Duration); 2]>,
    /// Why some times could not be placed. That matters only if no pause could.
    obstacle: Option<&'static str>,
}

impl Sieve {
    pub fn new(window: Window) -> Self {
        Self { window, ..Self::default() }
    }

    pub fn pass(&mut self, entry: Entry, take: &mut impl FnMut(&Entry)) {
        if self.window.is_whole() {
            return take(&entry);
        }
        self.clock.follow(&entry);
        let start = match &entry {
            Entry::Event { event: Event::Pause(pause), .. } => pause.start,
            Entry::Event { event: Event::Concurrent(phase), .. } => phase.start,
            Entry::Event { event: Event::Stops(stops), .. } if stops.end.is_some() => stops.end,
            Entry::Event {
                event:
                    Event::Incident { .. } | Event::RememberedSet(_) | Event::Stops(_) | Event::Gap(_),
                ..
            } => {
                self.waiting.push(entry);
                if self.waiting.len() >= WAITING_MAX {
                    self.release(take);
                }
                return;
            }
            _ => {
                if entry == Entry::Restart {
                    self.release(take);
                }
                return take(&entry);
            }
        };
        let placed = start.ok_or("the log has no times").and_then(|start| {
            let now = (self.clock, start);
            self.ends.get_or_insert([now; 2])[1] = now;
            self.window.holds(start, &self.clock)
        });
        self.is_inside = placed == Ok(true);
        self.obstacle = placed.err().or(self.obstacle);
        self.waiting.push(entry);
        self.release(take);
    }

    /// Lets go of what waits for a time. Call it at the end of the log.
    pub fn release(&mut self, take: &mut impl FnMut(&Entry)) {
        self.waiting.drain(..).filter(|_| self.is_inside).for_each(|entry| take(&entry));
    }

    pub fn why_empty(&self) -> String {
        let ends = self.ends.map(|ends| ends.map(|(clock, time)| clock.stamp(time)));
        match (self.obstacle, ends) {
            (None, Some([first, last])) => format!("the log goes from {first} to {last}"),
            (obstacle, _) => obstacle.unwrap_or_default().to_owned(),
        }
    }
}

impl Window {
    pub fn is_whole(&self) -> bool {
        self.since.is_none() && self.until.is_none()
    }

    /// Whether it holds a time of the log. Fails if the log lacks the kind of time that it names.
    fn holds(&self, time: Duration, clock: &Clock) -> Result<bool, &'static str> {
        let side =
            |moment: Option<Moment>| moment.map(|moment| moment.compare(time, clock)).transpose();
        Ok(side(self.since)? != Some(Ordering::Less)
            && side(self.until)? != Some(Ordering::Greater))
    }
}

impl Moment {
    /// How a time of the log stands to this moment.
    fn compare(self, time: Duration, clock: &Clock) -> Result<Ordering, &'static str> {
        const NO_DATES: &str =
            "the log has no dates, so give --since and --until as uptimes, such as 90m";
        const NO_UPTIMES: &str = "the log has no uptimes, so give --since and --until as dates, such as \"2026-03-01 14:30\"";
        Ok(match self {
            Self::Uptime(uptime) => clock.uptime(time).ok_or(NO_UPTIMES)?.cmp(&uptime),
            Self::Instant(instant) => clock.date(time).ok_or(NO_DATES)?.cmp(&instant),
            Self::Local(local) => {
                clock.offset.to_datetime(clock.date(time).ok_or(NO_DATES)?).cmp(&local)
            }
        })
    }
}

impl FromStr for Moment {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        // A time copied from the HTML report has no-break spaces.
        let text = text.trim().replace('\u{a0}', " ");
        let seconds =
            text.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
        let uptime = seconds.or_else(|| humantime::parse_duration(&text).ok());
        (uptime.map(Self::Uptime))
            .or_else(|| text.parse().ok().map(Self::Instant))
            .or_else(|| text.parse().ok().map(Self::Local))
            .ok_or(
                "expected an uptime such as 934.8 or 2h30m, or a date such as \"2026-03-01 14:30\" \
                 or 2026-03-01T14:30:00+01:00",
            )
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn times_are_read_as_logs_and_reports_write_them() {
        let uptime = |millis| Ok(Moment::Uptime(Duration::from_millis(millis)));
        let instant = Ok(Moment::Instant(Timestamp::from_second(1_772_371_800).unwrap()));
        let local =
            |hour, minute| Ok(Moment::Local(jiff::civil::datetime(2026, 3, 1, hour, minute, 0, 0)));
        for (text, expected) in [
            ("934.5", uptime(934_500)),
            ("934.825s", uptime(934_825)),
            ("934.825 s", uptime(934_825)),
            ("1d\u{a0}2h 1.5s", uptime(93_601_500)),
            ("2026-03-01T14:30:00.000+0100", instant),
            ("2026-03-01 13:30Z", instant),
            ("2026-03-01 14:30", local(14, 30)),
            ("2026-03-01", local(0, 0)),
        ] {
            assert_eq!(text.parse(), expected, "{text}");
        }
        for text in ["", "14:30", "-5", "inf", "yesterday", "03/01/2026"] {
            assert!(text.parse::<Moment>().is_err(), "{text}");
        }
    }
}
