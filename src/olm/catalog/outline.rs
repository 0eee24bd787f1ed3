//! All that is kept of a catalog, and the views of it by package and by channel.

use std::collections::BTreeMap;

use super::object::{
    CatalogBundle, CatalogFault, Channel, Content, Object, PackageDeclaration, RelatedImage,
};
use super::read::PieceContents;
use crate::base::error::{Error, Result};
use crate::base::hint::CatalogHint;
use crate::olm::graph::{Edges, Graph};

/// A catalog's objects and faults, in the order of its files.
///
/// Bundles' descriptions and manifests are not kept, so this stays small however large the files
/// are.
#[derive(Clone, Default)]
pub(crate) struct CatalogOutline {
    pub(crate) objects: Vec<Object>,
    pub(crate) faults: Vec<CatalogFault>,
    /// The directory in which the command of the catalog's image needs a cache, if that has none.
    pub(crate) missing_cache: Option<String>,
    /// Whether it is a template that names bundles by their images alone, so that they are missing.
    pub(crate) has_unpulled_bundles: bool,
}

/// A package's objects, by name. Of two with one name, the first.
#[derive(Default)]
pub(crate) struct Package<'a> {
    pub(crate) declaration: Option<&'a PackageDeclaration>,
    pub(crate) channels: BTreeMap<&'a str, &'a Channel>,
    pub(crate) bundles: BTreeMap<&'a str, &'a CatalogBundle>,
}

/// Each package that an object belongs to, by name.
pub(crate) type Packages<'a> = BTreeMap<&'a str, Package<'a>>;

/// A bundle's name and the images that it needs.
pub(crate) struct BundleImages<'a> {
    pub(crate) name: &'a str,
    /// A bundle whose manifests stand in the catalog needs none.
    pub(crate) image: Option<&'a str>,
    /// It may hold the bundle's own image too.
    pub(crate) related: &'a [RelatedImage],
    /// The names of the related images that are blank.
    pub(crate) blank_related: &'a [String],
}

impl CatalogOutline {
    /// Reads a piece of a catalog that has one file. Fails only at a limit.
    #[cfg(any(test, fuzzing))]
    pub(crate) fn add_piece(
        &mut self,
        path: &str,
        piece: super::split::Piece,
        depth: super::read::ReadDepth,
        limits: &crate::base::limits::Limits,
    ) -> Result<()> {
        self.add(super::read::read_piece(path, 0, piece, depth, limits)?);
        Ok(())
    }

    pub(crate) fn add(&mut self, contents: PieceContents) {
        if let Some(object) = contents.object {
            self.objects.push(object);
        }
        self.faults.extend(contents.faults);
    }

    pub(crate) fn packages(&self) -> Packages<'_> {
        let mut packages = Packages::new();
        for object in &self.objects {
            if let Some(name) = &object.package {
                packages.entry(name).or_default().add(object);
            }
        }
        packages
    }

    /// Each bundle's images, in the order of the files.
    pub(crate) fn bundle_images(&self) -> impl Iterator<Item = BundleImages<'_>> {
        let bundles = self.objects.iter().filter_map(Object::as_bundle);
        bundles.map(|bundle| BundleImages {
            name: &bundle.name.text,
            image: bundle.image.as_deref(),
            related: &bundle.related_images,
            blank_related: &bundle.blank_related,
        })
    }

    /// Fails if a piece is no object, since writing the catalog would lose it without a word.
    pub(crate) fn refuse_lost_objects(&self) -> Result<()> {
        let Some(fault) = self.faults.iter().find(|fault| fault.loses_object) else {
            return Ok(());
        };
        let message = format!("{}: {}", fault.at, fault.message);
        Err(Error::invalid(message).with_hint(CatalogHint::SeeEachFault))
    }
}

impl<'a> Package<'a> {
    fn add(&mut self, object: &'a Object) {
        match &object.content {
            Content::Package(declaration) => {
                self.declaration.get_or_insert(declaration);
            }
            Content::Channel(channel) => {
                self.channels.entry(&channel.name.text).or_insert(channel);
            }
            Content::Bundle(bundle) => {
                self.bundles.entry(&bundle.name.text).or_insert(bundle);
            }
            Content::Deprecations { .. } | Content::Other { .. } => {}
        }
    }

    pub(crate) fn default_channel(&self) -> Option<&'a str> {
        Some(&self.declaration?.default_channel.as_ref()?.text)
    }
}

/// The upgrades within a channel. Its nodes are the indexes of the channel's entries.
pub(crate) struct ChannelGraph {
    pub(crate) graph: Graph,
    /// The entries that no other replaces or skips.
    pub(crate) heads: Vec<usize>,
}

impl ChannelGraph {
    pub(crate) fn of(channel: &Channel) -> Self {
        let edges: Vec<Edges<'_>> = channel
            .entries
            .iter()
            .map(|entry| Edges::new(&entry.name.text, entry.replaces.as_deref(), &entry.skips))
            .collect();
        let graph = Graph::new(&edges);

        let all = 0..edges.len();
        let replaced = graph.reached_from(all.clone());
        let heads = all.filter(|entry| !replaced.contains(entry)).collect();
        Self { graph, heads }
    }

    /// `None` if the channel has no head, or several.
    pub(crate) fn only_head(&self) -> Option<usize> {
        match self.heads[..] {
            [head] => Some(head),
            _ => None,
        }
    }
}
