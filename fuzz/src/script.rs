//! An input read as the story of a file, so that the file can change between two polls.
//!
//! ```text
//! 0          2       3
//! +----------+-------+---------- - -
//! | position | words | bytes to write          no words: a poll, or at position 1 and up, a cut
//! +----------+-------+---------- - -
//! ```

use std::iter;

const WORD: usize = 8;
/// A run of zeros would otherwise be a poll for every three bytes.
const MAX_POLLS: usize = 6;

pub enum Step<'a> {
    Write { offset: usize, bytes: &'a [u8] },
    Truncate(usize),
    Poll,
}

/// Every story ends in a poll.
pub fn steps(mut input: &[u8]) -> impl Iterator<Item = Step<'_>> {
    let next = move || {
        let (&[low, high, words], rest) = input.split_first_chunk()?;
        let offset = usize::from(u16::from_le_bytes([low, high])) * WORD;
        let bytes;
        (bytes, input) = rest.split_at(rest.len().min(usize::from(words) * WORD));
        Some(match (offset, words) {
            (0, 0) => Step::Poll,
            (_, 0) => Step::Truncate(offset - WORD),
            _ => Step::Write { offset, bytes },
        })
    };
    let mut polls = 0;
    iter::from_fn(next).chain([Step::Poll]).take_while(move |step| {
        let is_early = polls < MAX_POLLS;
        polls += usize::from(matches!(step, Step::Poll));
        is_early
    })
}

/// Writes as much of `bytes` as fits.
pub fn overwrite(file: &mut [u8], offset: usize, bytes: &[u8]) {
    let room = file.get_mut(offset..).unwrap_or_default();
    let len = room.len().min(bytes.len());
    room[..len].copy_from_slice(&bytes[..len]);
}

/// The story of a file that starts as `before`, and is polled in each of these states.
pub fn of_changes<'a>(mut before: &'a [u8], states: &'a [Vec<u8>]) -> Vec<u8> {
    let mut script = Vec::new();
    for state in states {
        let (old, new) = (before.as_chunks::<WORD>().0, state.as_chunks::<WORD>().0);
        let changed: Vec<_> = (0..new.len()).filter(|&at| old[at] != new[at]).collect();
        let runs = changed.chunk_by(|at, next| at + 1 == *next);
        for run in runs.flat_map(|run| run.chunks(u8::MAX.into())) {
            script.extend(u16::try_from(run[0]).unwrap().to_le_bytes());
            script.push(run.len() as u8);
            script.extend(run.iter().flat_map(|&at| new[at]));
        }
        script.extend([0; 3]);
        before = state;
    }
    // The last poll goes without saying.
    script.truncate(script.len() - 3);
    script
}
