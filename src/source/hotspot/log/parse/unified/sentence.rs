//! The shape that pauses, phases and cycles share: `Title (Qualifier)... 33M->28M(80M) 30.653ms`.

use std::time::Duration;

use crate::source::hotspot::log::parse::scan::{Change, Scanner};

pub struct Sentence<'a> {
    pub title: &'a [u8],
    /// Starts at the first qualifier.
    pub qualifiers: Scanner<'a>,
    pub heap: Option<Change>,
    /// Only the line that ends something has one.
    pub duration: Option<Duration>,
    /// Nothing follows the qualifiers, as on a line that starts something.
    pub is_bare: bool,
}

impl<'a> Sentence<'a> {
    /// Reads forwards, so that whatever a log shipper appended is left alone.
    pub fn parse(text: &'a [u8]) -> Self {
        let ends_title = |&space: &usize| {
            let mut next = Scanner(&text[space + 1..]);
            next.0.starts_with(b"(") || (next.decimal().is_some() && !next.0.starts_with(b":"))
        };
        let title_len = memchr::memchr_iter(b' ', text).find(ends_title).unwrap_or(text.len());
        let (title, qualifiers) = (&text[..title_len], Scanner(&text[title_len..]));
        let mut rest = qualifiers;
        while rest.qualifier().is_some() {}
        let is_bare = rest.is_done();
        let heap = rest.spaces().attempt(Scanner::change);
        // Shenandoah's JDK 8 builds put a comma before the duration.
        rest.eat(",");
        let title = title.strip_suffix(b",").unwrap_or(title);
        Self { title, qualifiers, heap, duration: rest.spaces().duration(), is_bare }
    }

    /// The two numbers of ZGC's `112M(87%)`, before the arrow.
    pub fn share_before(&self) -> Option<(u64, u64)> {
        let mut rest = self.qualifiers;
        while rest.qualifier().is_some() {}
        let (size, percent) = (rest.spaces().size()?, rest.expect("(")?.integer()?);
        rest.eat("%)").then_some((size, percent))
    }

    pub fn has_qualifier(&self, wanted: &str) -> bool {
        let mut rest = self.qualifiers;
        std::iter::from_fn(|| rest.qualifier()).any(|qualifier| qualifier == wanted.as_bytes())
    }
}
