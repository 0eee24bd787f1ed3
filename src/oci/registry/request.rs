//! A request as a value, which can be sent any number of times. Nothing here sends it.

use bytes::Bytes;
use futures_util::stream::BoxStream;
use reqwest::Method;
use reqwest::header::HeaderName;

use crate::base::error::Result;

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
}

impl<'a> Request<'a> {
    pub(super) fn new(method: Method, target: impl Into<String>) -> Self {
        Self {
            method,
            target: target.into(),
            headers: Vec::new(),
            body: Body::Empty,
            extra_scope: None,
        }
    }

    pub(super) fn header(mut self, name: HeaderName, value: impl Into<String>) -> Self {
        self.headers.push((name, value.into()));
        self
    }

    pub(super) fn body(self, body: Body<'a>) -> Self {
        Self { body, ..self }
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
