//! Finds what is attached to an image: cosign's tags, and the manifests that name it as their subject.

use std::collections::{BTreeMap, BTreeSet};

use futures_util::future::{try_join, try_join_all};

use super::Store;
use super::index::LayoutEntry;
use crate::base::error::{ErrorKind, Result};
use crate::base::limits::{Limit, Limits};
use crate::base::reference::{Digest, Reference};
use crate::oci::image::{Descriptor, RawManifest};
use crate::oci::registry::{ManifestName, Repository};

pub(crate) use crate::oci::forwarders::{Finder, Shelved};

const COSIGN_SUFFIXES: [&str; 3] = [".sig", ".att", ".sbom"];

#[derive(Clone)]
pub(crate) struct Attachment {
    pub(crate) manifest: RawManifest,
    pub(crate) subject: Digest,
    /// cosign's tag; `None` for a referrer.
    pub(crate) tag: Option<String>,
}

/// The attachments among a layout's entries, by subject. Each has the repository of its name, if that has one.
#[derive(Default)]
pub(crate) struct LayoutAttachments(BTreeMap<Digest, Vec<(Option<String>, Attachment)>>);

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

/// Whether a tag is one that tools derive from another image's digest.
pub(crate) fn is_attachment_tag(tag: &str) -> bool {
    subject_of_tag(tag).is_some() || Digest::parse(&tag.replacen('-', ":", 1)).is_ok()
}

/// Whether cosign adds a layer under this tag each time, where it replaces an SBOM.
pub(crate) fn is_cumulative_tag(tag: &str) -> bool {
    subject_of_tag(tag).is_some() && !tag.ends_with(".sbom")
}

fn subject_of_tag(tag: &str) -> Option<Digest> {
    let stem = COSIGN_SUFFIXES
        .iter()
        .find_map(|suffix| tag.strip_suffix(suffix))?;
    Digest::parse(&stem.replacen('-', ":", 1)).ok()
}

impl LayoutAttachments {
    /// Returns whether the entry is an attachment.
    pub(crate) fn add(&mut self, entry: &LayoutEntry, manifest: &RawManifest) -> bool {
        let tagged = entry
            .tag()
            .and_then(|tag| Some((subject_of_tag(&tag)?, Some(tag))));
        let Some((subject, tag)) = tagged.or_else(|| Some((manifest.subject()?, None))) else {
            return false;
        };
        let repository = entry.reference().as_ref().map(Reference::name);
        let attachment = Attachment {
            manifest: manifest.clone(),
            subject: subject.clone(),
            tag,
        };
        self.0
            .entry(subject)
            .or_default()
            .push((repository, attachment));
        true
    }
}

impl AttachmentFinder<'_> {
    /// All that is attached to an image, to its children or to those attachments. Each comes after its subject.
    pub(crate) async fn find(
        self,
        store: &Store,
        root: &RawManifest,
        limits: &Limits,
    ) -> Result<Vec<Attachment>> {
        let (mut found, mut seen) = (Vec::new(), BTreeSet::new());
        let mut holders = vec![root.clone()];
        while !holders.is_empty() {
            let children = || holders.iter().flat_map(RawManifest::children);
            let nested =
                children().filter(|child| child.is_index() && !seen.contains(&child.digest));
            let nested: Vec<&Descriptor> = nested.collect();
            let digests = holders
                .iter()
                .map(RawManifest::digest)
                .chain(children().map(|child| &child.digest));
            let subjects: Vec<&Digest> = digests
                .filter(|&digest| seen.insert(digest.clone()))
                .collect();
            limits.check(Limit::Manifests, seen.len() as u64)?;
            let (attached, nested) = try_join(
                try_join_all(
                    subjects
                        .into_iter()
                        .map(|subject| self.directly_on(subject, limits)),
                ),
                try_join_all(
                    nested
                        .into_iter()
                        .map(|index| store.manifest(index, limits)),
                ),
            )
            .await?;
            let attached: Vec<Attachment> = attached.into_iter().flatten().collect();
            holders = nested
                .into_iter()
                .chain(attached.iter().map(|found| found.manifest.clone()))
                .collect();
            found.extend(attached);
        }
        Ok(found)
    }

    async fn directly_on(self, subject: &Digest, limits: &Limits) -> Result<Vec<Attachment>> {
        let mut found: Vec<Attachment> = match self {
            Self::Layout {
                attachments: shelved,
                repository,
            } => {
                let all = shelved.0.get(subject).into_iter().flatten();
                let own =
                    all.filter(|(name, _)| name.as_ref().is_none_or(|name| name == repository));
                own.map(|(_, attachment)| attachment.clone()).collect()
            }
            Self::Registry(repository) => {
                let tagged =
                    try_join_all(COSIGN_SUFFIXES.map(|suffix| tagged(repository, subject, suffix)));
                let (tagged, referring) =
                    try_join(tagged, referring(repository, subject, limits)).await?;
                tagged.into_iter().chain(referring).flatten().collect()
            }
        };
        let order = |found: &Attachment| (found.tag.clone(), found.manifest.digest().clone());
        found.sort_by_cached_key(order);
        found.dedup_by_key(|found| order(found));
        Ok(found)
    }
}

async fn tagged(
    repository: &Repository,
    subject: &Digest,
    suffix: &str,
) -> Result<Option<Attachment>> {
    let tag = format!("{}{suffix}", subject.as_tag());
    let Some(digest) = repository.find_digest(ManifestName::Tag(&tag)).await? else {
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

async fn referring(
    repository: &Repository,
    subject: &Digest,
    limits: &Limits,
) -> Result<Vec<Option<Attachment>>> {
    let listed = repository.referrers(subject).await?;
    limits.check(Limit::Manifests, listed.len() as u64)?;
    let checked = async |entry: &Descriptor| match repository
        .get_manifest(ManifestName::Digest(&entry.digest))
        .await
    {
        // A fallback list outlives the referrers that are deleted.
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        Err(error) => Err(error.about(format_args!("the referrer {}", entry.digest))),
        Ok(manifest) => {
            let refers = manifest.subject().as_ref() == Some(subject);
            Ok(refers.then(|| Attachment {
                manifest,
                subject: subject.clone(),
                tag: None,
            }))
        }
    };
    try_join_all(listed.iter().map(checked)).await
}
