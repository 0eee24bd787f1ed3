//! The part of a registry that a mirror's repositories go under.

use std::fmt;

use crate::base::error::{Error, Result};
use crate::base::hint::MirrorHint;
use crate::base::reference::{Reference, canonical_host, is_host, split_host, without_transport};
use crate::base::wording::quote;

/// `HOST[/PATH]`, in its one spelling.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct RegistryPrefix(String);

impl RegistryPrefix {
    /// Checks a prefix as a user wrote it.
    pub(crate) fn parse(text: &str) -> Result<Self> {
        let prefix = without_transport(text).trim_end_matches('/');
        if prefix.contains("://") {
            return Err(refusal(text, "has a scheme").with_hint(MirrorHint::DropScheme));
        }

        let end_of_host = prefix.find('/').unwrap_or(prefix.len());
        let (host, path) = prefix.split_at(end_of_host);
        if !is_registry_host(host) {
            return Err(refusal(text, "does not start with a registry's host"));
        }
        if path.contains([':', '@']) {
            let fault = "has a tag or digest, but each image keeps its own";
            return Err(refusal(text, fault));
        }
        if let Err(cause) = Reference::parse(&format!("{prefix}/a")) {
            return Err(refusal(text, &format!("is malformed: {cause}")));
        }

        Ok(Self(format!("{}{path}", canonical_host(host))))
    }

    /// How many components its path has.
    pub(super) fn components(&self) -> usize {
        self.0.matches('/').count()
    }

    pub(crate) fn host(&self) -> &str {
        self.0.split('/').next().unwrap_or(&self.0)
    }
}

impl fmt::Display for RegistryPrefix {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

/// A single word, such as `mirror`, is a valid host, but a reference takes it for a path.
fn is_registry_host(text: &str) -> bool {
    let as_reference = format!("{text}/");
    let (host, _path) = split_host(&as_reference);
    is_host(text) && host.is_some()
}

fn refusal(text: &str, fault: &str) -> Error {
    Error::invalid(format!("the destination {} {fault}", quote(text))).with_help(
        "write HOST[/PREFIX], as in mirror.example:5000/operators, or oci:DIR for a directory",
    )
}
