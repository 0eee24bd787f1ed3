//! The objects that offer a mirrored catalog to OLM v0 and to OLM v1.

use super::cluster_files::File;
use super::{Placement, path_part};
use crate::base::reference::Reference;
use crate::oci::image::sha256;
use crate::yaml::write::json::string;

pub(crate) struct MirroredCatalog<'a> {
    pub(crate) source: &'a Reference,
    pub(crate) placement: &'a Placement,
    /// The catalog's directory, if the image has no server.
    pub(crate) bare_directory: Option<&'a str>,
}

impl MirroredCatalog<'_> {
    /// By tag where it has one of its own, so that the object need not change when the catalog does.
    fn image(&self) -> Reference {
        let Placement { repository, tags } = self.placement;
        match self.source.digest() {
            Some(digest) => repository.at(None, Some(digest)),
            None => repository.at(tags.first().map(String::as_str), None),
        }
    }

    /// A Service gets the same name, so it must be a label that starts with a letter.
    fn name(&self, is_unique: bool) -> String {
        let image = self.image();
        let version = image
            .tag()
            .or(image.digest().map(|digest| &digest.hex()[..12]))
            .unwrap_or_default();
        let last_part = image.repository().rsplit('/').next().unwrap_or_default();
        let mut name = path_part(&format!("{last_part}-{version}").replace('.', "-"));
        if !name.starts_with(|first: char| first.is_ascii_lowercase()) {
            name.insert_str(0, "catalog-");
        }
        if name.len() > 50 || !is_unique {
            name = format!(
                "{}-{}",
                name[..name.len().min(41)].trim_end_matches('-'),
                &sha256(image.to_string().as_bytes()).hex()[..8]
            );
        }
        name
    }
}

pub(crate) fn all(catalogs: &[MirroredCatalog<'_>], namespace: &str) -> Vec<File> {
    let (mut sources, mut cluster_catalogs) = (Vec::new(), Vec::new());
    for catalog in catalogs {
        let is_unique = catalogs
            .iter()
            .filter(|other| other.name(true) == catalog.name(true))
            .count()
            == 1;
        let (name, image) = (catalog.name(is_unique), catalog.image());
        let extraction = catalog.bare_directory.map(|path| {
            format!(
                "  grpcPodConfig:\n    extractContent:\n      catalogDir: {}\n",
                string(path)
            )
        });
        sources.push(format!(
            "apiVersion: operators.coreos.com/v1alpha1\nkind: CatalogSource\nmetadata:\n  name: \"{name}\"\n  namespace: \"{namespace}\"\nspec:\n  sourceType: grpc\n  image: \"{image}\"\n{}",
            extraction.unwrap_or_default()
        ));
        cluster_catalogs.push(format!(
            "apiVersion: olm.operatorframework.io/v1\nkind: ClusterCatalog\nmetadata:\n  name: \"{name}\"\nspec:\n  source:\n    type: Image\n    image:\n      ref: \"{image}\"\n"
        ));
    }
    let file = |name: &str, objects: Vec<String>| File {
        name: name.to_owned(),
        is_empty: objects.is_empty(),
        text: objects.join("---\n"),
    };
    vec![
        file("catalog-source.yaml", sources),
        file("cluster-catalog.yaml", cluster_catalogs),
    ]
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::kube::names::Form;

    #[test]
    fn any_repository_gives_a_name_that_a_service_can_have() {
        for source in [
            "m.io/a/b/c/3scale_index:V4.19",
            &format!("m.io/{}-x:{}", "a".repeat(40), "t".repeat(99)),
        ] {
            let source: Reference = source.parse().unwrap();
            let placement = Placement {
                repository: source.at(None, None),
                tags: vec![source.tag().unwrap().into()],
            };
            assert!(
                Form::LetterLabel.accepts(
                    &MirroredCatalog {
                        source: &source,
                        placement: &placement,
                        bare_directory: None
                    }
                    .name(true)
                )
            );
        }
    }
}
