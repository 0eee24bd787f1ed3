//! A request's body on its way out, and what the request is waiting for meanwhile.

use std::pin::Pin;
use std::sync::{Arc, Mutex};
use std::task::{Context, Poll};

use bytes::Bytes;
use futures_util::{Stream, StreamExt, TryStreamExt, stream};
use reqwest::header::CONTENT_LENGTH;
use reqwest::{Method, RequestBuilder};
use tokio::time::Instant;

use super::request::{BlobStream, Body, Request};
use crate::base::error::Result;
use crate::base::sync::lock;

/// Small pieces let an upload show its progress, and so not be taken for stalled.
const PIECE: usize = 256 << 10;

/// What a request that has no answer yet is waiting for.
#[derive(Clone, Copy)]
pub(super) enum Awaiting {
    /// The body's next piece, from a source that has time limits of its own.
    Source,
    /// The server to take more of the body.
    Room { since: Instant },
    /// The server's answer to a request that has been sent whole.
    Answer { since: Instant },
}

/// Shared between a body and the task that waits for the response.
#[derive(Clone)]
pub(super) struct BodyProgress(Arc<Mutex<Awaiting>>);

impl BodyProgress {
    pub(super) fn awaiting(&self) -> Awaiting {
        *lock(&self.0)
    }

    fn set(&self, awaiting: Awaiting) {
        *lock(&self.0) = awaiting;
    }
}

/// Adds the request's body, once its first piece is at hand. So no server is kept waiting, with
/// the request open, for a source that limits its rate.
pub(super) async fn attach(
    builder: RequestBuilder,
    request: &Request<'_>,
) -> Result<(RequestBuilder, BodyProgress)> {
    let (size, mut pieces) = match &request.body {
        Body::Empty if request.is_read() || request.method == Method::DELETE => {
            return Ok(sent_at_once(builder));
        }
        Body::Empty => return Ok(sent_at_once(builder.header(CONTENT_LENGTH, 0))),
        Body::Bytes(bytes) if bytes.len() <= PIECE => {
            return Ok(sent_at_once(builder.body(bytes.clone())));
        }
        Body::Bytes(bytes) => (bytes.len() as u64, in_pieces(bytes)),
        Body::Stream { size, open } => (*size, open()),
    };

    let Some(first) = pieces.try_next().await? else {
        return Ok(sent_at_once(builder.header(CONTENT_LENGTH, 0)));
    };
    let since = Instant::now();
    let progress = BodyProgress(Arc::new(Mutex::new(Awaiting::Room { since })));
    let watched = WatchedBody {
        pieces: stream::iter([Ok(first)]).chain(pieces).boxed(),
        bytes_left: size,
        progress: progress.clone(),
    };

    let builder = builder
        .header(CONTENT_LENGTH, size)
        .body(reqwest::Body::wrap_stream(watched));
    Ok((builder, progress))
}

fn sent_at_once(builder: RequestBuilder) -> (RequestBuilder, BodyProgress) {
    let since = Instant::now();
    let awaiting = Awaiting::Answer { since };
    (builder, BodyProgress(Arc::new(Mutex::new(awaiting))))
}

fn in_pieces(whole: &Bytes) -> BlobStream {
    let pieces: Vec<Result<Bytes>> = whole
        .chunks(PIECE)
        .map(|piece| Ok(whole.slice_ref(piece)))
        .collect();
    stream::iter(pieces).boxed()
}

struct WatchedBody {
    pieces: BlobStream,
    bytes_left: u64,
    progress: BodyProgress,
}

impl Stream for WatchedBody {
    type Item = Result<Bytes>;

    fn poll_next(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<Option<Self::Item>> {
        let next = self.pieces.poll_next_unpin(cx);
        if let Poll::Ready(Some(Ok(piece))) = &next {
            self.bytes_left = self.bytes_left.saturating_sub(piece.len() as u64);
        }

        let since = Instant::now();
        self.progress.set(if self.bytes_left == 0 {
            Awaiting::Answer { since }
        } else if next.is_pending() {
            Awaiting::Source
        } else {
            Awaiting::Room { since }
        });
        next
    }
}
