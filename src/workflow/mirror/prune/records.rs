//! Prunes a registry: what an old record has, and no kept record has.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use super::outcome::{PruneMode, PruneReport, PruneStatus, PrunedItem};
use super::repository::{Chosen, RepositoryRecords, choose};
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::reference::Reference;
use crate::oci::client::Client;
use crate::oci::registry::ManifestName;
use crate::workflow::mirror::formats::{
    ImageRole, Mention, Record, RecordedImage, recorded_digest,
};
use crate::workflow::mirror::parallel::in_parallel;
use crate::workflow::mirror::record_file;

pub(crate) async fn prune_registry(
    old_path: &Path,
    kept_paths: &[PathBuf],
    mode: PruneMode,
    client: &Client,
) -> Result<PruneReport> {
    let old = record_file::read(old_path)?;
    let mut kept = Vec::new();
    for path in kept_paths {
        let record = record_file::read(path)?;
        check_kept(&record, &old, client)
            .await
            .map_err(|error| error.about(path.display()))?;
        kept.extend(record.images);
    }

    let mut by_role: BTreeMap<ImageRole, Vec<PrunedItem>> = BTreeMap::new();
    for (image, item) in choose_sparing_needs(&old.images, &kept, client).await? {
        by_role.entry(image.kind).or_default().push(item);
    }

    // Catalogs go first, so that a run which is cut off leaves none that offers a missing image.
    let mut report = PruneReport::default();
    for mut items in by_role.into_values().rev() {
        if mode == PruneMode::Delete && report.passed() {
            delete_all(&mut items, client).await;
        }
        report.items.extend(items);
    }
    Ok(report)
}

/// An image that is spared must go on working. So it counts as kept from then on, with all that it
/// needs, and the rest is chosen again.
async fn choose_sparing_needs<'a>(
    old: &'a [RecordedImage],
    kept: &'a [RecordedImage],
    client: &Client,
) -> Result<Vec<Chosen<'a>>> {
    let mut spared: Vec<Chosen<'a>> = Vec::new();
    loop {
        let staying = kept.iter().chain(spared.iter().map(|(image, _)| *image));
        let mut chosen = choose_in_each_repository(old, staying, client).await?;

        let mut newly_spared: Vec<Chosen<'a>> =
            chosen.extract_if(.., |(_, item)| is_spared(item)).collect();
        if newly_spared.is_empty() {
            chosen.extend(spared);
            return Ok(chosen);
        }

        let mut needs = Vec::new();
        for (image, mut item) in chosen {
            if let Some((user, _)) = newly_spared.iter().find(|(user, _)| may_need(user, image)) {
                item.status =
                    PruneStatus::Spared(format!("{} is spared, and may need it", user.source));
                item.manifests.clear();
                needs.push((image, item));
            }
        }
        spared.append(&mut newly_spared);
        spared.append(&mut needs);
    }
}

fn is_spared(item: &PrunedItem) -> bool {
    matches!(item.status, PruneStatus::Spared(_))
}

/// A record does not say which catalog a bundle is of, so a catalog may need whatever was found.
fn may_need(user: &RecordedImage, image: &RecordedImage) -> bool {
    match user.kind {
        ImageRole::Image => false,
        ImageRole::Catalog => !image.found_in.is_empty(),
        // A bundle goes by its image's name, or by its name in the catalog.
        ImageRole::Bundle => image.found_in.iter().any(|mention| {
            let mut own_names = user.found_in.iter().filter_map(Mention::listed_bundle);
            mention.bundle == user.source || own_names.any(|name| name == mention.bundle)
        }),
    }
}

async fn choose_in_each_repository<'a>(
    old: &'a [RecordedImage],
    kept: impl Iterator<Item = &'a RecordedImage>,
    client: &Client,
) -> Result<Vec<Chosen<'a>>> {
    let mut by_repository: BTreeMap<&str, RepositoryRecords<'a>> = BTreeMap::new();
    for image in old {
        by_repository
            .entry(&image.destination)
            .or_default()
            .old
            .push(image);
    }
    for image in kept {
        if let Some(records) = by_repository.get_mut(image.destination.as_str()) {
            records.kept.push(image);
        }
    }

    let choices = by_repository.iter().map(|(name, records)| async move {
        choose(name, records, client)
            .await
            .map_err(|error| error.about(name))
    });
    let mut all = Vec::new();
    for chosen in in_parallel(choices).await {
        all.extend(chosen?);
    }
    Ok(all)
}

/// A record that is kept must be whole, and the registry must have what it lists. If not, clusters
/// may still be using the old images.
async fn check_kept(kept: &Record, old: &Record, client: &Client) -> Result<()> {
    let failed = kept.images.iter().find(|image| image.incomplete);
    if let Some(source) = failed.map(|image| &image.source).or(kept.unread.first()) {
        return Err(unfinished(format!(
            "the run that wrote it failed for {source}"
        )));
    }

    let old_hosts = hosts_of(old);
    if !old_hosts.is_empty() && hosts_of(kept).is_disjoint(&old_hosts) {
        return Err(
            Error::invalid("it lists nothing in the old record's registry").with_help(
                "nothing was deleted; name the record of a later run to the same registry",
            ),
        );
    }

    let checks = kept.images.iter().map(|image| check_arrived(image, client));
    in_parallel(checks).await.into_iter().collect()
}

fn hosts_of(record: &Record) -> BTreeSet<&str> {
    let destinations = record.images.iter().map(|image| &image.destination);
    destinations
        .filter_map(|name| name.split('/').next())
        .collect()
}

async fn check_arrived(image: &RecordedImage, client: &Client) -> Result<()> {
    let Some(digest) = &image.digest else {
        let message = format!(
            "it has no digest for {}, which another shard brought",
            image.source
        );
        return Err(Error::invalid(message).with_help(
            "nothing was deleted; import all shards in one command, for a whole record",
        ));
    };
    let digest = recorded_digest(digest)?;

    let repository = client.network().for_reading(&image.destination.parse()?)?;
    let found = repository.find_digest(ManifestName::Digest(&digest)).await;
    match found.map_err(|error| error.about(&image.destination))? {
        Some(_) => Ok(()),
        None => Err(unfinished(format!(
            "{} is not in {}",
            image.source, image.destination
        ))),
    }
}

fn unfinished(message: String) -> Error {
    Error::invalid(message).with_help("nothing was deleted; finish that mirror first")
}

/// One goes ahead, since a registry that allows no deleting need not say so for each.
async fn delete_all(items: &mut [PrunedItem], client: &Client) {
    let mut due = items
        .iter_mut()
        .filter(|item| matches!(item.status, PruneStatus::Unneeded));
    let Some(first) = due.next() else {
        return;
    };

    delete(first, client).await;
    if !matches!(&first.status, PruneStatus::Failed(error) if error.kind() == ErrorKind::Denied) {
        let mut by_repository: BTreeMap<String, Vec<&mut PrunedItem>> = BTreeMap::new();
        for item in due {
            by_repository
                .entry(item.place.clone())
                .or_default()
                .push(item);
        }

        // The images of one repository may share children, which go with the last of them.
        let in_turn = by_repository.into_values().map(|items| async move {
            for item in items {
                delete(item, client).await;
            }
        });
        in_parallel(in_turn).await;
    }
}

async fn delete(item: &mut PrunedItem, client: &Client) {
    item.status = match delete_manifests(item, client).await {
        Ok(()) => PruneStatus::Deleted,
        Err(error) => PruneStatus::Failed(error),
    };
}

async fn delete_manifests(item: &PrunedItem, client: &Client) -> Result<()> {
    let name: Reference = item.place.parse()?;
    let repository = client.network().for_push(&name)?;
    for digest in &item.manifests {
        repository.delete_manifest(digest).await?;
    }
    Ok(())
}
