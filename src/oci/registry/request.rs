//! A request that can be sent any number of times, and where a server may send it next.

use std::net::IpAddr;

use bytes::Bytes;
use futures_util::stream::BoxStream;
use reqwest::header::{HeaderName, LOCATION};
use reqwest::{Method, Response, Url};

use super::failure::{authority, header};
use crate::base::error::{Error, ErrorKind, Result};

pub(super) const MOST_REDIRECTS: usize = 10;

pub(crate) type BlobStream = BoxStream<'static, Result<Bytes>>;

/// Opens content from its start. A stream cannot be replayed, so each try opens its own.
pub(crate) type Open<'a> = &'a (dyn Fn() -> BlobStream + Send + Sync);

#[derive(Clone)]
pub(super) enum Body<'a> {
    Empty,
    Bytes(Bytes),
    Stream { size: u64, open: Open<'a> },
}

#[derive(Clone)]
pub(super) struct Request<'a> {
    pub(super) method: Method,
    /// A path on the registry, or a whole URL that it gave.
    pub(super) target: String,
    pub(super) headers: Vec<(HeaderName, String)>,
    pub(super) body: Body<'a>,
    /// A scope that the token needs beside the repository's own.
    pub(super) extra_scope: Option<String>,
}

impl<'a> Request<'a> {
    pub(super) fn new(method: Method, target: impl Into<String>) -> Self {
        Self {
            method,
            target: target.into(),
            headers: Vec::new(),
            body: Body::Empty,
            extra_scope: None,
        }
    }

    pub(super) fn header(mut self, name: HeaderName, value: impl Into<String>) -> Self {
        self.headers.push((name, value.into()));
        self
    }

    pub(super) fn body(self, body: Body<'a>) -> Self {
        Self { body, ..self }
    }
}

/// The `Location` of a response, resolved against the URL that gave it.
pub(super) fn location(response: &Response) -> Result<Option<Url>> {
    header(response.headers(), LOCATION.as_str())
        .map(|target| destination(response.url(), target))
        .transpose()
}

pub(super) fn redirect(response: &Response) -> Result<Option<Url>> {
    if matches!(response.status().as_u16(), 301..=303 | 307 | 308) {
        location(response)
    } else {
        Ok(None)
    }
}

pub(super) fn too_many_redirects(url: &Url) -> Error {
    Error::new(
        ErrorKind::Network,
        format!(
            "{} redirects more than {MOST_REDIRECTS} times",
            authority(url)
        ),
    )
    .with_help("check the registry's address, and the proxy in front of it")
}

/// Resolves a URL that a server chose. Link-local addresses are where clouds hand out their machines' credentials.
pub(super) fn destination(from: &Url, target: &str) -> Result<Url> {
    let refused = |what: &str| {
        Error::new(
            ErrorKind::Network,
            format!("{} points to {what}", authority(from)),
        )
        .with_help("the registry is misconfigured, or not to be trusted")
    };
    let mut url = from
        .join(target)
        .ok()
        .filter(|url| matches!(url.scheme(), "http" | "https"))
        .ok_or_else(|| refused("something that is not an HTTP address"))?;
    if is_link_local(&url) && url.host_str() != from.host_str() {
        return Err(refused(&format!(
            "the link-local address {}",
            authority(&url)
        )));
    }
    // An HTTP URL always has a host, so these cannot fail.
    let _ = (url.set_username(""), url.set_password(None));
    Ok(url)
}

/// As `destination`, for a token service, which is sent the user's password.
pub(super) fn realm_destination(from: &Url, target: &str) -> Result<Url> {
    let url = destination(from, target)?;
    if from.scheme() == "https" && url.scheme() != "https" {
        return Err(Error::new(
            ErrorKind::Denied,
            format!(
                "{} wants a login at {} over plain HTTP",
                authority(from),
                authority(&url)
            ),
        )
        .with_help("have the registry name an HTTPS token service"));
    }
    Ok(url)
}

fn is_link_local(url: &Url) -> bool {
    match url
        .host_str()
        .unwrap_or_default()
        .trim_matches(['[', ']'])
        .parse::<IpAddr>()
        .map(|address| address.to_canonical())
    {
        Ok(IpAddr::V4(address)) => address.is_link_local(),
        Ok(IpAddr::V6(address)) => address.is_unicast_link_local(),
        Err(_) => false,
    }
}

/// Adds a parameter and leaves the rest of the query as it is, since it may be signed.
pub(super) fn with_parameter(url: &Url, parameter: &str) -> String {
    let mut url = url.clone();
    url.set_query(Some(
        &url.query()
            .filter(|query| !query.is_empty())
            .map_or(parameter.to_owned(), |query| format!("{query}&{parameter}")),
    ));
    url.into()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn url(text: &str) -> Url {
        text.parse().unwrap()
    }

    #[test]
    fn a_realm_may_not_downgrade_or_be_link_local() {
        let registry = url("https://registry.example/v2/");
        assert_eq!(
            realm_destination(&registry, "/token?a=b").unwrap().as_str(),
            "https://registry.example/token?a=b"
        );
        assert_eq!(
            realm_destination(&registry, "https://u:p@auth.example/t")
                .unwrap()
                .as_str(),
            "https://auth.example/t"
        );
        for target in [
            "http://auth.example/t",
            "https://169.254.0.1/",
            "https://0xa9fe0001/",
            "https://[fe80::1]/",
            "https://[::ffff:169.254.0.1]/",
            "file:///t",
        ] {
            assert!(realm_destination(&registry, target).is_err(), "{target}");
        }
    }

    #[test]
    fn a_subdomain_or_another_port_is_another_origin() {
        let registry = url("https://registry.example/v2/");
        for (target, same) in [
            ("/x", true),
            ("https://registry.example:443/", true),
            ("https://s3.registry.example/", false),
            ("//registry.example:8443/", false),
            ("http://registry.example/", false),
        ] {
            assert_eq!(
                destination(&registry, target).unwrap().origin() == registry.origin(),
                same,
                "{target}"
            );
        }
    }

    #[test]
    fn a_signed_query_is_not_encoded_again() {
        assert_eq!(
            with_parameter(&url("https://h/u?_state=a%3D%2f+b"), "digest=d"),
            "https://h/u?_state=a%3D%2f+b&digest=d"
        );
        assert_eq!(
            with_parameter(&url("https://h/u"), "digest=d"),
            "https://h/u?digest=d"
        );
    }
}
