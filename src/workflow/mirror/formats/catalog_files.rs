//! The objects that offer a mirrored catalog to OLM v0 and to OLM v1.

use serde::Serialize;
use serde_json::{Value, json};

use super::file::{ClusterFile, ClusterObject, ObjectName};
use crate::base::error::Result;
use crate::base::reference::Reference;
use crate::workflow::mirror::naming::Placement;

pub(super) const CATALOG_SOURCE_FILE: &str = "catalog-source.yaml";

/// Neither OLM looks at a tag again unless it is told how often. Each look of OLM v0 starts a pod.
const POLL_MINUTES: u32 = 10;

/// A catalog, and its place at the target.
pub(crate) struct MirroredCatalog<'a> {
    pub(crate) source: &'a Reference,
    pub(crate) placement: &'a Placement,
    /// The catalog's directory, if the image has no server.
    pub(crate) bare_directory: Option<&'a str>,
    /// The directory of the cache, if such an image has one.
    pub(crate) bare_cache: Option<&'a str>,
}

impl MirroredCatalog<'_> {
    /// The copy's reference. It is by tag where the catalog has one of its own, so that the
    /// objects need not change when the catalog does.
    pub(super) fn image(&self) -> Reference {
        let Placement { repository, tags } = self.placement;
        if let Some(digest) = self.source.digest() {
            return repository.at_digest(digest);
        }
        match tags.first() {
            Some(tag) => repository.at_tag(tag),
            None => repository.clone(),
        }
    }

    /// Older OLM extracts a catalog only together with a cache, which only opm can make.
    pub(crate) fn needs_recent_olm(&self) -> bool {
        self.bare_directory.is_some() && self.bare_cache.is_none()
    }

    /// `None` for a digest, which never moves, and which OLM v1 refuses to poll.
    fn poll_minutes(&self) -> Option<u32> {
        self.source.digest().is_none().then_some(POLL_MINUTES)
    }
}

/// A file of CatalogSources, for OLM v0, and one of ClusterCatalogs, for OLM v1. `names` has one
/// for each catalog.
pub(crate) fn all(
    catalogs: &[MirroredCatalog<'_>],
    names: &[String],
    namespace: &str,
) -> Result<Vec<ClusterFile>> {
    let mut catalog_sources = Vec::new();
    let mut cluster_catalogs = Vec::new();
    for (catalog, name) in std::iter::zip(catalogs, names) {
        catalog_sources.push(catalog_source(catalog, name, namespace));
        cluster_catalogs.push(cluster_catalog(catalog, name));
    }

    Ok(vec![
        ClusterFile::of_objects(CATALOG_SOURCE_FILE, &catalog_sources)?,
        ClusterFile::of_objects("cluster-catalog.yaml", &cluster_catalogs)?,
    ])
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct CatalogSourceSpec {
    source_type: &'static str,
    image: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    update_strategy: Option<Value>,
    /// Has OLM bring its own server, for an image that has none.
    #[serde(skip_serializing_if = "Option::is_none")]
    grpc_pod_config: Option<Value>,
}

fn catalog_source(
    catalog: &MirroredCatalog<'_>,
    name: &str,
    namespace: &str,
) -> ClusterObject<CatalogSourceSpec> {
    let update_strategy = catalog
        .poll_minutes()
        .map(|minutes| json!({"registryPoll": {"interval": format!("{minutes}m")}}));

    ClusterObject {
        api_version: "operators.coreos.com/v1alpha1",
        kind: "CatalogSource",
        metadata: ObjectName {
            name: name.to_owned(),
            namespace: Some(namespace.to_owned()),
        },
        spec: CatalogSourceSpec {
            source_type: "grpc",
            image: catalog.image().to_string(),
            update_strategy,
            grpc_pod_config: pod_config(catalog),
        },
    }
}

fn pod_config(catalog: &MirroredCatalog<'_>) -> Option<Value> {
    let mut extracted = json!({"catalogDir": catalog.bare_directory?});
    if let Some(cache) = catalog.bare_cache {
        extracted["cacheDir"] = cache.into();
    }
    Some(json!({"extractContent": extracted}))
}

#[derive(Serialize)]
struct ClusterCatalogSpec {
    source: ClusterCatalogSource,
}

#[derive(Serialize)]
#[serde(tag = "type")]
enum ClusterCatalogSource {
    Image { image: ClusterCatalogImage },
}

#[derive(Serialize)]
struct ClusterCatalogImage {
    #[serde(rename = "ref")]
    reference: String,
    #[serde(
        rename = "pollIntervalMinutes",
        skip_serializing_if = "Option::is_none"
    )]
    poll_minutes: Option<u32>,
}

fn cluster_catalog(catalog: &MirroredCatalog<'_>, name: &str) -> ClusterObject<ClusterCatalogSpec> {
    let image = ClusterCatalogImage {
        reference: catalog.image().to_string(),
        poll_minutes: catalog.poll_minutes(),
    };

    ClusterObject {
        api_version: "olm.operatorframework.io/v1",
        kind: "ClusterCatalog",
        metadata: ObjectName {
            name: name.to_owned(),
            namespace: None,
        },
        spec: ClusterCatalogSpec {
            source: ClusterCatalogSource::Image { image },
        },
    }
}
