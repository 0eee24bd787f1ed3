//! Where Kubernetes' YAML parser, go-yaml, and libyaml part ways.
//!
//! go-yaml accepts two things that libyaml refuses: the escape `\'`, and a colon at the end of a
//! plain scalar, as in `{a:, b:}`. When libyaml stops at one, the input is patched with text of
//! the same length and parsed again, and the patch is taken out of the scalar's value.

use std::borrow::Cow;
use std::ops::Range;

use super::events::{ParserProblem, ProblemKind};
use super::syntax::SyntaxError;

const ESCAPED_APOSTROPHE: &str = "\\'";
/// Stands in for `\'`, and is as long, so that offsets hold.
const APOSTROPHE_PATCH: &str = "\u{7ff}";
const COLON_PATCH: &str = "_";
/// Each patch means parsing again, so their number is bounded.
const MOST_PATCHES: usize = 32;

/// The parser's input, patched in place where only Kubernetes would accept it.
pub(super) struct PatchedInput<'a> {
    text: Cow<'a, str>,
    /// Where each double-quoted scalar with patched apostrophes starts.
    apostrophes: Vec<usize>,
    /// The offset of each colon that ends a plain scalar.
    colons: Vec<usize>,
}

impl<'a> PatchedInput<'a> {
    pub(super) fn new(text: &'a str) -> Self {
        // Kubernetes ends every line, which matters to a block scalar at the end of the file.
        let text = if text.ends_with('\n') {
            Cow::Borrowed(text)
        } else {
            Cow::Owned(format!("{text}\n"))
        };

        Self {
            text,
            apostrophes: Vec::new(),
            colons: Vec::new(),
        }
    }

    pub(super) fn text(&self) -> &str {
        &self.text
    }

    /// Returns whether the problem is one that Kubernetes does not have, and has been patched.
    pub(super) fn patch(&mut self, problem: &ParserProblem) -> bool {
        if self.apostrophes.len() + self.colons.len() >= MOST_PATCHES {
            return false;
        }
        let Some(rest) = self.text.get(problem.offset..) else {
            return false;
        };

        match problem.kind {
            ProblemKind::EscapeUnknown if rest.starts_with(ESCAPED_APOSTROPHE) => {
                self.patch_apostrophes(problem);
                true
            }
            ProblemKind::ColonUnexpected if rest.starts_with(':') => {
                self.overwrite(problem.offset, COLON_PATCH);
                self.colons.push(problem.offset);
                true
            }
            _ => false,
        }
    }

    /// Patches each `\'` from the problem to the end of its scalar.
    fn patch_apostrophes(&mut self, problem: &ParserProblem) {
        let offsets: Vec<usize> = escapes_of(b'\'', &self.text[problem.offset..]).collect();
        for offset in offsets {
            self.overwrite(problem.offset + offset, APOSTROPHE_PATCH);
        }
        self.apostrophes.push(problem.context_offset);
    }

    fn overwrite(&mut self, start: usize, patch: &str) {
        let range = start..start + patch.len();
        self.text.to_mut().replace_range(range, patch);
    }

    /// Undoes the patches in a scalar's value.
    pub(super) fn restore<'v>(&self, value: &'v str, span: &Range<usize>) -> Cow<'v, str> {
        if self.apostrophes.iter().any(|start| span.contains(start)) {
            return Cow::Owned(value.replace(APOSTROPHE_PATCH, "'"));
        }
        if self.colons.iter().any(|colon| span.contains(colon)) {
            let before_colon = value.strip_suffix(COLON_PATCH).unwrap_or(value);
            return Cow::Owned(format!("{before_colon}:"));
        }
        Cow::Borrowed(value)
    }

    /// Refuses a `?` in a plain scalar inside `[ ]` or `{ }`, which only libyaml accepts.
    pub(super) fn refuse_question_mark(&self, span: &Range<usize>) -> Result<(), SyntaxError> {
        match self.written(span).find('?') {
            Some(offset) => Err(SyntaxError::at(
                "inside `[ ]` or `{ }`, a value with a `?` must be quoted",
                span.start + offset,
            )),
            None => Ok(()),
        }
    }

    /// Refuses the escape `\/` in a scalar, which only libyaml accepts.
    pub(super) fn refuse_escaped_slash(&self, span: &Range<usize>) -> Result<(), SyntaxError> {
        if let Some(quoted) = self.written(span).strip_prefix('"')
            && quoted.contains("\\/")
            && let Some(offset) = escapes_of(b'/', quoted).next()
        {
            let start = span.start + 1 + offset;
            return Err(SyntaxError::new(
                "Kubernetes does not read the escape `\\/`: write `/`",
                start..start + 2,
            ));
        }
        Ok(())
    }

    fn written(&self, span: &Range<usize>) -> &str {
        self.text.get(span.clone()).unwrap_or_default()
    }
}

/// The offset of each backslash that escapes `wanted`, up to the closing quote.
fn escapes_of(wanted: u8, quoted: &str) -> impl Iterator<Item = usize> {
    let mut bytes = quoted.bytes().enumerate();
    std::iter::from_fn(move || {
        while let Some((offset, byte)) = bytes.next() {
            if byte == b'"' {
                break;
            }
            if byte == b'\\' {
                let (_, escaped) = bytes.next()?;
                if escaped == wanted {
                    return Some(offset);
                }
            }
        }
        None
    })
}
