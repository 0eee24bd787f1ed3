//! One repository's login: which `Authorization` to send, and what to do when it is refused.

use std::collections::BTreeMap;
use std::sync::Mutex;

use super::credentials::{Credential, Lookup, Secret};
use super::failure::{Attempt, Failure};
use super::host::Host;
use super::token::{Challenge, Realm, Token, basic_header, bearer_header};
use crate::base::error::{Error, ErrorKind};
use crate::base::sync::lock;

/// Shared by all requests to a repository, so that they share one token.
pub(super) struct Login {
    /// The host and repository, as credentials are keyed.
    name: String,
    own_scope: Option<String>,
    found: Mutex<Option<Lookup>>,
    /// By the scope that a request needs beside the repository's. Held while a token is fetched.
    tokens: tokio::sync::Mutex<BTreeMap<Option<String>, Token>>,
}

/// A header for one request.
pub(super) struct Authorization {
    pub(super) header: Secret,
    /// A token that only this request has so far.
    unshared: Option<Token>,
}

impl From<Secret> for Authorization {
    fn from(header: Secret) -> Self {
        Self {
            header,
            unshared: None,
        }
    }
}

impl Login {
    pub(super) fn new(name: String, own_scope: Option<String>) -> Self {
        Self {
            name,
            own_scope,
            found: Mutex::default(),
            tokens: tokio::sync::Mutex::default(),
        }
    }

    async fn credential(&self, host: &Host, afresh: bool) -> Attempt<Option<Credential>> {
        if afresh || lock(&self.found).is_none() {
            let found = host.look_up(&self.name, afresh).await?;
            *lock(&self.found) = Some(found);
        }
        Ok(lock(&self.found)
            .as_ref()
            .and_then(Lookup::credential)
            .cloned())
    }

    /// What to send up front. Nothing, until the host has asked once.
    pub(super) async fn current(
        &self,
        host: &Host,
        extra_scope: &Option<String>,
    ) -> Attempt<Option<Authorization>> {
        let Some(challenge) = host.challenge() else {
            return Ok(None);
        };
        let credential = self.credential(host, false).await?;
        let realm = match (challenge, &credential) {
            (
                Challenge::Bearer(realm),
                None | Some(Credential::Password { .. } | Credential::IdentityToken(_)),
            ) => realm,
            _ => return Ok(credential.and_then(direct_header).map(Authorization::from)),
        };
        let mut tokens = self.tokens.lock().await;
        if !tokens.get(extra_scope).is_some_and(Token::is_fresh) {
            // Scopes of other repositories, from the challenge that the host first gave, are of no use here.
            let foreign = realm
                .scopes
                .iter()
                .filter(|scope| !scope.starts_with("repository:"));
            let scopes = self
                .own_scope
                .iter()
                .chain(extra_scope)
                .chain(foreign)
                .cloned()
                .collect();
            tokens.insert(extra_scope.clone(), self.fetch(host, &realm, scopes).await?);
        }
        Ok(tokens
            .get(extra_scope)
            .map(|token| token.header.clone().into()))
    }

    /// What to send after `refused` was; `None` if there is nothing new to try.
    pub(super) async fn renewed(
        &self,
        host: &Host,
        extra_scope: &Option<String>,
        refused: &Secret,
    ) -> Attempt<Option<Authorization>> {
        let is_ready_token = matches!(
            self.credential(host, false).await?,
            Some(Credential::RegistryToken(_))
        );
        let Some(Challenge::Bearer(realm)) = host.challenge().filter(|_| !is_ready_token) else {
            // Cloud registries' passwords expire, and a helper may have a newer one.
            let header = self.credential(host, true).await?.and_then(direct_header);
            return Ok(header
                .filter(|header| header != refused)
                .map(Authorization::from));
        };
        // Some services read only the first scope.
        let (own, demanded) = (
            self.own_scope.iter().chain(extra_scope),
            realm.scopes.iter(),
        );
        let scopes = if realm.is_insufficient_scope {
            demanded.chain(own).cloned().collect()
        } else {
            own.chain(demanded).cloned().collect()
        };
        let token = self.fetch(host, &realm, scopes).await?;
        Ok(Some(Authorization {
            header: token.header.clone(),
            unshared: Some(token),
        }))
    }

    /// Shares a renewed token once it has worked. Sooner, another request could use it up.
    pub(super) async fn accepted(
        &self,
        authorization: Option<Authorization>,
        extra_scope: &Option<String>,
    ) {
        if let Some(token) = authorization.and_then(|authorization| authorization.unshared) {
            self.tokens.lock().await.insert(extra_scope.clone(), token);
        }
    }

    async fn fetch(&self, host: &Host, realm: &Realm, mut scopes: Vec<String>) -> Attempt<Token> {
        let mut seen = std::collections::BTreeSet::new();
        scopes.retain(|scope| seen.insert(scope.clone()));
        let credential = self.credential(host, false).await?;
        let mut outcome = realm
            .fetch(
                &host.transport,
                &scopes,
                credential.as_ref(),
                host.verifies(),
            )
            .await;
        let is_refused = |outcome: &Attempt<Token>| {
            outcome
                .as_ref()
                .is_err_and(|failure| matches!(failure.status(), Some(400 | 401 | 403)))
        };
        if is_refused(&outcome) && credential.is_some() {
            let newer = self.credential(host, true).await?;
            if newer != credential {
                outcome = realm
                    .fetch(&host.transport, &scopes, newer.as_ref(), host.verifies())
                    .await;
            }
        }
        let was_refused = is_refused(&outcome);
        let summary = if credential.is_some() {
            "the login was refused"
        } else {
            "a login is needed"
        };
        let token = outcome.map_err(|failure| {
            if was_refused {
                self.explain(host, failure, summary)
            } else {
                failure
            }
        })?;
        if let (
            Some(refresh),
            Some(Lookup::Found {
                credential: Credential::IdentityToken(old),
                ..
            }),
        ) = (&token.refresh, &mut *lock(&self.found))
        {
            host.transport.keep_secret(refresh.reveal());
            *old = refresh.clone();
        }
        Ok(token)
    }

    /// Adds to a refusal which credentials were used, or where none were found. The result is final.
    pub(super) fn explain(&self, host: &Host, failure: Failure, summary: &str) -> Failure {
        let found = lock(&self.found);
        let advice = found.as_ref().map_or_else(
            || {
                "the registry asked for no login, so check the name and the registry's policy"
                    .into()
            },
            |found| found.advice(&host.name),
        );
        Error::new(
            ErrorKind::Denied,
            format!("{summary}: {}", failure.error.message()),
        )
        .with_help(advice)
        .into()
    }
}

/// The header for a credential that needs no exchange.
fn direct_header(credential: Credential) -> Option<Secret> {
    match credential {
        Credential::Password { user, password } => Some(basic_header(&user, &password)),
        Credential::RegistryToken(token) => Some(bearer_header(token.reveal())),
        Credential::IdentityToken(_) => None,
    }
}
