//! The bytes of one log as a single stream, across every kind of rotation.
//!
//! Invariant: each byte is passed on once and in order, and wherever bytes may be missing the
//! decoder is told.

use std::collections::VecDeque;
use std::time::SystemTime;

use super::decoder::Decoder;
use super::family::Family;
use super::part::{FileId, Part, Read};

const CHUNK_LEN: usize = 64 << 10;
const SMALL_CHUNK_LEN: usize = 8 << 10;
/// Each is an open file. A JVM that outruns us by this many has its oldest ones skipped.
const WAITING_MAX: usize = 128;
const FINISHED_MAX: usize = 16;

pub struct Tail {
    pub family: Family,
    /// The file that the JVM is writing.
    live: Part,
    /// Files that it has finished and we have not, oldest first. `None` stands for lost ones.
    waiting: VecDeque<Option<Part>>,
    /// Files that have been read, which a tie between times of writing could bring up again.
    finished: VecDeque<(FileId, SystemTime)>,
}

impl Tail {
    pub fn new(family: Family, earlier: Vec<Part>, live: Part) -> Self {
        Self {
            family,
            live,
            waiting: earlier.into_iter().map(Some).collect(),
            finished: VecDeque::new(),
        }
    }

    pub fn live_id(&self) -> FileId {
        self.live.id
    }

    /// When the live file was last written.
    pub fn written(&self) -> SystemTime {
        self.live.modified
    }

    /// Leaves all that has been written so far unread.
    pub fn skip_to_end(&mut self) {
        self.waiting.clear();
        self.live.refresh();
        self.live.seek(self.live.len);
    }

    pub fn has_news(&mut self) -> bool {
        self.live.refresh() || !self.waiting.is_empty()
    }

    /// The JVM has closed the live file and now writes `next`, perhaps after filling others.
    pub fn rotate_to(&mut self, next: Part) {
        let mut closed = std::mem::replace(&mut self.live, next);
        closed.refresh();
        let sequel = self.family.between(Some(closed.id), closed.modified, self.live.id);
        let following = sequel.parts.first().unwrap_or(&self.live);
        let is_whole =
            sequel.is_whole || self.family.is_an_engine_s() && following.replaced(&closed);
        self.enqueue(closed);
        if !is_whole {
            self.waiting.push_back(None);
        }
        sequel.parts.into_iter().for_each(|part| self.enqueue(part));
        if self.waiting.len() > WAITING_MAX {
            self.waiting.drain(..self.waiting.len() - WAITING_MAX);
            self.waiting[0] = None;
        }
    }

    fn enqueue(&mut self, part: Part) {
        if !self.finished.contains(&(part.id, part.modified)) {
            self.finished.truncate(FINISHED_MAX - 1);
            self.finished.push_front((part.id, part.modified));
            self.waiting.push_back(Some(part));
        }
    }

    /// Feeds the decoder about `budget` bytes at most, and returns whether it reached the end.
    pub fn read(&mut self, decoder: &mut Decoder, budget: usize) -> bool {
        // Most reads are of one pause's lines, and clearing a whole chunk would cost more than they do.
        let is_small = self.waiting.is_empty() && self.live.unread() < SMALL_CHUNK_LEN as u64 / 2;
        let mut buffer = vec![0; if is_small { SMALL_CHUNK_LEN } else { CHUNK_LEN }];
        for _ in 0..budget / buffer.len() {
            let Some(oldest) = self.waiting.front_mut() else {
                match self.live.read(&mut buffer) {
                    Ok(Read::Bytes(bytes)) => decoder.feed(bytes),
                    Ok(Read::Last(bytes)) => {
                        decoder.feed(bytes);
                        return true;
                    }
                    Ok(Read::End) | Err(_) => return true,
                    Ok(Read::Truncated) => {
                        self.waiting.push_back(self.family.copy_of(&self.live));
                        self.live.seek(0);
                    }
                }
                continue;
            };
            match oldest.as_mut().map(|part| part.read(&mut buffer)) {
                Some(Ok(Read::Bytes(bytes) | Read::Last(bytes))) => decoder.feed(bytes),
                Some(Ok(Read::End)) => _ = self.waiting.pop_front(),
                Some(Ok(Read::Truncated) | Err(_)) | None => {
                    self.waiting.pop_front();
                    decoder.skip();
                }
            }
        }
        false
    }
}
