//! Makes the fixes that the rules have planned, in memory, and keeps only those that help.

use std::collections::BTreeMap;

use super::Validator;
use crate::lint::fix::{Fix, Safety};
use crate::lint::report::{Finding, Report};
use crate::olm::bundle::Bundle;
use crate::yaml::edit::EditPlan;

/// A fix can wait for another, or show the next fault. Real bundles need two or three rounds.
const MOST_ROUNDS: usize = 100;

/// A bundle after its fixes.
pub(crate) struct FixedBundle {
    pub(crate) bundle: Bundle,
    /// The findings that are gone, each as it was just before its fix.
    pub(crate) fixed: Vec<Finding>,
}

/// A bundle, and what the validator says of it.
struct Assessed {
    bundle: Bundle,
    report: Report,
}

/// A search for as many of one report's fixes as can be made together.
struct Round<'a> {
    validator: &'a Validator,
    start: &'a Assessed,
    accepted: Vec<&'a Finding>,
    /// The bundle with the accepted fixes.
    result: Option<Assessed>,
}

impl Validator {
    /// Makes every fix up to this safety that removes its finding, and brings no other.
    pub(crate) fn fix(&self, bundle: Bundle, least_safe: Safety) -> FixedBundle {
        let report = self.validate(&bundle);
        let mut current = Assessed { bundle, report };
        let mut fixed = Vec::new();

        for _ in 0..MOST_ROUNDS {
            let allowed = current
                .report
                .findings
                .iter()
                .filter(|finding| fix_of(finding).is_some_and(|fix| fix.safety <= least_safe));
            // These go by themselves, or they would excuse the new findings of the others.
            let (revealing, others): (Vec<_>, Vec<_>) = allowed.partition(|one| may_reveal(one));

            let mut round = Round {
                validator: self,
                start: &current,
                accepted: Vec::new(),
                result: None,
            };
            round.accept_most_of(&revealing);
            if round.result.is_none() {
                round.accept_most_of(&others);
            }

            let Some(next) = round.result else {
                break;
            };
            fixed.extend(round.accepted.into_iter().cloned());
            current = next;
        }

        FixedBundle {
            bundle: current.bundle,
            fixed,
        }
    }
}

impl<'a> Round<'a> {
    /// Tries all at once, which nearly always works, and else each half.
    fn accept_most_of(&mut self, findings: &[&'a Finding]) {
        if findings.is_empty() {
            return;
        }

        let together = [&self.accepted, findings].concat();
        if let Some(result) = self.attempt(&together) {
            self.accepted = together;
            self.result = Some(result);
        } else if findings.len() > 1 {
            let (first, second) = findings.split_at(findings.len() / 2);
            self.accept_most_of(first);
            self.accept_most_of(second);
        }
    }

    fn attempt(&self, findings: &[&Finding]) -> Option<Assessed> {
        let fixes = findings.iter().filter_map(|finding| fix_of(finding));
        let bundle = with_fixes(&self.start.bundle, fixes)?;
        let report = self.validator.validate(&bundle);

        let has_helped = findings.iter().all(|finding| may_reveal(finding))
            || is_improvement(&self.start.report, &report, findings);
        has_helped.then_some(Assessed { bundle, report })
    }
}

fn fix_of(finding: &Finding) -> Option<&Fix> {
    finding.fix.as_deref()
}

fn may_reveal(finding: &Finding) -> bool {
    fix_of(finding).is_some_and(|fix| fix.may_reveal_more)
}

/// `None` if the fixes get in each other's way, or a file would not read as they meant.
fn with_fixes<'a>(bundle: &Bundle, fixes: impl Iterator<Item = &'a Fix>) -> Option<Bundle> {
    let files = bundle.files();

    let mut changed: BTreeMap<&str, Vec<u8>> = BTreeMap::new();
    let mut plans: BTreeMap<&str, Vec<&EditPlan>> = BTreeMap::new();
    for fix in fixes {
        for plan in &fix.edits {
            plans.entry(&plan.path).or_default().push(plan);
        }
        if let Some(new) = &fix.new_file
            && changed.insert(&new.path, new.text.clone().into()).is_some()
        {
            return None;
        }
    }

    for (path, plans) in plans {
        let edited = EditPlan::carry_out(&plans, files.file(path)?.clone(), files.limits());
        changed.insert(path, edited.ok()?);
    }
    bundle.with_files(changed).ok()
}

/// Whether each rule has lost the findings that were fixed, and none has gained any.
fn is_improvement(before: &Report, after: &Report, fixed: &[&Finding]) -> bool {
    let mut allowed = before.counts_by_rule();
    for finding in fixed {
        let key = (finding.rule, finding.severity);
        allowed.entry(key).and_modify(|count| *count -= 1);
    }

    let mut counts = after.counts_by_rule().into_iter();
    counts.all(|(key, count)| count <= allowed.get(&key).copied().unwrap_or(0))
}
