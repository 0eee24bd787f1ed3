//! Finds what is attached to an image, such as signatures: under cosign's tags, and as referrers.

use std::collections::{BTreeMap, BTreeSet};

use futures_util::future::{try_join, try_join_all};

use super::attachment_tags::{COSIGN_SUFFIXES, subject_of_cosign_tag};
pub(crate) use super::attachment_tags::{is_attachment_tag, is_cumulative_tag};
use super::backend::Store;
use super::index::LayoutEntry;
use crate::base::error::{ErrorKind, Result};
use crate::base::limits::{Limit, Limits};
use crate::base::reference::{Digest, Reference};
use crate::oci::image::RawManifest;
use crate::oci::registry::{ManifestName, Repository};

/// A manifest that says something about another, its subject.
#[derive(Clone)]
pub(crate) struct Attachment {
    pub(crate) manifest: RawManifest,
    pub(crate) subject: Digest,
    /// cosign's tag; `None` for a referrer.
    pub(crate) tag: Option<String>,
}

/// The attachments among a layout's entries.
#[derive(Default)]
pub(crate) struct LayoutAttachments {
    by_subject: BTreeMap<Digest, Vec<AttachmentEntry>>,
}

struct AttachmentEntry {
    /// The repository of the entry's name, if that has one.
    repository: Option<String>,
    attachment: Attachment,
}

/// Where to look for attachments.
#[derive(Clone, Copy)]
pub(crate) enum AttachmentFinder<'a> {
    Registry(&'a Repository),
    Layout {
        attachments: &'a LayoutAttachments,
        /// The name of the image's repository.
        repository: &'a str,
    },
}

impl LayoutAttachments {
    /// Returns whether the entry is an attachment.
    pub(crate) fn add(&mut self, entry: &LayoutEntry, manifest: &RawManifest) -> bool {
        let Some(attachment) = attachment_in(entry, manifest) else {
            return false;
        };

        let repository = entry.reference().as_ref().map(Reference::name);
        let of_subject = self
            .by_subject
            .entry(attachment.subject.clone())
            .or_default();
        of_subject.push(AttachmentEntry {
            repository,
            attachment,
        });
        true
    }

    fn on(&self, subject: &Digest, repository: &str) -> Vec<Attachment> {
        let entries = self.by_subject.get(subject).into_iter().flatten();
        entries
            .filter(|entry| {
                entry
                    .repository
                    .as_ref()
                    .is_none_or(|name| name == repository)
            })
            .map(|entry| entry.attachment.clone())
            .collect()
    }
}

/// What a layout's entry is about, if it is an attachment.
pub(crate) fn subject_of_entry(entry: &LayoutEntry, manifest: &RawManifest) -> Option<Digest> {
    attachment_in(entry, manifest).map(|attachment| attachment.subject)
}

fn attachment_in(entry: &LayoutEntry, manifest: &RawManifest) -> Option<Attachment> {
    if let Some(tag) = entry.tag()
        && let Some(subject) = subject_of_cosign_tag(&tag)
    {
        return Some(Attachment {
            manifest: manifest.clone(),
            subject,
            tag: Some(tag),
        });
    }

    let subject = manifest.subject()?;
    Some(Attachment {
        manifest: manifest.clone(),
        subject,
        tag: None,
    })
}

impl AttachmentFinder<'_> {
    /// All that is attached to an image, to its children or to those attachments. Each comes after
    /// its subject.
    pub(crate) async fn find(
        self,
        store: &Store,
        root: &RawManifest,
        limits: &Limits,
    ) -> Result<Vec<Attachment>> {
        let mut found = Vec::new();
        let mut seen = BTreeSet::new();
        let mut indexes_read = BTreeSet::from([root.digest().clone()]);
        let mut round = vec![root.clone()];

        while !round.is_empty() {
            let mut index_reads = Vec::new();
            for child in round.iter().flat_map(RawManifest::children) {
                if child.is_index() && indexes_read.insert(child.digest.clone()) {
                    index_reads.push(store.manifest(child, limits));
                }
            }

            let mut searches = Vec::new();
            for subject in with_children(&round) {
                if seen.insert(subject.clone()) {
                    limits.check(Limit::Manifests, seen.len() as u64)?;
                    searches.push(self.directly_on(subject, limits));
                }
            }

            let (attached, indexes) =
                try_join(try_join_all(searches), try_join_all(index_reads)).await?;
            round = indexes;
            for attachment in attached.into_iter().flatten() {
                round.push(attachment.manifest.clone());
                found.push(attachment);
            }
            limits.check(Limit::Manifests, found.len() as u64)?;
        }
        Ok(found)
    }

    pub(crate) async fn directly_on(
        self,
        subject: &Digest,
        limits: &Limits,
    ) -> Result<Vec<Attachment>> {
        let mut found = match self {
            Self::Layout {
                attachments,
                repository,
            } => attachments.on(subject, repository),
            Self::Registry(repository) => in_registry(repository, subject, limits).await?,
        };

        found.sort_by_cached_key(|found| (found.tag.clone(), found.manifest.digest().clone()));
        found.dedup_by(|a, b| a.tag == b.tag && a.manifest.digest() == b.manifest.digest());
        Ok(found)
    }
}

/// The digests of the manifests, then those of their children.
fn with_children(manifests: &[RawManifest]) -> Vec<&Digest> {
    let own = manifests.iter().map(RawManifest::digest);
    let children = manifests.iter().flat_map(RawManifest::children);
    own.chain(children.map(|child| &child.digest)).collect()
}

async fn in_registry(
    repository: &Repository,
    subject: &Digest,
    limits: &Limits,
) -> Result<Vec<Attachment>> {
    let by_tag = COSIGN_SUFFIXES.map(|suffix| under_cosign_tag(repository, subject, suffix));
    let (tagged, referring) =
        try_join(try_join_all(by_tag), referrers(repository, subject, limits)).await?;
    Ok(tagged.into_iter().flatten().chain(referring).collect())
}

async fn under_cosign_tag(
    repository: &Repository,
    subject: &Digest,
    suffix: &str,
) -> Result<Option<Attachment>> {
    let tag = format!("{}{suffix}", subject.as_tag());
    let current = repository.find_digest(ManifestName::Tag(&tag)).await;
    let Some(digest) = current.map_err(|error| error.about(&tag))? else {
        return Ok(None);
    };

    let manifest = repository
        .get_manifest(ManifestName::Digest(&digest))
        .await
        .map_err(|error| error.about(&tag))?;
    Ok(Some(Attachment {
        manifest,
        subject: subject.clone(),
        tag: Some(tag),
    }))
}

async fn referrers(
    repository: &Repository,
    subject: &Digest,
    limits: &Limits,
) -> Result<Vec<Attachment>> {
    let listed = repository
        .referrers(subject)
        .await
        .map_err(|error| error.about(format_args!("the referrers of {subject}")))?;
    let digests: BTreeSet<&Digest> = listed.iter().map(|entry| &entry.digest).collect();
    limits.check(Limit::Manifests, digests.len() as u64)?;

    let reads: Vec<_> = digests
        .into_iter()
        .map(|digest| true_referrer(repository, digest, subject))
        .collect();
    Ok(try_join_all(reads).await?.into_iter().flatten().collect())
}

/// `None` unless the listed manifest exists and names `subject` itself.
async fn true_referrer(
    repository: &Repository,
    listed: &Digest,
    subject: &Digest,
) -> Result<Option<Attachment>> {
    let manifest = match repository.get_manifest(ManifestName::Digest(listed)).await {
        Ok(manifest) => manifest,
        // A fallback list outlives the referrers that are deleted.
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
        Err(error) => return Err(error.about(format_args!("the referrer {listed}"))),
    };

    if manifest.subject().as_ref() != Some(subject) {
        return Ok(None);
    }
    Ok(Some(Attachment {
        manifest,
        subject: subject.clone(),
        tag: None,
    }))
}
