//! One HTTP exchange: no redirect, retry or login, and a time limit only on making no progress.

use std::collections::{BTreeMap, BTreeSet};
use std::pin::pin;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use bytes::Bytes;
use futures_util::TryStreamExt;
use reqwest::header::{AUTHORIZATION, CONTENT_LENGTH, HeaderValue, WARNING};
use reqwest::{Method, RequestBuilder, Response, Url};
use tokio::time::timeout;

use super::failure::{Attempt, ErrorBody, Failure};
use super::recent::Recent;
use super::request::{Body, Request, headers_of};
use super::secret::{KnownSecrets, Secret};
use super::settings::Settings;
use super::tls::{self, CertificateCheck};
use super::urls::authority;
use crate::base::error::{Error, Result};
use crate::base::limits::Limit;
use crate::base::reference::is_loopback;
use crate::base::sync::lock;

const LONGEST_CONNECT: Duration = Duration::from_secs(10);
/// How much of an error's body is read.
const ERROR_BODY_BYTES: usize = 16 * 1024;
/// A server's words are a courtesy, and not worth a long wait.
const LONGEST_WAIT_FOR_ERROR_BODY: Duration = Duration::from_secs(2);
/// How much of a server's words is shown.
const SHOWN_CHARACTERS: usize = 300;

/// The connections of one client, and what else all of its hosts share.
pub(super) struct Transport {
    pub(super) settings: Settings,
    pub(super) secrets: KnownSecrets,
    pub(super) recent: Mutex<Recent>,
    http_clients: Mutex<BTreeMap<TlsKey, reqwest::Client>>,
    warnings_given: Mutex<BTreeSet<String>>,
}

/// Each host has its own TLS settings, and so its own HTTP client.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct TlsKey {
    authority: String,
    check: CertificateCheck,
}

impl Transport {
    pub(super) fn new(settings: Settings) -> Self {
        Self {
            recent: Mutex::new(Recent::with_room(settings.recent_bytes)),
            settings,
            secrets: KnownSecrets::default(),
            http_clients: Mutex::default(),
            warnings_given: Mutex::default(),
        }
    }

    /// Sends a request to `url`, whatever its own target is, and waits for the response's head.
    pub(super) async fn exchange(
        &self,
        request: &Request<'_>,
        url: &Url,
        authorization: Option<&Secret>,
        check: CertificateCheck,
    ) -> Attempt<Response> {
        let client = self.http_client(url, check)?;
        let mut builder = client.request(request.method.clone(), url.clone());
        for (name, value) in &request.headers {
            builder = builder.header(name, value);
        }
        if let Some(authorization) = authorization {
            builder = builder.header(AUTHORIZATION, self.secret_header(authorization)?);
        }

        let progressed = Arc::new(AtomicBool::new(false));
        let builder = with_body(builder, request, &progressed);
        let outcome = self.send_until_stalled(builder, url, &progressed).await;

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

    fn http_client(&self, url: &Url, check: CertificateCheck) -> Result<reqwest::Client> {
        let key = TlsKey {
            authority: authority(url),
            check,
        };
        if let Some(client) = lock(&self.http_clients).get(&key) {
            return Ok(client.clone());
        }

        let tls = tls::config(&key.authority, &self.settings.ca_files, check)?;
        let mut builder = reqwest::Client::builder()
            .user_agent(concat!("olm-bundle/", env!("CARGO_PKG_VERSION")))
            .redirect(reqwest::redirect::Policy::none())
            .connect_timeout(LONGEST_CONNECT.min(self.settings.stall_timeout))
            .tls_backend_preconfigured(tls);
        // As in Go, this machine is never reached through a proxy.
        if is_loopback(&key.authority) {
            builder = builder.no_proxy();
        }

        // The cause is dropped, since it may quote a proxy's URL with its password.
        let client = builder.build().map_err(|_| {
            Error::invalid("the HTTP client cannot be set up")
                .with_help("check HTTPS_PROXY and HTTP_PROXY")
        })?;
        Ok(lock(&self.http_clients)
            .entry(key)
            .or_insert(client)
            .clone())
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

    /// Waits for the response for as long as the request's body makes progress.
    async fn send_until_stalled(
        &self,
        builder: RequestBuilder,
        url: &Url,
        progressed: &AtomicBool,
    ) -> Attempt<Response> {
        // A little longer than connecting may take, so that an unreachable host is told as such.
        let patience = self.settings.stall_timeout + Duration::from_millis(50);
        let mut sending = pin!(builder.send());

        loop {
            if let Ok(outcome) = timeout(patience, &mut sending).await {
                return outcome.map_err(|cause| Failure::of_connection(cause, url));
            }
            if !progressed.swap(false, Ordering::Relaxed) {
                return Err(Failure::stalled(url, self.settings.stall_timeout));
            }
        }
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

/// Adds the request's body. One that streams sets `progressed` with each piece.
fn with_body(
    builder: RequestBuilder,
    request: &Request<'_>,
    progressed: &Arc<AtomicBool>,
) -> RequestBuilder {
    match &request.body {
        Body::Empty if request.is_read() || request.method == Method::DELETE => builder,
        Body::Empty => builder.header(CONTENT_LENGTH, 0),
        Body::Bytes(bytes) => builder.body(bytes.clone()),
        Body::Stream { size, open } => {
            let progressed = progressed.clone();
            let pieces = open().map_ok(move |piece| {
                progressed.store(true, Ordering::Relaxed);
                piece
            });
            builder
                .header(CONTENT_LENGTH, *size)
                .body(reqwest::Body::wrap_stream(pieces))
        }
    }
}

fn is_signature_parameter(key: &str) -> bool {
    let key = key.to_lowercase();
    ["sig", "token", "credential", "state"]
        .iter()
        .any(|word| key.contains(word))
}
