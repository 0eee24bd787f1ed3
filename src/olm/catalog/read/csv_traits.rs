//! Reads how a bundle installs, from either of the two forms in which an entry holds its CSV.

use serde::Deserialize;
use serde::de::IgnoredAny;

use super::spanned::Spanned;
use crate::olm::bundle::CSV_KIND;
use crate::olm::catalog::object::CsvTraits;

/// From the value of the property `olm.csv.metadata`.
pub(super) fn of_metadata(metadata: Spanned<'_>) -> CsvTraits {
    let mut install_modes = Vec::new();
    for mode in metadata.field("installModes").items() {
        if mode.field("supported").to_value() == true {
            install_modes.extend(mode.field("type").as_str().map(str::to_owned));
        }
    }

    let owned = metadata.field("apiServiceDefinitions").field("owned");
    CsvTraits {
        install_modes,
        owns_api_service: !owned.items().is_empty(),
    }
}

/// From a manifest in the property `olm.bundle.object`. `None` unless that is a CSV in JSON.
pub(super) fn of_manifest(manifest: &[u8]) -> Option<CsvTraits> {
    // Most of the bytes are in CRDs, which this spares the parser.
    memchr::memmem::find(manifest, CSV_KIND.as_bytes())?;

    let csv: EmbeddedCsv = serde_json::from_slice(manifest).ok()?;
    if csv.kind != CSV_KIND {
        return None;
    }

    let modes = csv.spec.install_modes.into_iter().flatten();
    let owned = csv.spec.apiservicedefinitions.and_then(|all| all.owned);
    Some(CsvTraits {
        install_modes: modes
            .filter(|mode| mode.supported)
            .map(|mode| mode.r#type)
            .collect(),
        owns_api_service: owned.is_some_and(|owned| !owned.is_empty()),
    })
}

#[derive(Deserialize)]
struct EmbeddedCsv {
    kind: String,
    spec: EmbeddedSpec,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct EmbeddedSpec {
    install_modes: Option<Vec<EmbeddedMode>>,
    apiservicedefinitions: Option<EmbeddedServices>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct EmbeddedMode {
    r#type: String,
    supported: bool,
}

#[derive(Deserialize)]
struct EmbeddedServices {
    owned: Option<Vec<IgnoredAny>>,
}
