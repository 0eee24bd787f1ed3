//! A CRD's names, group, scope and pruning.

use crate::base::go::url::Url;
use crate::kube::schema::first_default;
use crate::lint::rules::shared::fates::REFUSED_BY_BOTH;
use crate::lint::rules::shared::prelude::*;
use crate::lint::rules::shared::samples::BETA_CRD;

pub(crate) const RULES: &[Rule] = &[
    NAME_INVALID,
    METADATA_INVALID,
    API_APPROVAL,
    GROUP_INVALID,
    SCOPE_INVALID,
    NAMES_MISSING,
    NAMES_INVALID,
    LIST_KIND_EQUALS_KIND,
    PRESERVE_UNKNOWN_FIELDS,
    DEFAULTS_NEED_PRUNING,
];

/// A v1beta1 CRD in place of the fixture's, for examples to build on.

const NAME_INVALID: Rule = Rule {
    id: "crd/name-invalid",
    summary: "A CRD is not named `<plural>.<group>`",
    help: "make `metadata.name` the plural, a dot and the group",
    yields_to: &[
        "crd/names-missing",
        "crd/names-invalid",
        "crd/group-invalid",
    ],
    check: Check::Crd(name_invalid),
    fails: &[
        &[CRD.set("/metadata/name", "widget.acme.example")],
        &[CRD.remove("/metadata/name")],
        &[CRD.set("/metadata/generateName", "widgets-")],
    ],
    passes: &[&[CRD.set("/metadata/name", "widgets.acme.example")]],
    ..REFUSED_BY_BOTH
};

fn name_invalid(crd: Crd<'_>, cx: &mut Context<'_>) {
    let expected = format!("{}.{}", crd.name_of("plural"), crd.group());
    let generated = Some(crd.manifest.metadata().get("generateName"))
        .filter(|prefix| !prefix.text().is_empty());
    for node in [crd.name()].into_iter().chain(generated) {
        if node.text() == expected {
            check_name(cx, node, "the CRD's name", Form::Subdomain);
        } else {
            cx.report(
                node,
                format!(
                    "the CRD is named {}, but its plural and group make {}",
                    quote(&node.text()),
                    quote(&expected)
                ),
            );
        }
    }
}

const METADATA_INVALID: Rule = Rule {
    id: "crd/metadata-invalid",
    summary: "A CRD has a namespace, or a malformed label, annotation, owner or finalizer",
    reason: "operator-sdk refuses the bundle and, but for the namespace, so does the API server.",
    help: "mend or remove the field; a CRD belongs to no namespace",
    check: Check::Crd(|crd, cx| {
        let metadata = crd.manifest.metadata();
        cx.report_all(metadata.namespace_fault());
        cx.report_all(
            [
                metadata.label_faults(),
                metadata.annotation_faults(),
                metadata.other_faults(),
            ]
            .concat(),
        );
    }),
    fails: &[
        &[CRD.set("/metadata/namespace", "widgets")],
        &[CRD.set("/metadata/labels", "{team: a b}")],
    ],
    passes: &[&[CRD.set("/metadata/labels", "{team: a}")]],
    ..Rule::ERROR
};

const IN_PROTECTED_GROUP: Edit = EXTRA.write(
    "apiVersion: apiextensions.k8s.io/v1\nkind: CustomResourceDefinition\nmetadata:\n  name: gears.acme.k8s.io\nspec:\n  \
     group: acme.k8s.io\n  scope: Cluster\n  names: {kind: Gear, plural: gears}\n  versions:\n  \
     - {name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}\n",
);

const API_APPROVAL: Rule = Rule {
    id: "crd/api-approval",
    summary: "A CRD is in a group of the Kubernetes project without its approval",
    reason: "The API server keeps `k8s.io` and `kubernetes.io` for reviewed APIs. It lets a v1beta1 CRD through, but operator-sdk does not.",
    help: "use a group of your own, or set the annotation `api-approved.kubernetes.io` to the review's URL",
    check: Check::Crd(api_approval),
    fails: &[
        &[IN_PROTECTED_GROUP],
        &[
            IN_PROTECTED_GROUP,
            EXTRA.set(
                "/metadata/annotations",
                "{api-approved.kubernetes.io: soon}",
            ),
        ],
    ],
    passes: &[
        &[
            IN_PROTECTED_GROUP,
            EXTRA.set(
                "/metadata/annotations",
                "{api-approved.kubernetes.io: unapproved}",
            ),
        ],
        &[
            IN_PROTECTED_GROUP,
            EXTRA.set(
                "/metadata/annotations",
                "{api-approved.kubernetes.io: 'https://acme.example/1'}",
            ),
        ],
    ],
    ..Rule::ERROR
};

fn api_approval(crd: Crd<'_>, cx: &mut Context<'_>) {
    let dotted = format!(".{}", crd.group());
    let approval = crd
        .manifest
        .metadata()
        .get("annotations")
        .get("api-approved.kubernetes.io");
    let text = approval.text();
    let is_url = Url::parse_request_target(&text)
        .is_some_and(|url| !url.scheme.is_empty() && !url.host.is_empty());
    if (dotted.ends_with(".k8s.io") || dotted.ends_with(".kubernetes.io"))
        && !text.starts_with("unapproved")
        && !is_url
    {
        let place = if approval.is_present() {
            approval
        } else {
            crd.spec("group")
        };
        cx.report(
            place,
            format!(
                "the group {} is the Kubernetes project's, and the CRD shows no approval",
                quote(&crd.group())
            ),
        );
    }
}

const GROUP_INVALID: Rule = Rule {
    id: "crd/group-invalid",
    summary: "A CRD's group is not a domain name",
    help: "use a lower-case domain with at least one dot, such as `acme.example`",
    check: Check::Crd(|crd, cx| {
        check_name(cx, crd.spec("group"), "the group", Form::Subdomain);
        if Form::Subdomain.accepts(&crd.group()) && !crd.group().contains('.') {
            cx.report(
                crd.spec("group"),
                format!("the group {} has no dot", quote(&crd.group())),
            );
        }
    }),
    fails: &[
        &[
            CRD.set("/spec/group", "acme"),
            CRD.set("/metadata/name", "widgets.acme"),
        ],
        &[CRD.remove("/spec/group")],
    ],
    passes: &[&[CRD.set("/spec/group", "acme.example")]],
    ..REFUSED_BY_BOTH
};

const SCOPE_INVALID: Rule = Rule {
    id: "crd/scope-invalid",
    summary: "A CRD's scope is neither `Namespaced` nor `Cluster`",
    help: "set `spec.scope`",
    check: Check::Crd(|crd, cx| {
        if !(crd.is_beta && crd.spec("scope").text().is_empty()) {
            check_choice(
                cx,
                crd.spec("scope"),
                "the scope",
                &["Namespaced", "Cluster"],
            );
        }
    }),
    fails: &[
        &[CRD.set("/spec/scope", "namespaced")],
        &[CRD.remove("/spec/scope")],
    ],
    passes: &[&[CRD.set("/spec/scope", "Cluster")], &[BETA_CRD]],
    ..REFUSED_BY_BOTH
};

const NAMES_MISSING: Rule = Rule {
    id: "crd/names-missing",
    summary: "A CRD has no kind or no plural",
    help: "set `spec.names.kind` and `spec.names.plural`",
    check: Check::Crd(|crd, cx| {
        // The singular and the list kind default from the kind.
        for field in ["plural", "kind"]
            .into_iter()
            .filter(|field| crd.name_of(field).is_empty())
        {
            cx.report(
                crd.spec("names").field(field),
                format!("the CRD has no `spec.names.{field}`"),
            );
        }
    }),
    fails: &[
        &[CRD.set("/spec/names", "{kind: Widget}")],
        &[CRD.set("/spec/names", "{plural: widgets}")],
    ],
    passes: &[&[CRD.set("/spec/names", "{kind: Widget, plural: widgets}")]],
    ..REFUSED_BY_BOTH
};

const NAMES_INVALID: Rule = Rule {
    id: "crd/names-invalid",
    summary: "A CRD's plural, singular, kind, short name or category is malformed",
    help: "use letters, digits and `-`, starting with a letter; only kinds may have capitals",
    check: Check::Crd(names_invalid),
    fails: &[
        &[CRD.set("/spec/names/shortNames", "[WG]")],
        &[CRD.set("/spec/names/categories", "['']")],
        &[CRD.set("/spec/names/singular", "1widget")],
        &[CRD.set("/spec/names/listKind", "Widget_List")],
    ],
    passes: &[&[CRD.set("/spec/names/shortNames", "[wg]")]],
    ..REFUSED_BY_BOTH
};

fn names_invalid(crd: Crd<'_>, cx: &mut Context<'_>) {
    let names = crd.spec("names");
    let kind_is_valid = Form::LetterLabel.accepts(&crd.kind().to_lowercase());
    for field in ["plural", "singular", "kind", "listKind"] {
        let (node, name) = (names.field(field), crd.name_of(field));
        let checked = if field.ends_with("ind") {
            name.to_lowercase()
        } else {
            name.to_string()
        };
        // A name that defaults from a bad kind is the kind's fault.
        let is_own_fault = !name.is_empty() && (kind_is_valid || !node.text().is_empty());
        if let Some(fault) = Form::LetterLabel.fault(&checked).filter(|_| is_own_fault) {
            cx.report(node, format!("the `{field}` {} {fault}", quote(&checked)));
        }
    }
    for (field, role) in [
        ("shortNames", "the short name"),
        ("categories", "the category"),
    ] {
        names
            .field(field)
            .items()
            .for_each(|name| check_name(cx, name, role, Form::LetterLabel));
    }
}

const LIST_KIND_EQUALS_KIND: Rule = Rule {
    id: "crd/list-kind-equals-kind",
    summary: "A CRD's list kind is the same as its kind",
    help: "remove `listKind`; it defaults to the kind plus `List`",
    check: Check::Crd(|crd, cx| {
        if !crd.kind().is_empty() && crd.name_of("listKind") == crd.kind() {
            cx.report(
                crd.spec("names.listKind"),
                "the list kind is the same as the kind",
            );
        }
    }),
    fails: &[&[CRD.set("/spec/names/listKind", "Widget")]],
    passes: &[&[CRD.set("/spec/names/listKind", "WidgetList")]],
    ..REFUSED_BY_BOTH
};

const PRESERVE_UNKNOWN_FIELDS: Rule = Rule {
    id: "crd/preserve-unknown-fields",
    summary: "A CRD sets `spec.preserveUnknownFields`",
    reason: "The v1 API refuses it. It was v1beta1's default, and legal there, so the default profile lets a v1beta1 CRD pass; operator-sdk does not.",
    help: "set it to `false`, and put `x-kubernetes-preserve-unknown-fields: true` where the schema needs it",
    check: Check::Crd(|crd, cx| {
        if crd.preserves_unknown_fields() && (!crd.is_beta || cx.as_operator_sdk()) {
            let by_default = if crd.spec("preserveUnknownFields").is_set() {
                ""
            } else {
                ", as v1beta1 does by default"
            };
            cx.report(
                crd.spec("preserveUnknownFields"),
                format!("the CRD preserves unknown fields{by_default}"),
            );
        }
    }),
    fails: &[
        &[CRD.set("/spec/preserveUnknownFields", "true")],
        &[Edit::OperatorSdkProfile, BETA_CRD],
    ],
    passes: &[
        &[CRD.set("/spec/preserveUnknownFields", "false")],
        &[BETA_CRD],
    ],
    ..Rule::ERROR
};

const DEFAULTS_NEED_PRUNING: Rule = Rule {
    id: "crd/defaults-need-pruning",
    summary: "A CRD that preserves unknown fields has a default in its schema",
    help: "set `spec.preserveUnknownFields: false`",
    yields_to: &["crd/preserve-unknown-fields"],
    check: Check::Crd(|crd, cx| {
        if crd.preserves_unknown_fields()
            && let Some(default) = crd.schemas().find_map(first_default)
        {
            cx.report(
                default,
                "a default needs `spec.preserveUnknownFields: false`",
            );
        }
    }),
    fails: &[&[
        BETA_CRD,
        CRD.set(
            "/spec/validation",
            "{openAPIV3Schema: {properties: {teeth: {type: integer, default: 12}}}}",
        ),
    ]],
    passes: &[&[SCHEMA.set("/properties/teeth/default", "12")]],
    ..REFUSED_BY_BOTH
};
