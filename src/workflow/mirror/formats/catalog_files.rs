//! The objects that offer a mirrored catalog to OLM v0 and to OLM v1.

use std::collections::BTreeMap;

use serde::Serialize;
use serde_json::{Value, json};

use super::file::{ClusterFile, ClusterObject, ObjectName};
use crate::base::error::Result;
use crate::base::reference::Reference;
use crate::oci::image::sha256;
use crate::workflow::mirror::naming::{Placement, path_part};

/// A longer name is cut, and ends in a hash.
const LONGEST_NAME: usize = 50;
const HASH_LENGTH: usize = 8;

/// A catalog, and its place at the target.
pub(crate) struct MirroredCatalog<'a> {
    pub(crate) source: &'a Reference,
    pub(crate) placement: &'a Placement,
    /// The catalog's directory, if the image has no server.
    pub(crate) bare_directory: Option<&'a str>,
}

/// A file of CatalogSources, for OLM v0, and one of ClusterCatalogs, for OLM v1.
pub(crate) fn all(catalogs: &[MirroredCatalog<'_>], namespace: &str) -> Result<Vec<ClusterFile>> {
    let mut catalog_sources = Vec::new();
    let mut cluster_catalogs = Vec::new();
    let mut claims: BTreeMap<String, usize> = BTreeMap::new();
    for catalog in catalogs {
        *claims.entry(catalog.name()).or_default() += 1;
    }

    for catalog in catalogs {
        let name = catalog.name_among(&claims);
        catalog_sources.push(catalog_source(catalog, &name, namespace));
        cluster_catalogs.push(cluster_catalog(catalog, &name));
    }

    Ok(vec![
        ClusterFile::of_objects("catalog-source.yaml", &catalog_sources)?,
        ClusterFile::of_objects("cluster-catalog.yaml", &cluster_catalogs)?,
    ])
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct CatalogSourceSpec {
    source_type: &'static str,
    image: String,
    /// Has OLM bring its own server, for an image that has none.
    #[serde(skip_serializing_if = "Option::is_none")]
    grpc_pod_config: Option<Value>,
}

fn catalog_source(
    catalog: &MirroredCatalog<'_>,
    name: &str,
    namespace: &str,
) -> ClusterObject<CatalogSourceSpec> {
    let grpc_pod_config = catalog
        .bare_directory
        .map(|path| json!({"extractContent": {"catalogDir": path}}));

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
            grpc_pod_config,
        },
    }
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
}

fn cluster_catalog(catalog: &MirroredCatalog<'_>, name: &str) -> ClusterObject<ClusterCatalogSpec> {
    let image = ClusterCatalogImage {
        reference: catalog.image().to_string(),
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

impl MirroredCatalog<'_> {
    /// The copy's reference. It is by tag where the catalog has one of its own, so that the
    /// objects need not change when the catalog does.
    fn image(&self) -> Reference {
        let Placement { repository, tags } = self.placement;
        if let Some(digest) = self.source.digest() {
            return repository.at_digest(digest);
        }
        match tags.first() {
            Some(tag) => repository.at_tag(tag),
            None => repository.clone(),
        }
    }

    /// The objects' name, which none of the other catalogs gets.
    fn name_among(&self, claims: &BTreeMap<String, usize>) -> String {
        let name = self.name();
        if claims[&name] > 1 {
            return self.with_hash(&self.full_name());
        }
        name
    }

    /// A Service gets the same name, so it must be a label that starts with a letter.
    fn name(&self) -> String {
        let name = self.full_name();
        if name.len() > LONGEST_NAME {
            return self.with_hash(&name);
        }
        name
    }

    /// The last part of the repository, and then the tag or the start of the digest.
    fn full_name(&self) -> String {
        let image = self.image();
        let last_part = image.repository().rsplit('/').next().unwrap_or_default();
        let version = match image.digest() {
            Some(digest) => &digest.hex()[..12],
            None => image.tag().unwrap_or_default(),
        };

        let name = path_part(&format!("{last_part}-{version}").replace('.', "-"));
        if name.starts_with(|first: char| first.is_ascii_lowercase()) {
            name
        } else {
            format!("catalog-{name}")
        }
    }

    /// As much of the name as leaves room for a hash of the copy's reference, and that hash.
    fn with_hash(&self, name: &str) -> String {
        let room = LONGEST_NAME - HASH_LENGTH - 1;
        let start = name[..name.len().min(room)].trim_end_matches('-');
        let digest = sha256(self.image().to_string().as_bytes());
        format!("{start}-{}", &digest.hex()[..HASH_LENGTH])
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::kube::names::Form;

    #[test]
    fn any_repository_gives_a_name_that_a_service_can_have() {
        let long = format!("m.io/{}-x:{}", "a".repeat(40), "t".repeat(99));
        for source in ["m.io/a/b/c/3scale_index:V4.19", &long] {
            let source: Reference = source.parse().unwrap();
            let placement = Placement {
                repository: source.to_repository(),
                tags: vec![source.tag().unwrap().into()],
            };
            let catalog = MirroredCatalog {
                source: &source,
                placement: &placement,
                bare_directory: None,
            };

            assert!(Form::LetterLabel.accepts(&catalog.name()), "{source}");
        }
    }
}
