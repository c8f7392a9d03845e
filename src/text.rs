//! Text that a user chose: reading it from a file, and keeping it harmless.

use std::fs;
use std::io::Read;
use std::path::Path;

use anyhow::ensure;
use encoding_rs_io::DecodeReaderBytes;

const MAX_FILE_LEN: u64 = 1 << 20;

/// A short label that is cheap to clone: a step, a cause, a phase, an application.
pub type Name = smol_str::SmolStr;

/// Reads a small text file that a person has saved, with or without a byte-order mark.
pub fn read_text(path: &Path) -> anyhow::Result<String> {
    let mut text = String::new();
    DecodeReaderBytes::new(fs::File::open(path)?)
        .take(MAX_FILE_LEN + 1)
        .read_to_string(&mut text)?;
    ensure!(text.len() as u64 <= MAX_FILE_LEN, "it is larger than 1 MiB");
    Ok(text)
}

/// A user's text, cut to `max_len` bytes, with nothing left in it that a terminal would act on.
pub fn printable(text: &str, max_len: usize) -> Name {
    let harmless = |character| if is_unprintable(character) { '?' } else { character };
    text[..text.floor_char_boundary(max_len)].chars().map(harmless).collect()
}

/// Control codes, and the marks that break or reorder a line.
pub fn is_unprintable(code: char) -> bool {
    code.is_control()
        || matches!(code, '\u{61c}' | '\u{200e}' | '\u{200f}')
        || matches!(code, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_is_cut_between_characters_and_cannot_drive_a_terminal() {
        assert_eq!(printable("a\x1b[2J\n\u{9b}\u{202e}\"é", 64), "a?[2J???\"é");
        assert_eq!(printable("ééé", 5), "éé");
    }
}
