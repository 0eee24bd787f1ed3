//! The group, scope and names under which a CRD's resources are served.

use std::borrow::Cow;

use super::CRD_REFUSED;
use crate::lint::rules::shared::fates::STAYS_PENDING;
use crate::lint::rules::shared::prelude::*;
use crate::lint::rules::shared::samples::BETA_CRD;

/// Kinds may have capitals, and never clash with the names that stand in URLs.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum NameFamily {
    Resource,
    Kind,
}

/// The fields of `spec.names` that hold one name.
const SINGLE_NAMES: [(&str, NameFamily); 4] = [
    ("plural", NameFamily::Resource),
    ("singular", NameFamily::Resource),
    ("kind", NameFamily::Kind),
    ("listKind", NameFamily::Kind),
];

pub(super) const GROUP_INVALID: Rule = Rule {
    id: "crd/group-invalid",
    summary: "A CRD's group is not a domain name",
    reason: "The group is part of the CRD's name and of its URLs. The dot keeps it apart from \
             Kubernetes' oldest groups, such as `apps`.",
    help: "use a lower-case domain with at least one dot, such as `acme.example`",
    check: Check::Crd(group_invalid),
    fails: &[
        &[
            CRD.set("/spec/group", "acme"),
            CRD.set("/metadata/name", "widgets.acme"),
        ],
        &[CRD.remove("/spec/group")],
    ],
    passes: &[&[CRD.set("/spec/group", "acme.example")]],
    ..CRD_REFUSED
};

fn group_invalid(crd: Crd<'_>, cx: &mut Context<'_>) {
    let node = crd.spec("group");
    check_name(cx, node, "the group", Form::Subdomain);

    let group = crd.group();
    if Form::Subdomain.accepts(&group) && !group.contains('.') {
        cx.report(node, format!("the group {} has no dot", quote(&group)));
    }
}

pub(super) const SCOPE_INVALID: Rule = Rule {
    id: "crd/scope-invalid",
    summary: "A CRD's scope is neither `Namespaced` nor `Cluster`",
    reason: "The API server knows these two scopes, in this spelling. Only v1beta1 has a default.",
    help: "set `spec.scope`",
    check: Check::Crd(scope_invalid),
    fails: &[
        &[CRD.set("/spec/scope", "namespaced")],
        &[CRD.remove("/spec/scope")],
    ],
    passes: &[&[CRD.set("/spec/scope", "Cluster")], &[BETA_CRD]],
    ..CRD_REFUSED
};

fn scope_invalid(crd: Crd<'_>, cx: &mut Context<'_>) {
    let scope = crd.spec("scope");
    let is_defaulted = crd.is_beta && scope.text().is_empty();
    if !is_defaulted {
        check_choice(cx, scope, "the scope", &["Namespaced", "Cluster"]);
    }
}

pub(super) const NAMES_MISSING: Rule = Rule {
    id: "crd/names-missing",
    summary: "A CRD has no kind or no plural",
    reason: "The plural is the resource's place in URLs, and the kind is what its objects state. \
             Neither has a default.",
    help: "set `spec.names.kind` and `spec.names.plural`",
    check: Check::Crd(names_missing),
    fails: &[
        &[CRD.set("/spec/names", "{kind: Widget}")],
        &[CRD.set("/spec/names", "{plural: widgets}")],
    ],
    passes: &[&[CRD.set("/spec/names", "{kind: Widget, plural: widgets}")]],
    ..CRD_REFUSED
};

fn names_missing(crd: Crd<'_>, cx: &mut Context<'_>) {
    // The singular and the list kind default from the kind.
    for field in ["plural", "kind"] {
        if crd.name_of(field).is_empty() {
            let message = format!("the CRD has no `spec.names.{field}`");
            cx.report(crd.spec("names").field(field), message);
        }
    }
}

pub(super) const NAMES_INVALID: Rule = Rule {
    id: "crd/names-invalid",
    summary: "A CRD's plural, singular, kind, short name or category is malformed",
    reason: "These names appear in URLs and in `kubectl` commands, so the API server holds them to \
             the form of a DNS label.",
    help: "use letters, digits and `-`, starting with a letter; only kinds may have capitals",
    check: Check::Crd(names_invalid),
    fails: &[
        &[CRD.set("/spec/names/shortNames", "[WG]")],
        &[CRD.set("/spec/names/categories", "['']")],
        &[CRD.set("/spec/names/singular", "1widget")],
        &[CRD.set("/spec/names/listKind", "Widget_List")],
    ],
    passes: &[&[CRD.set("/spec/names/shortNames", "[wg]")]],
    ..CRD_REFUSED
};

fn names_invalid(crd: Crd<'_>, cx: &mut Context<'_>) {
    let names = crd.spec("names");
    let kind_is_valid = Form::LetterLabel.accepts(&crd.kind().to_lowercase());

    for (field, family) in SINGLE_NAMES {
        let node = names.field(field);
        let name = match family {
            NameFamily::Resource => crd.name_of(field),
            NameFamily::Kind => crd.name_of(field).to_lowercase().into(),
        };
        // A name that defaults from a bad kind is the kind's fault.
        if name.is_empty() || (node.text().is_empty() && !kind_is_valid) {
            continue;
        }

        if let Some(fault) = Form::LetterLabel.fault(&name) {
            cx.report(node, format!("the `{field}` {} {fault}", quote(&name)));
        }
    }

    for name in names.field("shortNames").items() {
        check_name(cx, name, "the short name", Form::LetterLabel);
    }
    for name in names.field("categories").items() {
        check_name(cx, name, "the category", Form::LetterLabel);
    }
}

pub(super) const LIST_KIND_EQUALS_KIND: Rule = Rule {
    id: "crd/list-kind-equals-kind",
    summary: "A CRD's list kind is the same as its kind",
    reason: "Clients tell one object from a list of them by its kind, so the two must differ.",
    help: "remove `listKind`; it defaults to the kind plus `List`",
    check: Check::Crd(list_kind_equals_kind),
    fails: &[&[CRD.set("/spec/names/listKind", "Widget")]],
    passes: &[&[CRD.set("/spec/names/listKind", "WidgetList")]],
    ..CRD_REFUSED
};

fn list_kind_equals_kind(crd: Crd<'_>, cx: &mut Context<'_>) {
    if !crd.kind().is_empty() && crd.name_of("listKind") == crd.kind() {
        let message = "the list kind is the same as the kind";
        cx.report(crd.spec("names.listKind"), message);
    }
}

/// Adds a CRD whose short name is the first one's singular.
const SECOND_CRD: &[Edit] = &[
    Edit::Copy(CRD.file, EXTRA.file),
    EXTRA.set("/metadata/name", "gears.acme.example"),
    EXTRA.set(
        "/spec/names",
        "{kind: Gear, plural: gears, shortNames: [widget]}",
    ),
];

pub(super) const NAME_CONFLICT: Rule = Rule {
    id: "crd/name-conflict",
    summary: "Two CRDs of one group share a name",
    reason: "Both are stored, but the later one is never served.",
    help: "give each CRD its own plural, singular, short names, kind and list kind",
    yields_to: &["bundle/crd-duplicate"],
    check: Check::Bundle(name_conflict),
    fails: &[SECOND_CRD],
    passes: &[&[
        SECOND_CRD[0],
        SECOND_CRD[1],
        EXTRA.set(
            "/spec/names",
            "{kind: Gear, plural: gears, shortNames: [gr]}",
        ),
    ]],
    ..STAYS_PENDING
};

fn name_conflict(bundle: &Bundle, cx: &mut Context<'_>) {
    let claims: Vec<NameClaim<'_>> = bundle.crds().flat_map(NameClaim::all_of).collect();
    let clashes = duplicates(&claims, |claim| (&claim.group, claim.family, &claim.name));

    for Duplicate { first, again } in clashes {
        let owner = first.crd.name().text();
        if again.name.is_empty() || again.crd.name().text() == owner {
            continue;
        }
        let message = format!(
            "the name {} is taken by {}",
            quote(&again.name),
            quote(&owner)
        );
        cx.report(again.node, message)
            .related(first.node, "taken here");
    }
}

/// A name that a CRD takes in its group.
struct NameClaim<'a> {
    crd: Crd<'a>,
    group: Cow<'a, str>,
    family: NameFamily,
    /// After defaulting, so `node` may be absent.
    name: Cow<'a, str>,
    node: Node<'a>,
}

impl<'a> NameClaim<'a> {
    fn all_of(crd: Crd<'a>) -> Vec<Self> {
        let names = crd.spec("names");
        let mut claims = Vec::new();
        for (field, family) in SINGLE_NAMES {
            claims.push(Self {
                crd,
                group: crd.group(),
                family,
                name: crd.name_of(field),
                node: names.field(field),
            });
        }
        for node in names.field("shortNames").items() {
            claims.push(Self {
                crd,
                group: crd.group(),
                family: NameFamily::Resource,
                name: node.text(),
                node,
            });
        }
        claims
    }
}
