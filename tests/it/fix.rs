//! `validate --fix`. Each rule's own fix is tested by its examples.

use crate::support::{CSV, SERVICE, User, tree};

const RANGE: &str = ">=1.0.0 <1.2.0";

fn user_with_faults() -> User {
    let user = User::new();
    user.edit(CSV, "minKubeVersion: 1.21.0", "minKubeVersion: 1.21 # old");
    user.edit(
        CSV,
        "  provider:",
        &format!("  skipRange: {RANGE}\n  provider:"),
    );
    user.edit(SERVICE, "metadata:\n", "metadata:\n  namespace: ours\n");
    user
}

#[test]
fn safe_fixes_go_on_to_the_faults_that_they_uncover_and_leave_the_guesses() {
    let (user, clean) = (user_with_faults(), User::new());

    let run = user.run("validate bundle --fix -o json").ok();

    assert_eq!(run.findings(), ["warning yaml/unknown-field"]);
    assert_eq!(user.read(SERVICE), clean.read(SERVICE));
    let quoted = format!("1.21.0 # old\n  skipRange: \"{RANGE}\"\n");
    assert_eq!(user.read(CSV), clean.read(CSV).replace("1.21.0\n", &quoted));
    user.run("validate bundle --diff").ok();
}

#[test]
fn a_diff_writes_nothing_and_is_what_the_fixes_do() {
    let (user, fixed) = (user_with_faults(), user_with_faults());
    let before = tree(&user.path("bundle"));

    let diff = user.run("validate bundle --diff --unsafe-fixes").exits(1);
    assert_eq!(tree(&user.path("bundle")), before);

    user.write("fixes.patch", diff.stdout);
    user.shell("git apply -p0 fixes.patch").ok();
    fixed
        .run("validate bundle --fix --unsafe-fixes --strict")
        .ok();
    assert_eq!(tree(&user.path("bundle")), tree(&fixed.path("bundle")));
}

#[test]
fn a_fix_that_would_bring_another_finding_is_not_made() {
    let user = User::new();
    user.edit(
        CSV,
        "  provider:",
        "  skipRange: <2.0.0\n  keyword: [a]\n  provider:",
    );

    let run = user
        .run("validate bundle --fix --unsafe-fixes -o json")
        .ok();

    assert_eq!(run.findings(), ["warning yaml/unknown-field"]);
    assert!(
        user.read(CSV)
            .contains("  skipRange: <2.0.0\n  keywords: [a]\n")
    );
}

#[test]
fn a_finding_that_is_allowed_is_not_fixed_and_an_image_is_refused() {
    let user = User::new();
    user.edit(SERVICE, "metadata:\n", "metadata:\n  namespace: ours\n");

    user.run("validate bundle --fix --allow object/namespace-set")
        .ok();
    user.run("validate bundle local:localhost/a:v1 --fix")
        .fails("is an image");
    assert!(user.read(SERVICE).contains("namespace: ours"));
}

#[test]
fn properties_join_those_of_the_metadata_unless_a_number_would_change() {
    for (value, is_moved) in [("\"4.10\"", true), ("4.10", false)] {
        let user = User::new();
        let file = "bundle/metadata/properties.yaml";
        user.write(file, "properties:\n- {type: a, value: b} # ours\n");
        let list = format!(r#"[{{"type": "a", "value": "b"}}, {{"type": "c", "value": {value}}}]"#);
        user.edit(
            CSV,
            "    capab",
            &format!("    olm.properties: '{list}'\n    capab"),
        );

        user.run("validate bundle --fix").ok();

        assert_eq!(user.read(CSV).contains("olm.properties"), !is_moved);
        let ending = "# ours\n- type: c\n  value: \"4.10\"\n";
        assert_eq!(user.read(file).ends_with(ending), is_moved);
    }
}
