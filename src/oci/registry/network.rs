//! Turns a reference into a `Repository`. All of them share connections, tokens and pauses.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, OnceLock};

use reqwest::Method;

use super::host::Host;
use super::login::Login;
use super::registries_conf::{Endpoint, RegistriesConf, Security};
use super::repository::Repository;
use super::request::Request;
use super::settings::Settings;
use super::transport::Transport;
use crate::base::error::{Error, Result};
use crate::base::reference::Reference;
use crate::base::sync::lock;

/// All the registries that one client talks to.
pub(crate) struct Network {
    transport: Arc<Transport>,
    /// Read on first use.
    conf: OnceLock<Result<RegistriesConf>>,
    hosts: Mutex<BTreeMap<HostKey, Arc<Host>>>,
    logins: Mutex<BTreeMap<LoginKey, Arc<Login>>>,
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct HostKey {
    name: String,
    security: Security,
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct LoginKey {
    /// The host and the repository.
    name: String,
    scope: String,
}

/// The rights that a repository's token is asked for.
#[derive(Clone, Copy)]
enum Purpose {
    Read,
    Write,
}

impl Network {
    pub(crate) fn new(settings: Settings) -> Self {
        Self {
            transport: Arc::new(Transport::new(settings)),
            conf: OnceLock::new(),
            hosts: Mutex::default(),
            logins: Mutex::default(),
        }
    }

    pub(crate) fn settings(&self) -> &Settings {
        &self.transport.settings
    }

    /// Gives a warning, unless this very one has been given.
    pub(crate) fn warn_once(&self, text: &str) {
        self.transport.warn_once(text);
    }

    /// Where to look for an image: its mirrors, then its own registry.
    pub(crate) fn for_pull(&self, reference: &Reference) -> Result<Vec<Repository>> {
        let endpoints = self.conf()?.for_pull(reference)?;
        Ok(endpoints
            .into_iter()
            .map(|endpoint| self.repository(endpoint, Purpose::Read))
            .collect())
    }

    /// Where a repository's tags are listed: at its `location`, since a mirror may have only some.
    pub(crate) fn for_listing(&self, reference: &Reference) -> Result<Repository> {
        let endpoint = self.conf()?.at_location(reference)?;
        Ok(self.repository(endpoint, Purpose::Read))
    }

    /// The very repository that is named, to write to.
    pub(crate) fn for_push(&self, reference: &Reference) -> Result<Repository> {
        self.as_named(reference, Purpose::Write)
    }

    /// The very repository that is named, and none of its mirrors, to read what it holds.
    pub(crate) fn for_reading(&self, reference: &Reference) -> Result<Repository> {
        self.as_named(reference, Purpose::Read)
    }

    /// Checks that a registry takes the credentials that it would be sent.
    pub(crate) async fn check_login(&self, host_name: &str) -> Result<()> {
        let host = self.host(host_name, self.conf()?.security_of(host_name));
        let login = Login::new(host_name.to_owned(), None);
        let request = Request::new(Method::GET, "/v2/");

        let response = host.with_retries(|| host.send(&request, &login)).await?;
        if response.status().is_success() {
            return Ok(());
        }

        let failure = host
            .refusal(response, &login, "the login was refused")
            .await;
        Err(failure.into())
    }

    fn conf(&self) -> Result<&RegistriesConf> {
        let conf = self.conf.get_or_init(RegistriesConf::load);
        let conf = conf.as_ref().map_err(Error::clone)?;
        for warning in &conf.warnings {
            self.warn_once(warning);
        }
        Ok(conf)
    }

    fn as_named(&self, reference: &Reference, purpose: Purpose) -> Result<Repository> {
        let endpoint = self.conf()?.as_named(reference)?;
        Ok(self.repository(endpoint, purpose))
    }

    fn repository(&self, endpoint: Endpoint, purpose: Purpose) -> Repository {
        let host = self.host(endpoint.reference.host(), endpoint.security);
        let login = self.login(&endpoint.reference, purpose);
        Repository::new(endpoint.reference, host, login)
    }

    fn host(&self, name: &str, security: Security) -> Arc<Host> {
        let key = HostKey {
            name: name.to_owned(),
            security,
        };
        lock(&self.hosts)
            .entry(key)
            .or_insert_with(|| Arc::new(Host::new(name, security, self.transport.clone())))
            .clone()
    }

    fn login(&self, reference: &Reference, purpose: Purpose) -> Arc<Login> {
        let actions = match purpose {
            Purpose::Read => "pull",
            Purpose::Write => "pull,push",
        };
        let key = LoginKey {
            name: reference.name(),
            scope: format!("repository:{}:{actions}", reference.repository()),
        };

        lock(&self.logins)
            .entry(key)
            .or_insert_with_key(|key| {
                Arc::new(Login::new(key.name.clone(), Some(key.scope.clone())))
            })
            .clone()
    }
}
