//! Streams a blob, and picks a broken download up where it stopped.

use bytes::Bytes;
use futures_util::StreamExt;
use futures_util::stream::{self};
use reqwest::header::{CONTENT_RANGE, RANGE};
use reqwest::{Method, Response, StatusCode};

use super::failure::{Attempt, Failure, header};
use super::repository::Repository;
use super::request::BlobStream;
use crate::oci::image::Descriptor;

struct Download {
    repository: Repository,
    blob: Descriptor,
    response: Option<Response>,
    /// The offset in the blob of the response's next byte, and how far the reader has got. The first is behind the
    /// second when a server has started again from the beginning.
    position: u64,
    delivered: u64,
    failures: u32,
}

impl Repository {
    /// The bytes are not verified here: every store's are, in one place.
    pub(crate) fn download(&self, blob: &Descriptor) -> BlobStream {
        if let Some((content, _)) = self.recent(&blob.digest) {
            return stream::iter([Ok(content)]).boxed();
        }
        let download = Download {
            repository: self.clone(),
            blob: blob.clone(),
            response: None,
            position: 0,
            delivered: 0,
            failures: 0,
        };
        let pieces = stream::try_unfold(download, |mut download| async move {
            while download.delivered < download.blob.size {
                match download.next_piece().await {
                    Ok(Some(piece)) => return Ok(Some((piece, download))),
                    Ok(None) => break,
                    Err(failure) => {
                        download
                            .repository
                            .host
                            .back_off(failure, &mut download.failures)
                            .await?
                    }
                }
            }
            Ok(None)
        });
        pieces.boxed()
    }
}

impl Download {
    async fn next_piece(&mut self) -> Attempt<Option<Bytes>> {
        let mut response = match self.response.take() {
            Some(response) => response,
            None => self.connect().await?,
        };
        let is_delimited = response.content_length().is_some();
        loop {
            let Some(piece) = self
                .repository
                .host
                .transport
                .next_piece(&mut response)
                .await?
            else {
                // Without a length, a cut connection looks like the end.
                return if is_delimited {
                    Ok(None)
                } else {
                    Err(Failure::interrupted(
                        response.url(),
                        "ended before the blob did",
                    ))
                };
            };
            let repeated = (self.delivered - self.position).min(piece.len() as u64);
            self.position += piece.len() as u64;
            if self.position > self.delivered {
                // Progress earns the retries back, so a long download survives any number of breaks.
                (self.delivered, self.failures, self.response) = (self.position, 0, Some(response));
                return Ok(Some(piece.slice(repeated as usize..)));
            }
        }
    }

    /// Always asks the registry, since a storage URL that it gave earlier may have expired.
    async fn connect(&mut self) -> Attempt<Response> {
        let whole = self
            .repository
            .request(Method::GET, &format!("blobs/{}", self.blob.digest));
        self.position = 0;
        if self.delivered > 0 {
            let response = self
                .repository
                .send(
                    &whole
                        .clone()
                        .header(RANGE, format!("bytes={}-", self.delivered)),
                )
                .await?;
            let start = header(response.headers(), CONTENT_RANGE.as_str()).and_then(|range| {
                range
                    .strip_prefix("bytes ")?
                    .split('-')
                    .next()?
                    .parse()
                    .ok()
            });
            match (response.status(), start) {
                (StatusCode::OK, _) => return Ok(response),
                (StatusCode::PARTIAL_CONTENT, Some(start)) if start <= self.delivered => {
                    self.position = start;
                    return Ok(response);
                }
                _ => {}
            }
        }
        self.repository.expect(&whole).await
    }
}
