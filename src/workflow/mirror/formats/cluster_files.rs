//! The files that send clusters and container tools to a mirror.
//!
//! Equal placements give equal bytes.

use std::collections::{BTreeMap, BTreeSet};

use super::catalog_names::GivenCatalogName;
use super::file::ClusterFile;
use super::mirror_sets::{self, SourcePolicy};
use super::routes::{MirroredImage, Routes, routes_to};
use crate::base::error::Result;
use crate::base::reference::Reference;
use crate::oci::image::sha256;

/// Where OpenShift's OLM looks for the catalogs that every namespace may use.
pub(crate) const DEFAULT_CATALOG_NAMESPACE: &str = "openshift-marketplace";

/// What the cluster files say.
#[derive(Debug)]
pub(crate) struct ClusterFileOptions {
    /// The start of the mirror sets' names. Without one, they are named by their content, so that
    /// applying them replaces no other mirror's.
    pub(crate) name: Option<String>,
    /// Whether to give the older ImageContentSourcePolicy too.
    pub(crate) with_icsp: bool,
    pub(crate) never_contact_source: bool,
    /// The namespace of the CatalogSources.
    pub(crate) catalog_namespace: String,
    pub(crate) catalog_names: Vec<GivenCatalogName>,
}

impl Default for ClusterFileOptions {
    fn default() -> Self {
        Self {
            name: None,
            with_icsp: false,
            never_contact_source: false,
            catalog_namespace: DEFAULT_CATALOG_NAMESPACE.to_owned(),
            catalog_names: Vec::new(),
        }
    }
}

/// Every file that redirects pulls, whether or not it is wanted.
pub(crate) fn all(
    images: &[MirroredImage<'_>],
    options: &ClusterFileOptions,
) -> Result<Vec<ClusterFile>> {
    let routes = routes_to(images);
    let name = match &options.name {
        Some(name) => name.clone(),
        None => name_from_content(&routes),
    };

    // An ImageContentSourcePolicy always falls back to the source, and OpenShift refuses two
    // policies for one source. So either the sets state none, or that kind has no entries.
    let policy = (options.never_contact_source && !options.with_icsp)
        .then_some(SourcePolicy::NeverContactSource);
    let icsp_routes = if policy.is_some() {
        &Routes::new()
    } else {
        &routes
    };
    let mut icsp = mirror_sets::CONTENT_SOURCE_POLICY.file(icsp_routes, &name, None)?;
    icsp.is_asked_for = options.with_icsp;

    Ok(vec![
        ClusterFile::new("mapping.txt", mapping(images)),
        ClusterFile::new("registries.conf", registries_conf(&routes, options)),
        mirror_sets::DIGEST_SET.file(&routes, &name, policy)?,
        mirror_sets::TAG_SET.file(&routes, &name, policy)?,
        icsp,
    ])
}

fn name_from_content(routes: &Routes) -> String {
    let mut content = String::new();
    for (source, mirrors) in routes {
        for mirror in mirrors.keys() {
            content.push_str(&format!("{source}={mirror}\n"));
        }
    }

    let digest = sha256(content.as_bytes());
    format!("mirror-{}", &digest.hex()[..10])
}

/// `SOURCE=DESTINATION` lines. oc refuses a destination that stands twice, or that has a digest.
fn mapping(images: &[MirroredImage<'_>]) -> String {
    let mut sources_by_destination: BTreeMap<Reference, Reference> = BTreeMap::new();
    for image in images {
        let source = match image.source.digest() {
            Some(digest) => image.source.at_digest(digest),
            None => image.source.clone(),
        };
        for tag in &image.placement.tags {
            let destination = image.placement.repository.at_tag(tag);
            sources_by_destination
                .entry(destination)
                .or_insert_with(|| source.clone());
        }
    }

    let sorted_lines: BTreeSet<String> = sources_by_destination
        .iter()
        .map(|(destination, source)| format!("{source}={destination}\n"))
        .collect();
    sorted_lines.into_iter().collect()
}

/// References hold no quote or backslash, so they are safe between quotes in TOML.
fn registries_conf(routes: &Routes, options: &ClusterFileOptions) -> String {
    let mut text = String::from(
        "# A drop-in for registries.conf.d, in /etc/containers or ~/.config/containers.\n",
    );
    for (source, mirrors) in routes {
        text.push_str("\n[[registry]]\n");
        text.push_str(&format!("prefix = \"{source}\"\n"));
        text.push_str(&format!("location = \"{source}\"\n"));
        if options.never_contact_source {
            text.push_str("blocked = true\n");
        }

        for (mirror, route) in mirrors {
            text.push_str("\n[[registry.mirror]]\n");
            text.push_str(&format!("location = \"{mirror}\"\n"));
            if route.is_insecure {
                text.push_str("insecure = true\n");
            }
            if !route.serves_tags {
                text.push_str("pull-from-mirror = \"digest-only\"\n");
            }
        }
    }
    text
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::workflow::mirror::naming::Placement;

    fn file<'a>(files: &'a [ClusterFile], name: &str) -> &'a ClusterFile {
        files.iter().find(|file| file.name == name).unwrap()
    }

    #[test]
    fn large_sets_are_split_and_lose_nothing() {
        let digest = sha256(b"");
        let mut sources: Vec<Reference> = Vec::new();
        let mut placements = Vec::new();
        for number in 0..6000 {
            sources.push(format!("q.io/{number}@{digest}").parse().unwrap());
            placements.push(Placement {
                repository: format!("m.io/some/long/path/{number}").parse().unwrap(),
                tags: vec!["t".into()],
            });
        }
        let images: Vec<_> = std::iter::zip(&sources, &placements)
            .map(|(source, placement)| MirroredImage {
                source,
                placement,
                is_insecure: false,
            })
            .collect();
        let options = ClusterFileOptions {
            name: Some("big".into()),
            ..ClusterFileOptions::default()
        };

        let files = all(&images, &options).unwrap();

        let by_digest = &file(&files, "idms.yaml").text;
        let sets: Vec<&str> = by_digest.split("---\n").collect();
        assert_eq!(sets.len(), 2);
        assert!(sets.iter().all(|set| set.len() < 250_000));
        assert!(sets[1].contains("big-1"));
        assert_eq!(by_digest.matches("- source:").count(), 6000);
        assert!(file(&files, "itms.yaml").is_empty);
    }
}
