//! The URLs that a server sends us to, and which of them are not to be followed.

use std::net::IpAddr;

use reqwest::header::LOCATION;
use reqwest::{Response, Url};

use super::request::header_of;
use crate::base::error::{Error, ErrorKind, Result};

pub(super) const MOST_REDIRECTS: usize = 10;

/// The host, with its port unless that is the scheme's. Unlike the query, it is never secret.
pub(super) fn authority(url: &Url) -> String {
    let host = url.host_str().unwrap_or_default();
    match url.port() {
        Some(port) => format!("{host}:{port}"),
        None => host.to_owned(),
    }
}

/// The `Location` of a response, resolved against the URL that gave it.
pub(super) fn location(response: &Response) -> Result<Option<Url>> {
    match header_of(response, LOCATION.as_str()) {
        Some(target) => resolve(response.url(), target).map(Some),
        None => Ok(None),
    }
}

/// Where a response redirects to, if it does.
pub(super) fn redirect(response: &Response) -> Result<Option<Url>> {
    match response.status().as_u16() {
        301..=303 | 307 | 308 => location(response),
        _ => Ok(None),
    }
}

pub(super) fn too_many_redirects(url: &Url) -> Error {
    let message = format!(
        "{} redirects more than {MOST_REDIRECTS} times",
        authority(url)
    );
    Error::new(ErrorKind::Network, message)
        .with_help("check the registry's address, and the proxy in front of it")
}

/// Resolves a URL that the server at `from` chose, and drops any user and password in it.
pub(super) fn resolve(from: &Url, target: &str) -> Result<Url> {
    let mut url = match from.join(target) {
        Ok(url) if matches!(url.scheme(), "http" | "https") => url,
        _ => return Err(not_followed(from, "something that is not an HTTP address")),
    };

    // Link-local addresses are where clouds hand out their machines' credentials.
    if is_link_local(&url) && url.host_str() != from.host_str() {
        let address = format!("the link-local address {}", authority(&url));
        return Err(not_followed(from, &address));
    }

    // An HTTP URL always has a host, so these cannot fail.
    let _ = url.set_username("");
    let _ = url.set_password(None);
    Ok(url)
}

/// As `resolve`, for a token service, which is sent the user's password.
pub(super) fn resolve_token_service(from: &Url, target: &str) -> Result<Url> {
    let url = resolve(from, target)?;
    if from.scheme() == "https" && url.scheme() != "https" {
        let message = format!(
            "{} wants a login at {} over plain HTTP",
            authority(from),
            authority(&url)
        );
        return Err(Error::new(ErrorKind::Denied, message)
            .with_help("have the registry name an HTTPS token service"));
    }
    Ok(url)
}

/// Adds a parameter and leaves the rest of the query as it is, since it may be signed.
pub(super) fn with_parameter(url: &Url, parameter: &str) -> String {
    let query = match url.query() {
        None | Some("") => parameter.to_owned(),
        Some(query) => format!("{query}&{parameter}"),
    };

    let mut url = url.clone();
    url.set_query(Some(&query));
    url.into()
}

fn not_followed(from: &Url, what: &str) -> Error {
    let message = format!("{} points to {what}", authority(from));
    Error::new(ErrorKind::Network, message)
        .with_help("the registry is misconfigured, or not to be trusted")
}

fn is_link_local(url: &Url) -> bool {
    let host = url.host_str().unwrap_or_default().trim_matches(['[', ']']);
    let Ok(address) = host.parse::<IpAddr>() else {
        return false;
    };

    match address.to_canonical() {
        IpAddr::V4(address) => address.is_link_local(),
        IpAddr::V6(address) => address.is_unicast_link_local(),
    }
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

        for (target, resolved) in [
            ("/token?a=b", "https://registry.example/token?a=b"),
            ("https://u:p@auth.example/t", "https://auth.example/t"),
        ] {
            let service = resolve_token_service(&registry, target).unwrap();
            assert_eq!(service.as_str(), resolved);
        }

        for target in [
            "http://auth.example/t",
            "https://169.254.0.1/",
            "https://0xa9fe0001/",
            "https://[fe80::1]/",
            "https://[::ffff:169.254.0.1]/",
            "file:///t",
        ] {
            assert!(
                resolve_token_service(&registry, target).is_err(),
                "{target}"
            );
        }
    }

    #[test]
    fn a_subdomain_or_another_port_is_another_origin() {
        let registry = url("https://registry.example/v2/");

        for (target, is_same) in [
            ("/x", true),
            ("https://registry.example:443/", true),
            ("https://s3.registry.example/", false),
            ("//registry.example:8443/", false),
            ("http://registry.example/", false),
        ] {
            let origin = resolve(&registry, target).unwrap().origin();
            assert_eq!(origin == registry.origin(), is_same, "{target}");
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
