//! Chooses the manifests to delete in one repository.
//!
//! Deleting a manifest takes every tag that points to it, and breaks every index that lists it. So
//! all of the repository's tags are looked at, and whatever a tag that is not ours leads to stays.

use std::collections::{BTreeMap, BTreeSet};

use super::outcome::{PruneStatus, PrunedItem};
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::limits::{Limit, Limits};
use crate::base::reference::Digest;
use crate::oci::client::Client;
use crate::oci::registry::{ManifestName, Repository};
use crate::workflow::mirror::formats::{RecordedImage, recorded_digest};
use crate::workflow::mirror::naming::keeper_tag;
use crate::workflow::mirror::parallel::in_parallel;

/// What the records say of one repository.
#[derive(Default)]
pub(super) struct RepositoryRecords<'a> {
    pub(super) old: Vec<&'a RecordedImage>,
    pub(super) kept: Vec<&'a RecordedImage>,
}

/// What the repository holds now.
struct Holdings<'a> {
    repository: &'a Repository,
    limits: &'a Limits,
    tags: BTreeMap<String, Digest>,
    /// Each manifest that has been read, with its children. `None` if it is absent.
    children: BTreeMap<Digest, Option<Vec<Digest>>>,
}

/// An old image that no kept record has.
struct Candidate<'a> {
    image: &'a RecordedImage,
    digest: Digest,
    /// Itself, and then all that it lists.
    own: Vec<Digest>,
}

/// An old image, and what is to become of it.
pub(super) type Chosen<'a> = (&'a RecordedImage, PrunedItem);

/// Why each manifest stays.
type Protection = BTreeMap<Digest, String>;

pub(super) async fn choose<'a>(
    name: &str,
    records: &RepositoryRecords<'a>,
    client: &Client,
) -> Result<Vec<Chosen<'a>>> {
    let kept_digests: BTreeSet<&String> = records.kept.iter().flat_map(|it| &it.digest).collect();
    let mut unkept = Vec::new();
    for &image in &records.old {
        if let Some(digest) = image
            .digest
            .as_ref()
            .filter(|it| !kept_digests.contains(it))
        {
            unkept.push((image, recorded_digest(digest)?));
        }
    }
    if unkept.is_empty() {
        return Ok(Vec::new());
    }

    let repository = client.network().for_reading(&name.parse()?)?;
    let mut holdings = Holdings::read(&repository, &client.settings().limits).await?;
    let mut candidates = Vec::new();
    for (image, digest) in unkept {
        let own = holdings.manifests_of(image, &digest).await?;
        candidates.push(Candidate { image, digest, own });
    }

    let protection = holdings.protection(&candidates, records).await?;
    let mut items = Vec::new();
    for candidate in &candidates {
        items.push((
            candidate.image,
            holdings.item_for(candidate, &protection).await?,
        ));
    }

    // A manifest that several images have goes with the last, when nothing lists it any more.
    let mut is_chosen = BTreeSet::new();
    for (_, item) in items.iter_mut().rev() {
        item.manifests
            .retain(|digest| is_chosen.insert(digest.clone()));
    }
    items.retain(|(_, item)| {
        !item.manifests.is_empty() || matches!(item.status, PruneStatus::Spared(_))
    });
    Ok(items)
}

impl<'a> Holdings<'a> {
    async fn read(repository: &'a Repository, limits: &'a Limits) -> Result<Self> {
        let names = repository.list_tags().await?;
        let lookups = names
            .iter()
            .map(|tag| repository.find_digest(ManifestName::Tag(tag)));

        let mut tags = BTreeMap::new();
        for (tag, found) in names.iter().zip(in_parallel(lookups).await) {
            if let Some(digest) = found.map_err(|error| error.about(tag))? {
                tags.insert(tag.clone(), digest);
            }
        }
        Ok(Self {
            repository,
            limits,
            tags,
            children: BTreeMap::new(),
        })
    }

    /// Those of `roots` and their descendants that are there, level by level.
    async fn present_below(&mut self, roots: Vec<Digest>) -> Result<Vec<Digest>> {
        let mut present = Vec::new();
        let mut seen = BTreeSet::new();
        let mut level = roots;

        for depth in 0.. {
            level.retain(|digest| seen.insert(digest.clone()));
            if level.is_empty() {
                break;
            }
            self.limits.check(Limit::IndexDepth, depth)?;
            self.read_manifests(&level).await?;

            for digest in std::mem::take(&mut level) {
                if let Some(children) = &self.children[&digest] {
                    level.extend(children.iter().cloned());
                    present.push(digest);
                }
            }
        }
        Ok(present)
    }

    async fn read_manifests(&mut self, digests: &[Digest]) -> Result<()> {
        let repository = self.repository;
        let unread: Vec<&Digest> = digests
            .iter()
            .filter(|it| !self.children.contains_key(it))
            .collect();
        let reads = unread
            .iter()
            .map(|digest| repository.get_manifest(ManifestName::Digest(digest)));

        for (&digest, outcome) in unread.iter().zip(in_parallel(reads).await) {
            let children = match outcome {
                Ok(manifest) => Some(manifest.children().map(|it| it.digest.clone()).collect()),
                Err(error) if error.kind() == ErrorKind::NotFound => None,
                Err(error) => return Err(error.about(digest)),
            };
            self.children.insert(digest.clone(), children);
        }
        Ok(())
    }

    /// The record has the children too, in case an earlier run was cut off after the index went.
    async fn manifests_of(
        &mut self,
        image: &RecordedImage,
        digest: &Digest,
    ) -> Result<Vec<Digest>> {
        let mut own = vec![digest.clone()];
        for child in &image.contents.manifests {
            own.push(recorded_digest(child)?);
        }

        let listed = self.present_below(own.clone()).await?;
        let recorded: BTreeSet<Digest> = own.iter().cloned().collect();
        own.extend(
            listed
                .into_iter()
                .filter(|digest| !recorded.contains(digest)),
        );
        Ok(own)
    }

    async fn protection(
        &mut self,
        candidates: &[Candidate<'_>],
        records: &RepositoryRecords<'_>,
    ) -> Result<Protection> {
        let mut roots = Vec::new();
        for image in &records.kept {
            let attached = image
                .attachments
                .iter()
                .map(|attachment| &attachment.digest);
            for digest in image.digest.iter().chain(attached) {
                roots.push((
                    recorded_digest(digest)?,
                    format!("{} has it too", image.source),
                ));
            }
        }

        let own_tags = self.own_tags(candidates, records)?;
        for (tag, digest) in &self.tags {
            if !own_tags.contains(tag) {
                roots.push((digest.clone(), format!("the tag {tag} leads to it")));
            }
        }

        let all: Vec<Digest> = roots.iter().map(|(digest, _)| digest.clone()).collect();
        self.present_below(all).await?;
        let mut protection = Protection::new();
        for (root, reason) in roots {
            for digest in self.present_below(vec![root]).await? {
                protection.entry(digest).or_insert_with(|| reason.clone());
            }
        }
        Ok(protection)
    }

    /// The tags that we gave to the candidates, and that still hold what we put there.
    fn own_tags(
        &self,
        candidates: &[Candidate<'_>],
        records: &RepositoryRecords<'_>,
    ) -> Result<BTreeSet<String>> {
        let claimed: BTreeSet<&String> = records.kept.iter().flat_map(|it| &it.tags).collect();

        let mut own = BTreeSet::new();
        for Candidate { image, digest, .. } in candidates {
            own.insert(keeper_tag(digest));
            for tag in image
                .tags
                .iter()
                .filter(|tag| self.tags.get(*tag) == Some(digest))
            {
                if claimed.contains(tag) {
                    let message = format!("the tag {tag} still holds the old image");
                    return Err(Error::invalid(message)
                        .with_help("nothing was deleted; finish the newer mirror first"));
                }
                own.insert(tag.clone());
            }

            for attachment in &image.attachments {
                let digest = recorded_digest(&attachment.digest)?;
                own.insert(keeper_tag(&digest));
                match &attachment.tag {
                    Some(tag) if self.tags.get(tag) == Some(&digest) => own.insert(tag.clone()),
                    Some(_) => false,
                    None => own.insert(recorded_digest(&attachment.subject)?.as_tag()),
                };
            }
        }
        Ok(own)
    }

    /// Attachments go before their subjects, and indexes before their children, as some registries
    /// demand.
    async fn item_for(
        &mut self,
        candidate: &Candidate<'_>,
        protection: &Protection,
    ) -> Result<PrunedItem> {
        let mut item = PrunedItem {
            source: candidate.image.source.clone(),
            place: self.repository.name(),
            digest: candidate.digest.clone(),
            manifests: Vec::new(),
            status: PruneStatus::Unneeded,
        };
        if let Some(reason) = protection.get(&candidate.digest) {
            item.status = PruneStatus::Spared(reason.clone());
            return Ok(item);
        }

        let mut own = candidate.own.clone();
        own.retain(|digest| !protection.contains_key(digest));
        let attached = self
            .attachments_that_go(candidate.image, &own, protection)
            .await?;

        item.manifests = attached.into_iter().rev().chain(own).collect();
        item.manifests
            .retain(|digest| self.children[digest].is_some());
        Ok(item)
    }

    /// The recorded attachments of `subjects`, each after its subject, and then the fallback lists
    /// that have nothing else.
    async fn attachments_that_go(
        &mut self,
        image: &RecordedImage,
        subjects: &[Digest],
        protection: &Protection,
    ) -> Result<Vec<Digest>> {
        let mut going: BTreeSet<Digest> = subjects.iter().cloned().collect();
        let mut attached = Vec::new();
        let mut lists = BTreeSet::new();

        for attachment in &image.attachments {
            let digest = recorded_digest(&attachment.digest)?;
            let subject = recorded_digest(&attachment.subject)?;
            if !going.contains(&subject) || protection.contains_key(&digest) {
                continue;
            }

            if attachment.tag.is_none() {
                lists.extend(self.tags.get(&subject.as_tag()).cloned());
            }
            going.insert(digest.clone());
            attached.push(digest);
        }

        lists.retain(|list| !going.contains(list) && !protection.contains_key(list));
        let lists: Vec<Digest> = lists.into_iter().collect();
        self.read_manifests(&attached).await?;
        self.read_manifests(&lists).await?;

        for list in lists {
            let entries = self.children[&list].as_deref().unwrap_or_default();
            if !entries.is_empty() && entries.iter().all(|entry| going.contains(entry)) {
                attached.push(list);
            }
        }
        Ok(attached)
    }
}
