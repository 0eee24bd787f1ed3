//! Required CRDs that no cluster can have.

use crate::lint::rules::shared::prelude::*;

const fn required(yaml: &'static str) -> Edit {
    CSV.set("/spec/customresourcedefinitions/required", yaml)
}

pub(super) const REQUIRED_CRD_IMPOSSIBLE: Rule = Rule {
    id: "csv/required-crd-impossible",
    since: "0.1.1",
    summary: "A required CRD has a name, a version or a kind that no CRD can have",
    reason: "The API server would refuse such a CRD, so the requirement is never met.",
    help: "copy the CRD's own `metadata.name`, which is `<plural>.<group>`, its version and its \
           kind",
    yields_to: &[
        "csv/crd-reference",
        "csv/schema",
        "dependencies/built-in-api",
        "dependencies/unsatisfiable",
    ],
    check: Check::Csv(required_crd_impossible),
    for_v1: ForV1::Silent,
    fails: &[
        &[required(
            "[{name: Gears.acme.example, version: v1, kind: Gear}]",
        )],
        &[required(
            "[{name: gears.acme.example, version: acme.example/v1, kind: Gear}]",
        )],
        &[required(
            "[{name: gears.acme.example, version: v1, kind: Gear Box}]",
        )],
    ],
    passes: &[&[required(
        "[{name: gears.acme.example, version: v1, kind: Gear}]",
    )]],
    ..Rule::OWN_ERROR
};

fn required_crd_impossible(csv: Csv<'_>, cx: &mut Context<'_>) {
    for entry in csv.required_crds() {
        let name = entry.field("name");
        if let Some(fault) = name_fault(&name.text()) {
            let message = format!("no CRD can be named {}: {fault}", quote(&name.text()));
            cx.report(name, message);
        }

        check_name(
            cx,
            entry.field("version"),
            "the required version",
            Form::LetterLabel,
        );

        let kind = entry.field("kind");
        if Form::LetterLabel
            .fault(&kind.text().to_lowercase())
            .is_some()
        {
            cx.report(
                kind,
                format!("no CRD can have the kind {}", quote(&kind.text())),
            );
        }
    }
}

/// A name with too few dots is a matter for `csv/crd-reference` or `dependencies/built-in-api`.
fn name_fault(name: &str) -> Option<String> {
    let (plural, group) = name.split_once('.')?;
    if let Some(fault) = Form::LetterLabel.fault(plural) {
        return Some(format!("its plural {fault}"));
    }

    let fault = Form::Subdomain.fault(group)?;
    Some(format!("its group {fault}"))
}
