//! Whether a catalog would be served, and which of its flaws are only warned of.

use crate::base::error::{Error, Result};
use crate::base::hint::MirrorHint;
use crate::base::wording::count;
use crate::lint::report::{Finding, Report, Severity};
use crate::lint::validator::{Subject, Validator};
use crate::olm::catalog::CatalogOutline;

/// The errors with which some clusters serve a catalog all the same: those with an older opm, and
/// those that do not run its image's command.
const WARNED_OF: [&str; 2] = ["catalog/entry-behind-skipped", "catalog/cache-missing"];

/// Whose catalog it is.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum CatalogOwner {
    /// It is a directory, which can be fixed.
    User,
    /// It is an image, whose opm may be of any age. A rebuilt image has the same one.
    Publisher,
}

/// Validates the objects that will be served, as they will be written. Gives the warnings.
///
/// Fails for a flaw that stops every opm or, in the user's own catalog, the newest.
pub(super) fn check(outline: &CatalogOutline, owner: CatalogOwner) -> Result<Vec<String>> {
    let report = validate(outline)?;
    if owner == CatalogOwner::Publisher && report.count(Severity::Error) > 0 {
        refuse_errors(&validate(&outline.as_older_opm_sees_it())?)?;
    } else {
        refuse_errors(&report)?;
    }

    let mut warnings = Vec::new();
    for finding in report.findings() {
        let message = finding.message();
        if WARNED_OF.contains(&finding.rule()) {
            warnings.push(format!(
                "its server may not start: {message} ({})",
                finding.rule()
            ));
        } else if finding.severity() == Severity::Error {
            let place = rule_and_place(finding);
            warnings.push(format!(
                "its own server may accept this, but a newer opm or OLM does not: {message} ({place})"
            ));
        }
    }
    Ok(warnings)
}

fn validate(outline: &CatalogOutline) -> Result<Report> {
    let mut validator = Validator::new()
        // A name that is no image fails by itself, as in a bundle.
        .allow("catalog/image-invalid")?
        // A missing dependency is named, and stops no server.
        .allow("catalog/dependency-unmet")?;
    for rule in WARNED_OF {
        validator = validator.warn(rule)?;
    }
    Ok(validator.run(&Subject::catalog(outline)))
}

fn refuse_errors(report: &Report) -> Result<()> {
    let mut findings = report.findings().iter();
    let Some(first) = findings.find(|finding| finding.severity() == Severity::Error) else {
        return Ok(());
    };

    let errors = count(report.count(Severity::Error), "error");
    let message = format!(
        "the catalog has {errors}, so its server would not start: {} ({})",
        first.message(),
        rule_and_place(first)
    );
    Err(Error::invalid(message).with_hint(MirrorHint::FixOrFilterCatalog))
}

fn rule_and_place(finding: &Finding) -> String {
    match finding.location() {
        Some(location) => format!("{}, {location}", finding.rule()),
        None => finding.rule().to_owned(),
    }
}
