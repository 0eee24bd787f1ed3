//! `validate` beyond one bundle and one format: selectors, levels, configuration, batches and outputs.

use serde_json::{Value, json};

use crate::create::user_with_package;
use crate::support::{CSV, SERVICE, User};

/// One warning, and one error that only an optional validator finds.
fn user_with_faults() -> User {
    let user = User::new();
    user.edit(CSV, "  minKubeVersion: 1.21.0\n", "");
    user.edit(CSV, "Seamless Upgrades", "Seamless");
    user
}

fn findings(user: &User, flags: &str) -> Vec<String> {
    user.run(&format!("validate bundle -o json {flags}"))
        .findings()
}

fn targets(report: &Value) -> Vec<String> {
    report["bundles"]
        .as_array()
        .unwrap()
        .iter()
        .map(|bundle| {
            format!(
                "{} {}",
                bundle["target"].as_str().unwrap(),
                bundle["passed"]
            )
        })
        .collect()
}

#[test]
fn selectors_choose_validators_and_the_summary_names_the_rest() {
    let user = user_with_faults();
    user.run("validate bundle -b none")
        .ok()
        .prints("not run (see --select-optional): operatorhubv2, capabilities, categories, community, good-practices");
    user.run("validate bundle --select-optional suite=operatorframework")
        .exits(1)
        .prints("capabilities/unknown")
        .prints("): community, multiarch, images, disconnected, upgrade-graph\n");
    user.run(
        "validate bundle --select-optional name!=multiarch,name!=capabilities,name!=operatorhub",
    )
    .ok()
    .prints("images, disconnected");
    user.run("validate bundle --select-optional suite,name!=capabilities")
        .ok();
    user.run("validate bundle --select-optional name=nothing")
        .fails("`name=nothing` matches no optional validator");
    user.run("validate bundle --select-optional =")
        .fails("is malformed");
    user.run("validate bundle --optional-values k8s-version")
        .fails("has no `=`");
    user.run("validate bundle --select-optional name=community")
        .ok()
        .tells("deprecated");
    let unasked = user
        .run("validate bundle --deny registry/image-missing -o json")
        .json();
    assert_eq!(
        unasked["bundles"][0]["not_run"][0]["rule"],
        "registry/image-missing"
    );
    user.run("validate --list-optional")
        .ok()
        .prints("NAME ")
        .prints("name=good-practices")
        .prints("\n                         suite=operatorframework\n");
}

#[test]
fn categories_can_come_from_a_file() {
    let user = User::new().with("OPERATOR_BUNDLE_CATEGORIES", "categories.json");
    for (content, expected) in [
        (
            "\u{feff}{\"categories\": [\"Gears\"]}",
            "error categories/unknown",
        ),
        ("[]", "error categories/file-unreadable"),
    ] {
        user.write("categories.json", content);
        assert_eq!(
            findings(&user, "--select-optional name=categories"),
            [expected]
        );
    }
}

#[test]
fn a_removed_api_is_an_error_only_where_the_install_fails() {
    let user = User::new();
    user.write(
        "bundle/manifests/a.yaml",
        "apiVersion: policy/v1beta1\nkind: PodDisruptionBudget\nmetadata: {name: a}\n",
    );
    user.write(
        "bundle/manifests/b.yaml",
        "apiVersion: rbac.authorization.k8s.io/v1beta1\nkind: Role\nmetadata: {name: b}\n",
    );
    assert_eq!(
        findings(&user, "--k8s-version 1.24"),
        ["warning removed-api/v1-25", "warning removed-api/v1-22"]
    );
    for flags in [
        "--k8s-version v1.25.0-eks-1",
        "--optional-values k8s-version=1.25",
    ] {
        assert_eq!(
            findings(&user, flags),
            ["error removed-api/v1-25", "warning removed-api/v1-22"]
        );
    }
    assert_eq!(
        findings(&user, "--profile operator-sdk --k8s-version 1.25"),
        [""; 0]
    );
    assert_eq!(
        findings(
            &user,
            "--profile operator-sdk --k8s-version 1.25 --select-optional suite"
        ),
        ["error removed-api/v1-25", "error removed-api/v1-22"]
    );
    user.edit(CSV, "1.21.0", "1.25.0");
    assert_eq!(findings(&user, "")[0], "error removed-api/v1-25");
    user.run("validate bundle --k8s-version soon")
        .fails("`soon` is not a version");
}

#[test]
fn levels_change_verdicts() {
    let user = user_with_faults();
    for (flags, expected) in [
        ("--strict", &["error csv/min-kube-version-missing"][..]),
        ("--allow hub/min-kube-version-missing", &[]),
        ("--allow csv/min-kube-version-missing --deny csv/*", &[]),
        ("--deny csv/*", &["error csv/min-kube-version-missing"]),
        (
            "--allow csv/* --warn capabilities/unknown",
            &["warning capabilities/unknown"],
        ),
    ] {
        assert_eq!(findings(&user, flags), expected, "{flags}");
    }
    user.run("validate bundle --allow csv/name-invalud")
        .fails("did you mean `csv/name-invalid`?");
    user.run("build --to oci:out --strict").exits(1);
}

#[test]
fn the_configuration_is_found_above_and_flags_override_it() {
    let user = user_with_faults();
    user.edit(
        SERVICE,
        "  name: widget-metrics",
        "  name: widget-metrics\n  namespace: widgets",
    );
    let config = "\u{feff}select-optional = 'name=capabilities'\r\nwarn = ['capabilities/*']\r\n\r\n\
                  [[exception]]\r\nrule = 'object/*'\r\nobject = 'Service/widget-*'\r\nreason = 'Ours.'\r\n\
                  [[exception]]\r\nrule = 'csv/min-kube-version-missing'\r\nfile = 'manifests/*.csv.yaml'\r\n";
    user.write("olm-bundle.toml", config);
    let run = user
        .shell("cd bundle/metadata && $BUNDLE validate .. -o json")
        .ok()
        .tells("../../olm-bundle.toml:9: this exception matches no finding");
    assert_eq!(
        run.findings(),
        [
            "warning capabilities/unknown",
            "warning csv/min-kube-version-missing"
        ]
    );
    assert_eq!(
        run.json()["unused_exceptions"],
        json!(["../../olm-bundle.toml:9"])
    );
    assert_eq!(
        findings(&user, "--deny capabilities/*")[0],
        "error capabilities/unknown"
    );
    assert_eq!(
        findings(&user, "--no-config")[0],
        "error object/namespace-set"
    );
    user.run("build --to oci:out").ok();
    user.write("other.toml", "\nstrcit = true\n");
    user.run("validate bundle --config other.toml")
        .fails("other.toml:2: ")
        .tells("did you mean `strict`?");
}

#[test]
fn a_package_is_validated_whole() {
    let user = user_with_package();
    user.write("widgets/docs/notes.txt", "Not a version.");
    assert_eq!(
        targets(&user.run("validate widgets -o json").ok().json()),
        ["widgets true", "widgets/1.2.0 true", "widgets/1.3.0 true"]
    );
    user.edit("widgets/widgets.package.yaml", "v1.3.0", "v1.4.0");
    user.edit("widgets/1.2.0/crd.yaml", "storage: true", "storage: false");
    user.edit(
        "widgets/1.3.0/v1.3.0.csv.yaml",
        "replaces: widget-operator.v1.2.0",
        "replaces: widget-operator.v1.1.0",
    );
    let run = user.run("validate widgets -o json").exits(1);
    assert_eq!(
        targets(&run.json()),
        ["widgets false", "widgets/1.2.0 false", "widgets/1.3.0 true"]
    );
    assert_eq!(
        run.findings(),
        [
            "warning package/replaces-unknown",
            "error package/current-csv-unknown"
        ]
    );
    user.run("validate widgets")
        .prints("--> widgets/1.3.0/v1.3.0.csv.yaml:22:13");
}

#[test]
fn a_tree_is_searched_in_stable_order_and_counted_by_rule() {
    let user = user_with_package();
    for number in 0..12 {
        user.copy_fixture(&format!("tree/{number:02}/bundle"));
    }
    user.copy_fixture("tree/.git/bundle");
    user.write("tree/config/manifests/kustomization.yaml", "resources: []");
    // Neighbours share parsed files, so a difference in one must not be lost.
    ["03", "07"].iter().for_each(|number| {
        user.edit(
            &format!("tree/{number}/{CSV}"),
            "supported: true",
            "supported: fals",
        )
    });
    let expected: Vec<String> = (0..12)
        .map(|number| format!("tree/{number:02}/bundle {}", number != 3 && number != 7))
        .collect();
    assert_eq!(
        targets(&user.run("validate -r tree -o json").exits(1).json()),
        expected
    );
    user.run("validate --recursive .")
        .exits(1)
        .prints("      2  error    load/csv-type-mismatch\n16 targets: 14 passed, 2 failed");
    user.run("validate -r tree -q")
        .exits(1)
        .never_shows("passed");
    user.run("validate -r tree/config")
        .fails("there is no bundle under tree/config");
}

#[cfg(unix)]
#[test]
fn external_validators_get_the_root_and_a_time_limit() {
    let user = user_with_faults();
    user.install(
        "lists",
        r#"echo note >&2; printf '{"name": "house", "warnings": [{"detail": "%s"}]}' "$(ls "$1"/metadata/*)""#,
    );
    user.install("hangs", "sleep 20; true");
    user.install("crashes", "exit 3");
    user.run("validate bundle --alpha-select-external lists")
        .ok()
        .tells("note")
        .prints("house: bundle/metadata/annotations.yaml");
    let run = user
        .run("validate bundle --alpha-select-external hangs:crashes:absent --external-timeout 0.5")
        .exits(1);
    run.prints("`hangs` did not finish")
        .prints("`crashes` failed")
        .prints("`absent` cannot be started")
        .prints("csv/min-kube-version-missing");

    user.write("tmp/.keep", "");
    let temporary = user.path("tmp");
    let user = user.with("TMPDIR", &temporary);
    user.run("build --to oci:out").ok();
    user.run("validate oci:out --alpha-select-external lists")
        .ok()
        .prints("house: metadata/annotations.yaml");
    assert_eq!(std::fs::read_dir(temporary).unwrap().count(), 1);
}

#[test]
fn json_alpha1_has_operator_sdks_shape() {
    assert_eq!(
        User::new()
            .run("validate bundle -o json-alpha1")
            .ok()
            .stdout,
        "{\n    \"passed\": true,\n    \"outputs\": null\n}\n"
    );
    let user = user_with_faults();
    let report = user
        .run("validate bundle -o json-alpha1 --select-optional name=capabilities")
        .exits(1)
        .json();
    assert_eq!(
        [&report["outputs"][0]["type"], &report["outputs"][1]["type"]],
        ["warning", "error"]
    );
    assert!(
        report["outputs"][1]["message"]
            .as_str()
            .unwrap()
            .starts_with("Error: ")
    );
    for failure in ["nowhere", "bundle --select-optional name=nothing"] {
        let report = user
            .run(&format!("validate {failure} -o json-alpha1"))
            .exits(2)
            .json();
        assert!(report["passed"] == false && report["outputs"][0]["type"] == "error");
    }
}

#[cfg(unix)]
#[test]
fn a_bundles_text_stays_text_in_every_format() {
    let user = User::new();
    user.write(
        "bundle/manifests/a,b: \x1b[2J\n::error::é<&.yaml",
        "kind: \"\\e[31m\\x9b\\u202e\\n::warning::%0A]]><a href='x'>[b](c){0}\\0\" # \u{202e}\n",
    );
    for format in ["text", "json", "json-alpha1", "sarif", "github", "junit"] {
        let run = user
            .run(&format!("validate bundle -o {format} --color never"))
            .exits(1);
        assert!(
            !run.stdout.contains(
                |character: char| (character.is_control() && character != '\n')
                    || character == '\u{202e}'
            ),
            "{format}"
        );
        assert_eq!(
            run.stdout
                .lines()
                .filter(|line| line.trim_start().starts_with("::"))
                .count(),
            usize::from(format == "github"),
            "{format}"
        );
    }
    user.run("validate bundle -o github")
        .prints("::error file=bundle/manifests/a%2Cb%3A \\u{1b}[2J\\n%3A%3Aerror%3A%3Aé<&.yaml,line=1,col=7,")
        .prints("%250A");
    let sarif = user.run("validate bundle -o sarif").json();
    let result = &sarif["runs"][0]["results"][0];
    assert_eq!(
        result["locations"][0]["physicalLocation"]["artifactLocation"]["uri"],
        "bundle/manifests/a%2Cb%3A%20%1B%5B2J%0A%3A%3Aerror%3A%3A%C3%A9%3C%26.yaml"
    );
    assert!(
        result["message"]["text"]
            .as_str()
            .unwrap()
            .contains(r"\[b\](c){{0}}")
    );
    let junit = user.run("validate bundle nowhere -o junit").stdout;
    let junit = roxmltree::Document::parse(&junit).unwrap();
    assert_eq!(
        ["tests", "failures", "errors"].map(|count| junit.root_element().attribute(count).unwrap()),
        ["2", "1", "1"]
    );
    assert!(junit.descendants().any(|node| {
        node.has_tag_name("failure")
            && node
                .attribute("message")
                .unwrap()
                .contains("]]><a href='x'>")
    }));
}

#[test]
fn rules_are_listed_explained_and_documented() {
    let user = User::new();
    assert_eq!(
        user.run("rules").ok().stdout.lines().count(),
        olm_bundle::rules().count()
    );
    assert_eq!(
        user.run("rules -o json").json()["rules"]
            .as_array()
            .unwrap()
            .len(),
        olm_bundle::rules().count()
    );
    user.run("explain csv/name-invalid")
        .ok()
        .prints("olm.owner")
        .prints("Fails:\n    # manifests/")
        .prints("name: widget-operator.v1.2.0+build");
    user.run("explain name-invalid").fails("did you mean");
    let page = std::fs::read_to_string(crate::support::repository("docs/rules.md")).unwrap();
    assert!(
        user.run("rules -o markdown").stdout == page,
        "docs/rules.md is stale: run `make docs`"
    );
}

#[test]
fn every_selector_counts() {
    let user = user_with_faults();
    for flags in [
        "--select-optional name=capabilities --select-optional name=disconnected",
        "--select-optional name=disconnected --select-optional name=capabilities",
    ] {
        user.run(&format!("validate bundle {flags}"))
            .exits(1)
            .prints("capabilities/unknown")
            .prints("disconnected/");
        user.run(&format!("build --to oci:out {flags}"))
            .exits(1)
            .tells("capabilities/unknown");
    }
    user.run("validate bundle --select-optional name=nothing --select-optional name=disconnected")
        .fails("`name=nothing` matches no optional validator");
}

#[test]
fn a_failure_has_the_format_whatever_the_arguments_are_called() {
    let user = User::new();
    for name in ["create", "unpack", "validate"] {
        user.copy_fixture(name);
    }

    for arguments in [
        "validate create --k8s-version x -o json",
        "validate unpack --no-such-flag -qo json",
        "validate -o text create --strict=1 --no-such-flag=1 -xyz --output json",
        "--no-such-flag --root-ca create validate bundle --k8s-version -o json",
    ] {
        let report = user.run(arguments).exits(2).json();
        assert_eq!(report["bundles"], json!([]), "{arguments}");
    }
    for arguments in [
        "diff validate nowhere -o json",
        "diff validate create unpack bundle -o json",
        "store no-such-command -o json",
    ] {
        let report = user.run(arguments).exits(2).json();
        assert!(report["error"].is_string(), "{arguments}");
        assert!(report.get("bundles").is_none(), "{arguments}");
    }
    for arguments in [
        "inspect -- -ojson",
        "diff validate nowhere -o sarif",
        "validate nowhere --allow x -o json -o text",
        "create -ojson -d nowhere -g",
    ] {
        assert_eq!(user.run(arguments).exits(2).stdout, "", "{arguments}");
    }
}

#[test]
fn a_flat_version_is_judged_as_in_its_package() {
    let user = user_with_package();
    user.run("validate widgets/1.2.0").ok();
    user.run("validate -r widgets/1.2.0").ok();
    user.shell("cd widgets/1.2.0 && $BUNDLE validate .").ok();

    user.edit("widgets/1.2.0/crd.yaml", "storage: true", "storage: false");
    user.run("validate widgets/1.2.0")
        .exits(1)
        .prints("crd/storage-version-count")
        .never_shows("annotations.yaml");

    std::fs::remove_file(user.path("widgets/widgets.package.yaml")).unwrap();
    user.run("validate widgets/1.2.0")
        .exits(1)
        .prints("load/annotations-not-found");
}

#[test]
fn a_package_is_refused_with_its_versions_where_one_bundle_is_needed() {
    let user = user_with_package();
    for command in [
        "inspect",
        "footprint",
        "diff bundle",
        "validate bundle --previous",
    ] {
        user.run(&format!("{command} widgets"))
            .fails("widgets is a package-manifest directory")
            .tells("widgets/1.2.0, widgets/1.3.0");
    }
    for command in [
        "build widgets --to oci:out",
        "push widgets oci:out",
        "create -g -d widgets",
    ] {
        user.run(command)
            .fails("widgets is a package-manifest directory")
            .tells("bundle create -d DIR");
    }
}

/// The valid catalog of one package, with sorted keys and a large icon.
fn catalog_of(package: &str) -> String {
    let name = format!("{package}.v1.0.0");
    let icon = json!({"base64data": "AAAA".repeat(50_000), "mediatype": "image/png"});
    let version = json!({"packageName": package, "version": "1.0.0"});
    let objects = [
        json!({"schema": "olm.package", "name": package, "defaultChannel": "stable", "icon": icon}),
        json!({"schema": "olm.channel", "package": package, "name": "stable", "entries": [{"name": name}]}),
        json!({
            "schema": "olm.bundle",
            "package": package,
            "name": name,
            "image": "localhost/bundle:v1",
            "properties": [{"type": "olm.package", "value": version}],
        }),
    ];
    objects.map(|object| format!("{object}\n")).concat()
}

fn searched(user: &User, directory: &str) -> Vec<String> {
    targets(&user.run(&format!("validate -r {directory} -o json")).json())
}

#[test]
fn a_search_finds_catalogs_beside_bundles_and_inside_repositories() {
    let user = User::new();
    user.write("repo/Makefile", "all:\n");
    user.write("repo/catalog/index.json", catalog_of("gears"));
    user.write(
        "repo/templates/basic.yaml",
        "schema: olm.template.basic\nentries:\n- {schema: olm.bundle, image: localhost/bundle:v1}\n",
    );
    assert_eq!(searched(&user, "repo"), ["repo/catalog true"]);

    user.copy_fixture("repo/bundle");
    user.edit(
        "repo/catalog/index.json",
        r#""defaultChannel":"stable""#,
        r#""defaultChannel":"x""#,
    );
    assert_eq!(
        searched(&user, "repo"),
        ["repo/bundle true", "repo/catalog false"]
    );

    user.write("repo/rendered.json", catalog_of("gears"));
    user.run("validate -r repo")
        .tells("the catalog files in repo are passed over");
}

#[test]
fn a_directory_for_each_package_is_one_catalog() {
    let user = User::new();
    for release in ["v4.18", "v4.19"] {
        user.write(format!("whole/{release}/catalog.json"), catalog_of("gears"));
        for package in ["gears", "levers"] {
            user.write(
                format!("split/{release}/{package}/catalog.json"),
                catalog_of(package),
            );
        }
    }
    assert_eq!(
        searched(&user, "whole"),
        ["whole/v4.18 true", "whole/v4.19 true"]
    );
    assert_eq!(
        searched(&user, "split"),
        ["split/v4.18 true", "split/v4.19 true"]
    );

    user.write("split/v4.18/springs/catalog.json", "{\"truncated");
    user.write("split/v4.19/copy/catalog.json", catalog_of("gears"));
    assert_eq!(
        searched(&user, "split"),
        ["split/v4.18 false", "split/v4.19 false"]
    );

    user.write("unnamed/a/catalog.json", catalog_of("gears"));
    user.write("unnamed/b/catalog.json", catalog_of("levers"));
    assert_eq!(searched(&user, "unnamed"), ["unnamed true"]);
}

#[cfg(unix)]
#[test]
fn external_validators_run_for_each_of_many_bundles_and_cannot_flood() {
    let user = User::new();
    for number in 0..8 {
        user.copy_fixture(&format!("tree/{number}"));
    }
    user.install("names", r#"printf '{"warnings": [{"detail": "%s"}]}' "$1""#);
    user.install("floods", "exec yes");

    let run = user.run("validate -r tree --alpha-select-external names -o json");
    assert_eq!(run.ok().findings(), ["warning external/finding"]);
    user.run("validate bundle --alpha-select-external floods")
        .exits(1)
        .prints("`floods` printed more than");
}
