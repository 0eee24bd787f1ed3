//! The manifests that name another as their `subject`: by the registry's API, or by the tag that stands in for it.

use oci_client::manifest::OCI_IMAGE_INDEX_MEDIA_TYPE;
use reqwest::Method;
use reqwest::header::ACCEPT;
use serde_json::{Value, json};

use super::failure::{Cause, is_transient};
use super::repository::{ManifestName, Repository};
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::reference::Digest;
use crate::base::sync::lock;
use crate::oci::image::{Contents, Descriptor, RawManifest};

impl Repository {
    /// What the registry lists. A fallback tag can be written by anyone, so an entry may not truly refer to `subject`.
    pub(crate) async fn referrers(&self, subject: &Digest) -> Result<Vec<Descriptor>> {
        if let Some(listed) = self.referrers_by_api(subject).await? {
            return Ok(listed);
        }
        let fallback = self
            .fallback(subject)
            .await?
            .filter(|found| is_list_for(found, subject));
        Ok(fallback
            .map(|list| list.children().cloned().collect())
            .unwrap_or_default())
    }

    /// `None` if the registry has no such API, which it may show in many ways.
    async fn referrers_by_api(&self, subject: &Digest) -> Result<Option<Vec<Descriptor>>> {
        let request = self.request(Method::GET, &format!("referrers/{subject}"));
        let mut listed: Option<Vec<Descriptor>> = None;
        let outcome = self.each_page(
            request.header(ACCEPT, OCI_IMAGE_INDEX_MEDIA_TYPE),
            "referrers",
            |body| {
                let page = RawManifest::parse(body, "", None)?;
                if matches!(page.contents, Contents::Index(_)) {
                    listed
                        .get_or_insert_default()
                        .extend(page.children().cloned());
                }
                Ok(())
            },
        );
        let Err(failure) = outcome.await else {
            return Ok(listed);
        };
        let lacks_api = match failure.cause {
            Cause::Status(status, _) => !is_transient(status),
            // One registry redirects to a web page. If it is the registry that is away, the next request says so.
            Cause::Unreachable => true,
            _ => matches!(failure.error.kind(), ErrorKind::Corrupt | ErrorKind::Denied),
        };
        if lacks_api && listed.is_none() {
            Ok(None)
        } else {
            Err(failure.into())
        }
    }

    async fn fallback(&self, subject: &Digest) -> Result<Option<RawManifest>> {
        match self
            .find_digest(ManifestName::Tag(&subject.as_tag()))
            .await?
        {
            Some(digest) => self
                .get_manifest(ManifestName::Digest(&digest))
                .await
                .map(Some),
            None => Ok(None),
        }
    }

    /// Stores a manifest that has a subject, and lists it under the fallback tag unless the registry keeps the list.
    pub(crate) async fn put_referrer(
        &self,
        referrer: &RawManifest,
        subject: &Digest,
    ) -> Result<()> {
        if self.put_manifest(referrer, None).await?.is_listed {
            return Ok(());
        }
        let tag = subject.as_tag();
        let key = format!("{}:{tag}", self.reference.repository());
        let turn = lock(&self.host.fallback_turns)
            .entry(key)
            .or_default()
            .clone();
        let _turn = turn.lock().await;
        let mut list = match self.fallback(subject).await? {
            None => {
                json!({"schemaVersion": 2, "mediaType": OCI_IMAGE_INDEX_MEDIA_TYPE, "manifests": []})
            }
            Some(found) if !is_list_for(&found, subject) => {
                self.host.transport.warn_once(&format!(
                    "{}:{tag} is an image, so the referrers of {subject} are copied, but cannot be listed there",
                    self.reference.name()
                ));
                return Ok(());
            }
            Some(found)
                if found
                    .children()
                    .any(|child| child.digest == *referrer.digest()) =>
            {
                return Ok(());
            }
            Some(found) => found.json(),
        };
        let mut entries = list["manifests"].as_array().cloned().unwrap_or_default();
        entries.push(entry_for(referrer));
        // Sorted, so that the list's digest does not depend on which copy came first.
        entries.sort_by_cached_key(|entry| entry["digest"].to_string());
        list["manifests"] = entries.into();
        let list = RawManifest::parse(list.to_string().into(), "", None)?;
        let stored = self.put_manifest(&list, Some(&tag)).await;
        stored
            .map(drop)
            .map_err(|error: Error| error.about(format_args!("the list of referrers {tag}")))
    }
}

/// Some tools put the image itself under the fallback tag.
fn is_list_for(found: &RawManifest, subject: &Digest) -> bool {
    found.digest() != subject && matches!(found.contents, Contents::Index(_))
}

fn entry_for(referrer: &RawManifest) -> Value {
    let (mut entry, content) = (referrer.descriptor.to_json(), referrer.json());
    let artifact_type = content
        .get("artifactType")
        .unwrap_or(&content["config"]["mediaType"]);
    for (key, value) in [
        ("artifactType", artifact_type),
        ("annotations", &content["annotations"]),
    ] {
        if !value.is_null() {
            entry[key] = value.clone();
        }
    }
    entry
}
