//! What holds for every rule and its examples. `snapshots` has the text of the findings.

use std::collections::{BTreeMap, BTreeSet};

use super::case::Case;
use super::pointer;
use crate::lint::fix::Safety;
use crate::lint::report::Report;
use crate::lint::rule::Rule;
use crate::lint::rule::example::{
    ANNOTATIONS, CONTAINER, CRD, CSV, EXTRA, Edit, Example, SERVICE, file,
};
use crate::lint::rules::rules;

fn has_finding(report: &Report, id: &str) -> bool {
    report.findings().iter().any(|finding| finding.rule() == id)
}

fn fires(rule: &Rule, example: Example) -> bool {
    has_finding(&Case::of_rule(rule, example).report(), rule.id)
}

#[test]
fn the_fixture_is_clean() {
    let every_offline_rule = Edit::Select("name notin (operatorhub,multiarch)");
    let report = Case::new(&[Edit::Image, every_offline_rule]).report();
    assert_eq!(report, Report::default());
}

#[test]
fn each_rule_fires_on_its_failing_examples_and_on_no_passing_one() {
    let mut wrong = Vec::new();
    for rule in rules() {
        assert!(
            !rule.fails.is_empty(),
            "{} needs a failing example",
            rule.id
        );
        assert!(
            !rule.passes.is_empty(),
            "{} needs a passing example",
            rule.id
        );

        for example in rule.fails {
            if !fires(rule, example) {
                wrong.push(format!("{} misses {example:?}", rule.id));
            }
        }
        for example in rule.passes {
            if fires(rule, example) {
                wrong.push(format!("{} fires on {example:?}", rule.id));
            }
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn each_fix_removes_the_finding_of_an_example_and_is_made_once() {
    for rule in rules().filter(|rule| rule.fix.is_some()) {
        let mut is_any_fixed = false;
        for example in rule.fails {
            let case = Case::of_rule(rule, example);
            let once = case.validator.fix(case.bundle(), Safety::Unsafe);
            is_any_fixed |= once.fixed.iter().any(|finding| finding.rule() == rule.id)
                && !has_finding(&case.validator.validate(&once.bundle), rule.id);

            let twice = case.validator.fix(once.bundle, Safety::Unsafe);
            assert_eq!(twice.fixed, [], "{} {example:?}", rule.id);
        }
        assert!(is_any_fixed, "no example of {} is fixed", rule.id);
    }
}

#[test]
fn a_finding_about_a_value_has_a_place() {
    for rule in rules() {
        for example in rule
            .fails
            .iter()
            .filter(|example| only_edits_values(example))
        {
            for finding in Case::new(example).report().findings() {
                assert!(finding.location().is_some(), "{}: {finding:#?}", rule.id);
            }
        }
    }
}

fn only_edits_values(example: Example) -> bool {
    example
        .iter()
        .all(|edit| matches!(edit, Edit::Set(..) | Edit::Remove(..)))
}

/// The bases of rules say 0.1.0, so a new rule that states no version would claim to be that old.
#[test]
fn a_new_rule_states_its_version() {
    let of_first_release = rules().filter(|rule| rule.since == "0.1.0");
    assert_eq!(of_first_release.count(), 337, "set `since` in a new rule");
}

#[test]
fn rules_are_named_once_and_documented() {
    let ids: BTreeSet<&str> = rules().map(Rule::id).collect();
    assert_eq!(ids.len(), rules().count());

    for rule in rules() {
        for text in [rule.summary, rule.reason, rule.help] {
            assert!(!text.is_empty(), "{} lacks some of its text", rule.id);
        }
        for cause in rule.yields_to {
            assert!(
                ids.contains(cause),
                "{} yields to {cause}, which is no rule",
                rule.id
            );
        }
    }
}

#[test]
fn few_rules_share_a_reason() {
    let mut by_reason: BTreeMap<&str, Vec<&str>> = BTreeMap::new();
    for rule in rules() {
        by_reason.entry(rule.reason).or_default().push(rule.id);
    }

    by_reason.retain(|_, ids| ids.len() > 5);
    assert!(
        by_reason.is_empty(),
        "say why each of these matters: {by_reason:#?}"
    );
}

/// Replaces each value of the fixture in turn by one of every other type.
#[test]
fn a_null_or_mistyped_field_neither_panics_nor_hides_another_file() {
    let unrelated_fault = [
        EXTRA.write("kind: Gadget"),
        Edit::Select("name in (disconnected,multiarch,operatorhub,community,good-practices)"),
        Edit::Previous(&[]),
        Edit::Platforms(&["linux/arm64"]),
    ];
    let clean = Case::new(&[]).bundle();

    for part in [CSV, CRD, SERVICE, file(ANNOTATIONS.file)] {
        let text = str::from_utf8(clean.files().file(part.file).unwrap()).unwrap();
        for pointer in pointer::all_below(&pointer::parse(text)) {
            for yaml in ["null", "-1.5", "é", "[null]", "{a: [1]}"] {
                let mut case = Case::new(&unrelated_fault);
                case.edit_value(part, &pointer, Some(yaml));

                let is_found = has_finding(&case.report(), "object/kind-unsupported");
                assert!(is_found, "{pointer}: {yaml}");
            }
        }
    }
}

#[test]
fn the_fault_that_olm_meets_first_is_predicted() {
    let no_image = CONTAINER.remove("image");
    let repeated_mode = CSV.set(
        "/spec/installModes/-",
        "{type: AllNamespaces, supported: true}",
    );
    let refused_example = Edit::Example("{teeth: many}");

    assert_eq!(predicted_reason(&[no_image]), "InstallComponentFailed");
    assert_eq!(
        predicted_reason(&[no_image, repeated_mode]),
        "InvalidInstallModes"
    );
    assert_eq!(predicted_reason(&[refused_example]), "InstallSucceeded");
}

fn predicted_reason(edits: &[Edit]) -> &'static str {
    let on_cluster = [&[Edit::Cluster("")], edits].concat();
    let prediction = Case::new(&on_cluster).report().prediction.unwrap();
    prediction.reason.unwrap()
}
