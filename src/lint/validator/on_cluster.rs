//! What becomes of an offline finding once the cluster is known.

use crate::lint::report::{Finding, Severity};
use crate::olm::bundle::{Bundle, Crd};
use crate::olm::install::prediction::Fate;
use crate::olm::install::{Install, OlmVersion};

/// The rules whose warnings say what a cluster would need. A rule `cluster/*` looks whether it has.
const SETTLED_BY_CLUSTER: [&str; 3] = [
    "csv/marked-as-copy",
    "pod/reference-missing",
    "pod/settings-missing",
];

/// The rules whose remaining warnings say that a pod is unlikely to start.
const CASTING_DOUBT: [&str; 2] = ["csv/image-placeholder", "pod/reference-missing"];

/// The rules whose errors stop neither `opm render` nor OLM, unless they state a fate.
const OF_OPERATOR_SDK_ALONE: [&str; 12] = [
    "bundle/crd-not-owned",
    "bundle/service-account-duplicate",
    "csv/annotation-case",
    "csv/example-not-provided",
    "csv/examples-invalid-json",
    "csv/examples-not-objects",
    "csv/min-kube-version-invalid",
    "csv/replaces-invalid",
    "format/default-channel-empty",
    "format/mediatype-mismatch",
    "load/stray-annotations-unparsable",
    "object/namespace-set",
];

/// Drops the warnings that the cluster settles. An error that is there for operator-sdk's sake
/// stops no install, so it becomes a warning.
pub(super) fn adjust(findings: &mut Vec<Finding>, install: &Install<'_>) {
    findings.retain(|finding| !is_settled(finding));

    for finding in findings {
        if is_harmless(finding, install) {
            finding.severity = Severity::Warning;
        } else if CASTING_DOUBT.contains(&finding.rule) {
            finding.fate.get_or_insert(Fate::Undecided);
        }
    }
}

/// A warning that points at two places is about the bundle alone.
fn is_settled(finding: &Finding) -> bool {
    finding.severity == Severity::Warning
        && finding.related.is_empty()
        && SETTLED_BY_CLUSTER.contains(&finding.rule)
}

/// Whether the bundle installs in spite of a finding.
fn is_harmless(finding: &Finding, install: &Install<'_>) -> bool {
    if finding.fate.is_some() {
        return false;
    }

    let bundle = install.bundle;
    let csv = install.csv;
    match finding.rule {
        "bundle/crd-duplicate" => bundle
            .crds()
            .all(|crd| equals_first_of_its_name(crd, bundle)),
        // OLM v1 has its own condition for this, and a finding that meets it has a fate.
        "bundle/owned-crd-missing" if install.olm == OlmVersion::V1 => true,
        // It reads every file, and needs every name.
        "load/hidden-file" | "load/manifest-undecodable" | "object/name-missing"
            if install.olm == OlmVersion::V1 =>
        {
            false
        }
        // OLM goes by an entry's name and version, whatever its kind and however often it is there.
        "bundle/owned-crd-missing" => csv.owned_crds().all(|entry| {
            let crd = bundle.crd(&entry.field("name").text());
            crd.is_some_and(|crd| crd.serves(&entry.field("version").text()))
        }),
        // OLM ignores `conversionCRDs` in a webhook of another type.
        "csv/conversion-install-modes" => {
            let mut webhooks = csv.webhooks();
            webhooks.all(|webhook| webhook.field("type").str() != "ConversionWebhook")
        }
        // What is left is the display name.
        "csv/required-field-missing" => {
            !csv.name().text().is_empty()
                && !csv.spec("install.strategy").text().is_empty()
                && csv.spec("install.spec.deployments").is_list()
        }
        "load/hidden-file" | "load/manifest-undecodable" => is_in_no_manifest(finding, bundle),
        "object/name-missing" => bundle.objects().all(|object| {
            let metadata = object.metadata();
            !metadata.name().is_empty() || !metadata.get("generateName").text().is_empty()
        }),
        "crd/metadata-invalid" => bundle.crds().any(|crd| {
            let namespace = crd.manifest.metadata().get("namespace");
            namespace.is_set() && finding.location() == Some(&namespace.location())
        }),
        rule => OF_OPERATOR_SDK_ALONE.contains(&rule),
    }
}

fn equals_first_of_its_name(crd: Crd<'_>, bundle: &Bundle) -> bool {
    let first = bundle.crd(&crd.name().text());
    first.is_some_and(|first| first.manifest.root().same_value(crd.manifest.root()))
}

/// Whether a finding's file was never meant as a manifest, such as a README. OLM skips those.
fn is_in_no_manifest(finding: &Finding, bundle: &Bundle) -> bool {
    let file = finding.location().map(|location| location.file());
    let Some(bytes) = file.and_then(|file| bundle.files().file(file)) else {
        return false;
    };
    !String::from_utf8_lossy(bytes)
        .to_lowercase()
        .contains("kind")
}

#[cfg(test)]
mod tests {
    use super::{CASTING_DOUBT, OF_OPERATOR_SDK_ALONE, SETTLED_BY_CLUSTER};
    use crate::lint::rules::rules;

    #[test]
    fn each_listed_id_is_a_rule() {
        for id in [
            &OF_OPERATOR_SDK_ALONE[..],
            &SETTLED_BY_CLUSTER,
            &CASTING_DOUBT,
        ]
        .concat()
        {
            assert!(rules().any(|rule| rule.id == id), "{id}");
        }
    }
}
