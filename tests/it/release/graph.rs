//! The upgrade graph of a package's versions, which is judged only where they link by hand.

use super::write_release;
use crate::support::User;

const VERSIONS: [&str; 4] = ["1.0.0", "1.1.0", "1.2.0", "1.10.0"];

const NO_FINDINGS: [&str; 0] = [];

const SEMVER_MODE: &str = r"# How it is published
---
updateGraph: semver-mode
";

/// Writes each of `VERSIONS`. An edge is a version and the one that it replaces.
fn user_with_edges(edges: &[(&str, &str)]) -> User {
    let user = User::new();
    for version in VERSIONS {
        let edge = edges.iter().find(|(newer, _)| *newer == version);
        write_release(&user, version, edge.map(|(_, older)| *older));
    }
    user
}

/// The findings of all the versions, each as `VERSION rule`.
fn findings(user: &User) -> Vec<String> {
    let report = user
        .run("validate 1.10.0 1.0.0 1.1.0 1.2.0 --select-optional name=upgrade-graph -o json")
        .json();

    let mut findings = Vec::new();
    for bundle in report["bundles"].as_array().unwrap() {
        let version = bundle["target"].as_str().unwrap();
        for finding in bundle["findings"].as_array().unwrap() {
            let rule = finding["rule"].as_str().unwrap();
            findings.push(format!("{version} {rule}"));
        }
    }
    findings
}

#[test]
fn a_chain_may_start_at_a_version_that_is_gone() {
    let user = user_with_edges(&[
        ("1.0.0", "0.9.0"),
        ("1.1.0", "1.0.0"),
        ("1.2.0", "1.1.0"),
        ("1.10.0", "1.2.0"),
    ]);

    assert_eq!(findings(&user), NO_FINDINGS);
}

#[test]
fn a_package_that_does_not_link_by_hand_is_not_judged() {
    let never_linked = user_with_edges(&[]);
    assert_eq!(findings(&never_linked), NO_FINDINGS);

    let no_longer_linked = user_with_edges(&[("1.1.0", "1.0.0")]);
    assert_eq!(findings(&no_longer_linked), NO_FINDINGS);
}

#[test]
fn a_forgotten_edge_leaves_several_heads() {
    let user = user_with_edges(&[("1.1.0", "1.0.0"), ("1.2.0", "1.1.0")]);

    assert_eq!(findings(&user), ["1.2.0 graph/several-heads"]);
}

#[test]
fn a_fork_leaves_several_heads() {
    let user = user_with_edges(&[("1.1.0", "1.0.0"), ("1.2.0", "1.1.0"), ("1.10.0", "1.1.0")]);

    assert_eq!(findings(&user), ["1.2.0 graph/several-heads"]);
}

#[test]
fn an_edge_to_an_unknown_version_is_found() {
    let user = user_with_edges(&[("1.1.0", "1.0.0"), ("1.2.0", "1.1.0"), ("1.10.0", "1.3.0")]);

    assert_eq!(findings(&user), ["1.10.0 graph/replaces-unknown"]);
}

#[test]
fn semver_mode_needs_no_edge() {
    let user = user_with_edges(&[("1.1.0", "1.0.0"), ("1.2.0", "1.1.0")]);
    user.write("ci.yaml", SEMVER_MODE);

    assert_eq!(findings(&user), NO_FINDINGS);
}

#[test]
fn a_cycle_is_found_even_in_semver_mode_but_only_on_request() {
    let user = user_with_edges(&[
        ("1.0.0", "1.10.0"),
        ("1.1.0", "1.0.0"),
        ("1.2.0", "1.1.0"),
        ("1.10.0", "1.2.0"),
    ]);
    user.write("ci.yaml", SEMVER_MODE);

    let expected = ["1.10.0 graph/cycle", "1.0.0 csv/edge-misnumbered"];
    assert_eq!(findings(&user), expected);
    user.run("validate 1.0.0 1.1.0 1.2.0 1.10.0")
        .ok()
        .never_shows("graph/");
}
