//! What a bundle needs of other bundles.

use std::fmt;

use crate::base::go::range::Range;
use crate::base::wording::list;
use crate::olm::bundle::Api;

/// In a constraint, each `not` is joined to each other member of its `all`, and that can nest.
pub(super) const MOST_CONDITIONS: usize = 1000;

#[derive(Clone)]
pub(crate) enum Requirement {
    Package {
        name: String,
        /// The range as it is written.
        written: String,
        range: Range,
    },
    Api(Api),
    /// One of these is enough.
    Any(Vec<Requirement>),
    /// The bundle that meets `wanted` must not meet `denied`.
    Except {
        wanted: Box<Requirement>,
        denied: Box<Requirement>,
    },
    /// A rule in the Common Expression Language.
    Cel,
    /// An option of `Any` that is not exactly one requirement.
    Nested,
    /// A constraint that comes to more than [`MOST_CONDITIONS`].
    TooLarge,
}

impl Requirement {
    /// Whether only OLM's resolver can work it out, so that it may be met though no bundle is
    /// known to meet it.
    pub(crate) fn is_opaque(&self) -> bool {
        match self {
            Self::Package { .. } | Self::Api(_) => false,
            Self::Any(options) => options.iter().any(Self::is_opaque),
            Self::Except { wanted, .. } => wanted.is_opaque(),
            Self::Cel | Self::Nested | Self::TooLarge => true,
        }
    }

    pub(crate) fn is_too_large(&self) -> bool {
        match self {
            Self::Any(options) => options.iter().any(Self::is_too_large),
            other => matches!(other, Self::TooLarge),
        }
    }

    /// The number of conditions in it. A long range counts as several.
    pub(super) fn size(&self) -> usize {
        match self {
            Self::Any(options) => 1 + options.iter().map(Self::size).sum::<usize>(),
            Self::Except { wanted, denied } => wanted.size() + denied.size(),
            Self::Package { written, .. } => 1 + written.len() / 100,
            Self::Api(_) | Self::Cel | Self::Nested => 1,
            // So that what holds it is too large as well.
            Self::TooLarge => MOST_CONDITIONS + 1,
        }
    }
}

impl fmt::Display for Requirement {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Package { name, written, .. } => write!(f, "the package {name} {written}"),
            Self::Api(api) => write!(f, "the API {api}"),
            Self::Any(options) => f.write_str(&list(options, "or")),
            Self::Except { wanted, denied } => write!(f, "{wanted}, but not {denied}"),
            Self::Cel => f.write_str("a CEL constraint"),
            Self::Nested => f.write_str("a nested constraint"),
            Self::TooLarge => write!(
                f,
                "a constraint of more than {MOST_CONDITIONS} conditions (a fixed limit)"
            ),
        }
    }
}
