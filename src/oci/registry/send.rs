//! Sends a request to a registry, through its choice of scheme, its challenges and its redirects.

use reqwest::{Method, Response, StatusCode, Url};

use super::auth::{Authorization, Login};
use super::failure::{Attempt, Cause, Failure, is_transient};
use super::host::{Host, endpoint};
use super::request::{self, MOST_REDIRECTS, Request};
use super::token::Challenge;
use crate::base::error::Error;
use crate::base::reference::split_port;
use crate::base::sync::lock;

impl Host {
    /// Sends a request with no credentials, and learns the scheme from it.
    async fn first_contact(&self, request: &Request<'_>) -> Attempt<Response> {
        let mut earlier: Option<Attempt<(Response, Url)>> = None;
        for scheme in self.schemes() {
            let base =
                Url::parse(&format!("{scheme}://{}/", endpoint(&self.name))).map_err(|cause| {
                    Error::invalid(format!("`{}` is not a usable host: {cause}", self.name))
                        .with_help("check the name and port")
                })?;
            let url = request::destination(&base, &request.target)?;
            let outcome = self
                .transport
                .execute(request, &url, None, self.verifies())
                .await
                .map(|response| (response, base));
            let may_be_wrong_scheme = match &outcome {
                // A TLS server answers plain HTTP with 400, or hangs up.
                Ok((response, _)) => {
                    *scheme == "http" && response.status() == StatusCode::BAD_REQUEST
                }
                Err(failure) if failure.cause == Cause::Unreachable => {
                    split_port(&self.name).1.is_none()
                }
                Err(failure) => matches!(failure.cause, Cause::NotTls | Cause::Interrupted),
            };
            if earlier.is_none() || !may_be_wrong_scheme {
                earlier = Some(outcome);
            }
            if !may_be_wrong_scheme {
                break;
            }
        }
        let (response, base) =
            earlier.unwrap_or_else(|| Err(Error::invalid("no scheme is allowed").into()))?;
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
        let _slot = if matches!(request.body, request::Body::Stream { .. }) {
            None
        } else {
            self.slots.acquire().await.ok()
        };
        let mut response = match self.base.get() {
            Some(base) => {
                self.visit(
                    request,
                    request::destination(base, &request.target)?,
                    login,
                    None,
                )
                .await?
            }
            None => {
                let first = self.first_contact(request).await?;
                self.visit(request, first.url().clone(), login, Some(first))
                    .await?
            }
        };
        for _ in 0..MOST_REDIRECTS {
            let Some(next) = request::redirect(&response)? else {
                break;
            };
            response = self.visit(request, next, login, None).await?;
        }
        if request::redirect(&response)?.is_some() {
            return Err(request::too_many_redirects(response.url()).into());
        }
        if is_transient(response.status()) {
            Err(self.transport.refusal(response).await)
        } else {
            Ok(response)
        }
    }

    fn is_own(&self, url: &Url) -> bool {
        self.base
            .get()
            .is_some_and(|base| base.origin() == url.origin())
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
            self.transport
                .execute(
                    request,
                    &url,
                    sent.as_ref().map(|sent| &sent.header),
                    self.verifies(),
                )
                .await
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
        let response = self
            .transport
            .execute(request, url, None, self.verifies())
            .await?;
        if response.status() == StatusCode::UNAUTHORIZED
            && let Some(Challenge::Bearer(realm)) = Challenge::of(&response)?
        {
            let token = realm
                .fetch(&self.transport, &realm.scopes, None, self.verifies())
                .await?;
            return self
                .transport
                .execute(request, url, Some(&token.header), self.verifies())
                .await;
        }
        Ok(response)
    }

    /// Returns whether the response asks for a login in a way that we can answer.
    async fn learn_challenge(&self, response: &Response) -> Attempt<bool> {
        let challenge = match response.status() {
            StatusCode::UNAUTHORIZED => match Challenge::of(response)?.or_else(|| self.challenge())
            {
                // Some registries state their challenge only at the API's root.
                None => {
                    let root = request::destination(response.url(), "/v2/")?;
                    Challenge::of(
                        &self
                            .transport
                            .execute(&Request::new(Method::GET, ""), &root, None, self.verifies())
                            .await?,
                    )?
                }
                known => known,
            },
            StatusCode::FORBIDDEN => Challenge::of(response)?.filter(
                |found| matches!(found, Challenge::Bearer(realm) if realm.is_insufficient_scope),
            ),
            _ => None,
        };
        Ok(challenge
            .map(|challenge| *lock(&self.challenge) = Some(challenge))
            .is_some())
    }

    /// The failure that an unexpected response stands for.
    pub(super) async fn refusal(
        &self,
        response: Response,
        login: &Login,
        summary: &str,
    ) -> Failure {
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
