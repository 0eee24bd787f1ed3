//! `bundle rules` and `bundle explain`.

use std::fs;

use crate::support::{User, repository, tree};

#[test]
fn every_rule_is_listed() {
    let user = User::new();
    let count = olm_bundle::rules().count();

    let text = user.run("rules").ok().stdout;
    let json = user.run("rules -o json").json();

    assert_eq!(text.lines().count(), count);
    assert_eq!(json["rules"].as_array().unwrap().len(), count);
}

#[test]
fn a_rule_is_explained_with_an_example() {
    User::new()
        .run("explain csv/name-invalid")
        .ok()
        .prints("olm.owner")
        .prints("Fails:\n    # manifests/")
        .prints("name: widget-operator.v1.2.0+build");
}

#[test]
fn a_rule_without_its_group_gets_a_suggestion() {
    User::new()
        .run("explain name-invalid")
        .fails("did you mean");
}

#[test]
fn the_generated_pages_are_current() {
    let user = User::new();
    user.run("manual-pages docs").ok();

    // `assert_eq!` would print each whole page twice.
    for (path, page) in tree(&user.path("docs")) {
        let committed = fs::read(repository("docs").join(&path)).unwrap_or_default();
        assert!(
            page == committed,
            "{} is stale: run `make docs`",
            path.display()
        );
    }
}
