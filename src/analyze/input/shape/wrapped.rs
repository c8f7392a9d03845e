//! Lines that a terminal, a mail program or `fold` has broken at some width.

use std::cmp::Reverse;
use std::ops::RangeInclusive;

use super::{Filter, Worth, lines};

const WIDTHS: RangeInclusive<usize> = 40..=400;
const LEVELS: [&str; 5] = ["][info", "][debug", "][trace", "][warning", "][error"];

/// Joins each line to the one before, if that had no room for its first word.
#[derive(Clone)]
pub struct Joiner {
    width: usize,
    /// Lines were broken between words, and not wherever the width fell.
    keeps_words: bool,
    previous: Ending,
    line: Vec<u8>,
    /// A longer line has shown that the text is not wrapped after all.
    has_given_up: bool,
}

/// What matters of a line to the next one.
#[derive(Clone, Copy, Default)]
struct Ending {
    len: usize,
    ends_in_space: bool,
}

impl Ending {
    fn of(line: &[u8]) -> Self {
        Self { len: line.len(), ends_in_space: line.ends_with(b" ") }
    }
}

pub fn detect(sample: &[u8]) -> Option<Joiner> {
    // The sample's last line is cut, and would pass for a broken one.
    let sample = &sample[..memchr::memrchr(b'\n', sample)?];
    let width = lines(sample).map(<[u8]>::len).max().filter(|width| WIDTHS.contains(width))?;
    let rank = |text: &[u8]| {
        let (worth, unknown_lines) = Worth::with_unknown_lines(text);
        (worth, Reverse(unknown_lines))
    };
    let joiners = [true, false].map(|keeps_words| Joiner {
        width,
        keeps_words,
        previous: Ending::default(),
        line: Vec::new(),
        has_given_up: false,
    });
    // Parsing is the dear part, and most logs have no line that could continue another.
    joiners.iter().find(|joiner| joiner.would_join(sample))?;
    // The second half of a line is seldom one that the parser knows.
    let as_it_is = Some(rank(sample)).filter(|(_, unknown_lines)| unknown_lines.0 > 0)?;
    let ranked = joiners.into_iter().map(|joiner| (rank(&joiner.clone().apply(sample)), joiner));
    let (best, joiner) = ranked.max_by_key(|(rank, _)| *rank)?;
    (best.0.is_gc_log && best > as_it_is).then_some(joiner)
}

impl Filter for Joiner {
    fn feed(&mut self, bytes: &[u8], out: &mut Vec<u8>) {
        for piece in bytes.split_inclusive(|&byte| byte == b'\n') {
            if self.has_given_up {
                out.extend_from_slice(piece);
                continue;
            }
            self.line.extend_from_slice(piece);
            let ended = self.line.strip_suffix(b"\n");
            let line = ended.unwrap_or(&self.line);
            let line = line.strip_suffix(b"\r").unwrap_or(line);
            if line.len() > self.width {
                self.has_given_up = true;
                out.push(b'\n');
                out.append(&mut self.line);
            } else if ended.is_some() {
                out.extend_from_slice(self.separator(self.previous, line));
                out.extend_from_slice(line);
                self.previous = Ending::of(line);
                self.line.clear();
            }
        }
    }
}

impl Joiner {
    fn would_join(&self, text: &[u8]) -> bool {
        let mut pairs = lines(text).zip(lines(text).skip(1));
        pairs.any(|(before, line)| self.separator(Ending::of(before), line) != b"\n")
    }

    /// What stood between the line before and `line`.
    fn separator(&self, Ending { len, ends_in_space }: Ending, line: &[u8]) -> &'static [u8] {
        let is_cut = len == self.width && !self.keeps_words;
        // A cut just after a space leaves a shorter line once that space has been trimmed.
        let needed = match self.keeps_words {
            true => line.iter().take_while(|&&byte| byte != b' ').count() + 1,
            false => 2,
        };
        let had_no_room = len > 0 && len + needed > self.width;
        let is_indented = line.starts_with(b"  ") && !is_cut;
        if line.is_empty() || !had_no_room || is_indented || is_first_half(line) {
            b"\n"
        } else if is_cut || ends_in_space || line.starts_with(b" ") {
            b""
        } else {
            b" "
        }
    }
}

/// Whether `line` starts as the JVM's lines do: with decorators, or with a stamp and a record.
fn is_first_half(line: &[u8]) -> bool {
    let has = |phrase: &str| memchr::memmem::find(line, phrase.as_bytes()).is_some();
    let first_word = line.split(|&byte| byte == b' ').next().unwrap_or_default();
    let is_of_stamp = |byte: &&u8| byte.is_ascii_digit() || b"T:.,+-# ".contains(byte);
    let (stamps, rest) = line.split_at(line.iter().take_while(is_of_stamp).count());
    let opens_record = rest.starts_with(b"[GC") || rest.starts_with(b"[Full GC");
    line.starts_with(b"GC(")
        || line.starts_with(b"CommandLine ")
        || matches!(first_word, [b'[', b'0'..=b'9', .., b']'])
        || stamps.contains(&b'.') && opens_record
        || has("] GC(")
        || LEVELS.into_iter().any(has)
}
