//! The faults for which opm makes no entry.
//!
//! Validation reports each of them too, from the same views of the bundle. Its rules also hold a
//! bundle to OLM and operator-sdk, so asking them would refuse bundles that opm renders.

use std::fmt::Display;

use crate::base::error::{Error, Result};
use crate::base::wording::quote;
use crate::kube::decode::Discrepancy;
use crate::olm::bundle::{Api, Bundle, Crd, Csv, Manifest};
use crate::yaml::Node;

/// The bundle's package and CSV, or else the first fault that opm would stop at.
pub(super) fn renderable(bundle: &Bundle) -> Result<(&str, Csv<'_>)> {
    if let Some((location, fault)) = bundle.manifests().find_map(Manifest::decode_fault) {
        return Err(Error::invalid(format!("{location}: {fault}")));
    }

    let csv = bundle.readable_csv()?;
    if let Some(second) = bundle.csvs().nth(1) {
        return Err(refusal(second.name(), "this is a second CSV"));
    }
    let Some(package) = bundle.package() else {
        return Err(Error::invalid("metadata/annotations.yaml names no package"));
    };

    refuse_unquoted_strings(bundle, csv)?;
    refuse_unknown_crds(bundle, csv)?;
    Ok((package, csv))
}

fn refusal(at: Node<'_>, fault: impl Display) -> Error {
    Error::invalid(format!("{}: {fault}", at.location()))
}

/// opm decodes each CRD whole, but of the CSV only the metadata and the install strategy.
fn refuse_unquoted_strings(bundle: &Bundle, csv: Csv<'_>) -> Result<()> {
    let in_crds = bundle.crds().flat_map(|crd| unquoted_strings(crd.manifest));
    let in_csv = unquoted_strings(csv.manifest).filter(|node| {
        let path = node.path();
        path.starts_with("metadata") || path.starts_with("spec.install")
    });

    match in_crds.chain(in_csv).next() {
        Some(node) => Err(refusal(node, format!("`{}` must be a string", node.path()))),
        None => Ok(()),
    }
}

/// The numbers and booleans that stand where a string belongs.
fn unquoted_strings(manifest: &Manifest) -> impl Iterator<Item = Node<'_>> {
    manifest
        .differences()
        .filter(|(_, found)| *found == Discrepancy::Converted)
        .map(|(node, _)| node)
}

fn refuse_unknown_crds(bundle: &Bundle, csv: Csv<'_>) -> Result<()> {
    for entry in csv.owned_crds().chain(csv.required_crds()) {
        let name = entry.field("name");
        if !name.text().contains('.') {
            return Err(refusal(name, "a CRD's name is PLURAL.GROUP"));
        }
    }

    for entry in csv.owned_crds() {
        let name = entry.field("name");
        let owned = Api::of_described_crd(entry);
        if !bundle
            .crds_for(&owned)
            .any(|crd| defines(crd, &name.text(), &owned))
        {
            let fault = format!(
                "the bundle has no CRD {} that defines {owned}",
                quote(&name.text())
            );
            return Err(refusal(name, fault));
        }
    }
    Ok(())
}

/// opm goes by the plural and the group, and not by `metadata.name`.
fn defines(crd: Crd<'_>, name: &str, owned: &Api) -> bool {
    format!("{}.{}", crd.name_of("plural"), crd.group()) == name && crd.defines(owned)
}
