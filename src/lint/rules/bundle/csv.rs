//! What the CSV says about the rest of the bundle: its accounts, its package and its images.

use std::collections::BTreeMap;

use crate::base::go::version::Version;
use crate::kube::decode::Discrepancy;
use crate::lint::rules::shared::bases::ERROR_UNLESS_CHART;
use crate::lint::rules::shared::image_references::reference_fault;
use crate::lint::rules::shared::prelude::*;

pub(super) const SERVICE_ACCOUNT_DUPLICATE: Rule = Rule {
    id: "bundle/service-account-duplicate",
    summary: "A ServiceAccount manifest repeats a deployment's account",
    reason: "OLM creates the account from the CSV's permissions. The bundle installs, but \
             operator-sdk refuses it.",
    help: "delete the manifest, and name the account in the CSV's `permissions` or \
           `clusterPermissions`",
    check: Check::Content(service_account_duplicate),
    fails: &[&[
        EXTRA.write("apiVersion: v1\nkind: ServiceAccount\nmetadata:\n  name: widget-operator\n")
    ]],
    passes: &[&[
        EXTRA.write("apiVersion: v1\nkind: ServiceAccount\nmetadata:\n  name: widget-worker\n")
    ]],
    ..ERROR_UNLESS_CHART
};

fn service_account_duplicate(bundle: &Bundle, csv: Csv<'_>, cx: &mut Context<'_>) {
    let mut first_uses = BTreeMap::new();
    for used in csv.pods().map(|pod| pod.field("serviceAccountName")) {
        first_uses.entry(used.text()).or_insert(used);
    }

    for account in bundle.objects().filter(|object| is_valid_account(object)) {
        let name = account.metadata().name();
        if name.is_empty() {
            continue;
        }

        if let Some(&used) = first_uses.get(&name) {
            let message = format!(
                "the account {} is also a deployment's; that installs, but operator-sdk refuses it",
                quote(&name)
            );
            cx.report(account.metadata().get("name"), message)
                .related(used, "used here");
        }
    }
}

/// Whether an object is a ServiceAccount in which every value has its exact type.
fn is_valid_account(object: &Manifest) -> bool {
    object.kind() == "ServiceAccount"
        && object.api_version() == "v1"
        && !object
            .differences()
            .any(|(_, found)| found.is_mismatch() || found == Discrepancy::Converted)
}

pub(super) const RELEASE_NAME_MISMATCH: Rule = Rule {
    id: "bundle/release-name-mismatch",
    summary: "A CSV with `spec.release` is not named `<package>-v<version>-<release>`",
    reason: "Catalogs tell releases of one version apart by that name. operator-sdk refuses \
             every bundle with a release; here the right name passes.",
    help: "rename the CSV",
    check: Check::Content(release_name_mismatch),
    fails: &[&[CSV.set("/spec/release", "'2'")]],
    passes: &[&[
        CSV.set("/spec/release", "'2'"),
        CSV.set("/metadata/name", "widget-operator-v1.2.0-2"),
    ]],
    ..ERROR_UNLESS_CHART
};

fn release_name_mismatch(bundle: &Bundle, csv: Csv<'_>, cx: &mut Context<'_>) {
    let Some(package) = bundle.package() else {
        return;
    };
    let Some(release) = csv.spec("release").as_str() else {
        return;
    };

    let version = csv.version().unwrap_or(Version::new(0, 0, 0));
    let expected = format!("{package}-v{version}-{release}");
    if csv.name().text() != expected {
        let expected = quote(&expected);
        let message = format!("with a release, the CSV's name must be {expected}");
        cx.report(csv.name(), message)
            .related(csv.spec("release"), "the release");
    }
}

pub(super) const RELATED_IMAGE_EMPTY: Rule = Rule {
    id: "bundle/related-image-empty",
    summary: "An entry of `relatedImages` has no image",
    reason: "operator-sdk refuses the bundle, and mirroring tools have nothing to copy.",
    help: "set `image`, or remove the entry",
    check: Check::Csv(related_image_empty),
    fails: &[&[CSV.set("/spec/relatedImages/-", "{name: proxy}")]],
    passes: &[&[CSV.set(
        "/spec/relatedImages/-",
        "{name: proxy, image: registry.example/proxy:v1}",
    )]],
    ..ERROR_UNLESS_CHART
};

fn related_image_empty(csv: Csv<'_>, cx: &mut Context<'_>) {
    for entry in csv.spec("relatedImages").items() {
        let image = entry.field("image");
        if image.text().is_empty() {
            cx.report(image, "the related image has no `image`");
        }
    }
}

pub(super) const RELATED_IMAGE_INVALID: Rule = Rule {
    id: "bundle/related-image-invalid",
    summary: "An entry of `relatedImages` is not an image reference",
    reason: "operator-sdk refuses the bundle, and mirroring a catalog that holds it fails.",
    help: "write HOST/PATH:TAG or HOST/PATH@sha256:DIGEST",
    check: Check::Csv(related_image_invalid),
    fails: &[
        &[CSV.set(
            "/spec/relatedImages/-",
            "{name: proxy, image: registry.example/Proxy:v1}",
        )],
        &[CSV.set(
            "/spec/relatedImages/-",
            "{name: proxy, image: '[::1]:5000/proxy:v1'}",
        )],
    ],
    passes: &[&[CSV.set(
        "/spec/relatedImages/-",
        "{name: proxy, image: registry.example/proxy:v1}",
    )]],
    ..ERROR_UNLESS_CHART
};

fn related_image_invalid(csv: Csv<'_>, cx: &mut Context<'_>) {
    for entry in csv.spec("relatedImages").items() {
        let image = entry.field("image");
        if let Some(fault) = reference_fault(&image.text()) {
            cx.report(image, fault);
        }
    }
}
