//! What rendering a template takes and gives: the bundles that it names, and a catalog's objects.

use std::collections::BTreeMap;

use semver::Prerelease;
use serde_json::{Value, json};

use crate::base::error::{Error, Result};
use crate::base::go::version::Version;
use crate::base::wording::quote;
use crate::olm::bundle::{Bundle, Rank};
use crate::olm::catalog::BundleEntry;
use crate::olm::catalog::write::Migration;

/// Each bundle by its image, as the template writes that.
pub(crate) type PulledBundles = BTreeMap<String, PulledBundle>;

/// The catalog that a template stands for.
#[derive(Default)]
pub(crate) struct RenderedTemplate {
    /// Each as JSON, in no particular order.
    pub(crate) objects: Vec<String>,
    pub(crate) warnings: Vec<String>,
}

pub(crate) struct PulledBundle {
    pub(crate) entry: BundleEntry,
    pub(super) rank: Rank,
    /// Whether its CSV has the annotation `olm.substitutesFor`.
    is_declared_substitute: bool,
    pub(super) description: String,
    pub(super) icon: Option<Value>,
}

impl PulledBundle {
    /// An error is the bundle's fault.
    pub(crate) fn of(bundle: &Bundle, image: &str, migration: Migration) -> Result<Self> {
        let entry = bundle.render(Some(image), migration)?;
        let csv = bundle.readable_csv()?;
        let Some(rank) = csv.rank() else {
            let message = format!("{} has no version", quote(&entry.name));
            return Err(Error::invalid(message).with_help("set its `spec.version`"));
        };

        let icon = csv.spec("icon").items().next().map(|icon| {
            json!({
                "base64data": icon.field("base64data").text().replace(['\r', '\n'], ""),
                "mediatype": icon.field("mediatype").text(),
            })
        });
        Ok(Self {
            entry,
            rank,
            is_declared_substitute: !csv.annotations().get("olm.substitutesFor").str().is_empty(),
            description: csv.spec("description").text().into_owned(),
            icon,
        })
    }

    pub(super) fn name(&self) -> &str {
        &self.entry.name
    }

    pub(super) fn version(&self) -> &Version {
        &self.rank.0
    }

    /// Before `spec.release` existed, a substitute had its release as build metadata.
    pub(super) fn rank_as_substitute(&self) -> Rank {
        let (version, release) = self.rank.clone();
        if release.is_some() || !self.is_declared_substitute {
            return (version, release);
        }

        let release = Prerelease::new(&version.build).ok();
        (version, release.filter(|release| !release.is_empty()))
    }
}
