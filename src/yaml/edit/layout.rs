//! How nodes are laid out in their file: their style, their extent and their lines.

use std::ops::Range;

use crate::yaml::node::Node;

/// The bytes of the file that a node is in.
pub(super) fn file(node: Node<'_>) -> &[u8] {
    node.document().source().bytes()
}

/// A node's span, without the line break that the parser adds to a file that lacks its last.
pub(super) fn span(node: Node<'_>) -> Range<usize> {
    let span = node.span_in_file();
    let length = file(node).len();
    span.start.min(length)..span.end.min(length)
}

fn written(node: Node<'_>) -> &[u8] {
    &file(node)[span(node)]
}

/// Whether a node is written as `*name`.
pub(crate) fn is_alias(node: Node<'_>) -> bool {
    written(node).starts_with(b"*")
}

/// Whether a node is a collection that is written in `[ ]` or `{ }`.
pub(crate) fn is_flow(node: Node<'_>) -> bool {
    let opening = file(node).get(content_start(node));
    is_collection(node) && matches!(opening, Some(b'[' | b'{'))
}

/// Whether a node is written inside `[ ]` or `{ }`.
pub(crate) fn is_in_flow(node: Node<'_>) -> bool {
    node.parent().is_some_and(is_flow)
}

/// Whether a node is a collection that is written by indentation.
pub(super) fn is_block(node: Node<'_>) -> bool {
    is_collection(node) && !is_flow(node) && !is_alias(node)
}

fn is_collection(node: Node<'_>) -> bool {
    node.is_map() || node.is_list()
}

/// Where a node starts, after its anchor and tag.
pub(super) fn content_start(node: Node<'_>) -> usize {
    let mut rest = written(node);
    while let [b'&' | b'!', ..] = rest {
        let word_end = rest.iter().position(u8::is_ascii_whitespace);
        rest = rest[word_end.unwrap_or(rest.len())..].trim_ascii_start();
    }
    span(node).end - rest.len()
}

/// The end of a node's last value.
///
/// A block's own span runs on to whatever follows, past blank lines and comments.
pub(super) fn content_end(node: Node<'_>) -> usize {
    if is_block(node)
        && let Some(end) = node.children().map(content_end).max()
    {
        return end;
    }
    span(node).start + written(node).trim_ascii_end().len()
}

/// Where a list's item starts, or the key of a mapping's value.
pub(super) fn entry_start(node: Node<'_>) -> usize {
    span(node.key()).start
}

/// Where the white space before a node starts.
pub(super) fn gap_start(node: Node<'_>) -> usize {
    file(node)[..span(node).start].trim_ascii_end().len()
}

/// The column of the dashes of a list in block style.
pub(super) fn dash_column(list: Node<'_>) -> Option<usize> {
    if !is_block(list) {
        return None;
    }

    let file = file(list);
    let first_item = list.items().next()?;
    let dash = memchr::memrchr(b'-', &file[..span(first_item).start])?;
    Some(indentation(file, dash))
}

/// The column of an item, or of a value's key, if only spaces stand before it on its line.
pub(super) fn own_line_column(node: Node<'_>) -> Option<usize> {
    let before = &file(node)[..entry_start(node)];
    let spaces = before
        .iter()
        .rev()
        .take_while(|&&byte| byte == b' ')
        .count();
    before[..before.len() - spaces]
        .ends_with(b"\n")
        .then_some(spaces)
}

/// The number of spaces that open the line around `offset`.
fn indentation(file: &[u8], offset: usize) -> usize {
    let line = &file[line_start(file, offset)..];
    line.iter().take_while(|&&byte| byte == b' ').count()
}

/// The column of the keys of a mapping in block style. A dash may stand before the first.
pub(super) fn key_column(map: Node<'_>) -> Option<usize> {
    let file = file(map);
    let first_key = entry_start(map.children().next()?);

    let line = &file[line_start(file, first_key)..first_key];
    let margin = line.iter().take_while(|byte| matches!(byte, b' ' | b'-'));
    Some(margin.count())
}

/// The start of the line around `offset`.
pub(super) fn line_start(file: &[u8], offset: usize) -> usize {
    match memchr::memrchr(b'\n', &file[..offset]) {
        Some(newline) => newline + 1,
        None => 0,
    }
}

/// The start of the line after the one around `offset`, or the end of the file.
pub(super) fn next_line(file: &[u8], offset: usize) -> usize {
    match memchr::memchr(b'\n', &file[offset..]) {
        Some(distance) => offset + distance + 1,
        None => file.len(),
    }
}

/// The start of the first line from `line` on that is not blank, or the end of the file.
pub(super) fn skip_blank_lines(file: &[u8], mut line: usize) -> usize {
    while line < file.len() {
        let next = next_line(file, line);
        if !file[line..next].trim_ascii().is_empty() {
            break;
        }
        line = next;
    }
    line
}

/// CRLF if the text has any, and else LF.
pub(super) fn line_break_in(text: &[u8]) -> &'static str {
    match memchr::memmem::find(text, b"\r\n") {
        Some(_) => "\r\n",
        None => "\n",
    }
}
