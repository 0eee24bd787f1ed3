//! What is kept of one object of a catalog.

use std::sync::Arc;

use super::{Extent, Requirement};
use crate::base::location::Location;
use crate::olm::bundle::{Api, Rank};

/// A string, and where it stands.
#[derive(Clone)]
pub(crate) struct Text {
    pub(crate) text: String,
    pub(crate) at: Location,
}

#[derive(Clone)]
pub(crate) struct Object {
    /// For a package, its own name. Empty if there is none.
    pub(crate) package: String,
    pub(crate) name: Text,
    pub(crate) content: Content,
    pub(crate) extent: Extent,
}

#[derive(Clone)]
pub(crate) enum Content {
    Package {
        default_channel: Text,
    },
    Channel {
        entries: Vec<ChannelEntry>,
    },
    Bundle(Arc<BundleFacts>),
    /// The schema and name of each thing that is deprecated.
    Deprecations {
        references: Vec<(String, Text)>,
    },
    Other {
        schema: Text,
    },
}

#[derive(Clone)]
pub(crate) struct ChannelEntry {
    pub(crate) name: Text,
    pub(crate) replaces: String,
    pub(crate) skips: Vec<String>,
}

#[derive(Default)]
pub(crate) struct BundleFacts {
    pub(crate) image: String,
    /// Each with its name.
    pub(crate) related_images: Vec<(String, String)>,
    pub(crate) related: Vec<super::RelatedImage>,
    pub(crate) rank: Option<Rank>,
    pub(crate) provides: Vec<Api>,
    pub(crate) requires: Vec<(Requirement, Location)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum FaultKind {
    Syntax,
    Field,
    Image,
    Space,
}

/// What is wrong with one object by itself.
#[derive(Clone)]
pub(crate) struct Fault {
    pub(crate) kind: FaultKind,
    pub(crate) at: Location,
    pub(crate) message: String,
    /// The object's package, and its name if it is a bundle. Both are empty if the fault leaves no object.
    pub(crate) package: String,
    pub(crate) bundle: String,
    pub(crate) loses_object: bool,
}

impl Object {
    #[deprecated(note = "use CatalogOutline::bundle_images")]
    pub(crate) fn bundle(&self) -> Option<&BundleFacts> {
        self.facts()
    }

    pub(crate) fn facts(&self) -> Option<&BundleFacts> {
        if let Content::Bundle(facts) = &self.content {
            Some(facts)
        } else {
            None
        }
    }

    pub(crate) fn entries(&self) -> &[ChannelEntry] {
        if let Content::Channel { entries } = &self.content {
            entries
        } else {
            &[]
        }
    }

    /// The order in which opm writes objects.
    pub(crate) fn order(&self) -> (bool, &str, u8, &str) {
        let (rank, name) = match &self.content {
            Content::Package { .. } => (0, ""),
            Content::Channel { .. } => (1, &*self.name.text),
            Content::Bundle(_) => (2, &*self.name.text),
            Content::Other { schema } => (3, &*schema.text),
            Content::Deprecations { .. } => (4, ""),
        };
        (self.package.is_empty(), &self.package, rank, name)
    }
}

impl BundleFacts {
    pub(crate) fn version(&self) -> Option<&crate::base::go::version::Version> {
        self.rank.as_ref().map(|(version, _)| version)
    }
}
