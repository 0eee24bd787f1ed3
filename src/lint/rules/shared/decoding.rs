//! Reports files that do not parse, and values that do not have the type that Go expects.

use crate::base::wording::quote;
use crate::kube::decode::{self, Discrepancy};
use crate::lint::rule::Context;
use crate::yaml::{Document, Node};

/// The message for a file whose content comes after a comment and a `---`.
pub(crate) const HIDDEN_BY_MARKER: &str =
    "this `---` ends an empty first document, and Kubernetes tools read no further";

/// The remedy for [`HIDDEN_BY_MARKER`].
pub(crate) const UNHIDE: &str = "delete the `---` line, or make it the very first line of the file";

/// Reports a syntax error, or each value that does not fit the Go type of this name.
pub(crate) fn report_malformed(document: &Document, type_name: &'static str, cx: &mut Context<'_>) {
    if let Some((location, message)) = document.syntax_error() {
        cx.report(location, message);
    }
    report_mismatches(decode::differences(document.root(), type_name), cx);
}

/// Reports the values of the wrong type among `differences`.
pub(crate) fn report_mismatches<'a>(
    differences: impl Iterator<Item = (Node<'a>, Discrepancy)>,
    cx: &mut Context<'_>,
) {
    for (node, difference) in differences {
        let Discrepancy::Mismatch { expected } = difference else {
            continue;
        };

        let subject = subject(node);
        let found = described(node);
        let finding = cx.report(
            node,
            format!("{subject} is {found}, but must be {expected}"),
        );

        if expected.asks_for_string()
            && node.is_set()
            && node.as_str().is_none()
            && let Some(written) = node.as_written()
        {
            finding.help(format!("put it in quotes: \"{written}\""));
        }
    }
}

/// What a message calls a node: its path, or "the document".
pub(crate) fn subject(node: Node<'_>) -> String {
    let path = node.path();
    if path.is_empty() {
        "the document".into()
    } else {
        format!("`{path}`")
    }
}

/// What a message calls a node's value, such as "a list" or "the number `1.2`".
pub(crate) fn described(node: Node<'_>) -> String {
    let kind = node.kind().map_or("absent", |kind| kind.described());
    match node.set().and_then(Node::as_written) {
        Some(written) => format!("the {} {}", kind.trim_start_matches("a "), quote(written)),
        None => kind.to_owned(),
    }
}
