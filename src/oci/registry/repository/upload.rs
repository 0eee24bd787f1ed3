//! Uploads a blob: a POST opens the upload, PATCHes may send content, and a PUT closes it.

use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use bytes::{Bytes, BytesMut};
use futures_util::TryStreamExt;
use futures_util::future::try_join;
use reqwest::header::{CONTENT_RANGE, CONTENT_TYPE};
use reqwest::{Method, Response, StatusCode, Url};

use super::{Repository, stated_digest};
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::hint::RegistryHint;
use crate::base::reference::Algorithm;
use crate::oci::image::Descriptor;
use crate::oci::registry::failure::{Attempt, Failure, FailureKind};
use crate::oci::registry::request::{Body, OpenBlob, Request, SMALL_BLOB, header_of};
use crate::oci::registry::settings::UploadForm;
use crate::oci::registry::urls;

const OCTETS: &str = "application/octet-stream";
/// A chunk is held in memory, so a registry cannot demand more than this.
const LARGEST_DEMANDED_CHUNK: u64 = 1 << 30;
const LONGEST_WAIT_TO_ABANDON: Duration = Duration::from_secs(2);
const BETWEEN_QUESTIONS: Duration = Duration::from_secs(1);

/// A blob on its way into a repository.
struct BlobUpload<'a> {
    repository: &'a Repository,
    blob: &'a Descriptor,
    open: OpenBlob<'a>,
    has_been_tried: AtomicBool,
}

/// An upload that the registry has opened.
struct OpenUpload {
    /// Where the next request goes. Each answer may move it.
    location: Url,
    /// The smallest chunk that the registry takes.
    least_chunk: u64,
}

impl Repository {
    /// Uploads in the form that the settings name, and in another if the registry cannot take it.
    /// `home` is a repository of this registry to mount the blob from.
    pub(super) async fn upload(
        &self,
        blob: &Descriptor,
        open: OpenBlob<'_>,
        home: Option<&str>,
    ) -> Result<()> {
        let upload = BlobUpload {
            repository: self,
            blob,
            open,
            has_been_tried: AtomicBool::new(false),
        };
        let form = self.upload_form();

        let tries = self.host.with_retries(|| upload.try_once(form, home));
        let Err(failure) = tries.await else {
            return Ok(());
        };
        let Some(other_form) = form_to_try_after(form, &failure) else {
            return Err(failure.into());
        };
        if upload.try_once(other_form, None).await.is_err() {
            return Err(failure.into());
        }

        if other_form == UploadForm::Patch {
            self.host.needs_patch.store(true, Ordering::Relaxed);
        }
        Ok(())
    }

    fn upload_form(&self) -> UploadForm {
        match self.host.settings().upload_form {
            UploadForm::Put if self.host.needs_patch.load(Ordering::Relaxed) => UploadForm::Patch,
            chosen => chosen,
        }
    }
}

/// Another form, if the failure may be due to the one that was used.
fn form_to_try_after(form: UploadForm, failure: &Failure) -> Option<UploadForm> {
    let may_dislike_body = matches!(
        failure.status(),
        Some(400 | 404 | 405 | 411 | 416 | 500 | 501)
    );

    match form {
        // Some older registries take no body with the closing PUT.
        UploadForm::Put if may_dislike_body => Some(UploadForm::Patch),
        // A registry that ignores the body of a POST may hang up on a large one.
        UploadForm::Post if failure.kind == FailureKind::Interrupted => Some(UploadForm::Put),
        _ => None,
    }
}

impl<'a> BlobUpload<'a> {
    async fn try_once(&self, form: UploadForm, home: Option<&str>) -> Attempt<()> {
        // If the read fails, the upload is open all the same, and must be abandoned below.
        let read = async { Ok(self.read_ahead(form, home).await) };
        let (response, content) = match try_join(self.begin(form, home), read).await {
            Ok(both) => both,
            Err(failure) if form == UploadForm::Post => return self.unless_stored(failure).await,
            Err(failure) => return Err(failure),
        };

        // After a mount or a POST with content, 201 is the end. 202 opens an ordinary upload.
        let may_be_done = home.is_some() || form == UploadForm::Post;
        if may_be_done && response.status() == StatusCode::CREATED {
            return self.check_stated_digest(&response);
        }

        let mut upload = OpenUpload::opened_by(&response)?;
        let filled = match content {
            Ok(content) => self.fill_and_close(&mut upload, form, content).await,
            Err(error) => Err(error.into()),
        };
        let Err(failure) = filled else {
            return Ok(());
        };

        let is_reachable = failure.kind != FailureKind::Unreachable;
        let outcome = self.unless_stored(failure).await;
        if outcome.is_err() && is_reachable {
            self.abandon(upload).await;
        }
        outcome
    }

    /// The content to send. A small blob is read while its upload is being opened, which saves a
    /// round trip to its source. One that may be mounted, or whose upload has failed before, is
    /// not read until it is needed.
    async fn read_ahead(&self, form: UploadForm, home: Option<&str>) -> Result<Body<'a>> {
        let is_retry = self.has_been_tried.swap(true, Ordering::Relaxed);
        let follows_opening = matches!(form, UploadForm::Put | UploadForm::Patch);
        if is_retry || !follows_opening || home.is_some() || self.blob.size > SMALL_BLOB {
            return Ok(self.content());
        }

        let pieces: Vec<Bytes> = (self.open)().try_collect().await?;
        Ok(Body::Bytes(pieces.concat().into()))
    }

    /// Gives a failure back, unless only the answer was lost and the registry has the blob.
    async fn unless_stored(&self, failure: Failure) -> Attempt<()> {
        let may_be_stored = failure.kind == FailureKind::Interrupted
            || failure.status().is_some_and(|status| status >= 500);
        if !may_be_stored {
            return Err(failure);
        }

        // A proxy has stopped waiting, and the registry behind it may still be at work.
        let is_still_storing = matches!(failure.status(), Some(504 | 524));
        let host = &self.repository.host;
        let started = Instant::now();

        while !self.is_known_to_be_stored().await {
            if !is_still_storing || started.elapsed() >= host.settings().stall_timeout {
                return Err(failure);
            }
            let what = format!("{} to store the blob {}", host.name, self.blob.digest);
            host.settings().observer.waiting_for(&what);
            tokio::time::sleep(BETWEEN_QUESTIONS).await;
        }
        Ok(())
    }

    /// It is asked once. With no answer, the blob is only sent again.
    async fn is_known_to_be_stored(&self) -> bool {
        let question = self.repository.blob_request(Method::HEAD, self.blob);
        let answer = self.repository.send(&question).await;
        answer.is_ok_and(|response| response.status().is_success())
    }

    /// Sends the POST that mounts the blob, carries it whole, or opens an upload.
    async fn begin(&self, form: UploadForm, home: Option<&str>) -> Attempt<Response> {
        if let Some(home) = home
            && let Some(response) = self.mount(home).await?
        {
            return Ok(response);
        }

        let digest = &self.blob.digest;
        let request = if form == UploadForm::Post {
            self.post(&format!("?digest={digest}"))
                .header(CONTENT_TYPE, OCTETS)
                .body(self.content())
                .storing(self.blob)
        } else if digest.algorithm() == Algorithm::Sha256 {
            self.post("")
        } else {
            self.post(&format!("?digest-algorithm={}", digest.algorithm().name()))
        };
        self.repository.send_expecting_success(&request).await
    }

    /// `None` if the registry refuses, as some do where they should open an upload.
    async fn mount(&self, home: &str) -> Attempt<Option<Response>> {
        let query = format!("?mount={}&from={home}", self.blob.digest);
        let mut request = self.post(&query).storing(self.blob);
        request.extra_scope = Some(format!("repository:{home}:pull"));

        match self.repository.send(&request).await {
            Ok(response) if response.status().is_success() => Ok(Some(response)),
            Err(failure) if failure.kind == FailureKind::Interrupted => Err(failure),
            Err(failure) if failure.has_status(StatusCode::TOO_MANY_REQUESTS) => Err(failure),
            Ok(_) | Err(_) => Ok(None),
        }
    }

    async fn fill_and_close(
        &self,
        upload: &mut OpenUpload,
        form: UploadForm,
        content: Body<'a>,
    ) -> Attempt<()> {
        let closing_body = match form {
            UploadForm::Put | UploadForm::Post => content,
            UploadForm::Patch => {
                let request = upload.patch_request(content).storing(self.blob);
                self.patch(upload, &request).await?;
                Body::Empty
            }
            UploadForm::Chunks(size) => {
                self.send_chunks(upload, size).await?;
                Body::Empty
            }
        };

        let url = urls::with_parameter(&upload.location, &format!("digest={}", self.blob.digest));
        let closing = Request::new(Method::PUT, url)
            .header(CONTENT_TYPE, OCTETS)
            .body(closing_body)
            .storing(self.blob);
        let response = self.repository.send_expecting_success(&closing).await?;
        self.check_stated_digest(&response)
    }

    async fn send_chunks(&self, upload: &mut OpenUpload, wanted_size: u64) -> Attempt<()> {
        let chunk_size = upload.chunk_size(wanted_size);
        let mut pieces = (self.open)();
        let mut buffer = BytesMut::new();
        // Bytes are counted here, since some registries' `Range` does not advance.
        let mut offset = 0;

        while let Some(piece) = pieces.try_next().await? {
            buffer.extend_from_slice(&piece);
            while buffer.len() >= chunk_size {
                self.send_chunk(upload, buffer.split_to(chunk_size), offset)
                    .await?;
                offset += chunk_size;
            }
        }

        if !buffer.is_empty() {
            self.send_chunk(upload, buffer, offset).await?;
        }
        Ok(())
    }

    async fn send_chunk(
        &self,
        upload: &mut OpenUpload,
        chunk: BytesMut,
        offset: usize,
    ) -> Attempt<()> {
        let last = offset + chunk.len() - 1;
        let request = upload
            .patch_request(Body::Bytes(chunk.freeze()))
            .storing(self.blob)
            .header(CONTENT_RANGE, format!("{offset}-{last}"));
        self.patch(upload, &request).await
    }

    async fn patch(&self, upload: &mut OpenUpload, request: &Request<'_>) -> Attempt<()> {
        let response = match self.repository.send_expecting_success(request).await {
            // The two sides disagree about the offset, so the upload starts again.
            Err(mut failure) if failure.has_status(StatusCode::RANGE_NOT_SATISFIABLE) => {
                failure.error = failure.error.with_hint(RegistryHint::SendSmallerChunks);
                return Err(failure.into_retried());
            }
            outcome => outcome?,
        };

        if let Some(moved) = urls::location(&response)? {
            upload.location = moved;
        }
        Ok(())
    }

    /// Only a courtesy: registries expire open uploads.
    async fn abandon(&self, upload: OpenUpload) {
        let request = Request::new(Method::DELETE, upload.location);
        let _ = tokio::time::timeout(LONGEST_WAIT_TO_ABANDON, self.repository.send(&request)).await;
    }

    fn post(&self, query: &str) -> Request<'a> {
        self.repository
            .request(Method::POST, &format!("blobs/uploads/{query}"))
    }

    fn content(&self) -> Body<'a> {
        Body::Stream {
            size: self.blob.size,
            open: self.open,
        }
    }

    fn check_stated_digest(&self, response: &Response) -> Attempt<()> {
        let digest = &self.blob.digest;
        if let Some(stated) = stated_digest(response)
            && stated.algorithm() == digest.algorithm()
            && stated != *digest
        {
            let error = Error::corrupt(format!("the registry stored {digest} as {stated}"));
            return Err(error.with_help("run the command again").into());
        }
        Ok(())
    }
}

impl OpenUpload {
    fn opened_by(response: &Response) -> Result<Self> {
        let Some(location) = urls::location(response)? else {
            let message = "the registry opened an upload, but gave no address for it";
            return Err(
                Error::new(ErrorKind::Network, message).with_help("check the proxy in front of it")
            );
        };

        let least_chunk = header_of(response, "oci-chunk-min-length")
            .and_then(|length| length.parse().ok())
            .unwrap_or(0);
        Ok(Self {
            location,
            least_chunk,
        })
    }

    /// The size that the user wants, unless the registry demands a larger one.
    fn chunk_size(&self, wanted: u64) -> usize {
        let least = self.least_chunk.clamp(1, LARGEST_DEMANDED_CHUNK);
        usize::try_from(wanted.max(least)).unwrap_or(usize::MAX)
    }

    fn patch_request<'a>(&self, body: Body<'a>) -> Request<'a> {
        Request::new(Method::PATCH, self.location.clone())
            .header(CONTENT_TYPE, OCTETS)
            .body(body)
    }
}
