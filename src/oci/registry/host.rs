//! One registry: what has been learnt about it, and how long to wait before asking it again.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, OnceLock};
use std::time::Duration;

use reqwest::Url;
use tokio::sync::Semaphore;
use tokio::time::Instant;

use super::credentials::{self, Credential, HelperAnswers, Lookup};
use super::failure::{Attempt, Cause, Failure, is_transient};
use super::token::Challenge;
use super::transport::Transport;
use crate::base::error::Result;
use crate::base::reference::{DOCKER_HUB, Digest, is_loopback};
use crate::base::sync::lock;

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
    pub(super) base: OnceLock<Url>,
    pub(super) challenge: Mutex<Option<Challenge>>,
    helper_answers: tokio::sync::Mutex<HelperAnswers>,
    pub(super) paused_until: Mutex<Option<Instant>>,
    pub(super) slots: Semaphore,
    /// A repository known to hold each blob, from which others can mount it.
    pub(super) blob_homes: Mutex<BTreeMap<Digest, String>>,
    pub(super) needs_patch: AtomicBool,
    /// By repository and tag: one list of referrers is rewritten by one task at a time.
    pub(super) fallback_turns: Mutex<BTreeMap<String, Arc<tokio::sync::Mutex<()>>>>,
}

pub(super) fn endpoint(host: &str) -> &str {
    if host == DOCKER_HUB {
        "registry-1.docker.io"
    } else {
        host
    }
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
            let (Credential::Password {
                password: secret, ..
            }
            | Credential::IdentityToken(secret)
            | Credential::RegistryToken(secret)) = credential;
            self.transport.keep_secret(secret.reveal());
            self.transport
                .detail(&format!("credentials for {name} come from {origin}"));
        }
        Ok(found)
    }

    /// The schemes to try, in order. A loopback registry is far more often plain, so that is tried first there.
    pub(super) fn schemes(&self) -> &'static [&'static str] {
        match (
            self.transport.settings.use_http,
            is_loopback(&self.name),
            self.insecure,
        ) {
            (true, ..) => &["http"],
            (_, true, _) => &["http", "https"],
            (_, _, true) => &["https", "http"],
            _ => &["https"],
        }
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
            Cause::Status(status, asked) => (
                is_transient(status) && asked.is_none_or(|asked| asked <= LONGEST_PAUSE),
                asked,
            ),
            // A host that was there a moment ago may be restarting; any other is more likely mistyped.
            Cause::Unreachable => (self.base.get().is_some(), None),
            Cause::Interrupted => (true, None),
            Cause::NotTls | Cause::Other => (false, None),
        };
        if !is_worth_retrying || *failures >= self.transport.settings.retries {
            return Err(failure);
        }
        let doubled = FIRST_BACK_OFF
            .saturating_mul(1 << (*failures).min(16))
            .min(LONGEST_BACK_OFF);
        let wait = asked.unwrap_or_else(|| doubled.mul_f64(0.5 + fastrand::f64() / 2.0));
        *failures += 1;
        self.transport.detail(&format!(
            "{}; trying again in {wait:.1?}",
            failure.error.message()
        ));
        if asked.is_some() || failure.status() == Some(429) {
            let mut pause = lock(&self.paused_until);
            *pause = (*pause).max(Some(Instant::now() + wait));
        }
        tokio::time::sleep(wait).await;
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::oci::registry::Settings;

    #[test]
    fn plain_http_needs_loopback_or_permission() {
        let schemes = |name, insecure, settings| {
            Host::new(name, insecure, Arc::new(Transport::new(settings))).schemes()
        };
        for name in ["localhost:5000", "127.0.0.2", "[::1]:5000"] {
            assert_eq!(schemes(name, false, Settings::default()), ["http", "https"]);
        }
        for name in ["registry.example", "192.168.0.1:5000", "localhost.example"] {
            assert_eq!(
                schemes(
                    name,
                    false,
                    Settings {
                        skip_tls_verify: true,
                        ..Settings::default()
                    }
                ),
                ["https"]
            );
            assert_eq!(schemes(name, true, Settings::default()), ["https", "http"]);
            assert_eq!(
                schemes(
                    name,
                    false,
                    Settings {
                        use_http: true,
                        ..Settings::default()
                    }
                ),
                ["http"]
            );
        }
    }

    #[test]
    fn docker_hub_has_its_api_elsewhere() {
        assert_eq!(
            (endpoint("docker.io"), endpoint("quay.io")),
            ("registry-1.docker.io", "quay.io")
        );
    }
}
