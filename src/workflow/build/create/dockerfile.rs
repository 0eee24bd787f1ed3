//! Writes `bundle.Dockerfile` in the working directory, for those who build with a container tool.

use std::collections::BTreeMap;
use std::path::{MAIN_SEPARATOR, Path, PathBuf};

use crate::author::dockerfile;
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::files::{self, Files};
use crate::base::hint::BuildHint;
use crate::disk::{self, Access};
use crate::olm::bundle::{MANIFESTS, METADATA, Metadata, annotations};
use crate::workflow::session::Session;

const FILE_NAME: &str = "bundle.Dockerfile";

pub(super) fn exists() -> Result<bool> {
    disk::exists(Path::new(FILE_NAME))
}

/// `files` are those of the bundle, which has been written to `output`.
pub(super) fn write(session: &Session, files: &Files, output: &Path) -> Result<()> {
    let metadata = Metadata::read(files)?;

    let output = from_working_directory(output)?;
    if output.split('/').next() == Some("..") {
        let message = format!(
            "{output} is outside the working directory, where no build of {FILE_NAME} can copy from"
        );
        let directory = output.clone();
        session
            .observer
            .warn_with_hint(&message, BuildHint::BuildWithoutDockerfile { directory });
    }

    let mut copies = Vec::new();
    for name in [MANIFESTS, METADATA, &metadata.scorecard_directory()] {
        if files.is_directory(name) {
            copies.push((files::join(&output, name), name.to_owned()));
        }
    }

    let mut labels = users_own_labels()?;
    if let Some(annotations) = metadata.annotations() {
        labels.extend(annotations.labels());
    }

    let text = dockerfile::write(&labels, &copies);
    disk::write_file(Path::new(FILE_NAME), text.as_bytes(), Access::Usual)?;
    session.observer.note(&format!("Wrote {FILE_NAME}"));
    Ok(())
}

/// The labels that the user has added to the Dockerfile that is being replaced.
fn users_own_labels() -> Result<BTreeMap<String, String>> {
    let text = match disk::read_text(Path::new(FILE_NAME)) {
        Ok(text) => text,
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(BTreeMap::new()),
        // Replacing a file that cannot be read would lose its labels.
        Err(error) => return Err(error),
    };

    let labels = dockerfile::labels(FILE_NAME, &text)
        .into_iter()
        .filter(|label| !label.key.starts_with(annotations::PREFIX))
        .map(|label| (label.key, label.value));
    Ok(labels.collect())
}

/// A directory that exists, as a relative path with `/` between its parts.
fn from_working_directory(directory: &Path) -> Result<String> {
    let target = real_path(directory)?;
    let base = real_path(Path::new("."))?;

    let relative = pathdiff::diff_paths(&target, base).unwrap_or(target);
    Ok(relative.to_string_lossy().replace(MAIN_SEPARATOR, "/"))
}

fn real_path(path: &Path) -> Result<PathBuf> {
    path.canonicalize()
        .map_err(|cause| Error::io(format_args!("find {}", path.display()), &cause))
}
