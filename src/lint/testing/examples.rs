//! Each rule fires on its failing examples, and on no passing one.

use std::collections::BTreeSet;

use super::case::{Case, pointers};
use crate::lint::report::Report;
use crate::lint::rule::Rule;
use crate::lint::rule::example::{CSV, EXTRA, Edit, Example};
use crate::lint::rules::rules;
use crate::yaml::Document;

fn fires(rule: &Rule, example: Example) -> bool {
    Case::of_rule(rule, example)
        .report()
        .findings()
        .iter()
        .any(|finding| finding.rule() == rule.id)
}

#[test]
fn the_fixture_is_clean() {
    assert_eq!(
        Case::new(&[
            Edit::Image,
            Edit::Select("name notin (operatorhub,multiarch)")
        ])
        .report(),
        Report::default()
    );
}

#[test]
fn each_rule_fires_on_its_failing_examples_alone() {
    let mut wrong = Vec::new();
    for rule in rules() {
        assert!(
            !rule.fails.is_empty() && !rule.passes.is_empty(),
            "{} needs examples",
            rule.id
        );
        wrong.extend(
            rule.fails
                .iter()
                .filter(|example| !fires(rule, example))
                .map(|example| format!("{} misses {example:?}", rule.id)),
        );
        wrong.extend(
            rule.passes
                .iter()
                .filter(|example| fires(rule, example))
                .map(|example| format!("{} fires on {example:?}", rule.id)),
        );
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn a_finding_about_a_value_has_a_place() {
    for rule in rules() {
        let edits_values = |example: &&Example| {
            example
                .iter()
                .all(|edit| matches!(edit, Edit::Set(..) | Edit::Remove(..)))
        };
        for example in rule.fails.iter().filter(edits_values) {
            let report = Case::new(example).report();
            assert!(
                report
                    .findings()
                    .iter()
                    .all(|finding| finding.location().is_some()),
                "{}: {report:#?}",
                rule.id
            );
        }
    }
}

#[test]
fn rules_are_named_once_and_documented() {
    let ids: BTreeSet<&str> = rules().map(Rule::id).collect();
    assert_eq!(ids.len(), rules().count());
    for rule in rules() {
        assert!(
            [rule.summary, rule.reason, rule.help]
                .iter()
                .all(|text| !text.is_empty()),
            "{}",
            rule.id
        );
        assert!(
            rule.yields_to.iter().all(|id| ids.contains(id)),
            "{}",
            rule.id
        );
    }
}

/// Replaces each value of the fixture in turn by one of every other type.
#[test]
fn a_null_or_mistyped_field_neither_panics_nor_hides_another_file() {
    use crate::lint::rule::example::{ANNOTATIONS, CRD, SERVICE, file};
    let unrelated_fault = [
        EXTRA.write("kind: Gadget"),
        Edit::Select("name in (disconnected,multiarch,operatorhub,community,good-practices)"),
        Edit::Previous(&[]),
        Edit::Platforms(&["linux/arm64"]),
    ];
    for part in [CSV, CRD, SERVICE, file(ANNOTATIONS.file)] {
        let bundle = Case::new(&[]).bundle();
        let text = str::from_utf8(bundle.files().file(part.file).unwrap()).unwrap();
        let mut found = Vec::new();
        pointers(
            &serde_json::to_value(Document::of(text).root()).unwrap(),
            "",
            &mut found,
        );
        for (pointer, yaml) in found.iter().flat_map(|pointer| {
            ["null", "-1.5", "é", "[null]", "{a: [1]}"].map(|yaml| (pointer, yaml))
        }) {
            let mut case = Case::new(&unrelated_fault);
            case.edit_value(part, pointer, Some(yaml));
            let report = case.report();
            assert!(
                report
                    .findings()
                    .iter()
                    .any(|finding| finding.rule() == "object/kind-unsupported"),
                "{pointer}: {yaml}"
            );
        }
    }
}

#[test]
fn the_fault_that_olm_meets_first_is_predicted() {
    use crate::lint::rule::example::CONTAINER;
    let predicted = |example: &[Edit]| Case::new(example).report().prediction.unwrap().reason;
    let (ready, no_image) = (Edit::Cluster(""), CONTAINER.remove("image"));
    let repeated_mode = CSV.set(
        "/spec/installModes/-",
        "{type: AllNamespaces, supported: true}",
    );
    assert_eq!(
        predicted(&[ready, no_image]),
        Some("InstallComponentFailed")
    );
    assert_eq!(
        predicted(&[ready, no_image, repeated_mode]),
        Some("InvalidInstallModes")
    );
    assert_eq!(
        predicted(&[ready, Edit::Example("{teeth: many}")]),
        Some("InstallSucceeded")
    );
}
