//! Gets a blob into a repository: by finding it there, by mounting it, or by one of the upload forms.

use std::sync::atomic::Ordering;

use bytes::BytesMut;
use futures_util::TryStreamExt;
use reqwest::header::{CONTENT_RANGE, CONTENT_TYPE};
use reqwest::{Method, Response, StatusCode, Url};

use super::failure::{Attempt, Cause, Failure, header};
use super::repository::{Repository, stated_digest};
use super::request::{self, Body, Open, Request};
use super::settings::UploadForm;
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::reference::Algorithm;
use crate::base::sync::lock;
use crate::oci::image::Descriptor;

/// Up to this size, sending a blob again costs less than the round trip of asking for it.
const NOT_WORTH_ASKING: u64 = 1 << 20;
const OCTETS: &str = "application/octet-stream";

/// An upload that the registry has opened. Each answer may move it.
struct OpenUpload {
    location: Url,
    least_chunk: u64,
}

impl Repository {
    /// `source` is where the content comes from, if that is a registry too.
    pub(crate) async fn put_blob(
        &self,
        blob: &Descriptor,
        open: Open<'_>,
        source: Option<&Self>,
    ) -> Result<()> {
        let own_name = self.reference.repository();
        let beside = source
            .filter(|source| source.host.name == self.host.name)
            .map(|source| source.reference.repository().to_owned());
        let home = lock(&self.host.blob_homes)
            .get(&blob.digest)
            .cloned()
            .or(beside);
        let is_worth_asking = home.is_none() && blob.size > NOT_WORTH_ASKING;
        if home.as_deref() != Some(own_name) && !(is_worth_asking && self.has_blob(blob).await?) {
            self.upload(blob, open, home.as_deref()).await?;
        }
        self.offer_for_mounting(&blob.digest);
        Ok(())
    }

    async fn upload(&self, blob: &Descriptor, open: Open<'_>, home: Option<&str>) -> Result<()> {
        let form = match self.host.transport.settings.upload_form {
            UploadForm::Put if self.host.prefers_patch() => UploadForm::Patch,
            chosen => chosen,
        };
        match self
            .host
            .with_retries(|| self.try_upload(blob, open, home, form))
            .await
        {
            // Some older registries take no body with the closing PUT.
            Err(first)
                if form == UploadForm::Put
                    && matches!(
                        first.status(),
                        Some(400 | 404 | 405 | 411 | 416 | 500 | 501)
                    ) =>
            {
                self.try_upload(blob, open, None, UploadForm::Patch)
                    .await
                    .map_err(|_| first)?;
                self.host.needs_patch.store(true, Ordering::Relaxed);
                Ok(())
            }
            // A registry that ignores the body of a POST may hang up on a large one.
            Err(first) if form == UploadForm::Post && first.cause == Cause::Interrupted => Ok(self
                .try_upload(blob, open, None, UploadForm::Put)
                .await
                .map_err(|_| first)?),
            outcome => Ok(outcome?),
        }
    }

    async fn try_upload(
        &self,
        blob: &Descriptor,
        open: Open<'_>,
        home: Option<&str>,
        form: UploadForm,
    ) -> Attempt<()> {
        let content = Body::Stream {
            size: blob.size,
            open,
        };
        let mounted = match home {
            Some(home) => self.mount(blob, home).await?,
            None => None,
        };
        let response = match (mounted, form) {
            (Some(response), _) => response,
            (None, UploadForm::Post) => {
                let request = self.request(
                    Method::POST,
                    &format!("blobs/uploads/?digest={}", blob.digest),
                );
                self.expect(&request.header(CONTENT_TYPE, OCTETS).body(content.clone()))
                    .await?
            }
            (None, _) => {
                let algorithm = blob.digest.algorithm();
                let query = if algorithm == Algorithm::Sha256 {
                    String::new()
                } else {
                    format!("?digest-algorithm={}", algorithm.name())
                };
                self.expect(&self.request(Method::POST, &format!("blobs/uploads/{query}")))
                    .await?
            }
        };
        // After a mount or a POST with content, 201 is the end. 202 opens an ordinary upload.
        if response.status() == StatusCode::CREATED && (form == UploadForm::Post || home.is_some())
        {
            return check_digest(&response, blob);
        }
        let location = request::location(&response)?.ok_or_else(|| {
            Error::new(
                ErrorKind::Network,
                "the registry opened an upload, but gave no address for it",
            )
            .with_help("check the proxy in front of it")
        })?;
        let least_chunk = header(response.headers(), "oci-chunk-min-length")
            .and_then(|length| length.parse().ok())
            .unwrap_or(0);
        let mut session = OpenUpload {
            location,
            least_chunk,
        };
        let outcome = self.fill(&mut session, blob, content, open, form).await;
        if outcome
            .as_ref()
            .is_err_and(|failure| failure.cause != Cause::Unreachable)
        {
            // Only a courtesy: registries expire open uploads.
            let abandon = Request::new(Method::DELETE, session.location);
            let _ =
                tokio::time::timeout(std::time::Duration::from_secs(2), self.send(&abandon)).await;
        }
        outcome
    }

    /// `None` if the registry refuses, as some do where they should open an upload.
    async fn mount(&self, blob: &Descriptor, home: &str) -> Attempt<Option<Response>> {
        let mut request = self.request(
            Method::POST,
            &format!("blobs/uploads/?mount={}&from={home}", blob.digest),
        );
        request.extra_scope = Some(format!("repository:{home}:pull"));
        match self.send(&request).await {
            Err(failure)
                if failure.cause == Cause::Interrupted || failure.status() == Some(429) =>
            {
                Err(failure)
            }
            outcome => Ok(outcome
                .ok()
                .filter(|response| response.status().is_success())),
        }
    }

    async fn fill(
        &self,
        session: &mut OpenUpload,
        blob: &Descriptor,
        content: Body<'_>,
        open: Open<'_>,
        form: UploadForm,
    ) -> Attempt<()> {
        let last_body = match form {
            UploadForm::Put | UploadForm::Post => content,
            UploadForm::Patch => self
                .patch(session, content, None)
                .await
                .map(|()| Body::Empty)?,
            UploadForm::Chunks(size) => self
                .send_chunks(session, open, size)
                .await
                .map(|()| Body::Empty)?,
        };
        let closing = Request::new(
            Method::PUT,
            request::with_parameter(&session.location, &format!("digest={}", blob.digest)),
        );
        check_digest(
            &self
                .expect(&closing.header(CONTENT_TYPE, OCTETS).body(last_body))
                .await?,
            blob,
        )
    }

    /// Bytes are counted here, since some registries' `Range` does not advance.
    async fn send_chunks(
        &self,
        session: &mut OpenUpload,
        open: Open<'_>,
        size: u64,
    ) -> Attempt<()> {
        let size = usize::try_from(size.max(session.least_chunk.min(1 << 30)).max(1))
            .unwrap_or(usize::MAX);
        let (mut source, mut buffer, mut offset, mut has_more) = (open(), BytesMut::new(), 0, true);
        while has_more || !buffer.is_empty() {
            if has_more && buffer.len() < size {
                let piece = source.try_next().await?;
                has_more = piece.is_some();
                buffer.extend(piece);
                continue;
            }
            let chunk = buffer.split_to(size.min(buffer.len())).freeze();
            let range = format!("{offset}-{}", offset + chunk.len() - 1);
            offset += chunk.len();
            self.patch(session, Body::Bytes(chunk), Some(range)).await?;
        }
        Ok(())
    }

    async fn patch(
        &self,
        session: &mut OpenUpload,
        body: Body<'_>,
        range: Option<String>,
    ) -> Attempt<()> {
        let mut request = Request::new(Method::PATCH, session.location.clone())
            .header(CONTENT_TYPE, OCTETS)
            .body(body);
        request
            .headers
            .extend(range.map(|range| (CONTENT_RANGE, range)));
        let response = self
            .expect(&request)
            .await
            .map_err(|failure| match failure.status() {
                // The two sides disagree about the offset, so the upload starts again.
                Some(416) => Failure {
                    error: failure
                        .error
                        .with_help("if this repeats, pass a `--chunk-size` under 4M, or none"),
                    cause: Cause::Interrupted,
                },
                _ => failure,
            })?;
        session.location =
            request::location(&response)?.unwrap_or_else(|| session.location.clone());
        Ok(())
    }
}

fn check_digest(response: &Response, blob: &Descriptor) -> Attempt<()> {
    match stated_digest(response) {
        Some(stated) if stated.algorithm() == blob.digest.algorithm() && stated != blob.digest => {
            Err(
                Error::corrupt(format!("the registry stored {} as {stated}", blob.digest))
                    .with_help("run the command again")
                    .into(),
            )
        }
        _ => Ok(()),
    }
}
