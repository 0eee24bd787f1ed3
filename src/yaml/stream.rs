//! Cuts a file into documents as Kubernetes does: by line, before any YAML is parsed.

use std::ops::Range;

use super::syntax::SyntaxError;
use crate::base::location::BYTE_ORDER_MARK;

/// Separates documents, at the start of a line.
pub(super) const START_MARKER: &[u8] = b"---";
const END_MARKER: &[u8] = b"...";

/// The byte range of the piece that starts at `from`, up to the next `---` line.
pub(super) fn piece(bytes: &[u8], from: usize) -> Result<Range<usize>, SyntaxError> {
    if bytes.is_empty() {
        return Err(SyntaxError::at("the file is empty", 0));
    }
    if is_utf16_or_binary(bytes) {
        return Err(SyntaxError::at(
            "the file is UTF-16 or binary: save it as UTF-8, which is all that Kubernetes reads",
            0,
        ));
    }

    let rest = &bytes[from..];
    if rest.starts_with(START_MARKER) {
        check_marker_line(bytes, from)?;
    }

    let start = if from == 0 && bytes.starts_with(BYTE_ORDER_MARK) {
        BYTE_ORDER_MARK.len()
    } else {
        from
    };
    let Some(newline) = memchr::memmem::find(rest, b"\n---") else {
        return Ok(start..bytes.len());
    };

    let next_marker = from + newline + 1;
    check_marker_line(bytes, next_marker)?;
    Ok(start..next_marker)
}

/// The first line from `from` on that holds more than a marker or a comment.
pub(super) fn next_content(bytes: &[u8], from: usize) -> Option<Range<usize>> {
    let mut start = from;
    while start < bytes.len() {
        let line = line_at(bytes, start);
        let after_marker = line
            .strip_prefix(START_MARKER)
            .or_else(|| line.strip_prefix(END_MARKER))
            .unwrap_or(line);

        if !is_blank_or_comment(after_marker) {
            return Some(start..start + line.len());
        }
        start += line.len() + 1;
    }
    None
}

fn is_utf16_or_binary(bytes: &[u8]) -> bool {
    matches!(
        bytes,
        [0xFF, 0xFE, ..] | [0xFE, 0xFF, ..] | [0, ..] | [_, 0, ..]
    )
}

/// Refuses anything but a comment after the `---` at `start`.
fn check_marker_line(bytes: &[u8], start: usize) -> Result<(), SyntaxError> {
    let line = line_at(bytes, start);
    if is_blank_or_comment(&line[START_MARKER.len()..]) {
        return Ok(());
    }

    Err(SyntaxError::new(
        "Kubernetes allows only a comment after `---` at the start of a line",
        start..start + line.len(),
    ))
}

/// From `start` to the end of its line, without the line feed.
fn line_at(bytes: &[u8], start: usize) -> &[u8] {
    let rest = &bytes[start..];
    let length = memchr::memchr(b'\n', rest).unwrap_or(rest.len());
    &rest[..length]
}

fn is_blank_or_comment(text: &[u8]) -> bool {
    matches!(text.trim_ascii_start(), [] | [b'#', ..])
}
