use serde_json::json;

use crate::support::images::{Layer, MANIFEST, Shelf, fixture_labels};
use crate::support::{ANNOTATIONS, CRD, CSV, SERVICE, User};

#[test]
fn a_finding_looks_like_a_compilers() {
    let user = User::new();
    user.edit(CSV, "minKubeVersion: 1.21.0", "minKubeVersion: v1.21.0");
    let expected = "\
error[csv/min-kube-version-invalid]: `minKubeVersion` `v1.21.0` has a leading `v`; that installs, but operator-sdk refuses it
  --> bundle/manifests/widget-operator.clusterserviceversion.yaml:23:19
   |
23 |   minKubeVersion: v1.21.0
   |                   ^^^^^^^
   |
   = help: write `1.21.0`

bundle: failed with 1 error
";
    assert!(
        user.run("validate bundle")
            .exits(1)
            .stdout
            .starts_with(expected)
    );
}

#[test]
fn a_column_is_the_files_even_when_the_excerpt_is_shortened() {
    let user = User::new();
    user.write(
        SERVICE,
        format!(
            r#"{{"kind": "Service", "note": "{}", "metadata": {{"name": "a", "namespace": "b"}}}}"#,
            "é".repeat(500)
        ),
    );
    user.run("validate bundle")
        .exits(1)
        .prints("widget-metrics.service.yaml:1:572\n");
}

#[test]
fn json_has_the_promised_shape_and_the_highest_status_wins() {
    let user = User::new();
    user.copy_fixture("good");
    user.edit(CRD, "scope: Namespaced", "scope: Namespace");
    let report = user
        .run("validate ./bundle/ nowhere good -o json")
        .fails("nowhere does not exist")
        .json();
    let finding = json!({
        "rule": "crd/scope-invalid", "severity": "error", "file": "manifests/acme.example_widgets.yaml", "line": 7, "column": 10,
        "message": "the scope is `Namespace`, but must be `Namespaced` or `Cluster`; the install plan would fail: InstallComponentFailed", "help": "write `Namespaced`",
    });
    assert_eq!(report["passed"], false);
    assert_eq!(
        report["bundles"][0],
        json!({"target": "./bundle/", "passed": false, "findings": [finding]})
    );
    assert!(report["bundles"][1]["passed"] == false && report["bundles"][1]["error"].is_string());
    assert_eq!(
        report["bundles"][2],
        json!({"target": "good", "passed": true, "findings": []})
    );
    user.run("validate bundle good").exits(1);
    assert_eq!(
        user.run("validate --no-such-flag -o json").exits(2).json()["passed"],
        false
    );
}

#[test]
fn a_syntax_error_is_told_at_its_line_and_hides_nothing_elsewhere() {
    let user = User::new();
    user.edit(CSV, "  version: 1.2.0", "   version: 1.2.0");
    user.edit(CRD, "storage: true", "storage: false");
    user.edit(
        SERVICE,
        "  name: widget-metrics",
        "  name: widget-metrics\n  namespace: widgets",
    );
    user.edit(ANNOTATIONS, "channels.v1: stable", "channels.v1: ''");
    let run = user.run("validate bundle -o json").exits(1);
    assert_eq!(
        run.findings(),
        [
            "error crd/storage-version-count",
            "error object/namespace-set",
            "error load/manifest-undecodable",
            "error format/channels-empty"
        ]
    );
    assert_eq!(run.json()["bundles"][0]["findings"][2]["line"], 21);
}

#[test]
fn one_fault_gives_one_finding() {
    for (file, old, new, rule) in [
        (
            CSV,
            "apiVersion:",
            "# Copyright.\n---\napiVersion:",
            "load/manifest-undecodable",
        ),
        (
            CSV,
            "supported: true",
            "supported: 'true'",
            "load/csv-type-mismatch",
        ),
        (
            CSV,
            "name: widgets.acme.example",
            "name: widgets",
            "csv/owned-name-invalid",
        ),
        (
            CSV,
            "kind: Widget\n",
            "kind: widget\n",
            "bundle/owned-crd-missing",
        ),
        (CRD, "  group:", "   group:", "load/manifest-undecodable"),
        (CRD, "    plural: widgets\n", "", "crd/names-missing"),
        (CRD, "k8s.io/v1", "k8s.io/v2", "load/crd-api-version"),
        (
            ANNOTATIONS,
            "annotations:",
            "# Ours.\n---\nannotations:",
            "format/metadata-null-document",
        ),
        (
            ANNOTATIONS,
            "  operators.operatorframework.io.bundle.manifests",
            "   operators.operatorframework.io.bundle.manifests",
            "load/annotations-unparsable",
        ),
        (
            ANNOTATIONS,
            "  operators.operatorframework.io.bundle.channels.v1: stable\n",
            "",
            "format/annotation-missing",
        ),
    ] {
        let user = User::new();
        user.edit(file, old, new);
        let mut findings = user.run("validate bundle -o json").exits(1).findings();
        findings.retain(|finding| finding != "warning csv/api-without-example");
        assert_eq!(findings, [format!("error {rule}")], "{new}");
    }
}

#[test]
fn any_readable_directory_is_judged_as_a_bundle() {
    let user = User::new();
    user.write("empty/notes.txt", "");
    assert_eq!(
        user.run("validate empty -o json").exits(1).findings(),
        [
            "error load/annotations-not-found",
            "error load/manifests-empty"
        ]
    );
    user.run("validate bundle/manifests")
        .exits(1)
        .prints("bundle create -d DIR");
    user.run("validate empty/notes.txt").fails("is a file");
}

#[test]
fn an_image_is_held_to_its_labels_modes_and_form() {
    let user = User::new();
    let shelf = Shelf::Layout(&user);
    let findings = || user.run("validate oci:made -o json").findings();
    let whole = [Layer::whole_fixture().bytes()];
    let mut labels = fixture_labels();

    let image = shelf.image(&labels, &whole);
    assert_eq!(findings(), [""; 0]);
    shelf.index(&[(&image, "linux/arm64")]);
    assert_eq!(findings(), ["error image/index"]);
    shelf.image(
        &labels,
        &[Layer::new()
            .fixture("manifests", 0o644)
            .fixture("metadata", 0o600)
            .fixture("tests", 0o644)
            .bytes()],
    );
    assert_eq!(findings(), ["error image/file-unreadable"]);
    shelf.image(&json!(null), &whole);
    assert_eq!(findings(), ["error image/label-missing"]);
    user.run("validate oci:made --profile operator-sdk").ok();

    labels["operators.operatorframework.io.bundle.package.v1"] = json!("gear-operator");
    labels
        .as_object_mut()
        .unwrap()
        .remove("operators.operatorframework.io.test.config.v1");
    shelf.image(&labels, &whole);
    assert_eq!(
        findings(),
        ["error image/label-mismatch", "warning image/label-missing"]
    );

    shelf.image(
        &json!({"vendor": "acme"}),
        &[Layer::new().file("manager", "ELF").bytes()],
    );
    assert_eq!(findings(), ["error image/not-a-bundle"]);
    user.run("unpack oci:made -o out").fails("is not a bundle");
    for (layer, rule) in [
        (&whole[0][..], "error image/artifact"),
        (b"no archive", "error image/not-a-bundle"),
    ] {
        let config = shelf.blob("application/vnd.oci.empty.v1+json", b"{}");
        shelf.manifest(&json!({"schemaVersion": 2, "mediaType": MANIFEST, "config": config, "layers": [shelf.blob("text/plain", layer)]}));
        assert_eq!(findings(), [rule]);
    }
}

#[test]
fn colour_is_for_terminals_or_on_request() {
    let user = User::new();
    user.run("validate bundle").ok().never_shows("\x1b");
    user.run("validate bundle --color always")
        .ok()
        .prints("\x1b[");
    User::new()
        .with("CLICOLOR_FORCE", "1")
        .with("NO_COLOR", "1")
        .run("validate bundle")
        .never_shows("\x1b");
}

#[cfg(unix)]
#[test]
fn a_closed_pipe_ends_quietly_and_the_name_of_the_binary_is_free() {
    let user = User::new();
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let run = crate::support::Run::of(
        user.command(crate::support::BINARY)
            .args(["validate", "bundle", "-o", "json"])
            .stdout(writer),
    );
    assert_eq!(run.ok().stderr, "");
    user.shell("ln -s $BUNDLE olmb; ./olmb --help; ./olmb completions bash")
        .ok()
        .prints("Usage: olmb ")
        .prints("_olmb()");
}

#[test]
fn a_key_indented_with_no_break_spaces_is_told_so() {
    let user = User::new();
    user.write(CSV, user.read(CSV) + "\u{a0}\u{a0}maturity: stable\n");
    user.run("validate bundle --strict")
        .exits(1)
        .prints(r"`\u{a0}\u{a0}maturity` has a no-break");
}
