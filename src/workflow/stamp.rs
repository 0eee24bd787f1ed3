//! Writes a release into a bundle on disk: its CSV, its annotations and its Dockerfiles.

use std::path::{Path, PathBuf};

use crate::author::stamp::{CsvStamp, stamp_csv};
use crate::author::{annotations, dockerfile};
use crate::base::error::{Error, Result};
use crate::base::hint::Hint;
use crate::disk::{self, WantedFile};
use crate::lint::report::Report;
use crate::lint::validator::Validator;
use crate::olm::bundle::Bundle;
use crate::olm::bundle::annotations::PACKAGE;
use crate::workflow::check::Outcome;
use crate::workflow::input;
use crate::workflow::session::Session;

pub(crate) struct StampRequest<'a> {
    pub(crate) directory: &'a Path,
    pub(crate) csv: CsvStamp,
    /// Keys and values for `metadata/annotations.yaml`, and for the Dockerfiles' labels.
    pub(crate) annotations: Vec<(&'static str, String)>,
}

pub(crate) struct Stamped {
    /// The findings that the new values have brought. With an error among them, no file changes.
    pub(crate) new_findings: Outcome,
    pub(crate) changed: Vec<PathBuf>,
}

pub(crate) fn stamp(session: &Session, request: &StampRequest<'_>) -> Result<Stamped> {
    let (directory, limits) = (request.directory, &session.limits);
    let about_bundle = |error: Error| error.about(directory.display());
    let before = input::read_bundle_to_edit(directory, *limits)?;

    let csv = before.readable_csv()?;
    let stamped = stamp_csv(csv, &request.csv, limits).map_err(about_bundle)?;
    let mut edited = vec![(csv.manifest.path(), stamped)];

    let mut files = Vec::new();
    if !request.annotations.is_empty() {
        let Some(existing) = before.annotations() else {
            let error = Error::invalid("it has no annotations that can be read");
            return Err(about_bundle(error.with_hint(Hint::Validate)));
        };
        let document = existing.node().document();
        let stamped = annotations::stamp(document, &request.annotations, limits);
        edited.push((document.path(), stamped.map_err(about_bundle)?));

        for path in disk::dockerfiles_of(directory)? {
            files.extend(relabelled(path, &request.annotations)?);
        }
    }

    let after = before.with_files(edited.clone())?;
    for (path, bytes) in edited {
        let path = directory.join(path);
        files.push(WantedFile { path, bytes });
    }

    let report = new_findings(&before, &after);
    if !report.passed() {
        files.clear();
    }
    let changed = disk::write_together(&files)?;

    Ok(Stamped {
        new_findings: Outcome::of_directory(directory, report),
        changed: changed.into_iter().map(Path::to_owned).collect(),
    })
}

/// `None` for a Dockerfile that builds something else, such as the operator.
fn relabelled(path: PathBuf, labels: &[(&str, String)]) -> Result<Option<WantedFile>> {
    let name = path.display().to_string();
    let (byte_order_mark, mut text) = disk::read_text_and_mark(&path)?;

    // A bundle's Dockerfile that does not parse must not be passed over.
    if !text.contains(PACKAGE) {
        return Ok(None);
    }
    for (key, value) in labels {
        text = dockerfile::set_label(&name, &text, key, value)?;
    }

    let bytes = [byte_order_mark, text.as_bytes()].concat();
    Ok(Some(WantedFile { path, bytes }))
}

/// The findings of the rules that had none before.
fn new_findings(before: &Bundle, after: &Bundle) -> Report {
    let validator = Validator::new();
    let old = validator.validate(before).counts_by_rule();

    let mut report = Report::default();
    report.findings = validator.validate(after).findings;
    report
        .findings
        .retain(|finding| !old.contains_key(&(finding.rule, finding.severity)));
    report
}
