//! What validation found.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use crate::base::location::Location;
use crate::lint::fix::Fix;
use crate::olm::install::OlmVersion;
use crate::olm::install::prediction::{Fate, Prediction};
use crate::olm::install::v1::heads::HeadVerdict;

/// How much a finding matters.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Severity {
    /// The bundle installs, but something in it is lost, ignored or likely wrong.
    Warning,
    /// operator-sdk, opm, OLM or the API server refuses the bundle, or its image contradicts it.
    Error,
}

impl Severity {
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Warning => "warning",
            Self::Error => "error",
        }
    }
}

impl fmt::Display for Severity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

/// One fault: the rule that found it, where it is, and how to fix it.
///
/// Messages quote the bundle's own text, which may hold control characters. Their wording may
/// change between releases; rule ids do not.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Finding {
    pub(crate) rule: &'static str,
    pub(crate) severity: Severity,
    pub(crate) message: String,
    pub(crate) help: String,
    pub(crate) location: Option<Location>,
    pub(crate) related: Vec<RelatedPlace>,
    /// What the fault comes to on a cluster. The validator ends the message with it.
    pub(crate) fate: Option<Fate>,
    /// Rules that explain this finding, beside those that its rule always yields to.
    pub(crate) yields_to: &'static [&'static str],
    pub(crate) fix: Option<Box<Fix>>,
}

/// A second place that a finding points at.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct RelatedPlace {
    pub(crate) location: Location,
    pub(crate) note: String,
}

impl Finding {
    /// The rule's id, such as `csv/name-invalid`.
    pub fn rule(&self) -> &str {
        self.rule
    }

    /// The severity, after the validator's levels.
    pub fn severity(&self) -> Severity {
        self.severity
    }

    /// What is wrong.
    pub fn message(&self) -> &str {
        &self.message
    }

    /// What to do about it.
    pub fn help(&self) -> &str {
        &self.help
    }

    /// Where it is, unless no file is at fault.
    pub fn location(&self) -> Option<&Location> {
        self.location.as_ref()
    }
}

/// The findings for one bundle, in the order of their files and lines.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Report {
    pub(crate) findings: Vec<Finding>,
    not_run: Vec<NotRun>,
    /// The same, to tell at once whether one is new.
    noted: BTreeSet<NotRun>,
    /// Those of them that are about one value, until they have been made findings.
    pub(crate) undecided_values: Vec<UndecidedValue>,
    /// The positions of the validator's exceptions that removed a finding.
    pub(crate) used_exceptions: Vec<usize>,
    /// Only from `preflight`.
    pub(crate) prediction: Option<Prediction>,
    /// Which OLM it was judged for.
    pub(crate) olm: OlmVersion,
    /// Only for a catalog that is judged for OLM v1.
    pub(crate) heads: Vec<HeadVerdict>,
}

/// A selected check that could not be decided.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct NotRun {
    rule: &'static str,
    reason: String,
}

/// A value that a rule could not judge.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct UndecidedValue {
    pub(crate) rule: &'static str,
    pub(crate) location: Location,
    pub(crate) why: String,
}

impl Report {
    /// Whether there is no error.
    pub fn passed(&self) -> bool {
        self.count(Severity::Error) == 0
    }

    /// Every error and warning.
    pub fn findings(&self) -> &[Finding] {
        &self.findings
    }

    /// Each selected check that could not be decided: its rule, and the reason. These neither pass
    /// nor fail. One that is about a value in a file is also a warning, `check/undecided`.
    pub fn not_run(&self) -> impl Iterator<Item = (&str, &str)> {
        self.not_run
            .iter()
            .map(|check| (check.rule, check.reason.as_str()))
    }

    /// By place, and errors first. Findings that tie stay in the order of their rules.
    pub(crate) fn put_in_order(&mut self) {
        self.findings.sort_by(|a, b| {
            let by_place = a.location.cmp(&b.location);
            by_place.then(b.severity.cmp(&a.severity))
        });
        self.findings.dedup();
    }

    pub(crate) fn note_not_run(&mut self, rule: &'static str, reason: impl Into<String>) {
        let entry = NotRun {
            rule,
            reason: reason.into(),
        };
        if self.noted.insert(entry.clone()) {
            self.not_run.push(entry);
        }
    }

    /// Adds what another report on the same bundle has.
    pub(crate) fn absorb(&mut self, other: Self) {
        self.findings.extend(other.findings);
        self.not_run.extend(other.not_run);
        self.noted.extend(other.noted);
        self.used_exceptions.extend(other.used_exceptions);
        self.put_in_order();
    }

    pub(crate) fn counts_by_rule(&self) -> BTreeMap<(&'static str, Severity), usize> {
        let mut counts = BTreeMap::new();
        for finding in &self.findings {
            *counts.entry((finding.rule, finding.severity)).or_default() += 1;
        }
        counts
    }

    pub(crate) fn count(&self, severity: Severity) -> usize {
        self.findings
            .iter()
            .filter(|finding| finding.severity == severity)
            .count()
    }
}
