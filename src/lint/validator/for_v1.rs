//! Runs the rules for OLM v1. Each says, in `for_v1`, what it does then.

use std::collections::{BTreeMap, BTreeSet};

use super::Subject;
use super::subject::BundleSubject;
use crate::lint::facts::Facts;
use crate::lint::report::{Finding, Report};
use crate::lint::rule::{Check, Context, ForV1, Options, Profile, Rule};
use crate::olm::install::Install;
use crate::olm::install::prediction::Fate;
use crate::olm::install::v1::crd_safety::CrdCheck;
use crate::olm::install::v1::{Extension, LoadedBundle, Refusal, heads};

/// Adds the findings of these rules.
pub(super) fn run(
    rules: impl Iterator<Item = &'static Rule>,
    subject: &Subject<'_>,
    options: &Options,
    report: &mut Report,
) {
    let mut run = RunForV1 { options, report };
    let plain = SubjectForV1 {
        written: subject,
        loaded: None,
        extension: None,
        refusals: &[],
        dropped_crds: &[],
    };

    match subject {
        Subject::Bundle(bundle) => run.on_bundle(rules, bundle, plain),
        Subject::Install(install) => run.on_cluster(rules, install, plain),
        Subject::Catalog { packages, .. } => {
            let (verdicts, refusals) = heads::judge(packages, &options.install);
            for head in verdicts.iter().filter(|head| head.installs.is_none()) {
                let reason = format!("the entry of {} does not describe its CSV", head.bundle);
                run.report.note_not_run("extension/*", reason);
            }
            run.report.heads = verdicts;

            let refusals = &refusals;
            run.apply(rules, &SubjectForV1 { refusals, ..plain });
        }
        Subject::Package(_) | Subject::History { .. } => run.apply(rules, &plain),
    }
}

/// One subject, in each of the forms that rules ask for.
struct SubjectForV1<'a, 'b> {
    written: &'a Subject<'b>,
    /// With the objects that OLM v1 reads, if those are not the ones that are written.
    loaded: Option<&'a Subject<'a>>,
    extension: Option<&'a Extension<'a>>,
    refusals: &'a [Refusal],
    dropped_crds: &'a [String],
}

impl SubjectForV1<'_, '_> {
    fn apply(&self, check: Check, cx: &mut Context<'_>) {
        match (check, self.extension, self.written) {
            (Check::Refusals(kind), ..) => cx.report_refusals(self.refusals, kind),
            (Check::Extension(check), Some(extension), Subject::Bundle(_)) => check(extension, cx),
            (Check::ExtensionOnCluster(check), Some(extension), Subject::Install(install)) => {
                if let Err(why) = check(extension, install, cx) {
                    cx.undecided(format!("unknown, since {why}"));
                }
            }
            (Check::DroppedCrd(check), Some(extension), _) => {
                for name in self.dropped_crds {
                    check(extension, name, cx);
                }
            }
            _ => match self.loaded {
                Some(loaded) => loaded.apply(check, cx),
                None => self.written.apply(check, cx),
            },
        }
    }
}

struct RunForV1<'a> {
    options: &'a Options,
    report: &'a mut Report,
}

impl RunForV1<'_> {
    fn on_bundle(
        &mut self,
        rules: impl Iterator<Item = &'static Rule>,
        subject: &BundleSubject<'_>,
        plain: SubjectForV1<'_, '_>,
    ) {
        let loaded = LoadedBundle::of(subject.bundle);
        let previous = subject.facts.previous.map(LoadedBundle::of);
        let extension = Extension::new(&loaded, &self.options.install);

        let mut versions = previous.iter().chain([&loaded]);
        let as_loaded = versions.any(LoadedBundle::differs_from_written).then(|| {
            let facts = Facts {
                previous: previous.as_ref().map(LoadedBundle::bundle),
                ..subject.facts
            };
            Subject::bundle(loaded.bundle(), facts)
        });

        let crd_check = match &previous {
            Some(previous) => CrdCheck::after(previous, &loaded),
            None => CrdCheck::default(),
        };
        self.note_gaps(&crd_check);

        let subject = SubjectForV1 {
            written: plain.written,
            loaded: as_loaded.as_ref(),
            extension: Some(&extension),
            refusals: &[&extension.refusals[..], &crd_check.refusals].concat(),
            dropped_crds: &crd_check.dropped,
        };
        self.apply(rules, &subject);
    }

    /// The bundle's own refusals are left to the run on the bundle.
    fn on_cluster(
        &mut self,
        rules: impl Iterator<Item = &'static Rule>,
        install: &Install<'_>,
        plain: SubjectForV1<'_, '_>,
    ) {
        let loaded = LoadedBundle::of(install.bundle);
        let extension = Extension::new(&loaded, &self.options.install);
        let with_loaded = Install {
            bundle: loaded.bundle(),
            csv: loaded.csv().unwrap_or(install.csv),
            ..*install
        };

        let crd_check = CrdCheck::on_cluster(install, &loaded);
        self.note_gaps(&crd_check);

        let subject = SubjectForV1 {
            written: plain.written,
            loaded: Some(&Subject::Install(&with_loaded)),
            extension: Some(&extension),
            refusals: &crd_check.refusals,
            dropped_crds: &crd_check.dropped,
        };
        self.apply(rules, &subject);
    }

    fn note_gaps(&mut self, crd_check: &CrdCheck) {
        for gap in &crd_check.gaps {
            self.report.note_not_run("crd-upgrade/*", gap);
        }
    }

    fn apply(
        &mut self,
        rules: impl Iterator<Item = &'static Rule>,
        subject: &SubjectForV1<'_, '_>,
    ) {
        for rule in rules {
            let findings = self.findings_of(rule, subject);
            self.report.findings.extend(findings);
        }
    }

    fn findings_of(&mut self, rule: &'static Rule, subject: &SubjectForV1<'_, '_>) -> Vec<Finding> {
        let is_operator_sdks = rule.is_in_operator_sdk();
        let check = match rule.for_v1 {
            _ if rule.check.needs_v1() => rule.check,
            _ if is_operator_sdks && self.options.profile == Profile::OperatorSdk => {
                return self.as_written(rule, subject);
            }
            ForV1::Same => return self.as_written(rule, subject),
            ForV1::Silent => return Vec::new(),
            ForV1::OnLoadedObjects => rule.check,
            ForV1::Instead(check) => check,
        };
        let for_v1 = self.collect(rule, |cx| subject.apply(check, cx));

        let has_seen_written =
            subject.loaded.is_none() && !matches!(rule.for_v1, ForV1::Instead(_));
        if is_operator_sdks && !has_seen_written {
            return merged(self.as_written(rule, subject), for_v1);
        }
        for_v1
    }

    /// The findings of a rule's own check, without what they would come to in OLM v0.
    fn as_written(&mut self, rule: &'static Rule, subject: &SubjectForV1<'_, '_>) -> Vec<Finding> {
        let mut findings = self.collect(rule, |cx| subject.written.apply(rule.check, cx));
        for finding in &mut findings {
            finding.fate = finding.fate.filter(|fate| *fate == Fate::ExampleRefused);
        }
        findings
    }

    fn collect(
        &mut self,
        rule: &'static Rule,
        check: impl FnOnce(&mut Context<'_>),
    ) -> Vec<Finding> {
        let first = self.report.findings.len();
        check(&mut Context::new(rule, self.options, self.report));
        self.report.findings.split_off(first)
    }
}

/// Where operator-sdk and OLM v1 both find a rule broken in one file, that is one fault. It keeps
/// operator-sdk's finding, with the fate that OLM v1 gives it.
fn merged(mut of_operator_sdk: Vec<Finding>, mut of_v1: Vec<Finding>) -> Vec<Finding> {
    let file_of = |finding: &Finding| finding.location().map(|place| place.file().to_owned());

    let fates: BTreeMap<_, _> = of_v1
        .iter()
        .map(|found| (file_of(found), found.fate))
        .collect();
    let mut told = BTreeSet::new();
    for finding in &mut of_operator_sdk {
        let file = file_of(finding);
        if let Some(&fate) = fates.get(&file) {
            finding.fate = fate;
        }
        told.insert(file);
    }

    of_v1.retain(|finding| !told.contains(&file_of(finding)));
    of_operator_sdk.extend(of_v1);
    of_operator_sdk
}
