//! What is kept of one version, to check its package as a whole.

use std::collections::BTreeSet;

use super::{Bundle, Rank};
use crate::base::location::Location;
use crate::olm::graph::Edges;

/// A version's name and its edges in the upgrade graph. It outlives the bundle's files.
#[derive(Clone, Debug)]
pub(crate) struct Summary {
    pub(crate) name: String,
    pub(crate) name_location: Location,
    /// The name in `spec.replaces`, and where it stands.
    pub(crate) replaces: Option<(String, Location)>,
    pub(crate) skips: Vec<String>,
    /// The annotation `olm.skipRange`, as written.
    pub(crate) skip_range: Option<String>,
    pub(crate) rank: Option<Rank>,
    pub(crate) package: Option<String>,
    /// In order, and each once.
    pub(crate) channels: Vec<String>,
    /// What the run calls the bundle.
    pub(crate) target: String,
    /// Whether its repository says that the catalog does not take the edges from the CSVs.
    pub(crate) is_linked_elsewhere: bool,
}

impl Summary {
    /// `None` if the bundle has no CSV.
    pub(crate) fn of(bundle: &Bundle, target: &str) -> Option<Self> {
        let csv = bundle.csv()?;

        let replaced = csv.spec("replaces");
        let replaces = if replaced.text().is_empty() {
            None
        } else {
            Some((replaced.text().into_owned(), replaced.location()))
        };
        let skips = csv.spec("skips").items();
        let skip_range = csv.annotations().get("olm.skipRange").set();
        let channels: BTreeSet<&str> = bundle.channels().into_iter().collect();

        Some(Self {
            name: csv.name().text().into_owned(),
            name_location: csv.name().location(),
            replaces,
            skips: skips.map(|name| name.text().into_owned()).collect(),
            skip_range: skip_range.map(|range| range.text().into_owned()),
            rank: csv.rank(),
            package: bundle.package().map(str::to_owned),
            channels: channels.into_iter().map(str::to_owned).collect(),
            target: target.to_owned(),
            is_linked_elsewhere: false,
        })
    }

    /// The edges that it declares by name.
    pub(super) fn edges(&self) -> Edges<'_> {
        let replaces = self.replaces.as_ref().map(|(name, _)| name.as_str());
        Edges::new(&self.name, replaces, &self.skips)
    }

    /// The names that it replaces or skips.
    pub(super) fn older_names(&self) -> impl Iterator<Item = &str> {
        let replaced = self.replaces.iter().map(|(name, _)| name);
        replaced.chain(&self.skips).map(String::as_str)
    }

    /// With its places as the package sees them, this version being in `directory`.
    pub(crate) fn inside(self, directory: &str) -> Self {
        let replaces = self
            .replaces
            .map(|(name, location)| (name, location.inside(directory)));
        Self {
            name_location: self.name_location.inside(directory),
            replaces,
            ..self
        }
    }
}
