//! A request as a value, which can be sent any number of times. Nothing here sends it.

use bytes::Bytes;
use futures_util::stream::BoxStream;
use reqwest::Method;
use reqwest::header::HeaderName;

use crate::base::error::Result;
use crate::oci::image::Descriptor;

/// Up to this size, content costs round trips and not bandwidth.
pub(crate) const SMALL_BLOB: u64 = 256 << 10;

/// A blob's content, piece by piece.
pub(crate) type BlobStream = BoxStream<'static, Result<Bytes>>;

/// Opens content from its start. A stream cannot be replayed, so each try opens its own.
pub(crate) type OpenBlob<'a> = &'a (dyn Fn() -> BlobStream + Send + Sync);

#[derive(Clone)]
pub(super) enum Body<'a> {
    Empty,
    Bytes(Bytes),
    Stream { size: u64, open: OpenBlob<'a> },
}

/// The kind of connection that a request travels on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Lane {
    /// One HTTP/2 connection for all, if the server offers that.
    Shared,
    /// An HTTP/1.1 connection of its own. On a shared one, large blobs would split one window
    /// between them, and hold up every small request.
    Own,
}

impl Lane {
    pub(super) fn for_size(bytes: u64) -> Self {
        if bytes > SMALL_BLOB {
            Self::Own
        } else {
            Self::Shared
        }
    }
}

/// All of an HTTP request but for its `Authorization`, which may differ with each try.
#[derive(Clone)]
pub(super) struct Request<'a> {
    pub(super) method: Method,
    /// A path on the registry, or a whole URL that it gave.
    pub(super) target: String,
    pub(super) headers: Vec<(HeaderName, String)>,
    pub(super) body: Body<'a>,
    /// A scope that the token needs beside the repository's own.
    pub(super) extra_scope: Option<String>,
    pub(super) lane: Lane,
    /// The blob that the registry stores before it answers, which may take long.
    pub(super) stores: Option<&'a Descriptor>,
}

impl<'a> Request<'a> {
    pub(super) fn new(method: Method, target: impl Into<String>) -> Self {
        Self {
            method,
            target: target.into(),
            headers: Vec::new(),
            body: Body::Empty,
            extra_scope: None,
            lane: Lane::Shared,
            stores: None,
        }
    }

    pub(super) fn header(mut self, name: HeaderName, value: impl Into<String>) -> Self {
        self.headers.push((name, value.into()));
        self
    }

    pub(super) fn body(self, body: Body<'a>) -> Self {
        let size = match &body {
            Body::Empty => 0,
            Body::Bytes(bytes) => bytes.len() as u64,
            Body::Stream { size, .. } => *size,
        };
        let lane = Lane::for_size(size);
        Self { body, lane, ..self }
    }

    pub(super) fn storing(mut self, blob: &'a Descriptor) -> Self {
        self.stores = Some(blob);
        self
    }

    pub(super) fn is_read(&self) -> bool {
        matches!(self.method, Method::GET | Method::HEAD)
    }
}

/// A response's header, if it is there and is text.
pub(super) fn header_of<'a>(response: &'a reqwest::Response, name: &str) -> Option<&'a str> {
    response.headers().get(name)?.to_str().ok()
}

/// Every value of a response's header that is text.
pub(super) fn headers_of(
    response: &reqwest::Response,
    name: HeaderName,
) -> impl Iterator<Item = &str> {
    let values = response.headers().get_all(name);
    values.into_iter().filter_map(|value| value.to_str().ok())
}
