//! One registry: its scheme, its way of logging in, and sending a request to it through challenges and redirects.

use std::collections::BTreeMap;
use std::net::IpAddr;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, OnceLock};
use std::time::Duration;

use reqwest::{Method, Response, StatusCode, Url};
use tokio::sync::Semaphore;
use tokio::time::Instant;

use super::auth::{Authorization, Login};
use super::credentials::{self, Credential, HelperAnswers, Lookup};
use super::failure::{Attempt, Cause, Failure, is_transient};
use super::lock;
use super::request::{self, MOST_REDIRECTS, Request};
use super::token::Challenge;
use super::transport::Transport;
use crate::error::{Error, Result};
use crate::reference::{DOCKER_HUB, Digest, split_port};

const FIRST_BACK_OFF: Duration = Duration::from_millis(200);
const LONGEST_BACK_OFF: Duration = Duration::from_secs(10);
/// A server that asks for a longer pause has a quota, and waiting for that helps no one.
const LONGEST_PAUSE: Duration = Duration::from_secs(60);
const REQUESTS_AT_ONCE: usize = 32;

pub(super) struct Host {
    /// As users write it.
    pub(super) name: String,
    pub(super) transport: Arc<Transport>,
    /// Whether `registries.conf` allows plain HTTP and unchecked certificates.
    insecure: bool,
    /// The scheme and authority, once the host has answered.
    base: OnceLock<Url>,
    challenge: Mutex<Option<Challenge>>,
    helper_answers: tokio::sync::Mutex<HelperAnswers>,
    paused_until: Mutex<Option<Instant>>,
    slots: Semaphore,
    /// A repository known to hold each blob, from which others can mount it.
    pub(super) blob_homes: Mutex<BTreeMap<Digest, String>>,
    pub(super) needs_patch: AtomicBool,
    /// By repository and tag: one list of referrers is rewritten by one task at a time.
    pub(super) fallback_turns: Mutex<BTreeMap<String, Arc<tokio::sync::Mutex<()>>>>,
}

pub(crate) fn is_loopback(host: &str) -> bool {
    let name = split_port(host).0.trim_matches(['[', ']']);
    name.eq_ignore_ascii_case("localhost")
        || name.parse::<IpAddr>().is_ok_and(|address| address.to_canonical().is_loopback())
}

fn endpoint(host: &str) -> &str {
    if host == DOCKER_HUB { "registry-1.docker.io" } else { host }
}

impl Host {
    pub(super) fn new(name: &str, insecure: bool, transport: Arc<Transport>) -> Self {
        Self {
            name: name.to_owned(),
            transport,
            insecure,
            base: OnceLock::new(),
            challenge: Mutex::default(),
            helper_answers: tokio::sync::Mutex::default(),
            paused_until: Mutex::default(),
            slots: Semaphore::new(REQUESTS_AT_ONCE),
            blob_homes: Mutex::default(),
            needs_patch: AtomicBool::new(false),
            fallback_turns: Mutex::default(),
        }
    }

    pub(super) fn verifies(&self) -> bool {
        !self.insecure && !self.transport.settings.skip_tls_verify
    }

    /// Whether another client would have to be told to allow plain HTTP or an unchecked certificate.
    pub(super) fn is_insecure(&self) -> bool {
        !self.verifies() || self.base.get().map_or(self.schemes()[0], Url::scheme) == "http"
    }

    pub(super) fn challenge(&self) -> Option<Challenge> {
        lock(&self.challenge).clone()
    }

    pub(super) fn prefers_patch(&self) -> bool {
        self.needs_patch.load(Ordering::Relaxed)
    }

    pub(super) async fn look_up(&self, name: &str, afresh: bool) -> Result<Lookup> {
        let mut answers = self.helper_answers.lock().await;
        // A helper that had nothing, or failed, is not worth a second wait.
        answers.retain(|_, answer| !afresh || answer.is_none());
        let found = credentials::look_up(name, &self.transport.settings, &mut answers).await?;
        if let Lookup::Found { credential, origin } = &found {
            let (Credential::Password { password: secret, .. }
            | Credential::IdentityToken(secret)
            | Credential::RegistryToken(secret)) = credential;
            self.transport.keep_secret(secret.reveal());
            self.transport.detail(&format!("credentials for {name} come from {origin}"));
        }
        Ok(found)
    }

    /// The schemes to try, in order. A loopback registry is far more often plain, so that is tried first there.
    fn schemes(&self) -> &'static [&'static str] {
        match (self.transport.settings.use_http, is_loopback(&self.name), self.insecure) {
            (true, ..) => &["http"],
            (_, true, _) => &["http", "https"],
            (_, _, true) => &["https", "http"],
            _ => &["https"],
        }
    }

    /// Sends a request with no credentials, and learns the scheme from it.
    async fn first_contact(&self, request: &Request<'_>) -> Attempt<Response> {
        let mut earlier: Option<Attempt<(Response, Url)>> = None;
        for scheme in self.schemes() {
            let base = Url::parse(&format!("{scheme}://{}/", endpoint(&self.name))).map_err(|cause| {
                Error::invalid(format!("`{}` is not a usable host: {cause}", self.name))
                    .with_help("check the name and port")
            })?;
            let url = request::destination(&base, &request.target)?;
            let outcome =
                self.transport.execute(request, &url, None, self.verifies()).await.map(|response| (response, base));
            let may_be_wrong_scheme = match &outcome {
                // A TLS server answers plain HTTP with 400, or hangs up.
                Ok((response, _)) => *scheme == "http" && response.status() == StatusCode::BAD_REQUEST,
                Err(failure) if failure.cause == Cause::Unreachable => split_port(&self.name).1.is_none(),
                Err(failure) => matches!(failure.cause, Cause::NotTls | Cause::Interrupted),
            };
            if earlier.is_none() || !may_be_wrong_scheme {
                earlier = Some(outcome);
            }
            if !may_be_wrong_scheme {
                break;
            }
        }
        let (response, base) = earlier.unwrap_or_else(|| Err(Error::invalid("no scheme is allowed").into()))?;
        self.base.get_or_init(|| base);
        Ok(response)
    }

    /// One try at a request. Any status comes back as a response, but for those that are worth another try.
    pub(super) async fn send(&self, request: &Request<'_>, login: &Login) -> Attempt<Response> {
        let pause = *lock(&self.paused_until);
        if let Some(until) = pause {
            tokio::time::sleep_until(until).await;
        }
        // A body that streams from another request would hold its slot while that one waits for a slot too.
        let _slot =
            if matches!(request.body, request::Body::Stream { .. }) { None } else { self.slots.acquire().await.ok() };
        let mut response = match self.base.get() {
            Some(base) => self.visit(request, request::destination(base, &request.target)?, login, None).await?,
            None => {
                let first = self.first_contact(request).await?;
                self.visit(request, first.url().clone(), login, Some(first)).await?
            }
        };
        for _ in 0..MOST_REDIRECTS {
            let Some(next) = request::redirect(&response)? else { break };
            response = self.visit(request, next, login, None).await?;
        }
        if request::redirect(&response)?.is_some() {
            return Err(request::too_many_redirects(response.url()).into());
        }
        if is_transient(response.status()) { Err(self.transport.refusal(response).await) } else { Ok(response) }
    }

    fn is_own(&self, url: &Url) -> bool {
        self.base.get().is_some_and(|base| base.origin() == url.origin())
    }

    /// Sends a request to one URL, and answers its challenge. `anonymous` is its response without credentials, if known.
    async fn visit(
        &self,
        request: &Request<'_>,
        url: Url,
        login: &Login,
        anonymous: Option<Response>,
    ) -> Attempt<Response> {
        if !self.is_own(&url) {
            return self.visit_stranger(request, &url).await;
        }
        let execute = async |sent: &Option<Authorization>| {
            self.transport.execute(request, &url, sent.as_ref().map(|sent| &sent.header), self.verifies()).await
        };
        let scope = &request.extra_scope;
        let (mut sent, mut response) = match anonymous {
            Some(response) => (None, response),
            None => {
                let sent = login.current(self, scope).await?;
                let response = execute(&sent).await?;
                (sent, response)
            }
        };
        if sent.is_none() && self.learn_challenge(&response).await? {
            sent = login.current(self, scope).await?;
            if sent.is_some() {
                response = execute(&sent).await?;
            }
        }
        if let Some(refused) = &sent
            && self.learn_challenge(&response).await?
            && let Some(renewed) = login.renewed(self, scope, &refused.header).await?
        {
            sent = Some(renewed);
            response = execute(&sent).await?;
        }
        if response.status() != StatusCode::UNAUTHORIZED {
            login.accepted(sent, scope).await;
        }
        Ok(response)
    }

    /// Another origin gets none of this host's credentials, but may hand out anonymous tokens of its own.
    async fn visit_stranger(&self, request: &Request<'_>, url: &Url) -> Attempt<Response> {
        let response = self.transport.execute(request, url, None, self.verifies()).await?;
        if response.status() == StatusCode::UNAUTHORIZED
            && let Some(Challenge::Bearer(realm)) = Challenge::of(&response)?
        {
            let token = realm.fetch(&self.transport, &realm.scopes, None, self.verifies()).await?;
            return self.transport.execute(request, url, Some(&token.header), self.verifies()).await;
        }
        Ok(response)
    }

    /// Returns whether the response asks for a login in a way that we can answer.
    async fn learn_challenge(&self, response: &Response) -> Attempt<bool> {
        let challenge = match response.status() {
            StatusCode::UNAUTHORIZED => match Challenge::of(response)?.or_else(|| self.challenge()) {
                // Some registries state their challenge only at the API's root.
                None => {
                    let root = request::destination(response.url(), "/v2/")?;
                    Challenge::of(
                        &self.transport.execute(&Request::new(Method::GET, ""), &root, None, self.verifies()).await?,
                    )?
                }
                known => known,
            },
            StatusCode::FORBIDDEN => Challenge::of(response)?
                .filter(|found| matches!(found, Challenge::Bearer(realm) if realm.is_insufficient_scope)),
            _ => None,
        };
        Ok(challenge.map(|challenge| *lock(&self.challenge) = Some(challenge)).is_some())
    }

    /// Runs an operation until it succeeds, fails for good or has used up its retries.
    pub(super) async fn with_retries<T, F: Future<Output = Attempt<T>>>(
        &self,
        operation: impl Fn() -> F,
    ) -> Attempt<T> {
        let mut failures = 0;
        loop {
            match operation().await {
                Err(failure) => self.back_off(failure, &mut failures).await?,
                done => return done,
            }
        }
    }

    /// Waits before another try, or gives the failure back if there is to be none.
    pub(super) async fn back_off(&self, failure: Failure, failures: &mut u32) -> Attempt<()> {
        let (is_worth_retrying, asked) = match failure.cause {
            Cause::Status(status, asked) => {
                (is_transient(status) && asked.is_none_or(|asked| asked <= LONGEST_PAUSE), asked)
            }
            // A host that was there a moment ago may be restarting; any other is more likely mistyped.
            Cause::Unreachable => (self.base.get().is_some(), None),
            Cause::Interrupted => (true, None),
            Cause::NotTls | Cause::Other => (false, None),
        };
        if !is_worth_retrying || *failures >= self.transport.settings.retries {
            return Err(failure);
        }
        let doubled = FIRST_BACK_OFF.saturating_mul(1 << (*failures).min(16)).min(LONGEST_BACK_OFF);
        let wait = asked.unwrap_or_else(|| doubled.mul_f64(0.5 + fastrand::f64() / 2.0));
        *failures += 1;
        self.transport.detail(&format!("{}; trying again in {wait:.1?}", failure.error.message()));
        if asked.is_some() || failure.status() == Some(429) {
            let mut pause = lock(&self.paused_until);
            *pause = (*pause).max(Some(Instant::now() + wait));
        }
        tokio::time::sleep(wait).await;
        Ok(())
    }

    /// The failure that an unexpected response stands for.
    pub(super) async fn refusal(&self, response: Response, login: &Login, summary: &str) -> Failure {
        let is_own = self.is_own(response.url());
        let failure = self.transport.refusal(response).await;
        match failure.status() {
            Some(401 | 403) if is_own => login.explain(self, failure, summary),
            Some(401 | 403) => {
                let help = format!(
                    "{} sent the request there, and credentials never follow to another scheme, host or port; check its external URL",
                    self.name
                );
                failure.error.with_help(help).into()
            }
            _ => failure,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::registry::Settings;

    #[test]
    fn plain_http_needs_loopback_or_permission() {
        let schemes =
            |name, insecure, settings| Host::new(name, insecure, Arc::new(Transport::new(settings))).schemes();
        for name in ["localhost:5000", "127.0.0.2", "[::1]:5000"] {
            assert_eq!(schemes(name, false, Settings::default()), ["http", "https"]);
        }
        for name in ["registry.example", "192.168.0.1:5000", "localhost.example"] {
            assert_eq!(schemes(name, false, Settings { skip_tls_verify: true, ..Settings::default() }), ["https"]);
            assert_eq!(schemes(name, true, Settings::default()), ["https", "http"]);
            assert_eq!(schemes(name, false, Settings { use_http: true, ..Settings::default() }), ["http"]);
        }
    }

    #[test]
    fn docker_hub_has_its_api_elsewhere() {
        assert_eq!((endpoint("docker.io"), endpoint("quay.io")), ("registry-1.docker.io", "quay.io"));
    }
}
