//! The string that `format` is called on, such as `%d of %.2f`.

/// A stretch of a template.
pub(super) enum TemplatePiece<'a> {
    Text(&'a str),
    /// It stands for the next argument.
    Clause {
        verb: char,
        precision: Option<usize>,
    },
}

/// `None` if a clause is malformed.
pub(super) fn pieces(mut template: &str) -> Option<Vec<TemplatePiece<'_>>> {
    let mut pieces = Vec::new();
    while let Some((text, mut rest)) = template.split_once('%') {
        pieces.push(TemplatePiece::Text(text));
        if let Some(after) = rest.strip_prefix('%') {
            pieces.push(TemplatePiece::Text("%"));
            template = after;
            continue;
        }

        let mut precision = None;
        if let Some(digits) = rest.strip_prefix('.') {
            rest = digits.trim_start_matches(|next: char| next.is_ascii_digit());
            precision = Some(digits[..digits.len() - rest.len()].parse().ok()?);
        }

        template = rest.strip_prefix(['s', 'd', 'f', 'e', 'b', 'x', 'X', 'o'])?;
        let verb = rest.chars().next()?;
        pieces.push(TemplatePiece::Clause { verb, precision });
    }

    pieces.push(TemplatePiece::Text(template));
    Some(pieces)
}
