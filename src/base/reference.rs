//! The names of images, such as `quay.io/acme/widget:v1`, and the digests that identify content.

use std::fmt;
use std::net::{IpAddr, Ipv6Addr};
use std::str::FromStr;

use crate::base::error::{Error, Result};
use crate::base::wording::quote;

pub(crate) const DOCKER_HUB: &str = "docker.io";
pub(crate) const LONGEST_TAG: usize = 128;
const LONGEST_NAME: usize = 255;
const REGISTRY_TRANSPORT: &str = "docker://";

/// The hash function behind a digest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) enum Algorithm {
    Sha256,
    Sha384,
    Sha512,
}

impl Algorithm {
    pub(crate) const ALL: [Self; 3] = [Self::Sha256, Self::Sha384, Self::Sha512];

    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Sha256 => "sha256",
            Self::Sha384 => "sha384",
            Self::Sha512 => "sha512",
        }
    }

    fn named(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|known| known.name() == name)
    }

    fn hex_length(self) -> usize {
        match self {
            Self::Sha256 => 64,
            Self::Sha384 => 96,
            Self::Sha512 => 128,
        }
    }
}

/// The hash of some content, as in `sha256:…`. It is checked, so it is safe in a URL and a path.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct Digest {
    algorithm: Algorithm,
    hex: String,
}

impl Digest {
    pub(crate) fn from_hash(algorithm: Algorithm, hash: &[u8]) -> Self {
        Self {
            algorithm,
            hex: hash.iter().map(|byte| format!("{byte:02x}")).collect(),
        }
    }

    pub(crate) fn algorithm(&self) -> Algorithm {
        self.algorithm
    }

    pub(crate) fn hex(&self) -> &str {
        &self.hex
    }

    /// The tag under which registries with no referrers API list what refers to this digest.
    pub(crate) fn as_tag(&self) -> String {
        format!("{}-{}", self.algorithm.name(), &self.hex[..64])
    }

    /// The error completes a sentence about the digest's owner.
    pub(crate) fn parse(text: &str) -> Result<Self, String> {
        let (name, hex) = text.split_once(':').unwrap_or((text, ""));
        let Some(algorithm) = Algorithm::named(name) else {
            return Err(format!(
                "the digest {} does not start with sha256:, sha384: or sha512:",
                quote(text)
            ));
        };

        let length = algorithm.hex_length();
        if hex.len() != length || !is_lower_hex(hex) {
            return Err(format!(
                "a {name} digest has {length} lower-case hexadecimal digits"
            ));
        }

        Ok(Self {
            algorithm,
            hex: hex.to_owned(),
        })
    }
}

impl fmt::Display for Digest {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.algorithm.name(), self.hex)
    }
}

/// The name of an image in a registry: `HOST/PATH[:TAG][@DIGEST]`.
///
/// A name with no host is on Docker Hub, and is displayed in full.
///
/// ```
/// # #[cfg(feature = "registry")] {
/// let reference: olm_bundle::Reference = "acme/widget-bundle:v1.2.0".parse().unwrap();
/// assert_eq!(reference.to_string(), "docker.io/acme/widget-bundle:v1.2.0");
/// # }
/// ```
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[cfg_attr(not(feature = "registry"), allow(unreachable_pub))]
pub struct Reference {
    host: String,
    repository: String,
    tag: Option<String>,
    digest: Option<Digest>,
}

impl Reference {
    /// The error says what is wrong without repeating the text.
    pub(crate) fn parse(text: &str) -> Result<Self, String> {
        if text.len() == 64 && is_lower_hex(text) {
            return Err("64 hexadecimal digits are an image id, not a name".into());
        }
        if text.contains("://") {
            return Err("a reference has no scheme such as https://".into());
        }

        let (name, digest) = split_digest(text)?;
        let (name, tag) = split_tag(name);
        let (host, path) = split_host(name);

        if let Some(tag) = tag {
            check_tag(tag)?;
        }
        if let Some(host) = host {
            check_host(host)?;
        }
        check_path(path)?;

        let host = host.map_or(DOCKER_HUB, canonical_host);
        let is_official_image = host == DOCKER_HUB && !path.contains('/');
        let repository = if is_official_image {
            format!("library/{path}")
        } else {
            path.to_owned()
        };

        let reference = Self {
            host: host.to_owned(),
            repository,
            tag: tag.map(str::to_owned),
            digest,
        };
        if reference.name().len() > LONGEST_NAME {
            return Err(format!("the name is longer than {LONGEST_NAME} bytes"));
        }
        Ok(reference)
    }

    /// With its port, if it has one.
    pub(crate) fn host(&self) -> &str {
        &self.host
    }

    /// The path on the host, as in `acme/widget`.
    pub(crate) fn repository(&self) -> &str {
        &self.repository
    }

    /// The host and repository.
    pub(crate) fn name(&self) -> String {
        format!("{}/{}", self.host, self.repository)
    }

    pub(crate) fn tag(&self) -> Option<&str> {
        self.tag.as_deref()
    }

    pub(crate) fn digest(&self) -> Option<&Digest> {
        self.digest.as_ref()
    }

    /// Whether this names a whole repository: it has neither a tag nor a digest.
    pub(crate) fn is_repository(&self) -> bool {
        self.tag.is_none() && self.digest.is_none()
    }

    /// The repository alone, with no tag and no digest.
    pub(crate) fn to_repository(&self) -> Self {
        Self {
            host: self.host.clone(),
            repository: self.repository.clone(),
            tag: None,
            digest: None,
        }
    }

    /// The same repository with this tag, which must be valid, and no digest.
    pub(crate) fn at_tag(&self, tag: &str) -> Self {
        Self {
            tag: Some(tag.to_owned()),
            ..self.to_repository()
        }
    }

    /// The same repository with this digest and no tag.
    pub(crate) fn at_digest(&self, digest: &Digest) -> Self {
        self.to_repository().with_digest(digest)
    }

    /// Sets the digest, and keeps the tag if there is one.
    pub(crate) fn with_digest(mut self, digest: &Digest) -> Self {
        self.digest = Some(digest.clone());
        self
    }

    /// What decides the content: the digest if there is one, and else the tag.
    pub(crate) fn essence(mut self) -> Self {
        if self.digest.is_some() {
            self.tag = None;
        }
        self.or_latest()
    }

    /// Adds the tag `latest` if there is neither tag nor digest.
    pub(crate) fn or_latest(mut self) -> Self {
        if self.is_repository() {
            self.tag = Some("latest".into());
        }
        self
    }
}

impl FromStr for Reference {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        Self::parse(text).map_err(|cause| {
            let message = format!("{} is not an image reference: {cause}", quote(text));
            let help = "write HOST/PATH[:TAG][@DIGEST], as in quay.io/acme/widget-bundle:v1.2.0";
            Error::invalid(message).with_help(help)
        })
    }
}

impl fmt::Display for Reference {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.host, self.repository)?;
        if let Some(tag) = &self.tag {
            write!(f, ":{tag}")?;
        }
        if let Some(digest) = &self.digest {
            write!(f, "@{digest}")?;
        }
        Ok(())
    }
}

fn check_tag(tag: &str) -> Result<(), String> {
    if is_tag(tag) {
        return Ok(());
    }
    Err(format!(
        "the tag {} must be 1 to {LONGEST_TAG} letters, digits, `_`, `.` or `-`, \
         and not start with `.` or `-`",
        quote(tag)
    ))
}

fn check_host(host: &str) -> Result<(), String> {
    if is_host(host) {
        return Ok(());
    }
    let host = quote(host);
    Err(format!("{host} is not a host name with an optional port"))
}

fn check_path(path: &str) -> Result<(), String> {
    for part in path.split('/') {
        if part.is_empty() {
            return Err("a part of the name is empty".into());
        }
        if !is_path_part(part) {
            return Err(format!(
                "{} must be lower-case letters and digits, joined by `.`, `_` or `-`",
                quote(part)
            ));
        }
    }
    Ok(())
}

fn split_digest(text: &str) -> Result<(&str, Option<Digest>), String> {
    match text.split_once('@') {
        Some((name, digest)) => Ok((name, Some(Digest::parse(digest)?))),
        None => Ok((text, None)),
    }
}

/// A name with no digest, apart from its tag. A colon that a `/` follows belongs to a port.
pub(crate) fn split_tag(name: &str) -> (&str, Option<&str>) {
    match name.rsplit_once(':') {
        Some((untagged, tag)) if !tag.contains('/') => (untagged, Some(tag)),
        _ => (name, None),
    }
}

/// The text without the `docker://` that skopeo and podman put before a name in a registry.
pub(crate) fn without_transport(text: &str) -> &str {
    text.trim_start_matches(REGISTRY_TRANSPORT)
}

/// Docker's rule: the first part is a host only if it has a dot or a port, or is `localhost`.
pub(crate) fn split_host(name: &str) -> (Option<&str>, &str) {
    match name.split_once('/') {
        Some((first, rest)) if first.contains(['.', ':']) || first == "localhost" => {
            (Some(first), rest)
        }
        _ => (None, name),
    }
}

/// The rest of a reference after a prefix of whole parts. A port is part of its host.
pub(crate) fn after_prefix<'a>(name: &'a str, prefix: &str) -> Option<&'a str> {
    let rest = name.strip_prefix(prefix)?;

    let ends_a_part = rest.is_empty() || rest.starts_with('/');
    let ends_the_repository = prefix.contains('/') && rest.starts_with([':', '@']);
    (ends_a_part || ends_the_repository).then_some(rest)
}

/// Each prefix that [`after_prefix`] takes, the longest first.
pub(crate) fn prefixes_of(name: &str) -> impl Iterator<Item = &str> {
    let shorter = name
        .rmatch_indices(['/', ':', '@'])
        .map(|(end, _)| &name[..end]);
    [name]
        .into_iter()
        .chain(shorter)
        .filter(move |prefix| after_prefix(name, prefix).is_some())
}

/// One spelling for Docker Hub's several.
pub(crate) fn canonical_host(host: &str) -> &str {
    if matches!(host, "index.docker.io" | "registry-1.docker.io") {
        DOCKER_HUB
    } else {
        host
    }
}

/// The host without its port, and the port.
pub(crate) fn split_port(host: &str) -> (&str, Option<&str>) {
    match host.rsplit_once(':') {
        Some((name, port)) if !port.contains(']') => (name, Some(port)),
        _ => (host, None),
    }
}

/// Whether a host, with or without a port, is this machine.
pub(crate) fn is_loopback(host: &str) -> bool {
    let (name, _) = split_port(host);
    let name = name.trim_matches(['[', ']']);

    match name.parse::<IpAddr>() {
        Ok(address) => address.to_canonical().is_loopback(),
        Err(_) => name.eq_ignore_ascii_case("localhost"),
    }
}

/// Whether this is a host name or an address, with or without a port.
pub(crate) fn is_host(host: &str) -> bool {
    let (name, port) = split_port(host);
    is_host_name(name) && port.is_none_or(is_port)
}

fn is_host_name(name: &str) -> bool {
    if let Some(rest) = name.strip_prefix('[')
        && let Some(address) = rest.strip_suffix(']')
    {
        return address.parse::<Ipv6Addr>().is_ok();
    }
    name.split('.').all(is_host_label)
}

fn is_host_label(label: &str) -> bool {
    if label.is_empty() || label.starts_with('-') || label.ends_with('-') {
        return false;
    }
    label
        .bytes()
        .all(|byte| byte.is_ascii_alphanumeric() || byte == b'-')
}

fn is_port(port: &str) -> bool {
    !port.is_empty() && port.bytes().all(|byte| byte.is_ascii_digit())
}

pub(crate) fn is_tag(tag: &str) -> bool {
    if tag.is_empty() || tag.len() > LONGEST_TAG || tag.starts_with(['.', '-']) {
        return false;
    }
    tag.bytes()
        .all(|byte| byte.is_ascii_alphanumeric() || b"_.-".contains(&byte))
}

/// Words of lower-case letters and digits, with separators between them.
fn is_path_part(part: &str) -> bool {
    part.starts_with(is_word_character)
        && part.ends_with(is_word_character)
        && part.split(is_word_character).all(is_separator)
}

fn is_word_character(character: char) -> bool {
    character.is_ascii_lowercase() || character.is_ascii_digit()
}

/// What may stand between two letters: `.`, `_`, `__`, or any number of dashes.
fn is_separator(text: &str) -> bool {
    matches!(text, "." | "_" | "__") || text.bytes().all(|byte| byte == b'-')
}

fn is_lower_hex(text: &str) -> bool {
    text.bytes()
        .all(|byte| matches!(byte, b'0'..=b'9' | b'a'..=b'f'))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn expands_names_as_docker_does() {
        let digest = format!("sha512:{}", "a".repeat(128));
        for (text, full) in [
            ("busybox", "docker.io/library/busybox"),
            ("index.docker.io/busybox:1", "docker.io/library/busybox:1"),
            ("acme/a__b--c.d:_V1", "docker.io/acme/a__b--c.d:_V1"),
            ("localhost/a", "localhost/a"),
            ("localhost:5000", "docker.io/library/localhost:5000"),
            ("Quay.IO:443/a/b/c", "Quay.IO:443/a/b/c"),
            ("[::1]:5000/a:v1", "[::1]:5000/a:v1"),
            ("[::1]/a", "[::1]/a"),
            (
                &format!("h.io/a:v1@{digest}"),
                &format!("h.io/a:v1@{digest}"),
            ),
        ] {
            assert_eq!(Reference::parse(text).unwrap().to_string(), full);
        }
    }

    #[test]
    fn gives_its_repository_alone_or_at_a_tag_or_digest() {
        let digest = Digest::from_hash(Algorithm::Sha256, &[0; 32]);
        let image = Reference::parse("h.io/a:v1").unwrap().with_digest(&digest);

        assert_eq!(image.to_string(), format!("h.io/a:v1@{digest}"));
        assert_eq!(image.at_tag("v2").to_string(), "h.io/a:v2");
        assert_eq!(
            image.at_digest(&digest).to_string(),
            format!("h.io/a@{digest}")
        );
        assert!(!image.is_repository());
        assert!(image.to_repository().is_repository());
    }

    #[test]
    fn refuses_what_registries_refuse() {
        let long = format!("h.io/{}", "a".repeat(251));
        let upper_digest = format!("a@sha256:{}", "A".repeat(64));
        for text in [
            "",
            "NOT A REF",
            "h.io/Acme",
            "h.io/a:1.0.0+b1",
            "h.io/a:",
            "h.io//a",
            "h.io/a___b",
            "h.io/a.-b",
            "-h.io/a",
            "h.io:x/a",
            "https://h.io/a",
            "a@sha256:abc",
            "a@md5:00",
            "[zz]/a:1",
            &"a".repeat(64),
            &long,
            &upper_digest,
        ] {
            assert!(Reference::parse(text).is_err(), "{text}");
        }
        assert!(Reference::parse(&long[..255]).is_ok());
    }
}
