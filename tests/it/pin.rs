//! `bundle pin`.

use crate::support::operator::{FIXTURE_IMAGE, Operator, digest_of, image_at};
use crate::support::proxy::Server;
use crate::support::registry::Registry;
use crate::support::{CSV, User, tree};

#[test]
fn only_the_images_change_and_a_second_run_changes_nothing() {
    let (user, registry) = (User::new(), Registry::plain());
    let Operator {
        manager,
        setup,
        database,
        proxy,
        ..
    } = Operator::publish(&user, &registry.host);
    user.edit(
        CSV,
        "  install:\n",
        "\n  # How it runs.\n  install:   # keep\n",
    );
    let pinned = |image: &str| {
        format!(
            "{}@{}",
            image.rsplit_once(':').unwrap().0,
            registry.tags("")[image.split_once('/').unwrap().1]
        )
    };
    let added = format!(
        "    - name: db\n      image: {database}\n    - name: setup\n      image: {setup}\n\n  # How"
    );
    let expected = user
        .read(CSV)
        .replace(&manager, &pinned(&manager))
        .replace(&proxy, &pinned(&proxy))
        .replace("\n  # How", &added);
    let as_saved = |text: &str| format!("\u{feff}{}", text.replace('\n', "\r\n"));
    user.write(CSV, as_saved(&user.read(CSV)));
    user.shell(&format!("chmod 640 {CSV}")).ok();

    let before = tree(&user.path("bundle"));
    user.run("pin bundle --check")
        .exits(1)
        .prints(&format!("{proxy} is not pinned"))
        .prints("relatedImages lacks db");
    assert_eq!(tree(&user.path("bundle")), before);
    let report = user.run("pin bundle -o json").ok().json();
    assert_eq!(user.read(CSV), as_saved(&expected));
    assert!(
        report["changed"] == true && report["images"][0]["places"].as_array().unwrap().len() == 3
    );
    user.shell(&format!("stat -c %a {CSV}")).ok().prints("640");

    drop(registry);
    assert_eq!(user.run("pin bundle -o json").ok().json()["changed"], false);
    user.run("pin bundle --check").ok();
    user.run("validate bundle --select-optional name=disconnected --strict")
        .ok();
}

#[test]
fn one_image_that_cannot_be_resolved_leaves_the_file_alone() {
    let (user, registry) = (User::new(), Registry::plain());
    let operator = Operator::publish(&user, &registry.host);
    user.edit(CSV, &operator.proxy, &operator.proxy.replace(":v2", ":v3"));
    let before = tree(&user.path("bundle"));
    let run = user
        .run("pin bundle -o json")
        .fails("the nearest tags there are: v2")
        .tells("nothing was written");
    assert!(run.json()["error"].is_string());
    assert_eq!(tree(&user.path("bundle")), before);
    user.edit(CSV, ":v3", ":v 3");
    user.run("pin bundle --check")
        .fails("clusterserviceversion.yaml:");
}

#[test]
fn a_mirror_or_an_override_is_asked_and_the_public_name_stays() {
    let registry = Registry::plain();
    let (digest, staging) = (
        digest_of(&image_at(
            &format!("{}/staged/widget-operator:v1.2.0", registry.host),
            "a",
        )),
        Server::watching(&registry),
    );
    let (overriding, mirroring) = (User::new(), User::new());
    overriding
        .run(&format!(
            "pin bundle --override registry.example/acme={}/staged",
            staging.host
        ))
        .ok();
    assert_eq!(staging.take().len(), 1);
    overriding
        .run("pin bundle --override registry.example/acme=localhost --override typo.example=localhost")
        .ok()
        .tells("the override of `typo.example` matches no image")
        .never_shows("`registry.example/acme`");
    let conf = format!(
        "[[registry]]\nlocation = 'registry.example/acme'\nblocked = true\n[[registry.mirror]]\nlocation = '{}/staged'",
        staging.host
    );
    mirroring.write(".config/containers/registries.conf", conf);
    mirroring.run("pin bundle").ok();
    let expected = User::new().read(CSV).replace(
        FIXTURE_IMAGE,
        &format!("registry.example/acme/widget-operator@{digest}"),
    );
    assert_eq!(
        [overriding.read(CSV), mirroring.read(CSV)],
        [expected.clone(), expected]
    );
}

#[test]
fn a_csv_in_json_stays_json() {
    let user = User::new();
    let image = format!("registry.example/a@sha256:{}", "0".repeat(64));
    let csv = serde_json::json!({"kind": "ClusterServiceVersion", "metadata": {"annotations": {"containerImage": image}}, "spec": {"version": "1.0.0"}});
    user.write(CSV, format!("{csv:#}"));
    user.run("pin bundle").ok();
    let pinned: serde_json::Value = serde_json::from_str(&user.read(CSV)).unwrap();
    assert_eq!(
        pinned["spec"]["relatedImages"],
        serde_json::json!([{"name": "a", "image": image}])
    );
}

#[test]
fn a_catalog_or_a_package_is_called_what_it_is() {
    let user = User::new();

    user.write("catalog/index.yaml", "schema: olm.package\nname: a\n");
    user.run("pin catalog --check")
        .fails("catalog is a catalog");

    let manifest = "packageName: a\nchannels: [{name: stable, currentCSV: a.v1}]\n";
    user.write("package/a.package.yaml", manifest);
    user.write("package/1.2.0/csv.yaml", user.read(CSV));
    user.run("pin package --check")
        .fails("package is a package-manifest directory");
    user.run("pin package/1.2.0 --check")
        .fails("package/1.2.0 holds loose manifests");
}
