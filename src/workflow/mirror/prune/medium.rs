//! Prunes a mirror directory: what its last selection does not need.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use super::outcome::{PruneMode, PruneReport, PruneStatus, PrunedItem};
use crate::base::error::{Error, Result};
use crate::base::limits::Limits;
use crate::base::reference::{Digest, Reference};
use crate::oci::store::attachments::subject_of_entry;
use crate::oci::store::{self, Layout, LayoutEntry};
use crate::workflow::mirror::directory::{self, OpenedLayout};

/// An entry, and the digests of all that it consists of.
struct ReadEntry<'a> {
    entry: &'a LayoutEntry,
    manifests: Vec<Digest>,
    blobs: Vec<Digest>,
    /// What it is about, if it is only there as an attachment.
    subject: Option<Digest>,
}

pub(crate) async fn prune_directory(
    root: &Path,
    mode: PruneMode,
    limits: &Limits,
) -> Result<PruneReport> {
    let opened = directory::open(root).await?;
    let selection = whole_selection(&opened)?;
    let entries = read_entries(&opened, limits).await?;
    let (kept, unneeded) = sort_out(entries, &selection)?;

    let needed: BTreeSet<&Digest> = kept
        .iter()
        .flat_map(|entry| entry.manifests.iter().chain(&entry.blobs))
        .collect();
    let layout = Layout::open(root)?;
    let needed_files: BTreeSet<PathBuf> = needed.iter().map(|it| layout.blob_file(it)).collect();
    let mut files = layout.blob_files()?;
    files.retain(|file| !needed_files.contains(file));

    let mut bytes = 0;
    for file in &files {
        let found = fs::symlink_metadata(file).map_err(|cause| cannot("look at", file, &cause))?;
        bytes += found.len();
    }

    if mode == PruneMode::Delete {
        // The names go first, so that a run which is cut off leaves only files that nothing names.
        remove_names(&layout, &opened, &unneeded, &needed)?;
        for file in &files {
            fs::remove_file(file).map_err(|cause| cannot("remove", file, &cause))?;
        }
    }

    let images = unneeded.into_iter().filter(|entry| entry.subject.is_none());
    Ok(PruneReport {
        items: images.map(|entry| item_for(entry, root, mode)).collect(),
        bytes: Some(bytes),
    })
}

/// Fails if the last export did not finish, since what it needs is then unknown.
fn whole_selection(opened: &OpenedLayout) -> Result<BTreeSet<Reference>> {
    if let Some(name) = directory::unfinished_in(&opened.index)?.first() {
        return Err(
            Error::invalid(format!("the last export has not finished {name}"))
                .with_help("nothing was deleted; run the export again, or let it end"),
        );
    }

    let selection: BTreeSet<Reference> = opened.index.selection()?.into_iter().collect();
    if selection.is_empty() {
        return Err(
            Error::invalid("no mirror has been written there, so all of it may be needed")
                .with_help("name a directory that a mirror was exported to"),
        );
    }

    let absent = opened.absent_images()?;
    if let Some(name) = absent.intersection(&selection).next() {
        return Err(
            Error::invalid(format!("{name} was selected, but never written"))
                .with_help("nothing was deleted; finish the export, with all of its shards"),
        );
    }
    Ok(selection)
}

async fn read_entries<'a>(opened: &'a OpenedLayout, limits: &Limits) -> Result<Vec<ReadEntry<'a>>> {
    let store = opened.store(None);

    let mut entries = Vec::new();
    for entry in &opened.entries {
        let about_entry = |error: Error| error.about(directory::label_of(entry));
        let root = store
            .manifest(&entry.descriptor, limits)
            .await
            .map_err(about_entry)?;
        let parts = store::parts(&store, &root, None, limits)
            .await
            .map_err(about_entry)?;

        let manifests = [&root].into_iter().chain(parts.manifests.iter().rev());
        let subject = match entry.notes {
            Some(_) => None,
            None => subject_of_entry(entry, &root),
        };
        entries.push(ReadEntry {
            entry,
            manifests: manifests
                .map(|manifest| manifest.digest().clone())
                .collect(),
            blobs: parts.blobs.into_iter().map(|blob| blob.digest).collect(),
            subject,
        });
    }
    Ok(entries)
}

/// Returns the entries that stay, and those that go.
///
/// An image goes if a mirror put it there, and it is neither selected nor needed by one that is.
/// An attachment goes with its subject. What another tool put there stays.
fn sort_out<'a>(
    entries: Vec<ReadEntry<'a>>,
    selection: &BTreeSet<Reference>,
) -> Result<(Vec<ReadEntry<'a>>, Vec<ReadEntry<'a>>)> {
    let mut wanted = selection.clone();
    for ReadEntry { entry, .. } in &entries {
        if entry
            .reference()
            .is_some_and(|name| selection.contains(&name))
            && let Some(notes) = directory::notes_of(entry)?
        {
            wanted.extend(notes.needs);
        }
    }

    let mut kept = Vec::new();
    let mut unneeded = Vec::new();
    let mut attachments: BTreeMap<Digest, Vec<ReadEntry<'a>>> = BTreeMap::new();
    for read in entries {
        let is_wanted = read
            .entry
            .reference()
            .is_none_or(|name| wanted.contains(&name));
        match &read.subject {
            Some(subject) if !is_wanted => {
                attachments.entry(subject.clone()).or_default().push(read)
            }
            None if !is_wanted && read.entry.notes.is_some() => unneeded.push(read),
            _ => kept.push(read),
        }
    }

    // The list grows meanwhile, since attachments may have attachments.
    let mut position = 0;
    while let Some(subjects) = kept.get(position).map(|read| read.manifests.clone()) {
        for subject in subjects {
            kept.extend(attachments.remove(&subject).unwrap_or_default());
        }
        position += 1;
    }
    unneeded.extend(attachments.into_values().flatten());
    Ok((kept, unneeded))
}

fn remove_names(
    layout: &Layout,
    opened: &OpenedLayout,
    unneeded: &[ReadEntry<'_>],
    needed: &BTreeSet<&Digest>,
) -> Result<()> {
    let names: BTreeSet<_> = unneeded.iter().map(|read| &read.entry.name).collect();

    layout.update_index(|index| {
        if index.to_bytes() != opened.index.to_bytes() {
            return Err(Error::invalid("another command has changed it meanwhile")
                .with_help("nothing was deleted; run this again when that has ended"));
        }
        index.remove(|entry| names.contains(&entry.name));
        directory::retain_left_out(index, |digest| needed.contains(digest))
    })
}

fn item_for(read: ReadEntry<'_>, root: &Path, mode: PruneMode) -> PrunedItem {
    PrunedItem {
        source: directory::label_of(read.entry),
        place: format!("oci:{}", root.display()),
        digest: read.entry.descriptor.digest.clone(),
        manifests: read.manifests,
        status: match mode {
            PruneMode::List => PruneStatus::Unneeded,
            PruneMode::Delete => PruneStatus::Deleted,
        },
    }
}

fn cannot(action: &str, file: &Path, cause: &std::io::Error) -> Error {
    Error::io(format_args!("{action} {}", file.display()), cause)
}
