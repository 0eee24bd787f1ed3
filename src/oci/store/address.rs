//! The places that a location, as users write it, can name.

use std::fmt;
use std::path::{Path, PathBuf};

use crate::base::error::{Error, ErrorKind, Result};
use crate::base::reference::{Reference, split_host};
use crate::disk;

/// A layout or an archive has its path, and perhaps the name of one image in it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Address {
    Directory(PathBuf),
    /// `REF` or `docker://REF`
    Registry(Reference),
    /// `local:REF`
    Local(Reference),
    /// `oci:DIR[:NAME]`
    Layout(PathBuf, Option<String>),
    /// `oci-archive:FILE[:NAME]`
    OciArchive(PathBuf, Option<String>),
    /// `docker-archive:FILE[:NAME]`
    DockerArchive(PathBuf, Option<String>),
}

impl Address {
    /// A place that may not exist yet. Whatever does not look like a reference is a directory.
    pub(crate) fn parse(text: &str) -> Result<Self> {
        if text.is_empty() {
            return Err(Error::invalid("a location is empty")
                .with_help("check the variable that it came from"));
        }
        if let Some(reference) = text.strip_prefix("docker://") {
            return parse_reference(reference).map(Self::Registry);
        }

        match text.split_once(':') {
            Some(("local", rest)) => parse_reference(rest).map(Self::Local),
            Some((prefix @ "oci", rest)) => parse_on_disk(prefix, rest, Self::Layout),
            Some((prefix @ "oci-archive", rest)) => parse_on_disk(prefix, rest, Self::OciArchive),
            Some((prefix @ "docker-archive", rest)) => {
                parse_on_disk(prefix, rest, Self::DockerArchive)
            }
            _ if is_path(text) => Ok(Self::Directory(text.into())),
            _ => parse_reference(text).map(Self::Registry),
        }
    }

    /// A place to read from.
    pub(crate) fn parse_existing(text: &str) -> Result<Self> {
        let address = Self::parse(text)?;
        let Self::Directory(path) = &address else {
            return Ok(address);
        };

        if disk::is_file(path)? {
            return Err(
                Error::invalid(format!("{text} is a file, not a bundle")).with_help(
                    "name the directory of the bundle or catalog; for an archive, write \
                 oci-archive:FILE or docker-archive:FILE",
                ),
            );
        }
        if !disk::exists(path)? {
            let message = format!("{text} does not exist");
            return Err(Error::new(ErrorKind::NotFound, message).with_help(
                "check the path; an image needs a registry host, a tag or a digest, as in \
                 quay.io/acme/widget-bundle:v1.2.0",
            ));
        }
        Ok(address)
    }
}

fn parse_reference(text: &str) -> Result<Reference> {
    text.parse().map(Reference::or_latest)
}

/// `rest` is `PATH[:NAME]`, and `variant` the kind of address that `prefix` stands for.
fn parse_on_disk(
    prefix: &str,
    rest: &str,
    variant: fn(PathBuf, Option<String>) -> Address,
) -> Result<Address> {
    let (path, name) = split_name(rest);
    if path.is_empty() {
        let message = format!("`{prefix}:{rest}` names no path");
        return Err(Error::invalid(message).with_help(format!("write {prefix}:PATH")));
    }
    Ok(variant(path.into(), name.map(str::to_owned)))
}

/// The name follows the first colon, so that it may hold colons itself. A Windows drive's is not
/// that colon.
fn split_name(text: &str) -> (&str, Option<&str>) {
    let has_drive = cfg!(windows) && text.as_bytes().get(1) == Some(&b':');
    let drive_length = if has_drive { 2 } else { 0 };
    let Some((after_drive, name)) = text[drive_length..].split_once(':') else {
        return (text, None);
    };

    let path = &text[..drive_length + after_drive.len()];
    if name.is_empty() {
        (path, None)
    } else {
        (path, Some(name))
    }
}

fn is_path(text: &str) -> bool {
    let path = Path::new(text);
    if text.starts_with(['.', '/', '~']) || path.is_absolute() || text.contains('\\') {
        return true;
    }

    // An image must be reachable even from a working directory that may not be searched.
    if matches!(disk::exists(path), Ok(true)) {
        return true;
    }

    let has_port_tag_or_digest = text.contains([':', '@']);
    if has_port_tag_or_digest {
        return false;
    }

    // `1.2.0/manifests` has the form of a host and a repository, unless `1.2.0` is a directory.
    match split_host(text) {
        (Some(host), _) => matches!(disk::is_directory(Path::new(host)), Ok(true)),
        (None, _) => true,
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
        if let Some(name) = name {
            write!(f, ":{name}")?;
        }
        Ok(())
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
