//! All registries of one run, so that connections, tokens and pauses are shared.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, OnceLock};

use reqwest::Method;

use super::auth::Login;
use super::conf::{Conf, Endpoint};
use super::host::Host;
use super::repository::Repository;
use super::request::Request;
use super::settings::Settings;
use super::transport::Transport;
use crate::base::error::{Error, Result};
use crate::base::reference::Reference;
use crate::base::sync::lock;

pub(crate) struct Network {
    transport: Arc<Transport>,
    conf: OnceLock<Result<Conf>>,
    /// By name, and by whether they are insecure.
    hosts: Mutex<BTreeMap<(String, bool), Arc<Host>>>,
    /// By name and scope.
    logins: Mutex<BTreeMap<(String, String), Arc<Login>>>,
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

    pub(crate) fn warn_once(&self, text: &str) {
        self.transport.warn_once(text);
    }

    fn conf(&self) -> Result<&Conf> {
        self.conf
            .get_or_init(Conf::load)
            .as_ref()
            .map_err(Error::clone)
    }

    fn host(&self, name: &str, insecure: bool) -> Arc<Host> {
        lock(&self.hosts)
            .entry((name.to_owned(), insecure))
            .or_insert_with(|| Arc::new(Host::new(name, insecure, self.transport.clone())))
            .clone()
    }

    fn repository(
        &self,
        Endpoint {
            reference,
            insecure,
        }: Endpoint,
        actions: &str,
    ) -> Repository {
        let key = (
            reference.name(),
            format!("repository:{}:{actions}", reference.repository()),
        );
        let login = lock(&self.logins)
            .entry(key)
            .or_insert_with_key(|(name, scope)| {
                Arc::new(Login::new(name.clone(), Some(scope.clone())))
            })
            .clone();
        Repository {
            host: self.host(reference.host(), insecure),
            login,
            reference,
        }
    }

    /// Where to look for an image: its mirrors, then its own registry.
    pub(crate) fn for_pull(&self, reference: &Reference) -> Result<Vec<Repository>> {
        Ok(self
            .conf()?
            .for_pull(reference)?
            .into_iter()
            .map(|endpoint| self.repository(endpoint, "pull"))
            .collect())
    }

    /// Where a repository's tags are listed: at its `location`, since a mirror may have only some.
    pub(crate) fn for_listing(&self, reference: &Reference) -> Result<Repository> {
        self.conf()?.for_push(reference)?;
        match self.for_pull(reference)?.pop() {
            Some(repository) => Ok(repository),
            None => self.for_check(reference),
        }
    }

    pub(crate) fn for_push(&self, reference: &Reference) -> Result<Repository> {
        Ok(self.repository(self.conf()?.for_push(reference)?, "pull,push"))
    }

    /// The repository itself, and none of its mirrors, with no right to write.
    #[deprecated(
        note = "use for_dry_run for a destination that is only surveyed, else for_reading"
    )]
    pub(crate) fn for_check(&self, reference: &Reference) -> Result<Repository> {
        Ok(self.repository(self.conf()?.for_push(reference)?, "pull"))
    }

    /// The repository itself, and none of its mirrors, to read what it holds.
    pub(crate) fn for_reading(&self, reference: &Reference) -> Result<Repository> {
        Ok(self.repository(self.conf()?.for_push(reference)?, "pull"))
    }

    /// A destination that is looked at as a push would, but with no right to write.
    pub(crate) fn for_dry_run(&self, reference: &Reference) -> Result<Repository> {
        self.for_reading(reference)
    }

    /// Checks that a registry takes the credentials that it would be sent.
    pub(crate) async fn check_login(&self, host_name: &str) -> Result<()> {
        let host = self.host(host_name, self.conf()?.is_insecure(host_name));
        let (login, request) = (
            Login::new(host_name.to_owned(), None),
            Request::new(Method::GET, "/v2/"),
        );
        let response = host.with_retries(|| host.send(&request, &login)).await?;
        if response.status().is_success() {
            return Ok(());
        }
        Err(host
            .refusal(response, &login, "the login was refused")
            .await
            .into())
    }
}
