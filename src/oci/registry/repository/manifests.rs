//! Fetches and stores manifests, and asks what a name points to.

use std::fmt;

use reqwest::header::{ACCEPT, CONTENT_TYPE};
use reqwest::{Method, Response};

use super::{Presence, Repository, stated_digest};
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::limits::Limit;
use crate::base::reference::{Digest, Reference};
use crate::oci::image::{MANIFEST_TYPES, RawManifest, digest_of};
use crate::oci::registry::failure::{Attempt, ErrorCode, Failure};
use crate::oci::registry::request::{Body, Request, header_of};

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

    /// The name that a manifest is stored under: its tag if it gets one, else its digest.
    pub(crate) fn tag_or_digest(tag: Option<&'a str>, digest: &'a Digest) -> Self {
        match tag {
            Some(tag) => Self::Tag(tag),
            None => Self::Digest(digest),
        }
    }

    /// The digest that a response to this name must have, if the name or the response gives one.
    fn expected_digest(self, response: &Response) -> Option<Digest> {
        match self {
            Self::Digest(digest) => Some(digest.clone()),
            Self::Tag(_) => stated_digest(response),
        }
    }
}

impl fmt::Display for ManifestName<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Tag(tag) => f.write_str(tag),
            Self::Digest(digest) => write!(f, "{digest}"),
        }
    }
}

/// What a registry said when it stored a manifest.
pub(crate) struct ManifestReceipt {
    /// Whether the registry itself lists the manifest among its subject's referrers.
    pub(super) is_listed_as_referrer: bool,
}

impl Repository {
    pub(crate) async fn get_manifest(&self, name: ManifestName<'_>) -> Result<RawManifest> {
        if let ManifestName::Digest(digest) = name
            && let Some(recent) = self.recent(digest)
        {
            return RawManifest::parse(recent.bytes, &recent.media_type, Some(digest));
        }

        let manifest = self
            .host
            .with_retries(|| self.try_get_manifest(name))
            .await?;
        self.keep_recent(&manifest.descriptor, &manifest.bytes);
        Ok(manifest)
    }

    /// What a name points to now; `None` if it is absent. A refusal to say is an error.
    pub(crate) async fn find_digest(&self, name: ManifestName<'_>) -> Result<Option<Digest>> {
        self.probe_manifest(name).await?.known()
    }

    /// Stores a manifest under a tag, or else under its digest alone.
    pub(crate) async fn put_manifest(
        &self,
        manifest: &RawManifest,
        tag: Option<&str>,
    ) -> Result<ManifestReceipt> {
        let name = ManifestName::tag_or_digest(tag, manifest.digest());
        let request = self
            .request(Method::PUT, &format!("manifests/{name}"))
            .header(CONTENT_TYPE, &manifest.descriptor.media_type)
            .body(Body::Bytes(manifest.bytes.clone()));

        let failure = match self
            .host
            .with_retries(|| self.try_put_manifest(&request))
            .await
        {
            Ok(response) => return receipt_in(&response, manifest),
            Err(failure) => failure,
        };

        // An immutable tag refuses a second write, even when only the answer to the first was lost.
        let is_refusal = failure.status().is_some_and(|status| status < 500);
        if is_refusal && self.probe_manifest(name).await?.if_sure() == Some(manifest.digest()) {
            return Ok(ManifestReceipt {
                is_listed_as_referrer: false,
            });
        }
        Err(failure.into())
    }

    /// Removes a manifest with every tag that points to it. One that is gone already is no fault.
    pub(crate) async fn delete_manifest(&self, digest: &Digest) -> Result<()> {
        let request = self.request(Method::DELETE, &format!("manifests/{digest}"));
        let response = self.host.with_retries(|| self.send(&request)).await?;
        if response.status().is_success() {
            return Ok(());
        }

        let failure = self
            .host
            .refusal(response, &self.login, "deleting is not permitted")
            .await;
        match failure.status() {
            // A server that does not know the method may answer so too.
            Some(404)
                if self
                    .find_digest(ManifestName::Digest(digest))
                    .await?
                    .is_none() =>
            {
                Ok(())
            }
            Some(404 | 405 | 501) => {
                let message = format!(
                    "the registry does not allow deleting: {}",
                    failure.error.message()
                );
                Err(Error::new(ErrorKind::Denied, message).with_help(
                    "allow it there, as with `storage.delete.enabled` in distribution, or delete \
                     what is listed with the registry's own tools",
                ))
            }
            _ => Err(failure.error),
        }
    }

    pub(crate) async fn probe_manifest(&self, name: ManifestName<'_>) -> Result<Presence<Digest>> {
        let request = self.manifest_request(Method::HEAD, name);
        let response = match self.probe(request).await? {
            Presence::Present(response) => response,
            Presence::Absent => return Ok(Presence::Absent),
            Presence::Unknown(error) => return Ok(Presence::Unknown(error)),
        };
        if let Some(digest) = name.expected_digest(&response) {
            return Ok(Presence::Present(digest));
        }

        // The registry states no digest, so the content must tell.
        match self.host.with_retries(|| self.try_get_manifest(name)).await {
            Ok(manifest) => {
                self.keep_recent(&manifest.descriptor, &manifest.bytes);
                Ok(Presence::Present(manifest.descriptor.digest))
            }
            // What cannot be parsed, such as the oldest format, is there all the same.
            Err(failure) if failure.error.kind() == ErrorKind::Corrupt => {
                Ok(Presence::Unknown(failure.error))
            }
            Err(failure) => Presence::shown_by(failure),
        }
    }

    async fn try_get_manifest(&self, name: ManifestName<'_>) -> Attempt<RawManifest> {
        let request = self.manifest_request(Method::GET, name);
        let response = self.send_expecting_success(&request).await?;

        let expected = name.expected_digest(&response);
        let declared_type = header_of(&response, CONTENT_TYPE.as_str())
            .unwrap_or_default()
            .to_owned();

        let transport = &self.host.transport;
        let bytes = transport
            .read_body(response, Limit::ManifestBytes, "the manifest")
            .await?;
        Ok(RawManifest::parse(
            bytes,
            &declared_type,
            expected.as_ref(),
        )?)
    }

    async fn try_put_manifest(&self, request: &Request<'_>) -> Attempt<Response> {
        match self.send_expecting_success(request).await {
            Err(failure) if lacks_content_for_now(&failure) => Err(failure.into_retried()),
            outcome => outcome,
        }
    }

    fn manifest_request(&self, method: Method, name: ManifestName<'_>) -> Request<'static> {
        // With any type left out, a registry may hide the manifest or convert it.
        self.request(method, &format!("manifests/{name}"))
            .header(ACCEPT, MANIFEST_TYPES.join(", "))
    }
}

/// What was just stored, or another client is storing too, may be unknown or half written for a
/// moment.
fn lacks_content_for_now(failure: &Failure) -> bool {
    failure.has_code(ErrorCode::BlobUnknown)
        || failure.has_code(ErrorCode::ManifestBlobUnknown)
        || failure.has_code(ErrorCode::DigestInvalid)
}

/// Reads the answer to a PUT, and holds the registry to the manifest's digest.
fn receipt_in(response: &Response, manifest: &RawManifest) -> Result<ManifestReceipt> {
    if let Some(stated) = stated_digest(response)
        && stated != digest_of(stated.algorithm(), &manifest.bytes)
    {
        let message = format!(
            "the registry stored the manifest as {stated}, not as {}",
            manifest.digest()
        );
        return Err(Error::corrupt(message)
            .with_help("it rewrites manifests, so references by digest will not work there"));
    }

    Ok(ManifestReceipt {
        is_listed_as_referrer: response.headers().contains_key("oci-subject"),
    })
}
