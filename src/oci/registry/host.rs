//! What has been learnt about one registry. `send` and `retry` make the requests to it.

use std::collections::BTreeMap;
use std::sync::atomic::AtomicBool;
use std::sync::{Arc, Mutex, OnceLock};

use reqwest::{StatusCode, Url};

use super::challenge::Challenge;
use super::credentials::{self, HelperAnswers, Lookup};
use super::registries_conf::Security;
use super::settings::Settings;
use super::throttle::Throttle;
use super::transport::Transport;
use crate::base::error::Result;
use crate::base::reference::{DOCKER_HUB, Digest, is_loopback};
use crate::base::sync::lock;
use crate::oci::net::CertificateCheck;

/// One registry, shared by all of its repositories.
pub(super) struct Host {
    /// As users write it.
    pub(super) name: String,
    pub(super) transport: Arc<Transport>,
    security: Security,
    /// The scheme and authority, once the host has answered.
    pub(super) base_url: OnceLock<Url>,
    /// How the host last asked for a login.
    challenge: Mutex<Option<Challenge>>,
    helper_answers: tokio::sync::Mutex<HelperAnswers>,
    pub(super) throttle: Throttle,
    /// Whether a connection that offers HTTP/2 works, once one has been tried.
    pub(super) can_share_connection: OnceLock<bool>,
    /// The status that it gives for a path that no registry has, once that has been asked.
    pub(super) status_of_unknown_path: tokio::sync::OnceCell<StatusCode>,
    /// A repository known to hold each blob, from which others can mount it.
    pub(super) blob_homes: Mutex<BTreeMap<Digest, String>>,
    /// Whether an upload by PUT has failed where one by PATCH worked.
    pub(super) needs_patch: AtomicBool,
    /// By repository and tag: one list of referrers is rewritten by one task at a time.
    pub(super) referrer_list_locks: Mutex<BTreeMap<String, Arc<tokio::sync::Mutex<()>>>>,
}

impl Host {
    pub(super) fn new(name: &str, security: Security, transport: Arc<Transport>) -> Self {
        Self {
            name: name.to_owned(),
            transport,
            security,
            base_url: OnceLock::new(),
            challenge: Mutex::default(),
            helper_answers: tokio::sync::Mutex::default(),
            throttle: Throttle::default(),
            can_share_connection: OnceLock::new(),
            status_of_unknown_path: tokio::sync::OnceCell::new(),
            blob_homes: Mutex::default(),
            needs_patch: AtomicBool::new(false),
            referrer_list_locks: Mutex::default(),
        }
    }

    pub(super) fn settings(&self) -> &Settings {
        &self.transport.settings
    }

    /// The host and port that serve the API.
    pub(super) fn api_authority(&self) -> &str {
        if self.name == DOCKER_HUB {
            "registry-1.docker.io"
        } else {
            &self.name
        }
    }

    /// The schemes to try, in order.
    pub(super) fn schemes(&self) -> &'static [&'static str] {
        if self.settings().use_http {
            &["http"]
        } else if is_loopback(&self.name) {
            // A loopback registry is far more often plain.
            &["http", "https"]
        } else if self.security == Security::Waived {
            &["https", "http"]
        } else {
            &["https"]
        }
    }

    pub(super) fn certificate_check(&self) -> CertificateCheck {
        if self.security == Security::Waived || self.settings().skip_tls_verify {
            CertificateCheck::Skip
        } else {
            CertificateCheck::Verify
        }
    }

    /// Whether another client would have to be told to allow plain HTTP or any certificate.
    pub(super) fn is_insecure(&self) -> bool {
        let scheme = match self.base_url.get() {
            Some(url) => url.scheme(),
            None => self.schemes()[0],
        };
        scheme == "http" || self.certificate_check() == CertificateCheck::Skip
    }

    /// Whether a URL has this host's scheme, name and port, and so may be sent its credentials.
    pub(super) fn is_own(&self, url: &Url) -> bool {
        self.base_url
            .get()
            .is_some_and(|base| base.origin() == url.origin())
    }

    pub(super) fn challenge(&self) -> Option<Challenge> {
        lock(&self.challenge).clone()
    }

    pub(super) fn set_challenge(&self, challenge: Challenge) {
        *lock(&self.challenge) = Some(challenge);
    }

    /// Searches for the credentials of `name`, which is this host with perhaps a repository.
    pub(super) async fn look_up_credentials(&self, name: &str) -> Result<Lookup> {
        let mut answers = self.helper_answers.lock().await;
        let lookup = credentials::look_up(name, self.settings(), &mut answers).await?;

        if let Lookup::Found { credential, origin } = &lookup {
            self.transport.secrets.add(credential.secret().reveal());
            self.transport
                .debug(&format!("credentials for {name} come from {origin}"));
        }
        Ok(lookup)
    }

    /// Has the next search ask the credential helpers again.
    pub(super) async fn forget_helper_credentials(&self) {
        self.helper_answers.lock().await.forget_credentials();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn host(name: &str, security: Security, settings: Settings) -> Host {
        Host::new(name, security, Arc::new(Transport::new(settings)))
    }

    #[test]
    fn plain_http_needs_loopback_or_permission() {
        for name in ["localhost:5000", "127.0.0.2", "[::1]:5000"] {
            let loopback = host(name, Security::Required, Settings::default());
            assert_eq!(loopback.schemes(), ["http", "https"]);
        }

        for name in ["registry.example", "192.168.0.1:5000", "localhost.example"] {
            let unchecked = Settings {
                skip_tls_verify: true,
                ..Settings::default()
            };
            assert_eq!(
                host(name, Security::Required, unchecked).schemes(),
                ["https"]
            );

            let insecure = host(name, Security::Waived, Settings::default());
            assert_eq!(insecure.schemes(), ["https", "http"]);

            let plain = Settings {
                use_http: true,
                ..Settings::default()
            };
            assert_eq!(host(name, Security::Required, plain).schemes(), ["http"]);
        }
    }

    #[test]
    fn docker_hub_has_its_api_elsewhere() {
        for (name, api) in [
            ("docker.io", "registry-1.docker.io"),
            ("quay.io", "quay.io"),
        ] {
            let host = host(name, Security::Required, Settings::default());
            assert_eq!(host.api_authority(), api);
        }
    }
}
