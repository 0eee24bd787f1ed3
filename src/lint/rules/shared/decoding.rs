//! Reports files that do not parse, and values that do not have the type that Go expects.

use crate::base::go::version;
use crate::base::wording::quote;
use crate::kube::decode::{self, Discrepancy, Expected};
use crate::lint::fix::{Fix, Safety};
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
        let safety = safety_of_quotes(cx);
        cx.report(location, message)
            .fix(safety, quoting_range(document));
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

        let safety = safety_of_quotes(cx);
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
            finding
                .help(expected.advice_on_quoting(written))
                .fix(safety, making_string(node, expected));
        }
    }
}

/// Where the fault is only a warning, the tools have passed over the file, and would now read it.
fn safety_of_quotes(cx: &Context<'_>) -> Safety {
    Safety::safe_if(cx.rule_is_error())
}

fn making_string(node: Node<'_>, expected: Expected) -> Option<Fix> {
    let fix = match expected {
        Expected::Version => Fix::writing(node, &version::lenient(node.as_written()?)?.to_string()),
        Expected::String => Fix::quoting(node),
        Expected::Release if version::is_release(node.as_written()?) => Fix::quoting(node),
        _ => None,
    };
    fix.map(Fix::revealing)
}

/// The fix for a document that stops parsing at a range such as `>=1.0.0`, where YAML takes the `>`
/// for the start of a folded text.
pub(crate) fn quoting_range(document: &Document) -> Option<Fix> {
    let (location, _) = document.syntax_error()?;
    let mut lines = document
        .source()
        .bytes()
        .split_inclusive(|&byte| byte == b'\n');
    let line_start: usize = lines
        .by_ref()
        .take(location.line() - 1)
        .map(<[u8]>::len)
        .sum();
    let line = str::from_utf8(lines.next()?).ok()?;

    let (_, rest) = line.split_once(": ")?;
    let rest = rest.trim_start();
    let range = rest.split(" #").next()?.trim_end();
    let bound = range.strip_prefix('>')?.trim_start_matches(['=', ' ', 'v']);
    if !bound.starts_with(|first: char| first.is_ascii_digit()) {
        return None;
    }

    let start = line_start + line.len() - rest.len();
    let fix = Fix::editing("put the range in quotes", document, |editor| {
        editor.quote_unparsed(start..start + range.len())
    });
    fix.map(Fix::revealing)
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
