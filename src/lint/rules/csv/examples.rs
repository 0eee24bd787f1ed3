//! The CSV's example resources, against the APIs that it provides.

use std::collections::BTreeSet;

use crate::base::wording::first_few;
use crate::lint::rules::shared::bases::{ERROR_UNLESS_CHART, WARNING_UNLESS_CHART};
use crate::lint::rules::shared::prelude::*;
use crate::olm::bundle::{Api, Examples};

pub(super) const EXAMPLES_MISSING: Rule = Rule {
    id: "csv/examples-missing",
    summary: "The CSV has no example resources",
    reason: "Consoles offer them as the starting point for a user's first resource.",
    help: "add the annotation `alm-examples`: a JSON list with one resource of each owned kind",
    check: Check::Content(examples_missing),
    fails: &[&[CSV_ANNOTATIONS.remove("alm-examples")]],
    passes: &[&[CSV_ANNOTATIONS.set("alm-examples", "'[]'")]],
    ..WARNING_UNLESS_CHART
};

fn examples_missing(bundle: &Bundle, csv: Csv<'_>, cx: &mut Context<'_>) {
    let annotations = csv.annotations();

    // A CSV with no annotations at all gets the warning `csv/annotations-missing` instead.
    if annotations.entries().len() > 0 && matches!(bundle.examples(), Examples::Absent) {
        cx.report(annotations, "the CSV has no `alm-examples` annotation");
    }
}

pub(super) const EXAMPLES_BOTH: Rule = Rule {
    id: "csv/examples-both",
    summary: "The CSV has both `alm-examples` and `olm.examples`",
    reason: "Only `alm-examples` is read.",
    help: "keep all examples in `alm-examples`",
    check: Check::Csv(examples_both),
    fails: &[&[CSV_ANNOTATIONS.set("olm.examples", "'[]'")]],
    passes: &[&[CSV_ANNOTATIONS.remove("olm.examples")]],
    ..WARNING_UNLESS_CHART
};

fn examples_both(csv: Csv<'_>, cx: &mut Context<'_>) {
    let used = csv.annotations().get(Examples::KEY);
    let ignored = csv.annotations().get(Examples::OLD_KEY);
    if used.is_present() && ignored.is_present() {
        let message = "`olm.examples` is ignored beside `alm-examples`";
        cx.report(ignored.key(), message);
    }
}

pub(super) const EXAMPLES_INVALID_JSON: Rule = Rule {
    id: "csv/examples-invalid-json",
    summary: "The examples annotation is not JSON",
    reason: "Consoles cannot show the examples. operator-sdk refuses the bundle.",
    help: "write the examples as a JSON list; YAML is not read here",
    check: Check::Bundle(examples_invalid_json),
    fails: &[
        &[CSV_ANNOTATIONS.set("alm-examples", r#"'[{"kind": "Widget",}]'"#)],
        &[CSV_ANNOTATIONS.set("alm-examples", "' '")],
    ],
    passes: &[
        &[CSV_ANNOTATIONS.set("alm-examples", "'[]'")],
        &[CSV_ANNOTATIONS.set("alm-examples", "''")],
    ],
    ..ERROR_UNLESS_CHART
};

fn examples_invalid_json(bundle: &Bundle, cx: &mut Context<'_>) {
    if let Examples::InvalidJson(location, cause) = bundle.examples() {
        let message = format!("the examples are not JSON: {cause}");
        cx.report(location.clone(), message);
    }
}

pub(super) const EXAMPLES_NOT_OBJECTS: Rule = Rule {
    id: "csv/examples-not-objects",
    summary: "The examples are not a list of Kubernetes objects",
    reason: "Consoles cannot show the examples. operator-sdk refuses the bundle.",
    help: "make the annotation a JSON list of objects, each with `apiVersion` and `kind`",
    check: Check::Bundle(examples_not_objects),
    fails: &[
        &[CSV_ANNOTATIONS.set(
            "alm-examples",
            r#"'{"apiVersion": "acme.example/v1", "kind": "Widget"}'"#,
        )],
        &[CSV_ANNOTATIONS.set("alm-examples", "'[null]'")],
        &[CSV_ANNOTATIONS.set(
            "alm-examples",
            r#"'[{"apiVersion": "acme.example\/v1", "kind": "Widget"}]'"#,
        )],
    ],
    passes: &[
        &[CSV_ANNOTATIONS.set(
            "alm-examples",
            r#"'[{"apiVersion": "acme.example/v1", "kind": "Widget"}]'"#,
        )],
        &[CSV_ANNOTATIONS.set("alm-examples", "'null'")],
    ],
    ..ERROR_UNLESS_CHART
};

fn examples_not_objects(bundle: &Bundle, cx: &mut Context<'_>) {
    if let Examples::NotObjects(location, cause) = bundle.examples() {
        let message = format!("the examples cannot be read: {cause}");
        cx.report(location.clone(), message);
    }
}

pub(super) const EXAMPLE_NOT_PROVIDED: Rule = Rule {
    id: "csv/example-not-provided",
    summary: "An example is of an API that the CSV does not own",
    reason: "The bundle installs, but consoles never show the example, and operator-sdk refuses \
             the bundle.",
    help: "correct the example's `apiVersion` and `kind`, or remove it",
    yields_to: &["csv/owned-name-invalid"],
    check: Check::Content(example_not_provided),
    fails: &[&[CSV_ANNOTATIONS.set(
        "alm-examples",
        r#"'[{"apiVersion": "acme.example/v2", "kind": "Widget"}]'"#,
    )]],
    passes: &[&[CSV_ANNOTATIONS.set(
        "alm-examples",
        r#"'[{"apiVersion": "acme.example/v1", "kind": "Widget"}]'"#,
    )]],
    ..ERROR_UNLESS_CHART
};

fn example_not_provided(bundle: &Bundle, csv: Csv<'_>, cx: &mut Context<'_>) {
    let Some(examples) = bundle.examples().objects() else {
        return;
    };

    // What is provided, or has been reported: each API gets one finding.
    let mut accounted: BTreeSet<Api> = csv.provided_apis().map(|(api, _)| api).collect();
    let unowned = apis_of_unowned_crds(bundle, &accounted);
    let mut known_kinds: BTreeSet<String> = accounted
        .union(&unowned)
        .map(|api| api.kind.clone())
        .collect();

    for (api, example) in examples {
        if accounted.contains(&api) {
            continue;
        }

        let message = format!("the CSV does not own `{api}`, so operator-sdk refuses this example");
        if unowned.contains(&api) {
            // The example is right. The fault is in the CRD, or in the CSV's entry for it.
            cx.report(example.get("kind"), message)
                .yields_to(&["bundle/crd-not-owned", "bundle/owned-crd-missing"]);
        } else if known_kinds.contains(&api.kind) {
            cx.report(example.get("apiVersion"), message);
        } else {
            cx.report(example.get("kind"), message);
        }
        known_kinds.insert(api.kind.clone());
        accounted.insert(api);
    }
}

/// The APIs of each CRD of which the CSV provides no version.
fn apis_of_unowned_crds(bundle: &Bundle, provided: &BTreeSet<Api>) -> BTreeSet<Api> {
    bundle
        .crds()
        .filter(|crd| !crd.apis().any(|(api, _)| provided.contains(&api)))
        .flat_map(Crd::apis)
        .map(|(api, _)| api)
        .collect()
}

/// The annotation that lists, in JSON, the CRDs that consoles hide.
const INTERNAL_OBJECTS: &str = "operators.operatorframework.io/internal-objects";

const NO_EXAMPLES: Edit = CSV_ANNOTATIONS.set("alm-examples", "'[]'");

const WIDGETS_HIDDEN: Edit = CSV_ANNOTATIONS.set(
    "operators.operatorframework.io~1internal-objects",
    r#"'["widgets.acme.example"]'"#,
);

const SECOND_VERSION: Edit = CRD.set(
    "/spec/versions/-",
    "{name: v2, served: true, schema: {openAPIV3Schema: {type: object}}}",
);

const SECOND_VERSION_OWNED: Edit = CSV.set(
    "/spec/customresourcedefinitions/owned/-",
    "{name: widgets.acme.example, version: v2, kind: Widget}",
);

pub(super) const API_WITHOUT_EXAMPLE: Rule = Rule {
    id: "csv/api-without-example",
    summary: "An owned API has no example",
    reason: "Consoles start users of that API with an empty form. operator-sdk asks for an \
             example of every version, and of the APIs that consoles hide.",
    help: "add a resource of each kind to `alm-examples`; if users never create one, list its CRD \
           in the annotation `operators.operatorframework.io/internal-objects`",
    check: Check::Content(api_without_example),
    fails: &[
        &[NO_EXAMPLES],
        &[CSV_ANNOTATIONS.set("alm-examples", "''")],
        &[NO_EXAMPLES, SECOND_VERSION, SECOND_VERSION_OWNED],
        &[Edit::OperatorSdkProfile, NO_EXAMPLES, WIDGETS_HIDDEN],
        &[
            Edit::OperatorSdkProfile,
            SECOND_VERSION,
            SECOND_VERSION_OWNED,
        ],
    ],
    passes: &[
        EXAMPLE_NOT_PROVIDED.passes[0],
        &[NO_EXAMPLES, WIDGETS_HIDDEN],
        &[SECOND_VERSION, SECOND_VERSION_OWNED],
    ],
    ..WARNING_UNLESS_CHART
};

fn api_without_example(bundle: &Bundle, csv: Csv<'_>, cx: &mut Context<'_>) {
    let Some(examples) = bundle.examples().objects() else {
        return;
    };

    let exemplified = examples.map(|(api, _)| api).collect();
    if cx.as_operator_sdk() {
        report_each_api(csv, exemplified, cx);
    } else {
        report_shown_kinds(csv, &exemplified, cx);
    }
}

/// `accounted` is what has an example, or has been reported: each API gets one finding.
fn report_each_api(csv: Csv<'_>, mut accounted: BTreeSet<Api>, cx: &mut Context<'_>) {
    for (api, entry) in csv.provided_apis() {
        if !accounted.contains(&api) {
            cx.report(entry.field("kind"), format!("`{api}` has no example"))
                .help("add a resource of this kind and version to `alm-examples`");
            accounted.insert(api);
        }
    }
}

/// Makes one finding of all the kinds that consoles show, and that have an example in no version.
fn report_shown_kinds(csv: Csv<'_>, exemplified: &BTreeSet<Api>, cx: &mut Context<'_>) {
    const MOST_SHOWN: usize = 6;

    // Consoles hide nothing if they cannot read the list.
    let hidden: BTreeSet<String> =
        serde_json::from_str(csv.annotations().get(INTERNAL_OBJECTS).str()).unwrap_or_default();
    let mut accounted: BTreeSet<(String, String)> = exemplified
        .iter()
        .map(|api| (api.group.clone(), api.kind.clone()))
        .collect();

    let mut kinds = Vec::new();
    for (api, entry) in csv.provided_apis() {
        let is_hidden = hidden.contains(entry.field("name").str());
        if !is_hidden && accounted.insert((api.group, api.kind)) {
            kinds.push(entry.field("kind"));
        }
    }

    if let Some(&first) = kinds.first() {
        let names = first_few(kinds.iter().map(|kind| quote(&kind.text())), MOST_SHOWN);
        cx.report(
            first,
            format!("there is no example of {}", list(names, "or")),
        );
    }
}
