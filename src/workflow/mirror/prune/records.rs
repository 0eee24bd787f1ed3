//! Prunes a registry: what an old record has, and no kept record has.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use super::outcome::{PruneMode, PruneReport, PruneStatus, PrunedItem};
use super::repository::{RepositoryRecords, choose};
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::reference::Reference;
use crate::oci::client::Client;
use crate::oci::registry::ManifestName;
use crate::workflow::mirror::formats::{ImageRole, Record, RecordedImage, recorded_digest};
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

    let mut by_repository: BTreeMap<&str, RepositoryRecords<'_>> = BTreeMap::new();
    for image in &old.images {
        by_repository
            .entry(&image.destination)
            .or_default()
            .old
            .push(image);
    }
    for image in &kept {
        if let Some(records) = by_repository.get_mut(image.destination.as_str()) {
            records.kept.push(image);
        }
    }

    let choices = by_repository.iter().map(|(name, records)| async move {
        choose(name, records, client)
            .await
            .map_err(|error| error.about(name))
    });
    let mut by_role: BTreeMap<ImageRole, Vec<PrunedItem>> = BTreeMap::new();
    for chosen in in_parallel(choices).await {
        for (role, item) in chosen? {
            by_role.entry(role).or_default().push(item);
        }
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
        return Err(unfinished(format!("it has no digest for {}", image.source)));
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
