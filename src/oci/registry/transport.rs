//! One HTTP exchange: no redirect, retry or login, and a time limit only on making no progress.

use std::collections::BTreeSet;
use std::pin::pin;
use std::sync::Mutex;
use std::time::Duration;

use bytes::Bytes;
use reqwest::header::{AUTHORIZATION, HeaderValue, WARNING};
use reqwest::{RequestBuilder, Response, Url};
use tokio::time::timeout;

use super::body::{self, Awaiting, BodyProgress};
use super::connections::{Approach, Connections};
use super::failure::{Attempt, ErrorBody, Failure};
use super::recent::Recent;
use super::request::{Request, headers_of};
use super::secret::{KnownSecrets, Secret};
use super::settings::Settings;
use super::urls::authority;
use crate::base::error::{Error, Result};
use crate::base::limits::Limit;
use crate::base::observer::WAIT_WORTH_TELLING;
use crate::base::sync::lock;

/// How often a request that has no answer is looked at.
const BETWEEN_LOOKS: Duration = Duration::from_millis(250);
/// A request's time limit is a little longer than that for connecting, so that an unreachable host
/// is told as such.
const GRACE: Duration = Duration::from_millis(50);
/// To store a blob, a registry gets this many times the usual limit,
const STORING_FACTOR: u64 = 4;
/// and the usual limit once more for each of these. By default, that is about 1 MB a second.
const STORED_IN_ONE_LIMIT: u64 = 32 << 20;
/// How much of an error's body is read.
const ERROR_BODY_BYTES: usize = 16 * 1024;
/// A server's words are a courtesy, and not worth a long wait.
const LONGEST_WAIT_FOR_ERROR_BODY: Duration = Duration::from_secs(2);
/// How much of a server's words is shown.
const SHOWN_CHARACTERS: usize = 400;

/// The connections of one client, and what else all of its hosts share.
pub(super) struct Transport {
    pub(super) settings: Settings,
    pub(super) secrets: KnownSecrets,
    pub(super) recent: Mutex<Recent>,
    connections: Connections,
    warnings_given: Mutex<BTreeSet<String>>,
}

impl Transport {
    pub(super) fn new(settings: Settings) -> Self {
        Self {
            recent: Mutex::new(Recent::with_room(settings.recent_bytes)),
            settings,
            secrets: KnownSecrets::default(),
            connections: Connections::default(),
            warnings_given: Mutex::default(),
        }
    }

    /// Sends a request to `url`, whatever its own target is, and waits for the response's head.
    pub(super) async fn exchange(
        &self,
        request: &Request<'_>,
        url: &Url,
        authorization: Option<&Secret>,
        approach: Approach,
    ) -> Attempt<Response> {
        let warn = |text: &str| self.warn_once(text);
        let client = self
            .connections
            .client_for(url, approach, &self.settings, &warn)?;
        let mut builder = client.request(request.method.clone(), url.clone());
        for (name, value) in &request.headers {
            builder = builder.header(name, value);
        }
        if let Some(authorization) = authorization {
            builder = builder.header(AUTHORIZATION, self.secret_header(authorization)?);
        }

        let (builder, progress) = body::attach(builder, request).await?;
        let outcome = self
            .send_until_stalled(builder, request, url, &progress)
            .await;

        self.log(request, url, &outcome);
        if let Ok(response) = &outcome {
            self.pass_on_warnings(response, url);
        }
        outcome
    }

    /// The next piece of a response's body; `None` at its end.
    pub(super) async fn next_piece(&self, response: &mut Response) -> Attempt<Option<Bytes>> {
        let patience = self.settings.stall_timeout;
        match timeout(patience, response.chunk()).await {
            Ok(Ok(piece)) => Ok(piece),
            Ok(Err(cause)) => Err(Failure::of_connection(cause, response.url())),
            Err(_) => Err(Failure::stalled(response.url(), patience)),
        }
    }

    /// A whole body, within a limit. `what` names it in the refusal.
    pub(super) async fn read_body(
        &self,
        mut response: Response,
        limit: Limit,
        what: &str,
    ) -> Attempt<Bytes> {
        if let Some(length) = response.content_length() {
            self.check_length(length, limit, what)?;
        }

        let mut body = Vec::new();
        while let Some(piece) = self.next_piece(&mut response).await? {
            self.check_length((body.len() + piece.len()) as u64, limit, what)?;
            body.extend_from_slice(&piece);
        }
        Ok(body.into())
    }

    /// The failure that an error response stands for.
    pub(super) async fn refusal(&self, mut response: Response) -> Failure {
        let bytes = self.read_error_body(&mut response).await;

        // Storage services repeat the signed query in their errors.
        for (key, value) in response.url().query_pairs() {
            if is_signature_parameter(&key) {
                self.secrets.add(&value);
            }
        }

        let mut body = ErrorBody::parse(&bytes);
        body.words = self.safe_to_show(&body.words);
        Failure::of_status(&response, body)
    }

    /// Logs a line for those who want to see the requests.
    pub(super) fn debug(&self, text: &str) {
        tracing::debug!("{}", self.secrets.redact(text));
    }

    /// Gives a warning, unless this very one has been given.
    pub(super) fn warn_once(&self, text: &str) {
        let is_new = lock(&self.warnings_given).insert(text.to_owned());
        if is_new {
            self.settings.observer.warn(text);
        }
    }

    /// The value of `Authorization`, which from here on is hidden in whatever is shown.
    fn secret_header(&self, authorization: &Secret) -> Result<HeaderValue> {
        let text = authorization.reveal();
        let mut value = HeaderValue::from_str(text).map_err(|cause| {
            Error::invalid("the token holds characters that HTTP does not allow")
                .with_help("log in again")
                .with_source(cause)
        })?;
        value.set_sensitive(true);

        let after_scheme = text.rsplit(' ').next().unwrap_or(text);
        self.secrets.add(after_scheme);
        Ok(value)
    }

    /// Waits for the response for as long as the request makes progress.
    async fn send_until_stalled(
        &self,
        builder: RequestBuilder,
        request: &Request<'_>,
        url: &Url,
        progress: &BodyProgress,
    ) -> Attempt<Response> {
        let mut sending = pin!(builder.send());

        loop {
            if let Ok(outcome) = timeout(BETWEEN_LOOKS, &mut sending).await {
                return outcome.map_err(|cause| Failure::of_connection(cause, url));
            }
            self.check_wait(request, url, progress.awaiting())?;
        }
    }

    /// Fails if a wait has lasted too long, and tells of one that is long.
    fn check_wait(&self, request: &Request<'_>, url: &Url, awaiting: Awaiting) -> Attempt<()> {
        let usual = self.settings.stall_timeout;
        let (since, limit, action) = match (awaiting, request.stores) {
            (Awaiting::Source, _) => return Ok(()),
            (Awaiting::Room { since }, _) => (since, usual, "take more of an upload".to_owned()),
            (Awaiting::Answer { since }, None) => (since, usual, "answer".to_owned()),
            (Awaiting::Answer { since }, Some(blob)) => {
                let factor = STORING_FACTOR + blob.size / STORED_IN_ONE_LIMIT;
                let limit = usual.saturating_mul(u32::try_from(factor).unwrap_or(u32::MAX));
                (since, limit, format!("store the blob {}", blob.digest))
            }
        };

        let waited = since.elapsed();
        if waited >= limit.saturating_add(GRACE) {
            return Err(Failure::stalled(url, limit));
        }
        if waited >= WAIT_WORTH_TELLING.min(usual) {
            let host = authority(url);
            let observer = &self.settings.observer;
            observer.waiting_for(&format!("{host} to {action}, for up to {limit:?}"));
        }
        Ok(())
    }

    /// The query is left out, since it may be signed.
    fn log(&self, request: &Request<'_>, url: &Url, outcome: &Attempt<Response>) {
        let result = match outcome {
            Ok(response) => response.status().to_string(),
            Err(failure) => failure.error.message().to_owned(),
        };
        let place = format!("{}://{}{}", url.scheme(), authority(url), url.path());
        self.debug(&format!("{} {place}: {result}", request.method));
    }

    /// A registry gives notice of such things as deprecations in `Warning` headers with code 299.
    fn pass_on_warnings(&self, response: &Response, url: &Url) {
        for value in headers_of(response, WARNING) {
            if let Some(text) = value.strip_prefix("299 - ") {
                let words = self.safe_to_show(text.trim_matches('"'));
                self.warn_once(&format!("{} says: {words}", authority(url)));
            }
        }
    }

    fn check_length(&self, length: u64, limit: Limit, what: &str) -> Result<()> {
        let limits = &self.settings.limits;
        limits
            .check(limit, length)
            .map_err(|error| error.about(what))
    }

    /// As much of the start of the body as arrives soon.
    async fn read_error_body(&self, response: &mut Response) -> Vec<u8> {
        let mut body = Vec::new();
        let reading = async {
            while body.len() < ERROR_BODY_BYTES
                && let Ok(Some(piece)) = response.chunk().await
            {
                body.extend_from_slice(&piece);
            }
        };

        let patience = self.settings.stall_timeout.min(LONGEST_WAIT_FOR_ERROR_BODY);
        let _ = timeout(patience, reading).await;
        body
    }

    fn safe_to_show(&self, text: &str) -> String {
        self.secrets
            .redact(text)
            .chars()
            .take(SHOWN_CHARACTERS)
            .collect()
    }
}

fn is_signature_parameter(key: &str) -> bool {
    let key = key.to_lowercase();
    ["sig", "token", "credential", "state"]
        .iter()
        .any(|word| key.contains(word))
}
