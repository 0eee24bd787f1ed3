//! Reads a challenge: the `WWW-Authenticate` header in which a registry says how to log in.

use http_auth::{ChallengeParser, ChallengeRef};
use reqwest::header::WWW_AUTHENTICATE;
use reqwest::{Response, Url};

use super::request::headers_of;
use super::urls;
use crate::base::error::Result;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Challenge {
    /// Send the user and password with each request.
    Basic,
    /// Fetch a token from a token service, and send that.
    Bearer(BearerChallenge),
}

/// Where to fetch a token, and what for.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct BearerChallenge {
    /// The token service's URL.
    pub(super) realm: Url,
    /// The registry's name at that service.
    pub(super) service: Option<String>,
    /// The rights that the server asked for. They are passed on unparsed.
    pub(super) scopes: Vec<String>,
    /// Whether the token that was sent is valid, but lacks one of those rights.
    pub(super) is_insufficient_scope: bool,
}

impl Challenge {
    /// The best challenge that we can answer: Bearer, else Basic.
    pub(super) fn of(response: &Response) -> Result<Option<Self>> {
        Self::choose(headers_of(response, WWW_AUTHENTICATE), response.url())
    }

    pub(super) fn wants_more_scope(&self) -> bool {
        matches!(self, Self::Bearer(bearer) if bearer.is_insufficient_scope)
    }

    fn choose<'a>(headers: impl Iterator<Item = &'a str>, from: &Url) -> Result<Option<Self>> {
        let mut basic = None;

        for header in headers {
            for challenge in ChallengeParser::new(header).map_while(Result::ok) {
                if challenge.scheme.eq_ignore_ascii_case("basic") {
                    basic = Some(Self::Basic);
                } else if let Some(bearer) = BearerChallenge::read(&challenge, from)? {
                    return Ok(Some(Self::Bearer(bearer)));
                }
            }
        }
        Ok(basic)
    }
}

impl BearerChallenge {
    /// `None` if the challenge has another scheme, or names no token service.
    fn read(challenge: &ChallengeRef<'_>, from: &Url) -> Result<Option<Self>> {
        if !challenge.scheme.eq_ignore_ascii_case("bearer") {
            return Ok(None);
        }
        let Some(realm) = parameter(challenge, "realm") else {
            return Ok(None);
        };

        let scopes = parameter(challenge, "scope").unwrap_or_default();
        let error = parameter(challenge, "error");
        Ok(Some(Self {
            realm: urls::resolve_token_service(from, &realm)?,
            service: parameter(challenge, "service"),
            scopes: scopes.split_whitespace().map(str::to_owned).collect(),
            is_insufficient_scope: error.as_deref() == Some("insufficient_scope"),
        }))
    }
}

fn parameter(challenge: &ChallengeRef<'_>, name: &str) -> Option<String> {
    let mut parameters = challenge.params.iter();
    let (_, value) = parameters.find(|(key, _)| key.eq_ignore_ascii_case(name))?;
    Some(value.to_unescaped())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn choose(headers: &[&str]) -> Option<Challenge> {
        let registry = "https://registry.example/v2/".parse().unwrap();
        Challenge::choose(headers.iter().copied(), &registry).unwrap()
    }

    #[test]
    fn takes_bearer_over_basic_and_ignores_the_rest() {
        assert_eq!(
            choose(&["Negotiate", "BASIC realm=\"a\""]),
            Some(Challenge::Basic)
        );
        assert_eq!(choose(&["Negotiate", "Bearer service=\"no realm\""]), None);

        let header = concat!(
            r#"Basic realm="a", bearer REALM="/token","#,
            r#"scope="repository:a/b:pull,push aws",service="s\"""#,
        );
        let Some(Challenge::Bearer(bearer)) = choose(&[header]) else {
            panic!("no bearer challenge")
        };
        assert_eq!(bearer.realm.as_str(), "https://registry.example/token");
        assert_eq!(bearer.service.as_deref(), Some("s\""));
        assert_eq!(bearer.scopes, ["repository:a/b:pull,push", "aws"]);
    }
}
