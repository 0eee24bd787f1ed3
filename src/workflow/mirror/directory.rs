//! The mirror directory, which crosses an air gap.
//!
//! It is an OCI layout whose entries have their original references as names, and carry notes.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use super::formats::Notes;
use crate::base::error::{Error, Result};
use crate::base::reference::Reference;
use crate::oci::image::Descriptor;
use crate::oci::store::{FormatFile, Index, Layout, LayoutEntry, Store, blocking};

pub(super) const FORMAT: FormatFile = FormatFile {
    name: "olm-bundle-mirror.json",
    version: 1,
};

/// A mirror directory, or any other layout, opened for reading.
pub(super) struct OpenedLayout {
    pub(super) store: Store,
    pub(super) index: Index,
    pub(super) entries: Vec<LayoutEntry>,
}

/// An entry that is to be added to the index.
pub(super) struct NewEntry {
    pub(super) descriptor: Descriptor,
    /// An attachment has none.
    pub(super) notes: Option<Notes>,
}

pub(super) async fn open(root: &Path) -> Result<OpenedLayout> {
    let root = root.to_owned();
    blocking(move || {
        let layout = Layout::open(&root)?;
        FORMAT.check(&root)?;

        let index = layout.index()?;
        Ok(OpenedLayout {
            store: Store::Layout(layout),
            entries: index.images()?,
            index,
        })
    })
    .await
}

impl OpenedLayout {
    /// What a run selected for the layout, or an image in it needs, and it does not hold.
    pub(super) fn absent_images(&self) -> Result<BTreeSet<Reference>> {
        let mut wanted: BTreeSet<Reference> = self.index.selection()?.into_iter().collect();
        for entry in &self.entries {
            if let Some(notes) = notes_of(entry)? {
                wanted.extend(notes.needs);
            }
        }

        for held in self.entries.iter().filter_map(LayoutEntry::reference) {
            wanted.remove(&held);
        }
        Ok(wanted)
    }
}

/// The selection is noted first, so that a run which fails, is killed or is one shard of several
/// leaves a trace.
pub(super) fn create(root: &Path, selection: &BTreeSet<Reference>) -> Result<()> {
    let layout = Layout::create(root)?;
    FORMAT.create(root)?;

    layout.update_index(|index| {
        index.set_selection(selection.iter());
        Ok(())
    })
}

/// Adds entries under the index's lock, so that shards may share a directory. What earlier runs
/// noted is kept.
pub(super) fn add(layout: &Layout, added: BTreeMap<String, NewEntry>) -> Result<()> {
    layout.update_index(|index| {
        let earlier_entries: BTreeMap<String, LayoutEntry> = index
            .images()?
            .into_iter()
            .filter_map(|entry| Some((entry.name.clone()?, entry)))
            .collect();

        let mut entries = Vec::new();
        for (name, mut new) in added {
            if let Some(earlier) = earlier_entries.get(&name)
                && let Some(earlier_notes) = notes_of(earlier)?
            {
                new.notes.get_or_insert_default().inherit(earlier_notes);
            }
            entries.push(LayoutEntry {
                name: Some(name),
                descriptor: new.descriptor,
                notes: new.notes.as_ref().map(as_json),
            });
        }

        index.replace_entries(&entries);
        Ok(())
    })
}

/// An entry's name, or else its digest.
pub(super) fn label_of(entry: &LayoutEntry) -> String {
    match &entry.name {
        Some(name) => name.clone(),
        None => entry.descriptor.digest.to_string(),
    }
}

/// `None` unless a mirror run put the entry there as an image.
pub(super) fn notes_of(entry: &LayoutEntry) -> Result<Option<Notes>> {
    let Some(json) = &entry.notes else {
        return Ok(None);
    };

    serde_json::from_str(json).map(Some).map_err(|cause| {
        let name = entry.name.as_deref().unwrap_or("an image");
        let message = format!("the notes on {name} in its index.json are malformed ({cause})");
        Error::corrupt(message)
            .with_help("restore that file, or mirror into a new directory")
            .with_source(cause)
    })
}

fn as_json(notes: &Notes) -> String {
    serde_json::to_string(notes).expect("notes have only plain fields")
}
