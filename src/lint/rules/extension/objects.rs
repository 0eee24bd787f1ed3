//! Manifests that OLM v1 passes on, and that Helm then cannot apply.

use crate::kube::removed::removed_in;
use crate::kube::split_api_version;
use crate::lint::report::Severity;
use crate::lint::rules::shared::built_in::check_api_version;
use crate::lint::rules::shared::fates::{APPLY_FAILS, REFUSED_BY_V1};
use crate::lint::rules::shared::prelude::*;
use crate::lint::rules::shared::samples::{WEBHOOK, WEBHOOK_PORT};
use crate::olm::bundle::Api;

pub(super) const RULES: &[Rule] = &[API_VERSION, OBJECT_TWICE];

const API_VERSION: Rule = Rule {
    id: "extension/api-version",
    summary: "A manifest's `apiVersion` is absent, or is not served when the install begins",
    reason: "OLM v0 corrects the `apiVersion` of some kinds. OLM v1 sends each manifest as it is \
             written, and looks up every kind before it creates the bundle's own CRDs.",
    help: "write the `apiVersion` that the kind is served under",
    yields_to: &["object/kind-unsupported", "load/crd-api-version"],
    check: Check::Extension(api_version),
    fails: &[
        &[EXTRA.write(
            "apiVersion: rbac.authorization.k8s.io/v1beta1\nkind: ClusterRole\n\
             metadata: {name: widgets}\n",
        )],
        &[SERVICE.remove("apiVersion")],
        &[SERVICE.set("apiVersion", "v2")],
        &[
            CRD.set("/spec/names/kind", "Secret"),
            OWNED.set("kind", "Secret"),
            CSV_ANNOTATIONS.remove("alm-examples"),
            EXTRA.write("apiVersion: acme.example/v1\nkind: Secret\nmetadata: {name: sample}\n"),
        ],
    ],
    ..APPLY_FAILS
};

fn api_version(extension: &Extension<'_>, cx: &mut Context<'_>) {
    let bundle = extension.loaded.bundle();
    for object in extension.loaded.shipped() {
        let place = object.root().get("apiVersion");
        let (kind, api_version) = (object.kind(), object.api_version());
        let (group, version) = split_api_version(api_version);
        let api = Api::new(group, version, kind);

        if bundle.crds_for(&api).next().is_some() {
            let message = format!("`{api}` is not served until the bundle's own CRD is installed");
            cx.report(place, message)
                .help("remove the file; a sample resource belongs in `alm-examples`");
        } else if group == "rbac.authorization.k8s.io" && removed_in(api_version, kind).is_some() {
            let message = format!("Kubernetes no longer serves `{api_version} {kind}`");
            cx.report(place, message)
                .help("write `rbac.authorization.k8s.io/v1`");
        } else if object.is_namesake() && !group.ends_with(".k8s.io") {
            let message =
                format!("`{api}` is not Kubernetes' own {kind}, so few clusters serve it");
            cx.report(place, message).error_if(false).ends_in(None);
        } else {
            check_api_version(object, cx);
        }
    }
}

const OBJECT_TWICE: Rule = Rule {
    id: "extension/object-twice",
    severity: Severity::Warning,
    summary: "Two of the objects that OLM v1 applies have one kind and name",
    reason: "Helm's first attempt fails, since the second object exists by then. Its next attempt \
             succeeds, and leaves a mixture of the two.",
    fate: None,
    help: "remove one of them; OLM v1 makes the accounts of the CSV's permissions, and the \
           Service of its webhooks",
    yields_to: &[
        "bundle/crd-duplicate",
        "extension/deployment-duplicate",
        "webhook/duplicate-name",
    ],
    check: Check::Extension(object_twice),
    fails: &[
        &[
            WEBHOOK,
            WEBHOOK_PORT,
            SERVICE.set("/metadata/name", "widget-operator-service"),
        ],
        &[Edit::Copy(SERVICE.file, EXTRA.file)],
    ],
    ..REFUSED_BY_V1
};

fn object_twice(extension: &Extension<'_>, cx: &mut Context<'_>) {
    let named = extension
        .objects
        .iter()
        .filter(|object| !object.name.is_empty());
    let namesakes = duplicates(named, |object| {
        let (group, _) = split_api_version(&object.api_version);
        (group, &object.kind, &object.namespace, &object.name)
    });

    for Duplicate { first, again } in namesakes {
        // The manifest is the one to remove.
        let (spare, other) = if first.is_shipped && !again.is_shipped {
            (first, again)
        } else {
            (again, first)
        };
        let message = format!(
            "OLM v1 would create the {} {} twice",
            spare.kind,
            quote(&spare.name)
        );
        cx.report(spare.origin, message)
            .related(other.origin, "the other one comes from here");
    }
}
