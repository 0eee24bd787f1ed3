//! The splices that remove an item from a list, or a key and its value from a mapping.

use std::ops::Range;

use super::error::EditError;
use super::layout;
use super::replace;
use super::splice::Splice;
use crate::yaml::node::Node;

pub(super) fn child(node: Node<'_>) -> Result<Splice, EditError> {
    let parent = node.parent().ok_or(EditError::WrongNode)?;
    let Neighbours { previous, next } = Neighbours::of(node, parent).ok_or(EditError::WrongNode)?;

    let range = if layout::is_flow(parent) {
        with_one_comma(node, previous, next)
    } else {
        own_lines(node, parent, previous)?
    };
    if may_hold_comment_or_anchor(&layout::file(node)[range.clone()]) {
        return Err(EditError::RemovesMore);
    }

    // A block with nothing in it would read as null.
    if previous.is_none() && next.is_none() && layout::is_block(parent) {
        let empty = if parent.is_list() { "[]" } else { "{}" };
        return Ok(replace::value(parent, empty));
    }
    Ok(Splice::delete(range))
}

/// The children of a collection that stand before and after another.
struct Neighbours<'a> {
    previous: Option<Node<'a>>,
    next: Option<Node<'a>>,
}

impl<'a> Neighbours<'a> {
    fn of(node: Node<'a>, parent: Node<'a>) -> Option<Self> {
        let position = match node.position_in_list() {
            Some(position) => position,
            None => parent.position_of_value(node)?,
        };
        Some(Self {
            previous: position
                .checked_sub(1)
                .and_then(|before| parent.child_at(before)),
            next: parent.child_at(position + 1),
        })
    }
}

/// A child in flow style, with the comma before it or, for the first, after it.
fn with_one_comma(
    node: Node<'_>,
    previous: Option<Node<'_>>,
    next: Option<Node<'_>>,
) -> Range<usize> {
    let start = layout::entry_start(node);
    let end = layout::content_end(node);

    // A neighbour that a merge key brought in is written elsewhere, hence `min` and `max`.
    match (previous, next) {
        (Some(previous), _) => layout::content_end(previous).min(start)..end,
        (None, Some(next)) => start..layout::entry_start(next).max(end),
        (None, None) => start..end,
    }
}

/// The lines of a child in block style, unless it shares them.
fn own_lines(
    node: Node<'_>,
    parent: Node<'_>,
    previous: Option<Node<'_>>,
) -> Result<Range<usize>, EditError> {
    let file = layout::file(node);
    let start = layout::entry_start(node);
    let lines = layout::line_start(file, start)..layout::next_line(file, layout::content_end(node));

    let before = file[lines.start..start].trim_ascii();
    let opens_its_line = if parent.is_list() {
        before == b"-"
    } else {
        before.is_empty()
    };
    let is_after_previous =
        previous.is_none_or(|previous| layout::content_end(previous) <= lines.start);

    if opens_its_line && is_after_previous {
        Ok(lines)
    } else {
        Err(EditError::RemovesMore)
    }
}

/// Errs on the safe side: the characters may also be inside a string.
fn may_hold_comment_or_anchor(text: &[u8]) -> bool {
    text.contains(&b'#') || text.contains(&b'&')
}
