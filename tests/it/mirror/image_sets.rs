//! oc-mirror's `ImageSetConfiguration`, which is read or else refused by the name of a field.

use crate::support::catalogs::{objects, publish};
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

const WITH_ARCHIVE_SIZE: &str = r"
  operators:
  - catalog: $CATALOG
    packages: [{name: app, channels: [{name: stable}]}]
  additionalImages: [{name: '$IMAGE'}]
archiveSize: 4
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
    assert_refused(WITH_ARCHIVE_SIZE, "`archiveSize` is not supported");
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
