//! `bundle mirror` between two real registries.

mod library;

use std::collections::BTreeMap;

use serde_json::{Value, json};

use crate::support::images::sha256;
use crate::support::operator::{Operator, base_layer, digest_of, image_at, keeper};
use crate::support::proxy::Server;
use crate::support::registry::{PASSWORD, Registry, USER};
use crate::support::{CSV, Run, User, tree};

pub(crate) fn published() -> (User, Registry, Registry, Operator) {
    let (user, source) = (User::new(), Registry::plain());
    let operator = Operator::publish(&user, &source.host);
    (user, source, Registry::plain(), operator)
}

/// Each image's status, by the last part of its repository.
pub(crate) fn statuses(run: &Run) -> String {
    let status = |image: &Value| {
        let name = image["source"]
            .as_str()
            .unwrap()
            .rsplit('/')
            .next()
            .unwrap()
            .split([':', '@'])
            .next()
            .unwrap();
        format!("{name}={}", image["status"].as_str().unwrap())
    };
    Vec::from_iter(run.json()["images"].as_array().unwrap().iter().map(status)).join(" ")
}

fn names(tags: &BTreeMap<String, String>) -> String {
    Vec::from_iter(
        tags.keys()
            .map(|name| name.split("-sha256-").next().unwrap()),
    )
    .join(" ")
}

#[test]
fn skopeo_pulls_every_image_by_its_original_name_with_the_source_stopped() {
    let (user, source, target, operator) = published();
    user.run(&format!(
        "mirror {} --to {}/m --manifests-dir out",
        operator.bundle, target.host
    ))
    .ok()
    .prints("5 copied");
    let (mut expected, at) = (source.tags(""), source.host.clone());
    let database = expected.remove("acme/db:v1").unwrap();
    expected.insert(format!("acme/db:{}", keeper(&database)), database);
    expected.insert(
        format!("acme/setup:{}", keeper(&expected["acme/setup:v1"])),
        expected["acme/setup:v1"].clone(),
    );
    assert_eq!(target.tags("m"), expected);
    drop(source);

    user.write(
        ".config/containers/registries.conf",
        user.read("out/registries.conf"),
    );
    let Operator {
        bundle,
        manager,
        setup,
        database,
        proxy,
    } = operator;
    for (number, image) in [
        bundle,
        manager,
        setup.replace(":v1@", "@"),
        format!("{at}/acme/setup:v1"),
        database,
        proxy,
    ]
    .iter()
    .enumerate()
    {
        user.skopeo(&format!(
            "copy --all --preserve-digests docker://{image} dir:pulled{number}"
        ))
        .ok();
        assert!(expected.values().any(|digest| {
            *digest
                == sha256(
                    user.read(&format!("pulled{number}/manifest.json"))
                        .as_bytes(),
                )
        }));
    }
    user.run("mirror --verify out")
        .ok()
        .prints("5 images verified");
}

#[test]
fn the_cluster_files_are_stable_and_hold_the_whole_selection() {
    let (user, source, target, operator) = published();
    let (from, to) = (&source.host, &target.host);
    let command = format!(
        "mirror {} --to {to} --icsp --name acme --never-contact-source --manifests-dir",
        operator.bundle
    );
    for rest in ["planned --dry-run", "first", "again", "shard --shard 1/3"] {
        user.run(&format!("{command} {rest}")).ok();
        assert_eq!(
            tree(&user.path(rest.split(' ').next().unwrap())),
            tree(&user.path("planned")),
            "{rest}"
        );
    }
    let entry = |name| {
        format!(
            "  - source: {from}/acme/{name}\n    mirrors:\n    - {to}/acme/{name}\n    mirrorSourcePolicy: NeverContactSource\n"
        )
    };
    let head = "apiVersion: config.openshift.io/v1\nkind: ImageDigestMirrorSet\nmetadata:\n  name: acme-0\nspec:\n  imageDigestMirrors:\n";
    assert_eq!(
        user.read("first/idms.yaml"),
        format!("{head}{}{}", entry("db"), entry("setup"))
    );
    let by_tag = user.read("first/itms.yaml");
    assert!(
        ["bundle", "manager", "setup"]
            .iter()
            .all(|name| by_tag.contains(&entry(name)))
            && !by_tag.contains("/db")
    );
    assert!(
        user.read("first/icsp.yaml")
            .contains("repositoryDigestMirrors")
            && !user.read("first/icsp.yaml").contains("Never")
    );
    let record: Value = serde_json::from_str(&user.read("first/record.json")).unwrap();
    assert_eq!(
        record["images"][1]["found_in"],
        json!([{"bundle": operator.bundle, "place": "variable RELATED_IMAGE_DB"}])
    );

    // The mapping repeats the run, from a file or from stdin.
    user.write(
        "mapping.txt",
        user.read("first/mapping.txt")
            .replace(&format!("={to}"), &format!("={to}/second")),
    );
    user.run_with_input("mirror -", &user.read("mapping.txt"))
        .ok();
    user.run("mirror mapping.txt").ok().prints("5 unchanged");
    assert_eq!(target.tags("second/acme"), target.tags("acme"));
}

#[test]
fn a_later_run_leaves_no_stale_file_and_loses_nothing_in_silence() {
    let (user, source, target, operator) = published();
    let command = format!(
        "mirror {} --dry-run --manifests-dir out --to {}",
        operator.bundle, target.host
    );
    user.run(&format!("{command}/earlier --icsp")).ok();
    user.write("out/catalog-source.yaml", "kind: CatalogSource\n");
    user.run(&format!("{command}/later"))
        .ok()
        .tells("catalog-source.yaml is emptied");
    assert!(
        user.read("out/icsp.yaml").contains("/later/")
            && !user.read("out/icsp.yaml").contains("/earlier/")
    );

    let before = tree(&user.path("out"));
    user.run(&format!("{command} --exclude {}", source.host))
        .fails("every image is excluded");
    assert_eq!(tree(&user.path("out")), before);
    user.run("mirror bundle --to oci:bundle")
        .fails("it is a bundle directory");
}

#[test]
fn a_run_through_a_directory_equals_the_direct_one() {
    let (user, source, target, operator) = published();
    user.run(&format!(
        "mirror {} --to {}/m --manifests-dir direct",
        operator.bundle, target.host
    ))
    .ok();
    user.run(&format!(
        "mirror {} --to oci:usb --dry-run",
        operator.bundle
    ))
    .ok()
    .prints("5 planned");
    assert!(!user.path("usb").exists());
    user.run(&format!("mirror {} --to oci:usb", operator.bundle))
        .ok()
        .prints("5 copied");
    let written = tree(&user.path("usb"));
    user.run(&format!("mirror {} --to oci:usb", operator.bundle))
        .ok()
        .prints("5 unchanged; 0 B");
    assert_eq!(tree(&user.path("usb")), written);
    drop(source);

    user.run("mirror --verify oci:usb").ok();
    user.skopeo(&format!("inspect --raw oci:usb:{}", operator.manager))
        .ok()
        .prints("arm64");
    let far = Registry::plain();
    user.run(&format!(
        "mirror oci:usb --to {}/m --manifests-dir imported",
        far.host
    ))
    .ok();
    assert_eq!(far.tags(""), target.tags(""));
    for file in ["record.json", "mapping.txt", "registries.conf"] {
        let imported = user
            .read(&format!("imported/{file}"))
            .replace(&far.host, &target.host);
        assert_eq!(imported, user.read(&format!("direct/{file}")));
    }
    user.run(&format!(
        "mirror oci:usb:{} --to {}/one",
        operator.proxy, far.host
    ))
    .ok()
    .prints("1 copied");
    user.run(&format!("mirror oci:usb:{} --to oci:copy", operator.bundle))
        .ok();
    assert_eq!(tree(&user.path("copy")), written);

    let base = format!("usb/blobs/{}", sha256(&base_layer()).replace(':', "/"));
    user.edit(&base, "shared", "shaved");
    user.run("mirror --verify oci:usb")
        .fails("does not match its digest")
        .prints("1 image verified, 4 failed");
    user.write("usb/olm-bundle-mirror.json", r#"{"version": 2}"#);
    user.run(&format!("mirror oci:usb --to {}", far.host))
        .fails("format version 2");
}

#[test]
fn each_blob_crosses_once_and_an_unchanged_pinned_image_costs_one_request() {
    let (user, source, target) = (User::new(), Registry::plain(), Registry::plain());
    let (from, to) = (Server::watching(&source), Server::watching(&target));
    let operator = Operator::publish(&user, &from.host);
    let command = format!(
        "mirror {} --to {} --no-attachments -o json",
        operator.bundle, to.host
    );
    let planned = user.run(&format!("{command} --dry-run")).ok().json();
    assert_eq!(planned["new_repositories"].as_array().unwrap().len(), 5);
    assert!(
        to.take()
            .iter()
            .all(|request| request.is("HEAD", "") || request.is("GET", ""))
    );
    from.take();

    user.run(&command).ok();
    let mut reads = Vec::from_iter(
        from.take()
            .iter()
            .filter(|seen| seen.is("GET", ""))
            .map(|seen| seen.line.clone()),
    );
    let read = reads.len();
    reads
        .iter_mut()
        .filter(|line| line.contains("/blobs/"))
        .for_each(|line| *line = line.split_off(line.len() - 64));
    reads.sort();
    reads.dedup();
    assert_eq!(reads.len(), read);
    let writes = to.take();
    let uploaded: usize = writes
        .iter()
        .filter(|seen| seen.is("PUT", "/uploads/"))
        .map(|seen| seen.body.len())
        .sum();
    assert_eq!(json!(uploaded), planned["bytes"]);
    assert_eq!(
        writes
            .iter()
            .filter(|seen| seen.is("POST", "mount="))
            .count(),
        3
    );
    assert!(
        writes
            .last()
            .unwrap()
            .is("PUT", "acme/bundle/manifests/v1.2.0")
    );

    user.run(&command).ok();
    let seen = from.take().into_iter().chain(to.take());
    assert_eq!(
        Vec::from_iter(
            seen.filter(|seen| seen.line.contains("/db/"))
                .map(|seen| seen.is("HEAD", "keep-"))
        ),
        [true]
    );

    // A later image mounts what an earlier run brought.
    image_at(&format!("{}/late:v1", source.host), "late");
    assert!(
        user.run(&format!("{command} {}/late:v1", from.host))
            .ok()
            .json()["bytes"]
            .as_u64()
            .unwrap()
            < 10_000
    );
    assert!(to.take().iter().all(|seen| seen.body.len() < 10_000));
}

#[test]
fn garbage_collection_spares_pinned_images_and_those_whose_tag_moved() {
    let (user, source, target) = (User::new(), Registry::plain(), Registry::plain());
    let (pinned, moving) = (
        digest_of(&image_at(&source.image("v0"), "pinned")),
        source.image("v1"),
    );
    let old = digest_of(&image_at(&moving, "old"));
    let command = format!(
        "mirror {moving} {}/acme/widget@{pinned} --to {} --manifests-dir out",
        source.host, target.host
    );
    user.run(&command).ok();
    let new = digest_of(&image_at(&moving, "new"));
    user.run(&command)
        .ok()
        .tells(&format!("v1 moves away from {old}"));
    target.collect_garbage();
    for digest in [pinned, old, new] {
        user.run(&format!("pull {}/acme/widget@{digest}", target.host))
            .ok();
    }
    std::fs::remove_file(target.blob_file(&sha256(&base_layer()))).unwrap();
    user.run("mirror --verify out/record.json")
        .fails("is missing");
}

#[test]
fn names_follow_the_scheme_and_collisions_write_nothing() {
    let (user, source, target, operator) = published();
    let mirror = |rest: &str| {
        user.run(&format!(
            "mirror {} --to {}/{rest}",
            operator.proxy, target.host
        ))
    };
    mirror("a --max-components 3").ok();
    mirror("b --keep-host").ok();
    mirror("c --single-repository").ok();
    let host = source.host.replace(':', "-");
    assert_eq!(
        names(&target.tags("")),
        format!("a/other/deep-proxy:v2 b/{host}/other/deep/proxy:v2 c:v2")
    );

    let rival = Registry::plain();
    image_at(&format!("{}/other/deep/proxy:v2", rival.host), "rival");
    mirror(&format!(
        "d {} {}/other/deep/proxy:v2",
        operator.bundle, rival.host
    ))
    .fails("different images claim one tag");
    mirror(&format!("d {} --single-repository", operator.bundle)).fails("would all become");
    mirror(&format!("d/{}", "x".repeat(225))).fails("longer than 255");
    assert!(target.tags("d").is_empty());
    mirror(&format!(
        "d {} --single-repository --drop-pinned-tags",
        operator.bundle
    ))
    .ok();
    mirror(&format!("e {}/other/deep/proxy:v2 --keep-host", rival.host))
        .ok()
        .prints("2 copied");
}

#[test]
fn directories_layouts_lists_and_tag_filters_are_sources() {
    let (user, source, target, operator) = published();
    let mirror = |prefix: &str, sources: &str| {
        user.run(&format!("mirror {sources} --to {}/{prefix}", target.host))
            .ok();
        names(&target.tags(prefix))
    };
    let images = "acme/db:keep acme/manager:v1 acme/setup:keep acme/setup:v1 other/deep/proxy:v2";
    assert_eq!(mirror("a", "bundle"), images);
    user.run("build -t localhost/any:v3 --to oci:A_Bundle").ok();
    assert_eq!(mirror("b", "oci:A_Bundle"), format!("a-bundle:v3 {images}"));
    assert_eq!(
        mirror("c", &format!("local:{}", operator.bundle)),
        format!("acme/bundle:v1.2.0 {images}")
    );
    assert_eq!(
        mirror("d", &format!("{} --no-related", operator.bundle)),
        "acme/bundle:v1.2.0"
    );
    user.write(
        "list.txt",
        format!(
            "\u{feff}# wanted\r\n{}\r\n\r\n{}\r\n",
            operator.proxy, operator.database
        ),
    );
    assert_eq!(mirror("e", "list.txt"), "acme/db:keep other/deep/proxy:v2");

    for tag in [
        "v1.0.0",
        "v1.5.0",
        "v2.0.0",
        "nightly",
        &format!("sha256-{}.sig", "0".repeat(64)),
    ] {
        image_at(&format!("{}/many:{tag}", source.host), tag);
    }
    let many = format!("{}/many", source.host);
    assert_eq!(
        mirror("f", &format!("{many} --tags-semver 1.x")),
        "many:v1.0.0 many:v1.5.0"
    );
    assert_eq!(
        mirror("g", &format!("{many} --tags * --exclude *:v1.*")),
        "many:nightly many:v2.0.0"
    );
    user.run(&format!(
        "mirror {many}:v1.0.0 {many}:v2.0.0 --exclude *:v1.* --to oci:out"
    ))
    .ok()
    .tells(&format!(
        "with any image that only they need: {many}:v1.0.0\n"
    ));
    user.run(&format!("mirror {many} --tags v9* --to oci:out"))
        .fails("no tag matches");
    user.run("mirror bundle").fails("add `--to");
    user.run("mirror bundle --to out").fails("or oci:DIR");
    assert!(
        user.run_with_input("mirror - --to oci:out -o json", "# none\n")
            .fails("empty")
            .json()["error"]
            .is_string()
    );
}

#[test]
fn lookalikes_overrides_and_exclusions_are_reported() {
    let (user, source, target, operator) = published();
    user.edit(
        CSV,
        "env: [",
        "env: [{name: HELPER, value: 'registry.example/helper:v1'}, ",
    );
    user.edit(CSV, &operator.proxy, "moved.example/proxy:v2");
    let overriding = format!("--override moved.example={}/other/deep", source.host);
    let run = user
        .run(&format!(
            "mirror bundle --to {} {overriding} --exclude */db --exclude typo -o json",
            target.host
        ))
        .ok();
    assert_eq!(statuses(&run), "manager=copied setup=copied proxy=copied");
    assert_eq!(
        run.json()["lookalikes"][0]["source"],
        "registry.example/helper:v1"
    );
    assert_eq!(run.json()["excluded"][0]["source"], operator.database);
    run.tells("so widget-operator.v1.2.0 cannot pull it")
        .tells("`typo` matches no image")
        .tells("helper:v1 looks like an image");
    assert_eq!(
        target.tags("")["proxy:v2"],
        source.tags("")["other/deep/proxy:v2"]
    );
}

#[test]
fn shards_together_equal_one_run_and_the_last_writes_the_bundle() {
    let (user, _source, target, operator) = published();
    let (bundle, to) = (&operator.bundle, &target.host);
    user.run(&format!("mirror {bundle} --to {to}/whole")).ok();
    let whole = target.tags("whole");
    let mut copied = 0;
    for index in 0..3 {
        copied += statuses(
            &user
                .run(&format!(
                    "mirror {bundle} --to {to}/turns --shard {index}/3 -o json"
                ))
                .ok(),
        )
        .matches("copied")
        .count();
        let there = target.tags("turns");
        assert_eq!(there.contains_key("acme/bundle:v1.2.0"), there == whole);
    }
    assert_eq!((copied, target.tags("turns")), (5, whole.clone()));

    let at_once = |to: &str| {
        let shards = (0..3).map(|index| {
            format!(
                "$BUNDLE mirror {bundle} --to {} --shard {index}/3 & p{index}=$!",
                to.replace('#', &index.to_string())
            )
        });
        user.shell(&format!(
            "{}; wait $p0 && wait $p1 && wait $p2",
            Vec::from_iter(shards).join("; ")
        ))
        .ok()
    };
    at_once(&format!("{to}/racing"));
    assert_eq!(target.tags("racing"), whole);
    at_once("oci:shared");
    user.run(&format!("mirror {bundle} --to oci:single")).ok();
    assert_eq!(tree(&user.path("shared")), tree(&user.path("single")));
    at_once("oci:part#");
    for index in 0..3 {
        user.run(&format!(
            "mirror --verify oci:part{index} --shard {index}/3"
        ))
        .ok();
    }
    let parts = Vec::from_iter((0..3).filter(|index| {
        user.read(&format!("part{index}/index.json"))
            .contains("digest")
    }));
    for index in &parts {
        user.run(&format!(
            "mirror oci:part{index} --shard {index}/3 --to {to}/carried"
        ))
        .ok();
    }
    let all = Vec::from_iter(parts.iter().map(|index| format!("oci:part{index}"))).join(" ");
    user.run(&format!("mirror {all} --to {to}/together")).ok();
    assert_eq!(
        (target.tags("carried"), target.tags("together")),
        (whole.clone(), whole)
    );
}

#[test]
fn each_side_has_its_own_credentials() {
    let (user, source, target) = (User::new(), Registry::plain(), Registry::with_password());
    image_at(&source.image("v1"), "one");
    user.write(
        "auth.json",
        json!({"auths": {&target.host: {"username": USER, "password": PASSWORD}}}).to_string(),
    );
    let command = format!("mirror {} --to {}", source.image("v1"), target.host);
    user.run(&format!("{command} --src-authfile auth.json"))
        .fails("not permitted");
    user.run(&format!("{command} --dest-authfile auth.json"))
        .ok()
        .never_shows(PASSWORD);
}
