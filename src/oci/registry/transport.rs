//! One HTTP exchange: no redirect, retry or login, and a time limit only on making no progress.

use std::collections::{BTreeMap, BTreeSet};
use std::pin::pin;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use bytes::Bytes;
use futures_util::TryStreamExt;
use reqwest::header::{AUTHORIZATION, CONTENT_LENGTH, HeaderValue, WARNING};
use reqwest::{Method, Response, Url};
use tokio::time::timeout;

use super::credentials::Secret;
use super::failure::{self, Attempt, Failure, authority};
use super::recent::Recent;
use super::request::{Body, Request};
use super::settings::Settings;
use super::tls;
use crate::base::error::{Error, Result};
use crate::base::limits::Limit;
use crate::base::sync::lock;

const LONGEST_CONNECT: Duration = Duration::from_secs(10);
/// Of an error's body, this much is read, and this much of what it says is shown.
const ERROR_BODY_BYTES: usize = 16 * 1024;
const ERROR_CHARACTERS: usize = 300;

pub(super) struct Transport {
    pub(super) settings: Settings,
    /// By host and by whether certificates are checked, since each host has its own TLS settings.
    clients: Mutex<BTreeMap<(String, bool), reqwest::Client>>,
    /// Every secret that was sent, in case a server repeats one.
    secrets: Mutex<BTreeSet<String>>,
    warnings: Mutex<BTreeSet<String>>,
    pub(super) recent: Mutex<Recent>,
}

impl Transport {
    pub(super) fn new(settings: Settings) -> Self {
        Self {
            settings,
            clients: Mutex::default(),
            secrets: Mutex::default(),
            warnings: Mutex::default(),
            recent: Mutex::default(),
        }
    }

    fn client(&self, url: &Url, verify: bool) -> Result<reqwest::Client> {
        let key = (authority(url), verify);
        if let Some(client) = lock(&self.clients).get(&key) {
            return Ok(client.clone());
        }
        let mut builder = reqwest::Client::builder()
            .user_agent(concat!("olm-bundle/", env!("CARGO_PKG_VERSION")))
            .redirect(reqwest::redirect::Policy::none())
            .connect_timeout(LONGEST_CONNECT.min(self.settings.stall_timeout))
            .tls_backend_preconfigured(tls::config(&key.0, &self.settings.ca_files, verify)?);
        // As in Go, this machine is never reached through a proxy.
        if crate::base::reference::is_loopback(&key.0) {
            builder = builder.no_proxy();
        }
        let client = builder.build().map_err(|_| {
            Error::invalid("the HTTP client cannot be set up")
                .with_help("check HTTPS_PROXY and HTTP_PROXY")
        })?;
        Ok(lock(&self.clients).entry(key).or_insert(client).clone())
    }

    pub(super) async fn execute(
        &self,
        request: &Request<'_>,
        url: &Url,
        authorization: Option<&Secret>,
        verify: bool,
    ) -> Attempt<Response> {
        let mut builder = self
            .client(url, verify)?
            .request(request.method.clone(), url.clone());
        for (name, value) in &request.headers {
            builder = builder.header(name, value);
        }
        if let Some(authorization) = authorization {
            let mut value = HeaderValue::from_str(authorization.reveal()).map_err(|_| {
                Error::invalid("the token holds characters that HTTP does not allow")
                    .with_help("log in again")
            })?;
            value.set_sensitive(true);
            builder = builder.header(AUTHORIZATION, value);
            self.keep_secret(
                authorization
                    .reveal()
                    .rsplit(' ')
                    .next()
                    .unwrap_or_default(),
            );
        }
        let progressed = Arc::new(AtomicBool::new(false));
        builder = match &request.body {
            Body::Empty
                if matches!(request.method, Method::GET | Method::HEAD | Method::DELETE) =>
            {
                builder
            }
            Body::Empty => builder.header(CONTENT_LENGTH, 0),
            Body::Bytes(bytes) => builder.body(bytes.clone()),
            Body::Stream { size, open } => {
                let progressed = progressed.clone();
                let stream = open().inspect_ok(move |_| progressed.store(true, Ordering::Relaxed));
                builder
                    .header(CONTENT_LENGTH, *size)
                    .body(reqwest::Body::wrap_stream(stream))
            }
        };
        let mut sending = pin!(builder.send());
        let outcome = loop {
            // A little longer than connecting may take, so that an unreachable host is told as such.
            match timeout(
                self.settings.stall_timeout + Duration::from_millis(50),
                &mut sending,
            )
            .await
            {
                Ok(outcome) => break outcome.map_err(|cause| Failure::of_transport(&cause, url)),
                Err(_) if progressed.swap(false, Ordering::Relaxed) => {}
                Err(_) => break Err(Failure::stalled(url, self.settings.stall_timeout)),
            }
        };
        self.log(request, url, &outcome);
        outcome
    }

    fn log(&self, request: &Request<'_>, url: &Url, outcome: &Attempt<Response>) {
        let result = outcome.as_ref().map_or_else(
            |failure| failure.error.message().to_owned(),
            |response| response.status().to_string(),
        );
        self.detail(&format!(
            "{} {}://{}{}: {result}",
            request.method,
            url.scheme(),
            authority(url),
            url.path()
        ));
        let warnings = outcome
            .iter()
            .flat_map(|response| response.headers().get_all(WARNING));
        for text in warnings.filter_map(|value| value.to_str().ok()?.strip_prefix("299 - ")) {
            self.warn_once(&format!(
                "{} says: {}",
                authority(url),
                self.safe_to_show(text.trim_matches('"'))
            ));
        }
    }

    pub(super) fn detail(&self, text: &str) {
        tracing::debug!("{}", self.redacted(text));
    }

    pub(super) fn warn_once(&self, text: &str) {
        if lock(&self.warnings).insert(text.to_owned()) {
            self.settings.observer.warn(text);
        }
    }

    pub(super) fn keep_secret(&self, secret: &str) {
        // Hiding a very short one would garble messages, and so give it away.
        if secret.len() > 3 {
            lock(&self.secrets).insert(secret.to_owned());
        }
    }

    fn redacted(&self, text: &str) -> String {
        lock(&self.secrets)
            .iter()
            .fold(text.to_owned(), |text, secret| {
                text.replace(secret, "<secret>")
            })
    }

    fn safe_to_show(&self, text: &str) -> String {
        self.redacted(text).chars().take(ERROR_CHARACTERS).collect()
    }

    pub(super) async fn next_piece(&self, response: &mut Response) -> Attempt<Option<Bytes>> {
        let url = response.url().clone();
        match timeout(self.settings.stall_timeout, response.chunk()).await {
            Ok(piece) => piece.map_err(|cause| Failure::of_transport(&cause, &url)),
            Err(_) => Err(Failure::stalled(&url, self.settings.stall_timeout)),
        }
    }

    /// A whole body, within a limit. `what` names it in the refusal.
    pub(super) async fn read_body(
        &self,
        mut response: Response,
        limit: Limit,
        what: &str,
    ) -> Attempt<Bytes> {
        let check = |length: u64| {
            self.settings
                .limits
                .check(limit, length)
                .map_err(|error| error.about(what))
        };
        check(response.content_length().unwrap_or_default())?;
        let mut body = Vec::new();
        while let Some(piece) = self.next_piece(&mut response).await? {
            check((body.len() + piece.len()) as u64)?;
            body.extend_from_slice(&piece);
        }
        Ok(body.into())
    }

    /// The failure that an error response stands for.
    pub(super) async fn refusal(&self, mut response: Response) -> Failure {
        let mut body = Vec::new();
        let reading = async {
            while body.len() < ERROR_BODY_BYTES
                && let Ok(Some(piece)) = response.chunk().await
            {
                body.extend_from_slice(&piece);
            }
        };
        // The words are a courtesy, and not worth a long wait.
        let _ = timeout(
            self.settings.stall_timeout.min(Duration::from_secs(2)),
            reading,
        )
        .await;
        // Storage services repeat the signed query in their errors.
        let is_signature = |key: &str| {
            ["sig", "token", "credential", "state"]
                .iter()
                .any(|word| key.to_lowercase().contains(word))
        };
        response
            .url()
            .query_pairs()
            .filter(|(key, _)| is_signature(key))
            .for_each(|(_, value)| self.keep_secret(&value));
        let words = self.safe_to_show(&failure::words_of(&body));
        Failure::of_status(
            response.status(),
            response.url(),
            response.headers(),
            &words,
        )
    }
}
