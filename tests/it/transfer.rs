//! Images keep every byte between registries, layouts, archives, the store and other tools.

use std::fs;
use std::io::Read;
use std::path::Path;

use flate2::read::GzDecoder;
use oci_client::client::{ClientConfig, ClientProtocol, ImageData};
use oci_client::secrets::RegistryAuth;
use serde_json::{Value, json};

use crate::support::images::{Layer, Shelf, fixture_labels, sha256};
use crate::support::operator::digest_of;
use crate::support::proxy::Server;
use crate::support::registry::Registry;
use crate::support::{SERVICE, User, tree};

const STORE: &str = ".local/share/olm-bundle/store";

#[test]
fn build_push_validate_and_unpack_return_every_byte() {
    let user = User::new();
    let registry = Registry::plain();
    let awkward_name = format!("bundle/tests/scorecard/{} é.bin", "long".repeat(40));
    let every_byte: Vec<u8> = (0..=255).collect();
    user.write(awkward_name, every_byte);

    let image = registry.image("v1.2.0");
    let digest = user.run(&format!("build bundle -t {image}")).digest();
    assert_eq!(user.run(&format!("push {image}")).digest(), digest);

    let other = User::new();
    for name in [
        image.clone(),
        format!("docker://{image}"),
        format!("{}/acme/widget@{digest}", registry.host),
        format!("{}@{digest}", registry.image("gone")),
    ] {
        other.run(&format!("validate {name}")).ok().prints("passed");
    }

    other.run(&format!("unpack {image} -o out")).ok();
    assert_eq!(tree(&other.path("out")), tree(&user.path("bundle")));
}

#[test]
fn skopeo_reads_what_we_push() {
    let user = User::new();
    let registry = Registry::plain();

    for format in ["oci", "docker"] {
        let image = registry.image(format);
        let digest = user
            .run(&format!("build --push -t {image} --format {format}"))
            .digest();

        let inspect = format!("inspect --tls-verify=false docker://{image}");
        let seen = user.skopeo(&inspect).ok().json();
        assert_eq!(seen["Digest"], digest);
        assert_eq!(seen["Labels"], fixture_labels());

        let copy = format!("copy --src-tls-verify=false docker://{image} dir:{format}");
        user.skopeo(&copy).ok();
    }
}

#[allow(deprecated, reason = "the provider that the product uses")]
fn install_tls_provider() {
    let _ = rustls::crypto::ring::default_provider().install_default();
}

fn pull_with_oci_client(image: &str, layer_type: &str) -> ImageData {
    install_tls_provider();
    let client = oci_client::Client::new(ClientConfig {
        protocol: ClientProtocol::Http,
        ..ClientConfig::default()
    });
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .build()
        .unwrap();

    let reference = image.parse().unwrap();
    let pull = client.pull(&reference, &RegistryAuth::Anonymous, vec![layer_type]);
    runtime.block_on(pull).unwrap()
}

fn gunzip(compressed: &[u8]) -> Vec<u8> {
    let mut bytes = Vec::new();
    GzDecoder::new(compressed).read_to_end(&mut bytes).unwrap();
    bytes
}

#[test]
fn oci_client_reads_what_we_push() {
    const OCI_LAYER: &str = "application/vnd.oci.image.layer.v1.tar+gzip";
    const DOCKER_LAYER: &str = "application/vnd.docker.image.rootfs.diff.tar.gzip";

    let user = User::new();
    let registry = Registry::plain();

    for (format, layer_type) in [("oci", OCI_LAYER), ("docker", DOCKER_LAYER)] {
        let image = registry.image(format);
        let digest = user
            .run(&format!("build --push -t {image} --format {format}"))
            .digest();

        let pulled = pull_with_oci_client(&image, layer_type);
        assert_eq!(pulled.digest, Some(digest));

        let archive = gunzip(&pulled.layers[0].data);
        let config: Value = serde_json::from_slice(&pulled.config.data).unwrap();
        assert_eq!(config["rootfs"]["diff_ids"], json!([sha256(&archive)]));

        let unpacked = user.path(format);
        tar::Archive::new(&archive[..]).unpack(&unpacked).unwrap();
        assert_eq!(tree(&unpacked), tree(&user.path("bundle")));
    }
}

/// Builds the bundle, and has skopeo write it anew.
#[track_caller]
fn write_with_skopeo(user: &User, flags: &str, destination: &str) {
    user.run("build --to oci:ours").ok();

    let copy = format!("copy --dest-tls-verify=false {flags} oci:ours {destination}");
    user.skopeo(&copy).ok();
}

const ZSTD: &str = "--dest-compress --dest-compress-format zstd";

#[test]
fn we_read_what_skopeo_writes() {
    let user = User::new();
    let registry = Registry::plain();
    let remote_oci = format!("docker://{}/oci:v1", registry.host);
    let remote_docker = format!("docker://{}/docker:v1", registry.host);

    for (flags, destination) in [
        ("--format oci", remote_oci.as_str()),
        ("--format v2s2", remote_docker.as_str()),
        (ZSTD, "oci:zstd"),
        ("", "oci:layout:a.example/b:v1"),
        ("", "oci-archive:oci.tar:v1"),
        ("", "docker-archive:docker.tar:a.example/b:v1"),
    ] {
        write_with_skopeo(&user, flags, destination);

        let report = user.run(&format!("validate {destination} -o json")).ok();
        assert!(report.findings().is_empty(), "{destination}: {report:?}");

        user.run(&format!("unpack {destination} -o out")).ok();
        assert_eq!(tree(&user.path("out")), tree(&user.path("bundle")));
        fs::remove_dir_all(user.path("out")).unwrap();
    }
}

#[test]
fn inspect_names_a_layers_compression() {
    let user = User::new();
    write_with_skopeo(&user, ZSTD, "oci:zstd");

    user.run("inspect oci:zstd -o json").prints("tar+zstd");
}

#[test]
fn skopeo_reads_its_docker_archive_after_we_push_it() {
    let user = User::new();
    let registry = Registry::plain();
    write_with_skopeo(&user, "", "docker-archive:docker.tar:a.example/b:v1");

    let image = format!("docker://{}/saved:v1", registry.host);
    user.run(&format!("push docker-archive:docker.tar {image}"))
        .ok();

    user.skopeo(&format!("copy --src-tls-verify=false {image} dir:saved"))
        .ok();
}

#[test]
fn every_location_keeps_the_digest_and_skopeo_reads_it() {
    let user = User::new();
    let registry = Registry::plain();
    let first = registry.image("v1");
    let digest = user.publish(&first);

    let remote = registry.image("v3");
    let mut source = first.as_str();
    for (destination, skopeos_name) in [
        ("docker-archive:d.tar", "docker-archive:d.tar"),
        ("oci-archive:o.tar", "oci-archive:o.tar"),
        ("oci:layout:v1", "oci:layout:v1"),
        (
            "local:a.example/b:v2",
            &format!("oci:{STORE}:a.example/b:v2"),
        ),
        (&remote, &format!("docker://{remote}")),
    ] {
        let pulled = user.run(&format!("pull {source} {destination}"));
        assert_eq!(pulled.digest(), digest);

        let copy = format!("copy --src-tls-verify=false {skopeos_name} dir:copy");
        user.skopeo(&copy).ok();
        source = destination;
    }

    user.run(&format!("pull {source} plain-directory")).ok();
    let pushed = user.run(&format!("push plain-directory {}", registry.image("v4")));
    assert_eq!(pushed.digest(), digest);
}

#[test]
fn a_layout_with_several_images_needs_a_name() {
    let user = User::new();
    user.run("build --to oci:out:a").ok();
    user.run("build --to oci:out -t a.example/b:second --format docker")
        .ok();

    user.run("validate oci:out").fails("one of: a, second");
    user.run("validate oci:out:c")
        .fails("no image there is named `c`");
    user.run("validate oci:out:a oci:out:second").ok();
}

#[test]
fn a_bundle_directory_is_no_layout() {
    User::new()
        .run("validate oci:bundle")
        .fails("not an OCI layout");
}

#[test]
fn a_push_takes_six_requests_and_an_unchanged_one_takes_one() {
    let user = User::new();
    let registry = Registry::plain();
    let proxy = Server::watching(&registry);

    user.publish(&proxy.image("v1"));
    assert_eq!(proxy.take().len(), 6);

    user.publish(&proxy.image("v1"));
    assert_eq!(proxy.take().len(), 1);
}

#[test]
fn reading_an_image_takes_three_requests() {
    let user = User::new();
    let registry = Registry::plain();
    let proxy = Server::watching(&registry);
    user.publish(&proxy.image("v1"));
    proxy.take();

    user.run(&format!("validate {}", proxy.image("v1"))).ok();

    assert_eq!(proxy.take().len(), 3);
}

#[test]
fn a_second_tag_needs_only_its_manifest() {
    let user = User::new();
    let registry = Registry::plain();
    let proxy = Server::watching(&registry);
    user.publish(&proxy.image("v1"));
    proxy.take();

    let tags = format!("-t {} -t {}", proxy.image("v2"), proxy.image("v3"));
    user.run(&format!("build --push {tags}")).ok();

    assert_eq!(proxy.take().len(), 6 + 2);
}

#[test]
fn pull_fills_the_store_and_then_only_asks() {
    let user = User::new();
    let registry = Registry::plain();
    let proxy = Server::watching(&registry);
    let digest = User::new().publish(&registry.image("v1"));
    let image = proxy.image("v1");
    user.run(&format!("push {image}"))
        .fails("not in the local store");

    assert_eq!(user.run(&format!("pull {image}")).digest(), digest);
    proxy.take();

    let again = user.run(&format!("pull {image} -o json")).json();
    assert_eq!(again["digest"], digest);
    let requests = proxy.take();
    assert_eq!(requests.len(), 1, "{requests:?}");
    assert!(requests[0].is("HEAD", "/manifests/v1"), "{requests:?}");

    drop(registry);
    let pinned = format!("{}/acme/widget@{digest}", proxy.host);
    user.run(&format!("validate local:{image} local:{pinned}"))
        .ok();
}

/// The fixture, over older files that a plain and an opaque whiteout hide.
fn layers_with_whiteouts() -> [Vec<u8>; 3] {
    let old = Layer::new()
        .file("manifests/old.yaml", "[")
        .file("metadata/old.yaml", "#");
    let manifests = Layer::new()
        .fixture("manifests", 0o644)
        .file("manifests/.wh.old.yaml", "");
    let rest = Layer::new()
        .fixture("metadata", 0o644)
        .file("metadata/.wh..wh..opq", "")
        .fixture("tests", 0o644);
    [old.bytes(), manifests.bytes(), rest.bytes()]
}

#[test]
fn reads_layers_with_whiteouts_behind_an_index_and_copies_them_exactly() {
    let user = User::new();
    let first = Registry::plain();
    let second = Registry::plain();

    let shelf = Shelf::Registry(&first.host);
    let bundle = shelf.image(&fixture_labels(), &layers_with_whiteouts());
    let attestation = Layer::new().file("attestation.json", "{}").bytes();
    let other = shelf.image(&json!({}), &[attestation]);
    let inner = shelf.index(&[
        (&other, "unknown/unknown"),
        (&other, "linux/arm64"),
        (&bundle, "linux/amd64"),
    ]);
    let outer = shelf.index(&[(&inner, "")]);

    let copy = second.image("v1");
    let pushed = user.run(&format!("push {} {copy}", first.image("v1")));
    assert_eq!(pushed.digest(), outer["digest"]);

    let report = user.run(&format!("validate {copy} -o json")).ok();
    assert_eq!(report.findings(), ["warning image/index"]);

    user.run(&format!("unpack {copy} -o out")).ok();
    assert_eq!(tree(&user.path("out")), tree(&user.path("bundle")));

    let other_copy = format!("{}/acme/widget@{}", second.host, digest_of(&other));
    user.run(&format!("validate {other_copy}"))
        .exits(1)
        .prints("image/not-a-bundle");
}

/// The digests of a published image's layer and configuration.
fn blobs_of(registry: &Registry, digest: &str) -> [String; 2] {
    let bytes = fs::read(registry.blob_file(digest)).unwrap();
    let manifest: Value = serde_json::from_slice(&bytes).unwrap();
    [
        digest_of(&manifest["layers"][0]),
        digest_of(&manifest["config"]),
    ]
}

/// Flips one bit of the file that holds a blob of `source`, and fixes it afterwards.
#[track_caller]
fn assert_damage_is_refused(user: &User, source: &str, blob: &str, file: &Path) {
    let whole = fs::read(file).unwrap();
    let mut damaged = whole.clone();
    damaged[9] ^= 1;
    fs::write(file, damaged).unwrap();

    for command in [
        format!("validate {source}"),
        format!("unpack {source} -o out"),
        format!("pull {source} oci:copy"),
    ] {
        user.run(&command)
            .fails(&format!("{blob} does not match its digest"));
    }
    assert!(!user.path("out").exists());
    user.run("validate oci:copy").fails("holds no image");

    fs::write(file, whole).unwrap();
    fs::remove_dir_all(user.path("copy")).unwrap();
}

#[test]
fn a_damaged_blob_in_a_registry_is_never_used() {
    let user = User::new();
    let registry = Registry::plain();
    let image = registry.image("v1");
    let digest = user.publish(&image);

    for blob in blobs_of(&registry, &digest) {
        assert_damage_is_refused(&user, &image, &blob, &registry.blob_file(&blob));
    }
}

#[test]
fn a_damaged_blob_in_the_store_is_never_used() {
    let user = User::new();
    let registry = Registry::plain();
    let image = registry.image("v1");
    let digest = user.publish(&image);

    for blob in blobs_of(&registry, &digest) {
        let file = user.path(format!("{STORE}/blobs/{}", blob.replace(':', "/")));
        assert_damage_is_refused(&user, &format!("local:{image}"), &blob, &file);
    }
}

#[test]
fn a_manifest_that_is_altered_on_the_way_is_never_used() {
    let user = User::new();
    let registry = Registry::plain();
    user.publish(&registry.image("v1"));
    let altering = Server::before(&registry, |request, forward| {
        let response = forward(request);
        let mut body = response.body.clone();
        body.push(b' ');
        response.with_body(body)
    });

    user.run(&format!("validate {}", altering.image("v1")))
        .fails("the manifest does not match its digest");
}

#[test]
fn a_missing_tag_suggests_the_nearest() {
    let user = User::new();
    let registry = Registry::plain();
    user.publish(&registry.image("v1.2.0"));

    user.run(&format!("validate {}", registry.image("1.2.0")))
        .fails("the nearest tags there are: v1.2.0");
    user.run(&format!("pull {}/other:v1", registry.host))
        .fails("the repository has no tags");
}

#[test]
fn unpack_replaces_its_own_files_and_names_strangers() {
    let user = User::new();
    let own = "out/manifests/widget-metrics.service.yaml";
    let stranger = "out/manifests/older.csv.yaml";
    user.run("build --to oci:image").ok();
    user.write(own, "old");
    user.write(stranger, "kept");

    user.run("unpack oci:image -o out")
        .ok()
        .tells("older.csv.yaml was there before");

    assert_eq!(user.read(stranger), "kept");
    assert_eq!(user.read(own), user.read(SERVICE));
}
