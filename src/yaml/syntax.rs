//! Syntax errors, in words that name the likely cause.

use std::ops::Range;

use super::events::Problem;
use crate::base::wording::{CODE_FENCE, UNSEEN_SPACES};

#[derive(Clone, Debug)]
pub(super) struct SyntaxError {
    pub(super) message: String,
    pub(super) span: Range<usize>,
}

impl SyntaxError {
    pub(super) fn new(message: impl Into<String>, span: Range<usize>) -> Self {
        Self {
            message: message.into(),
            span,
        }
    }

    pub(super) fn at(message: impl Into<String>, offset: usize) -> Self {
        Self::new(message, offset..offset + 1)
    }

    pub(super) fn from_problem(problem: &Problem, input: &str) -> Self {
        let (offset, began) = (
            input.floor_char_boundary(problem.offset),
            input.floor_char_boundary(problem.context_offset),
        );
        let mut starts = [0]
            .into_iter()
            .chain(input.match_indices('\n').map(|(newline, _)| newline + 1));
        if let Some(start) = starts.find(|&start| input[start..].starts_with("<<<<<<< ")) {
            return Self::new(
                "this marks a merge conflict that is not resolved",
                start..start + 7,
            );
        }
        // A key that lacks its space is text, which runs on until the next line's key.
        let above = input[..offset]
            .rfind('\n')
            .filter(|_| problem.text.starts_with("mapping values"));
        if let Some(pasted) = [offset, began]
            .into_iter()
            .chain(above)
            .find_map(|at| pasted_character(input, at))
        {
            return pasted;
        }
        let (message, offset) = match problem.text.as_str() {
            "did not find expected key" | "did not find expected '-' indicator" => (
                "this does not fit the lines above: check the indentation, and the quotes before it",
                offset,
            ),
            "mapping values are not allowed in this context" => (
                "a key cannot start here: check the indentation, or quote a value that holds `: `",
                offset,
            ),
            "block sequence entries are not allowed in this context" => {
                ("a list item cannot start here", offset)
            }
            "could not find expected ':'" => {
                ("this line is neither `key: value` nor a list item", began)
            }
            "found unexpected end of stream" | "found unexpected document indicator" => {
                ("this quote is never closed", began)
            }
            "did not find expected ',' or ']'" if offset == input.len() => {
                ("this `[` is never closed", began)
            }
            "did not find expected ',' or '}'" if offset == input.len() => {
                ("this `{` is never closed", began)
            }
            "did not find expected ',' or ']'" => ("a `,` or `]` is missing before this", offset),
            "did not find expected ',' or '}'" => ("a `,` or `}` is missing before this", offset),
            "did not find expected node content" => ("a value is missing here", offset),
            "found character that cannot start any token" => {
                ("a value that starts this way must be quoted", offset)
            }
            "found unknown escape character" => (
                "this escape is unknown: double the `\\`, or use single quotes",
                offset,
            ),
            "found invalid Unicode character escape code" => (
                "this escape is half a character: write the character itself, or one `\\U` escape",
                offset,
            ),
            "control characters are not allowed" => ("the text holds a control character", offset),
            "did not find expected <document start>" if input.starts_with('%') => {
                ("Kubernetes does not read directives such as `%YAML`", 0)
            }
            "did not find expected <document start>" => {
                ("the document has ended, but more text follows", offset)
            }
            other => (other, offset),
        };
        Self::at(message, offset)
    }
}

/// Finds what editors and web pages leave at the start of the line around `offset`, or of the file.
fn pasted_character(input: &str, offset: usize) -> Option<SyntaxError> {
    let start = input[..offset].rfind('\n').map_or(0, |newline| newline + 1);
    let line = input[start..].lines().next()?;
    if line.starts_with(CODE_FENCE) {
        return Some(SyntaxError::new(
            "this is a Markdown code fence, not YAML",
            start..start + 3,
        ));
    }
    let indent = line.len() - line.trim_start().len();
    let (at, character) = line.char_indices().find(|&(at, character)| {
        (character == '\t' && at < indent) || UNSEEN_SPACES.contains(&character)
    })?;
    let message = match character {
        '\t' => "this line is indented with a tab, where YAML allows only spaces",
        '\u{a0}' => "this is a no-break space (U+00A0), which YAML does not take for a space",
        _ => "this is a zero-width space (U+200B), which YAML takes for text",
    };
    Some(SyntaxError::new(
        message,
        start + at..start + at + character.len_utf8(),
    ))
}
