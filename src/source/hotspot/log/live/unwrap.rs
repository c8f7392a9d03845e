//! Takes a JVM's lines out of the records in which a container engine has wrapped them.
//!
//! ```text
//! 2026-01-31T09:00:00.123456789Z stdout P [0.1s][info][gc] GC(0) Pau
//! 2026-01-31T09:00:00.123456999Z stdout F se Young
//!
//! {"log":"[0.1s][info][gc] GC(0) Pause Young\n","stream":"stdout","time":"2026-01-31T09:00:00Z"}
//! ```
//!
//! A CRI record marked `P`, or a Docker record without a newline, is continued by the next of its
//! stream. Nearly all lines are the application's, and are dropped here on a cheap test, since the
//! parser is slow to refuse one.

use std::borrow::Cow;
use std::sync::LazyLock;

use memchr::memmem::Finder;
use memchr::{memchr, memchr_iter};

use crate::host::Envelope;

/// Engines split lines at 16 KiB at most, and JSON can make six bytes of one.
const RECORD_MAX: usize = 128 << 10;
/// The end of a longer line is enough: that is where a JVM's line would follow unfinished output.
const LINE_MAX: usize = 32 << 10;

/// Every line that the parser uses has one of these, or is an indented row of JDK 8's G1.
static MARKS: LazyLock<[Finder; 7]> = LazyLock::new(|| {
    ["GC", "[gc", " sec", "CMS", " ms]", "afepoint", "async logging"].map(Finder::new)
});
static DOCKER_LINE_END: LazyLock<Finder> = LazyLock::new(|| Finder::new(r#"\n","stream":""#));

pub struct Unwrapper {
    envelope: Envelope,
    /// The start of a record whose end has not been read.
    record: Vec<u8>,
    /// The unfinished lines of standard output and of standard error.
    lines: [Vec<u8>; 2],
}

/// What one record holds.
struct Piece<'a> {
    is_stderr: bool,
    text: Cow<'a, [u8]>,
    ends_line: bool,
}

impl Unwrapper {
    pub fn new(envelope: Envelope) -> Self {
        Self { envelope, record: Vec::new(), lines: Default::default() }
    }

    /// Calls `take` with each line that `bytes` completes and that a JVM may have written.
    pub fn feed(&mut self, bytes: &[u8], mut take: impl FnMut(&[u8])) {
        let mut start = 0;
        for end in memchr_iter(b'\n', bytes) {
            if self.record.is_empty() {
                self.unwrap(&bytes[start..end], &mut take);
            } else {
                let mut record = std::mem::take(&mut self.record);
                record.extend_from_slice(&bytes[start..end]);
                self.unwrap(&record, &mut take);
            }
            start = end + 1;
        }
        append(&mut self.record, &bytes[start..], RECORD_MAX);
    }

    /// Some bytes are missing here.
    pub fn skip(&mut self) {
        *self = Self::new(self.envelope);
    }

    fn unwrap(&mut self, record: &[u8], take: &mut impl FnMut(&[u8])) {
        let piece = match self.envelope {
            Envelope::Cri => cri(record),
            Envelope::Docker if self.can_drop_undecoded(record) => None,
            Envelope::Docker => docker(record),
        };
        let Some(Piece { is_stderr, text, ends_line }) = piece else { return };
        let unfinished = &mut self.lines[usize::from(is_stderr)];
        if !ends_line || !unfinished.is_empty() {
            append(unfinished, &text, LINE_MAX);
        }
        if ends_line {
            let line = if unfinished.is_empty() { &*text } else { &*unfinished };
            if may_be_gc(line) {
                take(line);
            }
            unfinished.clear();
        }
    }

    /// JSON leaves the marks as they are, so a whole line can be judged without decoding it.
    fn can_drop_undecoded(&self, record: &[u8]) -> bool {
        let line = record.strip_prefix(br#"{"log":""#);
        let line = line.and_then(|rest| Some(&rest[..DOCKER_LINE_END.find(rest)?]));
        self.lines.iter().all(Vec::is_empty) && line.is_some_and(|line| !may_be_gc(line))
    }
}

/// `TIME STREAM TAGS TEXT`, where the first of the tags is `P` or `F`.
fn cri(record: &[u8]) -> Option<Piece<'_>> {
    let after_field = |text| memchr(b' ', text).map(|space| &text[space + 1..]);
    let stream = after_field(record)?;
    let is_stderr = stream.starts_with(b"stderr ");
    let tags = after_field(stream).filter(|_| is_stderr || stream.starts_with(b"stdout "))?;
    let text = after_field(tags).unwrap_or_default().into();
    Some(Piece { is_stderr, text, ends_line: !tags.starts_with(b"P") })
}

fn docker(record: &[u8]) -> Option<Piece<'static>> {
    #[derive(serde::Deserialize)]
    struct Record<'a> {
        log: String,
        stream: &'a str,
    }
    let Record { mut log, stream } = serde_json::from_slice(record).ok()?;
    let ends_line = log.ends_with('\n');
    log.truncate(log.len() - usize::from(ends_line));
    Some(Piece { is_stderr: stream == "stderr", text: log.into_bytes().into(), ends_line })
}

fn may_be_gc(line: &[u8]) -> bool {
    line.starts_with(b" ") && line.trim_ascii_start().starts_with(b"[")
        || MARKS.iter().any(|mark| mark.find(line).is_some())
}

/// Keeps at least the last `keep` bytes, and never much more.
fn append(buffer: &mut Vec<u8>, bytes: &[u8], keep: usize) {
    buffer.extend_from_slice(bytes);
    if buffer.len() > 2 * keep {
        buffer.drain(..buffer.len() - keep);
    }
}

#[cfg(test)]
pub mod tests {
    use super::*;
    use crate::event::Event;
    use crate::source::hotspot::log::parse;

    /// One record, as the engine's documentation describes it.
    pub fn wrap(envelope: Envelope, stream: &str, text: &str, ends_line: bool) -> String {
        const TIME: &str = "2026-01-31T09:00:00.123456789Z";
        match envelope {
            Envelope::Cri => {
                format!("{TIME} {stream} {} {text}\n", if ends_line { 'F' } else { 'P' })
            }
            Envelope::Docker => {
                let log = serde_json::json!(format!("{text}{}", if ends_line { "\n" } else { "" }));
                let log = log.to_string().replace('>', r"\u003e");
                format!("{{\"log\":{log},\"stream\":\"{stream}\",\"time\":\"{TIME}\"}}\n")
            }
        }
    }

    /// Splits lines anywhere, with the application's own between their pieces and between them.
    fn wrap_log(envelope: Envelope, log: &str, random: &mut fastrand::Rng) -> String {
        let mut wrapped = String::new();
        for mut line in log.lines() {
            while random.u8(..4) == 0 {
                let piece;
                (piece, line) =
                    line.split_at(line.floor_char_boundary(random.usize(..=line.len())));
                wrapped += &wrap(envelope, "stdout", piece, false);
                wrapped +=
                    &wrap(envelope, "stderr", "\tat shop.Till.ring(Till.java:7)", random.bool());
            }
            wrapped += &wrap(envelope, "stdout", line, true);
            wrapped += &wrap(envelope, "stdout", r#"{"level":"info","msg":"sold 3"}"#, true);
        }
        wrapped
    }

    #[test]
    fn every_recorded_log_has_the_same_pauses_wrapped_as_bare() {
        let pauses = |log: &[u8]| {
            let events = parse::events(log).into_iter();
            Vec::from_iter(
                events.filter(|event| matches!(event, Event::Pause(_) | Event::Concurrent(_))),
            )
        };
        let fixtures = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/gclog");
        let paths = std::fs::read_dir(fixtures).unwrap().map(|entry| entry.unwrap().path());
        let logs =
            Vec::from_iter(paths.filter(|path| path.extension().is_some_and(|end| end == "log")));
        assert!(logs.len() > 10);
        for path in logs {
            let log = String::from_utf8_lossy(&std::fs::read(&path).unwrap()).into_owned();
            // JDK 8 writes its header to a file only.
            let is_header =
                |line: &&str| line.contains("CommandLine flags") || line.contains("JRE (");
            let log = Vec::from_iter(log.lines().filter(|line| !is_header(line))).join("\n");
            for envelope in [Envelope::Cri, Envelope::Docker] {
                let mut random = fastrand::Rng::with_seed(7);
                let wrapped = wrap_log(envelope, &log, &mut random);
                let (mut unwrapper, mut bare) = (Unwrapper::new(envelope), Vec::new());
                for chunk in wrapped.as_bytes().chunks(777) {
                    unwrapper.feed(chunk, |line| bare.extend([line, b"\n"].concat()));
                }
                assert!(!String::from_utf8_lossy(&bare).contains("sold"));
                assert!(pauses(&bare) == pauses(log.as_bytes()), "{path:?} in {envelope:?}");
            }
        }
    }

    #[test]
    fn a_line_or_record_without_an_end_takes_bounded_memory() {
        let mut unwrapper = Unwrapper::new(Envelope::Cri);
        let filler = "x".repeat(16 << 10);
        for bytes in [wrap(Envelope::Cri, "stdout", &filler, false), filler] {
            (0..100)
                .for_each(|_| unwrapper.feed(bytes.as_bytes(), |_| panic!("no line has ended")));
        }
        assert!(
            unwrapper.lines[0].len() <= 2 * LINE_MAX && unwrapper.record.len() <= 2 * RECORD_MAX
        );
    }
}
