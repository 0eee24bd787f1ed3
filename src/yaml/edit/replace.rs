//! The splices that replace a value.

use super::layout;
use super::spelling;
use super::splice::Splice;
use crate::base::wording::is_unsafe_to_show;
use crate::yaml::node::Node;

/// Changes a string inside its quotes or folding, unless an alias or escapes hide its text.
pub(super) fn text(node: Node<'_>, new: &str) -> Splice {
    let old = node.str();
    let content = layout::content_start(node)..layout::span(node).end;
    let written = &layout::file(node)[content.clone()];

    if !layout::is_alias(node)
        && !old.contains('\n')
        && fits_style_of(written, new, layout::is_in_flow(node))
        && let Some(offset) = place_of(old, written)
    {
        let start = content.start + offset;
        return Splice::replace(start..start + old.len(), new);
    }

    let end = layout::content_end(node);
    Splice::replace(content.start..end, spelling::quoted(new))
}

/// Where a string's value stands in its written form, if it stands there whole.
fn place_of(value: &str, written: &[u8]) -> Option<usize> {
    match written {
        b"''" | b"\"\"" => Some(1),
        _ if value.is_empty() => None,
        _ => memchr::memmem::rfind(written, value.as_bytes()),
    }
}

/// Whether a text needs no escapes and no quotes beyond those of a written string.
fn fits_style_of(written: &[u8], text: &str, is_in_flow: bool) -> bool {
    if text.contains(is_unsafe_to_show) {
        return false;
    }
    match written.first() {
        Some(b'"') => !text.contains(['"', '\\']),
        Some(b'\'') => !text.contains('\''),
        Some(b'|' | b'>') => !text.is_empty() && !text.starts_with(' '),
        _ => spelling::is_plain(text, is_in_flow),
    }
}

/// Replaces a whole value, with its anchor and tag, by one line of YAML.
pub(super) fn value(node: Node<'_>, yaml: &str) -> Splice {
    let span = layout::span(node);

    // A block starts on a line of its own, and an empty value may touch its colon or dash.
    let gap_start = layout::gap_start(node);
    let lacks_space = span.is_empty() && gap_start == span.start;
    if layout::is_block(node) || lacks_space {
        let range = gap_start..layout::content_end(node);
        return Splice::replace(range, format!(" {yaml}"));
    }
    Splice::replace(span, yaml)
}
