//! Compares the selectors of two versions of a Deployment, which must not differ.

use std::borrow::Cow;
use std::collections::BTreeMap;

use crate::yaml::Node;

/// One of a selector's `matchExpressions`.
#[derive(PartialEq)]
struct MatchExpression<'a> {
    key: Cow<'a, str>,
    operator: Cow<'a, str>,
    values: Vec<Cow<'a, str>>,
}

/// As the API server compares them: empty and absent are alike, and the order of expressions
/// counts.
pub(crate) fn same_selector(old: Node<'_>, new: Node<'_>) -> bool {
    labels(old) == labels(new) && expressions(old) == expressions(new)
}

fn labels(selector: Node<'_>) -> BTreeMap<&str, Cow<'_, str>> {
    let entries = selector.field("matchLabels").entries();
    entries.map(|(key, value)| (key, value.text())).collect()
}

fn expressions(selector: Node<'_>) -> Vec<MatchExpression<'_>> {
    let terms = selector.field("matchExpressions").items();
    terms
        .map(|term| MatchExpression {
            key: term.field("key").text(),
            operator: term.field("operator").text(),
            values: term.field("values").items().map(Node::text).collect(),
        })
        .collect()
}
