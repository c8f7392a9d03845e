//! Why nothing, or not everything, is published.

use std::io;
use std::path::PathBuf;
use std::sync::Arc;

/// What [`Publisher::error`](crate::Publisher::error) returns. The program runs on in every case.
#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The area is missing, read-only or full, so nothing is published.
    #[error("cannot publish in {}: {cause}", dir.display())]
    Area {
        /// The area's directory.
        dir: PathBuf,
        /// What the system said.
        cause: Arc<io::Error>,
    },
    /// This publisher is a copy of the parent's, and publishes nothing.
    #[error("this publisher was opened before a fork; the child must open its own")]
    Forked,
    /// Something was left out, and the rest is published.
    #[error(transparent)]
    Limit(#[from] Limit),
}

/// A limit that a publisher has passed. The daemon reports it too.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Limit {
    /// More writers were asked for than [`Builder::writers`](crate::Builder::writers) reserved.
    #[error("a writer has no ring; reserve more writers, up to 16, when opening the publisher")]
    Writers = 0,
    /// The table of names is full.
    #[error("more than 512 counters, phases and other names were declared")]
    Names = 1,
    /// A name cannot be stored.
    #[error("a name was empty, held a zero byte, or was longer than 56 bytes")]
    Name = 2,
    /// A pause has too much detail.
    #[error("a pause had more than 240 phases and work items")]
    Measures = 3,
    /// A worker's samples have nowhere to go.
    #[error("a worker's number was not below the number of workers reserved, at most 1,024")]
    Workers = 4,
}

impl Limit {
    /// The limits whose bits are set in a segment's `refused` word.
    pub fn in_mask(mask: u64) -> impl Iterator<Item = Self> {
        let all = [Self::Writers, Self::Names, Self::Name, Self::Measures, Self::Workers];
        all.into_iter().filter(move |&limit| mask & 1 << limit as u32 != 0)
    }
}
