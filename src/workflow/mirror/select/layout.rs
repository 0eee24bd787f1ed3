//! An OCI layout as a source: a mirror directory or its archive, or one that another tool wrote.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::sync::Arc;

use super::named::NamedImage;
use super::selection::Selection;
use super::summary::UnreadSource;
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::hint::MirrorHint;
use crate::base::reference::{Digest, Reference};
use crate::oci::registry::Repository;
use crate::oci::store::attachments::LayoutAttachments;
use crate::oci::store::{LayoutEntry, Medium, Resolved, RestAtTarget};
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
    layout: &OpenedLayout,
    root: &Path,
    name: Option<&str>,
    selection: &mut Selection,
    context: &MirrorContext,
) -> Result<Vec<NamedImage>> {
    let mut contents = read_contents(layout, context).await?;

    let absent = match name {
        Some(_) => BTreeSet::new(),
        None => layout.absent_images()?,
    };
    // Where there is nothing to select, `find` has the words for that.
    let is_empty = contents.images.is_empty() && absent.is_empty();
    if name.is_some() || is_empty {
        retain_with_needs(&mut contents.images, &layout.index.find(name)?);
    }
    // The cluster files and the record cover the images of other shards too.
    let covers_all_shards = context.options.destination.prefix().is_some();
    for image in absent {
        if covers_all_shards || context.options.shard.owns(&image) {
            selection.add(image, Notes::default(), ImageOrigin::Elsewhere);
        }
    }

    let place = match layout.medium {
        Medium::Directory(_) => format!("oci:{}", root.display()),
        Medium::Archive(_) => format!("oci-archive:{}", root.display()),
    };
    let mut outdated = layout.outdated()?;
    for image in &mut contents.images {
        let is_outdated = outdated.remove(&directory::label_of(&image.entry));
        let is_excluded = image
            .entry
            .reference()
            .is_some_and(|it| selection.excludes(&it));
        if is_outdated && !is_excluded {
            image.content = Err(directory::not_brought_up_to_date());
        }
    }
    // The rest are sources that never got as far as an entry.
    if name.is_none() {
        for source in outdated {
            let unread = UnreadSource::new(
                format!("{place}: {source}"),
                directory::not_brought_up_to_date(),
            );
            selection.summary.unread.push(unread);
        }
    }

    add_images(contents, root, &place, selection)
}

async fn read_contents(layout: &OpenedLayout, context: &MirrorContext) -> Result<LayoutContents> {
    let homes = Arc::new(homes_at_target(layout, context)?);
    let entries = layout.entries.iter();
    let reads = entries.map(|entry| read_entry(entry, layout, &homes, context));
    let outcomes = in_parallel(reads).await;

    let mut contents = LayoutContents::default();
    for (entry, content) in layout.entries.iter().zip(outcomes) {
        let notes = directory::notes_of(entry)?;
        let is_attachment = match &content {
            Ok(content) => contents.attachments.add(entry, &content.root),
            Err(_) => false,
        };
        // A signature that was asked for by name has notes, and is an image too.
        if is_attachment && notes.is_none() {
            continue;
        }

        contents.images.push(ImageInLayout {
            entry: entry.clone(),
            content,
            notes,
        });
    }
    Ok(contents)
}

/// Where the blobs that were left out should be. Only paths are taken from the layout, so that it
/// cannot lead to another host.
fn homes_at_target(
    layout: &OpenedLayout,
    context: &MirrorContext,
) -> Result<BTreeMap<Digest, Repository>> {
    let mut homes = BTreeMap::new();
    let Some(prefix) = context.options.destination.prefix() else {
        return Ok(homes);
    };

    for (digest, recorded) in &layout.left_out {
        let home: Reference = format!("{}/{}", prefix.host(), recorded.repository()).parse()?;
        homes.insert(
            digest.clone(),
            context.target_client.network().for_reading(&home)?,
        );
    }
    Ok(homes)
}

async fn read_entry(
    entry: &LayoutEntry,
    layout: &OpenedLayout,
    homes: &Arc<BTreeMap<Digest, Repository>>,
    context: &MirrorContext,
) -> Result<Resolved> {
    let rest = repository_at_target(entry, context).map(|own| RestAtTarget {
        homes: homes.clone(),
        own,
    });
    let store = layout.store(rest);

    match store.manifest(&entry.descriptor, context.limits()).await {
        Ok(root) => Ok(Resolved {
            store,
            root,
            tag: entry.tag(),
        }),
        Err(error) if error.kind() == ErrorKind::NotFound => {
            let digest = &entry.descriptor.digest;
            let message =
                format!("its manifest {digest} is neither in the export nor at the target");
            Err(Error::new(ErrorKind::NotFound, message).with_hint(MirrorHint::ExportAgain))
        }
        Err(error) => Err(error),
    }
}

/// `None` unless the entry goes to a registry. If it has no valid place there, a later step says so.
fn repository_at_target(entry: &LayoutEntry, context: &MirrorContext) -> Option<Repository> {
    let options = &context.options;
    if options.destination.is_export() {
        return None;
    }

    let notes = directory::notes_of(entry).ok()?.unwrap_or_default();
    let prefix = options.destination.prefix();
    let placements = options
        .naming
        .placements(&entry.reference()?, &notes.mapped_to, prefix);
    let first = placements.ok()?.into_iter().next()?;
    context
        .target_client
        .network()
        .for_reading(&first.repository)
        .ok()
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
    place: &str,
    selection: &mut Selection,
) -> Result<Vec<NamedImage>> {
    let attachments = Arc::new(contents.attachments);

    let mut without_notes = Vec::new();
    for image in contents.images {
        let content = match image.content {
            Ok(content) => content,
            Err(error) => {
                let label = directory::label_of(&image.entry);
                let unread = UnreadSource::new(format!("{place}:{label}"), error);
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
