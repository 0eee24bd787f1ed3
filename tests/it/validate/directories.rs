//! Which findings a faulty directory gets.

use crate::support::{ANNOTATIONS, CRD, CSV, SERVICE, User};

/// One edit of the fixture, and the rule that it breaks.
struct Fault {
    file: &'static str,
    old: &'static str,
    new: &'static str,
    rule: &'static str,
}

const FAULTS: &[Fault] = &[
    Fault {
        file: CSV,
        old: "apiVersion:",
        new: "# Copyright.\n---\napiVersion:",
        rule: "load/manifest-undecodable",
    },
    Fault {
        file: CSV,
        old: "supported: true",
        new: "supported: 'true'",
        rule: "load/csv-type-mismatch",
    },
    Fault {
        file: CSV,
        old: "name: widgets.acme.example",
        new: "name: widgets",
        rule: "csv/owned-name-invalid",
    },
    Fault {
        file: CSV,
        old: "kind: Widget\n",
        new: "kind: widget\n",
        rule: "bundle/owned-crd-missing",
    },
    Fault {
        file: CRD,
        old: "  group:",
        new: "   group:",
        rule: "load/manifest-undecodable",
    },
    Fault {
        file: CRD,
        old: "    plural: widgets\n",
        new: "",
        rule: "crd/names-missing",
    },
    Fault {
        file: CRD,
        old: "k8s.io/v1",
        new: "k8s.io/v2",
        rule: "load/crd-api-version",
    },
    Fault {
        file: ANNOTATIONS,
        old: "annotations:",
        new: "# Ours.\n---\nannotations:",
        rule: "format/metadata-null-document",
    },
    Fault {
        file: ANNOTATIONS,
        old: "  operators.operatorframework.io.bundle.manifests",
        new: "   operators.operatorframework.io.bundle.manifests",
        rule: "load/annotations-unparsable",
    },
    Fault {
        file: ANNOTATIONS,
        old: "  operators.operatorframework.io.bundle.channels.v1: stable\n",
        new: "",
        rule: "format/annotation-missing",
    },
];

#[test]
fn one_fault_gives_one_finding() {
    for fault in FAULTS {
        let user = User::new();
        user.edit(fault.file, fault.old, fault.new);

        let mut findings = user.run("validate bundle -o json").exits(1).findings();

        // An owned API that is misnamed no longer matches its example.
        findings.retain(|finding| finding != "warning csv/api-without-example");
        assert_eq!(findings, [format!("error {}", fault.rule)], "{}", fault.new);
    }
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
fn a_key_indented_with_no_break_spaces_is_told_so() {
    let user = User::new();
    user.write(CSV, user.read(CSV) + "\u{a0}\u{a0}maturity: stable\n");

    user.run("validate bundle --strict")
        .exits(1)
        .prints(r"`\u{a0}\u{a0}maturity` has a no-break");
}

#[test]
fn any_readable_directory_is_judged_as_a_bundle() {
    let user = User::new();
    user.write("empty/notes.txt", "");

    let run = user.run("validate empty -o json").exits(1);

    assert_eq!(
        run.findings(),
        [
            "error load/annotations-not-found",
            "error load/manifests-empty"
        ]
    );
}

#[test]
fn loose_manifests_point_to_create() {
    User::new()
        .run("validate bundle/manifests")
        .exits(1)
        .prints("bundle create -d DIR");
}

#[test]
fn a_file_is_refused() {
    let user = User::new();
    user.write("empty/notes.txt", "");

    user.run("validate empty/notes.txt").fails("is a file");
}

#[test]
fn the_usual_bundle_need_not_be_named() {
    let user = User::new();
    user.run("validate").ok().prints("bundle: passed\n");
    user.run("inspect").ok().prints("widget-operator");
    user.shell("cd bundle && $BUNDLE validate")
        .ok()
        .prints(".: passed\n");
}
