//! What a rule reports when it is not the only one that sees a fault, or when it cannot decide.

use crate::lint::report::Report;
use crate::lint::rule::example::*;
use crate::lint::testing::case::Case;
use crate::lint::validator::Validator;
use crate::olm::bundle::annotations;

const BROKEN_CSV: Edit = CSV.write("kind: ClusterServiceVersion\n spec: {}");

fn validate(example: &[Edit], validator: &Validator) -> Report {
    validator.validate(&Case::new(example).bundle())
}

fn has_finding(report: &Report, rule: &str) -> bool {
    report
        .findings()
        .iter()
        .any(|finding| finding.rule() == rule)
}

/// Asserts that a finding of `cause` hides one of `follow_on`, until the user allows `cause`.
#[track_caller]
fn assert_yields(example: &[Edit], follow_on: &str, cause: &str) {
    let report = validate(example, &Validator::new());
    assert!(has_finding(&report, cause), "{report:#?}");
    assert!(!has_finding(&report, follow_on), "{report:#?}");

    let report = validate(example, &Validator::new().allow(cause).unwrap());
    assert!(has_finding(&report, follow_on), "{report:#?}");
}

#[test]
fn a_missing_csv_yields_to_its_broken_file() {
    assert_yields(
        &[BROKEN_CSV],
        "load/csv-missing",
        "load/manifest-undecodable",
    );
}

#[test]
fn a_bundle_with_no_readable_csv_fails_whatever_the_level_for_broken_files() {
    let rule = "load/manifest-undecodable";
    let behind_marker = CSV.write("# Generated.\n---\nkind: ClusterServiceVersion\n");

    for validator in [Validator::new().allow(rule), Validator::new().warn(rule)] {
        let validator = validator.unwrap();
        assert!(!validate(&[BROKEN_CSV], &validator).passed());
        assert!(!validate(&[behind_marker], &validator).passed());
    }
}

#[test]
fn a_missing_crd_yields_to_its_broken_or_misplaced_file() {
    let rule = "bundle/owned-crd-missing";

    let broken = CRD.write("name: widgets.acme.example\n kind: Widget");
    assert_yields(&[broken], rule, "load/manifest-undecodable");

    let unknown_version = CRD.set("apiVersion", "apiextensions.k8s.io/v2");
    assert_yields(&[unknown_version], rule, "load/crd-api-version");

    let misplaced = Edit::Move(CRD.file, "manifests/crds/widgets.yaml");
    assert_yields(&[misplaced], rule, "load/subdirectory");
}

#[test]
fn an_unowned_crd_yields_to_the_entry_that_was_meant_for_it() {
    let rule = "bundle/crd-not-owned";

    let other_version = OWNED.set("version", "v2");
    assert_yields(&[other_version], rule, "bundle/owned-crd-missing");

    let mistyped = CSV.set("/spec/customresourcedefinitions/owned", "widgets");
    assert_yields(&[mistyped], rule, "load/csv-type-mismatch");
}

#[test]
fn an_example_yields_to_its_unowned_crd() {
    let disowned = CSV.set("/spec/customresourcedefinitions/owned", "[]");
    assert_yields(
        &[disowned],
        "csv/example-not-provided",
        "bundle/crd-not-owned",
    );
}

#[test]
fn an_api_defined_twice_in_one_crd_yields_to_the_repeated_version() {
    let repeated = CRD.set(
        "/spec/versions/-",
        "{name: v1, served: true, schema: {openAPIV3Schema: {type: object}}}",
    );
    assert_yields(&[repeated], "bundle/crd-duplicate", "crd/version-duplicate");
}

#[test]
fn a_wrong_value_yields_to_the_absence_of_its_annotation() {
    let cause = "format/annotation-missing";

    let no_channels = ANNOTATIONS.remove(annotations::CHANNELS);
    assert_yields(&[no_channels], "format/channels-empty", cause);

    let no_media_type = ANNOTATIONS.remove(annotations::MEDIA_TYPE);
    assert_yields(&[no_media_type], "format/mediatype-mismatch", cause);
}

#[test]
fn ignored_content_yields_to_the_error_in_its_file() {
    let rule = "bundle/ignored-content";

    let manifest = EXTRA.write("# Generated.\n---\nkind: ConfigMap\n");
    assert_yields(&[manifest], rule, "load/manifest-undecodable");

    let dependencies = DEPENDENCIES.write("# What we need.\n---\ndependencies: []\n");
    assert_yields(&[dependencies], rule, "format/metadata-null-document");

    let unparsable = ANNOTATIONS.write("annotations: [");
    assert_yields(&[unparsable], rule, "load/annotations-unparsable");
}

#[test]
fn a_number_for_a_string_yields_to_the_rule_for_its_field() {
    let rule = "opm/strict-types";

    let version = CSV.set("/spec/minKubeVersion", "1.3");
    assert_yields(&[version], rule, "csv/min-kube-version-invalid");

    let name = SERVICE.set("/metadata/name", "12");
    assert_yields(&[name], rule, "object/name-missing");
}

#[test]
fn a_misspelt_annotation_yields_to_its_wrong_case() {
    let miscased = CSV_ANNOTATIONS.set("olm.skiprange", "'<1.2.0'");
    assert_yields(
        &[miscased],
        "yaml/annotation-misspelt",
        "csv/annotation-case",
    );
}

#[test]
fn a_malformed_image_yields_to_the_white_space_around_it() {
    let padded = CONTAINER.set("image", "'registry.example/acme/widget-operator:v1.2.0 '");
    assert_yields(&[padded], "csv/image-invalid", "pod/image-whitespace");
}

#[test]
fn yaml_beyond_the_limits_is_left_undecided() {
    let too_deep: &str = format!("{}{}", "[".repeat(300), "]".repeat(300)).leak();
    let example = [Edit::Write("tests/scorecard/config.yaml", too_deep)];

    let validator = Validator::new().warn("format/scorecard-config").unwrap();
    let report = validate(&example, &validator);

    let (rule, reason) = report.not_run().next().unwrap();
    assert_eq!(rule, "format/scorecard-config");
    assert!(reason.contains("the limit `yaml-depth`"), "{reason}");
}

#[test]
fn what_is_undecided_fails_a_strict_run_and_no_other() {
    let example = [SCHEMA.set(
        "x-kubernetes-validations",
        r#"[{rule: "timestamp(self.teeth).getHours('Europe/Paris') > 0"}]"#,
    )];

    let report = validate(&example, &Validator::new());
    assert!(report.passed() && has_finding(&report, "check/undecided"));
    assert_eq!(report.not_run().count(), 1);

    assert!(!validate(&example, &Validator::new().strict()).passed());
    let as_operator_sdk = Validator::new().operator_sdk_profile().strict();
    assert!(validate(&example, &as_operator_sdk).passed());
}

#[test]
fn operator_sdk_leaves_out_its_checks_of_manifests_for_a_chart() {
    for rule in super::rules() {
        if rule.is_in_operator_sdk() {
            let reads_manifests = matches!(rule.group(), "bundle" | "crd" | "csv" | "object");
            assert_eq!(rule.skips_charts, reads_manifests, "{}", rule.id);
        }
    }
}

#[test]
fn what_olm_v1_cannot_read_gives_one_error() {
    let errors_with = |edit| {
        let report = validate(&[edit], &Validator::new().olm_v1());
        Vec::from_iter(report.findings().iter().map(|finding| finding.rule))
    };

    let notes = Edit::Write("manifests/NOTES.txt", "Raise the version.");
    assert_eq!(errors_with(notes), ["load/manifest-undecodable"]);
    let number = CONTAINER.set("env", "[{name: PORT, value: 8080}]");
    assert_eq!(errors_with(number), ["extension/unreadable"]);
}

#[test]
fn olm_v1_has_every_document_judged_and_each_fault_told_once() {
    let documents = EXTRA.write(
        "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: first}\n---\n\
         apiVersion: v1\nkind: List\nitems:\n\
         - {apiVersion: v1, kind: ConfigMap, metadata: {name: Second}}\n",
    );
    let bad_label = SERVICE.set("/metadata/labels", "{team: a b}");
    let report = validate(&[documents, bad_label], &Validator::new().olm_v1());

    let found = report.findings().iter();
    let rules = Vec::from_iter(found.map(|finding| finding.rule));
    assert_eq!(rules, ["object/name", "object/label-invalid"]);
    assert_eq!(report.findings()[0].location().unwrap().line(), 8);
}

#[test]
fn olm_v1_goes_with_either_profile() {
    let example = [
        CSV.set(
            "/spec/installModes",
            "[{type: OwnNamespace, supported: true}]",
        ),
        CONTAINER.remove("image"),
    ];
    let report = validate(&example, &Validator::new().operator_sdk_profile().olm_v1());

    assert!(has_finding(&report, "extension/install-mode"));
    assert!(!has_finding(&report, "pod/container"));
}
