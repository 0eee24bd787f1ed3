//! What is kept of one object of a catalog, and of what is wrong with it.

use std::ops::Range;
use std::sync::Arc;

use super::requirement::Requirement;
use crate::base::go::version::Version;
use crate::base::location::Location;
use crate::olm::bundle::{Api, Rank};

/// A string that is not empty, and where it stands.
#[derive(Clone)]
pub(crate) struct LocatedText {
    pub(crate) text: String,
    pub(crate) at: Location,
}

impl LocatedText {
    pub(crate) fn as_str(&self) -> &str {
        &self.text
    }
}

/// One JSON object or YAML document of a catalog.
#[derive(Clone)]
pub(crate) struct Object {
    /// The package that it belongs to. For a package, its own name.
    pub(crate) package: Option<String>,
    pub(crate) content: Content,
    pub(crate) extent: ObjectExtent,
    /// Whether a filter has been applied, so that `content` overrules the text in the file.
    pub(super) is_narrowed: bool,
}

/// Where an object's text is, among the catalog's files.
#[derive(Clone)]
pub(crate) struct ObjectExtent {
    /// The file's position in the list of whoever read the catalog.
    pub(crate) file: usize,
    pub(crate) bytes: Range<u64>,
    pub(crate) lines_before: usize,
    pub(crate) is_json: bool,
}

/// An object's fields, by its `schema`.
#[derive(Clone)]
pub(crate) enum Content {
    Package(PackageDeclaration),
    Channel(Channel),
    Bundle(Arc<CatalogBundle>),
    Deprecations {
        at: Location,
        entries: Vec<Deprecation>,
    },
    /// An object that OLM passes over.
    Other {
        schema: LocatedText,
    },
}

/// An `olm.package`.
#[derive(Clone)]
pub(crate) struct PackageDeclaration {
    pub(crate) name: LocatedText,
    pub(crate) default_channel: Option<LocatedText>,
}

/// An `olm.channel`.
#[derive(Clone)]
pub(crate) struct Channel {
    pub(crate) name: LocatedText,
    pub(crate) entries: Vec<ChannelEntry>,
}

/// A bundle's place in a channel.
#[derive(Clone)]
pub(crate) struct ChannelEntry {
    /// Its position in the list as that is written.
    pub(super) position: usize,
    pub(crate) name: LocatedText,
    pub(crate) replaces: Option<String>,
    pub(crate) skips: Vec<String>,
    /// As it is written, so it may be malformed.
    pub(crate) skip_range: Option<String>,
}

/// An `olm.bundle`, without its descriptions and manifests.
pub(crate) struct CatalogBundle {
    pub(crate) name: LocatedText,
    pub(crate) package: Option<String>,
    pub(crate) image: Option<String>,
    pub(crate) related_images: Vec<RelatedImage>,
    /// The names of the entries of `relatedImages` that have no image.
    pub(crate) blank_related: Vec<String>,
    pub(crate) rank: Option<Rank>,
    /// Sorted.
    pub(crate) provides: Vec<Api>,
    pub(crate) requires: Vec<Need>,
    pub(crate) has_constraint: bool,
    /// `None` if the entry has neither the CSV nor its metadata.
    pub(crate) csv: Option<CsvTraits>,
}

/// What a bundle's CSV says that decides whether OLM v1 takes it.
pub(crate) struct CsvTraits {
    /// Those that are supported.
    pub(crate) install_modes: Vec<String>,
    pub(crate) owns_api_service: bool,
}

/// An image that a bundle's operator uses.
pub(crate) struct RelatedImage {
    pub(crate) name: Option<String>,
    pub(crate) image: String,
}

/// A requirement, and the property that states it.
pub(crate) struct Need {
    pub(crate) requirement: Requirement,
    pub(crate) at: Location,
}

/// A reference to a deprecated package, channel or bundle.
#[derive(Clone)]
pub(crate) struct Deprecation {
    /// Its position in the list as that is written.
    pub(super) position: usize,
    pub(crate) schema: Option<String>,
    pub(crate) name: Option<String>,
    pub(crate) at: Location,
}

/// What is wrong with one object by itself.
#[derive(Clone)]
pub(crate) struct CatalogFault {
    pub(crate) kind: FaultKind,
    pub(crate) at: Location,
    pub(crate) message: String,
    /// The object's package.
    pub(super) package: Option<String>,
    /// The object's name, if it is a bundle.
    pub(super) bundle: Option<String>,
    /// Whether the piece could not be read as an object at all.
    pub(super) loses_object: bool,
    /// Whether some releases of opm serve the catalog all the same.
    pub(crate) is_overlooked: bool,
}

/// Each kind is reported by one rule.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum FaultKind {
    /// The text does not parse, or is no object.
    Syntax,
    /// A field is missing or malformed.
    Field,
    /// An image's name is no reference.
    Image,
    /// A word has a no-break or zero-width space.
    Space,
    /// A template cannot be rendered.
    Template,
}

/// Sorts objects as opm writes them: by package, then by schema, then by name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct ObjectOrder<'a> {
    /// Objects of no package come last.
    has_no_package: bool,
    package: Option<&'a str>,
    within_package: OrderWithinPackage<'a>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum OrderWithinPackage<'a> {
    Package,
    Channel { name: &'a str },
    Bundle { name: &'a str },
    Other { schema: &'a str },
    Deprecations,
}

impl<'a> ObjectOrder<'a> {
    pub(super) fn of_bundle(package: &'a str, name: &'a str) -> Self {
        Self {
            has_no_package: false,
            package: Some(package),
            within_package: OrderWithinPackage::Bundle { name },
        }
    }
}

impl Object {
    /// Where a finding about the whole object points.
    pub(crate) fn location(&self) -> &Location {
        match &self.content {
            Content::Package(package) => &package.name.at,
            Content::Channel(channel) => &channel.name.at,
            Content::Bundle(bundle) => &bundle.name.at,
            Content::Deprecations { at, .. } => at,
            Content::Other { schema } => &schema.at,
        }
    }

    pub(crate) fn as_bundle(&self) -> Option<&CatalogBundle> {
        match &self.content {
            Content::Bundle(bundle) => Some(bundle),
            _ => None,
        }
    }

    /// Whether its schema is one of OLM's.
    pub(crate) fn is_read_by_olm(&self) -> bool {
        !matches!(self.content, Content::Other { .. })
    }

    pub(crate) fn order(&self) -> ObjectOrder<'_> {
        let within_package = match &self.content {
            Content::Package(_) => OrderWithinPackage::Package,
            Content::Channel(channel) => OrderWithinPackage::Channel {
                name: &channel.name.text,
            },
            Content::Bundle(bundle) => OrderWithinPackage::Bundle {
                name: &bundle.name.text,
            },
            Content::Other { schema } => OrderWithinPackage::Other {
                schema: &schema.text,
            },
            Content::Deprecations { .. } => OrderWithinPackage::Deprecations,
        };
        ObjectOrder {
            has_no_package: self.package.is_none(),
            package: self.package.as_deref(),
            within_package,
        }
    }
}

impl CatalogFault {
    /// A fault of a piece that is not yet known to be an object.
    pub(super) fn new(kind: FaultKind, at: Location, message: String) -> Self {
        Self {
            kind,
            at,
            message,
            package: None,
            bundle: None,
            loses_object: true,
            is_overlooked: false,
        }
    }
}

impl Channel {
    /// The name of the entry at this index.
    pub(crate) fn entry_name(&self, entry: usize) -> &str {
        &self.entries[entry].name.text
    }
}

impl CatalogBundle {
    pub(crate) fn version(&self) -> Option<&Version> {
        self.rank.as_ref().map(|(version, _)| version)
    }

    pub(crate) fn meets(&self, requirement: &Requirement) -> bool {
        match requirement {
            Requirement::Package { name, range, .. } => {
                self.package.as_ref() == Some(name)
                    && self.version().is_some_and(|own| range.contains(own))
            }
            Requirement::Api(api) => self.provides.binary_search(api).is_ok(),
            Requirement::Any(options) => options.iter().any(|option| self.meets(option)),
            Requirement::Except { wanted, denied } => self.meets(wanted) && !self.meets(denied),
            Requirement::Cel | Requirement::Nested | Requirement::TooLarge => false,
        }
    }
}
