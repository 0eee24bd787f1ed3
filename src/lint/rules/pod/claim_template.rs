//! The claim for storage that an `ephemeral` volume makes for each pod.

use crate::kube::quantity::Quantity;
use crate::lint::rules::shared::demands::words::*;
use crate::lint::rules::shared::prelude::*;
use crate::lint::rules::shared::selectors::LABEL_SELECTOR;

pub(super) const EPHEMERAL: &[Demand] = &[Required("volumeClaimTemplate", Fields(TEMPLATE))];

/// OLM's schema for a CSV drops the template's `metadata`.
const TEMPLATE: &[Demand] = &[Required("spec", Fields(CLAIM))];

const ONE_POD: &str = "ReadWriteOncePod";

const CLAIM: &[Demand] = &[
    Required(
        "accessModes",
        Each(&OneOf(&[
            "ReadWriteOnce",
            "ReadOnlyMany",
            "ReadWriteMany",
            ONE_POD,
        ])),
    ),
    Optional("accessModes", Checked(check_sole_access)),
    IfSet("selector", Fields(LABEL_SELECTOR)),
    Optional("storageClassName", Name(Form::Subdomain)),
    Optional("volumeAttributesClassName", Name(Form::Subdomain)),
    IfSet("volumeMode", OneOf(&["Block", "Filesystem"])),
    IfSet("dataSource", Fields(DATA_SOURCE)),
    IfSet(
        "dataSourceRef",
        Fields(&[Also(DATA_SOURCE), Optional("namespace", Name(Form::Label))]),
    ),
    Relation(check_size),
    Relation(check_sources_agree),
];

const DATA_SOURCE: &[Demand] = &[
    Required("name", Anything),
    Required("kind", Anything),
    Optional("apiGroup", Name(Form::Subdomain)),
    Relation(check_core_kind),
];

fn check_sole_access(modes: Node<'_>, cx: &mut Context<'_>) {
    if modes.lists(ONE_POD) && modes.items().any(|mode| mode.str() != ONE_POD) {
        cx.report(modes, format!("`{ONE_POD}` cannot go with another mode"));
    }
}

fn check_size(claim: Node<'_>, cx: &mut Context<'_>) {
    let size = claim.fields("resources.requests").get("storage");
    if Quantity::of(size).is_none_or(|size| size <= Quantity::ZERO) {
        cx.report(size, "the claim asks for no storage")
            .help("set `resources.requests.storage` to a size such as `1Gi`");
    }
}

fn check_core_kind(source: Node<'_>, cx: &mut Context<'_>) {
    if source.field("apiGroup").text().is_empty() {
        check_optional_choice(cx, source.field("kind"), &["PersistentVolumeClaim"]);
    }
}

/// `dataSourceRef` is the newer form of `dataSource`.
fn check_sources_agree(claim: Node<'_>, cx: &mut Context<'_>) {
    let older = claim.field("dataSource");
    let newer = claim.field("dataSourceRef");
    if !older.is_set() || !newer.is_set() {
        return;
    }

    let is_same = ["apiGroup", "kind", "name"]
        .iter()
        .all(|field| older.field(field).same_value(newer.field(field)));
    if !is_same || !newer.field("namespace").text().is_empty() {
        cx.report(
            older,
            "`dataSource` and `dataSourceRef` name different objects",
        );
    }
}
