//! Finds and parses a bundle's parts among its files, in the places where operator-sdk looks.

use std::sync::Arc;

use bytes::Bytes;

use super::{Bundle, CSV_KIND, Examples, MANIFESTS, Manifest, Metadata};
use crate::base::error::Result;
use crate::base::files::{self, Entry, Files};
use crate::base::limits::Limit;

impl Bundle {
    /// Neighbouring versions share most of their files, so those that `earlier` has are not parsed again.
    pub(crate) fn parse(files: Files, earlier: Option<&Self>) -> Result<Self> {
        let metadata = Metadata::read(&files)?;
        let declared_directory = metadata.manifests_directory();
        Self::assemble(files, false, metadata, declared_directory, earlier)
    }

    /// Parses a version of a package-manifest directory.
    pub(crate) fn parse_flat(files: Files, earlier: Option<&Self>) -> Result<Self> {
        Self::assemble(files, true, Metadata::default(), String::new(), earlier)
    }

    fn assemble(
        files: Files,
        is_flat: bool,
        metadata: Metadata,
        declared_directory: String,
        earlier: Option<&Self>,
    ) -> Result<Self> {
        let declared = files::join(&declared_directory, "");
        let mut manifests = Vec::new();
        let mut weight = metadata.weight();
        for (path, entry) in files
            .iter()
            .filter(|(path, _)| path.starts_with(&declared) || path.starts_with("manifests/"))
        {
            let Entry::File(bytes) = entry else { continue };
            let manifest = match earlier.and_then(|earlier| earlier.manifest_with(path, bytes)) {
                Some(manifest) => manifest,
                None => Arc::new(Manifest::parse(path, bytes.clone(), files.limits())?),
            };
            weight += manifest.document().weight();
            files.limits().check(Limit::YamlNodes, weight)?;
            manifests.push(manifest);
        }
        let objects_directory = if is_flat {
            ""
        } else {
            objects_directory(&manifests, &declared_directory)
        }
        .to_owned();
        let is_beside_csv = |path| {
            files::parent(path) == objects_directory && !files::file_name(path).starts_with('.')
        };
        let beside_csv = manifests
            .iter()
            .filter(|manifest| is_beside_csv(manifest.path()))
            .cloned()
            .collect();
        let mut bundle = Self {
            files,
            is_flat,
            metadata,
            declared_directory,
            objects_directory,
            manifests,
            beside_csv,
            examples: Arc::default(),
            image: None,
        };
        if let Some(csv) = bundle.csv() {
            bundle.examples = Arc::new(Examples::read(csv, bundle.files.limits())?);
        }
        Ok(bundle)
    }

    fn manifest_with(&self, path: &str, bytes: &Bytes) -> Option<Arc<Manifest>> {
        let found = &self.manifests[self
            .manifests
            .binary_search_by(|manifest| manifest.path().cmp(path))
            .ok()?];
        (found.document().source().bytes() == bytes).then(|| found.clone())
    }
}

/// The declared directory if it holds a CSV, else the last one below it that does.
fn objects_directory<'a>(manifests: &'a [Arc<Manifest>], declared: &'a str) -> &'a str {
    let prefix = files::join(declared, "");
    let visible = manifests.iter().filter(|manifest| {
        manifest
            .path()
            .strip_prefix(&prefix)
            .is_some_and(|rest| !files::is_hidden(rest))
    });
    let mut with_csv = visible
        .clone()
        .filter(|manifest| manifest.kind() == CSV_KIND)
        .map(|csv| files::parent(csv.path()));
    if with_csv.clone().any(|directory| directory == declared) {
        return declared;
    }
    // When the annotations point nowhere, the usual directory is still worth checking.
    with_csv.next_back().unwrap_or(if visible.count() > 0 {
        declared
    } else {
        MANIFESTS
    })
}
