//! What the API server demands of a label selector, wherever it stands.

use super::demands::words::*;
use crate::kube::names::Form;
use crate::lint::rule::Context;
use crate::yaml::Node;

pub(crate) const LABEL_SELECTOR: &[Demand] = &[
    Optional("matchLabels", Labels),
    Optional("matchExpressions", Items(EXPRESSION)),
];

const EXPRESSION: &[Demand] = &[
    Required(
        "operator",
        OneOf(&["In", "NotIn", "Exists", "DoesNotExist"]),
    ),
    Required("key", Name(Form::QualifiedName)),
    Optional("values", Each(&Name(Form::LabelValue))),
    Relation(check_value_count),
];

/// The operator of an expression decides how many values it has.
pub(crate) fn check_value_count(expression: Node<'_>, cx: &mut Context<'_>) {
    let operator = expression.field("operator").str();
    let values = expression.field("values");
    let count = values.items().len();

    let is_count_allowed = match operator {
        "In" | "NotIn" => count > 0,
        "Exists" | "DoesNotExist" => count == 0,
        "Gt" | "Lt" => count == 1,
        _ => true,
    };
    if !is_count_allowed {
        cx.report(values, format!("`{operator}` cannot have {count} values"));
    }
}
