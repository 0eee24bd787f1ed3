//! Finds and parses a bundle's parts among its files, in the places where operator-sdk looks.

use std::sync::{Arc, OnceLock};

use bytes::Bytes;

use super::examples::parse_json_annotation;
use super::names::ManifestNames;
use super::{Bundle, CSV_KIND, Examples, MANIFESTS, Manifest, Metadata};
use crate::base::error::Result;
use crate::base::files::{self, Entry, Files};
use crate::base::limits::Limit;

/// How a bundle's files are arranged.
enum Arrangement {
    /// `manifests/` and `metadata/`.
    Directories,
    /// Objects in the root, as in a version of a package-manifest directory.
    Flat,
}

impl Bundle {
    /// Loads a bundle from memory. Paths are relative to its root, as in `manifests/service.yaml`.
    ///
    /// Fails if a path leaves the root, or the files are beyond a limit.
    ///
    /// ```
    /// use olm_bundle::{Bundle, Validator};
    ///
    /// let bundle = Bundle::from_files([("manifests/service.yaml", "kind: [Service")])?;
    /// assert!(!Validator::new().validate(&bundle).passed());
    /// # Ok::<(), olm_bundle::Error>(())
    /// ```
    pub fn from_files<P: AsRef<str>, B: Into<Vec<u8>>>(
        files: impl IntoIterator<Item = (P, B)>,
    ) -> Result<Self> {
        let mut checked = Files::default();
        for (path, bytes) in files {
            let bytes: Vec<u8> = bytes.into();
            checked.insert(path.as_ref(), Entry::File(bytes.into()))?;
        }
        Self::parse(checked, None)
    }

    /// Parses a bundle's files. Neighbouring versions share most of theirs, so those that
    /// `earlier` has are not parsed again.
    pub(crate) fn parse(files: Files, earlier: Option<&Self>) -> Result<Self> {
        Self::assemble(files, Arrangement::Directories, earlier)
    }

    /// The same bundle, with some files replaced or added.
    pub(crate) fn with_files<'a>(
        &self,
        changed: impl IntoIterator<Item = (&'a str, Vec<u8>)>,
    ) -> Result<Self> {
        let mut files = self.files().clone();
        for (path, bytes) in changed {
            files.insert(path, Entry::File(bytes.into()))?;
        }

        if self.is_flat() {
            Self::parse_flat(files, Some(self))
        } else {
            Self::parse(files, Some(self))
        }
    }

    /// Parses a version of a package-manifest directory.
    pub(crate) fn parse_flat(files: Files, earlier: Option<&Self>) -> Result<Self> {
        Self::assemble(files, Arrangement::Flat, earlier)
    }

    fn assemble(files: Files, arrangement: Arrangement, earlier: Option<&Self>) -> Result<Self> {
        let metadata = match arrangement {
            Arrangement::Directories => Metadata::read(&files)?,
            Arrangement::Flat => Metadata::default(),
        };
        let declared_directory = match arrangement {
            Arrangement::Directories => metadata.manifests_directory(),
            Arrangement::Flat => String::new(),
        };

        let manifests = parse_manifests(&files, &declared_directory, &metadata, earlier)?;
        let objects_directory = match arrangement {
            Arrangement::Directories => objects_directory(&manifests, &declared_directory).into(),
            Arrangement::Flat => String::new(),
        };
        let beside_csv: Vec<Arc<Manifest>> = manifests
            .iter()
            .filter(|manifest| is_visible_in(&objects_directory, manifest.path()))
            .cloned()
            .collect();

        let mut bundle = Self {
            files,
            is_flat: matches!(arrangement, Arrangement::Flat),
            metadata,
            declared_directory,
            objects_directory,
            manifests,
            names: ManifestNames::of(&beside_csv),
            beside_csv,
            broken_text: OnceLock::new(),
            examples: Arc::default(),
            annotated_properties: None,
            image: None,
        };
        bundle.read_annotations()?;

        let limits = bundle.files.limits();
        limits.check(Limit::RbacRights, bundle.count_rights())?;
        Ok(bundle)
    }

    /// Parses the JSON in the CSV's annotations. That happens here so that the limits hold for every
    /// command.
    fn read_annotations(&mut self) -> Result<()> {
        let limits = *self.files.limits();
        if let Some(csv) = self.csv() {
            self.examples = Arc::new(Examples::read(csv, &limits)?);
        }
        if let Some(annotation) = self.properties_annotation() {
            let document = parse_json_annotation(annotation, &limits)?;
            self.annotated_properties = Some(Arc::new(document));
        }
        Ok(())
    }

    /// This bundle's manifest at `path`, if it has exactly these bytes.
    fn manifest_with(&self, path: &str, bytes: &Bytes) -> Option<Arc<Manifest>> {
        let position = self
            .manifests
            .binary_search_by(|manifest| manifest.path().cmp(path))
            .ok()?;
        let manifest = &self.manifests[position];
        let is_same = manifest.document().source().bytes() == bytes;
        is_same.then(|| Arc::clone(manifest))
    }
}

/// Every file under the declared directory and under `manifests/`, in name order.
fn parse_manifests(
    files: &Files,
    declared_directory: &str,
    metadata: &Metadata,
    earlier: Option<&Bundle>,
) -> Result<Vec<Arc<Manifest>>> {
    let declared_prefix = files::join(declared_directory, "");
    let mut manifests = Vec::new();
    let mut weight = metadata.weight();

    for (path, entry) in files.iter() {
        let Entry::File(bytes) = entry else {
            continue;
        };
        if !path.starts_with(&declared_prefix) && !path.starts_with("manifests/") {
            continue;
        }

        let manifest = match earlier.and_then(|earlier| earlier.manifest_with(path, bytes)) {
            Some(manifest) => manifest,
            None => Arc::new(Manifest::parse(path, bytes.clone(), files.limits())?),
        };
        weight += manifest.document().weight();
        files.limits().check(Limit::YamlNodes, weight)?;
        manifests.push(manifest);
    }
    Ok(manifests)
}

/// The declared directory if it holds a CSV, else the last one below it that does.
fn objects_directory<'a>(manifests: &'a [Arc<Manifest>], declared: &'a str) -> &'a str {
    let prefix = files::join(declared, "");
    let mut has_visible_file = false;
    let mut last_with_csv = None;

    for manifest in manifests {
        let below = manifest.path().strip_prefix(&prefix);
        if below.is_none_or(files::is_hidden) {
            continue;
        }
        has_visible_file = true;

        if manifest.kind() == CSV_KIND {
            let directory = files::parent(manifest.path());
            if directory == declared {
                return declared;
            }
            last_with_csv = Some(directory);
        }
    }

    match last_with_csv {
        Some(directory) => directory,
        None if has_visible_file => declared,
        // When the annotations point nowhere, the usual directory is still worth checking.
        None => MANIFESTS,
    }
}

/// Whether a file lies directly in `directory`, and is not hidden.
fn is_visible_in(directory: &str, path: &str) -> bool {
    files::parent(path) == directory && !files::file_name(path).starts_with('.')
}
