//! A filtered catalog's image, as each kind of reader unpacks it.

use std::collections::BTreeMap;
use std::io::Read;

use flate2::read::GzDecoder;

use super::read_json;
use crate::support::User;
use crate::support::catalogs::{objects, parse, publish};
use crate::support::operator::digest_of;
use crate::support::registry::Registry;

const OPAQUE_MARKER: &str = ".wh..wh..opq";

/// What a reader overlooks.
#[derive(Clone, Copy, Debug, PartialEq)]
enum BlindSpot {
    /// As a container's runtime.
    None,
    /// As OLM v1, which drops those entries before it looks for whiteouts.
    OutsideCatalog,
    /// As crane.
    OpaqueMarkers,
}

/// Applies one archive, entry by entry, to the files so far.
fn apply(layer: &[u8], blind_spot: BlindSpot, files: &mut BTreeMap<String, String>) {
    let mut unpacked = Vec::new();
    if GzDecoder::new(layer).read_to_end(&mut unpacked).is_err() {
        unpacked = layer.to_vec();
    }

    let mut added = BTreeMap::new();
    for entry in tar::Archive::new(&unpacked[..]).entries().unwrap() {
        let mut entry = entry.unwrap();
        let path = entry.path().unwrap().display().to_string();
        let (directory, name) = path.split_at(path.rfind('/').map_or(0, |slash| slash + 1));
        if blind_spot == BlindSpot::OutsideCatalog && !path.starts_with("configs/") {
            continue;
        }

        if name == OPAQUE_MARKER {
            if blind_spot != BlindSpot::OpaqueMarkers {
                files.retain(|file, _| !file.starts_with(directory));
            }
        } else if let Some(hidden) = name.strip_prefix(".wh.") {
            let prefix = format!("{directory}{hidden}/");
            files.retain(|file, _| !format!("{file}/").starts_with(&prefix));
        } else if entry.header().entry_type().is_file() {
            let content = std::io::read_to_string(&mut entry).unwrap();
            added.insert(path, content);
        }
    }
    files.extend(added);
}

/// The packages and bundles in the image that skopeo copied to `pulled/`.
fn offered(user: &User, blind_spot: BlindSpot) -> Vec<String> {
    let manifest = read_json(user, "pulled/manifest.json");
    let mut files = BTreeMap::new();
    for layer in manifest["layers"].as_array().unwrap() {
        let path = digest_of(layer).replace("sha256:", "pulled/");
        apply(
            &std::fs::read(user.path(path)).unwrap(),
            blind_spot,
            &mut files,
        );
    }
    files.retain(|path, _| path.starts_with("configs/"));

    let mut names = Vec::new();
    for object in files.values().flat_map(|content| parse(content)) {
        if object["schema"] == "olm.package" || object["schema"] == "olm.bundle" {
            names.push(object["name"].as_str().unwrap().to_owned());
        }
    }
    names
}

#[test]
fn every_reader_sees_only_what_the_filter_kept_also_after_a_second_filter() {
    let user = User::new();
    let registry = Registry::plain();
    let host = &registry.host;
    let catalog = publish(host, &objects(host));
    let once = format!("{host}/m/acme/index:v4.19");
    let twice = format!("{host}/n/m/acme/index:v4.19");

    user.run(&format!(
        "mirror {catalog} --package db,other --heads-only --to {host}/m"
    ))
    .ok();
    user.run(&format!("mirror {once} --package db --to {host}/n"))
        .ok();

    for (copy, kept) in [(once, "db db.v2 other other.v1"), (twice, "db db.v2")] {
        user.skopeo(&format!(
            "--override-arch arm64 copy --src-tls-verify=false docker://{copy} dir:pulled"
        ))
        .ok();
        for blind_spot in [
            BlindSpot::None,
            BlindSpot::OutsideCatalog,
            BlindSpot::OpaqueMarkers,
        ] {
            assert_eq!(offered(&user, blind_spot).join(" "), kept, "{blind_spot:?}");
        }
    }
}
