//! The splices that replace a value.

use super::layout;
use super::spelling;
use super::splice::Splice;
use crate::yaml::node::Node;

/// Changes a string inside its quotes or folding, unless an alias or escapes hide its text.
pub(super) fn text(node: Node<'_>, new: &str) -> Splice {
    let old = node.str();
    let content = layout::content_start(node)..layout::span(node).end;
    let written = &layout::file(node)[content.clone()];

    if !layout::is_alias(node)
        && !old.is_empty()
        && fits_style_of(written, new)
        && let Some(offset) = memchr::memmem::rfind(written, old.as_bytes())
    {
        let start = content.start + offset;
        return Splice::replace(start..start + old.len(), new);
    }

    let end = layout::content_end(node);
    Splice::replace(content.start..end, spelling::quoted(new))
}

/// Whether a text needs no escapes and no quotes beyond those of a written string.
fn fits_style_of(written: &[u8], text: &str) -> bool {
    match written.first() {
        Some(b'"') => !text.contains(['"', '\\', '\n']),
        Some(b'\'') => !text.contains(['\'', '\n']),
        Some(b'|' | b'>') => !text.contains('\n'),
        _ => spelling::is_plain_word(text) && !text.contains([',', '?', '[', ']', '{', '}']),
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
