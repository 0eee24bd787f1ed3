//! The result of validating one target.

use std::collections::BTreeMap;
use std::path::{Component, MAIN_SEPARATOR, Path, PathBuf};

use crate::base::error::Result;
use crate::lint::report::{Finding, Report};
use crate::oci::store::Address;

/// What came of one target.
pub(crate) struct Outcome {
    /// The argument as typed, or the path found under it.
    pub(crate) target: String,
    /// Where its files are on disk. An image has none.
    pub(crate) origins: FileOrigins,
    pub(crate) is_catalog: bool,
    pub(crate) result: Result<Report>,
}

/// Where a part of a bundle is on disk, so that findings can point there.
pub(crate) struct FileOrigin {
    /// The part's path in the bundle. The empty path is the whole bundle.
    pub(crate) part: String,
    pub(crate) on_disk: PathBuf,
}

impl FileOrigin {
    pub(crate) fn of_bundle(directory: &Path) -> Self {
        Self {
            part: String::new(),
            on_disk: directory.to_owned(),
        }
    }
}

/// The origins of a bundle's parts. A later one is narrower, or has replaced the files of an earlier.
#[derive(Default)]
pub(crate) struct FileOrigins {
    in_order: Vec<FileOrigin>,
    /// The position of the last for each part.
    positions: BTreeMap<PathBuf, usize>,
}

impl From<Vec<FileOrigin>> for FileOrigins {
    fn from(in_order: Vec<FileOrigin>) -> Self {
        let parts = in_order.iter().map(|origin| PathBuf::from(&origin.part));
        Self {
            positions: parts.zip(0..).collect(),
            in_order,
        }
    }
}

impl FileOrigins {
    fn of_file(&self, file: &Path) -> Option<&FileOrigin> {
        let last = file
            .ancestors()
            .filter_map(|part| self.positions.get(part))
            .max()?;
        Some(&self.in_order[*last])
    }
}

impl Outcome {
    /// For the bundle at a location, as the user typed it.
    pub(crate) fn of_bundle_at(target: &str, result: Result<Report>) -> Self {
        let mut origins = Vec::new();
        if let Ok(Address::Directory(directory)) = Address::parse(target) {
            origins.push(FileOrigin::of_bundle(&directory));
        }

        Self {
            target: target.to_owned(),
            origins: origins.into(),
            is_catalog: false,
            result,
        }
    }

    pub(crate) fn of_directory(directory: &Path, report: Report) -> Self {
        Self {
            origins: vec![FileOrigin::of_bundle(directory)].into(),
            ..Self::of_files(&directory.display().to_string(), report)
        }
    }

    /// For files whose findings name them by their own paths.
    pub(crate) fn of_files(target: &str, report: Report) -> Self {
        Self {
            target: target.to_owned(),
            origins: FileOrigins::default(),
            is_catalog: false,
            result: Ok(report),
        }
    }

    pub(crate) fn is_on_disk(&self) -> bool {
        !self.origins.in_order.is_empty()
    }

    pub(crate) fn passed(&self) -> bool {
        self.result.as_ref().is_ok_and(Report::passed)
    }

    /// None for a target that could not be read.
    pub(crate) fn findings(&self) -> &[Finding] {
        self.result.as_ref().map_or(&[], Report::findings)
    }

    pub(crate) fn not_run(&self) -> impl Iterator<Item = (&str, &str)> {
        self.result.iter().flat_map(Report::not_run)
    }

    /// Where a finding is, in words that stand alone.
    pub(crate) fn place_of(&self, finding: &Finding) -> String {
        let Some(location) = finding.location() else {
            return self.target.clone();
        };

        let file = match self.path_on_disk(location.file()) {
            Some(path) => path,
            None => format!("{}: {}", self.target, location.file()),
        };
        format!("{file}:{}:{}", location.line(), location.column())
    }

    /// The path from the working directory of one of the bundle's files, with `/` between its
    /// parts. A file in an image has none.
    pub(crate) fn path_on_disk(&self, file: &str) -> Option<String> {
        let origin = self.origins.of_file(Path::new(file))?;
        let inside = Path::new(file).strip_prefix(&origin.part).ok()?;
        Some(shown_path(&origin.on_disk.join(inside)))
    }
}

fn shown_path(path: &Path) -> String {
    let without_dots: PathBuf = path
        .components()
        .filter(|part| *part != Component::CurDir)
        .collect();
    without_dots.to_string_lossy().replace(MAIN_SEPARATOR, "/")
}
