//! The form that crosses an air gap: an OCI layout whose entries have their original references as names, and notes.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::sync::Arc;

use super::in_parallel;
use crate::base::error::{Error, Result};
use crate::base::limits::Limits;
use crate::base::reference::Reference;
use crate::oci::image::Descriptor;
use crate::oci::store::attachments::Shelved;
use crate::oci::store::{FormatFile, Index, Layout, Named, Resolved, Store};
use crate::workflow::mirror::formats::Notes;

pub(super) const FORMAT: FormatFile = FormatFile {
    name: "olm-bundle-mirror.json",
    version: 1,
};

/// Any layout's content.
pub(super) struct Shelf {
    pub(super) images: Vec<Shelving>,
    pub(super) attachments: Arc<Shelved>,
}

pub(super) struct Shelving {
    pub(super) entry: Named,
    pub(super) image: Result<Resolved>,
    /// `None` unless a mirror run put it there.
    pub(super) notes: Option<Notes>,
}

impl Shelf {
    /// Keeps one image and all that it needs. A catalog's needs include those of its bundles.
    pub(super) fn retain_with_needs(&mut self, chosen: &Named) {
        let is_chosen = |image: &Shelving| {
            image.entry.name == chosen.name && image.entry.descriptor == chosen.descriptor
        };
        let notes = self
            .images
            .iter()
            .filter(|image| is_chosen(image))
            .flat_map(|image| &image.notes);
        let needed: BTreeSet<Reference> = notes.flat_map(|notes| notes.needs.clone()).collect();
        self.images.retain(|image| {
            is_chosen(image)
                || image
                    .entry
                    .reference()
                    .is_some_and(|name| needed.contains(&name))
        });
    }
}

/// The selection is noted first, so that a run which fails, is killed or is one shard of several leaves a trace.
pub(super) fn create<'a>(
    root: &Path,
    selection: impl Iterator<Item = &'a Reference>,
) -> Result<()> {
    let layout = Layout::create(root)?;
    FORMAT.create(root)?;
    layout.update_index(|index| {
        index.set_selection(selection);
        Ok(())
    })
}

pub(super) async fn read(root: &Path, limits: &Limits) -> Result<Shelf> {
    let layout = Layout::open(root)?;
    FORMAT.check(root)?;
    let (entries, store) = (layout.index()?.images()?, Store::Layout(layout));
    let manifests = in_parallel(
        entries
            .iter()
            .map(|entry| store.manifest(&entry.descriptor, limits)),
    )
    .await;
    let (mut images, mut attachments) = (Vec::new(), Shelved::default());
    for (entry, manifest) in entries.into_iter().zip(manifests) {
        let notes = notes_of(&entry)?;
        // A signature that was asked for by name is an image too.
        if !manifest
            .as_ref()
            .is_ok_and(|manifest| attachments.add(&entry, manifest))
            || notes.is_some()
        {
            let image = manifest.map(|root| Resolved {
                store: store.clone(),
                root,
                tag: entry.tag(),
            });
            images.push(Shelving {
                entry,
                image,
                notes,
            });
        }
    }
    Ok(Shelf {
        images,
        attachments: Arc::new(attachments),
    })
}

fn notes_of(entry: &Named) -> Result<Option<Notes>> {
    entry
        .notes
        .as_deref()
        .map(serde_json::from_str)
        .transpose()
        .map_err(|cause| {
            Error::corrupt(format!(
                "the notes on {} in its index.json are malformed ({cause})",
                entry.name.as_deref().unwrap_or("an image")
            ))
            .with_help("restore that file, or mirror into a new directory")
        })
}

/// Adds entries under the index's lock, so that shards may share a directory. What earlier runs noted is kept.
pub(super) fn add(
    layout: &Layout,
    entries: BTreeMap<String, (Descriptor, Option<Notes>)>,
) -> Result<()> {
    layout.update_index(|index| {
        let mut earlier: BTreeMap<String, Named> = index
            .images()?
            .into_iter()
            .filter_map(|entry| Some((entry.name.clone()?, entry)))
            .collect();
        let mut written = BTreeMap::new();
        for (name, (descriptor, mut notes)) in entries {
            if let Some(old) = earlier
                .remove(&name)
                .map(|entry| notes_of(&entry))
                .transpose()?
                .flatten()
            {
                let notes = notes.get_or_insert_default();
                notes.found_in.extend(old.found_in);
                // Copying a bundle as a plain image does not make it one.
                if old.kind > notes.kind {
                    (notes.kind, notes.needs, notes.bare_directory) =
                        (old.kind, old.needs, old.bare_directory);
                }
            }
            written.insert(
                name,
                (
                    descriptor,
                    notes.and_then(|notes| serde_json::to_string(&notes).ok()),
                ),
            );
        }
        index.set_all(&written);
        Ok(())
    })
}

/// What a run selected for the layout, or an image in it needs, and it does not hold.
pub(super) fn absent(index: &Index) -> Result<BTreeSet<Reference>> {
    let (entries, mut wanted) = (index.images()?, BTreeSet::from_iter(index.selection()?));
    for entry in &entries {
        wanted.extend(notes_of(entry)?.into_iter().flat_map(|notes| notes.needs));
    }
    entries
        .iter()
        .filter_map(Named::reference)
        .for_each(|name| _ = wanted.remove(&name));
    Ok(wanted)
}
