//! The mirror directory, which crosses an air gap as it is or in an archive.
//!
//! It is an OCI layout whose entries have their original references as names, and carry notes.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::sync::Arc;

use super::formats::Notes;
use super::formats::state::{self, FarBlobs, Unfinished};
use crate::base::error::{Error, Result};
use crate::base::limits::Limits;
use crate::base::reference::{Digest, Reference};
use crate::oci::image::Descriptor;
use crate::oci::store::{
    ArchiveReader, Carried, FormatFile, Index, Layout, LayoutEntry, Medium, RestAtTarget, Store,
    blocking,
};

pub(super) const FORMAT: FormatFile = FormatFile {
    name: "olm-bundle-mirror.json",
    version: 1,
};

/// A mirror directory or archive, or any other layout, opened for reading.
pub(super) struct OpenedLayout {
    pub(super) medium: Medium,
    pub(super) index: Index,
    pub(super) entries: Vec<LayoutEntry>,
    pub(super) left_out: FarBlobs,
}

/// What a run is about to do to a directory.
pub(super) struct Intent {
    pub(super) selection: BTreeSet<Reference>,
    /// Until a name's image has been written whole, the directory does not pass for current.
    pub(super) unfinished: Unfinished,
    /// What the names that other shards write should point to.
    pub(super) due_from_others: BTreeMap<String, Digest>,
    pub(super) left_out: FarBlobs,
}

/// An entry that is to be added to the index.
pub(super) struct AddedEntry {
    pub(super) descriptor: Descriptor,
    /// An attachment has none.
    pub(super) notes: Option<Notes>,
}

pub(super) async fn open(root: &Path) -> Result<OpenedLayout> {
    let root = root.to_owned();
    blocking(move || {
        let layout = Layout::open(&root)?;
        FORMAT.check(&root)?;

        if !layout.has_index()? {
            return Err(
                Error::corrupt("it has no index.json, which names its images")
                    .with_help("copy the whole directory again"),
            );
        }
        let index = layout.index()?;
        OpenedLayout::new(Medium::Directory(layout), index)
    })
    .await
}

/// `None` if the file is not the archive of a mirror, or does not exist.
pub(super) async fn open_archive(path: &Path, limits: Limits) -> Result<Option<OpenedLayout>> {
    let path = path.to_owned();
    blocking(move || {
        let Some(archive) = ArchiveReader::open(&path, FORMAT.name, limits)? else {
            return Ok(None);
        };
        if let Some(content) = archive.small_file(FORMAT.name)? {
            FORMAT.check_content(&content, Path::new(FORMAT.name))?;
        }

        let index = archive.index()?;
        OpenedLayout::new(Medium::Archive(archive), index).map(Some)
    })
    .await
}

impl OpenedLayout {
    fn new(medium: Medium, index: Index) -> Result<Self> {
        Ok(Self {
            medium,
            entries: index.images()?,
            left_out: left_out_of(&index)?,
            index,
        })
    }

    /// With `rest`, what the medium lacks is read from the target.
    pub(super) fn store(&self, rest: Option<RestAtTarget>) -> Store {
        let medium = self.medium.clone();
        Store::Carried(Arc::new(Carried { medium, rest }))
    }

    /// What the last run failed to write, less the `absent_images`.
    pub(super) fn outdated(&self) -> Result<Unfinished> {
        let mut names = unfinished_in(&self.index)?;
        for absent in self.absent_images()? {
            names.remove(&absent.to_string());
        }
        Ok(names)
    }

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

/// This comes before any image, so that a run which fails, is killed or is one shard of several
/// leaves a trace.
pub(super) fn note_intent(index: &mut Index, intent: Intent) -> Result<()> {
    // Another shard's failures stay, for as long as they are selected.
    let selected: BTreeSet<String> = intent.selection.iter().map(Reference::to_string).collect();
    let mut unfinished = unfinished_in(index)?;
    unfinished.retain(|name| selected.contains(name));
    unfinished.extend(intent.unfinished);
    for entry in index.images()? {
        if let Some(name) = entry.name
            && let Some(due) = intent.due_from_others.get(&name)
            && *due != entry.descriptor.digest
        {
            unfinished.insert(name);
        }
    }

    let mut left_out = left_out_of(index)?;
    left_out.extend(intent.left_out);

    index.set_selection(intent.selection.iter());
    index.set_annotation(state::UNFINISHED, state::unfinished_as_text(&unfinished));
    index.set_annotation(state::LEFT_OUT, state::left_out_as_text(&left_out));
    Ok(())
}

/// Adds entries, and keeps what earlier runs noted. The images of `finished` are whole and current.
pub(super) fn note_result(
    index: &mut Index,
    added: BTreeMap<String, AddedEntry>,
    finished: &BTreeSet<String>,
) -> Result<()> {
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

    let mut unfinished = unfinished_in(index)?;
    unfinished.retain(|name| !finished.contains(name));
    index.set_annotation(state::UNFINISHED, state::unfinished_as_text(&unfinished));
    Ok(())
}

/// Stops saying that blobs were left out, unless they still `count`.
pub(super) fn retain_left_out(index: &mut Index, counts: impl Fn(&Digest) -> bool) -> Result<()> {
    let mut left_out = left_out_of(index)?;
    left_out.retain(|digest, _| counts(digest));
    index.set_annotation(state::LEFT_OUT, state::left_out_as_text(&left_out));
    Ok(())
}

pub(super) fn unfinished_in(index: &Index) -> Result<Unfinished> {
    state::parse_unfinished(index.annotation(state::UNFINISHED))
}

fn left_out_of(index: &Index) -> Result<FarBlobs> {
    state::parse_left_out(index.annotation(state::LEFT_OUT))
}

/// The fault of a name among the `outdated` ones.
pub(super) fn not_brought_up_to_date() -> Error {
    Error::corrupt("the last export did not finish it, so what is there may be old or incomplete")
        .with_help("run the export again")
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
