//! An OCI layout as a source: a mirror directory, or one that another tool wrote.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::Arc;

use super::named::NamedImage;
use super::selection::Selection;
use super::summary::UnreadSource;
use crate::base::error::Result;
use crate::base::reference::Reference;
use crate::oci::store::attachments::LayoutAttachments;
use crate::oci::store::{LayoutEntry, Resolved};
use crate::workflow::mirror::context::MirrorContext;
use crate::workflow::mirror::directory::{self, OpenedLayout};
use crate::workflow::mirror::formats::Notes;
use crate::workflow::mirror::image::ImageOrigin;
use crate::workflow::mirror::parallel::in_parallel;

/// A layout's entries, sorted into images and what is attached to them.
#[derive(Default)]
struct LayoutContents {
    images: Vec<ImageInLayout>,
    attachments: LayoutAttachments,
}

struct ImageInLayout {
    entry: LayoutEntry,
    content: Result<Resolved>,
    /// `None` unless a mirror run put it there.
    notes: Option<Notes>,
}

/// Selects every image in a layout or, with a `name`, that image and what it needs.
///
/// Returns the images that no mirror run has left notes on, which are still to be looked into.
pub(super) async fn select(
    root: &Path,
    name: Option<&str>,
    selection: &mut Selection,
    context: &MirrorContext,
) -> Result<Vec<NamedImage>> {
    let layout = directory::open(root).await?;
    let mut contents = read_contents(&layout, context).await?;

    let absent = match name {
        Some(_) => BTreeSet::new(),
        None => layout.absent_images()?,
    };
    // Where there is nothing to select, `find` has the words for that.
    let is_empty = contents.images.is_empty() && absent.is_empty();
    if name.is_some() || is_empty {
        retain_with_needs(&mut contents.images, &layout.index.find(name)?);
    }
    for image in absent {
        if context.options.shard.owns(&image) {
            selection.add(image, Notes::default(), ImageOrigin::Elsewhere);
        }
    }

    add_images(contents, root, selection)
}

async fn read_contents(layout: &OpenedLayout, context: &MirrorContext) -> Result<LayoutContents> {
    let entries = layout.entries.iter();
    let reads = entries.map(|entry| layout.store.manifest(&entry.descriptor, context.limits()));
    let manifests = in_parallel(reads).await;

    let mut contents = LayoutContents::default();
    for (entry, manifest) in layout.entries.iter().zip(manifests) {
        let notes = directory::notes_of(entry)?;
        let is_attachment = match &manifest {
            Ok(manifest) => contents.attachments.add(entry, manifest),
            Err(_) => false,
        };
        // A signature that was asked for by name has notes, and is an image too.
        if is_attachment && notes.is_none() {
            continue;
        }

        let content = manifest.map(|root| Resolved {
            store: layout.store.clone(),
            root,
            tag: entry.tag(),
        });
        contents.images.push(ImageInLayout {
            entry: entry.clone(),
            content,
            notes,
        });
    }
    Ok(contents)
}

/// Keeps one image and all that it needs. A catalog's needs include those of its bundles.
fn retain_with_needs(images: &mut Vec<ImageInLayout>, chosen: &LayoutEntry) {
    let mut needed: BTreeSet<Reference> = BTreeSet::new();
    for image in images.iter().filter(|image| image.is(chosen)) {
        if let Some(notes) = &image.notes {
            needed.extend(notes.needs.iter().cloned());
        }
    }

    images.retain(|image| {
        let reference = image.entry.reference();
        image.is(chosen) || reference.is_some_and(|name| needed.contains(&name))
    });
}

impl ImageInLayout {
    fn is(&self, entry: &LayoutEntry) -> bool {
        self.entry.name == entry.name && self.entry.descriptor == entry.descriptor
    }
}

/// Selects the images that have notes, and returns the others.
fn add_images(
    contents: LayoutContents,
    root: &Path,
    selection: &mut Selection,
) -> Result<Vec<NamedImage>> {
    let attachments = Arc::new(contents.attachments);

    let mut without_notes = Vec::new();
    for image in contents.images {
        let content = match image.content {
            Ok(content) => content,
            Err(error) => {
                let label = directory::label_of(&image.entry);
                let unread = UnreadSource::new(format!("oci:{}:{label}", root.display()), error);
                selection.summary.unread.push(unread);
                continue;
            }
        };

        let reference = image.entry.reference();
        if let Some(notes) = image.notes
            && let Some(reference) = reference.clone()
        {
            let named = NamedImage {
                reference,
                notes,
                content,
                attachments: Some(Arc::clone(&attachments)),
            };
            add_with_noted_needs(named, selection);
        } else {
            let mut named = NamedImage::on_disk(root, reference, content)?;
            named.attachments = Some(Arc::clone(&attachments));
            without_notes.push(named);
        }
    }
    Ok(without_notes)
}

/// What the image needs counts as being elsewhere, until its own entry is met.
fn add_with_noted_needs(mut named: NamedImage, selection: &mut Selection) {
    for need in &named.notes.needs {
        selection.add(need.clone(), Notes::default(), ImageOrigin::Elsewhere);
    }
    named.notes.needs.retain(|need| !selection.excludes(need));
    selection.add_named(named);
}
