//! Files as people save them, and as they come out of a web page or a merge.

use crate::support::catalogs::{as_text, objects};
use crate::support::{ANNOTATIONS, CSV, User};

#[test]
fn a_line_that_falls_out_of_a_metadata_file_is_named() {
    let findings = |path: &str, change: &dyn Fn(String) -> String| {
        let user = User::new();
        user.write(path, change(user.read(ANNOTATIONS)));
        user.run("validate bundle -o json").ok().findings()
    };
    let appended = |line: &'static str| move |annotations| format!("{annotations}{line}\n");
    assert_eq!(
        findings(
            ANNOTATIONS,
            &appended("com.redhat.openshift.versions: v4.20")
        ),
        ["warning yaml/unknown-field"]
    );
    assert_eq!(
        findings(ANNOTATIONS, &appended("\u{a0}\u{a0}team: gears")),
        ["warning yaml/stray-space"]
    );
    let both = appended("properties: [{type: acme.tier, value: gold}]");
    assert_eq!(findings(ANNOTATIONS, &both), [""; 0]);
    let needs = "dependencies:\n- type: olm.package\n  value: {packageName: db\u{200b}, version: 1.0.0}\ntype: olm.gvk\n";
    assert_eq!(
        findings("bundle/metadata/dependencies.yaml", &|_| needs.into()),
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
    user.edit(
        CSV,
        "  version: 1.2.0",
        "<<<<<<< HEAD\n  version: 1.2.0\n=======\n  version: 1.3.0\n>>>>>>> next",
    );
    user.run("validate bundle")
        .exits(1)
        .prints("a merge conflict");
}

#[test]
fn each_other_kind_of_file_names_the_cause() {
    let (user, catalog) = (User::new(), as_text(&objects("registry.example")));
    user.write(
        "spaces/catalog.json",
        catalog.replace("\n  ", "\n\u{a0}\u{a0}"),
    );
    user.run("validate spaces")
        .exits(1)
        .prints("this is not JSON: the line has a no-break");
    user.write(
        "quotes/catalog.json",
        catalog.replace("\"schema\"", "“schema”"),
    );
    user.run("validate quotes").exits(1).prints("curly quotes");

    for (label, cause) in [
        ("since=“v4.20”", "curly quotes"),
        ("\u{a0}since=v4.20", "a no-break"),
    ] {
        user.write(
            "Dockerfile",
            format!("FROM scratch\nLABEL team=O’Neill \\\n {label}\n"),
        );
        user.run("build -f Dockerfile --to oci:out")
            .fails(&format!("Dockerfile:2: the line has {cause}"));
    }

    user.write(
        "set.yaml",
        "kind: ImageSetConfiguration\nmirror:\n\u{a0}\u{a0}operators: []\n",
    );
    user.run("mirror --config set.yaml --to oci:out")
        .fails(r"set.yaml:3:1: `\u{a0}\u{a0}operators` has a no-break");
    user.write(
        ".config/containers/registries.conf",
        "[[registry]]\nlocation = “localhost”\n",
    );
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
