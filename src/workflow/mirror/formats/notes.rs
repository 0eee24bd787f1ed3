//! What is known of a selected image besides its content.
//!
//! Mirror directories store these values as JSON, so fields only get added.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use crate::base::reference::Reference;
use crate::base::wording::{first_few, list};
use crate::olm::catalog::Lineup;

/// The part that an image plays in a mirror.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum ImageRole {
    #[default]
    Image,
    Bundle,
    Catalog,
}

impl ImageRole {
    /// Each kind comes after the kinds that it can need. Kinds compare in this order too.
    pub(crate) const IN_ORDER_OF_WRITING: [Self; 3] = [Self::Image, Self::Bundle, Self::Catalog];
}

/// Where a bundle names an image.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) struct Mention {
    pub(crate) bundle: String,
    /// In words, such as "variable RELATED_IMAGE_DB".
    pub(crate) place: String,
}

impl Mention {
    const LISTED_BUNDLE: &str = "bundle ";

    /// The place at which a catalog names the image of this bundle.
    pub(crate) fn place_of_bundle(name: &str) -> String {
        format!("{}{name}", Self::LISTED_BUNDLE)
    }

    /// The bundle's name, if this is such a place.
    pub(crate) fn listed_bundle(&self) -> Option<&str> {
        self.place.strip_prefix(Self::LISTED_BUNDLE)
    }

    /// "a, b, c and 4 more", of the bundles that these mentions are in.
    pub(crate) fn bundles(mentions: &BTreeSet<Self>) -> String {
        let names: BTreeSet<&str> = mentions.iter().map(|it| it.bundle.as_str()).collect();
        list(first_few(names, 3), "and")
    }
}

/// All that is known of a selected image but its content.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Notes {
    pub(crate) kind: ImageRole,
    pub(crate) found_in: BTreeSet<Mention>,
    /// What must be at the target before this image is.
    #[serde(with = "as_text")]
    pub(crate) needs: BTreeSet<Reference>,
    /// The destinations that a mapping gave it.
    #[serde(with = "as_text")]
    pub(crate) mapped_to: BTreeSet<Reference>,
    /// Whether no registry has it under its name, because that name comes from a path, or it is a
    /// catalog that was filtered.
    pub(crate) is_nameless: bool,
    /// For a catalog whose image has no server: its directory there.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) bare_directory: Option<String>,
    /// For such a catalog: the directory of its cache, if it has one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) bare_cache: Option<String>,
    /// For a catalog: what it offers.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) channels: Option<Lineup>,
    /// For a catalog: whether the heads of earlier ones were forgotten on purpose.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub(crate) starts_afresh: bool,
    /// For a catalog that was filtered without knowing what its tag at the target holds. It may
    /// strand what another one there offered, so it must not take that one's place.
    #[serde(skip)]
    pub(crate) must_be_first: bool,
    /// `None` unless this run has verified it. Lists the signatures that a cluster could use.
    #[serde(skip)]
    pub(crate) signers: Option<Vec<Signer>>,
}

/// A trusted key that has signed an image, and the name that it signed.
#[derive(Clone, Debug)]
pub(crate) struct Signer {
    /// In PEM.
    pub(crate) key: String,
    pub(crate) identity: Reference,
}

impl Notes {
    /// Adds what was learnt of the same image in another place.
    pub(crate) fn absorb(&mut self, other: Self) {
        self.kind = self.kind.max(other.kind);
        self.found_in.extend(other.found_in);
        self.needs.extend(other.needs);
        self.mapped_to.extend(other.mapped_to);
        self.is_nameless |= other.is_nameless;
        if other.bare_directory.is_some() {
            self.bare_directory = other.bare_directory;
            self.bare_cache = other.bare_cache;
        }
        if other.channels.is_some() {
            self.channels = other.channels;
        }
        self.starts_afresh |= other.starts_afresh;
        self.must_be_first |= other.must_be_first;
        self.signers = self.signers.take().or(other.signers);
    }

    /// Keeps what an earlier run noted of the same name.
    pub(crate) fn inherit(&mut self, earlier: Self) {
        self.found_in.extend(earlier.found_in);

        // Copying a bundle as a plain image does not make it one.
        if earlier.kind > self.kind {
            self.kind = earlier.kind;
            self.needs = earlier.needs;
            self.bare_directory = earlier.bare_directory;
            self.bare_cache = earlier.bare_cache;
        }
    }
}

/// `Reference` is public, and serde's traits must not become part of its interface.
mod as_text {
    use std::collections::BTreeSet;

    use serde::de::Error;
    use serde::{Deserialize, Deserializer, Serializer};

    use crate::base::reference::Reference;

    pub(super) fn serialize<S: Serializer>(
        set: &BTreeSet<Reference>,
        serializer: S,
    ) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(set.iter().map(Reference::to_string))
    }

    pub(super) fn deserialize<'a, D: Deserializer<'a>>(
        deserializer: D,
    ) -> Result<BTreeSet<Reference>, D::Error> {
        let texts = Vec::<String>::deserialize(deserializer)?;
        texts
            .iter()
            .map(|text| Reference::parse(text).map_err(D::Error::custom))
            .collect()
    }
}
