//! Checks on version ranges, which dependencies, properties and `olm.skipRange` all have.

use crate::base::go::range::Range;
use crate::base::wording::quote;
use crate::lint::rule::Context;
use crate::yaml::Node;

pub(crate) const RANGE_HELP: &str =
    "write full versions, with spaces between the terms: `>=1.2.0 <2.0.0`, or `1.2.x`";

/// Reports a range that OLM refuses. An empty one passes.
pub(crate) fn check_range(node: Node<'_>, cx: &mut Context<'_>) {
    let text = node.text();
    if !text.is_empty()
        && let Err(cause) = Range::parse(&text)
    {
        let message = format!("{} is not a version range: {cause}", quote(&text));
        cx.report(node, message);
    }
}

/// Reports a range that OLM accepts, but reads otherwise than it looks.
pub(crate) fn check_range_reading(node: Node<'_>, cx: &mut Context<'_>) {
    let text = node.text();
    if let Ok(range) = Range::parse(&text)
        && let Some(misread) = range.misread
    {
        cx.report(node, format!("in the range {}, {misread}", quote(&text)));
    }
}
