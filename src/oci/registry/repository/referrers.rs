//! Lists and stores referrers: the manifests, such as signatures, that name another as `subject`.
//!
//! A registry with the referrers API lists them itself. In any other, clients keep the list as an
//! index under the fallback tag, which is made from the subject's digest.

use std::sync::Arc;

use oci_client::manifest::OCI_IMAGE_INDEX_MEDIA_TYPE;
use reqwest::Method;
use reqwest::header::ACCEPT;
use serde_json::{Value, json};

use super::Repository;
use super::manifests::ManifestName;
use super::pages::ListPages;
use crate::base::error::{ErrorKind, Result};
use crate::base::reference::Digest;
use crate::base::sync::lock;
use crate::oci::image::{Contents, Descriptor, RawManifest};
use crate::oci::registry::failure::{Attempt, Failure, FailureKind, is_transient};

impl Repository {
    /// Anyone can write a fallback tag, so an entry may not truly refer to `subject`.
    pub(crate) async fn referrers(&self, subject: &Digest) -> Result<Vec<Descriptor>> {
        if let Some(listed) = self.referrers_by_api(subject).await? {
            return Ok(listed);
        }

        let Some(digest) = self
            .find_digest(ManifestName::Tag(&subject.as_tag()))
            .await?
        else {
            return Ok(Vec::new());
        };
        let fallback = self.get_manifest(ManifestName::Digest(&digest)).await?;
        if !is_list_for(&fallback, subject) {
            return Ok(Vec::new());
        }
        Ok(fallback.children().cloned().collect())
    }

    /// Stores a manifest that has a subject, and sees to it that it is listed.
    pub(crate) async fn put_referrer(
        &self,
        referrer: &RawManifest,
        subject: &Digest,
    ) -> Result<()> {
        let receipt = self.put_manifest(referrer, None).await?;
        if receipt.is_listed_as_referrer {
            return Ok(());
        }

        let list_lock = self.referrer_list_lock(subject);
        let _guard = list_lock.lock().await;
        self.add_to_fallback_list(referrer, subject).await
    }

    /// `None` if the registry has no such API.
    async fn referrers_by_api(&self, subject: &Digest) -> Result<Option<Vec<Descriptor>>> {
        let request = self
            .request(Method::GET, &format!("referrers/{subject}"))
            .header(ACCEPT, OCI_IMAGE_INDEX_MEDIA_TYPE);
        let mut pages = ListPages::new(self, request, "referrers");
        let mut listed: Option<Vec<Descriptor>> = None;

        loop {
            let page = match next_as_manifest(&mut pages).await {
                Ok(Some(page)) => page,
                Ok(None) => return Ok(listed),
                Err(failure) if listed.is_none() && shows_lack_of_api(&failure) => return Ok(None),
                Err(failure) => return Err(failure.into()),
            };
            if matches!(page.contents, Contents::Index(_)) {
                listed
                    .get_or_insert_default()
                    .extend(page.children().cloned());
            }
        }
    }

    fn referrer_list_lock(&self, subject: &Digest) -> Arc<tokio::sync::Mutex<()>> {
        let key = format!("{}:{}", self.reference.repository(), subject.as_tag());
        lock(&self.host.referrer_list_locks)
            .entry(key)
            .or_default()
            .clone()
    }

    async fn add_to_fallback_list(&self, referrer: &RawManifest, subject: &Digest) -> Result<()> {
        let tag = subject.as_tag();

        // A list that cannot be read must not be replaced, since its entries would be lost.
        let current = self
            .probe_manifest(ManifestName::Tag(&tag))
            .await?
            .known()?;
        let list = match current {
            None => empty_list(),
            Some(digest) => {
                let found = self.get_manifest(ManifestName::Digest(&digest)).await?;
                if !is_list_for(&found, subject) {
                    self.warn_of_taken_tag(subject);
                    return Ok(());
                }
                if found
                    .children()
                    .any(|child| child.digest == *referrer.digest())
                {
                    return Ok(());
                }
                found.json()
            }
        };

        let list = with_entry_for(referrer, list)?;
        self.put_manifest(&list, Some(&tag))
            .await
            .map_err(|error| error.about(format_args!("the list of referrers {tag}")))?;
        Ok(())
    }

    fn warn_of_taken_tag(&self, subject: &Digest) {
        self.host.transport.warn_once(&format!(
            "{}:{} is an image, so the referrers of {subject} are copied, but cannot be listed \
             there",
            self.name(),
            subject.as_tag()
        ));
    }
}

async fn next_as_manifest(pages: &mut ListPages<'_>) -> Attempt<Option<RawManifest>> {
    match pages.next().await? {
        Some(body) => Ok(Some(RawManifest::parse(body, "", None)?)),
        None => Ok(None),
    }
}

/// Registries without the referrers API show that in many ways.
fn shows_lack_of_api(failure: &Failure) -> bool {
    match failure.kind {
        FailureKind::Status { status, .. } => !is_transient(status),
        // One registry redirects to a web page. If it is the registry that is away, the next
        // request says so.
        FailureKind::Unreachable => true,
        _ => matches!(failure.error.kind(), ErrorKind::Corrupt | ErrorKind::Denied),
    }
}

/// Some tools put the image itself under the fallback tag.
fn is_list_for(found: &RawManifest, subject: &Digest) -> bool {
    found.digest() != subject && matches!(found.contents, Contents::Index(_))
}

fn empty_list() -> Value {
    json!({"schemaVersion": 2, "mediaType": OCI_IMAGE_INDEX_MEDIA_TYPE, "manifests": []})
}

fn with_entry_for(referrer: &RawManifest, mut list: Value) -> Result<RawManifest> {
    let mut entries = list["manifests"].as_array().cloned().unwrap_or_default();
    entries.push(entry_for(referrer));
    // Sorted, so that the list's digest does not depend on which copy came first.
    entries.sort_by_cached_key(|entry| entry["digest"].to_string());

    list["manifests"] = entries.into();
    RawManifest::parse(list.to_string().into(), "", None)
}

/// A referrer's descriptor, with the fields that the referrers API would add.
fn entry_for(referrer: &RawManifest) -> Value {
    let content = referrer.json();
    let artifact_type = content
        .get("artifactType")
        .unwrap_or(&content["config"]["mediaType"]);

    let mut entry = referrer.descriptor.to_json();
    if !artifact_type.is_null() {
        entry["artifactType"] = artifact_type.clone();
    }
    if !content["annotations"].is_null() {
        entry["annotations"] = content["annotations"].clone();
    }
    entry
}
