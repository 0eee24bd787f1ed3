use std::fs;

use serde_json::{Value, json};

use crate::support::images::fixture_labels;
use crate::support::{ANNOTATIONS, CSV, User, tree};

/// Changing either of these changes the digest of every user's image.
const GOLDEN_OCI: &str = "sha256:a961ed3e464a3eead4ab333c3650f2e5c01439c8045ba3335eccf78293ecbf29";
const GOLDEN_DOCKER: &str =
    "sha256:d3841c48e27d44e066417b321efb392f2229bc299520728be395bc2394d7e91a";

fn config(user: &User, layout: &str) -> Value {
    user.skopeo(&format!("inspect --config --raw oci:{layout}"))
        .ok()
        .json()
}

#[test]
fn the_digest_is_pinned() {
    let user = User::new();
    assert_eq!(user.run("build -t a.example/b:v1").digest(), GOLDEN_OCI);
    assert_eq!(
        user.run("build -t a.example/b:v1 --format docker").digest(),
        GOLDEN_DOCKER
    );
}

#[test]
fn path_umask_file_times_and_time_zone_leave_the_digest_alone() {
    let user = User::new().with("TZ", "Pacific/Auckland");
    let script = "umask 077; cp -r bundle 'other é'; chmod -R go-rwx,u+x 'other é'; find 'other é' -exec touch -t 200102030405 {} +
                  echo notes > 'other é/README.md'; $BUNDLE build 'other é' -t c.example/d:v2";
    assert_eq!(user.shell(script).digest(), GOLDEN_OCI);
}

#[test]
fn source_date_epoch_dates_the_config_and_the_files() {
    let user = User::new().with("SOURCE_DATE_EPOCH", "1700000000");
    user.run("build --to oci:out").ok();
    let config = config(&user, "out");
    assert_eq!(
        (&config["created"], &config["history"][0]["created"]),
        (&json!("2023-11-14T22:13:20Z"), &config["created"])
    );
    let layer = user.skopeo("inspect --raw oci:out").json()["layers"][0]["digest"]
        .as_str()
        .unwrap()
        .replace(':', "/");
    let mut archive = tar::Archive::new(flate2::read::GzDecoder::new(
        fs::File::open(user.path("out/blobs").join(layer)).unwrap(),
    ));
    for header in archive
        .entries()
        .unwrap()
        .map(|entry| entry.unwrap().header().clone())
    {
        let mode = if header.entry_type().is_dir() {
            0o755
        } else {
            0o644
        };
        assert_eq!(
            (
                header.mtime().unwrap(),
                header.uid().unwrap(),
                header.mode().unwrap()
            ),
            (1_700_000_000, 0, mode)
        );
    }
    User::new()
        .with("SOURCE_DATE_EPOCH", "yesterday")
        .run("build --to oci:out")
        .fails("SOURCE_DATE_EPOCH is `yesterday`");
}

#[test]
fn every_annotation_becomes_a_label_as_typed() {
    let user = User::new();
    user.write(
        ANNOTATIONS,
        user.read(ANNOTATIONS) + "  a: 4.10\n  b: yes\n  c: two words\n  d:\n",
    );
    user.run("build --to oci:out --label e=f=g --annotation h=i")
        .ok();
    let (config, mut labels) = (config(&user, "out"), fixture_labels());
    [
        ("a", "4.10"),
        ("b", "yes"),
        ("c", "two words"),
        ("d", ""),
        ("e", "f=g"),
    ]
    .iter()
    .for_each(|(key, value)| labels[key] = json!(value));
    assert_eq!(config["config"]["Labels"], labels);
    assert_eq!(
        (
            &config["os"],
            &config["architecture"],
            config["history"].as_array().unwrap().len()
        ),
        (&json!("linux"), &json!("amd64"), 1)
    );
    assert_eq!(
        user.skopeo("inspect --raw oci:out").json()["annotations"],
        json!({"h": "i"})
    );
    user.run("validate oci:out").ok();
}

#[test]
fn an_invalid_bundle_is_built_only_on_request() {
    let user = User::new();
    user.edit(CSV, "supported: true", "supported: false");
    let refused = user
        .run("build -t a.example/b:v1")
        .exits(1)
        .tells("csv/install-modes-none-supported");
    assert_eq!(refused.stdout, "");
    let report = user.run("build -t a.example/b:v1 -o json").exits(1).json();
    assert_eq!(
        (&report["digest"], &report["validation"]["passed"]),
        (&Value::Null, &json!(false))
    );
    user.run("validate local:a.example/b:v1")
        .fails("not in the local store");
    user.run("build -t a.example/b:v1 --no-validate").digest();
    user.run("validate local:a.example/b:v1").exits(1);
}

#[test]
fn a_label_may_not_contradict_an_annotation() {
    User::new()
        .run("build -t a.example/b --label operators.operatorframework.io.bundle.package.v1=gears")
        .exits(1)
        .tells("image/label-mismatch");
}

#[test]
fn flags_change_the_annotations_in_the_image_and_never_in_the_directory() {
    let user = User::new();
    let before = tree(&user.path("bundle"));
    user.run("build --to oci:out --channels fast,stable --default-channel fast")
        .ok();
    assert_eq!(tree(&user.path("bundle")), before);
    assert_eq!(
        user.run("validate oci:out -o json").ok().findings(),
        [""; 0]
    );
    user.run("unpack oci:out -o unpacked").ok();
    let expected = user
        .read(ANNOTATIONS)
        .replace("channels.v1: stable", "channels.v1: fast,stable")
        .replace("default.v1: stable", "default.v1: fast");
    assert_eq!(
        user.read("unpacked/metadata/annotations.yaml")
            .replace('"', ""),
        expected
    );

    fs::remove_dir_all(user.path("bundle/metadata")).unwrap();
    user.run("build --to oci:out")
        .exits(1)
        .tells("load/annotations-not-found");
    user.run("build --to oci:out --package widget-operator --channels stable")
        .ok();
}

#[test]
fn builds_from_a_dockerfile() {
    let user = User::new();
    let dockerfile = "FROM scratch\nARG USER=1001\nARG TEAM\nLABEL team=\"${TEAM} works\" \\\n  since=4.10\nCOPY bundle/manifests /manifests/\n\
                      COPY bundle/metadata/annotations.yaml /metadata/\nUSER ${USER}\n";
    user.write("bundle.Dockerfile", dockerfile);
    let digest = user
        .run("build -f bundle.Dockerfile --build-arg TEAM=gear --to oci:out")
        .digest();
    let config = &config(&user, "out")["config"];
    assert_eq!(
        [
            &config["User"],
            &config["Labels"]["team"],
            &config["Labels"]["since"]
        ],
        ["1001", "gear works", "4.10"]
    );
    assert_eq!(
        user.run("unpack oci:out -o unpacked --output json").json()["files"]
            .as_array()
            .unwrap()
            .len(),
        4
    );

    // As published: beside the bundle, with the paths of its author's repository.
    user.write("bundle/bundle.Dockerfile", dockerfile.replace('\n', "\r\n"));
    let moved =
        user.run("build bundle -f bundle/bundle.Dockerfile --build-arg TEAM=gear --to oci:out");
    assert_eq!(
        moved.tells("`bundle/manifests` does not exist").digest(),
        digest
    );
}

#[test]
fn a_dockerfile_is_refused_by_line() {
    let user = User::new();
    for (line, cause) in [
        ("RUN make", "RUN is not supported"),
        (
            "COPY deploy /manifests/",
            "`deploy` is not in the build context",
        ),
    ] {
        user.write("bundle.Dockerfile", format!("FROM scratch\n\n{line}\n"));
        user.run("build -f bundle.Dockerfile --to oci:out")
            .fails(&format!("bundle.Dockerfile:3: {cause}"));
    }
}

#[test]
fn a_dockerfile_that_is_not_used_warns_of_its_labels() {
    let user = User::new();
    user.write(
        "bundle/bundle.Dockerfile",
        "FROM scratch\nLABEL operators.operatorframework.io.bundle.channels.v1=beta\nLABEL team=gears\n",
    );
    let built = user
        .run("build -t a.example/b")
        .tells("bundle/bundle.Dockerfile:2:7")
        .tells("`team` is not among the annotations");
    assert_eq!(built.digest(), GOLDEN_OCI);

    fs::rename(
        user.path("bundle/bundle.Dockerfile"),
        user.path("bundle.Dockerfile"),
    )
    .unwrap();
    user.run("build -t a.example/b")
        .ok()
        .tells("--> bundle.Dockerfile:2:7");
}

#[test]
fn a_layout_or_archive_gets_every_name() {
    let user = User::new();
    let places = ["oci:out", "oci-archive:o.tar", "docker-archive:d.tar"];
    user.run(&format!(
        "build -t a.example/b:v1 -t a.example/b:stable --to {}",
        places.join(" --to ")
    ))
    .ok();
    for (place, tag) in places
        .into_iter()
        .flat_map(|place| [(place, "v1"), (place, "stable")])
    {
        let name = if place.starts_with("docker") {
            format!("a.example/b:{tag}")
        } else {
            tag.to_owned()
        };
        user.skopeo(&format!("copy {place}:{name} dir:copy")).ok();
        assert_eq!(
            user.run(&format!("pull {place}:{name} oci:other")).digest(),
            GOLDEN_OCI
        );
    }
}

#[cfg(unix)]
#[test]
fn a_link_never_pulls_an_outside_file_into_an_image() {
    let user = User::new();
    user.write("secret.yaml", "kind: Secret");
    for link in [
        "manifests/link.yaml",
        "metadata/link.yaml",
        "tests/scorecard/link.yaml",
    ] {
        let link = user.path("bundle").join(link);
        std::os::unix::fs::symlink(user.path("secret.yaml"), &link).unwrap();
        user.run("build --to oci:out --no-validate")
            .fails("link.yaml is a link that leads out of the bundle");
        fs::remove_file(link).unwrap();
    }
    user.shell("mv bundle/manifests/widget-metrics.service.yaml bundle/shared.yaml; ln -s ../shared.yaml bundle/manifests/widget-metrics.service.yaml").ok();
    assert_eq!(user.run("build --to oci:out").digest(), GOLDEN_OCI);

    user.edit(ANNOTATIONS, "tests/scorecard/", "../.config/");
    user.run("build --to oci:out").ok();
    assert_eq!(
        user.run("unpack oci:out -o unpacked --output json").json()["files"]
            .as_array()
            .unwrap()
            .len(),
        4
    );
}

#[test]
fn bad_names_are_refused_before_any_work() {
    let user = User::new();
    user.run("build -t a.example/b:1.0.0+b1")
        .fails("the tag `1.0.0+b1` must be");
    user.run(&format!("build -t a.example/b@{GOLDEN_OCI}"))
        .fails("has a digest");
    user.run("build --to out").fails("oci:DIR");
    assert!(
        user.run("build nowhere -t a.example/b -o json")
            .fails("nowhere")
            .json()["error"]
            .is_string()
    );
}

#[test]
fn a_build_never_writes_into_its_source() {
    let user = User::new();
    for destination in ["oci:bundle", "oci-archive:bundle/manifests/new.tar"] {
        user.run(&format!("build bundle --channels other --to {destination}"))
            .fails("which is being built");
    }
    user.run("build bundle --channels other --to oci:bundle/image")
        .ok();
    user.run("unpack oci:bundle/image -o bundle")
        .ok()
        .tells("annotations.yaml had other content");
}

#[test]
fn a_shortened_path_is_not_taken_from_the_working_directory() {
    let user = User::new();
    user.write("other/Dockerfile", "FROM scratch\nCOPY config/bundle /\n");
    user.write("other/.dockerignore", "*.md\n");
    user.run("build -f other/Dockerfile -t a.example/b")
        .fails("is not in the build context")
        .tells("is not read");
}

#[test]
fn a_link_above_the_scorecard_directory_stops_the_build() {
    let user = User::new();
    user.shell("mv bundle/tests elsewhere && ln -s ../elsewhere bundle/tests")
        .ok();
    user.run("build bundle -t a.example/b --no-validate")
        .fails("tests is a link that leads out of the bundle");
}

const CATALOG_LABEL: &str = "operators.operatorframework.io.index.configs.v1";

#[test]
fn a_catalog_is_not_taken_for_a_broken_bundle() {
    let user = User::new();
    user.write(
        "catalog/gears/index.yaml",
        "schema: olm.package\nname: gears\n",
    );
    for command in [
        "build catalog --to oci:out",
        "push catalog oci:out",
        "create -g -d catalog",
    ] {
        user.run(command)
            .fails("catalog is a catalog, and a bundle is needed here")
            .never_shows("annotations.yaml");
    }

    let dockerfile =
        format!("FROM scratch\nCOPY catalog /configs\nLABEL {CATALOG_LABEL}=/configs\n");
    user.write("catalog.Dockerfile", dockerfile);
    user.run("build -f catalog.Dockerfile --to oci:out")
        .fails("catalog.Dockerfile makes a catalog");
    user.run("build -f catalog.Dockerfile --to oci:out --no-validate")
        .ok();

    for command in [
        "inspect oci:out",
        "diff bundle oci:out",
        "unpack oci:out -o files",
    ] {
        user.run(command)
            .fails("oci:out is a catalog, and a bundle is needed here");
    }
}

#[test]
fn findings_are_told_even_if_storing_fails() {
    let user = User::new();
    user.edit(CSV, "  minKubeVersion: 1.21.0\n", "");
    user.run("build --to nowhere")
        .fails("names no place for an image")
        .tells("csv/min-kube-version-missing");
}

#[test]
fn push_advises_no_flag_that_it_lacks() {
    let user = User::new();
    user.edit(CSV, "supported: true", "supported: false");
    user.run("push bundle oci:out")
        .exits(1)
        .tells("Nothing was pushed")
        .never_shows("--no-validate");
}
