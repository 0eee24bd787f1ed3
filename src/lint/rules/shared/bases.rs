//! The bases of rules that run on the same condition in several groups.

use crate::lint::rule::{Optional, Rule, When};

/// An error that operator-sdk has too, but does not look for in a Helm chart.
pub(crate) const ERROR_UNLESS_CHART: Rule = Rule {
    skips_charts: true,
    ..Rule::ERROR
};

/// A warning that operator-sdk has too, but does not look for in a Helm chart.
pub(crate) const WARNING_UNLESS_CHART: Rule = Rule {
    skips_charts: true,
    ..Rule::WARNING
};

/// An error that keeps an operator off OperatorHub.
pub(crate) const HUB: Rule = Rule {
    when: When::Selected(&[Optional::HubV2, Optional::Hub]),
    ..Rule::ERROR
};

/// A warning that operator-sdk lacks, and that many sound bundles would get.
pub(crate) const ADVICE: Rule = Rule {
    when: When::DefaultAndSelected(&[Optional::GoodPractices]),
    ..Rule::WARNING
};
