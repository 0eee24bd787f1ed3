//! One version's traits by name, each in a form that says which of its changes are for review.

use std::collections::{BTreeMap, BTreeSet};

use super::Side;
use crate::base::go::version;
use crate::olm::bundle::{Api, Crd, annotations};
use crate::yaml::Node;

pub(super) type Table = BTreeMap<String, Cell>;

/// The text is empty for what has only a name.
#[derive(PartialEq, Eq)]
pub(super) enum Cell {
    Plain(String),
    /// Users may rely on it being there.
    Offered(String),
    /// The cluster must have it.
    Needed(String),
    /// The least version that the cluster must have.
    Floor(String),
    /// The last three are a CRD's, and come and go with it.
    Setting(String),
    Immutable(String),
    Offers(BTreeSet<String>),
}

impl Cell {
    pub(super) fn text(&self) -> String {
        match self {
            Self::Offers(items) if items.is_empty() => "none".into(),
            Self::Offers(items) => Vec::from_iter(items.iter().map(String::as_str)).join(", "),
            Self::Plain(text)
            | Self::Offered(text)
            | Self::Needed(text)
            | Self::Floor(text)
            | Self::Setting(text)
            | Self::Immutable(text) => text.clone(),
        }
    }

    pub(super) fn belongs_to_crd(&self) -> bool {
        matches!(
            self,
            Self::Setting(_) | Self::Immutable(_) | Self::Offers(_)
        )
    }
}

/// The two differ.
pub(super) fn is_risky(old: Option<&Cell>, new: Option<&Cell>) -> bool {
    match (old, new) {
        (Some(Cell::Offered(_)), None)
        | (None, Some(Cell::Needed(_)))
        | (Some(Cell::Immutable(_)), Some(_)) => true,
        (Some(Cell::Offers(was)), Some(Cell::Offers(is))) => !was.is_subset(is),
        (was, Some(Cell::Floor(is))) => {
            version::lenient(is) > was.and_then(|was| version::lenient(&was.text()))
        }
        _ => false,
    }
}

pub(super) fn names(
    items: impl IntoIterator<Item = impl ToString>,
    cell: fn(String) -> Cell,
) -> Table {
    items
        .into_iter()
        .map(|name| (name.to_string(), cell(String::new())))
        .collect()
}

pub(super) fn release(Side { bundle, csv }: Side<'_>) -> Table {
    let fields = ["version", "release", "replaces"].map(|field| (field, csv.spec(field).text()));
    let skips: BTreeSet<_> = csv.spec("skips").items().map(Node::text).collect();
    let openshift = bundle
        .annotations()
        .and_then(|found| found.value(annotations::OPENSHIFT_VERSIONS));
    let others = [
        ("package", bundle.package().unwrap_or_default().into()),
        ("name", csv.name().text()),
        ("skips", Vec::from_iter(skips).join(", ").into()),
        ("skipRange", csv.annotations().get("olm.skipRange").text()),
        ("OpenShift versions", openshift.unwrap_or_default().into()),
    ];
    let plain = fields
        .into_iter()
        .chain(others)
        .map(|(name, value)| (name, Cell::Plain(value.into_owned())));
    let all = plain.chain([(
        "minKubeVersion",
        Cell::Floor(csv.spec("minKubeVersion").text().into_owned()),
    )]);
    all.filter(|(_, cell)| !cell.text().is_empty())
        .map(|(name, cell)| (name.to_owned(), cell))
        .collect()
}

pub(super) fn channels(Side { bundle, .. }: Side<'_>) -> Table {
    let mut table = names(bundle.channels(), Cell::Offered);
    let default = bundle
        .annotations()
        .and_then(|found| found.value(annotations::DEFAULT_CHANNEL));
    table
        .extend(default.map(|name| ("default channel".to_owned(), Cell::Offered(name.to_owned()))));
    table
}

pub(super) fn install_modes(Side { csv, .. }: Side<'_>) -> Table {
    names(csv.install_modes(), Cell::Offered)
}

pub(super) fn apis(side: Side<'_>) -> Table {
    names(side.served_apis().keys(), Cell::Offered)
        .into_iter()
        .chain(side.bundle.crds().flat_map(of_crd))
        .collect()
}

fn of_crd(crd: Crd<'_>) -> Table {
    let name = crd.name().text();
    let short_names = crd
        .spec("names.shortNames")
        .items()
        .map(|short| short.str().to_owned());
    let mut table = Table::from([
        (
            format!("scope of {name}"),
            Cell::Immutable(crd.scope().into_owned()),
        ),
        (
            format!("storage version of {name}"),
            Cell::Setting(crd.storage_version().unwrap_or_default().into_owned()),
        ),
        (
            format!("conversion of {name}"),
            Cell::Setting(crd.conversion().strategy.into_owned()),
        ),
        (
            format!("short names of {name}"),
            Cell::Offers(short_names.collect()),
        ),
    ]);
    for version in crd.version_names().map(Node::text) {
        let subresources = crd
            .subresources(&version)
            .names()
            .into_iter()
            .map(str::to_owned);
        table.insert(
            format!("subresources of {name} {version}"),
            Cell::Offers(subresources.collect()),
        );
    }
    table
}

pub(super) fn images(Side { csv, .. }: Side<'_>) -> Table {
    let mut places: BTreeMap<String, BTreeSet<String>> = BTreeMap::new();
    for used in csv.images() {
        places
            .entry(used.place())
            .or_default()
            .insert(used.reference.into_owned());
    }
    places
        .into_iter()
        .map(|(place, images)| (place, Cell::Plain(Vec::from_iter(images).join(", "))))
        .collect()
}

pub(super) fn dependencies(Side { bundle, csv }: Side<'_>) -> Table {
    let declared = bundle
        .metadata()
        .dependencies()
        .into_iter()
        .flat_map(Node::items)
        .map(|entry| {
            let value = entry.field("value");
            let (name, range) = match &*entry.field("type").text() {
                "olm.package" => (
                    format!("package {}", value.field("packageName").text()),
                    value.field("version").text(),
                ),
                "olm.gvk" => (Api::of_fields(value).to_string(), "".into()),
                other => (
                    format!(
                        "{other} {}",
                        serde_json::to_value(value).unwrap_or_default()
                    ),
                    "".into(),
                ),
            };
            (name, Cell::Needed(range.into_owned()))
        });
    names(csv.required_apis(), Cell::Needed)
        .into_iter()
        .chain(declared)
        .collect()
}
