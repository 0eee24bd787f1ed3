//! Decides which `Authorization` header a repository is sent, and what to try when it is refused.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Mutex;

use super::challenge::{BearerChallenge, Challenge};
use super::credentials::Lookup;
use super::failure::{Attempt, ErrorResponse, Failure};
use super::host::Host;
use super::secret::{Credential, Secret};
use super::token_service::{BearerToken, TokenService};
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::sync::lock;

/// Shared by all requests to a repository, so that they share one token.
pub(super) struct Login {
    /// The host and repository, as credentials are keyed.
    name: String,
    /// The rights that every request needs, as in `repository:acme/widget:pull`.
    own_scope: Option<String>,
    /// `None` until the host has asked for a login.
    lookup: Mutex<Option<Lookup>>,
    /// By the scope that a request needs beside the repository's. Held while a token is fetched.
    tokens: tokio::sync::Mutex<BTreeMap<Option<String>, BearerToken>>,
}

/// A header for one request.
pub(super) struct Authorization {
    pub(super) header: Secret,
    /// A token that only this request has so far.
    unshared: Option<BearerToken>,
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
            lookup: Mutex::default(),
            tokens: tokio::sync::Mutex::default(),
        }
    }

    /// What to send up front. Nothing, until the host has asked once.
    pub(super) async fn current(
        &self,
        host: &Host,
        extra_scope: Option<&str>,
    ) -> Attempt<Option<Authorization>> {
        let Some(challenge) = host.challenge() else {
            return Ok(None);
        };
        let credential = self.credential(host).await?;

        let header = match challenge {
            Challenge::Bearer(bearer) if needs_token_service(credential.as_ref()) => {
                Some(self.shared_token(host, &bearer, extra_scope).await?)
            }
            _ => credential.and_then(|credential| credential.header()),
        };
        Ok(header.map(Authorization::from))
    }

    /// What to send after `refused` was; `None` if there is nothing new to try.
    pub(super) async fn renewed(
        &self,
        host: &Host,
        extra_scope: Option<&str>,
        refused: &Secret,
    ) -> Attempt<Option<Authorization>> {
        let credential = self.credential(host).await?;

        if let Some(Challenge::Bearer(bearer)) = host.challenge()
            && needs_token_service(credential.as_ref())
        {
            let scopes = self.scopes_after_refusal(&bearer, extra_scope);
            let token = self.fetch_token(host, &bearer, scopes).await?;
            return Ok(Some(Authorization {
                header: token.header.clone(),
                unshared: Some(token),
            }));
        }

        let newest = self.newest_credential(host).await?;
        match newest.and_then(|credential| credential.header()) {
            Some(header) if header != *refused => Ok(Some(header.into())),
            _ => Ok(None),
        }
    }

    /// Shares a renewed token once it has worked. Sooner, another request could use it up.
    pub(super) async fn share(&self, accepted: Authorization, extra_scope: Option<&str>) {
        if let Some(token) = accepted.unshared {
            let mut tokens = self.tokens.lock().await;
            tokens.insert(extra_scope.map(str::to_owned), token);
        }
    }

    /// Adds to a refusal which credentials were used, or where none were found. The result is final.
    pub(super) fn explain_denial(&self, host: &Host, refusal: &Failure, summary: &str) -> Failure {
        let message = format!("{summary}: {}", refusal.error.message());
        let mut error = Error::new(ErrorKind::Denied, message);
        if let Some(response) = refusal.error.cause::<ErrorResponse>() {
            error = error.with_source(response.clone());
        }

        let error = match &*lock(&self.lookup) {
            Some(lookup) => error.with_hint(lookup.hint(&host.name)),
            None => error.with_help(
                "the registry asked for no login, so check the name and the registry's policy",
            ),
        };
        error.into()
    }

    /// The credential that was found before, or else the outcome of a search.
    async fn credential(&self, host: &Host) -> Result<Option<Credential>> {
        if let Some(lookup) = &*lock(&self.lookup) {
            return Ok(lookup.credential().cloned());
        }
        self.search(host).await
    }

    /// Cloud registries' passwords expire, and a helper may have a newer one.
    async fn newest_credential(&self, host: &Host) -> Result<Option<Credential>> {
        host.forget_helper_credentials().await;
        self.search(host).await
    }

    async fn search(&self, host: &Host) -> Result<Option<Credential>> {
        let lookup = host.look_up_credentials(&self.name).await?;
        let credential = lookup.credential().cloned();
        *lock(&self.lookup) = Some(lookup);
        Ok(credential)
    }

    /// The header of the token that requests share, which is fetched if there is no fresh one.
    async fn shared_token(
        &self,
        host: &Host,
        challenge: &BearerChallenge,
        extra_scope: Option<&str>,
    ) -> Attempt<Secret> {
        let key = extra_scope.map(str::to_owned);
        let mut tokens = self.tokens.lock().await;
        if let Some(token) = tokens.get(&key)
            && token.is_fresh()
        {
            return Ok(token.header.clone());
        }

        let mut scopes = self.needed_scopes(extra_scope);
        for scope in &challenge.scopes {
            // The challenge may have been given to another repository, whose scope is of no use.
            if !scope.starts_with("repository:") {
                scopes.push(scope.clone());
            }
        }

        let token = self.fetch_token(host, challenge, scopes).await?;
        let header = token.header.clone();
        tokens.insert(key, token);
        Ok(header)
    }

    fn needed_scopes(&self, extra_scope: Option<&str>) -> Vec<String> {
        let scopes = [self.own_scope.as_deref(), extra_scope];
        scopes.into_iter().flatten().map(str::to_owned).collect()
    }

    /// Some services read only the first scope, so the one that was lacking goes first.
    fn scopes_after_refusal(
        &self,
        challenge: &BearerChallenge,
        extra_scope: Option<&str>,
    ) -> Vec<String> {
        let needed = self.needed_scopes(extra_scope);
        let demanded = challenge.scopes.clone();

        if challenge.is_insufficient_scope {
            [demanded, needed].concat()
        } else {
            [needed, demanded].concat()
        }
    }

    /// Asks the token service, and asks once more if it refuses a credential that has a successor.
    async fn fetch_token(
        &self,
        host: &Host,
        challenge: &BearerChallenge,
        scopes: Vec<String>,
    ) -> Attempt<BearerToken> {
        let service = TokenService::new(host, challenge);
        let scopes = without_repeats(scopes);
        let credential = self.credential(host).await?;

        let mut outcome = service.fetch(&scopes, credential.as_ref()).await;
        if credential.is_some() && outcome.as_ref().is_err_and(is_login_refused) {
            let newest = self.newest_credential(host).await?;
            if newest != credential {
                outcome = service.fetch(&scopes, newest.as_ref()).await;
            }
        }

        match outcome {
            Ok(token) => {
                self.keep_refresh_token(host, &token);
                Ok(token)
            }
            Err(failure) if is_login_refused(&failure) => {
                let summary = match credential {
                    Some(_) => "the login was refused",
                    None => "a login is needed",
                };
                Err(self.explain_denial(host, &failure, summary))
            }
            Err(failure) => Err(failure),
        }
    }

    /// A service may answer an identity token with its replacement, which is used from then on.
    fn keep_refresh_token(&self, host: &Host, token: &BearerToken) {
        if let Some(replacement) = &token.refresh_token
            && let Some(Lookup::Found { credential, .. }) = &mut *lock(&self.lookup)
            && let Credential::IdentityToken(current) = credential
        {
            host.transport.secrets.add(replacement.reveal());
            *current = replacement.clone();
        }
    }
}

/// Only a registry token is ready to be sent where a bearer token is wanted.
fn needs_token_service(credential: Option<&Credential>) -> bool {
    !matches!(credential, Some(Credential::RegistryToken(_)))
}

fn is_login_refused(failure: &Failure) -> bool {
    matches!(failure.status(), Some(400 | 401 | 403))
}

fn without_repeats(mut scopes: Vec<String>) -> Vec<String> {
    let mut seen = BTreeSet::new();
    scopes.retain(|scope| seen.insert(scope.clone()));
    scopes
}
