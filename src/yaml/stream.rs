//! Cuts a file into documents as Kubernetes does: by line, before any YAML is parsed.

use std::ops::Range;

use super::syntax::SyntaxError;
use crate::base::location::BYTE_ORDER_MARK;

/// The byte range of the piece that starts at `from`, up to the next `---` line.
pub(super) fn piece(bytes: &[u8], from: usize) -> Result<Range<usize>, SyntaxError> {
    if bytes.is_empty() {
        return Err(SyntaxError::at("the file is empty", 0));
    }
    if bytes.starts_with(b"\xFF\xFE")
        || bytes.starts_with(b"\xFE\xFF")
        || bytes.iter().take(2).any(|&byte| byte == 0)
    {
        return Err(SyntaxError::at(
            "the file is UTF-16 or binary: save it as UTF-8, which is all that Kubernetes reads",
            0,
        ));
    }
    let start = if from == 0 && bytes.starts_with(BYTE_ORDER_MARK) {
        BYTE_ORDER_MARK.len()
    } else {
        from
    };
    let first_line = bytes[from..].starts_with(b"---").then_some(from);
    let later_lines =
        memchr::memmem::find_iter(&bytes[from..], b"\n---").map(|newline| from + newline + 1);
    for at in first_line.into_iter().chain(later_lines) {
        let line = line_at(bytes, at);
        if !is_blank(&line[3..]) {
            let message = "Kubernetes allows only a comment after `---` at the start of a line";
            return Err(SyntaxError::new(message, at..at + line.len()));
        }
        if at > from {
            return Ok(start..at);
        }
    }
    Ok(start..bytes.len())
}

/// The first line from `from` on that holds more than a marker or a comment.
pub(super) fn next_content(bytes: &[u8], from: usize) -> Option<Range<usize>> {
    let mut at = from;
    while at < bytes.len() {
        let line = line_at(bytes, at);
        if !is_blank(
            line.strip_prefix(b"---")
                .or_else(|| line.strip_prefix(b"..."))
                .unwrap_or(line),
        ) {
            return Some(at..at + line.len());
        }
        at += line.len() + 1;
    }
    None
}

pub(super) fn line_at(bytes: &[u8], at: usize) -> &[u8] {
    let rest = bytes.get(at..).unwrap_or_default();
    &rest[..memchr::memchr(b'\n', rest).unwrap_or(rest.len())]
}

fn is_blank(text: &[u8]) -> bool {
    matches!(text.trim_ascii_start(), [] | [b'#', ..])
}
