//! The CSV's example resources, against the APIs that it provides.

use std::collections::BTreeSet;

use crate::lint::rules::shared::prelude::*;
use crate::olm::bundle::{Api, Examples};

pub(crate) const RULES: &[Rule] = &[
    ANNOTATIONS_MISSING,
    EXAMPLES_MISSING,
    EXAMPLES_BOTH,
    INVALID_JSON,
    NOT_OBJECTS,
    OWNED_NAME_INVALID,
    NOT_PROVIDED,
    API_WITHOUT_EXAMPLE,
];

const ANNOTATIONS_MISSING: Rule = Rule {
    id: "csv/annotations-missing",
    summary: "The CSV has no annotations",
    reason: "Consoles and OperatorHub take its examples, categories and capability level from them.",
    help: "add `metadata.annotations`, with `alm-examples` at least",
    check: Check::Csv(|csv, cx| {
        if csv.annotations().entries().len() == 0 {
            cx.report(csv.annotations(), "the CSV has no annotations");
        }
    }),
    fails: &[&[CSV.remove("/metadata/annotations")]],
    passes: &[&[CSV.set("/metadata/annotations", "{capabilities: Basic Install}")]],
    ..Rule::WARNING
};

const EXAMPLES_MISSING: Rule = Rule {
    id: "csv/examples-missing",
    summary: "The CSV has no example resources",
    reason: "Consoles offer them as the starting point for a user's first resource.",
    help: "add the annotation `alm-examples`: a JSON list with one resource of each owned kind",
    check: Check::Content(|bundle, csv, cx| {
        if csv.annotations().entries().len() > 0 && matches!(bundle.examples(), Examples::Absent) {
            cx.report(
                csv.annotations(),
                "the CSV has no `alm-examples` annotation",
            );
        }
    }),
    fails: &[&[CSV_ANNOTATIONS.remove("alm-examples")]],
    passes: &[&[CSV_ANNOTATIONS.set("alm-examples", "'[]'")]],
    ..Rule::WARNING
};

const EXAMPLES_BOTH: Rule = Rule {
    id: "csv/examples-both",
    summary: "The CSV has both `alm-examples` and `olm.examples`",
    reason: "Only `alm-examples` is read.",
    help: "keep all examples in `alm-examples`",
    check: Check::Csv(|csv, cx| {
        let [used, ignored] =
            [Examples::KEY, Examples::OLD_KEY].map(|key| csv.annotations().get(key));
        if used.is_present() && ignored.is_present() {
            cx.report(
                ignored.key(),
                "`olm.examples` is ignored beside `alm-examples`",
            );
        }
    }),
    fails: &[&[CSV_ANNOTATIONS.set("olm.examples", "'[]'")]],
    passes: &[&[CSV_ANNOTATIONS.remove("olm.examples")]],
    ..Rule::WARNING
};

const INVALID_JSON: Rule = Rule {
    id: "csv/examples-invalid-json",
    summary: "The examples annotation is not JSON",
    reason: "Consoles cannot show the examples. operator-sdk refuses the bundle.",
    help: "write the examples as a JSON list; YAML is not read here",
    check: Check::Bundle(|bundle, cx| {
        if let Examples::InvalidJson(location, cause) = bundle.examples() {
            cx.report(
                location.clone(),
                format!("the examples are not JSON: {cause}"),
            );
        }
    }),
    fails: &[
        &[CSV_ANNOTATIONS.set("alm-examples", r#"'[{"kind": "Widget",}]'"#)],
        &[CSV_ANNOTATIONS.set("alm-examples", "' '")],
    ],
    passes: &[
        &[CSV_ANNOTATIONS.set("alm-examples", "'[]'")],
        &[CSV_ANNOTATIONS.set("alm-examples", "''")],
    ],
    ..Rule::ERROR
};

const NOT_OBJECTS: Rule = Rule {
    id: "csv/examples-not-objects",
    summary: "The examples are not a list of Kubernetes objects",
    reason: "Consoles cannot show the examples. operator-sdk refuses the bundle.",
    help: "make the annotation a JSON list of objects, each with `apiVersion` and `kind`",
    check: Check::Bundle(|bundle, cx| {
        if let Examples::NotObjects(location, cause) = bundle.examples() {
            cx.report(
                location.clone(),
                format!("the examples cannot be read: {cause}"),
            );
        }
    }),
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
    ..Rule::ERROR
};

const OWNED_NAME_INVALID: Rule = Rule {
    id: "csv/owned-name-invalid",
    summary: "An owned CRD's name has no group",
    reason: "`opm render` fails, and on a cluster the CSV would never get a status.",
    help: "give the CRD's full name, `<plural>.<group>`",
    check: Check::Content(owned_name_invalid),
    fails: &[&[OWNED.set("name", "widgets")]],
    passes: &[&[OWNED.set("name", "widgets.acme.example")]],
    ..Rule::ERROR
};

fn owned_name_invalid(bundle: &Bundle, csv: Csv<'_>, cx: &mut Context<'_>) {
    // operator-sdk notices only while it matches examples.
    if cx.as_operator_sdk() && bundle.examples().objects().is_none() {
        return;
    }
    for name in csv
        .owned_crds()
        .map(|entry| entry.field("name"))
        .filter(|name| !name.text().contains('.'))
    {
        cx.report(
            name,
            format!("the owned CRD's name {} has no group", quote(&name.text())),
        );
    }
}

const NOT_PROVIDED: Rule = Rule {
    id: "csv/example-not-provided",
    summary: "An example is of an API that the CSV does not own",
    reason: "The bundle installs, but consoles never show the example, and operator-sdk refuses the bundle.",
    help: "correct the example's `apiVersion` and `kind`, or remove it",
    yields_to: &["csv/owned-name-invalid"],
    check: Check::Content(not_provided),
    fails: &[&[CSV_ANNOTATIONS.set(
        "alm-examples",
        r#"'[{"apiVersion": "acme.example/v2", "kind": "Widget"}]'"#,
    )]],
    passes: &[&[CSV_ANNOTATIONS.set(
        "alm-examples",
        r#"'[{"apiVersion": "acme.example/v1", "kind": "Widget"}]'"#,
    )]],
    ..Rule::ERROR
};

fn not_provided(bundle: &Bundle, csv: Csv<'_>, cx: &mut Context<'_>) {
    let mut accounted: BTreeSet<Api> = csv.provided_apis().map(|(api, _)| api).collect();
    if !cx.as_operator_sdk() {
        // An example of a CRD that is not owned at all is right; the fault is reported at the CRD or its entry.
        let unowned: Vec<Crd<'_>> = bundle
            .crds()
            .filter(|crd| !crd.apis().any(|(api, _)| accounted.contains(&api)))
            .collect();
        accounted.extend(unowned.into_iter().flat_map(Crd::apis).map(|(api, _)| api));
    }
    for (api, example) in bundle.examples().objects().into_iter().flatten() {
        if !accounted.contains(&api) {
            let field = if accounted.iter().any(|other| other.kind == api.kind) {
                "apiVersion"
            } else {
                "kind"
            };
            cx.report(
                example.get(field),
                format!("the CSV does not own `{api}`, so operator-sdk refuses this example"),
            );
            accounted.insert(api);
        }
    }
}

const API_WITHOUT_EXAMPLE: Rule = Rule {
    id: "csv/api-without-example",
    summary: "An owned API has no example",
    reason: "Consoles start users of that API with an empty form.",
    help: "add a resource of this kind and version to `alm-examples`",
    check: Check::Content(api_without_example),
    fails: &[
        &[CSV_ANNOTATIONS.set("alm-examples", "'[]'")],
        &[CSV_ANNOTATIONS.set("alm-examples", "''")],
    ],
    passes: NOT_PROVIDED.passes,
    ..Rule::WARNING
};

fn api_without_example(bundle: &Bundle, csv: Csv<'_>, cx: &mut Context<'_>) {
    let Some(examples) = bundle.examples().objects() else {
        return;
    };
    let mut accounted: BTreeSet<Api> = examples.map(|(api, _)| api).collect();
    for (api, entry) in csv.provided_apis() {
        if accounted.insert(api.clone()) {
            cx.report(entry.field("kind"), format!("`{api}` has no example"));
        }
    }
}
