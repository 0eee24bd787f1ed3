//! Bad input is refused by the name of its limit, within a cap on memory and processor time.
#![cfg(unix)]

use std::io::Write;

use serde_json::json;

use crate::support::images::{
    CONFIG, INDEX, LAYER, Layer, MANIFEST, Shelf, descriptor, fixture_labels,
};
use crate::support::proxy::{Ending, Server, reply};
use crate::support::{Run, User, tree};

fn capped(user: &User, arguments: &str) -> Run {
    user.shell(&format!(
        "ulimit -d 600000; ulimit -t 60; $BUNDLE {arguments}"
    ))
}

#[track_caller]
fn meets_limit(user: &User, arguments: &str, limit: &str) {
    capped(user, arguments).fails(&format!("--limit {limit}=NUMBER"));
}

/// `head`, then a gigabyte of zeros, in a megabyte of gzip members.
fn bomb(head: &[u8]) -> Vec<u8> {
    let member = |bytes: &[u8]| {
        let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::best());
        encoder.write_all(bytes).unwrap();
        encoder.finish().unwrap()
    };
    [member(head), member(&[0; 1 << 20]).repeat(1024)].concat()
}

#[test]
fn oversize_manifests_configs_and_blobs_are_not_read() {
    let user = User::new();
    let endless = Server::start(|_| {
        reply(200)
            .with_body([b' '; 1 << 16])
            .ending(Ending::Endless)
    });
    meets_limit(
        &user,
        &format!("validate {}", endless.image("v1")),
        "manifest-bytes",
    );
    for (config_size, layer_size, words) in [
        (1_u64 << 40, 1, "config-bytes"),
        (2, 1_u64 << 40, "bundle-bytes"),
        (2, 100, "is longer than its manifest says"),
    ] {
        let (mut config, mut layer) = (descriptor(CONFIG, b"{}"), descriptor(LAYER, b"layer"));
        (config["size"], layer["size"]) = (json!(config_size), json!(layer_size));
        let manifest = json!({"schemaVersion": 2, "config": config, "layers": [layer]}).to_string();
        let server = Server::start(move |request| match request.target() {
            target if target.contains("/manifests/") => reply(200).with_body(&*manifest),
            target if target.ends_with(config["digest"].as_str().unwrap()) => {
                reply(200).with_body("{}")
            }
            _ => reply(200)
                .with_body([0; 1 << 16])
                .ending(if layer_size > 1 {
                    Ending::Endless
                } else {
                    Ending::StallAfter(0)
                }),
        });
        capped(&user, &format!("unpack {} -o out", server.image("v1"))).fails(words);
    }
}

#[test]
fn layers_that_expand_or_multiply_are_stopped() {
    let user = User::new();
    let shelf = Shelf::Layout(&user);
    for kind in [
        tar::EntryType::Regular,
        tar::EntryType::GNULongName,
        tar::EntryType::XHeader,
        tar::EntryType::Fifo,
    ] {
        let mut header = tar::Header::new_gnu();
        header.set_path("manifests/large").unwrap();
        header.set_entry_type(kind);
        header.set_size(1 << 30);
        header.set_cksum();
        shelf.image(&fixture_labels(), &[bomb(header.as_bytes())]);
        meets_limit(&user, "validate oci:made", "bundle-bytes");
    }
    let many = (0..20_001).fold(Layer::whole_fixture(), |layer, number| {
        layer.file(&format!("tests/{number}"), "")
    });
    shelf.image(&fixture_labels(), &[many.bytes()]);
    meets_limit(&user, "validate oci:made", "files");
    capped(&user, "validate oci:made --limit files=30K").ok();
    capped(&user, "validate oci:made --limit file=1").fails("the limits are");
}

#[test]
fn deep_wide_and_cyclic_indexes_end() {
    let user = User::new();
    let shelf = Shelf::Layout(&user);
    let image = shelf.image(&fixture_labels(), &[Layer::whole_fixture().bytes()]);
    (0..9).fold(image, |child, _| shelf.index(&[(&child, ""); 50]));
    meets_limit(&user, "validate oci:made", "index-depth");
    meets_limit(&user, "pull oci:made oci:copy", "index-depth");
    meets_limit(
        &user,
        "pull oci:made oci:copy --limit index-depth=9,manifests=8",
        "manifests",
    );
    capped(&user, "pull oci:made oci:copy --limit index-depth=9").ok();

    // No index can hold its own digest, so a cycle needs a server that lies.
    let index =
        json!({"schemaVersion": 2, "mediaType": INDEX, "manifests": [descriptor(MANIFEST, b"itself")]}).to_string();
    let lying = Server::start(move |_| reply(200).with_body(&*index));
    capped(&user, &format!("validate {}", lying.image("v1"))).fails("does not match its digest");
}

#[test]
fn deep_yaml_and_alias_expansion_are_stopped_and_the_limit_can_rise() {
    let user = User::new();
    let laughs: String = (1..40)
        .map(|level| format!("a{level}: &a{level} [*a{0}, *a{0}, *a{0}]\n", level - 1))
        .collect();
    for (text, limit) in [
        (format!("a0: &a0 x\n{laughs}"), "yaml-nodes"),
        ("[".repeat(5_000_000), "yaml-depth"),
        ("- ".repeat(5_000_000), "yaml-depth"),
    ] {
        user.write("bundle/manifests/extra.yaml", text);
        meets_limit(&user, "validate bundle", limit);
    }
    std::fs::remove_file(user.path("bundle/manifests/extra.yaml")).unwrap();
    let deep = format!(
        "turning: {}{{type: string}}{}",
        "{type: array, items: ".repeat(3000),
        "}".repeat(3000)
    );
    user.edit(
        crate::support::CRD,
        "turning:\n                  type: boolean",
        &deep,
    );
    meets_limit(&user, "validate bundle", "yaml-depth");
    ["bundle", "bundle bundle"].iter().for_each(|targets| {
        drop(
            capped(
                &user,
                &format!("validate {targets} --limit yaml-depth=4000"),
            )
            .ok(),
        )
    });
}

#[test]
fn nothing_in_a_layer_reaches_outside_the_output() {
    let user = User::new();
    let shelf = Shelf::Layout(&user);
    user.write("outside/kept", "mine");
    let before = tree(&user.path("outside"));
    shelf.image(
        &fixture_labels(),
        &[Layer::whole_fixture()
            .file("../outside/kept", "theirs")
            .bytes()],
    );
    user.run("unpack oci:made -o out")
        .fails("leaves the image's root");

    let layer = Layer::whole_fixture()
        .link("up", "../outside")
        .file("up/kept", "theirs")
        .link("stolen", "../../kept")
        .file("/rooted", "");
    let layer = layer
        .entry("hard", tar::EntryType::Link, 0o644, "../outside/none", b"")
        .entry("setuid", tar::EntryType::Regular, 0o4777, "", b"");
    shelf.image(&fixture_labels(), &[layer.bytes()]);
    user.run("unpack oci:made -o out")
        .ok()
        .tells("stolen is a link to no file of the image");
    assert_eq!(
        user.shell("find out -type l -o -type f -perm /4111")
            .ok()
            .stdout,
        ""
    );
    assert_eq!(user.read("out/outside/kept"), "theirs");

    user.shell("mkdir trap; ln -s ../outside trap/manifests; mkdir trap2; ln -s ../outside/kept trap2/rooted").ok();
    user.run("unpack oci:made -o trap")
        .fails("nothing is written through links");
    user.run("unpack oci:made -o trap2").ok();
    assert_eq!(tree(&user.path("outside")), before);
}

#[test]
fn a_pipe_among_the_manifests_is_a_finding_and_not_a_hang() {
    let user = User::new();
    user.shell(
        "mkfifo bundle/manifests/pipe.yaml bundle/other.yaml; ln -s loop bundle/manifests/loop",
    )
    .ok();
    assert_eq!(
        user.run("validate bundle -o json").exits(1).findings(),
        ["error load/manifest-unreadable"; 2]
    );
}
