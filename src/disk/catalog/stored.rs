//! The public `Catalog`: an outline in memory, and the files that its objects' text is in.

use std::collections::BTreeMap;
use std::fmt;
use std::io::{self, Write};
use std::path::Path;
use std::sync::Arc;

use rayon::prelude::*;
use serde_json::value::RawValue;

use super::batches::convert_in_batches;
use super::directory;
use super::file::{CatalogFile, FileContent};
use super::ignore_files::without_ignored;
use super::read::read_outline;
use crate::base::error::{Error, Result};
use crate::base::limits::Limits;
use crate::disk::Spool;
use crate::lint::report::Report;
use crate::lint::validator::{Subject, Validator};
use crate::olm::catalog::split::Piece;
use crate::olm::catalog::write::Migration;
use crate::olm::catalog::{
    CatalogFault, CatalogFilter, CatalogOutline, Choice, FaultKind, Object, ReadDepth, read_piece,
};

/// A file-based catalog: the packages, channels and bundles that OLM offers on a cluster.
///
/// Only an outline is held in memory, however large the catalog is. The rest is read from its
/// files again when it is written, so they must not change meanwhile. Clones are cheap.
///
/// A broken file does not make loading fail: [`Validator::validate_catalog`] reports it.
///
/// ```no_run
/// use olm_bundle::{Catalog, CatalogFilter, Validator};
///
/// let catalog = Catalog::from_dir("catalog")?;
/// assert!(Validator::new().validate_catalog(&catalog).passed());
///
/// let heads = catalog.filter(&CatalogFilter::new().package("widget-operator").heads_only())?;
/// heads.write_json(std::io::stdout().lock())?;
/// # Ok::<(), olm_bundle::Error>(())
/// ```
#[derive(Clone)]
pub struct Catalog {
    outline: Arc<CatalogOutline>,
    files: Arc<[CatalogFile]>,
    limits: Limits,
}

impl fmt::Debug for Catalog {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let packages: Vec<&str> = self.packages().collect();
        f.debug_struct("Catalog")
            .field("packages", &packages)
            .finish_non_exhaustive()
    }
}

impl Catalog {
    /// Loads every file below `directory` as JSON or YAML, unless an `.indexignore` lists it.
    ///
    /// Fails if a file cannot be read or is beyond a limit, but not because the catalog is invalid.
    pub fn from_dir(directory: impl AsRef<Path>) -> Result<Self> {
        Self::from_directory(directory.as_ref(), ReadDepth::Thorough, Limits::default())
    }

    /// The names of its packages, sorted.
    pub fn packages(&self) -> impl Iterator<Item = &str> {
        self.outline.packages().into_keys()
    }

    /// The part of this catalog that a filter keeps.
    ///
    /// Fails if the filter names a package or channel that does not exist, leaves no package, or
    /// leaves a package without its default channel.
    pub fn filter(&self, filter: &CatalogFilter) -> Result<Self> {
        let choice = filter.choose(&self.outline.packages())?;
        Ok(self.narrowed(&choice))
    }

    /// Writes the catalog as a stream of JSON objects, in the order and form of `opm render`.
    ///
    /// Fails if a file cannot be read again, or `out` cannot be written. It also fails, before
    /// anything is written, if a file holds something that is no object and would be lost.
    pub fn write_json(&self, mut out: impl Write) -> Result<()> {
        self.outline.refuse_lost_objects()?;

        let mut objects: Vec<&Object> = self.outline.objects.iter().collect();
        objects.sort_by_key(|object| object.order());

        convert_in_batches(
            &objects,
            |object| self.indented_json_of(object, Migration::None),
            |texts| out.write_all(texts.concat().as_bytes()).map_err(unwritable),
        )?;
        out.flush().map_err(unwritable)
    }

    pub(crate) fn from_directory(root: &Path, depth: ReadDepth, limits: Limits) -> Result<Self> {
        Self::from_files(directory::files(root, &limits)?, depth, limits)
    }

    /// `files` are by their paths from the catalog's root.
    pub(crate) fn from_files(
        files: BTreeMap<String, FileContent>,
        depth: ReadDepth,
        limits: Limits,
    ) -> Result<Self> {
        let files = without_ignored(files)?;
        let outline = read_outline(&files, depth, &limits)?;
        Ok(Self {
            outline: Arc::new(outline),
            files: files.into(),
            limits,
        })
    }

    /// A catalog with one file, which has these objects. Each is JSON.
    pub(crate) fn of_objects(path: &str, objects: &[String], limits: Limits) -> Result<Self> {
        let mut spool = Spool::default();
        for object in objects {
            spool.append(object.as_bytes())?;
            spool.append(b"\n")?;
        }

        let range = 0..spool.len();
        let file = (path.to_owned(), FileContent::Spooled { spool, range });
        Self::from_files(BTreeMap::from([file]), ReadDepth::Thorough, limits)
    }

    /// The same catalog with some files replaced or added. Nothing is written.
    pub(crate) fn with_files(&self, changed: &BTreeMap<String, Vec<u8>>) -> Result<Self> {
        let old = self.files.iter();
        let mut files: BTreeMap<_, _> = old
            .map(|file| (file.path.clone(), file.content.clone()))
            .collect();
        for (path, bytes) in changed {
            files.insert(path.clone(), FileContent::of_bytes(bytes)?);
        }
        Self::from_files(files, ReadDepth::Thorough, self.limits)
    }

    /// In the order of their paths, without those that an `.indexignore` lists.
    pub(crate) fn files(&self) -> &[CatalogFile] {
        &self.files
    }

    /// Records that its image lacks the cache which its command needs in this directory.
    pub(crate) fn with_missing_cache(mut self, directory: Option<String>) -> Self {
        Arc::make_mut(&mut self.outline).missing_cache = directory;
        self
    }

    pub(crate) fn outline(&self) -> &CatalogOutline {
        &self.outline
    }

    /// The part that a choice keeps, with its faults, as it will be written.
    pub(crate) fn narrowed(&self, choice: &Choice) -> Self {
        Self {
            outline: Arc::new(self.outline.narrowed(choice)),
            files: Arc::clone(&self.files),
            limits: self.limits,
        }
    }

    /// One of its objects, with no white space.
    pub(crate) fn json_of(&self, object: &Object, migration: Migration) -> Result<Box<RawValue>> {
        object.to_json(self.text_of(object)?, migration, &self.limits)
    }

    /// One of its objects, as opm prints it.
    pub(crate) fn indented_json_of(&self, object: &Object, migration: Migration) -> Result<String> {
        object.to_indented_json(self.text_of(object)?, migration, &self.limits)
    }

    /// Reads the objects again thoroughly, for a fault that skimming has passed over. Only
    /// one that `counts` is given.
    pub(crate) fn first_skimmed_fault(
        &self,
        counts: fn(&CatalogFault) -> bool,
    ) -> Result<Option<CatalogFault>> {
        let objects = self.outline.objects.par_iter();
        objects
            .filter(|object| !object.extent.is_json)
            .find_map_first(|object| self.refused_fault_in(object, counts).transpose())
            .transpose()
    }

    /// The first fault in an object's whole text that keeps opm from serving it.
    fn refused_fault_in(
        &self,
        object: &Object,
        counts: fn(&CatalogFault) -> bool,
    ) -> Result<Option<CatalogFault>> {
        let extent = &object.extent;
        let piece = Piece {
            bytes: self.text_of(object)?,
            offset: extent.bytes.start,
            lines_before: extent.lines_before,
            is_json: extent.is_json,
        };
        let path = &self.files[extent.file].path;
        let contents = read_piece(path, extent.file, piece, ReadDepth::Thorough, &self.limits)?;

        let mut faults = contents.faults.into_iter().filter(counts);
        Ok(faults.find(|fault| matches!(fault.kind, FaultKind::Syntax | FaultKind::Field)))
    }

    /// An object as it is written in its file.
    fn text_of(&self, object: &Object) -> Result<Vec<u8>> {
        self.files[object.extent.file].read(&object.extent.bytes)
    }
}

fn unwritable(cause: io::Error) -> Error {
    Error::io("write the catalog", &cause)
}

impl Validator {
    /// Checks a catalog with the rules of the group `catalog`. Requires the feature `catalog`.
    ///
    /// The bundles that it names are not pulled, so their contents are not checked.
    pub fn validate_catalog(&self, catalog: &Catalog) -> Report {
        self.run(&Subject::catalog(catalog.outline()))
    }
}
