//! Reads a part through once, for what puts it in order: its two ends, and its name.

use std::hash::{DefaultHasher, Hasher};
use std::io;

use jiff::Timestamp;

use super::parts::Part;
use super::{compression, shape};
use crate::source::hotspot::log::parse::{Entry, Parser, Position};

/// Enough for the last pause of any but the most verbose logs.
const TAIL_LEN: usize = 256 << 10;

pub struct Survey {
    pub name: RotatedName,
    /// Whether it has anything of a GC log, if only a header.
    pub is_gc_log: bool,
    /// Where its first collection and its last stand.
    pub ends: Option<(Position, Position)>,
    /// When its JVM started and when its last pause ended, if it has dates.
    pub dates: Option<(Timestamp, Timestamp)>,
    /// Of all its text.
    pub fingerprint: (usize, u64),
}

impl Survey {
    pub fn of(part: &Part) -> io::Result<Self> {
        let (mut head, mut tail, mut len) = (Parser::default(), Vec::new(), 0);
        shape::read(part.open()?, &mut |text| {
            if head.facts().first_position.is_none() {
                head.feed(text);
                head.drain().for_each(drop);
            }
            if tail.len() > 4 * TAIL_LEN {
                tail.drain(..tail.len() - TAIL_LEN);
            }
            tail.extend_from_slice(text);
            len += text.len();
        })?;
        head.finish();
        let tail = &tail[tail.len().saturating_sub(TAIL_LEN)..];
        let mut end = Parser::default();
        end.feed(tail);
        end.finish();
        let dating = end.drain().fold(None, |dating, entry| match entry {
            Entry::Dated(dating) => Some(dating),
            Entry::Restart => None,
            Entry::Event { .. } => dating,
        });
        let (first, last) = (head.facts().first_position, end.facts().last_position);
        let mut hasher = DefaultHasher::new();
        hasher.write(tail);
        Ok(Self {
            name: RotatedName::of(&part.path.to_string_lossy()),
            is_gc_log: head.facts().format.is_some(),
            ends: first.map(|first| (first, last.unwrap_or(first))),
            dates: dating.and_then(|dating| Some((dating.zero, dating.date(last?.time?)?))),
            fingerprint: (len, hasher.finish()),
        })
    }
}

/// A path such as `gc.log`, `gc.log.3.gz` or JDK 8's `gc.log.3.current`, taken apart.
#[derive(PartialEq)]
pub struct RotatedName {
    pub stem: String,
    pub number: Option<u32>,
    pub is_current: bool,
}

impl RotatedName {
    fn of(path: &str) -> Self {
        /// A longer number is a date or a process's.
        const NUMBER_MAX: u32 = 1000;
        let plain = compression::SUFFIXES.iter().find_map(|suffix| path.strip_suffix(suffix));
        let path = plain.unwrap_or(path);
        let (path, is_current) =
            path.strip_suffix(".current").map_or((path, false), |path| (path, true));
        let numbered = path.rsplit_once('.').and_then(|(stem, number)| {
            Some((stem, number.parse().ok().filter(|&number| number <= NUMBER_MAX)?))
        });
        let (stem, number) = numbered.unzip();
        Self { stem: stem.unwrap_or(path).to_owned(), number, is_current }
    }

    /// Whether it is the same but for its folder.
    pub fn matches(&self, other: &Self) -> bool {
        let file = |name: &Self| name.stem.rsplit('/').next().map(str::to_owned);
        self.number == other.number && file(self) == file(other)
    }
}
