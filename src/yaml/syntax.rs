//! Syntax errors, in words that name the likely cause.

use std::ops::Range;

use super::events::{ParserProblem, ProblemKind};
use crate::base::wording::{CODE_FENCE, CONFLICT_START, unseen_space};

/// Why a text is not YAML to Kubernetes.
#[derive(Clone, Debug)]
pub(super) struct SyntaxError {
    pub(super) message: String,
    /// In the parsed text.
    pub(super) span: Range<usize>,
}

impl SyntaxError {
    pub(super) fn new(message: impl Into<String>, span: Range<usize>) -> Self {
        Self {
            message: message.into(),
            span,
        }
    }

    /// An error that points at one byte.
    pub(super) fn at(message: impl Into<String>, offset: usize) -> Self {
        Self::new(message, offset..offset + 1)
    }

    /// Names what was pasted into the input if that is the likely cause, and else the problem.
    pub(super) fn from_problem(problem: &ParserProblem, input: &str) -> Self {
        let problem = ParserProblem {
            kind: problem.kind,
            offset: input.floor_char_boundary(problem.offset),
            context_offset: input.floor_char_boundary(problem.context_offset),
        };

        merge_conflict(input)
            .or_else(|| pasted_near(&problem, input))
            .or_else(|| unquoted_value(&problem, input))
            .or_else(|| colon_without_space(&problem, input))
            .unwrap_or_else(|| reword(&problem, input))
    }
}

fn reword(problem: &ParserProblem, input: &str) -> SyntaxError {
    let here = problem.offset;
    let began = problem.context_offset;
    let is_at_end = here == input.len();

    let (message, offset) = match problem.kind {
        ProblemKind::LineDoesNotFit => (
            "this does not fit the lines above: check the indentation, and the quotes before it",
            here,
        ),
        ProblemKind::KeyNotAllowed => (
            "a key cannot start here: check the indentation, or quote a value that holds `: `",
            here,
        ),
        ProblemKind::ItemNotAllowed => (
            "a list item cannot start here: begin a new line for it, or quote the value",
            here,
        ),
        ProblemKind::ColonMissing => ("this line is neither `key: value` nor a list item", began),
        ProblemKind::ColonUnexpected => {
            ("a value that holds a `:` must be put in quotes here", here)
        }
        ProblemKind::QuoteNotClosed => ("this quote is never closed", began),
        ProblemKind::ListNotContinued if is_at_end => ("this `[` is never closed", began),
        ProblemKind::MapNotContinued if is_at_end => ("this `{` is never closed", began),
        ProblemKind::ListNotContinued => ("a `,` or `]` is missing before this", here),
        ProblemKind::MapNotContinued => ("a `,` or `}` is missing before this", here),
        ProblemKind::ValueMissing => ("a value is missing here", here),
        ProblemKind::ReservedCharacter => ("a value that starts this way must be quoted", here),
        ProblemKind::EscapeUnknown => (
            "this escape is unknown: double the `\\`, or use single quotes",
            here,
        ),
        ProblemKind::EscapeNotACharacter => (
            "this escape is half a character: write the character itself, or one `\\U` escape",
            here,
        ),
        ProblemKind::ControlCharacter => ("the text holds a control character: delete it", here),
        ProblemKind::DocumentStartMissing if input.starts_with('%') => {
            ("Kubernetes does not read directives such as `%YAML`", 0)
        }
        ProblemKind::DocumentStartMissing => {
            ("the document has ended, but more text follows", here)
        }
        ProblemKind::Other(words) => (words, here),
    };
    SyntaxError::at(message, offset)
}

/// A value such as `>=1.0.0` or `*`, which YAML takes for the start of something else.
fn unquoted_value(problem: &ParserProblem, input: &str) -> Option<SyntaxError> {
    if !matches!(problem.kind, ProblemKind::Other(_)) {
        return None;
    }

    let start = problem.context_offset;
    let first = input[start..]
        .chars()
        .next()
        .filter(|it| ">|*&!".contains(*it))?;
    let message = format!("a value that starts with `{first}` must be put in quotes");
    Some(SyntaxError::at(message, start))
}

/// `key:value` is one word, which runs on until the next line's key.
fn colon_without_space(problem: &ParserProblem, input: &str) -> Option<SyntaxError> {
    if problem.kind != ProblemKind::KeyNotAllowed {
        return None;
    }

    let end = input[..problem.offset].rfind('\n')?;
    let start = input[..end].rfind('\n').map_or(0, |newline| newline + 1);
    let line_above = &input[start..end];

    let word = line_above.trim();
    let colon = line_above.find(':')?;
    let is_one_word = !word.contains(' ') && !word.ends_with(':') && !word.starts_with('#');
    is_one_word.then(|| SyntaxError::at("put a space after this `:`", start + colon))
}

/// The first line that opens a merge conflict, wherever the parser stopped.
fn merge_conflict(input: &str) -> Option<SyntaxError> {
    let mut start = 0;
    for line in input.split_inclusive('\n') {
        if line.starts_with(CONFLICT_START) {
            return Some(SyntaxError::new(
                "this marks a merge conflict that is not resolved",
                start..start + CONFLICT_START.trim_end().len(),
            ));
        }
        start += line.len();
    }
    None
}

/// Looks for pasted characters in each line that can have caused the problem.
fn pasted_near(problem: &ParserProblem, input: &str) -> Option<SyntaxError> {
    for offset in [problem.offset, problem.context_offset] {
        if let Some(error) = pasted_in_line(input, offset) {
            return Some(error);
        }
    }

    // A key that lacks its space is text, which runs on until the next line's key.
    if problem.kind == ProblemKind::KeyNotAllowed {
        let end_of_line_above = input[..problem.offset].rfind('\n')?;
        return pasted_in_line(input, end_of_line_above);
    }
    None
}

/// Finds what editors and web pages leave in the line around `offset`.
fn pasted_in_line(input: &str, offset: usize) -> Option<SyntaxError> {
    let line_start = input[..offset].rfind('\n').map_or(0, |newline| newline + 1);
    let line = input[line_start..].lines().next()?;

    if line.starts_with(CODE_FENCE) {
        return Some(SyntaxError::new(
            "this is a Markdown code fence, not YAML",
            line_start..line_start + CODE_FENCE.len(),
        ));
    }

    let indentation = line.len() - line.trim_start().len();
    for (column, character) in line.char_indices() {
        let start = line_start + column;
        let span = start..start + character.len_utf8();

        if character == '\t' && column < indentation {
            let message = "this line is indented with a tab, where YAML allows only spaces";
            return Some(SyntaxError::new(message, span));
        }
        if let Some(space) = unseen_space(character) {
            let message = format!("this is {}, which {}", space.name, space.in_yaml);
            return Some(SyntaxError::new(message, span));
        }
    }
    None
}
