//! The kind and metadata of manifests other than the CSV and CRDs.

use crate::kube::metadata::{FaultPair, Metadata};
use crate::lint::rules::shared::prelude::*;
use crate::olm::bundle::{CRD_KIND, CSV_KIND};

pub(crate) const RULES: &[Rule] = &[
    KIND_UNSUPPORTED,
    NAME_MISSING,
    NAMESPACE_SET,
    LABEL_INVALID,
    ANNOTATION_INVALID,
    METADATA_INVALID,
];

const SUPPORTED_KINDS: [&str; 22] = [
    "ClusterRole",
    "ClusterRoleBinding",
    CSV_KIND,
    "ConfigMap",
    "ConsoleCLIDownload",
    "ConsoleLink",
    "ConsolePlugin",
    "ConsoleQuickStart",
    "ConsoleYAMLSample",
    CRD_KIND,
    "NetworkPolicy",
    "PodDisruptionBudget",
    "PodMonitor",
    "PriorityClass",
    "PrometheusRule",
    "Role",
    "RoleBinding",
    "Secret",
    "Service",
    "ServiceAccount",
    "ServiceMonitor",
    "VerticalPodAutoscaler",
];

/// Reports faults of an object's metadata, unless the object has no place in a bundle anyway.
fn check_metadata<'a, I: IntoIterator<Item = FaultPair<'a>>>(
    object: &'a Manifest,
    faults: fn(Metadata<'a>) -> I,
    cx: &mut Context<'_>,
) {
    if SUPPORTED_KINDS.contains(&object.kind()) {
        cx.report_all(faults(object.metadata()));
    }
}

const KIND_UNSUPPORTED: Rule = Rule {
    id: "object/kind-unsupported",
    summary: "A manifest is of a kind that OLM does not install",
    reason: "The install plan would fail. The operator's Deployment belongs in the CSV, and sample resources in `alm-examples`.",
    help: "delete the file",
    check: Check::Bundle(kind_unsupported),
    fails: &[
        &[EXTRA.write(
            "apiVersion: networking.k8s.io/v1\nkind: Ingress\nmetadata:\n  name: widgets\n",
        )],
        &[EXTRA.write("# Nothing here.\n")],
    ],
    passes: &[&[EXTRA.write("apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: widgets\n")]],
    ..Rule::ERROR
};

fn kind_unsupported(bundle: &Bundle, cx: &mut Context<'_>) {
    // operator-sdk takes a bundle whose CSV is in a subdirectory for a plain one, which may hold anything.
    if cx.as_operator_sdk()
        && bundle.csv().is_some()
        && bundle.media_type_of(bundle.declared_directory()) == "plain"
    {
        return;
    }
    for manifest in bundle.manifests() {
        let kind = manifest.kind();
        if manifest.root().is_null() {
            match manifest.document().marker_hiding_content() {
                None => _ = cx.report(manifest.document().locate(0..0), "the file holds no object"),
                Some(marker) if cx.as_operator_sdk() => {
                    _ = cx
                        .report(
                            marker,
                            crate::lint::rules::shared::decoding::HIDDEN_BY_MARKER,
                        )
                        .help(crate::lint::rules::shared::decoding::UNHIDE)
                }
                Some(_) => {}
            }
        } else if !kind.is_empty() && !SUPPORTED_KINDS.contains(&kind) {
            let help = match closest(kind, SUPPORTED_KINDS) {
                Some(meant) => format!("write `{meant}`"),
                None if kind == "Deployment" => {
                    "move it into the CSV, under `spec.install.spec.deployments`".into()
                }
                None => format!(
                    "have the operator create it; a bundle may hold {}",
                    list(SUPPORTED_KINDS, "and")
                ),
            };
            cx.report(
                manifest.root().get("kind"),
                format!("OLM does not install objects of kind {}", quote(kind)),
            )
            .help(help);
        }
    }
}

const NAME_MISSING: Rule = Rule {
    id: "object/name-missing",
    summary: "A manifest has no name",
    reason: "OLM tracks what it creates by name, so `generateName` does not do.",
    help: "set `metadata.name` to a string",
    check: Check::Object(|object, cx| {
        check_metadata(
            object,
            |metadata| {
                metadata
                    .name()
                    .is_empty()
                    .then(|| (metadata.get("name"), "the object has no name".into()))
            },
            cx,
        );
    }),
    fails: &[
        &[SERVICE.set("metadata", "{generateName: widget-}")],
        &[SERVICE.set("/metadata/name", "123")],
    ],
    passes: &[&[SERVICE.set("metadata", "{name: widget}")]],
    ..Rule::ERROR
};

const NAMESPACE_SET: Rule = Rule {
    id: "object/namespace-set",
    summary: "A manifest names a namespace",
    reason: "OLM puts every object in the namespace that the user installs to. operator-sdk refuses the bundle.",
    help: "remove `metadata.namespace`: OLM would overwrite it, and operator-sdk refuses it",
    check: Check::Object(|object, cx| check_metadata(object, Metadata::namespace_fault, cx)),
    fails: &[&[SERVICE.set("/metadata/namespace", "widgets")]],
    passes: &[&[SERVICE.remove("/metadata/namespace")]],
    ..Rule::ERROR
};

const LABEL_INVALID: Rule = Rule {
    id: "object/label-invalid",
    summary: "A manifest has a malformed label",
    reason: "The API server refuses the object, and the install plan fails.",
    help: "mend the label; free text belongs in an annotation",
    check: Check::Object(|object, cx| check_metadata(object, Metadata::label_faults, cx)),
    fails: &[
        &[SERVICE.set("/metadata/labels", "{version: 1.2.0+build}")],
        &[SERVICE.set("/metadata/labels", "{a/b/c: d}")],
    ],
    passes: &[&[SERVICE.set("/metadata/labels", "{version: 1.2.0_build, empty: null}")]],
    ..Rule::ERROR
};

const ANNOTATION_INVALID: Rule = Rule {
    id: "object/annotation-invalid",
    summary: "A manifest has a malformed annotation key, or over 256 KiB of annotations",
    reason: "The API server refuses the object, and the install plan fails.",
    help: "mend the key, or shorten the annotations",
    check: Check::Object(|object, cx| check_metadata(object, Metadata::annotation_faults, cx)),
    fails: &[&[SERVICE.set("/metadata/annotations", "{owning team: widgets}")]],
    passes: &[&[SERVICE.set(
        "/metadata/annotations",
        "{Acme.example/owning-team: widgets}",
    )]],
    ..Rule::ERROR
};

const METADATA_INVALID: Rule = Rule {
    id: "object/metadata-invalid",
    summary: "A manifest has a malformed generation, owner reference, finalizer or managed field",
    reason: "The API server refuses the object. These fields are usually left over from a copy taken off a cluster.",
    help: "remove the field",
    check: Check::Object(|object, cx| check_metadata(object, Metadata::other_faults, cx)),
    fails: &[
        &[SERVICE.set(
            "/metadata/ownerReferences",
            "[{apiVersion: v1, kind: Pod, name: a}]",
        )],
        &[SERVICE.set(
            "/metadata/ownerReferences",
            "[{apiVersion: v1, kind: Event, name: a, uid: b}]",
        )],
        &[SERVICE.set(
            "/metadata/ownerReferences",
            "[&a {apiVersion: v1, kind: Pod, name: a, uid: b, controller: true}, *a]",
        )],
        &[SERVICE.set("/metadata/generation", "-1")],
        &[SERVICE.set("/metadata/finalizers", "[not valid]")],
        &[SERVICE.set("/metadata/finalizers", "[orphan, foregroundDeletion]")],
        &[SERVICE.set("/metadata/managedFields", "[{operation: Patch}]")],
        &[SERVICE.set(
            "/metadata/managedFields",
            "[{operation: Apply, fieldsType: FieldsV2}]",
        )],
    ],
    passes: &[&[SERVICE.set("/metadata/finalizers", "[acme.example/cleanup]")]],
    ..Rule::ERROR
};
