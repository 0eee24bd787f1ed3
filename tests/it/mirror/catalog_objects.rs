//! The CatalogSource and the ClusterCatalog, from one run to the next.

use serde_json::json;

use crate::support::catalogs::{LABEL, as_text, objects, publish};
use crate::support::images::{Layer, Shelf};
use crate::support::registry::Registry;
use crate::support::{Run, User};

const FILES: [&str; 2] = ["out/catalog-source.yaml", "out/cluster-catalog.yaml"];

/// A user, and a registry that has the sample catalog and takes its copy.
struct Site {
    user: User,
    registry: Registry,
    catalog: String,
}

impl Site {
    fn new() -> Self {
        let registry = Registry::plain();
        Self {
            user: User::new(),
            catalog: publish(&registry.host, &objects(&registry.host)),
            registry,
        }
    }

    fn mirror(&self, arguments: &str) -> Run {
        let host = &self.registry.host;
        self.user.run(&format!(
            "mirror {arguments} --to {host}/m --manifests-dir out"
        ))
    }

    /// The objects' names, which must be the same in both files.
    #[track_caller]
    fn names(&self) -> String {
        let [for_v0, for_v1] = FILES.map(|file| {
            let text = self.user.read(file);
            let names: Vec<&str> = text
                .lines()
                .filter_map(|it| it.strip_prefix("  name: "))
                .collect();
            names.join(" ")
        });
        assert_eq!(for_v0, for_v1);
        for_v0
    }

    fn pinned_catalog(&self) -> String {
        let digest = &self.registry.tags("acme")["index:v4.19"];
        format!("{}/acme/index@{digest}", self.registry.host)
    }

    /// Pushes the sample catalog in an image that has a cache and no server.
    fn publish_bare(&self) -> String {
        let host = &self.registry.host;
        let layer = Layer::new()
            .file("configs/all.json", &as_text(&objects(host)))
            .file("tmp/cache/digest", "current")
            .bytes();
        let reference = format!("{host}/acme/bare:v1");
        Shelf::At(&reference).image(&json!({LABEL: "/configs"}), &[layer]);
        reference
    }
}

#[test]
fn a_tag_is_polled_and_a_digest_is_not() {
    let site = Site::new();

    site.mirror(&site.catalog).ok();
    assert!(
        site.user
            .read(FILES[0])
            .contains("registryPoll:\n      interval: 10m\n")
    );
    assert!(
        site.user
            .read(FILES[1])
            .contains("pollIntervalMinutes: 10\n")
    );

    site.mirror(&site.pinned_catalog()).ok();
    for file in FILES {
        let text = site.user.read(file);
        assert!(text.contains("/m/acme/index@sha256:"), "{text}");
        assert!(!text.to_lowercase().contains("poll"), "{text}");
    }
}

#[test]
fn a_catalog_with_no_tag_keeps_its_name_when_its_content_changes() {
    let site = Site::new();
    let pinned = site.pinned_catalog();
    site.user
        .skopeo(&format!(
            "copy --all --src-tls-verify=false docker://{pinned} oci:index"
        ))
        .ok();

    for source in [&pinned, "oci:index"] {
        site.mirror(&format!("{source} --package other")).ok();
        let earlier = site.user.read(FILES[0]);
        assert_eq!(site.names(), "index");

        site.mirror(&format!("{source} --package other,db")).ok();

        assert_eq!(site.names(), "index");
        assert_ne!(site.user.read(FILES[0]), earlier);
    }
}

#[test]
fn a_catalog_takes_a_given_name_and_losing_it_is_warned_of() {
    let site = Site::new();

    site.mirror(&format!("{} --catalog-name cs-index", site.catalog))
        .ok();
    assert_eq!(site.names(), "cs-index");

    site.mirror(&site.catalog)
        .ok()
        .tells("no longer has the CatalogSource cs-index");
    site.mirror(&site.catalog).ok().never_shows("no longer");
}

#[test]
fn one_of_several_catalogs_is_named_by_its_usual_name() {
    let site = Site::new();
    let both = format!("{} {}", site.catalog, site.publish_bare());

    site.mirror(&format!("{both} --catalog-name bare-v1=ours"))
        .ok();

    assert_eq!(site.names(), "ours index-v4-19");
}

#[test]
fn a_name_that_does_not_fit_stops_the_run_before_anything_is_copied() {
    let site = Site::new();
    let both = format!("{} {}", site.catalog, site.publish_bare());
    let image = format!("{}/db/operator:v2", site.registry.host);

    for (sources, names, words) in [
        (
            &both,
            "ours",
            "there are 2 catalogs: bare-v1 and index-v4-19",
        ),
        (&both, "bare=ours", "no catalog is named `bare`"),
        (
            &both,
            "bare-v1=index-v4-19",
            "would both be named index-v4-19",
        ),
        (&site.catalog, "a --catalog-name b", "is given two names"),
        (&site.catalog, "4.19", "invalid value"),
        (&image, "ours", "none is mirrored"),
    ] {
        site.mirror(&format!("{sources} --catalog-name {names}"))
            .fails(words);
    }

    assert!(site.registry.tags("m").is_empty());
}

#[test]
fn older_olm_gets_the_cache_that_it_demands_or_the_user_a_warning() {
    let site = Site::new();
    let bare = site.publish_bare();

    site.user.run(&format!("mirror {bare} --to oci:usb")).ok();
    for source in [&bare, "oci:usb"] {
        site.mirror(source).ok().never_shows("OpenShift 4.18");
        assert!(site.user.read(FILES[0]).contains("cacheDir: /tmp/cache"));
    }

    // A filter makes the cache stale.
    site.mirror(&format!("{bare} --package other"))
        .ok()
        .tells("OpenShift 4.18 and earlier");
    assert!(!site.user.read(FILES[0]).contains("cacheDir"));
}
