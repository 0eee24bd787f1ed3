//! Files as people save them, and as they come out of a web page or a merge.

use crate::support::catalogs::{as_text, objects};
use crate::support::{ANNOTATIONS, CSV, User};

/// A zero-width space follows the package's name, and the last line has lost its dash.
const PASTED_DEPENDENCIES: &str = "\
dependencies:
- type: olm.package
  value: {packageName: db\u{200b}, version: 1.0.0}
type: olm.gvk
";

const INDENTED_WITH_NO_BREAK_SPACES: &str = "\
kind: ImageSetConfiguration
mirror:
\u{a0}\u{a0}operators: []
";

const CURLY_REGISTRIES_CONF: &str = r"[[registry]]
location = “localhost”
";

/// The findings of the fixture with one more line in its annotations file.
fn findings_after_appending(line: &str) -> Vec<String> {
    let user = User::new();
    user.write(ANNOTATIONS, format!("{}{line}\n", user.read(ANNOTATIONS)));
    user.run("validate bundle -o json").ok().findings()
}

#[test]
fn a_line_that_falls_out_of_the_annotations_is_named() {
    let unindented = findings_after_appending("com.redhat.openshift.versions: v4.20");
    assert_eq!(unindented, ["warning yaml/unknown-field"]);

    let seemingly_indented = findings_after_appending("\u{a0}\u{a0}team: gears");
    assert_eq!(seemingly_indented, ["warning yaml/stray-space"]);
}

#[test]
fn properties_may_share_a_file_with_the_annotations() {
    let findings = findings_after_appending("properties: [{type: acme.tier, value: gold}]");

    assert!(findings.is_empty(), "{findings:?}");
}

#[test]
fn a_line_that_falls_out_of_the_dependencies_is_named() {
    let user = User::new();
    user.write("bundle/metadata/dependencies.yaml", PASTED_DEPENDENCIES);

    let run = user.run("validate bundle -o json").ok();

    assert_eq!(
        run.findings(),
        ["warning yaml/stray-space", "warning yaml/unknown-field"]
    );
}

#[test]
fn a_message_shows_what_cannot_be_seen() {
    let user = User::new();
    user.edit(CSV, "64Mi", "64Mi\u{200b}");

    user.run("validate bundle")
        .exits(1)
        .prints(r"the string `64Mi\u{200b}`");
}

#[test]
fn a_merge_conflict_is_called_one() {
    let user = User::new();
    // On one line, or Git would take this file for one in conflict.
    let conflict = "<<<<<<< HEAD\n  version: 1.2.0\n=======\n  version: 1.3.0\n>>>>>>> next";
    user.edit(CSV, "  version: 1.2.0", conflict);

    user.run("validate bundle")
        .exits(1)
        .prints("a merge conflict");
}

#[test]
fn a_catalog_names_no_break_spaces_and_curly_quotes() {
    let user = User::new();
    let catalog = as_text(&objects("registry.example"));
    user.write(
        "spaces/catalog.json",
        catalog.replace("\n  ", "\n\u{a0}\u{a0}"),
    );
    user.write(
        "quotes/catalog.json",
        catalog.replace("\"schema\"", "“schema”"),
    );

    user.run("validate spaces")
        .exits(1)
        .prints("this is not JSON: the line has a no-break");
    user.run("validate quotes").exits(1).prints("curly quotes");
}

#[test]
fn a_dockerfile_names_no_break_spaces_and_curly_quotes() {
    let user = User::new();

    for (label, cause) in [
        ("since=“v4.20”", "curly quotes"),
        ("\u{a0}since=v4.20", "a no-break"),
    ] {
        let dockerfile = format!("FROM scratch\nLABEL team=O’Neill \\\n {label}\n");
        user.write("Dockerfile", dockerfile);

        user.run("build -f Dockerfile --to oci:out")
            .fails(&format!("Dockerfile:2: the line has {cause}"));
    }
}

#[test]
fn an_image_set_configuration_names_no_break_spaces() {
    let user = User::new();
    user.write("set.yaml", INDENTED_WITH_NO_BREAK_SPACES);

    user.run("mirror --config set.yaml --to oci:out")
        .fails(r"set.yaml:3:1: `\u{a0}\u{a0}operators` has a no-break");
}

#[test]
fn registries_conf_names_curly_quotes() {
    let user = User::new();
    user.write(".config/containers/registries.conf", CURLY_REGISTRIES_CONF);

    user.run("pull localhost:1/a:v1")
        .fails("registries.conf:2")
        .tells("curly quotes");
}

#[test]
fn a_slip_on_the_command_line_gets_the_right_advice() {
    let user = User::new();

    user.run("unpack oci:out -o json").fails("`--output json`");
    user.run("mirror bundle --to http://localhost:1/a")
        .fails("has a scheme");
    user.run("validate bundle/manifests")
        .exits(1)
        .prints("name the directory above it");
}
