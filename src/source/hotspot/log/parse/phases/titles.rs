//! Reads the titles of the rows in G1's report, which are most of a detailed log's text.
//!
//! Pause after pause prints the same rows in the same order. So each title is remembered by its
//! place in the report, and the next pause's needs only to be compared with it.

use super::table::{self, Row};
use crate::source::hotspot::log::parse::scan::Scanner;

/// More rows than any JDK prints, and longer titles.
const PLACES_MAX: usize = 256;
const TITLE_LEN_MAX: usize = 96;

#[derive(Clone, Copy)]
pub struct Title {
    pub indent: usize,
    pub row: Option<&'static Row>,
    /// It ends in `(ms)`.
    pub is_time: bool,
    pub is_capitalized: bool,
    pub begins_report: bool,
    pub ends_report: bool,
    values_at: usize,
}

impl Title {
    pub fn indented(self, indent: usize) -> Self {
        Self { indent, ..self }
    }
}

/// By place: a row's text as far as its title depends on it, and that title.
#[derive(Default)]
pub struct Titles(Vec<(Vec<u8>, Title)>);

impl Titles {
    /// The title and the values of `text`, which is row number `place` of its pause.
    #[inline(always)]
    pub fn read<'a>(&mut self, place: usize, text: &'a [u8]) -> Option<(Title, Scanner<'a>)> {
        let title = match self.0.get(place) {
            Some((start, title)) if text.starts_with(start) => *title,
            _ => self.learn(place, text)?,
        };
        Some((title, *Scanner(&text[title.values_at..]).spaces()))
    }

    #[cold]
    fn learn(&mut self, place: usize, text: &[u8]) -> Option<Title> {
        let colon = memchr::memchr(b':', text)?;
        // Some titles have no colon of their own.
        let (padded, values_at) = match text[..colon].strip_suffix(b"Min") {
            Some(padded) => (padded, padded.len()),
            None => (&text[..colon], text.len() - text[colon + 1..].trim_ascii_start().len()),
        };
        let whole = padded.trim_ascii();
        let bare = whole.strip_suffix(b" (ms)");
        let words = bare.unwrap_or(whole);
        let title = Title {
            indent: padded.len() - padded.trim_ascii_start().len(),
            row: table::report_row(words),
            is_time: bare.is_some(),
            is_capitalized: padded.first().is_some_and(u8::is_ascii_uppercase),
            begins_report: matches!(words, b"Pre Evacuate Collection Set" | b"Parallel Time"),
            ends_report: words == b"Other",
            values_at,
        };
        let start = &text[..values_at.max(colon + 1)];
        if place < PLACES_MAX && start.len() <= TITLE_LEN_MAX {
            match self.0.get_mut(place) {
                Some(known) => {
                    start.clone_into(&mut known.0);
                    known.1 = title;
                }
                None => self.0.push((start.to_vec(), title)),
            }
        }
        Some(title)
    }
}
