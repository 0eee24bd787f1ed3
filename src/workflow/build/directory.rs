//! Reads a bundle directory into a draft.

use std::path::Path;

use super::draft::Draft;
use crate::author::dockerfile;
use crate::base::error::Result;
use crate::base::hint::BuildHint;
use crate::base::limits::Limits;
use crate::disk;
use crate::lint::facts::DockerfileLabel;
use crate::olm::bundle::MANIFESTS;
use crate::workflow::check::FileOrigin;
use crate::workflow::input::{self, DirectoryKind};

pub(super) fn read(directory: &Path, limits: Limits) -> Result<Draft> {
    let files = disk::read_bundle(directory, limits)?;
    if !files.is_directory(MANIFESTS) {
        refuse_catalog_or_package(directory, limits)?;
    }

    let mut draft = Draft {
        name: directory.display().to_string(),
        origins: vec![FileOrigin::of_bundle(directory)],
        files,
        ..Draft::default()
    };
    note_dockerfiles_inside(directory, limits, &mut draft)?;
    note_dockerfile_beside(directory, limits, &mut draft)?;
    Ok(draft)
}

/// Validation would take either for a broken bundle, and ask for files that it does not need.
pub(super) fn refuse_catalog_or_package(directory: &Path, limits: Limits) -> Result<()> {
    match input::classify_directory(directory, limits)? {
        DirectoryKind::Catalog => {
            let error = input::catalog_is_no_bundle(directory.display());
            Err(error.with_hint(BuildHint::NameBundleDirectory))
        }
        DirectoryKind::Templates(paths) => Err(input::templates_are_no_catalog(directory, &paths)),
        DirectoryKind::Package(package) => {
            let error = input::package_is_no_bundle(directory, &package);
            Err(error.with_hint(BuildHint::CreateFromVersion))
        }
        DirectoryKind::Bundle | DirectoryKind::FlatVersion | DirectoryKind::Other => Ok(()),
    }
}

/// The user may expect the labels of these Dockerfiles in the image, so a rule compares them.
fn note_dockerfiles_inside(directory: &Path, limits: Limits, draft: &mut Draft) -> Result<()> {
    for name in disk::dockerfiles_inside(directory)? {
        let labels = labels_in(directory, &name, &name, limits)?;
        draft.unused_labels.extend(labels);
    }
    Ok(())
}

fn note_dockerfile_beside(directory: &Path, limits: Limits, draft: &mut Draft) -> Result<()> {
    let Some(path) = disk::dockerfile_beside(directory)? else {
        return Ok(());
    };
    let name = path.file_name().unwrap_or_default().to_string_lossy();

    let parent = disk::directory_of(&path);
    let from_bundle = format!("../{name}");
    let labels = labels_in(parent, &name, &from_bundle, limits)?;
    draft.unused_labels.extend(labels);
    draft.origins.push(FileOrigin {
        part: from_bundle,
        on_disk: path,
    });
    Ok(())
}

/// The labels of the Dockerfile `name` in `directory`. Findings call that file `from_bundle`.
fn labels_in(
    directory: &Path,
    name: &str,
    from_bundle: &str,
    limits: Limits,
) -> Result<Vec<DockerfileLabel>> {
    let files = disk::read_part(directory, name, limits)?;
    match files.file(name).and_then(|bytes| disk::decode_text(bytes)) {
        Some(text) => Ok(dockerfile::labels(from_bundle, &text)),
        None => Ok(Vec::new()),
    }
}
