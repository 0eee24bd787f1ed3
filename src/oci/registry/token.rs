//! Challenges, and the exchange of credentials for a bearer token.

use std::time::{Duration, Instant};

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use reqwest::header::{CONTENT_TYPE, WWW_AUTHENTICATE};
use reqwest::{Method, Response, Url};
use serde_json::Value;

use super::credentials::{Credential, Secret};
use super::failure::{Attempt, authority};
use super::request::{self, Body, MOST_REDIRECTS, Request};
use super::transport::Transport;
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::limits::Limit;

const DEFAULT_LIFE: u64 = 60;
const LONGEST_LIFE: u64 = 24 * 60 * 60;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Challenge {
    Basic,
    Bearer(Realm),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Realm {
    url: Url,
    service: Option<String>,
    /// What the server asked for. They are passed on unparsed.
    pub(super) scopes: Vec<String>,
    pub(super) is_insufficient_scope: bool,
}

impl Challenge {
    /// The best challenge that we can answer: Bearer, else Basic.
    pub(super) fn of(response: &Response) -> Result<Option<Self>> {
        let values = response
            .headers()
            .get_all(WWW_AUTHENTICATE)
            .into_iter()
            .filter_map(|value| value.to_str().ok());
        Self::choose(values, response.url())
    }

    fn choose<'a>(values: impl Iterator<Item = &'a str>, from: &Url) -> Result<Option<Self>> {
        let mut basic = None;
        for challenge in
            values.flat_map(|value| http_auth::ChallengeParser::new(value).map_while(Result::ok))
        {
            let parameter = |name: &str| {
                challenge
                    .params
                    .iter()
                    .find(|(key, _)| key.eq_ignore_ascii_case(name))
                    .map(|(_, value)| value.to_unescaped())
            };
            if challenge.scheme.eq_ignore_ascii_case("basic") {
                basic = Some(Self::Basic);
            } else if challenge.scheme.eq_ignore_ascii_case("bearer")
                && let Some(realm) = parameter("realm")
            {
                return Ok(Some(Self::Bearer(Realm {
                    url: request::realm_destination(from, &realm)?,
                    service: parameter("service"),
                    scopes: parameter("scope")
                        .unwrap_or_default()
                        .split_whitespace()
                        .map(str::to_owned)
                        .collect(),
                    is_insufficient_scope: parameter("error").as_deref()
                        == Some("insufficient_scope"),
                })));
            }
        }
        Ok(basic)
    }
}

#[derive(Clone, Debug)]
pub(super) struct Token {
    /// The whole `Authorization` header.
    pub(super) header: Secret,
    /// A refresh token that replaces the one that was sent.
    pub(super) refresh: Option<Secret>,
    renew_at: Instant,
}

impl Token {
    pub(super) fn is_fresh(&self) -> bool {
        Instant::now() < self.renew_at
    }
}

pub(super) fn basic_header(user: &str, password: &Secret) -> Secret {
    Secret::new(format!(
        "Basic {}",
        STANDARD.encode(format!("{user}:{}", password.reveal()))
    ))
}

pub(super) fn bearer_header(token: &str) -> Secret {
    Secret::new(format!("Bearer {token}"))
}

impl Realm {
    pub(super) async fn fetch(
        &self,
        transport: &Transport,
        scopes: &[String],
        credential: Option<&Credential>,
        verify: bool,
    ) -> Attempt<Token> {
        let authorization = match credential {
            Some(Credential::Password { user, password }) => Some(basic_header(user, password)),
            Some(Credential::IdentityToken(token)) => {
                match self
                    .exchange(transport, self.refresh_request(scopes, token), None, verify)
                    .await
                {
                    // A service without the refresh flow takes the token as a password.
                    Err(failure) if matches!(failure.status(), Some(404 | 405)) => {
                        Some(basic_header("<token>", token))
                    }
                    outcome => return outcome,
                }
            }
            _ => None,
        };
        let mut url = self.url.clone();
        let service = self.service.iter().map(|service| ("service", service));
        url.query_pairs_mut()
            .extend_pairs(service.chain(scopes.iter().map(|scope| ("scope", scope))));
        self.exchange(
            transport,
            Request::new(Method::GET, url),
            authorization,
            verify,
        )
        .await
    }

    fn refresh_request(&self, scopes: &[String], token: &Secret) -> Request<'static> {
        let mut form = form_urlencoded::Serializer::new(String::new());
        form.extend_pairs([
            ("grant_type", "refresh_token"),
            ("refresh_token", token.reveal()),
            ("client_id", "olm-bundle"),
        ]);
        form.extend_pairs(self.service.iter().map(|service| ("service", service)))
            .append_pair("scope", &scopes.join(" "));
        Request::new(Method::POST, self.url.clone())
            .header(CONTENT_TYPE, "application/x-www-form-urlencoded")
            .body(Body::Bytes(form.finish().into()))
    }

    async fn exchange(
        &self,
        transport: &Transport,
        request: Request<'_>,
        authorization: Option<Secret>,
        verify: bool,
    ) -> Attempt<Token> {
        let mut url = request::destination(&self.url, &request.target)?;
        for _ in 0..=MOST_REDIRECTS {
            let at_home = url.origin() == self.url.origin();
            // Elsewhere, neither the password nor a form that holds a token goes along.
            let stripped = Request::new(Method::GET, "");
            let response = transport
                .execute(
                    if at_home { &request } else { &stripped },
                    &url,
                    authorization.as_ref().filter(|_| at_home),
                    verify,
                )
                .await?;
            match request::redirect(&response)? {
                Some(next) => url = request::realm_destination(&url, next.as_str())?,
                None if response.status().is_success() => {
                    let body = transport
                        .read_body(response, Limit::TokenBytes, "the token service's answer")
                        .await?;
                    return Ok(read_token(&body).ok_or_else(|| no_token(&url))?);
                }
                None => return Err(transport.refusal(response).await),
            }
        }
        Err(request::too_many_redirects(&url).into())
    }
}

fn read_token(body: &[u8]) -> Option<Token> {
    let json: Value = serde_json::from_slice(body).ok()?;
    let text = |field: &str| json[field].as_str().filter(|text| !text.is_empty());
    let life = json["expires_in"]
        .as_u64()
        .filter(|&seconds| seconds > 0)
        .unwrap_or(DEFAULT_LIFE)
        .min(LONGEST_LIFE);
    Some(Token {
        header: bearer_header(text("token").or(text("access_token"))?),
        refresh: text("refresh_token").map(Secret::new),
        // Early, so that a token does not expire under a request that has a large body.
        renew_at: Instant::now() + Duration::from_secs(life) * 3 / 4,
    })
}

fn no_token(url: &Url) -> Error {
    Error::new(
        ErrorKind::Network,
        format!(
            "the token service at {} answered without a token",
            authority(url)
        ),
    )
    .with_help("check whether a proxy or a sign-in page stands in front of it")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn choose(values: &[&str]) -> Option<Challenge> {
        Challenge::choose(
            values.iter().copied(),
            &"https://registry.example/v2/".parse().unwrap(),
        )
        .unwrap()
    }

    #[test]
    fn takes_bearer_over_basic_and_ignores_the_rest() {
        assert_eq!(
            choose(&["Negotiate", "BASIC realm=\"a\""]),
            Some(Challenge::Basic)
        );
        assert_eq!(choose(&["Negotiate", "Bearer service=\"no realm\""]), None);
        let header = r#"Basic realm="a", bearer REALM="/token",scope="repository:a/b:pull,push aws",service="s\"""#;
        let Some(Challenge::Bearer(realm)) = choose(&[header]) else {
            panic!("no bearer challenge")
        };
        assert_eq!(
            (realm.url.as_str(), realm.service.as_deref()),
            ("https://registry.example/token", Some("s\""))
        );
        assert_eq!(realm.scopes, ["repository:a/b:pull,push", "aws"]);
    }
}
