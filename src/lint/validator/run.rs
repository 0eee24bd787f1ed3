//! The one loop over the rules, and the steps that make a report of what they found.

use std::mem;

use super::{Level, Subject, Validator, exceptions, follow_ons, for_v1};
use crate::lint::report::{Finding, Report, Severity};
use crate::lint::rule::{Check, Context, Profile};
use crate::lint::rules::rules;
use crate::olm::bundle::history::{self, Flaw};
use crate::olm::bundle::{BundleFormat, Summary};
use crate::olm::install::OlmVersion;

impl Validator {
    /// Runs the chosen rules on a subject.
    pub(crate) fn run(&self, subject: &Subject<'_>) -> Report {
        let mut report = Report::default();
        self.run_rules(subject, &mut report);
        self.finish(report, subject)
    }

    /// Judges the versions of one package against each other. The reports are in their order.
    pub(crate) fn validate_history(&self, versions: &[&Summary]) -> Vec<Report> {
        let mut flaws_by_version: Vec<Vec<Flaw<'_>>> = Vec::new();
        flaws_by_version.resize_with(versions.len(), Vec::new);

        // These rules are optional, and their graphs take time to build.
        let is_wanted =
            rules().any(|rule| matches!(rule.check, Check::History(_)) && self.selects(rule));
        if is_wanted {
            for (position, flaw) in history::flaws(versions) {
                flaws_by_version[position].push(flaw);
            }
        }

        let mut reports = Vec::new();
        for (version, flaws) in versions.iter().zip(flaws_by_version) {
            reports.push(self.run(&Subject::History { version, flaws }));
        }
        reports
    }

    /// Adds the findings as the rules make them: before levels and exceptions, and in no order.
    pub(super) fn run_rules(&self, subject: &Subject<'_>, report: &mut Report) {
        let is_chart = self.takes_for_chart(subject);
        let chosen = rules().filter(|rule| self.selects(rule) && !(is_chart && rule.skips_charts));

        report.olm = self.options.olm;
        match self.options.olm {
            OlmVersion::V0 => {
                for rule in chosen {
                    subject.apply(rule.check, &mut Context::new(rule, &self.options, report));
                }
            }
            OlmVersion::V1 => for_v1::run(chosen, subject, &self.options, report),
        }
        self.report_undecided(report);

        if let Subject::Catalog { outline, .. } = subject
            && outline.has_unpulled_bundles
        {
            let reason = "the template's images were not pulled, so its bundles are not checked";
            report.note_not_run("catalog/*", reason);
        }
        if let Subject::Bundle(subject) = subject
            && let Some(reason) = subject.gap_in_upgrade()
        {
            report.note_not_run("upgrade/*", reason);
        }
    }

    /// Comes after the other rules, since it reports what they have left.
    fn report_undecided(&self, report: &mut Report) {
        for value in mem::take(&mut report.undecided_values) {
            for rule in rules() {
                if let Check::Undecided(check) = rule.check
                    && self.selects(rule)
                {
                    check(&value, &mut Context::new(rule, &self.options, report));
                }
            }
        }
    }

    /// operator-sdk does not look into what it takes for a Helm chart.
    fn takes_for_chart(&self, subject: &Subject<'_>) -> bool {
        let Subject::Bundle(subject) = subject else {
            return false;
        };
        let bundle = subject.bundle;
        self.options.profile == Profile::OperatorSdk
            && bundle.format_of(bundle.declared_directory()) == BundleFormat::Helm
    }

    pub(super) fn finish(&self, mut report: Report, subject: &Subject<'_>) -> Report {
        exceptions::remove_excepted(&mut report, &self.exceptions, subject);

        // operator-sdk reports every condition that holds.
        if self.options.profile == Profile::Default {
            // An error that the user has made a warning must not hide one that they have not.
            let stays_an_error = |id: &str| self.level_of(id) != Some(Level::Warn);
            follow_ons::remove_explained(&mut report.findings, stays_an_error);
        }

        for finding in &mut report.findings {
            finding.severity = self.severity_of(finding);
            if let Some(fate) = finding.fate {
                finding.message.push_str("; ");
                finding.message.push_str(&fate.described(self.options.olm));
            }
        }

        report.put_in_order();
        report
    }

    fn severity_of(&self, finding: &Finding) -> Severity {
        if self.strict {
            return Severity::Error;
        }
        match self.level_of(finding.rule) {
            Some(Level::Deny) => Severity::Error,
            Some(Level::Warn) => Severity::Warning,
            Some(Level::Allow) | None => finding.severity,
        }
    }
}
