//! The names that credentials are kept under: a host, perhaps with a path.

use std::fmt;

use crate::base::error::{Error, Result};
use crate::base::reference::{Reference, canonical_host, is_host};

/// The name under which Docker keeps Docker Hub's login.
pub(super) const DOCKER_HUB_KEY: &str = "https://index.docker.io/v1/";

/// A well-formed key in its one spelling, as in `quay.io` or `quay.io/acme`.
pub(crate) struct CredentialKey(String);

impl CredentialKey {
    pub(crate) fn parse(text: &str) -> Result<Self> {
        let key = normalised(text);
        let host = host_of(&key);
        let path = &key[host.len()..];

        if !is_host(host) || !(path.is_empty() || is_repository_path(path)) {
            // The text is not repeated, since it may be a URL with a password.
            return Err(Error::invalid("the registry's name is malformed")
                .with_help("write HOST[:PORT] or HOST/PATH, with no user and no tag"));
        }
        Ok(Self(key))
    }

    pub(crate) fn as_str(&self) -> &str {
        &self.0
    }

    pub(crate) fn host(&self) -> &str {
        host_of(&self.0)
    }
}

impl fmt::Display for CredentialKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

/// A key that is a URL stands for its host alone, and all of Docker Hub's names for one.
pub(super) fn normalised(key: &str) -> String {
    let name = match key.split_once("://") {
        Some((_, after_scheme)) => host_of(after_scheme),
        None => key.trim_end_matches('/'),
    };

    let host = host_of(name);
    let path = &name[host.len()..];
    format!("{}{path}", canonical_host(host))
}

pub(super) fn host_of(name: &str) -> &str {
    name.split('/').next().unwrap_or(name)
}

/// `path` begins with a slash.
fn is_repository_path(path: &str) -> bool {
    match Reference::parse(&format!("localhost{path}")) {
        Ok(reference) => reference.tag().is_none() && reference.digest().is_none(),
        Err(_) => false,
    }
}
