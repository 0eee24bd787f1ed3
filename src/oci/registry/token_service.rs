//! Trades credentials, or none, for a bearer token at the service that a challenge names.

use std::time::{Duration, Instant};

use reqwest::header::CONTENT_TYPE;
use reqwest::{Method, Response, Url};
use serde_json::Value;

use super::challenge::BearerChallenge;
use super::failure::Attempt;
use super::host::Host;
use super::request::{Body, Request};
use super::secret::{Credential, IDENTITY_TOKEN_USER, Secret, basic_header, bearer_header};
use super::urls::{self, MOST_REDIRECTS, authority};
use crate::base::error::{Error, ErrorKind};
use crate::base::limits::Limit;

const DEFAULT_LIFE: Duration = Duration::from_secs(60);
const LONGEST_LIFE: Duration = Duration::from_secs(24 * 60 * 60);

/// A bearer token, which grants some scopes for a while.
#[derive(Clone, Debug)]
pub(super) struct BearerToken {
    /// The whole `Authorization` header.
    pub(super) header: Secret,
    /// A refresh token that replaces the one that was sent.
    pub(super) refresh_token: Option<Secret>,
    renew_at: Instant,
}

impl BearerToken {
    pub(super) fn is_fresh(&self) -> bool {
        Instant::now() < self.renew_at
    }

    fn parse(body: &[u8]) -> Option<Self> {
        let json: Value = serde_json::from_slice(body).ok()?;
        let token = text_in(&json, "token").or(text_in(&json, "access_token"))?;
        let life = match json["expires_in"].as_u64() {
            None | Some(0) => DEFAULT_LIFE,
            Some(seconds) => Duration::from_secs(seconds).min(LONGEST_LIFE),
        };

        Some(Self {
            header: bearer_header(token),
            refresh_token: text_in(&json, "refresh_token").map(Secret::new),
            // Early, so that a token does not expire under a request that has a large body.
            renew_at: Instant::now() + life * 3 / 4,
        })
    }
}

/// The service that a challenge names, reached with the settings of the host that gave it.
pub(super) struct TokenService<'a> {
    host: &'a Host,
    challenge: &'a BearerChallenge,
}

impl<'a> TokenService<'a> {
    pub(super) fn new(host: &'a Host, challenge: &'a BearerChallenge) -> Self {
        Self { host, challenge }
    }

    pub(super) async fn fetch(
        &self,
        scopes: &[String],
        credential: Option<&Credential>,
    ) -> Attempt<BearerToken> {
        match credential {
            Some(Credential::Password { user, password }) => {
                self.fetch_by_get(scopes, Some(basic_header(user, password)))
                    .await
            }
            Some(Credential::IdentityToken(token)) => self.fetch_by_refresh(scopes, token).await,
            Some(Credential::RegistryToken(_)) | None => self.fetch_by_get(scopes, None).await,
        }
    }

    async fn fetch_by_get(
        &self,
        scopes: &[String],
        authorization: Option<Secret>,
    ) -> Attempt<BearerToken> {
        let request = Request::new(Method::GET, self.url_for(scopes));
        self.ask(&request, authorization.as_ref()).await
    }

    /// OAuth 2's refresh flow.
    async fn fetch_by_refresh(&self, scopes: &[String], token: &Secret) -> Attempt<BearerToken> {
        let request = Request::new(Method::POST, self.challenge.realm.clone())
            .header(CONTENT_TYPE, "application/x-www-form-urlencoded")
            .body(Body::Bytes(self.refresh_form(scopes, token).into()));

        match self.ask(&request, None).await {
            // A service without that flow takes the token as a password.
            Err(failure) if matches!(failure.status(), Some(404 | 405)) => {
                let authorization = basic_header(IDENTITY_TOKEN_USER, token);
                self.fetch_by_get(scopes, Some(authorization)).await
            }
            outcome => outcome,
        }
    }

    fn url_for(&self, scopes: &[String]) -> Url {
        let mut url = self.challenge.realm.clone();

        let mut query = url.query_pairs_mut();
        if let Some(service) = &self.challenge.service {
            query.append_pair("service", service);
        }
        for scope in scopes {
            query.append_pair("scope", scope);
        }
        drop(query);

        url
    }

    fn refresh_form(&self, scopes: &[String], token: &Secret) -> String {
        let mut form = form_urlencoded::Serializer::new(String::new());
        form.append_pair("grant_type", "refresh_token");
        form.append_pair("refresh_token", token.reveal());
        form.append_pair("client_id", "olm-bundle");
        if let Some(service) = &self.challenge.service {
            form.append_pair("service", service);
        }
        form.append_pair("scope", &scopes.join(" "));
        form.finish()
    }

    /// Sends a request for a token, and follows its redirects.
    async fn ask(
        &self,
        request: &Request<'_>,
        authorization: Option<&Secret>,
    ) -> Attempt<BearerToken> {
        let realm = &self.challenge.realm;
        let mut url = urls::resolve(realm, &request.target)?;

        for _ in 0..=MOST_REDIRECTS {
            let response = if url.origin() == realm.origin() {
                self.host.exchange(request, &url, authorization).await?
            } else {
                // Elsewhere, neither the password nor a form that holds a token goes along.
                let bare = Request::new(Method::GET, url.clone());
                self.host.exchange(&bare, &url, None).await?
            };

            match urls::redirect(&response)? {
                Some(next) => url = urls::resolve_token_service(&url, next.as_str())?,
                None => return self.read_token(response, &url).await,
            }
        }
        Err(urls::too_many_redirects(&url).into())
    }

    async fn read_token(&self, response: Response, url: &Url) -> Attempt<BearerToken> {
        let transport = &self.host.transport;
        if !response.status().is_success() {
            return Err(transport.refusal(response).await);
        }

        let body = transport
            .read_body(response, Limit::TokenBytes, "the token service's answer")
            .await?;
        BearerToken::parse(&body).ok_or_else(|| no_token(url).into())
    }
}

fn text_in<'a>(json: &'a Value, field: &str) -> Option<&'a str> {
    json[field].as_str().filter(|text| !text.is_empty())
}

fn no_token(url: &Url) -> Error {
    let message = format!(
        "the token service at {} answered without a token",
        authority(url)
    );
    Error::new(ErrorKind::Network, message)
        .with_help("check whether a proxy or a sign-in page stands in front of it")
}
