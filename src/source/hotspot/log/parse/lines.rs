//! Splits a stream into lines, in bounded memory, and sees past what was put before them.

use memchr::{memchr, memchr_iter, memchr2};

/// Of a longer line only the end is kept. The JVM's own lines are far shorter, but one can follow
/// a program's unfinished output, or the zeros left by truncating a file under JDK 8.
const LINE_MAX: usize = 32 << 10;
const ESCAPE: u8 = 0x1b;
const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();

#[derive(Default)]
pub struct Lines {
    unfinished: Vec<u8>,
}

impl Lines {
    /// Calls `take` with each line that `bytes` completes, unless it is blank.
    pub fn feed(&mut self, bytes: &[u8], mut take: impl FnMut(&[u8])) {
        // Checking all the bytes at once is far cheaper than checking each line.
        let is_plain = bytes.is_ascii() && memchr2(ESCAPE, b'\r', bytes).is_none();
        let line_end =
            |text| if is_plain { memchr(b'\n', text) } else { memchr2(b'\n', b'\r', text) };
        let mut rest = bytes;
        while let Some(end) = line_end(rest) {
            let line = &rest[..end];
            if !self.unfinished.is_empty() {
                self.keep(line);
                deliver(&self.unfinished, &mut take);
                self.unfinished.clear();
            } else if is_plain && line.len() <= LINE_MAX && !matches!(line, [0 | b'{', ..]) {
                deliver_plain(line, &mut take);
            } else {
                deliver(line, &mut take);
            }
            rest = &rest[end + 1..];
        }
        self.keep(rest);
    }

    /// The start of a line whose end has not come.
    pub fn unfinished(&self) -> &[u8] {
        tail(&self.unfinished)
    }

    fn keep(&mut self, bytes: &[u8]) {
        if self.unfinished.len() > 2 * LINE_MAX {
            self.unfinished.drain(..self.unfinished.len() - LINE_MAX);
        }
        self.unfinished.extend_from_slice(tail(bytes));
    }
}

fn tail(line: &[u8]) -> &[u8] {
    &line[line.len().saturating_sub(LINE_MAX)..]
}

#[inline(never)]
fn deliver(line: &[u8], take: &mut impl FnMut(&[u8])) {
    let line = tail(line);
    let line = &line[line.iter().take_while(|&&byte| byte == 0).count()..];
    let line = line.strip_prefix(BYTE_ORDER_MARK).unwrap_or(line);
    let restored = docker_message(line).or_else(|| with_plain_spaces(line));
    let line = restored.as_ref().map_or(line, String::as_bytes);
    deliver_plain(without_colours(line).as_deref().unwrap_or(line), take);
}

#[inline(always)]
fn deliver_plain(line: &[u8], take: &mut impl FnMut(&[u8])) {
    let line = line.trim_ascii_end();
    if !line.is_empty() {
        take(line);
    }
}

/// A terminal's control sequences, such as `ESC[36m`, hold a bracket that never closes.
fn without_colours(line: &[u8]) -> Option<Vec<u8>> {
    memchr(ESCAPE, line)?;
    let mut pieces = line.split(|&byte| byte == ESCAPE);
    let mut plain = pieces.next()?.to_vec();
    for piece in pieces {
        let sequence = piece.strip_prefix(b"[");
        let last = sequence.and_then(|codes| codes.iter().position(u8::is_ascii_alphabetic));
        plain.extend_from_slice(last.map_or(piece, |last| &piece[last + 2..]));
    }
    Some(plain)
}

/// Docker's `json-file` driver wraps each line in an object, and escapes the `>` of `->`.
fn docker_message(line: &[u8]) -> Option<String> {
    #[derive(serde::Deserialize)]
    struct Record {
        log: String,
    }
    line.starts_with(b"{\"log\":")
        .then(|| serde_json::from_slice::<Record>(line).ok())?
        .map(|record| record.log)
}

/// A log that was pasted into a web page comes back with no-break spaces.
fn with_plain_spaces(line: &[u8]) -> Option<String> {
    (!line.is_ascii()).then(|| String::from_utf8_lossy(line).replace('\u{a0}', " "))
}

/// The places in `line` where the JVM's own text may begin, without its indentation.
///
/// Decorators, legacy stamps and the prefixes of journald, syslog, Compose, `kubectl logs` and
/// container runtimes all end in a space after one of a few characters, so none needs a grammar.
pub fn openings(line: &[u8]) -> impl Iterator<Item = &[u8]> {
    const PREFIXES_MAX: usize = 6;
    let ends_prefix = |&space: &usize| match line[..space] {
        [.., b']' | b':' | b'|'] | [.., b' ', b'F'] => true,
        [.., digit, b'Z'] => digit.is_ascii_digit(),
        _ => false,
    };
    let starts = memchr_iter(b' ', line).filter(ends_prefix).take(PREFIXES_MAX);
    std::iter::once(0).chain(starts).map(|start| line[start..].trim_ascii_start())
}
