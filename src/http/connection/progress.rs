//! Follows a connection from stage to stage, and says when it has stayed in one for too long.
//!
//! Each limit covers a whole stage, so sending or reading a byte now and then extends nothing.

use std::io::{self, IoSlice};
use std::pin::Pin;
use std::task::{Context, Poll};

use axum::body::{Body, Bytes};
use hyper::body::{Frame, SizeHint};
use tokio::io::{AsyncRead, AsyncWrite, ReadBuf};
use tokio::net::TcpStream;
use tokio::sync::watch;
use tokio::time::{Instant, timeout_at};

use crate::http::Settings;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stage {
    /// From the connection, or a later request's first byte, to the end of the headers.
    Reading,
    Responding,
    Idle,
}

#[derive(Clone)]
pub struct Progress(watch::Sender<(Stage, Instant)>);

impl Progress {
    pub fn new() -> Self {
        Self(watch::Sender::new((Stage::Reading, Instant::now())))
    }

    pub fn enter(&self, stage: Stage) {
        self.0.send_replace((stage, Instant::now()));
    }

    /// When it entered its present stage.
    pub fn since(&self) -> Instant {
        self.0.borrow().1
    }

    /// Completes with the first stage that outlasts its limit.
    pub async fn overdue(&self, settings: &Settings) -> Stage {
        let mut changes = self.0.subscribe();
        loop {
            let (stage, since) = *changes.borrow_and_update();
            let limit = match stage {
                Stage::Reading => settings.read_timeout,
                Stage::Responding => settings.write_timeout,
                Stage::Idle => settings.idle_timeout,
            };
            if timeout_at(since + limit, changes.changed()).await.is_err() {
                return stage;
            }
        }
    }

    pub fn watch_reads(&self, socket: TcpStream) -> WatchedSocket {
        WatchedSocket { socket, progress: self.clone() }
    }

    pub fn watch_body(&self, body: Body) -> WatchedBody {
        WatchedBody { body, progress: self.clone() }
    }
}

/// Ends [`Stage::Idle`] at the first byte that it reads.
pub struct WatchedSocket {
    socket: TcpStream,
    progress: Progress,
}

impl AsyncRead for WatchedSocket {
    fn poll_read(
        mut self: Pin<&mut Self>,
        context: &mut Context,
        buffer: &mut ReadBuf,
    ) -> Poll<io::Result<()>> {
        let read = Pin::new(&mut self.socket).poll_read(context, buffer);
        if read.is_ready() && self.progress.0.borrow().0 == Stage::Idle {
            self.progress.enter(Stage::Reading);
        }
        read
    }
}

impl AsyncWrite for WatchedSocket {
    fn poll_write(
        mut self: Pin<&mut Self>,
        context: &mut Context,
        bytes: &[u8],
    ) -> Poll<io::Result<usize>> {
        Pin::new(&mut self.socket).poll_write(context, bytes)
    }

    fn poll_write_vectored(
        mut self: Pin<&mut Self>,
        context: &mut Context,
        slices: &[IoSlice],
    ) -> Poll<io::Result<usize>> {
        Pin::new(&mut self.socket).poll_write_vectored(context, slices)
    }

    fn is_write_vectored(&self) -> bool {
        self.socket.is_write_vectored()
    }

    fn poll_flush(mut self: Pin<&mut Self>, context: &mut Context) -> Poll<io::Result<()>> {
        Pin::new(&mut self.socket).poll_flush(context)
    }

    fn poll_shutdown(mut self: Pin<&mut Self>, context: &mut Context) -> Poll<io::Result<()>> {
        Pin::new(&mut self.socket).poll_shutdown(context)
    }
}

/// Ends [`Stage::Responding`] when hyper has taken the last of it.
pub struct WatchedBody {
    body: Body,
    progress: Progress,
}

impl hyper::body::Body for WatchedBody {
    type Data = Bytes;
    type Error = axum::Error;

    fn poll_frame(
        mut self: Pin<&mut Self>,
        context: &mut Context,
    ) -> Poll<Option<Result<Frame<Bytes>, axum::Error>>> {
        Pin::new(&mut self.body).poll_frame(context)
    }

    fn is_end_stream(&self) -> bool {
        self.body.is_end_stream()
    }

    fn size_hint(&self) -> SizeHint {
        self.body.size_hint()
    }
}

impl Drop for WatchedBody {
    fn drop(&mut self) {
        self.progress.enter(Stage::Idle);
    }
}
