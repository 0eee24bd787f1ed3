//! The user's exceptions: findings that are accepted in some files, objects or packages.

use std::collections::{BTreeMap, BTreeSet};

use wildmatch::WildMatch;

use super::{Pattern, Subject};
use crate::base::location::Location;
use crate::lint::report::{Finding, Report};
use crate::olm::bundle::{Bundle, CSV_KIND};

/// Removes the findings of some rules in some places. `*` and `?` are wildcards.
#[derive(Clone, Debug)]
pub(crate) struct Exception {
    pub(crate) rules: Pattern,
    /// A path from the bundle's root.
    pub(crate) file: Option<WildMatch>,
    /// `Kind/name`.
    pub(crate) object: Option<WildMatch>,
    pub(crate) package: Option<WildMatch>,
    /// Where the exception is written, as `file:line`.
    pub(crate) origin: String,
}

/// Removes the findings that an exception covers, and notes which exceptions were of use.
pub(super) fn remove_excepted(
    report: &mut Report,
    exceptions: &[Exception],
    subject: &Subject<'_>,
) {
    if exceptions.is_empty() || report.findings.is_empty() {
        return;
    }

    let mut positions_by_file: BTreeMap<Option<String>, Vec<usize>> = BTreeMap::new();
    for (position, exception) in exceptions.iter().enumerate() {
        positions_by_file
            .entry(exception.only_file())
            .or_default()
            .push(position);
    }

    let mut used = BTreeSet::new();
    let mut kept = Vec::new();
    for finding in std::mem::take(&mut report.findings) {
        let file = finding
            .location()
            .map(|location| location.file().to_owned());
        let candidates = [None, file]
            .into_iter()
            .filter_map(|file| positions_by_file.get(&file))
            .flatten();
        let covering: Vec<usize> = candidates
            .copied()
            .filter(|&position| exceptions[position].covers(&finding, subject))
            .collect();

        if covering.is_empty() {
            kept.push(finding);
        }
        used.extend(covering);
    }
    report.findings = kept;
    report.used_exceptions.extend(used);
}

impl Exception {
    /// Its file, unless it names none or has a wildcard.
    fn only_file(&self) -> Option<String> {
        let pattern = self.file.as_ref()?.to_string();
        (!pattern.contains(['*', '?'])).then_some(pattern)
    }

    fn covers(&self, finding: &Finding, subject: &Subject<'_>) -> bool {
        let file = finding.location().map(Location::file);
        self.rules.matches(finding.rule())
            && holds(self.file.as_ref(), file)
            && holds(self.package.as_ref(), package_of(subject))
            && holds(self.object.as_ref(), object_in(subject, file).as_deref())
    }
}

/// A condition that the exception does not have holds for anything.
fn holds(condition: Option<&WildMatch>, text: Option<&str>) -> bool {
    match condition {
        Some(pattern) => text.is_some_and(|text| pattern.matches(text)),
        None => true,
    }
}

fn package_of<'a>(subject: &Subject<'a>) -> Option<&'a str> {
    match subject {
        Subject::History { version, .. } => version.package.as_deref(),
        _ => bundle_of(subject)?.package(),
    }
}

/// The object in a file, as `Kind/name`.
fn object_in(subject: &Subject<'_>, file: Option<&str>) -> Option<String> {
    if let Subject::History { version, .. } = subject {
        return Some(format!("{CSV_KIND}/{}", version.name));
    }

    let manifest = bundle_of(subject)?.manifest_at(file?)?;
    Some(format!(
        "{}/{}",
        manifest.kind(),
        manifest.metadata().name()
    ))
}

fn bundle_of<'a>(subject: &Subject<'a>) -> Option<&'a Bundle> {
    match subject {
        Subject::Bundle(subject) => Some(subject.bundle),
        Subject::Install(install) => Some(install.bundle),
        Subject::Package(_) | Subject::History { .. } | Subject::Catalog { .. } => None,
    }
}
