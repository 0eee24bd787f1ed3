//! What a running check sees: options in, findings out.

use super::{Options, Profile, Rule};
use crate::base::location::Location;
use crate::lint::fix::{Fix, Safety};
use crate::lint::report::{Finding, RelatedPlace, Report, Severity, UndecidedValue};
use crate::olm::install::OlmVersion;
use crate::olm::install::prediction::Fate;
use crate::olm::install::v1::{Refusal, RefusalKind};
use crate::yaml::Node;

/// The `cx` of every check. It reports findings in the name of the rule that is running.
pub(crate) struct Context<'a> {
    pub(crate) options: &'a Options,
    rule: &'static Rule,
    report: &'a mut Report,
}

impl<'a> Context<'a> {
    pub(crate) fn new(rule: &'static Rule, options: &'a Options, report: &'a mut Report) -> Self {
        Self {
            options,
            rule,
            report,
        }
    }

    /// Whether to give operator-sdk's verdict, where that differs from ours.
    ///
    /// This is not for hiding a finding behind another: `yields_to` does that.
    pub(crate) fn as_operator_sdk(&self) -> bool {
        self.options.profile == Profile::OperatorSdk
    }

    /// Whether the bundle is judged for OLM v1, for a rule in which the two differ in a detail.
    pub(crate) fn is_for_v1(&self) -> bool {
        self.options.olm == OlmVersion::V1
    }

    /// Whether the running rule is an error, whatever level the user has given it.
    pub(crate) fn rule_is_error(&self) -> bool {
        self.rule.severity == Severity::Error
    }

    /// Makes a finding of each of OLM v1's refusals of one kind.
    pub(crate) fn report_refusals(&mut self, refusals: &[Refusal], kind: RefusalKind) {
        for refusal in refusals.iter().filter(|refusal| refusal.kind == kind) {
            let place = FindingPlace {
                location: refusal.at.clone(),
            };
            let Reported { finding, .. } = self
                .report(place, &refusal.message)
                .ends_in(refusal.fate)
                .error_if(refusal.fate.is_some());

            if let Some(help) = &refusal.help {
                finding.help.clone_from(help);
            }
            if let Some(location) = refusal.rival.clone() {
                let note = "the other one".to_owned();
                finding.related.push(RelatedPlace { location, note });
            }
        }
    }

    /// Makes a finding with the rule's severity, help and fate, each of which can then be changed.
    ///
    /// The place is a `Node`, a `Location`, or `None` if no file is at fault. The message says
    /// what was found: it starts in lower case, and has no full stop.
    pub(crate) fn report(
        &mut self,
        place: impl Into<FindingPlace>,
        message: impl Into<String>,
    ) -> Reported<'_> {
        let finding = self.report.findings.push_mut(Finding {
            rule: self.rule.id,
            severity: self.rule.severity,
            message: message.into(),
            help: self.rule.help.to_owned(),
            location: place.into().location,
            related: Vec::new(),
            fate: self.rule.fate,
            yields_to: &[],
            fix: None,
        });
        let rule = self.rule;
        Reported { finding, rule }
    }

    /// Says that the check cannot be decided for one value. `check/undecided` then warns of that.
    pub(crate) fn not_run(&mut self, node: Node<'_>, why: &str) {
        let location = node.location();
        self.undecided(format!("{location}: {why}"));

        self.report.undecided_values.push(UndecidedValue {
            rule: self.rule.id,
            location,
            why: why.to_owned(),
        });
    }

    /// Says that the check cannot be decided at all.
    pub(crate) fn undecided(&mut self, reason: impl Into<String>) {
        self.report.note_not_run(self.rule.id, reason);
    }

    /// The message of the first finding that some checks would make. None of them is kept.
    pub(crate) fn first_finding_of(&self, checks: impl FnOnce(&mut Context<'_>)) -> Option<String> {
        let mut trial = Report::default();
        checks(&mut Context::new(self.rule, self.options, &mut trial));

        let first = trial.findings.into_iter().next()?;
        Some(first.message)
    }
}

/// Where a finding points: at a node, at a location, or nowhere.
pub(crate) struct FindingPlace {
    location: Option<Location>,
}

impl From<Node<'_>> for FindingPlace {
    fn from(node: Node<'_>) -> Self {
        Self::from(node.location())
    }
}

impl From<Location> for FindingPlace {
    fn from(location: Location) -> Self {
        Self {
            location: Some(location),
        }
    }
}

impl From<Option<Node<'_>>> for FindingPlace {
    fn from(node: Option<Node<'_>>) -> Self {
        Self {
            location: node.map(Node::location),
        }
    }
}

/// A finding that has been made, and may still be refined.
pub(crate) struct Reported<'a> {
    finding: &'a mut Finding,
    rule: &'static Rule,
}

impl Reported<'_> {
    /// Replaces the rule's general remedy.
    pub(crate) fn help(self, help: impl Into<String>) -> Self {
        self.finding.help = help.into();
        self
    }

    /// Offers a fix, if the rule says that it has one. Checks that rules share may offer more.
    pub(crate) fn fix(self, safety: Safety, fix: Option<Fix>) -> Self {
        if self.rule.fix.is_some() {
            self.finding.fix = fix.map(|fix| Box::new(Fix { safety, ..fix }));
        }
        self
    }

    /// Points at a second place, such as the first of two entries that clash.
    pub(crate) fn related(self, node: Node<'_>, note: &str) -> Self {
        self.finding.related.push(RelatedPlace {
            location: node.location(),
            note: note.to_owned(),
        });
        self
    }

    /// As a rule's `yields_to`, for this finding alone: an error of one of these rules, in any
    /// file, hides it. If the user has turned that rule off or down, this finding stays.
    pub(crate) fn yields_to(self, rules: &'static [&'static str]) -> Self {
        self.finding.yields_to = rules;
        self
    }

    /// For rules whose fate depends on the case.
    pub(crate) fn ends_in(self, fate: impl Into<Option<Fate>>) -> Self {
        self.finding.fate = fate.into();
        self
    }

    /// For rules whose severity depends on the case.
    pub(crate) fn error_if(self, is_error: bool) -> Self {
        self.finding.severity = if is_error {
            Severity::Error
        } else {
            Severity::Warning
        };
        self
    }
}
