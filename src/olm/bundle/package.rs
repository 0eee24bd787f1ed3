//! The package-manifest format: a file that names the channels, beside a flat directory for each version.

use std::collections::BTreeSet;

use super::Bundle;
use super::csv::Rank;
use crate::base::location::Location;
use crate::yaml::{Document, Node};

#[derive(Debug)]
pub(crate) struct PackageManifest(#[deprecated(note = "use `document()`")] pub(crate) Document);

/// What is kept of one version, to check the package as a whole.
#[derive(Clone, Debug)]
pub(crate) struct Summary {
    pub(crate) name: String,
    pub(crate) name_location: Location,
    pub(crate) replaces: Option<(String, Location)>,
    pub(crate) skips: Vec<String>,
    pub(crate) skip_range: String,
    pub(crate) rank: Option<Rank>,
    pub(crate) package: Option<String>,
    pub(crate) channels: Vec<String>,
    /// What the run calls the bundle.
    pub(crate) target: String,
    /// Whether its repository says that the catalog does not take the edges from the CSVs.
    pub(crate) is_linked_elsewhere: bool,
}

impl Summary {
    pub(crate) fn of(bundle: &Bundle, target: &str) -> Option<Self> {
        let csv = bundle.csv()?;
        let replaces = Some(csv.spec("replaces")).filter(|node| !node.text().is_empty());
        Some(Self {
            name: csv.name().text().into_owned(),
            name_location: csv.name().location(),
            replaces: replaces.map(|node| (node.text().into_owned(), node.location())),
            skips: csv
                .spec("skips")
                .items()
                .map(|name| name.text().into_owned())
                .collect(),
            skip_range: csv.annotations().get("olm.skipRange").text().into_owned(),
            rank: csv.rank(),
            package: bundle.package().map(str::to_owned),
            channels: BTreeSet::from_iter(bundle.channels())
                .into_iter()
                .map(str::to_owned)
                .collect(),
            target: target.to_owned(),
            is_linked_elsewhere: false,
        })
    }

    /// Empty if it replaces nothing.
    pub(crate) fn replaced_name(&self) -> &str {
        self.replaces.as_ref().map_or("", |(name, _)| name)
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

impl PackageManifest {
    /// Any one of its three fields makes a document a package manifest. So does its name, if it does not parse.
    pub(crate) fn recognise(document: Document) -> Option<Self> {
        let root = document.root();
        let has_field = ["packageName", "defaultChannel", "channels"]
            .iter()
            .any(|field| root.field(field).is_set());
        let is_broken_one = !root.is_map()
            && document.path().contains("package")
            && document.source().mentions("packageName");
        // Also where the key was pasted with curly quotes or a no-break space.
        let is_catalog = root
            .entries()
            .any(|(key, _)| key.trim_matches(|letter: char| !letter.is_ascii()) == "schema");
        ((has_field && !is_catalog) || is_broken_one).then_some(Self(document))
    }

    pub(crate) fn document(&self) -> &Document {
        &self.0
    }

    pub(crate) fn field(&self, name: &str) -> Node<'_> {
        self.0.root().field(name)
    }

    pub(crate) fn channels(&self) -> impl ExactSizeIterator<Item = Node<'_>> + Clone {
        self.field("channels").items()
    }

    /// The names that a channel's head leads to through `replaces` and `skips`, its own included.
    pub(crate) fn members(channel: Node<'_>, versions: &[Summary]) -> BTreeSet<String> {
        let mut members = BTreeSet::new();
        let mut pending = vec![channel.field("currentCSV").text().into_owned()];
        while let Some(name) = pending.pop() {
            if !members.contains(&name) {
                for version in versions.iter().filter(|version| version.name == name) {
                    pending.extend(
                        version
                            .replaces
                            .iter()
                            .map(|(name, _)| name)
                            .chain(&version.skips)
                            .cloned(),
                    );
                }
                members.insert(name);
            }
        }
        members
    }
}
