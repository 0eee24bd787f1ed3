//! What a running check sees: options in, findings out.

use super::{Options, Profile, Rule};
use crate::base::location::Location;
use crate::lint::report::{Finding, Report, Severity};
use crate::olm::install::prediction::Fate;
use crate::yaml::Node;

pub(crate) struct Context<'a> {
    pub(crate) options: &'a Options,
    rule: &'static Rule,
    report: &'a mut Report,
}

/// Where a finding points: at a node, at a location, or nowhere.
pub(crate) struct Place(Option<Location>);

impl From<Node<'_>> for Place {
    fn from(node: Node<'_>) -> Self {
        Self(Some(node.location()))
    }
}

impl From<Location> for Place {
    fn from(location: Location) -> Self {
        Self(Some(location))
    }
}

impl From<Option<Node<'_>>> for Place {
    fn from(node: Option<Node<'_>>) -> Self {
        Self(node.map(Node::location))
    }
}

/// A finding that has been made and may still be refined.
pub(crate) struct Reported<'a>(&'a mut Finding);

impl<'a> Context<'a> {
    pub(crate) fn new(rule: &'static Rule, options: &'a Options, report: &'a mut Report) -> Self {
        Self {
            options,
            rule,
            report,
        }
    }

    /// Whether to judge as operator-sdk does, where every condition that holds is reported.
    pub(crate) fn as_operator_sdk(&self) -> bool {
        self.options.profile == Profile::OperatorSdk
    }

    pub(crate) fn report(
        &mut self,
        place: impl Into<Place>,
        message: impl Into<String>,
    ) -> Reported<'_> {
        let Rule {
            id: rule,
            severity,
            help,
            fate,
            ..
        } = *self.rule;
        let (message, help, location) = (message.into(), help.to_owned(), place.into().0);
        Reported(self.report.findings.push_mut(Finding {
            rule,
            severity,
            message,
            help,
            location,
            related: Vec::new(),
            fate: None,
            yields_to: &[],
        }))
        .ends_in(fate)
    }

    /// For a check that cannot be decided here. It neither passes nor fails.
    pub(crate) fn not_run(&mut self, node: Node<'_>, why: &str) {
        let entry = (self.rule.id, format!("{}: {why}", node.location()));
        if !self.report.not_run.contains(&entry) {
            self.report.not_run.push(entry);
        }
    }

    /// The message of the first finding that some checks would make. None of them is kept.
    pub(crate) fn first_finding_of(&self, checks: impl FnOnce(&mut Context<'_>)) -> Option<String> {
        let mut report = Report::default();
        checks(&mut Context::new(self.rule, self.options, &mut report));
        report
            .findings
            .into_iter()
            .next()
            .map(|finding| finding.message)
    }

    pub(crate) fn report_all<P: Into<Place>>(
        &mut self,
        faults: impl IntoIterator<Item = (P, String)>,
    ) {
        for (place, message) in faults {
            self.report(place, message);
        }
    }
}

impl Reported<'_> {
    /// Replaces the rule's general remedy.
    pub(crate) fn help(self, help: impl Into<String>) -> Self {
        self.0.help = help.into();
        self
    }

    pub(crate) fn related(self, node: Node<'_>, note: &str) -> Self {
        self.0.related.push((node.location(), note.to_owned()));
        self
    }

    /// As a rule's `yields_to`, for this finding alone: an error of one of these rules, in any
    /// file, hides it. If the user has turned that rule off or down, this finding stays.
    pub(crate) fn yields_to(self, rules: &'static [&'static str]) -> Self {
        self.0.yields_to = rules;
        self
    }

    /// For rules whose fate depends on the case.
    pub(crate) fn ends_in(self, fate: impl Into<Option<Fate>>) -> Self {
        self.0.fate = fate.into();
        self.0
            .message
            .extend(self.0.fate.map(|fate| format!("; {}", fate.described())));
        self
    }

    /// For rules whose severity depends on the case.
    pub(crate) fn error_if(self, is_error: bool) -> Self {
        self.0.severity = if is_error {
            Severity::Error
        } else {
            Severity::Warning
        };
        self
    }
}
