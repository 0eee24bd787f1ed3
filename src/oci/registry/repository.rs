//! One repository of a registry, and its manifests.

use std::sync::Arc;

use bytes::Bytes;
use futures_util::TryFutureExt;
use reqwest::header::{ACCEPT, CONTENT_TYPE};
use reqwest::{Method, Response};

use super::auth::Login;
use super::failure::{Attempt, Cause, Failure, header};
use super::host::Host;
use super::request::{Body, Request};
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::limits::Limit;
use crate::base::reference::{Digest, Reference};
use crate::base::sync::lock;
use crate::oci::image::{Descriptor, MANIFEST_TYPES, RawManifest, digest_of};

const DIGEST_HEADER: &str = "docker-content-digest";

#[derive(Clone)]
pub(crate) struct Repository {
    pub(super) host: Arc<Host>,
    pub(super) login: Arc<Login>,
    pub(super) reference: Reference,
}

pub(crate) struct ManifestReceipt {
    /// Whether the registry itself lists the manifest among its subject's referrers.
    pub(super) is_listed: bool,
}

/// What a repository is asked for a manifest by.
#[derive(Clone, Copy, Debug)]
pub(crate) enum ManifestName<'a> {
    Tag(&'a str),
    Digest(&'a Digest),
}

impl<'a> ManifestName<'a> {
    /// A reference's digest if it has one, else its tag.
    pub(crate) fn of(reference: &'a Reference) -> Self {
        match reference.digest() {
            Some(digest) => Self::Digest(digest),
            None => Self::Tag(reference.tag().unwrap_or("latest")),
        }
    }

    pub(crate) fn tag_or_digest(tag: Option<&'a str>, digest: &'a Digest) -> Self {
        tag.map_or(Self::Digest(digest), Self::Tag)
    }

    fn parts(self) -> (Option<&'a str>, Option<&'a Digest>) {
        match self {
            Self::Tag(tag) => (Some(tag), None),
            Self::Digest(digest) => (None, Some(digest)),
        }
    }
}

impl Repository {
    /// The name under which it is asked, which is a mirror's if it is one.
    pub(crate) fn reference(&self) -> &Reference {
        &self.reference
    }

    /// The host and the path, as in `quay.io/acme/widget`.
    pub(crate) fn name(&self) -> String {
        self.reference.name()
    }

    pub(crate) fn host_name(&self) -> &str {
        self.reference.host()
    }

    pub(crate) fn is_insecure(&self) -> bool {
        self.host.is_insecure()
    }

    /// Content that was read a moment ago, with its media type.
    pub(super) fn recent(&self, digest: &Digest) -> Option<(Bytes, String)> {
        lock(&self.host.transport.recent).get(&(self.reference.name(), digest.clone()))
    }

    /// Keeps verified content for a later read, as far as the settings give room.
    pub(crate) fn keep_recent(&self, descriptor: &Descriptor, content: &[u8]) {
        let (transport, key) = (
            &self.host.transport,
            (self.reference.name(), descriptor.digest.clone()),
        );
        lock(&transport.recent).keep(
            key,
            content,
            &descriptor.media_type,
            transport.settings.recent_bytes,
        );
    }

    pub(super) fn request<'a>(&self, method: Method, path: &str) -> Request<'a> {
        Request::new(
            method,
            format!("/v2/{}/{path}", self.reference.repository()),
        )
    }

    pub(super) async fn send(&self, request: &Request<'_>) -> Attempt<Response> {
        self.host.send(request, &self.login).await
    }

    /// Sends a request that must succeed.
    pub(super) async fn expect(&self, request: &Request<'_>) -> Attempt<Response> {
        let response = self.send(request).await?;
        if response.status().is_success() {
            Ok(response)
        } else {
            Err(self.refusal(response, &request.method).await)
        }
    }

    pub(super) async fn refusal(&self, response: Response, method: &Method) -> Failure {
        let is_read = matches!(*method, Method::GET | Method::HEAD);
        let summary = match (is_read, self.reference.repository().matches('/').count()) {
            (true, _) => "the repository is missing or not permitted",
            (false, 0 | 1) => "the push is not permitted",
            (false, _) => "the push is not permitted, or the registry allows no path this deep",
        };
        let mut failure = self.host.refusal(response, &self.login, summary).await;
        if !is_read
            && failure.status() == Some(404)
            && failure.error.message().contains("NAME_UNKNOWN")
        {
            let help = format!(
                "this registry does not create repositories on push: create `{}` there first",
                self.reference.repository()
            );
            failure = failure.error.with_help(help).into();
        }
        failure
    }

    fn manifest_request(&self, method: Method, name: &str) -> Request<'static> {
        // With any type left out, a registry may hide the manifest or convert it.
        self.request(method, &format!("manifests/{name}"))
            .header(ACCEPT, MANIFEST_TYPES.join(", "))
    }

    pub(crate) async fn get_manifest(&self, name: ManifestName<'_>) -> Result<RawManifest> {
        let (tag, digest) = name.parts();
        if let Some((bytes, media_type)) = digest.and_then(|digest| self.recent(digest)) {
            return RawManifest::parse(bytes, &media_type, digest);
        }
        let request = self.manifest_request(Method::GET, &manifest_name(tag, digest));
        let attempt = || async {
            let response = self.expect(&request).await?;
            let declared_type = header(response.headers(), CONTENT_TYPE.as_str())
                .unwrap_or_default()
                .to_owned();
            let expected = digest.cloned().or_else(|| stated_digest(&response));
            let bytes = self
                .host
                .transport
                .read_body(response, Limit::ManifestBytes, "the manifest")
                .await?;
            Ok(RawManifest::parse(
                bytes,
                &declared_type,
                expected.as_ref(),
            )?)
        };
        let manifest = self.host.with_retries(attempt).await?;
        self.keep_recent(&manifest.descriptor, &manifest.bytes);
        Ok(manifest)
    }

    /// What a name points to now; `None` if it is absent, or the registry will not say.
    pub(crate) async fn find_digest(&self, name: ManifestName<'_>) -> Result<Option<Digest>> {
        let (tag, digest) = name.parts();
        let request = self.manifest_request(Method::HEAD, &manifest_name(tag, digest));
        let response = self.host.with_retries(|| self.send(&request)).await?;
        if !response.status().is_success() {
            // Whatever is wrong, the next request meets it too, and gets a body that explains.
            return Ok(None);
        }
        match digest.cloned().or_else(|| stated_digest(&response)) {
            None => Ok(self
                .get_manifest(name)
                .await
                .ok()
                .map(|manifest| manifest.descriptor.digest)),
            known => Ok(known),
        }
    }

    pub(crate) async fn put_manifest(
        &self,
        manifest: &RawManifest,
        tag: Option<&str>,
    ) -> Result<ManifestReceipt> {
        let request = self.request(
            Method::PUT,
            &format!(
                "manifests/{}",
                tag.map_or_else(|| manifest.digest().to_string(), str::to_owned)
            ),
        );
        let request = request
            .header(CONTENT_TYPE, &manifest.descriptor.media_type)
            .body(Body::Bytes(manifest.bytes.clone()));
        // What was just stored, or another client is storing too, may be unknown or half written for a moment.
        let is_passing = |message: &str| {
            ["BLOB_UNKNOWN", "DIGEST_INVALID"]
                .iter()
                .any(|code| message.contains(code))
        };
        let patiently = |failure: Failure| match is_passing(failure.error.message()) {
            true => Failure {
                cause: Cause::Interrupted,
                ..failure
            },
            false => failure,
        };
        let response = match self
            .host
            .with_retries(|| self.expect(&request).map_err(patiently))
            .await
        {
            Ok(response) => response,
            // An immutable tag refuses a second write, even when only the answer to the first was lost.
            Err(failure)
                if failure.status().is_some_and(|status| status < 500)
                    && self
                        .find_digest(ManifestName::tag_or_digest(tag, manifest.digest()))
                        .await?
                        .as_ref()
                        == Some(manifest.digest()) =>
            {
                return Ok(ManifestReceipt { is_listed: false });
            }
            Err(failure) => return Err(failure.into()),
        };
        match stated_digest(&response) {
            Some(stated) if stated != digest_of(stated.algorithm(), &manifest.bytes) => {
                Err(Error::corrupt(format!(
                    "the registry stored the manifest as {stated}, not as {}",
                    manifest.digest()
                ))
                .with_help("it rewrites manifests, so references by digest will not work there"))
            }
            _ => Ok(ManifestReceipt {
                is_listed: response.headers().contains_key("oci-subject"),
            }),
        }
    }

    pub(crate) async fn has_blob(&self, blob: &Descriptor) -> Result<bool> {
        let request = self.request(Method::HEAD, &format!("blobs/{}", blob.digest));
        let is_here = self
            .host
            .with_retries(|| self.send(&request))
            .await?
            .status()
            .is_success();
        if is_here {
            self.offer_for_mounting(&blob.digest);
        }
        Ok(is_here)
    }

    /// Notes that a blob is here, so that the registry's other repositories need no upload of it.
    pub(crate) fn offer_for_mounting(&self, digest: &Digest) {
        self.offer_from(self, digest);
    }

    /// Likewise for a repository of the same registry that is reached through another client.
    pub(crate) fn offer_from(&self, home: &Self, digest: &Digest) {
        lock(&self.host.blob_homes)
            .entry(digest.clone())
            .or_insert_with(|| home.reference.repository().to_owned());
    }

    /// Whether some repository of this registry is known to hold a blob.
    pub(crate) fn can_mount(&self, digest: &Digest) -> bool {
        lock(&self.host.blob_homes).contains_key(digest)
    }

    /// Adds to "not found" which tags there are.
    pub(crate) async fn with_tag_advice(&self, error: Error) -> Error {
        let Some(wanted) = self
            .reference
            .tag()
            .filter(|_| error.kind() == ErrorKind::NotFound && self.reference.digest().is_none())
        else {
            return error;
        };
        match self.list_tags().await {
            Ok(tags) if tags.is_empty() => error.with_help(
                "the repository has no tags; check its name, and that the image was pushed",
            ),
            Ok(mut tags) => {
                tags.sort_by_cached_key(|tag| strsim::osa_distance(tag, wanted));
                error.with_help(format!(
                    "the nearest tags there are: {}",
                    tags[..tags.len().min(5)].join(", ")
                ))
            }
            Err(_) => error,
        }
    }
}

fn manifest_name(tag: Option<&str>, digest: Option<&Digest>) -> String {
    digest.map_or_else(|| tag.unwrap_or("latest").to_owned(), Digest::to_string)
}

pub(super) fn stated_digest(response: &Response) -> Option<Digest> {
    Digest::parse(header(response.headers(), DIGEST_HEADER)?).ok()
}
