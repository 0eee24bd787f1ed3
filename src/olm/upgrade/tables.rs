//! One version's traits by name, each in a form that says which of its changes are for review.

use std::collections::{BTreeMap, BTreeSet};

use super::Side;
use crate::base::go::version;
use crate::olm::bundle::{Api, Crd, annotations};
use crate::yaml::Node;

/// The traits of one section, by the names that a diff shows.
pub(super) type Table = BTreeMap<String, Cell>;

/// The value of one trait. A trait such as a channel has only its name.
#[derive(PartialEq, Eq)]
pub(super) enum Cell {
    /// No change to it is risky.
    Plain(String),
    /// Users may rely on it being there.
    Offered(Option<String>),
    /// The cluster must have it.
    Needed(Option<String>),
    /// The least version that the cluster must have.
    Floor(String),
    /// A setting of a CRD that may change.
    CrdSetting(Option<String>),
    /// A setting of a CRD that the API server lets nobody change.
    CrdImmutable(String),
    /// What a CRD offers. Users may rely on each item.
    CrdOffers(BTreeSet<String>),
}

impl Cell {
    pub(super) fn text(&self) -> Option<String> {
        match self {
            Self::Plain(text) | Self::Floor(text) | Self::CrdImmutable(text) => Some(text.clone()),
            Self::Offered(text) | Self::Needed(text) | Self::CrdSetting(text) => text.clone(),
            Self::CrdOffers(items) if items.is_empty() => Some("none".to_owned()),
            Self::CrdOffers(items) => Some(joined(items)),
        }
    }

    /// Such a trait comes and goes with its CRD, which is news enough.
    pub(super) fn belongs_to_crd(&self) -> bool {
        matches!(
            self,
            Self::CrdSetting(_) | Self::CrdImmutable(_) | Self::CrdOffers(_)
        )
    }
}

/// Whether the step between two cells that differ can break those who run the old version.
pub(super) fn is_risky(old: Option<&Cell>, new: Option<&Cell>) -> bool {
    match (old, new) {
        (Some(Cell::Offered(_)), None)
        | (None, Some(Cell::Needed(_)))
        | (Some(Cell::CrdImmutable(_)), Some(_)) => true,
        (Some(Cell::CrdOffers(was)), Some(Cell::CrdOffers(is))) => !was.is_subset(is),
        (Some(Cell::Floor(was)), Some(Cell::Floor(is))) => {
            version::lenient(is) > version::lenient(was)
        }
        (None, Some(Cell::Floor(is))) => version::lenient(is).is_some(),
        _ => false,
    }
}

pub(super) fn release(Side { bundle, csv }: Side<'_>) -> Table {
    let skips: BTreeSet<_> = csv.spec("skips").items().map(Node::text).collect();
    let texts = [
        ("name", csv.name().text()),
        ("version", csv.spec("version").text()),
        ("release", csv.spec("release").text()),
        ("replaces", csv.spec("replaces").text()),
        ("skips", joined(&skips).into()),
        ("skipRange", csv.annotations().get("olm.skipRange").text()),
    ];

    let mut table = Table::new();
    for (name, text) in texts {
        if !text.is_empty() {
            table.insert(name.into(), Cell::Plain(text.into()));
        }
    }

    for (name, key) in [
        ("package", annotations::PACKAGE),
        ("OpenShift versions", annotations::OPENSHIFT_VERSIONS),
    ] {
        if let Some(text) = bundle.annotations().and_then(|all| all.value(key)) {
            table.insert(name.into(), Cell::Plain(text.into()));
        }
    }

    let floor = csv.spec("minKubeVersion").text();
    if !floor.is_empty() {
        table.insert("minKubeVersion".into(), Cell::Floor(floor.into()));
    }
    table
}

pub(super) fn channels(Side { bundle, .. }: Side<'_>) -> Table {
    let mut table = offered(bundle.channels());

    let annotations = bundle.annotations();
    if let Some(name) = annotations.and_then(|all| all.value(annotations::DEFAULT_CHANNEL)) {
        table.insert("default channel".into(), Cell::Offered(Some(name.into())));
    }
    table
}

pub(super) fn install_modes(Side { csv, .. }: Side<'_>) -> Table {
    offered(csv.install_modes())
}

pub(super) fn apis(side: Side<'_>) -> Table {
    let mut table = offered(side.served_apis());
    for crd in side.bundle.crds() {
        add_crd(crd, &mut table);
    }
    table
}

fn add_crd(crd: Crd<'_>, table: &mut Table) {
    let name = crd.name().text();

    let scope = Cell::CrdImmutable(crd.scope().into());
    table.insert(format!("scope of {name}"), scope);

    let storage = Cell::CrdSetting(crd.storage_version().map(String::from));
    table.insert(format!("storage version of {name}"), storage);

    let conversion = Cell::CrdSetting(Some(crd.conversion().strategy.into()));
    table.insert(format!("conversion of {name}"), conversion);

    let short_names = crd_offers(crd.spec("names.shortNames").items().map(Node::str));
    table.insert(format!("short names of {name}"), short_names);

    for version in crd.version_names().map(Node::text) {
        let subresources = crd_offers(crd.subresources(&version).names());
        table.insert(format!("subresources of {name} {version}"), subresources);
    }
}

pub(super) fn images(Side { csv, .. }: Side<'_>) -> Table {
    let mut by_place: BTreeMap<String, BTreeSet<_>> = BTreeMap::new();
    for used in csv.images() {
        let images = by_place.entry(used.place()).or_default();
        images.insert(used.reference);
    }

    by_place
        .into_iter()
        .map(|(place, images)| (place, Cell::Plain(joined(&images))))
        .collect()
}

pub(super) fn dependencies(Side { bundle, csv }: Side<'_>) -> Table {
    let mut table = Table::new();
    for api in csv.required_apis() {
        table.insert(api.to_string(), Cell::Needed(None));
    }

    let Some(declared) = bundle.metadata().dependencies() else {
        return table;
    };
    for entry in declared.items() {
        let value = entry.field("value");
        match &*entry.field("type").text() {
            "olm.package" => {
                let name = format!("package {}", value.field("packageName").text());
                let range = value.field("version").text();
                table.insert(name, Cell::Needed(Some(range.into())));
            }
            "olm.gvk" => {
                table.insert(Api::of_fields(value).to_string(), Cell::Needed(None));
            }
            other => {
                let name = format!("{other} {}", serde_json::json!(value));
                table.insert(name, Cell::Needed(None));
            }
        }
    }
    table
}

/// A table of traits that have only their names.
fn offered(names: impl IntoIterator<Item = impl ToString>) -> Table {
    names
        .into_iter()
        .map(|name| (name.to_string(), Cell::Offered(None)))
        .collect()
}

fn crd_offers<'a>(items: impl IntoIterator<Item = &'a str>) -> Cell {
    Cell::CrdOffers(items.into_iter().map(str::to_owned).collect())
}

fn joined(items: &BTreeSet<impl AsRef<str>>) -> String {
    let items: Vec<&str> = items.iter().map(AsRef::as_ref).collect();
    items.join(", ")
}
