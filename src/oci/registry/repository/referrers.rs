//! Lists and stores referrers: the manifests, such as signatures, that name another as `subject`.
//!
//! A registry with the referrers API lists them itself. In any other, clients keep the list as an
//! index under the fallback tag, which is made from the subject's digest.

use std::collections::BTreeSet;
use std::sync::Arc;

use oci_client::manifest::OCI_IMAGE_INDEX_MEDIA_TYPE;
use reqwest::header::ACCEPT;
use reqwest::{Method, StatusCode};
use serde_json::{Value, json};

use super::manifests::ManifestName;
use super::pages::ListPages;
use super::{Presence, Repository};
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::limits::Limit;
use crate::base::reference::Digest;
use crate::base::sync::lock;
use crate::oci::image::{Contents, Descriptor, RawManifest};
use crate::oci::registry::failure::{Attempt, Failure, FailureKind, is_transient};

impl Repository {
    /// Anyone can write a fallback tag, so an entry may not truly refer to `subject`.
    pub(crate) async fn referrers(&self, subject: &Digest) -> Result<Vec<Descriptor>> {
        let listed = self.probe_referrers(subject).await?.known()?;
        Ok(listed.unwrap_or_default())
    }

    pub(crate) async fn probe_referrers(
        &self,
        subject: &Digest,
    ) -> Result<Presence<Vec<Descriptor>>> {
        match self.referrers_by_api(subject).await {
            Ok(Some(listed)) => return Ok(Presence::Present(listed)),
            Ok(None) => {}
            Err(failure) if failure.has_status(StatusCode::NOT_FOUND) => {
                return Ok(Presence::Unknown(
                    failure.error.about("a later page of referrers"),
                ));
            }
            Err(failure) => return Presence::shown_by(failure),
        }

        let tag = subject.as_tag();
        let digest = match self.probe_manifest(ManifestName::Tag(&tag)).await? {
            Presence::Present(digest) => digest,
            Presence::Absent => return Ok(Presence::Absent),
            Presence::Unknown(error) => return Ok(Presence::Unknown(error.about(tag))),
        };
        let fallback = self.get_manifest(ManifestName::Digest(&digest)).await?;
        if !is_list_for(&fallback, subject) {
            return Ok(Presence::Absent);
        }
        Ok(Presence::Present(fallback.children().cloned().collect()))
    }

    /// Stores manifests that have this subject, and sees to it that they are listed.
    pub(crate) async fn put_referrers(
        &self,
        referrers: &[&RawManifest],
        subject: &Digest,
    ) -> Result<()> {
        let mut unlisted = Vec::new();
        for &referrer in referrers {
            let receipt = self.put_manifest(referrer, None).await?;
            if !receipt.is_listed_as_referrer {
                unlisted.push(referrer);
            }
        }
        if unlisted.is_empty() {
            return Ok(());
        }

        let list_lock = self.referrer_list_lock(subject);
        let _guard = list_lock.lock().await;
        self.add_to_fallback_list(unlisted, subject)
            .await
            .map_err(|error| {
                error.about(format_args!("the list of referrers {}", subject.as_tag()))
            })
    }

    /// `None` if the registry has no such API.
    async fn referrers_by_api(&self, subject: &Digest) -> Attempt<Option<Vec<Descriptor>>> {
        let request = self
            .request(Method::GET, &format!("referrers/{subject}"))
            .header(ACCEPT, OCI_IMAGE_INDEX_MEDIA_TYPE);
        let mut pages = ListPages::new(self, request, "the referrers", Limit::ManifestBytes);

        let mut listed = match next_entries(&mut pages).await {
            Ok(first_page) => first_page,
            Err(failure) if self.shows_lack_of_api(&failure).await => return Ok(None),
            Err(failure) => return Err(failure),
        };
        while pages.has_more() {
            listed.extend(next_entries(&mut pages).await?);
        }
        Ok(Some(listed))
    }

    /// Registries without the referrers API show that in many ways. A refusal is not one of them,
    /// unless it is how this registry answers for every path that it does not know.
    async fn shows_lack_of_api(&self, failure: &Failure) -> bool {
        let Some(status) = failure.answered_status() else {
            // Some redirect to a web page, which may be out of reach.
            return failure.kind == FailureKind::RedirectUnreachable
                || failure.error.kind() == ErrorKind::Corrupt;
        };
        if matches!(status.as_u16(), 400 | 404 | 406 | 501) {
            return true;
        }
        if is_transient(status) || self.status_of_unknown_path().await != Some(status) {
            return false;
        }

        self.host.transport.warn_once(&format!(
            "{} answers {status} when asked for referrers, as for any path that it does not know, \
             so only those under fallback tags are found",
            self.host_name()
        ));
        true
    }

    async fn status_of_unknown_path(&self) -> Option<StatusCode> {
        let request = self.request(Method::GET, "unknown-path");
        let known = &self.host.status_of_unknown_path;
        let status = known.get_or_try_init(|| async {
            self.send(&request).await.map(|response| response.status())
        });
        status.await.ok().copied()
    }

    fn referrer_list_lock(&self, subject: &Digest) -> Arc<tokio::sync::Mutex<()>> {
        let key = format!("{}:{}", self.reference.repository(), subject.as_tag());
        lock(&self.host.referrer_list_locks)
            .entry(key)
            .or_default()
            .clone()
    }

    async fn add_to_fallback_list(
        &self,
        mut referrers: Vec<&RawManifest>,
        subject: &Digest,
    ) -> Result<()> {
        let tag = subject.as_tag();
        let mut list = empty_list();

        // A list that cannot be read must not be replaced, since its entries would be lost.
        if let Some(digest) = self.find_digest(ManifestName::Tag(&tag)).await? {
            let found = self.get_manifest(ManifestName::Digest(&digest)).await?;
            if !is_list_for(&found, subject) {
                self.warn_of_taken_tag(subject);
                return Ok(());
            }

            let listed: BTreeSet<&Digest> = found.children().map(|child| &child.digest).collect();
            referrers.retain(|referrer| !listed.contains(referrer.digest()));
            list = found.json();
        }

        if !referrers.is_empty() {
            let list = with_entries_for(&referrers, list)?;
            self.put_manifest(&list, Some(&tag)).await?;
        }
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

/// The referrers on the next page.
async fn next_entries(pages: &mut ListPages<'_>) -> Attempt<Vec<Descriptor>> {
    let Some(body) = pages.next().await? else {
        return Ok(Vec::new());
    };

    let page = RawManifest::parse(body, "", None)?;
    if !matches!(page.contents, Contents::Index(_)) {
        let error = Error::corrupt("a page of referrers is not an index");
        return Err(error
            .with_help("check the proxy in front of the registry")
            .into());
    }
    Ok(page.children().cloned().collect())
}

/// Some tools put the image itself under the fallback tag.
fn is_list_for(found: &RawManifest, subject: &Digest) -> bool {
    found.digest() != subject && matches!(found.contents, Contents::Index(_))
}

fn empty_list() -> Value {
    json!({"schemaVersion": 2, "mediaType": OCI_IMAGE_INDEX_MEDIA_TYPE, "manifests": []})
}

fn with_entries_for(referrers: &[&RawManifest], mut list: Value) -> Result<RawManifest> {
    let mut entries = list["manifests"].as_array().cloned().unwrap_or_default();
    entries.extend(referrers.iter().copied().map(entry_for));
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
