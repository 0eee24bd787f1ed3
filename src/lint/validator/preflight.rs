//! Validation for one cluster: the offline rules for its version, and the rules `cluster/*`.
//!
//! The caller repeats `ask_cluster` until every question has an answer (`Answers::settle`), and
//! then calls `preflight` once.

use super::{Subject, Validator, on_cluster};
use crate::lint::facts::Facts;
use crate::lint::report::{Report, Severity};
use crate::lint::rule::Profile;
use crate::olm::install::prediction::{Fate, Prediction};
use crate::olm::install::{Install, OlmVersion};

impl Validator {
    /// Puts to the install's `Answers` every question that `preflight` will, as far as the answers
    /// so far allow. Only the cluster rules run, since the others ask nothing.
    pub(crate) fn ask_cluster(&self, install: &Install<'_>) {
        let validator = self.without_levels().for_cluster(install);
        validator.run_rules(&Subject::Install(install), &mut Report::default());
    }

    /// The findings, with a prediction of what OLM would make of the bundle.
    pub(crate) fn preflight(&self, install: &Install<'_>) -> Report {
        let mut report = self.clone().for_cluster(install).judge(install);
        report.prediction = Some(predict(self.without_levels(), install));
        report
    }

    /// The user's profile, levels and exceptions change nothing on the cluster.
    fn without_levels(&self) -> Self {
        let mut plain = Self::new();
        plain.options.olm = self.options.olm;
        plain.options.install = self.options.install.clone();
        plain
    }

    /// The version that a cluster tells comes before one that the user gave.
    fn for_cluster(mut self, install: &Install<'_>) -> Self {
        if let Some(version) = install.facts.version() {
            self.options.k8s_version = Some(version.to_owned());
        }
        if install.olm == OlmVersion::V1 {
            self.options.install = self.options.install.on_cluster(install);
        }
        self
    }

    /// Both sets of rules fill one report, so that a finding of one can yield to the other's.
    fn judge(&self, install: &Install<'_>) -> Report {
        let offline = Subject::bundle(install.bundle, Facts::default());
        let live = Subject::Install(install);

        let mut report = Report::default();
        self.run_rules(&offline, &mut report);
        if self.options.profile == Profile::Default {
            on_cluster::adjust(&mut report.findings, install);
        }

        self.run_rules(&live, &mut report);
        self.finish(report, &live)
    }
}

fn predict(validator: Validator, install: &Install<'_>) -> Prediction {
    let report = validator.for_cluster(install).judge(install);
    let first_fate = report
        .findings()
        .iter()
        .filter(|finding| finding.severity == Severity::Error)
        .filter_map(|error| error.fate)
        .min();

    match first_fate {
        Some(fate) => fate.prediction(install.olm),
        None if report.passed() && is_all_checked(&report, install) => match install.olm {
            OlmVersion::V0 => Prediction::SUCCEEDS,
            OlmVersion::V1 => Prediction::INSTALLED,
        },
        None => Prediction::UNKNOWN,
    }
}

/// Whether every check that bears on the install was decided. Examples are no part of it.
fn is_all_checked(report: &Report, install: &Install<'_>) -> bool {
    let mut findings = report.findings().iter();

    install.facts.unknowns().is_empty()
        && findings.all(|finding| finding.fate != Some(Fate::Undecided))
        && report
            .not_run()
            .all(|(rule, _)| rule.starts_with("example/"))
}

#[cfg(test)]
mod tests {
    use crate::lint::report::Report;
    use crate::lint::rule::example::*;
    use crate::lint::testing::case::Case;

    use super::Prediction;

    fn preflight(edits: &[Edit]) -> Report {
        Case::new(&[&[Edit::Cluster("")], edits].concat()).report()
    }

    #[test]
    fn what_only_operator_sdk_refuses_installs_with_a_warning() {
        let owned_again = "{name: widgets.acme.example, version: v1, kind: Widget}";
        for edit in [
            SERVICE.set("/metadata/namespace", "other"),
            CRD.set("/metadata/namespace", "other"),
            CSV.set("/spec/minKubeVersion", "v1.21.0"),
            CSV.set("/spec/customresourcedefinitions/owned/-", owned_again),
            CSV.remove("/spec/displayName"),
            OWNED.set("kind", "Gadget"),
            Edit::Copy(CRD.file, EXTRA.file),
            Edit::Write("manifests/README.md", "Notes: see: there"),
            Edit::Write("manifests/.keep", ""),
            EXTRA.write("{apiVersion: v1, kind: ConfigMap, metadata: {generateName: a-}}"),
            CSV_ANNOTATIONS.set("alm-examples", "'['"),
        ] {
            let report = preflight(&[edit]);
            assert!(
                report.passed() && !report.findings().is_empty(),
                "{report:#?}"
            );
            assert_eq!(report.prediction, Some(Prediction::SUCCEEDS), "{edit:?}");

            let report = preflight(&[edit, Edit::OperatorSdkProfile]);
            assert!(!report.passed(), "{edit:?}");
        }
    }

    #[test]
    fn the_other_faults_of_the_same_rules_stay_errors() {
        for edit in [
            CRD.set("/metadata/labels", "{team: a b}"),
            CSV.set("/spec/minKubeVersion", "'1.21'"),
            CRD_VERSION.set("name", "v2"),
            EXTRA.write("kind: ConfigMap\n data: broken"),
            EXTRA.write("{apiVersion: v1, kind: ConfigMap, metadata: {}}"),
            CSV.remove("/spec/install/spec/deployments"),
        ] {
            let report = preflight(&[edit]);
            assert!(!report.passed(), "{edit:?}");
            assert_ne!(report.prediction, Some(Prediction::SUCCEEDS), "{edit:?}");
        }
    }

    #[test]
    fn success_is_not_predicted_past_a_forbidden_list() {
        for plural in ["subscriptions", "clusterserviceversions", "resourcequotas"] {
            let report = preflight(&[Edit::Forbidden(plural)]);
            assert!(report.passed(), "{report:#?}");
            assert_eq!(report.prediction, Some(Prediction::UNKNOWN), "{plural}");
        }
    }
}
