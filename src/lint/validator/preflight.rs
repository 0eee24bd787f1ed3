//! Validation for one cluster: the offline rules for its version, and the rules `cluster/*`.
//!
//! The caller repeats `ask_cluster` until every question has an answer (`Answers::settle`), and
//! then calls `preflight` once.

use super::{Subject, Validator};
use crate::lint::facts::Facts;
use crate::lint::report::{Report, Severity};
use crate::olm::install::Install;
use crate::olm::install::v0::prediction::Prediction;

impl Validator {
    /// Puts to the install's `Answers` every question that `preflight` will, as far as the answers
    /// so far allow. Only the cluster rules run, since the others ask nothing.
    pub(crate) fn ask_cluster(install: &Install<'_>) {
        let validator = Self::new().for_cluster(install);
        validator.run_rules(&Subject::Install(install), &mut Report::default());
    }

    /// The findings, with a prediction of what OLM would make of the bundle.
    pub(crate) fn preflight(&self, install: &Install<'_>) -> Report {
        let mut report = self.clone().for_cluster(install).judge(install);
        report.prediction = Some(predict(install));
        report
    }

    /// The version that a cluster tells comes before one that the user gave.
    fn for_cluster(mut self, install: &Install<'_>) -> Self {
        if let Some(version) = install.facts.version() {
            self.options.k8s_version = Some(version.to_owned());
        }
        self
    }

    /// Both sets of rules fill one report, so that a finding of one can yield to the other's.
    fn judge(&self, install: &Install<'_>) -> Report {
        let offline = Subject::bundle(install.bundle, Facts::default());
        let on_cluster = Subject::Install(install);

        let mut report = Report::default();
        self.run_rules(&offline, &mut report);
        self.run_rules(&on_cluster, &mut report);
        self.finish(report, &on_cluster)
    }
}

/// The user's levels and exceptions change nothing on the cluster, so this has none of them.
fn predict(install: &Install<'_>) -> Prediction {
    let report = Validator::new().for_cluster(install).judge(install);
    let first_fate = report
        .findings()
        .iter()
        .filter(|finding| finding.severity == Severity::Error)
        .filter_map(|error| error.fate)
        .min();

    match first_fate {
        Some(fate) => fate.prediction(),
        None if report.passed() && install.facts.unknowns().is_empty() => Prediction::SUCCEEDS,
        None => Prediction::UNKNOWN,
    }
}
