//! Selects rules, runs them and puts their findings in order.

#[cfg(test)]
mod examples;

use std::collections::BTreeSet;

use crate::bundle::Bundle;
use crate::facts::Facts;
use crate::report::{Report, Severity};
use crate::rule::{Check, Context, Options, Profile, Rule, When};
use crate::rules::rules;
use crate::source::Location;

/// A choice of rules and their options. One validator can check many bundles, from many threads.
///
/// ```
/// use olm_bundle::{Bundle, Validator};
///
/// let report = Validator::new().validate(&Bundle::from_dir("fixtures/widget")?);
/// for finding in report.findings() {
///     println!("{}: {}", finding.rule(), finding.message());
/// }
/// assert!(report.passed());
/// # Ok::<(), olm_bundle::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct Validator {
    options: Options,
}

impl Validator {
    /// The default profile: an error is whatever operator-sdk, opm, OLM or the API server refuses.
    pub fn new() -> Self {
        Self::default()
    }

    /// Runs only operator-sdk's rules, and gives its verdicts.
    #[must_use]
    pub fn operator_sdk_profile(mut self) -> Self {
        self.options.profile = Profile::OperatorSdk;
        self
    }

    /// Runs the chosen rules. This reads no file and uses no network.
    pub fn validate(&self, bundle: &Bundle) -> Report {
        self.validate_with(bundle, Facts::default())
    }

    pub(crate) fn validate_with(&self, bundle: &Bundle, facts: Facts<'_>) -> Report {
        let mut report = Report::default();
        // operator-sdk does not look into what it takes for a Helm chart.
        let is_chart =
            self.options.profile == Profile::OperatorSdk && bundle.media_type_of(bundle.declared_directory()) == "helm";
        for rule in rules().filter(|rule| self.selects(rule)) {
            if !(is_chart && matches!(rule.group(), "object" | "bundle" | "csv" | "crd")) {
                run(rule.check, bundle, facts, &mut Context::new(rule, &self.options, &mut report));
            }
        }
        self.finish(report)
    }

    fn selects(&self, rule: &Rule) -> bool {
        match rule.when {
            When::Always => true,
            When::DefaultProfile => self.options.profile == Profile::Default,
        }
    }

    fn finish(&self, mut report: Report) -> Report {
        if self.options.profile == Profile::Default {
            tell_each_fault_once(&mut report);
        }
        report.findings.sort_by(|a, b| (&a.location, b.severity).cmp(&(&b.location, a.severity)));
        report.findings.dedup();
        report
    }
}

fn run(check: Check, bundle: &Bundle, facts: Facts<'_>, cx: &mut Context<'_>) {
    match check {
        Check::Bundle(check) => check(bundle, cx),
        Check::Layout(_) if bundle.is_flat() => {}
        Check::Layout(check) => check(bundle, cx),
        Check::Csv(check) => bundle.csvs().for_each(|csv| check(csv, cx)),
        Check::Content(check) => bundle.csv().into_iter().for_each(|csv| check(bundle, csv, cx)),
        Check::Crd(check) => bundle.crds().for_each(|crd| check(crd, cx)),
        Check::File(check) => bundle.manifests().for_each(|manifest| check(manifest, cx)),
        Check::Object(check) => bundle.objects().for_each(|object| check(object, cx)),
        Check::Image(check) => bundle.image().into_iter().for_each(|image| check(bundle, image, cx)),
        Check::Dockerfile(check) => check(bundle, facts.dockerfile_labels, cx),
    }
}

/// Drops findings that only follow from an error: those of rules that yield to it, and those at a mistyped value.
fn tell_each_fault_once(report: &mut Report) {
    let errors = report.findings.iter().filter(|finding| finding.severity == Severity::Error);
    let failed: BTreeSet<&str> = errors.clone().map(|finding| finding.rule).collect();
    let silenced: BTreeSet<&str> =
        rules().filter(|rule| rule.yields_to.iter().any(|id| failed.contains(id))).map(Rule::id).collect();
    let is_about_type = |rule: &str| rule.ends_with("-type-mismatch");
    let mistyped: BTreeSet<Location> =
        errors.filter(|finding| is_about_type(finding.rule)).filter_map(|finding| finding.location.clone()).collect();
    report.findings.retain(|finding| {
        let at_mistyped = finding.location.as_ref().is_some_and(|location| mistyped.contains(location));
        !silenced.contains(finding.rule) && (is_about_type(finding.rule) || !at_mistyped)
    });
}
