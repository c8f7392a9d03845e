//! Renders response bodies off the async thread, shares them, and bounds the memory they hold.
//!
//! One page is rendered at a time. Requests that overlap get the same copy, and nothing is kept
//! once its last reader has finished. A reader takes a chunk at a time, so a page that stalled
//! clients are holding can be taken from under them when room is needed.

use std::io::{self, BufWriter, Write};
use std::pin::Pin;
use std::sync::{Arc, Weak};
use std::task::{Context, Poll};
use std::time::{Duration, Instant};

use axum::body::Bytes;
use flate2::Compression;
use flate2::write::GzEncoder;
use hyper::body::{Body, Frame, SizeHint};
use parking_lot::Mutex;
use tokio::sync::{OnceCell, Semaphore};
use tokio::task::spawn_blocking;

use super::Refusal;
use super::connection::BUFFER_LEN;

/// A page that is still being sent is given to newcomers for this long after it was rendered.
const SHARE_FOR: Duration = Duration::from_secs(1);

/// Pages are taken back while they hold more than this...
const BUDGET: usize = 16 << 20;
/// ...but never these many that were read last, however large, so that a pair of Prometheus
/// servers and a person do not cut each other off.
const ALWAYS_KEPT: usize = 3;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Encoding {
    Identity,
    Gzip,
}

pub struct Pages {
    turn: Arc<Semaphore>,
    /// Oldest first.
    in_use: Mutex<Vec<Weak<Page>>>,
}

struct Page {
    key: String,
    encoding: Encoding,
    rendered: OnceCell<Rendered>,
}

struct Rendered {
    at: Instant,
    len: usize,
    /// `None` once it has been taken back.
    held: Mutex<Option<Held>>,
}

struct Held {
    bytes: Vec<u8>,
    last_read: Instant,
}

impl Pages {
    pub fn new() -> Self {
        Self { turn: Arc::new(Semaphore::new(1)), in_use: Mutex::default() }
    }

    /// The page that `render` writes, which must be the same for everyone who asks with `key`.
    pub async fn get(
        &self,
        key: &str,
        encoding: Encoding,
        render: impl FnOnce(&mut dyn Write) -> io::Result<()> + Send + 'static,
    ) -> io::Result<Reader> {
        let page = self.share_or_begin(key, encoding);
        let rendered = page.rendered.get_or_try_init(async || {
            // The turn goes with the job, which runs on even if its client hangs up.
            let turn = self.turn.clone().acquire_owned().await.map_err(io::Error::other)?;
            let (bytes, _turn) = spawn_blocking(move || (encode(encoding, render), turn)).await?;
            let (bytes, now) = (bytes?, Instant::now());
            self.make_room(bytes.len());
            let (len, held) = (bytes.len(), Some(Held { bytes, last_read: now }));
            io::Result::Ok(Rendered { at: now, len, held: Mutex::new(held) })
        });
        let left = rendered.await?.len;
        Ok(Reader { page, left })
    }

    fn share_or_begin(&self, key: &str, encoding: Encoding) -> Arc<Page> {
        let mut in_use = self.in_use.lock();
        in_use.retain(|page| page.strong_count() > 0);
        let mut pages = in_use.iter().rev().filter_map(Weak::upgrade);
        let latest = pages.find(|page| page.key == key && page.encoding == encoding);
        let is_fresh =
            |page: &Rendered| page.at.elapsed() < SHARE_FOR && page.held.lock().is_some();
        latest.filter(|page| page.rendered.get().is_none_or(is_fresh)).unwrap_or_else(|| {
            let page = Arc::new(Page { key: key.to_owned(), encoding, rendered: OnceCell::new() });
            in_use.push(Arc::downgrade(&page));
            page
        })
    }

    /// Takes back the pages that have gone unread for longest, until a new one of `len` bytes fits.
    fn make_room(&self, len: usize) {
        let pages: Vec<_> = self.in_use.lock().iter().filter_map(Weak::upgrade).collect();
        let rendered = pages.iter().filter_map(|page| page.rendered.get());
        let mut held: Vec<_> = rendered
            .filter_map(|page| Some((page.held.lock().as_ref()?.last_read, page)))
            .collect();
        held.sort_by_key(|(last_read, _)| *last_read);

        let mut total = len + held.iter().map(|(_, page)| page.len).sum::<usize>();
        let expendable = (held.len() + 1).saturating_sub(ALWAYS_KEPT);
        for (_, page) in &held[..expendable] {
            if total > BUDGET {
                total -= page.len;
                *page.held.lock() = None;
            }
        }
    }
}

fn encode(
    encoding: Encoding,
    render: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    match encoding {
        Encoding::Identity => render(&mut bytes)?,
        Encoding::Gzip => {
            let gzip = GzEncoder::new(&mut bytes, Compression::fast());
            // Renderers write a word at a time, and each call into deflate is dear.
            let mut buffered = BufWriter::with_capacity(32 << 10, gzip);
            render(&mut buffered)?;
            buffered.into_inner()?.finish()?;
        }
    }
    bytes.shrink_to_fit();
    Ok(bytes)
}

/// One client's way through a page.
pub struct Reader {
    page: Arc<Page>,
    left: usize,
}

impl Reader {
    fn next_chunk(&mut self) -> Option<Bytes> {
        let mut held = self.page.rendered.get()?.held.lock();
        let Held { bytes, last_read } = held.as_mut()?;
        *last_read = Instant::now();
        // A slice would keep the whole page alive for as long as the client stalls.
        let chunk = &bytes[bytes.len() - self.left..][..self.left.min(BUFFER_LEN)];
        self.left -= chunk.len();
        Some(Bytes::copy_from_slice(chunk))
    }
}

impl Body for Reader {
    type Data = Bytes;
    type Error = io::Error;

    fn poll_frame(
        mut self: Pin<&mut Self>,
        _: &mut Context,
    ) -> Poll<Option<io::Result<Frame<Bytes>>>> {
        if self.is_end_stream() {
            return Poll::Ready(None);
        }
        Poll::Ready(Some(self.next_chunk().map(Frame::data).ok_or_else(|| {
            Refusal::Overloaded.count();
            io::Error::other("the client was too slow, and its page was taken back")
        })))
    }

    fn is_end_stream(&self) -> bool {
        self.left == 0
    }

    fn size_hint(&self) -> SizeHint {
        SizeHint::with_exact(self.left as u64)
    }
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::{AtomicUsize, Ordering};

    use tokio::task::JoinSet;

    use super::*;

    async fn filler(pages: &Pages, key: &str, len: usize) -> Reader {
        let render = move |page: &mut dyn Write| page.write_all(&vec![b'x'; len]);
        pages.get(key, Encoding::Identity, render).await.unwrap()
    }

    #[tokio::test]
    async fn overlapping_requests_share_a_render_and_a_later_one_gets_its_own() {
        static RENDERS: AtomicUsize = AtomicUsize::new(0);
        let pages = Arc::new(Pages::new());
        let ask = async |pages: Arc<Pages>| {
            let render = |page: &mut dyn Write| {
                write!(page, "render {}", RENDERS.fetch_add(1, Ordering::Relaxed))
            };
            pages.get("/metrics", Encoding::Identity, render).await.unwrap().next_chunk().unwrap()
        };
        let busy = pages.turn.acquire().await.unwrap();
        let requests: JoinSet<_> = (0..200).map(|_| ask(pages.clone())).collect();
        while pages.in_use.lock().first().map(Weak::strong_count) != Some(200) {
            tokio::task::yield_now().await;
        }
        drop(busy);
        assert_eq!(requests.join_all().await, ["render 0"; 200]);
        assert_eq!(ask(pages).await, "render 1");
    }

    #[tokio::test]
    async fn stalled_readers_lose_their_pages_and_one_that_reads_does_not() {
        let pages = Pages::new();
        let mut reading = filler(&pages, "reading", BUDGET / 4).await;
        let mut stalled = Vec::new();
        for key in 0..10 {
            stalled.push(filler(&pages, &key.to_string(), BUDGET / 4).await);
            assert!(reading.next_chunk().is_some());
        }
        let kept: Vec<_> = (0..10).filter(|&at| stalled[at].next_chunk().is_some()).collect();
        assert_eq!(kept, [7, 8, 9]);
    }

    #[tokio::test]
    async fn pages_larger_than_the_budget_can_still_be_read_side_by_side() {
        let pages = Pages::new();
        let mut first = filler(&pages, "first", BUDGET + 1).await;
        let mut second = filler(&pages, "second", BUDGET + 1).await;
        assert!(first.next_chunk().is_some() && second.next_chunk().is_some());
    }
}
