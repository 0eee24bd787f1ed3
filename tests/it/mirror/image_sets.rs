//! oc-mirror's `ImageSetConfiguration`, which is read or else refused by the name of a field.

use serde_json::json;

use crate::support::catalogs::{as_text, objects, publish};
use crate::support::registry::Registry;
use crate::support::{Run, User};

/// Each configuration below goes on from here.
const HEAD: &str = r"# For the lab
---
kind: ImageSetConfiguration
apiVersion: mirror.openshift.io/v2alpha1
mirror:";

const TWO_SELECTIONS: &str = r"
  operators:
  - catalog: $CATALOG
    packages: [{name: app, channels: [{name: stable}]}]
  - catalog: $CATALOG
    packages: [{name: db, minVersion: 2.0.0}]
    targetCatalog: lab/db
    targetTag: v2
  additionalImages: [{name: '$IMAGE'}]
  helm: {}
";

const TWO_SELECTIONS_WITH_ONE_NAME: &str = r"
  operators:
  - catalog: $CATALOG
    packages: [{name: app, channels: [{name: stable}]}]
  - catalog: $CATALOG
    packages: [{name: db, minVersion: 2.0.0}]
  additionalImages: [{name: '$IMAGE'}]
";

const WITH_PLATFORM: &str = r"
  operators:
  - catalog: $CATALOG
    packages: [{name: app, channels: [{name: stable}]}]
  additionalImages: [{name: '$IMAGE'}]
  platform: {channels: [{name: stable-4.19}]}
";

const OLDER_WITH_ALL_SECTIONS: &str = r"
  platform: {channels: [{name: stable-4.19}]}
  helm: {local: [{name: chart, path: chart.tgz}]}
  operators:
  - catalog: $CATALOG
    packages: [{name: db, minVersion: 1.0.0}]
    skipDependencies: true
  additionalImages: [{name: '$IMAGE'}]
  blockedImages: [{name: 'oper.tor:v[2-9]$'}]
archiveSize: 4
storageConfig: {local: {path: ./metadata}}
";

const WITH_MISSPELT_FIELD: &str = r"
  operators:
  - catalog: $CATALOG
    packages: [{name: app, channel: [{name: stable}]}]
  additionalImages: [{name: '$IMAGE'}]
";

const FULL_WITH_RANGE: &str = r"
  operators:
  - catalog: $CATALOG
    packages: [{name: db, minVersion: 2.0.0}]
    full: true
  additionalImages: [{name: '$IMAGE'}]
";

/// Publishes the sample catalog, and writes a configuration for it to `set.yaml`.
fn user_with_set(source: &Registry, configuration: &str) -> User {
    let catalog = publish(&source.host, &objects(&source.host));
    let image = format!("{}/db/operator:v2", source.host);
    let text = format!("{HEAD}{configuration}")
        .replace("$CATALOG", &catalog)
        .replace("$IMAGE", &image);

    let user = User::new();
    user.write("set.yaml", text);
    user
}

fn mirror_set(user: &User, target: &Registry) -> Run {
    let to = &target.host;
    user.run(&format!("mirror -c set.yaml --to {to} --no-attachments"))
}

/// The configuration is refused with these words, and nothing is written.
#[track_caller]
fn assert_refused(configuration: &str, words: &str) {
    let source = Registry::plain();
    let target = Registry::plain();
    let user = user_with_set(&source, configuration);

    mirror_set(&user, &target).fails(words);

    assert!(target.tags("").is_empty());
}

#[test]
fn each_selection_and_additional_image_is_mirrored() {
    let source = Registry::plain();
    let target = Registry::plain();
    let user = user_with_set(&source, TWO_SELECTIONS);

    mirror_set(&user, &target).ok();

    let names: Vec<String> = target.tags("").into_keys().collect();
    assert_eq!(
        names.join(" "),
        "acme/index:v4.19 app/bundle:v3 app/operator:v3 db/bundle:v2 db/operator:v2 lab/db:v2"
    );
}

#[test]
fn a_field_that_is_not_supported_is_named() {
    assert_refused(
        WITH_PLATFORM,
        "set.yaml:10:3: `mirror.platform` is not supported",
    );
}

#[test]
fn one_run_names_all_that_is_not_supported_and_a_flag_goes_on_without_it() {
    let source = Registry::plain();
    let target = Registry::plain();
    let user = user_with_set(&source, OLDER_WITH_ALL_SECTIONS);
    user.edit("set.yaml", "v2alpha1", "v1alpha2");

    mirror_set(&user, &target)
        .fails("`mirror.platform` is not supported")
        .tells("`mirror.helm` is not supported")
        .tells("`--skip-unsupported`")
        .tells("2 parts are refused");
    assert!(target.tags("").is_empty());

    user.run(&format!(
        "mirror -c set.yaml --skip-unsupported --to {}",
        target.host
    ))
    .ok()
    .tells("`mirror.platform` is not supported, and is skipped")
    .tells("`mirror.helm` is not supported, and is skipped")
    .tells("`storageConfig` has no effect")
    .tells("db/operator:v2 is excluded, so db.v2 cannot pull it");
    let names: Vec<String> = target.tags("").into_keys().collect();
    assert_eq!(
        names.join(" "),
        "acme/index:v4.19 db/bundle:v1 db/bundle:v2 db/operator:v1"
    );
}

/// A catalog of one chain of versions, with no images.
fn chain_of(versions: &[&str]) -> String {
    let mut entries = Vec::new();
    let mut all = vec![json!({"schema": "olm.package", "name": "a", "defaultChannel": "s"})];
    for (position, version) in versions.iter().enumerate() {
        let replaces = versions[..position].last().unwrap_or(&"");
        entries.push(json!({"name": version, "replaces": replaces}));
        all.push(json!({
            "schema": "olm.bundle", "package": "a", "name": version,
            "image": format!("127.0.0.1:1/a:{version}"),
            "properties": [{"type": "olm.package", "value": {"packageName": "a", "version": version}}],
        }));
    }
    all.push(json!({"schema": "olm.channel", "package": "a", "name": "s", "entries": entries}));
    as_text(&all)
}

#[test]
fn a_range_keeps_what_it_keeps_for_oc_mirror() {
    let user = User::new();
    let versions = ["1.0.0", "1.1.0", "1.1.5", "1.2.0", "2.0.0-rc.1"];
    user.write("index/all.json", chain_of(&versions));

    for (format, range, kept) in [
        (
            "v2alpha1",
            "minVersion: 1.1, maxVersion: 1.1",
            &versions[1..3],
        ),
        ("v2alpha1", "maxVersion: v1", &versions[..4]),
        ("v2alpha1", "maxVersion: 1.1.0", &versions[..2]),
        ("v2alpha1", "minVersion: 1.2.0", &versions[3..4]),
        ("v2alpha1", "minVersion: 1.2.0-0", &versions[3..]),
        ("v1alpha2", "minVersion: 1.2.0", &versions[3..]),
    ] {
        let head = HEAD.replace("v2alpha1", format);
        let operator = format!("{{catalog: ./index, packages: [{{name: a, {range}}}]}}");
        user.write("set.yaml", format!("{head}\n  operators: [{operator}]"));

        let run =
            user.run("mirror -c set.yaml --exclude 127.0.0.1:1 --to oci:out --dry-run -o json");

        let passes_over = format == "v2alpha1" && range == "minVersion: 1.2.0";
        assert_eq!(
            run.stderr.contains("leaves out 2.0.0-rc.1"),
            passes_over,
            "{run:?}"
        );
        assert_eq!(
            run.ok().json()["catalogs"][0]["bundles"],
            json!(kept),
            "{format} {range}"
        );
    }
}

#[test]
fn a_misspelt_field_suggests_the_nearest() {
    assert_refused(WITH_MISSPELT_FIELD, "did you mean `channels`?");
}

#[test]
fn a_full_catalog_takes_no_range() {
    assert_refused(FULL_WITH_RANGE, "but `full` is set");
}

#[test]
fn two_selections_of_one_catalog_need_two_names() {
    assert_refused(TWO_SELECTIONS_WITH_ONE_NAME, "give one a `targetCatalog`");
}

#[test]
fn a_configuration_given_as_a_source_points_to_its_flag() {
    let source = Registry::plain();
    let user = user_with_set(&source, TWO_SELECTIONS);

    user.run("mirror set.yaml --to oci:out")
        .fails("with `--config`");
}
