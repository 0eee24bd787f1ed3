use std::fs;

use oci_client::client::{ClientConfig, ClientProtocol};
use oci_client::secrets::RegistryAuth;
use serde_json::{Value, json};

use crate::support::images::{Layer, Shelf, fixture_labels, sha256};
use crate::support::proxy::Server;
use crate::support::registry::Registry;
use crate::support::{User, tree};

#[test]
fn build_push_validate_and_unpack_return_every_byte() {
    let (user, registry) = (User::new(), Registry::plain());
    user.write(
        format!("bundle/tests/scorecard/{} é.bin", "long".repeat(40)),
        Vec::from_iter(0..=255),
    );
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
fn skopeo_and_oci_client_read_what_we_push() {
    let (user, registry) = (User::new(), Registry::plain());
    install_tls_provider();
    let peer = oci_client::Client::new(ClientConfig {
        protocol: ClientProtocol::Http,
        ..ClientConfig::default()
    });
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .build()
        .unwrap();
    for (format, layer_type) in [
        ("oci", "application/vnd.oci.image.layer.v1.tar+gzip"),
        (
            "docker",
            "application/vnd.docker.image.rootfs.diff.tar.gzip",
        ),
    ] {
        let image = registry.image(format);
        let digest = user
            .run(&format!("build --push -t {image} --format {format}"))
            .digest();

        let seen = user
            .skopeo(&format!("inspect --tls-verify=false docker://{image}"))
            .ok()
            .json();
        assert_eq!(
            (&seen["Digest"], &seen["Labels"]),
            (&json!(digest), &fixture_labels())
        );
        user.skopeo(&format!(
            "copy --src-tls-verify=false docker://{image} dir:{format}"
        ))
        .ok();

        let pulled = runtime
            .block_on(peer.pull(
                &image.parse().unwrap(),
                &RegistryAuth::Anonymous,
                vec![layer_type],
            ))
            .unwrap();
        assert_eq!(pulled.digest, Some(digest));
        let mut archive = Vec::new();
        std::io::copy(
            &mut flate2::read::GzDecoder::new(&pulled.layers[0].data[..]),
            &mut archive,
        )
        .unwrap();
        assert_eq!(
            serde_json::from_slice::<Value>(&pulled.config.data).unwrap()["rootfs"]["diff_ids"],
            json!([sha256(&archive)])
        );
        tar::Archive::new(&archive[..])
            .unpack(user.path("by-peer"))
            .unwrap();
        assert_eq!(tree(&user.path("by-peer")), tree(&user.path("bundle")));
    }
}

#[allow(deprecated, reason = "the provider that the product uses")]
fn install_tls_provider() {
    let _ = rustls::crypto::ring::default_provider().install_default();
}

#[test]
fn we_read_what_skopeo_writes() {
    let (user, registry) = (User::new(), Registry::plain());
    user.run("build --to oci:ours").ok();
    let remote = |name: &str| format!("docker://{}/{name}:v1", registry.host);
    for (flags, destination) in [
        ("--format oci", remote("oci")),
        ("--format v2s2", remote("docker")),
        (
            "--dest-compress --dest-compress-format zstd",
            "oci:zstd".into(),
        ),
        ("", "oci:layout:a.example/b:v1".into()),
        ("", "oci-archive:oci.tar:v1".into()),
        ("", "docker-archive:docker.tar:a.example/b:v1".into()),
    ] {
        user.skopeo(&format!(
            "copy --dest-tls-verify=false {flags} oci:ours {destination}"
        ))
        .ok();
        assert_eq!(
            user.run(&format!("validate {destination} -o json"))
                .ok()
                .findings(),
            [""; 0],
            "{destination}"
        );
        user.run(&format!("unpack {destination} -o out")).ok();
        assert_eq!(tree(&user.path("out")), tree(&user.path("bundle")));
        fs::remove_dir_all(user.path("out")).unwrap();
    }
    user.run("inspect oci:zstd -o json").prints("tar+zstd");
    user.run(&format!(
        "push docker-archive:docker.tar {}",
        remote("saved")
    ))
    .ok();
    user.skopeo(&format!(
        "copy --src-tls-verify=false {} dir:saved",
        remote("saved")
    ))
    .ok();
}

#[test]
fn every_location_keeps_the_digest_and_skopeo_reads_it() {
    let (user, registry) = (User::new(), Registry::plain());
    let digest = user.publish(&registry.image("v1"));
    let mut source = registry.image("v1");
    for destination in [
        "docker-archive:d.tar",
        "oci-archive:o.tar",
        "oci:layout:v1",
        "local:a.example/b:v2",
        &registry.image("v3"),
    ] {
        assert_eq!(
            user.run(&format!("pull {source} {destination}")).digest(),
            digest
        );
        let for_skopeo = match destination.split_once(':') {
            Some(("local", name)) => format!("oci:.local/share/olm-bundle/store:{name}"),
            Some(("127.0.0.1", _)) => format!("docker://{destination}"),
            _ => destination.to_owned(),
        };
        user.skopeo(&format!(
            "copy --src-tls-verify=false {for_skopeo} dir:copy"
        ))
        .ok();
        source = destination.to_owned();
    }
    user.run(&format!("pull {source} plain-directory")).ok();
    assert_eq!(
        user.run(&format!("push plain-directory {}", registry.image("v4")))
            .digest(),
        digest
    );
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
    user.run("validate oci:bundle").fails("not an OCI layout");
}

#[test]
fn a_push_takes_six_requests_and_an_unchanged_one_takes_one() {
    let (user, registry) = (User::new(), Registry::plain());
    let proxy = Server::watching(&registry);
    for expected in [6, 1] {
        user.publish(&proxy.image("v1"));
        assert_eq!(proxy.take().len(), expected);
    }
    user.run(&format!("validate {}", proxy.image("v1"))).ok();
    assert_eq!(proxy.take().len(), 3);
    // A second tag needs only its manifest.
    user.run(&format!(
        "build --push -t {} -t {}",
        proxy.image("v2"),
        proxy.image("v3")
    ))
    .ok();
    assert_eq!(proxy.take().len(), 6 + 2);
}

#[test]
fn pull_fills_the_store_and_then_only_asks() {
    let (user, registry) = (User::new(), Registry::plain());
    let proxy = Server::watching(&registry);
    let (digest, image) = (
        User::new().publish(&registry.image("v1")),
        proxy.image("v1"),
    );
    user.run(&format!("push {image}"))
        .fails("not in the local store");
    assert_eq!(user.run(&format!("pull {image}")).digest(), digest);
    proxy.take();
    assert_eq!(
        user.run(&format!("pull {image} -o json")).json()["digest"],
        digest
    );
    assert!(matches!(&proxy.take()[..], [only] if only.is("HEAD", "/manifests/v1")));
    drop(registry);
    user.run(&format!(
        "validate local:{image} local:{}/acme/widget@{digest}",
        proxy.host
    ))
    .ok();
}

#[test]
fn reads_layers_with_whiteouts_behind_an_index_and_copies_them_exactly() {
    let (user, registry, second) = (User::new(), Registry::plain(), Registry::plain());
    let shelf = Shelf::Registry(&registry.host);
    let layers = [
        Layer::new()
            .file("manifests/old.yaml", "[")
            .file("metadata/old.yaml", "#"),
        Layer::new()
            .fixture("manifests", 0o644)
            .file("manifests/.wh.old.yaml", ""),
        Layer::new()
            .fixture("metadata", 0o644)
            .file("metadata/.wh..wh..opq", "")
            .fixture("tests", 0o644),
    ];
    let bundle = shelf.image(&fixture_labels(), &layers.map(Layer::bytes));
    let other = shelf.image(
        &json!({}),
        &[Layer::new().file("attestation.json", "{}").bytes()],
    );
    let inner = shelf.index(&[
        (&other, "unknown/unknown"),
        (&other, "linux/arm64"),
        (&bundle, "linux/amd64"),
    ]);
    let outer = shelf.index(&[(&inner, "")]);

    assert_eq!(
        user.run(&format!(
            "push {} {}",
            registry.image("v1"),
            second.image("v1")
        ))
        .digest(),
        outer["digest"]
    );
    assert_eq!(
        user.run(&format!("validate {} -o json", second.image("v1")))
            .ok()
            .findings(),
        ["warning image/index"]
    );
    user.run(&format!("unpack {} -o out", second.image("v1")))
        .ok();
    assert_eq!(tree(&user.path("out")), tree(&user.path("bundle")));
    user.run(&format!(
        "validate {}/acme/widget@{}",
        second.host,
        other["digest"].as_str().unwrap()
    ))
    .exits(1)
    .prints("image/not-a-bundle");
}

#[test]
fn damaged_content_is_never_used() {
    let (user, registry) = (User::new(), Registry::plain());
    let image = registry.image("v1");
    let digest = user.publish(&image);
    let manifest: Value =
        serde_json::from_slice(&fs::read(registry.blob_file(&digest)).unwrap()).unwrap();
    for blob in [
        &manifest["layers"][0]["digest"],
        &manifest["config"]["digest"],
    ]
    .map(|digest| digest.as_str().unwrap())
    {
        let stored = user.path(format!(
            ".local/share/olm-bundle/store/blobs/{}",
            blob.replace(':', "/")
        ));
        for (file, source) in [
            (registry.blob_file(blob), image.clone()),
            (stored, format!("local:{image}")),
        ] {
            let whole = fs::read(&file).unwrap();
            fs::write(&file, [&whole[..9], &[whole[9] ^ 1], &whole[10..]].concat()).unwrap();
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
            fs::write(&file, whole).unwrap();
            fs::remove_dir_all(user.path("copy")).unwrap();
        }
    }
    let altering = Server::before(&registry, |request, forward| {
        let response = forward(request);
        response
            .clone()
            .with_body([&response.body[..], b" "].concat())
    });
    user.run(&format!("validate {}", altering.image("v1")))
        .fails("the manifest does not match its digest");
}

#[test]
fn a_missing_tag_suggests_the_nearest() {
    let (user, registry) = (User::new(), Registry::plain());
    user.publish(&registry.image("v1.2.0"));
    user.run(&format!("validate {}", registry.image("1.2.0")))
        .fails("the nearest tags there are: v1.2.0");
    user.run(&format!("pull {}/other:v1", registry.host))
        .fails("the repository has no tags");
}

#[test]
fn unpack_replaces_its_own_files_and_names_strangers() {
    let user = User::new();
    user.run("build --to oci:image").ok();
    user.write("out/manifests/widget-metrics.service.yaml", "old");
    user.write("out/manifests/older.csv.yaml", "kept");
    user.run("unpack oci:image -o out")
        .ok()
        .tells("older.csv.yaml was there before");
    assert_eq!(user.read("out/manifests/older.csv.yaml"), "kept");
    assert_eq!(
        user.read("out/manifests/widget-metrics.service.yaml"),
        user.read(crate::support::SERVICE)
    );
}
