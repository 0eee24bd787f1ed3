//! The steps of `create`: gather the files, validate them, write them, and store the image.

use std::path::{Path, PathBuf};

use super::directories::{CreateDirectories, NewBundle};
use super::request::CreateRequest;
use super::{dockerfile, membership};
use crate::author;
use crate::base::error::{Error, Result};
use crate::base::hint::BuildHint;
use crate::base::wording::quote;
use crate::olm::bundle::Metadata;
use crate::workflow::build::draft::Draft;
use crate::workflow::build::pipeline::{self, Built, OnValidated};
use crate::workflow::session::Session;

/// Nothing is written or stored unless the new bundle is valid.
pub(crate) fn create(
    session: &Session,
    request: &CreateRequest,
    on_validated: OnValidated<'_>,
) -> Result<Built> {
    let source = source_directory(request)?;
    let directories = CreateDirectories::read(session, &source, request.output.as_deref())?;
    if !request.may_replace() {
        directories.check_output_is_free()?;
    }

    let writes_files = request.is_for_files_only()
        || request.output.is_some()
        || (request.overwrite && directories.output_has_manifests());
    let mut bundle = directories.new_bundle()?;
    if writes_files {
        directories.sort_other_manifests(&mut bundle)?;
    }
    annotate(session, request, &directories, &mut bundle)?;

    let draft = Draft {
        name: source.display().to_string(),
        origins: directories.origins(),
        files: bundle.files.clone(),
        ..Draft::default()
    };
    let validated = draft.validate(session, &request.image)?;
    on_validated(&validated.outcome);
    if !validated.outcome.passed() {
        return Ok(Built::invalid(validated.outcome));
    }
    let image = validated.make_image(&request.image)?;

    if writes_files {
        directories.write(&bundle)?;
        if request.is_for_files_only() || (request.overwrite && dockerfile::exists()?) {
            dockerfile::write(session, &bundle.files, &directories.output)?;
        }
    }

    let destinations = request.goal.destinations();
    pipeline::store(session, &image, &destinations, &[])?;
    Ok(Built {
        validation: validated.outcome,
        digest: Some(image.digest()),
        stored_at: destinations,
    })
}

fn source_directory(request: &CreateRequest) -> Result<PathBuf> {
    if let Some(source) = &request.source {
        return Ok(source.clone());
    }

    let package = match &request.membership.package {
        Some(package) => package.clone(),
        None => membership::working_directory_name()?,
    };
    Ok(Path::new("deploy/olm-catalog")
        .join(package)
        .join("manifests"))
}

/// Writes the package and the channels into the new bundle's annotations.
fn annotate(
    session: &Session,
    request: &CreateRequest,
    directories: &CreateDirectories<'_>,
    bundle: &mut NewBundle,
) -> Result<()> {
    let existing = Metadata::read(&bundle.files)?;
    let values = membership::decide(request, &existing, directories, session.limits)?.annotations();

    if !request.may_replace() {
        check_nothing_changes(&existing, &values, &directories.output)?;
    }
    author::annotations::set(&mut bundle.files, &values)
}

fn check_nothing_changes(
    existing: &Metadata,
    values: &[(&str, String)],
    output: &Path,
) -> Result<()> {
    let Some(annotations) = existing.annotations() else {
        return Ok(());
    };

    for (key, value) in values {
        if annotations.value(key).is_some_and(|old| old != value) {
            let file = output.join(annotations.node().document().path());
            let message = format!(
                "{} gives `{key}` another value than {}",
                file.display(),
                quote(value)
            );
            return Err(Error::invalid(message).with_hint(BuildHint::OverwriteAnnotation));
        }
    }
    Ok(())
}
