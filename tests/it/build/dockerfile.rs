//! Building from a Dockerfile, and beside one.

use super::{GOLDEN_OCI, config_of, file_count};
use crate::support::User;

const DOCKERFILE: &str = r#"FROM scratch
ARG USER=1001
ARG TEAM
LABEL team="${TEAM} works" \
  since=4.10
COPY bundle/manifests /manifests/
COPY bundle/metadata/annotations.yaml /metadata/
USER ${USER}
"#;

const WITH_OTHER_LABELS: &str = r"FROM scratch
LABEL operators.operatorframework.io.bundle.channels.v1=beta
LABEL team=gears
";

#[test]
fn builds_from_a_dockerfile() {
    let user = User::new();
    user.write("bundle.Dockerfile", DOCKERFILE);

    user.run("build -f bundle.Dockerfile --build-arg TEAM=gear --to oci:out")
        .digest();

    let config = &config_of(&user, "oci:out")["config"];
    assert_eq!(config["User"], "1001");
    assert_eq!(config["Labels"]["team"], "gear works");
    assert_eq!(config["Labels"]["since"], "4.10");
    assert_eq!(file_count(&user, "oci:out"), 4);
}

#[test]
fn a_dockerfile_moved_into_its_bundle_builds_the_same_image() {
    let user = User::new();
    let flags = "--build-arg TEAM=gear --to oci:out";
    user.write("bundle.Dockerfile", DOCKERFILE);
    let original = user
        .run(&format!("build -f bundle.Dockerfile {flags}"))
        .digest();

    // As published: beside the bundle, with the paths of its author's repository.
    user.write("bundle/bundle.Dockerfile", DOCKERFILE.replace('\n', "\r\n"));
    let moved = user
        .run(&format!("build bundle -f bundle/bundle.Dockerfile {flags}"))
        .tells("`bundle/manifests` does not exist")
        .digest();

    assert_eq!(moved, original);
}

#[test]
fn a_shortened_path_is_not_taken_from_the_working_directory() {
    let user = User::new();
    user.write("other/Dockerfile", "FROM scratch\nCOPY config/bundle /\n");

    user.run("build -f other/Dockerfile -t a.example/b")
        .fails("is not in the build context");
}

#[test]
fn a_dockerignore_gets_a_warning_only_if_it_names_a_file_that_is_copied() {
    let user = User::new();
    user.write("Dockerfile", "FROM scratch\nCOPY bundle /\n");

    for (patterns, is_named) in [
        ("bin/\n*.yaml\nmanifests\n", false),
        ("**\n!bundle/**\n", false),
        ("**/*.service.yaml\n", true),
        ("# Tests\r\n./bundle/tests/\r\n", true),
    ] {
        user.write(".dockerignore", patterns);
        let run = user.run("build -f Dockerfile -t a.example/b").ok();
        assert_eq!(run.stderr.contains("all the same"), is_named, "{patterns}");
    }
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
fn an_unused_dockerfile_in_the_bundle_warns_of_its_labels() {
    let user = User::new();
    user.write("bundle/bundle.Dockerfile", WITH_OTHER_LABELS);

    let digest = user
        .run("build -t a.example/b")
        .tells("bundle/bundle.Dockerfile:2:7")
        .tells("`team` is not among the annotations")
        .digest();

    assert_eq!(digest, GOLDEN_OCI);
}

#[test]
fn an_unused_dockerfile_beside_the_bundle_warns_of_its_labels() {
    let user = User::new();
    user.write("bundle.Dockerfile", WITH_OTHER_LABELS);

    user.run("build -t a.example/b")
        .ok()
        .tells("--> bundle.Dockerfile:2:7");
}
