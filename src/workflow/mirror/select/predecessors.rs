//! Finds out what the catalogs offered that a new one takes the place of: in the far side's record,
//! in the target registry, or in the target directory.

use std::collections::BTreeSet;
use std::path::Path;

use super::image_kind::kind_of;
use crate::base::error::{Error, Result};
use crate::base::reference::{Digest, Reference};
use crate::oci::catalog::CatalogImage;
use crate::oci::registry::{ManifestName, Presence};
use crate::oci::store::{Layout, LayoutEntry, Resolved, Store, blocking};
use crate::olm::catalog::{EarlierOffer, Lineup};
use crate::workflow::input::ImageKind;
use crate::workflow::mirror::context::MirrorContext;
use crate::workflow::mirror::directory;
use crate::workflow::mirror::formats::{ImageRole, Record};
use crate::workflow::mirror::options::MirrorDestination;

/// The catalog whose predecessors are looked for.
pub(super) struct Successor<'a> {
    /// Its name in the mirror. A digest plays no part.
    pub(super) name: &'a Reference,
    /// Its name at the source, which a request may have changed.
    pub(super) source: &'a Reference,
    /// The destinations that a mapping gave it.
    pub(super) mapped_to: &'a BTreeSet<Reference>,
    /// What the source offers.
    pub(super) lineup: &'a Lineup,
    /// That of the source's image, which need not be read again if the target has it.
    pub(super) digest: Option<&'a Digest>,
}

/// What could be learnt of them.
#[derive(Default)]
pub(super) struct Predecessors {
    pub(super) offer: EarlierOffer,
    /// The bundles of a record that says nothing else of its catalog.
    pub(super) bare_names: BTreeSet<String>,
    pub(super) doubt: Option<PredecessorDoubt>,
}

/// Why there may be more to know.
pub(super) enum PredecessorDoubt {
    /// The target would not say whether it has a catalog of that name. Many registries speak only
    /// of repositories that exist, so this is usual in a first mirror.
    Unanswered(Error),
    /// It has one, which cannot be read.
    Unreadable(Error),
}

pub(super) async fn find(successor: &Successor<'_>, context: &MirrorContext) -> Predecessors {
    let mut search = PredecessorSearch {
        successor,
        context,
        found: Predecessors::default(),
    };
    if let Some(record) = &context.since {
        search.in_record(record);
    }

    let outcome = match &context.options.destination {
        MirrorDestination::Directory(root) => {
            let outcome = search.in_directory(root).await;
            outcome.map_err(|error| error.about(format_args!("oci:{}", root.display())))
        }
        // It is written anew, so only a record tells what came before.
        MirrorDestination::Archive(_) => Ok(()),
        MirrorDestination::Registry(_) | MirrorDestination::AsMapped => {
            search.in_registries().await
        }
    };
    if let Err(error) = outcome {
        search.found.doubt = Some(PredecessorDoubt::Unreadable(error));
    }
    search.found
}

struct PredecessorSearch<'a> {
    successor: &'a Successor<'a>,
    context: &'a MirrorContext,
    found: Predecessors,
}

impl PredecessorSearch<'_> {
    fn in_record(&mut self, record: &Record) {
        let catalogs = record.images.iter().filter(|image| {
            image.kind == ImageRole::Catalog && is_release_of(&image.source, self.successor.name)
        });
        for catalog in catalogs {
            match &catalog.channels {
                Some(lineup) => self.found.offer.add(lineup),
                None => self.found.bare_names = bundles_listed_by(self.successor.source, record),
            }
        }

        let names = &self.found.bare_names;
        self.found.offer.add_names(names, self.successor.lineup);
    }

    async fn in_directory(&mut self, root: &Path) -> Result<()> {
        // The directory need not exist yet.
        let layout = Layout::unchecked(root);
        let store = Store::Layout(layout.clone());
        let entries = blocking(move || layout.index()?.images()).await?;

        for entry in &entries {
            let name = entry.name.as_deref().unwrap_or_default();
            if is_release_of(name, self.successor.name) {
                let outcome = self.in_entry(entry, &store).await;
                outcome.map_err(|error| error.about(name))?;
            }
        }
        Ok(())
    }

    async fn in_entry(&mut self, entry: &LayoutEntry, store: &Store) -> Result<()> {
        // The notes also serve where the directory holds only the layers that the far side lacked.
        if let Some(lineup) = directory::notes_of(entry)?.and_then(|notes| notes.channels) {
            self.found.offer.add(&lineup);
            return Ok(());
        }

        let limits = self.context.limits();
        let image = Resolved {
            store: store.clone(),
            root: store.manifest(&entry.descriptor, limits).await?,
            tag: None,
        };
        self.in_image(image).await
    }

    async fn in_registries(&mut self) -> Result<()> {
        let Successor {
            name, mapped_to, ..
        } = self.successor;
        // With no tag, it takes the place of nothing.
        let Some(tag) = name.tag() else {
            return Ok(());
        };

        let options = &self.context.options;
        let prefix = options.destination.prefix();
        // A catalog that has no place stops the run later, with the right words.
        let Ok(placements) = options
            .naming
            .placements(&name.at_tag(tag), mapped_to, prefix)
        else {
            return Ok(());
        };

        for placement in placements {
            for tag in &placement.tags {
                let place = placement.repository.at_tag(tag);
                let outcome = self.under_tag(&place, tag).await;
                outcome.map_err(|error| error.about(&place))?;
            }
        }
        Ok(())
    }

    async fn under_tag(&mut self, place: &Reference, tag: &str) -> Result<()> {
        let repository = self.context.target_client.network().for_reading(place)?;
        let digest = match repository.probe_manifest(ManifestName::Tag(tag)).await {
            Ok(Presence::Present(digest)) => digest,
            Ok(Presence::Absent) => return Ok(()),
            Ok(Presence::Unknown(error)) | Err(error) => {
                self.found.doubt = Some(PredecessorDoubt::Unanswered(error.about(place)));
                return Ok(());
            }
        };
        if self.successor.digest == Some(&digest) {
            self.found.offer.add(self.successor.lineup);
            return Ok(());
        }

        let image = Resolved {
            root: repository
                .get_manifest(ManifestName::Digest(&digest))
                .await?,
            store: Store::Registry(repository),
            tag: None,
        };
        self.in_image(image).await
    }

    async fn in_image(&mut self, image: Resolved) -> Result<()> {
        let client = &self.context.target_client;
        if kind_of(&image, client).await? != ImageKind::Catalog {
            return Ok(());
        }

        // If only a layer is lost, this is enough to build the same image again.
        if let Some(memory) = CatalogImage::memory_of(client, &image).await? {
            self.found.offer.add(&memory);
        }
        let lineup = CatalogImage::lineup_of(client, image).await?;
        self.found.offer.add(&lineup);
        Ok(())
    }
}

/// Whether a name is that of this catalog, whatever its digest. Those with no tag go together.
fn is_release_of(written: &str, catalog: &Reference) -> bool {
    let Ok(name) = Reference::parse(written) else {
        return false;
    };
    name.name() == catalog.name() && name.tag() == catalog.tag()
}

/// The bundles whose images the record has because this catalog named them.
fn bundles_listed_by(catalog: &Reference, record: &Record) -> BTreeSet<String> {
    let mut names = BTreeSet::new();
    for mention in record.images.iter().flat_map(|image| &image.found_in) {
        if let Some(name) = mention.listed_bundle()
            && is_release_of(&mention.bundle, catalog)
        {
            names.insert(name.to_owned());
        }
    }
    names
}
