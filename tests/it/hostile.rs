//! Bad input is refused by the name of its limit, within a cap on memory and processor time.
#![cfg(unix)]

use std::io::Write;

use flate2::Compression;
use flate2::write::GzEncoder;
use serde_json::json;
use tar::EntryType;

use crate::support::images::{
    CONFIG, INDEX, LAYER, Layer, MANIFEST, Shelf, descriptor, fixture_labels, sha256,
};
use crate::support::proxy::{Ending, Server, reply};
use crate::support::{CRD, Run, User, tree};

const TERABYTE: u64 = 1 << 40;

const EMPTY_CONFIG: &[u8] = b"{}";

pub(crate) fn capped(user: &User, arguments: &str) -> Run {
    user.shell(&format!(
        "ulimit -d 600000; ulimit -t 60; $BUNDLE {arguments}"
    ))
}

#[track_caller]
pub(crate) fn meets_limit(user: &User, arguments: &str, limit: &str) {
    capped(user, arguments).fails(&format!("--limit {limit}=NUMBER"));
}

/// The layout `made/` holds an image of this layer.
fn user_with_layer(layer: Vec<u8>) -> User {
    let user = User::new();
    Shelf::Layout(&user).image(&fixture_labels(), &[layer]);
    user
}

/// An image whose manifest states sizes that its blobs do not have.
struct FalseSizes {
    config_size: u64,
    layer_size: u64,
    /// How the response with the layer ends.
    layer_ending: Ending,
}

impl FalseSizes {
    /// Serves the image, and has a user unpack it.
    fn unpack(self) -> Run {
        let mut config = descriptor(CONFIG, EMPTY_CONFIG);
        config["size"] = json!(self.config_size);
        let mut layer = descriptor(LAYER, b"layer");
        layer["size"] = json!(self.layer_size);
        let manifest = json!({"schemaVersion": 2, "config": config, "layers": [layer]});

        let server = Server::start(move |request| {
            if request.target().contains("/manifests/") {
                reply(200).with_body(manifest.to_string())
            } else if request.target().ends_with(&sha256(EMPTY_CONFIG)) {
                reply(200).with_body(EMPTY_CONFIG)
            } else {
                reply(200).with_body([0; 1 << 16]).ending(self.layer_ending)
            }
        });

        let image = server.image("v1");
        capped(&User::new(), &format!("unpack {image} -o out"))
    }
}

#[test]
fn an_endless_manifest_is_stopped() {
    let server = Server::start(|_| {
        reply(200)
            .with_body([b' '; 1 << 16])
            .ending(Ending::Endless)
    });
    let image = server.image("v1");

    meets_limit(&User::new(), &format!("validate {image}"), "manifest-bytes");
}

#[test]
fn an_oversize_config_is_not_read() {
    let image = FalseSizes {
        config_size: TERABYTE,
        layer_size: 1,
        layer_ending: Ending::StallAfter(0),
    };

    image.unpack().fails("config-bytes");
}

#[test]
fn an_oversize_layer_is_not_read() {
    let image = FalseSizes {
        config_size: 2,
        layer_size: TERABYTE,
        layer_ending: Ending::Endless,
    };

    image.unpack().fails("bundle-bytes");
}

#[test]
fn a_layer_is_not_read_past_its_stated_size() {
    let image = FalseSizes {
        config_size: 2,
        layer_size: 100,
        layer_ending: Ending::Endless,
    };

    image.unpack().fails("is longer than its manifest says");
}

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::best());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

/// A layer with one entry of a gigabyte of zeros, in a megabyte of gzip members.
fn bomb(kind: EntryType) -> Vec<u8> {
    let mut header = tar::Header::new_gnu();
    header.set_path("manifests/large").unwrap();
    header.set_entry_type(kind);
    header.set_size(1 << 30);
    header.set_cksum();

    let megabyte = gzip(&[0; 1 << 20]);
    [gzip(header.as_bytes()), megabyte.repeat(1024)].concat()
}

#[test]
fn a_layer_that_expands_is_stopped() {
    for kind in [
        EntryType::Regular,
        EntryType::GNULongName,
        EntryType::XHeader,
        EntryType::Fifo,
    ] {
        let user = user_with_layer(bomb(kind));

        meets_limit(&user, "validate oci:made", "bundle-bytes");
    }
}

#[test]
fn a_layer_of_too_many_files_is_stopped_and_the_limit_can_rise() {
    let mut layer = Layer::whole_fixture();
    for number in 0..20_001 {
        layer = layer.file(&format!("tests/{number}"), "");
    }
    let user = user_with_layer(layer.bytes());

    meets_limit(&user, "validate oci:made", "files");
    capped(&user, "validate oci:made --limit files=30K").ok();
}

#[test]
fn an_unknown_limit_is_answered_with_the_known_ones() {
    let user = user_with_layer(Layer::whole_fixture().bytes());

    capped(&user, "validate oci:made --limit file=1").fails("the limits are");
}

#[test]
fn deep_and_wide_indexes_end() {
    let user = User::new();
    let shelf = Shelf::Layout(&user);
    let mut top = shelf.image(&fixture_labels(), &[Layer::whole_fixture().bytes()]);
    for _ in 0..9 {
        top = shelf.index(&[(&top, ""); 50]);
    }

    meets_limit(&user, "validate oci:made", "index-depth");
    meets_limit(&user, "pull oci:made oci:copy", "index-depth");
    meets_limit(
        &user,
        "pull oci:made oci:copy --limit index-depth=9,manifests=8",
        "manifests",
    );
    capped(&user, "pull oci:made oci:copy --limit index-depth=9").ok();
    capped(
        &user,
        "mirror oci:made --to oci:usb --no-related --limit index-depth=9",
    )
    .ok();
}

#[test]
fn a_cyclic_index_ends() {
    // No index can hold its own digest, so a cycle needs a server that lies.
    let index = json!({
        "schemaVersion": 2,
        "mediaType": INDEX,
        "manifests": [descriptor(MANIFEST, b"itself")],
    });
    let lying = Server::start(move |_| reply(200).with_body(index.to_string()));
    let image = lying.image("v1");

    capped(&User::new(), &format!("validate {image}")).fails("does not match its digest");
}

#[test]
fn alias_expansion_is_stopped() {
    let user = User::new();
    let mut text = String::from("a0: &a0 x\n");
    for level in 1..40 {
        let below = level - 1;
        text += &format!("a{level}: &a{level} [*a{below}, *a{below}, *a{below}]\n");
    }
    user.write("bundle/manifests/extra.yaml", text);

    meets_limit(&user, "validate bundle", "yaml-nodes");
}

#[test]
fn deep_yaml_is_stopped() {
    let user = User::new();

    for opening in ["[", "- "] {
        user.write("bundle/manifests/extra.yaml", opening.repeat(5_000_000));
        meets_limit(&user, "validate bundle", "yaml-depth");
    }
}

#[test]
fn a_deep_schema_is_stopped_and_the_limit_can_rise() {
    let user = User::new();
    let opening = "{type: array, items: ".repeat(3000);
    let closing = "}".repeat(3000);
    let deep = format!("turning: {opening}{{type: string}}{closing}");
    user.edit(CRD, "turning:\n                  type: boolean", &deep);

    meets_limit(&user, "validate bundle", "yaml-depth");
    capped(&user, "validate bundle --limit yaml-depth=4000").ok();
    // Several bundles are validated on other threads, whose stacks must be deep enough too.
    capped(&user, "validate bundle bundle --limit yaml-depth=4000").ok();
}

/// A layer whose links, paths and modes try to reach beyond the output.
fn escaping_layer() -> Vec<u8> {
    Layer::whole_fixture()
        .link("up", "../outside")
        .file("up/kept", "theirs")
        .link("stolen", "../../kept")
        .file("/rooted", "")
        .entry("hard", EntryType::Link, 0o644, "../outside/none", b"")
        .entry("setuid", EntryType::Regular, 0o4777, "", b"")
        .bytes()
}

#[test]
fn a_path_that_leaves_the_root_is_refused() {
    let layer = Layer::whole_fixture().file("../outside/kept", "theirs");
    let user = user_with_layer(layer.bytes());
    user.write("outside/kept", "mine");
    let before = tree(&user.path("outside"));

    user.run("unpack oci:made -o out")
        .fails("leaves the image's root");

    assert_eq!(tree(&user.path("outside")), before);
}

#[test]
fn a_layer_unpacks_to_plain_files_inside_the_output() {
    let user = user_with_layer(escaping_layer());
    user.write("outside/kept", "mine");
    let before = tree(&user.path("outside"));

    user.run("unpack oci:made -o out")
        .ok()
        .tells("stolen is a link to no file of the image");

    let links_and_programs = user.shell("find out -type l -o -type f -perm /4111").ok();
    assert_eq!(links_and_programs.stdout, "");
    assert_eq!(user.read("out/outside/kept"), "theirs");
    assert_eq!(tree(&user.path("outside")), before);
}

#[test]
fn nothing_is_written_through_a_link_in_the_output() {
    let user = user_with_layer(escaping_layer());
    user.write("outside/kept", "mine");
    let before = tree(&user.path("outside"));
    user.shell("mkdir to-directory; ln -s ../outside to-directory/manifests")
        .ok();
    user.shell("mkdir to-file; ln -s ../outside/kept to-file/rooted")
        .ok();

    user.run("unpack oci:made -o to-directory")
        .fails("nothing is written through links");
    user.run("unpack oci:made -o to-file").ok();

    assert_eq!(tree(&user.path("outside")), before);
}

#[test]
fn a_pipe_among_the_manifests_is_a_finding_and_not_a_hang() {
    let user = User::new();
    user.shell("mkfifo bundle/manifests/pipe.yaml bundle/other.yaml")
        .ok();
    user.shell("ln -s loop bundle/manifests/loop").ok();

    let run = user.run("validate bundle -o json").exits(1);

    assert_eq!(run.findings(), ["error load/manifest-unreadable"; 2]);
}
