//! Checks a generated CSV by itself, as operator-sdk does. All else is left to `validate`.

use std::sync::Arc;

use crate::base::error::Result;
use crate::base::files::{Entry, Files};
use crate::base::limits::Limits;
use crate::lint::report::{Report, Severity};
use crate::lint::validator::Validator;
use crate::olm::bundle::{Bundle, Manifest};

/// A CSV with errors is never written, so those that its base has too are shown there.
pub(super) fn errors_in_csv(
    path: &str,
    text: &str,
    base: Option<&Manifest>,
    limits: &Limits,
) -> Result<Report> {
    let mut files = Files::new(*limits);
    files.insert(path, Entry::File(text.to_owned().into()))?;
    let bundle = Bundle::parse(files, None)?;

    let mut report = errors_in(&bundle);
    if let Some(base) = base.filter(|_| !report.passed()) {
        let base = Manifest::new(base.root().to_document(|_| false));
        let of_base = errors_in(&bundle.with_manifests(vec![Arc::new(base)])).findings;

        for finding in &mut report.findings {
            if let Some(same) = of_base.iter().find(|old| old.message == finding.message) {
                finding.location.clone_from(&same.location);
            }
        }
    }
    Ok(report)
}

fn errors_in(bundle: &Bundle) -> Report {
    let mut report = Validator::new().operator_sdk_profile().validate(bundle);
    report
        .findings
        .retain(|finding| finding.severity == Severity::Error && finding.rule.starts_with("csv/"));
    report
}
