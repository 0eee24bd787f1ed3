//! The places that a command line can name.

use std::fmt;
use std::path::{Path, PathBuf};

use crate::base::error::{Error, ErrorKind, Result};
use crate::base::reference::{Reference, split_host};

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Address {
    Directory(PathBuf),
    Registry(Reference),
    Local(Reference),
    Layout(PathBuf, Option<String>),
    OciArchive(PathBuf, Option<String>),
    DockerArchive(PathBuf, Option<String>),
}

impl Address {
    /// A place that may not exist yet. Whatever does not look like a reference is a directory.
    pub(crate) fn parse(text: &str) -> Result<Self> {
        if text.is_empty() {
            return Err(Error::invalid("a location is empty")
                .with_help("check the variable that it came from"));
        }
        let Some(prefixed) = Self::parse_prefixed(text) else {
            return if is_path(text) {
                Ok(Self::Directory(text.into()))
            } else {
                Ok(Self::Registry(text.parse::<Reference>()?.or_latest()))
            };
        };
        prefixed
    }

    /// A place to read from.
    pub(crate) fn parse_existing(text: &str) -> Result<Self> {
        match Self::parse(text)? {
            Self::Directory(path) if path.is_file() => Err(Error::invalid(format!("{text} is a file, not a bundle"))
                .with_help("name the directory of the bundle or catalog; for an archive, write oci-archive:FILE or docker-archive:FILE")),
            Self::Directory(path) if path.try_exists().is_ok_and(|exists| !exists) => {
                Err(Error::new(ErrorKind::NotFound, format!("{text} does not exist"))
                    .with_help("check the path; an image needs a registry host, a tag or a digest, as in quay.io/acme/widget-bundle:v1.2.0"))
            }
            address => Ok(address),
        }
    }

    fn parse_prefixed(text: &str) -> Option<Result<Self>> {
        let (prefix, rest) = text.split_once(':')?;
        let reference = |text: &str| text.parse().map(Reference::or_latest);
        let on_disk = |make: fn(PathBuf, Option<String>) -> Self| match split_name(rest) {
            ("", _) => Err(Error::invalid(format!("`{text}` names no path"))
                .with_help(format!("write {prefix}:PATH"))),
            (path, name) => Ok(make(path.into(), name.map(str::to_owned))),
        };
        Some(match prefix {
            "docker" => reference(rest.strip_prefix("//")?).map(Self::Registry),
            "local" => reference(rest).map(Self::Local),
            "oci" => on_disk(Self::Layout),
            "oci-archive" => on_disk(Self::OciArchive),
            "docker-archive" => on_disk(Self::DockerArchive),
            _ => return None,
        })
    }
}

fn is_path(text: &str) -> bool {
    let first = text.split('/').next().unwrap_or(text);
    let looks_like_reference = split_host(text).0.is_some() || text.contains([':', '@']);
    let path = Path::new(text);
    let looks_like_path =
        text.starts_with(['.', '/', '~']) || path.is_absolute() || text.contains('\\');
    // `1.2.0/manifests` has the form of a host and a repository, but not if `1.2.0` is a directory here.
    path.exists()
        || looks_like_path
        || !looks_like_reference
        || (!text.contains([':', '@']) && Path::new(first).is_dir())
}

/// The name follows the first colon, so that it may hold colons itself. A Windows drive's is not that colon.
fn split_name(text: &str) -> (&str, Option<&str>) {
    let skipped = if cfg!(windows) && text.as_bytes().get(1) == Some(&b':') {
        2
    } else {
        0
    };
    match text[skipped..].split_once(':') {
        Some((path, name)) => (
            &text[..skipped + path.len()],
            Some(name).filter(|name| !name.is_empty()),
        ),
        None => (text, None),
    }
}

impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (prefix, path, name) = match self {
            Self::Directory(path) => return write!(f, "{}", path.display()),
            Self::Registry(reference) => return write!(f, "{reference}"),
            Self::Local(reference) => return write!(f, "local:{reference}"),
            Self::Layout(path, name) => ("oci", path, name),
            Self::OciArchive(path, name) => ("oci-archive", path, name),
            Self::DockerArchive(path, name) => ("docker-archive", path, name),
        };
        write!(f, "{prefix}:{}", path.display())?;
        name.iter().try_for_each(|name| write!(f, ":{name}"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_form_is_told_apart() {
        for (text, shown) in [
            ("quay.io/a/b", "quay.io/a/b:latest"),
            ("a/b:v1", "docker.io/a/b:v1"),
            ("docker://busybox", "docker.io/library/busybox:latest"),
            ("docker:24", "docker.io/library/docker:24"),
            ("local:h.io/a:v1", "local:h.io/a:v1"),
            ("oci:out:", "oci:out"),
        ] {
            assert_eq!(Address::parse(text).unwrap().to_string(), shown);
        }
        assert_eq!(
            Address::parse("oci:a/b:h.io:1/c:v1").unwrap(),
            Address::Layout("a/b".into(), Some("h.io:1/c:v1".into()))
        );
    }

    #[test]
    fn a_mistyped_path_is_never_looked_up() {
        for text in [
            "bundel",
            "operators/widget/1.2.0",
            "./no/such:dir",
            "../no.such/dir",
            "/no/such",
            "no such/é",
        ] {
            assert_eq!(
                Address::parse_existing(text).unwrap_err().kind(),
                ErrorKind::NotFound,
                "{text}"
            );
        }
        assert!(
            Address::parse_existing("Cargo.toml")
                .unwrap_err()
                .message()
                .contains("is a file")
        );
    }
}
