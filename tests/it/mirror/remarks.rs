//! What a mirror says of images that are blank, that expire, or that a flag cannot leave out.

use serde_json::json;

use super::published;
use crate::support::catalogs::{as_text, objects, publish};
use crate::support::images::{Layer, Shelf};
use crate::support::registry::Registry;
use crate::support::{CSV, User};

#[test]
fn each_blank_image_of_a_bundle_is_named_and_the_rest_is_copied() {
    let site = published();
    site.user.edit(CSV, &site.operator.proxy, "");
    site.user.edit(CSV, &site.operator.database, "");

    site.user
        .run(&format!("mirror bundle --to {}", site.target.host))
        .ok()
        .tells("the related image proxy names no image")
        .tells("the variable RELATED_IMAGE_DB names no image")
        .prints("2 copied");
}

#[test]
fn a_blank_image_of_a_catalog_entry_is_named() {
    let user = User::new();
    let registry = Registry::plain();
    let mut all = objects(&registry.host);
    publish(&registry.host, &all);
    let entry = all.iter_mut().find(|it| it["name"] == "other.v1").unwrap();
    entry["relatedImages"][1]["image"] = "".into();
    user.write("index/all.json", as_text(&all));

    user.run("mirror index --package other --to oci:out --dry-run")
        .ok()
        .tells("in other.v1, the related image manager names no image");
}

#[test]
fn only_an_expiry_that_quay_would_act_on_is_warned_of() {
    let user = User::new();
    let registry = Registry::plain();

    for (tag, label, annotation, warning) in [
        ("a", "never", None, None),
        ("b", "14", None, None),
        ("c", "14d", None, Some("the label quay.expires-after=14d")),
        (
            "d",
            "never",
            Some("1h"),
            Some("the annotation quay.expires-after=1h"),
        ),
        ("e", "2w", Some("never"), None),
    ] {
        let image = registry.image(tag);
        let shelf = Shelf::At(&image);
        let layer = Layer::new().file("tag", tag).bytes();
        shelf.image(&json!({"quay.expires-after": label}), &[layer]);
        if let Some(period) = annotation {
            let raw = format!("inspect --raw --tls-verify=false docker://{image}");
            let mut manifest = user.skopeo(&raw).ok().json();
            manifest["annotations"] = json!({"quay.expires-after": period});
            shelf.manifest(&manifest);
        }

        let run = user
            .run(&format!("mirror {image} --to {}/m", registry.host))
            .ok();

        match warning {
            Some(words) => run.tells(words),
            None => run.never_shows("expires-after"),
        };
    }
}

#[test]
fn without_related_images_a_catalog_directory_is_copied_alone() {
    let user = User::new();
    let registry = Registry::plain();
    user.write("index/all.json", as_text(&objects(&registry.host)));

    user.run(&format!("mirror index --no-related --to {}", registry.host))
        .ok();

    let names: Vec<String> = registry.tags("").into_keys().collect();
    assert_eq!(names, ["index:latest"]);
}

#[test]
fn a_bundle_directory_is_nothing_without_its_related_images() {
    let site = published();

    site.user
        .run(&format!(
            "mirror bundle --no-related --to {}",
            site.target.host
        ))
        .ok()
        .tells("copied all the same");
}
