//! The `GC(12) ` on each line of one collection, which is quicker to recognise than to read.

use std::io::{Cursor, Write};

/// Its bytes as one number, so that one comparison covers them all.
#[derive(Default)]
pub struct Label {
    bytes: u128,
    mask: u128,
    len: usize,
}

impl Label {
    pub fn of(id: u32) -> Self {
        let mut text = Cursor::new([0; size_of::<u128>()]);
        write!(text, "GC({id}) ").expect("the longest label has 15 bytes");
        let len = text.position() as usize;
        Self { bytes: u128::from_le_bytes(text.into_inner()), mask: (1 << (8 * len)) - 1, len }
    }

    /// What follows this label in `text`. It is not found in a text of under 16 bytes.
    #[inline(always)]
    pub fn strip<'a>(&self, text: &'a [u8]) -> Option<&'a [u8]> {
        let start = u128::from_le_bytes(*text.first_chunk()?);
        text.get(self.len..).filter(|_| start & self.mask == self.bytes)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_label_matches_only_its_own_number() {
        let strip = |id, text: &'static str| Label::of(id).strip(text.as_bytes());
        assert_eq!(strip(12, "GC(12)   Other: 0.2ms"), Some(&b"  Other: 0.2ms"[..]));
        assert_eq!(strip(u32::MAX, "GC(4294967295) Old"), Some(&b"Old"[..]));
        assert_eq!(strip(12, "GC(13)   Other: 0.2ms"), None);
        assert_eq!(strip(12, "GC(120)   Other: 0.2ms"), None);
    }
}
