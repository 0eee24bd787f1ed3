//! Streams a blob, and picks a broken download up where it stopped.

use bytes::Bytes;
use futures_util::{StreamExt, stream};
use reqwest::header::{CONTENT_RANGE, RANGE};
use reqwest::{Method, Response, StatusCode};

use super::Repository;
use crate::base::error::Result;
use crate::oci::image::Descriptor;
use crate::oci::registry::failure::{Attempt, Failure};
use crate::oci::registry::request::{BlobStream, Lane, header_of};

impl Repository {
    /// The bytes are not verified here: every store's are, in `Store::blob`.
    pub(crate) fn download(&self, blob: &Descriptor) -> BlobStream {
        if let Some(recent) = self.recent(&blob.digest) {
            return stream::iter([Ok(recent.bytes)]).boxed();
        }

        let download = Download {
            repository: self.clone(),
            blob: blob.clone(),
            response: None,
            position: 0,
            delivered: 0,
        };
        let pieces = stream::try_unfold(download, |mut download| async move {
            let piece = download.next_piece().await?;
            Ok(piece.map(|piece| (piece, download)))
        });
        pieces.boxed()
    }
}

struct Download {
    repository: Repository,
    blob: Descriptor,
    /// `None` at the start, and after a break.
    response: Option<Response>,
    /// The offset in the blob of the response's next byte. It is behind `delivered` when a server
    /// has started again from the beginning.
    position: u64,
    /// How far the reader has got.
    delivered: u64,
}

impl Download {
    /// Each piece has all the retries anew, so a long download survives any number of breaks.
    async fn next_piece(&mut self) -> Result<Option<Bytes>> {
        if self.delivered >= self.blob.size {
            return Ok(None);
        }

        let mut retries = 0;
        loop {
            match self.try_next_piece().await {
                Ok(piece) => return Ok(piece),
                Err(failure) => self.repository.host.back_off(failure, retries).await?,
            }
            retries += 1;
        }
    }

    async fn try_next_piece(&mut self) -> Attempt<Option<Bytes>> {
        let mut response = match self.response.take() {
            Some(response) => response,
            None => self.connect().await?,
        };
        let has_length = response.content_length().is_some();
        let transport = &self.repository.host.transport;

        while let Some(piece) = transport.next_piece(&mut response).await? {
            let already_delivered = self.delivered - self.position;
            self.position += piece.len() as u64;

            if self.position > self.delivered {
                // A registry that allows few downloads at a time refuses the others meanwhile.
                self.repository.host.throttle.request_got_through(true);
                self.delivered = self.position;
                self.response = Some(response);
                return Ok(Some(piece.slice(already_delivered as usize..)));
            }
        }

        // Without a length, a cut connection looks like the end.
        if !has_length {
            return Err(Failure::interrupted(
                response.url(),
                "ended before the blob did",
            ));
        }
        Ok(None)
    }

    /// Always asks the registry, since a storage URL that it gave earlier may have expired.
    async fn connect(&mut self) -> Attempt<Response> {
        let mut whole = self.repository.blob_request(Method::GET, &self.blob);
        whole.lane = Lane::for_size(self.blob.size);

        if self.delivered > 0 {
            let rest = whole
                .clone()
                .header(RANGE, format!("bytes={}-", self.delivered));
            let response = self.repository.send(&rest).await?;
            if let Some(start) = first_offset(&response)
                && start <= self.delivered
            {
                self.position = start;
                return Ok(response);
            }
        }

        self.position = 0;
        self.repository.send_expecting_success(&whole).await
    }
}

/// Where in the blob the answer to a request for a range begins; `None` if it has no content.
fn first_offset(response: &Response) -> Option<u64> {
    match response.status() {
        StatusCode::OK => Some(0),
        StatusCode::PARTIAL_CONTENT => {
            let range = header_of(response, CONTENT_RANGE.as_str())?.strip_prefix("bytes ")?;
            range.split('-').next()?.parse().ok()
        }
        _ => None,
    }
}
