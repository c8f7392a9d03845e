//! The time of a line: from a unified log's decorators, or from the stamps of a legacy one.
//!
//! Both are read backwards from the message, so whatever comes before them does not matter.

use std::time::Duration;

use jiff::Timestamp;
use jiff::fmt::temporal::Pieces;
use jiff::tz::Offset;

use super::EPOCH_TIMES_FROM;
use super::scan::{MILLISECOND, SECOND, Scanner};

const LEVELS: [&[u8]; 5] = [b"trace", b"debug", b"info", b"warning", b"error"];
const DATE_LEN: usize = "2026-12-25T10:37:05.914+0000".len();

/// How a run's times stand to the calendar.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Dating {
    /// When its clock read zero: the JVM's start, or the Unix epoch in a log that has only dates.
    pub zero: Timestamp,
    /// The time zone of the log's dates.
    pub offset: Offset,
}

impl Dating {
    fn new((date, offset): (Timestamp, Offset), time: Duration) -> Option<Self> {
        Some(Self { zero: date.checked_sub(time).ok()?, offset })
    }

    /// The date of one of the run's times.
    pub fn date(&self, time: Duration) -> Option<Timestamp> {
        self.zero.checked_add(time).ok()
    }
}

/// The text before a unified message, which ends in its decorators if it has any.
#[derive(Clone, Copy)]
pub struct Decorators<'a>(pub &'a [u8]);

/// The clocks that a line can carry, the most useful first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Clock {
    Uptime,
    Wall,
    /// Uptime if a line has two such fields, where it is the second. Alone, it may be the machine's
    /// monotonic clock.
    Nanos,
}

impl<'a> Decorators<'a> {
    fn fields_backwards(self) -> impl Iterator<Item = &'a [u8]> {
        let mut rest = self.0.trim_ascii_end();
        std::iter::from_fn(move || {
            let unclosed = rest.strip_suffix(b"]")?;
            let open = memchr::memrchr(b'[', unclosed)?;
            rest = &unclosed[..open];
            Some(unclosed[open + 1..].trim_ascii_end())
        })
    }

    pub fn time(self) -> Option<Duration> {
        let mut best: Option<(Clock, Duration)> = None;
        for reading in self.fields_backwards().filter_map(read_clock) {
            best = match (best, reading) {
                (_, (Clock::Uptime, time)) | (Some((Clock::Nanos, time)), (Clock::Nanos, _)) => {
                    return Some(time);
                }
                (Some(best), _) if best.0 <= reading.0 => Some(best),
                _ => Some(reading),
            };
        }
        best.map(|(_, time)| time)
    }

    /// `time` is what [`Self::time`] gave. The first of several dates is the one in local time.
    pub fn dating(self, time: Option<Duration>) -> Option<Dating> {
        let wall = |field: &[u8]| match field {
            [.., b'm', b's'] => {
                let (_, millis) = read_clock(field).filter(|(clock, _)| *clock == Clock::Wall)?;
                Some((Timestamp::UNIX_EPOCH.checked_add(millis).ok()?, Offset::UTC))
            }
            _ => zoned_date(field),
        };
        Dating::new(self.fields_backwards().filter_map(wall).last()?, time?)
    }

    /// Whether these look like the JVM's, and not like a program's own brackets.
    pub fn are_the_jvms(self) -> bool {
        self.fields_backwards().any(|field| {
            LEVELS.contains(&field) || is_gc_tags(field) || read_clock(field).is_some()
        })
    }

    pub fn have_gc_tag(self) -> bool {
        self.fields_backwards().next().is_some_and(is_gc_tags)
    }
}

fn is_gc_tags(field: &[u8]) -> bool {
    field == b"gc" || field.starts_with(b"gc,")
}

fn read_clock(field: &[u8]) -> Option<(Clock, Duration)> {
    let mut scanner = Scanner(field);
    let number = scanner.decimal()?;
    match scanner.0 {
        b"s" => Some((Clock::Uptime, number.duration(SECOND)?)),
        b"ms" => {
            let time = number.duration(MILLISECOND)?;
            Some((if time < EPOCH_TIMES_FROM { Clock::Uptime } else { Clock::Wall }, time))
        }
        b"ns" => Some((Clock::Nanos, number.duration(1)?)),
        _ => Some((Clock::Wall, date(field)?)),
    }
}

fn date(text: &[u8]) -> Option<Duration> {
    zoned_date(text)?.0.as_duration().try_into().ok()
}

fn zoned_date(text: &[u8]) -> Option<(Timestamp, Offset)> {
    // A failure costs jiff an allocation.
    let pieces = Pieces::parse(text.get(10).filter(|&&byte| byte == b'T').and(Some(text))?).ok()?;
    let offset = pieces.to_numeric_offset()?;
    Some((offset.to_timestamp(pieces.date().to_datetime(pieces.time()?)).ok()?, offset))
}

/// Reads the stamps before a legacy record: `[DATE: ][UPTIME: ][#ID: ]`.
#[derive(Clone, Copy, Default)]
pub struct Stamps {
    /// Threads interleave their stamps, so a record can lose its uptime and keep its date. It then
    /// has no time, rather than one on another clock.
    has_uptimes: bool,
}

impl Stamps {
    pub fn time(&mut self, before: &[u8]) -> Option<Duration> {
        let (rest, uptime) = split_uptime(before)?;
        self.choose(rest, uptime)
    }

    /// The same, with how it stands to the calendar.
    pub fn dated_time(&mut self, before: &[u8]) -> (Option<Duration>, Option<Dating>) {
        let Some((rest, uptime)) = split_uptime(before) else { return (None, None) };
        let time = self.choose(rest, uptime);
        (time, time.and_then(|time| Dating::new(zoned_date(last_date(rest)?)?, time)))
    }

    fn choose(&mut self, rest: &[u8], uptime: Option<Duration>) -> Option<Duration> {
        self.has_uptimes |= uptime.is_some();
        uptime.or_else(|| date(last_date(rest)?).filter(|_| !self.has_uptimes))
    }

    /// Whether `before` ends in a stamp of the JVM's. A program's time of day is none.
    pub fn end_of(before: &[u8]) -> bool {
        split_uptime(before).is_some_and(|(rest, uptime)| match uptime {
            Some(_) => !matches!(rest, [.., b'0'..=b'9', b':']),
            None => last_date(rest).and_then(zoned_date).is_some(),
        })
    }
}

/// The uptime that stamps end in, if any, and the text before it.
fn split_uptime(before: &[u8]) -> Option<(&[u8], Option<Duration>)> {
    fn split_number(text: &[u8]) -> (&[u8], &[u8]) {
        text.split_at(text.len() - Scanner::last_number(text).0.len())
    }
    let mut stamp = before.strip_suffix(b": ")?;
    let (mut rest, mut digits) = split_number(stamp);
    if let Some(before_id) = rest.strip_suffix(b"#") {
        stamp = before_id.strip_suffix(b": ")?;
        (rest, digits) = split_number(stamp);
    }
    // Another thread's date can run straight into the uptime, as in `.914+08001.500: `.
    if matches!(rest, [.., b'.', _, _, _, b'+' | b'-']) {
        (rest, digits) = stamp.split_at_checked(rest.len() + "0800".len())?;
    }
    let mut number = Scanner(digits);
    Some(match number.decimal().filter(|uptime| uptime.has_fraction() && number.is_done()) {
        Some(uptime) => (rest, uptime.duration(SECOND)),
        None => (stamp, None),
    })
}

fn last_date(text: &[u8]) -> Option<&[u8]> {
    let text = text.strip_suffix(b": ").unwrap_or(text);
    Some(&text[text.len().checked_sub(DATE_LEN)?..])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn uptime_is_preferred_to_any_other_clock() {
        let wall = 1_798_195_025_914;
        for (decorators, millis) in [
            ("[2026-12-25T10:37:05.914+0000][0,280s][info ][gc     ] ", Some(280)),
            ("[1798195025914ms][281ms][11053][11061] ", Some(281)),
            ("[470900756211ns][280291688ns][host] ", Some(280)),
            ("[2026-12-25T11:37:05.914+0100][470900756211ns] ", Some(wall)),
            ("[1798195025914ms][info] ", Some(wall)),
            ("program's line 6[0.303s][info][gc] ", Some(303)),
            ("Dec 25 10:37:05 host java[11053]: ", None),
            ("[11053][info][gc] ", None),
        ] {
            let time = Decorators(decorators.as_bytes()).time();
            assert_eq!(time.map(|time| time.as_millis()), millis, "{decorators}");
        }
    }

    #[test]
    fn a_legacy_log_stays_on_one_clock() {
        let mut stamps = Stamps::default();
        let mut millis = |text: &str| stamps.time(text.as_bytes()).map(|time| time.as_millis());
        assert_eq!(millis("2026-12-25T10:37:05.914+0000: "), Some(1_798_195_025_914));
        assert_eq!(millis("2026-12-25T10:37:05.914+0000: 1,500: #12: "), Some(1500));
        assert_eq!(millis("2026-12-25T10:37:05.914+0000: "), None);
        assert_eq!(millis("1.6001.600: "), None);
        assert_eq!(millis("2026-12-25T10:37:05.914+08001.500: "), Some(1500));
    }
}
